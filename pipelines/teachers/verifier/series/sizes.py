"""Numbers that give a size: a change, a swing or the noise, in the series' units, in per cent or as a ratio."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise, permutations

import numpy as np

from tsllm.pipelines.teachers.verifier.measures import quantile, slope_of
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.figures import Figure
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import HIGHER, LOCAL, LOWER, OR_ANOTHER

Pair = tuple[float, float]  # every size is the way from one level to another

_KIND = any_word(r"""
    (?P<noise>nois[ey]|noisier|jitter\w*|scatter\w*|residuals?|wobbl\w+|wiggl\w+|random\w*|errors?|
        (?<!standard )deviations)|
    (?P<step>(?P<unit>\w+)[- ](?:to|on)[- ](?:the )?(?:(?P=unit)|next)|consecutive|successive|
        neighbou?r\w* (?:\w+ )?differ|differences|changes(?! by))|
    (?P<swing>swing\w*|cycles?|amplitudes?|rhythm|oscillat\w+|fluctuat\w+|season\w*|waves?|ripples?|var(?:y|ies|ia\w+)|
        either side|(?:daily|weekly) pattern|cv|spread|range|deviation|within)
""")
# The words before and after a number that make it a size, and no level.
_BEFORE = pattern(r"""
    \b(?:by(?: up to| as much as)?|up|down|adding|
    (?:changes?|swings?|shifts?|steps?|gap|difference|fluctuations?|variations?|rate)(?: \w+)? of|
    (?:swing|change|difference|gap|size|magnitude|height|depth|nois|jitter|scatter|(?<=the )(?:step\b|jump)|trend(?=:))
        \w*\b[^#]*(?:\bis|\bare|\bwas|\bof|:|comes to|≈|=))
    (?: only| just| a total of| \w+ly)? (?:#\d+ (?:to|or) )?$
""")
_AFTER = pattern(rf"""
    {OR_ANOTHER}(?: (?!to\b|and\b|or\b|is\b|was\b|a\b|\w+ly\b|well|just)\w+){{0,2}}?[ ]
        (?:{HIGHER}|{LOWER}|above|below|under|more|less|fewer|apart|away|separat\w+|either side|
        from the (?:mean|average|trend))\b|
    [ ](?:increase|decrease|rise|fall|drop|decline|gain|loss|jump|growth|reduction|swing)\b
""")
_UNIT = r"step|point|observation|sample|second|minute|hour|day|week|month|quarter|year|decade"
_PER = pattern(
    rf"{OR_ANOTHER}(?: [a-z]+){{0,2}}? ?(?:(?:per|a|an|each|every|/) ?(?:time ?)?({_UNIT}|#\d+)|annually)\b"
)
_EACH = pattern(rf"\b(?:(?:each|every|per|(?<=\d )a) ({_UNIT})|(hour|dai|week|month|quarter|year)ly|annual)\b")
_OF_A_MOVE = pattern(r"(?:(?: \w+)? (?:of|is|was|amounts to))? (?:#\d+ to )?")
_NAMES_A_SIZE = pattern(r"difference|gap|step|shift|change|size|trend|of (?:the mean|@)")
_A_SUM = pattern(r"(?:the|an?) (?:\w+ )?(?:difference|drop|rise|fall|gain|loss|\w+crease) (?:of|is) #")
_FROM_TO = pattern(r"\bfrom #\d+[^#]{0,24} to #\d+")
_WAY = pattern(rf"\b(?:({HIGHER}|above|more|up)|{LOWER}|below|under|less|fewer|down)\b")
_OF_EXTREMES = any_word(
    r"peak\w*|troughs?|top|bottom|high(?:est)?|low(?:est)?|max\w*|min|minimum|worst|\w+est|extremes?"
)
_OF_THE_MEAN = any_word(r"mean|average|median|typical|usual|normal|baseline|trend|neighbou?r\w*|surrounding|around")


def is_size(clause: Clause, mark: re.Match[str]) -> bool:
    figure, before = clause.figure(mark), clause.text[: mark.start()]
    if figure.kind in ("spread", "ratio") or (figure.value < 0 and _PER.match(clause.text, mark.end())):
        return True
    if before.endswith("within "):
        return not clause.text.startswith((" and #", " to #"), mark.end())
    if (figure.is_near or figure.bound) and not before.endswith(("by ", "of ", "is ")):
        return False  # "falls below 600", "is down near 140"
    gaps = [before[move.end() :] for move in clause.moves if move.end() < mark.start()]
    return bool(is_distance(clause, mark) or _BEFORE.search(before[-80:]) or (gaps and _OF_A_MOVE.fullmatch(gaps[-1])))


def is_distance(clause: Clause, mark: re.Match[str]) -> bool:
    return bool(_AFTER.match(clause.text, mark.end())) and not clause.text.endswith(" of ", 0, mark.start())


def is_noise(figure: Figure, track: Track) -> bool:
    """From its usual size to its largest."""
    return figure.loosely().fits(0.6 * track.noise, 3 * track.noise, 0)


def is_its_rate(clause: Clause, mark: re.Match[str], track: Track) -> bool:
    """Whether the series changes by so much in each step, week or year, if the words name one."""
    rates = [_PER.match(clause.text, mark.end()), _EACH.search(clause.before + clause.text[: mark.start()])]
    for noun in (rate[rate.lastindex] if rate.lastindex else "year" for rate in rates if rate):
        span = clause.figures_in(noun)  # as in "every ten steps"
        size = clause.evidence.steps_in(span[0].noun if span else noun.replace("dai", "day")) or 0
        steps, way = size * (span[0].value if span else 1), _way(clause, mark)
        parts = [track.filled, *(track.over(m.exact) for m in clause.times_in(clause.sentence) if m.is_definite)]
        if any(moment.is_vague for _, moment in clause.times):
            parts += [part for count in (3, 6) for part in np.array_split(track.filled, count)[:: count - 1]]
        slopes = [(v.mean(), slope) for v in parts if len(v) > 1 for slope in (slope_of(v), np.diff(v).mean())]
        pairs = [(level, level + slope * steps) for level, slope in slopes if way * slope >= 0]
        if _is_among(clause.figure(mark).loosely(), pairs, track, 0.2):
            return True
    return False


def size_holds(clause: Clause, mark: re.Match[str], track: Track) -> bool | None:
    """Whether the series has a size of the kind that the words speak of. None where they leave the kind open."""
    figure, text, way = clause.figure(mark), clause.text, _way(clause, mark)
    own = text if figure.kind == "ratio" else text[: mark.end()] + re.split(r"[,#]", text[mark.end() :])[0]
    own = own if _KIND.search(own) or (way and clause.moves) else clause.heading + clause.before + own
    kinds = {str(found.lastgroup) for found in _KIND.finditer(own)}
    if figure.kind == "spread" or (track.period and not clause.moves and re.search(r"\b(?:every|each)\b", own)):
        kinds.add("swing")
    per = None if kinds else _PER.match(text, mark.end())
    if per and ("est " in text or "none" not in track.trends or not track.period):  # a rate, but not the trend's
        steps, is_local = clause.evidence.steps_in(per[1] or "year"), re.search(r"@|est\b|up to", text)
        return steps is None or bool(is_local and abs(figure.amount) <= steps * np.abs(np.diff(track.filled)).max())
    pairs = [(track.mean, track.mean + size) for size in _spreads(clause, figure, kinds, way, track)]
    if not kinds or way or figure.kind == "ratio" or _OF_EXTREMES.search(text):
        stated = _stated(clause, figure, track)
        is_a_sum = stated and (_A_SUM.match(text) or (_FROM_TO.search(text) and not kinds))
        pairs += [(a, b) for a, b in [*stated, *([] if is_a_sum else _changes(clause, track))] if way * (b - a) >= 0]
    if figure.kind == "ratio" and re.search(r"deviation|sigma|\bsd|\u03c3|nois", clause.words):
        units = [track.std, track.noise] if "nois" in clause.words or track.has_outlier else [track.std]
        pairs = [(unit, abs(b - a)) for a, b in pairs for unit in units]
    elif figure.kind == "percent" and text.startswith((" of ", " as ", " the ", " what"), mark.end()):
        pairs += [(a, a + b) for pair in pairs for a, b in (pair, pair[::-1])]  # a share
    is_open = figure.bound < 0 or not (kinds or way or figure.kind == "ratio" or _NAMES_A_SIZE.search(text))
    is_possible = figure.kind == "percent" or abs(figure.amount) <= track.range
    holds = _is_among(figure.loosely() if kinds else figure.as_meant(), pairs, track, 0.13)
    return holds or (None if is_open and is_possible else False)


def _is_among(figure: Figure, pairs: list[Pair], track: Track, share: float) -> bool:
    first, last = np.reshape(pairs, (-1, 2)).T
    ways = {"ratio": [last / first, first / last], "percent": [100 * (last - first) / first]}.get(figure.kind, [])
    if not ways or (figure.kind == "percent" and track.is_in_percent):
        ways.append(last - first)
    sizes, said = np.abs(np.concatenate(ways)), abs(figure.amount)
    if figure.bound:  # it must be near what it bounds, or it would hold of anything
        return bool(np.any(np.abs(figure.bound * (sizes - said) - 0.28 * said) <= 0.32 * said))
    return len(sizes) > 0 and figure.sizes(sizes[np.nan_to_num(np.abs(sizes - said), nan=np.inf).argmin()], share)


def _way(clause: Clause, mark: re.Match[str]) -> int:
    """1 for a rise, -1 for a fall, and 0 where the words do not say."""
    if (found := _WAY.search(clause.text[mark.end() :][:24])) or clause.figure(mark).value < 0:
        return 1 if found and found[1] else -1
    moves = [move for move in clause.moves if move.start() < mark.start()] or clause.moves[:1]
    return 0 if not moves else 1 if moves[-1].lastgroup == "up" else -1


def _spreads(clause: Clause, figure: Figure, kinds: set[str], way: int, track: Track) -> Iterator[float]:
    if figure.kind == "spread" and track.period and kinds == {"swing"} and not _OF_THE_MEAN.search(clause.sentence):
        yield from [*np.divide(track.swings, 2), track.range / 2]
    elif "swing" in kinds or (track.period and way and "none" in track.trends):
        yield from (swing * share for swing in track.swings for share in (0.5, 1))
        yield from (times * std for std in (track.std, track.detrended.std()) for times in (1, 2) if kinds)
    if "step" in kinds:
        yield from np.quantile(np.abs(np.diff(track.filled)), np.linspace(0.35, 1, 14))
    is_smooth = track.is_smooth and not track.period
    if "noise" in kinds or "within" in clause.text or (kinds and (is_smooth or clause.is_partial)):
        yield from np.arange(0.6, 3.1, 0.15) * track.noise


def _changes(clause: Clause, track: Track) -> Iterator[Pair]:
    """The levels between which a change could have been taken."""
    seen, text, others = track.seen, clause.text, [other for other in clause.evidence.tracks if other is not track]
    own = [m for _, m in clause.times if not m.exact.all()]
    moments = [m for m in own or clause.times_in(clause.sentence) if 0 < len(track.over(m.exact)) < track.length]
    yield from permutations([track.over(moment.exact).mean() for moment in moments[:4]], 2)
    is_against_the_mean = not clause.moves and _OF_THE_MEAN.search(text)
    if len(moments) != 2 and not (is_against_the_mean and "mean" in text):
        for moment in moments:
            yield from _changes_at(moment, track)
    if is_against_the_mean:
        levels = [track.over(moment.exact).mean() for moment in moments] or [track.low, track.high]
        yield from ((track.mean, level) for level in levels if moments or clause.sentence.count("#") == 1)
    ends = [m.is_vague or (m.size < track.length / 6 and m.exact[[0, -1]].any()) for m in own]
    if all(ends) and (own or not is_against_the_mean):
        rise = track.slope * track.length / 2
        yield from [(seen[0], seen[-1]), (track.edge(False).mean(), track.edge(True).mean())]
        yield from pairwise(track.plateaus) if track.breaks else [(track.mean - rise, track.mean + rise)]
    is_an_episode = clause.turns or LOCAL.search(text) or not (clause.moves or moments or is_against_the_mean)
    if _OF_EXTREMES.search(text) or (is_an_episode and not own and not track.breaks):
        yield from permutations([track.low, track.high, seen[-1]], 2)
        yield track.high, seen[seen.argmax() :].min()
    if re.search(r"\b(?:larg|bigg|sharp|steep)est", text):
        yield from ((seen[at], seen[at + 1]) for at in np.diff(seen).argsort()[[0, -1]])
    if re.search(r"\b(?:each|every|per) (?:#|(?:\w+ )?(?:degree|unit|point))", clause.sentence):
        yield from ((0, way * track.std / (other.std or 1)) for other in others for way in (1, -1))
    yield from ((other.mean, track.mean) for other in others if not clause.moves)
    for at in track.told("spikes", "at") or ([int(track.oddness.argmax())] if track.has_outlier else []):
        yield track.local[at], track.filled[at]


def _changes_at(moment: Moment, track: Track) -> Iterator[Pair]:
    """Into a time, within it, and against the rest."""
    where = np.flatnonzero(moment.exact[: track.length])
    runs = np.split(where, np.flatnonzero(np.diff(where) > 1) + 1)
    where = runs[len(runs) // 2]  # of a time that recurs
    before, own = track.filled[: max(where[0], 1)], track.filled[where]
    yield from [(before[-1], own[-1]), (quantile(before[-7:]), own.mean()), (own[0], own[-1])]
    if len(own) <= track.length / 3:
        yield from [(own[: own.argmax() + 1].min(), own.max()), (own.max(), own[own.argmax() :].min())]
    if len(own) < track.length and (where[0] == 0 or where[-1] == track.length - 1):
        yield from permutations([np.delete(track.filled, where).mean(), own.mean()])
    if any(abs(at - edge) <= 3 for at in track.breaks for edge in where[[0, -1]]):
        yield from pairwise(track.plateaus)
    elif len(own) <= 12:
        yield from [(track.seen[0], own.mean()), (own.mean(), track.seen[-1])]


def _stated(clause: Clause, figure: Figure, track: Track) -> list[Pair]:
    """An answer may do sums with the levels that it has just quoted."""
    own, kinds = clause.figures_in(clause.sentence)[:8], ("value", "percent") if track.is_in_percent else ("value",)
    is_of_the_mean = bool(_OF_THE_MEAN.search(clause.text))
    earlier = [] if clause.moves or is_of_the_mean else list(clause.figures[: clause.figures.index(own[0])][-4:])
    levels = [f for f in earlier + own if f is not figure and f.kind in kinds and f.is_within(track)]
    amounts = [level.amount for level in levels[-max(sum(level in own for level in levels), 2) :]]
    is_in_order = clause.moves or (figure.kind == "percent" and not _WAY.search(clause.text))
    pairs = combinations(amounts, 2) if is_in_order else permutations(amounts, 2)
    return [*pairs, *((track.mean, amount) for amount in amounts if is_of_the_mean)]
