"""How series move with each other, at once or after a delay."""

import math
from typing import Literal, NamedTuple

import numpy as np

from tsllm.analysis.arrays import autocorrelation, correlation, fft_size, mean, peak, rms
from tsllm.analysis.errors import Undefined
from tsllm.analysis.registry import Statistic, function
from tsllm.analysis.values import Duration, Signal, Verdict, memoised
from tsllm.schemas.example import Floats


class Lag(NamedTuple):
    """The delay at which two series agree best, and how sure that is."""

    steps: int  # by which the second series follows the first
    correlation: float  # of the two series at that lag
    sigma: float
    clear: bool


def _paired(a: Signal, b: Signal, lag: int = 0) -> tuple[Floats, Floats]:
    """Standardised values at the steps where both have one."""
    a, b = a.aligned(b)
    if not (a.varies and b.varies) or a.n - abs(lag) < 3:
        raise Undefined("a correlation needs two series that vary, with three steps in common")
    early, late = slice(0, a.n - abs(lag)), slice(abs(lag), a.n)
    own, other = (early, late) if lag >= 0 else (late, early)
    if not (a.missing or b.missing):
        return a.z[own], b.z[other]
    both = ~np.isnan(a.values[own] + b.values[other])
    if np.count_nonzero(both) < 3:
        raise Undefined("the series have too few steps in common")
    return a.z[own][both], b.z[other][both]


@function("relations")
def corr(a: Signal, b: Signal, lag: int = 0) -> float:
    """Pearson's correlation. With a lag, `b` is taken that many steps after `a`."""
    return correlation(*_paired(a, b, lag))


@function("relations")
def correlated(a: Signal, b: Signal, sign: Literal["positive", "negative"] | None = None) -> Verdict:
    """Whether two series move together, or in opposite directions."""
    first, second = _paired(a, b)
    r, n = correlation(first, second), len(first)
    claimed = abs(r) if sign is None else r if sign == "positive" else -r
    if n < 8:
        return None
    if claimed <= max(0.12, min(2 / math.sqrt(n), 0.2)):
        return False
    if max(peak(first), peak(second)) > 4 and abs(correlation(first.clip(-3, 3), second.clip(-3, 3))) < 0.6 * abs(r):
        return None  # one far value decides it
    # Slow series hold fewer independent values than steps.
    memory = max(autocorrelation(first, 1) * autocorrelation(second, 1), 0.0)
    independent = max(n * (1 - memory) / (1 + memory) - 3, 1)
    sigma = math.atanh(min(claimed, 0.999)) * math.sqrt(independent)
    return True if (claimed >= 0.3 and sigma >= 3) or (claimed >= 0.7 and n >= 16) else None


@memoised
def find_lag(a: Signal, b: Signal) -> Lag | None:
    """It goes by what is new at each step, since slow series match at many lags."""
    a, b = a.aligned(b)
    if not (a.has_shape(16) and b.has_shape(16)):
        return None
    memory = max(autocorrelation(a.z, 1), autocorrelation(b.z, 1), 0.0)
    first, second = (one.z[1:] - memory * one.z[:-1] for one in (a, b))
    first, second = first - mean(first), second - mean(second)
    if min(rms(first), rms(second)) < 1e-6:
        return None
    reach, size = a.n // 4, fft_size(5 * a.n // 4 + 1)
    products = np.fft.irfft(np.fft.rfft(first, size).conj() * np.fft.rfft(second, size), size)
    matches = np.concatenate([products[-reach:], products[: reach + 1]]) / (len(first) * rms(first) * rms(second))
    sizes = np.abs(matches)
    best = int(sizes.argmax())
    steps, sigma = best - reach, float(sizes[best]) * math.sqrt(len(first))
    if sigma < math.sqrt(2 * math.log(len(sizes))) + 0.5:
        return None
    try:
        aligned = corr(a, b, steps)
    except Undefined:
        return None
    rival = max(sizes[: max(best - 1, 0)].max(initial=0), sizes[best + 2 :].max(initial=0))
    alone = rival <= 0.75 * sizes[best] and np.count_nonzero(sizes > 0.92 * sizes[best]) == 1
    clear = alone and sigma >= 4.5 and aligned * np.sign(matches[best]) >= 0.4 and abs(steps) < reach
    return Lag(steps, aligned, sigma, bool(clear))


@function("relations")
def lag(a: Signal, b: Signal) -> Duration:
    """The delay with which `b` follows `a`, negative if `b` comes first."""
    if not (found := find_lag(a, b)):
        raise Undefined("the series match at no lag")
    return Duration(found.steps, a.clock)


@function("relations")
def leads(a: Signal, b: Signal) -> Verdict:
    """Whether the moves of `a` show in `b` some steps later."""
    if found := find_lag(a, b):
        return found.steps > 0 if found.clear else None
    return False if a.has_shape(48) and b.has_shape(48) and abs(corr(a, b)) < 0.4 else None


@function("relations")
def highest(statistic: Statistic, a: Signal, *more: Signal) -> str:
    """The name of the series with the highest statistic: `highest(mean, x1, x2, x3)`."""
    return max((a, *more), key=statistic).name


@function("relations")
def lowest(statistic: Statistic, a: Signal, *more: Signal) -> str:
    """The name of the series with the lowest statistic."""
    return min((a, *more), key=statistic).name
