"""Whether a series repeats, how often, and when it peaks."""

import numpy as np

from tsllm.analysis.arrays import extent
from tsllm.analysis.errors import Undefined
from tsllm.analysis.functions.selection import Phase, in_phase, phases
from tsllm.analysis.periodicity import CLEAR_P, Cycle, calendar_periods, detrended, find_cycles, harmonics
from tsllm.analysis.registry import function
from tsllm.analysis.values import Duration, Position, Signal, Verdict, memoised
from tsllm.schemas.example import Floats

__all__ = ["Cycle", "find_cycles"]


def _same(period: float, other: float) -> bool:
    return abs(period - other) <= max(0.04 * period, 0.3)


def clear_cycles(x: Signal) -> list[Cycle]:
    """Returns the cycles that are beyond doubt."""
    return [one for one in find_cycles(x) if one.clear]


def _chosen(x: Signal, steps: float | None) -> Cycle:
    for one in find_cycles(x):
        if steps is None or _same(one.period, steps):
            return one
    raise Undefined("no cycle was found" if steps is None else f"no cycle of {steps:g} steps was found")


@function("cycles")
def cycle(x: Signal, steps: float | None = None) -> Verdict:
    """Whether the series has a cycle, or one of this many steps."""
    if not x.has_shape(12):
        return False if len(x.seen) and not x.range else None
    found = find_cycles(x)
    if steps is None:
        if clear_cycles(x):
            return True
        return None if found or x.n < 32 else False
    if matches := [one for one in found if _same(one.period, steps)]:
        return True if matches[0].clear else None
    if not 2 <= steps <= x.n / 2:
        return False if steps < 2 else None
    if any(abs(one.period - steps) <= (0.08 if one.steady else 0.2) * steps for one in found):
        return None
    test = harmonics(detrended(x), steps)
    for one in clear_cycles(x):
        if (times := round(steps / one.period)) > 1 and _same(times * one.period, steps):
            # It repeats after this many steps too, but only because of the shorter cycle.
            return None if any(_same(own, steps) for own in calendar_periods(x)) else False
        if (times := round(one.period / steps)) > 1 and _same(one.period, times * steps):
            return None if test.ratios[0] > 6 and abs(test.amplitudes[0]) > 0.1 * extent(one.wave) / 2 else False
    return None if test.p() <= (CLEAR_P if clear_cycles(x) else 0.05) or x.n < 3 * steps else False


@function("cycles")
def period(x: Signal, k: int = 1) -> Duration:
    """The length of the largest cycle, or of the `k`-th largest."""
    found = find_cycles(x)
    if not 1 <= k <= len(found):
        raise Undefined(f"the number of cycles found is {len(found)}")
    return Duration(found[k - 1].period, x.clock)


@memoised
def profile(x: Signal, steps: float) -> Floats:
    """The average cycle in the series' unit, around zero. Entry i is the phase of index i."""
    size = round(steps)
    others = sum(one.wave for one in clear_cycles(x) if one.period < steps and not _same(one.period, steps))
    level = x.z - others
    level = level - float((level[size:] - level[:-size]).mean()) / size * np.arange(x.n)
    bins = np.rint(np.arange(x.n) / steps % 1 * size).astype(np.int64) % size
    means = np.bincount(bins, level, size) / np.maximum(np.bincount(bins, minlength=size), 1)
    return np.asarray((means - means.mean()) * x.std)


@function("cycles")
def amplitude(x: Signal, steps: float | None = None) -> float:
    """Half of the distance from trough to crest of the largest cycle, or of the one of this many steps."""
    chosen = _chosen(x, steps)
    if not chosen.steady:
        raise Undefined("the cycle is too irregular to have one amplitude")
    return extent(chosen.wave) * x.std / 2


@function("cycles")
def cycle_strength(x: Signal, steps: float | None = None) -> float:
    """The share of the short-term variance, from 0 to 1, that a cycle explains."""
    return _chosen(x, steps).strength


@function("cycles")
def peak_phase(x: Signal, unit: Phase, first: float, last: float | None = None) -> Verdict:
    """Whether the series is highest, on average, in these hours, weekdays or months. Pass `-x` for the trough."""
    present = ~np.isnan(x.values)
    values, groups = np.unique(phases(x, unit)[present], return_inverse=True)
    inside = in_phase(values, unit, first, last)
    if not inside.any() or not x.varies:
        return False
    means = np.bincount(groups, x.z[present]) / np.bincount(groups)
    shortfall = float(means.max() - means[inside].max())
    return True if not shortfall else None if shortfall <= 0.15 * extent(means) else False


@function("cycles")
def peaks(x: Signal, position: Position, *more: Position) -> Verdict:
    """Whether each of these steps is a local maximum."""
    verdict: Verdict = True
    for index in map(x.index, (position, *more)):
        around = x.z[max(index - 2, 0) : index + 3]
        if x.z[index] < x.z[max(index - 1, 0) : index + 2].max():
            if around.max() - x.z[index] > 0.25:
                return False
            verdict = None
    return verdict
