"""The time of each step of a record, and of those that follow it."""

from calendar import monthrange
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np

from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.schemas.record import Record

Time = datetime | float | None
"""A step's date, or its number in the table's counter, or nothing."""

Advance = Callable[[datetime, int], datetime | None]
"""From a time on the local clock and a number of steps to a later time."""

_RECENT_STEPS = 5000  # which show the record's rhythm
_DAY = timedelta(days=1)


def date_at(record: Record, step: int) -> datetime | None:
    """Returns a step's date on the record's local clock, also past its end if it has a regular step."""
    first, start = 0, record.start
    if record.times is not None:
        first = min(step, len(record.times) - 1)
        start = record.times[first].item().replace(tzinfo=start and start.tzinfo)
    if start is not None and step != first:
        if advance := _rhythm(record):
            later = advance(_local(record, start).replace(tzinfo=None), step - first)
            start = later and later.replace(tzinfo=record.zone or start.tzinfo)
        else:
            start = record.freq.advance(start, step - first) if record.freq else None
    return start and _local(record, start)


def _local(record: Record, time: datetime) -> datetime:
    return time.astimezone(UTC).astimezone(record.zone) if record.zone else time


@lru_cache(maxsize=1)
def _rhythm(record: Record) -> Advance | None:
    """How the record's listed times go on, where its frequency alone does not say."""
    if record.times is None or (freq := record.freq) is None:
        return None
    times: list[datetime] = record.times[-_RECENT_STEPS:].tolist()
    if record.zone:
        times = [_local(record, time.replace(tzinfo=UTC)).replace(tzinfo=None) for time in times]
    if freq.unit == "B":
        return _business_days
    if freq.unit in MONTHS:
        return _months(times, freq.multiple * MONTHS[freq.unit])
    if freq.unit == "SM":
        return _half_months(times)
    return _opening_hours(times, timedelta(microseconds=freq.multiple * MICROSECONDS[freq.unit]))


def _business_days(time: datetime, steps: int) -> datetime | None:
    """After a session on a Saturday, the next day is Monday."""
    return Frequency(1, "B").advance(time - _DAY * max(time.weekday() - 4, 0), steps) if steps else time


def _opening_hours(times: list[datetime], step: timedelta) -> Advance | None:
    """For times that skip the nights or the weekends, or keep to the local clock when it changes."""
    distances = np.diff(np.array(times, "datetime64[us]"))
    clocks = [time - time.replace(hour=0, minute=0, second=0, microsecond=0) for time in times]
    opens, count = min(clocks), (max(clocks) - min(clocks)) // step + 1
    is_closed = (distances >= np.timedelta64(max(2 * step, step + timedelta(hours=4)))).any()
    if (
        step >= _DAY
        or not (is_closed or (distances == np.timedelta64(step)).all())
        or any((c - opens) % step for c in clocks)
    ):
        return None
    days = {time.date() for time in times}
    weekdays_only = is_closed and 20 * sum(day.weekday() > 4 for day in days) <= max(len(days), 20 * (len(days) > 10))

    def advance(time: datetime, steps: int) -> datetime | None:
        opening = time.replace(hour=0, minute=0, second=0, microsecond=0) + opens
        whole_days, rest = divmod((time - opening) // step + steps, count)
        later = (_business_days if weekdays_only else Frequency(1, "D").advance)(opening, whole_days)
        return later and later + rest * step

    return advance if is_closed else lambda time, steps: time + steps * step


def _day_in(time: datetime, months: int, day: int) -> datetime | None:
    """That day of a later month, or the month's last."""
    later = Frequency(1, "M").advance(time.replace(day=1), months)
    return later and later.replace(day=min(day, monthrange(later.year, later.month)[1]))


def _months(times: list[datetime], size: int) -> Advance:
    """A fixed day of the month, or the business day next to it: whichever gives most of the times so far."""

    def rule(day: int, roll: int) -> Advance:
        def advance(time: datetime, steps: int) -> datetime | None:
            later = _day_in(time, steps * size, day)
            while later and roll and later.weekday() > 4:
                later += roll * _DAY
            return later

        return advance

    days = sorted({1, 31, *(time.day for time in times[-24:])})
    rules = [rule(day, roll) for roll in (0, -1, 1) for day in days if (day, roll) not in ((1, -1), (31, 1))]
    return max(rules, key=lambda advance: sum(advance(time, 0) == time for time in times[-24:]))


def _half_months(times: list[datetime]) -> Advance:
    days = min(time.day for time in times), max(time.day for time in times)
    days = (days[0], 31 if days[1] >= 28 else days[1])

    def advance(time: datetime, steps: int) -> datetime | None:
        months, half = divmod((time.day > days[0]) + steps, 2)
        return _day_in(time, months, days[half])

    return advance


def count_at(record: Record, step: int) -> float | None:
    if (counter := record.counter) is None or step < len(counter):
        return None if counter is None else float(counter[step])
    steps = np.diff(counter[-64:])
    is_regular = len(steps) and np.allclose(steps, steps[-1])
    return float(counter[-1] + (step + 1 - len(counter)) * steps[-1]) if is_regular else None


def date_or_count_at(record: Record, step: int) -> Time:
    return date_at(record, step) or count_at(record, step)


def time_text(time: Time) -> str | None:
    if isinstance(time, datetime):
        return time.isoformat()
    return None if time is None else f"{round(time, 6):.15g}"


def time_at(record: Record, step: int) -> str | None:
    """Returns a step's time in ISO 8601, or the number by which the table counts its steps."""
    return time_text(date_or_count_at(record, step))
