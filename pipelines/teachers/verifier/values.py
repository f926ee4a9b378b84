"""Claims about values: statistics, extremes, levels and ranges."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.changes import change_holds, is_change
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.cues import Cue
from tsllm.pipelines.teachers.verifier.evidence import Track
from tsllm.pipelines.teachers.verifier.figures import Figure
from tsllm.pipelines.teachers.verifier.moments import Moment, widened
from tsllm.pipelines.teachers.verifier.patterns import FALLING, LOCAL, PARTIAL, RISING, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import MARK, Clause
from tsllm.pipelines.teachers.verifier.statistics import notable_values, statistic_holds

_LARGEST_COUNT = 12  # a whole number up to this is more often a count than a value

_FILLER = r"(?:(?:an?|the|its) (?:[\w-]+ ){1,3}(?:of|at) )?"
_UNIT = r"(?: (?!to\b|and\b)[a-z/]+){0,2}?"
_PAIR = pattern(rf"""
    (?:\b(?P<word>from|between|within) {_FILLER}|(?P<bracket>\[))?#(?P<first>\d+){_UNIT}
    (?: \(?(?:at|in|on|by|near|during)? ?@\d+\)?)?,? (?:(?:up |down |back )?to |(?(word)and |(?(bracket)|(?!))))
    {_FILLER}#(?P<last>\d+)
""")
_MOVE = pattern(rf"\b(?:({RISING})|{FALLING})\b")
_WHOLE_RANGE = any_word(r"rang(?:e|es|ed|ing)|spans?|spanning|bounded|vary|varies|varied|varying|extends?|runs?|all")
_KEEPS_WITHIN = any_word(r"(?:stay|remain|lie|fall|fluctuat|oscillat|swing|mov|cycl|sit|confin)\w*|is|are")
_TYPICAL = any_word(r"""
    most\w*|typical\w*|usual\w*|general\w*|normal\w*|main\w*|often|half|bulk|majority|core|middle|central|quartiles?|
    interquartile|iqr|many|some|baseline|largely|thirds|#\d+ of
""")
# Other things that have a size, of which the series says nothing or not enough.
_OTHER_QUANTITY = pattern(rf"""
    (?:\b(?:\w*correlat\w+|acf|coefficient|cv|ratio|factor|scores?|z|p|r|r2|r²|skew\w*|kurtosis|lags?|orders?|arima|
    sarima|ar|frequency|probabilit\w+|confidence|percentiles?|errors?|rmse|mae|alpha|times|fold|sigma|sum|cumulative|
    periodicity|seasonality|missing|age|aged|mad|residuals?|noise|differences?|deviations?|means|f)\b
    (?:(?!\b(?:{RISING}|{FALLING}|reach\w*|rang\w+|values?)\b)[^#]){{0,32}}|
    \b(?:window|total|periods?|cycles?|length|count|observations|points|n|s|m|gaps?|outliers|anomalies|index|indices|
    steps|positions|class|label|scale|remaining|other|last|first|next|top|series|channel|sensor|
    (?:adds?|adding) up to|sums? to|(?:divided|multiplied) by)(?: length| size)?(?: of| is| are|:| ?=)? ?)
    (?:#\d+(?:,|,? and|,? or| to) ?)*$
""")
_COUNTED = pattern(r"""
    -[a-z]| ?x\b| (?:of|out of|such|other|times|standard|std|sd|sigma|\u03c3|missing|percentage|are|were|lie|
    divided|on (?:either|each) side|
    (?:\w+ )?(?:cycle|peak|trough|spike|dip|drop|outlier|anomalie|gap|phase|regime|segment|channel|serie|pattern|
    value|point|occasion|event|oscillation|wave|order|lag|episode|maxim|minim)[sa])\b
""")
_TIME_AFTER = pattern(rf"{_UNIT},? \(?(?:(?:at|in|on|by|near|during|for) )?@(\d+)")
_TIME_BEFORE = pattern(r"@(\d+)(?:: | \(| = )(?:value:? )?$")
_OF_ANOTHER_TIME = any_word(r"from|than|compared|against|versus|vs|instead|usual|normal|expected")
_OF_A_SCORE = any_word(r"\w*correlat\w+|acf|kurtosis|skewness|ratio|coefficient|p-value|statistic")
_TAKEN = pattern(r"\b(?:reach\w*|hits?|hitting|touch\w*|(?:value|reading)s? (?:of|is|was)|\w+(?:s|ed|ing) to) $")
_SMOOTHED = any_word(r"level|line|fit\w*|smooth\w*|averages|means|baseline|trend")
_ALWAYS = any_word(
    r"always|(?<!almost )(?<!nearly )(?:all|every) \w+ (?:\w+ )?(?:is|are|lie|fall)|throughout|whole time"
)
_STAYS = any_word(r"stays?|stayed|remains?|remained")
_SHARES = {"a quarter": (0.15, 0.35), "a third": (0.23, 0.43), "half": (0.38, 0.62), "most": (0.5, 1.0)}
_SHARE = pattern(
    rf"^(?:about |roughly |around )?({'|'.join(_SHARES)}) (?:of )?(?:the |all )?\w+ (?:are|were|lie|fall)"
)


def value_claims(clause: Clause, cues: Sequence[Cue]) -> Iterator[Claim]:
    """Each number is judged by the most exact thing that its words say of it."""
    marks = {
        int(mark[1]): mark
        for mark in MARK.finditer(clause.text)
        if clause.figure(mark).kind != "duration" and not clause.supposes(mark.start())
    }
    paired: set[int] = set()
    for pair in _PAIR.finditer(clause.text) if len(marks) > 1 else ():
        indices = {int(pair["first"]), int(pair["last"])}
        paired |= indices
        if not all(index in marks and _is_level(clause, marks[index]) for index in indices):
            marks = {index: mark for index, mark in marks.items() if index not in indices}
        elif (claim := _pair_claim(clause, pair, cues)) is not None:
            yield claim
    for cue in cues:
        is_half_a_range = cue.figure in paired and not clause.text.startswith((" of #", " at #", " #"), cue.end)
        if cue.name == "mean" and len(paired) == len(clause.times) == 2 and paired <= marks.keys():
            for mark in map(marks.pop, sorted(paired)):  # the means of two stretches
                tracks = clause.subjects(mark.start())
                means = (statistic_holds(cue, clause.figure(mark), track, clause) for track in tracks)
                yield clause.claim("number", any(holds is not False for holds in means))
        if cue.figure is None or cue.figure not in marks or is_half_a_range or (cue.name == "range" and paired):
            continue
        mark = marks.pop(cue.figure)
        figure = clause.figure(mark)
        verdicts = [statistic_holds(cue, figure, track, clause) for track in clause.subjects(mark.start())]
        if None not in verdicts:
            yield clause.claim("number", any(verdicts) != (clause.negates(mark.start()) and bool(figure.bound)))
    for index, mark in marks.items():
        if (holds := _lone_figure_holds(clause, mark, index in paired)) is not None:
            yield clause.claim("number", holds)


def _is_of_something_else(clause: Clause, mark: re.Match[str]) -> bool:
    return bool(_COUNTED.match(clause.text, mark.end()) or _OTHER_QUANTITY.search(clause.text[: mark.start()]))


def _is_level(clause: Clause, mark: re.Match[str]) -> bool:
    """Whether a number is meant as a value that the series takes."""
    kind = clause.figure(mark).kind
    if kind == "spread" or (kind == "percent" and not any(t.is_in_percent for t in clause.subjects(mark.start()))):
        return False
    return not (is_change(clause, mark) or _is_of_something_else(clause, mark))


def _pair_claim(clause: Clause, pair: re.Match[str], cues: Sequence[Cue]) -> Claim | None:
    first, last = clause.figures[int(pair["first"])], clause.figures[int(pair["last"])]
    lead, tracks = clause.text[: pair.start()], clause.subjects(pair.start("first") - 1)
    if any(cue.name not in ("range", "start", "end", "centre") and cue.end <= pair.start() for cue in cues):
        return None  # of peaks, or of a mean
    is_partial = bool(clause.times or clause.earlier_times or PARTIAL.search(clause.heading + clause.sentence))
    moves = list(_MOVE.finditer(lead))
    if moves and pair["word"] == "from":
        if (first.value * first.factors[0] < last.value * last.factors[0]) != bool(moves[-1][1]):
            return clause.claim("direction", False)
        if is_partial or LOCAL.search(clause.sentence):
            return None
        return clause.claim("number", any(_goes(track, first.loosely(), last.loosely()) for track in tracks))
    low, high = sorted((first, last), key=lambda figure: figure.value * figure.factors[0])
    if is_partial:
        return None
    if _TYPICAL.search(clause.before + lead):
        return clause.claim("number", any(_share_between(track, low, high) >= 0.35 for track in tracks))
    if _WHOLE_RANGE.search(lead):
        spans = (low.names(t.low, t.range, 0.08) and high.names(t.high, t.range, 0.08) for t in tracks)
        return clause.claim("number", any(spans))
    if _KEEPS_WITHIN.search(lead) and pair["word"] in ("between", "within"):
        return clause.claim("number", any(_share_between(track, low, high) >= 0.8 for track in tracks))
    return None


def _share_between(track: Track, low: Figure, high: Figure) -> float:
    least = (low.value - low.loosely().slack(track.range / low.factors[0])) * low.factors[0]
    most = (high.value + high.loosely().slack(track.range / high.factors[0])) * high.factors[0]
    return float(np.mean((track.seen >= least) & (track.seen <= most)))


def _goes(track: Track, first: Figure, last: Figure) -> bool:
    """With no time named, a series goes from one end to the other, between its extremes, or over a shift."""
    shifts = [shift["at"] for shift in track.facts.get("level_shifts", ())] or [int(np.abs(track.shifts).argmax())]
    levels = [part.mean() for part in np.split(track.filled, shifts) if len(part)]

    def is_landmark(figure: Figure, end: bool) -> bool:
        return figure.is_among(np.append(track.edge(end), [track.low, track.high, *levels]), track.range)

    return is_landmark(first, False) and is_landmark(last, True)


def _lone_figure_holds(clause: Clause, mark: re.Match[str], paired: bool) -> bool | None:
    figure, tracks = clause.figure(mark), clause.subjects(mark.start())
    if _is_of_something_else(clause, mark) or (abs(figure.value) in clause.evidence.given_numbers and not paired):
        return None
    if abs(figure.value) <= 5 and _OF_A_SCORE.search(clause.before + clause.text[: mark.start()]):
        return None
    if (
        figure.kind == "spread"
        and re.search(r"\b(?:mean|average)", clause.sentence)
        and not PARTIAL.search(clause.sentence)
    ):
        sizes = [
            size for t in tracks for size in (t.seen.std(), 2 * t.seen.std(), t.range / 2, *np.divide(t.swings, 2))
        ]
        return any(figure.loosely().sizes(size, 0.15) for size in sizes)
    if is_change(clause, mark):
        verdicts = [change_holds(clause, mark, track) for track in tracks]
        return None if None in verdicts else any(verdicts)
    if not _is_level(clause, mark):
        return None
    if figure.bound:
        return _bound_holds(clause, figure, tracks, mark.start())
    moment = _moment_of(clause, mark, paired)
    if clause.negates(mark.start()) or (moment is not None and not moment.steps.any()):
        return None  # a value after the end is a forecast
    if any(_level_holds(figure, track, moment, paired) for track in tracks):
        return True
    # Unless the series is said to take it, a number among the values may be a level that was worked out.
    is_taken = moment is not None or _TAKEN.search(clause.text[: mark.start()])
    if _SMOOTHED.search(clause.sentence[: len(clause.before) + mark.start()]) or not is_taken:
        steps = None if moment is None else widened(moment.steps, (moment.kind == "point") * len(moment.steps) // 10)
        near = [values for track in tracks if len(values := track.within(steps))]
        if any(figure.loosely().fits(values.min(), values.max(), np.ptp(values)) for values in near):
            return None
    return None if moment is None and figure.value in range(_LARGEST_COUNT + 1) else False


def _moment_of(clause: Clause, mark: re.Match[str], paired: bool) -> Moment | None:
    """The time to which a number belongs."""
    text, before = clause.text, clause.text[: mark.start()]
    attached = _TIME_AFTER.match(text, mark.end()) or _TIME_BEFORE.search(before)
    if attached and not (paired and len(clause.times) == 1 and clause.moments[int(attached[1])].exact.sum() < 2):
        return clause.moments[int(attached[1])]
    if len(clause.times) != 1 or _OF_ANOTHER_TIME.search(before):
        return None
    moment = clause.times[0][1]
    values = [other for other in MARK.finditer(text) if clause.figure(other).kind != "duration"]
    return moment if moment.kind == "stretch" or len(values) == 1 else None


def _level_holds(figure: Figure, track: Track, moment: Moment | None, paired: bool) -> bool:
    soft = figure.loosely() if figure.is_round else figure
    if moment is None or moment.kind == "unknown":
        if paired and figure.is_round:  # the ends of a range need not be values
            return soft.fits(track.low, track.high, track.range, 0.1)
        return soft.is_among(track.seen, track.range) or soft.is_among(np.array(notable_values(track)), track.range)
    values = track.within(moment.steps)
    return bool(len(values)) and soft.is_among(
        np.append(values, values.mean() if len(values) > 3 else []), track.range
    )


def _bound_holds(clause: Clause, figure: Figure, tracks: Sequence[Track], at: int) -> bool | None:
    """A series that is "never above 200" has no such value, and one that "rises above 200" has one."""
    is_vague = clause.earlier_times or PARTIAL.search(clause.sentence) or _TYPICAL.search(clause.sentence)
    steps = clause.times[0][1].exact if len(clause.times) == 1 and clause.times[0][1].kind == "stretch" else None
    is_whole, negated = not is_vague and (steps is not None or not clause.times), clause.negates(at)
    if negated and not is_whole:
        return None
    share = _SHARE.search(clause.text[:at])

    def holds(track: Track) -> bool:
        beyond = figure.bound * (track.within(steps if is_whole else None) - figure.value * figure.factors[0])
        slack = 0.01 * track.range
        if negated:
            return not np.any(beyond > slack)
        if share and not clause.times and not PARTIAL.search(clause.sentence):
            least, most = _SHARES[share[1]]
            return bool(np.mean(beyond >= -slack) >= least and np.mean(beyond > slack) <= most)
        if is_whole and _ALWAYS.search(clause.text):
            return bool(np.all(beyond >= -slack))
        if is_whole and _STAYS.search(clause.text[:at]):
            return bool(np.mean(beyond >= -slack) >= 0.9)
        return bool(np.any(beyond >= -slack))

    return any(map(holds, tracks))
