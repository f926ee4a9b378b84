"""Where a series is heading. Shapes are judged without its cycles and spikes."""

import math
from typing import Literal, NamedTuple

import numpy as np

from tsllm.analysis.arrays import autocorrelation, centred_time, detrend, extent, mean, part_means, peak, rms
from tsllm.analysis.errors import Undefined
from tsllm.analysis.functions.selection import part
from tsllm.analysis.functions.shifts import find_shifts
from tsllm.analysis.functions.spikes import despiked, steps_near
from tsllm.analysis.registry import function
from tsllm.analysis.values import Position, Signal, Step, Verdict, memoised
from tsllm.schemas.example import Floats


class Trend(NamedTuple):
    """The overall direction of a series, and how sure that is."""

    direction: str | None  # "up", "down", "flat", or None if unclear
    rise: float  # of the best line from start to end, in standard deviations of the series
    sigma: float  # the rise in its own standard errors, allowing for correlated noise

    @property
    def clear(self) -> bool:
        return self.direction is not None


class Turn(NamedTuple):
    """The point at which a rise turns into a fall, or a fall into a rise."""

    index: int  # type: ignore[assignment]
    start: float  # the three levels, in the series' unit
    corner: float
    end: float
    sigma: float
    clear: bool

    @property
    def kind(self) -> str:
        return "peak" if self.corner > self.start else "valley"


def _long_run_noise(rest: Floats) -> float:
    """The standard deviation that white noise would need in order to disturb long averages as much."""
    memory = min(max(autocorrelation(rest, 1), 0.0), 0.98)
    return rms(rest) * math.sqrt((1 + memory) / (1 - memory)) + 1e-9


def _jitter(level: Floats, parts: int) -> float:
    """The standard error that step-to-step noise gives the mean of one part."""
    return rms(level[1:] - level[:-1]) / math.sqrt(2 * len(level) / parts)


@memoised
def find_trend(x: Signal) -> Trend:
    """Fits a line to the series without its spikes, and decides whether it rises, falls or is flat."""
    if not x.has_shape(4):
        return Trend("flat" if len(x.seen) > 1 and not x.range else None, 0.0, 0.0)
    level, n = despiked(x), x.n
    slope, rest = detrend(level)
    rise = slope * (n - 1)
    sigma = abs(slope) * math.sqrt((n**3 - n) / 12 * (n - 2) / n) / _long_run_noise(rest)
    count = 8 if n >= 24 else 4
    parts, jitter = part_means(level, count) * math.copysign(1, slope), _jitter(rest, count)
    total = float(parts[-1] - parts[0])
    explained = abs(rise) / math.sqrt(12) / (rms(level - mean(level)) + 1e-9)  # about the correlation with time
    if abs(rise) >= 0.5 and (sigma >= 3.3 or (explained >= 0.75 and abs(rise) >= 5 * jitter)):
        setback = float((np.maximum.accumulate(parts) - parts).max())
        steady = setback <= 0.3 * total + 2.5 * jitter and total >= 0.5 * abs(rise)
        # One large move is a change of level, not a trend.
        gradual = float((parts[1:] - parts[:-1]).max()) <= 0.62 * total + 2.5 * jitter
        jumps = sum(one.size for i, one in enumerate(find_shifts(x)) if one.clear or not i) / x.std / rise > 0.5
        if steady and gradual and not jumps:
            return Trend("up" if slope > 0 else "down", rise, sigma)
        return Trend(None, rise, sigma)
    even = extent(part_means(level, 4)) <= max(0.6, 4.2 * _jitter(rest, 4))
    slight = abs(rise) <= 0.3 or (sigma <= 2.2 and abs(rise) <= 1)
    return Trend("flat" if even and slight and n >= 8 else None, rise, sigma)


@function("trend")
def trend(x: Signal, direction: Literal["up", "down", "flat"]) -> Verdict:
    """Whether the series rises, falls or has no trend. For a part of it, pass a `span`."""
    found = find_trend(x)
    leans = abs(found.rise) >= 0.7 or (found.sigma >= 2 and abs(found.rise) >= 0.15)
    if found.direction == "flat" and direction != "flat" and leans:
        return None if (found.rise > 0) == (direction == "up") else False
    if found.direction:
        return found.direction == direction
    if direction == "flat":
        return False if abs(found.rise) >= 2.2 and found.sigma >= 3 else None
    return False if found.rise * (1 if direction == "up" else -1) <= -0.3 else None


@memoised
def _line(x: Signal) -> tuple[float, float]:
    """The slope per step, and the step at which the line passes through the mean."""
    if len(x.seen) < 2:
        raise Undefined("a line needs two values")
    present = ~np.isnan(x.values)
    centre = float(x.steps[present].mean())
    time = x.steps[present] - centre
    return float(time @ x.z[present] / (time @ time)) * x.std, centre


