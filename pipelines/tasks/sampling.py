"""Priority sampling: which of a chunk's candidate examples a part takes.

A candidate's priority is a hash of its record and group, plus its position times the golden ratio, modulo one. A
sample is the candidates whose priority is below a threshold. So it is spread evenly along each series, does not depend
on how the data is cut into chunks, and keeps nearly all its members when the data or the threshold grows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.shingles import ranks, scrambled
from tsllm.pipelines.tasks.base import Candidates, Drop, Positions, Task
from tsllm.schemas.example import SPLITS
from tsllm.schemas.record import Record, Span

ALL = 1 << 53  # priorities are integers below this

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIBONACCI = np.array([round(((1 + 5**0.5) / 2) ** n / 5**0.5) for n in range(2, 46)])
_TRIALS = np.arange(-1, 2)

# A run is consecutive candidates of one group: `length` of them from its `number`th, whose place in time is `tick`.
# `size` and `usual` are those of the whole group.
RUN = np.dtype(
    [("split", "i1"), ("group", "<i4"), *((name, "<i8") for name in ("number", "tick", "length", "size", "usual"))]
)
Run = tuple[int, ...]


class Sample(NamedTuple):
    """The chosen candidates as columns, ordered by record, split, group and position."""

    records: NDArray[np.intp]  # numbers in the chunk
    splits: NDArray[np.int8]
    groups: NDArray[np.int32]  # numbers among the groups of the record's span
    numbers: NDArray[np.int64]  # in the group's `positions`
    ticks: NDArray[np.int64]
    priorities: NDArray[np.int64]

    def take(self, rows: slice | NDArray[Any]) -> "Sample":
        return Sample._make(column[rows] for column in self)


def groups_of(task: Task, record: Record, span: Span) -> list[Candidates]:
    """Returns the task's groups of candidates for one span, without the empty ones."""
    return [group for group in task.candidates(record, span) if len(group.positions)]


class Offer(NamedTuple):
    """The candidates that one record could give to a task, with their counts."""

    runs: list[Run]
    possible: int
    usual: int
    points: int  # in all the possible examples
    dropped: Counter[str]

    @classmethod
    def single(cls, split: int, points: int) -> "Offer":
        """One example, at position 0."""
        return cls([(split, 0, 0, 0, 1, 1, 1)], 1, 1, points, Counter())

    @classmethod
    def of(cls, task: Task, record: Record) -> "Offer":
        spans, runs, dropped = record.spans(), list[Run](), Counter[str]()
        possible = usual = points = 0
        if not spans:
            dropped["no values"] += 1
        for span in spans:
            try:
                groups = groups_of(task, record, span)
            except Drop as reason:
                dropped[f"{reason} ({span.split})"] += 1
                continue
            split = SPLITS.index(span.split)
            for index, group in enumerate(groups):
                size = len(group.positions)
                runs += [(split, index, *run, size, min(group.usual, size)) for run in _runs(group.positions)]
                possible, usual, points = possible + size, usual + min(group.usual, size), points + group.points * size
        return cls(runs, possible, usual, points, dropped)


