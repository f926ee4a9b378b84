"""Claims that name channels, relate them, or compare one thing with another."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Track, autocorrelation_of, correlation_of
from tsllm.pipelines.teachers.verifier.patterns import FALLING, PARTIAL, RISING, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading import MARK, Clause
from tsllm.schemas.example import Floats

_NUMBERED = pattern(r"\b(?:channel|series|sensor|variable) (\d{1,3}|(?-i:[A-H]))\b(?![.,]\d|-)", re.IGNORECASE)
_NAMED = pattern(r"\bthe ((?:[a-z]+[ _])?[a-z]+) channel\b|\bchannel (?:named |called |')'?(\w+)")
_NO_NAME = pattern(r"""
    (?:\w+ )?(?:first|second|third|fourth|last|other|same|only|single|remaining|latter|former|given|provided|main|
    primary|target|\w+(?:ier|est|ing|ed|ile|ble)|(?:high|low|larg|small|smooth|calm)er|data|signal|input|noisy|top|
    bottom|per|one|each|the|a|of|in|for)
""")

_QUANTITY = pattern(rf"""
    ^(?:the )?(pressure|voltage|current|temperature|humidity|wind speed|rainfall|vibration|price|revenue|inflation)
    (?: (?:series|signal|sensor|readings?)\b| (?:{RISING}|{FALLING})\b)
