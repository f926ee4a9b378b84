"""Abrupt and lasting changes of level, and changes of spread."""

import math
from typing import Literal, NamedTuple

import numpy as np

from tsllm.analysis.arrays import (
    autocorrelation,
    centred_time,
    detrend,
    extent,
    mean,
    moving_average,
    part_means,
    ranked,
    rms,
)
from tsllm.analysis.errors import Undefined
from tsllm.analysis.functions.spikes import Direction, despiked, heading, place_and_direction, steps_near
from tsllm.analysis.registry import function
from tsllm.analysis.values import Position, Signal, Step, Verdict, memoised
from tsllm.schemas.example import Floats

_MOST = 6
_WEAK_SIGMA, _CLEAR_SIGMA = 3.7, 5.0


class Shift(NamedTuple):
    """A sudden and lasting change of level."""

    index: int  # type: ignore[assignment]  # the first at the new level
    size: float  # in the series' unit
    sigma: float  # the size in its own standard errors, allowing for correlated noise
    clear: bool


class SpreadChange(NamedTuple):
    """A change in the amount of noise."""

    index: int  # type: ignore[assignment]  # where the two spreads differ most surely
    ratio: float  # of the later noise to the earlier
    sigma: float
    direction: str | None  # "up", "down", "flat", or None if unclear
    abrupt: bool


