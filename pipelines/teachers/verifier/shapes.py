"""Claims about the shape of a channel: its direction, its cycles, its length and its gaps."""

import re
from collections.abc import Iterator

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.cues import FALLING, LOCAL, RISING
from tsllm.pipelines.teachers.verifier.evidence import Direction, Track, slope_of
from tsllm.pipelines.teachers.verifier.figures import Figure, steps_in
from tsllm.pipelines.teachers.verifier.moments import Moment
from tsllm.pipelines.teachers.verifier.reading import Clause

_MOVES = re.compile(
    rf"\b(?:(?P<up>{RISING}|(?<=is )up|(?<=trend: )(?:up|positive))|(?P<down>{FALLING}|(?<=is )down|(?<=trend: )(?:down|negative)))\b"
)
_OVERALL = re.compile(
    r"\b(?:(?:up|down)?trend\w*|drift\w*|tendency|trajectory|overall|over time|long[- ](?:term|run)|throughout|on the whole|"
    r"in general|generally|net|(?:over|across) (?:the|its|this) (?:whole |entire |full |observed )?"
    r"(?:#\d+|series|period|record|window|sample|span|data))"
)
_STEADY = re.compile(
    r"\b(?:stead(?:y|ily)|consistent(?:ly)?|continuous(?:ly)?|monotonic\w*|linear(?:ly)?|persistent(?:ly)?)\b"
)
_NOT_THE_LEVEL = re.compile(
    r"\b(?:varia(?:nce|bility|tion)s?|volatility|amplitudes?|spread|noise|swings?|fluctuations|oscillations?|peaks|troughs|"
    r"\w*correlation|acf|frequency|risk|uncertainty|gap|difference|rate of|pace|slope of|cycles?|pattern of|range|"
    r"deviation|spikes?|outliers?|when(?:ever)?|as (?:the )?&\d+|as (?:one|it)|due to|caused|driven|reflect\w*|factors?|"
    r"explain\w*|such as|periods of|intervals)\b"
)
_FLAT = re.compile(
    r"\b(?:(?:is|are|was|were|stays?|stayed|remains?|remained|looks?|appears?|holds?|seems?)(?: to be)?(?: \w+ly| quite| more or less)? "
    r"(?:flat|stable|constant|stationary|steady|level|unchanged|trendless)\b(?! (?:up|down|in(?:creas|cline)|de|ris|grow))|trend: (?:none|flat|no\b)|flat trend)"
)
_CYCLE = r"(?:cycl(?:e|es|ic|ical|icity)|season(?:al|ality)|periodic(?:ity|ally)?|rhythm|oscillation|repeating|recurring|repetition)"
_NAMED_CYCLE = re.compile(
    rf"\b(hourly|daily|diurnal|weekly|monthly|quarterly|annual|yearly)(?= (?:(?:and|or) \w+ )?(?:{_CYCLE}|pattern)\b)|"
    rf"(?:{_CYCLE}(?::| is) )(hourly|daily|weekly|monthly|quarterly|annual|yearly)\b|\brepeat\w* (?:itself )?(?:every |each )?(day|daily|week|month|year)"
)
_NOUNS = {"hourly": "hour", "daily": "day", "diurnal": "day", "annual": "year"}
_SPAN = r"#(?P<first>\d+)(?:(?: to | or |-)#(?P<last>\d+))?"
_PERIODS = [
    re.compile(
        rf"\b(?:period(?:icity)?|cycle(?: length| time| duration)?|cycles|seasonality|wavelength)(?: \w+ly)?(?: (?:of|is|lasts?|lasting|takes|spans?|equals?|appears to be|length|at))*:? \(?=? ?{_SPAN}"
    ),
    re.compile(
        rf"\b(?:repeat|recur|cycl|peak|oscillat|pattern|spike|trough|crest|season|period)\w*\b[^#]{{0,40}}\bevery {_SPAN}"
    ),
    re.compile(rf"{_SPAN}[- ](?:\w+ )?(?:{_CYCLE}(?<!cycles)\b|period(?=icity))"),
]
_SIZE = re.compile(
    r"(?:\b(?:contains?|containing|consists? of|consisting of|comprises?|comprising|has|have|covers?|covering|spans?|spanning|"
    r"includes?|there are|series of|total of|length(?: of| is|:)?|(?:over|across|in|of) (?:the|all|these|its)|^the|^these|this|"
    r"(?:observations|points|values|samples|count):|n ?=)) #(\d+)(?! (?:that|which|where|above|below|missing|are missing|with|of (?!data|\w+ly)|in (?:a row|which)|(?:\w+ )?(?:cycle|period|season|lag|window|moving|gap)))"
)
_GAPS = r"(?:missing(?: (?:values?|data|points?|observations?|readings?|entries|steps?))?|gaps?(?! between)|nans?)\b"


