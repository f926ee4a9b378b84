"""The `anomaly` task: the answer gives a window's anomalous steps, or the series as it should have been."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from tsllm.analysis import Scope, format_time
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance
from tsllm.pipelines.tasks.forecasting import series_answer
from tsllm.pipelines.tasks.gap_free import draw_window, gap_free_starts
from tsllm.pipelines.tasks.injection import KINDS, LEAST_STEPS, has_own_outlier, inject
from tsllm.pipelines.tasks.windows import TOO_MANY_GAPS, observed, targets
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import ANOMALY, Record, Span
from tsllm.sources.anomalies.benchmark import NORMAL
from tsllm.templates.fields import RECORD_FIELDS, window_fields
from tsllm.templates.phrasebook import phrasebook
from tsllm.templates.phrases import Composer

_FORMS = ("ranges", "normal")
_MOST_NAMED = 3  # channels, for one anomaly
_TRIES = 8  # lengths of a window: a peak may lie beyond a shorter one, or recur in a longer one


class _Window(NamedTuple):
    shown: list[Series]
    normal: list[Series] | None  # None where no step is known to be normal
    ranges: list[tuple[int, int]]  # the first and the last step of each
    meta: dict[str, Any]


class Anomaly(Task):
    """Asks for a window's anomalies, labelled or injected.

    An injected spike, shift or burst is two to four times the window's largest step, and at least half of its range.
    """

    forms: Annotated[Names, among(_FORMS)] = Field(
        _FORMS, description="The answer is the anomalous steps, or the repaired series."
    )
    length: Annotated[Range, at_least(LEAST_STEPS)] = Field(
        (LEAST_STEPS, 512), description="The range of steps in a window."
    )
    channels: int = Field(64, ge=1, description="The most channels in an unlabelled window.")
    kinds: Annotated[Names, among(KINDS)] = Field(tuple(KINDS), description="The anomalies to inject.")
    clean: float = Field(0.25, ge=0, le=1, description="The share of unlabelled windows that get none.")
    inject: float = Field(0, ge=0, le=1, description="The share of normal, labelled training windows that get some.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {f"anomaly_{form}": (*RECORD_FIELDS, "start", "end") for form in self.forms}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if record.segment_label != ANOMALY:
            return gap_free_starts(record, span, self.length, self.channels)
        # Windows tile the span, so that each step is judged once. They show every channel, since any may be at fault.
        tiles, channels = self._tiles(span), targets(record)
        return [Candidates(tiles, len(tiles), tiles.step * len(channels), channels)]

    def _tiles(self, span: Span) -> range:
        steps = span.stop - span.start
        windows = math.ceil(steps / self.length[1])
        return range(span.start, span.stop, math.ceil(steps / windows))

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        if record.segment_label == ANOMALY:
            window = self._labelled(record, span, group, position, dice)
        else:
            window = self._unlabelled(record, span, group, position, dice)
        forms = [form for form in self.forms if form == "ranges" or window.normal]
        if not forms:
            raise Drop("no normal step in the window")
        form = dice.choice(forms)
        outputs = []
        if form == "normal" and window.normal:
            outputs = [replace(one, scale_from=index) for index, one in enumerate(window.normal)]
        fields = window_fields(record, window.shown)
        del fields["item"]  # ids such as `faulty_07` state the answer
        example = kit.example(
            f"anomaly_{form}",
            fields,
            dice,
            inputs=window.shown,
            answer=series_answer(outputs, len(window.shown)) if outputs else (),
            outputs=outputs,
            form=form,
            ranges=window.ranges,
            **window.meta,
        )
        if not outputs:
            prompt = "".join(map(str, example.messages[0].parts))
            dated = record.freq is not None and fields["start"] is not None and fields["start"] in prompt
            example.messages.append(Message("assistant", [_in_words(record, window, dated, dice)]))
        example.task = "anomaly"
        return example

    def _normal(self, record: Record, span: Span, group: Candidates, start: int, dice: Dice) -> list[Series]:
        """The answer must name every anomaly, so data that nobody has called normal is screened first."""
        for _ in range(_TRIES):
            channels, stop = draw_window(group.channels, span, start, self.length, dice)
            window = [record.window(channel, start, stop) for channel in channels]
            with np.errstate(over="ignore", invalid="ignore"):
                calm = [one for one in window if record.facts.get(NORMAL) or not has_own_outlier(one.values)]
            if calm:
                return calm
        raise Drop("the window has an outlier of its own")

    def _unlabelled(self, record: Record, span: Span, group: Candidates, start: int, dice: Dice) -> _Window:
        normal = self._normal(record, span, group, start, dice)
        if chance(dice, self.clean):
            return _Window(normal, normal, [], {"injected": []})
        if not (window := self._injected(normal, dice)):
            raise Drop("no kind of anomaly suits the window")
        return window

    def _labelled(self, record: Record, span: Span, group: Candidates, start: int, dice: Dice) -> _Window:
        window = _as_labelled(record, group, start, min(start + self._tiles(span).step, span.stop))
        if self.inject and span.split == "train" and not window.ranges and chance(dice, self.inject):
            steps = max(len(one.values) for one in window.shown)
            if all(observed(one.values) == steps for one in window.shown):
                return self._injected(window.shown, dice) or window
        return window

    def _injected(self, normal: list[Series], dice: Dice) -> _Window | None:
        with np.errstate(over="ignore", invalid="ignore"):
            values, injected = inject(normal, self.kinds, dice)
        if not injected:
            return None
        shown = list(normal)
        for index in {index for anomaly in injected for index in anomaly.channels}:
            shown[index] = normal[index].changed(values[index], "injected anomalies")
        meta = [{"kind": one.kind, "channels": [normal[index].name for index in one.channels]} for one in injected]
        return _Window(shown, normal, [(one.start, one.stop - 1) for one in injected], {"injected": meta})


def _as_labelled(record: Record, group: Candidates, start: int, stop: int) -> _Window:
    shown = [record.window(channel, start, stop) for channel in group.channels]
    shown = [one for one in shown if observed(one.values)]
    if not shown:
        raise Drop(TOO_MANY_GAPS)
    inside = [segment for segment in record.segments if segment.start < stop and start < segment.stop]
    if any(segment.label != ANOMALY for segment in inside):
        raise Drop("not labelled")
    ranges = [(max(segment.start, start) - start, min(segment.stop, stop) - start - 1) for segment in inside]
    # What an anomalous step should have been is unknown, so the target has a gap there, which no loss counts.
    normal = list(shown)
    for index, one in enumerate(shown if ranges else []):
        values = one.values.copy()
        for first, last in ranges:
            values[first : last + 1] = np.nan
        normal[index] = one.changed(values, "masked where anomalous")
    return _Window(shown, normal if all(observed(one.values) for one in normal) else None, ranges, {"labelled": True})


def _in_words(record: Record, window: _Window, dated: bool, dice: Dice) -> str:
    """Every answer gives steps as `12` or `145-162`. If the prompt gave a date, it adds when each begins."""
    phrases = phrasebook("anomaly_answers")
    composer = Composer(phrases, dice.below)
    if not window.ranges:
        return composer.write(phrases["none"], {})
    signal = Scope.for_record(record, window.shown[:1]).signals[0] if dated else None
    injected = window.meta.get("injected") if dice.below(3) else None
    places = []
    for number, (first, last) in enumerate(window.ranges):
        place = f"step {first}" if first == last else f"steps {first}-{last}"
        if signal and signal.clock.resolution:
            time = format_time(signal.step(first))
            place += f" (from {time})" if first < last else f" ({time})"
        if injected:
            names = injected[number]["channels"]
            within = f" in {_listed(names)}" if len(window.shown) > 1 and len(names) <= _MOST_NAMED else ""
            place = f"{composer.write(phrases[injected[number]['kind']], {})}{within} at {place}"
        places.append(place)
    count = "one" if len(places) == 1 else "several"
    return composer.write(phrases[f"{count}_described" if injected else count], {"places": _listed(places)})


def _listed(items: list[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last
