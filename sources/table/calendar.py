"""The regular grid on which a table's times lie, so that a missing date is a gap in its place."""

from dataclasses import dataclass

import numpy as np

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.schemas.schedule import (
    DEKADS,
    EVERY_DAY,
    LONGEST_MOVE,
    MONDAY_TO_FRIDAY,
    MonthlySchedule,
    WeeklySchedule,
    closes_at_night,
    is_business_week,
    is_open,
    working_week,
)
from tsllm.sources.table import limits
from tsllm.sources.table.sheet import Mask
from tsllm.sources.table.times import DAY, SECOND, Ticks, month_starts, months_of

LEAST_ROWS = 8  # from which a rhythm is believed
_LONGEST_HOLIDAY = 6  # weekdays
_LEAST_OPEN_DAYS = 5
_WEEKS_WITHOUT_WEEKEND = 3
_BUSINESS_DAYS, _WORKING_DAYS = Frequency(1, "B"), Frequency(1, "C")
_HALF_MONTHS = Frequency(1, "SM")


@dataclass(frozen=True)
class Calendar:
    """The regular grid on which a table's times lie.

    It has a `step` or `months`, unless it lists its `open_times`. With none of them, the times are irregular.
    """

    step: int = 0
    months: int = 0
    open_times: Ticks | None = None  # every step, where they follow a schedule
    loose: bool = False  # the times wobble around the step
    named: Frequency | None = None  # where the step does not give the frequency

    @property
    def frequency(self) -> Frequency | None:
        if self.named:
            return self.named
        if self.months:
            return Frequency.of_months(self.months)
        return Frequency.of_step(self.step) if self.step else None

    def distances(self, ticks: Ticks) -> Ticks:
        """How many steps each time is after the one before."""
        if self.open_times is not None:
            return np.diff(np.searchsorted(self.open_times, ticks))
        if self.months:
            return np.asarray(np.maximum(np.diff(months_of(ticks)) // self.months, 1))
        return np.maximum((np.diff(ticks) + self.step // 2) // self.step, 1) if self.step else np.ones_like(ticks[1:])

    def advance(self, ticks: Ticks, steps: Ticks) -> Ticks:
        if self.open_times is not None:
            later = np.minimum(np.searchsorted(self.open_times, ticks) + steps, len(self.open_times) - 1)
            return np.where(steps == 0, ticks, self.open_times[later])
        if not self.months:
            return ticks + steps * self.step
        months = months_of(ticks)
        into, ends_month = ticks - month_starts(months), month_starts(months + 1) - ticks <= DAY
        months = months + steps * self.months
        last_days = month_starts(months + 1) - DAY + into % DAY
        return np.where(ends_month, last_days, np.minimum(month_starts(months) + into, last_days))


def find_calendar(ticks: Ticks, within: Mask, dated: bool, freq: Frequency | None) -> Calendar:
    """Finds the grid that fits the times.

    `ticks` has the sorted times of one series after another, and `within` says which neighbours share a series.
    """
    if dated and freq:
        return _given_calendar(ticks, freq)
    steps = np.diff(ticks)
    within = within & (steps > 0)
    if not len(steps := steps[within]):
        return Calendar()
    if dated and _nearly_all(steps >= 24 * DAY) and (months := _month_step(steps, np.diff(months_of(ticks))[within])):
        has_gaps = steps.max() > 45 * DAY * months  # which may lie on another day than the row before
        return (has_gaps and _monthly(ticks, Frequency.of_months(months), every=months)) or Calendar(months=months)
    step = _common_step(steps)
    if dated and (scheduled := _weekly(ticks, step) if step else _on_fixed_days(ticks, steps)):
        return scheduled
    if not step and (step := _loose_step(steps)):
        return Calendar(step, loose=True)
    return Calendar(step)


def _given_calendar(ticks: Ticks, freq: Frequency) -> Calendar:
    if freq.unit in MONTHS:
        return Calendar(months=freq.multiple * MONTHS[freq.unit])
    if freq.unit in MICROSECONDS:
        return Calendar(freq.multiple * MICROSECONDS[freq.unit])
    if freq == _HALF_MONTHS:
        return Calendar(open_times=MonthlySchedule((1, 15)).around(ticks), named=freq)
    days = np.unique(ticks // DAY)
    if freq != _BUSINESS_DAYS or not is_business_week(working_week(days, 0)):
        raise UserError(f"freq: {freq.code(None)} does not fit this table. B is for one value on each weekday; use D.")
    return Calendar(DAY, open_times=_open_days(days, MONDAY_TO_FRIDAY, has_holidays=True) * DAY, named=freq)


def _common_step(steps: Ticks) -> int:
    """The step of which all are multiples, if a tenth of the rows take it."""
    step = int(steps.min())
    share = np.count_nonzero(steps == step) / len(steps)
    return step if share == 1 or (share >= 0.1 and not (steps % step).any()) else 0


def _loose_step(steps: Ticks) -> int:
    """The step of a logger whose clock is a little early or late, in the roundest unit that fits."""
    usual = float(np.median(steps))
    rounded = (round(usual / size) * size for size in MICROSECONDS.values())
    step = next((step for step in rounded if abs(step - usual) <= 0.01 * usual), 0)
    if step % SECOND and len(str(step).rstrip("0")) > 2:  # nobody sets a logger to 1631 ms, but 128 Hz is a setting
        rate = SECOND / usual
        step = round(SECOND / round(rate)) if abs(rate - round(rate)) <= 0.001 * rate else 0
    near = np.abs(steps - step) <= 0.1 * step
    return step if len(steps) >= LEAST_ROWS and near.mean() >= 0.85 and _nearly_all(2 * steps > step) else 0


def _month_step(steps: Ticks, months: Ticks) -> int:
    if len(steps) > 1 and np.ptp(steps) == 0 and not steps[0] % (7 * DAY):
        return 0
    fits = (months > 0) & are_months(steps, months)
    return _common_step(months[fits]) if _nearly_all(fits) else 0


def _nearly_all(fits: Mask) -> bool:
    """A few stray rows, such as today's value after those of whole days, do not take a series' frequency."""
    return 50 * int(np.count_nonzero(~fits)) <= len(fits) + 20


def are_months(steps: Ticks, months: Ticks) -> Mask:
    """Whether each step is about that many months. A business day moves by a few days, and a third Friday by more."""
    return np.asarray(np.abs(steps / DAY - 30.44 * months) < np.where(steps % (7 * DAY), 5.5, 7.5))


def _on_fixed_days(ticks: Ticks, steps: Ticks) -> Calendar | None:
    """Uneven steps may be some days of each week, or two or three of each month, such as paydays or dekads."""
    shortest = steps.min()
    if shortest > 18 * DAY or (steps % DAY).any():
        return None
    if shortest < 6 * DAY:
        return _weekly(ticks, DAY, is_daily=False)
    return _monthly(ticks, _HALF_MONTHS, per_month=2) or _monthly(ticks, DEKADS, per_month=3)


def _monthly(ticks: Ticks, freq: Frequency, *, per_month: int = 1, every: int = 1) -> Calendar | None:
    """The calendar of times that fall on about evenly spaced days of every so many months, or None."""
    times = np.unique(ticks)
    if len(times) <= 2 * per_month or np.ptp(times % DAY) or not (schedule := MonthlySchedule.fit(times, per_month)):
        return None
    planned = schedule.around(times)
    places = np.searchsorted(planned[:-1], times - LONGEST_MOVE)
    is_even = (np.abs(np.diff(schedule.days) - 30 // per_month) <= 2).all()
    is_near = (np.abs(planned[places] - times) <= LONGEST_MOVE).all()
    if not (is_even and is_near and np.diff(places).all()) or np.ptp(places % every):
        return None
    planned[places] = times
    return Calendar(months=every, open_times=planned[places[0] :: every], named=freq)


def _weekly(ticks: Ticks, step: int, *, is_daily: bool = True) -> Calendar | None:
    """The calendar of a table that has no rows at night, or on some days of the week. None for any other."""
    if DAY % step:
        return None
    numbers, clocks = np.divmod(ticks, DAY)
    days = np.flatnonzero(np.bincount(numbers - numbers.min())) + numbers.min()
    nights_off = len(days) >= _LEAST_OPEN_DAYS and closes_at_night(clocks, step)
    week = working_week(days, 1 if step == DAY or nights_off else _WEEKS_WITHOUT_WEEKEND)
    if (week == EVERY_DAY and not nights_off) or ((clocks - clocks[0]) % step).any():
        return None
    if not is_daily and (week == MONDAY_TO_FRIDAY or week.count("1") == 1):
        return None  # scattered dates that avoid the weekends, or weekly ones of which a few have moved
    is_business = is_daily and is_business_week(week)
    days = _open_days(days, week, has_holidays=is_business)
    if len(days) * (np.ptp(clocks) // step + 1) > min(limits.MAX_GAP_RATIO * len(ticks), limits.MAX_SERIES_CELLS):
        return None
    if step < DAY:
        return Calendar(step, open_times=WeeklySchedule.fit(ticks, step, week).on(days))
    return Calendar(step, open_times=days * DAY + clocks[0], named=_BUSINESS_DAYS if is_business else _WORKING_DAYS)


def _open_days(days: Ticks, week: str, *, has_holidays: bool) -> Ticks:
    """Adds the working days that are missing. A few in a row may be holidays instead."""
    expected = np.arange(days[0], days[-1] + 1)
    expected = expected[is_open(expected, week)]
    following = np.searchsorted(days, expected)
    absent = days[following] != expected
    if has_holidays:
        absent &= np.bincount(following[absent], minlength=len(days))[following] > _LONGEST_HOLIDAY
    return np.sort(np.concatenate([days, expected[absent]]))
