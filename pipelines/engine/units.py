"""Cuts the examples that a plan takes into units of work, and groups the units that read the same chunks."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from tsllm.pipelines.engine.context import Context, PlannedChunk
from tsllm.pipelines.engine.fingerprints import fingerprint
from tsllm.pipelines.engine.kits import KitKeys, wordings_of
from tsllm.pipelines.engine.quotas import Taken
from tsllm.pipelines.recipe import Part
from tsllm.schemas.storage import is_local
from tsllm.sources import Chunk

MOST_UNITS = 9000  # of a part, since the Hub takes 10,000 files in a folder

_POINTS_PER_EXAMPLE = 600  # a unit of longer examples holds fewer of them
_TAUGHT_EXAMPLES = 2000  # in a unit: a teacher is slow, and a unit shows no progress until it ends
_FEW_CHUNKS = 32  # up to here each has its own shards, so that a changed file rebuilds no other
_MOST_RUNS = 2048  # of chunks, in an input
_LEAST_RUN_BYTES = 8 << 20
_LEAST_CHUNK_BYTES = 8 << 10  # what opening a file costs
_UNITS_FOR_A_DOWNLOAD = 32
_SMALL_DOWNLOAD = 1 << 20


class Piece(NamedTuple):
    """The examples from `start` to `stop` of those that a part takes from a chunk."""

    chunk: int
    counts: str  # the key of the chunk's candidates
    start: int
    stop: int


@dataclass(frozen=True)
class WorkUnit:
    """Examples of one part and dataset, which become at most one shard for each split."""

    key: str
    kit: KitKeys
    threshold: int | None
    pieces: Sequence[Piece]

    @property
    def part(self) -> str:
        return self.kit.part


@dataclass(frozen=True)
class WorkGroup:
    """Units that one worker writes from one reading of their chunks."""

    chunks: Sequence[PlannedChunk]
    units: Sequence[WorkUnit]

    @classmethod
    def of(cls, chunks: Sequence[PlannedChunk], units: Sequence[WorkUnit]) -> "WorkGroup":
        wanted = {piece.chunk for unit in units for piece in unit.pieces}
        return cls([replace(chunk, stats={}) for chunk in chunks if chunk.number in wanted], units)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "WorkGroup":
        chunks = [PlannedChunk(**one | {"chunk": Chunk(**one["chunk"])}) for one in content["chunks"]]
        units = [
            WorkUnit(one["key"], KitKeys(*one["kit"]), one["threshold"], [Piece(*piece) for piece in one["pieces"]])
            for one in content["units"]
        ]
        return cls(chunks, units)


def work_groups(
    context: Context,
    chunks: Sequence[PlannedChunk],
    taken: Mapping[str, Mapping[str, Taken]],
    kits: Mapping[tuple[str, str], KitKeys],
) -> Iterator[WorkGroup]:
    """Cuts what the parts take from one input into units, and groups those that read the same chunks.

    `chunks` are in order. `taken` and `kits` are keyed by part and dataset.
    """
    own, runs = context.inputs[chunks[0].input], list(_runs(chunks))
    parts = [part for part in own.parts if part.name in taken]
    cutters = [_Cutter(context, part, runs, taken[part.name], kits) for part in parts]
    for run in runs:
        shared: dict[int, list[WorkUnit]] = defaultdict(list)
        file = own.source.file_of(run[0].chunk)
        # A large download is worth sharing among many units. Other data is read again, to keep every core busy.
        is_cheap = file is None or is_local(file) or sum(chunk.chunk.size for chunk in run) < _SMALL_DOWNLOAD
        at_once = 1 if is_cheap else max(_UNITS_FOR_A_DOWNLOAD // max(len(parts), 1), 1)
        for part, cutter in zip(parts, cutters, strict=True):
            for number, unit in enumerate(cutter.units(run)):
                if part.task.needs_teacher:
                    yield WorkGroup.of(run, [unit])
                else:
                    shared[number // at_once].append(unit)
        yield from (WorkGroup.of(run, units) for units in shared.values())


def _runs(chunks: Sequence[PlannedChunk]) -> Iterator[list[PlannedChunk]]:
    """Consecutive chunks of one dataset. They depend on no part, so that a new part rebuilds no other."""
    sizes = [max(chunk.chunk.size, _LEAST_CHUNK_BYTES) for chunk in chunks]
    most = 0 if len(chunks) <= _FEW_CHUNKS else max(_power_of_two(sum(sizes) / _MOST_RUNS), _LEAST_RUN_BYTES)
    run: list[PlannedChunk] = []
    filled = 0
    for chunk, size in zip(chunks, sizes, strict=True):
        if run and (filled + size > most or chunk.dataset != run[0].dataset):
            yield run
            run, filled = [], 0
        run.append(chunk)
        filled += size
    yield run


def _power_of_two(least: float) -> int:
    """Sizes are rounded up to these, so that a little more data seldom moves them."""
    return 1 << max(math.ceil(least) - 1, 0).bit_length()


class _Cutter:
    """Cuts what one part takes from a run of chunks into units of equal size."""

    def __init__(
        self,
        context: Context,
        part: Part,
        runs: Sequence[Sequence[PlannedChunk]],
        taken: Mapping[str, Taken],
        kits: Mapping[tuple[str, str], KitKeys],
    ) -> None:
        self._context, self._part, self._taken, self._kits = context, part, taken, kits
        self._shared = fingerprint(context.tasks[part.name], wordings_of(part), context.tokenizer)
        size = min(context.shard_examples, _TAUGHT_EXAMPLES) if part.task.needs_teacher else context.shard_examples
        room = max(MOST_UNITS - len(runs), MOST_UNITS // 4)
        self._size = size * _power_of_two(sum(map(self._load, runs)) / size / room)

    def _count(self, chunk: PlannedChunk) -> int:
        return self._taken[chunk.chunk.dataset].counts.get(chunk.number, 0)

    def _load(self, run: Sequence[PlannedChunk]) -> float:
        """The run's examples, where a long one counts as several."""
        stats = [(self._count(chunk), chunk.stats[self._part.name]) for chunk in run]
        return sum(count * max(own.points / own.possible / _POINTS_PER_EXAMPLE, 1) for count, own in stats if count)

    def units(self, run: Sequence[PlannedChunk]) -> Iterator[WorkUnit]:
        name, dataset = self._part.name, run[0].chunk.dataset
        kit, threshold = self._kits.get((name, dataset), KitKeys(name, dataset)), self._taken[dataset].threshold
        total = sum(counts := list(map(self._count, run)))
        slices = min(math.ceil(self._load(run) / self._size), total)
        for number in range(slices):
            start, stop, pieces, sizes = total * number // slices, total * (number + 1) // slices, [], []
            for chunk, count in zip(run, counts, strict=True):
                if max(start, 0) < min(stop, count):
                    pieces.append(Piece(chunk.number, chunk.stats[name].key, max(start, 0), min(stop, count)))
                    sizes.append(count)
                start, stop = start - count, stop - count
            # The counts fix which examples are taken, so a threshold that moves for another file rebuilds nothing.
            key = fingerprint(self._shared, kit, threshold is None, [piece[1:] for piece in pieces], sizes)
            yield WorkUnit(key, kit, threshold, pieces)
