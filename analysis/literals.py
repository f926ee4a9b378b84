"""Whether the words of a citation agree with the value of its expression."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from tsllm.analysis.clock import Clock
from tsllm.analysis.errors import ExpressionError
from tsllm.analysis.expressions import Expression
from tsllm.analysis.figures import Figure, find_figures, read_figures
from tsllm.analysis.values import Duration, Range, Signal, Step

LOOSE = 0.05  # what `~` allows, and the most that trailing zeros may hide
_NUMERIC = ("number", "fraction", "ordinal")
_ONE_UNIT = re.compile(r"\b(?:(?:an?|each|every|per) (second|minute|hour|day|week|month|quarter|year|step)|(\w+))\b")
_ADJECTIVES = {
    "hourly": "hour",
    "daily": "day",
    "diurnal": "day",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annual": "year",
    "annually": "year",
}
_DIRECTION = re.compile(
    r"\b(?:(?P<down>f[ae]ll|drop|declin|decreas|down|lower|below|less|los[est]|dip|s[aiu]nk|shr[aiu]nk|minus|negative)"
    r"|ris[ei]|rose|climb|increas|up\b|higher|above|more|gain|gr[eo]w|jump)",
    re.IGNORECASE,
)
_NAMED_CYCLE = re.compile(rf"\b({'|'.join(_ADJECTIVES)}) (?:cycle|pattern|season|rhythm|period)", re.IGNORECASE)
_SIGNED = re.compile(r"(change|pct_change|slope|shift_size|spike_size)\([^()]*(\([^()]*\)[^()]*)*\)")
_CYCLE_CALL = re.compile(r"\b(cycle|amplitude|cycle_strength|autocorr)\(")
_PHASE_CALL = re.compile(r"\b(days|months|peak_phase)\(")
_BETWEEN_TIMES = re.compile(r"\s(?:to|and|until|through|or|than|versus)\s|[\u2013;]")


def agrees(literal: str, value: Any, *, loose: bool = False, before: str = "", reach: int = 0) -> bool:
    """Returns whether the words of a citation state `value`.

    `before` is the text that leads up to them, and `reach` is how many steps a position may be off.
    """
    if isinstance(value, str):
        rest, found = re.subn(rf"(?<!\w){re.escape(value)}s?(?!\w)", " ", literal, flags=re.IGNORECASE)
        if found and find_figures(rest):
            raise ExpressionError("the expression gives only a name. Cite the other figures on their own")
        quantity = re.fullmatch(r"([\d.]+) [a-z]+", value)  # the unit of "60 kg" may stand after the citation
        return bool(found or (quantity and quantity[1] == literal.strip()))
    if isinstance(value, Signal):
        raise ExpressionError("it gives a whole series. Reduce that to a number, as mean() or max() do")
    if isinstance(value, Duration):  # here "three quarters" is nine months, and no fraction
        literal = re.sub(r"\bthree(?=[ -]quarters?\b(?! of))", "3", literal)
        literal = re.sub(r"\bone(?=[ -]quarter\b(?! of))", "1", literal)
    figures = list(read_figures(literal))
    if isinstance(value, Duration) and not any(figure.unit for figure in figures):
        figures = _implied_unit(literal) or figures
    figures = [figure for figure in figures if not figure.vague] or figures[:1]
    if not figures:
        raise ExpressionError("the words state no figure, so the expression must be a condition")
    if isinstance(value, Step):
        steps = range(value - reach, value + reach + 1)
        return any(_names_step(figures, literal, step, value.clock.time(step)) for step in steps)
    if any(figure.kind not in (*_NUMERIC, "clock") for figure in figures):
        raise ExpressionError("a date needs an expression that gives a step, such as time(x, 5) or argmax(x)")
    if isinstance(value, Range):
        return _covers(figures, value, loose)
    if isinstance(value, Duration):
        figures = _in_steps(figures, value.clock)
    if len(figures) == 2:
        return _lies_between(figures, value, loose)
    if len(figures) > 2:
        raise ExpressionError("the words state several figures. Cite each of them on its own")
    # "It fell by 280" states the sign in words.
    unsigned = value < 0 < figures[0].value and _stated_sign(before, literal) < 0
    return _is_close(figures[0], -value if unsigned else value, loose)


def _stated_sign(before: str, literal: str) -> int:
    """From the last word of direction in the same sentence: -1 for "fell", 1 for "rose", and 0 if there is none."""
    words = list(_DIRECTION.finditer(f"{re.split(r'[.;:] ', before[-40:])[-1]} {literal}"))
    return 0 if not words else -1 if words[-1]["down"] else 1


def contradicts_sign(literal: str, expression: str, value: float, before: str) -> bool:
    """Whether "fell by" leads up to a change that is positive. Other expressions may well give a fall's size."""
    return bool(_SIGNED.fullmatch(expression)) and value > 0 and _stated_sign(before, literal) < 0


