"""Systems of several series: which move together, which leads, and where a disturbance shows first."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tsllm.analysis.arrays import detrend, extent, mean, part_means, peak, rms, running_totals
from tsllm.analysis.errors import Undefined
from tsllm.analysis.functions.relations import leads
from tsllm.analysis.registry import function
from tsllm.analysis.scope import Scope
from tsllm.analysis.values import Signal, Step, Verdict, memoised
from tsllm.schemas.example import Floats

TOGETHER = 0.6  # the correlation from which two series count as moving together


class Disturbance(NamedTuple):
    """The stretch that departs most from the level at which a series starts."""

    start: int
    stop: int
    verdict: Verdict


def joined(signals: Sequence[Signal]) -> str:
    """Lists the series' names as "a, b and c"."""
    *rest, last = (signal.name for signal in signals)
    return f"{', '.join(rest)} and {last}" if rest else last


def in_order(signals: Sequence[Signal]) -> str:
    """Lists the series' names as "a, then b, then c"."""
    return ", then ".join(signal.name for signal in signals)


@memoised
def correlations(first: Signal, *others: Signal) -> Floats:
    """The correlation of each series with each, and NaN on the diagonal."""
    signals = (first, *others)
    if not others or any(one.n != first.n or one.missing or not one.varies for one in signals):
        raise Undefined("this needs several complete series of one length, all of which vary")
    table = np.array([one.z for one in signals])
    matrix: Floats = table @ table.T / first.n
    np.fill_diagonal(matrix, np.nan)
    return matrix


def _row(scope: Scope, x: Signal) -> Floats:
    if x not in scope.signals:
        raise Undefined("this needs a whole series, such as x2")
    return np.asarray(correlations(*scope.signals)[scope.signals.index(x)])


@function("channels")
def mean_corr(scope: Scope, x: Signal) -> float:
    """The mean correlation of a series with all the others."""
    return float(np.nanmean(_row(scope, x)))


@function("channels")
def outsider(scope: Scope) -> str:
    """The name of the series for which that is lowest."""
    return scope.signals[int(np.nansum(correlations(*scope.signals), axis=1).argmin())].name


@function("channels")
def companions(scope: Scope, x: Signal) -> str:
    """The names of the series whose correlation with this one is 0.6 or more, as in "a, b and c"."""
    if not (found := [one for one, r in zip(scope.signals, _row(scope, x), strict=True) if r >= TOGETHER]):
        raise Undefined("no series moves with this one")
    return joined(found)


@function("channels")
def closest_pair(scope: Scope) -> str:
    """The names of the two series with the highest correlation, as in "a and b"."""
    pair = divmod(int(np.nanargmax(correlations(*scope.signals))), len(scope.signals))
    return joined([scope.signals[index] for index in sorted(pair)])


@function("channels")
def forerunner(a: Signal, b: Signal, *more: Signal) -> str:
    """The name of the one among these series that clearly leads all the rest."""
    signals = (a, b, *more)
    for one in signals:
        if all(leads(one, other) for other in signals if other is not one):
            return one.name
    raise Undefined("none of the series leads all the others")


def _strongest_level(offsets: Floats) -> float:
    """The mean of the stretch that departs from zero most significantly, among widths that double."""
    totals = running_totals(offsets)
    best, level = 0.0, 0.0
    for width in (1 << power for power in range(len(offsets).bit_length() - 1)):
        sums = totals[width:] - totals[:-width]
        total = sums.item(np.abs(sums).argmax())
        if total * total / width > best:
            best, level = total * total / width, total / width
    return level


def _is_even(z: Floats) -> bool:
    """Whether no eighth of the series stands out by its level or by its spread."""
    slack = max(1, 24 / math.sqrt(len(z)))
    return extent(part_means(z, 8)) <= slack and peak(part_means(z * z, 8)) <= 1 + slack


@memoised
def find_disturbance(x: Signal) -> Disturbance:
    """The first eighth of the series is taken as normal. Sizes are in standard deviations of the other steps."""
    if x.missing or not x.has_shape(64):
        raise Undefined("this needs a complete series of 64 steps or more that varies")
    z, normal = x.z, x.n // 8
    offsets = z - mean(z[:normal])
    level = _strongest_level(offsets)
    # The stretch whose values lie, in sum, furthest beyond the halfway mark.
    gains = running_totals(math.copysign(1, level) * offsets - abs(level) / 2)
    stop = int((gains - np.minimum.accumulate(gains)).argmax())
    start = int(gains[:stop].argmin())
    inside, outside = z[start:stop], np.concatenate([z[:start], z[stop:]])
    if len(outside) < normal:
        return Disturbance(start, stop, None)
    change, rest = mean(inside) - mean(outside), outside - mean(outside)
    noise, far = max(rms(rest), 1e-9), math.sqrt(2 * math.log(x.n)) + 1.2
    size = abs(change) / noise
    evidence = size * math.sqrt(len(inside))
    usual = 2 if len(inside) <= x.n // 12 else 0.7  # a short stretch may be the crest of a cycle
    if peak(z) <= far and (evidence <= 6 or size <= usual) and _is_even(z):
        return Disturbance(start, stop, False)
    sudden = start >= normal and (mean(inside[:4]) - mean(z[start - 4 : start])) / change >= 0.6
    steady = sudden and extent(part_means(z[:start], 2)) <= 0.3 * abs(change)
    alone = peak(rest) <= (far * noise if len(inside) > 4 else 0.65 * abs(change))
    residual = np.concatenate([rest, inside - mean(inside)])
    is_trend = rms(detrend(z)[1]) <= rms(residual)  # a straight line explains the series at least as well
    clear = steady and alone and not is_trend and size >= 2.8 and evidence >= (9 if len(inside) > 4 else 6)
    return Disturbance(start, stop, True if clear else None)


@function("channels")
def disturbed(x: Signal) -> Verdict:
    """Whether a steady series suddenly leaves its level once: for good, for a while or for a single step."""
    return find_disturbance(x).verdict


def _clear(x: Signal) -> Disturbance:
    if not (found := find_disturbance(x)).verdict:
        raise Undefined("the series has no clear disturbance")
    return found


@function("channels")
def onset(x: Signal) -> Step:
    """The first step of that disturbance."""
    return x.step(_clear(x).start)


@function("channels")
def disturbance(x: Signal) -> Signal:
    """The values during it."""
    return x.slice(_clear(x).start, _clear(x).stop)


def disturbed_in_order(signals: Sequence[Signal]) -> list[Signal]:
    """Sorts the disturbed series by onset. Every series must be clearly disturbed or clearly not."""
    if any(disturbed(one) is None for one in signals):
        raise Undefined("it is unclear whether one of the series is disturbed")
    return sorted(filter(disturbed, signals), key=onset)


@function("channels")
def disturbed_count(scope: Scope) -> int:
    """The number of disturbed series."""
    return len(disturbed_in_order(scope.signals))


@function("channels")
def disturbed_order(scope: Scope, k: int | None = None) -> str:
    """Their names by onset, as in "a, then b", or the name of the `k`-th alone, from 1."""
    found = disturbed_in_order(scope.signals)
    if not 1 <= (1 if k is None else k) <= len(found):
        raise Undefined(f"{len(found)} series are disturbed")
    if any(onset(one) == onset(later) for one, later in pairwise(found)):
        raise Undefined("two series are disturbed at the same step")
    return in_order(found) if k is None else found[k - 1].name
