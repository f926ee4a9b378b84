"""Brief departures from what a series does otherwise."""

import math
from typing import Literal, NamedTuple

import numpy as np

from tsllm.analysis.arrays import MEDIAN_SIZE, extent, peak, ranked, rms
from tsllm.analysis.errors import Undefined
from tsllm.analysis.periodicity import adjusted, find_cycles
from tsllm.analysis.registry import function
from tsllm.analysis.values import Position, Signal, Step, Verdict, memoised
from tsllm.schemas.example import Floats

Direction = Literal["up", "down"]
_MOST = 12
_NOISE_GAIN = 1.1  # white noise departs from its neighbours' median by this many of its standard deviations


class Spike(NamedTuple):
    """A brief departure from a series' level, with its size and whether it is clear."""

    index: int  # type: ignore[assignment]
    size: float  # its distance from the level around it, in the series' unit
    sigma: float  # that distance in standard deviations of the noise
    clear: bool


def _middle(a: Floats, b: Floats, c: Floats) -> Floats:
    return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))


def _departures(values: Floats) -> tuple[Floats, Floats]:
    """From the level of the three steps on either side, and how far the levels of those two sides are apart."""
    padded = np.concatenate([values[3:0:-1], values, values[-2:-5:-1]])
    medians = _middle(padded[:-2], padded[1:-1], padded[2:])
    before, after = medians[:-4], medians[4:]
    return values - (before + after) / 2, np.abs(after - before)


