"""Where training ends for a series that is known only by the windows that stored rows hold of it.

Its rows can lie in any chunk, and a later one shares no value with the copy that is scored. So the ends are first
found from the rows that match a copy or a hold-out, and then applied to all rows by the series' name.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from tsllm.analysis.scored import RecordName, reaches_past
from tsllm.pipelines.leakage.exclusions import GONE, REMOVAL, THEIRS, WHOLE, Reason, Rows
from tsllm.schemas.example import Split
from tsllm.schemas.record import Record
from tsllm.sources.stored import StoredRecord

Ends = dict[RecordName, tuple[int, ...]]
"""The step at which a record's training ends, and then the chunk, record and channel of the copy that scores it."""


def training_ends(leaks: Rows, records: Iterable[Record]) -> Ends:
    """Returns where training ends for each series, given a chunk's confirmed leaks and all its rows."""
    origins = _origins(records)
    found = []
    for number, channel, end, *theirs in leaks[["record", "channel", "end", *dict(THEIRS)]].tolist():
        name, offset = origins[number][channel]
        found.append({name: (offset + end, *theirs)})
    return earliest(found)


def earliest(several: Iterable[Ends]) -> Ends:
    """Merges several results of `training_ends`, keeping each record's earliest end."""
    ends: Ends = {}
    for own in several:
        for name, end in own.items():
            ends[name] = min(end, ends.get(name, end))
    return ends


def later_rows(ends: Ends, chunk: int, records: Iterable[Record]) -> Rows:
    """Returns the removals of a chunk's training rows that reach past an end."""
    return _rows_past(ends, chunk, records, ["train"], Reason.COPIED_CASE)


def held_out_series(matched: Rows, chunk: int, records: Iterable[Record]) -> Ends:
    """Returns the series that a hold-out matched in a chunk's rows, as series whose training ends at step 0."""
    origins = _origins(records)
    found: list[Ends] = []
    for _, number, channel in matched.tolist():
        name, _ = origins[number][channel]
        found.append({name: (0, chunk, number, channel)})
    return earliest(found)


def held_out_rows(series: Ends, chunk: int, records: Iterable[Record]) -> Rows:
    """Returns the removals of a chunk's training and validation rows that show any of these held-out series."""
    return _rows_past(series, chunk, records, ["train", "validation"], Reason.HELD_OUT_SERIES)


def _origins(records: Iterable[Record]) -> list[tuple[tuple[RecordName, int], ...]]:
    return [record.origins if isinstance(record, StoredRecord) else () for record in records]


def _rows_past(ends: Ends, chunk: int, records: Iterable[Record], splits: Sequence[Split], reason: Reason) -> Rows:
    steps, rows = {name: end[0] for name, end in ends.items()}, []
    for number, record in enumerate(records):
        assert isinstance(record, StoredRecord)
        if record.split in splits and (name := reaches_past(record.example, steps)):
            rows.append((chunk, number, WHOLE, *ends[name][1:], reason, GONE, 0))
    return np.array(rows, REMOVAL)
