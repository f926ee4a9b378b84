"""Finds where a series' training data runs into the validation or test data of a copy of it.

Where two copies overlap, the overlap begins where one of them begins, and ends where one of them ends. So a few
shingles of each series, its anchors, are enough. A Bloom filter holds the keys of all anchors, every shingle of every
series is tested against it, and the hits are joined by key. A match lines two copies up, and their cuts then say where
training must end.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.shingles import SHINGLE, Changes, Indexes, is_sparse, ranks, scrambled, whole_key
from tsllm.pipelines.leakage.duplicates import repeated
from tsllm.pipelines.leakage.exclusions import GONE, PLACE, REMOVAL, THEIRS, WHOLE, Reason, Rows, first_of_each
from tsllm.pipelines.leakage.index import are_alike, changes_in
from tsllm.sources.batches import BY_TIME, Batch
from tsllm.sources.stored import StoredRecord

_MOST_SHARERS = 16  # a shingle in more series of one dataset, such as a calendar, identifies none of them
_FEW_SHARERS = 3  # a series can be in a training, a validation and a test file
_FEWEST_SIZES = 6  # of changes, in a shingle that no stranger of its own kind has by chance

# In place of a dataset's number, for the rows of built corpora. Their source has compared them with each other, and
# their windows overlap, so any number of them may share a shingle.
STORED = -1

ANCHOR = np.dtype([("key", "<u8"), ("dataset", "<i4")])
# A series has values from `first` to `stop`, and trains on those before `cut`. A case cannot be shortened.
_SERIES = [*PLACE, *((name, "<i4") for name in ("dataset", "first", "cut", "stop"))]
_SERIES += [("width", "u1"), ("is_target", "?"), ("is_case", "?"), ("trains", "?")]
# A probe is a shingle that says where its series lies: it occurs there once, or once at its level.
_SHINGLE: list[Any] = [("step", "<i4"), ("level", "<f4"), ("shape", "i1", SHINGLE)]
_SHINGLE += [(name, "?") for name in ("is_anchor", "is_probe", "is_once", "is_rich", "is_rare")]
HIT = np.dtype([("key", "<u8"), *_SERIES, *_SHINGLE])
_LEAK = [(name, "<i4") for name in ("shift", "step", "end", "lost")]
_LEAK += [("width", "u1"), *((name, "?") for name in ("is_case", "is_across", "is_rich", "is_rare"))]
LEAK = np.dtype([*PLACE, *THEIRS, *_LEAK])


class Anchors(NamedTuple):
    """The shingles, or hashes of whole series, by which a batch's series are indexed."""

    starts: Indexes  # in the changes
    plain: Indexes  # the numbers of the series that have no telling shingle
    wholes: Indexes  # those of them that a hash of all their values stands for
    whole_keys: NDArray[np.uint64]


def anchors_of(batch: Batch, changes: Changes, numbers: Indexes, offsets: Indexes, most: int) -> Anchors:
    """Up to `most` shingles of each series, spread from its first to its last."""
    landmarks = changes.landmarks()
    counts = np.bincount(changes.owners[landmarks], minlength=len(numbers))
    taken = np.minimum(counts, most)
    spread = ranks(taken) * np.repeat(counts - 1, taken) // np.repeat(np.maximum(taken - 1, 1), taken)
    varies = np.bincount(changes.owners, minlength=len(numbers)) > 0
    plain = numbers[(counts == 0) & (offsets == 0) & varies]
    # One sparse channel says too little about a case. Its signature has all its channels together.
    wholes = [
        n
        for n in plain.tolist()
        if most and (batch.splits[batch.rows[n]] == BY_TIME or not is_sparse(batch.series(n)))
    ]
    keys = np.array([whole_key(batch.series(number)) for number in wholes], np.int64).view(np.uint64)
    return Anchors(
        landmarks[np.repeat(np.cumsum(counts) - counts, taken) + spread], plain, np.array(wholes, np.intp), keys
    )


def sharers(keys: NDArray[np.uint64], datasets: NDArray[np.int32]) -> NDArray[np.intp]:
    """For each row, the number of rows of its dataset that have its key."""
    _, group, counts = np.unique(keys ^ scrambled(datasets), return_inverse=True, return_counts=True)
    return np.where(datasets == STORED, 1, counts[group])


