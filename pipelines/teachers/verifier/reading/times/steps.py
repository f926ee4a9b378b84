"""Times that are counted in steps, or given as a part of the series."""

import re

import numpy as np

from tsllm.pipelines.teachers.verifier.reading.times.moments import NEAR, Moment, Timeline
from tsllm.pipelines.teachers.verifier.words import FRACTIONS, HEDGE, ORDINALS, STEP_OR_TIME, TIME_NOUN

_ORDINAL = "|".join(ORDINALS)
_SERIES = r"series|data|record|window|period|sample"
_OF_THE_SERIES = rf"(?:\s(?:of|in)\s(?:the|this)\s(?:\w+\s)?(?:record\w+|dataset|sequence|{_SERIES}))?"
_STEP = rf"""
    (?:(?:time[- ]?)?steps?|index|indices|indexes|idx|positions?|(?:data |time )?points?|samples?|observations?|
    {TIME_NOUN}s?|[tix]\s?[=≈]|time)
"""
_DIGITS = r"\d{1,9}"
_COUNT = rf"(?P<count>{_DIGITS}(?:\.5)?)"
_NO_AMOUNT = rf"\b(?![.,]\d|\s?%|[- ](?:missing\s)?{STEP_OR_TIME}s\b)"
_UP_TO = rf"\s?(?P<link>-|to|through|and)\s?(?:{HEDGE})?(?P<last>{_DIGITS}){_NO_AMOUNT}(?!\s(?:on|at)\s{_STEP}\s\d)"
_AND_MORE = rf"(?P<more>(?:,\s{_DIGITS}{_NO_AMOUNT}){{1,32}}(?:,?\sand\s{_DIGITS}{_NO_AMOUNT})?)"
_FIRST = ("first", "initial", "opening", "earliest")
_LAST = ("last", "final", "closing", "latest", "most recent")
_THE_SHIFT = r"\s(?:the|this|that)\s(?:level\s)?(?:shift|break|jump|step|change(?:[- ]?point)?|transition)\b"
_A_SHIFT = r"(?:break|shift|change|jump)"
_A_PHASE = r"\s(?:part|phase|era|regime|segment|level|plateau)"

# "step 5", "steps 5 to 9", "days 3, 8 and 12"
NUMBERED = rf"""
    {NEAR}\b(?<!\d\s)(?<!\ba\s)(?<!per\s)(?<!each\s)(?P<noun>{_STEP})(?<!the\ssecond)(?:(?<=step):|(?<=index):)?\s?
    (?P<first>{_DIGITS}){_NO_AMOUNT}(?:{_UP_TO}|{_AND_MORE})?(?:\ss\b)?
"""
# "the 12th value"
NTH = rf"""
    {NEAR}(?:the\s)?\b(?P<first>{_DIGITS}(?=st|nd|rd|th)|{_ORDINAL})(?P<ordinal>(?:st|nd|rd|th)?\s)
    (?P<noun>{STEP_OR_TIME}|position|index|entry)\b
"""
# "90 seconds in"
ELAPSED = rf"""
    {NEAR}(?:the\s)?\b(?<![\d.]){_COUNT}[- ](?P<noun>{STEP_OR_TIME})s?\s(?:in(?=[.,;]|$)|into\sthe\s\w+|mark\b)
"""
# "25% of the way in"
WAY = rf"(?:{HEDGE})*(?P<share>\d\d?)%\sof\sthe\sway(?:\s(?:in|through|along)\b)?"
# "the first half", "the second"
FRACTION = rf"""
    (?:the\s)?\b(?P<which>first|second|third|fourth|middle|last|latter|later|earlier|final)
    (?:[- ](?P<part>{"|".join(FRACTIONS)})\b{_OF_THE_SERIES}|(?=(?:\s(?:{HEDGE})?\d[\d.,]*)?(?:$|[,.;]\D|\.$)))
"""
# "the first 20 steps", "the last week", "the final value"
COUNTED = rf"""
    (?:the\s|its\s)?(?:very\s)?(?P<but_one>(?:second|next)[- ](?:to[- ])?)?\b(?P<which>{"|".join(_FIRST + _LAST)})\s
    (?:{HEDGE})?(?:{_COUNT}(?:\s|(?=[.,](?!\d)))|few\s|several\s|observed\s|recorded\s)?(?:or\sso\s)?
    (?P<noun>{STEP_OR_TIME}|one(?=\.?$)|entry|figure|
        (?<=\d\s)(?=\d|average|it\b|the\b|are\b|is\b|{HEDGE})|(?<=last\s)(?=is\b|was\b)|(?<=\d))
    (?P<plural>s)?\b{_OF_THE_SERIES}
"""
# "the start", "early on", "halfway through"
REGION = rf"""
    \b(?:(?:the\s(?:very\s)?|(?<=from\s)|(?<=to\s))(?=start|beginning|outset|end\b|finish|middle\s(?:of|\W)|midpoint)|
        (?=(?:early|late)\s(?:on\b|in\sthe\s(?:\w+\s)?(?:{_SERIES}))|midway|halfway|now(?:adays)?\b(?!,)))
    (?P<word>\w+)(?:\son\b|\sthrough\b)?{_OF_THE_SERIES}(?!\s(?:of|in)\b)\b
"""
# "the later years", "at first", "after the shift"
ERA = rf"""
    \b(?:the\s)?
    (?:(?P<early>at\sfirst(?!\s(?:gl|si))|initially|pre-{_A_SHIFT}|earl(?:y|ier)|initial|opening|
        first(?={_A_PHASE})|(?:before|until)(?={_THE_SHIFT}))|
        post-{_A_SHIFT}|later|latter|recent|closing|(?:second|last|final)(?={_A_PHASE})|after(?={_THE_SHIFT}))
    (?:{_THE_SHIFT}|
        \s(?:{STEP_OR_TIME}s|ones?|part|phase|era|period|regime|segment|stretch|portion)\b{_OF_THE_SERIES}|
        (?=\s(?:level|plateau|cycles|peaks|mean|average))|(?<=later)\son\b|(?<=at\sfirst)|(?<=initially)|
        (?<![s\d]\searly)(?<![s\d]\slater)(?<=early|later)(?=[,.;]|\sand\b))
"""


