"""What is left of a series beside its line: its size, its distribution, its memory, and whether it stays the same."""

import math
from typing import Literal, NamedTuple

import numpy as np

from tsllm.analysis.arrays import (
    MEDIAN_SIZE,
    autocorrelation,
    detrend,
    extent,
    fft_size,
    mean,
    part_means,
    peak,
    ranked,
    rms,
)
from tsllm.analysis.errors import Undefined
from tsllm.analysis.registry import function
from tsllm.analysis.values import Signal, Verdict, memoised
from tsllm.schemas.example import Floats


class _Drift(NamedTuple):
    level: Verdict
    spread: Verdict


def band(n: int, errors: float, least: float = 0.1) -> float:
    """So many standard errors of a correlation over `n` steps."""
    return max(least, errors / math.sqrt(n))


@memoised
def _rest(x: Signal) -> Floats:
    if not x.has_shape(8):
        raise Undefined("it needs at least 8 values that vary")
    return detrend(x.z)[1]


def _kurtosis(centred: Floats) -> float:
    squares = centred**2
    return rms(squares) ** 2 / (mean(squares) ** 2 or 1)


def _is_white(centred: Floats) -> bool:
    return all(abs(autocorrelation(centred, lag)) <= band(len(centred), 3.2) for lag in (1, 2, 3))


def _is_even(centred: Floats, ratio: float) -> bool:
    """The noise is about as strong in every quarter."""
    sizes = part_means(np.abs(centred), 4)
    return bool(sizes.max() <= ratio * sizes.min())


@function("noise")
@memoised
def residuals(x: Signal) -> Signal:
    """The series less its least-squares line."""
    return x.with_values(np.where(np.isnan(x.values), np.nan, _rest(x) * x.std) if x.missing else _rest(x) * x.std)


@function("noise")
def kurtosis(x: Signal) -> float:
    """The fourth standardised moment, which is 3 for Gaussian values."""
    return _kurtosis(x.z)


