"""When each step of a record is."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.sources.table.calendar import Calendar
from tsllm.sources.table.times import DAY, Ticks, Times


@dataclass(frozen=True)
class Timeline:
    ticks: Ticks | None = None  # the time of each step, where the table has times
    start: datetime | None = None
    freq: Frequency | None = None
    times: NDArray[np.datetime64] | None = None  # only where start and freq do not give them

    @staticmethod
    def dated(ticks: Ticks, calendar: Calendar, times: Times) -> "Timeline":
        stamps = ticks.astype("datetime64[us]")
        if calendar.months:
            predictable = _same_day_of_month(stamps)
        else:
            predictable = calendar.step > 0 and calendar.open_times is None and (np.diff(ticks) == calendar.step).all()
        return Timeline(ticks, moment(ticks[0], times), calendar.frequency, None if predictable else stamps)

    @staticmethod
    def regular(first: int, freq: Frequency, length: int, times: Times) -> "Timeline":
        steps = np.arange(length) * freq.multiple
        if freq.unit in MICROSECONDS:
            ticks = first + steps * MICROSECONDS[freq.unit]
        elif freq.unit == "B":
            days = np.busday_offset(np.datetime64(first // DAY, "D"), steps, roll="forward")
            ticks = days.astype(np.int64) * DAY + first % DAY
        else:
            months = np.datetime64(first, "us").astype("datetime64[M]") + steps * MONTHS[freq.unit]
            ticks = months.astype("datetime64[us]").astype(np.int64)
            ticks += first - ticks[:1]
        return Timeline(ticks, moment(first, times), freq)


def moment(tick: int, times: Times) -> datetime:
    start: datetime = np.datetime64(int(tick), "us").item()
    return start.replace(tzinfo=UTC if times.utc else None)


def with_gaps(values: Floats, ticks: Ticks, grid: Ticks) -> Floats:
    """`values` (channels x ticks), with NaN at the other times of `grid`."""
    if len(grid) == len(ticks):
        return values
    spread = np.full((len(values), len(grid)), np.nan)
    spread[:, np.searchsorted(grid, ticks)] = values
    return spread


def _same_day_of_month(stamps: NDArray[np.datetime64]) -> bool:
    """Then `Frequency.advance` gives every date. The 28th to 30th can be either a fixed day or a month's end."""
    into = stamps - stamps.astype("datetime64[M]")
    left = (stamps.astype("datetime64[M]") + 1) - stamps
    fixed = np.ptp(into) == 0 and into[0] < np.timedelta64(27, "D")
    return bool(fixed or (np.ptp(left) == 0 and left[0] <= np.timedelta64(1, "D")))
