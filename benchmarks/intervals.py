"""How often the 95% intervals of `eval` and `backtest` cover the truth, in seeded simulations of each kind of metric.

    python benchmarks/intervals.py [TRIALS]

A design draws its strata's true values anew for each trial, and then the cases.
"""

import sys
from functools import partial

import numpy as np
from scipy.special import expit

from tsllm.evaluation.metrics import Metric, Row, measure


def answers(random, sizes, average="pooled", rates=(0.3, 0.9)):
    """Right or wrong, at another rate in each stratum."""
    chances = random.uniform(*rates, len(sizes))
    rows = [
        Row({"right": random.random() < chance, "asked": 1}, str(stratum))
        for stratum, (chance, size) in enumerate(zip(chances, sizes, strict=True))
        for _ in range(size)
    ]
    truth = (
        np.median(chances)
        if average == "median"
        else np.average(chances, weights=sizes if average == "pooled" else None)
    )
    return Metric("right", "asked", "share", average), rows, truth


def answers_by_patient(random, patients, questions, kinds):
    """Some patients are harder than others, in every kind of question."""
    rows = [
        Row({"right": random.random() < chance, "asked": 1}, str(question % kinds), f"p{patient}")
        for patient, chance in enumerate(random.beta(2, 1, patients))
        for question in range(questions)
    ]
    return Metric("right", "asked", "share"), rows, 2 / 3


def skewed(random, sigma, size=None):
    """Log-normal, with a mean of 1."""
    return random.lognormal(-(sigma**2) / 2, sigma, size)


def errors(random, sizes, average="pooled", sigma=0.7, windows=1, scales=0.3):
    """`sizes` counts the series of each stratum. Half of the variance lies between the series."""
    means, half = random.lognormal(0, scales, len(sizes)), sigma / 2**0.5
    rows = [
        Row({"error": mean * level * own, "points": 1}, str(stratum), f"{stratum} {series}")
        for stratum, (mean, size) in enumerate(zip(means, sizes, strict=True))
        for series, level in enumerate(skewed(random, half, size))
        for own in skewed(random, half, windows)
    ]
    truth = np.average(means, weights=sizes if average == "pooled" else None)
    return (
        Metric("error", "points", average=average),
        rows,
        np.exp(np.log(means).mean()) if average == "geometric" else truth,
    )


def relative_errors(random, sizes, average="pooled", windows=1):
    """Two models on the same windows, as in `relative_mase`, `text_gain` and a backtest's change."""
    rows = [
        Row(
            {"own": 0.8 * level * skewed(random, 0.4), "other": level * skewed(random, 0.4)},
            str(stratum),
            f"{stratum} {series}",
        )
        for stratum, size in enumerate(sizes)
        for series, level in enumerate(skewed(random, 0.6, size))
        for _ in range(windows)
    ]
    return Metric("own", "other", average=average), rows, 0.8


def perplexities(random, texts):
    tokens = random.integers(20, 500, texts)
    rows = [Row({"nats": count * 3 * skewed(random, 0.2), "tokens": count}) for count in tokens]
    return Metric("nats", "tokens", report=np.exp), rows, np.exp(3)


def detections(random, series):
    """F1 over series that differ in how long their anomalies are and in how well they are found."""
    anomalous = np.ceil(40 * skewed(random, 0.7, series))
    hits = random.binomial(anomalous.astype(int), expit(random.normal(0, 1, series)))
    flagged = hits + random.poisson(20.25 * skewed(random, 0.7, series))
    rows = [Row({"above": 2 * own, "below": total}) for own, total in zip(hits, flagged + anomalous, strict=True)]
    return Metric("above", "below", "score"), rows, 0.5


DESIGNS = {
    "accuracy, 10 questions": partial(answers, sizes=[10]),
    "accuracy, 200 questions": partial(answers, sizes=[200]),
    "accuracy, 38 strata of 1": partial(answers, sizes=[1] * 38),
    "accuracy near 13%, 36 strata of 1 and one of 2": partial(answers, sizes=[1] * 36 + [2], rates=(0.1, 0.16)),
    "accuracy, 19 strata of 2": partial(answers, sizes=[2] * 19),
    "accuracy from 5% to 95%, 10 strata of 20": partial(answers, sizes=[20] * 10, rates=(0.05, 0.95)),
    "accuracy, 6 patients with 8 questions": partial(answers_by_patient, patients=6, questions=8, kinds=1),
    "accuracy, 20 patients with 6 questions in 3 strata": partial(
        answers_by_patient, patients=20, questions=6, kinds=3
    ),
    "mean accuracy, strata of 1 to 40": partial(answers, sizes=[1, 1, 2, 2, 3, 5, 10, 40], average="mean"),
    "median accuracy, 9 strata of 10": partial(answers, sizes=[10] * 9, average="median"),
    "median accuracy, 30 strata of 10": partial(answers, sizes=[10] * 30, average="median", rates=(0.6, 1)),
    "median accuracy, 9 strata of 50": partial(answers, sizes=[50] * 9, average="median"),
    "error, 2 windows": partial(errors, sizes=[2]),
    "error, 5 windows": partial(errors, sizes=[5]),
    "error, 20 windows": partial(errors, sizes=[20]),
    "error with a heavy tail, 20 windows": partial(errors, sizes=[20], sigma=1.2),
    "error with a heavy tail, 200 windows": partial(errors, sizes=[200], sigma=1.2),
    "error, 20 strata of 1": partial(errors, sizes=[1] * 20),
    "error, 10 strata of 2": partial(errors, sizes=[2] * 10),
    "error, 5 series with 8 windows": partial(errors, sizes=[5], windows=8),
    "mean error, strata of 2 to 30": partial(errors, sizes=[2, 3, 10, 30], average="mean"),
    "geometric mean, 9 strata of 2": partial(errors, sizes=[2] * 9, average="geometric", scales=3),
    "geometric mean, 4 strata of 1 and 5 of 2": partial(
        errors, sizes=[1] * 4 + [2] * 5, average="geometric", scales=3
    ),
    "geometric mean, 40 strata of 3": partial(errors, sizes=[3] * 40, average="geometric", scales=3),
    "geometric mean, 5 strata of 12 series": partial(errors, sizes=[12] * 5, average="geometric", windows=3, scales=3),
    "geometric mean of relative errors, 9 strata of 2": partial(relative_errors, sizes=[2] * 9, average="geometric"),
    "relative error, 4 windows": partial(relative_errors, sizes=[4]),
    "relative error, 12 series with 4 windows": partial(relative_errors, sizes=[12], windows=4),
    "perplexity, 8 texts": partial(perplexities, texts=8),
    "F1, 6 series": partial(detections, series=6),
    "F1, 28 series": partial(detections, series=28),
}


def coverage(design, trials):
    """A trial without an interval counts as a miss."""
    random, covered = np.random.default_rng(0), 0
    for _ in range(trials):
        metric, rows, truth = design(random)
        low, high = measure({"metric": metric}, rows)["metric"].interval or (np.nan, np.nan)
        covered += low <= truth <= high
    return covered / trials


if __name__ == "__main__":
    for name, design in DESIGNS.items():
        print(f"{coverage(design, int(sys.argv[1]) if sys.argv[1:] else 4000):6.1%}  {name}")
