"""From Markdown and typography to plain sentences."""

import re
from collections.abc import Callable, Iterator

from tsllm.pipelines.teachers.verifier.reading.spelling import with_digits

_POWERS = str.maketrans("\u207b\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079", "-0123456789")
_AMOUNTS = {"hundred": "one hundred", "thousand": "1,000", "dozen": "12", "century": "100 years", "decade": "1 decade"}
# Each group is tried only on a text that has its sign.
_GROUPS: dict[str, list[tuple[str, str | Callable[[re.Match[str]], str]]]] = {
    r"[^ -\[\]-~\n]": [
        (r"[\u2212\u2010-\u2013]", "-"),
        (r"\s?\u2014\s?", " - "),
        (r"[\u2018\u2019]", "'"),
        (r"(?<=\d)[\u00a0\u202f\u2009](?=\d{3}\b)", ","),
        (r"\s?[x\u00d7]\s?10([\u207b\u2070-\u2079\u00b9\u00b2\u00b3]+)", lambda one: f"e{one[1].translate(_POWERS)}"),
        (r"\\approx|\\sim", "≈"),
        (r"x\u0304|\\bar\{x\}|\\mu\b", "mean"),
        (r"\\sigma\b", "\u03c3"),
        (r"\\pm\b", "±"),
        (r"\\times\b", "x"),
        (r"\\[()\[\]]|\\text", ""),
    ],
    "": [
        (r"[*`$€£{}\\\"\u201c\u201d]", ""),
        (r"^ *(?:[-•+>]|\d{1,2}[.)]|step [1-9]:(?= [a-z])) +|(?<!\w )\([1-9]\) ", ""),
    ],
    r"[#&@\u2192>^]": [
        (r"^#+ +(?:\d\. )?(.*?):? *$", r"\1:"),
        (r"&", " and "),
        (r"@", " at "),
        (r"#", " "),
        (r"\s?(?:\u2192|->)\s?", " to "),
        (r"\s?[x\u00d7]\s?10\^\(?(-?\d+)\)?", r"e\1"),
    ],
    r"\+/-|±|give or|plus": [
        (r"(?:\+/-|±|give or take|plus or minus)\s?(?:(?:about|roughly|around) )?(?=\d)", "±"),
        (r"\b(mean|average) ?(?:±|\+/-) ?(?:sd|std|standard deviation)\b", r"\1"),
        (r"\bplus (?=\d)", "+"),
    ],
    "positive|negative|freezing|0s|twice|double": [
        (r"\b(turns?|turned|goes|went|becomes?) positive(?= at| in| around| after)", r"\1 above 0"),
        (r"\b(turns?|turned|go(?:es)?|went|becomes?|never) negative(?=[.,;]| at| in| during)", r"\1 below 0"),
        (r"(?<=below |above |asses |osses |ossed )freezing", "0"),
        (r"\b(?:low|mid|high|upper)[- ](?=\d0s\b)", ""),
        (r"\b(?:twice|double)(?= (?:as|the|its|that|what)\b)", "2 times"),
    ],
    "(?:a|an|one) (?:hundred|thousand|dozen|century|decade|half|hour|day|week|month|year)": [
        (r"\b(?:a|one) (hundred|thousand|dozen|century|decade(?! ago))\b", lambda one: _AMOUNTS[one[1].lower()]),
        (r"\b(?:an? |(?<=first )|(?<=last ))(minute|hour|day|week|year) and a half", r"1.5 \1s"),
        (r"\b(once|every|lasts|takes) an? (?=hour|day|week|month|year)", r"\1 1 "),
    ],
    r"[a-z]\.[^\n]": [
        (r"\b([ap])\.m\.(?=\s(?-i:[A-Z])|$)", r"\1m."),
        (r"\b([ap])\.m\.", r"\1m"),
        (r"\b(approx|std|dev|avg|vs|no(?=\. \d)|ca|jan|feb|aug|sept?|oct|nov|dec|e\.g|i\.e)\.", r"\1"),
        (r"\b(min|max)\.(?= ?[\d:a-z])(?! (?-i:[A-Z]))", r"\1"),
    ],
}
_REPLACEMENTS = [
    (re.compile(sign), [(re.compile(old, re.IGNORECASE | re.MULTILINE), new) for old, new in group])
    for sign, group in _GROUPS.items()
]


def plain(text: str) -> str:
    lower = text.lower()
    for sign, group in _REPLACEMENTS:
        if sign.search(lower):
            for old, new in group:
                text = old.sub(new, text)
    return with_digits(re.sub(r"[^\S\n]+", " ", text))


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
