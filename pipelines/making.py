"""Walks a chunk's records, and makes the examples that the plan gave to one piece of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tsllm.pipelines.recipe import Part
from tsllm.pipelines.shots import unpack_pools
from tsllm.pipelines.survey import candidates_of, lottery_of
from tsllm.pipelines.tasks import Candidates, Dice, Drop, Kit
from tsllm.pipelines.units import Piece, Work
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.example import SPLITS, Example
from tsllm.schemas.record import Record, Span


@dataclass(slots=True)
class Order:
    """All that decides one example. It follows from the seed, the part and the record, and never from the unit."""

    record: Record
    span: Span
    group: Candidates
    position: int
    dice: Dice

    def make(self, part: Part, kit: Kit, *, rehearsal: bool = False) -> Example | Drop:
        make = part.task.rehearse if rehearsal else part.task.make
        try:
            example = make(self.record, self.span, self.group, self.position, self.dice, kit)
        except Drop as reason:
            return reason
        example.id = f"{part.name}-{self.dice.name}"
        example.dataset = self.record.dataset
        example.entities = example.entities or self.record.entities
        return example


def kit_for(part: Part, workspace: Workspace, work: Work) -> Kit:
    shots = unpack_pools(workspace.get("shots", work.shots), work.dataset) if work.shots else {}
    study = workspace.get("studies", work.study)["conclusion"] if work.study else ""
    return Kit(part.wordings, part.max_tokens, shots, study)


def orders_of(part: Part, piece: Piece, threshold: float | None) -> Iterator[Order]:
    wanted = {split: piece.numbers(split) for split in SPLITS}
    numbered = dict.fromkeys(SPLITS, 0)
    for record in piece.reading.records(part.source):
        for index, (span, group) in enumerate(candidates_of(part, record, Counter())):
            lottery = lottery_of(part, record, index, group)
            first, numbers = numbered[span.split], wanted[span.split]
            count = group.usual if threshold is None else lottery.taken(threshold)
            numbered[span.split] += count
            own = range(max(numbers.start - first, 0), min(numbers.stop - first, count))
            for candidate, number in lottery.draws(own) if own else ():
                yield Order(record, span, group, int(group.positions[candidate]), Dice(f"{number} {lottery.key}"))
        if all(numbered[split] >= numbers.stop for split, numbers in wanted.items()):
            return
