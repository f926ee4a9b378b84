"""From the marks of cases to metrics, for the whole benchmark and for each group, with bootstrap intervals."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from tsllm.evaluation.benchmarks.base import Benchmark, Marks, Totals
from tsllm.schemas.example import Floats

DRAWS = 1000
_FEWEST_UNITS = 10  # a stratum with fewer, such as the windows of one series, is resampled by case
_DRAWN_AT_ONCE = 1 << 21

Metrics = dict[str, int | float]
Intervals = dict[str, tuple[float, float]]


class Row(NamedTuple):
    groups: Sequence[str]
    stratum: str
    unit: str
    overlaps: bool
    marks: Marks


class Scores(BaseModel):
    samples: int
    metrics: Metrics
    intervals: Intervals  # 95%
    by: dict[str, Metrics]  # each with its own `samples`
    intervals_by: dict[str, Intervals]


class Overlap(BaseModel):
    found: bool | None  # None where it is not known
    basis: str
    matches: list[str] = []


class Result(Scores):
    benchmark: str
    model: str
    options: dict[str, Any]
    training_tokens: int | None
    overlap: Overlap
    dropped: dict[str, int]  # cases that the source could not read, by reason
    baselines: dict[str, Scores]
    files: list[str] = []


def scores_of(benchmark: Benchmark, rows: Sequence[Row], draws: int = DRAWS) -> Scores:
    names = sorted({name for row in rows for name in row.marks})
    table = np.array([[row.marks.get(name, 0) for name in names] for row in rows], dtype=np.float64)
    members: dict[str | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, row in enumerate(rows):
        for group in (None, *row.groups):
            members[group][row.stratum].append(number)

    @cache
    def totals(numbers: tuple[int, ...]) -> Totals:
        units = [rows[number].unit or number for number in numbers]
        sums = resampled(table[list(numbers)], units, draws, np.random.default_rng(numbers[0]))
        if not can_resample(units, overlap=any(rows[number].overlaps for number in numbers)):
            sums[1:, sums[0] != 0] = np.nan  # the metrics that rest on these marks get no interval
        return defaultdict(lambda: np.zeros(1 + draws), zip(names, sums.T, strict=True))

    def measure(group: str | None) -> tuple[int, Metrics, Intervals]:
        strata = members[group].values()
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            figures = benchmark.metrics([totals(tuple(numbers)) for numbers in strata])
        figures = {name: values for name, values in figures.items() if np.isfinite(values[0])}
        # Draws agree if each stratum has one case, and can by chance among few. That must not pass for certainty.
        count = sum(map(len, strata))
        varied = draws and any(len(numbers) > 1 for numbers in strata)
        intervals = {name: interval_of(own) for name, own in figures.items() if varied and np.isfinite(own[1:]).any()}
        intervals = {name: ends for name, ends in intervals.items() if count >= _FEWEST_UNITS or np.ptp(ends) > 1e-12}
        return count, {name: float(values[0]) for name, values in figures.items()}, intervals

    samples, metrics, intervals = measure(None)
    groups = {group: measure(group) for group in sorted(filter(None, members), key=lambda g: ("/" in g, g))}
    return Scores(
        samples=samples,
        metrics=metrics,
        intervals=intervals,
        by={group: own | {"samples": count} for group, (count, own, _) in groups.items()},
        intervals_by={group: own for group, (*_, own) in groups.items() if own},
    )


def can_resample(units: Sequence[object], *, overlap: bool) -> bool:
    """Among few units single cases are drawn, which gives far too narrow an interval if they share steps."""
    return not overlap or len(set(units)) >= _FEWEST_UNITS


def resampled(table: Floats, units: Sequence[object], draws: int, random: np.random.Generator) -> Floats:
    """The sum of the rows, and then of each draw of as many units with replacement."""
    numbers = {unit: number for number, unit in enumerate(dict.fromkeys(units))}
    if len(numbers) >= _FEWEST_UNITS:
        rows, table = table, np.zeros((len(numbers), table.shape[1]))
        np.add.at(table, [numbers[unit] for unit in units], rows)
    count, sums = len(table), [table.sum(axis=0)[None]]
    at_once = max(_DRAWN_AT_ONCE // count, 1)
    for done in range(0, draws, at_once):
        size = min(at_once, draws - done)
        picks = random.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
        sums.append(np.bincount(picks.ravel(), minlength=size * count).reshape(size, count) @ table)
    return np.concatenate(sums)


def interval_of(values: Floats) -> tuple[float, float]:
    low, high = np.quantile(values[np.isfinite(values)], [0.025, 0.975])
    return float(low), float(high)
