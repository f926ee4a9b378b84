"""Takes stretches out of a record's training split, and leaves its validation and test splits as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from tsllm.schemas.example import Series
from tsllm.schemas.record import Channel, Record, Span

_MASKED = "masked where it could hold validation or test data"


@dataclass(slots=True, eq=False)
class _Shortened(Record):
    trained: Sequence[Span] = ()

    def spans(self) -> list[Span]:
        return [*self.trained, *(span for span in Record.spans(self) if span.split != "train")]


@dataclass(slots=True, eq=False)
class Resumed(_Shortened):
    """The training that follows a stretch. A history may reach back before its span, so all else is masked.

    Its own id gives its examples theirs, while its series name the record that they come from.
    """

    source_id: str = ""

    def window(self, channel: Channel, start: int = 0, stop: int | None = None) -> Series:
        series = Record.window(self, channel, start, stop)
        series.record = self.source_id
        is_whole = any(span.start <= start and start + len(series.values) <= span.stop for span in self.trained)
        return series if is_whole else series.changed(series.values, _MASKED)


def without(record: Record, stretches: Sequence[tuple[int, int]]) -> Iterator[Record]:
    """The `stretches` are in order and apart, and lie in the training split of a record that is split by time."""
    cut = record.spans()[0].stop
    edges = [0, *(step for stretch in stretches for step in stretch), cut]
    opening, *rest = (Span("train", start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True))
    own: dict[str, Any] = {field.name: getattr(record, field.name) for field in fields(Record)}
    yield _Shortened(**own, trained=[opening] if opening.stop else [])
    if rest := [span for span in rest if span.start < span.stop]:
        shown = np.zeros(cut, np.bool_)
        for span in rest:
            shown[span.start : span.stop] = True
        told = [index for index, (step, _) in enumerate(record.texts) if 0 <= step < cut and shown[step]]
        own |= {
            "id": f"{record.id}, resumed",
            "channels": [
                replace(channel, values=np.where(shown[: len(channel.values)], channel.values[:cut], np.nan))
                for channel in record.channels
            ],
            "cuts": (cut, cut),
            "texts": tuple(record.texts[index] for index in told),
            "text_dates": record.text_dates and tuple(record.text_dates[index] for index in told),
            "segments": tuple(
                one._replace(start=max(one.start, span.start), stop=min(one.stop, span.stop))
                for span in rest
                for one in record.segments
                if one.start < span.stop and span.start < one.stop
            ),
            "dropped": {},
        }
        yield Resumed(**own, trained=rest, source_id=record.id)
