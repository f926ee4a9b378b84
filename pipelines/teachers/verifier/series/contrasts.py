"""Claims that a channel is higher, lower or livelier at one time than at another, or than at all others."""

import re
from collections.abc import Iterator

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.track import Steps, Track
from tsllm.pipelines.teachers.verifier.words import HIGHER, LOWER, PARTIAL, VARIES

_OVER = r"over(?= the (?:\w+ )?(?:level|mean|average))"
_NO_LEVEL = r"peak|trough|point|stable|steady|regular|consistent|constant|correl|freq|trend|predict|or less|of #|at #"
_CONTRAST = pattern(rf"""
    \b(?:(?P<more>{HIGHER}|above|{_OVER}|high|elevated|intense|busy|active|strong(?= note)|more)|
        {LOWER}|below|under(?= the)|low|subdued|quiet|weak(?= note)|less|fewer)\b
    (?! (?:\w+ )?(?:{_NO_LEVEL})| #)
""")
_THE_REST = pattern(r" (?:in )?(?:the |its |all )?(?:\S+ )?(?:rest|others|neighbou?rs|average|mean|usual|normal)\b")
_THAN = any_word(rf"than|above|below|{_OVER}|under|compared|versus|against")
_EDGE = pattern(r"\b(?:(start|beg[ia]n|open|used to|before|first)|end|finish|clos[ei]|now\b|today|second)\w*")
_OF_SOMETHING_ELSE = any_word(
    r"\w*correl\w+|risk|uncertain\w+|growth|rate of|slope|pace|frequency|cycle|difference|gap"
)


def contrast_claims(clause: Clause) -> Iterator[Claim]:
    for found in _CONTRAST.finditer(clause.text):
        at, text = found.start(), clause.text
        is_a_move = any(move.start() <= at < move.end() for move in clause.moves)
        if is_a_move or clause.supposes(at) or clause.negates(at) or _OF_SOMETHING_ELSE.search(text):
            continue
        if sides := _sides(clause, found):
            is_far = bool(re.search(r"\b(?:far|much|well|(?!slight)\w+ly) $", text[:at]))
            sign, varies = 1 if found["more"] else -1, bool(VARIES.search(text))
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
    needs_another = not found[0].endswith(("er", "more", "less")) if VARIES.search(text) else not is_of_the_level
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
