"""A forecast whose prompt announces an event, which is then worked into the future. Only the text foretells it."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.forecasting import Forecasting
from tsllm.pipelines.tasks.numerals import statistics, to_numerals
from tsllm.pipelines.tasks.planting import Support, support_of
from tsllm.schemas.example import Example, Floats, Message
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import Record, Span

_EVENTS = ("level_change", "bound")
_FIELDS = {"level_change": ("rises", "amount", "step"), "bound": ("upper", "bound")}
_SIZES = (100, 400)  # of a level change, in hundredths of the history's standard deviation
_REACH = (50, 75)  # the percentage of recent values that keep to a bound
_RECENT = 16  # steps, at least


class _Event(NamedTuple):
    future: Floats
    fields: dict[str, Any]


class AnnouncedForecasting(Forecasting):
    context: Annotated[Range, at_least(1)] = (32, 512)
    horizon: Annotated[Range, at_least(1)] = (8, 64)
    channels: tuple[Literal[1], Literal[1]] = (1, 1)
    events: Annotated[Names, among(_EVENTS)] = _EVENTS

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {**super().prompts(), **{f"announced_{event}": _FIELDS[event] for event in self.events}}

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        """An event's size follows from the history alone, so the text gives nothing else of the future away."""
        forecast = self.draw(record, span, group, position, dice)
        history, target = forecast.inputs[0].values, forecast.outputs[0]
        history = history[~np.isnan(history)]
        if history.min() == history.max():
            raise Drop("a constant history gives an event no size")
        kind = dice.choice(self.events)
        with np.errstate(over="ignore", invalid="ignore"):
            support = support_of(history, target.unit)
            event = (_bound if kind == "bound" else _level_change)(history, target.values, support, dice)
        if not np.isfinite(event.future).all():
            raise Drop("the event takes the values out of range")
        forecast.outputs[0] = target.changed(event.future, f"announced {kind.replace('_', ' ')}")
        announcement = "".join(map(str, dice.choice(kit.wordings[f"announced_{kind}"]).render(event.fields, 0)))
        example = forecast.example("forecasting", dice, kit, event=kind, announcement=announcement, given=event.fields)
        # A part of its own, so that a scorer can take it out and be left with an ordinary forecast.
        example.messages[0] = Message("user", [*example.messages[0].parts, f"\n{announcement}"])
        example.task = "announced_forecasting"
        return example


def _level_change(history: Floats, future: Floats, support: Support, dice: Dice) -> _Event:
    """In the series' units or, for half of the positive series, in percent. The future gets the rounded figure."""
    figures, sign = statistics(history), dice.choice((1, -1))
    size = figures["std"] * dice.log_between(*_SIZES) / 100
    first = dice.choice((0, dice.below(len(future) // 2 + 1)))
    changed = future.copy()
    fits = support.holds(history + 2 * sign * size)
    if support.low == 0 and (not fits or (figures["min"] > 0 and dice.below(2))):
        amount = _two_digits(min(100 * size / figures["mean"], 90)) + "%"
        changed[first:] *= 1 + sign * float(amount[:-1]) / 100 * np.sign(changed[first:])  # a rise, below 0 too
    else:
        sign = sign if fits else -sign
        amount = _two_digits(support.rounded(size))
        changed[first:] += sign * float(amount)
    changed = np.where(support.nearest(future) == future, support.nearest(changed), changed)
    return _Event(changed, {"rises": sign > 0, "amount": amount, "step": first + 1})


def _bound(history: Floats, future: Floats, support: Support, dice: Dice) -> _Event:
    upper, share = bool(dice.below(2)), dice.between(*_REACH) / 100
    level = np.quantile(history[-max(len(future), _RECENT) :], share if upper else 1 - share)
    bound = to_numerals(support.nearest(np.array([level, history.min(), history.max()])))[0][0]
    bounded = (np.minimum if upper else np.maximum)(future, float(bound))
    if (bounded == float(bound)).mean() > 0.75:
        raise Drop("the bound would be nearly all of the target")
    return _Event(bounded, {"upper": upper, "bound": bound})


def _two_digits(size: float) -> str:
    return f"{float(f'{size:.2g}'):.12g}"
