"""What a series' level does from start to end: the first thing that a description says."""

from itertools import pairwise
from typing import Any

import numpy as np

from tsllm.analysis import cite, format_number
from tsllm.analysis.arrays import detrend, extent, part_means, peak
from tsllm.analysis.functions.shifts import find_shifts
from tsllm.analysis.functions.spikes import despiked, find_spikes
from tsllm.analysis.functions.statistics import ordered
from tsllm.analysis.functions.trend import find_curve, find_trend, find_turn
from tsllm.analysis.segments import Outline, find_outline, smoothing_width
from tsllm.pipelines.tasks.describing import rough
from tsllm.pipelines.tasks.describing.voice import COURSE_WEIGHT, Amount, Mark, Statement, Subject


def course(s: Subject) -> list[Statement]:
    """The first account that fits, unless the means of a few stages tell much more of the series."""
    if statement := _constant(s) or _sparse(s):
        return [statement]
    shifts = _shifts(s)
    if not shifts and (statement := _trend(s)):
        return [statement]
    statement, staged = shifts or _outline(s), rough.stages(s)
    margin = 0.22 if shifts or smoothing_width(s.signal) == 1 else 0.08
    if not statement or (staged and _unexplained(s, statement) > _unexplained(s, staged) + margin):
        statement = staged
    for account in (rough.bursts, rough.flat, rough.uneven_trend, rough.drift, rough.irregular):
        statement = statement or account(s)
    return [statement] if statement else []


def _unexplained(s: Subject, statement: Statement) -> float:
    """The share of the variance, cycles and spikes aside, that is left by the line which the statement describes."""
    level, (line,) = despiked(s.signal), statement.marks
    drawn = (np.interp(np.arange(s.signal.n), line.steps, line.levels) - s.signal.mean) / s.signal.std
    return float(np.mean((level - drawn) ** 2) / (level.var() + 1e-12))


def is_degenerate(s: Subject) -> bool:
    """Whether one or two values make up most of the series, so that noise, spread and extremes mean little."""
    values = ordered(s.signal)
    return _two_valued(s) or bool(np.mean(values == values[0]) >= 0.6 and len(values) >= 12)


def _two_valued(s: Subject) -> bool:
    signal = s.signal
    return len(signal.seen) >= 8 and bool(np.all((signal.seen == signal.low) | (signal.seen == signal.high)))


def _constant(s: Subject) -> Statement | None:
    if s.signal.range:
        return None
    claim = f"range({s.x}) == 0"
    fields = {"claim": s.claim(claim), "value": s.value(f"first({s.x})")}
    return Statement("course", COURSE_WEIGHT, [("constant", fields)], ("caption_constant", fields), claim)


def _sparse(s: Subject) -> Statement | None:
    """Intermittent counts, switches, and series that rest on a floor."""
    x = s.x
    if not is_degenerate(s):
        return None
    episodes = s.scope.evaluate(f"run_count({x} > min({x}))")
    if episodes < 3 and (_shifts(s) or (episodes == 1 and not find_spikes(s.signal) and _outline(s))):
        return None
    claim = (
        f"share({x} == min({x})) >= 0.5" if not _two_valued(s) else f"share({x} == min({x}) or {x} == max({x})) == 1"
    )
    fields = {
        "claim": s.claim(claim),
        "floor": s.value(f"min({x})"),
        "top": s.value(f"max({x})"),
        "share": s.percent(f"100 * share({x} == min({x}))"),
        "count": s.count(f"run_count({x} > min({x}))"),
        "longest": s.duration(f"run({x} == min({x}))"),
        "first": s.when(f"when({x} > min({x}))"),
        "last": s.when(f"last_when({x} > min({x}))"),
        "peak": s.when(f"argmax({x})"),
    }
    key = "two_values" if _two_valued(s) and s.holds(f"share({x} == min({x})) < 0.8") else "sparse"
    if episodes == 1:
        key = "one_blip" if s.holds(f"sum({x} > min({x})) == 1") else "one_episode"
        if key == "one_episode" and s.holds(f"last({x}) > min({x})"):
            key = "late_episode"
    return Statement(
        "course", COURSE_WEIGHT, [(key, fields)], (f"caption_{key}", fields), None if episodes == 1 else claim
    )


