"""Claims that a channel rises or falls. Every move must be one that the series makes."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.measures import quantile, slope_of
from tsllm.pipelines.teachers.verifier.patterns import any_word, not_after, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment
from tsllm.pipelines.teachers.verifier.track import Direction, Track
from tsllm.pipelines.teachers.verifier.words import LOCAL, NOT_THE_LEVEL, SPREAD
from tsllm.schemas.example import Floats

_WAYS: dict[int, Direction] = {1: "up", -1: "down"}

# These improve by falling.
_UNWELCOME = any_word(r"unemployment|inflation|errors?|latency|pollution|deaths?|mortality|debt|costs?")
_THE_WHOLE = r"""
    (?:the|its|this|these) (?:course of the )?(?:whole |entire |full |observed )?
    (?:series|period|record\w*|window|sample|span|data\w*|time\w*|week|century|#\d+)
"""
_WHOLE = any_word(rf"""
    overall|over time|long[- ](?:term|run)|on the whole|net|on balance|in general|throughout(?! @| each| the day)|
    (?:over|across|through(?:out)?|during) {_THE_WHOLE}|
    (?P<unit>day|week|month|year|decade) (?:after|by|on) (?P=unit)|as (?:time|the \w+) (?:go|pass|progress|wear)\w*
""")
_TREND = any_word(
    r"(?:up|down)?trend\w*|drift\w*|tend(?:s|ency)?|trajectory|direction|generally|keeps?|path|(?:up|down)hill"
)
_STEADY = any_word(r"stead(?:y|ily)|monotonic\w*|sustained|(?:consistent|continuous|linear|persistent|gradual)(?:ly)?")
_ABRUPT = any_word(
    r"jump\w*|leap\w*|plung\w+|plummet\w*|surg\w+|collaps\w+|crash\w*|sharp(?:ly)?|sudden(?:ly)?|abrupt(?:ly)?"
)
_OF_A_CYCLE = any_word(r"cycles?|waves?|spikes?|outliers?|each|every|daily|weekly")
_CONDITION = any_word(r"when(?:ever)?|as (?:one|it(?! does it))|with (?:the )?(?:level|season)")
_GOING_ON = pattern(r"\b(?:is|are|been) (?:\w+ly )?\w+ing$")
_FROM_TO = pattern(r"\bfrom (?:\w+ ){0,3}#(\d+)(?:(?! to )[^#])* to (?:\w+ ){0,3}#(\d+)")
_TO = pattern(r"(?: \w+ly| back| again| further| up| down)* to (?:\w+ ){0,3}#(\d+)")
_ADJECTIVE = rf"""
    sharp|sudden|steep|brief|big|large|small|slight|single|recent|abrupt|main|short|quick|slow|fast|rapid|deep|only|
    strong|clear|late|early|step|[#@]\d+|
    \w+(?:al|ic|ive|ed|est|ble|er|ary|-\w+){not_after("river", "signal", "number", "power")}
"""
# A noun names one move, where a verb tells what the series does.
_ONE_MOVE = pattern(rf"(?:\b(?:an?|one|some|several|few|the|this|its|any|no)|[#@]\d+)(?: (?:{_ADJECTIVE}),?){{0,3}} $")
_SLIGHT = any_word(
    r"small|slight\w*|minor|brief\w*|occasional\w*|tiny|short|little|temporar\w+|some|few|nois\w+|local"
)
_THE_TREND = pattern(r"(?: \w+)? (?:trend|drift|tendency)| one\W*$")
_LAST_LEVEL = pattern(r"\b(?:at|from|of|near|to|was|is) #(\d+)[^#&]*$")
_NO_ORIGIN = pattern(r"mean|averag|median|deviation|amplitude|range|typical")


def direction_claims(clause: Clause) -> Iterator[Claim]:
    edges = [0, *(edge for move in clause.moves for edge in move.span()), len(clause.text)]
    for move, start, stop in zip(clause.moves, edges[::2], edges[3::2], strict=False):
        lead, rest = clause.text[start : move.start()], clause.text[move.end() : stop]
        if not clause.supposes(move.start()) and (holds := _move_holds(clause, lead, move, rest)) is not None:
            yield clause.claim("direction", holds)


def _move_holds(clause: Clause, lead: str, move: re.Match[str], rest: str) -> bool | None:
    """`lead` and `rest` are the words before and after this move that belong to no other."""
    text, at, tracks = clause.text, move.start(), clause.subjects(move.start())
    sign, judge = _sign_of(move, tracks), clause.judge(at)
    is_named = "trend" in move[0] or bool(_THE_TREND.match(rest))

    # What moves may be something other than the level.
    subject = "" if is_named else clause.before * (lead.count(" ") < 3) + text[:at] + " ".join(rest.split(" ")[:2])
    if NOT_THE_LEVEL.search(subject) or (not is_named and _CONDITION.search(text[:at] + rest.partition(",")[0])):
        return None
    if spread := SPREAD.search(subject):
        is_vague = re.search(r"\b(?:and|with|by|but)\b|[#,]", subject[spread.end() :]) or clause.negates(at)
        return None if is_vague or clause.turns else any(_widens(track, sign) for track in tracks)

    if is_named or _WHOLE.search(lead + rest) or re.match(r"[^,#]*@[^,#]*, | \w+ly, ", rest):
        rest = re.split(r"[,:]", rest)[0]  # what follows only illustrates it
    said = lead + move[0] + rest
    is_whole = bool(_WHOLE.search(said)) or clause.heading.startswith(("trend", "overall"))
    is_trend, is_steady = is_whole or is_named or bool(_TREND.search(said)), bool(_STEADY.search(said))
    own = clause.times_in(rest) or clause.times_in(lead)
    earlier = [] if is_whole else clause.earlier_times[-1:]
    moments = [moment for moment in own or earlier if moment.kind == "unknown" or not moment.steps.all()]

    if clause.negates(at):
        if "never" in lead and rest.startswith((" from one", ".")) and not (moments or clause.before):
            return any(np.all(sign * np.diff(track.seen) <= 0) for track in tracks)
        is_plain = is_trend and not (moments or is_steady or LOCAL.search(text) or clause.moves[1:])
        return any(track.trends != {_WAYS[sign]} for track in tracks) if is_plain else None

    # "Falls from 5 to 3" is judged by its own numbers, which other checks compare with the series.
    change = 0 if is_named else sign * _stated_change(clause, move, rest, tracks)
    if change < 0 or (change and not (is_trend or (len(moments) == 1 and moments[0].kind != "point"))):
        return change > 0

    # A move at a time that is named.
    if len(own) == 1 and own[0].is_definite and re.search(r"\bby @", said) and own[0].exact.argmax():
        return any(_has_moved_by(track, sign, own[0]) for track in tracks)
    if moments and all(moment.kind != "unknown" for moment in moments) and not (_TO.match(rest) and "@" in rest):
        is_abrupt = bool(_ABRUPT.search(said))
        is_an_event = is_abrupt or not own or bool(_ONE_MOVE.search(lead) or _OF_A_CYCLE.search(said))
        is_set = not (LOCAL.search(text) or clause.turns) and (moments[0].kind == "stretch" or clause.setting)
        if not own and text.startswith("then") and moments[0].is_definite:
            return judge(_goes_next(track, sign, moments[0]) for track in tracks)
        if (own or is_set) and (len(moments) == 1 or re.fullmatch(r"[^#]*@\d+ and @[^#]*", rest)):
            return judge(all(_moves_in(t, sign, m, is_an_event, is_abrupt) for m in moments) for t in tracks)

    # Any other is one move among several, or the trend.
    is_whole = is_whole or (is_named and not LOCAL.search(clause.before + said))
    is_one_of_several = clause.turns or LOCAL.search(clause.heading + (said if is_trend else clause.sentence))
    if moments or (is_one_of_several and not is_whole) or (_OF_A_CYCLE.search(subject) and not is_trend):
        return _somewhere(clause, move, sign, tracks)
    if is_trend or is_steady or _GOING_ON.search(lead + move[0]):
        return judge(_WAYS[sign] in t.trends and (not is_steady or _is_gradual(t, sign)) for t in tracks)
    if re.match(r" (?:to |from |#|by |as )", rest) or (_ONE_MOVE.search(lead) and not rest.startswith(" &")):
        return _somewhere(clause, move, sign, tracks)
    return judge(_WAYS[sign] in t.trends or not (_WAYS[-sign] in t.trends or t.period) for t in tracks)


def _stated_change(clause: Clause, move: re.Match[str], rest: str, tracks: Sequence[Track]) -> float:
    """Between the levels that a move goes from and to. Without a "from", it goes from the one named last."""
    before = clause.before + clause.text[: move.start()]
    last = None if _NO_ORIGIN.search(before) else _LAST_LEVEL.search(before)
    if found := _FROM_TO.search(rest):
        return clause.figures[int(found[2])].amount - clause.figures[int(found[1])].amount
    if not last or not (other := _TO.match(rest) or re.match(r" from #(\d+)", rest)):
        return 0
    figures = [clause.figure(one) for one in (last, other)]
    if not all(f.kind in ("value", "percent") and any(f.is_within(track) for track in tracks) for f in figures):
        return 0
    return (figures[1].amount - figures[0].amount) * (1 if other.re is _TO else -1)


def _somewhere(clause: Clause, move: re.Match[str], sign: int, tracks: Sequence[Track]) -> bool | None:
    """A move that is not placed must still go beyond the noise."""
    is_of_the_level = move[0].startswith(("step", "shift", "settl")) or re.search(r"level|plateau|regime", clause.text)

    def makes_it(track: Track) -> bool:
        if track.breaks and is_of_the_level:
            return bool(np.any(sign * np.diff(track.plateaus) > 0))
        return _gain(sign * track.filled) > min(7 * track.noise, 0.4 * track.range)

    is_up_and_down = len({one.lastgroup for one in clause.moves}) > 1 and not clause.named(clause.text)[1:]
    return None if is_up_and_down or _SLIGHT.search(clause.text) else any(map(makes_it, tracks))


def _gain(values: Floats) -> float:
    return float((values - np.minimum.accumulate(values)).max())


def _is_gradual(track: Track, sign: int) -> bool:
    return sign * track.rise > 0 and not (len(track.breaks) == 1 and np.ptp(track.plateaus) > 6 * track.noise)


def _sign_of(move: re.Match[str], tracks: Sequence[Track]) -> int:
    sign = 1 if move.lastgroup == "up" else -1
    is_a_judgement = move[0].startswith(("improv", "worsen", "deterior", "recover"))
    return -sign if is_a_judgement and all(_UNWELCOME.search(track.name.lower()) for track in tracks) else sign


def _has_moved_by(track: Track, sign: int, moment: Moment) -> bool:
    """Against its first value, or the steps just before."""
    then, so_far = track.over(moment.exact), track.filled[: moment.exact.argmax()]
    earlier = so_far[:1], so_far[-max(track.length // 12, 3) :]
    return any(len(then) and sign * (then.mean() - values.mean()) > 0 for values in earlier)


def _goes_next(track: Track, sign: int, moment: Moment) -> bool:
    """Whether its first move of any size after that time is that way."""
    values = track.filled[np.flatnonzero(moment.exact)[-1] :]
    gains = sign * (values - values[:1])
    far = gains[np.abs(gains) > min(4 * track.noise, 0.3 * track.range)]
    return bool(not track.is_smooth or not len(far) or far[0] > 0)


def _widens(track: Track, sign: int) -> bool:
    """Whether its swings or its steps are larger late than early, or smaller for -1."""
    third = max(track.length // 3, 2)
    parts = [track.detrended] if track.period else [track.detrended, np.diff(track.filled)]
    is_told = track.facts.get("spread") == _WAYS[sign]
    return is_told or any((part[-third:].std() / part[:third].std()) ** sign > 1.12 for part in parts)


def _moves_in(track: Track, sign: int, moment: Moment, is_an_event: bool, is_abrupt: bool) -> bool:
    signed, own = sign * track.filled, sign * track.over(moment.exact)
    if not len(own):
        return True
    if moment.recurs:  # it moves that way then, or has got there by then
        return bool(np.gradient(signed)[moment.exact[: track.length]].mean() > 0 or own.mean() > quantile(signed, 0.7))
    if len(track.breaks) == 1 and len(own) <= 3 and moment.steps[track.breaks[0]]:
        return sign * (track.plateaus[1] - track.plateaus[0]) > 0
    first, last = np.flatnonzero(moment.steps[: track.length])[[0, -1]]
    near, earlier = signed[max(first - 1, 0) : last + 2], signed[max(first - len(own), 0) : first]
    if is_abrupt and _gain(near) < 0.3 * np.abs(np.diff(track.ordinary)).max():
        return False
    if len(own) <= 3:
        return bool(_gain(near) >= 0.3 * np.ptp(near))
    has_got_there = own[-1] > own[0] or (len(earlier) and own.mean() > earlier.mean())
    # A dip "after 2008" or "in March" is a claim about some stretch of that time.
    is_a_part = (is_an_event or moment.kind in ("start", "end")) and _gain(near) >= 0.6 * np.ptp(near)
    return bool(is_a_part or slope_of(own) * len(own) > (-own.std() if has_got_there else 0))
