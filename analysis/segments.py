"""Splits a series into the few rises, falls and level stretches in which a reader would retell it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tsllm.analysis.arrays import extent, mean, moving_average, rms
from tsllm.analysis.functions.spikes import despiked, find_spikes
from tsllm.analysis.periodicity import find_cycles
from tsllm.analysis.values import Signal, memoised
from tsllm.schemas.example import Floats

MOST_SEGMENTS = 6
_BLOCKS = 64  # the places at which a stage may begin


class Outline(NamedTuple):
    knots: list[int]  # the indices at which segments meet, with the first and the last
    moves: list[str]  # "up", "down" or "flat" for each segment
    width: int  # how many steps were averaged in order to see them. 1 for a series that is smooth as it is


def _visible_periods(x: Signal) -> list[float]:
    return [one.period for one in find_cycles(x) if one.clear and (not one.steady or rms(one.wave) > 0.15)]


def _in_whole_periods(x: Signal, width: int) -> int:
    longest = max((period for period in _visible_periods(x) if period <= x.n / 2.5), default=0)
    return round(longest * max(round(width / longest), 1)) if longest else max(width, 3)


@memoised
def smoothing_width(x: Signal) -> int:
    """Enough steps to average away the noise and the cycles, or 1 for a series that is smooth as it is."""
    moves = np.diff(x.z)
    if (moves >= 0).all() or (moves <= 0).all():
        return 1
    if not _visible_periods(x) and (x.n < 24 or rms(np.diff(despiked(x), 2)) <= 0.1 * extent(x.z)):
        return 1
    return _in_whole_periods(x, x.n // 20)


@memoised
def find_outline(x: Signal, most: int = MOST_SEGMENTS) -> Outline | None:
    """Of the values themselves if they are simple enough, or else of their moving average, or else None."""
    if not x.has_shape(4):
        return None
    most = min(most, max(x.n // 4, 2))  # or it would retell noise step by step
    cyclic = bool(_visible_periods(x))
    values = _without_needles(x)
    if extent(values) < 0.25 * extent(x.z):  # beside its spikes, the series looks flat
        return None
    if not cyclic and (outline := _outline(values, 1, 0.0, most)):
        return outline
    rest = despiked(x)
    for width in (
        sorted({_in_whole_periods(x, x.n // parts) for parts in (40, 16)})
        if x.n >= 24 and smoothing_width(x) > 1
        else ()
    ):
        level = moving_average(rest, width)
        size, scatter = extent(level), rms(rest[width // 2 :][: len(level)] - level)
        # An average hides a sharp move at either end, and an account that misses one is wrong.
        few = max(width // 4, 2)
        hidden = max(abs(mean(rest[:few]) - level[0]), abs(mean(rest[-few:]) - level[-1]))
        if size < max(1.2, 4 * scatter) or hidden > 0.22 * size:
            continue
        if outline := _outline(level, width, scatter / np.sqrt(width), min(most, 3 if cyclic or x.n < 64 else 4)):
            return outline
    return None


def _without_needles(x: Signal) -> Floats:
    """Spikes of a single step are events, and no part of the course."""
    values = x.z.copy()
    for one in find_spikes(x):
        if one.clear and min((x.z[one.index] - x.z[one.index + side]) * x.std / one.size for side in (-1, 1)) > 0.8:
            values[one.index] = (x.z[one.index - 1] + x.z[one.index + 1]) / 2
    return values


def _outline(level: Floats, width: int, jitter: float, most: int) -> Outline | None:
    """The most detailed one that has at most `most` segments."""
    if not (size := extent(level)):
        return None
    for share in (0.17, 0.27) if width == 1 else (0.24, 0.3):
        if knots := _simplify(level, max(share * size, 3 * jitter)):
            knots, moves = _merge(level, knots, max(share * size, 2.5 * jitter))
            if len(moves) <= most and moves != ["flat"] and _setback(level, knots, moves) <= 0.3 * size:
                inner = [knot + width // 2 for knot in knots[1:-1]]
                return Outline([0, *inner, len(level) + width - 2], moves, width)
    return None


def _setback(level: Floats, knots: list[int], moves: list[str]) -> float:
    """The largest move that goes against the direction of its segment."""
    setbacks = []
    for move, (start, end) in zip(moves, pairwise(knots), strict=True):
        own = level[start : end + 1] * (-1 if move == "down" else 1)
        setbacks.append(extent(own) if move == "flat" else float((np.maximum.accumulate(own) - own).max()))
        # A reversal at either end of the series is seen at once, so it counts double.
        if move != "flat" and start == 0:
            setbacks.append(2 * float(own[0] - own.min()))
        if move != "flat" and end == knots[-1]:
            setbacks.append(2 * float(own.max() - own[-1]))
    return max(setbacks)


def _simplify(level: Floats, tolerance: float) -> list[int] | None:
    """Douglas and Peucker's method: split each chord at the value farthest from it, until none is far."""
    knots, chords = {0, len(level) - 1}, [(0, len(level) - 1)]
    while chords:
        start, end = chords.pop()
        chord = level[start] + np.arange(end - start + 1) * ((level[end] - level[start]) / (end - start))
        errors = np.abs(level[start : end + 1] - chord)
        if errors[farthest := int(errors.argmax())] > tolerance:
            knots.add(knot := start + farthest)
            chords += [(start, knot), (knot, end)]
        if len(knots) > 2 * MOST_SEGMENTS + 3:
            return None
    return sorted(knots)


