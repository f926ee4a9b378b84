"""A window in; out come the ranges that are anomalous, or the series as it should have been."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.forecasting import series_answer
from tsllm.pipelines.tasks.gap_free import draw_window, gap_free_starts
from tsllm.pipelines.tasks.injection import KINDS, LEAST_STEPS, has_own_outlier, inject, uniform
from tsllm.pipelines.tasks.windows import TOO_MANY_GAPS, observed, targets
from tsllm.schemas.example import Example, Series
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import ANOMALY, Record, Span
from tsllm.sources.anomalies.benchmark import NORMAL
from tsllm.templates.fields import RECORD_FIELDS, record_fields

_FORMS = ("ranges", "normal")
_TRIES = 8  # lengths of a window: a peak may lie beyond a shorter one, or recur in a longer one


class _Window(NamedTuple):
    shown: list[Series]
    normal: list[Series] | None  # None where no step is known to be normal
    ranges: list[tuple[int, int]]  # the first and the last step of each
    meta: dict[str, Any]


class Anomaly(Task):
    forms: Annotated[Names, among(_FORMS)] = _FORMS
    length: Annotated[Range, at_least(LEAST_STEPS)] = (LEAST_STEPS, 512)
    channels: int = Field(64, ge=1)
    kinds: Annotated[Names, among(KINDS)] = tuple(KINDS)
    clean: float = Field(0.25, ge=0, le=1)
    inject: float = Field(0, ge=0, le=1)  # the share of labelled training windows without anomalies that get some

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {f"anomaly_{form}": RECORD_FIELDS for form in self.forms}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if record.segment_label != ANOMALY:
            return gap_free_starts(record, span, self.length, self.channels)
        # Windows tile the span, so that each step is judged once. They show every channel, since any may be at fault.
        tiles, channels = self._tiles(span), targets(record)
        return [Candidates(tiles, len(tiles), tiles.step * len(channels), channels)]

    def _tiles(self, span: Span) -> range:
        steps = span.stop - span.start
        return range(span.start, span.stop, -(-steps // -(-steps // self.length[1])))

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        if record.segment_label == ANOMALY:
            window = self._labelled(record, span, group, position, dice)
        else:
            window = self._unlabelled(record, span, group, position, dice)
        forms = [form for form in self.forms if form == "ranges" or window.normal]
        if not forms:
            raise Drop("no normal step in the window")
        form = dice.choice(forms)
        outputs = [replace(one, scale_from=i) for i, one in enumerate(window.normal or []) if form == "normal"]
        example = kit.example(
            f"anomaly_{form}",
            record_fields(record, window.shown),
            dice,
            inputs=window.shown,
            answer=series_answer(outputs, len(window.shown)) if outputs else [_in_words(window.ranges)],
            outputs=outputs,
            form=form,
            ranges=window.ranges,
            **window.meta,
        )
        example.task = "anomaly"
        return example

    def _normal(self, record: Record, span: Span, group: Candidates, start: int, dice: Dice) -> list[Series]:
        """The answer must name every anomaly, so data that nobody has called normal is screened first."""
        for _ in range(_TRIES):
            channels, stop = draw_window(group.channels, span, start, self.length, dice)
            window = [record.window(channel, start, stop) for channel in channels]
            if calm := [one for one in window if record.facts.get(NORMAL) or not has_own_outlier(one.values)]:
                return calm
        raise Drop("the window has an outlier of its own")

    def _unlabelled(self, record: Record, span: Span, group: Candidates, start: int, dice: Dice) -> _Window:
        normal = self._normal(record, span, group, start, dice)
        if uniform(dice, 0, 1) < self.clean:
            return _Window(normal, normal, [], {"injected": []})
        if not (window := self._injected(normal, dice)):
            raise Drop("no kind of anomaly suits the window")
        return window

    def _labelled(self, record: Record, span: Span, group: Candidates, start: int, dice: Dice) -> _Window:
        window = _as_labelled(record, group, start, min(start + self._tiles(span).step, span.stop))
        if self.inject and span.split == "train" and not window.ranges and uniform(dice, 0, 1) < self.inject:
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


def _in_words(ranges: Sequence[tuple[int, int]]) -> str:
    if not ranges:
        return "No anomalies detected."
    return f"Anomalies detected at steps {', '.join(f'{first}-{last}' for first, last in ranges)}."
