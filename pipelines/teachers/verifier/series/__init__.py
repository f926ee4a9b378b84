"""Checks on the values, a clause at a time.

| module | judges |
|---|---|
| `strangers` | "wind speed climbs", where no channel is wind speed |
| `correlations` | "they move together", "r = 0.8", "the autocorrelation at lag 1 is 0.5" |
| `comparisons` | "humidity varies more than temperature" |
| `contrasts` | "it is higher in the first half" |
| `distribution` | "456 is below the mean", "it is skewed to the right" |
| `cycles` | "it repeats every 24 hours" |
| `features` | "there are two spikes", "no value is missing" |
| `positions` | "it peaks at step 8", and every other time |
| `values` | every other number, which it hands to `ranges`, `statistics`, `sizes`, `durations`, `bounds` or `levels` |
| `directions` | "it rises after 1950" |
| `flatness` | "it stays level", "there is no trend" |

A function that ends in `_holds` returns None where the words leave the claim open. That is no fault.
"""

from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.reading.cues import cues_of
from tsllm.pipelines.teachers.verifier.reading.cutting import clauses_of
from tsllm.pipelines.teachers.verifier.series.comparisons import comparison_claims
from tsllm.pipelines.teachers.verifier.series.contrasts import contrast_claims
from tsllm.pipelines.teachers.verifier.series.correlations import autocorrelation_claims, correlation_claims
from tsllm.pipelines.teachers.verifier.series.cycles import cycle_claims
from tsllm.pipelines.teachers.verifier.series.directions import direction_claims
from tsllm.pipelines.teachers.verifier.series.distribution import side_claims, skew_claims
from tsllm.pipelines.teachers.verifier.series.features import feature_claims
from tsllm.pipelines.teachers.verifier.series.flatness import flatness_claims
from tsllm.pipelines.teachers.verifier.series.positions import position_claims
from tsllm.pipelines.teachers.verifier.series.strangers import stranger_claims
from tsllm.pipelines.teachers.verifier.series.values import value_claims

# The order matters. A check settles the numbers and times that it understands, and later ones pass over those.
_CHECKS = (
    stranger_claims,
    correlation_claims,
    autocorrelation_claims,
    comparison_claims,
    contrast_claims,
    side_claims,
    skew_claims,
    cycle_claims,
    feature_claims,
)


def series_claims(text: str, evidence: Evidence) -> Iterator[Claim]:
    if not evidence.tracks:
        return
    for clause in clauses_of(text, evidence):
        for check in _CHECKS:
            yield from check(clause)
        cues = cues_of(clause)  # only now, since a cue takes no number that is settled
        yield from position_claims(clause, cues)
        yield from value_claims(clause, cues)
        yield from direction_claims(clause)
        yield from flatness_claims(clause)
