"""Finds the training steps of one dataset that another dataset has in its validation or test split.

Where two copies of a series overlap, the overlap begins where one of them begins, and ends where one of them ends. So
a few shingles of each series, its anchors, are enough: every shingle of every series is looked up among them. A hit
lines the two copies up, and their cuts then say which steps leak, however few those are.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.shingles import SHINGLE, Changes, Indexes, is_sparse, whole_key
from tsllm.pipelines.leakage.index import ShingleTable, in_batches
from tsllm.pipelines.packing import Rows
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record

_ANCHORS = 6  # of a series: the first and the last shingle, and some between in case those were altered
_MOST_SHARERS = (
    16  # a shingle in more series of one dataset, such as a calendar or a stimulus, identifies none of them
)

# A series has values from `first` to `stop`, and trains on those before `cut`.
_EXTENT = np.dtype(
    [(name, "<i4") for name in ("record", "channel", "first", "cut", "stop")] + [("case", "?"), ("target", "?")]
)
_SPOT = np.dtype([("step", "<i4"), ("level", "<f4"), ("series", _EXTENT)])  # of a shingle
# Where a series has no shingle, the key and the shape hold the hash of the `whole` of it.
ANCHOR = np.dtype([("key", "<u4"), ("shape", "i1", SHINGLE), ("whole", "?"), ("spot", _SPOT)])
_LOSER, _WINNER = ("chunk", "record", "case", "start", "stop"), ("their_chunk", "their_record", "their_channel")
LEAK = np.dtype([(name, "<i4") for name in (*_LOSER, *_WINNER)])


class Member(NamedTuple):
    """A channel of a chunk, with its record's number and its own."""

    number: int
    record: Record
    place: int


def _measured(members: Iterable[Member]) -> Iterator[tuple[tuple[int, ...], Floats]]:
    for number, record, place in members:
        channel = record.channels[place]
        known = range(len(channel.values)) if channel.complete else np.flatnonzero(~np.isnan(channel.values))
        if len(known):
            first, stop, is_case = known[0], known[-1] + 1, record.split is not None
            cut = stop if record.split == "train" else min(max(record.training_steps, first), stop)
            yield (
                (number, place, first, cut, stop, is_case, channel.role == "target"),
                channel.values,
            )


def _spots(changes: Changes, starts: Indexes, series: Rows, offsets: Sequence[int]) -> Rows:
    spots, owners = np.empty(len(starts), _SPOT), changes.owners[starts]
    spots["step"] = changes.steps(starts) + np.take(offsets, owners)
    spots["level"], spots["series"] = changes.levels(starts), series[owners]
    return spots


def anchors_of(members: Iterable[Member]) -> Rows:
    found = [np.empty(0, ANCHOR)]
    for extents, offsets, batch in in_batches(_measured(members)):
        changes, series = Changes(batch), np.array(extents, _EXTENT)
        landmarks = changes.landmarks()
        counts = np.bincount(changes.owners[landmarks], minlength=len(batch))
        spread = np.cumsum(counts) - counts + (counts - 1) * np.arange(_ANCHORS)[:, None] // (_ANCHORS - 1)
        starts = landmarks[np.unique(spread[:, counts > 0])]
        anchors = np.zeros(len(starts), ANCHOR)
        anchors["key"], anchors["shape"] = changes.keys()[starts], changes.shapes(starts)
        anchors["spot"] = _spots(changes, starts, series, offsets)
        plain = [own for own in np.flatnonzero(counts == 0).tolist() if not offsets[own]]
        found += [anchors, _whole_anchors(series[plain], [batch[own] for own in plain])]
    return np.concatenate(found)


def _whole_anchors(series: Rows, batch: Sequence[Floats]) -> Rows:
    """One sparse channel says too little about a case. The ledger compares all its channels together."""
    cases = series["case"].tolist()
    keys = [None if case and is_sparse(one) else whole_key(one) for case, one in zip(cases, batch, strict=True)]
    hashes = np.array([key for key in keys if key is not None], "<i8")
    anchors = np.zeros(len(hashes), ANCHOR)
    anchors["key"], anchors["shape"][:, :8] = hashes & 0xFFFFFFFF, hashes.view(np.int8).reshape(-1, 8)
    series = series[np.array([key is not None for key in keys], np.bool_)]
    anchors["spot"]["step"], anchors["spot"]["series"], anchors["whole"] = series["first"], series, True
    return anchors


class Dataset(NamedTuple):
    """Datasets of one `origin` are the same files, cut alike, and are not compared."""

    origin: int
    chunks: Sequence[str]  # the keys of their anchors


