"""The components of generated series, added to a block of series at a time.

Each component takes the rows that get it and a parameter for every row, and records the parameters in those rows'
facts. Sizes are in the series' own units. Time runs from `-LEAD_IN`, which warms up the noise and feeds lagged pairs.
"""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats

LEAD_IN = 64
Facts = dict[str, Any]
Rows = NDArray[np.bool_]
Steps = NDArray[np.int64]
Numbers = NDArray[Any]
Kinds = NDArray[np.str_]
T = TypeVar("T", str, int)

_RARE, _RARE_SIZE = 0.1, 6  # heavy-tailed noise: the share of large shocks, and how much larger they are


class Block:
    """Series under construction, with the random draws that their parameters need."""

    def __init__(self, rng: np.random.Generator, lengths: Steps, scales: Floats) -> None:
        self.rng, self.lengths, self.scales = rng, lengths, scales
        self.size = len(lengths)
        self.all = np.ones(self.size, dtype=bool)
        self.steps = np.arange(-LEAD_IN, lengths.max(), dtype=np.float64)
        self.values = np.zeros((self.size, len(self.steps)))
        self.facts: list[Facts] = [{} for _ in range(self.size)]
        self.partners: dict[int, Floats] = {}  # by row, from step 0

    def chance(self, probability: float) -> Rows:
        return self.rng.random(self.size) < probability

    def choose(self, weights: Mapping[T, float]) -> NDArray[Any]:
        ends = np.cumsum(list(weights.values()))
        return np.asarray(np.take(list(weights), ends.searchsorted(self.rng.random(self.size) * ends[-1], "right")))

    def signs(self, positive: float = 0.5) -> Steps:
        return np.where(self.chance(positive), 1, -1)

    def between(self, low: float, high: float) -> Floats:
        """Draws a log-uniform number for each series, rounded to three digits."""
        return significant(low * (high / low) ** self.rng.random(self.size))

    def amount(self, low: float, high: float, of: Numbers | None = None) -> Floats:
        """Draws a multiple of each series' scale, or of `of`."""
        return significant(low * (high / low) ** self.rng.random(self.size) * (self.scales if of is None else of))

    def position(self, low: float = 0.15, high: float = 0.85) -> Steps:
        """A step between two shares of each series' length."""
        return (self.rng.uniform(low, high, self.size) * self.lengths).astype(np.int64)

    def whole(self, low: Numbers | float, high: Numbers | float) -> Steps:
        """A whole number, log-uniform before it is rounded."""
        return np.asarray(np.rint(low * np.maximum(high / low, 1) ** self.rng.random(self.size)), dtype=np.int64)

    def note(self, name: str, rows: Rows, *, several: bool = False, **columns: NDArray[Any]) -> None:
        chosen = zip(*(column[rows].tolist() for column in columns.values()), strict=True)
        for row, values in zip(rows.nonzero()[0].tolist(), chosen, strict=True):
            fact = dict(zip(columns, values, strict=True))
            if several:
                self.facts[row].setdefault(name, []).append(fact)
            else:
                self.facts[row][name] = fact


def significant(values: Floats) -> Floats:
    """Rounds positive values to three digits. Powers of ten are exact in this range, so results print short."""
    exponents = np.floor(np.log10(values)) - 2
    powers = np.rint(10 ** np.abs(exponents))
    return np.asarray(np.where(exponents < 0, np.rint(values * powers) / powers, np.rint(values / powers) * powers))


def trend(block: Block, rows: Rows, kinds: Kinds, change: Floats, at: Steps | None = None) -> None:
    """Adds a trend. `change` is the rise from the first step to the last or, for `turning`, to the step `at`."""
    for kind in set(kinds[rows].tolist()):
        own = rows & (kinds == kind)
        last = block.lengths[own, None] - 1
        x = np.minimum(block.steps / last, 1)
        extra = {}
        match kind:
            case "quadratic":
                x *= np.abs(x)
            case "exponential":
                x = (np.exp(3 * x) - 1) / np.expm1(3)
            case "saturating":
                x = np.where(x < 0, -3 * x, np.exp(-3 * x) - 1) / np.expm1(-3)
            case "logistic":
                x = (np.tanh(6 * x - 3) / np.tanh(3) + 1) / 2
            case "turning":
                assert at is not None
                x, extra = 1 - np.abs(x * (last / at[own, None]) - 1), {"at": at}
        block.values[own] += change[own, None] * x
        block.note("trend", own, several=False, kind=kinds, change=change, **extra)


