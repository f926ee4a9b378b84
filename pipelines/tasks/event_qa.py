"""Questions on a table's logged events: what happened at a time, when something happened, and in which metric."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from tsllm.analysis.clock import MONTH_NAMES
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance
from tsllm.pipelines.tasks.windows import TOO_MANY_GAPS, observed, targets
from tsllm.schemas.example import Example, Series
from tsllm.schemas.frequency import MICROSECONDS, MONTHS
from tsllm.schemas.manifest import Prompting
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import SET_SEPARATOR, Event, Record, Span
from tsllm.templates.events import EVENT_FIELDS, EVENT_WINDOW, event_fields, local_time
from tsllm.templates.phrasebook import phrasebook
from tsllm.templates.phrases import Composer
from tsllm.templates.wordings import Wording

NOTHING = "Nothing happened."
NO_CHANNEL = "None"

_FORM_WEIGHTS = {"what": 3, "when": 1, "channel": 1}
_MOST_WINDOWS = 5000  # for one event
_MARGIN = 4  # steps; a logged time is seldom exact, so those next to an event are not called quiet
_LEAST_STEPS = 16
_TRIES = 24
_DAY = timedelta(days=1)


class _Window(NamedTuple):
    start: int
    stop: int
    asked: int


class EventQa(Task):
    """Asks about the events of a table's log, which the table option `events` names.

    Each event gives windows that ask about it, and quiet ones from the same series and split.
    """

    forms: Annotated[Names, among(_FORM_WEIGHTS)] = Field(
        tuple(_FORM_WEIGHTS), description="What is asked: `what` happened at a time, `when`, and in which `channel`."
    )
    windows: int = Field(
        100, ge=1, le=_MOST_WINDOWS, description="Examples for each event, unless the part sets `examples`."
    )
    quiet: float = Field(0.4, ge=0, le=1, description="The share of examples that ask about a time with no event.")
    length: Annotated[Range, at_least(_LEAST_STEPS)] = Field(EVENT_WINDOW, description="The steps of a window.")
    channels: int = Field(16, ge=1, description="The most channels to show. Those that the log names come first.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"event_qa": EVENT_FIELDS}

    def prompting(self, wordings: Mapping[str, Sequence[Wording]]) -> Prompting:
        steps = round((self.length[0] * self.length[1]) ** 0.5)  # lengths are drawn on a log scale
        return super().prompting(wordings).model_copy(update={"steps": steps})

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        channels = targets(record)
        points = sum(self.length) // 2 * min(len(channels), self.channels)
        groups = [
            Candidates(range(number * _MOST_WINDOWS, (number + 1) * _MOST_WINDOWS), self.windows, points, channels)
            for number, event in enumerate(record.events)
            if event.split == span.split and event.start < span.stop and span.start < event.stop
        ]
        if not groups:
            raise Drop("no event from the table option `events`")
        return groups

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        event = record.events[position // _MOST_WINDOWS]
        names = [channel.name for channel in group.channels]
        has_channel = len(names) > 1 and not set(names).isdisjoint(event.channels)
        forms = [form for form in self.forms if form != "channel" or has_channel]
        if not forms:
            raise Drop("the log names no channel")
        form = dice.choice([form for form in forms for _ in range(_FORM_WEIGHTS[form])])
        is_quiet = chance(dice, self.quiet)
        window = self._draw(record, span, event, form, is_quiet, dice)
        series = self._show(record, group, event, window, dice)

        phrases, clock = phrasebook("event_qa"), _TimeFormatter(record, window, dice)
        composer = Composer(phrases, dice.below)
        question = composer.write(phrases[form], {"at": clock.at(window.asked), "event": event.description})
        if form != "when" and not dice.below(5):  # as people type in a hurry
            question = question[0].lower() + question[1:].removesuffix("?" * dice.below(2))
        meta: dict[str, Any] = {"form": form, "quiet": is_quiet, "drawn_for": f"{record.id} {event.start}"}
        if form == "when":
            found = _occurrences(record, event, window)
            sentences = [_say_when(one, window, clock, composer) for one in found]
            answer = " ".join(text for text, _ in sentences) or composer.write(phrases["absent"], {})
            meta["mentions"] = [time for _, times in sentences for time in times]
        else:
            found = _index_of(record).within(window.asked, window.asked + 1)
            answer = _say_what(found) if form == "what" else _say_where(found, series)
            meta["asked"] = window.asked - window.start
        meta["event_steps"] = [
            (max(one.start, window.start) - window.start, min(one.stop, window.stop) - window.start - 1)
            for one in found
        ]
        fields = event_fields(record, series, question, None if form == "when" else window.asked)
        example = kit.example("event_qa", fields, dice, inputs=series, answer=[answer], **meta)
        example.meta["answer"] = answer
        return example

    def _draw(self, record: Record, span: Span, event: Event, form: str, is_quiet: bool, dice: Dice) -> _Window:
        """The asked step is drawn first and then its place in the window, in the same way whatever the answer is."""
        length = dice.log_between(*self.length)
        for _ in range(_TRIES):
            if is_quiet:
                asked = _quiet_step(record, span, event, length, dice)
            else:
                asked = dice.between(max(event.start, span.start), min(event.stop, span.stop) - 1)
                if form == "when":  # the window has to show where it begins or ends
                    asked = dice.choice([event.start, event.start, event.stop - 1])
            if asked is None or len(free := _index_of(record).free_steps(span, asked)) < _LEAST_STEPS:
                continue
            steps = min(length, len(free))
            start = dice.between(max(asked - steps + 1, free.start), min(asked, free.stop - steps))
            window = _Window(start, start + steps, asked)
            if form != "when" or _can_be_dated(record, event, window, is_quiet):
                return window
        raise Drop("no quiet time in the event's split" if is_quiet else "no window fits around the event")

    def _show(self, record: Record, group: Candidates, event: Event, window: _Window, dice: Dice) -> list[Series]:
        """A quiet window shows the channels that its event's windows show, so the choice tells nothing."""
        named = [channel for channel in group.channels if channel.name in event.channels][: self.channels]
        others = [channel for channel in group.channels if channel.name not in event.channels]
        chosen = {*named, *dice.subset(others, self.channels - len(named))}
        series = [record.window(one, window.start, window.stop) for one in group.channels if one in chosen]
        if not (series := [one for one in series if observed(one.values)]):
            raise Drop(TOO_MANY_GAPS)
        return series