@function("noise")
@memoised
def echo(x: Signal) -> float:
    """The highest autocorrelation of the residuals after it has first fallen below zero. A cycle makes it large."""
    rest, size = _rest(x), fft_size(3 * x.n // 2 + 1)
    spectrum = np.fft.rfft(rest, size)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[: x.n // 2]
    dip = int((products < 0).argmax())
    return float(products[dip:].max() / products[0]) if dip else 1.0


@function("noise")
def white(x: Signal) -> bool:
    """Whether the series is a straight line plus white noise of one size."""
    rest = _rest(x)
    return rms(rest) >= 0.05 and _is_white(rest) and _is_even(rest, 3) and echo(x) <= band(x.n, 3.6, 0.15)


@function("noise")
def roughness(x: Signal) -> float:
    """The point-to-point jitter, from the median second difference, as a share of the standard deviation."""
    bends = np.diff(_rest(x), 2)
    return ranked(np.abs(bends), 0.5) / (MEDIAN_SIZE * math.sqrt(6))


@memoised
def _distribution(x: Signal) -> str | None:
    if not white(x) or 4 * len(np.unique(x.seen)) < min(x.n, 200):
        return None
    noise = _rest(x) / rms(_rest(x))
    moment, farthest = _kurtosis(noise), peak(noise)
    if abs(mean(noise * noise * noise)) <= band(x.n, 7, 0.25) and _is_even(noise, 1.9):
        if 1.5 <= moment <= 2.15 and farthest <= 2.3:
            return "uniform"
        if 2.35 <= moment <= 4 and farthest <= 4.8:
            return "gaussian"
    # One far value is an anomaly, and a cluster of them is a burst.
    far = np.abs(noise) > 3 * ranked(np.abs(noise), 0.5) / MEDIAN_SIZE
    scattered = far.sum() >= max(3, x.n / 50) and 0.1 <= far[: x.n // 2].sum() / far.sum() <= 0.9
    return "heavy_tailed" if moment >= 6 and scattered else None


@function("noise")
def distribution(x: Signal, kind: Literal["uniform", "gaussian", "heavy_tailed"]) -> Verdict:
    """Whether the series is a line plus white noise of this kind."""
    return found == kind if (found := _distribution(x)) else None


def _is_fresh(shocks: Floats) -> bool:
    """Independent shocks of one size, with no outlier and no stretch of their own."""
    n = len(shocks)
    level = peak(part_means(shocks, 8)) <= 3.5 * rms(shocks) / math.sqrt(n / 8)
    return level and _is_white(shocks) and _kurtosis(shocks) <= 3 + band(n, 14, 1.5) and _is_even(shocks, 1.9)


@memoised
def _process(x: Signal) -> str | None:
    memory, steps = autocorrelation(x.z, 1), np.diff(x.z)
    if abs(memory) <= band(x.n, 2.8):
        return "white" if _is_fresh(x.z) and white(x) else None
    if 0.35 <= memory <= 0.78 and _is_fresh(x.z[1:] - memory * x.z[:-1]):
        fades = all(abs(autocorrelation(x.z, lag)) <= band(x.n, 4, 0.2) for lag in (8, 12, 16))
        return "red" if fades and echo(x) <= 0.38 else None
    if memory >= max(1 - 26 / x.n, 0.85) and _is_fresh(steps - mean(steps)):
        # No drift dwarfs the steps, and the series does not keep coming back as a slow cycle would.
        return "walk" if rms(_rest(x)) >= 0.12 and echo(x) <= 0.5 and mean(steps == 0) <= 0.1 else None
    return None


@function("noise")
def process(x: Signal, kind: Literal["white", "red", "walk"]) -> Verdict:
    """Whether the series behaves like white noise, like noise that returns to its mean, or like a random walk."""
    return found == kind if x.has_shape(32) and (found := _process(x)) else None


@memoised
def _drift(x: Signal) -> _Drift:
    """Compares the four quarters."""
    if not x.has_shape(32):
        return _Drift(None, None)
    means = part_means(x.z, 4)
    stds = np.sqrt(np.maximum(part_means(x.z**2, 4) - means**2, 0))
    # A trend or a shift widens its quarter, but hardly changes the size of a typical step.
    steps = part_means(np.abs(np.diff(x.z)), 4)
    widest = int(stds.argmax())
    deviations = x.z[widest * x.n // 4 : (widest + 1) * x.n // 4] - means[widest]
    noisy = all(abs(autocorrelation(deviations, lag)) <= 0.5 for lag in (1, 2, 4))
    error = noisy / math.sqrt(x.n / 4)  # a smooth series' quarters do not differ by chance
    quick = np.count_nonzero(deviations[1:] * deviations[:-1] < 0) >= 6  # slow swings are as much level as spread

    level = spread = None
    if extent(means) >= 2 * rms(stds):
        level = True
    elif quick and extent(means) <= min(max(0.4, 4.2 * error), 0.8) * stds[widest]:
        level = False
    if level or stds[widest] <= (1 + min(max(0.3, 3.7 * error), 0.7)) * stds.min():
        spread = False if steps.max() <= (1 + min(band(x.n, 10, 0.5), 0.9)) * steps.min() else None
    elif quick and stds[widest] >= 2.2 * stds.min() and steps.max() >= 1.9 * steps.min():
        spread = True if mean(np.abs(deviations) > stds[widest] / 2) >= 0.45 else None  # or it is one spike
    return _Drift(level, spread)


@function("noise")
def drifts(x: Signal, what: Literal["level", "spread"]) -> Verdict:
    """Whether the level, or the spread around it, differs between the quarters of the series."""
    found = _drift(x)
    if found == (False, False) and peak(x.z) > 5:
        return None
    return found.level if what == "level" else found.spread


@function("noise")
def stationary(x: Signal) -> Verdict:
    """Whether level and spread stay the same. People disagree about a steady cycle, so that is unclear."""
    level, spread = drifts(x, "level"), drifts(x, "spread")
    if level or spread:
        return False
    steady = level is False and spread is False
    return True if steady and autocorrelation(x.z, 1) <= 0.3 and echo(x) <= min(band(x.n, 3.6, 0.15), 0.32) else None
