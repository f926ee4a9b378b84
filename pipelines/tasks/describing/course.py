"""What a series' level does from start to end: the first thing that a description says.

The words follow the series' outline. Where no outline is true of it, they say only that the level wanders.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from tsllm.analysis import cite, format_number, uncited
from tsllm.analysis.arrays import extent, part_means, prominent_peaks, ranked
from tsllm.analysis.formatting import has_true_zero
from tsllm.analysis.functions.statistics import iqr
from tsllm.analysis.segments import Knot, Move, Outline, find_outline, local_level
from tsllm.pipelines.tasks.describing.values import extreme_fields
from tsllm.pipelines.tasks.describing.voice import COURSE_WEIGHT, SIGNS, Amount, Mark, Phrase, Statement, Subject
from tsllm.templates.phrases import in_words

_MOST_IN_BRIEF = 3  # moves


def course(s: Subject, events: Sequence[Statement]) -> Statement:
    told = {mark.label for one in events for mark in one.marks}
    if outline := find_outline(s.signal, s.period):
        if [move.way for move in outline.moves] == ["flat"]:
            return _flat(s, outline)
        statement = _retold(s, outline)
        if "last value" not in told:
            statement.sentences += _last_reading(s, outline)
        return statement
    if not s.signal.has_shape(8):
        fields: dict[str, Any] = {"low": s.value(f"min({s.x})"), "high": s.value(f"max({s.x})")}
        return Statement("course", COURSE_WEIGHT, [("too_few", fields)], ("caption_range", fields))
    if "spike" in told and not s.period:  # they account for the extremes
        key = "centred" if iqr(s.signal) < 0.2 * s.signal.range else "uneven"
        fields = {"claim": s.claim(f"range({s.x}) > 0"), "median": s.level(f"median({s.x})")}
        return _with_net_move(s, Statement("course", COURSE_WEIGHT, [(key, fields)], (f"caption_{key}", fields)))
    return _with_net_move(s, _wandering(s))


def _level(s: Subject, knot: Knot) -> str:
    """The expression for a knot's level."""
    if knot.stop - knot.start == 1:
        return f"at({s.x}, {knot.start})"
    return f"{'mean' if s.period else 'median'}(span({s.x}, {knot.start}, {knot.stop - 1}))"


def _figure(s: Subject, knot: Knot) -> Amount:
    return (s.value if knot.stop - knot.start == 1 else s.level)(_level(s, knot))


def _line(s: Subject, outline: Outline) -> list[Mark]:
    knots = [outline.moves[0].first, *(move.last for move in outline.moves)]
    return [
        Mark("line", "level", tuple(one.index for one in knots), tuple(s.signal.level(one.level) for one in knots))
    ]


