"""Claims that channels move together, or that one remembers its past."""

import re
from collections.abc import Callable, Iterator
from itertools import combinations

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.measures import autocorrelation_of, correlation_of
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import MARK, Clause
from tsllm.pipelines.teachers.verifier.words import FALLING, HIGHER, LOWER, PARTIAL, RISING
from tsllm.schemas.example import Floats

_OF_ONE_CHANNEL = any_word(r"auto\S*|lag\w*|detrend\w*|residuals?|differenc\w+|changes|with time|serial\w*")
_COEFFICIENT = pattern(r"(?:correlat\w+|\bpearson|\br\b|\u03c1)[^#]{0,70}?#(\d+)")
_RELATED = r"correlat|relat|associat|link"
_RELATION_IS = r"(?:correlation|relationship|link)\b.{0,40} is (?:\w+ ){0,2}"
_OTHER_WAY = pattern(rf"""
    (?:negative|inverse)(?:ly)?,? (?:\w+ )?(?:{_RELATED}|proportion)|{_RELATION_IS}(?:negative|inverse)|
    anti-?correlat|mirror|oppos(?:ite|ing) (?:\w+ )?(?:direction|way|trend)s?|mov\w+ (?:inversely|opposite|against)
""")
_SAME_WAY = pattern(rf"""
    (?:positive(?:ly)?|directly),? (?:\w+ )?(?:{_RELATED})|{_RELATION_IS}positive|
    track(?:s|ing)? (?:each other|one another)(?! inv| neg| in rev)|
    \b(?:mov|ris|fall|vary|trend)\w* (?:\w+ly )?(?:together|in the same direction)|(?<=move )with|
    in tandem|in step|in sync|in lockstep|hand in hand|in unison|in parallel|parallel (?:\w+ )?trends
""")
_STRONG = pattern(rf"\b(?:strong|high|tight|perfect)(?:ly)?,? (?:\w+ )?(?:{_RELATED})")
_UNRELATED = pattern(rf"""
    \b(?:uncorrelated|unrelated|unconnected|nothing to do with|independent(?:ly)? of (?:each|one)|
    (?:no|not|little|weak(?:ly)?)(?: (?!perfect|positive|negative)\w+){{0,2}} (?:{_RELATED}|connect))
""")
# What each wording says of the coefficient.
_WORDINGS: list[tuple[re.Pattern[str], Callable[[float], bool]]] = [
    (_SAME_WAY, lambda r: r > 0),
    (_OTHER_WAY, lambda r: r < 0),
    (_STRONG, lambda r: abs(r) > 0.45),
    (_UNRELATED, lambda r: abs(r) < 0.55),
]
_ONE = r"(?:the )?(?:&\d+|one|other)(?: &\d+)?"
_UP, _DOWN = rf"{RISING}|high(?:er)?", rf"{FALLING}|low(?:er)?"
# "As one rises, the other falls", "high temperatures go with low humidity"
_TOGETHER = pattern(rf"""
    \b(?:as|when(?:ever)?) {_ONE} (?:is )?(?:(?P<up>{_UP})|{_DOWN}),? {_ONE}
        (?: also| tends to| \w+ly| is| be)* (?:(?P<too>{_UP})|{_DOWN})\b|
    (?:&\d+ )?\b(?:(?P<more>{HIGHER}|high)|{LOWER}|low) [&\w]+(?: \w+){{0,4}} (?:with|means?|brings?)[ ]
        (?:\w+ly |&\d+ )*(?:(?P<also>{HIGHER}|high|more)|{LOWER}|low|less)\b
""")
_LAG = pattern(r"\blag(?:[- ]| of )#(\d+)")


def correlation_claims(clause: Clause) -> Iterator[Claim]:
    text, so_far, tracks = clause.text, clause.before + clause.text, clause.evidence.tracks
    if (
        len(tracks) < 2
        or clause.times
        or _OF_ONE_CHANNEL.search(so_far)
        or PARTIAL.search(text.replace("each other", ""))
    ):
        return
    named = clause.named(text) if clause.named(text)[1:] else clause.named(so_far)

    def some_pair(holds: Callable[[float], bool]) -> bool:
        pairs = combinations(named if named[1:] else tracks, 2)
        return any(holds(correlation_of(first.values, second.values)) for first, second in pairs)

    if re.search(r"\b(?:as|when|with|mean|bring)", so_far) and (found := _TOGETHER.search(so_far)):
        is_alike = bool(found["up"] or found["more"]) == bool(found["too"] or found["also"])
        yield clause.claim("direction", some_pair(lambda r: (r > 0) == is_alike))
    if (found := _COEFFICIENT.search(text)) and not clause.supposes(found.start(1)):
        figure = clause.figure(found)
        said = -abs(figure.value) if _OTHER_WAY.search(text) else figure.value
        if figure.kind == "value" and abs(said) <= (2 if said % 1 else 1) and not figure.bound:
            slack = max(figure.last_digit / 2, 0.06 if figure.hedged else 0.02) if said % 1 else 0.2
            yield clause.claim("number", some_pair(lambda r: abs(r - said) <= slack), figure)
    for wording, holds in _WORDINGS:
        if found := wording.search(so_far if text.startswith("which") else text):
            is_denied = clause.negates(found.start() if wording is _UNRELATED else found.end() - 1)
            if not (is_denied or clause.supposes(found.start())):
                yield clause.claim("direction", some_pair(holds))


def autocorrelation_claims(clause: Clause) -> Iterator[Claim]:
    lag = _LAG.search(clause.text)
    if not lag or not re.search(r"(?<!partial )auto-?correlation|\bacf", clause.text) or clause.supposes(lag.start()):
        return
    steps = clause.figure(lag)
    others = [clause.figure(mark) for mark in MARK.finditer(clause.text) if mark[1] != lag[1]]
    if len(others) != 1 or others[0].bound or abs(others[0].value) > 1 or steps.noun not in ("", "step"):
        return

    def holds(values: Floats, shift: int) -> bool:
        ways = (autocorrelation_of(values)[shift], correlation_of(values[shift:], values[:-shift]))
        return bool(min(ways) - 0.1 <= others[0].value <= max(ways) + 0.1)

    if tracks := [track for track in clause.subjects(lag.start()) if 1 <= steps.value < track.length - 2]:
        yield clause.claim("number", any(holds(track.filled, int(steps.value)) for track in tracks))
