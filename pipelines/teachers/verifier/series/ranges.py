"""Two levels that are said together, as in "from 3 to 5" and "between 3 and 5"."""

import re
from collections.abc import Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.patterns import NEVER, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.cues import Cue
from tsllm.pipelines.teachers.verifier.reading.figures import Figure
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import LOCAL, OF_THE_VALUES, TYPICAL, UNIT_AFTER
from tsllm.schemas.example import Floats

_FILLER = r"(?:(?:an?|the|its) (?:[\w-]+ ){1,3}(?:of|at) )?"
_WHEN = r"(?: \(?(?:at|in|on|by|near|during)? ?@\d+\)?)?"
# "3 to 5", "between 3 and 5" and "[3, 5]", but not "3 and 5"
_LINK = rf",? (?:(?:up |down |back )?to |(?(word)and |(?(bracket)|{NEVER})))"
RANGE = pattern(rf"""
    (?:\b(?P<word>from|between|within) {_FILLER}|(?P<bracket>\[))?
    #(?P<first>\d+){UNIT_AFTER}{_WHEN}{_LINK}{_FILLER}#(?P<last>\d+)
""")
_WHOLE_RANGE = any_word(r"rang(?:e|es|ed|ing)|spans?|spanning|bounded|vary|varies|varied|varying|extends?|runs?|all")
_KEEPS_WITHIN = any_word(r"(?:stay|remain|lie|fall|fluctuat|oscillat|swing|mov|cycl|sit|confin)\w*|is|are")


def range_holds(clause: Clause, pair: re.Match[str], cues: Sequence[Cue]) -> bool | None:
    first, last = clause.figures[int(pair["first"])], clause.figures[int(pair["last"])]
    lead, tracks = clause.text[: pair.start()], clause.subjects(pair.start("first") - 1)
    for cue in (cue for cue in cues if cue.end <= pair.start()):
        if cue.name not in ("range", "start", "end", "centre") and cue.figure in (None, int(pair["first"])):
            return None  # of peaks, or of a mean
    is_partial = clause.times or clause.earlier_times or clause.is_partial
    if pair["word"] == "from" and any(move.end() <= pair.start() for move in clause.moves):
        during = clause.times[0][1] if len(clause.times) == 1 else None if clause.times else clause.setting
        if during and during.size > 3 and during.is_definite and during.kind in ("stretch", "point"):
            return any(_goes(track, first, last, track.within(during.steps), 3) for track in tracks)
        is_an_episode = is_partial or LOCAL.search(clause.sentence)
        return None if is_an_episode else any(_goes(t, first.loosely(), last.loosely(), t.seen, 10) for t in tracks)
    low, high = sorted((first, last), key=lambda figure: figure.amount)
    if is_partial:
        return None
    if OF_THE_VALUES.search(lead) and (share := clause.figures_in(lead)[-1:]) and share[0].kind == "percent":
        return any(
            abs(np.mean((t.seen >= low.amount) & (t.seen <= high.amount)) - share[0].value / 100) <= 0.15
            for t in tracks
        )
    is_whole = _WHOLE_RANGE.search(clause.previous + clause.before if re.fullmatch(r"(?:and )?&\d+ ", lead) else lead)
    if TYPICAL.search(clause.before + lead) or (
        pair["word"] == "between" and not (is_whole or _KEEPS_WITHIN.search(lead))
    ):
        return any(_share_between(track, low, high) >= 0.35 for track in tracks)
    if is_whole:
        return any(low.names(t.low, t.range, 0.08) and high.names(t.high, t.range, 0.08) for t in tracks)
    if pair["word"] == "from" and re.search(r"\b(?:go(?:es|ing)?|went|mov\w+) $", lead):
        return any(_goes(track, first, last, track.seen, 10) for track in tracks)
    is_a_band = pair["word"] in ("between", "within") or "band" in lead
    return any(_share_between(track, low, high) >= 0.8 for track in tracks) if is_a_band else None


def _share_between(track: Track, low: Figure, high: Figure) -> float:
    least = (low.value - low.loosely().slack(track.range / low.factors[0])) * low.factors[0]
    most = (high.value + high.loosely().slack(track.range / high.factors[0])) * high.factors[0]
    return float(np.mean((track.seen >= least) & (track.seen <= most)))


def _goes(track: Track, first: Figure, last: Figure, values: Floats, parts: int) -> bool:
    """From the first of so many parts to the last, or else between extremes, over a shift or through a cycle."""
    count = max(len(values) // parts, 2)
    levels = [*np.sort(values)[:: max(len(values) - 1, 1)], *track.plateaus, *track.turns]
    ends = ((first, values[:count]), (last, values[-count:]))
    return all(figure.as_meant().is_among(np.append(part, levels), track.range) for figure, part in ends)
