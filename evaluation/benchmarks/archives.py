"""The UCR and UEA archives: accuracy on each dataset's official test split."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import ClassVar

from pydantic import Field

from tsllm.evaluation import answers
from tsllm.evaluation.benchmarks.base import ACCURACY, UNPARSABLE, Benchmark, Case, Marks, Posed, judged, kit_with
from tsllm.evaluation.queries import Prediction, Question, Training
from tsllm.model.forecasts import require_moderate
from tsllm.pipelines.tasks import Candidates, Dice, Drop, Kit
from tsllm.pipelines.tasks.classification import Classification
from tsllm.pipelines.tasks.shots import POOL_SIZE
from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Record


class Archive(Benchmark):
    """Classifies the test cases of the UCR or UEA archive. Shots are training cases of each class in turn."""

    baselines = ("nearest_neighbour", "majority")
    # Each dataset counts the same, however many cases it has.
    metrics: ClassVar = {
        "accuracy": replace(ACCURACY, average="mean"),
        "median_accuracy": replace(ACCURACY, average="median"),
    } | UNPARSABLE
    headline = ("accuracy", "median_accuracy")
    asks_questions = True

    shots: int = Field(0, ge=0, le=64, description="Answered examples shown before each case.")
    template: str | None = Field(None, description="The name of the prompt's wording.")

    def cases(self) -> Iterator[Case]:
        """The source gives a dataset's training cases before its test cases."""
        for dataset, records in groupby(self.source.records(), lambda record: record.dataset):
            training, by_class, kit = Training(), defaultdict(list), None
            for record in records:
                if not record.labels:
                    raise UserError(f"{record.id} has no class. Leave its dataset out with -o exclude={dataset}.")
                if record.split == "train":
                    for channel in record.channels:
                        require_moderate(channel.values, record.id)
                    training.answers[record.labels[0]] += 1
                    training.cases.append(([channel.values for channel in record.channels], record.labels[0]))
                    by_class[record.labels[0]].append(record)
                    continue
                if kit is None:
                    pools = {label: Dice(label).sample(own, POOL_SIZE) for label, own in by_class.items()}
                    kit = kit_with("classification", self.template, pools)
                yield Case(record.id, partial(self._pose, record, training, kit), [dataset], dataset)

    def _pose(self, record: Record, training: Training, kit: Kit) -> Posed:
        task, (span,) = Classification(shots=(self.shots, self.shots)), record.spans()
        try:
            example = task.make(record, span, Candidates(range(1), 1, 0), 0, Dice(record.id), kit)
        except Drop as reason:
            raise UserError(f"{record.dataset} has {reason}. Lower --shots.") from reason
        question = replace(Question.of(example), options=record.classes, training=lambda: training)
        return Posed([question], record.labels[0])

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        (question,), (reply,) = posed.queries, predictions
        assert isinstance(question, Question)
        label = answers.chosen(reply if isinstance(reply, str) else None, question)
        return judged(label, label == posed.truth)
