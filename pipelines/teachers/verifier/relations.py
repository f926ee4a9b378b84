"""Claims that name channels, relate them, or compare one thing with another."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from tsllm.pipelines.teachers.verifier.channels import names_a_stranger
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Steps, Track, autocorrelation_of, correlation_of, quantile
from tsllm.pipelines.teachers.verifier.patterns import FALLING, HIGHER, LOWER, PARTIAL, RISING, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import MARK, Clause
from tsllm.schemas.example import Floats

_OF_ONE_CHANNEL = any_word(r"auto\S*|lag\w*|detrend\w*|residuals?|differenc\w+|changes|with time|serial\w*")
_COEFFICIENT = pattern(r"(?:correlat\w+|\bpearson|\br\b|\u03c1)[^#]{0,70}?#(\d+)")
_OTHER_WAY = pattern(r"""
    (?:negative|inverse)(?:ly)?,? (?:\w+ )?(?:correlat|relat|associat|link|proportion)|anti-?correlat|mirror|
    oppos(?:ite|ing) (?:\w+ )?(?:direction|way|trend)s?|
    (?:correlation|relationship|link)\b.{0,40} is (?:\w+ ){0,2}(?:negative|inverse)|
    mov\w+ (?:inversely|opposite|against)
""")
_SAME_WAY = pattern(r"""
    (?:positive(?:ly)?|directly),? (?:\w+ )?(?:correlat|relat|associat|link)|track(?:s|ing)? (?:each other|
    one another)(?! inv| neg| in rev)|
    (?:correlation|relationship|link)\b.{0,40} is (?:\w+ ){0,2}positive|
    \b(?:mov|ris|fall|vary|trend)\w* (?:\w+ly )?
    (?:together|in the same direction)|in tandem|in step|in sync|in lockstep|hand in hand|in unison|(?<=move )with|
    in parallel|
    parallel (?:\w+ )?trends
""")
_STRONG = pattern(r"\b(?:strong|high|tight|perfect)(?:ly)?,? (?:\w+ )?(?:correlat|relat|link|associat)")
_UNRELATED = pattern(r"""
    \b(?:uncorrelated|unrelated|unconnected|nothing to do with|independent(?:ly)? of (?:each|one)|
    (?:no|not|little|weak(?:ly)?)(?: (?!perfect|positive|negative)\w+){0,2} (?:correlat|relat|link|connect|associat))
""")
_ONE = r"(?:the )?(?:&\d+|one|other)(?: &\d+)?"
_TOGETHER = pattern(rf"""
    \b(?:as|when(?:ever)?) {_ONE} (?:is )?(?:(?P<up>{RISING}|high(?:er)?)|{FALLING}|low(?:er)?),? {_ONE}
    (?: also| tends to| \w+ly| is| be)* (?:(?P<too>{RISING}|high(?:er)?)|{FALLING}|low(?:er)?)\b|
    (?:&\d+ )?\b(?:(?P<more>{HIGHER}|high)|{LOWER}|low) [&\w]+(?: \w+){{0,4}} (?:with|means?|brings?) (?:\w+ly |&\d+ )*
    (?:(?P<also>{HIGHER}|high|more)|{LOWER}|low|less)\b
