"""Checks a teacher's answer against its series and its record.

1. `form` rejects what is no answer: a refusal, debris, a cut-off reply, or talk of what the student cannot see.
2. `cases` checks what it says of the record: diagnoses, labels and the person.
3. `reading` cuts it into clauses, and `series` checks what each says of the values.

Each check yields `Claim`s, and the first that does not hold rejects the answer. What is true comes from `evidence`,
which has a `track` for each channel. `words` has the vocabulary that checks share, and `patterns` compiles it.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from tsllm.pipelines.teachers.verifier.cases import case_claims
from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.form import fault_of_form, is_evasive, tidy
from tsllm.pipelines.teachers.verifier.series import series_claims
from tsllm.pipelines.teachers.verifier.track import Track

__all__ = ["Evidence", "Track", "Verdict", "tidy", "verify"]


class Verdict(NamedTuple):
    fault: str | None  # the reason under which a rejection is counted
    claims: int = 0  # how many were checked and held
    words: str = ""  # the sentence at fault


def verify(text: str, evidence: Evidence) -> Verdict:
    if fault := fault_of_form(text, evidence.given):
        return Verdict(fault)
    held = 0
    with np.errstate(all="ignore"):
        for claim in chain(case_claims(text, evidence), series_claims(text, evidence)):
            if not claim.holds:
                return Verdict(f"wrong {claim.kind}", held, claim.words)
            held += 1
    return Verdict("refusal" if not held and is_evasive(text) else None, held)