class _EventIndex:
    """Finds a record's events by their steps."""

    def __init__(self, record: Record) -> None:
        self._events = events = record.events
        self._starts, self._stops = np.array([(event.start, event.stop) for event in events]).T
        self._splits = np.array([event.split for event in events])
        # An event without a logged end may have lasted until the next one.
        following = np.append(self._starts, record.length)[self._starts.searchsorted(self._stops)]
        self._latest_stops = np.where([event.is_open for event in events], following, self._stops)

    def within(self, start: int, stop: int) -> list[Event]:
        return [self._events[number] for number in np.flatnonzero((self._starts < stop) & (start < self._stops))]

    def is_quiet(self, step: int) -> bool:
        return not np.any((self._starts - _MARGIN <= step) & (step < self._latest_stops + _MARGIN))

    def free_steps(self, span: Span, step: int) -> range:
        """The steps around `step` that lie in the span, and in no event of another split."""
        foreign, begun = self._splits != span.split, self._starts <= step
        start = int(self._stops[foreign & begun].max(initial=span.start))
        stop = int(self._starts[foreign & ~begun].min(initial=span.stop))
        return range(start, stop) if start <= step < stop else range(0)


_index_of = lru_cache(maxsize=1)(_EventIndex)  # a record's examples are made one after the other


