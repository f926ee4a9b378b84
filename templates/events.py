"""The fields of a question about logged events. Training and `ask` both build their prompts from them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from tsllm.schemas.example import Series
from tsllm.schemas.record import Record
from tsllm.templates.fields import RECORD_FIELDS, Fields, readable_time, record_fields

EVENT_WINDOW = (64, 256)  # the least and the most steps, by default
EVENT_FIELDS = (*RECORD_FIELDS, "start", "end", "question", "step")


def local_time(record: Record, step: int) -> datetime:
    """A step's time on the table's own clock, which is the one that people log and ask by. The record has dates."""
    time = datetime.fromisoformat(str(record.time_at(step)))
    return (time.astimezone(UTC).astimezone(record.zone) if record.zone else time).replace(tzinfo=None)


def event_fields(record: Record, series: Sequence[Series], question: str, asked: int | None = None) -> Fields:
    """Returns the template fields of a question about an event.

    `asked` is the record's step that the question names. A model sees no clock, so the prompt points it out.
    """
    fields = record_fields(record, series)
    first = series[0].offset
    for name, step in (("start", first), ("end", first + len(series[0].values) - 1)):
        fields[name] = readable_time(local_time(record, step).isoformat()) if record.start else None
    return fields | {"question": question, "step": None if asked is None else asked - first}