def season(
    block: Block, rows: Rows, shapes: Kinds, periods: Steps, amplitudes: Floats, growth: Floats | None = None
) -> None:
    """A wave that is `shift` steps into its cycle at step 0. By the last step its amplitude is `growth` times more."""
    shifts = block.rng.integers(0, periods)
    columns = (column[rows].tolist() for column in (shapes, periods, amplitudes, shifts, block.lengths + LEAD_IN))
    for row, shape, period, amplitude, shift, width in zip(rows.nonzero()[0].tolist(), *columns, strict=True):
        first = (shift - LEAD_IN) % period
        cycles = np.empty(((first + width) // period + 1, period))  # one cycle, copied, costs less than every sine
        cycles[:] = amplitude * _cycle(shape, period)
        wave = cycles.ravel()[first : first + width]
        if growth is not None:
            wave *= 1 + (growth[row] - 1) / (block.lengths[row] - 1) * block.steps[:width]
        block.values[row, :width] += wave
    extra = {} if growth is None else {"growth": growth}
    block.note(
        "seasons", rows, several=True, shape=shapes, period=periods, amplitude=amplitudes, shift=shifts, **extra
    )


@lru_cache(maxsize=2048)
def _cycle(shape: str, period: int) -> Floats:
    steps = np.arange(period, dtype=np.float64)
    match shape:
        case "square":
            return np.where(steps < period / 2, 1.0, -1.0)
        case "triangle":
            return 1 - np.abs(steps * (4 / period) - 2)
        case "sawtooth":
            return steps * (2 / (period - 1)) - 1
    return np.sin(steps * (2 * np.pi / period))


def noise(
    block: Block,
    rows: Rows,
    kinds: Kinds,
    stds: Floats,
    coefficients: Floats | None = None,
    shift: tuple[Rows, Steps, Floats] | None = None,
) -> None:
    """Adds noise with the standard deviation `std`. `coefficient` weighs the previous value (AR) or shock (MA).

    `shift` gives the rows whose noise changes, the step at which it does, and the factor.
    """
    weights = ((kinds == "ar") | (kinds == "ma")) * (0.0 if coefficients is None else coefficients) + 0.0
    for kind in sorted(set(kinds[rows].tolist())):
        own = rows & (kinds == kind)
        values = _unit_noise(block.rng, kind, weights[own, None], len(block.steps))
        values *= stds[own, None]
        if shift is not None and (changed := shift[0] & own).any():
            later = block.steps >= shift[1][changed, None]
            values[changed[own]] *= np.where(later, shift[2][changed, None], 1)
        block.values[own] += values
    block.note("noise", rows, kind=kinds, std=stds, coefficient=weights)
    if shift is not None:
        block.note("variance_shift", rows & shift[0], at=shift[1], factor=shift[2])


def _unit_noise(rng: np.random.Generator, kind: str, weights: Floats, width: int) -> Floats:
    shape = len(weights), width
    if kind == "uniform":
        return rng.uniform(-(3**0.5), 3**0.5, shape)
    values = rng.standard_normal(shape)
    if kind == "heavy_tailed":
        values *= np.where(rng.random(shape) < _RARE, _RARE_SIZE, 1) / (1 + _RARE * (_RARE_SIZE**2 - 1)) ** 0.5
    elif kind == "ma":
        values[:, 1:] += weights * values[:, :-1]
        values /= np.sqrt(1 + weights**2)
    elif kind == "ar":
        values[:, 1:] *= np.sqrt(1 - weights**2)
        reach = 1  # each pass doubles how far back the recursion has been summed
        while reach < width and np.abs(weights).max() > 1e-7:
            values[:, reach:] += weights * values[:, :-reach]
            weights, reach = weights * weights, 2 * reach
    return values


def random_walk(block: Block, rows: Rows, stds: Floats) -> None:
    """Adds a random walk that is 0 at step 0."""
    walk = block.rng.standard_normal((rows.sum(), len(block.steps))).cumsum(axis=1)
    block.values[rows] += (walk - walk[:, LEAD_IN, None]) * stds[rows, None]
    block.note("random_walk", rows, step_std=stds)


def level_shift(block: Block, rows: Rows, at: Steps, sizes: Floats) -> None:
    """Moves the level from step `at` on."""
    for row in rows.nonzero()[0].tolist():
        block.values[row, LEAD_IN + at[row] :] += sizes[row]
    block.note("level_shifts", rows, several=True, at=at, size=sizes)


def spike(block: Block, rows: Rows, at: Steps, sizes: Floats) -> None:
    """Moves the single value at step `at`."""
    block.values[rows, LEAD_IN + at[rows]] += sizes[rows]
    block.note("spikes", rows, several=True, at=at, size=sizes)


def hill(block: Block, at: Steps, widths: Floats, heights: Floats) -> None:
    """A bell curve on every row, with a standard deviation of `width` steps."""
    distance = np.minimum(((block.steps - at[:, None]) / widths[:, None]) ** 2, 100)  # an underflow is slow
    block.values += heights[:, None] * np.exp(-0.5 * distance)
    block.note("hills", block.all, several=True, at=at, width=widths, height=heights)


def burst(block: Block, rows: Rows, at: Steps, lengths: Steps, stds: Floats) -> None:
    """Adds further noise for `length` steps."""
    for row in rows.nonzero()[0].tolist():
        block.values[row, _stretch(at[row], lengths[row])] += stds[row] * block.rng.standard_normal(lengths[row])
    block.note("burst", rows, at=at, length=lengths, std=stds)


def freeze(block: Block, rows: Rows, at: Steps, lengths: Steps) -> None:
    """Repeats the value at `at` for `length` steps. Call it after all components that add to a series."""
    for row in rows.nonzero()[0].tolist():
        block.values[row, _stretch(at[row], lengths[row])] = block.values[row, LEAD_IN + at[row]]
    block.note("frozen", rows, at=at, length=lengths)


def gap(block: Block, rows: Rows, at: Steps, lengths: Steps) -> None:
    """Makes `length` values missing, from step `at` on."""
    for row in rows.nonzero()[0].tolist():
        block.values[row, _stretch(at[row], lengths[row])] = np.nan
    block.note("gaps", rows, several=True, at=at, length=lengths)


def _stretch(at: int, length: int) -> slice:
    return slice(LEAD_IN + at, LEAD_IN + at + length)


def intermittent_counts(block: Block, rows: Rows, chances: Floats, means: Floats) -> None:
    """Replaces the rows with zeros. With `probability` a step holds a count, whose mean is `mean_size`."""
    for row in rows.nonzero()[0].tolist():
        hit = block.rng.random(len(block.steps)) < chances[row]
        block.values[row] = 0
        block.values[row, hit] = 1 + block.rng.poisson(means[row] - 1, hit.sum())
        block.facts[row].clear()
    block.note("intermittent", rows, probability=chances, mean_size=means)


def follower(block: Block, rows: Rows, lags: Steps, gains: Floats, noise_shares: Floats) -> None:
    """A second series: `gain` times the first, `lag` steps later, plus white noise of `noise_std`."""
    stds = np.ones(block.size)
    for row in rows.nonzero()[0].tolist():
        stds[row] = _spread(shown(block, row)) or block.scales[row]
    stds = significant(stds * noise_shares * np.where(gains == 0, 1, np.abs(gains)))
    for row in rows.nonzero()[0].tolist():
        earlier = block.values[row, _stretch(-lags[row], block.lengths[row])]
        block.partners[row] = gains[row] * earlier + stds[row] * block.rng.standard_normal(len(earlier))
    kinds = np.where(gains == 0, "independent", np.where(lags > 0, "lagged", "correlated"))
    block.note("pair", rows, kind=kinds, lag=lags * (gains != 0), gain=gains, noise_std=stds)


def companion(block: Block, rows: Rows, other: Block) -> None:
    """Makes the series of another block the second channel. `other` holds its facts."""
    for row in rows.nonzero()[0].tolist():
        block.partners[row] = shown(other, row)
        block.facts[row]["pair"] = {"kind": "independent", "other": other.facts[row]}


def blend(block: Block, other: Block, correlations: Sequence[float]) -> None:
    """A second series that has exactly this correlation with the first. The rest of it comes from `other`."""
    for row, correlation in enumerate(correlations):
        first, rest = (values - values.sum() / len(values) for values in (shown(block, row), shown(other, row)))
        rest -= first * (rest @ first / (first @ first))
        rest *= (first @ first / (rest @ rest)) ** 0.5
        gain = other.scales[row] / block.scales[row]
        block.partners[row] = gain * (correlation * first + (1 - correlation**2) ** 0.5 * rest)
        block.facts[row]["pair"] = {"kind": "blended", "correlation": correlation}


def shown(block: Block, row: int) -> Floats:
    """Returns a row's values without the lead-in and the padding."""
    return block.values[row, _stretch(0, block.lengths[row])]


def _spread(values: Floats) -> float:
    centred = values - values[0]
    centred -= centred.sum() / len(values)
    return math.sqrt(centred @ centred / len(values))
