"""A forecast whose prompt tells of an event. Only the text says what the event does to the future."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from tsllm.analysis import record_citations
from tsllm.analysis.clock import Clock
from tsllm.pipelines.tasks.announced.events import EVENTS, Event, Scene
from tsllm.pipelines.tasks.announced.wording import Announcer
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance
from tsllm.pipelines.tasks.forecasting import Forecast, ForecastWindows
from tsllm.schemas.example import Example, Message
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import Record, Span
from tsllm.sources.synthetic.domains import DOMAINS
from tsllm.templates.fields import channel_fields
from tsllm.templates.wordings import Wording, builtin_wordings

_GIVEN = ("rises", "amount", "step", "last_step", "upper", "bound")
_WITHOUT_HOLIDAYS = {domain.name for domain in DOMAINS if not domain.weekly}
_LARGEST = 1e150  # beyond this, sums of squares overflow


class AnnouncedForecasting(ForecastWindows):
    """Asks for a forecast of one channel after announcing an event.

    A change is 1 to 4 standard deviations of the history, in its units or in percent, and the series gets the figure
    as it is printed. A bound cuts off 25% to 50% of the recent history. One that would be over 75% of the target is
    dropped and counted, which is the only use of the future. Four in five events of a series with even steps are
    dated. The others count steps, from 1 at the start of the forecast.
    """

    context: Annotated[Range, at_least(1)] = Field((32, 512), description="The range of the history's length.")
    horizon: Annotated[Range, at_least(1)] = Field((8, 64), description="The range of the target's length.")
    channels: tuple[Literal[1], Literal[1]] = Field((1, 1), description="Always 1.")
    events: Annotated[Names, among(EVENTS)] = Field(tuple(EVENTS), description="The kinds of event.")
    explain: float = Field(0.3, ge=0, le=1, description="The share of training answers that begin with a sentence.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {**super().prompts(), **{f"announced_{event}": ("text", *_GIVEN) for event in self.events}}

    def wordings(self, prompt: str) -> Sequence[Wording]:
        return builtin_wordings("announced/frames" if prompt.startswith("announced_") else prompt)

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        forecast = self.draw(record, span, group, position, dice)
        scene = _scene(record, forecast)
        kind, event = self._draw_event(scene, dice)
        announcer = Announcer(scene, event, forecast.inputs[0], record.facts.get("domain"), dice)
        _work_in(event, forecast, f"announced {kind.replace('_', ' ')}", announcer.covariate_name)

        reserved = span.split != "train" and chance(dice, 0.5)
        fields = dict.fromkeys(_GIVEN) | event.given() | {"text": announcer.announcement(reserved)}
        text = "".join(map(str, dice.choice(kit.wordings[f"announced_{kind}"]).render(fields, 0)))
        phrasing = "reserved" if reserved else "trained"
        example = forecast.example(
            "forecasting", dice, kit, event=kind, announcement=text, given=event.given(), phrasing=phrasing
        )
        example.task = "announced_forecasting"
        # A scored reply is the series alone: a sentence before it would repeat the announcement to the model.
        if span.split == "train" and chance(dice, self.explain):
            text += " " + announcer.write("<request>")
            example.messages[1] = Message("assistant", [announcer.reply() + "\n", *example.messages[1].parts])
        # A part of its own, so that a scorer can take it out and be left with an ordinary forecast.
        example.messages[0] = Message("user", [*example.messages[0].parts, f"\n{text}"])
        return record_citations(example)

    def _draw_event(self, scene: Scene, dice: Dice) -> tuple[str, Event]:
        for kind in dice.sample(self.events, len(self.events)):
            if event := EVENTS[kind](scene, dice):
                return kind, event
        raise Drop("no event suits the history")


def _scene(record: Record, forecast: Forecast) -> Scene:
    history, future = forecast.inputs[0], forecast.outputs[0].values
    if max(np.nanmax(np.abs(history.values)), np.abs(future).max()) > _LARGEST:
        raise Drop("the event takes the values out of range")
    clock = Clock(history.start, history.freq)
    # Uneven times are not known ahead, and placeholder dates can run past the year 9999.
    if record.times is not None or not clock.time(len(history.values) + 2 * len(future)):
        clock = Clock()
    scene = Scene(history.values, future, history.unit, clock, record.facts.get("domain") not in _WITHOUT_HOLIDAYS)
    if not scene.figures["std"]:
        raise Drop("a constant history gives an event no size")
    return scene


def _work_in(event: Event, forecast: Forecast, how: str, covariate_name: str) -> None:
    history, target = forecast.inputs[0], forecast.outputs[0]
    if not np.array_equal(event.future, target.values):
        forecast.outputs[0] = target.changed(event.future, how)
    if event.history is not None:
        forecast.inputs[0] = history.changed(event.history, how)
    if event.covariate is not None:
        covariate = replace(history, name=covariate_name, values=event.covariate, unit=None, derived=how)
        forecast.fields["future_covariates"] += channel_fields([covariate], len(forecast.inputs))
        forecast.inputs.append(covariate)
