"""Times of the calendar and the clock."""

import math
import re
from collections.abc import Mapping

import numpy as np

from tsllm.pipelines.teachers.verifier.reading.times.moments import NEAR, Moment, Timeline
from tsllm.pipelines.teachers.verifier.track import Steps
from tsllm.pipelines.teachers.verifier.words import HEDGE, ORDINALS

MONTH_STEMS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_HOURS = {"small hours": (1, 5), "early hours": (1, 5), "early morning": (3, 7), "dawn": (4, 7), "morning": (5, 11)}
_HOURS |= {"midday": (11, 13), "noon": (12, 12), "afternoon": (12, 17), "evening": (17, 22), "midnight": (0, 0)}
_HOURS |= {"night": (22, 29), "daytime": (8, 18)}

_PART = r"(?:(?:the\s)?(?:early|mid|late|(?:start|beginning|middle|end|spring|summer|autumn|fall|winter)\sof)[- ])?"
_YEAR_DIGITS = r"(?P<year>(?:1[5-9]|2[0-2])\d\d)"
_NO_AMOUNT = r"\b(?![.,]\d|\s?%)"
_YEAR = _YEAR_DIGITS + _NO_AMOUNT
_MONTH = r"""
    (?P<month>(?-i:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|(?<!^)May|June?|July?|Aug(?:ust)?|
    Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?))\b
"""
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![.,:]\d|\s?%)"
_DAYS = rf"(?P<day>{_DAY})(?:(?:,\s{_DAY})*,?\s?(?:-|to|and)\s?(?P<last>{_DAY}))?"
_WEEKDAY = rf"(?:{'|'.join(_WEEKDAYS)})days?"
_CLOCK = r"\b\d{1,2}(?::\d\d){1,2}(?:\s?[ap]m\b)?(?:\s?UTC)?|\b\d{1,2}\s?(?:[ap]m|o'clock)\b"

ISO = rf"""
    {NEAR}\b(?P<year>\d{{4}})[-/](?P<month>0[1-9]|1[0-2])\b
    (?:[-/](?P<day>\d\d)(?:(?:T|,? (?:at )?)(?P<hour>\d\d)(?::\d\d){{1,2}}(?:Z|\+\d\d:\d\d| UTC)?)?)?
"""
DAY_FIRST = rf"{NEAR}\b{_DAYS}\s(?:of\s)?{_MONTH}(?:,?\s{_YEAR})?"
MONTH_FIRST = rf"{NEAR}{_PART}\b{_MONTH}(?:\s{_DAYS})?(?:(?:,|\sof)?\s{_YEAR})?"
YEAR_AND_QUARTER = rf"{NEAR}\b{_YEAR}[- ]Q(?P<quarter>[1-4])\b"
QUARTER = rf"{NEAR}\bQ(?P<quarter>[1-4])\b(?:(?:\sof)?[- ]{_YEAR}|(?!\s?[=:(]| is| of))"  # but Q1 may be a quartile
SPELT_QUARTER = rf"{NEAR}(?:the\s)?(?P<quarter>first|second|third|fourth)\squarter\s(?:of\s)?{_YEAR}"
YEAR = rf"{NEAR}{_PART}(?:the\s)?(?<![\w.,@]){_YEAR_DIGITS}(?P<decade>'?s)?{_NO_AMOUNT}(?:[-/](?P<until>\d\d)\b)?"
CENTURY = r"(?:the\s)?(?P<part>(?:early|mid|late|\w+(?:\shalf)?\sof\sthe)[- ])?(?P<number>\d\d)(?:th|st)[- ]century"
WEEKDAY = rf"\b(?:{_WEEKDAY}(?:\s(?:and|or)\s{_WEEKDAY})?|week(?:ends?|days))\b"
HOUR = rf"""
    {NEAR}(?<![-\d:])\b(?:(?P<since>\d\d?)(?::00)?\s?(?:-|to|and)\s?)?
    (?P<hour>[01]?\d|2[0-3])(?=:\d\d|\s?[ap]m\b)(?::\d\d)*(?:\s?(?P<half>[ap])m\b)?(?![-\d:])
"""
PART_OF_DAY = rf"\b(?:the\s)?(?:mid-?|late\s|over|early\s(?!mo|ho))?(?P<part>{'|'.join(_HOURS)})(?:s|-?time)?\b"
# These name a time, but not one that can be placed.
SLASHED = r"\b\d\d?/\d\d?/\d{2,4}\b"
OTHER_TIME_OF_DAY = rf"(?:{HEDGE})?(?:{_CLOCK})|\b(?:first|second)\shalf\sof\s(?:each|the\s(?:day|year))"


def unplaced(line: Timeline, found: re.Match[str]) -> Moment:
    return line.unknown()


