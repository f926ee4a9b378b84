"""The `forecasting` task, and the choice of windows that other forecasting tasks share."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tsllm.pipelines.tasks.augmentation import block_means, flipped
from tsllm.pipelines.tasks.base import Block, Candidates, Drop, Kit, Positions, Task, by_shape
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance
from tsllm.pipelines.tasks.forecast_rows import forecast_rows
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
from tsllm.schemas.example import Example, Series, series_tokens, with_shots
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Channel, Record, Span
from tsllm.schemas.shards import Rows
from tsllm.templates.fields import FORECAST_FIELDS, Fields, forecast_fields

_LARGEST_BLOCK = 4  # steps in a block mean
# Generous guesses, to decide how many shots fit.
_TOKENS_OF_A_PROMPT = 96
_TOKENS_OF_A_NAME = 24


@dataclass(slots=True)
class Forecast:
    """The series of one example, and what a template may say about them."""

    start: int
    origin: int
    inputs: list[Series]
    outputs: list[Series]
    fields: Fields
    targets: Sequence[Channel] = ()
    covariates: Sequence[Channel] = ()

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


class ForecastWindows(Task):
    """The base of forecasting tasks, which chooses their histories, targets and covariates."""

    context: Annotated[Range, at_least(1)] = Field((16, 1024), description="The range of the history's length.")
    horizon: Annotated[Range, at_least(1)] = Field((4, 128), description="The range of the target's length.")
    channels: Annotated[Range, at_least(1)] = Field(
        (1, 8), description="The range of channels that are forecast together."
    )
    covariates: int = Field(8, ge=0, description="The most covariates to show.")
    stride: int | None = Field(
        None, ge=1, description="Steps between origins. The default is about one typical horizon."
    )

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"forecasting": FORECAST_FIELDS}

    @by_shape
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

    def draw(self, record: Record, span: Span, group: Candidates, origin: int, dice: Dice) -> Forecast:
        """Draws the channels, the horizon and the history's length for a forecast from `origin`."""
        channels = group.channels
        if len(channels) > 1:
            here = range(origin, origin + 1)
            ready = [c for c in channels if is_complete(c, span.stop) or self._forecastable(c, here)[0]]
            channels = dice.subset(ready, dice.between(min(self.channels[0], len(ready)), len(ready)))
        start, horizon = self._draw_window(channels, origin, span, dice)
        return _cut(record, channels, self._covariates(record, start, origin, dice), start, origin, horizon)

    def _draw_window(self, channels: Sequence[Channel], origin: int, span: Span, dice: Dice) -> tuple[int, int]:
        """Returns the history's first step and the horizon."""
        (least_context, most_context), (least_horizon, most_horizon) = self.context, self.horizon
        room = min(most_horizon, span.stop - origin)
        for channel in channels:
            room = steps_before_gap(channel, origin, room)
        horizon = dice.log_between(least_horizon, room)
        longest = min(most_context, origin)
        return origin - dice.log_between(min(max(least_context, horizon), longest), longest), horizon

    def _covariates(self, record: Record, start: int, origin: int, dice: Dice) -> Sequence[Channel]:
        offered = [c for c in record.channels if c.role != "target" and observed(c.values[start:origin])]
        return dice.subset(offered, self.covariates)