@memoised
def find_shifts(x: Signal) -> list[Shift]:
    """Steps that a straight line and correlated noise cannot explain: the clear ones first, and those by size."""
    if not x.has_shape(16):
        return []
    level = despiked(x)
    cuts = [cut for cut in _propose(level) if _is_abrupt(level, cut, 0.3)]
    while cuts:
        sizes, sigmas, scatter = _fit(level, cuts)
        if sigmas.min() >= _WEAK_SIGMA:
            break
        del cuts[int(sigmas.argmin())]
    found = []
    jitter = rms(level[1:] - level[:-1]) / math.sqrt(2)
    for number, cut in enumerate(cuts):
        size, sigma = float(sizes[number]), float(sigmas[number])
        room = min(abs(cut - other) for other in (0, x.n, *cuts) if other != cut)
        if abs(size) < max(0.7 * scatter, 0.05 * extent(x.z)):
            continue
        obvious = {other: float(own) for other, own in zip(cuts, sizes, strict=True) if abs(own) >= 2.8 * jitter}
        rarity = _rarity(level, cut, obvious | {cut: size}, min(room, max(x.n // 16, 8)))
        visible = abs(size) >= max(1.5 * scatter, 0.12 * extent(x.z)) and room >= max(x.n // 20, 5)
        sudden = _is_abrupt(level, cut, 0.55) and _jump(level, cut, min(room, max(x.n // 6, 12))) / size >= 0.6
        if rarity >= 2.8:
            clear = sigma >= _CLEAR_SIGMA and rarity >= 4.2 and visible and sudden
            found.append(Shift(cut, size * x.std, sigma, clear))
    return sorted(found, key=lambda one: (not one.clear, -abs(one.size)))


def _propose(level: Floats) -> list[int]:
    """Adds steps to a straight line one at a time, each where it lowers the squared error most."""
    n, shortest = len(level), max(len(level) // 40, 3)
    time, before = centred_time(n), np.arange(1.0, n)
    basis = [np.full(n, 1 / math.sqrt(n)), time / math.sqrt(time @ time)]
    rest = detrend(level)[1]
    # For a step after each index: its squared length, once the basis has been projected out.
    lengths = before * (n - before) / n - basis[1].cumsum()[:-1] ** 2
    allowed = (before >= shortest) & (before <= n - shortest)
    cuts: list[int] = []
    while len(cuts) < _MOST and allowed.any():
        gains = rest.cumsum()[:-1] ** 2 / np.maximum(lengths, 1e-9) * allowed
        best = int(gains.argmax())
        if gains[best] <= max(10 / n, 0.03) * float(rest @ rest) + 1e-9:
            break
        cuts.append(best + 1)
        step = (np.arange(n) > best).astype(np.float64)
        for vector in basis:
            step -= vector * float(vector @ step)
        basis.append(step / math.sqrt(step @ step))
        rest = rest - basis[-1] * float(basis[-1] @ rest)
        lengths = lengths - basis[-1].cumsum()[:-1] ** 2
        allowed[max(best - shortest + 1, 0) : best + shortest] = False
    return cuts


def _is_abrupt(level: Floats, cut: int, share: float) -> bool:
    """Whether the nearest steps already make this share of the change that the wider ones make."""
    near = min(max(len(level) // 100, 3), cut, len(level) - cut)
    wide = min(4 * near, cut, len(level) - cut)
    small, large = (mean(level[cut : cut + reach]) - mean(level[cut - reach : cut]) for reach in (near, wide))
    return small * large > 0 and abs(small) >= share * abs(large)


def _jump(level: Floats, cut: int, reach: int) -> float:
    """How far apart two lines end that are fitted on either side. They meet if the series only slopes or bends."""
    before, after = level[cut - reach : cut], level[cut : cut + reach]
    return mean(after) - mean(before) - (detrend(after)[0] + detrend(before)[0]) * reach / 2


def _rarity(level: Floats, cut: int, steps: dict[int, float], reach: int) -> float:
    """The change between the means on either side, in standard deviations of such changes elsewhere.

    It assumes nothing about the noise, so it stops what AR(1) lets through: a wandering level under white noise.
    """
    rest = level.copy()
    for index, size in steps.items():
        rest[index:] -= size
    means = moving_average(rest, reach)
    changes = means[reach:] - means[:-reach]
    usual = mean(changes)
    least = rms(rest[1:] - rest[:-1]) / math.sqrt(reach)
    return (
        (changes.item(cut - reach) + steps[cut] - usual)
        * math.copysign(1, steps[cut])
        / max(rms(changes - usual), least, 1e-9)
    )


def _fit(level: Floats, cuts: list[int]) -> tuple[Floats, Floats, float]:
    """Each step's size and t statistic under AR(1) noise, and the scatter. In a random walk, only the jump counts."""
    n = len(level)
    design = np.vstack([np.arange(n) >= np.array(cuts)[:, None], np.ones(n), centred_time(n) / n])
    sizes, sigmas, rest = _regress(design, level)
    if sigmas[-1] < 1.5:  # a line that is not needed would only blur the steps
        design = design[:-1]
        sizes, sigmas, rest = _regress(design, level)
    memory = autocorrelation(rest, 1)
    memory = min(max(memory + (1 + 3 * memory) * (len(cuts) + 1) / n, 0.0), 0.995)  # fitting has removed some
    sigmas = _regress(design[:, 1:] - memory * design[:, :-1], level[1:] - memory * level[:-1])[1]
    return sizes[: len(cuts)], sigmas[: len(cuts)], rms(rest)


def _regress(design: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    inverse = np.linalg.inv(design @ design.T + 1e-10 * np.eye(len(design)))
    weights = inverse @ (design @ values)
    rest = values - weights @ design
    variance = float(rest @ rest) / max(len(values) - len(design), 1) + 1e-12
    return weights, np.abs(weights) / np.sqrt(variance * inverse.diagonal()), rest


@function("events")
def shift(x: Signal, position: Position | None = None, direction: Direction | None = None) -> Verdict:
    """Whether the level jumps and stays: near a step, or anywhere if that is None."""
    position, direction = place_and_direction(position, direction)
    if not x.has_shape(16):
        return False if len(x.seen) and not x.range else None
    found = [one for one in find_shifts(x) if heading(one.size, direction)]
    if position is None:
        if any(one.clear for one in found):
            return True
        return None if found or _moves_quickly(x, direction) else False
    near = steps_near(x, position, max(x.n // 50, 2))
    if any(one.clear and one.index in near for one in found):
        return True
    level, cut = despiked(x), x.index(position)
    reach = min(max(x.n // 10, 6), cut, x.n - cut)
    move = mean(level[cut : cut + reach]) - mean(level[cut - reach : cut]) if reach else 0.0
    plausible = heading(move, direction) and abs(move) >= max(0.5, 3 * rms(np.diff(level)) / math.sqrt(reach or 1))
    return None if plausible or any(one.index in near for one in found) else False


def _moves_quickly(x: Signal, direction: Direction | None) -> bool:
    """A steep ramp is no jump, but a reader may well call it a shift."""
    parts = part_means(despiked(x), 16)
    moves = (parts[3:] + parts[2:-1] - parts[1:-2] - parts[:-3]) / 2
    move = float(moves[np.abs(moves).argmax()])
    return heading(move, direction) and abs(move) >= max(0.6 * extent(parts), 1.3, 11 / math.sqrt(x.n))


def _kth(x: Signal, k: int) -> Shift:
    found = find_shifts(x)
    if not 1 <= k <= len(found):
        raise Undefined(f"the number of level shifts found is {len(found)}")
    return found[k - 1]


@function("events")
def shift_count(x: Signal) -> int:
    """The number of clear level shifts."""
    return sum(one.clear for one in find_shifts(x))


@function("events")
def shift_at(x: Signal, k: int = 1) -> Step:
    """The first step at the new level, for the largest shift or the `k`-th largest."""
    return x.step(_kth(x, k).index)


@function("events")
def shift_size(x: Signal, k: int = 1) -> float:
    """The change of level there, negative for a drop."""
    return _kth(x, k).size


@memoised
def find_spread_change(x: Signal) -> SpreadChange | None:
    """Levene's test on the moves from step to step, at the split that it favours most."""
    if not x.has_shape(32):
        return None
    moves = np.diff(despiked(x))
    sizes = np.abs(moves - ranked(moves, 0.5))
    sizes = np.minimum(sizes, ranked(sizes, 0.98))
    if mean(sizes) < 0.02 * mean(np.abs(np.diff(x.z))):  # there is no noise, only a trend or a cycle
        sizes = np.abs(np.diff(detrend(x.z)[1]))
    if mean(sizes) < 1e-4:
        return None
    n, margin = len(sizes), max(len(sizes) // 8, 8)
    counts = np.arange(margin, n - margin + 1)
    totals, floor = sizes.cumsum(), 0.01 * mean(sizes)
    before, after = totals[counts - 1] / counts + floor, (totals[-1] - totals[counts - 1]) / (n - counts) + floor
    best = int((counts * np.log(before) + (n - counts) * np.log(after)).argmin())
    cut, ratio = margin + best, float(after[best] / before[best])
    # Relative to its own side's mean, each size varies by about 0.76, and neighbouring sizes share a value.
    relative = np.concatenate([sizes[:cut] / before[best], sizes[cut:] / after[best]]) - 1
    error = max(rms(relative), 0.7) * math.sqrt(1 + 2 * max(autocorrelation(relative, 1), 0.1))
    sigma = abs(math.log(ratio)) / error * math.sqrt(cut * (n - cut) / n)
    quarters = part_means(sizes, 4) + floor
    direction = _spread_direction(x, cut, ratio, sigma, quarters)
    near = (mean(sizes[cut : cut + margin]) + floor) / (mean(sizes[cut - margin : cut]) + floor)
    abrupt = direction in ("up", "down") and math.log(near) / math.log(ratio) >= 0.75
    return SpreadChange(cut + 1, ratio, sigma, direction, abrupt)


def _spread_direction(x: Signal, cut: int, ratio: float, sigma: float, quarters: Floats) -> str | None:
    """The series as drawn, cycles and all, must agree with its noise."""
    drawn = detrend(x.z)[1]
    if sigma >= 4.2 and not 0.6 < ratio < 1 / 0.6:
        sign = 1 if ratio > 1 else -1
        seen = (rms(detrend(drawn[cut:])[1]) + 1e-9) / (rms(detrend(drawn[:cut])[1]) + 1e-9)
        logs = sign * np.log(quarters)
        one_way = logs[-1] - logs[0] >= 0.35 and logs[1:3].max() - logs[-1] < 0.5 and logs[0] - logs[1:3].min() < 0.5
        if one_way and sign * math.log(seen) >= 0.25:
            return "up" if sign > 0 else "down"
        return None
    swings = part_means(np.abs(np.diff(drawn)), 4)
    limit = max(1.4, 1 + 9 / math.sqrt(x.n))
    even = quarters.max() <= limit * quarters.min() and swings.max() <= limit * swings.min()
    return "flat" if even and (sigma < 3.2 or 0.8 < ratio < 1.25) else None


@function("events")
def spread(x: Signal, direction: Literal["up", "down", "flat"]) -> Verdict:
    """Whether the series becomes more volatile, becomes calmer, or stays as it is."""
    change = find_spread_change(x)
    if change and change.direction:
        return change.direction == direction
    opposed = change and change.sigma >= 3.2 and direction == ("down" if change.ratio > 1 else "up")
    return False if opposed and change and x.n / 4 < change.index < 3 * x.n / 4 else None


@function("events")
def spread_change_at(x: Signal) -> Step:
    """The step at which the volatility changes."""
    if not (change := find_spread_change(x)) or change.direction == "flat":
        raise Undefined("the volatility does not change")
    return x.step(change.index)
