"""The time of each step of a record, and of those that follow it."""

from datetime import datetime

import numpy as np

from tsllm.schemas.record import Record


def date_at(record: Record, step: int) -> datetime | None:
    """Also past the record's end, if it has a regular step."""
    first, start = 0, record.start
    if record.times is not None:
        first = min(step, len(record.times) - 1)
        start = record.times[first].item().replace(tzinfo=start and start.tzinfo)
    if start is None or step == first:
        return start
    return record.freq.advance(start, step - first) if record.freq else None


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