def numbered(line: Timeline, found: re.Match[str]) -> Moment | None:
    parts, noun = found.groupdict(), found["noun"].lower().removesuffix("s")
    size, number = line.evidence.steps_in(noun) or 1.0, found["first"].lower()
    first = ORDINALS.index(number) + 1 if number in ORDINALS else int(number)
    if noun == "year" and first > 1500:
        return None  # a date
    is_of_a_clock = first <= {"hour": 24, "month": 12}.get(noun, -1) and not parts.get("ordinal")  # "hour 15"
    if is_of_a_clock or (size < 1 and noun != "year"):
        return line.unknown()
    is_between = "between" in found.string[: found.start()][-9:].lower()
    if parts.get("more") or ((parts.get("link") or "").lower() == "and" and not is_between):
        listed = [first * size, *(int(n) * size for n in re.findall(r"\d+", found["more"] or found["last"]))]
        return Moment.of(np.isin(np.arange(line.length), listed), "list", line.reach(found, 1))
    reach = max(line.reach(found, 1), size)
    if parts.get("last"):
        return Moment.of(line.between(first * size, int(found["last"]) * size), "stretch", reach)
    index = first - 1 if parts.get("ordinal") or size > 1 else first
    exact = line.between(index * size, (index + 1) * size - 1)
    exact |= line.between(first - 1, first - 1) & (first == line.length)
    return Moment.of(exact, "point", reach)


def elapsed(line: Timeline, found: re.Match[str]) -> Moment:
    step = round(float(found["count"]) * (line.evidence.steps_in(found["noun"].lower()) or 1.0))
    return Moment.of(line.between(step, step), "point", line.reach(found, 1))


def way(line: Timeline, found: re.Match[str]) -> Moment:
    step = round(int(found["share"]) * line.length / 100)
    return Moment.of(line.between(step, step), "point", 0.09 * line.length)


def fraction(line: Timeline, found: re.Match[str]) -> Moment | None:
    part, which = (found["part"] or "half").lower(), found["which"].lower()
    if not found["part"] and "half" not in found.string:
        # "The second" alone is a half after "the first half", and an era after "the first phase".
        follows_an_era = re.search(r"first (?:part|phase|segment|regime|period)", found.string)
        return _era(line, is_early=which in ("first", "earlier")) if follows_an_era else None
    if part == "quarter" and line.evidence.years and "of" not in found[0]:
        return None if line.evidence.steps_in(part) == 1 else line.unknown()
    size = line.length / FRACTIONS[part]
    starts = {"first": 0, "earlier": 0, "second": size, "third": 2 * size, "middle": (line.length - size) / 2}
    start = starts.get(which, line.length - size)
    return Moment.of(line.between(int(start), int(start + size) - 1), "stretch", 0.03 * line.length)


def counted(line: Timeline, found: re.Match[str]) -> Moment:
    line.noun = found["noun"].lower() or (line.noun if found["count"] else "")
    size, length, is_first = line.evidence.steps_in(line.noun), line.length, found["which"].lower() in _FIRST
    if size is None or (not found["count"] and found["plural"]):
        return Moment.of(line.between(0, length / 4) if is_first else line.between(length * 0.75, length), "era")
    count = max(round(size * float(found["count"] or 1)), 1)
    exact = line.between(0, count - 1) if is_first else line.between(length - count, length)
    if count == 1:
        return Moment.of(exact, "point", 1 if found["but_one"] else 0)
    return Moment.of(exact, "stretch", max(count / 8, 1))


def region(line: Timeline, found: re.Match[str]) -> Moment:
    word, length = found["word"].lower(), line.length
    if word.startswith(("mid", "half")):
        return Moment.of(line.between(length / 3, length * 2 / 3), "stretch", length / 12)
    if word.startswith(("start", "begin", "outset", "earl")):
        return Moment.of(line.between(0, length / 4), "start", length / 12)
    return Moment.of(line.between(length * 0.75 - 1, length), "end", length / 12)


def era(line: Timeline, found: re.Match[str]) -> Moment:
    return _era(line, is_early=bool(found["early"]))


def _era(line: Timeline, *, is_early: bool) -> Moment:
    """The later one begins where the level shifts, if it does."""
    breaks = line.evidence.tracks[0].breaks
    if len(breaks) > 1:
        return line.unknown()
    edge = breaks[0] if breaks else line.length / 2
    return Moment.of(line.between(0, edge - 1) if is_early else line.between(edge, line.length), "era")
