"""Which examples a part takes when it could make more than the recipe wants.

Example `number` of a group of `size` candidates has the priority `(number + offset) / size`, where the offset is a
hash of the group. A part takes the examples of lowest priority. So each group gets its share to within one, however
the files are cut; asking for more only adds examples; and adding a file only removes some from the other files.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.packing import Rows, unpack
from tsllm.pipelines.tasks import Dice
from tsllm.schemas.example import SPLITS, Split

Group = tuple[int, int, float]
GROUP = np.dtype([("split", "u1"), ("size", "<i8"), ("offset", "<f8")])
_GOLDEN = (math.sqrt(5) - 1) / 2


class Lottery:
    """The order in which one group gives up its candidates."""

    __slots__ = ("_first", "key", "offset", "size")

    def __init__(self, key: str, size: int) -> None:
        dice = Dice(key)
        self.key, self.size = key, size
        self.offset = dice.below(1 << 53) / (1 << 53)
        self._first = dice.below(size)

    def as_group(self, split: Split) -> Group:
        return SPLITS.index(split), self.size, self.offset

    def taken(self, threshold: float) -> int:
        return min(math.ceil(threshold * self.size - self.offset), self.size)

    def draws(self, numbers: range) -> list[tuple[int, int]]:
        """Pairs of a candidate and an example's number. Steps of the golden ratio spread any count evenly."""
        step = _step(self.size)
        return sorted(((self._first + number * step) % self.size, number) for number in numbers)


@lru_cache(maxsize=4096)
def _step(size: int) -> int:
    """Shares no factor with `size`, so that no candidate comes twice."""
    return next(step for step in range(round(size * _GOLDEN), size + 1) if math.gcd(step, size) == 1)


def find_threshold(
    wanted: int, possible: int, chunks: Callable[[], Iterator[str]]
) -> tuple[float, list[dict[Split, int]]]:
    """The priority below which `wanted` examples lie, and how many of them each chunk has in each split.

    `chunks` yields packed groups. Only priorities near the expected threshold are held in memory.
    """
    margin = 4 * math.sqrt(wanted) + 16
    while True:
        low, high = (min(max((wanted + reach) / possible, 0.0), 1.0) for reach in (-margin, margin))
        sure, priorities, cells = [], [], []
        for index, packed in enumerate(chunks()):
            groups = unpack(packed, GROUP)
            first, last = _taken(groups, low), _taken(groups, high)
            sure.append(np.bincount(groups["split"], first, len(SPLITS)))
            near = np.repeat(groups, last - first)
            numbers = np.repeat(last - np.cumsum(last - first), last - first) + np.arange(len(near))
            priorities.append((numbers + near["offset"]) / near["size"])
            cells.append(near["split"].astype(np.int64) + index * len(SPLITS))
        counts, unsure = np.concatenate(sure).astype(np.int64), np.concatenate(priorities)
        missing = min(wanted, possible) - int(counts.sum())
        if 0 <= missing <= len(unsure):
            break
        margin *= 4
    order = np.argsort(unsure)
    counts += np.bincount(np.concatenate(cells)[order[:missing]], minlength=len(counts))
    edges = [low, *unsure[order].tolist(), high]
    by_chunk = [dict(zip(SPLITS, row, strict=True)) for row in counts.reshape(-1, len(SPLITS)).tolist()]
    return (edges[missing] + edges[missing + 1]) / 2, by_chunk


def _taken(groups: Rows, threshold: float) -> NDArray[np.int64]:
    """`Lottery.taken`, for many groups."""
    counts = np.ceil(threshold * groups["size"] - groups["offset"]).astype(np.int64)
    return np.asarray(np.minimum(counts, groups["size"]))
