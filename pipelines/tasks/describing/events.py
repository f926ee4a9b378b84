"""What a reader would still see once the course and the cycles have been told.

The series is drawn again from those statements. Whatever then sticks out is an event.
"""

import math
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from tsllm.analysis.arrays import MEDIAN_SIZE, autocorrelation, extent, mean, part_means, peak, rms, runs
from tsllm.analysis.functions.shifts import find_shifts, find_spread_change
from tsllm.analysis.functions.spikes import find_spikes
from tsllm.analysis.segments import find_outline, local_level
from tsllm.pipelines.tasks.describing.voice import SIGNS, Mark, Statement, Subject
from tsllm.schemas.example import Floats
from tsllm.templates.phrases import in_words

_MOST_LISTED = 3
_UTMOST = {"up": "highest", "down": "lowest"}


def events(s: Subject) -> list[Statement]:
    if not s.signal.has_shape(12):
        return []
    outline = find_outline(s.signal, s.period)
    rest, least = _unexplained(s)
    found = _ends(s, rest, 0.7 * least) if outline and not s.period else []
    if outline and not s.period:  # it must stand out from its own surroundings too, and not only from the line
        local = s.signal.z - median_filter(s.signal.z, min(s.signal.n // 8, 250) * 2 + 1, mode="mirror")
        rest = rest.clip(np.minimum(local, 0), np.maximum(local, 0))
    found += [one for way in SIGNS if (one := _excursions(s, rest if way == "up" else -rest, least, way))]
    if not outline:
        found = _shift(s, alone=not found) + found
    if not (outline and outline.width == 1):
        found += _frozen(s) + _spread(s)
    return found or _no_spike(s, rest)


def _unexplained(s: Subject) -> tuple[Floats, float]:
    """The series' distance from what has been told, and the least distance that is worth telling."""
    signal, outline = s.signal, find_outline(s.signal, s.period)
    if outline:
        rest = signal.z - outline.drawn(signal.n)
    elif s.period and (level := local_level(signal, s.period)):
        rest = signal.z - np.interp(np.arange(signal.n), level.indexes, level.values)
    else:
        rest = signal.z - np.median(signal.z)
    if s.period:  # a cycle accounts for anything between its usual trough and its usual crest
        cycles = rest[: signal.n // s.period * s.period].reshape(-1, s.period)
        crests, troughs = cycles.max(axis=1), cycles.min(axis=1)
        scatter = np.concatenate([crests - np.median(crests), troughs - np.median(troughs)])
        rest = rest - rest.clip(np.median(troughs), np.median(crests))
        for one in find_spikes(signal):
            if one.clear and abs(one.size) >= 0.4 * signal.range and _sticks_out(signal.z, one.index, one.size):
                rest[one.index] = one.size / signal.std
    else:
        scatter = rest
    rest[np.isnan(signal.values)] = 0
    by_chance = math.sqrt(2 * math.log(signal.n)) + 1  # standard deviations that Gaussian noise seldom passes
    height, unusual = extent(signal.z), by_chance * float(np.median(np.abs(scatter))) / MEDIAN_SIZE
    if outline and len(outline.moves) > 1:
        unusual = min(unusual, 0.4 * height)
    return rest, max(0.27 * height, unusual)


def _sticks_out(z: Floats, index: int, size: float) -> bool:
    """A value that is odd only for its place in the cycle does not look like a spike."""
    return bool(((z[index] - z[[index - 1, index + 1]]) * np.sign(size)).min() >= 0.15 * extent(z))


def _ends(s: Subject, rest: Floats, least: float) -> list[Statement]:
    """A first or last value far from the level that was told for that end. It is taken out of `rest`."""
    found = []
    for key, function, index in (("opening", "first", 0), ("closing", "last", s.signal.n - 1)):
        if abs(rest[index]) < max(least, 0.22 * extent(s.signal.z)):
            continue
        way, reach = "up" if rest[index] > 0 else "down", s.signal.n // 3
        claim = f"{function}({s.x}) {SIGNS[way]} median({'tail' if index else 'head'}({s.x}, {reach}))"
        start, length = runs(rest / rest[index] > 0.3)[-1 if index else 0]
        if length <= max(s.signal.n // 10, 2) and s.holds(claim):  # a longer stretch is no lone value
            fields = {"claim": s.claim(claim, way), "value": s.value(f"{function}({s.x})")}
            marks = [Mark("point", f"{function} value", (index,), (s.signal.values.item(index),))]
            found.append(Statement("events", 8.5, [(key, fields)], (f"caption_{key}", fields), None, marks))
            rest[start : start + length] = 0
    return found


def _excursions(s: Subject, rest: Floats, least: float, way: str) -> Statement | None:
    """The runs of values that lie far to one side. `rest` is positive on that side."""
    x, signal, farthest = s.x, s.signal, float(rest.max())
    if farthest < least:
        return None
    outward = signal.z if way == "up" else -signal.z
    spans = [(start, start + length) for start, length in runs(rest > 0.3 * farthest)]
    spans = [(start, stop) for start, stop in spans if rest[start:stop].max() >= 0.5 * farthest]
    if len(spans) <= _MOST_LISTED:  # lesser ones count only towards calling them frequent
        spans = [(start, stop) for start, stop in spans if rest[start:stop].max() >= min(least, 0.8 * farthest)]
    tips = [start + int(outward[start:stop].argmax()) for start, stop in spans]
    top = max(tips, key=lambda tip: outward[tip])
    spikes = {one.index for one in find_spikes(signal) if one.clear and _sticks_out(signal.z, one.index, one.size)}
    is_narrow = max(stop - start for start, stop in spans) <= max(2, signal.n // 70)
    kind = "spike" if spikes >= set(tips) or (is_narrow and not s.period) else "crest" if s.period else "surge"
    is_plain = top in spikes or outward[top] == outward.max() or farthest >= 0.45 * extent(signal.z)
    if not is_plain or (kind == "crest" and (outward[top] < outward.max() or len(tips) > _MOST_LISTED)):
        return None  # the plot would not show what is unusual about it
    reach = max(signal.n // 6, s.period, 4)
    around = f"span({x}, {max(top - reach, 0)}, {min(top + reach, signal.n - 1)})"
    condition = f'spike({x}, "{way}")' if top in spikes else f"at({x}, {top}) {SIGNS[way]} median({around})"
    if not s.holds(condition):
        return None
    fields: dict[str, Any] = {"claim": s.claim(condition, f"{kind}_{way}"), "utmost": _UTMOST[way]}
    fields |= {"value": s.value(f"at({x}, {top})"), "time": s.when(s.step(top))}
    key = "excursion" if len(tips) == 1 else "excursions" if len(tips) <= _MOST_LISTED else "many_excursions"
    if key == "excursions":
        fields["listed"] = in_words([f"{s.value(f'at({x}, {tip})')} {s.when(s.step(tip)):at}" for tip in tips])
    shown = tips if len(tips) <= _MOST_LISTED else [top]
    marks = [Mark("point", "spike", (tip,), (signal.values.item(tip),)) for tip in shown]
    weight = 6.0 + 3.5 * min(farthest / extent(signal.z), 1)
    claim = condition if top in spikes else None
    return Statement("events", weight, [(key, fields)], (f"caption_{key}", fields), claim, marks)


def _no_spike(s: Subject, rest: Floats) -> list[Statement]:
    signal, claim = s.signal, f"not spike({s.x})"
    is_smooth = max(peak(rest), peak(np.diff(signal.z, 2)) / 2) <= 0.15 * extent(signal.z) and peak(signal.z) < 2.4
    if signal.n >= 48 and is_smooth and s.holds(claim):
        return [Statement("events", 1.0, [("no_spike", {"claim": s.claim(claim)})])]
    return []


def _shift(s: Subject, alone: bool) -> list[Statement]:
    """The level shifts of a series that has no outline to include them. A single one may be an excursion's edge."""
    found = [one for one in find_shifts(s.signal) if one.clear and abs(one.size) >= 0.2 * s.signal.range]
    if s.period or not found or (len(found) == 1 and not (alone and abs(found[0].size) >= 0.35 * s.signal.range)):
        return []
    x, cut, way = s.x, found[0].index, "up" if found[0].size > 0 else "down"
    claim = f'shift({x}, "{way}")'
    before, after = f"mean(span({x}, {cut - 5}, {cut - 1}))", f"mean(span({x}, {cut}, {cut + 4}))"
    fields = {"claim": s.claim(claim, way), "before": s.level(before), "after": s.level(after)}
    fields["time"] = s.when(f"shift_at({x})")
    marks = [Mark("span", "level shift", (cut - 1, cut))]
    key = "shift_event" if len(found) == 1 else "shift_events"
    return [
        Statement("events", 8.5, [(key, fields)], ("caption_shift" + "s" * (len(found) > 1), fields), claim, marks)
    ]


def _frozen(s: Subject) -> list[Statement]:
    """One long run of equal values in a series that otherwise keeps moving."""
    x, signal = s.x, s.signal
    still = runs(np.diff(signal.values) == 0)
    start, moves = max(still, key=lambda run: run[1], default=(0, 0))
    others = sum(length for _, length in still) - moves
    rivals = sum(length > moves / 3 for _, length in still) - 1
    if moves < max(8, signal.n / 50) or rivals or others > signal.n / 6 or moves > 0.6 * signal.n:
        return []
    if signal.values[start] - signal.low <= 0.02 * signal.range:  # it rests on its floor, and is not stuck
        return []
    claim = f"range(span({x}, {start}, {start + moves})) == 0"
    fields = {
        "claim": s.claim(claim),
        "value": s.value(f"at({x}, {start})"),
        "first": s.when(s.step(start)),
        "last": s.when(s.step(start + moves)),
        "length": s.duration(f"length(span({x}, {start}, {start + moves}))"),
    }
    marks = [Mark("span", "no change", (start, start + moves))]
    weight = 7.0 if moves >= signal.n / 12 else 4.5
    return [Statement("events", weight, [("frozen", fields)], ("caption_frozen", fields), None, marks)]


def _spread(s: Subject) -> list[Statement]:
    x, change = s.x, find_spread_change(s.signal)
    if not change or change.direction not in ("up", "down") or abs(np.log(change.ratio)) < np.log(2):
        return []
    claim = f'spread({x}, "{change.direction}")'
    early, late = (f"mean(abs(diff(span({x}, {a}, {b}))))" for a, b in ((0, change.index - 1), (change.index, -1)))
    sides = s.signal.slice(0, change.index), s.signal.slice(change.index, s.signal.n)
    if not all(side.has_shape(8) for side in sides):
        return []
    noisier = sides[change.direction == "up"]
    if autocorrelation(np.diff(noisier.z), 1) > 0.3 or rms(np.diff(noisier.z)) * noisier.std < 0.04 * s.signal.range:
        return []  # a steeper slope is not more noise
    calmer = sides[change.direction != "up"]
    roughness = part_means(np.abs(np.diff(calmer.z)), min(calmer.n // 8, 6)) * calmer.std
    if roughness.max() > 0.8 * mean(np.abs(np.diff(noisier.z))) * noisier.std:
        return []  # the calm side has a rough stretch too
    ratio = s.scope.evaluate(f"{late} / {early}")
    if (ratio if change.direction == "up" else 1 / ratio) < 2:
        return []
    fields = {
        "claim": s.claim(claim, change.direction),
        "early": s.size(early),
        "late": s.size(late),
        "time": s.when(f"spread_change_at({x})", rough=True),
    }
    marks = [Mark("span", "change of spread", (change.index - 1, change.index))]
    return [Statement("events", 5.5, [("spread", fields)], ("caption_spread", fields), claim, marks)]
