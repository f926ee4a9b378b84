"""Claims about a case's class."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.cases.stance import stance_of
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import blanked, pattern
from tsllm.schemas.record import Record

_COMPARED = pattern(r"""
    \b(?:than|(?:differ|disting|apart)\w* (?:\w+ )?from|(?:compared|opposed|similar) (?:to|with)|versus|vs|or|
    too \w+ (?:for|to be))\b[\w ]{0,12}$
""")


def label_claims(sentence: str, record: Record) -> Iterator[Claim]:
    """Another class of the dataset is a wrong label, unless the record's own text names it too."""
    told, rest = " ".join([record.report or "", *(text for _, text in record.texts)]).lower(), sentence
    for label in sorted({*record.classes, *record.labels}, key=lambda label: (-len(label), label)):
        words = r"[-_ ]".join(map(re.escape, re.split(r"[-_\s]+", label.lower())))
        is_a_word = bool(re.search(r"[^\W\d]{3}", label))
        lead = r"(?<!\w)" if is_a_word else r"\b(?:class|label\w*|category):? '?"
        for found in re.finditer(rf"{lead}{words}(?!\w|\.\d)", rest):
            stance = stance_of(sentence, *found.span())
            if stance == "absent":
                yield Claim("label", label not in record.labels, sentence)
            elif stance != "general" and label in record.labels:
                yield Claim("label", True, sentence)
            elif stance != "general" and not _COMPARED.search(sentence[: found.start()]):
                yield Claim("label", is_a_word and found[0] in told, sentence)
            rest = blanked(rest, *found.span())
