"""A finished example as a record, so that a build can sample it and compare it with other data."""

from dataclasses import dataclass
from typing import Any

from tsllm.analysis.scored import RecordName, held_entities, record_of, scored_series
from tsllm.analysis.stretches import SeriesId, join, windows_of
from tsllm.schemas.example import Example, Split
from tsllm.schemas.record import Channel, Record

LEAK = "holds validation or test data of a corpus"


@dataclass(slots=True, eq=False, kw_only=True)
class StoredRecord(Record):
    """A finished example of a corpus, wrapped as a record.

    Its channels are the example's windows, with each history joined to its target, and only the leak checks read them.
    """

    example: Example
    origins: tuple[tuple[RecordName, int], ...] = ()  # the source's record and first step of each channel
    leaks: bool = False  # it holds what another corpus scores, so a task counts it and leaves it out
    scored_from: tuple[int, ...] = ()  # outside training: the first scored step of each channel, or its length

    def to_json(self) -> dict[str, Any]:
        example = self.example
        return Record.to_json(self) | {
            "task": example.task,
            "entities": list(example.entities),
            "meta": example.meta,
            "series": [series.to_json() for series in example.series],
        }


def stored_record(name: str, example: Example, split: Split) -> StoredRecord:
    """Wraps an example as a record that says which steps are scored, since a test forecast's history may be trained
    on.
    """
    windows = windows_of(example, "")
    stretches = [stretch for batch in join(windows) for stretch in batch]
    channels = [Channel(one.series.channel, one.values) for one in stretches]
    entities, scored_from = tuple(example.entities), []
    if split != "train":
        firsts: dict[SeriesId, int] = {}
        for window in sorted((windows[number] for number in scored_series(example)), key=lambda one: -one.offset):
            firsts[window.series] = window.offset
        for channel, one in zip(channels, stretches, strict=True):
            scored_from.append(min(max(firsts.get(one.series, one.stop) - one.offset, 0), len(one.values)))
            if scored_from[-1] == len(one.values):
                channel.role = "past_covariate"
        entities = tuple(held_entities(example))
    return StoredRecord(
        name,
        example.dataset,
        channels,
        split,
        entities=entities,
        messages=tuple(example.messages),
        example=example,
        origins=tuple((record_of(one.series), one.offset) for one in stretches),
        scored_from=tuple(scored_from),
    )
