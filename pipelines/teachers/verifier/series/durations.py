"""Numbers that give a length of time. Each must be the length of something that the series or the answer has."""

import re
from itertools import combinations

import numpy as np

from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.track import Track

_FEW = 3  # steps; so short a time fits some event of any series

_OF_A_PHASE = any_word(
    r"peaks?|troughs?|crests?|half|takes?|took|needed|later|earlier|after|before|last\w*|phase|within"
)
_OF_A_CYCLE = pattern(r"cycl|period|oscillat|rhythm|repeat|recur|season|wave|apart|spac|interval|\blap|round|swing")
_OF_THE_WHOLE = pattern(
    r"\b(?:all|these|its|the|total of|spans?|covers?|contains?|consists of|has|is|length\W*\w*|n =) $"
)


def duration_holds(clause: Clause, mark: re.Match[str], track: Track) -> bool | None:
    figure = clause.figure(mark)
    size = clause.evidence.steps_in(figure.noun)
    if size is None or figure.value * size <= _FEW:
        return None
    steps, whole = figure.value * size, [track.length, track.length - 1, len(track.seen)]
    if any(figure.counts(length / size, size == 1) for length in whole):
        return True
    if steps > track.length and (clause.negates(mark.start()) or figure.bound):
        return None  # a time that the series is too short for
    if steps > track.length * (0.7 if _OF_THE_WHOLE.search(clause.text[: mark.start()]) else 1):
        return False
    if any(figure.counts(length / size, False) for length in _lengths(clause, track)):
        return True
    if track.period and _OF_A_CYCLE.search(clause.text):
        is_a_phase = steps <= 0.8 * track.period and (clause.moves or _OF_A_PHASE.search(clause.sentence))
        is_a_limit = re.search(r"#\d+ (?:to|and) #", clause.text) and abs(steps / track.period - 1) <= 0.3
        return bool(is_a_phase or is_a_limit or (steps <= track.length / 2 and track.has_cycle(steps, steps)))
    return None if steps <= track.length / 5 or (track.period and steps % track.period == 0) else False


def _lengths(clause: Clause, track: Track) -> list[float]:
    """From one event or named time to another, and for how long the series is beyond a level that is named."""
    edges = {0, track.length, *track.breaks}
    for moment in clause.times_in(clause.heading + clause.sentence)[-4:] or clause.times_in(clause.previous)[-1:]:
        if moment.is_definite:
            edges |= set(np.flatnonzero(moment.exact)[[0, -1]].tolist())
    extremes = [int(np.nanargmax(track.values)), int(np.nanargmin(track.values))]
    lengths: list[float] = [b - a for a, b in combinations(sorted(edges), 2)]
    lengths += [abs(extremes[0] - extremes[1]), track.length - len(track.seen), track.period or 0]
    if clause.moves or re.search(r"peak|high|low|max|min|trough|bottom", clause.sentence):
        lengths += [abs(at - edge) for at in extremes for edge in edges]
    bounds = [figure for figure in clause.figures_in(clause.sentence) if figure.bound]
    lengths += [figure.count_beyond(track.seen) for figure in bounds]
    return lengths
