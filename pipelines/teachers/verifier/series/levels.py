"""Numbers that are meant as a value of the series, and that no word names as a statistic."""

import re

import numpy as np

from tsllm.pipelines.teachers.verifier.measures import quantile
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.figures import Figure
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment, widened
from tsllm.pipelines.teachers.verifier.series.sizes import size_holds
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import UNIT_AFTER

_TIME_AFTER = pattern(rf"{UNIT_AFTER},? \(?(?:(?:at|in|on|by|near|during|for) )?@(\d+)")
_TIME_BEFORE = pattern(r"@(\d+)(?:: | \(| = )(?:value:? )?$")
_OF_ANOTHER_TIME = any_word(r"""
    either side|neighbou?r\w*|surrounding|previous|next|from|than|compared|against|versus|vs|instead|usual|normal|
    expected
""")
_TAKEN = pattern(
    r"\b(?:reach\w*|hits?|hitting|touch\w*|(?:value|reading)s? (?:of|is|was)|to|(?<!out )at|from)(?: only| just)? $"
)
_SMOOTHED = any_word(r"level|line|fit\w*|smooth\w*|averages|means|baseline|trend")
_OF_A_SIZE = pattern(r"""
    nois|swing|fluctuat|var[yi]|differ|gap|chang|spread|span|cover|jitter|scatter|gives|worth|size|large|ward|
    works out|amplitude|range of
""")
_AN_ASIDE = pattern(r"with (?:\w+ ){0,2}#\d+(?: \w+)?\W*")


def level_holds(clause: Clause, mark: re.Match[str], track: Track, paired: bool) -> bool | None:
    figure, before, moment = clause.figure(mark), clause.text[: mark.start()], _moment_of(clause, mark, paired)
    is_taken, is_outside = paired or _TAKEN.search(before), not figure.fits(track.low, track.high, 0)
    if moment is None or moment.kind == "unknown":
        if _is_a_landmark(clause, figure, track, paired or moment is not None):
            return True
    elif not moment.steps.any():
        return None  # a value after the end is a forecast
    elif paired and moment.size > 3 and re.search(r"\b(?:mean|average)\b", before):
        return figure.loosely().names(track.over(moment.exact).mean(), track.range)
    elif _is_at(figure, track, moment, figure.hedged or bool(_SMOOTHED.search(clause.before + before))):
        return True
    elif is_taken or moment.size == 1 or before.endswith((" is ", " was ")):
        return is_outside and figure.is_exactly(track.measures)
    # The words may have been misread, so that it is a size.
    is_a_sum = (is_outside or not is_taken) and _OF_A_SIZE.search(
        clause.sentence[: len(clause.before) + mark.end() + 16]
    )
    if figure.is_exactly(track.measures) or (is_a_sum and size_holds(clause, mark, track)):
        return True
    is_rough = not is_taken and (figure.hedged or figure.value in range(25))
    if is_rough and (figure.value == 0 or any(figure.sizes(size, 0.06) for size in track.measures)):
        return True
    return None if is_a_sum and is_outside and not is_taken and 0 < figure.amount <= track.range else False


def _is_at(figure: Figure, track: Track, moment: Moment, is_smoothed: bool) -> bool:
    values = track.within(moment.steps)
    if not len(values):
        return False
    if moment.kind in ("start", "end") and not figure.is_among(np.array([track.low, track.high]), track.range):
        edge = track.edge(moment.kind == "end")
        values = edge if figure.hedged else edge[-2:] if moment.kind == "end" else edge[:2]
        return figure.as_meant().is_among(np.append(values, edge.mean() if figure.is_round else []), track.range)
    levels = [values.mean(), track.within(moment.exact).mean()] if len(values) > 3 else []
    if is_smoothed:
        levels.append(quantile(track.within(widened(moment.steps, max(track.length // 20, 2)))))
    if is_smoothed and moment.size > 3:
        return figure.as_meant().fits(values.min(), values.max(), track.range)
    return figure.as_meant().is_among(np.append(values, levels), track.range)


def _is_a_landmark(clause: Clause, figure: Figure, track: Track, is_vague: bool) -> bool:
    """A level with no time of its own."""
    meant = figure.as_meant()
    if meant.is_among(track.landmarks, track.range):
        return True
    if figure.is_round and (is_vague or clause.is_partial):  # as the ends of a range, which need not be values
        return meant.fits(track.low, track.high, track.range, 0.1)
    moments = clause.times_in(clause.heading + clause.sentence) or clause.times_in(clause.previous)
    near = [track.within(widened(moment.steps, 1)) for moment in moments if moment.size <= 12 or not figure.is_round]
    if any(meant.is_among(values, track.range) for values in near):
        return True
    if figure.is_round:
        return bool(track.period) and meant.is_among(track.values[track.crests(1) | track.crests(-1)], track.range)
    is_precise = abs(figure.value) >= 1000 * figure.last_digit
    return (is_precise or "@" not in clause.sentence) and figure.is_exactly(track.seen)


def _moment_of(clause: Clause, mark: re.Match[str], paired: bool) -> Moment | None:
    """The time to which a number belongs."""
    text, before = clause.text, clause.text[: mark.start()]
    band = None if clause.moves or before.endswith("from ") else re.match(r" to #\d+", text[mark.end() :])
    attached = _TIME_AFTER.match(text, mark.end() + (band.end() if band else 0)) or _TIME_BEFORE.search(before)
    if attached and not (paired and len(clause.times) == 1 and clause.moments[int(attached[1])].size < 2):
        return clause.moments[int(attached[1])]
    _, is_named, since = re.sub(r"#\d+ to $", "", before).rpartition("@")
    if _OF_ANOTHER_TIME.search(since if clause.times[1:] else before):
        return None
    if not clause.times:
        steps = [moment for moment in clause.earlier_times if moment.size == 1]
        return steps[0] if len(steps) == 1 and _AN_ASIDE.fullmatch(text) else clause.setting
    if clause.times[1:]:
        return clause.times_in(before)[-1] if is_named and "#" not in since else None
    moment, values = clause.times[0][1], [one for one in clause.figures_in(text) if one.kind != "duration"]
    is_shared = not paired and (moment.kind != "point" or (is_named and "&" in text))
    return moment if is_shared or moment.kind == "stretch" or len(values) == 1 else None
