"""Claims about which side of the mean a value, the median or a tail is on."""

import re
from collections.abc import Iterator

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.measures import quantile
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.track import Track

_AGAINST_THE_MEAN = pattern(
    r"""#(\d+)\)?(?:,|,? (?:which )?(?:is|was|lies|sits)) (?:\w+ ){0,2}(?:(above)|below|under) the (?:\S+ )?(?:mean|
    average)"""
)
_MEAN_AND_MEDIAN = pattern(
    r"\b(mean|median)\b[^,;]{0,24}?\b(?:(higher|greater|larger|above|exceeds?)|lower|less|smaller|below)\b"
    r"(?: than)? the (?!\1)(?:mean|median)"
)
_SKEW = pattern(r"\b(?:(right|positive)|left|negative)(?:ly)?[- ]skew|skew\w* (?:to the )?(?:(right)|left)")


def side_claims(clause: Clause) -> Iterator[Claim]:
    found = ("mean" in clause.text or "average" in clause.text) and _AGAINST_THE_MEAN.search(
        clause.before[-16:] + clause.text
    )
    if found and not clause.is_partial and (figure := clause.figure(found)).kind == "value":
        tracks = clause.subjects(found.start())
        yield clause.claim("direction", any((figure.amount > track.mean) == bool(found[2]) for track in tracks))


def skew_claims(clause: Clause) -> Iterator[Claim]:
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