""")
_LAG = pattern(r"\blag(?:[- ]| of )#(\d+)")

_MORE = r"higher|larger|greater|bigger|wider|more|highest|largest|greatest|widest|most|above|exceeds?|noisier|stronger"
_LESS = r"lower|smaller|narrower|less|lowest|smallest|narrowest|least|below|smoother|weaker"
_COMPARISON = pattern(rf"\b(?:(?P<more>{_MORE})|{_LESS})\b(?! (?:\w+ )?(?:stable|steady|regular|consistent|constant))")
_VARIES = any_word(r"varia\w+|varies|volatil\w+|deviation|spread|range|fluctuat\w+|swings?|amplitude|nois\w+|smoother")
_OF_LEVEL = pattern(rf"""
    \b(?:mean|average|level|values)\b|
    \b(?:is|are|was|were|stays?|sits?|runs?|remains?) (?:\w+ |#\d+ )?(?:{_MORE}|{_LESS})
    (?: on average| overall)?(?: than| [&@]| (?:in|at|on) @)
""")
_AMONG_ALL = pattern(r"""
    \b(?:has|shows) (?:by far )?the (?:\w+ ){1,3}(?:mean|average|standard|varia|volatil|range|spread)|
    \b\w+s the (?:more|most|less|least|\w+er|\w+est)\b|\bvaries (?:more|less)(?! than| in| @)
""")
_MEAN_AND_MEDIAN = pattern(
    r"\b(mean|median)\b[^,;]{0,24}?\b(?:(higher|greater|larger|above|exceeds?)|lower|less|smaller|below)\b"
    r"(?: than)? the (?!\1)(?:mean|median)"
)
_AGAINST_THE_MEAN = pattern(
    r"""#(\d+)\)?(?:,|,? (?:which )?(?:is|was|lies|sits)) (?:\w+ ){0,2}(?:(above)|below|under) the (?:\S+ )?(?:mean|
    average)"""
)
_CONTRAST = pattern(rf"""
    \b(?:(?P<more>{HIGHER}|above|over(?= the (?:\w+ )?(?:level|mean|average))|high|elevated|intense|busy|active|
    strong(?= note)|more)|
    {LOWER}|below|under(?= the)|low|subdued|quiet|weak(?= note)|less|fewer)\b
    (?! (?:\w+ )?(?:peak|trough|point|stable|steady|regular|consistent|constant|correl|freq|trend|predict|or less|
    of #|at #)\w*| #)
""")
_THE_REST = pattern(r" (?:in )?(?:the |its |all )?(?:\S+ )?(?:rest|others|neighbou?rs|average|mean|usual|normal)\b")
_THAN = pattern(r"\b(?:than|above|below|over(?= the (?:\w+ )?(?:level|mean|average))|under|compared|versus|against)\b")
_EDGE = pattern(r"\b(?:(start|beg[ia]n|open|used to|before|first)|end|finish|clos[ei]|now\b|today|second)\w*")
_OF_SOMETHING_ELSE = any_word(
    r"\w*correl\w+|risk|uncertain\w+|growth|rate of|slope|pace|frequency|cycle|difference|gap"
)
_SKEW = pattern(r"\b(?:(right|positive)|left|negative)(?:ly)?[- ]skew|skew\w* (?:to the )?(?:(right)|left)")


def relation_claims(clause: Clause) -> Iterator[Claim]:
    is_described = bool(clause.moves) or bool(re.search(r"[#@]|peak|est\b", clause.text))
    is_strange = names_a_stranger(clause.words, clause.text, is_described, clause.evidence)
    if is_strange and not (clause.supposes(len(clause.text)) or clause.negates(len(clause.text))):
        yield clause.claim("channel", False)
    for check in (_correlations, _autocorrelations, _comparisons, _contrasts, _against_the_mean, _skew):
        yield from check(clause)


def _correlations(clause: Clause) -> Iterator[Claim]:
    text, tracks = clause.text, clause.evidence.tracks
    if (
        len(tracks) < 2
        or clause.times
        or _OF_ONE_CHANNEL.search(clause.before + text)
        or PARTIAL.search(text.replace("each other", ""))
    ):
        return
    named = clause.named(text) if clause.named(text)[1:] else clause.named(clause.before + text)

    def some_pair(holds: Callable[[float], bool]) -> bool:
        pairs = combinations(named if named[1:] else tracks, 2)
        return any(holds(correlation_of(first.values, second.values)) for first, second in pairs)

    if re.search(r"\b(?:as|when|with|mean|bring)", clause.before + text) and (
        found := _TOGETHER.search(clause.before + text)
    ):
        is_alike = bool(found["up"] or found["more"]) == bool(found["too"] or found["also"])
        yield clause.claim("direction", some_pair(lambda r: (r > 0) == is_alike))
    if (found := _COEFFICIENT.search(text)) and not clause.supposes(found.start(1)):
        figure = clause.figures[int(found[1])]
        said = -abs(figure.value) if _OTHER_WAY.search(text) else figure.value
        if figure.kind == "value" and abs(said) <= (2 if said % 1 else 1) and not figure.bound:
            slack = max(figure.last_digit / 2, 0.06 if figure.hedged else 0.02) if said % 1 else 0.2
            yield clause.claim("number", some_pair(lambda r: abs(r - said) <= slack), figure)
    tests: list[tuple[re.Pattern[str], Callable[[float], bool]]] = [
        (_SAME_WAY, lambda r: r > 0),
        (_OTHER_WAY, lambda r: r < 0),
        (_STRONG, lambda r: abs(r) > 0.45),
        (_UNRELATED, lambda r: abs(r) < 0.55),
    ]
    for wording, holds in tests:
        found = wording.search(clause.before + text if text.startswith("which") else text)
        if (
            found
            and not clause.supposes(found.start())
            and not clause.negates(found.end() - 1 if wording is not _UNRELATED else found.start())
        ):
            yield clause.claim("direction", some_pair(holds))


def _autocorrelations(clause: Clause) -> Iterator[Claim]:
    lag = "lag" in clause.text and _LAG.search(clause.text)
    if not lag or not re.search(r"(?<!partial )auto-?correlation|\bacf", clause.text) or clause.supposes(lag.start()):
        return
    steps = clause.figures[int(lag[1])]
    others = [clause.figure(mark) for mark in MARK.finditer(clause.text) if mark[1] != lag[1]]
    if len(others) != 1 or others[0].bound or abs(others[0].value) > 1 or steps.noun not in ("", "step"):
        return

    def holds(values: Floats, shift: int) -> bool:
        ways = (autocorrelation_of(values)[shift], correlation_of(values[shift:], values[:-shift]))
        return bool(min(ways) - 0.1 <= others[0].value <= max(ways) + 0.1)

    if tracks := [track for track in clause.subjects(lag.start()) if 1 <= steps.value < track.length - 2]:
        yield clause.claim("number", any(holds(track.filled, int(steps.value)) for track in tracks))


def _comparisons(clause: Clause) -> Iterator[Claim]:
    """Of two channels."""
    text = clause.text
    found = "&" in text and not clause.times and _COMPARISON.search(text)
    if not found or clause.supposes(found.start()) or clause.negates(found.start()) or "relative" in clause.sentence:
        return
    varies = bool(_VARIES.search(text))
    subject, others = clause.named(text[: found.start()]), clause.named(text[found.start() :])
    others = others or (list(clause.evidence.tracks) if _AMONG_ALL.search(text) else [])
    sides = [track.seen for track in dict.fromkeys([*subject, *others])]
    if len(subject) != 1 or len(sides) < 2 or not (varies or _OF_LEVEL.search(text)) or PARTIAL.search(text):
        return
    measures: Sequence[Callable[[Floats], float]] = [np.std, np.ptp] if varies else [np.mean]
    if re.search(r"volatil|fluctuat|variab", text):
        measures = [*measures, lambda values: np.diff(values).std(), lambda values: values.std() / abs(values.mean())]
    if re.search(r"nois|smooth", text):
        measures = [lambda values: np.diff(values).std(), lambda values: np.diff(values).std() / values.std()]
    sign = 1 if found["more"] else -1
    holds = any(all(sign * measure(sides[0]) > sign * measure(other) for other in sides[1:]) for measure in measures)
    yield clause.claim("channel", holds)


def _contrasts(clause: Clause) -> Iterator[Claim]:
    """That the series is higher, lower or livelier at one time than at another, or than at all others."""
    for found in _CONTRAST.finditer(clause.text):
        at, text = found.start(), clause.text
        is_a_move = any(move.start() <= at < move.end() for move in clause.moves)
        if is_a_move or clause.supposes(at) or clause.negates(at) or _OF_SOMETHING_ELSE.search(text):
            continue
        if sides := _sides(clause, found):
            is_far = bool(re.search(r"\b(?:far|much|well|(?!slight)\w+ly) $", text[:at]))
            sign, varies = 1 if found["more"] else -1, bool(_VARIES.search(text))
            yield clause.claim("direction", any(_differs(t, sides, sign, varies, is_far) for t in clause.subjects(at)))


def _sides(clause: Clause, found: re.Match[str]) -> tuple[Steps, Steps] | None:
    """The steps that are said to be more or less, and those that they are compared with."""
    text, lead, than = clause.text, clause.text[: found.start()], _THAN.search(clause.text, found.start())
    rest = re.split(r",| and ", clause.sentence[len(clause.before) + than.end() :][:32])[0] if than else ""
    # Its time is the one that follows it, or else the last one before it.
    after = re.split(r"[,:]| and ", text[found.end() : than.start() if than else None])[0]
    own, other = _steps_of(clause, after if "@" in after else lead[max(lead.rfind("@"), 0) :]), _steps_of(clause, rest)
    if own is None and (clause.setting or (text.startswith("which") and clause.earlier_times)):
        own = clause.earlier_times[-1].exact
    if own is None or other is not None:
        return None if own is None or other is None else (own, other)
    if _THE_REST.match(rest) and not re.search(r"#\d+ \w*$", lead):
        return own, ~own
    is_of_the_level = found[0] not in ("above", "below", "over", "under", "more", "less")
    is_of_the_level |= bool(found[0] in ("more", "less") and re.fullmatch(r" \w+ (?:in |during )?@\d+\W*", after))
    needs_another = not found[0].endswith(("er", "more", "less")) if _VARIES.search(text) else not is_of_the_level
    return None if needs_another or own.sum() < 3 or "&" in rest or PARTIAL.search(text) else (own, ~own)


def _differs(track: Track, sides: tuple[Steps, Steps], sign: int, varies: bool, is_far: bool) -> bool:
    own, other = (track.over(steps) for steps in sides)
    if varies and min(len(own), len(other)) > 2:
        return any(sign * (np.diff(own, order).std() - np.diff(other, order).std()) > 0 for order in (0, 1))
    return not (len(own) and len(other)) or bool(sign * (own.mean() - other.mean()) > 0.15 * track.std * is_far)


def _steps_of(clause: Clause, words: str) -> Steps | None:
    """The one time that the words name, or imply by a verb such as "ends"."""
    moments, length = clause.times_in(words), clause.evidence.length
    if moments:
        return moments[0].exact if len(moments) == 1 and moments[0].kind != "unknown" else None
    edge, steps = _EDGE.search(words), np.arange(length)
    period = clause.subjects(0)[0].period if _THAN.search(clause.text) else 0  # so that like is compared with like
    width = round(period or max(length // 30, 3))
    return edge and (steps < width if edge[1] else steps >= length - width)


def _against_the_mean(clause: Clause) -> Iterator[Claim]:
    found = ("mean" in clause.text or "average" in clause.text) and _AGAINST_THE_MEAN.search(
        clause.before[-16:] + clause.text
    )
    if found and not clause.is_partial and (figure := clause.figure(found)).kind == "value":
        tracks = clause.subjects(found.start())
        yield clause.claim("direction", any((figure.amount > track.mean) == bool(found[2]) for track in tracks))


def _skew(clause: Clause) -> Iterator[Claim]:
    def excess(track: Track) -> float:
        return float(track.mean - quantile(track.seen))

    def lean(track: Track) -> float:
        return float(np.mean((track.seen - track.mean) ** 3))

    found = re.search("skew|median", clause.text) and (
        _SKEW.search(clause.text) or _MEAN_AND_MEDIAN.search(clause.text)
    )
    if not found or clause.negates(found.start()) or clause.supposes(found.start()) or clause.times:
        return
    tracks = clause.subjects(found.start())
    if found.re is _SKEW:
        sign = 1 if found[1] or found[2] else -1
        yield clause.claim("direction", any(sign * lean(track) > 0 or sign * excess(track) > 0 for track in tracks))
    else:
        sign = 1 if (found[1] == "mean") == bool(found[2]) else -1
        yield clause.claim("direction", any(sign * excess(track) > 0 for track in tracks))