def _shifts(s: Subject) -> Statement | None:
    """Only where the series is about level between its shifts. Elsewhere a shift is one event among others."""
    x, signal = s.x, s.signal
    shifts = sorted((one for one in find_shifts(signal) if one.clear), key=lambda one: one.index)
    if not 1 <= len(shifts) <= 4:
        return None
    outline = find_outline(signal)
    gradual = any((signal.z[one.index] - signal.z[one.index - 1]) * signal.std / one.size < 0.6 for one in shifts)
    if gradual and outline and outline.width == 1:
        return None
    edges = [0, *(one.index for one in shifts), signal.n]
    spans = [f"span({x}, {start}, {stop - 1})" for start, stop in pairwise(edges)]
    if not all(len(signal.slice(*ends).seen) for ends in pairwise(edges)):
        return None
    levels = [s.scope.evaluate(f"mean({span})") for span in spans]
    smallest = min(abs(one.size) for one in shifts)
    for ends in pairwise(edges):
        stretch = signal.slice(*ends)
        if stretch.varies and abs(find_trend(stretch).rise) * stretch.std > 0.5 * smallest:
            return None
    if any(not 0.6 <= (b - a) / one.size <= 1.5 for one, (a, b) in zip(shifts, pairwise(levels), strict=True)):
        return None
    sentences: list[tuple[str, dict[str, Any]]] = []
    for number, one in enumerate(shifts):
        way = "up" if one.size > 0 else "down"
        fields = {
            "claim": s.claim(f'shift({x}, {one.index}, "{way}")', way),
            "before": s.level(f"mean({spans[number]})"),
            "after": s.level(f"mean({spans[number + 1]})"),
            "time": s.when(s.step(one.index)),
        }
        sentences.append(("only_shift" if len(shifts) == 1 else "next_shift" if number else "first_shift", fields))
    if len(shifts) == 1:
        claim = f'shift({x}, "{way}")'
        caption = ("caption_shift", {"claim": s.claim(claim, way), "time": sentences[0][1]["time"]})
    else:
        claim = f"shift({x})"
        caption = ("caption_shifts", {"count": s.count(f"shift_count({x})")})
    steps = tuple(step for start, stop in pairwise(edges) for step in (start, stop - 1))
    marks = [Mark("line", "level", steps, tuple(level for level in levels for _ in "ab"))]
    return Statement("course", COURSE_WEIGHT, sentences, caption, claim, marks)


