"""A stretch of values, with the measurements that many questions share."""

import math
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats
from tsllm.templates.fields import numeral

QUARTERS = ("first", "second", "third", "fourth")
MEDIAN_SIZE = 0.6745  # of a standard normal value
LARGEST = 1e290  # beyond this, a sum of values could overflow


class Window:
    """Shapes are measured on `z`, which has mean 0 and standard deviation 1, so that no rule depends on the unit."""

    def __init__(self, values: Floats) -> None:
        self.values, self.n = values, len(values)
        complete = not len(values) or not math.isnan(values[values.argmin()])  # a gap counts as the minimum
        self.seen = seen = values if complete else values[~np.isnan(values)]
        self.missing = len(values) - len(seen)
        self.low, self.high = (seen.item(seen.argmin()), seen.item(seen.argmax())) if len(seen) else (0.0, 0.0)
        self.largest = max(-self.low, self.high)
        self.range = self.high - self.low
        # Differences in the last few bits come from arithmetic, not from what was measured.
        self.varies = self.range > 1e-11 * self.largest + 1e-290
        self.mean, self.std, self.z = self.low, 0.0, seen  # `z` leaves gaps out
        if self.range and self.largest <= LARGEST:
            z = (seen - self.low) / self.range
            centre = float(z.sum()) / len(z)
            z -= centre
            spread = rms(z)
            self.mean, self.std, self.z = self.low + centre * self.range, spread * self.range, z / spread

    @property
    def whole(self) -> bool:
        """Whether it has a shape to judge."""
        return self.varies and not self.missing and self.largest <= LARGEST

    def level(self, z: float) -> float:
        return self.mean + self.std * float(z)

    def number(self, value: float) -> str:
        return reading(value, self.range)

    def rough(self, value: float) -> str:
        return numeral(value, self.range / 100)

    def numbers(self, values: list[float]) -> str:
        return in_words([self.rough(value) for value in values])

    @cached_property
    def time(self) -> Floats:
        """Steps from the middle."""
        return np.arange(self.n, dtype=np.float64) - (self.n - 1) / 2

    @cached_property
    def slope(self) -> float:
        """Of the least-squares line through `z`, for each step."""
        return float(self.time @ self.z) * 12 / (self.n**3 - self.n)

    @property
    def correlation_with_time(self) -> float:
        return self.slope * math.sqrt((self.n**2 - 1) / 12)

    @cached_property
    def residual(self) -> Floats:
        """What that line leaves."""
        return self.z - self.slope * self.time

    @cached_property
    def likeness(self) -> Floats:
        """For each lag up to three quarters of the length, how like itself the residual is, from -1 to 1."""
        size, lags = fft_size(7 * self.n // 4 + 1), 3 * self.n // 4
        spectrum = np.fft.rfft(self.residual, size)
        products = np.fft.irfft((spectrum * spectrum.conj()).real, size)[:lags]
        squares = self.residual**2
        heads, tails = squares.cumsum()[::-1][:lags], squares[::-1].cumsum()[::-1][:lags]
        return np.asarray(products / np.sqrt(heads * tails + 1e-12))

    def band(self, errors: float, least: float = 0.1) -> float:
        """So many standard errors of a correlation over this many steps."""
        return max(least, errors / math.sqrt(self.n))


def fft_size(least: int) -> int:
    """The next length of the form 4, 5 or 6 times a power of two, for which transforms are quick."""
    unit = 1 << max(least.bit_length() - 3, 0)
    return unit * next(factor for factor in (4, 5, 6, 8) if unit * factor >= least)


def rms(values: Floats) -> float:
    return math.sqrt(values.dot(values) / len(values))


def peak(values: Floats) -> float:
    """The largest size. `argmax` is several times quicker than `max` on arrays this short."""
    return max(values.item(values.argmax()), -values.item(values.argmin()))


def mean(values: Floats) -> float:
    """As `values.mean()`, in a third of the time."""
    return float(values.sum()) / len(values)


def ranked(values: Floats, share: float) -> float:
    """The value that has this share of the others below it."""
    return float(np.sort(values)[int(share * (len(values) - 1))])


def autocorrelation(centred: Floats, lag: int) -> float:
    return float(centred[lag:].dot(centred[:-lag]) / (centred.dot(centred) or 1))


def is_noisy(centred: Floats) -> bool:
    """Then its stretches differ by chance, and margins must allow for that. A smooth series has no such excuse."""
    return all(abs(autocorrelation(centred, lag)) <= 0.5 for lag in (1, 2, 4))


def kurtosis_of(centred: Floats) -> float:
    squares = centred**2
    return rms(squares) ** 2 / (mean(squares) ** 2 or 1)


def correlation(first: Floats, second: Floats) -> float:
    first, second = first - mean(first), second - mean(second)
    return float(first @ second) / (math.sqrt(float(first @ first) * float(second @ second)) or 1)


@lru_cache(maxsize=8192)
def _parts(n: int, count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    edges = np.arange(count + 1) * n // count
    return edges[:-1], np.diff(edges)


def part_means(values: Floats, count: int) -> Floats:
    """Part i holds the steps from `i * n // count` on."""
    starts, sizes = _parts(len(values), count)
    return np.asarray(np.add.reduceat(values, starts) / sizes)


def part(n: int, index: int, count: int = 4) -> slice:
    return slice(index * n // count, (index + 1) * n // count)


def quarter_of(n: int, step: int) -> int:
    return (4 * step + 3) // n


def quarter_in_words(n: int, index: int) -> str:
    steps = part(n, index)
    return f"The {QUARTERS[index]} quarter runs from step {steps.start} to step {steps.stop - 1}."


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the length of each run of true values."""
    padded = np.zeros(len(mask) + 2, dtype=bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return [(start, stop - start) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def reading(value: float, spread: float) -> str:
    """A value of a series with this range, to a thousandth of it. Whole digits all stay, as a count's must."""
    unit = spread / 1000 or abs(value) / 1e8
    return numeral(value, min(unit, 1) if max(abs(value), spread) < 1e15 else unit)


def size(value: float) -> str:
    """An estimated distance or rate, to three digits."""
    return numeral(value, abs(value) / 100)


def in_words(items: list[str] | list[int]) -> str:
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
