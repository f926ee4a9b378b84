"""A corpus's examples, shuffled and mixed, from a fixed number of row groups in memory."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pyarrow import ArrowException
from upath import UPath

from tsllm.model.columns import ExampleColumns
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import Example, Split
from tsllm.schemas.manifest import Counts, Part, Shard
from tsllm.schemas.shards import SCHEMA, from_arrow, open_shard
from tsllm.schemas.storage import locate

LANES = 64
_ROWS_AT_ONCE = 256
EXAMPLE_COLUMNS = tuple(name for name in SCHEMA.names if name not in ("meta", "entities"))
_ROW_COLUMNS = ("dataset", "text_tokens", "series_tokens")


class Block:
    """The row groups that a lane holds in memory."""

    def __init__(self, batch: pa.RecordBatch) -> None:
        self.batch = batch

    @cached_property
    def columns(self) -> ExampleColumns:
        return ExampleColumns.from_arrow(self.batch)

    def rows(self, positions: NDArray[np.int64]) -> Iterator["Row"]:
        fields = self.batch.select(_ROW_COLUMNS).take(positions).to_pydict().values()
        return map(Row, repeat(self), positions.tolist(), *fields)


class Row(NamedTuple):
    """An example's place in a block, with what the loader needs to give it to a rank."""

    block: Block
    position: int
    dataset: str
    text_tokens: int
    series_tokens: int


def gather(rows: Sequence[Row]) -> list[Row]:
    """Returns the same rows in one new block that holds no others."""
    by_block = defaultdict(list)
    for number, row in enumerate(rows):
        by_block[row.block].append(number)
    if not by_block:
        return []
    pieces = [block.batch.take(np.array([rows[n].position for n in own])) for block, own in by_block.items()]
    gathered, numbers = Block(pa.concat_batches(pieces)), [number for own in by_block.values() for number in own]
    positions = np.argsort(numbers).tolist()
    return [row._replace(block=gathered, position=at) for row, at in zip(rows, positions, strict=True)]


def decode_rows(rows: Sequence[Row]) -> list[Example]:
    """The rows' examples, in order. Their stream must have read `EXAMPLE_COLUMNS`.

    They are decoded together, since each call into Arrow has a fixed cost.
    """
    rows = gather(rows)
    examples = list(from_arrow(rows[0].block.batch)) if rows else []
    return [examples[row.position] for row in rows]


def decode_lazily(rows: Iterable[Row]) -> Iterator[Example]:
    rest = iter(rows)
    while some := list(islice(rest, _ROWS_AT_ONCE)):
        yield from decode_rows(some)


@dataclass(frozen=True)
class Pool:
    """The examples of one part and split whose tasks have the same weight."""

    part: str
    tasks: frozenset[str]
    weight: float
    shards: Sequence[Shard]

    def counts(self, shards: Sequence[Shard]) -> Counts:
        return Counts.sum(counts for shard in shards for task, counts in shard.tasks.items() if task in self.tasks)

    @property
    def total(self) -> Counts:
        return self.counts(self.shards)


def find_pools(parts: Sequence[Part], split: Split, weigh: Callable[[Part, str, Counts], float]) -> list[Pool]:
    """`weigh` is asked about each task of each part. A weight of 0 leaves it out."""
    pools = []
    for part in parts:
        shards = [shard for shard in part.shards if shard.split == split]
        by_weight = defaultdict(set)
        for task in sorted({task for shard in shards for task in shard.tasks}):
            by_weight[weigh(part, task, Counts.sum(s.tasks[task] for s in shards if task in s.tasks))].add(task)
        for weight, tasks in by_weight.items():
            if weight:
                pools.append(Pool(part.name, frozenset(tasks), weight, [s for s in shards if tasks & set(s.tasks)]))
    return pools


