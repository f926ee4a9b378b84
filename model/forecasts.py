"""A forecast with its dates, as CSV and as a picture."""

import csv
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, NamedTuple

import numpy as np

from tsllm.model.config import QUANTILES
from tsllm.model.times import count_at, date_at, time_at
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import PathLike, is_local, locate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LONGEST_HORIZON = 1 << 20
LARGEST = 1e100  # value; beyond it, a sum of squared errors could overflow
MOST_PANELS = 12
_PICTURES = (".png", ".svg", ".pdf")


class Estimate(NamedTuple):
    values: Floats  # the median
    quantiles: Floats | None = None  # (steps, 9), at QUANTILES

    @property
    def paths(self) -> Floats:
        """(steps, 9). A point forecast is every one of its quantiles."""
        return np.tile(self.values[:, None], len(QUANTILES)) if self.quantiles is None else self.quantiles


@dataclass(slots=True, eq=False)
class Forecast:
    record: Record
    history: Channel  # the target, up to the first step that is forecast
    values: Floats
    quantiles: Floats | None  # (horizon, 9), at QUANTILES
    mode: str = "none"  # how covariates were used
    ridge: float | None = None  # the strength of the regression, if there was one

    @property
    def times(self) -> list[str | None]:
        """None where the record has no times, or no regular step to go on by."""
        origin = len(self.history.values)
        return [time_at(self.record, step) for step in range(origin, origin + len(self.values))]


def item_of(record: Record) -> str:
    """The record's name within its dataset: for a table, what its id columns say."""
    return record.id.removeprefix(f"{record.dataset}/")


def origin_of(record: Record) -> int:
    """The step after the last at which any target has a value. Later rows only give future covariates."""
    observed = [np.flatnonzero(~np.isnan(channel.values)) for channel in record.channels if channel.role == "target"]
    if not any(map(len, observed)):
        raise UserError(f"{record.id} has no value to forecast from.")
    return max(int(steps[-1]) for steps in observed if len(steps)) + 1


def histories_of(record: Record, origin: int) -> list[Channel]:
    """Each target up to the origin. One that ends earlier has gaps until then."""
    if origin < 1:
        raise UserError(f"{record.id}: an origin is a step from 1 on, not {origin}.")
    targets = [(c, c.values[:origin]) for c in record.channels if c.role == "target"]
    return [replace(c, values=np.pad(v, (0, origin - len(v)), constant_values=np.nan)) for c, v in targets]


def require_values(record: Record, history: Channel, context: int) -> None:
    if np.isnan(recent := history.values[-context:]).all():
        raise UserError(
            f"{record.id}: {history.name!r} has no value in its last {len(recent)} steps. "
            "Leave it out, or raise the context."
        )


def require_moderate(values: Floats | float, name: str) -> None:
    if (np.abs(values) > LARGEST).any():
        raise UserError(
            f"{name} has a value of size {np.nanmax(np.abs(values)):.3g}, and the limit is {LARGEST:g}. "
            "Rescale it, or empty the cell if the number stands for a missing value."
        )


def require_future(record: Record, covariate: Channel, history: Channel, horizon: int) -> None:
    ahead = covariate.values[len(history.values) + horizon - 1 :]
    if not len(ahead) or (np.isnan(ahead).all() and not _marks_events(covariate, history)):
        raise UserError(
            f"{record.id}: the covariate {covariate.name!r} does not reach {horizon} step{'s' * (horizon > 1)} ahead. "
            "Add rows that give it and leave the target empty, or shorten the horizon."
        )


def _marks_events(covariate: Channel, history: Channel) -> bool:
    """Such as holidays' names, or a 1 for each promotion. There an empty cell says that nothing happens."""
    past = covariate.values[: len(history.values)][~np.isnan(history.values)]
    marked = np.flatnonzero(~np.isnan(past))
    if not len(marked) or not (covariate.categories or np.ptp(past[marked]) == 0):
        return False
    return bool(2 * len(marked) <= len(past) - marked[0] and np.isnan(past[: marked[-1]]).any())


def write_csv(
    forecasts: Sequence[Forecast], file: IO[str], truths: Sequence[Floats] | None = None, **columns: Sequence[str]
) -> None:
    """A row for each step. `step` counts from 1, and `time` is empty where there is none.

    `columns` come last, and have a text for each forecast.
    """
    has_levels = any(forecast.quantiles is not None for forecast in forecasts)
    levels = [f"q{level}" for level in QUANTILES] * has_levels
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(
        ["item", "series", "step", "time", "forecast", *levels, *["observed"] * (truths is not None), *columns]
    )
    times = [[time or "" for time in forecast.times] for forecast in forecasts]
    midnight = "T00:00:00" if all(time.endswith("T00:00:00") for own in times for time in own) else ""
    for index, (forecast, own) in enumerate(zip(forecasts, times, strict=True)):
        table = np.column_stack([forecast.values, *([] if forecast.quantiles is None else [forecast.quantiles])])
        number = as_text(table)
        names = _inert(item_of(forecast.record)), _inert(forecast.history.name)
        blanks, rest = [""] * (1 + len(levels) - table.shape[1]), [_inert(texts[index]) for texts in columns.values()]
        for step, (time, row) in enumerate(zip(own, table.tolist(), strict=True), 1):
            truth = [] if truths is None else [f"{truths[index][step - 1]:.15g}".replace("nan", "")]
            writer.writerow([*names, step, time.removesuffix(midnight), *map(number, row), *blanks, *truth, *rest])


def as_text(values: Floats) -> Callable[[float], str]:
    """Writes such numbers with enough digits for their variation, however high their level."""
    variation = float(np.ptp(values))
    digits = min(17, 5 + max(0, math.ceil(math.log10(np.abs(values).max() / variation)))) if variation else 15
    return lambda value: f"{value:.{digits}g}"


def _inert(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def require_picture(path: PathLike) -> None:
    if locate(path).suffix.lower() not in _PICTURES:
        raise UserError(f"{path}: a plot's name ends in {', '.join(_PICTURES)}.")
    require_place(path)


def require_place(path: PathLike) -> None:
    """Checked before the work, which can take long."""
    if is_local(folder := locate(path).parent) and not folder.is_dir():
        raise UserError(f"{path}: there is no folder {folder}.")


def plot(forecasts: Sequence[Forecast], path: PathLike) -> None:
    """The first MOST_PANELS forecasts, each with its recent history."""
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
    with file_errors(f"write {path}"), locate(path).open("wb") as file:
        figure.savefig(file, format=locate(path).suffix[1:].lower())
