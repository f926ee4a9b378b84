"""A forecast with its dates, as CSV and as a picture."""

import csv
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import IO, NamedTuple

import numpy as np

from tsllm.model.config import QUANTILES
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import PathLike, locate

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

    @property
    def times(self) -> list[str | None]:
        """ISO 8601, or None where the record has no dates or no regular step to go on by."""
        origin = len(self.history.values)
        return [_time_at(self.record, step) for step in range(origin, origin + len(self.values))]


def item_of(record: Record) -> str:
    """The record's name within its dataset: for a table, what its id columns say."""
    return record.id.removeprefix(f"{record.dataset}/")


def origin_of(record: Record) -> int:
    """The step after the last at which any target has a value. Later rows only give future covariates."""
    observed = [np.flatnonzero(~np.isnan(channel.values)) for channel in record.channels if channel.role == "target"]
    if not any(map(len, observed)):
        raise UserError(f"{record.id} has no value to forecast from.")
    return max(int(steps[-1]) for steps in observed if len(steps)) + 1


def _time_at(record: Record, step: int) -> str | None:
    if record.times is None or step < len(record.times):
        return record.time_at(step)
    last = len(record.times) - 1
    time = record.freq and record.freq.advance(datetime.fromisoformat(record.time_at(last) or ""), step - last)
    return time.isoformat() if time else None


def write_csv(forecasts: Sequence[Forecast], file: IO[str]) -> None:
    """A row for each step. `step` counts from 1, and `time` is empty where there are no dates."""
    levels = [f"q{level}" for level in QUANTILES] if forecasts[0].quantiles is not None else []
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["item", "series", "step", "time", "forecast", *levels])
    times = [[time or "" for time in forecast.times] for forecast in forecasts]
    midnight = "T00:00:00" if all(time.endswith("T00:00:00") for own in times for time in own) else ""
    for forecast, own in zip(forecasts, times, strict=True):
        table = np.column_stack([forecast.values, *([] if forecast.quantiles is None else [forecast.quantiles])])
        number = as_text(table)
        names = _inert(item_of(forecast.record)), _inert(forecast.history.name)
        for step, (time, row) in enumerate(zip(own, table.tolist(), strict=True), 1):
            writer.writerow([*names, step, time.removesuffix(midnight), *map(number, row)])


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


def plot(forecasts: Sequence[Forecast], path: PathLike) -> None:
    """The first MOST_PANELS forecasts, each with its recent history."""
    from matplotlib.dates import ConciseDateFormatter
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
        times = [_time_at(forecast.record, step) for step in steps]
        x = np.array([datetime.fromisoformat(time) for time in times if time] if all(times) else steps)
        future, marker = x[-horizon:], "o" if horizon == 1 else None
        axes.plot(x[:-horizon], forecast.history.values[steps.start :], color="0.25", linewidth=1, label="history")
        axes.plot(future, forecast.values, color="C0", marker=marker, label="forecast")
        if forecast.quantiles is not None:
            low, high = forecast.quantiles[:, [0, -1]].T
            axes.fill_between(future, low, high, color="C0", alpha=0.25, label="10% to 90%")
        if all(times):
            axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
        axes.set_title(f"{item_of(forecast.record)}: {forecast.history.name}", parse_math=False)
        if number == 1:
            axes.legend(loc="upper left")
    with file_errors(f"write {path}"), locate(path).open("wb") as file:
        figure.savefig(file, format=locate(path).suffix[1:].lower())
