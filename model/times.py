"""The time of each step of a record, and of those that follow it."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tsllm.schemas.frequency import MICROSECONDS, Frequency
from tsllm.schemas.record import Record


class _OpeningHours(NamedTuple):
    opens: timedelta  # after midnight
    step: timedelta
    steps: int  # in a day
    days: Frequency  # every day, or every business day

    def advance(self, start: datetime, steps: int) -> datetime | None:
        opening = start.replace(hour=0, minute=0, second=0, microsecond=0) + self.opens
        days, rest = divmod((start - opening) // self.step + steps, self.steps)
        later = self.days.advance(opening, days)
        return later and later + rest * self.step


@lru_cache(maxsize=1)
def _opening_hours(record: Record) -> _OpeningHours | None:
    """Of a record with several steps a day, if its times skip the nights or the weekends."""
    freq, times = record.freq, record.times
    if times is None or freq is None or freq.unit not in MICROSECONDS:
        return None
    step = timedelta(microseconds=freq.multiple * MICROSECONDS[freq.unit])
    if step >= timedelta(days=1) or not (np.diff(times) >= np.timedelta64(2 * step)).any():
        return None
    days = times.astype("datetime64[D]")
    clocks = (times - days).astype("timedelta64[us]")
    opens, closes = clocks.min().item(), clocks.max().item()
    open_days = Frequency(1, "B" if np.is_busday(days).all() else "D")
    return _OpeningHours(opens, step, (closes - opens) // step + 1, open_days)


def date_at(record: Record, step: int) -> datetime | None:
    """Also past the record's end, if it has a regular step."""
    first, start = 0, record.start
    if record.times is not None:
        first = min(step, len(record.times) - 1)
        start = record.times[first].item().replace(tzinfo=start and start.tzinfo)
    if start is None or step == first:
        return start
    calendar = _opening_hours(record) or record.freq
    return calendar.advance(start, step - first) if calendar else None


def count_at(record: Record, step: int) -> float | None:
    if (counter := record.counter) is None or step < len(counter):
        return None if counter is None else float(counter[step])
    steps = np.diff(counter[-64:])
    is_regular = len(steps) and np.allclose(steps, steps[-1])
    return float(counter[-1] + (step + 1 - len(counter)) * steps[-1]) if is_regular else None


def time_at(record: Record, step: int) -> str | None:
    """ISO 8601, or the number by which the table counts its steps."""
    if time := date_at(record, step):
        return time.isoformat()
    return None if (count := count_at(record, step)) is None else f"{round(count, 6):.15g}"
