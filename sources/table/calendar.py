"""The regular grid on which a table's times lie, so that a missing date is a gap in its place."""

from dataclasses import dataclass

import numpy as np

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.sources.table import limits
from tsllm.sources.table.sheet import Mask
from tsllm.sources.table.times import DAY, HOUR, SECOND, Ticks, month_starts, months_of

LEAST_ROWS = 8  # from which a rhythm is believed
_LONGEST_HOLIDAY = 6  # weekdays
_LEAST_OPEN_DAYS = 5
_SHORTEST_NIGHT = 4 * HOUR
_WEEKS_WITHOUT_WEEKEND = 3
_HALF_MONTHS = Frequency(1, "SM")


@dataclass(frozen=True)
class Calendar:
    """The regular grid on which a table's times lie.

    One of `step`, `months` and `open_times` is set, or none of them if the times are irregular.
    """

    step: int = 0
    months: int = 0
    open_times: Ticks | None = None  # every step, where weekends, holidays or nights have none, or for half-months
    loose: bool = False  # the times wobble around the step

    @property
    def frequency(self) -> Frequency | None:
        if self.open_times is not None and self.step in (0, DAY):
            return Frequency(1, "B") if self.step else _HALF_MONTHS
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
        return Calendar(months=months)
    if dated and steps.min() >= 12 * DAY and (halves := _half_months(ticks, steps)) is not None:
        return Calendar(open_times=halves)
    step = _common_step(steps)
    if not step and (step := _loose_step(steps)):
        return Calendar(step, loose=True)
    return Calendar(step, open_times=_open_times(ticks, step) if dated and step and DAY % step == 0 else None)


def _given_calendar(ticks: Ticks, freq: Frequency) -> Calendar:
    if freq.unit in MONTHS:
        return Calendar(months=freq.multiple * MONTHS[freq.unit])
    if freq.unit in MICROSECONDS:
        return Calendar(freq.multiple * MICROSECONDS[freq.unit])
    if freq == _HALF_MONTHS:
        return Calendar(open_times=_days_of_months(ticks, 0, 14))
    days = np.unique(ticks)
    if freq != Frequency(1, "B") or (_weekend(days).any() and not _closes_at_weekends(days, 1)):
        raise UserError(f"freq: {freq.code(None)} does not fit this table. B is for one value on each weekday; use D.")
    return Calendar(DAY, open_times=_with_outages(days))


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
    """Whether each step is about that many months. The first or last business day moves by a few days."""
    return np.asarray(np.abs(steps / DAY - 30.44 * months) < 5.5)


def _half_months(ticks: Ticks, steps: Ticks) -> Ticks | None:
    """Two fixed days of each month, such as the 1st and the 15th, or the 15th and the last."""
    months = months_of(ticks)
    days = np.where(month_starts(months + 1) - ticks <= DAY, 30, (ticks - month_starts(months)) // DAY)
    first, second = int(days.min()), int(days.max())
    fits = len(steps) >= 4 and 13 <= second - first <= 17 and np.isin(days, (first, second)).all()
    return _days_of_months(ticks, first, second) + ticks[0] % DAY if fits and not np.ptp(ticks % DAY) else None


def _days_of_months(ticks: Ticks, *days: int) -> Ticks:
    months = np.arange(months_of(ticks).min(), months_of(ticks).max() + 1)[:, None]
    return np.asarray(np.minimum(month_starts(months) + np.array(days) * DAY, month_starts(months + 1) - DAY)).ravel()


def _open_times(ticks: Ticks, step: int) -> Ticks | None:
    """The steps of a table that has no rows at weekends or at night. None for any other."""
    numbers, clocks = np.divmod(ticks, DAY)
    opens, closes = int(clocks.min()), int(clocks.max())
    days = (np.flatnonzero(np.bincount(numbers - numbers.min())) + numbers.min()) * DAY
    nights_off = step < DAY and len(days) >= _LEAST_OPEN_DAYS and DAY - (closes - opens + step) >= _SHORTEST_NIGHT
    weekends_off = _closes_at_weekends(days, 1 if step == DAY or nights_off else _WEEKS_WITHOUT_WEEKEND)
    if not (nights_off or weekends_off) or ((clocks - opens) % step).any():
        return None
    days = _with_outages(days) if weekends_off else np.arange(days[0], days[-1] + 1, DAY)
    if len(days) * ((closes - opens) // step + 1) > min(limits.MAX_GAP_RATIO * len(ticks), limits.MAX_SERIES_CELLS):
        return None
    return np.add.outer(days, np.arange(opens, closes + 1, step)).ravel()


def _closes_at_weekends(days: Ticks, least_weeks: int) -> bool:
    """A market may hold a session on a Saturday now and then, or have done so every week until years ago."""
    if days[-1] - days[0] > 730 * DAY and _weekend(days).any():
        last_year = days[days > days[-1] - 365 * DAY]
        if len(last_year) > 200 and not _weekend(last_year).any():
            return True
    weeks = int((days[-1] // DAY + 3) // 7 - (days[0] // DAY + 3) // 7)
    if not (sessions := int(np.count_nonzero(_weekend(days)))):
        return weeks >= least_weeks
    return weeks >= _WEEKS_WITHOUT_WEEKEND and sessions <= max(weeks // 5, 1) and len(days) >= 4 * weeks


def _with_outages(days: Ticks) -> Ticks:
    """Weekdays that no series has are holidays, unless so many follow each other that data must be missing."""
    weekdays = np.arange(days[0], days[-1] + 1, DAY)
    weekdays = weekdays[~_weekend(weekdays)]
    following = np.searchsorted(days, weekdays)
    absent = days[following] != weekdays
    run = np.bincount(following[absent], minlength=len(days))
    return np.sort(np.concatenate([days, weekdays[absent & (run[following] > _LONGEST_HOLIDAY)]]))


def _weekend(ticks: Ticks) -> Mask:
    return (ticks // DAY + 3) % 7 >= 5  # 1970-01-01 was a Thursday
