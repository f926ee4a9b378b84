"""Describes stretches of a series in a way that survives cropping, shifting and rescaling.

A series is read as its changes: the differences between neighbouring values, without the zeros and across gaps. So a
flat stretch has nothing to match. A shingle is 20 changes in a row. Its key hashes how each change compares with
the one before, which finds candidates; its shape holds the changes themselves, which confirms them.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tsllm.schemas.example import Floats

SHINGLE = 20
STRIDE = 12  # between the shingles of held-out data; every shingle of the other side is looked up
SHORTEST_OVERLAP = SHINGLE + STRIDE  # values

_KEYED = 16  # symbols, a power of two
_FEWEST_SYMBOLS = 6  # ramps, square waves and the like have fewer, and would match unrelated series
_EDGE = 0.4142  # keeps the ratios of small whole numbers away from the edges of the bins
_FEWEST_CHANGES_TO_RESCALE = 6

Indexes = NDArray[np.intp]


class Changes:
    """The changes from value to value of many series, stored end to end. Shingles are runs of them."""

    def __init__(self, series: Sequence[Floats], lengths: NDArray[np.int64] | None = None) -> None:
        """With `lengths`, the values are already end to end, and these say where each series stops."""
        self._lengths = np.array([len(one) for one in series]) if lengths is None else lengths
        values = np.concatenate(series) / 2  # so that no difference overflows
        owners = np.repeat(np.arange(len(self._lengths), dtype=np.int32), self._lengths)
        steps = np.flatnonzero(~np.isnan(values))
        if len(steps) < len(values):
            values, owners = values[steps], owners[steps]
        differences = np.diff(values)
        changed = np.flatnonzero((differences != 0) & (owners[1:] == owners[:-1]))
        self.sizes, self.owners, self._steps = differences[changed], owners[changed], steps[changed + 1]
        self._values, self._changed = values, changed

        # A symbol says whether the direction turned, the ratio of the sizes in half octaves, and the steps between.
        ratios = np.floor(2 * np.diff(np.log2(np.abs(self.sizes))) + _EDGE).astype(np.int32)
        turned = np.diff(self.sizes > 0)
        waits = np.diff(self._steps).astype(np.int32)
        self._symbols = (waits * 16411 + ratios * 2 + turned).view(np.uint32)

    def keys(self) -> NDArray[np.uint32]:
        """One for each change that has a shingle's worth after it. Some shingles run from one series into the next."""
        return _hashed(self._symbols, 0x9E3779B1, 0x85EBCA6B)[: max(len(self.sizes) - SHINGLE + 1, 0)]

    def wide_keys(self, starts: Indexes | None = None) -> NDArray[np.uint64]:
        """Keys of 64 bits, for a comparison of billions of shingles: all of them, or those at `starts`."""
        symbols = self._symbols if starts is None else _runs(self._symbols, starts, _KEYED).ravel()
        keys = _hashed(symbols.astype(np.uint64), 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9)
        return keys[: max(len(self.sizes) - SHINGLE + 1, 0)] if starts is None else keys[::_KEYED]

    def in_one_series(self, starts: Indexes) -> Indexes:
        return starts.compress(self.owners[starts] == self.owners[starts + SHINGLE - 1])

    def steps(self, starts: Indexes) -> Indexes:
        """Where in its own series each change lies."""
        return np.asarray(self._steps[starts] - (np.cumsum(self._lengths) - self._lengths)[self.owners[starts]])

    def levels(self, starts: Indexes) -> NDArray[np.float32]:
        """The value before each change, halved, in the precision that all archives have."""
        with np.errstate(over="ignore"):
            return np.asarray(self._values[self._changed[starts]], np.float32)

    def landmarks(self) -> Indexes:
        """The starts of the shingles to index: one in every stride and each series' last, if they are telling."""
        edges = self.owners.searchsorted(np.arange(len(self._lengths) + 1))
        firsts, lasts = edges[:-1], edges[1:] - SHINGLE
        counts = np.where(lasts >= firsts, -((firsts - lasts) // STRIDE) + 1, 0)
        starts = np.minimum(np.repeat(firsts, counts) + STRIDE * ranks(counts), np.repeat(lasts, counts))
        symbols = np.sort(_runs(self._symbols, starts, _KEYED), axis=1)
        distinct = 1 + np.einsum("ij->i", (symbols[:, 1:] != symbols[:, :-1]).view(np.int8))
        return np.asarray(starts.compress(distinct >= _FEWEST_SYMBOLS))

    def shapes(self, starts: Indexes) -> NDArray[np.int8]:
        """Returns shingles' changes, scaled so that the largest is 126 and the first is a rise."""
        sizes = _runs(self.sizes, starts, SHINGLE).T.copy()  # NumPy is slow along short rows
        sizes /= np.maximum(sizes.max(axis=0), -sizes.min(axis=0)) * np.sign(sizes[0])
        sizes *= 126
        return np.asarray(np.rint(sizes, out=sizes).T, np.int8)


def _hashed(keys: NDArray[Any], mixer: int, joiner: int) -> NDArray[Any]:
    """Hashes each run of symbols, by doubling its width. Checkpoints store these keys, so they must not change."""
    width, shift = 1, 4 * keys.itemsize - 1
    while width < _KEYED:
        keys = keys * mixer
        mixed = keys[:-width] >> shift
        mixed ^= keys[:-width]
        mixed *= joiner + 2 * width
        mixed += keys[width:]
        keys, width = mixed, 2 * width
    return keys


def ranks(counts: NDArray[Any]) -> Indexes:
    """0 up to each count in turn: `[2, 3]` gives `[0, 1, 0, 1, 2]`."""
    return np.asarray(np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts))


def _runs(values: NDArray[Any], starts: Indexes, length: int) -> NDArray[Any]:
    return sliding_window_view(values, length)[starts] if len(starts) else np.empty((0, length), values.dtype)


def is_sparse(values: Floats) -> bool:
    """Returns whether a series has so few changes that an unrelated one could have the same values."""
    return _count_changes(values[~np.isnan(values)] / 2) < _FEWEST_CHANGES_TO_RESCALE


def _count_changes(halves: Floats) -> int:
    """Takes values without gaps, halved so that no difference overflows."""
    return int(np.count_nonzero(halves[1:] - halves[:-1]))


def whole_key(values: Floats) -> int | None:
    """Hashes a series that is too short or sparse for shingles.

    A flat series gets None. If it has enough changes, the hash survives shifting and rescaling.
    """
    known = (~np.isnan(values)).nonzero()[0]
    seen = values[known] / 2
    if not (changes := _count_changes(seen)):
        return None
    values = seen if len(seen) == len(values) else values[known[0] : known[-1] + 1] / 2
    if changes >= _FEWEST_CHANGES_TO_RESCALE:
        low, high = seen.min(), seen.max()
        values = np.floor((values - low) / (high - low) * 1000 + _EDGE)
    # Archives store the same series in float32 and in float64.
    with np.errstate(over="ignore"):
        singles = values.astype(np.float32) + 0
    if not np.isfinite(singles).all():
        singles = np.nan_to_num(singles, nan=-0.5)
    return hash_of(singles.tobytes())


def hash_of(data: bytes) -> int:
    """Returns a stable, signed 64-bit hash."""
    return int.from_bytes(hashlib.sha1(data, usedforsecurity=False).digest()[:8], signed=True)


def scrambled(numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """A hash of each integer, in which every bit depends on all of its bits (SplitMix64's last step)."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> 31))
