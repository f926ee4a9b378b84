"""Levels that the series is said to be above or below."""

import numpy as np

from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.figures import Figure
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import IS, OF_THE_VALUES, PARTIAL, TYPICAL

_ALWAYS = any_word(
    r"always|(?<!almost )(?<!nearly )(?:all|every) \S+ (?:\S+ )?(?:is|are|lie|fall)|throughout|whole time"
)
_FEW = any_word(r"(only once)|seldom|rarely|(?:only a|very) few|handful")
_CROSSES = pattern(r"\b(?:cross|pass|turn)|first\b.*\b(?:above|below|exce)")
_BUT_ONE = any_word(r"other|else|(?:apart|aside) from|except|excluding|otherwise")
_MOSTLY = any_word(r"most|mostly|usually|typically|generally")
_OF_CRESTS = any_word(r"peaks?|troughs?|cycles?|highs|lows|maxima|minima")
_IS_DURING = pattern(rf"\b{IS} #\d+ (?:for|during|in) (?:\w+ )?@")
_STAYS = any_word(r"stays?|stayed|remains?|remained")


def bound_holds(clause: Clause, figure: Figure, track: Track, at: int) -> bool | None:
    """A series that is "never above 200" has no such value, and one that "rises above 200" has one."""
    moments = [moment for _, moment in clause.times] or clause.earlier_times[-1:]
    steps = moments[0].exact if len(moments) == 1 and moments[0].kind != "unknown" else None
    but_one = _BUT_ONE.search(clause.before + clause.text)
    steps = None if but_one else steps
    is_whole = but_one or not (clause.is_partial or TYPICAL.search(clause.sentence) or (moments and steps is None))
    beyond = figure.bound * (track.within(steps) - figure.amount)
    slack = 0.01 * track.range
    if not len(beyond):
        return None
    if clause.negates(at):
        return bool(np.sum(beyond > slack) <= bool(but_one)) if is_whole else None
    shares = [one.value / 100 for one in clause.figures_in(clause.text[:at]) if one.kind == "percent"]
    if shares and OF_THE_VALUES.search(clause.text) and not PARTIAL.search(clause.text):
        return bool(np.mean(beyond >= -slack) >= shares[-1] - 0.12 and np.mean(beyond > slack) <= shares[-1] + 0.12)
    if few := _FEW.search(clause.text[:at]):
        return bool(np.sum(beyond > slack) <= (1 if few[1] else 0.25 * len(beyond)) or not is_whole)
    if _MOSTLY.search(clause.text[:at]) and not clause.is_partial and not _OF_CRESTS.search(clause.text):
        return bool(np.mean(beyond >= -slack) >= 0.5)
    if is_whole and _ALWAYS.search(clause.text):
        return bool(np.sum(beyond < -slack) <= bool(but_one))
    if is_whole and _STAYS.search(clause.text[:at]):
        return bool(np.mean(beyond >= -slack) >= 0.9)
    if steps is not None and _IS_DURING.search(clause.text):
        return bool(np.mean(beyond >= -slack) >= 0.6)
    near = track.within(moments[0].steps) if steps is not None else track.seen
    if steps is not None and moments[0].kind == "point" and _CROSSES.search(clause.words):
        return bool(near.min() - slack <= figure.amount <= near.max() + slack)
    return bool(np.any(figure.bound * (near - figure.amount) >= -slack))
