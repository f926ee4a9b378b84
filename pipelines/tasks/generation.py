"""A description in, a series that fits it out. The description is measured on that series."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any

import numpy as np

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.gap_free import draw_window, gap_free_starts
from tsllm.pipelines.tasks.grounded.facts import rounded, window_facts
from tsllm.pipelines.tasks.grounded.window import part_means, size
from tsllm.schemas.example import Example
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import Fields, numeral, record_fields

# A description has one of the first two, since the model has no input to take a scale from.
_SCALES = (("mean", "std"), ("min", "max"))
_DETAILS = (*_SCALES, ("first", "last"), ("min_at", "max_at"), ("whole_numbers",), ("quarters",))
_SHAPES = ("trend", "turn", "period", "amplitude", "level_shifts", "spikes", "spread")
_FACTS = ("constant", *(name for names in _DETAILS for name in names), *_SHAPES)
_CONTEXT = ("dataset", "description", "freq", "every", "length")


class Generation(Task):
    length: Annotated[Range, at_least(4)] = (16, 512)

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"generation": (*_CONTEXT, "name", "unit", "title", *_FACTS)}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        return gap_free_starts(record, span, self.length, 1)

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        (channel,), stop = draw_window(group.channels, span, position, self.length, dice)
        series = record.window(channel, position, stop)
        measured = window_facts(series.values)
        if "mean" not in measured:
            raise Drop("values too large to describe")
        if measured["min"] == measured["max"]:
            facts = {"constant": measured["min"]}
        else:
            measured["quarters"] = rounded(part_means(series.values, 4).tolist())
            if np.array_equal(series.values, series.values.round()):
                measured["whole_numbers"] = True
            details = [dice.choice(_SCALES), *dice.sample(_DETAILS, dice.below(len(_DETAILS)))]
            wanted = {*_SHAPES, *(name for names in details for name in names)}
            if all(measured.get(name) in (None, "none") for name in _SHAPES):  # or only the scale would be described
                wanted.add("quarters")
            facts = {name: fact for name, fact in measured.items() if name in wanted}

        context = record_fields(record, [series])
        fields = {name: context[name] for name in _CONTEXT} | dict.fromkeys(_FACTS)
        fields |= {name: context["channels"][0][name] for name in ("name", "unit", "title")}
        fields |= _written(facts, (measured["max"] - measured["min"]) / 1000 or abs(measured["max"]) / 1e8)
        return kit.example("generation", fields, dice, inputs=[], answer=[0], outputs=[series], facts=facts)


def _written(facts: dict[str, Any], precision: float) -> Fields:
    """Numbers become text, so that a template can test for a fact without mistaking 0 for its absence."""
    fields = dict(facts)
    for name, fact in facts.items():
        if name in ("constant", "mean", "min", "max", "first", "last"):
            fields[name] = numeral(fact, precision)
        elif name == "quarters":
            fields[name] = [numeral(mean, precision) for mean in fact]
        elif name in ("std", "amplitude"):
            fields[name] = size(fact)
        elif name in ("min_at", "max_at", "period"):
            fields[name] = str(fact)
        elif name in ("level_shifts", "spikes"):
            fields[name] = [{"at": one["at"], "up": one["size"] > 0, "size": size(abs(one["size"]))} for one in fact]
    return fields
