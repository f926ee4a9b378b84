"""The questions and answers that a source brings."""

from collections.abc import Collection, Mapping

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import whole_case
from tsllm.schemas.example import Example
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import QUESTION_FIELDS, question_fields


class Questions(Task):
    """Asks each question that a record brings, and shows the whole record."""

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"qa": QUESTION_FIELDS}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if not record.questions:
            raise Drop("no question")
        return [Candidates(range(len(record.questions)), len(record.questions), whole_case(record))]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        question = record.questions[position]
        series = [record.window(channel) for channel in record.channels]
        fields = question_fields(record, series, question.text, question.is_set)
        return kit.example("qa", fields, dice, inputs=series, answer=[question.answer], **(question.facts or {}))
