"""A metric is a ratio of two sums over cases. This module gives its value, its count of cases and its interval."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from tsllm.evaluation import intervals
from tsllm.evaluation.intervals import Interval, Sample
from tsllm.schemas.example import Floats

Marks = dict[str, Any]
"""Numbers that add up over cases, such as how many points and how much error."""

LEAST = "least_"  # before the name of a mark: the least that its sum counts for in a geometric mean
CLASSES = "classes"  # the mark that holds further marks for each class


class Row(NamedTuple):
    """One case, as `Case` describes it, with its marks."""

    marks: Marks
    stratum: str = ""
    unit: Hashable = ""
    overlaps: bool = False
    groups: Sequence[str] = ()


class Figure(NamedTuple):
    """A metric's value, with the number of cases behind it and its 95% interval."""

    value: float
    samples: int  # the cases that it rests on
    interval: Interval | None  # 95%


@dataclass(frozen=True)
class Metric:
    """A ratio of two sums of marks: that of `above` over that of `below`, in the cases that have the latter.

    A `share` counts cases, a `score` is any other ratio from 0 to 1, and an `error` has no upper bound. The ratio is
    `pooled` over all cases, or else taken in each stratum or each of the `classes`, and averaged. `report` turns it
    into the published figure.
    """

    above: str
    below: str
    kind: Literal["share", "score", "error"] = "error"
    average: Literal["pooled", "mean", "geometric", "median", "classes"] = "pooled"
    report: Callable[[float], float] = float

    @property
    def marks(self) -> tuple[str, ...]:
        return self.above, self.below

    def of(self, *sums: Floats) -> Floats:
        """Computes the metric from the sums of `marks`."""
        return np.asarray(sums[0] / sums[1])


def measure(metrics: Mapping[str, Metric], rows: Sequence[Row], *, with_intervals: bool = True) -> dict[str, Figure]:
    """Computes each metric on the rows. One that applies to none of them is left out."""
    figures = {}
    cases_with = cache(lambda mark: _Cases([row for row in rows if mark in row.marks]))
    for name, metric in metrics.items():
        own = cases_with(CLASSES if metric.average == "classes" else metric.below)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if own.rows and (figure := _figure(metric, own, with_intervals)):
                figures[name] = figure
    return figures


class _Cases:
    """Rows as columns. Metrics share them, so each is gathered only once."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self._column = cache(lambda mark: np.array([row.marks.get(mark, 0) for row in rows], np.float64))
        self._strata = _numbered([row.stratum for row in rows])
        self._units = _numbered([row.unit or number for number, row in enumerate(rows)])
        self._overlaps = np.array([row.overlaps for row in rows])

    def sample(self, marks: Sequence[str]) -> Sample:
        columns = np.array([self._column(mark) for mark in marks])
        return Sample(columns.T, self._strata, self._units, self._overlaps)


def _numbered(labels: Sequence[Hashable]) -> intervals.Numbers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def _figure(metric: Metric, cases: _Cases, with_interval: bool) -> Figure | None:
    if metric.average == "classes":
        return _over_classes(metric, cases.rows)
    sample = cases.sample(metric.marks)
    if metric.average == "pooled" or sample.strata.max() == 0:
        value, count, interval = _pooled(metric, sample, with_interval)
    elif metric.average == "geometric":
        value, count, interval = _geometric(metric, cases, with_interval)
    elif metric.average == "mean":
        # Cases that are weighted by the size of their stratum give the mean of the strata when they are pooled.
        value, count, interval = _pooled(metric, sample.weighted(1 / sample.totals()[:, 1]), with_interval)
    else:
        right, asked = sample.totals().T
        value, count = float(np.median(right / asked)), len(cases.rows)
        interval = intervals.of_median(right, asked) if with_interval else None
    if not np.isfinite(value := metric.report(value)):
        return None
    ends = sorted(float(metric.report(end)) for end in interval or ())
    return Figure(float(value), count, (ends[0], ends[1]) if ends and np.isfinite(ends).all() else None)


def _over_classes(metric: Metric, rows: Sequence[Row]) -> Figure | None:
    """The classes of one case are not independent, so there is no interval."""
    of_classes = [Row(marks, name) for row in rows for name, marks in row.marks[CLASSES].items()]
    if not of_classes:
        return None
    return Figure(float(metric.of(*_Cases(of_classes).sample(metric.marks).totals().T).mean()), len(rows), None)


def _pooled(metric: Metric, sample: Sample, with_interval: bool) -> Figure:
    def ratio(sums: Floats) -> Floats:
        return metric.of(*sums.T)

    value = float(ratio(sample.marks.sum(axis=0)))
    method = {"share": intervals.of_share, "score": intervals.of_score, "error": intervals.of_error}[metric.kind]
    return Figure(value, len(sample.marks), method(sample, ratio) if with_interval and np.isfinite(value) else None)


def _geometric(metric: Metric, cases: _Cases, with_interval: bool) -> Figure:
    """One stratum without error would make the mean 0, whatever the others are, so each sum has a floor.

    A stratum that has no ratio even so, or still one of 0, is left out.
    """

    def ratio(sums: Floats) -> Floats:
        return metric.of(*np.maximum(*np.split(sums.T, 2)))

    sample = cases.sample([*metric.marks, *(LEAST + mark for mark in metric.marks)])
    if not sample.marks[:, 0].any():
        return _pooled(metric, cases.sample(metric.marks), False)
    logs = np.log(ratio(sample.totals()))
    if not (counts := np.isfinite(logs)).any():
        return Figure(np.nan, 0, None)
    sample = sample.only(counts[sample.strata])
    interval = intervals.of_geometric_mean(sample, ratio) if with_interval else None
    return Figure(float(np.exp(logs[counts].mean())), len(sample.marks), interval)
