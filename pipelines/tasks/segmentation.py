"""The `segmentation` task: the answer gives the points at which a labelled state begins and ends."""

import json
import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from tsllm.pipelines.tasks.augmentation import coarser, downsampled, means_of_blocks
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import TOO_MANY_GAPS, observed, targets
from tsllm.schemas.example import Example
from tsllm.schemas.frequency import MICROSECONDS
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import SLEEP, UNLABELLED, Record, Span
from tsllm.templates.fields import RECORD_FIELDS, record_fields

_LEAST_POINTS = 32
_SLEEP_EVENTS = ("onset", "wakeup")


class Segmentation(Task):
    """Asks where a labelled state begins and ends.

    A labelled stretch that is shorter than `length` is shown whole if it has at least 32 points.
    """

    length: Annotated[Range, at_least(_LEAST_POINTS)] = Field(
        (480, 2880), description="The range of points in a window, after downsampling."
    )
    downsample: int | None = Field(
        None, ge=1, description="Steps averaged into a point. By default a minute's for sleep, and otherwise 1."
    )

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"segmentation": (*RECORD_FIELDS, "state", "begin_key", "end_key")}

    def _factor(self, record: Record) -> int:
        """Sleep is annotated to the minute, so a point a minute loses no precision."""
        if self.downsample:
            return self.downsample
        if record.segment_label != SLEEP or not record.freq:
            return 1
        step = record.freq.multiple * MICROSECONDS.get(record.freq.unit, MICROSECONDS["D"])
        return max(MICROSECONDS["min"] // step, 1)

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """A group for each stretch that is labelled throughout."""
        if record.segment_label is None:
            raise Drop("no labelled segment")
        factor, typical, channels = self._factor(record), math.isqrt(math.prod(self.length)), targets(record)
        groups = []
        for first, last in _labelled_points(record, span, factor):
            if (points := last - first) >= _LEAST_POINTS:
                starts = range(first * factor, (last - min(self.length[0], points)) * factor + 1, factor)
                usual = min(-(-points // typical), len(starts))
                groups.append(Candidates(starts, usual, min(typical, points) * len(channels), channels))
        if not groups:
            raise Drop("no labelled stretch is long enough")
        return groups

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        factor = self._factor(record)
        end = next(last for _, last in _labelled_points(record, span, factor) if last * factor > position)
        room = min(end - position // factor, self.length[1])
        stop = position + factor * dice.log_between(min(self.length[0], room), room)
        freq = record.freq and coarser(record.freq, factor)
        series = [record.window(channel, position, stop) for channel in group.channels]
        series = [one for one in series if len(one.values) == stop - position and observed(one.values)]
        if not series:
            raise Drop(TOO_MANY_GAPS)
        if factor > 1:
            series = [one.changed(means_of_blocks(one.values, factor), downsampled(factor)) for one in series]
            series = [replace(one, freq=freq.code(record.start) if freq else None) for one in series]

        # A change at the very first point has nothing before it to be seen against.
        own = [segment for segment in record.segments if segment.label == record.segment_label]
        names = _SLEEP_EVENTS if record.segment_label == SLEEP else ("start", "end")
        events = {
            f"{name} indices": [(step - position) // factor for step in steps if position + factor <= step < stop]
            for name, steps in zip(names, ([s.start for s in own], [s.stop for s in own]), strict=True)
        }
        fields = record_fields(record, series) | {"every": freq and freq.words, "state": record.segment_label}
        fields["begin_key"], fields["end_key"] = events
        answer = [json.dumps(events)]
        return kit.example("segmentation", fields, dice, inputs=series, answer=answer, events=events, factor=factor)


def _labelled_points(record: Record, span: Span, factor: int) -> list[tuple[int, int]]:
    """Where each stretch without unlabelled steps begins and ends, in points of `factor` steps."""
    unknown = [segment for segment in record.segments if segment.label == UNLABELLED]
    starts, stops = [0, *(s.stop for s in unknown)], [*(s.start for s in unknown), span.stop]
    edges = [
        (-(-max(a, span.start) // factor), min(b, span.stop) // factor) for a, b in zip(starts, stops, strict=True)
    ]
    return [(first, last) for first, last in edges if first < last]