def shape_claims(clause: Clause) -> Iterator[Claim]:
    for check in (_directions, _flatness, _periods, _seasonality, _length, _gaps, _outliers):
        yield from check(clause)


def _directions(clause: Clause) -> Iterator[Claim]:
    moves = [move for move in _MOVES.finditer(clause.text) if not clause.supposes(move.start())]
    if not moves or len({move.lastgroup for move in moves}) > 1:
        return
    move, text = moves[0], clause.text
    said: Direction = "up" if move.lastgroup == "up" else "down"
    is_trend = bool(re.match(r"(?: \w+)? (?:trend|drift)", text[move.end() :]))
    if not is_trend and _NOT_THE_LEVEL.search(text if _OVERALL.search(text) else clause.before + text):
        return
    tracks = clause.subjects(move.start())
    judge = all if re.search(r"\b(?:both|all)\b", text[: move.start()]) and len(tracks) > 1 else any
    moments = [moment for _, moment in clause.times] or clause.earlier_times[-1:]
    moments = [moment for moment in moments if moment.kind == "unknown" or not moment.steps.all()]
    is_overall = bool(_OVERALL.search(text)) or clause.heading.startswith(("trend", "overall"))
    if clause.negates(move.start()):
        if is_overall and not moments and not LOCAL.search(text) and not _STEADY.search(text):
            yield clause.claim("direction", any(track.trends() != {said} for track in tracks))
    elif moments:
        if len(moments) == 1 and not LOCAL.search(clause.sentence):
            yield clause.claim("direction", judge(_moves_in(track, said, moments[0]) for track in tracks))
    elif LOCAL.search(clause.heading + (text if re.search(r"\boverall\b", text) else clause.sentence)):
        return
    elif _turns(clause, said) and not re.search(r"\boverall\b", text):
        return
    elif is_overall or _STEADY.search(text):
        yield clause.claim("direction", judge(said in track.trends() for track in tracks))
    elif not re.search(
        r"\b(?:an?|one|some|several|few|the|this|#\d+)(?: \w+){0,2} $", text[: move.start()]
    ) and not re.match(r" (?:to|from) ", text[move.end() :]):
        opposite = {"down" if said == "up" else "up"}
        yield clause.claim("direction", judge(track.trends() != opposite for track in tracks))


def _turns(clause: Clause, said: Direction) -> bool:
    """Whether the sentence has one channel go both ways."""
    is_mixed = any(move.lastgroup != said for move in _MOVES.finditer(clause.sentence))
    return is_mixed and len(clause.named(clause.sentence)) < 2


