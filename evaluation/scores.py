"""The result of a run: each metric with its count of cases and its interval, for the whole and for each group."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from tsllm.evaluation.metrics import CLASSES, Figure, Metric, Row, measure

Metrics = dict[str, int | float]
Intervals = dict[str, tuple[float, float]]


class Scores(BaseModel):
    """Each metric with its count of cases and its interval, for all cases and for each group."""

    samples: int  # the cases that count towards any metric
    metrics: Metrics
    counts: dict[str, int]  # the cases behind each metric
    intervals: Intervals  # 95%
    by: dict[str, Metrics]  # each with its own `samples`
    counts_by: dict[str, dict[str, int]]
    intervals_by: dict[str, Intervals]


class Overlap(BaseModel):
    """Whether the model was trained on the test data, and what the verdict rests on."""

    found: bool | None  # None where it is not known
    basis: str
    matches: list[str] = []


class Result(Scores):
    """What `evaluate` returns, and writes as `result.json`.

    `benchmark`, `model`, `options`, `training_tokens` and `files` say what was run and written. `samples` counts the
    scored cases, and `dropped` the others by reason. `baselines` has their scores on the same cases.
    """

    benchmark: str
    model: str
    options: dict[str, Any]
    training_tokens: int | None
    overlap: Overlap
    dropped: dict[str, int]  # cases that could not be read or scored, by reason
    baselines: dict[str, Scores]
    files: list[str] = []


def scores_of(metrics: Mapping[str, Metric], rows: Sequence[Row], *, with_intervals: bool) -> Scores:
    """Measures the metrics on all rows, and on the rows of each group and class."""
    members = defaultdict(list)
    for row in rows:
        for group in dict.fromkeys(row.groups):
            members[group].append(row)
        for name, marks in row.marks.get(CLASSES, {}).items():
            members[f"{row.groups[0]}/class/{name}"].append(row._replace(marks=marks))
    whole = measure(metrics, rows, with_intervals=with_intervals)
    by = {
        group: measure(metrics, members[group], with_intervals=with_intervals)
        for group in sorted(members, key=lambda group: ("/" in group, group))
    }
    return Scores(
        samples=len(rows),
        metrics=_values(whole),
        counts=_counts(whole),
        intervals=_intervals(whole),
        by={group: _values(own) | {"samples": len(members[group])} for group, own in by.items()},
        counts_by={group: _counts(own) for group, own in by.items()},
        intervals_by={group: intervals for group, own in by.items() if (intervals := _intervals(own))},
    )


def _values(figures: Mapping[str, Figure]) -> Metrics:
    return {name: figure.value for name, figure in figures.items()}


def _counts(figures: Mapping[str, Figure]) -> dict[str, int]:
    return {name: figure.samples for name, figure in figures.items()}


def _intervals(figures: Mapping[str, Figure]) -> Intervals:
    return {name: figure.interval for name, figure in figures.items() if figure.interval}
