"""What a worker notes about a chunk's records, so that the driver can compare them with all the others."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from tsllm.analysis.shingles import hash_of
from tsllm.pipelines.leakage.index import Index, text_key
from tsllm.pipelines.packing import pack
from tsllm.schemas.example import SPLITS, Floats
from tsllm.schemas.record import Channel, Record

HELD_OUT = "overlaps held-out data"
SAME_ORIGIN = "same origin as held-out data"

WHOLE = -1  # in place of a channel's number
BY_TIME = -1  # in place of a split's number, and so below all of them
SKETCH = 4

# `content` hashes the values, and `notes` all else that an example could show or ask.
CASE = np.dtype([("record", "<i4"), ("split", "i1"), ("content", "<i8"), ("notes", "<i8")])
SERIES = np.dtype([("record", "<i4"), ("channel", "<i4"), ("kin", "<i8"), ("sketch", "<f4", SKETCH)])
ENTITY = np.dtype([("record", "<i4"), ("split", "i1"), ("entity", "<i8")])

_FOLD = 1021
_FEWEST_BENDS = 16  # with fewer, two series can be multiples of each other by chance


class Ledger:
    def __init__(self, part: str) -> None:
        self._part = part
        self._cases: list[tuple[Any, ...]] = []
        self._series: list[tuple[Any, ...]] = []
        self._entities: list[tuple[Any, ...]] = []
        self._names: list[list[str]] = []
        self._held: dict[tuple[int, int], str] = {}
        self._has_series = False

    def read(self, records: Iterable[Record], index: Index | None, same_origin: str | None) -> dict[str, Any]:
        """`index` is the held-out data, if any. A test case may stay, since it is where test data belongs."""
        numbered = ((self._note(record), record) for record in records)
        untested = ((number, record) for number, record in numbered if record.split != "test")
        if same_origin:
            self._held = {(number, WHOLE): same_origin for number, _ in untested}
        elif index:
            by_values = index.find(self._suspects(untested, index))
            self._held |= by_values
        deque(numbered, maxlen=0)
        return {
            "cases": pack(self._cases, CASE),
            "series": pack(self._series, SERIES),
            "entities": pack(self._entities, ENTITY),
            "names": self._names,
            "has_series": self._has_series,
            "held": [
                [*place, SAME_ORIGIN if same_origin else HELD_OUT, name] for place, name in sorted(self._held.items())
            ],
        }

    def _note(self, record: Record) -> int:
        number, split = len(self._names), SPLITS.index(record.split) if record.split else BY_TIME
        if record.channels:
            self._has_series = True
        if record.entities != (record.id,):
            scope = f"{self._part} " if record.local_entities else ""
            self._entities += [(number, split, hash_of(f"{scope}{entity}".encode())) for entity in record.entities]
        said = (record.labels, record.segments, record.texts, record.questions, record.attributes, record.report)
        notes = repr((said, record.messages)).encode() if any(said) or record.messages else b""
        if _stands_whole(record):
            self._names.append([record.id])
            self._cases.append((number, split, text_key(record) or _hash_values(record.channels), hash_of(notes)))
            return number
        self._names.append([record.id, *(channel.name for channel in record.channels)])
        company = notes + _hash_values(c for c in record.channels if c.role != "target").to_bytes(8, signed=True)
        for place, channel in enumerate(record.channels):
            if channel.role == "target" and (likeness := _likeness(channel)):
                self._series.append((number, place, hash_of(company + likeness[0]), likeness[1]))
        return number

    def _suspects(
        self, numbered: Iterable[tuple[int, Record]], index: Index
    ) -> Iterator[tuple[tuple[int, int], Floats]]:
        for number, record in numbered:
            if name := min(index.entities.intersection(record.entities), default=index.find_whole(text_key(record))):
                self._held[number, WHOLE] = name
                continue
            for place, channel in enumerate(record.channels):
                yield (number, WHOLE if _stands_whole(record) else place), channel.values


def _stands_whole(record: Record) -> bool:
    """Its labels are about all its channels together, so none can be taken out."""
    return bool(record.split or record.segments or record.messages)


def _hash_values(channels: Iterable[Channel]) -> int:
    return hash_of(b"|".join(channel.values.tobytes() for channel in channels))


def _likeness(channel: Channel) -> tuple[bytes, Floats] | None:
    """Duplicates have equal bytes and nearly equal sketches, which are random projections of the z-scored values."""
    values = channel.values
    known = values if channel.complete else values[~np.isnan(values)]
    if not len(known) or (low := known.min()) == (high := known.max()):
        return None  # flat series are alike without being copies
    scaled = (values / 2 - low / 2) / (high / 2 - low / 2)
    scaled -= scaled.mean() if channel.complete else np.nanmean(scaled)
    if np.count_nonzero(np.abs(scaled[2:] + scaled[:-2] - 2 * scaled[1:-1]) > 1e-5) < _FEWEST_BENDS:
        return values.tobytes(), np.zeros(SKETCH)
    if not channel.complete:
        scaled = np.nan_to_num(scaled)
    rest = len(scaled) % _FOLD
    folded = scaled[rest:].reshape(-1, _FOLD).sum(axis=0)
    folded[:rest] += scaled[:rest]
    return f"{len(values)} {len(known)}".encode(), _directions() @ folded / np.sqrt(scaled @ scaled)


@lru_cache
def _directions() -> Floats:
    return np.random.RandomState(0).standard_normal((SKETCH, _FOLD))  # this generator's stream never changes