def _moves_in(track: Track, said: Direction, moment: Moment) -> bool:
    where = np.flatnonzero(moment.steps[: track.length])
    if moment.kind == "unknown" or not len(where):
        return True
    sign = 1 if said == "up" else -1
    values = sign * track.filled[max(where[0] - 1, 0) : where[-1] + 2]
    if moment.kind == "stretch":
        exact = sign * track.filled[moment.exact[: track.length]]
        if len(exact) > 1 and (exact[-1] > exact[0] or slope_of(exact) > 0):
            return True
        # A dip "after 2008" is a claim about some stretch after it.
        gain = (values - np.minimum.accumulate(values)).max()
        return bool(slope_of(values) > 0 or gain >= 0.6 * np.ptp(values))
    return bool(np.diff(values).max(initial=-np.inf) > 0)


def _flatness(clause: Clause) -> Iterator[Claim]:
    text = clause.text
    trend = re.search(r"\btrend(?:s|ing)?\b", text)
    is_one_way = len({move.lastgroup for move in _MOVES.finditer(text)}) == 1
    denied = trend if trend and clause.negates(trend.start()) and not is_one_way else None
    flat = denied or _FLAT.search(text)
    if not flat or clause.supposes(flat.start()) or LOCAL.search(clause.heading + clause.sentence):
        return
    if any(not moment.steps.all() for moment in [*clause.earlier_times, *(moment for _, moment in clause.times)]):
        return
    subject = (clause.before + text)[: len(clause.before) + flat.start()]
    if denied and re.search(
        r"\b(?:linear|single|monotonic|smooth|in the|of the|from the|around the|reverse|change)\b", text
    ):
        return
    if not denied and (
        clause.negates(flat.end())
        or _NOT_THE_LEVEL.search(subject)
        or re.search(
            r"\b(?:trend|growth|rate|pattern|period|season\w*|decline|rise|increase|slope|shape|relationship)\b",
            subject,
        )
    ):
        return
    yield clause.claim("direction", any("none" in track.trends() for track in clause.subjects(flat.start())))


def _periods(clause: Clause) -> Iterator[Claim]:
    text, evidence = clause.text, clause.evidence
    said: list[tuple[int, float, float]] = []
    for pattern in _PERIODS:
        for found in pattern.finditer(text):
            first, last = clause.figures[int(found["first"])], clause.figures[int(found["last"] or found["first"])]
            is_duration = re.search(
                r"\b(?:over|during|for|across|spans?|covers?|after|within) (?:an?|the) (?:\w+ )?$",
                text[: found.start()],
            )
            size = steps_in(last.noun, evidence)
            if (
                size
                and not is_duration
                and last.kind in ("duration", "value")
                and (last.noun or pattern is not _PERIODS[2])
            ):
                slack = 0.1 if first.hedged else 0.04
                said.append((found.start(), first.value * size * (1 - slack), last.value * size * (1 + slack)))
    for found in _NAMED_CYCLE.finditer(text):
        word = found[1] or found[2] or found[3]
        if size := steps_in(_NOUNS.get(word, word.removesuffix("ly")), evidence):
            said.append((found.start(), size * 0.96, size * 1.04))
    for at, shortest, longest in said:
        if not 1.9 <= shortest <= longest <= evidence.length / 2 or clause.supposes(at):
            continue
        tracks = clause.subjects(at)
        if clause.negates(at):
            yield clause.claim("pattern", any(not shortest <= (track.period or 0) <= longest for track in tracks))
        else:
            yield clause.claim("pattern", any(track.has_cycle(shortest, longest) for track in tracks))


