"""The rows of a built corpus, as they are."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.schemas.example import Example
from tsllm.schemas.record import Record, Span
from tsllm.sources.stored import LEAK, StoredRecord


class Stored(Task):
    """Passes each row on with its own task and `meta`. It is the task of every part whose source is `corpus`."""

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if not isinstance(record, StoredRecord):
            raise Drop("not a row of a corpus")
        if record.leaks:
            raise Drop(LEAK)
        return [Candidates(range(1), 1, sum(len(series.values) for series in record.example.series))]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        assert isinstance(record, StoredRecord)
        return replace(record.example)
