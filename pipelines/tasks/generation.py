"""The `generation` task: the prompt describes a window, and the answer is that window."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from tsllm.analysis import Scope, Signal, Step, cite, format_number, record_citations
from tsllm.analysis.functions.cycles import clear_cycles
from tsllm.analysis.functions.shifts import find_shifts, find_spread_change
from tsllm.analysis.functions.spikes import find_spikes
from tsllm.analysis.functions.statistics import is_whole
from tsllm.analysis.functions.trend import find_trend, find_turn
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task, by_shape
from tsllm.pipelines.tasks.describing import Detail, describe
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.gap_free import draw_window, gap_free_starts
from tsllm.schemas.example import Example
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import Fields, readable_time, record_fields

# A prompt has one of the first two, since the model has no input to take a scale from.
_SCALES = (("mean", "std"), ("min", "max"))
_DETAILS = (*_SCALES, ("first", "last"), ("min_at", "max_at"), ("whole_numbers",), ("quarters",))
_SHAPES = ("trend", "turn", "period", "amplitude", "level_shifts", "spikes", "spread")
_FACTS = ("constant", *(name for names in _DETAILS for name in names), *_SHAPES)
_CONTEXT = ("dataset", "description", "freq", "every", "length")
_ACCOUNTS: tuple[Detail, ...] = ("line", "brief", "brief", "full")
_EXPRESSIONS = {
    **{name: f"{name}(x)" for name in ("mean", "std", "min", "max", "first", "last", "period", "amplitude")},
    "constant": "first(x)",
    "min_at": "argmin(x)",
    "max_at": "argmax(x)",
}
_QUARTERS = [f"mean(part(x, {number}, 4))" for number in range(1, 5)]


class Generation(Task):
    """Asks for a series that fits a description.

    Four of the nine built-in wordings give the computed description and one pair of figures. The others list measured
    facts.
    """

    length: Annotated[Range, at_least(4)] = Field((16, 512), description="The range of the series' length.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"generation": (*_CONTEXT, "name", "unit", "title", "start", "account", *_FACTS)}

    @by_shape
    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        return gap_free_starts(record, span, self.length, 1)

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        (channel,), stop = draw_window(group.channels, span, position, self.length, dice)
        series = record.window(channel, position, stop)
        scope = Scope.for_record(record, [replace(series, name="series")])  # not every wording gives the name
        signal = scope.signals[0]
        if max(signal.high, -signal.low) > 1e290:
            raise Drop("values too large to describe")
        facts = _facts(scope, dice) if signal.range else {"constant": signal.low}

        dated = record.times is None and record.freq is not None
        account = _Account(scope, dice, dated, held_out=span.split != "train")
        context = record_fields(record, [series])
        fields = {name: context[name] for name in _CONTEXT} | dict.fromkeys(_FACTS) | _written(facts, signal)
        fields |= {name: context["channels"][0][name] for name in ("name", "unit", "title")}
        fields |= {"start": readable_time(series.start) if dated else None, "account": account}
        example = kit.example("generation", fields, dice, inputs=[], answer=[0], outputs=[series], **scope.meta())
        if account.printed:  # such a wording adds only the scale, and leaves the shapes to the account
            scale = ("mean", "std") if "mean" in facts else ("min", "max")
            stated = {*_SHAPES, "constant", *scale}
            facts = {name: fact for name, fact in facts.items() if name in stated}
        example.meta["facts"] = _stored(facts)
        return record_citations(example)


@dataclass
class _Account:
    """The description, which is written only if the wording prints it."""

    scope: Scope
    dice: Dice
    dates: bool
    held_out: bool
    printed: bool = False

    def __str__(self) -> str:
        self.printed = True
        return describe(self.scope, self.dice, self.dice.choice(_ACCOUNTS), dates=self.dates, held_out=self.held_out)


def _facts(scope: Scope, dice: Dice) -> dict[str, Any]:
    """Every clear shape, one pair of figures that fixes the scale, and some more figures at random."""
    signal = scope.signals[0]
    facts = {name: shape for name, shape in _shapes(scope).items() if shape}
    details = [dice.choice(_SCALES), *dice.sample(_DETAILS, dice.below(len(_DETAILS)))]
    if all(shape == "none" for shape in facts.values()):  # or only the scale would be described
        details.append(("quarters",))
    for name in (name for names in details for name in names):
        if name == "quarters":
            facts[name] = [scope.evaluate(quarter) for quarter in _QUARTERS]
        elif name != "whole_numbers":
            facts[name] = scope.evaluate(_EXPRESSIONS[name])
        elif is_whole(signal):
            facts[name] = True
    return facts


def _shapes(scope: Scope) -> dict[str, Any]:
    signal = scope.signals[0]
    turn, spread = find_turn(signal), find_spread_change(signal)
    shapes: dict[str, Any] = {"trend": find_trend(signal).direction, "spread": spread and spread.direction}
    shapes = {name: "none" if way == "flat" else way for name, way in shapes.items()}
    shapes["turn"] = turn and turn.clear and {"at": turn.index, "kind": turn.kind}
    shifts, spikes = sorted(find_shifts(signal)), sorted(find_spikes(signal))
    shapes["level_shifts"] = [{"at": one.index, "size": one.size} for one in shifts if one.clear]
    shapes["spikes"] = [{"at": one.index, "size": one.size} for one in spikes if one.clear]
    for cycle in clear_cycles(signal)[:1]:
        shapes["period"] = int(cycle.period) if cycle.period.is_integer() else round(cycle.period, 2)
        shapes["amplitude"] = cycle.steady and cycle.strength >= 0.8 and scope.evaluate("amplitude(x)")
    return shapes


def _stored(fact: Any) -> Any:
    """To twelve digits, since the last bits of a sum differ between processors."""
    if isinstance(fact, dict):
        return {name: _stored(value) for name, value in fact.items()}
    if isinstance(fact, list):
        return [_stored(value) for value in fact]
    if isinstance(fact, float):
        return float(f"{fact:.12g}")
    return int(fact) if isinstance(fact, Step) else fact


def _written(facts: dict[str, Any], signal: Signal) -> Fields:
    """Numbers become cited text, so that a template can test for a fact without mistaking 0 for its absence."""
    fields = dict(facts)
    for name, fact in facts.items():
        if name in _EXPRESSIONS:
            spread = None if name in ("std", "amplitude", "period") else signal.range or abs(fact) / 1e5
            fields[name] = cite(format_number(fact, spread), _EXPRESSIONS[name])
        elif name == "quarters":
            fields[name] = [
                cite(format_number(mean, signal.range), one) for mean, one in zip(fact, _QUARTERS, strict=True)
            ]
        elif name in ("level_shifts", "spikes"):
            fields[name] = [
                {"at": one["at"], "up": one["size"] > 0, "size": format_number(abs(one["size"]))} for one in fact
            ]
    return fields
