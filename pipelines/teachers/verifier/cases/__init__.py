"""Checks on what the record says of its case, a sentence at a time.

| module | judges |
|---|---|
| `diagnoses` | "there is atrial flutter", "the QT interval is normal", by the names in `findings` and `waves` |
| `measurements` | "the rate is 64 bpm", "the QRS lasts 120 ms", "in lead V9" |
| `people` | "a 56-year-old woman with a history of chest pain" |
| `labels` | "it shows running" |

`stance` tells them whether a sentence asserts a thing, denies it, or only talks about it.
"""

from collections.abc import Iterator

from tsllm.pipelines.teachers.ecg import is_ecg
from tsllm.pipelines.teachers.verifier.cases.diagnoses import ecg_claims
from tsllm.pipelines.teachers.verifier.cases.labels import label_claims
from tsllm.pipelines.teachers.verifier.cases.people import person_claims
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.reading.markup import sentences_in


def case_claims(text: str, evidence: Evidence) -> Iterator[Claim]:
    record = evidence.record
    is_a_person = "age" in record.attributes or "sex" in record.attributes
    has_a_class = evidence.labelled and (record.labels or record.classes) and not is_ecg(record)
    if not (is_a_person or has_a_class or is_ecg(record)):
        return
    sentences = [sentence.lower() for sentence in sentences_in(text)]
    if is_ecg(record):
        yield from ecg_claims(sentences, evidence)
    for sentence in sentences:
        if is_a_person:
            yield from person_claims(sentence, record)
        if has_a_class:
            yield from label_claims(sentence, record)
