"""Examples as flat columns, from which the loader makes a batch without an object for each message and series."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Self

import pyarrow as pa

from tsllm.schemas.example import Example, Floats
from tsllm.schemas.shards import as_numpy, list_views, parts_of

PARQUET_COLUMNS = (
    "id",
    "messages.list.element.role",
    *(f"messages.list.element.content.list.element.{name}" for name in ("text", "series")),
    *(f"series.list.element.{name}" for name in ("values", "scale_from", "record", "offset", "freq")),
)
"""The parts of a shard that `ExampleColumns.from_arrow` needs."""


@dataclass(slots=True, eq=False)
class ExampleColumns:
    """What the network is shown of some examples, as a sequence for each field.

    The starts work like Arrow's offsets: the messages of example `n` are those from `message_starts[n]` up to
    `message_starts[n + 1]`.
    """

    # For each example:
    ids: Sequence[str]
    message_starts: Sequence[int]
    series_starts: Sequence[int]
    # For each message:
    roles: Sequence[str]
    part_starts: Sequence[int]
    # For each part, its text or the index of a series within its example:
    parts: Sequence[str | int]
    # For each series, the fields of `Series`:
    values: Sequence[Floats]
    scale_from: Sequence[int | None]
    records: Sequence[str | None]
    offsets: Sequence[int]
    freqs: Sequence[str | None]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        """Takes the columns from Python objects."""
        messages = [message for example in examples for message in example.messages]
        series = [one for example in examples for one in example.series]
        return cls(
            ids=[example.id for example in examples],
            message_starts=_starts(example.messages for example in examples),
            series_starts=_starts(example.series for example in examples),
            roles=[role for role, _ in messages],
            part_starts=_starts(parts for _, parts in messages),
            parts=[part for _, parts in messages for part in parts],
            values=[one.values for one in series],
            scale_from=[one.scale_from for one in series],
            records=[one.record for one in series],
            offsets=[one.offset for one in series],
            freqs=[one.freq for one in series],
        )

    @classmethod
    def from_arrow(cls, batch: pa.RecordBatch) -> Self:
        """Takes the columns from the rows of a shard. The values stay in Arrow's memory.

        They are held for long, so they are tuples, which the garbage collector stops walking after its first pass.
        """
        messages, series = batch["messages"].flatten(), batch["series"].flatten()
        return cls(
            ids=tuple(batch["id"].to_pylist()),
            message_starts=_arrow_starts(batch["messages"]),
            series_starts=_arrow_starts(batch["series"]),
            roles=_shared(messages.field("role").to_pylist()),
            part_starts=_arrow_starts(messages.field("content")),
            parts=_shared(parts_of(messages)),
            values=tuple(list_views(series.field("values"))),
            scale_from=tuple(series.field("scale_from").to_pylist()),
            records=_shared(series.field("record").to_pylist()),
            offsets=tuple(series.field("offset").to_pylist()),
            freqs=_shared(series.field("freq").to_pylist()),
        )

    def parts_of(self, example: int) -> Sequence[str | int]:
        """The parts of all the example's messages."""
        first, stop = self.message_starts[example : example + 2]
        return self.parts[self.part_starts[first] : self.part_starts[stop]]


def _shared(values: list[Any]) -> tuple[Any, ...]:
    """With one object for all values that are equal. Templates repeat themselves, so this saves memory and time."""
    distinct: dict[Any, Any] = {}
    return tuple(map(distinct.setdefault, values, values))


def _starts(groups: Iterable[Sized]) -> list[int]:
    return list(accumulate(map(len, groups), initial=0))


def _arrow_starts(lists: pa.Array) -> tuple[int, ...]:
    offsets = as_numpy(lists.offsets)
    return tuple((offsets - offsets[0]).tolist())
