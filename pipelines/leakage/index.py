"""The index of held-out data, and looking series up in it."""

import io
import json
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.shingles import SHINGLE, Changes, Indexes, hash_of, whole_key
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record
from tsllm.sources.batches import BATCH_POINTS, Batch

T = TypeVar("T")

_MOST_TRIES = 8  # shingles of one key; a pattern that repeats exactly can fill a key many thousand times
_TOLERANCE = 1  # of a shape's 126


def in_pieces(series: Iterable[tuple[T, Floats]]) -> Iterator[tuple[list[T], list[int], list[Floats]]]:
    """Groups tagged series into batches of similar size, as tags, first steps and values.

    A long series is cut into overlapping pieces.
    """
    tags: list[T] = []
    offsets: list[int] = []
    batch: list[Floats] = []
    points = 0
    for tag, values in series:
        for start in range(0, len(values), 8 * BATCH_POINTS):
            tags.append(tag)
            offsets.append(start)
            batch.append(values[start : start + 9 * BATCH_POINTS])
            points += len(batch[-1])
            if points >= BATCH_POINTS:
                yield tags, offsets, batch
                tags, offsets, batch, points = [], [], [], 0
    if batch:
        yield tags, offsets, batch


def changes_in(batch: Batch) -> Iterator[tuple[Changes, Indexes, Indexes]]:
    """The changes of a batch, with the number and the first step of each series in them. Most batches give one."""
    numbers = np.arange(len(batch.lengths))
    if len(batch.values) <= 8 * BATCH_POINTS:
        yield Changes([batch.values], batch.lengths), numbers, np.zeros_like(numbers)
        return
    for tags, offsets, pieces in in_pieces((number, batch.series(number)) for number in range(len(numbers))):
        yield Changes(pieces), np.array(tags), np.array(offsets)


def are_alike(shapes: NDArray[np.int8], others: NDArray[np.int8]) -> NDArray[np.bool_]:
    """Returns whether each pair of shingles agrees in shape to about 1%."""
    return np.asarray((np.abs(shapes.astype(np.int16) - others) <= _TOLERANCE).all(axis=1))


def text_key(record: Record) -> int | None:
    """Hashes a record that is only a conversation. For any other record it returns None."""
    return hash_of(json.dumps(record.messages).encode()) if record.messages and not record.channels else None


def mark(records: Iterable[Record]) -> bytes:
    """Returns the shingles, hashes and entities of some held-out records, serialised for `Index`."""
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

    keys, shapes, owners = [np.empty(0, np.uint32)], [np.empty((0, SHINGLE), np.int8)], [np.empty(0, np.int32)]
    for tags, _, batch in in_pieces(targets()):
        changes = Changes(batch)
        starts = changes.landmarks()
        keys.append(changes.keys()[starts])
        shapes.append(changes.shapes(starts))
        owners.append(np.array(tags, np.int32)[changes.owners[starts]])
        without_shingles = np.setdiff1d(np.arange(len(batch)), changes.owners[starts]).tolist()
        wholes += [(key, tags[own]) for own in without_shingles if (key := whole_key(batch[own])) is not None]
    file = io.BytesIO()
    np.savez(
        file,
        keys=np.concatenate(keys),
        shapes=np.concatenate(shapes),
        shingles=np.bincount(np.concatenate(owners), minlength=len(names)),
        wholes=np.array(wholes, np.int64).reshape(-1, 2),
        texts=np.frombuffer(json.dumps([names, sorted(entities)]).encode(), np.uint8),
    )
    return file.getvalue()


