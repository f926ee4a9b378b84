"""What an answer is checked against."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import NUMBER
from tsllm.schemas.frequency import MICROSECONDS, MONTHS
from tsllm.schemas.record import Record

_DAY = 86_400.0
_SECONDS = {"millisecond": 1e-3, "ms": 1e-3, "second": 1.0, "sec": 1.0, "minute": 60.0, "hour": 3600.0, "hr": 3600.0}
_SECONDS |= {"day": _DAY, "week": 7 * _DAY, "month": 30.4375 * _DAY, "quarter": 91.3125 * _DAY}
_SECONDS |= {"year": 365.25 * _DAY, "decade": 3652.5 * _DAY, "h": 3600.0, "s": 1.0, "fortnight": 14 * _DAY}


class Dates(NamedTuple):
    """Of each step, in local time."""

    years: NDArray[np.int64]
    months: NDArray[np.int64]  # from 1
    days: NDArray[np.int64]  # from 1
    hours: NDArray[np.int64]
    weekdays: NDArray[np.int64]  # 0 is Monday


@dataclass
class Evidence:
    record: Record
    tracks: Sequence[Track] = ()  # empty where the answer is not about the values' shape, as in an ECG's report
    offset: int = 0  # the record's step at which the tracks begin
    given: str = ""  # the metadata and the question; a number that they state may be repeated
    labelled: bool = False  # the teacher was told the record's labels
    heart_rates: Sequence[float] = ()  # from beat to beat

    @property
    def length(self) -> int:
        return max((track.length for track in self.tracks), default=0)

    def steps_in(self, noun: str) -> float | None:
        """How many of the series' steps make one `noun`, such as a week, if that is known."""
        freq = self.record.freq
        if noun not in _SECONDS:
            return 1.0
        if freq is None:
            return None
        if freq.unit == "B":
            return (1 if noun == "day" else _SECONDS[noun] / _DAY * 5 / 7) / freq.multiple
        unit = MONTHS[freq.unit] * _SECONDS["month"] if freq.unit in MONTHS else MICROSECONDS[freq.unit] / 1e6
        return _SECONDS[noun] / unit / freq.multiple

    @cached_property
    def given_numbers(self) -> set[float]:
        return {float(number.replace(",", "")) for number in re.findall(NUMBER, self.given)}

    @cached_property
    def years(self) -> range:
        ends = [self.record.time_at(self.offset + step) for step in (0, self.length - 1)] if self.length else [None]
        return range(int(str(ends[0])[:4]), int(str(ends[1])[:4]) + 1) if all(ends) else range(0)

    @cached_property
    def dates(self) -> Dates:
        """Only for a series that has `years`."""
        first, freq = self._time(0), self.record.freq
        if self.record.times is None and freq and freq.unit in MICROSECONDS:
            times = first + np.arange(self.length) * np.timedelta64(freq.multiple * MICROSECONDS[freq.unit], "us")
        elif self.record.times is None and freq and freq.unit in MONTHS:  # of which no day is ever asked
            times = first.astype("datetime64[M]") + np.arange(self.length) * freq.multiple * MONTHS[freq.unit]
        else:
            times = np.array([self._time(step) for step in range(self.length)])
        month, day, hour = (times.astype(f"datetime64[{unit}]") for unit in "MDh")
        months, days = month.astype(int), day.astype(int)
        return Dates(
            months // 12 + 1970,
            months % 12 + 1,
            (day - month).astype(int) + 1,
            hour.astype(int) % 24,
            (days + 3) % 7,
        )

    def _time(self, step: int) -> np.datetime64:
        return np.datetime64(str(self.record.time_at(self.offset + step))[:19], "us")
