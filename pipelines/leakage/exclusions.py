"""What a build leaves out of a chunk, and the records that remain."""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.record import Record, Span
from tsllm.sources.batches import Batch

Rows = NDArray[np.void]

WHOLE = -1  # in place of a channel's number
GONE = -1  # in place of the step at which training ends


class Reason(IntEnum):
    """Why something is left out. Where several apply, the first is reported."""

    SAME_ORIGIN = 0
    HELD_OUT = 1
    TEST_ENTITY = 2
    VALIDATION_ENTITY = 3
    TEST_CASE = 4
    VALIDATION_CASE = 5
    DUPLICATE = 6
    COPIED_CASE = 7
    SHORTENED = 8
    HELD_OUT_SERIES = 9

    def __str__(self) -> str:
        return _WORDS[self]


_WORDS = {
    Reason.SAME_ORIGIN: "same origin as held-out data",
    Reason.HELD_OUT: "overlaps held-out data",
    Reason.TEST_ENTITY: "shares an entity with test data",
    Reason.VALIDATION_ENTITY: "shares an entity with validation data",
    Reason.TEST_CASE: "same values as a test case",
    Reason.VALIDATION_CASE: "same values as a validation case",
    Reason.DUPLICATE: "duplicate",
    Reason.COPIED_CASE: "shares values with validation or test data",
    Reason.SHORTENED: "training ends where a copy's validation or test data begins",
    Reason.HELD_OUT_SERIES: "same series as a row that overlaps held-out data",
}
LOST_STEPS = "training steps lost to such copies"

# Chunks are numbered through a whole recipe, and records within their chunk.
PLACE = [("chunk", "<i4"), ("record", "<i4"), ("channel", "<i4")]
THEIRS = [(f"their_{name}", kind) for name, kind in PLACE]
# What a hold-out matched is no place: `their_record` then numbers the held-out names in the chunk's signature.
REMOVAL = np.dtype([*PLACE, *THEIRS, ("reason", "i1"), ("end", "<i4"), ("lost", "<i4")])


def removals(losers: Rows, winners: Rows, reasons: Reason | NDArray[Any]) -> Rows:
    """Returns a removal for each row of `losers`, which names the matching row of `winners`."""
    rows = np.zeros(len(losers), REMOVAL)
    for name, _ in PLACE:
        rows[name], rows[f"their_{name}"] = losers[name], winners[name]
    rows["reason"], rows["end"] = reasons, GONE
    return rows


def first_of_each(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """In sorted columns, whether each row differs from the one before."""
    is_first = np.ones(len(columns[0]), np.bool_)
    is_first[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return is_first


def one_reason_each(rows: Rows) -> Rows:
    """Sorts a chunk's removals, and drops those that another one makes redundant."""
    is_gone = rows["end"] == GONE
    order = ("their_channel", "their_record", "their_chunk", "reason", "end", "channel", "record")
    needless = np.isin(rows["record"], rows["record"][is_gone & (rows["channel"] == WHOLE)])
    rows = rows[~needless | is_gone & (rows["channel"] == WHOLE)]
    rows = rows[np.lexsort([rows[name] for name in order])]
    return np.asarray(rows.compress(first_of_each(rows["record"], rows["channel"])))


class Exclusions:
    """Applies the removals of one chunk. `table` has a row of record, channel and end of training for each."""

    def __init__(self, table: NDArray[np.int32] | None = None) -> None:
        self.table = table = np.empty((0, 3), np.int32) if table is None else table
        self._touched = np.unique(table[:, 0])
        self._gone: dict[int, set[int]] = defaultdict(set)
        self._ends: dict[int, int] = {}
        for record, channel, end in table.tolist():
            if end == GONE:
                self._gone[record].add(channel)
            else:
                self._ends[record] = end

    @classmethod
    def of(cls, rows: Rows) -> "Exclusions":
        return cls(np.column_stack([rows["record"], rows["channel"], rows["end"]]))

    def touched_rows(self, batch: Batch, first: int) -> NDArray[np.int32]:
        """The rows of a batch that lose something. `first` is the number of its first record in the chunk."""
        start, stop = self._touched.searchsorted([first, first + len(batch)])
        return np.asarray(self._touched[start:stop] - first)

    def kept_series(self, batch: Batch, first: int) -> NDArray[np.bool_]:
        kept = np.ones(len(batch.lengths), np.bool_)
        for row in self.touched_rows(batch, first).tolist():
            own, gone = slice(*batch.rows.searchsorted([row, row + 1])), self._gone.get(first + row, set())
            kept[own] = [WHOLE not in gone and channel not in gone for channel in batch.channels[own].tolist()]
            kept[own] &= (kept[own] & batch.targets[own]).any()
        return kept

    def record(self, batch: Batch, first: int, row: int) -> Record | None:
        """What is left of a batch's record."""
        gone, end = self._gone.get(first + row), self._ends.get(first + row)
        if gone and WHOLE in gone:
            return None
        record = batch[row]
        if gone:
            channels = [channel for number, channel in enumerate(record.channels) if number not in gone]
            if not any(channel.role == "target" for channel in channels):
                return None
            record = replace(record, channels=channels)
        if end is None:
            return record
        if record.split:
            return record.until(end) if end else None
        return _Shortened(**{field.name: getattr(record, field.name) for field in fields(Record)}, end=end)


@dataclass(slots=True, eq=False)
class _Shortened(Record):
    """A record that is split by time, and whose training ends early. Its other splits stay as they are."""

    end: int = 0

    @property
    def training_steps(self) -> int:
        return self.end

    def spans(self) -> list[Span]:
        if self.split:
            return Record.spans(self)
        later = [span for span in Record.spans(self) if span.split != "train"]
        return [Span("train", 0, self.end), *later] if self.end else later
