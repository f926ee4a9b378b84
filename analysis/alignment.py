"""Lines a series up with its copies, from hashes alone.

An anchor is the key of one shingle and the step at which it starts. If two or more anchors of one series turn up in
another at the same distance from each other, the two are copies, and the anchors tell how far one is shifted against
the other. Neither a key nor a step depends on the level or the scale of the values.

There are two kinds of key. A `fine` one hashes the exact proportions of 12 changes, and finds exact copies. A `coarse`
one is a shingle's own. It survives some rounding, but two series with the same clean cycle can share it by chance.
Checkpoints store both kinds, so a change to either needs a new version of `tsllm.model.trained_steps`.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tsllm.analysis.shingles import Changes, Indexes
from tsllm.schemas.example import Floats

Kind = Literal["coarse", "fine"]
KINDS: tuple[Kind, ...] = ("coarse", "fine")
FEWEST_ANCHORS = 2

ANCHOR = np.dtype([("key", np.uint32), ("series", np.int32), ("step", np.int64)])
Anchors = NDArray[np.void]

_FINE_CHANGES = 12
_FINE_LEVELS = 250  # of the largest change
_FINE_EDGE = 0.4142  # keeps the ratios of small whole numbers away from the edges of the levels
_FEWEST_FINE_SYMBOLS = 7  # ramps and sparse counts have fewer, and would match unrelated series
_MOST_PER_KEY = 16  # a pattern that many series share would otherwise multiply the matches
# Of the anchors in the steps that both series cover, a copy has a good part, even after rounding.
_SHARE_FOUND, _ENOUGH_FOUND = 0.1, 4
_FEWEST_COARSE_FOUND = 3


class Alignment(NamedTuple):
    """A match of two series, in which step `s` of the indexed `series` is step `s + shift` of the `query`."""

    query: int
    series: int
    shift: int
    found: int  # how many anchors agree
    last: int  # the step of the last of them, in the anchored series


def anchors_of(
    series: Sequence[Floats], kind: Kind, *, fine_stride: int = _FINE_CHANGES, unique: bool = False
) -> Anchors:
    """The anchors of each series, from its first shingle to its last, without those that unrelated series share.

    With `unique`, a shingle that recurs within its series is left out too, since it is a pattern and marks no place.
    """
    changes = Changes(series)
    starts, keys = _shingles(changes, kind)
    chosen = np.isin(starts, changes.landmarks()) if kind == "coarse" else _spaced(changes, starts, fine_stride)
    if unique:
        codes = changes.owners[starts].astype(np.int64) << 32 | keys
        _, inverse, counts = np.unique(codes, return_inverse=True, return_counts=True)
        chosen &= counts[inverse] == 1
    anchors = np.empty(np.count_nonzero(chosen), ANCHOR)
    anchors["key"], anchors["series"] = keys[chosen], changes.owners[starts[chosen]]
    anchors["step"] = changes.steps(starts[chosen])
    return anchors


class AnchorIndex:
    """An index of one kind of anchor, in which every shingle of a query is looked up."""

    def __init__(self, anchors: Anchors, kind: Kind) -> None:
        self._kind = kind
        self._anchors = anchors[np.lexsort((anchors["step"], anchors["series"], anchors["key"]))]
        self._keys = np.ascontiguousarray(self._anchors["key"])
        self._places = np.sort(_place(anchors["series"], anchors["step"]))

    def align(self, queries: Sequence[Floats]) -> Iterator[Alignment]:
        """Every way in which a query lines up with an anchored series. An exact repeat makes several."""
        if not len(self._keys) or not queries:
            return
        query, series, shift, step = self._matches(queries)
        order = np.lexsort((step, shift, series, query))
        groups, step = np.stack([query, series, shift])[:, order], step[order]
        lasts = np.flatnonzero(np.diff(groups, append=-1).any(axis=0))
        found = np.diff(lasts, prepend=-1)
        query, series, shift = groups[:, lasts]

        lengths = np.array([len(one) for one in queries])[query]
        first, stop = _place(series, np.maximum(-shift, 0)), _place(series, lengths - shift)
        expected = self._places.searchsorted(stop) - self._places.searchsorted(first)
        is_copy = found >= np.clip(_SHARE_FOUND * expected, FEWEST_ANCHORS, _ENOUGH_FOUND)
        if self._kind == "coarse":
            # Series that merely have the same cycle match at many shifts, and a copy at one.
            pairs = np.cumsum(np.diff(groups[:2, lasts], prepend=-1).any(axis=0))
            elsewhere = np.bincount(pairs, found)[pairs] - found
            is_copy &= found >= _FEWEST_COARSE_FOUND + 2 * elsewhere
        for row in np.stack([query, series, shift, found, step[lasts]], axis=1)[is_copy].tolist():
            yield Alignment(*row)

    def _matches(self, queries: Sequence[Floats]) -> NDArray[np.int64]:
        """A column for each shingle and anchor with one key: the query, the series, the shift and the step."""
        changes = Changes(queries)
        starts, keys = _shingles(changes, self._kind)
        known = np.flatnonzero(np.isin(keys >> 8, self._keys >> 8, kind="table"))  # spares most of the searches
        starts, keys = starts[known], keys[known]
        firsts = self._keys.searchsorted(keys)
        counts = np.minimum(self._keys.searchsorted(keys, "right") - firsts, _MOST_PER_KEY)
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        starts, anchors = np.repeat(starts, counts), self._anchors[np.repeat(firsts, counts) + within]
        shifts = changes.steps(starts) - anchors["step"]
        return np.stack([changes.owners[starts], anchors["series"], shifts, anchors["step"]])


def _place(series: NDArray[np.integer], steps: NDArray[np.integer]) -> NDArray[np.int64]:
    """One number that sorts by series and then by step."""
    return np.asarray((series.astype(np.int64) << 36) + steps)


def _shingles(changes: Changes, kind: Kind) -> tuple[Indexes, NDArray[np.uint32]]:
    """The first change and the key of every shingle that lies within one series."""
    if kind == "coarse":
        keys = changes.keys()
        starts = changes.in_one_series(np.arange(len(keys)))
        return starts, keys[starts]
    count = max(len(changes.sizes) - _FINE_CHANGES + 1, 0)
    starts = np.flatnonzero(changes.owners[:count] == changes.owners[_FINE_CHANGES - 1 :])
    mixed = np.zeros(len(starts), np.uint64)
    for symbols in _fine_symbols(changes, starts):
        mixed = (mixed ^ mixed >> np.uint64(29) ^ symbols) * np.uint64(0x9E3779B97F4A7C15)
    return starts, (mixed >> np.uint64(32)).astype(np.uint32)


def _fine_symbols(changes: Changes, starts: Indexes) -> Iterator[NDArray[np.uint64]]:
    """For each change of the shingles in turn: its size against the largest, and the steps since the one before."""
    if not len(starts):
        return
    sizes = changes.sizes
    largest = sliding_window_view(np.abs(sizes), len(sizes) - _FINE_CHANGES + 1).max(axis=0)[starts]
    unit = largest * np.sign(sizes[starts])
    waits = np.diff(changes.steps(np.arange(len(sizes))), prepend=0)
    for place in range(_FINE_CHANGES):
        levels = np.floor((sizes[starts + place] / unit + 1) * _FINE_LEVELS + _FINE_EDGE).astype(np.int64)
        yield (levels + (waits[starts + place] << 10 if place else 0)).view(np.uint64)


def _spaced(changes: Changes, starts: Indexes, stride: int) -> NDArray[np.bool_]:
    """Which fine shingles are anchors: one in every stride and each series' last, if they are varied enough."""
    owners = changes.owners[starts]
    is_last = np.diff(owners, append=-1) != 0
    chosen = ((np.arange(len(starts)) - owners.searchsorted(owners)) % stride == 0) | is_last
    if chosen.any():
        symbols = np.sort(list(_fine_symbols(changes, starts[chosen])), axis=0)
        chosen[chosen] = 1 + np.count_nonzero(np.diff(symbols, axis=0), axis=0) >= _FEWEST_FINE_SYMBOLS
    return np.asarray(chosen)
