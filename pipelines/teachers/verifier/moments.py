"""The times that an answer names, as the steps that they could mean."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from tsllm.pipelines.teachers.verifier.evidence import Evidence, Steps
from tsllm.pipelines.teachers.verifier.figures import HEDGE, STEP_NOUN, TIME_NOUN, steps_in
from tsllm.pipelines.teachers.verifier.patterns import pattern

Kind = Literal["point", "list", "stretch", "era", "start", "end", "unknown"]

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
_NOT_A_STEP = rf"\b(?![.,]\d|\s?%|[- ](?:missing\s)?(?:{STEP_NOUN}|{TIME_NOUN})s\b)"
_STEP = (
    r"(?:(?:time[- ]?)?steps?|index|indices|indexes|idx|positions?|(?:data |time )?points?|samples?|observations?|"
    rf"{TIME_NOUN}s?|[tix]\s?[=≈]|time)"
)
_HOURS = {"small hours": (1, 5), "early hours": (1, 5), "early morning": (3, 7), "dawn": (4, 7), "morning": (5, 11)}
_HOURS |= {"midday": (11, 13), "noon": (12, 12), "afternoon": (12, 17), "evening": (17, 22), "midnight": (0, 0)}
_HOURS |= {"night": (22, 29), "daytime": (8, 18)}
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}


@dataclass(frozen=True, eq=False)
class Moment:
    steps: Steps  # none, for a time outside the series
    kind: Kind
    exact: Steps  # without the allowance for vague wording and for counting from 1

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.exact))

    @property
    def is_definite(self) -> bool:
        """One step or one run of steps, within the series."""
        return self.kind != "unknown" and self.size > 0 and not self.recurs

    @cached_property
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
        self._said = self._noun = ""

    def mark(self, text: str) -> str:
        lower = text.lower()
        for sign, wording, read in _READERS:
            if sign.search(lower):
                text = wording.sub(partial(self._add, read), text)
                lower = text.lower()
        self._said = text
        return text

    def _add(self, read: Callable[["Marker", re.Match[str]], Moment | None], found: re.Match[str]) -> str:
        if (moment := read(self, found)) is None:
            return found[0]
        # Each step of a list is a claim of its own.
        steps = np.flatnonzero(moment.exact).tolist() if moment.kind == "list" else []
        added = [self._moment(self._between(at, at), "point", self._reach(found, 1)) for at in steps] or [moment]
        self.moments += added
        marks = " and ".join(f"@{index}" for index in range(len(self.moments) - len(added), len(self.moments)))
        return marks + " " * found[0].endswith(" ")

    def _between(self, first: float, last: float) -> Steps:
        steps = np.arange(self._length)
        return np.asarray((steps >= first) & (steps <= last))

    def _moment(self, exact: Steps, kind: Kind, reach: float = 0) -> Moment:
        return Moment(widened(exact, int(reach)) if reach >= 1 else exact, kind, exact)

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
        if (until := parts.get("until")) and year:  # "2008-09"
            exact = (years >= int(year)) & (years <= int(year) + (int(until) - int(year)) % 100)
            return self._moment(exact, "stretch", 1)
        if (month := parts.get("month")) and fine["quarter"] > 0.9:
            number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
            exact &= months == number if fine["month"] > 0.9 else (months - 1) // 3 == (number - 1) // 3
        if (day := parts.get("day")) and fine["week"] > 0.9:
            first, last = (int(re.sub(r"\D", "", one)) for one in (day, parts.get("last") or day))
            reach = 0 if fine["week"] > 1.1 else 6
            exact &= (days >= first - reach) & (days <= last + reach)
        if (hour := parts.get("hour")) and fine["hour"] > 0.9:
            exact &= hours == int(hour)
        if (part := re.search(r"(?i)\b(?:(early|start|beginning)|(mid)|late|end)", found[0])) and exact.sum() > 2:
            # The halves overlap, since "late March" has no agreed first day.
            where, start = np.flatnonzero(exact), 0 if part[1] else 0.25 if part[2] else 0.5
            exact &= self._between(where[0] + start * np.ptp(where), where[0] + (start + 0.5) * np.ptp(where))
            return self._moment(exact, "point", max(self._reach(found, 1), len(where) / 6))
        return self._moment(exact, "stretch" if parts.get("last") else "point", self._reach(found, 0))

    def time_of_day(self, found: re.Match[str]) -> Moment:
        if not self._evidence.years or (steps_in("hour", self._evidence) or 0) < 1:
            return self.unknown()
        hour = int(found["hour"]) % 12 + 12 * (found["half"].lower() == "p") if found["half"] else int(found["hour"])
        earlier = (int(found["hour"]) - int(found["since"] or found["hour"])) % (12 if found["half"] else 24)
        return self._hours(hour - earlier, hour, 2 if found["near"] else 1)

    def _hours(self, first: int, last: int, reach: int) -> Moment:
        since = (self._evidence.dates[3] - first + reach) % 24 - reach
        return Moment(since <= last - first + reach, "point", (since >= 0) & (since <= last - first))

    def part_of_day(self, found: re.Match[str]) -> Moment:
        if not self._evidence.years or (steps_in("hour", self._evidence) or 0) < 1:
            return self.unknown()
        return self._hours(*_HOURS[found["part"].lower()], 1)

    def both(self, found: re.Match[str]) -> Moment | None:
        """As in "Friday, 5 March" and "5 March at 14:00"."""
        first, last = self.moments[int(found["first"])], self.moments[int(found["last"])]
        if "unknown" in (first.kind, last.kind):
            return last if first.kind == "unknown" else first
        if not (first.recurs or last.recurs) or ("," in found[0] and first.recurs and last.recurs):
            return None  # a list
        return Moment(first.steps & last.steps, "point", first.exact & last.exact)

    def weekday(self, found: re.Match[str]) -> Moment:
        if not self._evidence.years or (steps_in("day", self._evidence) or 0) < 1:
            return self.unknown()
        days = [day for day, stem in enumerate(_WEEKDAYS) if stem in found[0].lower()]
        days = days or ([5, 6] if "end" in found[0].lower() else [0, 1, 2, 3, 4])
        return self._moment(np.isin(self._evidence.dates[4], days), "point")

    def century(self, found: re.Match[str]) -> Moment:
        if not self._evidence.years or found["part"]:
            return self.unknown()
        return self._moment(self._evidence.dates[0] // 100 == int(found["number"]) - 1, "stretch")

    def way(self, found: re.Match[str]) -> Moment:
        step = round(int(found["share"]) * self._length / 100)
        return self._moment(self._between(step, step), "point", 0.09 * self._length)

    def era(self, found: re.Match[str]) -> Moment:
        """As in "the later years". They begin where the level shifts, if it does."""
        return self._era(bool(found["early"]))

    def _era(self, is_early: bool) -> Moment:
        breaks = self._evidence.tracks[0].breaks
        edge = breaks[0] if len(breaks) == 1 else self._length / 2
        exact = self._between(0, edge - 1) if is_early else self._between(edge, self._length)
        return self._moment(exact, "era") if len(breaks) < 2 else self.unknown()

    def relative(self, found: re.Match[str]) -> Moment | None:
        """As in "afterwards" and "three days later", which go by the time that was named last."""
        named = re.findall(r"@(\d+)", self._said + found.string[: found.start()])
        last = self.moments[int(named[-1])] if named else self.unknown()
        if not last.is_definite:
            return None
        first, final = np.flatnonzero(last.exact)[[0, -1]]
        if found["noun"]:
            if found["next"] and final >= self._length - 1:
                return None
            count = int(found["count"] or 1) * (steps_in(found["noun"].lower(), self._evidence) or 1)
            later = self._between(first + count, final + count)
            if len(named) > 1 and (self.moments[int(named[-2])].exact & np.roll(last.exact, -round(count))).any():
                return last  # "at step 5 and at step 9, 4 steps later"
            return self._moment(later, "point", not found["next"])
        if found["early"]:
            return self._moment(self._between(0, (first or final + 1) - 1), "era")
        return self._moment(self._between(first if last.exact[-1] else final + (final > first), self._length), "era")

    def elapsed(self, found: re.Match[str]) -> Moment:
        step = float(found["count"]) * (steps_in(found["noun"].lower(), self._evidence) or 1.0)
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
        if first <= {"hour": 24, "month": 12}.get(noun, -1) and not parts.get("ordinal"):
            return self.unknown()
        if (noun == "year" and first > 1500) or (size < 1 and noun != "year"):
            return None if noun == "year" else self.unknown()
        is_a_pair = (parts.get("link") or "").lower() == "and" and "between" not in found.string[: found.start()][
            -9:
        ].lower()
        if parts.get("more") or is_a_pair:
            listed = [first * size, *(int(n) * size for n in re.findall(r"\d+", found["more"] or found["last"]))]
            return self._moment(np.isin(np.arange(self._length), listed), "list", self._reach(found, 1))
        if not parts.get("last"):
            counts_from_1 = parts.get("ordinal") or size > 1
            exact = self._between((first - bool(counts_from_1)) * size, (first + (not counts_from_1)) * size - 1)
            exact |= self._between(first - 1, first - 1) & (first == self._length)
            return self._moment(exact, "point", max(self._reach(found, 1), size))
        last = int(found["last"])
        return self._moment(self._between(first * size, last * size), "stretch", max(self._reach(found, 1), size))

    def fraction(self, found: re.Match[str]) -> Moment | None:
        part = (found["part"] or "half").lower()
        if not found["part"] and not re.search(
            r"half|first (?:part|phase|segment|regime|period)", found.string
        ):  # "the second" can follow "the first half"
            return None
        if not found["part"] and "half" not in found.string:
            return self._era(found["which"].lower() in ("first", "earlier"))
        if part == "quarter" and self._evidence.years and "of" not in found[0]:
            return None if steps_in(part, self._evidence) == 1 else self.unknown()
        size, which = self._length / _FRACTIONS[part], found["which"].lower()
        start = {"first": 0, "earlier": 0, "second": size, "third": 2 * size, "middle": (self._length - size) / 2}.get(
            which
        )
        start = self._length - size if start is None else start
        return self._moment(self._between(int(start), int(start + size) - 1), "stretch", 0.03 * self._length)

    def counted(self, found: re.Match[str]) -> Moment | None:
        """As in "the first 20 steps", "the last week" or "the final value"."""
        self._noun = found["noun"].lower() or (self._noun if found["count"] else "")  # "and the last ten"
        size = steps_in(self._noun, self._evidence)
        is_start = found["which"].lower() in ("first", "initial", "opening", "earliest")
        if size is None or (not found["count"] and found["plural"]):
            exact = (
                self._between(0, self._length / 4) if is_start else self._between(self._length * 0.75, self._length)
            )
            return self._moment(exact, "era")
        count = max(round(size * float(found["count"] or 1)), 1)
        exact = self._between(0, count - 1) if is_start else self._between(self._length - count, self._length)
        return (
            self._moment(exact, "point", bool(found["but_one"]))
            if count == 1
            else self._moment(exact, "stretch", max(count / 8, 1))
        )

    def region(self, found: re.Match[str]) -> Moment:
        word, length = found["word"].lower(), self._length
        if word.startswith(("mid", "half", "cent")):
            return self._moment(self._between(length / 3, length * 2 / 3), "stretch", length / 12)
        if word.startswith(("start", "begin", "outset", "earl")):
            return self._moment(self._between(0, length / 4), "start", length / 12)
        return self._moment(self._between(length * 0.75 - 1, length), "end", length / 12)

    def span(self, found: re.Match[str]) -> Moment:
        first, last = self.moments[int(found["first"])], self.moments[int(found["last"])]
        if first.recurs and last.recurs:  # "from 6 am to noon"
            steps = np.arange(self._length)
            began, ended = (np.maximum.accumulate(np.where(one.exact, steps, -1)) for one in (first, last))
            return self._moment((began > ended) | last.exact, "point", 1)
        if bool(first.size) != bool(last.size):  # it runs beyond the series
            return self._moment(first.exact & last.exact, "stretch")
        if not (first.is_definite and last.is_definite):
            return self.unknown()
        begin = int(first.exact.argmax())
        stop = int(np.flatnonzero(last.exact)[-1])
        exact = self._between(begin, stop)
        return Moment(exact | first.steps | last.steps, "stretch", exact) if begin <= stop else self.unknown()

    def open_span(self, found: re.Match[str]) -> Moment:
        edge = self.moments[int(found["first"])]
        if not edge.is_definite:
            return self.unknown()
        if found.string.endswith(("shortly ", "just ", "soon "), 0, found.start()):
            return self._moment(edge.exact, "point", max(2, 0.04 * self._length))
        where = np.flatnonzero(edge.exact)
        is_before = (found["word"] or "").lower() in ("before", "until", "till", "up to", "prior to", "pre")
        is_excluded = (found["word"] or "").lower() in ("before", "prior to", "pre") and where[0] > 0
        exact = (
            self._between(0, where[0] - 1 if is_excluded else where[-1])
            if is_before
            else self._between(where[0], self._length)
        )
        return Moment(exact | edge.steps, "stretch", exact)


_RANGE = rf"\s?(?P<link>-|to|through|and)\s?(?:{HEDGE})?(?P<last>\d{{1,9}}){_NOT_A_STEP}(?!\s(?:on|at)\s{_STEP}\s\d)"
_LIST = rf"(?P<more>(?:,\s\d{{1,9}}{_NOT_A_STEP}){{1,32}}(?:,?\sand\s\d{{1,9}}{_NOT_A_STEP})?)"
_ISO = rf"""
    {_NEAR}\b(?P<year>\d{{4}})[-/](?P<month>0[1-9]|1[0-2])\b
    (?:[-/](?P<day>\d\d)(?:(?:T|,? (?:at )?)(?P<hour>\d\d)(?::\d\d){{1,2}}(?:Z|\+\d\d:\d\d| UTC)?)?)?
