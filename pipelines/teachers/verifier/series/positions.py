"""Claims about when something happens. A time must be that of an event, or have the value that is given for it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.measures import quantile
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.cues import EVENTS, EXTREMES, Cue
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment, widened
from tsllm.pipelines.teachers.verifier.series.features import MENTION
from tsllm.pipelines.teachers.verifier.track import Steps, Track
from tsllm.pipelines.teachers.verifier.words import IS

_AWAY = pattern(r"\b(?:to|by|from|than|over|across|throughout|through|compared with|unlike|like) $")
_WITHIN = pattern(r"\b(?:in|at|on|during|near|towards?|comes?|came|is|was|occurs?|reached|around) $|[,(] ?$")
_AT_AN_END = pattern(r"\b(?:(start|begin|open)|end|finish|clos)e?s? (?:at|on|in|with|near) (?:an?|its|the) (?:\S+ )?$")
_ANOTHER_EVENT = pattern(r"\b(?!and\b)[a-z]+ (?!and\b)[a-z]+ [a-z]+")
_NEAR = pattern(r"\b(?:near|close to) (?:its|the|an?) (?:\w+ )?$")
_AS_A_WHOLE = pattern(rf"\b{IS}(?: among)?(?: the)? $")
_WAY = pattern(r"\b(?:(upward|positive|high)|downward|negative|low) $")
_ORDER = pattern(r"\b(max|min)imum (?:occurs|comes|is reached|happens) (before|after) the (?:max|min)imum")
_EDGE = pattern(r"""
    (?:\b(?:series|record|data|dataset|window|it)|,) (?:(start|begin|began|open)|end|stop|finish|clos)(?:e?s|ed|n?ing)?
    (?: in| on| at)? @(\d+)
