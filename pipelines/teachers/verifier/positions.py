"""Claims about when something happens."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.cues import EXTREMES, Cue
from tsllm.pipelines.teachers.verifier.evidence import Steps, Track
from tsllm.pipelines.teachers.verifier.moments import Moment, widened
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import Clause

_PLACED = pattern(r"""
    (?:\b(?:occur\w*|comes?|came|is|was|are|falls?|lies?|sits?|reached|recorded|happens?|happened|found|seen|appears?|
    observed|located|peak(?:s|ed)|out|arrives?|lands?)(?: \w+ly| right| just| somewhere)?
    (?: (?:in|at|on|near|during|towards?))?|\b(?:at|near|towards?)|#\d+\)?,?(?: \w+)? in) $
""")
_AWAY = pattern(r"\b(?:to|by|from|than|of|over|across|throughout|through|for|compared with) $")
_OF_ALL = any_word(r"its|their|overall|all-time|record")
_WAY = pattern(r"\b(?:(upward|positive|high)|downward|negative|low) $")
_ORDER = pattern(r"\b(max|min)imum (?:occurs|comes|is reached|happens) (before|after) the (?:max|min)imum")
_EDGE = pattern(r"""
    ^the (?:time )?(?:series|record|data|dataset|window) (?:(starts?|begins?)|ends?|stops?|finish(?:es)?)
    [ ](?:in|on|at) @(\d+)
""")
_RESTATED = pattern(r"@(\d+) \(@(\d+)\)")


def position_claims(clause: Clause, cues: Sequence[Cue]) -> Iterator[Claim]:
    for cue in cues:
        if cue.name not in (*EXTREMES, "spike", "shift") or clause.supposes(cue.start) or clause.negates(cue.start):
            continue
        if (moment := _moment_of(cue, clause, cue is cues[0])) is not None:
            tracks = clause.subjects(cue.end)
            yield clause.claim("position", any(_happens(cue, moment, track, clause) for track in tracks))
    if (edge := _EDGE.search(clause.text)) and (moment := clause.moments[int(edge[2])]).kind == "point":
        yield clause.claim("position", moment.steps[0 if edge[1] else -1])
    if not clause.before and (order := _ORDER.search(clause.sentence)):
        high_first = (order[1] == "max") == (order[2] == "before")
        tracks = clause.subjects(order.start())
        yield clause.claim("position", any((t.seen.argmax() < t.seen.argmin()) == high_first for t in tracks))
    for found in _RESTATED.finditer(clause.text):  # as in "step 68 (1957)"
        first, second = (clause.moments[int(index)] for index in found.groups())
        if first.kind == second.kind == "point" and first.steps.any():
            yield clause.claim("position", (first.steps & second.steps).any())


def _moment_of(cue: Cue, clause: Clause, is_first: bool) -> Moment | None:
    """A time that places the event, as against one that says where to look for it."""
    text = clause.text
    figure_at = text.find(f"#{cue.figure}")
    for at, moment in clause.times:
        if moment.kind == "unknown" or _AWAY.search(text[:at]):
            continue
        is_a_step = moment.kind == "point" and moment.exact.sum() <= 1
        if cue.end <= at < cue.reach:
            if "from" in text[: cue.start] and " to " in text[cue.end : at]:
                continue  # "from its peak to 5 in 2008"
            if is_a_step or (moment.kind == "point" and figure_at < at) or _PLACED.search(text[:at]):
                return moment
        leads = at < cue.start and is_first and len(clause.times) == 1
        if leads and (is_a_step or (moment.kind == "point" and _OF_ALL.search(text[at : cue.end]))):
            return moment
    return None


def _happens(cue: Cue, moment: Moment, track: Track, clause: Clause) -> bool:
    steps = moment.steps[: track.length] & track.present
    if not steps.any():
        return False
    if cue.name == "shift":
        return _shifts(track, widened(steps, 2))
    if cue.name == "spike":
        return _stands_out(track, steps, _WAY.search(clause.text[: cue.start]))
    sign = -1 if cue.name in ("min", "trough") else 1
    best, overall = (sign * track.values[steps]).max(), (sign * track.seen).max()
    if moment.recurs:  # "highest in July" and "peaks on Mondays" speak of all of them
        return bool(best == overall or sign * track.detrended[moment.exact[: track.length]].mean() > 0)
    figure = None if cue.figure is None else clause.figures[cue.figure]
    if figure and not figure.is_round and figure.names(sign * overall, track.range):
        return bool(best >= overall - max(0.005 * track.range, figure.last_digit * figure.factors[0]))
    others = [m for m in [*clause.earlier_times, *(m for _, m in clause.times)] if m is not moment]
    if cue.qualified or any(other.kind != "point" for other in others):
        return bool(best >= np.quantile(sign * track.filled[widened(steps, 3)], 0.7))
    if cue.name in ("peak", "trough"):
        turn = track.facts.get("turn", {}).get("at")
        if turn is not None and steps[turn]:
            return True
        if track.period or not clause.names_one_event(cue.start):
            return bool((steps & track.crests(sign)).any())
    is_exact = cue.name in ("max", "min") and (cue.figure is not None or moment.exact.sum() == 1)
    return bool(best >= overall - (0.005 if is_exact else 0.03) * track.range)


def _shifts(track: Track, steps: Steps) -> bool:
    told = [event["at"] for event in [*track.facts.get("level_shifts", ()), track.facts.get("turn")] if event]
    size = np.abs(track.shifts)
    return bool(steps[told].any() or size[steps].max() >= 0.5 * max(size.max(), track.seen.std()))


def _stands_out(track: Track, steps: Steps, way: re.Match[str] | None) -> bool:
    at = np.flatnonzero(steps)[track.oddness[steps].argmax()]
    if way and bool(way[1]) != (track.filled[at] > np.median(track.filled[max(at - 4, 0) : at + 5])):
        return False
    told = [spike["at"] for spike in track.facts.get("spikes", ())]
    distance, oddness = np.abs(track.filled - np.median(track.seen)), track.oddness
    is_odd = oddness[steps].max() >= max(min(2.5, 0.7 * oddness.max()), min(0.15 * oddness.max(), 6))
    is_crest = oddness.max() < 5 and (steps & track.crests(1)).any()
    return bool(steps[told].any() or distance[steps].max() >= 0.9 * distance.max() or is_odd or is_crest)
