"""Sampling frequencies, in the spellings of old and new pandas and of the Monash archive."""

import bisect
import calendar
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np

from tsllm.schemas.errors import UserError, excerpt

MICROSECONDS = {
    "W": 604_800_000_000,
    "D": 86_400_000_000,
    "h": 3_600_000_000,
    "min": 60_000_000,
    "s": 1_000_000,
    "ms": 1_000,
    "us": 1,
}
MONTHS = {"Y": 12, "Q": 3, "M": 1}
_DAY = MICROSECONDS["D"]
_SLOWEST_ECG = 50  # samples a second

# Each unit's noun and other spellings. Case matters only for `m` and `ms`.
_UNITS = {
    "us": ("microsecond", "us u"),
    "ms": ("millisecond", "l"),
    "s": ("second", "s sec secondly"),
    "min": ("minute", "t min minutely"),
    "h": ("hour", "h hourly"),
    "D": ("day", "d daily"),
    "B": ("business day", "b"),
    "C": ("working day", "c"),
    "W": ("week", "w weekly"),
    "SM": ("half-month", "sm sms sme semimonthly"),
    "M": ("month", "m ms me bm bms bme monthly"),
    "Q": ("quarter", "q qs qe bq bqs bqe quarterly"),
    "Y": ("year", "a y as ys ye annual yearly"),
}
_SPELLINGS = {word: unit for unit, (noun, words) in _UNITS.items() for word in [noun, f"{noun}s", *words.split()]}
_SPELLINGS |= {"half month": "SM", "half months": "SM"}
_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_MONTH_NAMES = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")