""")
# "step 68 (1957)", "step 68 is 1957"
_RESTATED = pattern(
    r"@(\d+)(?: \((?=@\d+\))| is (?=@\d+\.?$)|, (?:i\.e,?|or|that is,?|which (?:is|corresponds to)) (?:the )?)@(\d+)"
)
_FROM_THEN_ON = pattern(
    r"(?=.*(?:settl|plateau|regime|level|phase|then|stays|averag)).*(?:onward|until|up to|plateau)"
)
_OF_THE_LEVEL = any_word(r"level|mean|at once|abrupt\w*|sudden\w*")
_OF_THE_WORLD = any_word(r"coincid\w+|construct\w+|built|dam|crisis|war|pandemic|policy|known|dot-com")


def position_claims(clause: Clause, cues: Sequence[Cue]) -> Iterator[Claim]:
    for cue in cues:
        if cue.name not in EVENTS or clause.supposes(cue.start):
            continue
        if not clause.negates(cue.start) or re.search(r"@\d+ $", clause.text[: cue.start]):
            for moment in _moments_of(cue, clause, cues):
                happens = (_happens(cue, moment, track, clause) for track in clause.subjects(cue.end))
                yield clause.claim("position", clause.judge(cue.start)(happens), moment)
    if cues and not clause.before and (order := _ORDER.search(clause.sentence)):
        high_first = (order[1] == "max") == (order[2] == "before")
        tracks = clause.subjects(order.start())
        yield clause.claim("position", any((t.seen.argmax() < t.seen.argmin()) == high_first for t in tracks))
    if clause.times:
        yield from _time_claims(clause)


def _time_claims(clause: Clause) -> Iterator[Claim]:
    """Of the times that place no cue."""
    edge = _EDGE.search(clause.before[-2:] + clause.text)
    if edge and clause.moments[int(edge[2])].kind == "point" and not (clause.is_partial or clause.supposes(0)):
        yield clause.claim("position", clause.moments[int(edge[2])].steps[0 if edge[1] else -1])
    if "@" not in clause.before:  # once a sentence
        for found in _RESTATED.finditer(clause.sentence):
            first, second = clause.times_in(found[0])
            if first.kind == second.kind == "point" and first.size:
                says_no_more = (first, second) if " is @" in found[0] else ()
                yield clause.claim("position", (first.steps & second.steps).any(), *says_no_more)
    for at, moment in clause.times:
        if moment.kind != "unknown" and moment not in clause.settled:
            verdicts = [_is_explained(clause, at, moment, track) for track in clause.subjects(at)]
            if None not in verdicts:
                yield clause.claim("position", any(verdicts))


def _moments_of(cue: Cue, clause: Clause, cues: Sequence[Cue]) -> list[Moment]:
    """The times that place an event, as against those that say where to look for it."""
    text, lead = clause.text, clause.text[: cue.start]
    if sum(other.reach == cue.reach for other in cues) > 1:
        return []  # "the highest and the lowest, at ..."
    # In "from its peak to 5 in 2008", and after a colon that follows the time, something else is meant.
    ends = [text.find(" to " if "from" in lead else ":" if "@" in lead else "\n", cue.end), cue.reach]
    own = [(at, m) for at, m in clause.times if m.kind != "unknown" and not _AWAY.search(text[:at])]
    later = [(at, moment) for at, moment in own if cue.end <= at < min(end for end in ends if end >= 0)]
    later = [(at, m) for at, m in later if not _ANOTHER_EVENT.search(text[later[0][0] : at])]
    is_first = not any(other.end <= cue.start and other.name in EXTREMES for other in cues)
    named = later or [(at, moment) for at, moment in own if at < cue.start and is_first]
    if not named and cue.name in EXTREMES and (edge := _AT_AN_END.search(lead)):
        exact = np.arange(clause.evidence.length) == (0 if edge[1] else clause.evidence.length - 1)
        return [Moment(widened(exact, 1), "point", exact)]
    if not clause.times and is_first and clause.setting and clause.before.count(" ") <= 3 and "from" not in text:
        named = [(0, clause.setting)]  # "In 1957, the count reached its maximum"
    points = [moment for _, moment in named if moment.kind == "point"]
    if cue.name == "shift" or (cue.name in ("max", "min") and cue.qualified and not _NEAR.search(lead)):
        return [moment for moment in points if moment.size <= 1 or moment.recurs or cue.figure is None]
    if points:
        return [moment for _, moment in named if moment.kind in ("point", "start", "end")]
    return [moment for at, moment in named if at < cue.start or _WITHIN.search(text[:at])][:1]


def _happens(cue: Cue, moment: Moment, track: Track, clause: Clause) -> bool:
    steps, lead = moment.steps[: track.length] & track.present, clause.text[: cue.start]
    if not steps.any():
        return False
    if cue.name in ("shift", "spike"):
        return _shifts(track, steps) if cue.name == "shift" else _stands_out(track, steps, _WAY.search(lead))
    sign, is_single = cue.sign, cue.name in ("max", "min")
    best, overall = (sign * track.values[steps]).max(), (sign * track.seen).max()
    figure = None if cue.figure is None else clause.figures[cue.figure]
    is_the_extreme = figure and figure.names(sign * overall, track.range) and not cue.qualified
    if figure and is_the_extreme and not (figure.hedged and track.period):
        return bool(best >= overall - (0.02 if figure.hedged and not is_single else 0.002) * track.range)
    if not figure and _NEAR.search(lead):
        values = {"start": track.seen[:3], "end": track.seen[-3:]}.get(moment.kind, track.values[steps])
        return bool((sign * values).max() >= quantile(sign * track.seen, 0.7))
    if moment.recurs or (moment.size > 3 and is_single and not figure and _AS_A_WHOLE.search(lead)):
        # "Highest in January" and "peaks on Mondays" speak of all the steps of that time.
        signed, exact = sign * (track.calm if moment.recurs else track.filled), moment.exact[: track.length]
        level, beside = signed[exact].mean(), max(signed[np.roll(exact, by)].mean() for by in (-2, 2))
        is_high = level >= quantile(signed, min(0.7, 1 - 0.8 * exact.mean())) or (level > beside and not is_single)
        return bool(is_high or (best == overall and not track.has_outlier))
    if figure and moment.size > 1 and figure.names(sign * best, track.range):
        return True  # the extreme of that time
    parts = [m for m in clause.times_in(clause.heading + clause.before + clause.text) if m.kind != "point"]
    parts = [moment for moment in parts if (moment.exact[: track.length] & steps).any()]
    if any(best >= (sign * track.within(m.exact | moment.steps)).max() for m in parts if m is not moment):
        return True
    is_in_a_story = track.period and re.search(r"@.*@|cycle|wave|season", clause.heading + clause.sentence)
    is_one_of_many = not is_single and (is_in_a_story or figure or not clause.names_one_event(cue.start))
    if cue.qualified or is_one_of_many or re.search(r"@\d+ $", lead) or any(m.kind == "unknown" for m in parts):
        return track.has_crest(steps, sign) or bool(best >= (sign * track.ordinary).max())
    is_the_turn = not is_single and "turn" in track.facts and steps[track.facts["turn"]["at"]]
    overall = overall if is_single else (sign * track.ordinary).max()
    return bool(
        is_the_turn or best >= overall - (0.005 if is_single and moment.kind == "point" else 0.02) * track.range
    )


def _shifts(track: Track, steps: Steps) -> bool:
    steps, size = widened(steps, max(2, track.length // 40)), np.abs(track.shifts)
    told = [*track.breaks, *([track.facts["turn"]["at"]] if "turn" in track.facts else [])]
    return bool(steps[told].any() or size[steps].max() >= (0.9 if told else 0.5) * max(size.max(), track.std))


def _stands_out(track: Track, steps: Steps, way: re.Match[str] | None = None) -> bool:
    at = np.flatnonzero(steps)[track.oddness[steps].argmax()]
    if way and bool(way[1]) != (track.filled[at] > track.local[at]):
        return False
    distance, oddness = np.abs(track.filled - quantile(track.seen)), track.oddness
    is_odd = oddness[at] >= max(min(3, 0.9 * oddness.max()), min(0.3 * oddness.max(), 6))
    is_crest = oddness.max() < 5 and track.period and track.has_crest(steps, 1)
    is_told = steps[[*track.told("spikes", "at"), *track.breaks]].any()
    return bool(is_told or distance[steps].max() >= 0.9 * distance.max() or is_odd or is_crest)


def _is_explained(clause: Clause, at: int, moment: Moment, track: Track) -> bool | None:
    """For a time that no word for an extreme claims. None for one that only says which part is meant."""
    steps, text = moment.steps[: track.length], clause.text
    if not steps.any():
        return None if clause.supposes(at) or _OF_THE_WORLD.search(clause.sentence) else False
    if moment.recurs or (clause.negates(at) and not (moment.size == 1 and re.match(r"no \w+ \w+s @", text))):
        return None
    said = [*MENTION.finditer(clause.heading + clause.before + text[:at])][-1:] or [*MENTION.finditer(text, at)]
    feature = str(said[0].lastgroup) if said and not clause.negates(len(text)) else ""
    if feature == "gap_named" and moment.size < 0.9 * track.length:
        return bool((steps & ~track.present).any())
    if moment.kind != "point":
        is_open = moment.kind == "stretch" and moment.exact[0] != moment.exact[-1] and "half" not in clause.words
        is_a_phase = is_open and track.breaks and _FROM_THEN_ON.match(clause.words) and not clause.supposes(at)
        return _shifts(track, np.diff(moment.exact, prepend=moment.exact[0])[: track.length]) if is_a_phase else None
    return _is_notable(clause, steps & track.present, feature, track) if (steps & track.present).any() else None


def _is_notable(clause: Clause, steps: Steps, feature: str, track: Track) -> bool | None:
    values, rest = track.values[steps], clause.sentence[len(clause.before) :]
    stated = [f for f in clause.figures_in(clause.sentence) if f.kind in ("value", "percent") and not f.bound]
    plateaus = [f for f in stated if track.breaks and f.as_meant().is_among(np.array(track.plateaus), track.range)]
    if any(f.as_meant().is_among(values, track.range) for f in stated if not (clause.moves and f in plateaus)):
        return True
    following = clause.figures_in(clause.text) or clause.figures_in(rest)[:1]
    if (bounds := [f for f in following if f.bound and f.kind == "value"]) and not clause.negates(len(clause.text)):
        return any(figure.is_among(values, track.range) for figure in bounds)
    is_alone = clause.sentence.count("@") == clause.sentence.count("#") == 1 and not clause.moves
    if is_alone and any(figure.is_among(np.array([track.low, track.high]), track.range) for figure in stated):
        return False  # the extreme that it quotes is at another time
    if any(figure.bound and figure.is_among(values, 0) for figure in clause.figures_in(clause.before)[-1:]):
        return None
    if feature.startswith("outlier"):
        return _stands_out(track, steps) or _shifts(track, steps)
    if steps[0] or steps[-1] or (not track.period and _shifts(track, steps)):
        return True
    is_of_the_level = feature.startswith("shift") or plateaus[1:] or (clause.moves and _OF_THE_LEVEL.search(rest))
    if track.breaks and (is_of_the_level or track.is_smooth):
        return False
    if steps.sum() > 3 or clause.moves or _OF_THE_WORLD.search(clause.sentence):
        return None  # what it does then is a direction's claim
    return _stands_out(track, steps) or track.has_crest(steps, 1) or track.has_crest(steps, -1)
