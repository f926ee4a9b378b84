"""The index of held-out data, and looking series up in it."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.leakage.motifs import MOTIF, Changes, hash_of, whole_key
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record

T = TypeVar("T")

_BATCH_POINTS = 1 << 17  # the working arrays then stay in the processor's cache
_MOST_TRIES = 8  # motifs of one key; a pattern that repeats exactly can fill a key many thousand times
_TOLERANCE = 1  # of 126


def in_batches(series: Iterable[tuple[T, Floats]]) -> Iterator[tuple[list[T], list[Floats]]]:
    """Short series are gathered. A long one comes in overlapping pieces, each with its tag."""
    tags: list[T] = []
    batch: list[Floats] = []
    points = 0
    for tag, values in series:
        for start in range(0, len(values), 8 * _BATCH_POINTS):
            tags.append(tag)
            batch.append(values[start : start + 9 * _BATCH_POINTS])
            points += len(batch[-1])
            if points >= _BATCH_POINTS:
                yield tags, batch
                tags, batch, points = [], [], 0
    if batch:
        yield tags, batch


def text_key(record: Record) -> int | None:
    """For a record that is only a conversation."""
    return hash_of(json.dumps(record.messages).encode()) if record.messages and not record.channels else None


def mark(records: Iterable[Record]) -> bytes:
    """What the index needs of some held-out records."""
    names: list[str] = []
    wholes: list[tuple[int, int]] = []
    entities: set[str] = set()

    def targets() -> Iterator[tuple[int, Floats]]:
        for record in records:
            if not record.local_entities:
                entities.update(set(record.entities) - {record.id})
            if (key := text_key(record)) is not None:
                wholes.append((key, len(names)))
                names.append(record.id)
            for channel in record.channels:
                if channel.role == "target":
                    names.append(record.id if len(record.channels) == 1 else f"{record.id}, {channel.name}")
                    yield len(names) - 1, channel.values

    keys, shapes, owners = [np.empty(0, np.uint32)], [np.empty((0, MOTIF), np.int8)], [np.empty(0, np.int32)]
    for tags, batch in in_batches(targets()):
        changes = Changes(batch)
        starts = changes.landmarks()
        keys.append(changes.keys()[starts])
        shapes.append(changes.shapes(starts))
        owners.append(np.array(tags, np.int32)[changes.owners[starts]])
        without_motifs = np.setdiff1d(np.arange(len(batch)), changes.owners[starts]).tolist()
        wholes += [(key, tags[own]) for own in without_motifs if (key := whole_key(batch[own])) is not None]
    file = io.BytesIO()
    np.savez(
        file,
        keys=np.concatenate(keys),
        shapes=np.concatenate(shapes),
        motifs=np.bincount(np.concatenate(owners), minlength=len(names)),
        wholes=np.array(wholes, np.int64).reshape(-1, 2),
        texts=np.frombuffer(json.dumps([names, sorted(entities)]).encode(), np.uint8),
    )
    return file.getvalue()


class Index:
    """About 3 bytes for each held-out value."""

    def __init__(self, marks: Callable[[], Iterable[bytes]]) -> None:
        """`marks` is gone through twice, so that the arrays are made once and at their size."""
        total = sum(int(np.load(io.BytesIO(data))["motifs"].sum()) for data in marks())
        self._entries = np.empty(total, np.uint64)  # a motif's key, then its row
        self._shapes = np.empty((total, MOTIF), np.int8)
        self._maybe = np.zeros(1 << min(max((4 * total).bit_length(), 16), 30), np.bool_)  # spares most searches
        self._names: list[str] = []
        self.entities: set[str] = set()
        row, motifs, wholes = 0, [np.empty(0, np.int64)], [np.empty((0, 2), np.int64)]
        for data in marks():
            found = np.load(io.BytesIO(data))
            keys, (names, entities) = found["keys"], json.loads(found["texts"].tobytes())
            rows = np.arange(row, row + len(keys), dtype=np.uint64)
            self._entries[row : row + len(keys)] = keys.astype(np.uint64) << 32 | rows
            self._shapes[row : row + len(keys)] = found["shapes"]
            self._maybe[self._slots(keys)] = True
            motifs.append(found["motifs"])
            wholes.append(found["wholes"] + [0, len(self._names)])
            self._names += names
            self.entities.update(entities)
            row += len(keys)
        self._entries.sort()
        self._row_ends = np.cumsum(np.concatenate(motifs))
        self._whole_keys, firsts = np.unique(np.concatenate(wholes)[:, 0], return_index=True)
        self._whole_owners = np.concatenate(wholes)[firsts, 1]

    def _slots(self, keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
        return keys >> np.uint32(33 - len(self._maybe).bit_length())

    def find_whole(self, key: int | None) -> str | None:
        at = 0 if key is None else int(self._whole_keys.searchsorted(key))
        is_there = at < len(self._whole_keys) and self._whole_keys[at] == key
        return self._names[self._whole_owners[at]] if is_there else None

    def find(self, series: Iterable[tuple[T, Floats]]) -> dict[T, str]:
        """The name of a held-out series that each tagged series overlaps, if there is one."""
        found: dict[T, str] = {}
        for tags, batch in in_batches(series):
            by_motif = self._find_motifs(batch)
            for number, (tag, values) in enumerate(zip(tags, batch, strict=True)):
                if name := by_motif.get(number) or self.find_whole(whole_key(values)):
                    found.setdefault(tag, name)
        return found

    def _find_motifs(self, batch: Sequence[Floats]) -> dict[int, str]:
        changes = Changes(batch)
        keys = changes.keys()
        starts = changes.in_one_series(np.flatnonzero(self._maybe[self._slots(keys)]))
        starts = starts[np.argsort(keys[starts], kind="stable")]  # searches in order touch less memory
        at = self._entries.searchsorted(keys[starts].astype(np.uint64) << 32)
        hits: list[tuple[int, int]] = []
        for _ in range(_MOST_TRIES):
            same = at < len(self._entries)
            same[same] = self._entries[at[same]] >> 32 == keys[starts[same]]
            starts, at = starts[same], at[same]
            rows = (self._entries[at] & 0xFFFFFFFF).astype(np.intp)
            errors = np.abs(self._shapes[rows].astype(np.int16) - changes.shapes(starts))
            alike = errors.max(axis=1, initial=0) <= _TOLERANCE
            hits += zip(starts[alike].tolist(), rows[alike].tolist(), strict=True)
            starts, at = starts[~alike], at[~alike] + 1
        earliest = {int(changes.owners[start]): row for start, row in sorted(hits, reverse=True)}
        return {own: self._names[self._row_ends.searchsorted(row, side="right")] for own, row in earliest.items()}
