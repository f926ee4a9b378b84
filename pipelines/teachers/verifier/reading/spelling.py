"""From numbers in words to numbers in digits."""

import re

from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.words import FRACTIONS, ORDINALS

_SMALL = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}

_WORD = rf"(?:{'|'.join(_VALUES)})\b"
_SPELT = re.compile(
    rf"\b{_WORD}(?:(?:(?<=ty)[- ]|(?<=hundred) (?:and )?){_WORD}| hundred\b)*(?![- ]off\b)",
    re.IGNORECASE,
)
_ORDINAL = re.compile(rf"\b(?:({_TENS.replace(' ', '|')})-({'|'.join(ORDINALS[:9])})|(\w+t)ieth|(\w+teen|eleven)th)\b")
_AFTER_A_COUNT = re.compile(r"[- ](?:missing|hour|day|week|month|year|thousand|million|\w+ is missing)\b")
_ROUGHLY = r"by|about|\w+ly|than|almost|lost"
_FRACTION = pattern(
    rf"""
    \b(?P<lead>(?:{_ROUGHLY}) )?(?P<count>a|one|two|three)[- ](?P<part>third|quarter|fifth|tenth)s?\b
        (?(lead)|(?= (?:of|higher|lower|as|less|more|are|lie)\b))|
    (?P<before>^|\b(?:{_ROUGHLY}|though|and|but) )half\b
        (?! an? |-| (?:of )?(?:the|its) (?:\S+ )?(?:swing|range|cycle|period))
    """,
    re.IGNORECASE | re.MULTILINE,
)


def with_digits(text: str) -> str:
    lower = text.lower()
    text = _FRACTION.sub(_in_percent, text) if re.search("half|third|quarter|fifth|tenth", lower) else text
    text = _ORDINAL.sub(_ordinal_in_digits, text) if re.search("ty-|tieth|nth", lower) else text
    text = _SPELT.sub(_in_digits, text).replace(" and a half", ".5")
    return re.sub(r"\b(?:minus|negative) (?=\d)", "-", text)


def _in_percent(found: re.Match[str]) -> str:
    share = _VALUES.get((found["count"] or "a").lower(), 1) / FRACTIONS[(found["part"] or "half").lower()]
    return f"{found['lead'] or found['before'] or ''}~{100 * share:.0f}%"


def _ordinal_in_digits(found: re.Match[str]) -> str:
    if found[1]:
        return f"{_VALUES[found[1]] + ORDINALS.index(found[2]) + 1}th"
    value = _VALUES.get(found[4] or f"{found[3]}y")
    return f"{value}th" if value else found[0]


def _in_digits(found: re.Match[str]) -> str:
    if found[0].lower() == "one" and not _AFTER_A_COUNT.match(found.string, found.end()):
        return found[0]  # a pronoun
    total = 0
    for word in re.findall(r"[a-z]+", found[0].lower()):
        total = total * 100 if word == "hundred" else total + _VALUES.get(word, 0)
    return str(total)
