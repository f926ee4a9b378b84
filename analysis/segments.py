"""Splits a series into the few rises, falls, jumps and plateaus in which a reader would retell it.

An outline is a line through a few knots. It is accepted only if the series' level stays close to that line, so words
that follow the outline cannot hide a large move. The values themselves are tried first, and then smoother levels.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsllm.analysis.arrays import extent, mean, ranked, rms
from tsllm.analysis.clock import Ints
from tsllm.analysis.functions.shifts import find_shifts
from tsllm.analysis.functions.spikes import despiked, find_spikes
from tsllm.analysis.values import Signal, memoised
from tsllm.schemas.example import Floats

MOST_MOVES = 5
_PLACES = 128  # at which a knot may lie
# Shares of the plot's height by which the level may miss the line: at best, at worst, and at worst for a few values.
_TOLERANCES = (0.1, 0.17, 0.23)


class Knot(NamedTuple):
    """A level, which is the median of the values from `start` up to `stop`, or their mean if they have a cycle."""

    index: int  # type: ignore[assignment]
    level: float  # on the scale of the signal's `z`
    start: int
    stop: int


class Move(NamedTuple):
    """One segment of an outline."""

    way: str  # "up", "down" or "flat"
    first: Knot
    last: Knot

    @property
    def steps(self) -> int:
        return self.last.index - self.first.index

    @property
    def change(self) -> float:
        return self.last.level - self.first.level


class Outline(NamedTuple):
    """The course of a series from its first step to its last."""

    moves: list[Move]
    width: int  # how many steps each level summarises. It is 1 where the knots are values of the series
    error: float  # the level's largest distance from the line, as a share of the plot's height

    def drawn(self, n: int) -> Floats:
        knots = [knot for move in self.moves for knot in (move.first, move.last)]
        return np.asarray(np.interp(np.arange(n), [knot.index for knot in knots], [knot.level for knot in knots]))


class Level(NamedTuple):
    """A series' level at some of its steps. The four arrays hold the fields of a `Knot` for each of them."""

    indexes: Ints
    values: Floats
    starts: Ints
    stops: Ints
    width: int

    def knot(self, place: int) -> Knot:
        index, start, stop = (int(column[place]) for column in (self.indexes, self.starts, self.stops))
        return Knot(index, float(self.values[place]), start, stop)

    @property
    def centres(self) -> Floats:
        return np.asarray((self.starts + self.stops - 1) / 2)