def misnames_cycle(literal: str, expression: Expression, signals: Sequence[Signal]) -> bool:
    """Whether the words say "weekly cycle", say, and the expression tests a period of another length."""
    named = [_ADJECTIVES[word.lower()] for word in _NAMED_CYCLE.findall(literal)]
    periods = [constant for constant in expression.constants if not isinstance(constant, str)]
    if not (named and periods and _CYCLE_CALL.search(expression.text)):
        return False
    for unit in named:
        lengths = [steps for signal in signals if (steps := signal.clock.steps_in(unit))]
        if lengths and not any(abs(period - steps) <= 0.1 * steps for period in periods for steps in lengths):
            return True
    return False


def _tolerance(figure: Figure, value: float, loose: bool) -> float:
    """Half of the last digit. Trailing zeros are rounding too, except in a count."""
    tolerance = figure.last_digit / 2
    if not (isinstance(value, int) and abs(value) < 1000):
        tolerance = max(tolerance, min(figure.rounding / 2, LOOSE * abs(value)))
    return max(tolerance, LOOSE * abs(value) * loose) + 1e-9 * figure.last_digit + 1e-12 * abs(value)


def _is_close(figure: Figure, value: float, loose: bool) -> bool:
    if figure.kind == "fraction" and 1 < abs(value) <= 100:  # "a third" for a percentage
        value /= 100
    return abs(figure.value - value) <= _tolerance(figure, value, loose)


def _lies_between(figures: Sequence[Figure], value: float, loose: bool) -> bool:
    """Two figures back one number only as a narrow range around it."""
    low, high = sorted(figures, key=lambda figure: figure.value)
    if high.value - low.value > max(0.5 * abs(value), 2 * high.last_digit):
        raise ExpressionError("the words state two figures. Cite each on its own, or use within() or mostly()")
    return low.value - _tolerance(low, value, loose) <= value <= high.value + _tolerance(high, value, loose)


def _covers(figures: Sequence[Figure], interval: Range, loose: bool) -> bool:
    if len(figures) > 2:
        raise ExpressionError("a range has two ends")
    low, high = min(figures, key=lambda figure: figure.value), max(figures, key=lambda figure: figure.value)
    below, above = (_tolerance(figure, float(figure.value), loose) for figure in (low, high))
    values = interval.values
    inside = np.count_nonzero((values >= low.value - below) & (values <= high.value + above))
    least, most = float(values.min()), float(values.max())
    tight = low.value >= least - 2 * below and high.value <= most + 2 * above  # the ends may be rounded outward
    return bool(tight and inside >= interval.share * len(values) - 1e-9)


def _implied_unit(literal: str) -> list[Figure]:
    """Words such as "a week" and "daily" mean one of that unit."""
    for match in _ONE_UNIT.finditer(literal.lower()):
        if unit := match[1] or _ADJECTIVES.get(match[2]):
            count = 0.5 if re.search(r"\bhalf\b", literal) else 1
            return [Figure("number", count, *match.span(), match[0], unit=unit)]
    return []


def _in_steps(figures: Sequence[Figure], clock: Clock) -> list[Figure]:
    """Converts "2 days" to steps, and adds up "2 days 3 hours". In "2 to 3 days", both ends take the unit."""
    converted = []
    for figure in figures:
        unit = figure.unit or figures[-1].unit
        size = 1.0 if unit in (None, "step", "%") else clock.steps_in(str(unit))
        if size is None:
            raise ExpressionError(f"the series' steps have no fixed length in {unit}s. Give the duration in steps")
        steps = figure.value * size
        # "A week" is no way to say ten days.
        width = min(figure.last_digit * size, max(0.2 * abs(steps), 1.0))
        converted.append(
            figure._replace(
                value=steps,
                last_digit=width,
                rounding=figure.rounding * size if figure.rounding > figure.last_digit else width,
            )
        )
    if len(figures) > 1 and len({figure.unit for figure in figures} - {None}) == len(figures):
        return [converted[-1]._replace(value=sum(figure.value for figure in converted))]
    return converted


