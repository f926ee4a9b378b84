"""The benchmarks that bring their own questions."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field

from tsllm.evaluation import answers
from tsllm.evaluation.benchmarks.base import ACCURACY, UNPARSABLE, Benchmark, Case, Marks, Posed, judged, kit_with
from tsllm.evaluation.metrics import Metric
from tsllm.evaluation.queries import Choice, Prediction, Question, Training
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.qa import Questions
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example
from tsllm.schemas.record import Record

_SPARE_SHOTS = 8  # so that questions of one template do not all get the same ones


class _OwnQuestions(Benchmark):
    baselines = ("majority",)
    metrics: ClassVar = {"accuracy": ACCURACY} | UNPARSABLE
    headline: ClassVar[tuple[str, ...]] = ("accuracy",)
    asks_questions = True

    template: str | None = Field(None, description="The name of the prompt's wording.")

    def example(self, record: Record, number: int) -> Example:
        task, (span,) = Questions(), record.spans()
        (group,) = task.candidates(record, span)
        return task.make(record, span, group, number, Dice(record.id), kit_with("qa", self.template))

    def pose_choice(self, record: Record, number: int, weighed: bool = False) -> Posed:
        """For a question whose facts give its `options` and the right one's `letter`."""
        facts, question = _facts(record, number), Question.of(self.example(record, number))
        question = replace(question, options=facts["options"], lettered=True, weighed=weighed)
        return Posed([question], facts["options"][ord(facts["letter"]) - ord("A")])


class TimeSeriesExam(_OwnQuestions):
    """Asks the multiple-choice questions of TimeSeriesExam.

    The publisher's definitions of concepts are not in the data, and are never shown. Unlike the publisher's default
    scorer, this one gives nothing for a reply that repeats all options.
    """

    def cases(self) -> Iterator[Case]:
        for record in self.source.records():
            facts = _facts(record, 0)
            groups = (facts["difficulty"], facts["category"])
            yield Case(record.id, partial(self.pose_choice, record, 0), groups, f"{len(record.channels)} series")

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        (question,), (reply,) = posed.queries, predictions
        assert isinstance(question, Question)
        option = answers.chosen(reply if isinstance(reply, str) else None, question)
        return judged(option, option == posed.truth)


class Truce(_OwnQuestions):
    """Asks which of four captions a person wrote for a series of 12 steps.

    Four series share the same options, so the text alone gives exactly 25%. Captions are noisy, so 100% is out of
    reach. `likelihood` is the mean probability of the right option, and `log_loss` the mean of its negative logarithm
    (1.386 for guessing). Both are of the whole reply, so a model that cannot copy an option has a high `log_loss`.
    """

    metrics: ClassVar = {
        "accuracy": ACCURACY,
        "likelihood": Metric("probability", "questions", "score"),
        "log_loss": Metric("nats", "weighed"),
    } | UNPARSABLE
    headline = ("accuracy", "likelihood")

    split: Literal["validation", "test"] = Field("test", description="The split to score.")

    @cached_property
    def _records(self) -> list[Record]:
        if not (chunks := [chunk for chunk in self.chunks if chunk.facts["split"] == self.split]):
            raise UserError(f"{self.data} has no {self.split} file. Run `tsllm fetch truce`, or give another --split.")
        return [record for chunk in chunks for record in self.source.records_of(chunk)]

    def dropped(self) -> dict[str, int]:
        return sum((Counter(record.dropped) for record in self._records), Counter[str]())

    def cases(self) -> Iterator[Case]:
        for record in self._records:
            kind = record.dataset.removeprefix("truce/")
            for number in range(len(record.questions)):
                pose = partial(self.pose_choice, record, number, weighed=True)
                yield Case(f"{record.id} {number}", pose, [kind], kind, record.id)

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        """A model that only names an option has put all of its probability on that one."""
        (question,), (prediction,) = posed.queries, predictions
        assert isinstance(question, Question)
        reply = prediction.reply if isinstance(prediction, Choice) else prediction
        option = answers.chosen(reply if isinstance(reply, str) else None, question)
        marks = judged(option, option == posed.truth)
        if not isinstance(prediction, Choice):
            return marks | {"probability": marks["right"]}
        nats = -prediction.log_probabilities[question.options.index(posed.truth)]
        return marks | {"probability": math.exp(-nats), "nats": nats, "weighed": 1}


class _Template(NamedTuple):
    """What the training split holds for one template of questions."""

    training: Training
    shots: list[tuple[str, int, Record]]  # those that hash highest


class EcgQa(_OwnQuestions):
    """Asks the questions of ECG-QA, and compares answers as sets.

    Shots are training questions of the same template about other patients.
    """

    split: Literal["validation", "test"] = Field("test", description="The split to score.")
    shots: int = Field(0, ge=0, le=64, description="Answered examples shown before each case.")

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
        question = replace(Question.of(self.example(record, number)), shots=shots, training=lambda: training)
        return Posed([question], record.questions[number].answer)

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        given = answers.members(predictions[0] if isinstance(predictions[0], str) else None)
        return judged(given, given == answers.members(posed.truth))


def _facts(record: Record, number: int) -> dict[str, Any]:
    return dict(record.questions[number].facts or {})
