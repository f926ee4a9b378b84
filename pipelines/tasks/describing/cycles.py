"""The cycles that a reader would see in a series: their length, their timing and the size of their swings."""

import math
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from tsllm.analysis import Step, cite
from tsllm.analysis.arrays import correlation, detrend, extent, fft_size, moving_average, prominent_peaks, rms
from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS
from tsllm.analysis.functions.selection import MAX_GROUPS, Phase, by, phases
from tsllm.analysis.functions.spikes import find_spikes
from tsllm.analysis.functions.statistics import argmax, argmin, mean, median
from tsllm.analysis.periodicity import Cycle, detrended, find_cycles
from tsllm.pipelines.tasks.describing.voice import SIGNS, Mark, Phrase, Statement, Subject
from tsllm.schemas.example import Floats
from tsllm.templates.phrases import in_words

_PHASES: dict[str | None, tuple[Phase, float]] = {"day": ("hour", 24), "week": ("weekday", 7), "year": ("month", 12)}


def cycles(s: Subject) -> list[Statement]:
    moves = np.diff(s.signal.z)
    if (moves >= 0).all() or (moves <= 0).all():  # nobody calls the steps of a running total a cycle
        return []
    found = find_cycles(s.signal)[:3]
    if found and _is_visible(found[0], 1):
        said = [_cycle(s, one, number) for number, one in enumerate(found, 1) if _is_visible(one, number)]
    else:
        said = [apparent] if (apparent := _apparent_cycle(s)) else []
    if said and said[0].weight >= 7:
        said[1:1] = _swings(s, said[0].period)
    return said


def _is_visible(cycle: Cycle, number: int) -> bool:
    """A reader who looks at the plot must be able to find it."""
    size = rms(cycle.wave)
    if not (cycle.clear and cycle.steady):
        return cycle.clear
    if not cycle.calendar and cycle.period < 5 and cycle.strength < 0.6:
        return False  # it looks like noise
    if number > 1 and len(cycle.wave) < 3 * cycle.period and cycle.strength < 0.6:
        return False
    if number > 1:
        return cycle.strength >= 0.25 and size >= 0.2 if cycle.calendar else cycle.strength >= 0.35 and size >= 0.35
    return (cycle.strength >= 0.2 and size >= 0.35) or (cycle.strength >= 0.5 and size >= 0.08)


def _cycle(s: Subject, cycle: Cycle, number: int) -> Statement:
    x, steps = s.x, round(cycle.period)
    claim, calendar = f"cycle({x}, {cycle.period:.6g})", cycle.calendar if s.voice.dates else None
    size = rms(cycle.wave) if cycle.steady else 0.7
    grade = "small" if size < 0.3 else "faint" if cycle.strength < 0.3 else "plain"
    if number == 1 and grade == "plain":
        likeness = _likeness(_fast_part(detrended(s.signal), steps), steps)
        is_strong = min(cycle.strength, likeness) >= 0.7 and size >= 0.6 and s.signal.n >= 4 * steps
        grade = "strong" if is_strong else "uneven" if likeness < 0.45 else grade
    crests = _crests(s, steps) if number == 1 and cycle.steady and abs(steps - cycle.period) < 0.01 else []
    fields: dict[str, Any] = {
        "claim": s.claim(claim, _named(calendar, crests)),
        "period": s.duration(f"period({x})" if number == 1 else f"period({x}, {number})"),
        "grade": s.voice.write(f"grade_{grade}"),
    }
    kind = "calendar_cycle" if calendar else "cycle"
    sentences = [(f"second_{kind}" if number > 1 else kind if cycle.steady or calendar else "rough_cycle", fields)]
    if calendar and cycle.steady and cycle.strength >= 0.35:
        sentences += _timing(s, calendar, steps, crests)
    weight = 3.5 if grade == "faint" else 4.5 if number > 1 else 5.5 if grade == "small" else 7.0 + 2 * size
    if 2 * steps == s.signal.clock.steps_in("day") and s.signal.n >= 4 * steps:
        steps *= 2  # a morning and an evening peak are seldom alike, so levels are averaged over whole days
    start = int(cycle.wave[:steps].argmax())
    marks = [Mark("span", "one cycle", (start, min(start + steps, s.signal.n - 1)))]
    return Statement("cycles", weight, sentences, (f"caption_{kind}", fields), claim, marks, period=steps)


