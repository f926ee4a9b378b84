"""What a source reads: the channels of one thing that was measured, and what is known about it."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import SPLITS, Floats, Message, Series, Split
from tsllm.schemas.frequency import Frequency

Role = Literal["target", "past_covariate", "future_covariate"]


@dataclass(slots=True, eq=False)
class Channel:
    """Values in float64. An infinite value is no measurement, so it becomes a gap and is counted."""

    name: str
    values: Floats
    unit: str | None = None
    role: Role = "target"
    complete: bool = field(init=False)  # no value is missing
    infinite: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self.values = np.asarray(self.values, dtype=np.float64)
        self.complete = bool(np.isfinite(self.values).all())
        if not self.complete:
            infinite = np.isinf(self.values)
            self.infinite = int(infinite.sum())
            if self.infinite:
                self.values = np.where(infinite, np.nan, self.values)


class Span(NamedTuple):
    """The steps `start` to `stop` of a record, which belong to one split."""

    split: Split
    start: int
    stop: int


@dataclass(slots=True, eq=False)
class Record:
    """Either the whole record belongs to `split`, or `cuts` gives the steps at which validation and test begin."""

    id: str  # unique within the source
    dataset: str
    channels: list[Channel]  # they start together, and their names differ
    split: Split | None = None
    cuts: tuple[int, int] | None = None
    start: datetime | None = None
    freq: Frequency | None = None
    times: NDArray[np.datetime64] | None = None  # only where start and freq do not give them
    entities: tuple[str, ...] = ()  # the id, unless the source knows better
    item: str | None = None  # what a prompt may call it
    description: str | None = None
    labels: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()  # every label of the dataset
    texts: tuple[tuple[int, str], ...] = ()  # step, text
    questions: tuple[tuple[str, str], ...] = ()  # question, answer
    attributes: dict[str, str] = field(default_factory=dict)  # such as age; a prompt may say them, so no label
    report: str | None = None  # states the labels, so no classification prompt may show it
    messages: tuple[Message, ...] = ()  # a ready-made conversation, whose series parts index `channels`
    facts: dict[str, Any] = field(default_factory=dict)  # true properties, for generated series

    def __post_init__(self) -> None:
        self.entities = self.entities or (self.id,)

    @property
    def length(self) -> int:
        return max((len(channel.values) for channel in self.channels), default=0)

    def spans(self) -> list[Span]:
        if self.split:
            return [Span(self.split, 0, self.length)]
        if self.cuts is None:
            raise ValueError(f"record {self.id!r} has neither a split nor cuts")
        edges = (0, *self.cuts, self.length)
        return [Span(split, edges[i], edges[i + 1]) for i, split in enumerate(SPLITS) if edges[i] < edges[i + 1]]

    def time_at(self, step: int) -> str | None:
        time = self.start
        if self.times is not None:
            time = self.times[step].item().replace(tzinfo=time and time.tzinfo)
        elif time and step:
            time = self.freq.advance(time, step) if self.freq else None
        return time.isoformat() if time else None

    def window(self, channel: Channel, start: int = 0, stop: int | None = None) -> Series:
        """Steps `start` to `stop` of a channel, with the way back to this record."""
        freq = self.freq.code(self.start) if self.freq else None
        values = channel.values[start:stop]
        return Series(channel.name, values, self.time_at(start), freq, channel.unit, self.id, start)

    def to_json(self) -> dict[str, Any]:
        """What `tsllm read` prints."""
        optional = {
            "cuts": self.cuts and dict(zip(SPLITS[1:], self.cuts, strict=True)),
            "covariates": {c.name: c.role.removesuffix("_covariate") for c in self.channels if c.role != "target"},
            "times": self.times is not None and [self.time_at(step) for step in range(len(self.times))],
            "item": self.item,
            "description": self.description,
            "classes": list(self.classes),
            "texts": [{"offset": step, "text": text} for step, text in self.texts],
            "questions": [{"question": question, "answer": answer} for question, answer in self.questions],
            "attributes": self.attributes,
            "report": self.report,
            "messages": [{"role": role, "parts": list(parts)} for role, parts in self.messages],
            "facts": self.facts,
        }
        return {
            "id": self.id,
            "dataset": self.dataset,
            "split": self.split,
            "labels": list(self.labels),
            "entities": list(self.entities),
            **{key: value for key, value in optional.items() if value},
            "series": [self.window(channel).to_json() for channel in self.channels],
        }