class Forecasting(ForecastWindows):
    """Asks for the continuation of a history.

    Sign flips and block means give a small corpus more variety. A flipped channel is named `minus <name>`. Block means
    have the coarser frequency, and keep their `offset` in the source's steps. An example stays at the source's
    frequency if its steps are uneven, a covariate has categories, or the split has too few steps.
    """

    shots: Annotated[Range, at_least(0, 64)] = Field(
        (0, 0), description="The range of answered forecasts that come first."
    )
    sign_flips: float = Field(0, ge=0, le=1, description="The share of training examples that are negated.")
    block_means: float = Field(0, ge=0, le=1, description="The share made from means of 2 to 4 steps.")

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        augments = span.split == "train"
        if augments and self.sign_flips and chance(dice, self.sign_flips):
            stop = position + _LARGEST_BLOCK * self.horizon[1]
            group = replace(group, channels=[flipped(channel, stop) for channel in group.channels])
        coarse = augments and self.block_means and chance(dice, self.block_means)
        if coarse and (example := self._coarse_example(record, span, group, position, dice, kit)):
            return example
        return self._example(record, span, group, position, dice, kit)

    def make_rows(self, block: Block, kit: Kit) -> Rows | None:
        """Most pretraining data is lone series, whose plain forecasts differ only in their window and wording."""
        wordings, span = kit.wordings["forecasting"], block.span
        is_varied = self.shots[1] or (span.split == "train" and (self.sign_flips or self.block_means))
        is_builtin = type(self) is Forecasting and wordings[0].builtin  # a plug-in may override any step
        if len(block.record.channels) > 1 or is_varied or not is_builtin:
            return None
        forecasts = [
            (origin, *self._draw_window(block.group.channels, origin, span, dice), dice.choice(wordings).name)
            for origin, dice in zip(block.positions, block.dice, strict=True)
        ]
        return forecast_rows(block.record, block.ids, forecasts)

    def _example(self, record: Record, span: Span, group: Candidates, origin: int, dice: Dice, kit: Kit) -> Example:
        forecast = self.draw(record, span, group, origin, dice)
        if not self.shots[1]:
            return forecast.example("forecasting", dice, kit)
        shots = self._earlier(record, forecast, dice.between(*self.shots), kit.max_tokens)
        kit = replace(kit, wordings={"forecasting": [dice.choice(kit.wordings["forecasting"])]})
        example = forecast.example("forecasting", dice, kit, shots=len(shots))
        return with_shots(example, [shot.example("forecasting", dice, kit) for shot in shots])

    def _earlier(self, record: Record, forecast: Forecast, count: int, max_tokens: int) -> list[Forecast]:
        """Up to `count` forecasts of the same channels and horizon that end by the origin, the oldest first."""
        context, horizon = forecast.origin - forecast.start, len(forecast.outputs[0].values)
        series = [*forecast.inputs, *forecast.outputs]
        each = sum(series_tokens(len(one.values)) + _TOKENS_OF_A_NAME for one in series) + _TOKENS_OF_A_PROMPT
        count = min(count, max_tokens // (each + len(record.description or "") // 2) - 1)
        shots = []
        for origin in range(forecast.origin - count * horizon, forecast.origin, horizon):
            if origin >= self.context[0]:
                start = max(origin - context, 0)
                shot = _cut(record, forecast.targets, forecast.covariates, start, origin, horizon)
                whole = all(observed(one.values) == horizon for one in shot.outputs)
                if whole and all(observed(one.values) for one in shot.inputs):
                    shots.append(shot)
        return shots

    def _coarse_example(
        self, record: Record, span: Span, group: Candidates, origin: int, dice: Dice, kit: Kit
    ) -> Example | None:
        """An example from means of two to four steps, with a block that starts at the origin, if there is room."""
        factor = dice.between(2, _LARGEST_BLOCK)
        before = min(origin // factor, self.context[1] + self.shots[1] * self.horizon[1])
        ahead = min((span.stop - origin) // factor, self.horizon[1])
        channels = [*group.channels, *(channel for channel in record.channels if channel.role != "target")]
        uneven = record.times is not None or any(channel.categories for channel in channels)
        if uneven or before < self.context[0] or ahead < self.horizon[0]:
            return None
        start = origin - before * factor
        coarse = block_means(replace(record, channels=channels), start, origin + ahead * factor, factor)
        group = replace(group, channels=targets(coarse))
        if not all(self._forecastable(channel, range(before, before + 1))[0] for channel in group.channels):
            return None
        example = self._example(coarse, Span(span.split, 0, before + ahead), group, before, dice, kit)
        for one in example.series:
            one.offset = start + one.offset * factor  # in the source's steps
        return example


def _cut(
    record: Record, channels: Sequence[Channel], covariates: Sequence[Channel], start: int, origin: int, horizon: int
) -> Forecast:
    histories, outputs, past, future = [], [], [], []
    for index, channel in enumerate(channels):
        histories.append(record.window(channel, start, origin))
        outputs.append(record.window(channel, origin, origin + horizon))
        outputs[index].scale_from = index
    for channel in covariates:
        if channel.role == "future_covariate" and len(channel.values) >= origin + horizon:
            future.append(record.window(channel, start, origin + horizon))
        else:
            past.append(record.window(channel, start, origin))
    fields = forecast_fields(record, histories, horizon, past, future)
    return Forecast(start, origin, histories + past + future, outputs, fields, channels, covariates)


def series_answer(outputs: Sequence[Series], first: int) -> list[str | int]:
    """Returns the parts of an answer that holds these series, numbered from `first`. Several get their names."""
    if len(outputs) == 1:
        return [first]
    parts: list[str | int] = []
    for index, target in enumerate(outputs, first):
        parts += [("\n" if parts else "") + f"{target.name}: ", index]
    return parts