def _runs(positions: Positions) -> Iterator[tuple[int, int, int]]:
    """Ticks are positions in units of their common spacing, or else just their order."""
    if isinstance(positions, range) and positions.step > 0:
        yield 0, positions.start // positions.step, len(positions)
        return
    steps = np.diff(positions := np.asarray(positions))
    if (steps <= 0).any():
        yield 0, 0, len(positions)
        return
    spacing = int(np.gcd.reduce(steps)) or 1
    firsts = np.concatenate([[0], np.flatnonzero(steps != spacing) + 1])
    lengths = np.diff(firsts, append=len(positions))
    yield from zip(firsts.tolist(), (positions[firsts] // spacing).tolist(), lengths.tolist(), strict=True)


def key_hashes(keys: Iterable[str]) -> NDArray[np.uint64]:
    """Returns a stable 64-bit hash of each key."""
    return np.frombuffer(b"".join([blake2b(key.encode(), digest_size=8).digest() for key in keys]), "<u8")


class PrioritySampler:
    """The candidates of some records. Records that offer the same share one list of runs.

    `keys` hashes each record's sample key, and `offers` numbers its offer. Offer n has `run_counts[n]` of the `runs`.
    """

    def __init__(
        self,
        salt: str,
        keys: NDArray[np.uint64],
        offers: NDArray[Any],
        run_counts: NDArray[Any],
        runs: NDArray[np.void],
    ) -> None:
        counts = run_counts[offers]
        self._records = np.repeat(np.arange(len(offers)), counts)
        self._runs = runs
        self._rows = np.repeat((np.cumsum(run_counts) - run_counts)[offers], counts) + ranks(counts)
        of_runs = scrambled(runs["group"].astype(np.int64) * len(SPLITS) + runs["split"]) ^ key_hashes([salt])
        self._groups = scrambled(keys[self._records] ^ of_runs[self._rows])
        self._phases = self._groups + (runs["tick"].astype(np.uint64) * _GOLDEN)[self._rows]

    def below(self, threshold: int) -> Sample:
        """The candidates whose priority is below `threshold`."""
        return self._sample(*self._under(np.full(len(self._rows), threshold)))

    def usual(self) -> Sample:
        """The usual number of each group."""
        size, usual = (self._runs[name][self._rows] for name in ("size", "usual"))
        group_of, spare = np.cumsum(self._runs["number"][self._rows] == 0) - 1, 3
        while True:
            runs, steps, priorities = self._under((np.minimum((usual + spare) / size, 1) * ALL).astype(np.int64))
            counts = np.bincount(group_of[runs], minlength=len(group_of) and group_of[-1] + 1)
            if (counts[group_of] >= usual).all():
                break
            spare *= 4
        order = np.lexsort((priorities, group_of[runs]))
        kept = np.sort(order[ranks(counts) < usual[runs]])
        return self._sample(runs[kept], steps[kept], priorities[kept])

    def _sample(self, runs: NDArray[np.intp], steps: NDArray[np.int64], priorities: NDArray[np.int64]) -> Sample:
        own = self._runs.take(self._rows[runs])
        return Sample(
            self._records[runs], own["split"], own["group"], own["number"] + steps, own["tick"] + steps, priorities
        )

    def _under(self, thresholds: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64]]:
        """The run, the step in it and the priority of each candidate below its run's threshold, without a look at all.

        In a block of q candidates, where q is a Fibonacci number, the priorities lie within 1/q of the multiples of
        1/q, in an order that is known. With q at most 1/threshold, only three of them can be below the threshold.
        """
        lengths = self._runs["length"][self._rows]
        which = (_FIBONACCI.searchsorted(ALL / np.maximum(thresholds, 1), "right") - 1).clip(min=0)
        which[np.minimum(_FIBONACCI[which], lengths) <= 2 * len(_TRIALS)] = 0
        block_counts = -(-lengths // _FIBONACCI[which])
        runs = np.repeat(np.arange(len(lengths)), block_counts)
        which = which[runs]
        steps = ranks(block_counts) * _FIBONACCI[which]
        if len(wide := np.flatnonzero(which)):
            size, phases = _FIBONACCI[which[wide]], self._phases[runs[wide]] + steps[wide].astype(np.uint64) * _GOLDEN
            inverse = np.where(which[wide] % 2, -1, 1) * _FIBONACCI[which[wide] - 1]
            nearest = np.ceil((1 - phases / 2.0**64) * size).astype(np.int64)
            trials = steps[wide, None] + (nearest[:, None] + _TRIALS) * inverse[:, None] % size[:, None]
            runs = np.concatenate([runs[which == 0], np.repeat(runs[wide], len(_TRIALS))])
            steps = np.concatenate([steps[which == 0], trials.ravel()])
        priorities = ((self._phases[runs] + steps.astype(np.uint64) * _GOLDEN) >> 11).view(np.int64)
        kept = np.flatnonzero((priorities < thresholds[runs]) & (steps < lengths[runs]))
        if len(wide):
            kept = kept[np.lexsort((steps[kept], runs[kept]))]
        return runs[kept], steps[kept], priorities[kept]
