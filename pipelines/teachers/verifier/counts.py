"""Claims about how many steps, gaps and outliers there are."""

from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.figures import Figure, steps_in
from tsllm.pipelines.teachers.verifier.patterns import PARTIAL, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import Clause

_FEW = 12  # so few steps are more often an event's than the series'

_SIZE = pattern(r"""
    (?:\b(?:contains?|containing|consists? of|consisting of|comprises?|comprising|has|have|holds?|covers?|covering|
    spans?|spanning|includes?|there are|series of|total of|made up of|runs? for|
    (?:over|across|in|of) (?:the|all|these|its)|^the|^these|this|
    (?P<counted>length(?: of| is|:)?|(?:observations|points|values|samples|steps|count):|n ?=))|
    \bis(?= #\d+ long)) (?:only )?#(?P<size>\d+)\b
    (?! (?:that|which|where|above|below|missing|are missing|with|of (?!data|\w+ly)|in (?:a row|which|that|@)|
    before|after|(?:\w+ )?(?:cycle|period|season|lag|window|moving|gap)))
""")
_OF_A_PART = any_word(
    r"(?:cycle|gap|spike|peak|dip|phase|run|lag|outlier|half)s?|each|missing|rise|decline|anomal\w+|that|var\w+"
)
_CYCLES = pattern(
    r"(?<!first )(?<!last )#(\d+) (?:(?:full|complete|whole|such|regular) )cycles(?! (?:per|a|in a|are n))"
)
_GAPS = pattern(r"\b(?:missing(?: (?:values?|data|points?|observations?|readings?|entries|steps?))?|gaps|nans?)\b")
_HOW_MANY = pattern(r"""
    #(\d+) (?:of (?:the )?#\d+ )?(?:\w+ )?(?:(?:is|are|were|was) )?missing|missing(?: \w+)?: #(\d+)|
    lacks #(\d+)|#(\d+) (?:ha(?:ve|s) no (?:data|value|reading)|(?:is|are) (?:blank|empty|absent))
""")
_NONE = pattern(r": (?:none|no)\b")
_SOME_KIND = any_word(r"other|long|large|major|significant|many|further|additional|more|else\w*|by|affect\w*|rather")
_PRESENT = pattern(r"\b(?:are|is|has|have|contains?|with|several|some|few|many) (?:\w+ )?$")
_OUTLIERS = any_word(r"outliers?|anomal(?:y|ies)|spikes|unusual (?:values|points|observations|readings)")


def count_claims(clause: Clause) -> Iterator[Claim]:
    yield from _lengths(clause)
    yield from _cycles(clause)
    if (holds := _gaps_hold(clause)) is not None:
        yield clause.claim("number", holds)
    if (holds := _calm_holds(clause)) is not None:
        yield clause.claim("pattern", holds)


def _lengths(clause: Clause) -> Iterator[Claim]:
    for found in _SIZE.finditer(clause.text):
        figure = clause.figures[int(found["size"])]
        size = steps_in(figure.noun, clause.evidence)
        if size is None or figure.value * size <= _FEW or not (figure.kind == "duration" or found["counted"]):
            continue
        if not _OF_A_PART.search(clause.before + clause.text[: found.start()]) and not clause.supposes(found.start()):
            lengths = [count for track in clause.evidence.tracks for count in (track.length, len(track.seen))]
            is_exact = size == 1 and figure.noun not in ("year", "day", "hour", "month", "week")
            yield clause.claim("number", any(_counts(figure, length / size, is_exact) for length in lengths))


def _cycles(clause: Clause) -> Iterator[Claim]:
    found = _CYCLES.search(clause.text)
    if found and not (clause.times or clause.supposes(found.start()) or PARTIAL.search(clause.sentence)):
        figure, tracks = clause.figure(found), clause.subjects(found.start())
        counts = [track.length / track.period for track in tracks if track.period]
        if len(counts) == len(tracks):
            yield clause.claim("pattern", any(figure.fits(0.9 * count - 1, 1.1 * count + 1, 0) for count in counts))


def _counts(figure: Figure, count: float, is_exact: bool) -> bool:
    if figure.bound:
        return figure.bound * (count - figure.value) >= 0 or abs(figure.value - count) <= 1
    if figure.hedged:
        return abs(figure.value - count) <= max(0.12 * count, 1)
    return abs(figure.value - count) <= (0 if is_exact else max(0.04 * count, min(count / 3, 1)))


def _gaps_hold(clause: Clause) -> bool | None:
    text = clause.text
    found = _GAPS.search(text) or _HOW_MANY.search(text)
    if not found or clause.supposes(found.start()) or PARTIAL.search(text) or "@" in text.partition("(")[0]:
        return None
    counts = [track.length - len(track.seen) for track in clause.subjects(found.start())]
    if clause.negates(found.start()) or _NONE.match(text, found.end()):
        return None if _SOME_KIND.search(text) else 0 in counts
    if number := _HOW_MANY.search(text):
        figure = clause.figures[int(next(filter(None, number.groups())))]
        if figure.kind == "percent" or "consecutive" in clause.words or "in a row" in text.partition(":")[0]:
            return any(counts)
        return any(_counts(figure, count, True) for count in [*counts, sum(counts)])
    return any(counts) if _PRESENT.search(text[: found.start()]) else None


def _calm_holds(clause: Clause) -> bool | None:
    text, found = clause.text, _OUTLIERS.search(clause.text)
    if not found or not (clause.negates(found.start()) or _NONE.match(text, found.end())):
        return None
    is_of_one_value = " not " in text[: found.start()][-16:] and not found[0].endswith("s")
    if is_of_one_value or _SOME_KIND.search(text) or clause.times or PARTIAL.search(clause.sentence):
        return None
    if clause.supposes(found.start()):
        return None
    return any(not track.has_outlier for track in clause.subjects(found.start()))