def _quiet_step(record: Record, span: Span, event: Event, length: int, dice: Dice) -> int | None:
    """Some lie so near the event that the window may show it, and some at its time of day on another day."""
    step, kind = dice.between(span.start, span.stop - 1), dice.below(4)
    if kind == 0:
        distance = dice.between(_MARGIN + 1, max(length // 2, _MARGIN + 1))
        step = dice.choice([event.start - distance, event.stop - 1 + distance])
    elif kind == 1 and record.freq and record.freq.unit in MICROSECONDS:
        daily = max(MICROSECONDS["D"] // (record.freq.multiple * MICROSECONDS[record.freq.unit]), 1)
        step += (dice.between(event.start, event.stop - 1) - step) % daily
    return step if _index_of(record).is_quiet(step) else None


def _edges(event: Event, window: _Window) -> tuple[bool, bool]:
    """Whether the window shows the step before the event, and the one after its logged end."""
    return event.start > window.start, event.stop < window.stop and not event.is_open


def _occurrences(record: Record, event: Event, window: _Window) -> list[Event]:
    """The events in the window that have this one's description."""
    return [one for one in _index_of(record).within(window.start, window.stop) if one.description == event.description]


def _can_be_dated(record: Record, event: Event, window: _Window, is_quiet: bool) -> bool:
    alike = _occurrences(record, event, window)
    return not alike if is_quiet else all(any(_edges(one, window)) for one in alike)


def _say_what(events: Sequence[Event]) -> str:
    return SET_SEPARATOR.join(dict.fromkeys(event.description for event in events)) or NOTHING


def _say_where(events: Sequence[Event], series: Sequence[Series]) -> str:
    names = [one.name for one in series if any(one.name in event.channels for event in events)]
    if events and not names:
        raise Drop(TOO_MANY_GAPS)
    return SET_SEPARATOR.join(names) or NO_CHANNEL


def _say_when(event: Event, window: _Window, clock: "_TimeFormatter", composer: Composer) -> tuple[str, list[str]]:
    """A sentence, and the times that it names."""
    begins, ends = _edges(event, window)
    first, last = max(event.start, window.start), min(event.stop, window.stop) - 1
    if event.is_open or event.stop - event.start == 1:
        kind, steps = "open" if event.is_open else "moment", [first]
    elif begins and ends:
        kind, steps = "between", [first, last]
    else:
        kind, steps = ("continuing", [first]) if begins else ("ending", [last])
    fields = {
        "start": clock.time(first),
        "end": clock.time(last),
        "at_start": clock.at(first),
        "at_end": clock.at(last),
    }
    return composer.write(phrasebook("event_qa")[kind], fields), list(map(clock.time, steps))


class _TimeFormatter:
    """Writes the times of a window's steps in one style, and as finely as is needed to tell them apart."""

    def __init__(self, record: Record, window: _Window, dice: Dice) -> None:
        self._record, self._style = record, dice.below(3)
        first, last = local_time(record, window.start), local_time(record, window.stop - 1)
        step = (last - first) / (window.stop - window.start - 1)
        if record.times is not None:
            step = np.diff(record.times[window.start : window.stop]).min().item()
        self._is_monthly = record.freq is not None and record.freq.unit in MONTHS
        self._clock = "%H:%M:%S" if step < timedelta(minutes=1) else "%H:%M" if step < 0.9 * _DAY else None
        self._is_dated = last - first >= _DAY or not dice.below(4)
        self._has_year = last - first >= 365 * _DAY or not dice.below(3)

    def time(self, step: int) -> str:
        time = local_time(self._record, step)
        month = MONTH_NAMES[time.month - 1]
        if self._is_monthly:
            return f"{month} {time.year}"
        day_first, month_first = f"{time.day} {month}", f"{month} {time.day}"
        if self._has_year:
            day_first, month_first = f"{day_first} {time.year}", f"{month_first}, {time.year}"
        dates = (day_first, month_first, time.date().isoformat())
        if not self._clock:
            return dates[self._style]
        clock = time.strftime(self._clock)
        return f"{clock} on {dates[self._style]}" if self._is_dated else clock

    def at(self, step: int) -> str:
        if self._is_monthly:
            return f"in {self.time(step)}"
        return f"at {self.time(step)}" if self._clock else f"on {self.time(step)}"