def _seasonality(clause: Clause) -> Iterator[Claim]:
    found = re.search(rf"\b{_CYCLE}\b", clause.text)
    if not found or clause.supposes(found.start()) or "#" in clause.text or _NAMED_CYCLE.search(clause.text):
        return
    tracks, freq = clause.subjects(found.start()), clause.evidence.record.freq
    if clause.negates(found.start()) or re.match(
        r"(?: \w+)?(?:: (?:none|no|absent)| is absent| is not (?:present|evident))", clause.text[found.end() :]
    ):
        is_about_the_calendar = found[0].startswith("season") and freq is not None and freq.unit == "Y"
        is_partial = re.search(
            r"\b(?:other|longer|second|additional|further|perfect\w*|strict\w*|exact\w*|beyond|break\w*|disrupt\w*|chang\w+|miss\w+|in the|from the|to the|of the)\b",
            clause.text[: found.start()],
        )
        if not is_about_the_calendar and not is_partial and not clause.times:
            yield clause.claim("pattern", any(track.period is None for track in tracks))
    elif re.search(
        r"\b(?:strong|clear|pronounced|regular|distinct|obvious|highly|marked|is)(?:ly)?,? (?:\w+ )?$",
        clause.text[: found.start()],
    ):
        yield clause.claim("pattern", any(track.may_repeat for track in tracks))


def _length(clause: Clause) -> Iterator[Claim]:
    for found in _SIZE.finditer(clause.text):
        figure = clause.figures[int(found[1])]
        is_count = figure.kind == "duration" or re.search(r"(?:length|:|=)\s?(?:of |is )?#", found[0])
        size = steps_in(figure.noun, clause.evidence)
        is_of_a_part = re.search(
            r"\b(?:cycle|period(?! covers)|gap|spike|peak|dip|phase|run|window|each|missing|rise|decline|lag|outlier|anomal|which|that)",
            clause.before + clause.text[: found.start()] + clause.text[found.end() :][:12],
        )
        if not is_count or size is None or is_of_a_part or clause.supposes(found.start()) or figure.value * size <= 12:
            continue
        lengths = [count for t in clause.evidence.tracks for count in (t.length, t.length - 1, len(t.seen))]
        yield clause.claim("number", any(_counts(figure, length / size, size == 1) for length in lengths))


def _counts(figure: Figure, count: float, exactly: bool) -> bool:
    if exactly and not figure.hedged:
        return figure.value == round(count)
    return abs(figure.value - count) <= max(0.12 * count, 1)


def _gaps(clause: Clause) -> Iterator[Claim]:
    text = clause.text
    found = re.search(rf"\b{_GAPS}", text)
    if not found or clause.supposes(found.start()) or clause.times or LOCAL.search(text):
        return
    counts = [track.length - len(track.seen) for track in clause.subjects(found.start())]
    number = re.search(
        r"#(\d+) (?:of (?:the )?#\d+ )?(?:\w+ )?(?:(?:is|are|were|was) )?missing|missing(?: \w+)?: #(\d+)", text
    )
    if clause.negates(found.start()) or re.match(r": (?:none|no)\b", text[found.end() :]):
        if not re.search(r"\b(?:other|long|large|major|significant|many|further|by|affect\w*)\b", text):
            yield clause.claim("number", 0 in counts)
    elif number and clause.figures[int(number[1] or number[2])].kind != "percent":
        figure = clause.figures[int(number[1] or number[2])]
        if "consecutive" not in clause.words and "in a row" not in text:
            yield clause.claim("number", any(_counts(figure, count, True) for count in [*counts, sum(counts)]))
    elif (
        re.search(r"\b(?:are|is|has|have|contains?|with|several|some|few|many) (?:\w+ )?$", text[: found.start()])
        and found[0] != "gap"
    ):
        yield clause.claim("number", any(counts))


def _outliers(clause: Clause) -> Iterator[Claim]:
    found = re.search(r"\b(?:outliers?|anomal(?:y|ies)|spikes)\b", clause.text)
    if not found or not (clause.negates(found.start()) or re.match(r": (?:none|no)\b", clause.text[found.end() :])):
        return
    is_partial = re.search(r"\b(?:other|further|additional|more|else\w*|not|rather)\b|n't", clause.text)
    if not (is_partial or clause.times or clause.supposes(found.start()) or LOCAL.search(clause.sentence)):
        tracks = clause.subjects(found.start())
        yield clause.claim("pattern", any(t.oddness.max() < 8 and not t.facts.get("spikes") for t in tracks))
