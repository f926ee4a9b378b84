"""Puts a series' times on a regular grid, so that a missing date is a gap in place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.sources.table.times import DAY, Ticks

MAX_GAP_RATIO = 1000  # steps of the grid for each row
_LONGEST_HOLIDAY = 6  # weekdays
_OWN_CALENDAR_ROWS = 8


@dataclass(frozen=True)
class Calendar:
    """One of `step`, `months` and `open_days` is set, or none where the times are irregular."""

    step: int = 0
    months: int = 0
    open_days: Ticks | None = None

    @property
    def frequency(self) -> Frequency | None:
        if self.open_days is not None:
            return Frequency(1, "B")
        if self.months:
            return Frequency.of_months(self.months)
        return Frequency.of_step(self.step) if self.step else None

    def for_series(self, ticks: Ticks) -> "Calendar":
        """A long table may mix frequencies, so a series that is evenly spaced keeps its own."""
        steps = np.diff(ticks)
        if len(ticks) < _OWN_CALENDAR_ROWS or self.open_days is not None or (steps == self.step).all():
            return self
        if _month_step([ticks]) and np.ptp(months := np.diff(_months(ticks))) == 0:
            return Calendar(months=int(months[0]))
        return Calendar(step=int(steps[0])) if np.ptp(steps) == 0 else self

    def grid(self, ticks: Ticks) -> Ticks:
        """Every time from the first of the sorted `ticks` to the last."""
        if self.open_days is not None:
            first, last = np.searchsorted(self.open_days, ticks[[0, -1]])
            return self.open_days[first : last + 1]
        if self.months:
            seen = _months(ticks)
            months = np.arange(seen[0], seen[-1] + 1, self.months)
            starts, ends = _month_starts(months), _month_starts(months + 1)
            into = ticks[0] - starts[0]
            last_days = ends - DAY + into % DAY
            grid = last_days if last_days[0] == ticks[0] else np.minimum(starts + into, last_days)
            grid[(seen - seen[0]) // self.months] = ticks
            return np.asarray(grid)
        if not self.step:
            return ticks
        if (ticks[-1] - ticks[0]) // self.step > MAX_GAP_RATIO * len(ticks):
            raise OverflowError
        return np.arange(ticks[0], ticks[-1] + 1, self.step)


def infer_calendar(series: Sequence[Ticks], dated: bool) -> Calendar:
    """From the sorted, distinct times of each series of a table."""
    steps = np.concatenate([np.diff(ticks) for ticks in series])
    if not len(steps):
        return Calendar()
    if dated and (months := _month_step(series)):
        return Calendar(months=months)
    step = _common_step(steps)
    if dated and step == DAY and (days := _business_days(series)) is not None:
        return Calendar(open_days=days)
    return Calendar(step=step)


def given_calendar(series: Sequence[Ticks], freq: Frequency) -> Calendar:
    if freq.unit in MONTHS:
        return Calendar(months=freq.multiple * MONTHS[freq.unit])
    if freq.unit != "B":
        return Calendar(step=freq.multiple * MICROSECONDS[freq.unit])
    days = np.unique(np.concatenate(series))
    if _weekend(days).any() or freq.multiple > 1:
        raise UserError("freq: B is for one value on each weekday, which does not fit this table. Use D.")
    return Calendar(open_days=_with_outages(days))


def round_down(ticks: Ticks, freq: Frequency) -> Ticks:
    """To the start of the period. Periods of several days count from the table's first day."""
    if freq.unit in MONTHS:
        size = freq.multiple * MONTHS[freq.unit]
        return _month_starts(_months(ticks) // size * size)
    step = DAY if freq.unit == "B" else freq.multiple * MICROSECONDS[freq.unit]
    origin = ticks.min() // DAY * DAY
    return np.asarray(origin + (ticks - origin) // step * step)


def _common_step(steps: Ticks) -> int:
    """The step of which all are multiples, if a tenth of the rows take it. One stray time makes a table irregular."""
    step = int(np.gcd.reduce(steps))
    return step if (steps == step).mean() >= 0.1 else 0


def _month_step(series: Sequence[Ticks]) -> int:
    days = np.concatenate([np.diff(ticks) for ticks in series]) / DAY
    if days.min() < 24 or (not (days % 7).any() and np.ptp(days) == 0 and len(days) > 1):
        return 0
    months = np.concatenate([np.diff(_months(ticks)) for ticks in series])
    # The first or last business day of a month moves by a few days.
    return _common_step(months) if months.min() > 0 and np.abs(days - 30.44 * months).max() < 5 else 0


def _business_days(series: Sequence[Ticks]) -> Ticks | None:
    days = np.unique(np.concatenate(series))
    weeks = (days // DAY + 3) // 7
    if _weekend(days).any() or np.ptp(days % DAY) or weeks[0] == weeks[-1]:
        return None
    return _with_outages(days)


def _with_outages(days: Ticks) -> Ticks:
    """Weekdays that no series has are holidays, unless so many follow each other that data must be missing."""
    weekdays = np.arange(days[0], days[-1] + 1, DAY)
    weekdays = weekdays[~_weekend(weekdays)]
    following = np.searchsorted(days, weekdays)
    absent = days[following] != weekdays
    run = np.bincount(following[absent], minlength=len(days))
    return np.asarray(weekdays[~absent | (run[following] > _LONGEST_HOLIDAY)])


def _weekend(ticks: Ticks) -> np.ndarray:
    return (ticks // DAY + 3) % 7 >= 5  # 1970-01-01 was a Thursday


def _months(ticks: Ticks) -> Ticks:
    return ticks.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def _month_starts(months: Ticks) -> Ticks:
    return months.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
