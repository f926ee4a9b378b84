"""The table option `events`: finds the series and the steps of each entry of an event log."""

import logging
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import Any, Self
from urllib.parse import unquote
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import Field, field_validator, model_validator

from tsllm.schemas.errors import UserError, excerpt, suggest
from tsllm.schemas.example import SPLITS, Split
from tsllm.schemas.options import Options
from tsllm.schemas.record import Event, Record
from tsllm.schemas.storage import locate
from tsllm.sources.base import Chunk
from tsllm.sources.file_sets import digest, naming, required
from tsllm.sources.table.event_log import Entry, Log, LogOptions, as_datetime, converted, read_log
from tsllm.sources.table.times import SECOND

logger = logging.getLogger("tsllm")

OUTSIDE = "events outside the table's times"
UNKNOWN = "events of series or channels that the table lacks"
_EVERYTHING = ("all", "*")


class EventOptions(Options):
    """The options of a table that has an event log beside it."""

    path: str
    events: str | None = Field(
        None,
        description="A file of logged events, for the task `event_qa`. Its columns are start, end and description, "
        "and optionally series and channel.",
    )
    event_options: LogOptions = Field(LogOptions(), description="How to read that file, where it is ambiguous.")

    @field_validator("events")
    @classmethod
    def _absolute_log(cls, path: str | None) -> str | None:
        return path and str(locate(path))

    @model_validator(mode="after")
    def _options_have_a_log(self) -> Self:
        if self.events is None and self.event_options != LogOptions():
            raise ValueError("`event_options` needs `events`, the file to read.")
        return self

    def with_log_digest(self, inputs: list[Chunk]) -> list[Chunk]:
        """Makes a build notice a change to the log. A log that lies among the tables is not one of them."""
        if self.events is None:
            return inputs
        file = required(locate(self.events), "the event log")
        with naming(file):
            own = {"log": digest([file])}
        tables = [chunk for chunk in inputs if locate(self.path) / (chunk.file or "") != file]
        if not tables:
            raise UserError(f"{self.path} holds no table beside the event log.")
        return [replace(chunk, facts=chunk.facts | own) for chunk in tables]

    def with_events(
        self, chunks: list[Chunk], read: Callable[[Chunk], Iterator[Record]], timezone: str | None
    ) -> list[Chunk]:
        """Reads the settled chunks once, and gives each the events of its records. `timezone` is the table's."""
        if self.events is None:
            return chunks
        timelines = [_Timeline(number, record) for number, chunk in enumerate(chunks) for record in read(chunk)]
        period = min(one.first for one in timelines), max(one.end for one in timelines)
        ids = [name for chunk in chunks for name in chunk.facts.get("spec", {}).get("id", ())]
        with naming(file := locate(self.events)):
            entries = read_log(file, self.event_options, list(dict.fromkeys(ids)), period)
            dropped = _place(entries, timelines, self.event_options.skip_unknown, timezone)
            if not any(one.events for one in timelines):
                first, last = (f"{as_datetime(tick):%Y-%m-%d %H:%M}" for tick in period)
                raise UserError(f"none of its events lies in its series' times, which run from {first} to {last}.")
        for reason, count in dropped.items():
            logger.warning(f"{self.events}: left out {count:,} {reason}.")
        events: list[dict[str, Any]] = [{} for _ in chunks]
        for one in timelines:
            if one.events:
                events[one.chunk][one.id] = sorted(one.events)
        # The events themselves replace the digest, so an edit rebuilds only the chunks that it concerns.
        chunks = [
            replace(
                chunk, facts={k: v for k, v in chunk.facts.items() if k != "log"} | ({"events": own} if own else {})
            )
            for chunk, own in zip(chunks, events, strict=True)
        ]
        return [replace(chunks[0], dropped=chunks[0].dropped | dropped), *chunks[1:]]


def events_of(chunk: Chunk, record: Record) -> tuple[Event, ...]:
    return tuple(Event(*fields) for fields in chunk.facts.get("events", {}).get(record.id, ()))


