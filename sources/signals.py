"""Random series with known properties, made a block at a time.

Each component returns its values, shaped (series, steps), and a description of each series' share. Sizes in a
description are in the series' own units. Time runs from `-LEAD_IN`, which warms up the noise and feeds lagged pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats

LEAD_IN = 64
Facts = dict[str, Any]

_TRENDS = {"none": 4, "linear": 3, "quadratic": 1, "exponential": 1, "logistic": 1, "turning": 1}
_WAVES = {"sine": 5, "square": 1, "triangle": 1, "sawtooth": 1}
_NOISES = {"gaussian": 4, "uniform": 1, "heavy_tailed": 1, "ar": 3, "ma": 1, "none": 0.5}


@dataclass
class Block:
    rng: np.random.Generator
    lengths: NDArray[np.int64]
    scales: Floats

    @property
    def size(self) -> int:
        return len(self.lengths)

    @property
    def steps(self) -> NDArray[np.int64]:
        return np.arange(-LEAD_IN, self.lengths.max())

    def zeros(self) -> Floats:
        return np.zeros((self.size, len(self.steps)))

    def chance(self, probability: float) -> NDArray[np.bool_]:
        return self.rng.random(self.size) < probability

    def choose(self, weights: dict[str, Any]) -> NDArray[np.str_]:
        shares = np.array(list(weights.values()), dtype=float)
        return self.rng.choice(list(weights), self.size, p=shares / shares.sum())

    def between(self, low: float, high: float) -> Floats:
        """Log-uniform, to three digits."""
        return significant(np.exp(self.rng.uniform(np.log(low), np.log(high), self.size)), 3)

    def amount(self, low: float, high: float, signed: bool = False) -> Floats:
        """So many times each series' scale."""
        signs = self.rng.choice([-1, 1], self.size) if signed else 1
        return significant(self.between(low, high) * self.scales, 3) * signs

    def position(self) -> NDArray[np.int64]:
        """A step well inside each series."""
        return (self.rng.uniform(0.15, 0.85, self.size) * self.lengths).astype(np.int64)


def significant(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values])


def describe(present: NDArray[np.bool_], **columns: NDArray[Any]) -> list[Facts | None]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) if has else None for has, row in zip(present, rows, strict=True)]


def trend(block: Block) -> tuple[Floats, list[Facts | None]]:
    """`change` is the rise from the first step to the last or, for `turning`, to the step `at`."""
    kinds, change, at = block.choose(_TRENDS), block.amount(0.5, 8, signed=True), block.position()
    progress = block.steps / (block.lengths[:, None] - 1)
    values = block.zeros()
    for kind in _TRENDS.keys() - {"none"}:
        rows = kinds == kind
        x = np.minimum(progress[rows], 1)
        turn = (at / (block.lengths - 1))[rows, None]
        match kind:
            case "quadratic":
                x = x * np.abs(x)
            case "exponential":
                x = np.expm1(3 * x) / np.expm1(3)
            case "logistic":
                x = (np.tanh(6 * x - 3) / np.tanh(3) + 1) / 2
            case "turning":
                x = 1 - np.abs(x - turn) / turn
        values[rows] = change[rows, None] * x
    facts = describe(kinds != "none", kind=kinds, change=change, at=at)
    for fact in facts:
        if fact and fact["kind"] != "turning":
            del fact["at"]
    return values, facts


def seasons(block: Block, usual_periods: Sequence[Sequence[int]]) -> tuple[Floats, list[list[Facts]]]:
    """Up to three waves, each of which completes at least three cycles. Half take a period of the calendar."""
    values = block.zeros()
    facts: list[list[Facts]] = [[] for _ in range(block.size)]
    taken = np.zeros((0, block.size), dtype=np.int64)
    present = np.ones(block.size, dtype=bool)
    for rank, probability in enumerate((0.7, 0.35, 0.3)):
        present &= block.chance(probability)
        free = np.exp(block.rng.uniform(np.log(4), np.log(np.maximum(block.lengths / 3, 4)))).round().astype(np.int64)
        usual = np.array([periods[rank] if rank < len(periods) else 0 for periods in usual_periods])
        periods = np.where(block.chance(0.5) & (usual > 0) & (3 * usual <= block.lengths), usual, free)
        present &= (periods != taken).all(axis=0)
        taken = np.vstack([taken, periods])
        shapes, amplitudes = block.choose(_WAVES), block.amount(0.5 / (rank + 1), 3 / (rank + 1))
        shifts = block.rng.integers(0, periods)
        for shape in _WAVES:
            rows = present & (shapes == shape)
            phase = (block.steps + shifts[rows, None]) % periods[rows, None] / periods[rows, None]
            values[rows] += amplitudes[rows, None] * _wave(shape, phase)
        waves = describe(present, shape=shapes, period=periods, amplitude=amplitudes, shift=shifts)
        for found, wave in zip(facts, waves, strict=True):
            found += [wave] if wave else []
    return values, facts


