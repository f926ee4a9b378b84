"""Finds the training steps of one dataset that another dataset has in its validation or test split.

Where two copies of a series overlap, the overlap begins where one of them begins, and ends where one of them ends. So
a few motifs of each series, its anchors, are enough: every motif of every series is looked up among them. A hit lines
the two copies up, and their cuts then say which steps leak, however few those are.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.leakage.index import Motifs, in_batches
from tsllm.pipelines.leakage.motifs import MOTIF, Changes, Indexes, is_sparse, whole_key
from tsllm.pipelines.packing import Rows
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record

_ANCHORS = 6  # of a series: the first and the last motif, and some between in case those were altered
_MOST_SHARERS = 16  # a motif in more series of one dataset, such as a calendar or a stimulus, identifies none of them

# A series has values from `first` to `stop`, and trains on those before `cut`.
_EXTENT = np.dtype(
    [(name, "<i4") for name in ("record", "channel", "first", "cut", "stop")] + [("case", "?"), ("target", "?")]
)
# Where a series has no motif, the key and the shape hold the hash of the `whole` of it.
ANCHOR = np.dtype([("key", "<u4"), ("shape", "i1", MOTIF), ("whole", "?"), ("step", "<i4"), ("series", _EXTENT)])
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
            cut = (stop if record.split == "train" else 0) if is_case or not record.cuts else record.cuts[0]
            yield (
                (number, place, first, min(max(cut, first), stop), stop, is_case, channel.role == "target"),
                channel.values,
            )


def anchors_of(members: Iterable[Member]) -> Rows:
    found = [np.empty(0, ANCHOR)]
    for extents, offsets, batch in in_batches(_measured(members)):
        changes, series = Changes(batch), np.array(extents, _EXTENT)
        landmarks = changes.landmarks()
        counts = np.bincount(changes.owners[landmarks], minlength=len(batch))
        spread = np.cumsum(counts) - counts + (counts - 1) * np.arange(_ANCHORS)[:, None] // (_ANCHORS - 1)
        starts = landmarks[np.unique(spread[:, counts > 0])]
        anchors, owners = np.zeros(len(starts), ANCHOR), changes.owners[starts]
        anchors["key"], anchors["shape"] = changes.keys()[starts], changes.shapes(starts)
        anchors["step"], anchors["series"] = changes.steps(starts) + np.take(offsets, owners), series[owners]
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
    anchors["series"] = series[np.array([key is not None for key in keys], np.bool_)]
    anchors["step"], anchors["whole"] = anchors["series"]["first"], True
    return anchors


class Dataset(NamedTuple):
    """Datasets of one `origin` are the same files, cut alike, and are not compared."""

    origin: int
    chunks: Sequence[str]  # the keys of their anchors


class Anchors:
    """Those of all datasets whose key leaves the remainder `turn` when divided by `turns`. About 60 bytes for each."""

    def __init__(self, datasets: Sequence[Dataset], load: Callable[[str], Rows], turn: int, turns: int) -> None:
        def in_turn(chunk: str) -> Rows:
            anchors = load(chunk)
            return anchors[anchors["key"] % turns == turn]

        surveys = [_common_keys(in_turn(chunk)["key"].copy() for chunk in dataset.chunks) for dataset in datasets]
        total = sum(others for _, others in surveys)
        self._steps, self._series = np.empty(total, np.int32), np.empty(total, _EXTENT)
        edges = [0]

        def blocks() -> Iterator[tuple[NDArray[np.uint32], NDArray[np.int8]]]:
            for dataset, (common, _) in zip(datasets, surveys, strict=True):
                for anchors in map(in_turn, dataset.chunks):
                    kept = anchors[~np.isin(anchors["key"], common)]
                    edges.append(edges[-1] + len(kept))
                    rows = slice(*edges[-2:])
                    self._steps[rows], self._series[rows] = kept["step"], kept["series"]
                    yield kept["key"], kept["shape"]

        self._motifs = Motifs(total, blocks())
        self._row_ends = np.array(edges[1:])
        self._origins = np.array([dataset.origin for dataset in datasets for _ in dataset.chunks])

    def leaks(self, chunk: int, members: Iterable[Member], anchors: Rows) -> Rows:
        """Into this chunk and out of it. Chunks are numbered through all datasets, and `anchors` are this one's."""
        wholes = anchors[anchors["whole"]]
        found = [self._line_up(chunk, wholes["key"], wholes["shape"], wholes["step"], wholes["series"])]
        for extents, offsets, batch in in_batches(_measured(members)):
            changes = Changes(batch)
            starts, keys = self._motifs.suspects(changes)
            once = _only_once(keys, changes.owners[starts])
            starts, keys, owners = starts[once], keys[once], changes.owners[starts[once]]
            steps = changes.steps(starts) + np.take(offsets, owners)
            found.append(self._line_up(chunk, keys, changes.shapes(starts), steps, np.array(extents, _EXTENT)[owners]))
        return np.unique(np.concatenate(found))

    def _line_up(
        self, chunk: int, keys: NDArray[np.uint32], shapes: NDArray[np.int8], steps: Indexes, series: Rows
    ) -> Rows:
        asked, rows = self._motifs.match(keys, shapes, every=True)
        chunks = self._row_ends.searchsorted(rows, side="right")
        foreign = self._origins[chunks] != self._origins[chunk]
        asked, rows, chunks = asked[foreign], rows[foreign], chunks[foreign]
        own, other = (np.full(len(rows), chunk), series[asked]), (chunks, self._series[rows])
        shifts = steps[asked] - self._steps[rows]
        return np.concatenate([_leaks(*own, *other, shifts), _leaks(*other, *own, -shifts)])


def _common_keys(chunks: Iterable[NDArray[np.uint32]]) -> tuple[NDArray[np.uint32], int]:
    """Those that too many of a dataset's anchors have, and the number of its other anchors."""
    keys, counts = np.unique(np.concatenate(list(chunks)), return_counts=True)
    return keys[counts > _MOST_SHARERS], int(counts[counts <= _MOST_SHARERS].sum())


def _only_once(keys: NDArray[np.uint32], owners: NDArray[np.int32]) -> NDArray[np.bool_]:
    """A motif that a series repeats does not say where in it a copy lies. Equal keys stand together."""
    differs = np.ones(len(keys) + 1, np.bool_)
    differs[1:-1] = (keys[1:] != keys[:-1]) | (owners[1:] != owners[:-1])
    return differs[1:] & differs[:-1]


def _leaks(chunks: Indexes, series: Rows, their_chunks: Indexes, theirs: Rows, shifts: Indexes) -> Rows:
    """The steps that `series` train on and `theirs` are scored on. Their step 0 is our step `shifts`."""
    leaks = np.empty(len(series), LEAK)
    leaks["chunk"], leaks["record"], leaks["case"] = chunks, series["record"], series["case"]
    leaks["start"] = np.maximum(theirs["cut"] + shifts, series["first"])
    leaks["stop"] = np.minimum(theirs["stop"] + shifts, series["cut"])
    leaks["their_chunk"], leaks["their_record"] = their_chunks, theirs["record"]
    leaks["their_channel"] = theirs["channel"]
    return leaks.compress((leaks["start"] < leaks["stop"]) & theirs["target"])
