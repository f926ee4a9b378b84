"""Where training ends for a series that is known only by the windows that stored rows hold of it.

Its rows can lie in any chunk, and a later one shares no value with the copy that is scored. So the ends are first
found from the rows that line up with a copy, and then applied to all rows by the series' name.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from tsllm.analysis.scored import RecordName, reaches_past
from tsllm.pipelines.leakage.exclusions import GONE, REMOVAL, THEIRS, WHOLE, Reason, Rows
from tsllm.schemas.record import Record
from tsllm.sources.stored import StoredRecord

Ends = dict[RecordName, tuple[int, ...]]
"""The step at which a record's training ends, and then the chunk, record and channel of the copy that scores it."""


def training_ends(leaks: Rows, records: Iterable[Record]) -> Ends:
    """Returns where training ends for each series, given a chunk's confirmed leaks and all its rows."""
    origins = [record.origins if isinstance(record, StoredRecord) else () for record in records]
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


def later_rows(ends: Mapping[RecordName, tuple[int, ...]], chunk: int, records: Iterable[Record]) -> Rows:
    """The removals of a chunk's training rows that reach past an end."""
    steps, rows = {name: end[0] for name, end in ends.items()}, []
    for number, record in enumerate(records):
        assert isinstance(record, StoredRecord)
        if record.split == "train" and (name := reaches_past(record.example, steps)):
            rows.append((chunk, number, WHOLE, *ends[name][1:], Reason.COPIED_CASE, GONE, 0))
    return np.array(rows, REMOVAL)