@memoised
def _residuals(x: Signal) -> tuple[Floats, Floats, float]:
    """The departures of the series without its cycles, and their standard deviation."""
    departures, steps = _departures(adjusted(x))
    sizes = np.sort(np.abs(departures[~np.isnan(x.values)] if x.missing else departures))
    # Real noise has heavy tails. Judged by its middle alone, it would be full of spikes.
    tail = min(int(0.9 * len(sizes)), len(sizes) - 4)
    spread = max(sizes.item(len(sizes) // 2) / MEDIAN_SIZE, sizes.item(tail) / 1.645, 1e-4)
    return departures, steps, spread / _NOISE_GAIN


def _chance_level(n: int) -> float:
    """The number of standard deviations that the farthest of `n` Gaussian values seldom passes."""
    return math.sqrt(2 * math.log(n)) + 0.8


@memoised
def find_spikes(x: Signal) -> list[Spike]:
    """Those that noise would seldom give: the clear ones first, and those by their size."""
    if not x.has_shape(12):
        return []
    departures, _, spread = _residuals(x)
    sizes, level = np.abs(departures), _chance_level(x.n)
    far = np.flatnonzero(sizes > level * spread)
    if not len(far):
        return []
    far = far[np.argsort(-sizes[far], kind="stable")][: 4 * _MOST]
    ordinary = np.delete(x.z, far)
    found: list[Spike] = []
    for index in far.tolist():
        if all(abs(index - old.index) > 3 for old in found) and (one := _judged(x, index, extent(ordinary))):
            found.append(one)
    if sum(one.clear for one in found) > min(_MOST, max(x.n // 20, 2)):  # so many are normal for it
        found = [one._replace(clear=False) for one in found]
    return sorted(found, key=lambda one: (not one.clear, -abs(one.size)))


def _judged(x: Signal, index: int, ordinary_range: float) -> Spike | None:
    departures, steps, spread = _residuals(x)
    size = departures.item(index)
    if steps[index] > 1.3 * abs(size) or abs(size) < 0.08 * ordinary_range or math.isnan(x.values[index]):
        return None  # the edge of a level shift, or too small to see
    around = np.concatenate([departures[max(index - 16, 0) : max(index - 2, 0)], departures[index + 3 : index + 17]])
    local = rms(np.sort(np.abs(around))[:-2])  # another spike nearby should not hide this one
    sigma = abs(size) / max(spread, 0.8 * local)
    if sigma < _chance_level(x.n) - 1:
        return None
    # It must be there in the series as it is drawn, too. A cycle's missing peak is no spike.
    sides = x.z[max(index - 3, 0) : index], x.z[index + 1 : index + 4]
    returns = all(len(side) and ((x.z[index] - side) / size).max() >= 0.6 for side in sides)
    clear = returns and sigma >= _chance_level(x.n) + 0.5 and abs(size) >= 0.2 * ordinary_range
    clear = clear and 0 < index < x.n - 1 and _stands_out_from_cycle(x, index)
    return Spike(index, size * x.std, sigma, clear)


def _stands_out_from_cycle(x: Signal, index: int) -> bool:
    """A cycle with narrow peaks of varying height leaves large departures at that phase of every repeat."""
    cycles = [one for one in find_cycles(x) if one.clear]
    if not cycles:
        return True
    departures, period = _residuals(x)[0], min(one.period for one in cycles)
    away = np.abs(np.arange(x.n) - index)
    same_phase = (np.abs((away + period / 2) % period - period / 2) <= max(period / 12, 0.5)) & (away > 3)
    if np.count_nonzero(same_phase) < 2:
        return True
    return bool(abs(departures[index]) >= 3 * ranked(np.abs(departures[same_phase]), 0.9))


@memoised
def despiked(x: Signal) -> Floats:
    """The signal's `z` without its cycles and its spikes."""
    rest = adjusted(x)
    if spikes := find_spikes(x):
        departures, rest = _residuals(x)[0], rest.copy()
        for one in spikes:
            for index in range(max(one.index - 1, 0), min(one.index + 2, x.n)):
                if departures[index] * x.std / one.size > 0.4:
                    rest[index] -= departures[index]
    return rest


def heading(size: float, direction: Direction | None) -> bool:
    return direction is None or (size > 0) == (direction == "up")


def place_and_direction(
    position: Position | None, direction: Direction | None
) -> tuple[Position | None, Direction | None]:
    """Lets `spike(x, "up")` stand for `spike(x, None, "up")`."""
    if position in ("up", "down"):
        return None, "up" if position == "up" else "down"
    return position, direction


def steps_near(x: Signal, position: Position, reach: int) -> range:
    x.index(position)
    return range(max(x.indices(position).start - reach, 0), min(x.indices(position).stop + reach, x.n))


@function("events")
def spike(x: Signal, position: Position | None = None, direction: Direction | None = None) -> Verdict:
    """Whether the series leaps away and straight back: at a step, or anywhere if that is None."""
    position, direction = place_and_direction(position, direction)
    if not x.has_shape(12):
        return False if len(x.seen) and not x.range else None
    found = [one for one in find_spikes(x) if heading(one.size, direction)]
    if position is None:
        if any(one.clear for one in found):
            return True
        return None if found or _has_excursion(x, direction) else False
    near = steps_near(x, position, 1)
    if any(one.clear and one.index in near for one in found):
        return True
    # A named step is one test, where a search is one for each step, so less evidence is needed.
    departures, _, spread = _residuals(x)
    sign = 0 if direction is None else 1 if direction == "up" else -1
    own, raw = departures[near.start : near.stop], _departures(x.z)[0][near.start : near.stop]
    sigma, seen = (float((values * sign if sign else np.abs(values)).max()) / spread for values in (own, raw))
    if min(sigma, seen) >= 3.3 and not any(one.index in near for one in found) and seen * spread >= 1:
        return True
    stands_out = (x.z[near.start : near.stop] * sign if sign else np.abs(x.z[near.start : near.stop])).max() > 2
    return None if max(sigma, seen) >= 2 or stands_out else False


def _has_excursion(x: Signal, direction: Direction | None) -> bool:
    """A far value that is too broad, too regular or too common to be a spike. It would be rash to deny one."""
    departures = _residuals(x)[0][1:-1]
    far = peak(departures) if direction is None else (departures if direction == "up" else -departures).max()
    if far > max((_chance_level(x.n) + 0.7) * ranked(np.abs(departures), 0.5) / MEDIAN_SIZE, 0.3 * extent(x.z)):
        return True
    sizes = np.abs(x.z) if direction is None else x.z if direction == "up" else -x.z
    index = int(sizes.argmax())
    return bool(sizes[index] > _chance_level(x.n) + 0.2) and 0 < index < x.n - 1


def _kth(x: Signal, k: int) -> Spike:
    found = find_spikes(x)
    if not 1 <= k <= len(found):
        raise Undefined(f"the number of spikes found is {len(found)}")
    return found[k - 1]


@function("events")
def spike_count(x: Signal) -> int:
    """The number of clear spikes, up or down."""
    return sum(one.clear for one in find_spikes(x))


@function("events")
def spike_at(x: Signal, k: int = 1) -> Step:
    """The step of the largest spike, or of the `k`-th largest."""
    return x.step(_kth(x, k).index)


@function("events")
def spike_size(x: Signal, k: int = 1) -> float:
    """Its distance from the level around it, negative for a dip."""
    return _kth(x, k).size


@function("events")
def noise(x: Signal) -> float:
    """A robust standard deviation of the step-to-step noise, without trend, cycles and spikes."""
    if not x.has_shape(12):
        raise Undefined("noise needs at least 12 values that vary")
    return _residuals(x)[2] * x.std