@dataclass(frozen=True, slots=True)
class Frequency:
    """The time between two steps, such as 15 minutes or one business day."""

    multiple: int
    unit: str  # us, ms, s, min, h, D, B, C (the days of another working week), W, SM (half-months), M, Q or Y

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(text: str) -> "Frequency":
        """Read `H`, `15T`, `1h`, `W-WED`, `A-DEC`, `10_minutes` and the like. A series' start gives its anchor."""
        spelt = text.strip().replace("_", " ").replace("half hourly", "30 minutes").replace("half-m", "half m")
        if re.fullmatch(r"[0-9]* ?m", spelt):
            raise UserError(f"{excerpt(text)} could be minutes or months. Write min or M.")
        if match := re.fullmatch(r"([1-9][0-9]{0,8})? ?([A-Za-z ]+)(?:-[A-Za-z]{3})?", spelt):
            unit = "ms" if match[2] == "ms" else _SPELLINGS.get(match[2].lower())
            if unit:
                return Frequency(int(match[1] or 1), unit)
        raise UserError(f"{excerpt(text)} is not a frequency. Write it like 10s, 15min, h, D, B, W, M, Q or Y.")

    @staticmethod
    def of_step(microseconds: int) -> "Frequency":
        unit = next(unit for unit, size in MICROSECONDS.items() if microseconds % size == 0)
        return Frequency(microseconds // MICROSECONDS[unit], unit)

    @staticmethod
    def of_months(months: int) -> "Frequency":
        unit = next(unit for unit, size in MONTHS.items() if months % size == 0)
        return Frequency(months // MONTHS[unit], unit)

    def code(self, start: datetime | None) -> str:
        """Returns the current pandas spelling, anchored on `start`."""
        code = self.unit if self.multiple == 1 else f"{self.multiple}{self.unit}"
        if self.unit in MONTHS:
            code += "E" if start and _ends_month(start) else "S"
            if start and self.unit != "M":
                code += f"-{_MONTH_NAMES[start.month - 1]}"
        elif self.unit == "SM":
            code += "E" if start and _ends_month(start) else "S"
        elif start and self.unit == "W":
            code += f"-{_WEEKDAYS[start.weekday()]}"
        return code

    @property
    def words(self) -> str:
        """The words that follow "every", such as `hour` or `15 minutes`."""
        noun = _UNITS[self.unit][0]
        return noun if self.multiple == 1 else f"{self.multiple} {noun}s"

    def advance(self, start: datetime, steps: int) -> datetime | None:
        """The time `steps` after `start`, or None past the year 9999, which placeholder dates can reach."""
        if self.unit == "C":  # only a record's listed times say which days these are
            return None if steps else start
        count = steps * self.multiple
        try:
            if self.unit in MICROSECONDS:
                return start + timedelta(0, 0, count * MICROSECONDS[self.unit])
            if self.unit == "B":
                days = np.busday_offset(start.date(), count, roll="forward") - np.datetime64(start.date())
                return start + timedelta(days=int(days.astype(int)))
            if self.unit == "SM":  # the 1st and the 15th; a record lists its times if they are other days
                year, half = divmod(start.year * 24 + 2 * (start.month - 1) + (start.day >= 15) + count, 24)
                return start.replace(year, half // 2 + 1, 1 + 14 * (half % 2))
            year, month = divmod(start.year * 12 + start.month - 1 + count * MONTHS[self.unit], 12)
            last_day = calendar.monthrange(year, month + 1)[1]
            return start.replace(year, month + 1, last_day if _ends_month(start) else min(start.day, last_day))
        except (OverflowError, ValueError):
            return None

    def iso_times(self, start: datetime) -> Callable[[int], str | None]:
        """Returns a function from a number of steps to the result of `advance` in ISO 8601."""
        if start.tzinfo is None and self.unit in MICROSECONDS:
            return _even_iso_times(start, self.multiple * MICROSECONDS[self.unit])
        return lambda steps: time.isoformat() if (time := self.advance(start, steps)) else None


class Offsets(tzinfo):
    """A local clock that is known only by the UTC offsets in a file. The last one holds for all later times."""

    def __init__(self, changes: Sequence[int] = (0,), offsets: Sequence[int] = (0,)) -> None:
        """`changes` are the times from which each offset holds. Both are in microseconds."""
        self._changes = [datetime(1970, 1, 1) + timedelta(microseconds=change) for change in changes]
        self._offsets = [timedelta(microseconds=offset) for offset in offsets]

    def _at(self, time: datetime) -> timedelta:
        return self._offsets[max(bisect.bisect(self._changes, time.replace(tzinfo=None)) - 1, 0)]

    def fromutc(self, time: datetime, /) -> datetime:
        return (time + self._at(time)).replace(tzinfo=timezone(self._at(time)))

    def utcoffset(self, time: datetime | None, /) -> timedelta | None:
        return None if time is None else self._at(time.replace(tzinfo=None) - self._at(time))

    def dst(self, time: datetime | None, /) -> None:
        return None

    def tzname(self, time: datetime | None, /) -> None:
        return None


@lru_cache(maxsize=256)
def _even_iso_times(start: datetime, step: int) -> Callable[[int], str | None]:
    """Days and times of day repeat, so their texts are cached."""
    seconds = (start.hour * 60 + start.minute) * 60 + start.second
    first = start.toordinal() * _DAY + seconds * MICROSECONDS["s"] + start.microsecond

    def iso_time(steps: int) -> str | None:
        ordinal, rest = divmod(first + steps * step, _DAY)
        return day + _iso_time_of_day(rest) if (day := _iso_day(ordinal)) else None

    return iso_time


@lru_cache(maxsize=1 << 14)
def _iso_day(ordinal: int) -> str | None:
    return date.fromordinal(ordinal).isoformat() if 1 <= ordinal <= date.max.toordinal() else None


@lru_cache(maxsize=1 << 12)
def _iso_time_of_day(microseconds: int) -> str:
    return f"T{(datetime.min + timedelta(microseconds=microseconds)).time()}"


def _ends_month(time: datetime) -> bool:
    return time.day == calendar.monthrange(time.year, time.month)[1]


def ecg_rate(unit: str | None, freq: str | None) -> int | None:
    """The samples a second of a series that is in mV and fast enough to be an ECG's lead, or else None."""
    if unit != "mV" or freq is None or not freq.endswith(("ms", "us")):
        return None
    step = Frequency.parse(freq)
    rate = round(1e6 / (step.multiple * MICROSECONDS[step.unit]))
    return rate if rate >= _SLOWEST_ECG else None