class Anchors:
    """Those of all datasets whose key leaves the remainder `turn` when divided by `turns`. About 65 bytes for each."""

    def __init__(self, datasets: Sequence[Dataset], load: Callable[[str], Rows], turn: int, turns: int) -> None:
        def in_turn(chunk: str) -> Rows:
            anchors = load(chunk)
            return anchors.compress(anchors["key"] % turns == turn)

        surveys = [_common_keys(in_turn(chunk)["key"].copy() for chunk in dataset.chunks) for dataset in datasets]
        total = sum(others for _, others in surveys)
        self._spots = np.empty(total, _SPOT)
        edges = [0]

        def blocks() -> Iterator[tuple[NDArray[np.uint32], NDArray[np.int8]]]:
            for dataset, (common, _) in zip(datasets, surveys, strict=True):
                for anchors in map(in_turn, dataset.chunks):
                    kept = anchors[~np.isin(anchors["key"], common)]
                    edges.append(edges[-1] + len(kept))
                    self._spots[edges[-2] : edges[-1]] = kept["spot"]
                    yield kept["key"], kept["shape"]

        self._shingles = ShingleTable(total, blocks())
        self._row_ends = np.array(edges[1:])
        self._origins = np.array([dataset.origin for dataset in datasets for _ in dataset.chunks])

    def leaks(self, chunk: int, members: Iterable[Member], anchors: Rows) -> Rows:
        """Into this chunk and out of it. Chunks are numbered through all datasets, and `anchors` are this one's."""
        wholes = anchors[anchors["whole"]]
        found = [self._line_up(chunk, wholes["key"], wholes["shape"], wholes["spot"], wholes["whole"])]
        for extents, offsets, batch in in_batches(_measured(members)):
            changes = Changes(batch)
            starts, keys = self._shingles.suspects(changes)
            # A shingle that a series repeats does not say where a copy lies, unless its level tells the repeats apart.
            owners = changes.owners[starts]
            once, told = _only_once(keys, owners), _only_once(keys, owners, changes.levels(starts))
            spots = _spots(changes, starts[told], np.array(extents, _EXTENT), offsets)
            found.append(self._line_up(chunk, keys[told], changes.shapes(starts[told]), spots, once[told]))
        return np.unique(np.concatenate(found))

    def _line_up(
        self, chunk: int, keys: NDArray[np.uint32], shapes: NDArray[np.int8], spots: Rows, once: NDArray[np.bool_]
    ) -> Rows:
        asked, rows = self._shingles.match(keys, shapes, every=True)
        chunks = self._row_ends.searchsorted(rows, side="right")
        placed = once[asked] | (spots["level"][asked] == self._spots["level"][rows])
        wanted = placed & (self._origins[chunks] != self._origins[chunk])
        own = np.full(np.count_nonzero(wanted), chunk), spots[asked[wanted]]
        other = chunks[wanted], self._spots[rows[wanted]]
        return np.concatenate([_leaks(*own, *other), _leaks(*other, *own)])


def _common_keys(chunks: Iterable[NDArray[np.uint32]]) -> tuple[NDArray[np.uint32], int]:
    """Those that too many of a dataset's anchors have, and the number of its other anchors."""
    keys, counts = np.unique(np.concatenate(list(chunks)), return_counts=True)
    return keys[counts > _MOST_SHARERS], int(counts[counts <= _MOST_SHARERS].sum())


def _only_once(*columns: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether no other row is equal in all columns."""
    order = np.lexsort(columns)
    differs = np.ones(len(order) + 1, np.bool_)
    differs[1:-1] = np.any([column[order[1:]] != column[order[:-1]] for column in columns], axis=0)
    alone = np.empty(len(order), np.bool_)
    alone[order] = differs[1:] & differs[:-1]
    return alone


def _leaks(chunks: Indexes, spots: Rows, their_chunks: Indexes, their_spots: Rows) -> Rows:
    """For each pair of spots with one shingle, the steps that the first series trains on and the second scores."""
    series, theirs, shifts = spots["series"], their_spots["series"], spots["step"] - their_spots["step"]
    leaks = np.empty(len(series), LEAK)
    leaks["chunk"], leaks["record"], leaks["case"] = chunks, series["record"], series["case"]
    leaks["start"] = np.maximum(theirs["cut"] + shifts, series["first"])
    leaks["stop"] = np.minimum(theirs["stop"] + shifts, series["cut"])
    leaks["their_chunk"], leaks["their_record"] = their_chunks, theirs["record"]
    leaks["their_channel"] = theirs["channel"]
    return leaks.compress((leaks["start"] < leaks["stop"]) & theirs["target"])
