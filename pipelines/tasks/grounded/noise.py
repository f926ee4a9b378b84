"""The kind of noise, and how much each value remembers of the last."""

import math

import numpy as np

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.cycles import echo, has_no_cycle
from tsllm.pipelines.tasks.grounded.family import Finding, Topic, amount, direction
from tsllm.pipelines.tasks.grounded.window import (
    MEDIAN_SIZE,
    Window,
    autocorrelation,
    correlation,
    counted,
    kurtosis_of,
    mean,
    part_means,
    peak,
    ranked,
    rms,
    size,
)
from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("noise")


def _is_white(w: Window, centred: Floats) -> bool:
    """No memory at the first three lags."""
    return all(abs(autocorrelation(centred, lag)) <= w.band(3) for lag in (1, 2, 3))


def _is_even(centred: Floats, ratio: float) -> bool:
    """The noise is about as strong in every quarter."""
    sizes = part_means(np.abs(centred), 4)
    return bool(sizes.max() <= ratio * sizes.min())


def _plain_noise(w: Window) -> Floats | None:
    """The noise, in its own standard deviations, where the series is a straight line plus white noise."""
    spread = rms(w.residual)
    if spread < 0.05 or not _is_white(w, w.residual) or not has_no_cycle(w):
        return None
    return w.residual / spread


@TOPIC.number("The noise has a standard deviation of about {answer}.", subject="noise", least=48)
def noise_level(w: Window) -> Finding | None:
    noise = _plain_noise(w)
    if noise is None or not _is_even(noise, 2.5):
        return None
    std = rms(w.residual) * w.std
    why = (
        "Once the best straight line is removed, no pattern is left, so the rest is noise. "
        "Its standard deviation is the root of its mean square."
    )
    return amount(size(std), 0.15 * std, why, {"noise_std": std})


@TOPIC.verdict(
    {
        "gaussian": ("Gaussian", "The noise looks Gaussian."),
        "uniform": ("Uniform", "The noise looks uniform."),
        "heavy_tailed": ("Heavy-tailed", "The noise looks heavy-tailed."),
    },
    subject="noise",
    made=lambda facts: facts["noise"]["kind"],
    least=128,
)
def noise_distribution(w: Window) -> Finding | None:
    noise = _plain_noise(w)
    if noise is None or 4 * len(np.unique(w.values)) < min(w.n, 200):
        return None
    kurtosis, farthest = kurtosis_of(noise), peak(noise)
    symmetric = abs(mean(noise * noise * noise)) <= w.band(6.5, 0.25) and _is_even(noise, 1.9)
    if 1.5 <= kurtosis <= 2.15 and farthest <= 2.3 and symmetric:
        kind, words = "uniform", "fill a band evenly and stop at its edges"
    elif 2.4 <= kurtosis <= 4 and farthest <= 4.5 and symmetric:
        kind, words = "gaussian", "crowd near the centre and thin out quickly"
    elif kurtosis >= 6 and _has_far_values(noise) and _is_even(noise, 3):
        kind, words = "heavy_tailed", "mostly stay near the centre, but now and then land far from it"
    else:
        return None
    why = (
        f"Around the series' level, the values {words}. The farthest lies {farthest:.1f} standard deviations away, "
        f"and the kurtosis is {kurtosis:.1f}, against 1.8 for uniform noise and 3 for Gaussian noise."
    )
    return Finding(kind, why, {"kurtosis": kurtosis, "farthest": farthest})


