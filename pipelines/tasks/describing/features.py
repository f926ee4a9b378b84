"""What a series does beside its course: cycles, events, extremes and gaps."""

from typing import Any

import numpy as np

from tsllm.analysis import cite
from tsllm.analysis.arrays import autocorrelation, correlation, detrend, moving_average, peak, rms, runs
from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS
from tsllm.analysis.functions.selection import MAX_GROUPS, Phase, by, phases
from tsllm.analysis.functions.shifts import find_shifts, find_spread_change
from tsllm.analysis.functions.spikes import despiked, find_spikes
from tsllm.analysis.functions.statistics import argmax, argmin, mean, median
from tsllm.analysis.functions.trend import find_trend
from tsllm.analysis.periodicity import Cycle, find_cycles
from tsllm.analysis.segments import find_outline
from tsllm.pipelines.tasks.describing.course import is_degenerate
from tsllm.pipelines.tasks.describing.voice import Amount, Mark, Statement, Subject

_PLATEAUS = {"first_plateau", "next_plateau", "last_plateau"}
_PHASES: dict[str | None, tuple[Phase, float]] = {"day": ("hour", 24), "week": ("weekday", 7), "year": ("month", 12)}


def cycles(s: Subject) -> list[Statement]:
    signal = s.signal
    moves = np.diff(signal.z)
    if (moves >= 0).all() or (moves <= 0).all():  # nobody calls the steps of a running total a cycle
        return []
    found = find_cycles(signal)
    told = [(number, one) for number, one in enumerate(found[:3], 1) if _is_worth_telling(one, number)]
    if not (told and told[0][1].clear) and (apparent := _apparent_cycle(s)):
        return [apparent]
    if told and told[0][0] == 1:
        return [_cycle(s, one, number) for number, one in told]
    plain = find_trend(signal).clear and not is_degenerate(s)
    if plain and signal.n >= 96 and s.holds(f"not cycle({s.x})"):
        return [Statement("cycles", 2.0, [("no_cycle", {"claim": s.claim(f"not cycle({s.x})")})])]
    return []


