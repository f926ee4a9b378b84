"""A test file often begins with the last rows of the training file. Those rows then leave the training file."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsllm.schemas.record import Record
from tsllm.sources.table.cases import Case

Opening = tuple[int, str]  # a series' first time, and a digest of its name and values there


def opening_of(case: Case) -> Opening | None:
    return None if case.ticks is None or not len(case.ticks) else (int(case.ticks[0]), _digest(case, 0))


def _digest(case: Case, step: int) -> str:
    """The values tell one series in two files from two series of the same dates."""
    row = sorted((channel.name, repr(channel.values[step : step + 1].tolist())) for channel in case.record.channels)
    return hashlib.sha256(repr((case.record.id, row)).encode()).hexdigest()[:12]


class Overlaps:
    def __init__(self, later: Sequence[Opening]) -> None:
        """`later` has the openings of the series in the files of later splits."""
        self._openings = set(map(tuple, later))
        self._ticks = np.unique([tick for tick, _ in later])

    def trim(self, case: Case) -> Record:
        record = case.record
        if case.ticks is None or not self._openings:
            return record
        steps = np.flatnonzero(np.isin(case.ticks, self._ticks)).tolist()
        stop = next((s for s in steps if (int(case.ticks[s]), _digest(case, s)) in self._openings), None)
        if stop is None:
            return record
        return replace(
            record,
            channels=[replace(channel, values=channel.values[:stop]) for channel in record.channels],
            cuts=record.cuts and (min(record.cuts[0], stop), min(record.cuts[1], stop)),
            times=None if record.times is None else record.times[:stop],
            counter=None if record.counter is None else record.counter[:stop],
            texts=tuple(text for text in record.texts if text[0] < stop),
            segments=tuple(one._replace(stop=min(one.stop, stop)) for one in record.segments if one.start < stop),
            dropped={"steps from where a later split's file takes over": record.length - stop},
        )