class BloomFilter:
    """A set of keys that errs about once in a thousand, at 24 bits for each key.

    The highest bits of a key choose its word, so the filters of ranges of keys are simply put end to end.
    """

    _BITS_FOR_EACH_KEY = 24
    _MOST_WORDS = 1 << 26  # 512 MB
    _SHIFTS = (8, 14, 20, 26, 2)

    def __init__(self, words: NDArray[np.uint64]) -> None:
        self.words = words

    @classmethod
    def piece(cls, anchors: Rows, total: int, pieces: int) -> NDArray[np.uint64]:
        """The words for one of `pieces` equal ranges of keys, which together have `total` anchors."""
        size = max(min(total * cls._BITS_FOR_EACH_KEY // 64, cls._MOST_WORDS) // pieces, 1024)
        keys = anchors["key"][sharers(anchors["key"], anchors["dataset"]) <= _MOST_SHARERS]
        words = np.zeros(size, np.uint64)
        masks = np.bitwise_or.reduce([np.uint64(1) << (keys >> shift & 63) for shift in cls._SHIFTS])
        np.bitwise_or.at(words, range_of(keys, size * pieces) % size, masks)
        return words

    def find(self, keys: NDArray[np.uint64]) -> Indexes:
        """The positions of the keys that are in the set."""
        found, words = np.arange(len(keys)), self.words[range_of(keys, len(self.words))]
        for shift in self._SHIFTS:
            passed = np.flatnonzero((words >> (keys >> shift & 63) & 1).astype(np.bool_))
            found, words, keys = found[passed], words[passed], keys[passed]
        return found


def range_of(keys: NDArray[np.uint64], ranges: int) -> NDArray[np.int64]:
    """Which of that many equal ranges each key lies in."""
    return np.asarray((keys >> 32) * np.uint64(ranges) >> 32).view(np.int64)


def hits_in(batch: Batch, kept: NDArray[np.bool_], first: int, most: int, bloom: BloomFilter) -> Iterator[Rows]:
    """The shingles of the `kept` series that may be an anchor, their own included. Chunk and dataset are left at 0."""
    series = _described(batch, first)
    for changes, numbers, offsets in changes_in(batch):
        anchors, keys = anchors_of(batch, changes, numbers, offsets, most), changes.wide_keys()
        starts = changes.in_one_series(bloom.find(keys))
        starts = starts[kept[numbers[changes.owners[starts]]]]
        owners, levels = changes.owners[starts], changes.levels(starts)
        is_anchor = np.zeros(len(keys), np.bool_)
        is_anchor[anchors.starts] = True
        own_keys = keys[starts] ^ scrambled(owners)
        is_once = is_probe = _occurs_once(own_keys)
        if not is_once.all():
            is_probe = _occurs_once(own_keys ^ scrambled(levels.view(np.uint32).astype(np.int64) << 32))
        wanted = np.flatnonzero(is_probe | is_anchor[starts])
        starts, owners = starts[wanted], owners[wanted]
        hits = series.take(numbers[owners])
        hits["key"], hits["shape"], hits["level"] = keys[starts], changes.shapes(starts), levels[wanted]
        hits["step"] = changes.steps(starts) + offsets[owners]
        hits["is_anchor"], hits["is_probe"], hits["is_once"] = is_anchor[starts], is_probe[wanted], is_once[wanted]
        yield hits

        if not most:  # it is looked up all the same
            anchors = anchors_of(batch, changes, numbers, offsets, 1)
        hits = series.take(anchors.wholes)
        hits["key"], hits["step"], hits["is_anchor"] = anchors.whole_keys, hits["first"], bool(most)
        hits["is_probe"] = hits["is_once"] = True
        hits["is_rich"] = [_is_rich_whole(batch, number) for number in anchors.wholes.tolist()]
        found = bloom.find(anchors.whole_keys)
        yield hits[found[kept[anchors.wholes[found]]]]


def _described(batch: Batch, first: int) -> Rows:
    """A hit for each series, with the fields that all its hits share."""
    series, rows = np.zeros(len(batch.rows), HIT), batch.rows
    series["record"], series["channel"], series["stop"] = first + rows, batch.channels, batch.lengths
    for number in np.flatnonzero((batch.gaps > 0) & (batch.gaps < batch.lengths)).tolist():
        known = np.flatnonzero(~np.isnan(batch.series(number)))
        series["first"][number], series["stop"][number] = known[0], known[-1] + 1
    cuts = np.where(batch.splits[rows] == 0, batch.lengths, batch.cuts[rows, 0] * (batch.splits[rows] == BY_TIME))
    series["is_target"], series["trains"] = batch.targets, batch.splits[rows] <= 0
    series["width"] = np.bincount(rows, batch.targets, len(batch)).clip(max=255)[rows]
    if not batch.is_bare:
        is_case = [bool(one.split and (one.labels or one.questions or one.messages or one.report)) for one in batch]
        series["is_case"] = np.array(is_case)[rows]
        for record, start in zip(batch, rows.searchsorted(np.arange(len(batch))).tolist(), strict=True):
            if isinstance(record, StoredRecord):
                cuts[start : start + len(record.scored_from)] = record.scored_from
    series["cut"] = cuts.clip(series["first"], series["stop"])
    return series


def _occurs_once(keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
    ordered = np.sort(keys)
    return ~np.isin(keys, ordered[1:][ordered[1:] == ordered[:-1]])


def _is_rich_whole(batch: Batch, number: int) -> bool:
    values = batch.series(number)
    sizes = np.abs(np.diff(values[~np.isnan(values)] / 2))
    return len(np.unique(np.rint(sizes / sizes.max() * 126))) >= _FEWEST_SIZES


def line_up(hits: Rows) -> Rows:
    """Returns each match among the hits in which one series trains on or after what the other scores."""
    hits = repeated(hits)
    hits["is_rare"] = sharers(hits["key"], hits["dataset"]) <= _FEW_SHARERS
    anchors, probes = hits.compress(hits["is_anchor"]), hits.compress(hits["is_probe"])
    anchors = anchors[sharers(anchors["key"], anchors["dataset"]) <= _MOST_SHARERS]
    if not (is_stored := anchors["dataset"] == STORED).any():
        return _lined_up(probes, anchors)
    raw = probes[(probes["dataset"] != STORED) & (sharers(probes["key"], probes["dataset"]) <= _MOST_SHARERS)]
    return np.concatenate([_lined_up(probes, anchors[~is_stored]), _lined_up(raw, anchors[is_stored])])


def _lined_up(probes: Rows, anchors: Rows) -> Rows:
    starts, stops = (anchors["key"].searchsorted(probes["key"], side) for side in ("left", "right"))
    asked = np.repeat(np.arange(len(probes)), stops - starts)
    found = starts[asked] + ranks(stops - starts)
    # The channels of one record are cut at one moment, and one may well lag another.
    is_other = (probes["chunk"][asked] != anchors["chunk"][found]) | (
        probes["record"][asked] != anchors["record"][found]
    )
    probes, anchors = probes.take(asked[is_other]), anchors.take(found[is_other])
    is_placed = probes["is_once"] | (probes["level"] == anchors["level"])
    matches = is_placed & are_alike(probes["shape"], anchors["shape"])
    probes, anchors = probes[matches], anchors[matches]
    return np.concatenate([_leaks(probes, anchors), _leaks(anchors, probes)])


def _leaks(own: Rows, theirs: Rows) -> Rows:
    shifts = own["step"] - theirs["step"]
    ends = np.maximum(theirs["cut"] + shifts, own["first"])
    is_scored = (theirs["cut"] < theirs["stop"]) & theirs["is_target"]
    reaches = (ends < own["cut"]) | (own["dataset"] == STORED)  # the series of a stored row goes on in other rows
    leaking = np.flatnonzero(reaches & own["trains"] & is_scored)
    own, theirs, leaks = own[leaking], theirs[leaking], np.zeros(len(leaking), LEAK)
    for name, _ in PLACE:
        leaks[name], leaks[f"their_{name}"] = own[name], theirs[name]
    leaks["shift"], leaks["step"], leaks["is_case"] = shifts[leaking], own["step"], own["is_case"]
    leaks["end"], leaks["lost"] = np.maximum(theirs["cut"] + shifts[leaking], 0), own["cut"] - ends[leaking]
    leaks["width"], leaks["is_rare"] = np.minimum(own["width"], theirs["width"]), own["is_rare"] & theirs["is_rare"]
    sizes = np.sort(np.abs(own["shape"]), axis=1)
    leaks["is_rich"] = own["is_rich"] | (1 + np.count_nonzero(np.diff(sizes, axis=1), axis=1) >= _FEWEST_SIZES)
    leaks["is_across"] = own["dataset"] != theirs["dataset"]
    return leaks


def confirmed(leaks: Rows) -> Rows:
    """Keeps those of a chunk's leaks that show a real copy.

    A match must be more than chance, and more than one channel that many records share. Weak evidence, such as a
    sparse series or a ramp, counts only if it covers most channels, and is between datasets or in several channels.
    """
    if not len(leaks):
        return leaks
    pair = [leaks[name] for name in ("shift", "their_record", "their_chunk", "record")]
    leaks = leaks[np.lexsort([leaks["channel"], *pair])]
    pair = [leaks[name] for name in ("shift", "their_record", "their_chunk", "record")]
    firsts = np.flatnonzero(is_first := first_of_each(*pair))

    channels = np.add.reduceat(first_of_each(*pair, leaks["channel"]).astype(np.int64), firsts)
    reach = np.maximum.reduceat(leaks["step"], firsts) - np.minimum.reduceat(leaks["step"], firsts)
    is_strong = np.logical_or.reduceat(leaks["is_rich"], firsts) | (reach >= SHINGLE)
    is_rare, is_most = np.logical_and.reduceat(leaks["is_rare"], firsts), 2 * channels > leaks["width"][firsts]
    is_copy = np.where(is_strong, is_rare | is_most, is_most & (leaks["is_across"][firsts] | (channels > 1)))
    return np.asarray(leaks[is_copy[np.cumsum(is_first) - 1]])


def copy_removals(leaks: Rows) -> Rows:
    """Turns a chunk's leaks into removals, which end a record's training early or remove the record."""
    leaks = confirmed(leaks)
    rows = np.zeros(len(leaks), REMOVAL)
    for name in ("chunk", "record", "their_chunk", "their_record", "their_channel", "lost"):
        rows[name] = leaks[name]
    rows["channel"], rows["end"] = WHOLE, np.where(leaks["is_case"], GONE, leaks["end"])
    rows["reason"] = np.where(leaks["is_case"], Reason.COPIED_CASE, Reason.SHORTENED)
    return rows