def _fast_part(z: Floats, steps: int) -> Floats:
    """Without the trend, and without moves slower than a cycle where there is room to tell them from it."""
    return z - uniform_filter1d(z, steps, mode="reflect") if len(z) >= 3 * steps else detrend(z)[1]


def _likeness(values: Floats, lag: int) -> float:
    return correlation(values[lag:], values[:-lag])


def _named(calendar: str | None, crests: list[int]) -> str:
    """The variant of the phrase that names a cycle."""
    return f"{calendar or ''}{'' if len(crests) < 2 else '_twin' if len(crests) == 2 else '_peaks'}"


def _apparent_cycle(s: Subject) -> Statement | None:
    """A few repeats, or uneven ones, do not pass the test. A reader still sees that the series resembles itself."""
    signal = s.signal
    if not signal.has_shape(12):
        return None
    units = ("day", "week", "year") if s.voice.dates else ()
    candidates: dict[int, str | None] = {round(signal.clock.steps_in(unit) or 0): unit for unit in units}
    size = fft_size(2 * signal.n)
    likeness = np.fft.irfft(np.abs(np.fft.rfft(detrended(signal), size)) ** 2, size)[: signal.n]  # by lag
    for lag in prominent_peaks(likeness, 0.5 * likeness[0])[:1].tolist():
        candidates.setdefault(lag, None)
    for steps, calendar in candidates.items():
        if steps < 4 or signal.n < max((1.6 if calendar else 2.5) * steps, steps + 10):
            continue
        rest = _fast_part(detrended(signal), steps)
        again = _likeness(rest, steps)
        between = min(_likeness(rest, lag) for lag in (steps // 2, steps // 3, steps // 4))
        # More repeats need less likeness, and so does a period that the calendar suggests.
        least = float(np.interp(signal.n / steps, (2, 3, 5), (0.6, 0.45, 0.35))) + (0 if calendar else 0.2)
        least = max(least, 3 / math.sqrt(signal.n - steps + 3))
        claim = f"corr(residuals({s.x}), residuals({s.x}), {steps}) > 0"
        if again >= least and between < 0.1 and rms(rest) > 0.4 and s.holds(claim):
            crests = _crests(s, steps)
            fields: dict[str, Any] = {"claim": s.claim(claim, _named(calendar, crests))}
            fields |= {"few": ""} if signal.n < 5 * steps else {"many": ""}
            fields |= {} if calendar else {"period": s.duration(f"duration({s.x}, {steps})")}
            key = "apparent_calendar_cycle" if calendar else "apparent_cycle"
            sentences = [(key, fields), *(_timing(s, calendar, steps, crests) if calendar else [])]
            return Statement("cycles", 8.0, sentences, (f"caption_{key}", fields), period=steps)
    return None


def _crests(s: Subject, steps: int) -> list[int]:
    """The indexes, within the first cycle, of the peaks of the average cycle that neither noise nor a ripple makes."""
    if steps < 10 or (repeats := s.signal.n // steps) < 2:
        return []
    table = _fast_part(s.signal.z, steps)[: repeats * steps].reshape(repeats, steps)
    width = max(steps // 16, 1)
    profile = uniform_filter1d(table.mean(axis=0), width, mode="wrap")
    chance = 4 * rms(np.diff(table - table.mean(axis=0)).ravel()) / math.sqrt(max(repeats - 1, 1) * width)
    lowest = int(profile.argmin())
    closed = np.append(np.roll(profile, -lowest), profile[lowest])
    found = prominent_peaks(closed, max(0.25 * extent(profile), chance))
    return sorted(((found + lowest) % steps).tolist())


def _timing(s: Subject, calendar: str, steps: int, crests: list[int]) -> list[Phrase]:
    """When the cycle is high and low, by plain averages, provided that no trend or event distorts those."""
    x, signal = s.x, s.signal
    if calendar not in _PHASES or (calendar == "day" and steps > 300):
        return []
    unit, turn = _PHASES[calendar]
    if len(crests) > 1:
        ordered = sorted(crests, key=lambda index: phases(signal, unit)[index])
        times = [cite(_phase_name(signal.step(index), unit), s.step(index)) for index in ordered]
        return [(f"crests_{unit}", {"times": in_words(times)})] if unit != "weekday" and len(times) == 2 else []
    averages, own = by(signal, unit, mean), phases(signal, unit)
    if unit == "weekday" and averages.n == 7 and not averages.missing:
        weekend = own[averages.steps] >= 5
        rest, work = averages.values[weekend], averages.values[~weekend]
        if max(work.min() - rest.max(), rest.min() - work.max()) >= 0.3 * averages.range:
            way, ends, days = "down" if rest[0] < work[0] else "up", f"mean(days({x}, 5, 6))", f"mean(days({x}, 0, 4))"
            claim = s.claim(f"{ends} {SIGNS[way]} {days}", way)
            return [("weekends", {"claim": claim, "weekend": s.level(ends), "weekday": s.level(days)})]
    checks = by(signal.with_values(_fast_part(signal.z, steps)), unit, mean), by(signal, unit, median)
    fields: dict[str, Any] = {}
    for name, extreme in (("high", argmax), ("low", argmin)):
        step = extreme(averages)
        distances = (abs(own[step] - own[extreme(other)]) for other in checks)
        if max(min(distance, turn - distance) for distance in distances) > (2 if unit == "hour" else 0):
            return []
        fields[name] = cite(_phase_name(step, unit), f'{extreme.__name__}(by({x}, "{unit}", mean))')
    return [(f"timing_{unit}", fields)]


def _phase_name(step: Step, unit: Phase) -> str:
    if not (time := step.time):
        return f"step {int(step)}"
    month = f"Q{(time.month + 2) // 3}" if step.clock.resolution == "quarter" else MONTH_NAMES[time.month - 1]
    return {"hour": f"{time:%H:%M}", "weekday": f"{WEEKDAYS[time.weekday()]}s", "month": month}[unit]


def _swings(s: Subject, steps: int) -> list[Statement]:
    """How far each cycle reaches from low to high. One figure is given only where it fits every cycle."""
    signal = s.signal
    repeats = signal.n // steps
    if not 2 <= repeats <= MAX_GROUPS or signal.missing or any(one.clear for one in find_spikes(signal)):
        return []
    table = signal.z[: repeats * steps].reshape(repeats, steps)
    swings = np.ptp(table, axis=1)
    if extent(np.append(0, np.diff(moving_average(signal.z, steps)[::steps]))) > 0.7 * swings.max():
        return []  # moves of the level would pass for swings
    each = f"each(head({s.x}, {repeats * steps}), {steps}, range)"
    count = max(repeats // 4, 1)
    first, last = swings[:count].mean(), swings[-count:].mean()
    is_steady = repeats >= 3 and abs(correlation(swings, np.arange(float(repeats)))) >= 0.75
    if is_steady and max(first, last) >= 1.5 * min(first, last):
        way = "up" if last > first else "down"
        early, late = f"mean(head({each}, {count}))", f"mean(tail({each}, {count}))"
        fields: dict[str, Any] = {
            "claim": s.claim(f"{late} {SIGNS[way]} {early}", way),
            "early": s.size(early),
            "late": s.size(late),
        }
        return [Statement("cycles", 6.0, [("swing_change", fields)], ("caption_swing_change", fields))]
    if swings.max() >= 1.8 * swings.min():
        fields = {"claim": s.claim(f"max({each}) >= 1.5 * min({each})")}
        fields |= {"least": s.size(f"min({each})"), "most": s.size(f"max({each})")}
        return [Statement("cycles", 4.2, [("swing_range", fields)])]
    if repeats >= 3 and swings.max() <= 1.35 * swings.min():
        return [Statement("cycles", 3.0, [("swing", {"swing": s.size(f"mean({each})")})])]
    return []
