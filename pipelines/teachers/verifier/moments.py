"""The times that an answer names, as the steps that they could mean."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from tsllm.pipelines.teachers.verifier.evidence import Evidence, Steps
from tsllm.pipelines.teachers.verifier.figures import HEDGE, STEP_NOUN, TIME_NOUN, steps_in
from tsllm.pipelines.teachers.verifier.patterns import pattern

Kind = Literal["point", "stretch", "start", "end", "unknown"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?-i:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|(?<!^)May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|"
    r"Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b"
)
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_WEEKDAY = rf"(?:{'|'.join(_WEEKDAYS)})days?"
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_ORDINAL = "|".join(_ORDINALS)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![.,:]\d|\s?%)"
_YEAR = r"(?:1[5-9]|2[0-2])\d\d\b(?![.,]\d|\s?%)"
_CLOCK = r"\b\d{1,2}(?::\d\d){1,2}(?:\s?[ap]m\b)?(?:\s?UTC)?|\b\d{1,2}\s?(?:[ap]m|o'clock)\b"
_NEAR = rf"(?P<near>{HEDGE}(?:the\s)?)?"
_PART = r"(?:(?:the\s)?(?:early|mid|late|(?:start|beginning|middle|end|spring|summer|autumn|fall|winter)\sof)[- ])?"
_WHOLE = r"(?:\s(?:of|in)\s(?:the|this)\s(?:\w+\s)?(?:series|data|dataset|record\w*|window|period|sample|sequence))?"
_NOT_A_STEP = rf"\b(?![.,]\d|\s?%|[- ](?:{STEP_NOUN}|{TIME_NOUN})s\b)"
_STEP = (
    r"(?:(?:time[- ]?)?steps?|index|indices|indexes|idx|positions?|(?:data |time )?points?|samples?|observations?|"
    rf"{TIME_NOUN}s?|[tix]\s?[=≈]|time)"
)
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}


@dataclass(frozen=True, eq=False)
class Moment:
    steps: Steps  # none, for a time outside the series
    kind: Kind
    exact: Steps  # without the allowance for vague wording and for counting from 1

    @property
    def recurs(self) -> bool:
        """As a month does in several years, or an hour on several days."""
        return bool(np.sum(self.exact[1:] & ~self.exact[:-1]) + self.exact[0] > 1)


def widened(steps: Steps, reach: int) -> Steps:
    reach = min(reach, len(steps))
    return np.asarray(np.convolve(steps, np.ones(2 * reach + 1))[reach : reach + len(steps)] > 0)


class Marker:
    """Replaces each time in a sentence by `@` and its index in `moments`."""

    def __init__(self, evidence: Evidence) -> None:
        self.moments: list[Moment] = []
        self._evidence, self._length = evidence, evidence.length

    def mark(self, text: str) -> str:
        for sign, wording, read in _READERS:
            if sign.search(text):
                text = wording.sub(partial(self._add, read), text)
        return text

    def _add(self, read: Callable[["Marker", re.Match[str]], Moment | None], found: re.Match[str]) -> str:
        if (moment := read(self, found)) is None:
            return found[0]
        self.moments.append(moment)
        return f"@{len(self.moments) - 1}"

    def _between(self, first: float, last: float) -> Steps:
        steps = np.arange(self._length)
        return np.asarray((steps >= first) & (steps <= last))

    def _moment(self, exact: Steps, kind: Kind, reach: float = 0) -> Moment:
        return Moment(widened(exact, int(reach)), kind, exact)

    def _reach(self, found: re.Match[str], least: int) -> float:
        return max(2, 0.04 * self._length) if found["near"] else least

    def unknown(self, _: re.Match[str] | None = None) -> Moment:
        return self._moment(self._between(0, self._length), "unknown")

    def date(self, found: re.Match[str]) -> Moment:
        if not self._evidence.years:
            return self.unknown()
        parts = found.groupdict()
        years, months, days, hours, _ = self._evidence.dates
        exact = self._between(0, self._length)
        if year := parts.get("year"):
            exact &= years // 10 == int(year) // 10 if parts.get("decade") else years == int(year)
        # A part that is finer than the series' steps says nothing.
        fine = {noun: (steps_in(noun, self._evidence) or 9) for noun in ("month", "quarter", "week", "hour")}
        if quarter := parts.get("quarter"):
            index = int(quarter) - 1 if quarter.isdigit() else _ORDINALS.index(quarter.lower())
            exact &= ((months - 1) // 3 == index) | (fine["quarter"] < 0.9)
        if (month := parts.get("month")) and fine["quarter"] > 0.9:
            number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
            exact &= months == number if fine["month"] > 0.9 else (months - 1) // 3 == (number - 1) // 3
        if (day := parts.get("day")) and fine["week"] > 0.9:
            exact &= np.abs(days - int(re.sub(r"\D", "", day))) <= (0 if fine["week"] > 1.1 else 6)
        if (hour := parts.get("hour")) and fine["hour"] > 0.9:
            exact &= hours == int(hour)
        return self._moment(exact, "point", self._reach(found, 0))

    def time_of_day(self, found: re.Match[str]) -> Moment:
        if not self._evidence.years or (steps_in("hour", self._evidence) or 0) < 1:
            return self.unknown()
        hour = int(found["hour"]) % 12 + 12 * (found["half"].lower() == "p") if found["half"] else int(found["hour"])
        distance = np.abs((self._evidence.dates[3] - hour + 12) % 24 - 12)
        return Moment(distance <= (2 if found["near"] else 1), "point", distance == 0)

    def weekday(self, found: re.Match[str]) -> Moment:
        if not self._evidence.years or (steps_in("day", self._evidence) or 0) < 1:
            return self.unknown()
        days = [day for day, stem in enumerate(_WEEKDAYS) if stem in found[0].lower()]
        return self._moment(np.isin(self._evidence.dates[4], days), "point")

    def elapsed(self, found: re.Match[str]) -> Moment:
        step = int(found["count"]) * (steps_in(found["noun"].lower(), self._evidence) or 1.0)
        return self._moment(self._between(round(step), round(step)), "point", self._reach(found, 1))

    def year(self, found: re.Match[str]) -> Moment | None:
        """A number such as 2008 may be a value."""
        year, evidence, before = int(found["year"]), self._evidence, found.string[: found.start()]
        is_dated = found["decade"] or re.search(r"(?i)\b(in|since|during|until|year)\s$", before)
        if is_dated or re.match(r"(?i).*(early|mid|late|of)\b", found[0]):
            return self.date(found)
        if evidence.years and evidence.years.start - 1 <= year < evidence.years.stop + 30:
            return self.unknown() if any(t.low <= year <= t.high for t in evidence.tracks) else self.date(found)
        return None

    def step(self, found: re.Match[str]) -> Moment | None:
        parts, noun = found.groupdict(), found["noun"].lower().removesuffix("s")
        size = steps_in(noun, self._evidence) or 1.0
        number = found["first"].lower()
        first = _ORDINALS.index(number) + 1 if number in _ORDINALS else int(number)
        # "Hour 15" may be a time of day.
        if first <= {"hour": 24, "month": 12}.get(noun, -1):
            return self.unknown()
        if (noun == "year" and first > 1500) or (size < 1 and noun != "year"):
            return None if noun == "year" else self.unknown()
        if parts.get("more"):
            listed = [first * size, *(int(number) * size for number in re.findall(r"\d+", found["more"]))]
            return self._moment(np.isin(np.arange(self._length), listed), "point", self._reach(found, 1))
        if not parts.get("last"):
            counts_from_1 = parts.get("ordinal") or size > 1
            exact = self._between((first - bool(counts_from_1)) * size, (first + (not counts_from_1)) * size - 1)
            exact |= self._between(first - 1, first - 1) & (first == self._length)
            return self._moment(exact, "point", max(self._reach(found, 1), size))
        last = int(found["last"])
        if found["link"].lower() == "and" and not re.search(r"(?i)between\s$", found.string[: found.start()]):
            exact = self._between(first * size, first * size) | self._between(last * size, last * size)
            return self._moment(exact, "point", max(self._reach(found, 1), size))
        return self._moment(self._between(first * size, last * size), "stretch", max(self._reach(found, 1), size))

    def fraction(self, found: re.Match[str]) -> Moment | None:
        part = (found["part"] or "half").lower()
        if not found["part"] and "half" not in found.string:  # "the second" can follow "the first half"
            return None
        if part == "quarter" and self._evidence.years and "of" not in found[0]:
            return self.unknown()
        size, which = self._length / _FRACTIONS[part], found["which"].lower()
        start = {"first": 0, "earlier": 0, "second": size, "third": 2 * size, "middle": (self._length - size) / 2}.get(
            which
        )
        start = self._length - size if start is None else start
        return self._moment(self._between(int(start), int(start + size) - 1), "stretch", 0.03 * self._length)

    def counted(self, found: re.Match[str]) -> Moment | None:
        """As in "the first 20 steps", "the last week" or "the final value"."""
        size = steps_in(found["noun"].lower(), self._evidence)
        is_start = found["which"].lower() in ("first", "initial", "opening", "earliest")
        if size is None or (not found["count"] and found["plural"]):
            exact = (
                self._between(0, self._length / 4) if is_start else self._between(self._length * 0.75, self._length)
            )
            return self._moment(exact, "start" if is_start else "end")
        count = max(round(size * int(found["count"] or 1)), 1)
        exact = self._between(0, count - 1) if is_start else self._between(self._length - count, self._length)
        return self._moment(exact, "point") if count == 1 else self._moment(exact, "stretch", max(count / 8, 1))

    def region(self, found: re.Match[str]) -> Moment:
        word, length = found["word"].lower(), self._length
        if word.startswith(("mid", "half", "cent")):
            return self._moment(self._between(length / 3, length * 2 / 3), "stretch", length / 12)
        if word.startswith(("start", "begin", "outset", "earl")):
            return self._moment(self._between(0, length / 4), "start", length / 12)
        return self._moment(self._between(length * 0.75 - 1, length), "end", length / 12)

    def span(self, found: re.Match[str]) -> Moment:
        first, last = self.moments[int(found["first"])], self.moments[int(found["last"])]
        if "unknown" in (first.kind, last.kind) or first.recurs or last.recurs or not first.exact.any():
            return self.unknown()
        begin = int(first.exact.argmax())
        stop = int(np.flatnonzero(last.exact)[-1]) if last.exact.any() else self._length
        exact = self._between(begin, stop)
        return Moment(exact | first.steps | last.steps, "stretch", exact) if begin <= stop else self.unknown()

    def open_span(self, found: re.Match[str]) -> Moment:
        edge = self.moments[int(found["first"])]
        if edge.kind == "unknown" or edge.recurs or not edge.exact.any():
            return self.unknown()
        where = np.flatnonzero(edge.exact)
        is_before = (found["word"] or "").lower() in ("before", "until", "till", "up to", "prior to")
        exact = self._between(0, where[-1]) if is_before else self._between(where[0], self._length)
        return Moment(exact | edge.steps, "stretch", exact)


_RANGE = rf"\s?(?P<link>-|to|through|and)\s?(?:{HEDGE})?(?P<last>\d{{1,9}}){_NOT_A_STEP}"
_LIST = rf"(?P<more>(?:,\s\d{{1,9}}\b(?![.]\d)){{1,32}},?\sand\s\d{{1,9}}{_NOT_A_STEP})"
_ISO = rf"""
    {_NEAR}\b(?P<year>\d{{4}})[-/](?P<month>0[1-9]|1[0-2])\b
    (?:[-/](?P<day>\d\d)(?:(?:T|,? (?:at )?)(?P<hour>\d\d)(?::\d\d){{1,2}}(?:Z|\+\d\d:\d\d| UTC)?)?)?
