"""Times that recur at the same places in each week or month, such as business days, opening hours and paydays.

The table reader finds a schedule to tell closed times from missing ones, and forecasts continue it. Times are
microseconds since 1970 on the local clock, and days are counted from then too.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.frequency import MICROSECONDS, Frequency

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# A week is one of NumPy's week masks, which begin on Monday.
EVERY_DAY = "1111111"
MONDAY_TO_FRIDAY = "1111100"
DEKADS = Frequency(10, "D")  # three to a month

_DAY = MICROSECONDS["D"]
LONGEST_MOVE = 4 * _DAY  # of a date that falls on a holiday
_SHORTEST_NIGHT = 4 * MICROSECONDS["h"]
_LEAST_REPEATS = 3  # from which something is a habit
_USUAL_DAYS = (31, 1, 15, 8, 22)  # of a month. They win where several days explain the same dates
_DAYS_OF_MONTH = np.array([*_USUAL_DAYS, *(day for day in range(1, 32) if day not in _USUAL_DAYS)])


def weekdays_of(days: Integers) -> Integers:
    return (days + 3) % 7  # 1970-01-01 was a Thursday


def is_open(days: Integers, week: str) -> Mask:
    return np.array([flag == "1" for flag in week])[weekdays_of(days)]


def working_week(days: Integers, least_weekends: int = 1) -> str:
    """Returns the days of the week on which these sorted, distinct days fall, apart from rare extra sessions.

    Monday to Friday is so common that it needs only `least_weekends` weekends without a row.
    """
    last_year = days[days > days[-1] - 365]
    if days[-1] - days[0] > 730 and len(last_year) > 200 and (week := working_week(last_year)) != EVERY_DAY:
        return week  # markets have changed their weeks
    seen = np.bincount(weekdays_of(days), minlength=7)
    closed = 2 * seen <= seen.max()
    if not closed.any():
        return EVERY_DAY
    week = "".join("0" if flag else "1" for flag in closed)
    weeks = 1 + np.count_nonzero(np.diff((days - days[0]) // 7))
    sessions = seen[closed].sum()
    absences = np.count_nonzero(~is_open(np.arange(days[0], days[-1]), week)) - sessions
    is_rare = sessions <= max(weeks // 5, int(closed.sum() == 2))
    # Without a weekend row, two Mondays in a row may still be holidays.
    least = _LEAST_REPEATS + (not seen[5:].any())
    if is_rare and seen.max() >= least and absences >= _LEAST_REPEATS and seen[~closed].mean() >= 0.75 * weeks:
        return week
    weekends = (days[-1] + 3) // 7 - (days[0] + 3) // 7
    return MONDAY_TO_FRIDAY if weekends >= least_weekends and not seen[5:].any() else EVERY_DAY


def is_business_week(week: str) -> bool:
    """Whether the week's frequency is `B`, and not `C`: it is closed on Saturday and Sunday."""
    return week.endswith("00")


