"""Extends the removal of a stored row to the rows that hold later steps of its series."""

from collections.abc import Iterable

import numpy as np

from tsllm.pipelines.leakage.exclusions import Rows, one_reason_each
from tsllm.schemas.record import Record
from tsllm.sources.stored import StoredRecord


def with_later_rows(removals: Rows, records: Iterable[Record]) -> Rows:
    """`records` are all those of the chunk. A later window shares no value with the copy, but tells what followed."""
    stops: list[dict[tuple[str, str], int]] = []  # for each row: where it stops in each record that it shows
    for record in records:
        assert isinstance(record, StoredRecord)
        named = [one for one in record.example.series if one.record]
        ends = sorted((one.offset + len(one.values), str(one.record)) for one in named)
        stops.append({(record.dataset, name): stop for stop, name in ends})
    earliest: dict[tuple[str, str], tuple[int, int]] = {}  # the stop of a removed row, and its place in `removals`
    removals = one_reason_each(removals)  # in a fixed order
    for place, number in enumerate(removals["record"].tolist()):
        for name, stop in stops[number].items():
            earliest[name] = min((stop, place), earliest.get(name, (stop, place)))
    later = [
        (number, earliest[name][1])
        for number, own in enumerate(stops)
        for name, stop in own.items()
        if name in earliest and stop >= earliest[name][0]
    ]
    numbers, causes = np.array(later, np.intp).reshape(-1, 2).T
    added = removals[causes]
    added["record"] = numbers
    return np.concatenate([removals, added])
