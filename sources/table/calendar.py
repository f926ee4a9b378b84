"""Puts a series' times on a regular grid, so that a missing date is a gap in place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.sources.table import limits
from tsllm.sources.table.times import DAY, HOUR, Ticks, month_starts, months_of

_LONGEST_HOLIDAY = 6  # weekdays
_OWN_CALENDAR_ROWS = 8
_LEAST_OPEN_DAYS = 5
_SHORTEST_NIGHT = 4 * HOUR
_WEEKS_WITHOUT_WEEKEND = 3


@dataclass(frozen=True)
class Calendar:
    """`step` or `months` is set, or neither where the times are irregular."""

    step: int = 0
    months: int = 0
    open_times: Ticks | None = None  # every step, where weekends, holidays or nights have none
    loose: bool = False  # the times wobble around the step
    dated: bool = True

    @property
    def frequency(self) -> Frequency | None:
        if self.open_times is not None and self.step == DAY:
            return Frequency(1, "B")
        if self.months:
            return Frequency.of_months(self.months)
        return Frequency.of_step(self.step) if self.step else None

    def for_series(self, ticks: Ticks) -> "Calendar":
        """A long table may mix frequencies, so a series that is evenly spaced keeps its own."""
        steps = np.diff(ticks)
        if len(ticks) < _OWN_CALENDAR_ROWS or (steps == self.step).all():
            return self
        if _month_step([ticks]) and np.ptp(months := np.diff(months_of(ticks))) == 0:
            return Calendar(months=int(months[0]))
        return Calendar(step=int(steps[0])) if np.ptp(steps) == 0 else self

    def grid(self, ticks: Ticks, channels: int) -> Ticks:
        """Every time from the first of the sorted `ticks` to the last."""
        if self.open_times is not None:
            first, last = np.searchsorted(self.open_times, ticks[[0, -1]])
            return self.open_times[first : last + 1]
        if self.months:
            seen = months_of(ticks)
            months = np.arange(seen[0], seen[-1] + 1, self.months)
            starts, ends = month_starts(months), month_starts(months + 1)
            into = ticks[0] - starts[0]
            last_days = ends - DAY + into % DAY
            grid = last_days if last_days[0] == ticks[0] else np.minimum(starts + into, last_days)
            grid[(seen - seen[0]) // self.months] = ticks
            return np.asarray(grid)
        if not self.step:
            return ticks
        steps = int(ticks[-1] - ticks[0]) // self.step
        if steps > limits.MAX_GAP_RATIO * len(ticks) or (steps - len(ticks)) * channels > limits.MAX_SERIES_CELLS:
            raise self._jump(ticks, steps)
        if not self.loose:
            return np.arange(ticks[0], ticks[-1] + 1, self.step)
        spans = np.append(np.round(np.diff(ticks) / self.step).astype(np.int64), 1)
        since_row = np.arange(spans.sum()) - np.repeat(np.cumsum(spans) - spans, spans)
        return np.asarray(np.repeat(ticks, spans) + since_row * self.step)

    def _jump(self, ticks: Ticks, steps: int) -> UserError:
        ends = ticks[np.diff(ticks).argmax() :][:2]
        before, after = ends.astype("datetime64[us]").astype("datetime64[s]") if self.dated else ends / 1e6
        return UserError(
            f"the time jumps from {before} to {after}, so that {len(ticks):,} rows would span {steps:,} steps. "
            "Correct the time, or set a coarser `freq`."
        )


def find_calendar(series: Sequence[Ticks], dated: bool, freq: Frequency | None) -> Calendar:
    """From the sorted, distinct times of each series of a table. `freq` is what the user says."""
    if dated and freq:
        return _given_calendar(series, freq)
    steps = np.concatenate([np.diff(ticks) for ticks in series])
    if not len(steps):
        return Calendar()
    if dated and (months := _month_step(series)):
        return Calendar(months=months)
    step = _common_step(steps)
    if not step and (step := _loose_step(steps)):
        return Calendar(step, loose=True, dated=dated)
    if dated and step and DAY % step == 0:
        return Calendar(step, open_times=_open_times(np.concatenate(series), step))
    return Calendar(step, dated=dated)


def _given_calendar(series: Sequence[Ticks], freq: Frequency) -> Calendar:
    if freq.unit in MONTHS:
        return Calendar(months=freq.multiple * MONTHS[freq.unit])
    if freq.unit != "B":
        return Calendar(freq.multiple * MICROSECONDS[freq.unit])
    days = np.unique(np.concatenate(series))
    if _weekend(days).any() or freq.multiple > 1:
        raise UserError("freq: B is for one value on each weekday, which does not fit this table. Use D.")
    return Calendar(DAY, open_times=_with_outages(days))


def _common_step(steps: Ticks) -> int:
    """The step of which all are multiples, if a tenth of the rows take it."""
    step = int(np.gcd.reduce(steps))
    return step if (steps == step).mean() >= 0.1 else 0


def _loose_step(steps: Ticks) -> int:
    """The step of a logger whose clock is a little early or late, in the roundest unit that fits."""
    usual = float(np.median(steps))
    rounded = (round(usual / size) * size for size in MICROSECONDS.values())
    step = next((step for step in rounded if abs(step - usual) <= 0.01 * usual), 0)
    near = np.abs(steps - step) <= 0.1 * step
    return step if len(steps) >= _OWN_CALENDAR_ROWS and near.mean() >= 0.85 and 2 * steps.min() > step else 0


def _month_step(series: Sequence[Ticks]) -> int:
    days = np.concatenate([np.diff(ticks) for ticks in series]) / DAY
    if days.min() < 24 or (not (days % 7).any() and np.ptp(days) == 0 and len(days) > 1):
        return 0
    months = np.concatenate([np.diff(months_of(ticks)) for ticks in series])
    # The first or last business day of a month moves by a few days.
    return _common_step(months) if months.min() > 0 and np.abs(days - 30.44 * months).max() < 5 else 0


def _open_times(ticks: Ticks, step: int) -> Ticks | None:
    """The steps of a table that has no rows at weekends or at night. None for any other."""
    clocks = ticks % DAY
    opens, closes = int(clocks.min()), int(clocks.max())
    days = np.unique(ticks - clocks)
    nights_off = step < DAY and len(days) >= _LEAST_OPEN_DAYS and DAY - (closes - opens + step) >= _SHORTEST_NIGHT
    weekends = (days[-1] // DAY + 3) // 7 - (days[0] // DAY + 3) // 7
    enough = 1 if step == DAY or nights_off else _WEEKS_WITHOUT_WEEKEND
    weekends_off = weekends >= enough and not _weekend(days).any()
    if not (nights_off or weekends_off) or ((clocks - opens) % step).any():
        return None
    days = _with_outages(days) if weekends_off else np.arange(days[0], days[-1] + 1, DAY)
    if len(days) * ((closes - opens) // step + 1) > min(limits.MAX_GAP_RATIO * len(ticks), limits.MAX_SERIES_CELLS):
        return None
    return np.add.outer(days, np.arange(opens, closes + 1, step)).ravel()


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
