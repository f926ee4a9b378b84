"""From Markdown and typography to plain sentences, with numbers in digits."""

import re
from collections.abc import Iterator

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_WORD = rf"(?:{'|'.join(_VALUES)})\b"
_SPELT = re.compile(
    rf"\b{_WORD}(?:(?:(?<=ty)[- ]|(?<=hundred) (?:and )?){_WORD}| hundred\b)*(?![- ](?:thirds?|quarters of|off)\b)",
    re.IGNORECASE,
)
_ORDINAL = re.compile(
    rf"\b(?:({_TENS.replace(' ', '|')})-(first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)|"
    r"(\w+t)ieth|(\w+teen|eleven)th)\b(?![- ]century)"
)
_FIRST = "first second third fourth fifth sixth seventh eighth ninth"
_AFTER_A_COUNT = re.compile(r"[- ](?:missing|hour|day|week|month|year|thousand|million|\w+ is missing)\b")
_REPLACEMENTS = [
    (re.compile(old, re.IGNORECASE | re.MULTILINE), new)
    for old, new in [
        (r"[\u2212\u2010-\u2013]", "-"),
        (r"\s?\u2014\s?", " - "),
        (r"[\u2018\u2019]", "'"),
        (r"(?<=\d)[\u00a0\u202f\u2009](?=\d{3}\b)", ","),
        (r"\\approx|\\sim", "≈"),
        (r"\\[()\[\]]|\\text|[*`$€£{}\\\"\u201c\u201d]", ""),
        (r"^#+ +(.*?):? *$", r"\1:"),
        (r"^ *(?:[-•+>]|\d{1,2}[.)]|step [1-9]:(?= [a-z])) +|(?<!\w )\([1-9]\) ", ""),
        (r"&", " and "),
        (r"@", " at "),
        (r"#", " "),
        (r"\s?(?:\u2192|->)\s?", " to "),
        (r"\s?[x\u00d7]\s?10\^\(?(-?\d+)\)?", r"e\1"),
        (r"(?:\+/-|±|give or take|plus or minus)\s?(?:(?:about|roughly|around) )?(?=\d)", "±"),
        (r"\b([ap])\.m\.(?=\s(?-i:[A-Z])|$)", r"\1m."),
        (r"\b([ap])\.m\.", r"\1m"),
        (r"\b(approx|std|dev|avg|vs|no(?=\. \d)|ca|jan|feb|aug|sept?|oct|nov|dec|e\.g|i\.e)\.", r"\1"),
        (r"\b(min|max)\.(?= ?[\d:a-z])(?! (?-i:[A-Z]))", r"\1"),
        (r"[^\S\n]+", " "),
    ]
]


def plain(text: str) -> str:
    for old, new in _REPLACEMENTS:
        text = old.sub(new, text)
    text = _SPELT.sub(_in_digits, _ORDINAL.sub(_ordinal_in_digits, text))
    return re.sub(r"\b(?:minus|negative) (?=\d)", "-", text)


def _ordinal_in_digits(found: re.Match[str]) -> str:
    if found[1]:
        return f"{_VALUES[found[1]] + _FIRST.split().index(found[2]) + 1}th"
    value = _VALUES.get(found[4] or f"{found[3]}y")
    return f"{value}th" if value else found[0]


def _in_digits(found: re.Match[str]) -> str:
    if found[0].lower() == "one" and not _AFTER_A_COUNT.match(found.string, found.end()):
        return found[0]  # a pronoun
    total = 0
    for word in re.findall(r"[a-z]+", found[0].lower()):
        total = total * 100 if word == "hundred" else total + _VALUES.get(word, 0)
    return str(total)


def lines_of(text: str) -> Iterator[str]:
    """A table gives a line for each cell, with its row's and its column's headings."""
    titles: list[str] | None = None
    for line in map(str.strip, text.splitlines()):
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not line.startswith("|") or len(cells) < 2:
            titles = None
            yield from cells
        elif titles is None:
            titles = ["" if title.lower() in ("value", "result") else f" {title}" for title in cells[1:]]
        elif not re.fullmatch(r"[-:| ]+", line):
            yield from (f"{cells[0]}{title}: {cell}" for title, cell in zip(titles, cells[1:], strict=False))


def sentences_of(line: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<=[.!?])\s+", line) if sentence]


def sentences_in(text: str) -> list[str]:
    return [sentence for line in lines_of(plain(text)) for sentence in sentences_of(line)]