"""
_YEAR_ALONE = rf"""
    {_NEAR}{_PART}(?:the\s)?(?<![\w.,@])(?P<year>(?:1[5-9]|2[0-2])\d\d)(?P<decade>'?s)?\b(?![.,]\d|\s?%)
    (?:[-/](?P<until>\d\d)\b)?
"""
_FRACTION = rf"""
    (?:the\s)?\b(?P<which>first|second|third|fourth|middle|last|latter|later|earlier|final)
    (?:[- ](?P<part>half|third|quarter|fifth|tenth)\b{_WHOLE}|
    (?=(?:\s(?:{HEDGE})?\d[\d.,]*)?(?:$|[,.;]\D|\.$)))
"""
_COUNTED = rf"""
    (?:the\s|its\s)?(?:very\s)?(?P<but_one>(?:second|next)[- ](?:to[- ])?)?\b(?P<which>first|initial|opening|earliest|
    last|final|closing|latest|most recent)\s
    (?:{HEDGE})?(?:(?P<count>\d{{1,9}}(?:\.5)?)(?:\s|(?=[.,](?!\d)))|few\s|several\s|(?:observed|
    recorded)\s)?(?:or\sso\s)?
    (?P<noun>{STEP_NOUN}|{TIME_NOUN}|one(?=\.?$)|entry|figure|(?<=\d\s)(?=\d|average|it\b|the\b|are\b|is\b|{HEDGE})|
    (?<=last\s)(?=is\b|was\b)|(?<=\d))(?P<plural>s)?\b{_WHOLE}
"""
_NTH = rf"""
    {_NEAR}(?:the\s)?\b(?P<first>\d{{1,9}}(?=st|nd|rd|th)|{_ORDINAL})(?P<ordinal>(?:st|nd|rd|th)?\s)
    (?P<noun>{STEP_NOUN}|{TIME_NOUN}|position|index|entry)\b
"""
_REGION = rf"""
    \b(?:(?:the\s(?:very\s)?|(?<=from\s)|(?<=to\s))(?=start|beginning|outset|end\b|finish|middle\s(?:of|\W)|midpoint)|
    (?=(?:early|late)\s(?:on\b|in\sthe\s(?:\w+\s)?(?:series|data|record|window|period|sample))|midway|halfway)|
    (?=now(?:adays)?\b(?!,)))(?P<word>\w+)(?:\son\b|\sthrough\b)?{_WHOLE}(?!\s(?:of|in)\b)\b
"""
_OF_DAY = rf"(?:{HEDGE})?(?:{_CLOCK})|\b(?:first|second)\shalf\sof\s(?:each|the\s(?:day|year))"
_HOUR = rf"""
    {_NEAR}(?<![-\d:])\b(?:(?P<since>\d\d?)(?::00)?\s?(?:-|to|and)\s?)?(?P<hour>[01]?\d|2[0-3])(?=:\d\d|\s?[ap]m\b)
    (?::\d\d)*(?:\s?(?P<half>[ap])m\b)?(?![-\d:])
"""
_ELAPSED = rf"""{_NEAR}(?:the\s)?\b(?<![\d.])(?P<count>\d{{1,9}}(?:\.5)?)[- ](?P<noun>{STEP_NOUN}|
    {TIME_NOUN})s?\s(?:in(?=[.,;]|$)|
    into\sthe\s\w+|mark\b)"""
_QUARTER = r"(?P<quarter>first|second|third|fourth)\squarter\s(?:of\s)?"
_OPEN = r"before|until|till|up to|prior to|pre|after|since|following|beyond|post"
_SHIFT = r"\s(?:the|this|that)\s(?:level\s)?(?:shift|break|jump|step|change(?:[- ]?point)?|transition)\b"
_ERA = rf"""
    \b(?:the\s)?(?:post-(?:break|shift|change|jump)|(?P<early>at\sfirst(?!\s(?:gl|si))|initially|pre-(?:break|shift|
    change|jump)|(?:earl(?:y|ier)|initial|opening|first(?=\s(?:part|phase|era|regime|segment|level|plateau)))|
    (?:before|until)(?={_SHIFT}))|later|latter|recent|closing|after(?={_SHIFT})|
    (?:second|last|final)(?=\s(?:part|phase|era|regime|segment|level|plateau)))
    (?:{_SHIFT}|\s(?:(?:{STEP_NOUN}|{TIME_NOUN})s|ones?|part|phase|era|period|regime|segment|stretch|
    portion)\b{_WHOLE}|
    (?=\s(?:level|plateau|cycles|peaks|mean|average))|(?<=later)\son\b|(?<=at\sfirst)|(?<=initially)|
    (?<![s\d]\searly)(?<![s\d]\slater)(?<=early|later)(?=[,.;]|\sand\b))
"""
_RELATIVE = rf"""
    \b(?:(?<!\d\s)(?P<early>before\s(?:that|then|it)(?=,|\sit|\sthe|\sis|\.)|until\sthen|beforehand)|afterwards?|
    thereafter|(?:after|since)\swhich|the\s\w+s\ssince(?!\s@)|from\sthen\son|
    (?:after|since)\s(?:that|then)(?=,|\sit|\sthe|\.)|(?:those|the\s\w+)\sthat\sfollow(?:ed)?|
    (?:(?<!@)(?P<count>\d{{1,9}})|an?|(?P<next>the\s(?:very\s)?(?:next|following)))\s(?P<noun>{STEP_NOUN}|
    {TIME_NOUN})(?(next)|s?\slater))\b
"""
_NUMBERED = rf"(?<!\d\s)(?<!\ba\s)(?<!per\s)(?<!each\s)(?P<noun>{_STEP})(?<!the\ssecond)(?:(?<=step):|(?<=index):)?\s?"
_A_MONTH = rf"\b(?:{'|'.join(_MONTHS)})"
_DAYS = rf"(?P<day>{_DAY})(?:(?:,\s{_DAY})*,?\s?(?:-|to|and)\s?(?P<last>{_DAY}))?"
_MONTH_FIRST = rf"{_NEAR}{_PART}\b(?P<month>{_MONTH})(?:\s{_DAYS})?(?:(?:,|\sof)?\s(?P<year>{_YEAR}))?"
_PART_OF_DAY = rf"\b(?:the\s)?(?:mid-?|late\s|over|early\s(?!mo|ho))?(?P<part>{'|'.join(_HOURS)})(?:s|-?time)?\b"
_CENTURY = r"(?:the\s)?(?P<part>(?:early|mid|late|\w+(?:\shalf)?\sof\sthe)[- ])?(?P<number>\d\d)(?:th|st)[- ]century"
_JOINED = r"@(?P<first>\d+),?\s(?:at\s|on\s|of\s|in\s)?@(?P<last>\d+)"

# Each wording is tried only in a sentence that has its sign, since most sentences name no time.
_WORDINGS: list[tuple[str, str, Callable[[Marker, re.Match[str]], Moment | None]]] = [
    (r"\d[-/]\d", _ISO, Marker.date),
    (_A_MONTH, rf"{_NEAR}\b{_DAYS}\s(?:of\s)?(?P<month>{_MONTH})(?:,?\s(?P<year>{_YEAR}))?", Marker.date),
    (r"\d/\d", r"\b\d\d?/\d\d?/\d{2,4}\b", Marker.unknown),
    (_A_MONTH, _MONTH_FIRST, Marker.date),
    (r"q\d", rf"{_NEAR}\b(?P<year>{_YEAR})[- ]Q(?P<quarter>[1-4])\b", Marker.date),
    (r"q\d", rf"{_NEAR}\bQ(?P<quarter>[1-4])\b(?:(?:\sof)?[- ](?P<year>{_YEAR})|(?!\s?[=:(]| is| of))", Marker.date),
    ("quarter", rf"{_NEAR}(?:the\s)?{_QUARTER}(?P<year>{_YEAR})", Marker.date),
    (r"[nsir]day|week[de]", rf"\b(?:{_WEEKDAY}(?:\s(?:and|or)\s{_WEEKDAY})?|week(?:ends?|days))\b", Marker.weekday),
    (r"\d:\d|\d\s?[ap]m", _HOUR, Marker.time_of_day),
    ("hours|morning|dawn|noon|evening|night|midday|daytime", _PART_OF_DAY, Marker.part_of_day),
    ("century", _CENTURY, Marker.century),
    ("of the way", rf"(?:{HEDGE})*(?P<share>\d\d?)%\sof\sthe\sway(?:\s(?:in|through|along)\b)?", Marker.way),
    (r"\d[- ]\w+\s(?:in|mark)", _ELAPSED, Marker.elapsed),
    (r"\d:\d|\d\s?(?:[ap]m|o')|century|half", _OF_DAY, Marker.unknown),
    (
        r"[a-z=≈:] ?\d",
        rf"{_NEAR}\b{_NUMBERED}(?P<first>\d{{1,9}}){_NOT_A_STEP}(?:{_RANGE}|{_LIST})?(?:\ss\b)?",
        Marker.step,
    ),
    (r"[12]\d\d\d", _YEAR_ALONE, Marker.year),
    ("first|second|third|fourth|middle|la[st]t|later|earlier|final", _FRACTION, Marker.fraction),
    ("first|initial|opening|earliest|last|final|closing|latest|recent", _COUNTED, Marker.counted),
    (rf"\d(?:st|nd|rd|th)|{_ORDINAL}", _NTH, Marker.step),
    ("start|beginning|outset|end|finish|mid|early|late|halfway|now", _REGION, Marker.region),
    *[(r"@\d.{1,8}@", _JOINED, Marker.both)] * 2,  # a weekday, a date and an hour
    (r"@\d", r"(?:\bfrom\s)?@(?P<first>\d+)\s?(?:to|through|until|-)\s?@(?P<last>\d+)", Marker.span),
    (r"@\d", r"\bbetween\s@(?P<first>\d+)\sand\s@(?P<last>\d+)", Marker.span),
    (r"@\d", rf"\b(?P<word>{_OPEN})[- ]@(?P<first>\d+)", Marker.open_span),
    (r"@\d", r"(?P<word>)\bfrom\s@(?P<first>\d+)\son(?:wards?)?\b", Marker.open_span),
    ("pre-|post-|earl|initial|opening|first|before|until|la[st]|recent|closing|after|second|final", _ERA, Marker.era),
    ("before|then|after|follow|later|next|since", _RELATIVE, Marker.relative),
]
_READERS = [(pattern(sign), pattern(words, re.IGNORECASE), read) for sign, words, read in _WORDINGS]
