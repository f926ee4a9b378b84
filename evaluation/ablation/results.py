"""The outcome of an ablation: each variant's mean over the seeds, and its difference from the baseline."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

Interval = tuple[float, float]
_QUANTILE = 0.975


class Comparison(BaseModel):
    """One variant's result on one metric. The 95% intervals are over the seeds, and need at least two."""

    score: str
    metric: str
    variant: str
    values: list[float]  # one for each seed
    mean: float
    interval: Interval | None
    difference: float | None  # from the baseline's mean; None for the baseline itself
    difference_interval: Interval | None

    @property
    def is_clear(self) -> bool:
        """Whether the interval of the difference leaves out 0."""
        return self.difference_interval is not None and not (
            self.difference_interval[0] <= 0 <= self.difference_interval[1]
        )


class Run(BaseModel):
    """One variant, trained on one seed."""

    variant: str
    seed: int
    model: str  # its folder, from before the adaptation
    adapted: str | None
    tokens: int  # without the codec's and the adaptation's
    metrics: dict[str, dict[str, float]]  # by score
    overlaps: list[str]  # the scores whose data the model is known to have trained on


class Ablation(BaseModel):
    """What `ablate` returns, and writes as `ablation.json`. The first variant is the baseline."""

    comparisons: list[Comparison]
    runs: list[Run]
    files: list[str] = []


def compare(runs: Sequence[Run]) -> list[Comparison]:
    """By score and metric, and within each in the order of the variants."""
    variants = list(dict.fromkeys(run.variant for run in runs))
    comparisons = []
    for score, metrics in runs[0].metrics.items():
        for metric in metrics:
            values = {name: [run.metrics[score][metric] for run in runs if run.variant == name] for name in variants}
            comparisons += _compare(score, metric, values)
    return comparisons


def _compare(score: str, metric: str, values: Mapping[str, list[float]]) -> list[Comparison]:
    baseline = next(iter(values.values()))
    comparisons = []
    for variant, own in values.items():
        mean = float(np.mean(own))
        difference = None if own is baseline else mean - float(np.mean(baseline))
        comparisons.append(
            Comparison(
                score=score,
                metric=metric,
                variant=variant,
                values=own,
                mean=mean,
                interval=_interval(mean, [own]),
                difference=difference,
                difference_interval=None if difference is None else _interval(difference, [own, baseline]),
            )
        )
    return comparisons


def _interval(centre: float, samples: Sequence[Sequence[float]]) -> Interval | None:
    """Student's interval for the mean of one sample, and Welch's for the difference of two."""
    from scipy.special import stdtrit

    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() < 2:
        return None
    variances = np.array([np.var(sample, ddof=1) for sample in samples]) / sizes
    if not variances.any():
        return centre, centre
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    margin = float(stdtrit(freedom, _QUANTILE) * np.sqrt(variances.sum()))
    return centre - margin, centre + margin