class Stream:
    """An endless, shuffled sequence of rows.

    A row of weight 2 comes twice as often as one of weight 1, and no row repeats before all others of its weight have
    come.

    The shards are dealt into lanes, which take turns in proportion to their size and weight. How many examples each
    lane has given is the whole state, and it is the same on every rank. Of each shard, only `columns` and those that
    `Row` holds are read.
    """

    def __init__(
        self,
        corpus: UPath,
        pools: Sequence[Pool],
        seed: Sequence[int],
        taken: Sequence[int] = (),
        lanes: int = LANES,
        columns: Sequence[str] = EXAMPLE_COLUMNS,
    ) -> None:
        random = np.random.default_rng(seed)
        rates = [pool.weight * pool.total.examples for pool in pools]
        dealt = []
        for pool, rate in zip(pools, rates, strict=True):
            own = min(len(pool.shards), max(1, round(lanes * rate / sum(rates))))
            order = random.permutation(len(pool.shards))
            dealt += [(pool, [pool.shards[i] for i in order[lane::own]]) for lane in range(own)]
        self.taken = list(taken) or [0] * len(dealt)
        self._rates = [pool.weight * pool.counts(shards).examples for pool, shards in dealt]
        self._phases: list[float] = random.uniform(0.01, 0.99, len(dealt)).tolist()
        room = max(lanes // max(len(dealt), 1), 1)
        columns = list(dict.fromkeys([*columns, *_ROW_COLUMNS, "task"]))
        self._lanes = [_lane(corpus, columns, *dealt[i], [*seed, i], skip, room) for i, skip in enumerate(self.taken)]
        self._turns = sorted(map(self._turn, range(len(dealt))))

    def _turn(self, lane: int) -> tuple[float, int]:
        return (self.taken[lane] + self._phases[lane]) / self._rates[lane], lane

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Row:
        lane = self._turns[0][1]
        self.taken[lane] += 1
        heapq.heapreplace(self._turns, self._turn(lane))
        return next(self._lanes[lane])

    def examples(self, number: int) -> Iterator[Example]:
        """The next rows, decoded."""
        return decode_lazily(islice(self, number))


def _lane(
    corpus: UPath,
    columns: Sequence[str],
    pool: Pool,
    shards: Sequence[Shard],
    seed: Sequence[int],
    skip: int,
    room: int,
) -> Iterator[Row]:
    """It shuffles `room` row groups together, since one alone holds few series, or one stretch of time."""
    sizes = [pool.counts([shard]).examples for shard in shards]
    passes, skip = divmod(skip, sum(sizes))
    for epoch in count(passes):
        for index in np.random.default_rng([*seed, epoch]).permutation(len(shards)).tolist():
            if skip >= sizes[index]:
                skip -= sizes[index]
                continue
            random = np.random.default_rng([*seed, epoch, index + 1])
            groups = _row_groups(corpus, shards[index], columns, pool.tasks, random)
            while held := list(islice(groups, room)):
                block = Block(pa.concat_batches(held) if held[1:] else held[0])
                held.clear()
                order = random.permutation(len(block.batch))
                for first in range(skip, len(order), _ROWS_AT_ONCE):
                    yield from block.rows(order[first : first + _ROWS_AT_ONCE])
                skip = max(skip - len(order), 0)


def _row_groups(
    corpus: UPath, shard: Shard, columns: Sequence[str], tasks: frozenset[str], random: np.random.Generator
) -> Iterator[pa.RecordBatch]:
    """In a random order. The file is open only while one is read: a lane may wait for hours."""
    path = locate(shard.path, corpus)
    with _open_parquet(path, shard) as file:
        footer = file.metadata
    if footer.num_rows != shard.counts.examples:
        raise UserError(f"{path} is not the shard that the manifest lists. Run `tsllm verify`.")
    for group in random.permutation(footer.num_row_groups).tolist():
        with _open_parquet(path, shard, footer) as file:
            rows = file.read_row_group(group, columns, use_threads=False)
        if not tasks >= set(shard.tasks):
            rows = rows.filter(pc.is_in(rows["task"], pa.array(tasks)))
        yield from rows.combine_chunks().to_batches()


@contextmanager
def _open_parquet(path: UPath, shard: Shard, footer: pq.FileMetaData | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with file_errors(f"read {path}"), open_shard(path, shard.sha256) as file:
            # Pre-buffering reads on Arrow's threads, and one that still needs Python at exit aborts the process.
            yield pq.ParquetFile(file, metadata=footer, pre_buffer=False)
    except ArrowException as error:
        raise UserError(f"{path} is not a tsllm shard. Run `tsllm verify`.") from error
