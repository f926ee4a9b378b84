"""Channels that an answer speaks of, and the series lacks."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.channels import QUANTITIES, SYNONYMS
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause

_A_QUANTITY = re.compile("|".join(QUANTITIES), re.IGNORECASE)
_SUBJECT = pattern(
    rf"^(?:(?:and|while|whereas|but|as) )?(?:the |both |average |mean )?({'|'.join(QUANTITIES)})\b(?! (?:of|in)\b)"
)
_NO_QUANTITY = r"""
    it|they|both|one|other|series|values?|data|level|readings?|trend|mean|average|rate|air|economy|
    and|but|then|as|while|when|which|an?|is|are|has|there|\w+ly
"""
# Whatever moves along with a channel must be a channel, or a word for all of them.
_COMPANION = pattern(rf"""
    ^(?:the )?(?!(?:\w+ )?(?:{_NO_QUANTITY})\b)([a-z]+(?: [a-z]+)?)
    [ ]\w+(?: \w+)? (?:\w+ ){{0,2}}(?:with|alongside) (?:the )?(&|\w+)
""")
_DESCRIBED = pattern(r"[#@]|peak|est\b|^(?:\w+ ){1,3}(?:series|signal|readings|data)\b")
_NUMBERED = pattern(r"\b(?:channel|series|sensor|variable) (\d{1,3}|(?-i:[A-H]))\b(?![.,]\d|-)", re.IGNORECASE)
_NAMED = pattern(r"\bthe ((?:[a-z]+[ _])?[a-z]+) channel\b|\bchannel (?:named |called |')'?(\w+)")
_NO_NAME = pattern(r"""
    (?:\w+ )?(?:first|second|third|fourth|last|other|same|only|single|remaining|latter|former|given|provided|main|
    primary|target|\w+(?:ier|est|ing|ed|ile|ble)|(?:high|low|larg|small|smooth|calm)er|data|signal|input|noisy|top|
    bottom|per|one|each|the|a|of|in|for)
""")


def stranger_claims(clause: Clause) -> Iterator[Claim]:
    end = len(clause.text)
    if _names_a_stranger(clause) and not (clause.supposes(end) or clause.negates(end)):
        yield clause.claim("channel", False)


def _names_a_stranger(clause: Clause) -> bool:
    text, tracks = clause.text, clause.evidence.tracks
    strangers = [found[1] or found[2] for found in _NAMED.finditer(text)]
    strangers = [name.split()[-1] for name in strangers if not _NO_NAME.fullmatch(name)]
    for found in _NUMBERED.finditer(clause.words):
        if (int(found[1]) if found[1].isdigit() else ord(found[1]) - ord("A") + 1) > len(tracks):
            strangers.append(rf"\b{found[1].lower()}\b")
    # Names such as OT or `value` may stand for anything.
    is_plain = all(_A_QUANTITY.fullmatch(track.name) for track in tracks)
    is_described = clause.moves or _DESCRIBED.search(text)
    if is_described and is_plain and (subject := _SUBJECT.match(text)):
        strangers += [names.pattern for names in SYNONYMS if names.fullmatch(subject[1])]
    if is_described and is_plain and (pair := _COMPANION.match(text)) and pair[2] in ("&", tracks[0].name):
        strangers.append(pair[1])
    if not strangers:
        return False
    known = " ".join([clause.evidence.given, *(track.name for track in tracks)]).lower().replace("_", " ")
    return not all(re.search(name, known) for name in strangers)
