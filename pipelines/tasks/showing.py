"""Series as a teacher gets them: as numbers or a plot, and with what was measured on them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Literal

import numpy as np

from tsllm.pipelines.tasks.grounded.facts import describe, window_facts
from tsllm.pipelines.tasks.numerals import to_numerals
from tsllm.pipelines.teachers.plots import Plot
from tsllm.pipelines.teachers.verifier import Track
from tsllm.pipelines.teachers.verifier.measures import correlation_of
from tsllm.schemas.example import Floats, Series
from tsllm.schemas.record import Record
from tsllm.templates.fields import readable_time

Scaling = Literal["none", "standard", "minmax"]

SCALINGS = {"none": None, "standard": "to mean 0 and standard deviation 1", "minmax": "to the range 0 to 1"}
LARGEST = 1e100  # beyond this, the squares in a measurement could overflow
_MOST_PAIRS = 6


def scaled(values: Floats, scaling: Scaling) -> Floats:
    if scaling == "none":
        return values
    if scaling == "standard":
        return np.asarray((values - np.nanmean(values)) / (np.nanstd(values) or 1))
    return np.asarray((values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values) or 1))


def as_numbers(values: Floats, decimals: int | None) -> str:
    present = ~np.isnan(values)
    seen = values[present]
    numerals = iter(to_numerals(seen)[0] if decimals is None else [f"{v:z.{decimals}f}" for v in seen.tolist()])
    return ", ".join(next(numerals) if is_there else "NaN" for is_there in present.tolist())


def as_plot(series: Sequence[Series], scaling: Scaling) -> Plot:
    return Plot([one.title for one in series], [scaled(one.values, scaling) for one in series])


def measure(series: Sequence[Series]) -> list[Track]:
    return [Track(one, window_facts(one.values)) for one in series]


def facts_in_words(record: Record, series: Series, facts: dict[str, Any]) -> str:
    """With the dates of the steps that they name, which a model would get wrong by counting."""
    events = [*facts.get("level_shifts", ()), *facts.get("spikes", ()), facts.get("turn", {})]
    named = [facts.get("min_at"), facts.get("max_at"), *(event.get("at") for event in events)]
    steps = sorted({step for step in named if step is not None})
    times = [(step, readable_time(record.time_at(series.offset + step))) for step in steps]
    return " ".join([*describe(facts), *(f"Step {step} is {time}." for step, time in times if time)])


def correlations(series: Sequence[Series]) -> list[dict[str, Any]]:
    """A constant channel has none."""
    varying = [one for one in series if np.nanmin(one.values) < np.nanmax(one.values)]
    pairs = list(combinations(varying, 2))[:_MOST_PAIRS]
    return [{"channels": [a.name, b.name], "r": round(correlation_of(a.values, b.values), 2)} for a, b in pairs]
