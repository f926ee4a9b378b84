"""Makes the examples of the candidates that a sample chose."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from tsllm.pipelines.leakage.exclusions import Exclusions
from tsllm.pipelines.tasks.base import Block, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.sampling import Sample, groups_of
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import SPLITS, Example, Split
from tsllm.schemas.record import Record
from tsllm.schemas.shards import Rows
from tsllm.sources.batches import Batch

_BLOCK_EXAMPLES = 256
_BLOCK_POINTS = 1 << 18


def salt_of(part: str, seed: int) -> str:
    """Returns the text that makes a part's sample and random draws differ from those of other parts."""
    return f"{seed} {part}"


class Chosen(NamedTuple):
    """The candidates that a sample takes from one record, as rows of the `Sample` without their priority."""

    record: Record
    choices: Iterable[tuple[int, int, int, int, int]]


def chosen_in(batches: Iterable[tuple[int, Batch]], exclusions: Exclusions, sample: Sample) -> Iterator[Chosen]:
    """Yields the records of a sample. Each batch is paired with the number of its first record."""
    for first, batch in batches:
        own = sample.take(slice(*sample.records.searchsorted([first, first + len(batch)])))
        rows = zip(*(column.tolist() for column in own[:5]), strict=True)
        for number, choices in groupby(rows, itemgetter(0)):
            record = exclusions.record(batch, first, number - first)
            assert record is not None, "a record that was removed has no candidates"
            yield Chosen(record, choices)


@dataclass
class ExampleMaker:
    """Makes the examples of one part and dataset. Each follows from the seed, the part and its own record alone."""

    part: str
    seed: int
    task: Task
    kit: Kit
    rehearsal: bool = False  # makes examples of the usual size, and calls no teacher

    def examples(self, chosen: Iterable[Chosen]) -> Iterator[tuple[Split, Example | Drop]]:
        """Yields an example, or the reason for dropping it, for each chosen candidate."""
        for block in self._blocks(chosen):
            yield from self._one_by_one(block)

    def rows(self, chosen: Iterable[Chosen]) -> Iterator[tuple[Split, Example | Rows | Drop]]:
        """Yields the same examples for a shard, many at once where the task can make them so."""
        for block in self._blocks(chosen):
            if (rows := self.task.make_rows(block, self.kit)) is None:
                yield from self._one_by_one(block)
            else:
                yield block.span.split, rows

    def _blocks(self, chosen: Iterable[Chosen]) -> Iterator[Block]:
        salt = salt_of(self.part, self.seed)
        for record, choices in chosen:
            key, spans = self.task.sample_key(record), {span.split: span for span in record.spans()}
            for number, in_span in groupby(choices, itemgetter(1)):
                span = spans[SPLITS[number]]
                groups = groups_of(self.task, record, span)
                for index, in_group in groupby(in_span, itemgetter(2)):
                    group, place = groups[index], f"{index} {span.split} {salt} {key}"
                    size = min(_BLOCK_POINTS // max(group.points, 1) + 1, _BLOCK_EXAMPLES)
                    while own := list(islice(in_group, size)):
                        positions = [int(group.positions[choice[3]]) for choice in own]
                        dice = [Dice(f"{choice[4]} {place}") for choice in own]
                        named = dice if key == record.id else [Dice(f"{one.name} {record.id}") for one in dice]
                        yield Block(record, span, group, positions, dice, [f"{self.part}-{one.name}" for one in named])

    def _one_by_one(self, block: Block) -> Iterator[tuple[Split, Example | Drop]]:
        make = self.task.rehearse if self.rehearsal else self.task.make
        record, span, group = block.record, block.span, block.group
        for position, dice, name in zip(block.positions, block.dice, block.ids, strict=True):
            try:
                example = make(record, span, group, position, dice, self.kit)
            except Drop as reason:
                yield span.split, reason
                continue
            except UserError as error:
                raise UserError(f"Part {self.part!r}, record {record.id!r}: {error}") from error
            example.id, example.dataset = f"{self.part}-{example.id}" if example.id else name, record.dataset
            example.entities = example.entities or record.entities
            yield span.split, example


def training_parts(records: Iterable[Record]) -> Iterator[Record]:
    """Yields copies of the records that hold no value, text or label of validation or test data."""
    for record in records:
        if record.split == "train":
            yield record
        elif record.training_steps:
            yield replace(record.until(record.training_steps), split="train", cuts=None)
