"""Claims that one channel is higher or livelier than another."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.words import IS, PARTIAL, VARIES
from tsllm.schemas.example import Floats

_MORE = r"higher|larger|greater|bigger|wider|more|highest|largest|greatest|widest|most|above|exceeds?|noisier|stronger"
_LESS = r"lower|smaller|narrower|less|lowest|smallest|narrowest|least|below|smoother|weaker"
_COMPARISON = pattern(rf"\b(?:(?P<more>{_MORE})|{_LESS})\b(?! (?:\w+ )?(?:stable|steady|regular|consistent|constant))")
_OF_LEVEL = pattern(rf"""
    \b(?:mean|average|level|values)\b|
    \b(?:{IS}|stays?|sits?|runs?|remains?) (?:\w+ |#\d+ )?(?:{_MORE}|{_LESS})
    (?: on average| overall)?(?: than| [&@]| (?:in|at|on) @)
""")
_AMONG_ALL = pattern(r"""
    \b(?:has|shows) (?:by far )?the (?:\w+ ){1,3}(?:mean|average|standard|varia|volatil|range|spread)|
    \b\w+s the (?:more|most|less|least|\w+er|\w+est)\b|\bvaries (?:more|less)(?! than| in| @)
""")


def comparison_claims(clause: Clause) -> Iterator[Claim]:
    text = clause.text
    found = "&" in text and not clause.times and _COMPARISON.search(text)
    if not found or clause.supposes(found.start()) or clause.negates(found.start()) or "relative" in clause.sentence:
        return
    varies = bool(VARIES.search(text))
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
