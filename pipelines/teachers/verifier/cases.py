"""Claims about a case's label, and about the person whom it was recorded from."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.stance import is_reference, stance_of
from tsllm.schemas.record import Record

_AGE = pattern(
    r"\b(\d{1,3})[- ](?:years?[- ](?:old|of age)|y/?o)\b|\b(?:aged?:?(?: of)?|(?:wo|gentle)?man(?: of|,)) (\d{1,3})\b"
)
_SEXES = {"male": any_word("male|man|gentleman|boy|he|his"), "female": any_word("female|woman|lady|girl|she|her")}
_BODY = pattern(r"(\d+(?:\.\d+)?) ?(cm|kg)\b(?!/)")
_HISTORY = any_word(r"""
    (?:present\w*|admitted|referred|came in) (?:\w+ ){0,4}?(?:with|for|after) (?:\w+ )?
    (?:chest|palpit|short|dizz|sync|sympt)\w*|
    complain\w*|(?:has|with) an? (?:\w+ )?history of|known history|reports (?:chest|feeling|no symptoms)
""")
_COMPARED = pattern(
    r"""\b(?:than|(?:differ|disting|apart)\w* (?:\w+ )?from|(?:compared|opposed|similar) (?:to|with)|versus|vs|or|
    too \w+ (?:for|to be))\b[\w ]{0,12}$"""
)


def person_claims(sentence: str, record: Record) -> Iterator[Claim]:
    """An age, a size or a history that the record does not give was made up."""
    attributes, sex = record.attributes, record.attributes.get("sex", "").lower()

    def is_stated(number: str, key: str) -> bool:
        return float(number) in map(float, re.findall(r"\d+(?:\.\d+)?", attributes.get(key, "")))

    for found in _AGE.finditer(sentence):
        if not is_reference(sentence[: found.start()]):
            yield Claim("attribute", is_stated(found[1] or found[2], "age"), sentence)
    for name, words in _SEXES.items() if sex in _SEXES else ():
        if words.search(sentence):
            yield Claim("attribute", name == sex, sentence)
    for number, unit in _BODY.findall(sentence):
        yield Claim("attribute", is_stated(number, "height" if unit == "cm" else "weight"), sentence)
    for found in _HISTORY.finditer(sentence) if not record.texts else ():
        if stance_of(sentence, *found.span()) == "present":
            yield Claim("attribute", found[0] in (record.report or "").lower(), sentence)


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
            rest = rest[: found.start()] + "_" * len(found[0]) + rest[found.end() :]
