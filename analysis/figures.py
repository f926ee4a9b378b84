"""Finds the figures in a piece of English: numbers, number words, dates and times of day."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_SMALL = {word: value for value, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split())}
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "K": 10**3, "M": 10**6, "bn": 10**9, "B": 10**9}
_MULTIPLES = {"twice": 2, "doubl": 2, "thrice": 3, "tripl": 3, "trebl": 3, "quadrupl": 4}
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_LONGEST_CACHED = 100  # characters
NUMBER_WORDS = tuple(_SMALL)
_UNITS = {
    **dict.fromkeys(("step", "sample", "point", "reading", "observation", "value"), "step"),
    **{unit: unit for unit in ("millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year")},
    "ms": "millisecond",
    "s": "second",
    "sec": "second",
    "min": "minute",
    "h": "hour",
    "hr": "hour",
}


def _any(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_WORD = f"(?:{_any([*_SMALL, *_TENS, *_SCALES])})"
_FIGURE = re.compile(
    rf"""
    (?=[-\u2212+.\d]|\b[A-Za-z])(?:  # where a figure can start, which spares trying every kind everywhere
      (?P<iso>(?<![\d.])\d{{4}}-(?:0\d|1[0-2])(?:-[0-3]\d)?(?![\d]))
    | (?P<clock>(?<![\d.:])[0-2]?\d:[0-5]\d(?::[0-5]\d)?(?!\d)(?:\s?(?i:[ap]\.?m\b\.?))?
        | \b[01]?\d\s?(?i:[ap]\.?m\b\.?) | (?i:\b(?:noon|midnight)\b))
    | (?P<quarter>\bQ[1-4]\b | (?i:\b(?:first|second|third|fourth)\ quarter(?=\ of\ \d{{4}})))
    | (?P<month>\b(?:{_any(MONTH_NAMES)}|{_any([name[:3] for name in MONTH_NAMES])}|Sept)\b)
    | (?P<weekday>\b(?:{_any(WEEKDAYS)})s?\b | \b(?:Mon|Tues?|Wed|Thu|Thurs|Fri|Sat|Sun)\b)
    | (?P<digits>(?P<sign>(?<![\w%)\u00b0])[-\u2212+][$\u20ac\u00a3]?)?(?<![A-Za-z_\d])
        (?P<body>(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?P<power>[eE][-+]?\d{{1,3}}(?!\d))?
        (?:(?P<suffix>{_any(_SUFFIXES)})\b | \s(?P<scale>{_any(_SCALES)})\b | (?P<nth>st|nd|rd|th)\b)?)
    | (?P<fraction>(?i:\b(?:(?:a|one|two|three|four)[ -](?:third|fifth|tenth)s?|(?:a|one|three)[ -]quarters?
        |(?:one[ -])?half|halve[sd])\b))
    | (?P<words>(?i:\b{_WORD}(?:[ -]{_WORD})*(?:\ and\ a\ half)?(?:-?fold)?\b))
    | (?P<multiple>(?i:\b(?:twice|thrice|(?:doubl|tripl|trebl|quadrupl)(?:e|es|ed|ing))\b))
    | (?P<ordinal>(?i:\b(?:{_any(_ORDINALS)})\b))
    )""",
    re.VERBOSE | re.ASCII,
)
_UNIT = re.compile(
    rf"[ -]?(?:(?:business|working|trading|consecutive|full|whole|more) )?({_any(_UNITS)})s?\b(?!-hour)"
)
_TO_THE_NEXT = re.compile(r" \w+ to (the next|another)")
_SUNDAY = re.compile(r"(?i:\b(?:on|each|every|sat and) |[(/\u2013-])Sun|Sun[.,:]? ?[\d(/\u2013]")
_PERCENT = re.compile(r"\s?(%|per ?cent\b)")


class Figure(NamedTuple):
    """A number, date, time or calendar name that was found in a text."""

    kind: str  # number, ordinal, iso, clock, quarter, month or weekday
    value: float  # for a clock, hours. Months and quarters count from 1, and weekdays from 0
    start: int
    stop: int
    text: str
    last_digit: float = 1.0  # the place value of the last digit written
    rounding: float = 1.0  # of the last digit that is not a trailing zero
    unit: str | None = None  # "%", "step" or a unit of time
    vague: bool = False  # ordinary prose uses it too: "one of", "the second half"


def read_figures(text: str) -> Sequence[Figure]:
    """Returns the figures in a text, in order."""
    return _in_phrase(text) if len(text) <= _LONGEST_CACHED else tuple(_read(text))


@lru_cache(maxsize=4096)
def _in_phrase(text: str) -> tuple[Figure, ...]:
    """The words of citations are short, and the same ones come again and again."""
    return tuple(_read(text))


def _read(text: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(text):
        kind = str(match.lastgroup)  # the outermost group ends last
        word = match[0].lower()
        figure = Figure(kind, 0, match.start(), match.end(), match[0])
        if kind == "iso":
            yield figure
        elif kind == "clock":
            yield figure._replace(value=_hours(word), last_digit=(1, 1 / 60, 1 / 3600)[word.count(":")])
        elif kind == "quarter":
            yield figure._replace(value=int(word[1]) if word[0] == "q" else _ORDINALS.index(word.split()[0]) + 1)
        elif kind == "month":
            yield figure._replace(value=[name[:3].lower() for name in MONTH_NAMES].index(word[:3]) + 1)
        elif kind == "weekday":
            yield figure._replace(value=[name[:3].lower() for name in WEEKDAYS].index(word[:3]))
        elif kind == "ordinal":
            yield figure._replace(value=_ORDINALS.index(word) + 1, vague=True)
        else:
            figure = _digits(figure, match) if kind == "digits" else _words(figure, word)
            unit = "%" if _PERCENT.match(text, match.end()) else None
            if after := _UNIT.match(text, match.end()):
                unit = _UNITS[after[1]]
            measures = kind == "words" and unit not in (None, "step") and not _TO_THE_NEXT.match(text, match.end())
            yield figure._replace(unit=unit, vague=figure.vague and not measures)


def find_figures(text: str) -> list[tuple[int, int]]:
    """The start and stop of everything that needs a citation. A bare "one", "half" or "first" does not."""
    return [(one.start, one.stop) for one in read_figures(text) if not one.vague and not _is_the_star(one, text)]


def _is_the_star(figure: Figure, text: str) -> bool:
    """Whether it is a "Sun" that nothing around it makes a Sunday."""
    return figure.text == "Sun" and not _SUNDAY.search(text[max(figure.start - 8, 0) : figure.stop + 4])


def _hours(word: str) -> float:
    if word in ("noon", "midnight"):
        return 12.0 if word == "noon" else 0.0
    hours, minutes, seconds = [*map(int, re.findall(r"\d+", word)), 0, 0][:3]
    if "a" in word or "p" in word:
        hours = hours % 12 + 12 * ("p" in word)
    return hours % 24 + minutes / 60 + seconds / 3600


def _digits(figure: Figure, match: re.Match[str]) -> Figure:
    body = match["body"].replace(",", "")[:400]
    scale = _SUFFIXES.get(match["suffix"]) or _SCALES.get(match["scale"], 1)
    number = Decimal(body + (match["power"] or ""))
    last_digit = float(Decimal(1).scaleb(int(number.as_tuple().exponent)) * scale)
    zeros = 0 if "." in body or not number else min(len(body) - len(body.rstrip("0")), 300)
    sign = -1 if match["sign"] and match["sign"][0] != "+" else 1
    return figure._replace(
        kind="ordinal" if match["nth"] else "number",
        value=sign * float(number * scale),
        last_digit=last_digit,
        rounding=last_digit * 10.0**zeros,
    )


def _words(figure: Figure, word: str) -> Figure:
    if figure.kind == "multiple":
        times = next(times for stem, times in _MULTIPLES.items() if word.startswith(stem))
        return figure._replace(kind="number", value=times, last_digit=0.5, rounding=0.5)
    parts = re.split("[ -]", word.removesuffix("fold").removesuffix("-"))
    if figure.kind == "fraction":
        share = _SMALL.get(parts[0], 1) / _PARTS.get(parts[-1].removesuffix("s"), 2)
        return figure._replace(value=share, last_digit=0.2 * share, rounding=0.2 * share, vague=parts[0] not in _SMALL)
    total, current, rounding = 0.0, 0.0, 1.0
    for part in parts:
        if part in ("dozen", "hundred"):
            current, rounding = (current or 1) * _SCALES[part], _SCALES[part]
        elif part in _SCALES:
            total, current, rounding = total + (current or 1) * _SCALES[part], 0, _SCALES[part]
        elif part == "half":
            current, rounding = current + 0.5, 0.5
        elif part in _SMALL or part in _TENS:
            current, rounding = current + (_SMALL | _TENS)[part], 10 if part in _TENS else 1
    vague = word == "one"
    return figure._replace(
        kind="number", value=total + current, last_digit=min(rounding, 1), rounding=rounding, vague=vague
    )
