"""Numbers that say by how much a series changes: in its units, in per cent, or for each step."""

import re
from itertools import permutations

import numpy as np

from tsllm.pipelines.teachers.verifier.evidence import Track
from tsllm.pipelines.teachers.verifier.figures import Figure, steps_in
from tsllm.pipelines.teachers.verifier.patterns import FALLING, LOCAL, RISING, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import MARK, Clause
from tsllm.pipelines.teachers.verifier.relations import late_against_early

_BEFORE = pattern(rf"""
    \b(?:by|up|down|add(?:s|ed|ing)?|shed(?:s|ding)?|(?P<verb>{RISING}|{FALLING})|
    (?:{RISING}|{FALLING}|changes?|swings?|shifts?|steps?|gap|difference|fluctuations?|variations?|rate)(?: \w+)? of|
    (?:swing|change|difference|size|magnitude|height|depth)\b[^#]*(?:is|of|:)) (?:#\d+ to )?$
""")
_AFTER = pattern(r"""
    (?: (?!to\b|and\b|or\b)\w+)? (?:higher|lower|above|below|more|less|fewer|apart|from the (?:mean|average|trend))\b|
    [ ](?:increase|decrease|rise|fall|drop|decline|gain|loss|jump|growth|reduction)\b
""")
_PER_STEP = pattern(r"""
    (?: [a-z]+)? ?(?:per|a|an|each|every|/) ?(?:time ?)?
    (step|point|observation|sample|second|minute|hour|day|week|month|quarter|year|decade)\b
""")
_AGAINST_A_PART = any_word(r"than|above|below|within|peak|spike|cycle|swings?")
_NET = any_word(rf"{RISING}|{FALLING}|net|overall|up|down")


def is_change(clause: Clause, mark: re.Match[str]) -> bool:
    figure, before = clause.figure(mark), _BEFORE.search(clause.text[: mark.start()])
    if re.search(r"\bwithin $", clause.text[: mark.start()]):
        return not clause.text.startswith((" and #", " to #"), mark.end())
    if before and before["verb"] and figure.kind != "percent" and figure.bound:
        return False  # "falls below 600"
    return bool(before or _AFTER.match(clause.text, mark.end()))


def change_holds(clause: Clause, mark: re.Match[str], track: Track) -> bool | None:
    figure, moments = clause.figure(mark), [moment for _, moment in clause.times] or clause.earlier_times
    is_vague = bool(LOCAL.search(clause.sentence) or _AGAINST_A_PART.search(clause.text) or figure.bound)
    if rate := _PER_STEP.match(clause.text, mark.end()):
        steps = steps_in(rate[1], clause.evidence)
        if is_vague or moments or steps is None or figure.kind == "percent" or abs(track.drift) < 1.5:
            return None
        slopes = (track.slope, (track.seen[-1] - track.seen[0]) / (track.length - 1))
        return any(figure.loosely().sizes(slope * steps, 0.25) for slope in slopes)
    is_end_to_end = late_against_early(clause) is not None
    ends = _ends(clause, figure, track, extremes=not is_end_to_end)
    if figure.kind == "percent" and any(figure.loosely().sizes(100 * (b - a) / a, 0.15) for a, b in ends if a):
        return True
    if figure.kind == "percent" and not track.is_in_percent:
        return False if is_end_to_end or (_NET.search(clause.text) and not (is_vague or moments)) else None
    if any(figure.loosely().sizes(last - first, 0.15) for first, last in ends):
        return True
    if figure.kind == "percent" or figure.bound:
        return None
    is_net = not (is_vague or moments) and abs(track.drift) > 2 and _NET.search(clause.text[: mark.start()])
    told = [abs(event["size"]) for name in ("spikes", "level_shifts") for event in track.facts.get(name, ())]
    if is_net and not any(figure.loosely().sizes(size) for size in [*told, *track.swings]):
        return False
    return abs(figure.value) * min(figure.factors) <= 1.1 * max(track.range, *told, 0) + figure.slack(0)


def _ends(clause: Clause, figure: Figure, track: Track, *, extremes: bool) -> list[tuple[float, float]]:
    """The pairs of levels between which a change could have been taken."""
    seen, half = track.seen, len(track.seen) // 2
    rise = track.slope * track.length / 2
    ends = [(seen[0], seen[-1]), (track.edge(False).mean(), track.edge(True).mean())]
    ends += [(seen.mean() - rise, seen.mean() + rise), (seen[:half].mean(), seen[half:].mean())]
    if extremes:
        ends += [(track.low, track.high), (track.high, track.low), (track.high, seen[-1]), (track.low, seen[-1])]
    if at := int(np.abs(track.shifts).argmax()):
        ends.append((track.filled[:at].mean(), track.filled[at:].mean()))
    stated = [clause.figure(mark) for mark in MARK.finditer(clause.sentence)]
    values = [one.value * one.factors[0] for one in stated[:8] if one is not figure and one.kind != "duration"]
    return [*ends, *permutations(values, 2)]