def _apparent_cycle(s: Subject) -> Statement | None:
    """Two or three days are too few for the test, but a reader who knows the calendar sees the pattern at once."""
    signal = s.signal
    for unit in ("day", "week", "year") if s.voice.dates and signal.has_shape(12) else ():
        steps = round(signal.clock.steps_in(unit) or 0)
        if steps < 4 or not 1.6 * steps <= signal.n <= 6 * steps or signal.n - steps < 8:
            continue
        rest = detrend(signal.z)[1]
        if signal.n >= 3 * steps:  # there is room to take out the slow moves too
            slow = moving_average(rest, steps)
            rest = rest[steps // 2 :][: len(slow)] - slow
        again, halfway = (correlation(rest[lag:], rest[:-lag]) for lag in (steps, steps // 2))
        claim = f"corr({s.x}, {s.x}, {steps}) > 0.1"
        if again >= (0.55 if signal.n >= 3 * steps else 0.7) and halfway < 0.1 and rms(rest) > 0.45 and s.holds(claim):
            fields = {"claim": s.claim(claim, unit)}
            return Statement(
                "cycles", 8.0, [("apparent_cycle", fields)], ("caption_apparent_cycle", fields), period=steps
            )
    return None


def _is_worth_telling(cycle: Cycle, number: int) -> bool:
    """A reader who looks at the plot must be able to find it."""
    size = rms(cycle.wave)
    if not cycle.steady:
        return cycle.clear
    if not cycle.calendar and cycle.period < 5 and cycle.strength < 0.6:
        return False  # it looks like noise
    if not cycle.clear:
        return number == 1 and bool(cycle.calendar) and cycle.strength >= 0.35 and size >= 0.4
    if number > 1:
        return cycle.strength >= 0.25 and size >= 0.2 if cycle.calendar else cycle.strength >= 0.35 and size >= 0.35
    return (cycle.strength >= 0.2 and size >= 0.35) or (cycle.strength >= 0.5 and size >= 0.08)


def _cycle(s: Subject, cycle: Cycle, number: int) -> Statement:
    x, signal, steps = s.x, s.signal, f"{cycle.period:.6g}"
    claim = f"cycle({x}, {steps})"
    calendar = cycle.calendar if s.voice.dates else None
    visible = rms(cycle.wave) if cycle.steady else 0.7
    grade = (
        "strong"
        if cycle.strength >= 0.7 and visible >= 0.6
        else "faint"
        if cycle.strength < 0.3 and cycle.calendar
        else "plain"
    )
    grade = "small" if visible < 0.3 else grade
    length = f"period({x})" if number == 1 else f"period({x}, {number})"
    fields: dict[str, Any] = {
        "claim": s.claim(claim if cycle.clear else f"unclear({claim})", calendar or ""),
        "period": s.duration(length),
        "grade": s.voice.write(f"grade_{grade}"),
    }
    kind = "calendar_cycle" if calendar else "cycle"
    key = (
        "weak_cycle"
        if not cycle.clear
        else f"second_{kind}"
        if number > 1
        else kind
        if cycle.steady
        else "rough_cycle"
    )
    if key == "weak_cycle" and not calendar:
        key = "weak_plain_cycle"
    sentences = [(key, fields)]
    if cycle.clear and cycle.steady:
        timing = _timing(s, cycle) if calendar and cycle.strength >= 0.35 else None
        sentences += [timing] if timing else []
        if number == 1 and (change := _swing_change(s, cycle)):
            sentences.append(change)
        elif number == 1 and cycle.strength >= 0.8 and (not timing or s.voice.dice.below(2)):
            whole = round(cycle.period)
            swing = f"mean(each(head({x}, {signal.n // whole * whole}), {whole}, range))"
            sentences += [("swing", {"swing": s.level(swing)})] if signal.n // whole <= MAX_GROUPS else []
    weight = (7.0 + 2 * visible if number == 1 else 4.5) if cycle.clear and grade != "faint" else 3.5
    start = int(cycle.wave[: round(cycle.period)].argmax())
    marks = [Mark("span", "one cycle", (start, min(start + round(cycle.period), signal.n - 1)))]
    caption = (f"caption_{kind}", fields) if cycle.clear else None
    return Statement(
        "cycles", weight, sentences, caption, claim if cycle.clear else None, marks, sentences[:2], period=cycle.period
    )


def _swing_change(s: Subject, cycle: Cycle) -> tuple[str, dict[str, Any]] | None:
    """Swings that widen or narrow throughout, as those of a growing seasonal series do."""
    signal, steps = s.signal, round(cycle.period)
    repeats = signal.n // steps
    if repeats < 5 or signal.missing or cycle.strength < 0.5:
        return None
    swings = np.ptp(signal.values[: repeats * steps].reshape(repeats, steps), axis=1) / signal.range
    early, late = (f"mean(each({end}({s.x}, {repeats // 4 * steps}), {steps}, range))" for end in ("head", "tail"))
    first, last = s.scope.evaluate(early), s.scope.evaluate(late)
    if abs(correlation(swings, np.arange(float(repeats)))) < 0.75 or max(first, last) < 1.6 * min(first, last):
        return None
    claim = s.claim(f"{late} {'>' if last > first else '<'} {early}", "up" if last > first else "down")
    return "swing_change", {"claim": claim, "early": s.level(early), "late": s.level(late)}


def _timing(s: Subject, cycle: Cycle) -> tuple[str, dict[str, Any]] | None:
    """When the cycle is high and low, by plain averages, provided that no trend or event distorts those."""
    x, signal = s.x, s.signal
    if cycle.calendar not in _PHASES or (cycle.calendar == "day" and cycle.period > 300):
        return None
    unit, turn = _PHASES[cycle.calendar]
    if unit == "month" and signal.clock.resolution == "quarter":
        turn = 4
    averages = by(signal, unit, mean)
    checks = by(signal.with_values(cycle.wave), unit, mean), by(signal, unit, median)
    own = phases(signal, unit)
    if unit == "weekday" and averages.n == 7 and not averages.missing:
        weekend = own[averages.steps] >= 5
        rest, work = averages.values[weekend], averages.values[~weekend]
        if max(work.min() - rest.max(), rest.min() - work.max()) >= 0.3 * averages.range:
            way, ends, days = "down" if rest[0] < work[0] else "up", f"mean(days({x}, 5, 6))", f"mean(days({x}, 0, 4))"
            claim = s.claim(f"{ends} {'<' if way == 'down' else '>'} {days}", way)
            return "weekends", {"claim": claim, "weekend": s.level(ends), "weekday": s.level(days)}
    fields: dict[str, Any] = {}
    for name, extreme in (("high", argmax), ("low", argmin)):
        step = extreme(averages)
        distances = (abs(own[step] - own[extreme(other)]) for other in checks)
        apart = max(min(distance, _PHASES[cycle.calendar][1] - distance) for distance in distances)
        if apart > (2 if unit == "hour" else 0) or not (time := step.time):
            return None
        month = f"Q{(time.month + 2) // 3}" if turn == 4 else MONTH_NAMES[time.month - 1]
        words = {"hour": f"{time:%H:%M}", "weekday": f"{WEEKDAYS[time.weekday()]}s", "month": month}[unit]
        fields[name] = cite(words, f'{extreme.__name__}(by({x}, "{unit}", mean))')
    return f"timing_{unit}", fields


def events(s: Subject, course: list[Statement]) -> list[Statement]:
    keys = [key for one in course for key, _ in one.sentences]
    if not s.signal.varies or is_degenerate(s):
        return []
    told = any(key.endswith(("_shift", "_move")) for key in keys)
    outline = find_outline(s.signal)
    knots = {step for one in course for mark in one.marks for step in mark.steps} if told else set()
    if keys[0].startswith("burst"):
        return _frozen(s)
    shifts = [] if told or keys[0].startswith(("flat", "stages")) else _shift(s)
    return [
        *shifts,
        *_spikes(s, knots),
        *_late_move(s, course),
        *_frozen(s),
        *([] if told and outline and outline.width == 1 else _spread(s)),
    ]


def _late_move(s: Subject, course: list[Statement]) -> list[Statement]:
    """A last value far from the level on which the account of the course ends."""
    signal = s.signal
    lines = [mark for one in course for mark in one.marks if mark.kind == "line"]
    if not lines or s.cyclic or not signal.has_shape(12) or np.isnan(signal.values[-1]):
        return []
    last, level = float(signal.values[-1]), lines[0].levels[-1]
    recent = signal.z[-max(signal.n // 4, 8) : -2]
    if abs(last - level) < max(0.25 * signal.range, 3 * float(recent.std()) * signal.std):
        return []
    way = "up" if last > level else "down"
    claim = f"last({s.x}) {'>' if last > level else '<'} mean(tail({s.x}, {len(recent) + 2}))"
    if not s.holds(claim):
        return []
    fields = {"claim": s.claim(claim, way), "value": s.value(f"last({s.x})")}
    marks = [Mark("point", "last value", (signal.n - 1,), (last,))]
    return [Statement("events", 9.0, [("late_move", fields)], ("caption_late_move", fields), None, marks)]


def _shift(s: Subject) -> list[Statement]:
    found = find_shifts(s.signal)
    if s.cyclic or not found or not found[0].clear or abs(found[0].size) < 0.25 * s.signal.range:
        return []
    x, way = s.x, "up" if found[0].size > 0 else "down"
    claim = f'shift({x}, "{way}")'
    cut = found[0].index
    before, after = f"mean(span({x}, {cut - 5}, {cut - 1}))", f"mean(span({x}, {cut}, {cut + 4}))"
    fields = {"claim": s.claim(claim, way), "before": s.level(before), "after": s.level(after)}
    fields["time"] = s.when(f"shift_at({x})")
    marks = [Mark("span", "level shift", (found[0].index - 1, found[0].index))]
    if len(found) > 1 and abs(found[1].size) > 0.5 * abs(found[0].size):
        fields["all"] = s.claim(f"shift({x})")
        return [Statement("events", 8.5, [("shift_events", fields)], ("caption_shift_events", fields), claim, marks)]
    return [Statement("events", 8.5, [("shift_event", fields)], ("caption_shift", fields), claim, marks)]


def _spikes(s: Subject, knots: set[int]) -> list[Statement]:
    """`knots` are the steps that the course has already named."""
    x, signal = s.x, s.signal
    found = find_spikes(signal)
    roughest = peak(np.diff(signal.z, 2)) / 2 * signal.std if signal.n > 2 else 0.0
    if (
        not found
        and signal.n >= 48
        and roughest <= 0.15 * signal.range
        and peak(signal.z) < 2.4
        and s.holds(f"not spike({x})")
    ):
        return [Statement("events", 1.0, [("no_spike", {"claim": s.claim(f"not spike({x})")})])]
    if not found or found[0].index in (0, signal.n - 1, *knots) or abs(found[0].size) < 0.25 * signal.range:
        return []
    periods = [one.period for one in find_cycles(signal) if one.clear]
    if periods and len(found) >= max(3, 0.6 * signal.n / min(periods)):
        return []  # they are the cycle's own peaks
    first, clear = found[0], [one for one in found if one.clear]
    way = "up" if first.size > 0 else "down"
    is_extreme = signal.values[first.index] == (signal.high if way == "up" else signal.low)
    rivals = [one for one in found[1:] if abs(one.size) > 0.4 * abs(first.size)]
    if not clear and len(rivals) >= 3 and len({one.size > 0 for one in [first, *rivals]}) == 1:
        return [_habit(s, way)]
    if not is_extreme and (not clear or abs(first.size) < (0.55 if s.cyclic else 0.4) * signal.range):
        return []
    if np.min((signal.z[first.index] - signal.z[[first.index - 1, first.index + 1]]) / first.size) * signal.std <= 0.3:
        return []  # a neighbour is about as far out, so it is a peak and no spike
    if not clear and (rivals or signal.n < 40 or abs(first.size) > 0.4 * signal.range):
        return []
    claim = f'spike({x}, "{way}")'
    fields: dict[str, Any] = {
        "claim": s.claim(claim if clear else f"unclear({claim})", way),
        "time": s.when(f"spike_at({x})"),
        "value": s.value(f"at({x}, spike_at({x}))"),
        "size": s.level(f"abs(spike_size({x}))"),
        "side": "above" if way == "up" else "below",
        "extreme": "" if is_extreme and all(abs(one.size) < abs(first.size) for one in rivals) else None,
    }
    several = bool(clear) and len(found) > 1 and abs(found[1].size) >= (0.15 if found[1].clear else 0.3) * signal.range
    if several:
        ways = {one.size > 0 for one in [*clear, found[1]]}
        fields["all"] = s.claim(f"spike({x})", way if len(ways) == 1 else "both")
        for name, k in zip(("early", "late"), (1, 2) if first.index < found[1].index else (2, 1), strict=True):
            fields[name] = s.when(f"spike_at({x}, {k})")
            fields[f"{name}_value"] = s.value(f"at({x}, spike_at({x}, {k}))")
        # A count is given only where nothing else could be counted too.
        others = np.delete(despiked(signal), [one.index for one in clear])
        countable = len(clear) == len(found) <= 5 and abs(clear[-1].size) > 1.2 * peak(np.diff(others)) * signal.std
        fields |= (
            {"count": s.count(f"spike_count({x})")}
            if countable
            else {"some": "several" if len(found) > 2 else "occasional"}
        )
        fields["pair" if countable and len(clear) == 2 else "more"] = ""
    key = "spikes" if several else "spike" if clear else "weak_spike"
    shown = found[: max(len(clear), 2)] if several else [first]
    marks = [Mark("point", "spike", (one.index,), (float(signal.values[one.index]),)) for one in shown]
    weight = 6.0 + 3 * abs(first.size) / signal.range if clear else 4.2
    caption = (f"caption_{key}", fields) if clear else None
    return [Statement("events", weight, [(key, fields)], caption, claim if clear else None, marks)]


def _habit(s: Subject, way: str) -> Statement:
    """Spikes so frequent that none of them is an anomaly."""
    x, extreme = s.x, "max" if way == "up" else "min"
    claim = s.claim(f"abs({extreme}({x}) - median({x})) > 3 * noise({x})", way)
    fields = {"claim": claim, "value": s.value(f"{extreme}({x})"), "time": s.when(f"arg{extreme}({x})")}
    index = s.scope.evaluate(f"arg{extreme}({x})")
    marks = [Mark("point", extreme, (index,), (float(s.signal.values[index]),))]
    return Statement("events", 6.5, [("habit", fields)], ("caption_habit", fields), None, marks)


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
    return [
        Statement(
            "events",
            7.0 if moves >= signal.n / 12 else 4.5,
            [("frozen", fields)],
            ("caption_frozen", fields),
            None,
            marks,
        )
    ]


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
    ratio = s.scope.evaluate(f"{late} / {early}")
    if (ratio if change.direction == "up" else 1 / ratio) < 2:
        return []
    fields = {
        "claim": s.claim(claim, change.direction),
        "early": s.level(early),
        "late": s.level(late),
        "time": s.when(f"spread_change_at({x})", rough=True),
    }
    marks = [Mark("span", "change of spread", (change.index - 1, change.index))]
    return [Statement("events", 5.5, [("spread", fields)], ("caption_spread", fields), claim, marks)]


def values(s: Subject, said: list[Statement]) -> list[Statement]:
    """The extremes that have not been named yet, and the bulk of the values."""
    x, signal = s.x, s.signal
    keys = {key for one in said for key, _ in one.sentences}
    if not signal.varies or is_degenerate(s) or "too_few" in keys:
        return []
    points = [mark.steps[0] for one in said if one.weight > 4 for mark in one.marks if mark.kind == "point"]
    named = points[:2]
    bounds = [own.get(end) for one in said[:1] for _, own in one.sentences for end in ("low", "high")]
    plateaus = {bound.printed for bound in bounds if isinstance(bound, Amount)} if keys & _PLATEAUS else set()
    quoted = {level for one in said if one.topic == "course" for mark in one.marks for level in mark.levels}
    fields: dict[str, Any] = {}
    marks = []
    for name, function, extreme, value in (("high", "max", argmax, signal.high), ("low", "min", argmin, signal.low)):
        step = extreme(signal)
        if step in named or value in quoted or s.value(f"{function}({x})").printed in plateaus:
            continue
        fields[name] = s.value(f"{function}({x})")
        if np.count_nonzero(signal.seen == value) == 1:
            fields[f"{name}_time"] = s.when(f"arg{function}({x})")
        else:
            fields[f"{name}_tied"] = ""
        marks.append(Mark("point", function, (step,), (value,)))
    key = "extremes" if len(marks) == 2 else "highest" if "high" in fields else "lowest"
    found = [Statement("values", 4.0, [(key, fields)], marks=marks)] if marks else []
    if len(signal.seen) >= 12:
        bulk = {name: s.level(f"quantile({x}, {q})") for name, q in (("q1", 0.25), ("q3", 0.75))}
        bulk |= {name: s.level(f"{name}({x})") for name in ("mean", "median", "std")}
        if s.holds(f"iqr({x}) > 0.05 * range({x})"):
            found.append(Statement("values", 1.5, [("bulk", bulk)]))
    distance = (signal.seen[-1] - signal.mean) / signal.std
    if (
        signal.n >= 48
        and abs(distance) >= 1.3
        and not np.isnan(signal.values[-1])
        and "flat" in keys
        and not find_cycles(signal)
    ):
        way = "up" if distance > 0 else "down"
        claim = s.claim(f"last({x}) {'>' if distance > 0 else '<'} mean({x})", way)
        found.append(Statement("values", 1.5, [("latest", {"claim": claim, "value": s.value(f"last({x})")})]))
    if signal.n >= 48 and signal.low < 0 < signal.high and s.holds(f"0.02 < share({x} < 0) < 0.3"):
        below = {"share": s.percent(f"100 * share({x} < 0)"), "claim": s.claim(f"min({x}) < 0")}
        found.append(Statement("values", 1.2, [("negative", below)]))
    return found


def extent(s: Subject) -> Statement:
    x, last = s.x, s.signal.n - 1
    fields: dict[str, Any] = {"count": s.count(f"length({x})")}
    if s.voice.dates and s.signal.clock.resolution and s.signal.step(last).time:
        fields |= {"first": s.when(s.step(0), year=True), "last": s.when(s.step(last), year=True)}
    return Statement("course", 1.0, [("extent" if "first" in fields else "undated_extent", fields)])


def gaps(s: Subject) -> list[Statement]:
    x, signal = s.x, s.signal
    if not signal.missing:
        return []
    claim = f"missing({x}) > 0"
    longest = int(s.scope.evaluate(f"longest_gap({x})"))
    fields: dict[str, Any] = {
        "claim": s.claim(claim),
        "count": s.count(f"missing({x})"),
        "gaps": s.count(f"gap_count({x})"),
        "share": s.percent(f"100 * missing({x}) / length({x})"),
        "first": s.when(f"gap_start({x})"),
        "last": s.when(f"gap_end({x})"),
        "length": s.duration(f"longest_gap({x})"),
    }
    found = runs(np.isnan(signal.values))
    if sum(length == longest for _, length in found) == 1:
        fields["longest"] = "longer" if len(found) == 2 else "longest"
    key = (
        "one_missing" if signal.missing == 1 else "one_gap" if len(found) == 1 else "gaps" if longest > 1 else "holes"
    )
    marks = [Mark("span", "missing", (start, start + length - 1)) for start, length in found[:200]]
    weight = 3.5 + min(30 * signal.missing / signal.n, 4)
    return [Statement("gaps", weight, [(key, fields)], ("caption_gaps", fields) if weight > 5 else None, claim, marks)]
