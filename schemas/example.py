"""One row of a shard: a conversation of text and series."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.corpus_format import SPLITS as SPLITS
from tsllm.schemas.corpus_format import Split as Split

Floats = NDArray[np.float64]
Size = TypeVar("Size", int, NDArray[np.int64])

POINTS_PER_TOKEN = 32


def series_tokens(points: Size) -> Size:
    """Returns the number of tokens that a series of this many points counts as."""
    return -(-points // POINTS_PER_TOKEN)


@dataclass(slots=True, eq=False)
class Series:
    """A stretch of one channel, in raw values, with NaN where a value is missing."""

    name: str
    values: Floats
    start: str | None = None  # ISO 8601
    freq: str | None = None
    unit: str | None = None
    record: str | None = None
    offset: int = 0
    derived: str | None = None  # how the values differ from the source's
    scale_from: int | None = None  # the input series whose scale this target shares

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def changed(self, values: Floats, how: str) -> "Series":
        return replace(self, values=values, derived=f"{self.derived}; {how}" if self.derived else how)

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return fields | {"values": [value if value == value else None for value in self.values.tolist()]}


class Message(NamedTuple):
    """One turn of a conversation. The role is `system`, `user` or `assistant`."""

    role: str
    parts: Sequence[str | int]  # text, or an index into the example's series


@dataclass(slots=True, eq=False)
class Example:
    """A conversation of text and series, which is one row of a shard.

    A message refers to a series by its index in `series`. A task sets `messages`, `series`, `task` and `meta`, which
    holds JSON values such as the wording's name and the citations. The build fills in the other fields.
    """

    messages: list[Message]
    series: list[Series]
    task: str = ""
    id: str = ""
    dataset: str = ""
    entities: Sequence[str] = ()
    meta: dict[str, Any] = field(default_factory=dict)
    text_tokens: int = 0
    series_tokens: int = 0
    response_tokens: int = 0


def response_series(example: Example) -> list[int]:
    """Returns the indexes of the series in the last message, if it is the assistant's."""
    role, parts = example.messages[-1]
    return [part for part in parts if isinstance(part, int)] if role == "assistant" else []


def answer_turn(example: Example) -> int | None:
    """The message that `meta` is about: the first answer after those turns that are worked examples."""
    if response_series(example):
        return len(example.messages) - 1
    answers = [turn for turn, (role, _) in enumerate(example.messages) if role == "assistant"]
    shots = example.meta.get("shots")  # a classification lists its shots, and shows them inside the question
    return next(iter(answers[shots if isinstance(shots, int) else 0 :]), None)


def with_shots(prompt: Example, shots: Sequence[Example]) -> Example:
    """Puts answered examples before `prompt`, as earlier turns of its conversation."""
    messages: list[Message] = []
    series: list[Series] = []
    for example in [*shots, prompt]:
        first = len(series)
        for role, parts in example.messages:
            messages.append(Message(role, [part if isinstance(part, str) else first + part for part in parts]))
        series += [s if s.scale_from is None else replace(s, scale_from=first + s.scale_from) for s in example.series]
    return replace(prompt, messages=messages, series=series)


def blanked(example: Example) -> Example:
    """Returns a copy for a model to fill in.

    The response's values are zeros, and `meta` is left out because it may state them.
    """
    wanted = response_series(example)
    series = [replace(s, values=np.zeros(len(s.values))) if i in wanted else s for i, s in enumerate(example.series)]
    return Example(example.messages, series, example.task, dataset=example.dataset)
