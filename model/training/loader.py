"""A stage's optimiser steps: which examples each holds, and this rank's share of them, packed."""

import gc
import heapq
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from upath import UPath

from tsllm.model.training.objectives import Objective, Work
from tsllm.model.training.preset import Preset
from tsllm.model.training.stream import Pool, Stream, find_pools
from tsllm.schemas.checkpoint import STAGES, StageName
from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.example import Example, Split
from tsllm.schemas.manifest import Counts, Manifest, Part

_VALIDATION_LANES = 16
_FEWEST_STEPS = 50
_IN_BUILT_IN_MIXTURES = ("*", "raw", "foundations")


class Step(NamedTuple):
    works: list[Work]  # this rank's; every rank has as many
    tokens: int  # the rest is about all ranks together
    datasets: set[str]
    over_max_tokens: int
    taken: list[int]  # the stream's state after this step


class Loader:
    """Every rank walks the same stream and tokenises only its share, so a step is the same for any number of ranks."""

    def __init__(
        self, corpus: UPath, preset: Preset, name: StageName, objective: Objective, rank: int = 0, ranks: int = 1
    ) -> None:
        stage = preset.stages.get(name)
        assert stage is not None
        self._corpus, self._preset, self._stage, self._objective = corpus, preset, stage, objective
        self._rank, self._ranks, self._seed = rank, ranks, [preset.seed, STAGES.index(name)]
        self.manifest = Manifest.read(corpus)
        self.pools = self._pools("train")
        parts = self.manifest.parts
        if not self.pools and find_pools(parts, "train", lambda part, task, counts: self._teaches(task, counts)):
            raise UserError(
                f"stages.{name}: the mixture leaves no example. The corpus has: {listing(_names(parts), 30)}."
            )
        offered = sum(objective.offered(pool.total) for pool in self.pools)
        self.budget = min(stage.tokens, max(1, round(stage.epochs * offered))) if stage.epochs else stage.tokens
        # A small corpus gets smaller steps, or a few would use it up and teach nothing.
        in_proportion = stage.batch_tokens * self.budget // stage.tokens
        self._batch = min(stage.batch_tokens, max(in_proportion, -(-self.budget // _FEWEST_STEPS)))

    def _teaches(self, task: str, counts: Counts) -> bool:
        return self._objective.takes(task) and self._objective.offered(counts) > 0

    def _pools(self, split: Split) -> list[Pool]:
        def weigh(part: Part, task: str, counts: Counts) -> float:
            mixture = self._stage.mixture
            weight = next((mixture[key] for key in (part.name, task, part.task, "*") if key in mixture), 1.0)
            factor = self._stage.conversations if counts.response_tokens else 1.0
            return weight * factor if self._teaches(task, counts) else 0.0

        return find_pools(self.manifest.parts, split, weigh)

    def shares(self) -> dict[str, float]:
        """Of the stage's tokens, by part."""
        tokens = dict.fromkeys((pool.part for pool in self.pools), 0.0)
        for pool in self.pools:
            tokens[pool.part] += pool.weight * self._objective.offered(pool.total)
        return {part: own / sum(tokens.values()) for part, own in tokens.items()}

    def steps(self, first: int = 0, taken: Sequence[int] = ()) -> Iterator[Step]:
        """Endless, from step `first`, whose stream state is `taken`. A thread prepares the step after the current."""
        steps = self._steps(first, taken)
        with ThreadPoolExecutor(1) as thread, ExitStack() as cleanup:
            gc.freeze()  # or each full collection that the examples set off walks all of torch
            cleanup.callback(gc.unfreeze)
            coming = thread.submit(next, steps)
            while True:
                step, coming = coming.result(), thread.submit(next, steps)
                yield step

    def _steps(self, first: int, taken: Sequence[int]) -> Iterator[Step]:
        stream = Stream(self._corpus, self.pools, self._seed, taken)
        available = sum(pool.total.examples for pool in self.pools)
        for number in count(first):
            examples, tokens, skipped = self._take(islice(stream, self._batch + available), self._batch)
            if not tokens:
                raise UserError(f"no example has at most max_tokens = {self._stage.max_tokens} tokens. Raise it.")
            random = np.random.default_rng([*self._seed, number, self._rank])
            works = self._pack(examples, self._batch, random, training=True)
            yield Step(works, tokens, {example.dataset for example in examples}, skipped, stream.taken.copy())

    def validation(self) -> dict[str, list[Work]]:
        """For each of the stage's parts, the same sample of its validation split every time."""
        wanted, random = self._preset.validation_tokens, np.random.default_rng
        return {
            part: self._pack(examples, min(tokens, wanted), random(0), training=False)
            for part, examples, tokens in self._samples()
        }

    def coming(self, taken: Sequence[int] = (), done: int = 0) -> Iterator[Example]:
        """The validation samples, and then the training examples after `done` tokens, for at most one epoch."""
        yield from (example for _, examples, _ in self._samples() for example in examples)
        stream = Stream(self._corpus, self.pools, self._seed, taken)
        for example in islice(stream, sum(pool.total.examples for pool in self.pools)):
            yield example
            if (done := done + self._objective.size(example)) >= self.budget:
                return

    def _samples(self) -> Iterator[tuple[str, list[Example], int]]:
        pools, wanted = self._pools("validation"), self._preset.validation_tokens
        for part in dict.fromkeys(pool.part for pool in pools):
            own = [replace(pool, weight=1.0) for pool in pools if pool.part == part]
            stream = Stream(self._corpus, own, [self._preset.seed], lanes=_VALIDATION_LANES)
            examples, tokens, _ = self._take(islice(stream, sum(pool.total.examples for pool in own)), wanted)
            if tokens:
                yield part, examples, tokens

    def _take(self, stream: Iterator[Example], wanted: int) -> tuple[list[Example], int, int]:
        """Examples up to `wanted` tokens, their tokens, and how many were over `max_tokens`."""
        examples, tokens, skipped = [], 0, 0
        most = self._stage.max_tokens
        for example in stream:
            if most and example.text_tokens + example.series_tokens > most:
                skipped += 1
                continue
            examples.append(example)
            tokens += self._objective.size(example)
            if tokens >= wanted:
                break
        return examples, tokens, skipped

    def _pack(self, examples: list[Example], tokens: int, random: np.random.Generator, training: bool) -> list[Work]:
        """Longest first, each into the lightest row, so that no rank waits for another."""
        passes = -(-tokens // (self._ranks * self._preset.micro_tokens))
        rows: list[list[Example]] = [[] for _ in range(passes * self._ranks)]
        loads = [(0, row) for row in range(len(rows))]
        for example in sorted(examples, key=self._objective.size, reverse=True):
            load, row = loads[0]
            rows[row].append(example)
            heapq.heapreplace(loads, (load + self._objective.size(example), row))
        own = [row for row in rows[self._rank :: self._ranks] if row or self._ranks > 1]
        return [self._objective.prepare(row, random, training) for row in own]


def require_known_names(preset: Preset, name: StageName, manifest: Manifest) -> None:
    """A misspelt name would train on a part that was meant to stay out."""
    stage, known = preset.stages.get(name), _names(manifest.parts)
    assert stage is not None
    for key in stage.mixture:
        if key not in (*known, *_IN_BUILT_IN_MIXTURES):
            raise UserError(f"stages.{name}.mixture: the corpus has no part or task {key!r}. {suggest(key, known)}")


def _names(parts: Sequence[Part]) -> list[str]:
    tasks = (task for part in parts for shard in part.shards for task in (part.task, *shard.tasks))
    return sorted({*(part.name for part in parts), *tasks})
