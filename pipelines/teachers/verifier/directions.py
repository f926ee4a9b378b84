"""Claims that a channel rises, falls or stays level."""

import re
from collections.abc import Iterator

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Direction, Track, slope_of
from tsllm.pipelines.teachers.verifier.moments import Moment
from tsllm.pipelines.teachers.verifier.patterns import FALLING, LOCAL, PARTIAL, RISING, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import Clause

_MOVES = pattern(rf"\b(?:(?P<up>{RISING}|(?<=is )up|(?<=are )up)|(?P<down>{FALLING}|(?<=is )down|(?<=are )down))\b")
_OF_THE_WHOLE = r"""
    overall|over time|long[- ](?:term|run)|on the whole|net|on balance|
    (?:over|across|throughout) (?:the|its|this) (?:whole |entire |full |observed )?
    (?:series|period|record|window|sample|span|data\w*|time\w*)
"""
_WHOLE = any_word(_OF_THE_WHOLE)
_TREND = any_word(rf"""
    {_OF_THE_WHOLE}|(?:up|down)?trend\w*|drift\w*|tendency|trajectory|direction|throughout|in general|generally|
    (?:over|across) the #\d+|keeps?|path|course|tends?|uphill|downhill
""")
_STEADY = any_word(r"stead(?:y|ily)|monotonic\w*|sustained|(?:consistent|continuous|linear|persistent|gradual)(?:ly)?")
_ABRUPT = any_word(r"jump\w*|leap\w*|plung\w+|plummet\w*|surg\w+|collaps\w+|sharp(?:ly)?|sudden(?:ly)?|abrupt(?:ly)?")
_NOT_THE_LEVEL = any_word(r"""
    varia(?:nce|bility|tion)s?|volatility|amplitudes?|spread|noise|swings?|fluctuations|oscillations?|peaks|troughs|
    \w*correlation|acf|frequency|risk|uncertainty|gap|difference|rate of|pace|cycles?|range|deviation|spikes?|
    outliers?|when(?:ever)?|as (?:the )?&\d+|as (?:one|it)|due to|caused|driven|reflect\w*|factors?|explain\w*|
    such as|periods of|intervals
""")
_CONDITION = any_word(r"when(?:ever)?|as (?:the )?&\d+|as (?:one|it)|with (?:the )?(?:&\d+|level|season)")
_GOING_ON = pattern(r"\b(?:is|are|been) (?:\w+ly )?\w+ing$")
_FROM_TO = pattern(r"\bfrom #(\d+)(?:(?! to )[^#])* to #(\d+)(?!.*#)")
_THE_TREND = pattern(r"(?: \w+)? (?:trend|drift)")
_ONE_MOVE = pattern(r"\b(?:an?|one|some|several|few|the|this|#\d+)(?: [\w-]+){0,2} $")
_BOTH = any_word(r"both|all|each of|the #\d+ (?:series|channels)")
_FLAT = pattern(r"""
    \b(?:is|are|was|were|stays?|stayed|remains?|remained|looks?|appears?|holds?|seems?|keeps?)(?: to be)?
    (?: \w+ly| quite| more or less)? (?:flat|stable|constant|stationary|steady|level|unchanged|trendless)\b
    (?! (?:up|down|in(?:creas|cline)|de|ris|grow))|\btrend: (?:none|flat|no\b)|\bflat trend|\bmov\w+ sideways
""")
_STEADY_THING = any_word(r"trend|growth|rate|pattern|period|season\w*|decline|rise|increase|slope|shape|relat\w+")
_ONE_KIND_OF_TREND = any_word(r"linear|single|monotonic|smooth|from the|around the|revers\w+|change|break\w*|other")


def direction_claims(clause: Clause) -> Iterator[Claim]:
    moves = [move for move in _MOVES.finditer(clause.text) if not clause.supposes(move.start())]
    ways = {move.lastgroup for move in moves}
    if len(ways) == 1:
        holds = _move_holds(clause, moves[0])
    elif clause.named(clause.text)[1:] and not _NOT_THE_LEVEL.search(clause.text) and len(moves) == 2:
        verdicts = [_move_holds(clause, move) for move in moves]  # "a rising A and a falling B"
        holds = None if None in verdicts else all(verdicts)
    else:
        holds = None
    for verdict in (holds, _flatness_holds(clause, len(ways) == 1)):
        if verdict is not None:
            yield clause.claim("direction", verdict)


