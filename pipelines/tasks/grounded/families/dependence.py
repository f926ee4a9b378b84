"""How two series move with each other: at once, after a delay, or as an aid to prediction."""

from typing import Any

import numpy as np

from tsllm.analysis.functions.relations import find_lag
from tsllm.pipelines.tasks.grounded import Finding, Prior, Scene, Topic, planting
from tsllm.schemas.example import Floats

TOPIC = Topic("dependence")


def _lag_prior(n: int) -> Prior:
    longest = min(n // 8, 64)
    return Prior(max(longest // 4, 1), longest)


def _delayed(values: Floats, steps: int) -> Floats:
    """The first steps mirror the start, since earlier values may belong to another split."""
    return np.concatenate([values[steps:0:-1], values[: len(values) - steps]])


def _with_correlation(s: Scene, wanted: str) -> Scene | None:
    size = planting.uniform(s.dice, *((0, 0.09) if wanted == "none" else (0.62, 0.95)))
    return planting.blended(s, size * planting.sign_of(s.dice, wanted))


def _with_follower(s: Scene, wanted: str) -> Scene | None:
    ahead = {"first": 0, "second": 1}.get(wanted, s.dice.below(2))
    steps = 0 if wanted == "neither" else planting.drawn(s.dice, _lag_prior(s.n))
    leader = s.signals[ahead].z
    noise = planting.white_part(s.signals[1 - ahead].z, s.dice) * float(np.diff(leader).std())
    follower = _delayed(leader, steps) + planting.log_uniform(s.dice, 0.1, 0.6) * noise
    return planting.reshaped(s, [follower, None] if ahead else [None, follower], "planted copy of the other series")


def _with_driver(s: Scene, wanted: str) -> Scene | None:
    shapes = [planting.filtered(signal.z, planting.uniform(s.dice, 0.2, 0.7)) for signal in s.signals]
    if wanted != "neither":
        ahead = int(wanted == "second")
        shapes[1 - ahead] += planting.uniform(s.dice, 0.7, 2) * _delayed(shapes[ahead], s.dice.between(1, 3))
    return planting.reshaped(s, shapes, "planted dependence")


def has_far_value(s: Scene) -> bool:
    """One such value would decide a correlation."""
    return any(max(one.high - one.mean, one.mean - one.low) > 6 * one.std for one in s.signals)


@TOPIC.family("none", "up", "down", subject="correlated", plant=_with_correlation, series=2, least=32)
def correlation_sign(s: Scene) -> Finding | None:
    conditions = {
        "up": "corr(x1, x2) >= 0.6",
        "down": "corr(x1, x2) <= -0.6",
        "none": "abs(corr(x1, x2)) <= 0.12",
        "weak_up": "0.2 <= corr(x1, x2) <= 0.4",
        "weak_down": "-0.4 <= corr(x1, x2) <= -0.2",
    }
    return None if has_far_value(s) else s.verdict(conditions, r=s.number("corr(x1, x2)", 2))


@TOPIC.family(subject="correlated", series=2, least=16)
def correlation_value(s: Scene) -> Finding | None:
    return None if has_far_value(s) else Finding(s.number("corr(x1, x2)", 2), tolerance=0.1)


def _lag(s: Scene) -> tuple[int, dict[str, Any]] | None:
    """By how many steps the second series follows the first, where the shift plainly improves the match."""
    found = find_lag(*s.signals)
    if not found or not found.clear or found.correlation < 0.75:
        return None
    if found.correlation < 0.95 and s.value("echo(x1)") > 0.4:  # a cycle matches again one period further on
        return None
    if found.steps and found.correlation < s.value("corr(x1, x2)") + 0.04:
        return None
    return found.steps, {
        "ahead": 1 if found.steps > 0 else 2,
        "follower": 2 if found.steps > 0 else 1,
        "delay": s.duration("abs(lag(x1, x2))"),
        "aligned": s.number("corr(x1, x2, lag(x1, x2))", 2),
        "r": s.number("corr(x1, x2)", 2),
    }


@TOPIC.family("first", "second", "neither", subject="lagged_or_not", plant=_with_follower, series=2, least=64)
def leader(s: Scene) -> Finding | None:
    if not (found := _lag(s)) or abs(found[0]) == 1:
        return None
    return s.verdict(
        {"first": "leads(x1, x2)", "second": "lag(x1, x2) < 0", "neither": "lag(x1, x2) == 0"}, **found[1]
    )


@TOPIC.family(answer="duration", subject="lagged", plant=_with_follower, prior=_lag_prior, series=2, least=64)
def lag(s: Scene) -> Finding | None:
    if not (found := _lag(s)) or not found[0]:
        return None
    return Finding(found[1]["delay"], found[1], tolerance=int(abs(found[0]) >= 8))


@TOPIC.family(
    *("neither", "first", "second"),
    subject="driven",
    plant=_with_driver,
    backgrounds=(planting.shuffled,),
    series=2,
    least=96,
)
def granger_cause(s: Scene) -> Finding | None:
    conditions = {
        "first": "granger(x1, x2) and not granger(x2, x1)",
        "second": "granger(x2, x1) and not granger(x1, x2)",
        "neither": "not granger(x1, x2) and not granger(x2, x1)",
    }
    forward, backward = s.percent("100 * granger_gain(x1, x2)"), s.percent("100 * granger_gain(x2, x1)")
    return s.verdict(conditions, forward=forward, backward=backward)
