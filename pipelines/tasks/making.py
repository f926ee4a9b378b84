"""Makes the examples of the candidates that a sample chose."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from tsllm.pipelines.leakage.exclusions import Exclusions
from tsllm.pipelines.tasks.base import Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.sampling import Sample, groups_of
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import SPLITS, Example, Split
from tsllm.schemas.record import Record
from tsllm.sources.batches import Batch

Made = Iterator[tuple[Split, Example | Drop]]
Choice = tuple[int, int, int, int, int]  # a row of a `Sample`, without its priority


def salt_of(part: str, seed: int) -> str:
    """Returns the text that makes a part's sample and random draws differ from those of other parts."""
    return f"{seed} {part}"


@dataclass
class ExampleMaker:
    """Makes the examples of one part and dataset. Each follows from the seed, the part and its own record alone."""

    part: str
    seed: int
    task: Task
    kit: Kit
    rehearsal: bool = False  # makes examples of the usual size, and calls no teacher

    def examples(self, record: Record, choices: Iterable[Choice]) -> Made:
        """Yields an example, or the reason for dropping it, for each chosen candidate of the record."""
        make, key = self.task.rehearse if self.rehearsal else self.task.make, self.task.sample_key(record)
        spans, salt = {span.split: span for span in record.spans()}, salt_of(self.part, self.seed)
        for number, in_span in groupby(choices, itemgetter(1)):
            span = spans[split := SPLITS[number]]
            groups = groups_of(self.task, record, span)
            for _, _, index, candidate, tick in in_span:
                dice, group = Dice(f"{tick} {index} {split} {salt} {key}"), groups[index]
                try:
                    example = make(record, span, group, int(group.positions[candidate]), dice, self.kit)
                except Drop as reason:
                    yield split, reason
                    continue
                except UserError as error:
                    raise UserError(f"Part {self.part!r}, record {record.id!r}: {error}") from error
                name = dice.name if key == record.id else Dice(f"{dice.name} {record.id}").name
                example.id, example.dataset = f"{self.part}-{example.id or name}", record.dataset
                example.entities = example.entities or record.entities
                yield split, example


def examples_in(
    batches: Iterable[tuple[int, Batch]], exclusions: Exclusions, sample: Sample, maker: ExampleMaker
) -> Made:
    """Yields the examples of a sample. Each batch is paired with the number of its first record."""
    for first, batch in batches:
        own = sample.take(slice(*sample.records.searchsorted([first, first + len(batch)])))
        rows = zip(*(column.tolist() for column in own[:5]), strict=True)
        for number, choices in groupby(rows, itemgetter(0)):
            record = exclusions.record(batch, first, number - first)
            assert record is not None, "a record that was removed has no candidates"
            yield from maker.examples(record, choices)


def training_parts(records: Iterable[Record]) -> Iterator[Record]:
    """Yields copies of the records that hold no value, text or label of validation or test data."""
    for record in records:
        if record.split == "train":
            yield record
        elif record.training_steps:
            yield replace(record.until(record.training_steps), split="train", cuts=None)