def _has_far_values(noise: Floats) -> bool:
    """Several, and in both halves: a single one is an anomaly, and a cluster is a burst."""
    sizes = np.abs(noise)
    far = sizes > 3 * ranked(sizes, 0.5) / MEDIAN_SIZE
    return bool(far.sum() >= max(3, len(noise) / 50) and 0.1 <= far[: len(noise) // 2].sum() / far.sum() <= 0.9)


def _made_process(facts: Facts) -> str:
    return "walk" if "random_walk" in facts else "red" if facts["noise"]["kind"] == "ar" else "white"


@TOPIC.verdict(
    {
        "white": ("White noise", "The series behaves like white noise."),
        "red": (
            "Correlated noise that returns to its mean",
            "The series behaves like mean-reverting correlated noise.",
        ),
        "walk": ("A random walk", "The series behaves like a random walk."),
    },
    subject="process",
    made=_made_process,
    least=128,
)
def noise_process(w: Window) -> Finding | None:
    memory, steps = autocorrelation(w.z, 1), np.diff(w.z)
    steps -= mean(steps)
    of_steps = autocorrelation(steps, 1)
    why = f"The correlation between neighbouring values is {memory:z.2f}"
    if abs(memory) <= w.band(2.4) and _is_fresh(w, w.z) and has_no_cycle(w):
        kind, why = "white", f"{why}, and more distant values are unrelated too."
    elif 0.4 <= memory <= 0.75 and _is_fresh(w, w.z[1:] - memory * w.z[:-1]) and _returns(w):
        kind, why = "red", f"{why}. It fades within a few steps, so the series never strays for long."
    elif memory >= max(1 - 22 / w.n, 0.88) and _is_fresh(w, steps) and _wanders(w):
        kind = "walk"
        why += f", but between neighbouring changes it is {of_steps:z.2f}: each value is the last plus a fresh step."
    else:
        return None
    return Finding(kind, why, {"autocorrelation": memory, "autocorrelation_of_changes": of_steps})


def _is_fresh(w: Window, shocks: Floats) -> bool:
    """Independent shocks of one size, with no outlier and no stretch of their own."""
    level = peak(part_means(shocks, 8)) <= 3.3 * rms(shocks) / math.sqrt(w.n / 8)
    return level and _is_white(w, shocks) and kurtosis_of(shocks) <= 3 + w.band(14, 0.7) and _is_even(shocks, 1.8)


def _returns(w: Window) -> bool:
    return all(abs(autocorrelation(w.z, lag)) <= w.band(3.6, 0.2) for lag in (8, 12, 16)) and echo(w) <= 0.35


def _wanders(w: Window) -> bool:
    """No drift dwarfs the steps, and the series does not keep coming back as a slow cycle would."""
    return rms(w.residual) >= 0.15 and echo(w) <= 0.45 and int(np.count_nonzero(np.diff(w.z) == 0)) <= w.n / 10


@TOPIC.verdict(
    {
        "up": ("Positive", "Neighbouring values are positively correlated."),
        "down": ("Negative", "Neighbouring values are negatively correlated."),
        "none": ("Close to zero", "Neighbouring values are about uncorrelated."),
    },
    subject="memory",
    made=lambda facts: direction(facts["noise"]["coefficient"]),
    least=64,
)
def autocorrelation_sign(w: Window) -> Finding | None:
    memory = autocorrelation(w.z, 1)
    if min(w.band(2), 0.2) < abs(memory) < 0.4 or peak(w.z) > 6:
        return None
    sign = direction(memory if abs(memory) >= 0.4 else 0)
    words = {
        "up": "tends to be followed by another one above it",
        "down": "tends to be followed by one below it",
        "none": "says next to nothing about the one that follows",
    }
    why = f"A value above the mean {words[sign]}. The autocorrelation at lag 1 is {memory:z.2f}."
    return Finding(sign, why, {"autocorrelation": memory})


@TOPIC.number("The autocorrelation at lag {lag} is about {answer}.", given=("lag",), draws=True, least=32)
def autocorrelation_value(w: Window, dice: Dice) -> Finding | None:
    lag = dice.log_between(1, min(w.n // 16, 32))
    value = autocorrelation(w.z, lag)
    # The other usual definition must give much the same.
    if abs(value - correlation(w.z[lag:], w.z[:-lag])) > 0.05:
        return None
    why = (
        f"Multiply each deviation from the mean ({w.number(w.mean)}) by the one {counted(lag, 'step')} later, "
        "add the products, and divide by the sum of the squared deviations."
    )
    return amount(f"{value:z.2f}", 0.1, why, {"autocorrelation": value, "mean": w.mean}, lag=lag)
