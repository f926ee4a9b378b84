"""The dates and times of a series' steps."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.errors import ExpressionError, Undefined
from tsllm.schemas.errors import excerpt
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.schemas.schedule import weekdays_of

Ints = NDArray[np.int64]
Times = NDArray[np.datetime64]

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_YEAR = 365.25 * 86_400
UNIT_SECONDS = {
    "millisecond": 0.001,
    "second": 1.0,
    "minute": 60.0,
    "hour": 3_600.0,
    "day": 86_400.0,
    "week": 604_800.0,
    "month": _YEAR / 12,
    "quarter": _YEAR / 4,
    "year": _YEAR,
}
_BUSINESS_DAYS = {"day": 1.0, "week": 5.0, "month": 21.75, "quarter": 65.25, "year": 261.0}
_ISO = re.compile(r"[0-9]{4}(-[0-9]{2}(-[0-9]{2}([T ][0-9]{2}(:[0-9]{2}(:[0-9]{2})?)?)?)?)?")


class Clock:
    """Turns steps into wall-clock times and durations.

    `start` and `freq` are as in a `Series`. Where steps are uneven, `offsets` gives each one's seconds since `start`.
    """

    def __init__(
        self, start: str | None = None, freq: str | None = None, offsets: Sequence[float] | None = None
    ) -> None:
        self._start, self._freq, self._offsets = start, freq, offsets
        self.dated = bool(start and (freq or offsets))

    @cached_property
    def start(self) -> datetime:
        if not (self.dated and self._start):
            raise Undefined("the series has no dates")
        return datetime.fromisoformat(self._start).replace(tzinfo=None)

    @cached_property
    def freq(self) -> Frequency | None:
        return Frequency.parse(self._freq) if self._freq else None

    @cached_property
    def seconds(self) -> float | None:
        """The length of a step, where steps are evenly spaced. Months count at their average length."""
        if not self.freq or self._offsets:
            return None
        if self.freq.unit in MONTHS:
            return self.freq.multiple * MONTHS[self.freq.unit] * UNIT_SECONDS["month"]
        size = MICROSECONDS.get(self.freq.unit)
        return self.freq.multiple * size / 1e6 if size else None

    @cached_property
    def resolution(self) -> str | None:
        """The unit to which a time must be given in order to tell one step from the next."""
        if not self.dated:
            return None
        if self.seconds:
            gap = self.seconds
        elif self._offsets and len(self._offsets) > 1:
            gap = float(np.diff(self._offsets).min())
            gap = UNIT_SECONDS["day"] if gap >= 23 * UNIT_SECONDS["hour"] else gap
        else:
            gap = UNIT_SECONDS["day"]
        units = ("year", "quarter", "month", "day", "minute", "second")
        return next((unit for unit in units if gap >= UNIT_SECONDS[unit]), None)

    def steps_in(self, unit: str) -> float | None:
        """How many steps make one `unit`, such as a "day"."""
        if self.seconds:
            return UNIT_SECONDS[unit] / self.seconds
        if self.freq and self.freq.unit == "B" and not self._offsets and unit in _BUSINESS_DAYS:
            return _BUSINESS_DAYS[unit] / self.freq.multiple
        return None

    def time(self, step: int) -> datetime | None:
        if not self.dated:
            return None
        if self._offsets:
            known = 0 <= step < len(self._offsets)
            return self.start + timedelta(seconds=self._offsets[step]) if known else None
        return self.freq.advance(self.start, int(step)) if self.freq else None

    def times(self, steps: Ints) -> Times:
        start = np.datetime64(self.start, "us")
        if self._offsets:
            return np.asarray(start + (np.asarray(self._offsets)[steps] * 1e6).round().astype("timedelta64[us]"))
        if self.freq and self.freq.unit in MICROSECONDS:
            return start + steps * np.timedelta64(self.freq.multiple * MICROSECONDS[self.freq.unit], "us")
        times = [self.time(step) for step in steps.tolist()]
        if None in times:
            raise Undefined("the series runs past the year 9999")
        return np.array(times, dtype="datetime64[us]")

    def phases(self, steps: Ints, unit: str) -> NDArray[np.float64]:
        """Each step's "hour" (17.5 for 17:30), "weekday" (0 for Monday) or "month" (1 for January)."""
        times = self.times(steps)
        if unit == "month":
            return (times.astype("datetime64[M]").astype(np.int64) % 12 + 1).astype(np.float64)
        days = times.astype("datetime64[D]")
        if unit == "weekday":
            return weekdays_of(days.astype(np.int64)).astype(np.float64)
        return np.asarray((times - days) / np.timedelta64(1, "h"))

    def periods(self, steps: Ints, unit: str) -> Ints:
        """A number for the calendar period of each step. `unit` is h, D, W (from Monday), M, Q or Y."""
        times = self.times(steps)
        if unit == "W":
            return (times.astype("datetime64[D]").astype(np.int64) + 3) // 7
        if unit == "Q":
            return times.astype("datetime64[M]").astype(np.int64) // 3
        return times.astype(f"datetime64[{unit}]").astype(np.int64)


def date_interval(text: str) -> tuple[np.datetime64, np.datetime64]:
    """The first moment that a date such as "2020-03" covers, and the first that it does not."""
    try:
        if _ISO.fullmatch(text):
            first = np.datetime64(text.replace(" ", "T"))
            return first.astype("datetime64[us]"), (first + 1).astype("datetime64[us]")
    except ValueError:
        pass
    raise ExpressionError(
        f'{excerpt(text)} is not a date. Write it like "2020-03", "2020-03-31" or "2020-03-31 14:00"'
    )
