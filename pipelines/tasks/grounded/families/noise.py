"""The kind of noise, and how much each value remembers of the last."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from tsllm.pipelines.tasks.grounded import Finding, Scene, Topic, planting
from tsllm.pipelines.tasks.grounded.figures import Number

TOPIC = Topic("noise")
_PLANTED: dict[str, Any] = {"backgrounds": (planting.shuffled,)}
_DISTRIBUTIONS = {kind: f'distribution(x, "{kind}")' for kind in ("gaussian", "uniform", "heavy_tailed")}
_PROCESSES = {kind: f'process(x, "{kind}")' for kind in ("white", "red", "walk")}


def _with_distribution(s: Scene, wanted: str) -> Scene | None:
    """Each value keeps its rank."""
    shares = (s.x.z.argsort(kind="stable").argsort() + 0.5) / s.n
    shape = shares if wanted == "uniform" else ndtri(shares)
    if wanted == "heavy_tailed":
        shape = shape * np.exp(shape * shape / 7)
    return planting.reshaped(s, [shape], "values redistributed")


def _with_memory(s: Scene, wanted: str) -> Scene | None:
    if wanted in ("white", "none", ""):
        return s
    if wanted == "walk":
        return planting.reshaped(s, [(s.x.z + planting.uniform(s.dice, -1, 1) / s.n**0.5).cumsum()], "accumulated")
    memory = planting.uniform(s.dice, 0.5, 0.7 if wanted == "red" else 0.9) * (-1 if wanted == "down" else 1)
    return planting.reshaped(s, [planting.filtered(s.x.z, memory)], "planted autocorrelation")


@TOPIC.family(subject="noise", plant=_with_memory, least=48, **_PLANTED)
def noise_level(s: Scene) -> Finding | None:
    if not s.holds("white(x)"):
        return None
    spreads = [s.value(f"std(part(residuals(x), {part}, 3))") for part in (1, 2, 3)]
    if max(spreads) > 1.8 * min(spreads):  # no one figure describes noise that grows or fades
        return None
    answer = s.size("std(residuals(x))")
    return Finding(answer, {"variance": Number(s, "var(residuals(x))", abs)}, tolerance=0.15 * answer.value)


@TOPIC.family(*_DISTRIBUTIONS, subject="noise", plant=_with_distribution, least=128, **_PLANTED)
def noise_distribution(s: Scene) -> Finding | None:
    farthest = s.number("max(abs(residuals(x))) / std(residuals(x))", 1)
    return s.verdict(_DISTRIBUTIONS, farthest=farthest, kurtosis=s.number("kurtosis(residuals(x))", 1))


@TOPIC.family(*_PROCESSES, subject="process", plant=_with_memory, least=128, **_PLANTED)
def noise_process(s: Scene) -> Finding | None:
    return s.verdict(_PROCESSES, memory=s.number("autocorr(x)", 2), change_memory=s.number("autocorr(diff(x))", 2))


@TOPIC.family("none", "up", "down", subject="memory", plant=_with_memory, least=64, **_PLANTED)
def autocorrelation_sign(s: Scene) -> Finding | None:
    if max(s.x.high - s.x.mean, s.x.mean - s.x.low) > 6 * s.x.std:  # one far value would decide it
        return None
    conditions = {"up": "autocorr(x) >= 0.35", "down": "autocorr(x) <= -0.35", "none": "near(autocorr(x), 0, 0.15)"}
    return s.verdict(conditions, memory=s.number("autocorr(x)", 2))


@TOPIC.family(given=("lag",), least=32)
def autocorrelation_value(s: Scene) -> Finding | None:
    lag = s.dice.log_between(1, min(s.n // 16, 32))
    # The other usual definition must give much the same.
    if not s.holds(f"near(autocorr(x, {lag}), corr(x, x, {lag}), 0.05)"):
        return None
    return Finding(s.number(f"autocorr(x, {lag})", 2), {}, {"lag": lag}, tolerance=0.1)
