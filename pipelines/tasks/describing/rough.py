"""Accounts of a series' course for when it is too rough to retell as shifts, a trend or a few moves."""

from itertools import groupby, pairwise
from typing import Any

import numpy as np

from tsllm.analysis.arrays import autocorrelation, extent, part_means, runs
from tsllm.analysis.functions.selection import part
from tsllm.analysis.functions.spikes import despiked, find_spikes
from tsllm.analysis.functions.statistics import iqr, median
from tsllm.analysis.functions.trend import find_trend
from tsllm.analysis.periodicity import find_cycles
from tsllm.analysis.segments import find_stages
from tsllm.pipelines.tasks.describing.voice import COURSE_WEIGHT, Mark, Statement, Subject


def stages(s: Subject) -> Statement | None:
    """The means of a few stretches. They are true of any series, and show an episode as well as a lasting move."""
    x, signal, edges = s.x, s.signal, find_stages(s.signal)
    if not edges or min(np.diff(edges)) < 5 or not all(len(signal.slice(*ends).seen) for ends in pairwise(edges)):
        return None
    if any(one.clear and signal.n < 5 * one.period for one in find_cycles(signal)):
        return None  # the means would depend on where the few cycles are cut
    spikes = [one.index for one in find_spikes(signal) if one.clear]
    if any(start <= index < stop and stop - start < 12 for start, stop in pairwise(edges) for index in spikes):
        return None  # the spike would make that stage's mean
    means = [f"mean(span({x}, {start}, {stop - 1}))" for start, stop in pairwise(edges)]
    levels = [s.scope.evaluate(one) for one in means]
    if min(abs(after - before) for before, after in pairwise(levels)) < 0.1 * signal.range:
        return None
    ways = ["up" if after > before else "down" for before, after in pairwise(levels)]
    moves = [f"{b} {'>' if way == 'up' else '<'} {a}" for way, (a, b) in zip(ways, pairwise(means), strict=True)]
    pattern = "_".join(way for way, _ in groupby(ways))
    fields: dict[str, Any] = {"claim": s.claim(" and ".join(moves), pattern)}
    for name, level, start in zip("abcd", means, edges, strict=False):
        fields |= {name: s.level(level), f"{name}_time": s.when(s.step(start), rough=True)}
    steps = tuple(step for start, stop in pairwise(edges) for step in (start, stop - 1))
    marks = [Mark("line", "mean of each stage", steps, tuple(level for level in levels for _ in "ab"))]
    weight = COURSE_WEIGHT if not s.cyclic or max(levels) - min(levels) >= 1.2 * signal.std else 4.8
    return Statement(
        "course", weight, [(f"stages_{len(means)}", fields)], (f"caption_stages_{len(means)}", fields), None, marks
    )


def bursts(s: Subject) -> Statement | None:
    """A usual level, from which the series departs far and to one side, for longer than a spike does."""
    x, signal = s.x, s.signal
    if s.cyclic or not signal.has_shape(12) or any(one.clear for one in find_spikes(signal)):
        return None
    middle, spread = median(signal), iqr(signal)
    extreme, sign = ("max", 1) if signal.high - middle > middle - signal.low else ("min", -1)
    distances = sign * (signal.values - middle)
    farthest = float(np.nanmax(distances))
    if farthest < max(3 * spread, 0.68 * signal.range):
        return None
    episodes = sorted(runs(distances > 0.6 * farthest), key=lambda run: -distances[run[0] : sum(run)].max())
    claim = f"abs({extreme}({x}) - median({x})) >= 3 * iqr({x})"
    fields: dict[str, Any] = {"median": s.level(f"median({x})"), "claim": s.claim(claim, "up" if sign > 0 else "down")}
    marks = []
    for name, (start, length) in zip(("", "other_"), episodes, strict=False):
        index = start + int(distances[start : start + length].argmax())
        fields |= {f"{name}value": s.value(f"at({x}, {index})"), f"{name}time": s.when(s.step(index))}
        marks.append(Mark("point", "burst", (index,), (float(signal.values[index]),)))
    key = "burst" if len(episodes) == 1 else "bursts"
    return Statement("course", COURSE_WEIGHT, [(key, fields)], (f"caption_{key}", fields), None, marks)


def extremes_caption(s: Subject) -> tuple[str, dict[str, Any]]:
    """For a course that no few words capture."""
    x = s.x
    fields: dict[str, Any] = {"claim": s.claim(f"range({x}) > 0")}
    for name, extreme, value in (("low", "min", s.signal.low), ("high", "max", s.signal.high)):
        fields[name] = s.value(f"{extreme}({x})")
        unique = np.count_nonzero(s.signal.seen == value) == 1
        fields |= {f"{name}_time": s.when(f"arg{extreme}({x})")} if unique else {f"{name}_tied": ""}
    return "caption_irregular", fields


