"""What a model is asked, and what it gives back. No query that asks for an answer holds that answer."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from tsllm.model.config import QUANTILES
from tsllm.model.forecasts import Estimate as Estimate
from tsllm.schemas.example import Example, Floats, answer_turn, blanked, response_series
from tsllm.schemas.record import Record

LEVELS = np.array(QUANTILES)


@dataclass(eq=False)
class Training:
    """The training answers and cases that a baseline may learn from."""

    answers: Counter[str] = field(default_factory=Counter)
    cases: list[tuple[Sequence[Floats], str]] = field(default_factory=list)  # the channels, and the answer


@dataclass(frozen=True, eq=False)
class Question:
    """Asks for an answer in text."""

    prompt: Example
    options: Sequence[str] = ()  # the answer is one of these, if there are any
    lettered: bool = False  # the prompt lists them as A, B, ...
    reasoned: bool = False  # the prompt asks for reasons before the answer
    weighed: bool = False  # a model that can tell how likely each option is replies with a `Choice`
    own: int = 0  # how many of the prompt's first series the question is about; the rest are labelled cases
    shots: Sequence[Example] = ()  # earlier turns, with their answers
    training: Callable[[], Training] = Training  # a function, since only a baseline needs it read

    @classmethod
    def of(cls, example: Example) -> Self:
        """The first question of a conversation, with any worked examples before it."""
        asked = answer_turn(example)
        shown = sum(isinstance(part, int) for _, parts in example.messages[:asked] for part in parts)
        labelled = len(example.meta.get("shots") or ()) if example.task == "classification" else 0
        prompt = Example(example.messages[:asked], example.series, example.task)
        return cls(prompt, own=shown // (1 + labelled))


@dataclass(frozen=True, eq=False)
class SeriesQuery:
    """Asks for the series in the response of an example."""

    prompt: Example  # ends with the response, whose series are zeros of the right length
    shots: Sequence[Example] = ()

    @classmethod
    def of(cls, example: Example) -> Self:
        return cls(blanked(example))

    @property
    def wanted(self) -> list[int]:
        """The number of steps of each series that is asked for."""
        return [len(self.prompt.series[index].values) for index in response_series(self.prompt)]


@dataclass(frozen=True, eq=False)
class Continuation(SeriesQuery):
    """Asks for the future of series. A predictor needs only `histories`, `season` and `wanted`."""

    histories: Sequence[Floats] = ()  # whole, where the prompt may show only their end
    season: int = 1
    normal_intervals: bool = True  # whether this benchmark's own naive baselines have intervals
    context: int | None = None  # how many of the last steps a model may see, if not all


@dataclass(frozen=True, eq=False, kw_only=True)
class Rolling(Continuation):
    """One of many windows of a series, for all of which a baseline is fitted once."""

    training: Record  # the series' training split


@dataclass(frozen=True, eq=False)
class Restoration(SeriesQuery):
    """Asks for the prompt's own series, as they should have been."""


@dataclass(frozen=True, eq=False)
class Passage:
    """Asks how likely the text of a document or of the responses is."""

    prompt: Example


class Surprise(NamedTuple):
    """The answer to a `Passage`: the summed negative log-likelihood of its tokens."""

    nats: float
    tokens: int
    backbone_nats: float | None = None  # of the language model that the training started from


class Choice(NamedTuple):
    """The answer to a `Question` that is `weighed`: the reply, and how likely each option is."""

    reply: str
    log_probabilities: list[float]  # of each option, given that the reply is one of them


Query = Question | SeriesQuery | Passage
Prediction = str | Choice | list[Estimate] | Surprise | None
"""None where the model gave nothing that can be marked."""