"""
_YEAR_ALONE = rf"""
    {_NEAR}{_PART}(?:the\s)?(?<![\w.,@])(?P<year>(?:1[5-9]|2[0-2])\d\d)(?P<decade>'?s)?\b(?![.,]\d|\s?%)(?:-\d\d\b)?
"""
_FRACTION = rf"""
    (?:the\s)?\b(?P<which>first|second|third|fourth|middle|last|latter|later|earlier|final)
    (?:[- ](?P<part>half|third|quarter|fifth|tenth)\b{_WHOLE}|
    (?=(?:\s(?:{HEDGE})?\d[\d.,]*)?(?:$|[,.;]\D|\.$)))
"""
_COUNTED = rf"""
    (?:the\s|its\s)?(?:very\s)?\b(?P<which>first|initial|opening|earliest|last|final|closing|latest|most recent)\s
    (?:{HEDGE})?(?:(?P<count>\d{{1,9}})\s|few\s|several\s|(?:observed|recorded)\s)?(?:or\sso\s)?
    (?P<noun>{STEP_NOUN}|{TIME_NOUN}|one(?=\.?$)|entry|figure)(?P<plural>s)?\b{_WHOLE}
"""
_NTH = rf"""
    {_NEAR}(?:the\s)?\b(?P<first>\d{{1,9}}(?=st|nd|rd|th)|{_ORDINAL})(?P<ordinal>(?:st|nd|rd|th)?\s)
    (?P<noun>{STEP_NOUN}|{TIME_NOUN}|position|index|entry)\b
"""
_REGION = rf"""
    \b(?:(?:the\s(?:very\s)?|(?<=from\s)|(?<=to\s))(?=start|beginning|outset|end\b|finish|middle\s(?:of|\W)|midpoint)|
    (?=(?:early|late)\s(?:on\b|in\sthe\s(?:\w+\s)?(?:series|data|record|window|period|sample))|midway|halfway))
    (?P<word>\w+)(?:\son\b|\sthrough\b)?{_WHOLE}(?!\s(?:of|in)\b)\b
"""
_OF_DAY = (
    rf"(?:{HEDGE})?(?:{_CLOCK})|\b\d\d?(?:th|st)[- ]century|\b(?:first|second)\shalf\sof\s(?:each|the\s(?:day|year))"
)
_HOUR = rf"""
    {_NEAR}(?<![-\d:])\b(?P<hour>[01]?\d|2[0-3])(?=:\d\d|\s?[ap]m\b)(?::\d\d)*(?:\s?(?P<half>[ap])m\b)?(?![-\d:])
"""
_ELAPSED = rf"{_NEAR}\b(?P<count>\d{{1,9}})\s(?P<noun>{STEP_NOUN}|{TIME_NOUN})s\s(?:in(?=[.,;]|$)|into\sthe\s\w+)"
_QUARTER = r"(?P<quarter>first|second|third|fourth)\squarter\s(?:of\s)?"
_OPEN = r"before|until|till|up to|prior to|after|since|following|beyond"

# Each wording is tried only in a sentence that has its sign, since most sentences name no time.
_WORDINGS: list[tuple[str, str, Callable[[Marker, re.Match[str]], Moment | None]]] = [
    (r"\d[-/]\d", _ISO, Marker.date),
    (_MONTH, rf"{_NEAR}\b(?P<day>{_DAY})\s(?:of\s)?(?P<month>{_MONTH})(?:,?\s(?P<year>{_YEAR}))?", Marker.date),
    (_MONTH, rf"\b{_MONTH}\s{_DAY}\s?(?:-|to|and)\s?{_DAY}(?:,?\s{_YEAR})?", Marker.unknown),
    (r"\d/\d", r"\b\d\d?/\d\d?/\d{2,4}\b", Marker.unknown),
    (
        _MONTH,
        rf"{_NEAR}{_PART}\b(?P<month>{_MONTH})(?:\s(?P<day>{_DAY}))?(?:(?:,|\sof)?\s(?P<year>{_YEAR}))?",
        Marker.date,
    ),
    (r"Q\d", rf"{_NEAR}\b(?P<year>{_YEAR})[- ]Q(?P<quarter>[1-4])\b", Marker.date),
    (r"Q\d", rf"{_NEAR}\bQ(?P<quarter>[1-4])\b(?:(?:\sof)?[- ](?P<year>{_YEAR})|(?!\s?[=:(]| is| of))", Marker.date),
    ("quarter", rf"{_NEAR}(?:the\s)?{_QUARTER}(?P<year>{_YEAR})", Marker.date),
    (r"@\d", rf"@(?P<first>\d+),?\sat\s(?:{_CLOCK})", lambda marker, found: marker.moments[int(found["first"])]),
    (r"day", rf"{_WEEKDAY},?\s@(?P<first>\d+)", lambda marker, found: marker.moments[int(found["first"])]),
    (r"day", rf"\b{_WEEKDAY}(?:\s(?:and|or)\s{_WEEKDAY})?\b", Marker.weekday),
    (r"\d:\d|\d\s?[ap]m", _HOUR, Marker.time_of_day),
    (r"\d\s\w+\sin", _ELAPSED, Marker.elapsed),
    (r"\d:\d|\d\s?(?:[ap]m|o')|century|half", _OF_DAY, Marker.unknown),
    (r"\d", rf"{_NEAR}\b(?P<noun>{_STEP})\s?(?P<first>\d{{1,9}}){_NOT_A_STEP}(?:{_RANGE}|{_LIST})?", Marker.step),
    (r"[12]\d\d\d", _YEAR_ALONE, Marker.year),
    ("first|second|third|fourth|middle|la[st]t|later|earlier|final", _FRACTION, Marker.fraction),
    ("first|initial|opening|earliest|last|final|closing|latest|recent", _COUNTED, Marker.counted),
    (rf"\d(?:st|nd|rd|th)|{_ORDINAL}", _NTH, Marker.step),
    ("start|beginning|outset|end|finish|mid|early|late|halfway", _REGION, Marker.region),
    (r"@\d", r"(?:\bfrom\s)?@(?P<first>\d+)\s?(?:to|through|until|-)\s?@(?P<last>\d+)", Marker.span),
    (r"@\d", r"\bbetween\s@(?P<first>\d+)\sand\s@(?P<last>\d+)", Marker.span),
    (r"@\d", rf"\b(?P<word>{_OPEN})\s@(?P<first>\d+)", Marker.open_span),
    (r"@\d", r"(?P<word>)\bfrom\s@(?P<first>\d+)\son(?:wards?)?\b", Marker.open_span),
]
_READERS = [(pattern(sign, re.IGNORECASE), pattern(words, re.IGNORECASE), read) for sign, words, read in _WORDINGS]
