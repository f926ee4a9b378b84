"""Claims that a channel stays level, or that it has a trend of which no direction is given."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.measures import slope_of
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import IS, LOCAL, NOT_THE_LEVEL, SPREAD

_OF_THE_LEVEL = pattern(r"level|mean|averag|overall|long|across|trend|\bsta|steady|same|nowhere|once")
_STAYS = rf"(?:{IS}|stays?|stayed|remains?|remained|looks?|appears?|holds?|held|seems?|keeps?)(?: to be)?"
_FLAT = pattern(rf"""
    \b{_STAYS}(?: \w+ly| quite| very| more or less| about| much)?[ ]
        (?:flat|stable|constant|stationary|steady|level|unchanged|trendless|the same)\b
        (?! (?:up|down|in(?:creas|cline)|de|ris|grow|as|for|on))|
    \btrend: (?:none|flat|no\b)|\bflat trend|\bsideways|\b(?:go(?:es)?|gets?) nowhere|\bstagna\w+|\bflatlin\w+|
    \b(?:barely|hardly|not) (?:changes?|moves?)\b(?! together| in| with)|\b(?:level|flatten)\w* (?:off|out)
""")
_TREND_NOUN = pattern(
    r"\btrend(?:s|ing)?\b|\bdrift\b|(?:long-\w+|overall|net|systematic) (?:direction|change|movement)"
)
_SOME_TREND = any_word(
    r"an? (?:clear|strong|pronounced|marked|obvious|definite|significant) (?:linear |overall )?trend"
)
_STEADY_THING = any_word(
    r"trend|growth|rate|pattern|period|season\w*|decline|rise|increase|slope|shape|relat\w+|cycles?|timing|length"
)
_ONE_KIND_OF_TREND = any_word(
    r"linear|single|monotonic|smooth|gradual|(?:from|around|with|of) the|revers\w+|break\w*|other|change in"
)
_HARMLESS_EXCEPTION = pattern(
    r"(?:apart from|aside from|except for|other than) (?:\w+ ){0,2}(?:noise|spike|outlier|cycle|swing)"
)


def flatness_claims(clause: Clause) -> Iterator[Claim]:
    if (holds := _flatness_holds(clause)) is not None:
        yield clause.claim("direction", holds)


def _flatness_holds(clause: Clause) -> bool | None:
    text, trend = clause.text, _TREND_NOUN.search(clause.text)
    is_denied = trend and clause.negates(trend.start()) and len({move.lastgroup for move in clause.moves}) != 1
    flat = trend if is_denied else _FLAT.search(text) or (trend and _SOME_TREND.search(text))
    if not flat or clause.supposes(flat.start()) or (not is_denied and clause.negates(flat.start() + 1)):
        return None
    if LOCAL.search(clause.heading + _HARMLESS_EXCEPTION.sub("", clause.sentence)) or "for #" in clause.sentence:
        return None
    subject = clause.before * (text.count(" ", 0, flat.start()) < 2) + text[: flat.start()]
    others = [_ONE_KIND_OF_TREND] if is_denied else [NOT_THE_LEVEL, SPREAD, _STEADY_THING]
    if any(words.search(text if is_denied else subject) for words in others):
        return None
    tracks = clause.subjects(flat.start())
    if moments := [m for m in clause.times_in(clause.heading + clause.before + text) if not m.steps.all()]:
        if len(moments) > 1 or moments[0].kind != "stretch" or flat.re is _SOME_TREND or ":" in text[flat.end() :]:
            return None
        parts = [(track.range, track.within(moments[0].exact)) for track in tracks]
        return any(len(v) < 8 or abs(slope_of(v)) * len(v) < max(0.15 * size, 1.5 * v.std()) for size, v in parts)
    if flat.re is _SOME_TREND:
        return any(track.trends != {"none"} for track in tracks)
    judge = all if re.search(r"\b(?:both|neither)\b", text) else any
    return judge("none" in track.trends and (is_denied or _is_stable(track, text)) for track in tracks)


def _is_stable(track: Track, words: str) -> bool:
    """Its slow movements must be small beside its cycle, its noise or its size."""
    if track.facts.get("trend") == "none" and not track.period:
        return True
    is_small = track.noise > 0.25 * track.std or track.range < 0.3 * abs(track.low)
    return not track.breaks and bool(is_small or (track.period and _OF_THE_LEVEL.search(words)))
