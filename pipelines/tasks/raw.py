"""The `raw` task: a series with its metadata and no question, for pretraining."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from pydantic import Field

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task, by_shape
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import TOO_SHORT, in_groups, observed, usable
from tsllm.schemas.example import Example
from tsllm.schemas.record import Channel, Record, Span
from tsllm.templates.fields import WINDOW_FIELDS, window_fields

_LEAST_VALUES = 2


class Raw(Task):
    """Shows a series and its metadata, without a question."""

    length: int = Field(1024, ge=_LEAST_VALUES, description="Steps in a window.")
    channels: int = Field(8, ge=1, description="The most channels in an example.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"raw": WINDOW_FIELDS}

    @by_shape
    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """Windows tile the span, so each value is written once."""
        if span.stop - span.start < _LEAST_VALUES:
            raise Drop(TOO_SHORT)
        groups = []
        for channels in in_groups(record.channels, self.channels):
            starts = [s for s in range(span.start, span.stop, self.length) if self._filled(channels, s, span)]
            points = min(self.length, span.stop - span.start) * len(channels)
            groups.append(Candidates(np.array(starts, dtype=np.int64), len(starts), points, channels))
        return usable(groups)

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        stop = self._stop(position, span)
        series = [record.window(channel, position, stop) for channel in self._filled(group.channels, position, span)]
        return kit.example("raw", window_fields(record, series), dice, inputs=series)

    def _stop(self, start: int, span: Span) -> int:
        return min(start + self.length, span.stop)

    def _filled(self, channels: Sequence[Channel], start: int, span: Span) -> list[Channel]:
        stop = self._stop(start, span)
        return [channel for channel in channels if observed(channel.values[start:stop]) >= _LEAST_VALUES]