def _names_step(figures: Sequence[Figure], literal: str, step: int, time: datetime | None) -> bool:
    """Every part must be right: the step's number, and its year, month, day, weekday and time of day."""
    dated = any(figure.kind == "month" for figure in figures)
    for figure in figures:
        if figure.kind not in _NUMERIC:
            right = time is not None and _names_time(figure, time)
        elif re.search(r"(step|index|position|sample)s? ?#?$", literal[: figure.start], re.IGNORECASE):
            right = figure.value == step
        else:
            meanings = {time.year} if time else set()
            if time and (dated or figure.kind == "ordinal"):
                meanings.add(time.day)
            if not dated:
                meanings.add(step + (figure.kind == "ordinal"))
            if (
                time
                and len(figure.text) == 2
                and (time.year % 100 == figure.value)
                and not dated
                and len(figures) == 1
            ):
                meanings.add(time.year % 100)  # the end of "1990-91"
            right = figure.value in meanings
        if not right:
            return False
    return True


def _names_time(figure: Figure, time: datetime) -> bool:
    if figure.kind == "iso":
        return time.isoformat().startswith(figure.text)
    if figure.kind == "clock":
        hours = time.hour + time.minute / 60 + time.second / 3600
        return -1e-9 <= hours - figure.value < figure.last_digit - 1e-9
    parts = {"month": time.month, "quarter": (time.month + 2) // 3, "weekday": time.weekday()}
    return figure.value == parts[figure.kind]


def unbacked_figure(literal: str, expression: Expression, signals: Sequence[Signal]) -> str | None:
    """A figure in the words of a condition must be one that the condition tests, as in `{above 5|min(x) > 5}`."""
    constants = expression.constants
    for signal in signals:  # "sensor 3" names a channel, and states no figure
        if any(character.isdigit() for character in signal.name) and not signal.name.isdigit():
            literal = literal.replace(signal.name, " ")
    for words in _BETWEEN_TIMES.split(literal):  # "3 May to 9 May" names two steps
        figures = [figure for figure in read_figures(words) if not figure.vague]
        # A bare weekday or month is a phase, and must not pass as the date of whatever step has that number.
        phase = all(figure.kind in ("weekday", "month") for figure in figures) and _PHASE_CALL.search(expression.text)
        positions = [] if phase or not figures else _positions(constants, signals)
        if any(_names_step(figures, words, step, time) for step, time in positions):
            continue
        dated = any(figure.kind == "month" for figure in figures) and len(figures) > 1
        for figure in figures:
            if dated or not _is_constant(figure, constants, signals[0].clock if signals else Clock()):
                return words.strip() if dated else figure.text
    return None


def _is_constant(figure: Figure, constants: Sequence[float | str], clock: Clock) -> bool:
    numbers = [constant for constant in constants if not isinstance(constant, str)]
    texts = " ".join(constant for constant in constants if isinstance(constant, str))
    if figure.kind == "iso":
        return figure.text in texts
    if any((figure.kind, figure.value) == (quoted.kind, quoted.value) for quoted in read_figures(texts)):
        return True
    if figure.kind in ("weekday", "month"):  # it may lie inside a range, as Wednesday does in `days(x, 0, 4)`
        valid = range(7) if figure.kind == "weekday" else range(1, 13)
        ranges = [(a, b) for a, b in pairwise(numbers) if a in valid and b in valid and a < b]
        return figure.value in numbers or any(a <= figure.value <= b for a, b in ranges)
    size = clock.steps_in(figure.unit) if figure.unit not in (None, "step", "%") else None
    meanings = [figure.value, -figure.value, figure.value * (size or 1)]
    if figure.unit == "%":
        meanings += [figure.value / 100, 1 + figure.value / 100, 1 - figure.value / 100]
    return any(abs(meaning - number) <= 0.005 * abs(number) for meaning in meanings for number in numbers)


def _positions(constants: Sequence[float | str], signals: Sequence[Signal]) -> list[tuple[int, datetime | None]]:
    found = []
    for constant in constants if signals else ():
        try:
            step = signals[0].step(signals[0].index(constant if isinstance(constant, str) else int(constant)))
            found.append((int(step), step.time))
        except (ExpressionError, OverflowError):
            continue
    return found