def _move_holds(clause: Clause, move: re.Match[str]) -> bool | None:
    text, at = clause.text, move.start()
    said: Direction = "up" if move.lastgroup == "up" else "down"
    is_trend = bool(_TREND.search(text)) or clause.heading.startswith(("trend", "overall"))
    subject = ("" if is_trend else clause.before) + text[: move.end() + 16]
    is_conditional = not is_trend and _CONDITION.search(text)
    if (is_conditional or _NOT_THE_LEVEL.search(subject)) and not (
        _THE_TREND.match(text, move.end()) or "trend" in move[0]
    ):
        return None
    tracks = clause.subjects(at)
    judge = all if _BOTH.search(text[:at]) else any
    own = [moment for _, moment in clause.times]
    whole = _WHOLE.search(text)
    is_whole, end = bool(whole), max(whole.end() if whole else 0, move.end())
    if is_whole and "@" not in text[:end] and text.startswith(",", end) and not clause.earlier_times:
        own, text = [], text[:end]  # the rest of the clause only illustrates it
    moments = [m for m in own or clause.earlier_times[-1:] if m.kind == "unknown" or not m.steps.all()]
    if clause.negates(at):
        is_plain = is_trend and not moments and not LOCAL.search(text) and not _STEADY.search(text)
        return any(track.trends() != {said} for track in tracks) if is_plain else None
    if moments:
        is_vague = PARTIAL.search(text) and not _ABRUPT.search(text) if own else LOCAL.search(clause.sentence)
        if len(moments) > 1 or is_vague:
            return None
        return judge(_moves_in(track, said, moments[0], bool(_ABRUPT.search(text))) for track in tracks)
    if LOCAL.search(clause.heading + (text if is_whole else clause.sentence)) or (_turns(clause) and not is_whole):
        return _shift_holds(clause, move, tracks[0]) if len(tracks) == 1 else None
    if is_trend or _STEADY.search(text) or _GOING_ON.search(text[: move.end()]):
        return judge(said in track.trends() for track in tracks)
    if ends := _FROM_TO.search(text if "from #" in text or _turns(clause) else clause.before + text):
        first, last = (clause.figures[int(index)] for index in ends.groups())
        return (first.value * first.factors[0] < last.value * last.factors[0]) == (said == "up")
    if text.startswith((" to ", " from #", " from a", " from its", " #"), move.end()):
        return None  # its numbers are checked
    if _ONE_MOVE.search(text[:at]) and not text.startswith(" &", move.end()):
        return _shift_holds(clause, move, tracks[0]) if len(tracks) == 1 else None
    return judge(track.trends() != {"down" if said == "up" else "up"} for track in tracks)


def _turns(clause: Clause) -> bool:
    """Whether the sentence has one channel go both ways."""
    ways = {move.lastgroup for move in _MOVES.finditer(clause.sentence)}
    return len(ways) > 1 and len(clause.named(clause.sentence)) < 2


def _shift_holds(clause: Clause, move: re.Match[str], track: Track) -> bool | None:
    """A series whose level shifts one way only cannot step the other way."""
    sizes = [shift["size"] for shift in track.facts.get("level_shifts", ())]
    if not sizes or not (re.match(r"(?:step|shift)\w* ", move[0]) or "level" in clause.text):
        return None
    return any((size > 0) == (move.lastgroup == "up") for size in sizes)


def _moves_in(track: Track, said: Direction, moment: Moment, is_abrupt: bool) -> bool:
    where = np.flatnonzero(moment.steps[: track.length])
    if moment.kind == "unknown" or moment.recurs or not len(where):
        return True
    signed = track.filled if said == "up" else -track.filled
    near, exact = signed[max(where[0] - 1, 0) : where[-1] + 2], signed[moment.exact[: track.length]]
    gain = (near - np.minimum.accumulate(near)).max()
    if is_abrupt and gain < 0.3 * np.abs(np.diff(signed)).max():
        return False
    if len(exact) > 3 and (exact[-1] > exact[0] or slope_of(exact) > 0):
        return True
    # A dip "after 2008" or "in March" is a claim about some stretch of that time.
    return bool(gain >= (0.6 if len(exact) > 3 else 0.3) * np.ptp(near))


def _flatness_holds(clause: Clause, is_one_way: bool) -> bool | None:
    text = clause.text
    trend = re.search(r"\btrend(?:s|ing)?\b|\bdrift\b|long-\w+ (?:direction|change|movement)", text)
    denied = trend if trend and clause.negates(trend.start()) and not is_one_way else None
    flat = denied or _FLAT.search(text)
    if not flat or clause.supposes(flat.start()) or LOCAL.search(clause.heading + clause.sentence):
        return None
    if any(not moment.steps.all() for moment in [*clause.earlier_times, *(moment for _, moment in clause.times)]):
        return None
    subject = text[: flat.start()] if text[: flat.start()].split()[1:] else clause.before + text[: flat.start()]
    if denied and _ONE_KIND_OF_TREND.search(text):
        return None
    if not denied and (clause.negates(flat.end()) or _NOT_THE_LEVEL.search(subject) or _STEADY_THING.search(subject)):
        return None
    tracks = clause.subjects(flat.start())
    return (all if re.search(r"\b(?:both|neither)\b", text) else any)("none" in track.trends() for track in tracks)
