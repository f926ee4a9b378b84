"""The benchmarks that bring their own questions."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from tsllm.evaluation import answers
from tsllm.evaluation.benchmarks.base import ACCURACY, UNPARSABLE, Benchmark, Case, Marks, Posed, judged, kit_with
from tsllm.evaluation.queries import Prediction, Question, Training
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.qa import Questions
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example
from tsllm.schemas.record import Record

_SPARE_SHOTS = 8  # so that questions of one template do not all get the same ones


class _OwnQuestions(Benchmark):
    baselines = ("majority",)
    metrics: ClassVar = {"accuracy": ACCURACY} | UNPARSABLE
    headline = ("accuracy",)
    asks_questions = True

    template: str | None = None

    def example(self, record: Record, number: int) -> Example:
        task, (span,) = Questions(), record.spans()
        (group,) = task.candidates(record, span)
        return task.make(record, span, group, number, Dice(record.id), kit_with("qa", self.template))


class TimeSeriesExam(_OwnQuestions):
    def cases(self) -> Iterator[Case]:
        for record in self.source.records():
            facts = _facts(record, 0)
            groups = (facts["difficulty"], facts["category"])
            yield Case(record.id, partial(self._pose, record), groups, f"{len(record.channels)} series")

    def _pose(self, record: Record) -> Posed:
        facts = _facts(record, 0)
        question = replace(Question.of(self.example(record, 0)), options=facts["options"], lettered=True)
        return Posed([question], facts["options"][ord(facts["letter"]) - ord("A")])

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        (question,), (reply,) = posed.queries, predictions
        assert isinstance(question, Question)
        option = answers.chosen(reply if isinstance(reply, str) else None, question)
        return judged(option, option == posed.truth)


class _Template(NamedTuple):
    """What the training split holds for one template of questions."""

    training: Training
    shots: list[tuple[str, int, Record]]  # those that hash highest


class EcgQa(_OwnQuestions):
    split: Literal["validation", "test"] = "test"
    shots: int = Field(0, ge=0, le=64)

    @cached_property
    def _templates(self) -> dict[int, _Template]:
        templates: dict[int, _Template] = defaultdict(lambda: _Template(Training(), []))
        for record in self._records("train"):
            for number, question in enumerate(record.questions):
                training, shots = templates[_facts(record, number)["template_id"]]
                training.answers["; ".join(sorted(answers.members(question.answer) or ()))] += 1
                if self.shots:
                    keep = heapq.heappush if len(shots) < self.shots + _SPARE_SHOTS else heapq.heappushpop
                    keep(shots, (Dice(f"{record.id} {number}").name, number, record))
        return templates

    def dropped(self) -> dict[str, int]:
        return sum(
            (Counter(chunk.dropped) for chunk in self.chunks if chunk.facts["split"] == self.split), Counter[str]()
        )

    def _records(self, split: str) -> Iterator[Record]:
        chunks = (chunk for chunk in self.chunks if chunk.facts["split"] == split)
        return (record for chunk in chunks for record in self.source.records_of(chunk))

    def cases(self) -> Iterator[Case]:
        for record in self._records(self.split):
            for number in range(len(record.questions)):
                kind = _facts(record, number)["question_type"]
                yield Case(f"{record.id} {number}", partial(self._pose, record, number), [kind], kind, record.id)

    def _pose(self, record: Record, number: int) -> Posed:
        template = _facts(record, number)["template_id"]
        training, offered = self._templates[template]
        offered = [shot for shot in sorted(offered) if set(shot[2].entities).isdisjoint(record.entities)]
        if len(offered) < self.shots:
            raise UserError(f"the training split has {len(offered)} questions of template {template}. Lower --shots.")
        shots = [self.example(shot, at) for _, at, shot in Dice(f"{record.id} {number}").sample(offered, self.shots)]
        question = replace(Question.of(self.example(record, number)), shots=shots, training=training)
        return Posed([question], record.questions[number].answer)

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        given = answers.members(predictions[0] if isinstance(predictions[0], str) else None)
        return judged(given, given == answers.members(posed.truth))


def _facts(record: Record, number: int) -> dict[str, Any]:
    return dict(record.questions[number].facts or {})