class _Timeline:
    """A record's names, times and splits, without its values."""

    def __init__(self, chunk: int, record: Record) -> None:
        if record.start is None:
            raise UserError(f"events: {record.id} has no dates, so no event can be placed in it. Set `time`.")
        self.chunk, self.id, self.events = chunk, record.id, set[Event]()
        self.length, self.spans = record.length, record.spans()
        self.is_utc, self.zone = record.start.tzinfo is not None, record.zone
        self.channels = {channel.name.casefold(): channel.name for channel in record.channels}
        steps = record.id.casefold().split("/")
        self.names = {unquote(name) for i, step in enumerate(steps) for name in (step, "/".join(steps[i:]))}
        self._clock = replace(record, channels=[])
        self.first, last = self._tick(0), self._tick(self.length - 1)
        self.end = 2 * last - self._tick(max(self.length - 2, 0))
        # Where the times are listed they may have gaps, and a step does not reach across one.
        is_listed = record.times is not None and self.length > 1
        self._reach = 1.5 * np.median(np.diff(np.asarray(record.times).view(np.int64))) if is_listed else np.inf

    def _tick(self, step: int) -> int:
        return round(self._clock.moment_at(step) * SECOND)

    def steps(self, start: int, end: int) -> range:
        """The steps whose periods hold any time from `start` to `end`."""
        if start >= self.end or end < self.first:
            return range(0)
        first, last = (bisect_right(range(self.length), tick, key=self._tick) - 1 for tick in (start, end))
        return range(first + (first < 0 or start - self._tick(first) > self._reach), last + 1)

    def split_at(self, step: int) -> Split:
        return next(span.split for span in self.spans if step < span.stop)


def _place(log: Log, timelines: Sequence[_Timeline], skip_unknown: bool, timezone: str | None) -> dict[str, int]:
    """Gives each timeline its events, and counts the entries that none takes."""
    by_name: dict[str, list[_Timeline]] = defaultdict(list)
    for one in timelines:
        for name in one.names | one.channels.keys():
            by_name[name].append(one)
    # A table of one series seldom says its name.
    named = {entry.series.casefold() for entry in log.entries if entry.series}
    if len(timelines) == len(named) == 1 and timelines[0].id.count("/") == 0:
        by_name[named.pop()] = list(timelines)
    dropped = Counter[str]()
    for entry in log.entries:
        series, channels = (_names(cell, by_name) for cell in (entry.series, entry.channel))
        if not skip_unknown and (unknown := [name for name in (*series, *channels) if name not in by_name]):
            raise UserError(
                f"row {entry.row}: the table has no series or column {excerpt(unknown[0])}. "
                f"{suggest(unknown[0], sorted(by_name))} Or set `skip_unknown` in `event_options`."
            )
        chosen = [{one for name in names for one in by_name.get(name, ())} for names in (series, channels) if names]
        concerned = set.intersection(*chosen) if chosen else set(timelines)
        places = {one: steps for one in concerned if (steps := one.steps(*_period(entry, log.utc, one, timezone)))}
        if not places:
            dropped[OUTSIDE if concerned else UNKNOWN] += 1
            continue
        # The earliest split that holds any of the event gets it, so no training step lies in a held-out event.
        split = min((one.split_at(steps.start) for one, steps in places.items()), key=SPLITS.index)
        for one, steps in places.items():
            own = tuple(name for key, name in one.channels.items() if key in (*series, *channels))
            one.events.add(Event(steps.start, steps.stop, entry.description, split, own, entry.end is None))
    return dict(dropped)


def _names(cell: str | None, known: dict[str, list[_Timeline]]) -> list[str]:
    """A cell may list several. None stands for all."""
    text = (cell or "").casefold()
    if text in known:
        return [text]
    return [] if text in _EVERYTHING else [name for part in re.split("[;,|\n]", text) if (name := part.strip())]


def _period(entry: Entry, is_utc: bool, timeline: _Timeline, timezone: str | None) -> tuple[int, int]:
    """The entry's start and end on the timeline's clock. Without an end, only the start is certain."""
    ticks = [entry.start, entry.start if entry.end is None else entry.end]
    if is_utc != timeline.is_utc:
        zone: tzinfo | None = ZoneInfo(timezone) if timezone else timeline.zone
        if zone is None:
            zoned, plain = ("log", "table") if is_utc else ("table", "log")
            raise UserError(
                f"the {zoned}'s times have a zone and the {plain}'s have none. Set the table's `timezone` to that of "
                f"the {plain}'s clock, such as UTC or Europe/Berlin."
            )
        ticks = [converted(tick, zone, to_local=is_utc) for tick in ticks]
    return ticks[0], max(ticks[0], timeline.end) if entry.is_ongoing else ticks[1]