def week_of(times: Integers, unit: str) -> str | None:
    """Returns the working days of a series whose frequency is `B` or `C`, or None if its times do not show them."""
    week = working_week(np.unique(times // _DAY))
    if unit == "B":
        return week if is_business_week(week) else MONDAY_TO_FRIDAY
    return None if week in (EVERY_DAY, MONDAY_TO_FRIDAY) else week


def closes_at_night(clocks: Integers, step: int) -> bool:
    """Whether these times of day leave out the hours around midnight."""
    return step < _DAY and _DAY - (int(np.ptp(clocks)) + step) >= _SHORTEST_NIGHT


@dataclass(frozen=True)
class WeeklySchedule:
    """The working days of a week, and the times of day that each has."""

    week: str
    clocks: Integers
    hours: Mask  # (7, clocks), also for a session on a day that is usually closed

    @staticmethod
    def fit(times: Integers, step: int, week: str, *, has_gaps: bool = True) -> "WeeklySchedule":
        """A time of day is closed if no day has it, or no such weekday, and hardly any other times are missing.

        The times must lie on a grid of `step`. Unless they may have gaps, a time that no day has is always closed.
        """
        numbers, clocks = np.divmod(times, _DAY)
        first, opens = numbers.min(), clocks.min()
        has_rows = np.bincount(numbers - first) > 0
        weekdays = weekdays_of(np.flatnonzero(has_rows) + first)
        grid = np.arange(opens, clocks.max() + 1, step)
        present = np.zeros((len(weekdays), len(grid)), dtype=bool)
        present[(np.cumsum(has_rows) - 1)[numbers - first], (clocks - opens) // step] = True

        def usual(rows: Mask, otherwise: Mask) -> Mask:
            seen = np.asarray(rows.any(axis=0))
            return seen if len(rows) >= _LEAST_REPEATS and rows[:, seen].mean() >= 0.9 else otherwise

        daily = usual(present, np.ones(len(grid), dtype=bool)) if has_gaps else np.asarray(present.any(axis=0))
        return WeeklySchedule(week, grid, np.array([usual(present[weekdays == day], daily) for day in range(7)]))

    def on(self, days: Integers) -> Integers:
        """Returns all times of these days."""
        return np.asarray(np.add.outer(days * _DAY, self.clocks)[self.hours[weekdays_of(days)]])

    def after(self, time: int, count: int) -> Integers:
        """Returns the next `count` times."""
        per_day = int(self.hours.sum(axis=1).min())
        days = time // _DAY + np.arange(7 * (2 + count // (per_day * self.week.count("1"))))
        times = self.on(days[is_open(days, self.week)])
        return times[times > time][:count]


@dataclass(frozen=True)
class MonthlySchedule:
    """Fixed days of a month, each of which moves to the closest day of `week` before or after it.

    A payday may be the 25th, moved back to a day from Monday to Friday. The third Friday is the 15th, moved forward
    to a Friday. The 31st stands for a month's last day.
    """

    days: tuple[int, ...]
    week: str = EVERY_DAY
    forward: bool = False
    clock: int = 0
    every: int = 1  # months

    @staticmethod
    def fit(times: Integers, per_month: int, every: int = 1) -> "MonthlySchedule | None":
        """Returns the simplest schedule that gives the most of these times, if holidays can explain the others."""
        dates = np.unique(times // _DAY)
        months = np.unique(np.add.outer(_months_of(dates), [-1, 0, 1]))
        clocks, counts = np.unique(times % _DAY, return_counts=True)
        weekday = np.bincount(weekdays_of(dates)).argmax()
        one_day = "".join("1" if day == weekday else "0" for day in range(7))
        best, fewest = None, (len(dates) // 4 if len(dates) >= 4 * per_month + 2 else 0) + 1
        for week, forward in [
            (EVERY_DAY, False),
            *((w, f) for w in (MONDAY_TO_FRIDAY, one_day) for f in (True, False)),
        ]:
            candidates = _dates_in(months, _DAYS_OF_MONTH, week, forward)
            left, days = dates, list[int]()
            while len(days) < per_month and len(left):
                column = np.isin(candidates, left).sum(axis=0).argmax()
                days.append(int(_DAYS_OF_MONTH[column]))
                left = left[~np.isin(left, candidates[:, column])]
            if len(left) < fewest and len(set(days)) == per_month:
                best = MonthlySchedule(tuple(sorted(days)), week, forward, int(clocks[counts.argmax()]), every)
                if not (fewest := len(left)):
                    break
        return best

    def _in(self, months: Integers) -> Integers:
        return _dates_in(months, np.array(self.days), self.week, self.forward).ravel() * _DAY + self.clock

    def around(self, times: Integers) -> Integers:
        """Returns the times of every month, from that before the earliest of `times` to that after the latest."""
        months = _months_of(times // _DAY)
        return self._in(np.arange(months.min() - 1, months.max() + 2))

    def after(self, time: int, count: int) -> Integers:
        """Returns the next `count` times. A holiday may have moved `time` itself, even into another month."""
        last = np.array([time])
        distances = np.abs(self.around(last) - time)
        is_stray = len(self.days) == 1 and distances.min() > LONGEST_MOVE  # such as today's value, for this month
        month, place = divmod(1 if is_stray else int(distances.argmin()), len(self.days))
        first = _months_of(last // _DAY)[0] - 1 + month
        return self._in(first + self.every * np.arange(count + 1))[place + 1 :][:count]


def _months_of(days: Integers) -> Integers:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def _dates_in(months: Integers, days: Integers, week: str, forward: bool) -> Integers:
    """Returns the day that each of `days` falls on in each month, as (months, days)."""
    starts, ends = (own.astype("datetime64[M]").astype("datetime64[D]")[:, None] for own in (months, months + 1))
    dates = np.minimum(starts + days - 1, ends - 1)
    return np.asarray(np.busday_offset(dates, 0, "forward" if forward else "backward", week)).astype(np.int64)