""")

_OF_ONE_CHANNEL = any_word(r"auto\S*|lag\w*|detrend\w*|residuals?|differenc\w+|changes|with time|serial\w*")
_COEFFICIENT = pattern(r"(?:correlat\w+|\bpearson|\br\b|\u03c1)[^#]{0,70}?#(\d+)")
_OTHER_WAY = pattern(r"""
    (?:negative|inverse)(?:ly)?,? (?:\w+ )?(?:correlat|relat|associat|link|proportion)|anti-?correlat|mirror|
    opposite (?:direction|way|trend)s?|
    (?:correlation|relationship|link)[^.#]{0,40} is (?:\w+ ){0,2}(?:negative|inverse)|
    mov\w+ (?:inversely|opposite|against)
""")
_SAME_WAY = pattern(r"""
    positive(?:ly)?,? (?:\w+ )?(?:correlat|relat|associat|link)|track(?:s|ing)? (?:each other|one another)|
    (?:correlation|relationship|link)[^.#]{0,40} is (?:\w+ ){0,2}positive|
    \b(?:mov|ris|fall|vary|trend)\w* (?:\w+ly )?
    (?:together|in tandem|in step|in sync|in lockstep|in the same direction)
""")
_STRONG = pattern(r"\b(?:strong|high|tight|perfect)(?:ly)?,? (?:\w+ )?(?:correlat|relationship)")
_UNRELATED = pattern(r"""
    \b(?:uncorrelated|unrelated|independent(?:ly)? of (?:each|one)|
    (?:no|not|little|weak(?:ly)?)(?: (?!perfect|positive|negative)\w+){0,2} (?:correlat|relationship))
""")
_TOGETHER = pattern(rf"""
    \b(?:as|when(?:ever)?) (?:the )?&(?P<first>\d+) (?:(?P<up>{RISING})|{FALLING}),? (?:the )?&(?P<second>\d+)
    (?: also| tends to| \w+ly)* (?:(?P<too>{RISING})|{FALLING})\b
""")
_LAG = pattern(r"\blag(?:[- ]| of )#(\d+)")

_MORE = r"higher|larger|greater|bigger|wider|more|highest|largest|greatest|widest|most|above|exceeds?|warmer|stronger"
_LESS = r"lower|smaller|narrower|less|lowest|smallest|narrowest|least|below|cooler|weaker"
_COMPARISON = pattern(rf"\b(?:(?P<more>{_MORE})|{_LESS})\b(?! (?:\w+ )?(?:stable|steady|regular|consistent|constant))")
_VARIES = any_word(r"varia\w+|varies|volatil\w+|deviation|spread|range|fluctuat\w+|swings?|amplitude")
_OF_LEVEL = pattern(rf"""
    \b(?:mean|average|level|values)\b|
    \b(?:is|are|was|were|stays?|sits?|runs?|remains?) (?:\w+ |#\d+ )?(?:{_MORE}|{_LESS})
    (?: on average| overall)?(?: than| [&@]| (?:in|at|on) @)
""")
_AMONG_ALL = pattern(r"""
    \b(?:has|shows) (?:by far )?the (?:\w+ ){1,3}(?:mean|average|standard|varia|volatil|range|spread)|
    \bis the (?:more|most|less|least)\b|\bvaries (?:more|less)(?! than| in| @)
""")
_THAN_THE_REST = pattern(r"than (?:in )?the (?:first|second|rest)\W*$")
_MEAN_AND_MEDIAN = pattern(
    r"\b(mean|median)\b[^,;]{0,24}?\b(?:(higher|greater|larger|above|exceeds?)|lower|less|smaller|below)\b"
    r"(?: than)? the (?!\1)(?:mean|median)"
)
_AGAINST_THE_MEAN = pattern(
    r"#(\d+)\)?,? (?:which )?(?:is |was |lies |sits )(?:\w+ )?(?:(above)|below) the (?:\S+ )?(?:mean|average)"
)
_THAN = pattern(
    r"\b(?:(?:(?P<more>higher|larger|greater)|lower|smaller)\b(?P<between>.{0,24}?) than|(?P<over>above)|below)(?: |$)"
)
_LATE = any_word(r"later|latter|recent|second|last|final|after(?:wards?)?")
_EARLY = any_word(r"earl(?:y|ier)|former|initial|first|before")
_SKEW = pattern(r"\b(?:(right|positive)|left|negative)(?:ly)?[- ]skew|skew\w* (?:to the )?(?:(right)|left)")


def relation_claims(clause: Clause) -> Iterator[Claim]:
    for check in (
        _unknown_channels,
        _correlations,
        _autocorrelations,
        _comparisons,
        _epochs,
        _against_the_mean,
        _skew,
    ):
        yield from check(clause)


def _unknown_channels(clause: Clause) -> Iterator[Claim]:
    tracks = clause.evidence.tracks
    if clause.before or clause.supposes(len(clause.text)):
        return
    known = " ".join([clause.evidence.given, *(track.name for track in tracks)]).lower().replace("_", " ")
    for found in _NUMBERED.finditer(clause.words):
        number = int(found[1]) if found[1].isdigit() else ord(found[1]) - ord("A") + 1
        if number > len(tracks) and not re.search(rf"\b{found[1].lower()}\b", known):
            yield clause.claim("channel", False)
    for found in _NAMED.finditer(clause.sentence):
        name = found[1] or found[2]
        if name.split()[-1] not in known and not _NO_NAME.fullmatch(name):
            yield clause.claim("channel", False)
    # Short names such as OT may stand for anything.
    quantity = _QUANTITY.match(clause.sentence)
    if quantity and quantity[1] not in known and len(tracks) > 1 and all(t.name.islower() for t in tracks):
        yield clause.claim("channel", False)


def _correlations(clause: Clause) -> Iterator[Claim]:
    text, tracks = clause.text, clause.evidence.tracks
    if len(tracks) < 2 or clause.times or _OF_ONE_CHANNEL.search(clause.before + text) or PARTIAL.search(text):
        return
    named = clause.named(text) if clause.named(text)[1:] else clause.named(clause.before + text)

    def some_pair(holds: Callable[[float], bool]) -> bool:
        pairs = combinations(named if named[1:] else tracks, 2)
        return any(holds(correlation_of(first.values, second.values)) for first, second in pairs)

    if found := _TOGETHER.search(clause.before + text):
        r = correlation_of(tracks[int(found["first"])].values, tracks[int(found["second"])].values)
        yield clause.claim("direction", (r > 0) == (bool(found["up"]) == bool(found["too"])))
    if (found := _COEFFICIENT.search(text)) and not clause.supposes(found.start(1)):
        figure = clause.figures[int(found[1])]
        said = -abs(figure.value) if _OTHER_WAY.search(text) else figure.value
        if figure.kind == "value" and abs(said) <= 1 and not figure.bound:
            slack = max(figure.last_digit / 2, 0.06 if figure.hedged else 0.02) if said % 1 else 0.2
            yield clause.claim("number", some_pair(lambda r: abs(r - said) <= slack))
    tests: list[tuple[re.Pattern[str], Callable[[float], bool]]] = [
        (_SAME_WAY, lambda r: r > 0),
        (_OTHER_WAY, lambda r: r < 0),
        (_STRONG, lambda r: abs(r) > 0.45),
        (_UNRELATED, lambda r: abs(r) < 0.55),
    ]
    for wording, holds in tests:
        found = wording.search(text)
        if found and not clause.supposes(found.start()) and not clause.negates(found.start()):
            yield clause.claim("direction", some_pair(holds))


def _autocorrelations(clause: Clause) -> Iterator[Claim]:
    lag = _LAG.search(clause.text)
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
    """Of two channels, or of two stretches of one."""
    text, found = clause.text, _COMPARISON.search(clause.text)
    if not found or clause.supposes(found.start()) or clause.negates(found.start()) or "relative" in clause.sentence:
        return
    varies = bool(_VARIES.search(text))
    sides = _sides(clause, found.start()) if (varies or _OF_LEVEL.search(text)) and not PARTIAL.search(text) else []
    if len(sides) < 2 or not all(len(side) > 1 for side in sides):
        return
    measures: Sequence[Callable[[Floats], float]] = [np.std, np.ptp] if varies else [np.mean]
    if re.search(r"volatil|fluctuat|variab", text):
        measures = [*measures, lambda values: np.diff(values).std(), lambda values: values.std() / abs(values.mean())]
    sign = 1 if found["more"] else -1
    holds = any(all(sign * measure(sides[0]) > sign * measure(other) for other in sides[1:]) for measure in measures)
    yield clause.claim("direction" if clause.times else "channel", holds)


def _sides(clause: Clause, at: int) -> list[Floats]:
    """The values of what is said to be more or less, and then those of what it is compared with."""
    text, tracks = clause.text, clause.evidence.tracks
    subject, others = clause.named(text[:at]), clause.named(text[at:])
    if len(tracks) > 1 and len(subject) == 1 and not clause.times:
        others = others or (list(tracks) if _AMONG_ALL.search(text) else [])
        return [subject[0].seen, *(track.seen for track in others if track is not subject[0])]
    owners, stretches = clause.subjects(at), [(place, m.exact) for place, m in clause.times if m.exact.sum() > 1]
    if len(owners) != 1 or "than" not in text or any(m.kind == "unknown" for _, m in clause.times):
        return []
    if len(stretches) == 2 and stretches[0][0] < text.index("than") < stretches[1][0]:
        return [owners[0].within(steps) for _, steps in stretches]
    if len(stretches) == 1 and _THAN_THE_REST.search(text):
        return [owners[0].within(stretches[0][1]), owners[0].within(~stretches[0][1])]
    return []


def late_against_early(clause: Clause) -> int | None:
    """1 if the sentence says that the later values are above the earlier ones, and -1 if below."""
    found = _THAN.search(clause.text)
    if not found or _VARIES.search(clause.text) or re.search(r"peak|trough|cycle|spike|each|day|week", clause.text):
        return None

    def is_late(words: str) -> bool | None:
        moments = [clause.moments[int(index)] for index in re.findall(r"@(\d+)", words)]
        late = bool(_LATE.search(words)) or any(m.exact[-1] and not m.exact[0] for m in moments)
        early = bool(_EARLY.search(words)) or any(m.exact[0] and not m.exact[-1] for m in moments)
        return None if late == early else late

    rest = clause.sentence[len(clause.before) + found.end() - 1 :]
    subject, other = is_late(clause.text[: found.start()] + (found["between"] or "")), is_late(rest[:24])
    if subject is None or other is None or subject == other:
        return None
    return 1 if subject == bool(found["more"] or found["over"]) else -1


def _epochs(clause: Clause) -> Iterator[Claim]:
    sign = late_against_early(clause)
    if sign is not None and not clause.supposes(len(clause.text)) and not clause.negates(len(clause.text)):
        opposite = {"down" if sign > 0 else "up"}
        yield clause.claim("direction", any(track.trends() != opposite for track in clause.subjects(0)))


def _against_the_mean(clause: Clause) -> Iterator[Claim]:
    found = _AGAINST_THE_MEAN.search(clause.before[-12:] + clause.text)
    if found and not PARTIAL.search(clause.sentence) and (figure := clause.figure(found)).kind == "value":
        tracks, value = clause.subjects(found.start()), figure.value * figure.factors[0]
        yield clause.claim("direction", any((value > track.seen.mean()) == bool(found[2]) for track in tracks))


def _skew(clause: Clause) -> Iterator[Claim]:
    def excess(track: Track) -> float:
        return float(track.seen.mean() - np.median(track.seen))

    def lean(track: Track) -> float:
        return float(np.mean((track.seen - track.seen.mean()) ** 3))

    found = _SKEW.search(clause.text) or _MEAN_AND_MEDIAN.search(clause.text)
    if not found or clause.negates(found.start()) or clause.supposes(found.start()) or clause.times:
        return
    tracks = clause.subjects(found.start())
    if found.re is _SKEW:
        sign = 1 if found[1] or found[2] else -1
        yield clause.claim("direction", any(sign * lean(track) > 0 or sign * excess(track) > 0 for track in tracks))
    else:
        sign = 1 if (found[1] == "mean") == bool(found[2]) else -1
        yield clause.claim("direction", any(sign * excess(track) > 0 for track in tracks))
