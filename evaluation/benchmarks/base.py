"""What every benchmark provides."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from tsllm import pipelines
from tsllm.analysis.scored import Search
from tsllm.evaluation.metrics import Marks as Marks
from tsllm.evaluation.metrics import Metric
from tsllm.evaluation.queries import Estimate, Prediction, Query
from tsllm.evaluation.scores import Result
from tsllm.pipelines.tasks import Kit
from tsllm.schemas.checkpoint import TrainedCorpus
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.example import Floats
from tsllm.schemas.options import Options
from tsllm.schemas.record import Record
from tsllm.schemas.storage import PathLike
from tsllm.sources import Chunk, Source, source_class
from tsllm.templates.wordings import builtin_wording

UNSCORED = "unscored"  # the only mark of a case that no metric can use, with the reason as its value
UNPARSABLE = {"unparsable": Metric("unparsable", "asked", "share")}
ACCURACY = Metric("right", "questions", "share")
COVERAGE = Metric("covered", "bounded", "score")
DETECTION = {
    "f1": Metric("hits", "mean", "score"),
    "precision": Metric("hits", "flagged", "score"),
    "recall": Metric("hits", "present", "score"),
}

_ANY_LENGTH = 1 << 30


class Posed(NamedTuple):
    """The queries of one case, and the truth that their answers are marked against."""

    queries: Sequence[Query]
    truth: Any  # all that `mark` needs; a model never sees it


@dataclass(frozen=True, slots=True)
class Case:
    """One item of a benchmark, whose prompts are built only when it is scored."""

    id: str
    pose: Callable[[], Posed]  # not called for a case that a limit leaves out
    groups: Sequence[str] = ()  # the keys of a result's `by` that it counts towards
    stratum: str = ""  # the group within which cases are sampled, swapped and resampled
    unit: str = ""  # cases that share one are not independent, so an interval counts them as one
    overlaps: bool = False  # it may share steps with others of its unit, so single cases cannot give an interval
    calibrates: bool = False  # not scored, and never left out by a limit


class Benchmark(Options):
    """The base of all benchmarks. A subclass lists its cases, marks each prediction and names its metrics."""

    source_kind: ClassVar[str | None] = None  # the source that reads `data`, unless it has the benchmark's name
    baselines: ClassVar[tuple[str, ...]]
    metrics: ClassVar[Mapping[str, Metric]]
    headline: ClassVar[tuple[str, ...]]  # the metrics of the printed table
    asks_questions: ClassVar[bool] = False
    is_mixed: ClassVar[bool] = False  # a baseline is scored on the kinds of case that it can do
    trains_on_earlier_steps: ClassVar[bool] = False  # training on the tested series' past is no overlap

    name: str = Field(exclude=True)
    data: str = Field(exclude=True)
    reader: dict[str, Any] = Field(default_factory=dict, exclude=True)  # options of the source

    @classmethod
    def of(cls, name: str, data: str, options: Mapping[str, Any]) -> Self:
        """Creates the benchmark. Options that are not its own go to its source."""
        known = cls.model_fields.keys() - Benchmark.model_fields.keys()
        offered = known | cls.reader_options(name)
        if unknown := [key for key in options if key not in offered]:
            raise UserError(f"{name} has no option {unknown[0]!r}. {suggest(unknown[0], sorted(offered))}")
        own = {key: value for key, value in options.items() if key in known}
        rest = {key: value for key, value in options.items() if key not in known}
        return cls.parse(own | {"name": name, "data": data, "reader": rest}, name)

    @classmethod
    def reader_options(cls, name: str) -> set[str]:
        return source_class(cls.source_kind or name).model_fields.keys() - {"path", "split", "train_on_test"}

    @cached_property
    def source(self) -> Source:
        return source_class(self.source_kind or self.name).parse(self.reader | {"path": self.data}, self.name)

    @cached_property
    def chunks(self) -> list[Chunk]:
        return self.source.chunks()

    @property
    def is_confidential(self) -> bool:
        return self.source.provenance().credentialed

    @property
    def holdout(self) -> dict[str, Any] | None:
        """The test data, as a recipe would name it."""
        return {"kind": self.source_kind or self.name, "path": self.data, **self.reader}

    def datasets(self) -> set[str]:
        return {chunk.dataset for chunk in self.source.inputs()}

    def dropped(self) -> dict[str, int]:
        return {}

    def search(self, corpus: PathLike) -> Search:
        """Where the corpus's training and validation shards hold the test data."""
        assert self.holdout is not None
        return Search(pipelines.audit(corpus, [self.holdout]))

    def holds(self, corpus: TrainedCorpus) -> bool:
        """Whether `data` is this very corpus, and is small enough to be searched without being asked."""
        return False

    @abstractmethod
    def cases(self) -> Iterator[Case]:
        """Yields the cases. It is called twice, to count and to score, and must give the same cases each time."""

    @abstractmethod
    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        """Scores one case, given a prediction for each of its queries. The result must be JSON values."""

    def settle(self, marks: list[Marks]) -> list[Marks]:
        """Decides what depends on several cases, such as a threshold. The order is that of `cases`."""
        return marks

    def files(self, result: Result, is_pretrained: bool) -> dict[str, str]:
        """The name and text of each further file that a complete run writes."""
        return {}


def kit_with(prompt: str, wording: str | None, shots: Mapping[str, Sequence[Record]] | None = None) -> Kit:
    """Returns a task kit that words every case in one way: by default, the first wording of the template."""
    return Kit({prompt: [builtin_wording(prompt, wording)]}, _ANY_LENGTH, shots or {})


def judged(answer: object, right: bool) -> Marks:
    """Returns the marks of a right or wrong answer. `answer` is None if none could be read from the reply."""
    return {"questions": 1, "right": int(answer is not None and right), "asked": 1, "unparsable": int(answer is None)}


def covered(truth: Floats, estimate: Estimate) -> Marks:
    """For `COVERAGE`: how many true values lie within the 10-90% interval. A point forecast has none."""
    if estimate.quantiles is None or np.isnan(truth).all():
        return {}
    inside = (estimate.quantiles[:, 0] <= truth) & (truth <= estimate.quantiles[:, -1])
    return {"covered": int(inside.sum()), "bounded": int(np.count_nonzero(~np.isnan(truth)))}


def detected(hits: int, flagged: int, present: int, prefix: str = "") -> Marks:
    """For `DETECTION`: how many steps or labels are rightly flagged, flagged at all, and truly there."""
    counts = {"hits": hits, "flagged": flagged, "present": present, "mean": (flagged + present) / 2}
    return {prefix + name: float(count) for name, count in counts.items()}
