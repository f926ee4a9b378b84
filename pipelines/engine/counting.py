"""Counts what a chunk could give to each part that reads it, in one pass."""

from collections import Counter
from dataclasses import replace

from tsllm.pipelines.engine.context import ChunkStats, Context, PlannedChunk
from tsllm.pipelines.engine.fingerprints import fingerprint
from tsllm.pipelines.leakage.exclusions import Exclusions
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.tasks.counting import CandidateCounter, sampler_of
from tsllm.pipelines.tasks.making import salt_of
from tsllm.pipelines.tasks.sampling import PrioritySampler, key_hashes
from tsllm.pipelines.transforms.workspace import pack, unpack
from tsllm.sources.batches import Batch


class ChunkCounter:
    """Counts a chunk's possible examples for each part whose counts are not in the cache."""

    def __init__(self, context: Context, chunk: PlannedChunk) -> None:
        self._context, self._chunk = context, chunk
        self._shares_clock = context.inputs[chunk.input].source.shares_clock
        self._trained_until: list[float] = []
        self._stats: dict[str, ChunkStats] = {}
        self._counters: dict[str, CandidateCounter] = {}
        for part in context.inputs[chunk.input].parts:
            data = context.workspace.find(self._key(part.name))
            stats = data and ChunkStats(**unpack(data)[0])
            if stats and (stats.shots is None or context.workspace.find(stats.shots)):
                self._stats[part.name] = stats
            else:
                points_each = part.task.one_example_each(part.source)
                self._counters[part.name] = CandidateCounter(part.task, part.seed, part.max_tokens, points_each)

    @property
    def is_needed(self) -> bool:
        return bool(self._counters)

    def _key(self, part: str) -> str:
        return fingerprint("counts", self._context.tasks[part], self._chunk.content(self._context))

    def add(self, batch: Batch, first: int, exclusions: Exclusions) -> None:
        if not self._counters:
            return
        id_hashes = key_hashes(batch.ids)
        for counter in self._counters.values():
            counter.add(batch, first, exclusions, id_hashes)
        for row in range(len(batch) if self._shares_clock else 0):
            if (record := exclusions.record(batch, first, row)) and record.training_steps:
                self._trained_until.append(record.moment_at(record.training_steps - 1))

    def finish(self) -> PlannedChunk:
        for part, counter in self._counters.items():
            totals, shots = counter.totals(), counter.shots.to_json()
            totals["dropped"] = dict(Counter(totals["dropped"]) + Counter(self._chunk.chunk.dropped))
            until, pool = max(self._trained_until, default=None), self._context.store(shots) if shots else None
            self._stats[part] = stats = ChunkStats(self._key(part), **totals, trained_until=until, shots=pool)
            self._context.workspace.put(stats.key, pack(vars(stats), counter.tables()))
        return replace(self._chunk, stats=self._stats)


def load_sampler(context: Context, part: Part, key: str) -> PrioritySampler:
    """Loads the sampler of a part's examples in one chunk. `key` comes from the chunk's `ChunkStats`."""
    return sampler_of(salt_of(part.name, part.seed), unpack(context.workspace.get(key))[1])
