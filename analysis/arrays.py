"""Small calculations on arrays without gaps. Series are short, so these avoid NumPy's slower general routines."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats

MEDIAN_SIZE = 0.6745  # of a standard normal value


def mean(values: Floats) -> float:
    """Returns the mean, faster than NumPy does for a short array."""
    return float(np.add.reduce(values)) / len(values)


def rms(values: Floats) -> float:
    """Returns the root mean square."""
    return math.sqrt(values.dot(values) / len(values))


def peak(values: Floats) -> float:
    """The largest absolute value."""
    return float(max(values.item(values.argmax()), -values.item(values.argmin())))


def extent(values: Floats) -> float:
    """Returns the highest value minus the lowest."""
    return float(values.item(values.argmax()) - values.item(values.argmin()))


def ranked(values: Floats, share: float) -> float:
    """The value that has this share of the others below it."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


def autocorrelation(centred: Floats, lag: int) -> float:
    """Returns the autocorrelation at a positive lag, for values whose mean is zero."""
    return float(centred[lag:].dot(centred[:-lag]) / (centred.dot(centred) or 1))


def correlation(first: Floats, second: Floats) -> float:
    """Returns Pearson's correlation, or 0 if either series is constant."""
    first, second = first - mean(first), second - mean(second)
    return float(first @ second) / (math.sqrt(float(first @ first) * float(second @ second)) or 1)


def centred_time(n: int) -> Floats:
    """Steps from the middle."""
    return np.arange((1 - n) / 2, n / 2)


def detrend(values: Floats) -> tuple[float, Floats]:
    """The slope of the least-squares line, and what that line leaves."""
    n, time = len(values), centred_time(len(values))
    slope = float(time @ values) * 12 / (n**3 - n)
    return slope, values - mean(values) - slope * time


def running_totals(values: Floats) -> Floats:
    """Returns the sums of the first 0, 1, 2 and so on values, so the result is longer by one."""
    totals = np.zeros(len(values) + 1)
    np.add.accumulate(values, out=totals[1:])
    return totals


def moving_average(values: Floats, width: int) -> Floats:
    """Returns the mean of each run of `width` values, so the result is shorter by `width - 1`."""
    totals = running_totals(values)
    return np.asarray((totals[width:] - totals[:-width]) / width)


def fft_size(least: int) -> int:
    """The next length of the form 4, 5 or 6 times a power of two, for which transforms are quick."""
    unit = 1 << max(least.bit_length() - 3, 0)
    return unit * next(factor for factor in (4, 5, 6, 8) if unit * factor >= least)


@lru_cache(maxsize=8192)
def _parts(n: int, count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    edges = np.arange(count + 1) * n // count
    return edges[:-1], edges[1:] - edges[:-1]


def part_means(values: Floats, count: int) -> Floats:
    """Part i holds the steps from `i * n // count` on."""
    starts, sizes = _parts(len(values), count)
    return np.asarray(np.add.reduceat(values, starts) / sizes)


def prominent_peaks(values: Floats, least: float) -> NDArray[np.int64]:
    """Returns the indexes of the peaks whose prominence is at least `least`. A flat peak is placed at its middle.

    It gives what `scipy.signal.find_peaks` gives, whose module takes longer to import than a description takes.
    """
    starts = np.flatnonzero(np.diff(values, prepend=np.nan))  # of the runs of equal values
    middles = (starts + np.append(starts[1:], len(values)) - 1) // 2
    is_rising = np.diff(values[starts]) > 0
    turns = middles[1:-1][is_rising[1:] != is_rising[:-1]]
    heights = values[[0, *turns.tolist(), -1]].tolist()
    prominences = np.minimum(_drops(heights), _drops(heights[::-1])[::-1])[1:-1]
    return np.asarray(turns[(prominences >= least) & (prominences > 0)])


def _drops(heights: list[float]) -> list[float]:
    """Returns how far each value lies above the lowest one since the last that was higher."""
    drops = []
    higher: list[tuple[float, float]] = []  # in falling order, each with the lowest value since the one before it
    for height in heights:
        lowest = height
        while higher and higher[-1][0] <= height:
            lowest = min(lowest, higher.pop()[1])
        higher.append((height, lowest))
        drops.append(height - lowest)
    return drops


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the length of each run of true values."""
    padded = np.zeros(len(mask) + 2, dtype=bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return [(start, stop - start) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
