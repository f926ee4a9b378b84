"""Claims that name channels, compare them or relate them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.cues import LOCAL
from tsllm.pipelines.teachers.verifier.evidence import Track, autocorrelation_of, correlation_of
from tsllm.pipelines.teachers.verifier.reading import Clause
from tsllm.schemas.example import Floats

_NUMBERED = re.compile(r"\b(?:channel|series|sensor|variable) (\d{1,3}|(?-i:[A-H]))\b(?![.,]\d|-)", re.IGNORECASE)
_NAMED = re.compile(r"\bthe ([a-z]+(?:[ _][a-z]+)?) channel\b|\bchannel (?:named|called) '?(\w+)")
_PLAIN_WORDS = re.compile(
    r"first|second|third|fourth|last|other|same|only|single|remaining|latter|former|given|provided|main|primary|target|"
    r"\w+(?:er|est|ing|ed)|more|most|less|least|data|signal|input|two|noisy|smooth|top|bottom|per|one|each|\w+ \w+"
)
_COEFFICIENT = re.compile(r"(?:(?<!auto)(?<!auto-)correlat\w+|\bpearson|\br\b|ρ)[^#]{0,70}?#(\d+)")
_SAME_WAY = (
    r"positive(?:ly)? (?:\w+ )?(?:correlat|relat|associat|link)|(?:correlation|relationship)[^.#]{0,40} is (?:\w+ )?positive|"
    r"(?:move|rise and fall|vary|moving)s? (?:\w+ly )?(?:together|in tandem|in step|in sync|in the same direction)"
)
_OTHER_WAY = (
    r"(?:negative|inverse)(?:ly)? (?:\w+ )?(?:correlat|relat|associat|link|proportion)|anti-?correlat|opposite directions?|"
    r"(?:correlation|relationship)[^.#]{0,40} is (?:\w+ )?(?:negative|inverse)|mov\w+ (?:inversely|opposite)"
)
_UNRELATED = r"\b(?:uncorrelated|unrelated|independent(?:ly)? of (?:each|one)|(?:no|not|little|weak(?:ly)?)(?: \w+){0,2} (?:correlat|relationship))"
_MORE = r"higher|larger|greater|bigger|wider|more|highest|largest|greatest|widest|most|above|exceeds?"
_LESS = r"lower|smaller|narrower|less|lowest|smallest|narrowest|least|below"
_VARIES = re.compile(r"\b(?:varia\w+|volatil\w+|deviation|spread|range|fluctuat\w+|swings?|amplitude)\b")
_OF_LEVEL = re.compile(
    rf"\b(?:mean|average|level|values)\b|\b(?:is|are|stays?|sits?|runs?|remains?) (?:\w+ |#\d+ )?(?:{_MORE}|{_LESS})(?: on average| overall)?(?: than| &| @)"
)


def relation_claims(clause: Clause) -> Iterator[Claim]:
    for check in (_unknown_channels, _correlations, _autocorrelations, _comparisons, _skew):
        yield from check(clause)


def _unknown_channels(clause: Clause) -> Iterator[Claim]:
    evidence = clause.evidence
    if clause.before or clause.supposes(len(clause.text)):
        return
    known = " ".join([evidence.given, *(track.name for track in evidence.tracks)]).lower().replace("_", " ")
    for found in _NUMBERED.finditer(clause.words):
        number = int(found[1]) if found[1].isdigit() else ord(found[1]) - ord("A") + 1
        if number > len(evidence.tracks) and not re.search(rf"\b{found[1].lower()}\b", known):
            yield clause.claim("channel", False)
    for found in _NAMED.finditer(clause.sentence):
        name = found[1] or found[2]
        if name not in known and not _PLAIN_WORDS.fullmatch(name):
            yield clause.claim("channel", False)


def _correlations(clause: Clause) -> Iterator[Claim]:
    text, tracks = clause.text, clause.evidence.tracks
    if len(tracks) < 2 or re.search(r"auto|\blag|detrend|residual|differenc|changes|caus", clause.sentence):
        return
    if clause.times or LOCAL.search(clause.sentence):
        return
    named = clause.named(text) if len(clause.named(text)) > 1 else clause.named(clause.before + text)
    pairs = [pair for pair in combinations(named if len(named) > 1 else tracks, 2)]

    def any_pair(holds: Callable[[float], bool]) -> bool:
        return any(holds(correlation_of(first.values, second.values)) for first, second in pairs)

    if (found := _COEFFICIENT.search(text)) and not clause.supposes(found.start(1)):
        figure = clause.figures[int(found[1])]
        sign = -1 if figure.value > 0 and re.search(_OTHER_WAY, clause.sentence) else 1
        if figure.kind == "value" and abs(figure.value) <= 1 and not figure.bound:
            slack = max(figure.last_digit / 2, 0.06 if figure.hedged else 0.02) if figure.value else 0.2
            yield clause.claim("number", any_pair(lambda r: abs(sign * r - figure.value) <= slack))
    tests: list[tuple[str, Callable[[float], bool]]] = [
        (_SAME_WAY, lambda r: r > 0.05),
        (_OTHER_WAY, lambda r: r < -0.05),
        (r"\b(?:strong|high|tight|close)(?:ly)?,? (?:\w+ )?(?:correlat|relationship)", lambda r: abs(r) > 0.45),
    ]
    for pattern, holds in tests:
        if (
            (found := re.search(pattern, text))
            and not clause.negates(found.end())
            and not clause.supposes(found.start())
        ):
            yield clause.claim("direction", any_pair(holds))
    if (found := re.search(_UNRELATED, text)) and not re.search(r"perfect|positive|negative", found[0]):
        yield clause.claim("direction", clause.supposes(found.start()) or any_pair(lambda r: abs(r) < 0.55))


def _autocorrelations(clause: Clause) -> Iterator[Claim]:
    lag = re.search(r"\blag(?:[- ]| of )#(\d+)", clause.text)
    if not lag or not re.search(r"auto-?correlation|acf", clause.text) or "partial" in clause.text:
        return
    steps = clause.figures[int(lag[1])]
    others = [clause.figures[int(index)] for index in re.findall(r"#(\d+)", clause.text) if index != lag[1]]
    if len(others) != 1 or others[0].bound or abs(others[0].value) > 1 or clause.supposes(lag.start()):
        return
    shift = round(steps.value * (1 if steps.noun in ("", "step") else 0))

    def holds(track: Track) -> bool:
        values = track.filled
        ways = (autocorrelation_of(values)[shift], correlation_of(values[shift:], values[:-shift]))
        return min(ways) - 0.1 <= others[0].value <= max(ways) + 0.1

    tracks = [track for track in clause.subjects(lag.start()) if 0 < shift < track.length - 2]
    if tracks:
        yield clause.claim("number", any(map(holds, tracks)))


def _comparisons(clause: Clause) -> Iterator[Claim]:
    """Of two channels, or of two stretches of one."""
    text = clause.text
    found = re.search(
        rf"\b(?:(?P<more>{_MORE})|{_LESS})\b(?! (?:\w+ )?(?:stable|steady|regular|consistent|constant))", text
    )
    if not found or clause.supposes(found.start()) or clause.negates(found.start()) or "relative" in clause.sentence:
        return
    varies = bool(_VARIES.search(text))
    if not (varies or _OF_LEVEL.search(text)) or LOCAL.search(text):
        return
    sides = _sides(clause, found.start())
    if len(sides) < 2 or not all(len(side) > 1 for side in sides):
        return
    measures: Sequence[Callable[[Floats], float]] = [np.mean]
    if varies:
        measures = [np.std, np.ptp]
        if not re.search(r"deviation|range|variance", text):
            measures += [lambda values: np.diff(values).std(), lambda values: values.std() / abs(values.mean())]
    sign = 1 if found["more"] else -1
    holds = any(all(sign * measure(sides[0]) > sign * measure(other) for other in sides[1:]) for measure in measures)
    yield clause.claim("channel" if "&" in text and not clause.times else "direction", holds)


def _sides(clause: Clause, at: int) -> list[Floats]:
    """The values of what is said to be more or less, and then those of what it is compared with."""
    text, tracks = clause.text, clause.evidence.tracks
    subject, others = clause.named(text[:at]), clause.named(text[at:])
    if len(tracks) > 1 and len(subject) == 1 and not clause.times:
        if not others and re.search(
            r"\bhas (?:by far )?the (?:\w+ )?\w+(?: \w+)? (?:mean|average|standard|varia|volatil|range|spread)|\bis the (?:more|most|less|least) ",
            text,
        ):
            others = [track for track in tracks if track is not subject[0]]
        return [track.seen for track in subject + others if others != subject]
    stretches = [(place, moment) for place, moment in clause.times if moment.kind == "stretch"]
    owners = clause.subjects(at)
    if len(owners) != 1 or len(stretches) != len(clause.times) or not stretches or "than" not in text:
        return []
    if len(stretches) == 2 and stretches[0][0] < text.index("than") < stretches[1][0]:
        return [owners[0].within(moment.exact) for _, moment in stretches]
    if len(stretches) == 1 and re.search(r"than (?:in )?the (?:first|second|rest)\W*$", text):
        return [owners[0].within(stretches[0][1].exact), owners[0].within(~stretches[0][1].exact)]
    return []


def _skew(clause: Clause) -> Iterator[Claim]:
    found = re.search(
        r"\b(?:(right|positive)|left|negative)(?:ly)?[- ]skew|skew\w* (?:to the )?(?:(right)|left)", clause.text
    )
    if found and not clause.negates(found.start()) and not clause.supposes(found.start()):
        sign = 1 if found[1] or found[2] else -1

        def holds(values: Floats) -> bool:
            return bool(
                sign * np.mean((values - values.mean()) ** 3) > 0 or sign * (values.mean() - np.median(values)) > 0
            )

        yield clause.claim("direction", any(holds(track.seen) for track in clause.subjects(found.start())))
