"""Claims about values: statistics, extremes, levels, ranges and changes."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.cues import FALLING, LOCAL, RISING, Cue, cues_of
from tsllm.pipelines.teachers.verifier.evidence import Track
from tsllm.pipelines.teachers.verifier.figures import NUMBER, Figure, steps_in
from tsllm.pipelines.teachers.verifier.moments import Moment
from tsllm.pipelines.teachers.verifier.reading import Clause
from tsllm.pipelines.teachers.verifier.statistics import notable_values, statistic_holds

_MARK = re.compile(r"#(\d+)")
_AT = r"(?: \(?(?:at|in|on|by|near|during)? ?@\d+\)?)?"
_FILLER = r"(?:(?:an?|the|its) (?:\w+ ){1,2}(?:of|at) )?"
_PAIR = re.compile(
    rf"(?:\b(?P<word>from|between) {_FILLER}|\[)?#(?P<first>\d+)(?: (?!to|and)[a-z/]+){{0,2}}?{_AT},? "
    rf"(?:(?:up |down |back )?to |(?(word)and |(?!))|(?=#\d+\])){_FILLER}#(?P<last>\d+)"
)
_WHOLE_RANGE = re.compile(r"\b(?:rang(?:e|es|ed|ing)|spans?|spanning|bounded|vary|varies|varying|extends?)\b")
_TYPICAL = re.compile(
    r"\b(?:most\w*|typical\w*|usual\w*|general\w*|normal\w*|main\w*|often|half|bulk|majority|core|middle|central|"
    r"quartiles?|interquartile|iqr|many|some|baseline|largely)\b|#\d+ of"
)
# Other things that have a size, of which the series says nothing or not enough.
_OTHER_QUANTITY = re.compile(
    r"\b(?:\w*correlat\w+|acf|coefficient|cv|ratio|factor|scores?|z|p|r|r2|r²|skew\w*|kurtosis|lags?|orders?|arima|"
    r"sarima|frequency|probabilit\w+|confidence|percentiles?|window|errors?|rmse|mae|alpha|times|fold|sigma|sum|total|"
    r"cumulative|periods?|periodicity|seasonality|cycles?|length|count|number|observations|points|n|missing|gaps?|"
    r"outliers|anomalies|age|aged|index|indices|steps|positions|class|label|scale|mad|residuals?|noise|"
    r"differences?|deviations?)\b[^#]{0,32}(?:#\d+(?:,|,? and|,? or| to) )*$"
)
_COUNTED = re.compile(
    r"(?:-[a-z]| ?x\b| (?:of|out of|or|such|more|other|times|standard|std|sd|sigma|σ|missing|percentage|"
    r"(?:\w+ )?(?:cycle|peak|trough|spike|dip|drop|outlier|anomalie|gap|phase|regime|segment|channel|serie|pattern|"
    r"value|point|occasion|event|oscillation|wave|order|lag|episode|maxim|minim)[sa]?)\b)"
)
_CHANGE_BEFORE = re.compile(
    rf"\b(?:by|(?:{RISING}|{FALLING}|changes?|swings?|shifts?|steps?|gap|difference|fluctuations?|variations?)"
    r"(?: \w+)? of|up|down|gain(?:s|ed|ing)?|los(?:es?|t|ing)|add(?:s|ed|ing)?|shed(?:s|ding)?|rose|fell|grew|within|"
    r"(?:swing|change|difference|size|magnitude|height|depth)\b[^#]*(?:is|of|:)|rises?|falls?|drops?|grows?) $"
)
_CHANGE_AFTER = re.compile(
    rf" (?:\w+ )?(?:higher|lower|above|below|more|less|apart|from (?!#|@))|\s(?:{RISING}|{FALLING})\b"
)
_PER_STEP = re.compile(
    r"(?: [a-z]+)? ?(?:per|a|an|each|every|/) ?(?:time ?)?(step|point|observation|second|minute|hour|day|week|month|quarter|year|decade)\b"
)
_ALWAYS = re.compile(r"\b(?:always|all (?:the )?\w+|every|entirely|throughout|stays?|remains?)\b")


def value_claims(clause: Clause) -> Iterator[Claim]:
    """Each number is judged by the most exact thing that its words say of it."""
    places = {int(found[1]): found for found in _MARK.finditer(clause.text)}
    open_ = {
        i for i, found in places.items() if clause.figures[i].kind != "duration" and not clause.supposes(found.start())
    }
    cues = cues_of(clause)
    for pair in _PAIR.finditer(clause.text):
        indices = {int(pair["first"]), int(pair["last"])}
        if not indices <= open_ or not all(_is_level(clause, places[index]) for index in indices):
            open_ -= indices
        elif (claim := _pair_claim(clause, pair, cues)) is not None:
            yield claim
    paired = {int(index) for pair in _PAIR.finditer(clause.text) for index in (pair["first"], pair["last"])}
    for cue in cues:
        if cue.figure not in open_ or (
            cue.figure in paired and not clause.text[cue.end :].startswith((" of #", " at #"))
        ):
            continue
        assert cue.figure is not None
        open_.remove(cue.figure)
        figure, at = clause.figures[cue.figure], places[cue.figure].start()
        verdicts = [statistic_holds(cue, figure, track, clause) for track in clause.subjects(at)]
        if None not in verdicts:
            yield clause.claim("number", any(verdicts) != (clause.negates(at) and bool(figure.bound)))
    for index in sorted(open_):
        if (holds := _lone_figure_holds(clause, places[index], index in paired)) is not None:
            yield clause.claim("number", holds)


def _is_level(clause: Clause, place: re.Match[str]) -> bool:
    """Whether a number is meant as a value that the series takes."""
    figure, before, after = clause.figures[int(place[1])], clause.text[: place.start()], clause.text[place.end() :]
    if figure.kind == "percent" and not any(t.unit in ("%", "percent") for t in clause.subjects(place.start())):
        return False
    is_change = _CHANGE_BEFORE.search(re.sub(r"#\d+ to $", "", before)) or _CHANGE_AFTER.match(after)
    return figure.kind != "spread" and not (is_change or _OTHER_QUANTITY.search(before) or _COUNTED.match(after))


def _pair_claim(clause: Clause, pair: re.Match[str], cues: Sequence[Cue]) -> Claim | None:
    first, last = clause.figures[int(pair["first"])], clause.figures[int(pair["last"])]
    lead, tracks = clause.text[: pair.start()], clause.subjects(pair.start())
    if any(cue.name not in ("range", "start", "end") and cue.end <= pair.start() for cue in cues):
        return None  # of peaks or of a mean
    moves = re.findall(rf"\b(?:({RISING})|({FALLING}))\b", lead)
    if moves and pair["word"] == "from":
        if (first.value * first.factors[0] < last.value * last.factors[0]) != bool(moves[-1][0]):
            return clause.claim("direction", False)
        if clause.times or clause.earlier_times or LOCAL.search(clause.sentence):
            return None
        return clause.claim("number", any(_goes(track, first.loosely(), last.loosely()) for track in tracks))
    if clause.times or clause.earlier_times or LOCAL.search(clause.sentence) or _TYPICAL.search(clause.before + lead):
        return None
    if _WHOLE_RANGE.search(lead):
        low, high = sorted((first, last), key=lambda figure: figure.value)
        return clause.claim(
            "number", any(low.names(t.low, t.range, 0.08) and high.names(t.high, t.range, 0.08) for t in tracks)
        )
    return None


def _goes(track: Track, first: Figure, last: Figure) -> bool:
    """With no time named, a series goes from one end to the other, or between its extremes."""

    def is_landmark(figure: Figure, end: bool) -> bool:
        edge, extremes = track.edge(end), (track.low, track.high)
        return figure.fits(edge.min(), edge.max(), track.range) or any(figure.names(v, track.range) for v in extremes)

    return is_landmark(first, False) and is_landmark(last, True)


def _lone_figure_holds(clause: Clause, place: re.Match[str], paired: bool) -> bool | None:
    figure, tracks = clause.figures[int(place[1])], clause.subjects(place.start())
    before, after = clause.text[: place.start()], clause.text[place.end() :]
    stated = {float(number.replace(",", "")) for number in re.findall(NUMBER, clause.evidence.given)}
    if _COUNTED.match(after) or _OTHER_QUANTITY.search(before) or (abs(figure.value) in stated and not paired):
        return None
    if _CHANGE_BEFORE.search(before) or _CHANGE_AFTER.match(after):
        verdicts = [_change_holds(clause, figure, track, after) for track in tracks]
        return None if None in verdicts else any(verdicts)
    if not _is_level(clause, place):
        return None
    if figure.bound:
        return _bound_holds(clause, figure, tracks, place.start())
    if clause.negates(place.start()):
        return None
    moment = _moment_of(clause, place, paired)
    if moment is not None and not moment.steps.any():
        return None  # a value after the end is a forecast
    if any(_level_holds(figure, track, moment, paired) for track in tracks):
        return True
    if moment is None and figure.value.is_integer() and abs(figure.value) <= 12:
        return None  # probably a count
    return False


def _moment_of(clause: Clause, place: re.Match[str], paired: bool) -> Moment | None:
    """The time to which a number belongs."""
    text, lone = clause.text, len(_MARK.findall(clause.text)) == 1
    attached = re.match(
        r"(?: (?!to|and)[a-z/]+){0,2}?,? \(?(?:(?:at|in|on|by|near|during) )?@(\d+)", text[place.end() :]
    )
    attached = attached or re.search(r"@(\d+)(?:: | \(| = )(?:value:? )?$", text[: place.start()])
    if attached and not (paired and len(clause.times) == 1 and " between " in text):
        return clause.moments[int(attached[1])]
    if (
        len(clause.times) == 1
        and (lone or clause.times[0][1].kind == "stretch")
        and not re.search(r"\b(?:from|than)\b", text[: place.start()][-12:])
    ):
        return clause.times[0][1]
    return None


def _level_holds(figure: Figure, track: Track, moment: Moment | None, paired: bool) -> bool:
    soft = figure.loosely() if figure.is_round else figure
    if moment is None or moment.kind == "unknown":
        nearest = [track.seen[np.abs(track.seen - soft.value * factor).argmin()] for factor in soft.factors]
        is_inside = figure.is_round and soft.fits(track.low, track.high, track.range)
        return is_inside or any(soft.names(value, track.range) for value in [*nearest, *notable_values(track)])
    values = track.within(moment.steps)
    if not len(values):
        return False
    if moment.kind == "point" and not figure.is_round and len(values) <= 3:
        return any(figure.names(value, track.range) for value in values)
    return soft.fits(values.min(), values.max(), track.range)


def _bound_holds(clause: Clause, figure: Figure, tracks: Sequence[Track], at: int) -> bool | None:
    """ "Never above 200" speaks of all values, and "rises above 200" of one."""
    is_local = bool(clause.earlier_times or LOCAL.search(clause.sentence) or _TYPICAL.search(clause.sentence))
    steps = clause.times[0][1].exact if len(clause.times) == 1 and clause.times[0][1].kind == "stretch" else None
    is_whole = not is_local and (steps is not None or not clause.times)
    negated = clause.negates(at)
    if negated and not is_whole:
        return None

    def holds(track: Track) -> bool:
        values = track.within(steps if is_whole else None)
        if not len(values):
            return True
        beyond = figure.bound * (values - figure.value * figure.factors[0])
        slack = 0.01 * track.range
        if negated:
            return bool(beyond.max() <= slack)
        if is_whole and _ALWAYS.search(clause.text[:at]):
            return bool(np.mean(beyond >= -slack) >= 0.9)
        return bool(beyond.max() >= -slack)

    return any(map(holds, tracks))


def _change_holds(clause: Clause, figure: Figure, track: Track, after: str) -> bool | None:
    is_local = bool(clause.times or clause.earlier_times or LOCAL.search(clause.sentence))
    if rate := _PER_STEP.match(after):
        steps = steps_in(rate[1], clause.evidence)
        if is_local or steps is None or figure.kind == "percent" or abs(track.drift) < 1.5:
            return None
        slopes = (track.slope, (track.seen[-1] - track.seen[0]) / max(track.length - 1, 1))
        return any(figure.loosely().sizes(slope * steps, 0.25) for slope in slopes)
    if figure.kind != "percent":
        return bool(figure.bound) or abs(figure.value) * figure.factors[0] <= 1.1 * track.range + figure.slack(0)
    half = len(track.seen) // 2
    line = track.seen.mean() + track.slope * track.length / 2 * np.array([-1, 1])
    ends = [(track.seen[0], track.seen[-1]), (track.edge(False).mean(), track.edge(True).mean()), tuple(line)]
    ends += [(track.seen[:half].mean(), track.seen[half:].mean()), (track.low, track.high), (track.high, track.low)]
    stated = [clause.figures[int(index)] for index in _MARK.findall(clause.sentence)]
    ends += permutations([one.value for one in stated if one is not figure and one.kind != "duration"], 2)
    if any(figure.loosely().sizes(100 * (last - first) / first, 0.15) for first, last in ends if first):
        return True
    is_plain = (
        not is_local and track.unit not in ("%", "percent") and not re.search(r"\b(?:than|above|below)\b", after)
    )
    return False if is_plain else None
