"""Checks a teacher's answer against its series and its record."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsllm.pipelines.teachers.ecg import is_ecg
from tsllm.pipelines.teachers.verifier.cases import label_claims, person_claims
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.cues import cues_of
from tsllm.pipelines.teachers.verifier.cycles import cycle_claims
from tsllm.pipelines.teachers.verifier.diagnoses import ecg_claims
from tsllm.pipelines.teachers.verifier.directions import direction_claims
from tsllm.pipelines.teachers.verifier.evidence import Evidence, Track
from tsllm.pipelines.teachers.verifier.features import feature_claims
from tsllm.pipelines.teachers.verifier.form import fault_of_form, is_evasive, tidy
from tsllm.pipelines.teachers.verifier.markup import sentences_in
from tsllm.pipelines.teachers.verifier.positions import position_claims
from tsllm.pipelines.teachers.verifier.reading import clauses_of
from tsllm.pipelines.teachers.verifier.relations import relation_claims
from tsllm.pipelines.teachers.verifier.values import value_claims

__all__ = ["Evidence", "Track", "Verdict", "tidy", "verify"]

_LONGEST_SENTENCE = 2000  # characters


class Verdict(NamedTuple):
    fault: str | None  # the reason under which a rejection is counted
    claims: int = 0  # how many were checked and held
    words: str = ""  # the sentence at fault


def verify(text: str, evidence: Evidence) -> Verdict:
    if fault := fault_of_form(text, evidence.given):
        return Verdict(fault)
    if any(len(sentence) > _LONGEST_SENTENCE for line in text.splitlines() for sentence in line.split(". ")):
        return Verdict("garbled")
    held = 0
    with np.errstate(all="ignore"):
        for claim in _claims(text, evidence):
            if not claim.holds:
                return Verdict(f"wrong {claim.kind}", held, claim.words)
            held += 1
    return Verdict("refusal" if not held and is_evasive(text) else None, held)


def _claims(text: str, evidence: Evidence) -> Iterator[Claim]:
    record = evidence.record
    is_a_person = not {"age", "sex"}.isdisjoint(record.attributes)
    if is_a_person or (evidence.labelled and (record.labels or record.classes)) or is_ecg(record):
        sentences = [sentence.lower() for sentence in sentences_in(text)]
        yield from ecg_claims(sentences, evidence) if is_ecg(record) else ()
        for sentence in sentences:
            yield from person_claims(sentence, record) if is_a_person else ()
            yield from label_claims(sentence, record) if evidence.labelled and not is_ecg(record) else ()
    for clause in clauses_of(text, evidence) if evidence.tracks else ():
        # These settle the numbers that they understand. Those that are left need another explanation.
        for check in (relation_claims, cycle_claims, feature_claims):
            yield from check(clause)
        cues = cues_of(clause)
        yield from position_claims(clause, cues)
        yield from value_claims(clause, cues)
        yield from direction_claims(clause)