def _merge(level: Floats, knots: list[int], least: float) -> tuple[list[int], list[str]]:
    """Joins neighbours that head the same way, and puts each turn on its extreme."""
    kept = [0]
    moves: list[str] = []
    for start, end in pairwise(knots):
        change = level[end] - level[start]
        move = "flat" if abs(change) < least else "up" if change > 0 else "down"
        if move == "flat" and end - start < len(level) / 8:
            if not moves:
                continue
            move = moves[-1]  # a short pause is not worth a sentence
        if moves and moves[-1] == move:
            kept[-1] = end
        else:
            kept.append(end)
            moves.append(move)
    for number, (before, after) in enumerate(pairwise(moves), 1):
        if "flat" not in (before, after):
            around = level[kept[number - 1] + 1 : kept[number + 1]]
            kept[number] = kept[number - 1] + 1 + int(around.argmax() if before == "up" else around.argmin())
    return kept, moves or ["flat"]


@memoised
def find_stages(x: Signal) -> list[int] | None:
    """The edges of two to four stretches whose means explain half of the series or more, cycles and spikes aside."""
    if not x.has_shape(12):
        return None
    level = despiked(x) - mean(despiked(x))
    edges = np.unique(np.arange(_BLOCKS + 1) * x.n // _BLOCKS)
    totals = np.concatenate([[0.0], level.cumsum()])[edges]
    lengths = edges - edges[:, None]
    shortest = max(3, x.n // 20, round(min(_visible_periods(x), default=0)))
    # What a stretch from one edge to another explains, as a share of the variance.
    gains = np.where(lengths >= shortest, (totals - totals[:, None]) ** 2 / np.maximum(lengths, 1), -np.inf)
    gains /= float(level @ level) + 1e-12
    best, paths, chosen, explained = gains[0], [[0] for _ in edges], None, 0.0
    for count in range(2, 5):
        options = best[:, None] + gains
        paths = [[*paths[previous], previous] for previous in options.argmax(axis=0).tolist()]
        best = options.max(axis=0)
        added = count - (len(chosen) - 1 if chosen else 1)
        if best[-1] - explained >= added * max(0.1, 7 * (1 - best[-1]) / x.n):
            chosen, explained = [*edges[paths[-1]].tolist(), x.n], float(best[-1])
    return chosen if explained >= 0.5 else None