@function("trend")
def slope(x: Signal) -> float:
    """The change per step of the least-squares line."""
    return _line(x)[0]


@function("trend")
def fitted(x: Signal, position: Position) -> float:
    """The value of that line at a step."""
    per_step, centre = _line(x)
    return x.mean + per_step * (x.step(x.index(position)) - centre)


def best_bend(rest: Floats, margin: int = 1) -> tuple[int, Floats]:
    """Finds where a line should bend to fit the residuals of a straight one, and returns the new residuals too."""
    n, time = len(rest), centred_time(len(rest))
    corners = np.arange(1.0, n - 1)
    # For a line that bends at each corner: its product with the residual, and its own size beside the plain line.
    products, after = rest.cumsum().cumsum()[:-2], n - 1 - corners
    sizes = corners * (corners + 1) * after * (after + 1) * (2 * corners * after + n + 1) / (6 * (n**3 - n))
    best = margin - 1 + int((products**2 / sizes)[margin - 1 : n - 1 - margin].argmax())
    bend = detrend(np.maximum(time - time[best + 1], 0))[1]
    return best + 1, rest - bend * (products[best] / sizes[best])


@memoised
def find_turn(x: Signal) -> Turn | None:
    """The best two straight lines that meet, if they run in opposite directions."""
    if not x.has_shape(12):
        return None
    level = despiked(x)
    rest = detrend(level)[1]
    index, left = best_bend(rest)
    start, corner, end = (level - left)[[0, index, -1]].tolist()
    rise, fall = corner - start, end - corner
    smaller = min(abs(rise), abs(fall))
    sigma = math.sqrt(max(float(rest @ rest - left @ left), 0)) / _long_run_noise(left)
    if rise * fall >= 0 or smaller < 0.3 or (sigma < 3 and rms(left) > 0.75 * rms(rest)):
        return None
    count = min(12, x.n // 3)
    fits = peak(part_means(left, count)) <= 0.25 * smaller + 2.5 * _jitter(left, count)
    clear = fits and sigma >= 4 and smaller >= max(0.7, 1.5 * rms(left)) and 0.15 * x.n <= index <= 0.85 * x.n
    return Turn(index, x.level(start), x.level(corner), x.level(end), sigma, clear)


@function("trend")
def turn(x: Signal, kind: Literal["peak", "valley"], position: Position | None = None) -> Verdict:
    """Whether the series rises and then falls, or falls and then rises, turning near a step if one is given."""
    if not (found := find_turn(x)):
        return False if find_trend(x).clear else None
    if found.kind != kind:
        return False if found.clear else None
    if position is None or found.index in steps_near(x, position, max(x.n // 20, 2)):
        return True if found.clear else None
    return False if found.clear and found.index not in steps_near(x, position, x.n // 6) else None


@function("trend")
def turning_point(x: Signal) -> Step:
    """The step at which the trend reverses."""
    if not (found := find_turn(x)):
        raise Undefined("the trend does not reverse")
    return x.step(found.index)


@memoised
def find_curve(x: Signal) -> str | None:
    """For a clear trend: "straight", "faster" or "slower", or None if that is unclear."""
    found = find_trend(x)
    if found.direction not in ("up", "down") or x.n < 16:
        return None
    level = despiked(x)
    rest = detrend(level)[1]
    jitter, total = _jitter(rest, 8), abs(found.rise)
    if total < 12 * jitter:
        return None
    if peak(part_means(rest, 8)) <= 0.04 * total + 2 * jitter:
        return "straight"
    eighths = part_means(level, 8) * math.copysign(1, found.rise)
    early, middle, late = ((eighths[b] - eighths[a]) / (b - a) for a, b in ((0, 2), (2, 5), (5, 7)))
    slack = 0.03 * total + jitter
    for name, (slow, fast) in (("faster", (early, late)), ("slower", (late, early))):
        if fast >= 2 * max(slow, 0) + 2 * jitter and slow - slack <= middle <= fast + slack and slow >= -slack:
            return name
    return None


@function("trend")
def curve(x: Signal, shape: Literal["straight", "faster", "slower"]) -> Verdict:
    """Whether a trend keeps its pace, steepens or flattens."""
    found = find_curve(x)
    return found == shape if found else None


@function("trend")
def highest_in(x: Signal, i: int, parts: int) -> Verdict:
    """Whether the maximum lies in the `i`-th of equal parts, with no close rival. Pass `-x` for the minimum."""
    own = part(x, i, parts)
    start = x.index(own.step(0))
    own_high, rival = own.high, Signal(np.delete(x.values, slice(start, start + own.n))).high
    if own_high - rival > 0.08 * x.range:
        return True
    return False if rival - own_high > 0.12 * x.range else None