def _flat(s: Subject, outline: Outline) -> Statement:
    """A lean that is too small for the outline is still named, if the test for a trend does not rule it out."""
    x, marks = s.x, _line(s, outline)
    weight = 4.5 if s.period else COURSE_WEIGHT
    half = max(s.signal.n // 2 - s.signal.n // 2 % (s.period or 1), s.period)
    first, last = f"mean(head({x}, {half}))", f"mean(tail({x}, {half}))"
    leans = s.holds(f"abs({last} - {first}) >= 0.08 * range({x})")
    is_flat = s.holds(flat := f'trend({x}, "flat")')
    if leans and not is_flat:
        early, late = s.level(first), s.level(last)
        way = "up" if late.printed > early.printed else "down"
        claim = s.claim(f"{last} {SIGNS[way]} {first}", way)
        fields = {"claim": claim, "early": early, "late": late}
        return Statement("course", weight, [("lean", fields)], ("caption_lean", fields), None, marks)
    typical = "mean" if s.period else "median"
    fields = {"claim": s.claim(flat if is_flat else f"range({x}) > 0"), typical: s.level(f"{typical}({x})")}
    key = "flat" if is_flat else "centred"
    return Statement("course", weight, [(key, fields)], (f"caption_{key}", fields), flat if is_flat else None, marks)


def _wandering(s: Subject) -> Statement:
    """What is true of any series: where it, or the level under its cycle, is highest and lowest."""
    signal, level = s.signal, local_level(s.signal, s.period)
    fields: dict[str, Any] = {"claim": s.claim(f"range({s.x}) > 0")}
    if s.period and level:
        for name, place in (("high", level.values.argmax()), ("low", level.values.argmin())):
            knot = level.knot(int(place))
            middle = s.step((knot.start + knot.stop) // 2)
            fields |= {name: _figure(s, knot), f"{name}_time": s.when(middle, rough=True)}
        marks = [Mark("line", "level", tuple(level.indexes.tolist()), tuple(map(signal.level, level.values)))]
        weight = 7.0 if extent(level.values) > 0.25 * extent(signal.z) else 4.5
        return Statement("course", weight, [("wandering", fields)], ("caption_wandering", fields), None, marks)
    fields |= extreme_fields(s, "high") | extreme_fields(s, "low")
    steps = {name: int(s.scope.evaluate(f"arg{name}({s.x})")) for name in ("max", "min")}
    marks = [Mark("point", name, (step,), (signal.values.item(step),)) for name, step in steps.items()]
    sentences = [("irregular", fields), *_humps(s)]
    weight = 4.5 if s.period else COURSE_WEIGHT
    return Statement("course", weight, sentences, ("caption_irregular", fields), None, marks, sentences[:1])


def _humps(s: Subject) -> list[Phrase]:
    """The times of a few broad highs, where those are plain and the series has no others."""
    if not (level := local_level(s.signal, 0)):
        return []
    height = extent(s.signal.z)
    closed = np.pad(level.values, 1, "minimum")  # so that a high near either end counts too
    tall, others = (prominent_peaks(closed, share * height) - 1 for share in (0.35, 0.25))
    if not 2 <= len(tall) == len(others) <= 4:
        return []
    times = [format(s.when(s.step(index), rough=True)) for index in level.indexes[tall].tolist()]
    return [("humps", {"times": in_words(times)})] if len(set(map(uncited, times))) == len(times) else []


def _with_net_move(s: Subject, statement: Statement) -> Statement:
    """Adds that the series ends well above or below where it began, if it does."""
    x, signal = s.x, s.signal
    if signal.missing > signal.n / 8 or signal.n < max(16, 4 * s.period):
        return statement
    quarters = part_means(signal.z, 4)
    net = quarters[3] - quarters[0]
    if abs(net) < 0.2 * extent(signal.z) or (np.diff(quarters) / net).min() < -0.25:
        return statement
    way = "up" if quarters[3] > quarters[0] else "down"
    early, late = f"mean(part({x}, 1, 4))", f"mean(part({x}, 4, 4))"
    fields = {"claim": s.claim(f"{late} {SIGNS[way]} {early}", way), "early": s.level(early), "late": s.level(late)}
    for sentences in filter(None, (statement.sentences, statement.short)):
        sentences.insert(1, ("net_move", fields))
    statement.caption, statement.weight = ("caption_net_move", fields), COURSE_WEIGHT
    return statement


def _is_jump(s: Subject, move: Move) -> bool:
    return (
        move.steps == 1 and abs(move.change) >= 0.12 * extent(s.signal.z) and move.way != "flat" and s.signal.n >= 16
    )


def _fields(s: Subject, outline: Outline, move: Move, before: Move | None) -> dict[str, Any]:
    """Those of one move. Its claim's variant chooses the verb, by the move's pace and that of the one before."""
    first, last, is_exact = _level(s, move.first), _level(s, move.last), outline.width == 1
    fields: dict[str, Any] = {"start": _figure(s, move.first), "end": _figure(s, move.last)}
    fields["time"] = s.when(s.step(move.last.index), rough=not (is_exact or _is_jump(s, move)))
    if is_exact:
        fields["smooth"] = ""
    else:
        fields |= {"rough": "", "subject": s.voice.write("level_of_cycle" if s.period else "level")}
    if move.way == "flat":
        stretch = f"span({s.x}, {move.first.index}, {move.last.index})"
        values = s.signal.slice(move.first.index, move.last.index + 1)
        if is_exact and not values.range:
            fields |= {"end": None, "exact": fields["end"]}
        elif is_exact and 0.04 * s.signal.range < values.range < 0.25 * s.signal.range:
            fields |= {"end": None, "low": s.value(f"min({stretch})"), "high": s.value(f"max({stretch})")}
        elif before:
            fields |= {"end": None, "same": ""}
        return fields | {"claim": s.claim(f"abs({last} - {first}) <= 0.25 * range({s.x})", "flat")}
    variant, condition = move.way, f"{last} {SIGNS[move.way]} {first}"
    if _is_jump(s, move):
        shift = f'shift({s.x}, {move.last.index}, "{move.way}")'
        variant, condition = f"{move.way}_jump", shift if s.holds(shift) else condition
    elif before and before.way == move.way and not _is_jump(s, before):
        pace = move.change / move.steps / (before.change / before.steps)
        variant += "_faster" if pace > 1.5 else "_slower" if pace < 1 / 1.5 else ""
    elif abs(move.change) >= 0.35 * extent(s.signal.z) and move.steps <= s.signal.n / 8:
        variant += "_quick"
    return fields | {"claim": s.claim(condition, variant)}


def _retold(s: Subject, outline: Outline) -> Statement:
    moves, marks = outline.moves, _line(s, outline)
    sentences: list[Phrase] = []
    for number, move in enumerate(moves):
        before = moves[number - 1] if number else None
        place = "first" if not number else "last" if number == len(moves) - 1 else "next"
        kind = "plateau" if move.way == "flat" else "jump" if _is_jump(s, move) else "move"
        fields = _fields(s, outline, move, before)
        if kind == "plateau" and place != "last" and _is_jump(s, moves[number + 1]):
            fields |= {"time": None, "before_jump": ""}  # the jump gives the time
        sentences.append((f"{place}_{kind}", fields))
    claim, shape = _shape(s, outline)
    caption = _caption(s, outline)
    if len(moves) == 1:
        fields = sentences[0][1] | _relative_change(s, moves[0])
        if claim:
            fields["claim"] = s.claim(claim, moves[0].way)
        sentences, caption = [("trend" if outline.width == 1 else "trend_of_level", fields)], ("caption_trend", fields)
    elif shape and shape[0] == "caption_curve":
        fields = shape[1] | {"start": _figure(s, moves[0].first), "end": _figure(s, moves[-1].last)}
        sentences.insert(0, ("curve", shape[1]))
        caption = ("caption_curve", fields)
    if not s.period and ranked(abs(s.signal.z - outline.drawn(s.signal.n)), 0.7) > 0.11 * extent(s.signal.z):
        sentences.append(("amid_swings", {}))
    short = [("summary", {"caption": s.voice.write(*caption)})] if len(moves) > _MOST_IN_BRIEF else None
    size = extent(outline.drawn(s.signal.n)) / extent(s.signal.z)
    weight = COURSE_WEIGHT if size >= 0.25 or not s.period else 6.5
    return Statement("course", weight, sentences, caption, claim, marks, short, shape)


def _last_reading(s: Subject, outline: Outline) -> list[Phrase]:
    """The last value, where a closing move would seem to end on a smoothed level that is visibly different."""
    move = outline.moves[-1]
    if s.period or len(outline.moves) == 1 or move.way == "flat" or np.isnan(s.signal.values[-1]):
        return []
    differs = s.holds(f"abs(last({s.x}) - {_level(s, move.last)}) >= 0.08 * range({s.x})")
    return [("last_reading", {"value": s.value(f"last({s.x})")})] if differs else []


def _shape(s: Subject, outline: Outline) -> tuple[str | None, Phrase | None]:
    """A name for the whole outline, and the condition that backs it. A separate test must find the same shape."""
    x, moves = s.x, [move for move in outline.moves if move.way != "flat"]
    ways, way = [way for way, _ in groupby(move.way for move in moves)], moves[0].way
    trend = f'trend({x}, "{way}")'
    names: list[tuple[str, str, str]] = []
    if len(moves) == 1 and _is_jump(s, moves[0]):
        names.append(("caption_shift", f'shift({x}, "{way}")', way))
    elif len(ways) == 1 and not any(_is_jump(s, move) for move in moves):
        paces = [abs(move.change) / move.steps for move in outline.moves]
        for bend, ordered in (("faster", paces), ("slower", paces[::-1])):
            if len(moves) > 1 and all(later >= 1.5 * earlier for earlier, later in pairwise(ordered)):
                names.append(("caption_curve", f'{trend} and curve({x}, "{bend}")', f"{way}_{bend}"))
        if sum(move.steps for move in moves) >= 0.6 * s.signal.n:
            names.append(("caption_trend", trend, way))
    elif len(ways) == 2:
        turn = "peak" if way == "up" else "valley"
        names.append(("caption_turn", f'turn({x}, "{turn}")', turn))
    for key, claim, variant in names:
        if s.holds(claim):
            return claim, (key, {"claim": s.claim(claim, variant)})
    return None, None


def _joined(moves: Sequence[Move]) -> list[Move]:
    """Neighbours that head the same way, as one move."""
    groups = [list(group) for _, group in groupby(moves, key=lambda move: move.way)]
    return [Move(group[0].way, group[0].first, group[-1].last) for group in groups]


def _caption(s: Subject, outline: Outline) -> Phrase:
    """The main moves, with the levels that they reach. Plateaus are left out first, and then small moves."""
    moves = _joined(outline.moves)
    if len(moves) > _MOST_IN_BRIEF or any(_is_jump(s, move) for move in moves):
        moves = _joined([move for move in moves if move.way != "flat"])
    while len(moves) > _MOST_IN_BRIEF:
        sizes = [abs(move.change) for move in moves]
        if min(sizes) > 0.35 * max(sizes):
            break
        del moves[sizes.index(min(sizes))]
        moves = _joined(moves)
    if len(moves) > _MOST_IN_BRIEF + 1:
        fields = {"claim": s.claim(f"range({s.x}) > 0")} | extreme_fields(s, "high") | extreme_fields(s, "low")
        return "caption_unsteady" if s.period else "caption_irregular", fields
    legs, kind = [], "level" if s.period else "values"
    for number, move in enumerate(moves):
        before = moves[number - 1] if number else None
        fields = _fields(s, outline, move, before)
        if any(one.way != move.way and move.first.index < one.last.index < move.last.index for one in outline.moves):
            fields["claim"].variant = f"{move.way}_staged"
        leg = "plateau" if move.way == "flat" else "leg" if number else "first_leg"
        legs.append(s.voice.write(f"{kind}_{leg}", fields) + (f" {fields['time']:at}" if _is_jump(s, move) else ""))
    listed = f"{', '.join(legs[:-1])} and then {legs[-1]}" if len(legs) > 1 else legs[0]
    return f"caption_moves_of_{kind}", {"moves": listed}


def _relative_change(s: Subject, move: Move) -> dict[str, str]:
    """A percentage or a multiple, provided that it also follows from the two levels as they are printed."""
    first, last = _figure(s, move.first).printed, _figure(s, move.last).printed
    if not has_true_zero(s.signal) or min(first, last) <= 0 or not 1.02 <= max(last / first, first / last) < 1000:
        return {}
    quotient = f"{_level(s, move.last)} / {_level(s, move.first)}"
    ratio = s.scope.evaluate(quotient)
    if ratio >= 2.5:
        text = format_number(ratio, 10 * ratio)
        return {"times": cite(text, quotient)} if text == format_number(last / first, 10 * ratio) else {}
    percent = round(100 * abs(ratio - 1))
    agrees = percent == round(100 * abs(last / first - 1)) and percent != 100
    return {"percent": cite(f"{percent}%", f"100 * abs({quotient} - 1)")} if agrees else {}
