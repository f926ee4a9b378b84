"""Claims about which side of the mean a value, the median or a tail is on."""

from collections.abc import Iterator

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.measures import quantile
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause

_AGAINST_THE_MEAN = pattern(r"""
    #(\d+)\)?(?:,|,? (?:which )?(?:is|was|lies|sits))[ ]
    (?:\w+ ){0,2}(?:(above)|below|under) the (?:\S+ )?(?:mean|average)
""")
_MEAN_AND_MEDIAN = pattern(r"""
    \b(mean|median)\b[^,;]{0,24}?\b(?:(higher|greater|larger|above|exceeds?)|lower|less|smaller|below)\b
    (?: than)? the (?!\1)(?:mean|median)
""")
_SKEW = pattern(r"\b(?:(right|positive)|left|negative)(?:ly)?[- ]skew|skew\w* (?:to the )?(?:(right)|left)")


def side_claims(clause: Clause) -> Iterator[Claim]:
    if "mean" not in clause.text and "average" not in clause.text:
        return
    found = _AGAINST_THE_MEAN.search(clause.before[-16:] + clause.text)
    if found and not clause.is_partial and (figure := clause.figure(found)).kind == "value":
        tracks = clause.subjects(found.start())
        yield clause.claim("direction", any((figure.amount > track.mean) == bool(found[2]) for track in tracks))


def skew_claims(clause: Clause) -> Iterator[Claim]:
    found = _SKEW.search(clause.text) or _MEAN_AND_MEDIAN.search(clause.text)
    if not found or clause.negates(found.start()) or clause.supposes(found.start()) or clause.times:
        return
    tracks = clause.subjects(found.start())
    leans = [track.mean - quantile(track.seen) for track in tracks]
    if found.re is _SKEW:  # by either definition
        leans += [float(np.mean((track.seen - track.mean) ** 3)) for track in tracks]
        sign = 1 if found[1] or found[2] else -1
    else:
        sign = 1 if (found[1] == "mean") == bool(found[2]) else -1
    yield clause.claim("direction", any(sign * lean > 0 for lean in leans))
