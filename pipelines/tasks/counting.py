"""Counts the examples that the records of a chunk could give to a task."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.leakage.exclusions import Exclusions
from tsllm.pipelines.tasks.base import Task
from tsllm.pipelines.tasks.sampling import RUN, Offer, PrioritySampler, key_hashes
from tsllm.pipelines.tasks.shots import ShotPool
from tsllm.schemas.example import SPLITS
from tsllm.schemas.record import Record
from tsllm.sources.batches import Batch

Tables = dict[str, NDArray[Any]]


class CandidateCounter:
    """Counts a chunk's candidates, batch by batch in order.

    Plain series of equal length are counted once if the task allows it. `points_each` is the result of
    `Task.one_example_each`. If it is given, no record is read.
    """

    def __init__(self, task: Task, seed: int, max_tokens: int, points_each: int | None = None) -> None:
        self._task = task
        self.shots = ShotPool(task, seed, max_tokens)
        self._offers = [Offer([], 0, 0, 0, Counter())]  # the first is that of a record that was removed
        self._has_one_each = points_each is not None
        if points_each is not None:
            self._offers += [Offer.single(split, points_each) for split in range(len(SPLITS))]
        self._by_shape: dict[int, int] = {}
        self._chosen = [np.empty(0, np.int32)]
        self._keys = [np.empty(0, np.uint64)]
        self._dropped: Counter[str] = Counter()

    @classmethod
    def of(cls, task: Task, seed: int, max_tokens: int, batches: Iterable[tuple[int, Batch]]) -> Self:
        """Counts numbered batches from which nothing is excluded."""
        counter = cls(task, seed, max_tokens)
        for first, batch in batches:
            counter.add(batch, first, Exclusions(), key_hashes(batch.ids))
        return counter

    def add(self, batch: Batch, first: int, exclusions: Exclusions, id_hashes: NDArray[np.uint64]) -> None:
        """`first` is the number of the batch's first record, and `id_hashes` is `key_hashes` of its ids."""
        offers, is_alike = np.zeros(len(batch), np.int32), np.zeros(len(batch), np.bool_)
        if self._has_one_each:
            is_alike[:] = True
            is_alike[exclusions.touched_rows(batch, first)] = False
            offers[is_alike] = 1 + batch.splits[is_alike]
        elif batch.is_bare and getattr(self._task.candidates, "by_shape", False):
            is_alike = batch.gaps == 0
            is_alike[exclusions.touched_rows(batch, first)] = False
            offers[is_alike] = self._by_their_shape(batch, np.flatnonzero(is_alike))
        for row in np.flatnonzero(~is_alike).tolist():
            if record := exclusions.record(batch, first, row):
                offers[row] = self._offer_of(record)
        self._chosen.append(offers)
        has_own_keys = type(self._task).sample_key is not Task.sample_key
        if has_own_keys:
            records = (exclusions.record(batch, first, row) for row in range(len(batch)))
            id_hashes = key_hashes(self._task.sample_key(record) if record else "" for record in records)
        self._keys.append(id_hashes)

    def _by_their_shape(self, batch: Batch, rows: NDArray[np.intp]) -> NDArray[np.int32]:
        _, firsts, shape_of = np.unique(batch.lengths[rows], return_index=True, return_inverse=True)
        offers = []
        for row in rows[firsts].tolist():
            if (length := int(batch.lengths[row])) not in self._by_shape:
                self._by_shape[length] = self._offer_of(batch[row])
            offers.append(self._by_shape[length])
        return np.array(offers, np.int32)[shape_of]

    def _offer_of(self, record: Record) -> int:
        if record.dropped:
            self._dropped.update(record.dropped)
        if infinite := sum(channel.infinite for channel in record.channels):
            self._dropped["infinite values, read as missing"] += infinite
        self._offers.append(offer := Offer.of(self._task, record))
        if offer.possible:
            self.shots.offer(record)
        return len(self._offers) - 1

    def totals(self) -> dict[str, Any]:
        """The records, the possible and the usual examples, the points in all possible ones, and the drops."""
        uses = np.bincount(np.concatenate(self._chosen), minlength=len(self._offers)).tolist()
        dropped = Counter(self._dropped)
        for offer, count in zip(self._offers, uses, strict=True):
            for reason, drops in offer.dropped.items():
                dropped[reason] += count * drops
        sums = {
            name: sum(getattr(offer, name) * count for offer, count in zip(self._offers, uses, strict=True))
            for name in ("possible", "usual", "points")
        }
        return {"records": sum(uses[1:]), **sums, "dropped": dict(+dropped)}

    def tables(self) -> Tables:
        """What `sampler_of` needs."""
        return {
            "keys": np.concatenate(self._keys),
            "offers": np.concatenate(self._chosen),
            "run_counts": np.array([len(offer.runs) for offer in self._offers]),
            "runs": np.array([run for offer in self._offers for run in offer.runs], RUN),
        }


def sampler_of(salt: str, tables: Tables) -> PrioritySampler:
    """Builds the sampler of a chunk from `CandidateCounter.tables`."""
    return PrioritySampler(salt, tables["keys"], tables["offers"], tables["run_counts"], tables["runs"])
