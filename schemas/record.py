"""What a source reads: the channels of one thing that was measured, and what is known about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import SPLITS, Floats, Message, Series, Split
from tsllm.schemas.frequency import Frequency

Role = Literal["target", "past_covariate", "future_covariate"]

ANOMALY = "anomaly"
SLEEP = "sleep"
UNLABELLED = "unlabelled"  # a segment of which nothing is known
SET_SEPARATOR = "; "  # between the members of an answer, some of which contain commas


@dataclass(slots=True, eq=False)
class Channel:
    """One variable of a record, as float64 values with NaN for gaps.

    An infinite value is not a measurement, so it becomes a gap and is counted in `infinite`.
    """

    name: str
    values: Floats
    unit: str | None = None
    role: Role = "target"
    derived: str | None = None  # how the reader changed the file's values
    categories: tuple[str, ...] = ()  # where the values are codes, the word for 0, for 1, and so on
    complete: bool = field(init=False)  # no value is missing
    infinite: int = field(init=False, default=0)

    def __post_init__(self) -> None:
        self.values = np.asarray(self.values, dtype=np.float64)
        self.complete = bool(np.count_nonzero(np.isfinite(self.values)) == self.values.size)  # quicker than `all`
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


class Segment(NamedTuple):
    """The steps from `start` up to, but not including, `stop` have this label."""

    start: int
    stop: int
    label: str


class Event(NamedTuple):
    """An entry of an event log, which covers the steps from `start` up to, but not including, `stop`."""

    start: int
    stop: int
    description: str
    split: Split  # the only one whose examples may show it
    channels: Sequence[str] = ()  # those that the log names
    is_open: bool = False  # the log gives no end, so it may have lasted longer


def anomalous_segments(anomalous: NDArray[np.bool_]) -> tuple[Segment, ...]:
    """Returns a segment for each run of true values in a mask."""
    edges = np.flatnonzero(np.diff(anomalous, prepend=False, append=False)).reshape(-1, 2)
    return tuple(Segment(start, stop, ANOMALY) for start, stop in edges.tolist())


class Question(NamedTuple):
    """A question about a record that comes with the dataset, and its answer."""

    text: str
    answer: str
    is_set: bool = False  # questions of this kind can have several answers, in no particular order
    facts: Mapping[str, Any] | None = None  # what a scorer needs


@dataclass(slots=True, eq=False)
class Record:
    """What a source yields: channels that start together, with their labels, texts and split.

    Either the whole record belongs to `split`, or `cuts` gives the steps at which validation and test begin.
    `start` and `freq` can be given as text, such as `2024-05-01T06:00` and `15min`.
    """

    id: str  # unique within the source
    dataset: str
    channels: list[Channel]  # they start together, and their names differ
    split: Split | None = None
    cuts: tuple[int, int] | None = None
    start: datetime | None = None
    freq: Frequency | None = None
    times: NDArray[np.datetime64] | None = None  # only where start and freq do not give them
    zone: tzinfo | None = None  # the local clock, where `start` and `times` are in UTC
    counter: Floats | None = None  # each step's number, where a table counts its steps and has no dates
    static: dict[str, float | str] = field(default_factory=dict)  # covariates that hold for the whole record
    entities: tuple[str, ...] = ()  # the id, unless the source knows better
    local_entities: bool = False  # they are only ids, so the same name in another source is something else
    item: str | None = None  # what a prompt may call it
    description: str | None = None
    labels: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()  # every label of the dataset
    multi_label: bool = False  # a case of this dataset can have several labels
    segments: tuple[Segment, ...] = ()  # in order, and without overlap
    segment_label: str | None = None  # the label that was annotated, which all other steps are known to lack
    events: tuple[Event, ...] = ()  # in order of their start; they may overlap
    texts: tuple[tuple[int, str], ...] = ()  # the first step at which it is known, and the text
    text_dates: tuple[str, ...] = ()  # when each text was written, where its step does not say
    questions: tuple[Question, ...] = ()
    attributes: dict[str, str] = field(default_factory=dict)  # such as age; prompts show them, so never a label
    report: str | None = None  # states the labels, so no classification prompt may show it
    messages: tuple[Message, ...] = ()  # a ready-made conversation, whose series parts index `channels`
    facts: dict[str, Any] = field(default_factory=dict)  # true properties, which may state the labels
    dropped: dict[str, int] = field(default_factory=dict)  # what the reader left out of this record, by reason

    def __post_init__(self) -> None:
        self.entities = self.entities or (self.id,)
        start: object = self.start
        freq: object = self.freq
        if isinstance(start, str):
            try:
                self.start = datetime.fromisoformat(start)
            except ValueError:
                raise UserError(f"record {self.id!r}: the start {start!r} is not an ISO 8601 time.") from None
        if isinstance(freq, str):
            self.freq = Frequency.parse(freq)

    @property
    def length(self) -> int:
        return max((len(channel.values) for channel in self.channels), default=0)

    def spans(self) -> list[Span]:
        """Returns the range of steps of each split that the record has."""
        if self.split:
            return [Span(self.split, 0, self.length)]
        if self.cuts is None:
            raise ValueError(f"record {self.id!r} has neither a split nor cuts")
        edges = (0, *self.cuts, self.length)
        return [Span(split, edges[i], edges[i + 1]) for i, split in enumerate(SPLITS) if edges[i] < edges[i + 1]]

    def time_at(self, step: int) -> str | None:
        """Returns the time of a step in ISO 8601, or None if the record has no dates."""
        start = self.start
        if self.times is not None:
            time: datetime = self.times[step].item().replace(tzinfo=start and start.tzinfo)
            return time.isoformat()
        if start and self.freq and step:
            return self.freq.iso_times(start)(step)
        return start.isoformat() if start and not step else None

    @property
    def training_steps(self) -> int:
        if self.split:
            return self.length if self.split == "train" else 0
        return self.cuts[0] if self.cuts else 0

    def moment_at(self, step: int) -> float:
        """Puts the steps of a table's series in one order: seconds since 1970, or the table's counter, or the step."""
        if time := self.time_at(step):
            parsed = datetime.fromisoformat(time)
            return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
        return step if self.counter is None else float(self.counter[step])

    def until(self, stop: int) -> "Record":
        """A copy that holds no value, time, text, event or labelled segment from step `stop` on."""
        texts = tuple(text for text in self.texts if text[0] < stop)
        return replace(
            self,
            channels=[replace(channel, values=channel.values[:stop]) for channel in self.channels],
            cuts=self.cuts and (min(self.cuts[0], stop), min(self.cuts[1], stop)),
            times=None if self.times is None else self.times[:stop],
            counter=None if self.counter is None else self.counter[:stop],
            texts=texts,
            text_dates=self.text_dates[: len(texts)],
            segments=tuple(one._replace(stop=min(one.stop, stop)) for one in self.segments if one.start < stop),
            events=tuple(one._replace(stop=min(one.stop, stop)) for one in self.events if one.start < stop),
        )

    def window(self, channel: Channel, start: int = 0, stop: int | None = None) -> Series:
        """Returns steps `start` to `stop` of a channel, as a series that names this record and its offset."""
        freq = self.freq.code(self.start) if self.freq else None
        values = channel.values[start:stop]
        return Series(channel.name, values, self.time_at(start), freq, channel.unit, self.id, start, channel.derived)

    def to_json(self) -> dict[str, Any]:
        """Returns the record as `tsllm read` prints it."""
        optional = {
            "cuts": self.cuts and dict(zip(SPLITS[1:], self.cuts, strict=True)),
            "covariates": {c.name: c.role.removesuffix("_covariate") for c in self.channels if c.role != "target"},
            "static": self.static,
            "times": self.times is not None and [self.time_at(step) for step in range(len(self.times))],
            "item": self.item,
            "description": self.description,
            "classes": list(self.classes),
            "texts": [
                {"offset": step, "text": text} | ({"date": self.text_dates[i]} if self.text_dates else {})
                for i, (step, text) in enumerate(self.texts)
            ],
            "multi_label": self.multi_label,
            "segment_label": self.segment_label,
            "segments": [segment._asdict() for segment in self.segments],
            "events": [event._asdict() for event in self.events],
            "questions": [{"question": q.text, "answer": q.answer, **(q.facts or {})} for q in self.questions],
            "attributes": self.attributes,
            "report": self.report,
            "messages": [{"role": role, "parts": list(parts)} for role, parts in self.messages],
            "facts": self.facts,
            "dropped": self.dropped,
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