class ShingleTable:
    """A table of shingles, each known by its row. About 35 bytes for each."""

    def __init__(self, total: int, blocks: Iterable[tuple[NDArray[np.uint32], NDArray[np.int8]]]) -> None:
        """`blocks` has keys and shapes. Their `total` is given, so that the arrays are made once and at their size."""
        self._entries = np.empty(total, np.uint64)  # a shingle's key, then its row
        self._shapes = np.empty((total, SHINGLE), np.int8)
        self._maybe = np.zeros(1 << min(max((4 * total).bit_length(), 16), 30), np.bool_)  # spares most searches
        row = 0
        for keys, shapes in blocks:
            rows = np.arange(row, row + len(keys), dtype=np.uint64)
            self._entries[row : row + len(keys)] = keys.astype(np.uint64) << 32 | rows
            self._shapes[row : row + len(keys)] = shapes
            self._maybe[self._slots(keys)] = True
            row += len(keys)
        self._entries.sort()

    def _slots(self, keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
        return keys >> np.uint32(33 - len(self._maybe).bit_length())

    def _first_entries(self, keys: NDArray[np.uint32]) -> Indexes:
        return self._entries.searchsorted(keys.astype(np.uint64) << 32)

    def _have(self, at: Indexes, keys: NDArray[np.uint32]) -> NDArray[np.bool_]:
        same = at < len(self._entries)
        same[same] = self._entries[at[same]] >> 32 == keys[same]
        return same

    def suspects(self, changes: Changes) -> tuple[Indexes, NDArray[np.uint32]]:
        """The starts and the keys of the shingles whose key is in the table, in order of key and then of start."""
        keys = changes.keys()
        starts = changes.in_one_series(np.flatnonzero(self._maybe[self._slots(keys)]))
        starts = starts[np.argsort(keys[starts], kind="stable")]  # searches in order touch less memory
        starts = starts[self._have(self._first_entries(keys[starts]), keys[starts])]
        return starts, keys[starts]

    def match(self, keys: NDArray[np.uint32], shapes: NDArray[np.int8]) -> tuple[Indexes, Indexes]:
        """The numbers of the given shingles that match, and the first row that each matches."""
        asked, at = np.arange(len(keys)), self._first_entries(keys)
        pairs = [np.empty((2, 0), np.intp)]
        for _ in range(_MOST_TRIES):
            same = self._have(at, keys[asked])
            if not same.any():
                break
            asked, at = asked[same], at[same]
            rows = (self._entries[at] & 0xFFFFFFFF).astype(np.intp)
            alike = are_alike(self._shapes[rows], shapes[asked])
            pairs.append(np.stack([asked[alike], rows[alike]]))
            asked, at = asked[~alike], at[~alike] + 1
        asked, rows = np.concatenate(pairs, axis=1)
        return asked, rows


class Index:
    """The held-out data, in a form that finds its copies. It takes about 3 bytes for each held-out value."""

    def __init__(self, marks: Callable[[], Iterable[bytes]]) -> None:
        """`marks` is gone through twice, so that only one of them is in memory at a time."""
        self._names: list[str] = []
        self.entities: set[str] = set()
        shingles, wholes = [np.empty(0, np.int64)], [np.empty((0, 2), np.int64)]
        for data in marks():
            found = np.load(io.BytesIO(data))
            names, entities = json.loads(found["texts"].tobytes())
            shingles.append(found["shingles"])
            wholes.append(found["wholes"] + [0, len(self._names)])
            self._names += names
            self.entities.update(entities)
        files = (np.load(io.BytesIO(data)) for data in marks())
        self._shingles = ShingleTable(
            int(np.concatenate(shingles).sum()), ((file["keys"], file["shapes"]) for file in files)
        )
        self._row_ends = np.cumsum(np.concatenate(shingles))
        self._whole_keys, firsts = np.unique(np.concatenate(wholes)[:, 0], return_index=True)
        self._whole_owners = np.concatenate(wholes)[firsts, 1]

    def find_whole(self, key: int | None) -> str | None:
        at = 0 if key is None else int(self._whole_keys.searchsorted(key))
        is_there = at < len(self._whole_keys) and self._whole_keys[at] == key
        return self._names[self._whole_owners[at]] if is_there else None

    def find(self, series: Iterable[tuple[T, Floats]]) -> dict[T, str]:
        """The name of a held-out series that each tagged series overlaps, if there is one."""
        found: dict[T, str] = {}
        for tags, _, batch in in_pieces(series):
            by_shingle = self.find_shingles(Changes(batch))
            for number, (tag, values) in enumerate(zip(tags, batch, strict=True)):
                if name := by_shingle.get(number) or self.find_whole(whole_key(values)):
                    found.setdefault(tag, name)
        return found

    def find_shingles(self, changes: Changes) -> dict[int, str]:
        """Like `find`, but by shingles alone. The keys are the numbers of the series in `changes`."""
        starts, keys = self._shingles.suspects(changes)
        asked, rows = self._shingles.match(keys, changes.shapes(starts))
        hits = zip(starts[asked].tolist(), rows.tolist(), strict=True)
        earliest = {int(changes.owners[start]): row for start, row in sorted(hits, reverse=True)}
        return {own: self._names[self._row_ends.searchsorted(row, side="right")] for own, row in earliest.items()}