def flat(s: Subject) -> Statement | None:
    if find_trend(s.signal).direction != "flat":
        return None
    level = despiked(s.signal)
    if extent(part_means(level, 4)) > 0.7 or (s.signal.n >= 96 and extent(part_means(level, 16)) > 2.0):
        return None
    claim = f'trend({s.x}, "flat")'
    typical = "median" if find_spikes(s.signal) and not s.cyclic else "mean"
    fields = {"claim": s.claim(claim), typical: s.level(f"{typical}({s.x})")}
    level = s.scope.evaluate(f"{typical}({s.x})")
    marks = [Mark("line", typical, (0, s.signal.n - 1), (level, level))]
    weight = 5.0 if s.cyclic else COURSE_WEIGHT
    return Statement("course", weight, [("flat", fields)], ("caption_flat", fields), claim, marks)


def uneven_trend(s: Subject) -> Statement | None:
    """A large overall move that is too unsteady to pass the test for a trend."""
    x, signal, rise = s.x, s.signal, find_trend(s.signal).rise
    if not signal.has_shape(16) or abs(rise) < 1.5:
        return None
    quarters = part_means(signal.z, 4) * np.sign(rise)
    if quarters[3] - quarters[0] < max(1.1, 0.8 * extent(quarters)) or not all(
        len(part(signal, i, 4).seen) for i in (1, 4)
    ):
        return None
    way = "up" if rise > 0 else "down"
    early, late = f"mean(part({x}, 1, 4))", f"mean(part({x}, 4, 4))"
    claim = s.claim(f"{late} {'>' if rise > 0 else '<'} {early}", way)
    fields = {"claim": claim, "early": s.level(early), "late": s.level(late)}
    levels = s.scope.evaluate(early), s.scope.evaluate(late)
    marks = [Mark("line", "overall move", (signal.n // 8, 7 * signal.n // 8), levels)]
    return Statement("course", COURSE_WEIGHT, [("uneven_move", fields)], ("caption_uneven_move", fields), None, marks)


def drift(s: Subject) -> Statement | None:
    """A lean that falls short of a trend is stated with a hedge."""
    x, found = s.x, find_trend(s.signal)
    if s.signal.n < 16 or abs(found.rise) < 0.5 or not s.signal.has_shape(16):
        return None
    way = "up" if found.rise > 0 else "down"
    early, late = f"mean(part({x}, 1, 2))", f"mean(part({x}, 2, 2))"
    difference = s.scope.evaluate(f"{late} - {early}") / s.signal.std
    if difference / found.rise < 0.3 or abs(difference) < (0.6 if s.cyclic else 0.4):
        return None
    if abs(difference) * s.signal.std < 0.08 * s.signal.range:  # too small to see
        return None
    claim = s.claim(f"{late} {'>' if way == 'up' else '<'} {early}", way)
    fields = {"claim": claim, "early": s.level(early), "late": s.level(late)}
    # Only for a series that is mostly noise is the doubt about evidence. A wandering one has no one direction.
    key = "drift" if abs(difference) < 0.8 and autocorrelation(s.signal.z, 1) < 0.5 and s.signal.n >= 24 else "halves"
    half, levels = s.signal.n // 2, [s.scope.evaluate(one) for one in (early, early, late, late)]
    marks = [Mark("line", "mean of each half", (0, half - 1, half, s.signal.n - 1), tuple(levels))]
    if key == "halves" and abs(difference) < 0.6:
        return None
    weight = COURSE_WEIGHT if not s.cyclic else 6.0 if abs(difference) >= 0.8 else 5.0
    return Statement("course", weight, [(key, fields)], ("caption_drift", fields), None, marks)


def irregular(s: Subject) -> Statement | None:
    x = s.x
    fields: dict[str, Any] = {"mean": s.level(f"mean({x})"), "low": s.value(f"min({x})"), "high": s.value(f"max({x})")}
    if not s.signal.has_shape(8):
        return Statement("course", COURSE_WEIGHT, [("too_few", fields)], ("caption_range", fields))
    fields["claim"] = s.claim(f"range({x}) > 0")
    key = "irregular" if abs(find_trend(s.signal).rise) < 0.6 else "unsettled"
    if s.cyclic and extent(part_means(despiked(s.signal), 8)) > 1.2:
        return Statement("course", 5.5, [("wandering", fields)], ("caption_wandering", fields))
    weight = 4.0 if s.cyclic else COURSE_WEIGHT
    return Statement("course", weight, [(key, fields)], extremes_caption(s))
