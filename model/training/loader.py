"""A stage's optimiser steps: which examples each holds, and this rank's share of them, packed."""

import gc
import heapq
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from tsllm.model.training.corpus import Corpus, mixture_names, require_known
from tsllm.model.training.objectives import MicroBatch, Objective
from tsllm.model.training.preset import Preset
from tsllm.model.training.ranks import Ranks
from tsllm.model.training.stream import LANES, Pool, Row, Stream, decode_lazily, find_pools, gather
from tsllm.schemas.checkpoint import STAGES, StageName
from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.example import Example, Split
from tsllm.schemas.manifest import Counts, Manifest, Part
from tsllm.schemas.storage import locate

_VALIDATION_LANES = 16
_FEWEST_STEPS = 50


class Step(NamedTuple):
    """The data of one optimiser step."""

    batches: list[MicroBatch]  # this rank's; every rank has as many
    tokens: int  # the rest is about all ranks together
    datasets: set[str]
    over_max_tokens: int
    taken: list[int]  # the stream's state after this step


class Loader:
    """Cuts a stage's stream into steps, and each step into passes of about `micro_tokens` tokens.

    Every rank walks the same stream, so a step holds the same examples for any number of ranks. A rank tokenises,
    scales and packs only its own share.
    """

    def __init__(self, corpus: Corpus, preset: Preset, name: StageName, objective: Objective, ranks: Ranks) -> None:
        stage = preset.stage(name)
        self._corpus, self._preset, self._stage, self._objective = corpus, preset, stage, objective
        self._ranks, self._seed = ranks, [preset.seed, STAGES.index(name)]
        self.pools = self._pools("train")
        parts = corpus.manifest.parts
        if not self.pools and find_pools(parts, "train", lambda part, task, counts: self._teaches(task, counts)):
            known = listing(mixture_names(corpus.manifest), 30)
            raise UserError(f"stages.{name}: the mixture leaves no example. The corpus has: {known}.")
        offered = sum(objective.offered(pool.total) for pool in self.pools)
        self.budget = min(stage.tokens, max(1, round(stage.epochs * offered))) if stage.epochs else stage.tokens
        # A small corpus gets smaller steps, or a few would use it up and teach nothing.
        in_proportion = stage.batch_tokens * self.budget // stage.tokens
        self._batch = min(stage.batch_tokens, max(in_proportion, -(-self.budget // _FEWEST_STEPS)))

    def _teaches(self, task: str, counts: Counts) -> bool:
        return self._objective.takes(task) and self._objective.offered(counts) > 0

    def _pools(self, split: Split) -> list[Pool]:
        def weigh(part: Part, task: str, counts: Counts) -> float:
            weight = self._corpus.weight(part, task, self._stage.mixture)
            factor = self._stage.conversations if counts.response_tokens else 1.0
            return weight * factor if self._teaches(task, counts) else 0.0

        return find_pools(self._corpus.manifest.parts, split, weigh)

    def shares(self) -> dict[str, float]:
        """Each part's share of the stage's tokens."""
        tokens = dict.fromkeys((pool.part for pool in self.pools), 0.0)
        for pool in self.pools:
            tokens[pool.part] += pool.weight * self._objective.offered(pool.total)
        return {part: own / sum(tokens.values()) for part, own in tokens.items()}

    def steps(self, micro_tokens: int, first: int = 0, taken: Sequence[int] = ()) -> Iterator[Step]:
        """Endless steps from number `first`, whose stream state is `taken`. For a GPU, they are prepared ahead."""
        steps = partial(self.prepare_steps, micro_tokens, first, taken)
        if self._ranks.device.type == "cuda" and sys.platform == "linux":
            return in_worker_process(steps, pin_memory=True, workers=self._preset.loader_workers)
        return steps()

    def prepare_steps(self, micro_tokens: int, first: int = 0, taken: Sequence[int] = ()) -> Iterator[Step]:
        """The same steps, made in this process. Of several worker processes, each makes those of its turn."""
        stream = self._stream(self.pools, self._seed, taken)
        worker = get_worker_info()
        turn, turns = (worker.id, worker.num_workers) if worker else (0, 1)
        available = sum(pool.total.examples for pool in self.pools)
        for number in count(first):
            rows, tokens, skipped = self._take(islice(stream, self._batch + available), self._batch)
            if not tokens:
                raise UserError(f"no example has at most max_tokens = {self._stage.max_tokens} tokens. Raise it.")
            if (number - first) % turns == turn:
                random = np.random.default_rng([*self._seed, number, self._ranks.rank])
                passes = self._own_passes(rows, self._batch, micro_tokens)
                batches = [self._objective.prepare(own, random, training=True) for own in passes]
                yield Step(batches, tokens, {row.dataset for row in rows}, skipped, stream.taken.copy())

    def validation(self, micro_tokens: int) -> dict[str, list[MicroBatch]]:
        """For each of the stage's parts, the same sample of its validation split every time."""
        batches = {}
        for part, rows, tokens in self._validation_samples():
            passes = self._own_passes(rows, min(tokens, self._preset.validation_tokens), micro_tokens)
            random = np.random.default_rng(0)
            batches[part] = [self._objective.prepare(own, random, training=False) for own in passes]
        return batches

    def upcoming(self, taken: Sequence[int] = (), done: int = 0) -> Iterator[Example]:
        """The validation samples, and then the training examples after `done` tokens, for at most one epoch."""
        return decode_lazily(self._upcoming_rows(taken, done))

    def _upcoming_rows(self, taken: Sequence[int], done: int) -> Iterator[Row]:
        for _, rows, _ in self._validation_samples():
            yield from rows
        stream = self._stream(self.pools, self._seed, taken)
        for row in islice(stream, sum(pool.total.examples for pool in self.pools)):
            yield row
            done += self._objective.size(row)
            if done >= self.budget:
                return

    def _validation_samples(self) -> Iterator[tuple[str, list[Row], int]]:
        pools, wanted = self._pools("validation"), self._preset.validation_tokens
        for part in dict.fromkeys(pool.part for pool in pools):
            own = [replace(pool, weight=1.0) for pool in pools if pool.part == part]
            stream = self._stream(own, [self._preset.seed], lanes=_VALIDATION_LANES)
            rows, tokens, _ = self._take(islice(stream, sum(pool.total.examples for pool in own)), wanted)
            if tokens:
                yield part, rows, tokens

    def _stream(
        self, pools: Sequence[Pool], seed: Sequence[int], taken: Sequence[int] = (), lanes: int = LANES
    ) -> Stream:
        folder = locate(self._corpus.folder)  # anew, since a worker process cannot use its parent's connections
        return Stream(folder, pools, seed, taken, lanes, self._objective.columns)

    def _take(self, stream: Iterator[Row], wanted: int) -> tuple[list[Row], int, int]:
        """Rows up to `wanted` tokens, their tokens, and how many were over `max_tokens`."""
        rows, tokens, skipped = [], 0, 0
        most = self._stage.max_tokens
        for row in stream:
            if most and row.text_tokens + row.series_tokens > most:
                skipped += 1
                continue
            rows.append(row)
            tokens += self._objective.size(row)
            if tokens >= wanted:
                break
        return rows, tokens, skipped

    def _own_passes(self, rows: list[Row], tokens: int, micro_tokens: int) -> list[list[Row]]:
        """Longest first, each into the lightest pass, so that no rank waits for another."""
        rank, ranks = self._ranks.rank, self._ranks.count
        passes: list[list[Row]] = [[] for _ in range(ranks * -(-tokens // (ranks * micro_tokens)))]
        loads = [(0, number) for number in range(len(passes))]
        for row in sorted(rows, key=self._objective.size, reverse=True):
            load, number = loads[0]
            passes[number].append(row)
            heapq.heapreplace(loads, (load + self._objective.size(row), number))
        if ranks == 1:
            return [one for one in passes if one]
        return [gather(one) for one in passes[rank::ranks]]  # or every rank would decode the blocks of all


class _Steps(IterableDataset[Step | UserError]):
    def __init__(self, steps: Callable[[], Iterator[Step]]) -> None:
        self._steps = steps

    def __iter__(self) -> Iterator[Step | UserError]:
        gc.freeze()  # in the worker alone; or each full collection that the examples set off walks all of torch
        try:
            yield from self._steps()
        except UserError as error:
            yield error  # if it were raised, DataLoader would put a traceback into its message


def in_worker_process(steps: Callable[[], Iterator[Step]], pin_memory: bool, workers: int = 1) -> Iterator[Step]:
    """The steps, prepared ahead by forked processes. A thread would compete with the one that launches kernels."""
    loader = DataLoader(
        _Steps(steps),
        batch_size=None,
        num_workers=workers,
        collate_fn=lambda step: step,
        pin_memory=pin_memory,
        multiprocessing_context="fork",
    )
    for step in loader:
        if isinstance(step, UserError):
            raise step
        yield step


def require_known_names(preset: Preset, name: StageName, manifest: Manifest) -> None:
    require_known(preset.stage(name).mixture, manifest, f"stages.{name}.mixture")