@memoised
def find_outline(x: Signal, period: int = 0) -> Outline | None:
    """The simplest outline that is true of the series, if any is. Levels average over whole cycles of `period`."""
    if not x.has_shape(4):
        return None
    if not period and (outline := _fit(x, _raw_level(x), 0, min(MOST_MOVES, max(x.n // 4, 2)))):
        return outline
    if not (fine := local_level(x, period)):
        return None
    for width in sorted({fine.width, *(max(_whole(x.n // parts, period), fine.width) for parts in (14, 6))}):
        level = fine if width == fine.width else _smoothed(x, width, period)
        most = min(MOST_MOVES if level is fine else MOST_MOVES - 1, max(x.n // width - 1, 1))
        if level and (outline := _fit(x, level, period, most)) and _shows_through(x, outline, fine, period):
            return outline
    return None


def _shows_through(x: Signal, outline: Outline, fine: Level, period: int) -> bool:
    """Smoothing makes any series simple, so the line must account for much of what was smoothed away too."""
    line, is_coarse = outline.drawn(x.n), outline.width > fine.width
    if is_coarse and rms(fine.values - line[fine.indexes]) > 0.6 * float(fine.values.std()):
        return False
    missed = fine.values - line[fine.indexes]
    for move in outline.moves if is_coarse else ():
        own = missed[(fine.indexes >= move.first.index) & (fine.indexes <= move.last.index)]
        if len(own) and extent(own) > max(abs(move.change), 0.33 * _height(x)):
            return False  # the move would stand for swings that are larger than itself
    if period or [move.way for move in outline.moves] == ["flat"]:
        return True
    values = despiked(x)
    return float((values - line).var()) <= (0.7 if len(outline.moves) == 1 else 0.52) * float(values.var())


@memoised
def local_level(x: Signal, period: int = 0) -> Level | None:
    """The level, smoothed just enough to take out the noise and a cycle. None if there are too few values."""
    if not x.has_shape(12):
        return None
    width = min(round((30 * _noise(x) / _height(x)) ** 2), x.n // 8)
    return _smoothed(x, _whole(width, period), period)


def _whole(width: int, period: int) -> int:
    return period * max(round(width / period), 1) if period else max(width, 3) | 1


@memoised
def _noise(x: Signal) -> float:
    return rms(np.diff(despiked(x), 2)) / math.sqrt(6)


@memoised
def _needles(x: Signal) -> list[int]:
    """Spikes of a single step. They are events, and no part of the course."""
    return [
        one.index
        for one in find_spikes(x)
        if one.clear and min((x.z[one.index] - x.z[one.index + side]) * x.std / one.size for side in (-1, 1)) > 0.7
    ]


@memoised
def _height(x: Signal) -> float:
    """That of the plot. Spikes stretch it, so it counts without them, down to three quarters of the whole."""
    return max(extent(np.delete(x.z, _needles(x))), 0.75 * extent(x.z))


def _raw_level(x: Signal) -> Level:
    """The values themselves. Of a long series, the extremes of each short block and the ends of its largest steps."""
    indexes = np.setdiff1d(np.flatnonzero(~np.isnan(x.values)), _needles(x))
    if len(indexes) > _PLACES:
        blocks = np.array_split(indexes, _PLACES // 2)
        kept = [block[pick(x.z[block])] for block in blocks for pick in (np.argmin, np.argmax)]
        steepest = np.abs(np.diff(x.z[indexes])).argsort(kind="stable")[-MOST_MOVES:]
        indexes = np.unique([indexes[0], indexes[-1], *kept, *indexes[steepest], *indexes[steepest + 1]])
    return Level(indexes, x.z[indexes], indexes, indexes + 1, 1)


def _smoothed(x: Signal, width: int, period: int) -> Level | None:
    """No window spans a level shift, so that a jump stays a jump."""
    cuts = [0, x.n]
    for shift in find_shifts(x):
        room = min(abs(shift.index - cut) for cut in cuts)
        if shift.clear and abs(shift.size) >= 0.15 * _height(x) * x.std and room >= max(2 * period, 6):
            cuts.append(shift.index)
    pieces = []
    for first, stop in pairwise(sorted(cuts)):
        half = (stop - first) // 2
        own = min(width, max(half // period, 1) * period if period else half)
        count = max(_PLACES * (stop - first) // x.n, 2)
        starts = np.unique(np.linspace(first, stop - own, count).round().astype(np.int64))
        windows = sliding_window_view(x.values, own)[starts]
        is_covered = np.isnan(windows).mean(axis=1) <= (0.2 if period else 0.5)
        for index in _needles(x) if period else ():  # a spike would lift the mean of every window that holds it
            is_covered &= (index < starts) | (index >= starts + own)
        if np.count_nonzero(is_covered) < 2:
            return None
        starts, indexes = starts[is_covered], starts[is_covered] + own // 2
        indexes[[0, -1]] = first, stop - 1
        pieces.append((indexes, _typical(x, windows[is_covered], period), starts, starts + own))
    indexes, values, starts, stops = map(np.concatenate, zip(*pieces, strict=True))
    return Level(indexes, values, starts, stops, width)


def _typical(x: Signal, windows: Floats, period: int) -> Floats:
    """Of each row. A median keeps steps sharp and ignores bursts, but only a mean cancels a cycle."""
    median = np.nanmedian if x.missing else np.median
    return np.asarray((np.nanmean if period else median)((windows - x.mean) / x.std, axis=-1))


def _fit(x: Signal, level: Level, period: int, most: int) -> Outline | None:
    height = _height(x)
    jitter = 0.0 if level.width == 1 else min(1.25 * _noise(x) / math.sqrt(level.width), 0.05 * height)
    outlines = []
    for places in _best_lines(level, most):
        if outline := _outline(x, level, places, period, jitter):
            if outline.error <= _TOLERANCES[0] + 2.5 * jitter / height:
                return outline
            outlines.append(outline)
    loosest = _TOLERANCES[2 if level.width == 1 and x.n < 40 else 1] + 2.5 * jitter / height
    return next((one for one in outlines if one.error <= loosest), None)


def _best_lines(level: Level, most: int) -> Iterator[list[int]]:
    """For one segment, two and so on: the places of the knots with the least squared error, by dynamic programming."""
    t, y = level.centres / level.centres[-1], level.values
    count, sum_t, sum_y, sum_tt, sum_ty, sum_yy = (
        (totals := terms.cumsum()) - totals[:, None] for terms in (np.ones(len(t)), t, y, t * t, t * y, y * y)
    )
    slope = (y - y[:, None]) / np.where(count > 0, t - t[:, None], 1)
    base = y[:, None] - slope * t[:, None]
    errors = sum_yy - 2 * (base * sum_y + slope * sum_ty - base * slope * sum_t) + base**2 * count + slope**2 * sum_tt
    errors = np.where(count > 0, errors.round(9), np.inf)  # rounded, so that ties break alike on every processor
    best, paths = errors[0], [[0, place] for place in range(len(t))]
    for _ in range(min(most, len(t) - 1)):
        yield paths[-1]
        options = best[:, None] + errors
        paths = [[*paths[previous], place] for place, previous in enumerate(options.argmin(axis=0).tolist())]
        best = options.min(axis=0)


def _outline(x: Signal, level: Level, places: list[int], period: int, jitter: float) -> Outline | None:
    """The line as it would be told: with level plateaus, and with each turn on its extreme."""
    height, values = _height(x), level.values
    ways: list[str] = []
    kept = [0]
    for start, end in pairwise(places):
        way = _way(x, level.knot(start), level.knot(end), period, jitter)
        if ways and way == ways[-1] == "flat":
            kept[-1] = end
        else:
            ways.append(way)
            kept.append(end)
    for number, (before, after) in enumerate(pairwise(ways), 1):
        if {before, after} == {"up", "down"}:
            around = values[kept[number - 1] + 1 : kept[number + 1]]
            kept[number] = kept[number - 1] + 1 + int(around.argmax() if before == "up" else around.argmin())

    knots = [level.knot(place) for place in kept]
    for number, way in enumerate(ways):
        if way == "flat" and extent(values[kept[number] : kept[number + 1] + 1]) > 0.2 * height + 4 * jitter:
            return None
        if way == "flat" and level.width > 1:
            knots[number : number + 2] = _plateau(x, knots[number], knots[number + 1], period)
    moves = [Move(way, *ends) for way, ends in zip(ways, pairwise(knots), strict=True)]
    if any(move.way != "flat" and move.change * (1 if move.way == "up" else -1) < 0.04 * height for move in moves):
        return None
    for one, later in pairwise(moves) if x.n >= 32 else ():
        if {one.way, later.way} == {"up", "down"} and one.steps + later.steps <= max(3, x.n // 50):
            return None  # that is a spike
    line = np.interp(level.centres, level.centres[kept], [knot.level for knot in knots])
    if ways != ["flat"] and rms(values - line) > max(0.55 * float(values.std()), 1.2 * jitter):
        return None  # it would name some moves and pass over others that are as large
    # A smoothed level may miss briefly, since a brief departure is told as an event.
    return Outline(moves, level.width, ranked(np.abs(values - line), 1 if level.width == 1 else 0.97) / height)


def _way(x: Signal, first: Knot, last: Knot, period: int, jitter: float) -> str:
    """A small change is a slope only if it shows through the scatter of the values along it."""
    change, values = last.level - first.level, x.z[first.index : last.index + 1]
    rest = values - np.linspace(first.level, last.level, len(values))
    least = min(max(2.5 * rms(rest - mean(rest)), 0.05 * _height(x)), (0.18 if period else 0.12) * _height(x))
    return "flat" if abs(change) <= max(least, 3.2 * jitter) else "up" if change > 0 else "down"


def _plateau(x: Signal, first: Knot, last: Knot, period: int) -> list[Knot]:
    """Both knots, at the level of all the values between them."""
    start, stop = first.index, last.index + 1
    stop -= (stop - start) % (period or 1)
    if stop - start < first.stop - first.start or not len(x.slice(start, stop).seen):
        start, stop = first.start, first.stop
    level = float(_typical(x, x.values[start:stop], period))
    return [Knot(knot.index, level, start, stop) for knot in (first, last)]