def _wave(shape: str, phase: Floats) -> Floats:
    match shape:
        case "square":
            return np.where(phase < 0.5, 1.0, -1.0)
        case "triangle":
            return 1 - 4 * np.abs(phase - 0.5)
        case "sawtooth":
            return 2 * phase - 1
    return np.sin(2 * np.pi * phase)


def noise(block: Block) -> tuple[Floats, list[Facts | None]]:
    """`std` is that of the noise itself. `coefficient` is the weight of the previous value (AR) or shock (MA)."""
    kinds, stds = block.choose(_NOISES), block.amount(0.03, 1)
    weights = block.between(0.4, 0.95) * np.where(block.chance(0.8), 1, -1) * np.isin(kinds, ["ar", "ma"])
    values = block.rng.standard_normal((block.size, len(block.steps)))
    rows = kinds == "uniform"
    values[rows] = block.rng.uniform(-(3**0.5), 3**0.5, values[rows].shape)
    rows = kinds == "heavy_tailed"
    values[rows] = block.rng.standard_t(5, values[rows].shape) * (3 / 5) ** 0.5
    rows = kinds == "ma"
    weight = weights[rows, None]
    values[rows, 1:] = (values[rows, 1:] + weight * values[rows, :-1]) / np.sqrt(1 + weight**2)
    rows = kinds == "ar"
    weight, shocks = weights[rows], values[rows].T.copy()
    shocks[1:] *= np.sqrt(1 - weight**2)
    for step in range(1, len(shocks)):
        shocks[step] += weight * shocks[step - 1]
    values[rows] = shocks.T
    present = kinds != "none"
    return values * (stds * present)[:, None], describe(present, kind=kinds, std=stds, coefficient=weights)


def random_walk(block: Block) -> tuple[Floats, list[Facts | None]]:
    present, stds = block.chance(0.2), block.amount(0.03, 0.4)
    values = block.zeros()
    values[present] = np.cumsum(block.rng.standard_normal(values[present].shape), axis=1) * stds[present, None]
    return values - values[:, LEAD_IN, None], describe(present, step_std=stds)


def level_shift(block: Block) -> tuple[Floats, list[Facts | None]]:
    present, at, sizes = block.chance(0.15), block.position(), block.amount(1.5, 8, signed=True)
    return (block.steps >= at[:, None]) * (sizes * present)[:, None], describe(present, at=at, size=sizes)


def variance_shift(block: Block, noisy: NDArray[np.bool_]) -> tuple[Floats, list[Facts | None]]:
    """What the noise is multiplied by."""
    present, at = block.chance(0.12) & noisy, block.position()
    factors = np.where(block.chance(0.6), block.between(2, 5), block.between(0.2, 0.5))
    shifted = present[:, None] & (block.steps >= at[:, None])
    return np.where(shifted, factors[:, None], 1), describe(present, at=at, factor=factors)


def spikes(block: Block) -> tuple[Floats, list[list[Facts]]]:
    values = block.zeros()
    facts: list[list[Facts]] = [[] for _ in range(block.size)]
    present, rows = np.ones(block.size, dtype=bool), np.arange(block.size)
    for probability in (0.15, 0.4, 0.4):
        at, sizes = block.rng.integers(0, block.lengths), block.amount(5, 15, signed=True)
        present &= block.chance(probability) & (values[rows, LEAD_IN + at] == 0)
        values[rows, LEAD_IN + at] += sizes * present
        for found, spike in zip(facts, describe(present, at=at, size=sizes), strict=True):
            found += [spike] if spike else []
    return values, facts


def intermittent_counts(block: Block) -> tuple[Floats, list[Facts | None]]:
    """Mostly zeros. With `probability` a step holds a count, whose mean is `mean_size`."""
    present, chances, means = block.chance(0.08), block.between(0.05, 0.6), block.between(1.2, 30)
    values = block.zeros()
    shape = values[present].shape
    sizes = 1 + block.rng.poisson(means[present, None] - 1, shape)
    values[present] = (block.rng.random(shape) < chances[present, None]) * sizes
    return values, describe(present, probability=chances, mean_size=means)


def partner(block: Block, first: Floats, share: float) -> tuple[Floats, list[Facts | None]]:
    """A second series, from step 0: `gain` times the first, `lag` steps later, plus noise of `noise_std`."""
    present = block.chance(share)
    kinds = block.choose({"lagged": 2, "correlated": 2, "independent": 1})
    lags = block.rng.integers(1, np.minimum(block.lengths // 8, LEAD_IN // 2) + 1) * (kinds == "lagged")
    gains = block.between(0.3, 3) * np.where(block.chance(0.7), 1, -1)
    steps = block.steps[LEAD_IN:]
    spreads = first[:, LEAD_IN:].std(axis=1, where=steps < block.lengths[:, None])
    stds = significant(np.abs(gains) * np.where(spreads > 0, spreads, block.scales) * block.between(0.05, 1), 3)
    gains = np.where(kinds == "independent", 0, gains)
    values = np.take_along_axis(first, LEAD_IN + steps - lags[:, None], axis=1) * gains[:, None]
    values[present] += block.rng.standard_normal(values[present].shape) * stds[present, None]
    return values, describe(present, kind=kinds, lag=lags, gain=gains, noise_std=stds)