def date(line: Timeline, found: re.Match[str]) -> Moment:
    if not line.evidence.years:
        return line.unknown()
    parts, years = found.groupdict(), line.evidence.dates.years
    if until := parts.get("until"):  # "2008-09"
        first = int(found["year"])
        return Moment.of((years >= first) & (years <= first + (int(until) - first) % 100), "stretch", 1)
    exact = _steps_of(parts, line)
    if (part := re.search(r"(?i)\b(?:(early|start|beginning)|(mid)|late|end)", found[0])) and exact.sum() > 2:
        # The halves overlap, since "late March" has no agreed first day.
        where, start = np.flatnonzero(exact), 0 if part[1] else 0.25 if part[2] else 0.5
        exact &= line.between(where[0] + start * np.ptp(where), where[0] + (start + 0.5) * np.ptp(where))
        return Moment.of(exact, "point", max(line.reach(found, 1), len(where) / 6))
    return Moment.of(exact, "stretch" if parts.get("last") else "point", line.reach(found, 0))


def _steps_of(parts: Mapping[str, str | None], line: Timeline) -> Steps:
    """A part of a date that is finer than the series' steps says nothing."""
    years, months, days, hours, _ = line.evidence.dates
    steps_in = {noun: line.evidence.steps_in(noun) or math.inf for noun in ("month", "quarter", "week", "hour")}
    exact = line.between(0, line.length)
    if year := parts.get("year"):
        exact &= years // 10 == int(year) // 10 if parts.get("decade") else years == int(year)
    if (quarter := parts.get("quarter")) and steps_in["quarter"] > 0.9:
        exact &= (months - 1) // 3 == (int(quarter) - 1 if quarter.isdigit() else ORDINALS.index(quarter.lower()))
    if (month := parts.get("month")) and steps_in["quarter"] > 0.9:
        number = int(month) if month.isdigit() else MONTH_STEMS.index(month[:3].lower()) + 1
        exact &= months == number if steps_in["month"] > 0.9 else (months - 1) // 3 == (number - 1) // 3
    if (day := parts.get("day")) and steps_in["week"] > 0.9:
        first, last = (int(re.sub(r"\D", "", one)) for one in (day, parts.get("last") or day))
        reach = 0 if steps_in["week"] > 1.1 else 6
        exact &= (days >= first - reach) & (days <= last + reach)
    if (hour := parts.get("hour")) and steps_in["hour"] > 0.9:
        exact &= hours == int(hour)
    return exact


def year(line: Timeline, found: re.Match[str]) -> Moment | None:
    """A number such as 2008 may be a value."""
    number, evidence, before = int(found["year"]), line.evidence, found.string[: found.start()]
    is_dated = found["decade"] or re.search(r"(?i)\b(in|since|during|until|year)\s$", before)
    if is_dated or re.match(r"(?i).*(early|mid|late|of)\b", found[0]):
        return date(line, found)
    if evidence.years and evidence.years.start - 1 <= number < evidence.years.stop + 30:
        return line.unknown() if any(t.low <= number <= t.high for t in evidence.tracks) else date(line, found)
    return None


def century(line: Timeline, found: re.Match[str]) -> Moment:
    if not line.evidence.years or found["part"]:
        return line.unknown()
    return Moment.of(line.evidence.dates.years // 100 == int(found["number"]) - 1, "stretch")


def weekday(line: Timeline, found: re.Match[str]) -> Moment:
    if not _has_a_step_each(line, "day"):
        return line.unknown()
    days = [day for day, stem in enumerate(_WEEKDAYS) if stem in found[0].lower()]
    days = days or ([5, 6] if "end" in found[0].lower() else [0, 1, 2, 3, 4])
    return Moment.of(np.isin(line.evidence.dates.weekdays, days), "point")


def hour(line: Timeline, found: re.Match[str]) -> Moment:
    last = int(found["hour"]) % 12 + 12 * (found["half"].lower() == "p") if found["half"] else int(found["hour"])
    earlier = (int(found["hour"]) - int(found["since"] or found["hour"])) % (12 if found["half"] else 24)
    return _hours(line, last - earlier, last, 2 if found["near"] else 1)


def part_of_day(line: Timeline, found: re.Match[str]) -> Moment:
    return _hours(line, *_HOURS[found["part"].lower()], 1)


def _hours(line: Timeline, first: int, last: int, reach: int) -> Moment:
    if not _has_a_step_each(line, "hour"):
        return line.unknown()
    since = (line.evidence.dates.hours - first + reach) % 24 - reach
    return Moment(since <= last - first + reach, "point", (since >= 0) & (since <= last - first))


def _has_a_step_each(line: Timeline, noun: str) -> bool:
    return bool(line.evidence.years) and (line.evidence.steps_in(noun) or 0) >= 1
