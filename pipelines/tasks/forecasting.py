"""A history in, its continuation out."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Positions, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import (
    TOO_SHORT,
    in_groups,
    is_complete,
    observed,
    observed_in_windows,
    steps_before_gap,
    targets,
    usable,
)
from tsllm.schemas.example import Example, Series
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Channel, Record, Span
from tsllm.templates.fields import FORECAST_FIELDS, Fields, forecast_fields


@dataclass(slots=True)
class Forecast:
    """The series of one example, and what a template may say about them."""

    start: int
    origin: int
    inputs: list[Series]
    outputs: list[Series]
    fields: Fields

    def example(self, prompt: str, dice: Dice, kit: Kit, **meta: Any) -> Example:
        return kit.example(
            prompt,
            self.fields,
            dice,
            inputs=self.inputs,
            answer=series_answer(self.outputs, len(self.inputs)),
            outputs=self.outputs,
            context=self.origin - self.start,
            horizon=len(self.outputs[0].values),
            **meta,
        )


class Forecasting(Task):
    context: Annotated[Range, at_least(1)] = (16, 1024)
    horizon: Annotated[Range, at_least(1)] = (4, 128)
    channels: Annotated[Range, at_least(1)] = (1, 8)
    covariates: int = Field(8, ge=0)
    stride: int | None = Field(None, ge=1)

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"forecasting": FORECAST_FIELDS}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """The target lies in the span. The history may reach back into an earlier split, as it does in use."""
        origins = range(max(span.start, self.context[0]), span.stop - self.horizon[0] + 1)
        if not origins:
            raise Drop(TOO_SHORT)
        spacing = 1 if self.stride else math.isqrt(self.horizon[0] * self.horizon[1])
        steps = min(math.isqrt(self.context[0] * self.context[1]) + self.horizon[1], span.stop)
        wanted = targets(record)
        covariates = min(len(record.channels) - len(wanted), self.covariates)
        groups = []
        for channels in in_groups(wanted, self.channels[1]):
            positions: Positions = origins
            if not all(is_complete(channel, span.stop) for channel in channels):
                ready = np.sum([self._forecastable(channel, origins) for channel in channels], axis=0)
                positions = np.flatnonzero(ready >= min(self.channels[0], len(channels))) + origins.start
            positions = positions[:: self.stride]
            points = steps * (len(channels) + covariates)
            groups.append(Candidates(positions, -(-len(positions) // spacing), points, channels))
        return usable(groups)

    def _forecastable(self, channel: Channel, origins: range) -> NDArray[np.bool_]:
        """The shortest target has no gap, and at least half of the shortest history is there."""
        context, horizon = self.context[0], self.horizon[0]
        history = observed_in_windows(channel, range(origins.start - context, origins.stop - context), context)
        return np.asarray((observed_in_windows(channel, origins, horizon) == horizon) & (2 * history >= context))

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        return self.draw(record, span, group, position, dice).example("forecasting", dice, kit)

    def draw(self, record: Record, span: Span, group: Candidates, origin: int, dice: Dice) -> Forecast:
        channels = group.channels
        if len(channels) > 1:
            here = range(origin, origin + 1)
            ready = [c for c in channels if is_complete(c, span.stop) or self._forecastable(c, here)[0]]
            channels = dice.subset(ready, dice.between(min(self.channels[0], len(ready)), len(ready)))
        (least_context, most_context), (least_horizon, most_horizon) = self.context, self.horizon
        room = min(most_horizon, span.stop - origin)
        for channel in channels:
            room = steps_before_gap(channel, origin, room)
        horizon = dice.log_between(least_horizon, room)
        longest = min(most_context, origin)
        start = origin - dice.log_between(min(max(least_context, horizon), longest), longest)

        histories, outputs = [], []
        for index, channel in enumerate(channels):
            histories.append(record.window(channel, start, origin))
            outputs.append(record.window(channel, origin, origin + horizon))
            outputs[index].scale_from = index
        past, future = self._covariates(record, start, origin, horizon, dice)
        fields = forecast_fields(record, histories, horizon, past, future)
        return Forecast(start, origin, histories + past + future, outputs, fields)

    def _covariates(
        self, record: Record, start: int, origin: int, horizon: int, dice: Dice
    ) -> tuple[list[Series], list[Series]]:
        if len(record.channels) == 1:  # the commonest case, on the build's hottest path
            return [], []
        offered = [c for c in record.channels if c.role != "target" and observed(c.values[start:origin])]
        past, future = [], []
        for channel in dice.subset(offered, self.covariates):
            if channel.role == "future_covariate" and len(channel.values) >= origin + horizon:
                future.append(record.window(channel, start, origin + horizon))
            else:
                past.append(record.window(channel, start, origin))
        return past, future


def series_answer(outputs: Sequence[Series], first: int) -> list[str | int]:
    if len(outputs) == 1:
        return [first]
    parts: list[str | int] = []
    for index, target in enumerate(outputs, first):
        parts += [("\n" if parts else "") + f"{target.name}: ", index]
    return parts
