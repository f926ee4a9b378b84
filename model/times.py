"""The time of each step of a record, and of those that follow it."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np

from tsllm.schemas.frequency import MICROSECONDS, MONTHS
from tsllm.schemas.record import Record
from tsllm.schemas.schedule import (
    DEKADS,
    EVERY_DAY,
    Integers,
    MonthlySchedule,
    WeeklySchedule,
    closes_at_night,
    week_of,
    working_week,
)

Time = datetime | float | None
"""A step's date, or its number in the table's counter, or nothing."""

_DAY, _HOUR = MICROSECONDS["D"], MICROSECONDS["h"]
_RECENT_STEPS = 100_000  # which show the record's week
_RECENT_DATES = 36  # which show its days of the month


def date_at(record: Record, step: int) -> datetime | None:
    """Returns a step's date on the record's local clock, also past its end if its times say how they go on."""
    first, start = 0, record.start
    if record.times is not None:
        first = min(step, len(record.times) - 1)
        start = record.times[first].item().replace(tzinfo=start and start.tzinfo)
    if start is not None and step != first:
        ahead = step - first
        # Counts are rounded up to a power of two, so that the steps of a horizon share one list.
        if record.times is None or (later := _later_times(record, max(64, 1 << ahead.bit_length()))) is None:
            start = record.freq.advance(start, ahead) if record.freq else None
        else:
            start = later[ahead - 1].replace(tzinfo=record.zone or start.tzinfo) if ahead <= len(later) else None
    return start and _local(record, start)


def _local(record: Record, time: datetime) -> datetime:
    return time.astimezone(UTC).astimezone(record.zone) if record.zone else time


@lru_cache(maxsize=1)
def _later_times(record: Record, count: int) -> list[datetime] | None:
    """The local times after a record's listed ones. It is empty if they are unknown, and None if the step is even."""
    if record.times is None or (freq := record.freq) is None:
        return None
    times = record.times[-_RECENT_STEPS:].astype("datetime64[us]").astype(np.int64)
    times = _on_local_clock(times, record.zone) if record.zone else times
    schedule: MonthlySchedule | WeeklySchedule | None
    if freq.unit in MONTHS:
        schedule = MonthlySchedule.fit(times[-_RECENT_DATES:], 1, freq.multiple * MONTHS[freq.unit])
    elif freq.unit == "SM":
        schedule = MonthlySchedule.fit(times[-_RECENT_DATES:], 2)
    elif freq.unit in ("B", "C"):
        week = week_of(times, freq.unit)
        schedule = WeeklySchedule(week, times[-1:] % _DAY, np.ones((7, 1), dtype=bool)) if week else None
    else:
        step = freq.multiple * MICROSECONDS[freq.unit]
        is_even = (np.diff(times) <= step + _HOUR).all()  # the clocks may skip an hour
        if freq == DEKADS and not np.ptp(times % _DAY) and (dekads := MonthlySchedule.fit(times[-_RECENT_DATES:], 3)):
            schedule = dekads
        elif step >= _DAY or _DAY % step or np.ptp(times % step) or (is_even and step <= _HOUR):
            return None
        else:
            schedule = _opening_hours(times, step)
    later = schedule.after(int(times[-1]), count).astype("datetime64[us]").tolist() if schedule else []
    return [time for time in later if isinstance(time, datetime)]  # past the year 9999 they are numbers


def _opening_hours(times: Integers, step: int) -> WeeklySchedule | None:
    """Listed times include those of the gaps, so a time that they lack is a closed one."""
    days = np.unique(times // _DAY)
    week = working_week(days, 0 if closes_at_night(times % _DAY, step) else 1)
    if week == EVERY_DAY and (np.diff(days) > 1).any():  # it closes on some days, but too few show which
        return None
    return WeeklySchedule.fit(times, step, week, has_gaps=False)


def _on_local_clock(times: Integers, zone: tzinfo) -> Integers:
    """Asks the zone about each week, and about single times only in a week in which its clocks change."""

    def offsets(ticks: Integers) -> Integers:
        stamps = (time.replace(tzinfo=UTC) for time in ticks.astype("datetime64[us]").tolist())
        return np.array([(t.astimezone(zone).utcoffset() or timedelta()) // timedelta.resolution for t in stamps], int)

    _, firsts, counts = np.unique(times // (7 * _DAY), return_index=True, return_counts=True)
    at_first, at_last = offsets(times[firsts]), offsets(times[firsts + counts - 1])
    shifts, changing = np.repeat(at_first, counts), np.repeat(at_first != at_last, counts)
    shifts[changing] = offsets(times[changing])
    return times + shifts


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
