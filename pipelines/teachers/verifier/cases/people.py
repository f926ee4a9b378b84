"""Claims about the person whom a case was recorded from."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.cases.stance import is_reference, stance_of
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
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


def person_claims(sentence: str, record: Record) -> Iterator[Claim]:
    """An age, a size or a history that the record does not give was made up."""
    attributes, sex = record.attributes, record.attributes.get("sex", "").lower()

    def is_stated(number: str, key: str) -> bool:
        return float(number) in map(float, re.findall(r"\d+(?:\.\d+)?", attributes.get(key, "")))

    for found in _AGE.finditer(sentence):
        if not is_reference(sentence[: found.start()]):
            yield Claim("attribute", is_stated(found[1] or found[2], "age"), sentence)
    for name, words in _SEXES.items():
        if sex in _SEXES and words.search(sentence):
            yield Claim("attribute", name == sex, sentence)
    for number, unit in _BODY.findall(sentence):
        yield Claim("attribute", is_stated(number, "height" if unit == "cm" else "weight"), sentence)
    for found in _HISTORY.finditer(sentence):
        if not record.texts and stance_of(sentence, *found.span()) == "present":
            yield Claim("attribute", found[0] in (record.report or "").lower(), sentence)
