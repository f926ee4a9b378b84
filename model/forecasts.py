"""Forecasts with their dates: as DataFrames, as CSV and as a picture."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.model.config import QUANTILES
from tsllm.model.forecast_table import ForecastTable, significant_digits
from tsllm.model.times import count_at, date_at, time_at
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import PathLike, is_local, locate

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LARGEST = 1e100  # value; beyond it, a sum of squared errors could overflow
MOST_PANELS = 12
_PICTURES = (".png", ".svg", ".pdf")


class Estimate(NamedTuple):
    """What a forecaster predicts for one series: the median of each step, and quantiles if it has them."""

    values: Floats  # (steps,) the median
    quantiles: Floats | None = None  # (steps, 9), at QUANTILES

    @property
    def paths(self) -> Floats:
        """The quantiles, with shape (steps, 9). Without quantiles, each column is the point forecast."""
        return np.tile(self.values[..., None], len(QUANTILES)) if self.quantiles is None else self.quantiles


@dataclass(slots=True, eq=False)
class Forecast:
    """One series' medians in `values`, with `quantiles`, `times` and `mode`."""

    record: Record
    history: Channel  # the target, up to the first step that is forecast
    values: Floats  # (horizon,)
    quantiles: Floats | None  # (horizon, 9), at QUANTILES
    mode: str = "none"  # how covariates were used
    ridge: float | None = None  # the strength of the regression, if there was one

    def __repr__(self) -> str:
        """Leaves out the record and its history, which can be very long."""
        return f"Forecast(item={item_of(self.record)!r}, series={self.history.name!r}, values={self.values!r})"

    @property
    def times(self) -> list[str | None]:
        """The time of each step, or None if the record has no times or no regular step."""
        origin = len(self.history.values)
        return [time_at(self.record, step) for step in range(origin, origin + len(self.values))]


class Forecasts(list[Forecast]):
    """A list with a `Forecast` for each series.

    As a table, it has a row for each series and step.

    The columns are `item`, `series`, `step`, `time`, `forecast`, `q0.1` to `q0.9` if the model has quantiles, and
    `mode` if there are covariates. `time` holds timestamps, or the table's own counter, or nulls if it has neither.
    """

    def __init__(self, forecasts: Iterable[Forecast] = (), has_covariates: bool = False) -> None:
        super().__init__(forecasts)
        self.has_covariates = has_covariates

    def to_polars(self) -> "pl.DataFrame":
        """Returns a polars DataFrame."""
        return table_of(self, columns=self._modes()).to_polars()

    def to_pandas(self) -> "pd.DataFrame":
        """Returns a pandas DataFrame."""
        return self.to_polars().to_pandas()

    def write_csv(self, file: IO[str]) -> None:
        """Writes what `tsllm forecast` prints."""
        table_of(self, columns=self._modes()).write_csv(file)

    def _modes(self) -> dict[str, list[str]]:
        return {"mode": [forecast.mode for forecast in self]} if self.has_covariates else {}


def item_of(record: Record) -> str:
    """The record's name within its dataset: for a table, what its id columns say."""
    return record.id.removeprefix(f"{record.dataset}/")


def is_too_large(values: Floats | float) -> NDArray[np.bool_]:
    """Tells which values `require_moderate` refuses."""
    return np.asarray(np.abs(values) > LARGEST)


def require_moderate(values: Floats | float, name: str) -> None:
    """Refuses values so large that their squared errors would overflow."""
    if np.count_nonzero(is_too_large(values)):
        raise UserError(
            f"{name} has a value of size {np.nanmax(np.abs(values)):.3g}, and the limit is {LARGEST:g}. "
            "Rescale it, or empty the cell if the number stands for a missing value."
        )


def write_csv(forecasts: Sequence[Forecast], file: IO[str]) -> None:
    """Writes a row for each series and step."""
    table_of(forecasts).write_csv(file)


def table_of(
    forecasts: Sequence[Forecast],
    truths: Sequence[Floats] | None = None,
    columns: Mapping[str, list[str]] | None = None,
) -> ForecastTable:
    """Arranges forecasts as a table.

    `truths` add the columns `observed` and `origin`. `columns` come last, and have a text for each forecast.
    """
    names = {"item": [item_of(one.record) for one in forecasts], "series": [one.history.name for one in forecasts]}
    origins = [(one.record, len(one.history.values)) for one in forecasts]
    values, quantiles = [one.values for one in forecasts], [one.quantiles for one in forecasts]
    return ForecastTable(names, origins, values, quantiles, truths, columns or {})


def as_text(values: Floats) -> Callable[[float], str]:
    """Returns a formatter with enough digits to show how these values vary, however high their level."""
    digits = significant_digits(values.min(), values.max())
    return lambda value: f"{value:.{digits}g}"


def require_picture(path: PathLike) -> None:
    """Refuses a path that a plot cannot be saved to."""
    if locate(path).suffix.lower() not in _PICTURES:
        raise UserError(f"{path}: a plot's name ends in {', '.join(_PICTURES)}.")
    require_place(path)


def require_place(path: PathLike) -> None:
    """Refuses a path whose folder is missing. Call it before the work, which can take long."""
    if is_local(folder := locate(path).parent) and not folder.is_dir():
        raise UserError(f"{path}: there is no folder {folder}.")


def plot(forecasts: Sequence[Forecast], path: PathLike) -> None:
    """Plots the first 12 forecasts, each with its recent history, to a PNG, SVG or PDF file."""
    from matplotlib.figure import Figure

    require_picture(path)
    shown = forecasts[:MOST_PANELS]
    columns = 1 if len(shown) <= 4 else 2
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(4 + 6 * columns, 0.5 + 2.5 * rows), layout="constrained")
    for number, forecast in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, number)
        origin, horizon = len(forecast.history.values), len(forecast.values)
        steps = range(max(origin - max(4 * horizon, 64), 0), origin + horizon)
        x = frame(axes, forecast, steps)
        future, marker = x[-horizon:], "o" if horizon == 1 else None
        axes.plot(x[:-horizon], forecast.history.values[steps.start :], color="0.25", linewidth=1, label="history")
        axes.plot(future, forecast.values, color="C0", marker=marker, label="forecast")
        if forecast.quantiles is not None:
            low, high = forecast.quantiles[:, [0, -1]].T
            axes.fill_between(future, low, high, color="C0", alpha=0.25, label="10% to 90%")
        if number == 1:
            axes.legend(loc="upper left")
    save_picture(figure, path)


def frame(axes: "Axes", forecast: Forecast, steps: range) -> np.ndarray:
    """Gives a panel its title and its axis of time, and returns the place of each step."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    axes.set_title(f"{forecast.record.item or item_of(forecast.record)}: {forecast.history.name}", parse_math=False)
    if all(dates := [date_at(forecast.record, step) for step in steps]):
        axes.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        return np.array(dates)
    counts = [count_at(forecast.record, step) for step in steps]
    return np.array(steps if None in counts else counts)


def save_picture(figure: "Figure", path: PathLike) -> None:
    """Saves a figure in the format that the path's suffix names."""
    with file_errors(f"write {path}"), locate(path).open("wb") as file:
        figure.savefig(file, format=locate(path).suffix[1:].lower())
