"""Claims about numbers. One that neither the series, the prompt nor the answer's own sums explain is wrong."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.changes import is_distance, is_its_rate, is_size, size_holds
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.counts import duration_holds
from tsllm.pipelines.teachers.verifier.cues import Cue
from tsllm.pipelines.teachers.verifier.evidence import Track, quantile
from tsllm.pipelines.teachers.verifier.figures import Figure
from tsllm.pipelines.teachers.verifier.moments import Moment, widened
from tsllm.pipelines.teachers.verifier.patterns import LOCAL, PARTIAL, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import MARK, Clause
from tsllm.pipelines.teachers.verifier.statistics import statistic_holds
from tsllm.schemas.example import Floats

_LARGEST_COUNT = 12  # of things that the series says nothing of, such as phases or reasons

_FILLER = r"(?:(?:an?|the|its) (?:[\w-]+ ){1,3}(?:of|at) )?"
_UNIT = r"(?: (?!to\b|and\b)[a-z/]+){0,2}?"
_PAIR = pattern(rf"""
    (?:\b(?P<word>from|between|within) {_FILLER}|(?P<bracket>\[))?#(?P<first>\d+){_UNIT}
    (?: \(?(?:at|in|on|by|near|during)? ?@\d+\)?)?,? (?:(?:up |down |back )?to |(?(word)and |(?(bracket)|(?!))))
    {_FILLER}#(?P<last>\d+)
""")
_WHOLE_RANGE = any_word(r"rang(?:e|es|ed|ing)|spans?|spanning|bounded|vary|varies|varied|varying|extends?|runs?|all")
_KEEPS_WITHIN = any_word(r"(?:stay|remain|lie|fall|fluctuat|oscillat|swing|mov|cycl|sit|confin)\w*|is|are")
_TYPICAL = any_word(r"""
    most\w*|typical\w*|usual\w*|general\w*|normal\w*|main\w*|often|half|bulk|majority|core|middle|central|quartiles?|
    interquartile|iqr|many|some|baseline|largely|thirds|#\d+ of
""")
# Numbers that an analyst chooses, and scores that too many definitions share.
_SETTING_BEFORE = pattern(r"""
    (?:\b(?:lags?|orders?|window|horizon|alpha|class|label|[pdqsmk](?= ?=))(?: length| size)?(?: of| is|:| ?=)?[- (]*|
    \b(?:channel|series|sensor|phase|regime|segment|s?arima|arma|ar|ma|garch|var|(?:count|index|number)\w* from)[ (]*|
    \b(?:adds? up to|sums? to|(?:sum|total) (?:of|is)|(?:divided|multiplied) by|number|remaining)[ ]|
    \b(?:means|averages|medians|deviations) (?:of|are)[ ])
    (?:#\d+(?:,|,? and|,? or| to|\)\()? ?)*$
""")
_SCORE = pattern(r"\b(?:skew\w*|kurtosis|z-scores?|r2|r²|r-squared|\w*correlat\w+|acf|pearson|r)(?!\w)[^&]*$")
_SETTING_AFTER = pattern(r"""
    (?: (?:to|or) #\d+)?[- ](?:add up|divided|in that|(?:\w+ )?(?:lags?|windows?|horizon|confidence|intervals?|
    percentile|rule)|
    moving|rolling|more times|
    of (?:the |its |all )?(?:\w+ )?varia\w+)\b
""")
_COUNTED = pattern(r"""
    (?: (?:to|or) #\d+)?(?:-[a-z]| of\b| out of\b| (?:(?!units|degrees|dollars|[wh]as|is)[a-z]+ ){0,2}?
    (?!units|degrees|dollars|[wh]as|its|this|minus|plus|versus)[a-z]{2,}[^\Ws]s\b| (?:are|were|move|have|both|
    in a row)\b)
""")
_CHANNELS = pattern(r" (?:\w+ )?(?:channels|variables|sensors)\b")
_OF_THE_VALUES = pattern(r" (?:(?:of |the |all )+(?:\w+ ){1,2}(?:are|were|lie|fall|sit|stay|exceed|have|#)|are|lie)")
_TIME_AFTER = pattern(rf"{_UNIT},? \(?(?:(?:at|in|on|by|near|during|for) )?@(\d+)")
_TIME_BEFORE = pattern(r"@(\d+)(?:: | \(| = )(?:value:? )?$")
_OF_ANOTHER_TIME = any_word(
    r"""either side|neighbou?r\w*|surrounding|previous|next|from|than|compared|against|versus|vs|instead|usual|normal|
    expected"""
)
_TAKEN = pattern(
    r"\b(?:reach\w*|hits?|hitting|touch\w*|(?:value|reading)s? (?:of|is|was)|to|(?<!out )at|from)(?: only| just)? $"
)
_SMOOTHED = any_word(r"level|line|fit\w*|smooth\w*|averages|means|baseline|trend")
_ALWAYS = any_word(
    r"always|(?<!almost )(?<!nearly )(?:all|every) \S+ (?:\S+ )?(?:is|are|lie|fall)|throughout|whole time"
)
_OF_A_SIZE = pattern(
    r"""nois|swing|fluctuat|var[yi]|differ|gap|chang|spread|span|cover|jitter|scatter|gives|worth|size|large|ward|
    works out|amplitude|range of"""
)
# A comparison with something that the words do not pin down.
_AGAINST_SOMETHING = pattern(r"""
    (?:(?: \w+){0,3}? (?:than|above|below))? (?:the|its|that|those|any) (?!(?:\w+ )?[@&])
    (?!(?:\S+ )?(?:mean|average|median|trend|first|start|begin|earl|level\W*$|lowest|highest|min|max|nois))
""")
_HOW_MANY = pattern(r" (?:of them )?(?:is|are|were|lie) #")
_FEW = any_word(r"(only once)|seldom|rarely|(?:only a|very) few|handful")
_DENIED = pattern(r"(?:\bnot?|n't|\bnever|than) (?:\w+ ){0,3}$")
_AN_ASIDE = pattern(r"with (?:\w+ ){0,2}#\d+(?: \w+)?\W*")
_CROSSES = pattern(r"\b(?:cross|pass|turn)|first\b.*\b(?:above|below|exce)")
_BUT_ONE = any_word(r"other|else|(?:apart|aside) from|except|excluding|otherwise")
_MOSTLY = any_word(r"most|mostly|usually|typically|generally")
_OF_CRESTS = any_word(r"peaks?|troughs?|cycles?|highs|lows|maxima|minima")
_STAYS = any_word(r"stays?|stayed|remains?|remained")


def value_claims(clause: Clause, cues: Sequence[Cue]) -> Iterator[Claim]:
    """Each number is judged by the most exact thing that its words say of it."""
    marks = {
        int(mark[1]): mark
        for mark in MARK.finditer(clause.text)
        if not (clause.figure(mark) in clause.settled or clause.supposes(mark.start()) or _is_a_setting(clause, mark))
    }
    paired: set[int] = set()
    for pair in _PAIR.finditer(clause.text) if len(marks) > 1 else ():
        indices = {int(pair["first"]), int(pair["last"])}
        if all(index in marks and _is_level(clause, marks[index]) for index in indices):
            paired |= indices
            if (holds := _pair_holds(clause, pair, cues)) is not None:
                yield clause.claim("number", holds)
    for cue in cues:
        is_half_a_range = cue.figure in paired and not clause.text.startswith((" of #", " at #", " #"), cue.end)
        if cue.figure not in marks or is_half_a_range or (cue.name == "range" and paired):
            continue
        mark = marks[cue.figure]
        if not is_distance(clause, mark) and not (clause.figure(mark).bound and clause.negates(mark.start())):
            verdicts = [statistic_holds(cue, clause.figure(mark), t, clause) for t in clause.subjects(mark.start())]
            if None not in verdicts:
                del marks[cue.figure]
                yield clause.claim("number", any(verdicts))
    for index, mark in marks.items():
        verdicts = [_is_explained(clause, mark, track, index in paired) for track in clause.subjects(mark.start())]
        if any(verdicts) or None not in verdicts:
            yield clause.claim("number", any(verdicts))


def _is_a_setting(clause: Clause, mark: re.Match[str]) -> bool:
    before, figure = clause.before + clause.text[: mark.start()], clause.figure(mark)
    is_a_score = abs(figure.value) <= 10 and figure.kind == "value" and _SCORE.search(before[-100:])
    return bool(is_a_score or _SETTING_BEFORE.search(before[-80:]) or _SETTING_AFTER.match(clause.text, mark.end()))


def _is_level(clause: Clause, mark: re.Match[str]) -> bool:
    """Whether a number is meant as a value that the series takes."""
    kind = clause.figure(mark).kind
    is_in_percent = kind == "percent" and any(track.is_in_percent for track in clause.subjects(mark.start()))
    return (kind == "value" or is_in_percent) and not is_size(clause, mark)


def _pair_holds(clause: Clause, pair: re.Match[str], cues: Sequence[Cue]) -> bool | None:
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
    if _OF_THE_VALUES.search(lead) and (share := clause.figures_in(lead)[-1:]) and share[0].kind == "percent":
        return any(
            abs(np.mean((t.seen >= low.amount) & (t.seen <= high.amount)) - share[0].value / 100) <= 0.15
            for t in tracks
        )
    is_whole = _WHOLE_RANGE.search(clause.previous + clause.before if re.fullmatch(r"(?:and )?&\d+ ", lead) else lead)
    if _TYPICAL.search(clause.before + lead) or (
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


def _is_explained(clause: Clause, mark: re.Match[str], track: Track, paired: bool) -> bool | None:
    """For a number that no word names as a statistic. None for one that says nothing of the series."""
    figure, before, after = clause.figure(mark), clause.text[: mark.start()], clause.text[mark.end() :]
    if (abs(figure.value) in clause.evidence.given_numbers and not paired) or before.endswith(("every ", "per ")):
        return None
    if is_its_rate(clause, mark, track):
        return True
    is_in_points = figure.noun == "point" and "long" not in after and (track.is_in_percent or is_size(clause, mark))
    if figure.kind == "duration":  # but "points" are a unit of change too
        is_a_size = is_in_points and (figure.sizes(track.range) or size_holds(clause, mark, track))
        holds = is_a_size or duration_holds(clause, mark, track)
        return bool(holds) if is_in_points else holds
    if figure.kind == "ratio" and track.period and figure.loosely().sizes(track.length / track.period):
        return True
    if figure.kind == "percent" and _OF_THE_VALUES.match(after):
        return None  # judged with the level that it speaks of
    if _CHANNELS.match(after):
        return figure.value <= len(clause.evidence.tracks)
    if not _is_level(clause, mark):
        is_misread = (
            figure.kind == "value"
            and not clause.moves
            and _is_exactly(figure, np.append(track.landmarks, track.measures))
        )
        is_open = _AGAINST_SOMETHING.match(after) and (figure.kind != "value" or abs(figure.amount) <= track.range)
        holds = is_misread or size_holds(clause, mark, track)
        return holds or (None if is_open or _DENIED.search(before) else holds)
    is_counted = _COUNTED.match(after) or before.endswith(("the ", "these ", " in ", "into "))
    is_elliptic = re.match(r"(?: (?:to|or) #\d+)? to [a-z]", after)  # "and seven to fall"
    if (is_counted or is_elliptic) and figure.value in range(_LARGEST_COUNT + 1) and figure.kind == "value":
        return None
    if _HOW_MANY.match(after) and (level := clause.figures_in(after)[0]).bound:  # "30 are above 1,000"
        return figure.sizes(int(np.sum(level.bound * (track.seen - level.amount) > 0))) or (
            None if clause.is_partial else False
        )
    if figure.bound:
        return _bound_holds(clause, figure, track, mark.start())
    return None if _DENIED.search(before) else _level_holds(clause, mark, track, paired)


def _level_holds(clause: Clause, mark: re.Match[str], track: Track, paired: bool) -> bool | None:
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
        return is_outside and _is_exactly(figure, track.measures)
    # The words may have been misread, so that it is a size.
    is_a_sum = (is_outside or not is_taken) and _OF_A_SIZE.search(
        clause.sentence[: len(clause.before) + mark.end() + 16]
    )
    if _is_exactly(figure, track.measures) or (is_a_sum and size_holds(clause, mark, track)):
        return True
    is_rough = not is_taken and (figure.hedged or figure.value in range(25))
    if is_rough and (figure.value == 0 or any(figure.sizes(size, 0.06) for size in track.measures)):
        return True
    return None if is_a_sum and is_outside and not is_taken and 0 < figure.amount <= track.range else False


def _is_exactly(figure: Figure, truths: Floats) -> bool:
    """A match to two digits or more is no accident, even where the words seem to say that it is something else."""
    distance = np.abs(np.abs(truths) - abs(figure.amount)).min() / figure.factors[0]
    return bool(distance <= 0.6 * figure.last_digit and abs(figure.value) >= 10 * figure.last_digit)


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
    return (is_precise or "@" not in clause.sentence) and _is_exactly(figure, track.seen)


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


def _bound_holds(clause: Clause, figure: Figure, track: Track, at: int) -> bool | None:
    """A series that is "never above 200" has no such value, and one that "rises above 200" has one."""
    moments = [moment for _, moment in clause.times] or clause.earlier_times[-1:]
    steps = moments[0].exact if len(moments) == 1 and moments[0].kind != "unknown" else None
    but_one = _BUT_ONE.search(clause.before + clause.text)
    steps = None if but_one else steps
    is_whole = but_one or not (clause.is_partial or _TYPICAL.search(clause.sentence) or (moments and steps is None))
    beyond = figure.bound * (track.within(steps) - figure.amount)
    slack = 0.01 * track.range
    if not len(beyond):
        return None
    if clause.negates(at):
        return bool(np.sum(beyond > slack) <= bool(but_one)) if is_whole else None
    shares = [one.value / 100 for one in clause.figures_in(clause.text[:at]) if one.kind == "percent"]
    if shares and _OF_THE_VALUES.search(clause.text) and not PARTIAL.search(clause.text):
        return bool(np.mean(beyond >= -slack) >= shares[-1] - 0.12 and np.mean(beyond > slack) <= shares[-1] + 0.12)
    if few := _FEW.search(clause.text[:at]):
        return bool(np.sum(beyond > slack) <= (1 if few[1] else 0.25 * len(beyond)) or not is_whole)
    if _MOSTLY.search(clause.text[:at]) and not clause.is_partial and not _OF_CRESTS.search(clause.text):
        return bool(np.mean(beyond >= -slack) >= 0.5)
    if is_whole and _ALWAYS.search(clause.text):
        return bool(np.sum(beyond < -slack) <= bool(but_one))
    if is_whole and _STAYS.search(clause.text[:at]):
        return bool(np.mean(beyond >= -slack) >= 0.9)
    if steps is not None and re.search(r"\b(?:is|are|was|were) #\d+ (?:for|during|in) (?:\w+ )?@", clause.text):
        return bool(np.mean(beyond >= -slack) >= 0.6)
    near = track.within(moments[0].steps) if steps is not None else track.seen
    if steps is not None and moments[0].kind == "point" and _CROSSES.search(clause.words):
        return bool(near.min() - slack <= figure.amount <= near.max() + slack)
    return bool(np.any(figure.bound * (near - figure.amount) >= -slack))