def _level_at(s: Subject, index: int, width: int) -> str:
    """The expression for the level near an index: the value there if the series is smooth, or else an average."""
    signal = s.signal
    if width == 1 and not np.isnan(signal.values[index]) and not _is_needle(s, index):
        return f"at({s.x}, {index})"
    width = max(width, min(3, signal.n))
    while True:
        start = min(max(index - width // 2, 0), signal.n - width)
        if len(signal.slice(start, start + width).seen):
            break
        width = min(2 * width, signal.n)
    spiky = any(start <= one.index < start + width for one in find_spikes(signal)) and not s.cyclic
    return f"{'median' if spiky else 'mean'}(span({s.x}, {start}, {start + width - 1}))"


def _is_needle(s: Subject, index: int) -> bool:
    outline = find_outline(s.signal)
    return any(one.index == index for one in find_spikes(s.signal)) and not (outline and outline.width == 1)


def _figure(s: Subject, expression: str) -> Amount:
    return s.value(expression) if expression.startswith("at(") else s.level(expression)


def _trend(s: Subject) -> Statement | None:
    x, signal = s.x, s.signal
    way, outline = find_trend(signal).direction, find_outline(signal)
    if way not in ("up", "down"):
        return None
    width = smoothing_width(signal)
    start, end = _level_at(s, 0, width), _level_at(s, signal.n - 1, width)
    first, last = s.scope.evaluate(start), s.scope.evaluate(end)
    exact = width == 1 or (outline and outline.width == 1)
    dwarfed = exact and abs(last - first) < 0.45 * signal.range
    if dwarfed or (last - first) / signal.std / find_trend(signal).rise < 0.55:
        return None  # its ends do not show the trend, so the outline serves better
    claim = f'trend({x}, "{way}")'
    rise = abs(find_trend(signal).rise)
    fields: dict[str, Any] = {"start": _figure(s, start), "end": _figure(s, end)}
    fields |= _relative_change(s, start, end) | {"claim": s.claim(claim, f"{way}_slight" if rise < 1.3 else way)}
    sentences = [("trend" if width == 1 else "trend_of_level", fields)]
    caption = ("caption_trend", fields)
    marks = [Mark("line", "trend", (0, signal.n - 1), (first, last))]
    shape = _plain_curve(s) if rise >= 2.2 else None
    plain = ("caption_trend", fields)
    short = None
    reverses = outline and {"up", "down"} <= set(outline.moves)
    if outline and len(outline.moves) > 1 and (reverses or not shape) and (told := _retold(s, outline)):
        sentences = [("trend_uneven", fields), *told.sentences]
        short = [("trend_with_setbacks", fields)] if len(sentences) > 3 else None
        marks, caption = told.marks, told.caption if told.caption and len(outline.moves) <= 4 else caption
    elif shape:
        sentences.append(("curve", {"claim": s.claim(f'curve({x}, "{shape}")', shape), "move": s.claim(claim, way)}))
        claim = f'{claim} and curve({x}, "{shape}")'
        caption = plain = ("caption_curve", fields | {"claim": s.claim(claim, f"{way}_{shape}")})
        if shape != "straight":
            knots = tuple(np.linspace(0, signal.n - 1, 7).round().astype(int).tolist())
            levels = tuple(s.scope.evaluate(_level_at(s, knot, width)) for knot in knots)
            marks = [Mark("line", "trend", knots, levels)]
    elif width == 1 and not signal.missing and signal.n >= 12:
        for third, place in ((1, "early"), (2, "middle"), (3, "late")):
            most = f"change(part({x}, {third}, 3)) / change({x}) > 0.6"
            if s.holds(most):
                sentences.append(("most_change", {"claim": s.claim(most, place)}))
                break
    monotonic = f"min(diff({x})) >= 0" if way == "up" else f"max(diff({x})) <= 0"
    if not signal.missing and signal.n >= 8 and s.holds(monotonic):
        stairs = f"{monotonic} and share(diff({x}) == 0) > 0.7"
        key, backing = ("stairs", stairs) if s.holds(stairs) else ("monotonic", monotonic)
        sentences.append((key, {"claim": s.claim(backing, way)}))
    return Statement(
        "course", COURSE_WEIGHT if rise >= 1.3 else 6.5, sentences, caption, claim, marks, short, shape=plain
    )


def _plain_curve(s: Subject) -> str | None:
    """A reader disputes "steady" or "accelerating" unless it holds throughout, so the test here is a strict one."""
    shape, level = find_curve(s.signal), despiked(s.signal)
    if not shape or s.signal.n < 24:
        return None
    tenths = part_means(level, 10)
    moves = np.diff(tenths) / (tenths[-1] - tenths[0])
    if shape == "straight":
        return shape if peak(detrend(tenths)[1]) <= 0.045 * extent(tenths) and moves.min() >= 0.03 else None
    moves = moves if shape == "faster" else moves[::-1]
    thirds = moves.reshape(3, 3).sum(axis=1)
    growing = thirds[2] >= max(3 * thirds[0], 1.4 * thirds[1]) and thirds[1] >= thirds[0] and moves.min() >= -0.02
    return shape if growing and moves[-1] >= 0.6 * moves.max() else None


def _relative_change(s: Subject, start: str, end: str) -> dict[str, str]:
    """A percentage or a multiple, provided that it also follows from the two levels as they are printed."""
    first, last = _figure(s, start).printed, _figure(s, end).printed
    if (
        s.signal.unit == "%"
        or s.signal.low <= 0
        or min(first, last) <= 0
        or not 1.02 <= max(last / first, first / last) < 1000
    ):
        return {}
    ratio = s.scope.evaluate(f"{end} / {start}")
    if ratio >= 2.5:
        text = format_number(ratio, 10 * ratio)
        return {"times": cite(text, f"{end} / {start}")} if text == format_number(last / first, 10 * ratio) else {}
    percent = round(100 * abs(ratio - 1))
    agrees = percent == round(100 * abs(last / first - 1)) and percent != 100
    return {"percent": cite(f"{percent}%", f"100 * abs({end} / {start} - 1)")} if agrees else {}


def _retold(s: Subject, outline: Outline) -> Statement | None:
    """A sentence for each segment. None if the figures that it would quote do not show the moves."""
    knots, moves, width = outline
    expressions = [_level_at(s, knot, width) for knot in knots]
    levels = [s.scope.evaluate(expression) for expression in expressions]
    size = max(levels) - min(levels)
    # A stretch that ends well away from where it began is a slow move, and no plateau.
    changes = [after - before for before, after in pairwise(levels)]
    moves = [
        move if move != "flat" or abs(change) < 0.14 * size else "up" if change > 0 else "down"
        for move, change in zip(moves, changes, strict=True)
    ]
    outline = outline._replace(moves=moves)
    sentences: list[tuple[str, dict[str, Any]]] = []
    for number, move in enumerate(moves):
        start, end = knots[number : number + 2]
        change = changes[number]
        if not (abs(change) <= 0.25 * size if move == "flat" else change * (1 if move == "up" else -1) >= 0.1 * size):
            return None
        before, after = expressions[number : number + 2]
        if move == "flat":
            if not len(s.signal.slice(start, end + 1).seen):
                return None
            claim, after = f"abs({after} - {before}) <= 0.25 * range({s.x})", f"mean(span({s.x}, {start}, {end}))"
        else:
            claim = f"{after} {'>' if move == 'up' else '<'} {before}"
        quick = move != "flat" and abs(change) >= 0.5 * size and end - start <= s.signal.n / 8 and s.signal.n >= 24
        fields = {
            "claim": s.claim(claim, f"{move}_quick" if quick else move),
            "start": _figure(s, before),
            "end": _figure(s, after),
            "time": s.when(s.step(end), rough=width > 1 or move == "flat"),
        }
        stretch = f"span({s.x}, {start}, {end})"
        if move == "flat" and width == 1 and s.scope.evaluate(f"range({stretch})") > 0.07 * size:
            fields |= {"end": None, "low": s.value(f"min({stretch})"), "high": s.value(f"max({stretch})")}
        elif move == "flat" and not s.scope.evaluate(f"range({stretch})"):
            fields |= {"end": None, "exact": s.value(f"max({stretch})")}
        if width == 1:
            fields["smooth"] = ""
        else:
            fields |= {"rough": "", "subject": s.voice.write("level_of_cycle" if s.cyclic else "level")}
        place = "only" if len(moves) == 1 else "first" if not number else "last" if end == knots[-1] else "next"
        place = "second" if place == "last" and number == 1 and move != "flat" else place
        sentences.append((f"{place}_{'plateau' if move == 'flat' else 'move'}", fields))
    marks = [Mark("line", "course", tuple(knots), tuple(levels))]
    return Statement("course", COURSE_WEIGHT, sentences, _moves_caption(s, outline, sentences), marks=marks)


def _moves_caption(
    s: Subject, outline: Outline, sentences: list[tuple[str, dict[str, Any]]]
) -> tuple[str, dict[str, Any]]:
    """Each move with the level that it reaches, since "a rise, a fall and a rise" says nothing of their sizes."""
    if len(sentences) > 4:
        return rough.extremes_caption(s)
    kind = "level" if outline.width > 1 and s.cyclic else "values"
    legs = [
        s.voice.write(f"{kind}_{'plateau' if move == 'flat' else 'leg' if number else 'first_leg'}", fields)
        for number, (move, (_, fields)) in enumerate(zip(outline.moves, sentences, strict=True))
    ]
    listed = f"{', '.join(legs[:-1])} and then {legs[-1]}" if len(legs) > 1 else legs[0]
    return f"caption_moves_of_{kind}", {"moves": listed}


def _turn_outline(s: Subject) -> Outline | None:
    """For a series that is too rough to retell in detail, but that plainly rises and falls."""
    turn, n = find_turn(s.signal), s.signal.n
    if n < 32 or not turn or turn.sigma < 4 or not 0.2 <= turn.index / n <= 0.8:
        return None
    if min(abs(turn.corner - turn.start), abs(turn.corner - turn.end)) < 1.3 * s.signal.std:
        return None
    moves = ["up", "down"] if turn.kind == "peak" else ["down", "up"]
    return Outline([0, turn.index, n - 1], moves, max(smoothing_width(s.signal), 3))


def _outline(s: Subject) -> Statement | None:
    outline, turn = find_outline(s.signal), find_turn(s.signal)
    outline = outline or _turn_outline(s)
    if not outline or not (statement := _retold(s, outline)):
        return None
    short = find_outline(s.signal, 3)
    summary = short and _retold(s, short)
    if short and summary and len(outline.moves) > 3:
        outline, statement.short = short, summary.sentences
    if statement.short and summary:
        statement.caption = summary.caption
    heading = [move for move in outline.moves if move != "flat"]
    if turn and turn.clear and heading == (["up", "down"] if turn.kind == "peak" else ["down", "up"]):
        statement.claim = f'turn({s.x}, "{turn.kind}")'
        statement.shape = ("caption_turn", {"claim": s.claim(statement.claim, turn.kind)})
    return statement
