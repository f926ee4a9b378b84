"""Times that are made of others, which are already marked."""

import re

import numpy as np

from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment, Timeline
from tsllm.pipelines.teachers.verifier.words import STEP_OR_TIME

_EXCLUDING = ("before", "prior to", "pre")
_UNTIL = (*_EXCLUDING, "until", "till", "up to")
_SINCE = ("after", "since", "following", "beyond", "post")
_FIRST, _LAST = r"@(?P<first>\d+)", r"@(?P<last>\d+)"

# "Friday, 5 March", "5 March at 14:00"
BOTH = rf"{_FIRST},?\s(?:at\s|on\s|of\s|in\s)?{_LAST}"
FROM_TO = rf"(?:\bfrom\s)?{_FIRST}\s?(?:to|through|until|-)\s?{_LAST}"
BETWEEN = rf"\bbetween\s{_FIRST}\sand\s{_LAST}"
BEFORE_OR_AFTER = rf"\b(?P<word>{'|'.join(_UNTIL + _SINCE)})[- ]{_FIRST}"
FROM_ON = rf"\b(?P<word>from)\s{_FIRST}\son(?:wards?)?\b"
# "afterwards", "three days later"
RELATIVE = rf"""
    \b(?:(?<!\d\s)(?P<early>before\s(?:that|then|it)(?=,|\sit|\sthe|\sis|\.)|until\sthen|beforehand)|
    afterwards?|thereafter|from\sthen\son|the\s\w+s\ssince(?!\s@)|(?:those|the\s\w+)\sthat\sfollow(?:ed)?|
    (?:after|since)\s(?:which|(?:that|then)(?=,|\sit|\sthe|\.))|
    (?:(?<!@)(?P<count>\d{{1,9}})|an?|(?P<next>the\s(?:very\s)?(?:next|following)))
        \s(?P<noun>{STEP_OR_TIME})(?(next)|s?\slater))\b
"""


def both(line: Timeline, found: re.Match[str]) -> Moment | None:
    first, last = line.moments[int(found["first"])], line.moments[int(found["last"])]
    if "unknown" in (first.kind, last.kind):
        return last if first.kind == "unknown" else first
    if not (first.recurs or last.recurs) or ("," in found[0] and first.recurs and last.recurs):
        return None  # a list
    return Moment(first.steps & last.steps, "point", first.exact & last.exact)


def closed(line: Timeline, found: re.Match[str]) -> Moment:
    first, last = line.moments[int(found["first"])], line.moments[int(found["last"])]
    if first.recurs and last.recurs:  # "from 6 am to noon"
        steps = np.arange(line.length)
        began, ended = (np.maximum.accumulate(np.where(one.exact, steps, -1)) for one in (first, last))
        return Moment.of((began > ended) | last.exact, "point", 1)
    if bool(first.size) != bool(last.size):  # it runs beyond the series
        return Moment.of(first.exact & last.exact, "stretch")
    if not (first.is_definite and last.is_definite):
        return line.unknown()
    begin, end = np.flatnonzero(first.exact)[0], np.flatnonzero(last.exact)[-1]
    exact = line.between(begin, end)
    return Moment(exact | first.steps | last.steps, "stretch", exact) if begin <= end else line.unknown()


def open_ended(line: Timeline, found: re.Match[str]) -> Moment:
    edge, word = line.moments[int(found["first"])], found["word"].lower()
    if not edge.is_definite:
        return line.unknown()
    if found.string.endswith(("shortly ", "just ", "soon "), 0, found.start()):
        return Moment.of(edge.exact, "point", line.nearby)
    first, final = np.flatnonzero(edge.exact)[[0, -1]]
    if word in _UNTIL:
        exact = line.between(0, first - 1 if word in _EXCLUDING and first else final)
    else:
        exact = line.between(first, line.length)
    return Moment(exact | edge.steps, "stretch", exact)


def relative(line: Timeline, found: re.Match[str]) -> Moment | None:
    """It goes by the time that was named last."""
    named = [
        line.moments[int(index)] for index in re.findall(r"@(\d+)", line.previous + found.string[: found.start()])
    ]
    if not named or not (last := named[-1]).is_definite:
        return None
    first, final = np.flatnonzero(last.exact)[[0, -1]]
    if found["noun"]:
        if found["next"] and final >= line.length - 1:
            return None
        count = int(found["count"] or 1) * (line.evidence.steps_in(found["noun"].lower()) or 1)
        if len(named) > 1 and (named[-2].exact & np.roll(last.exact, -round(count))).any():
            return last  # "at step 5 and at step 9, 4 steps later"
        return Moment.of(line.between(first + count, final + count), "point", 0 if found["next"] else 1)
    if found["early"]:
        return Moment.of(line.between(0, (first or final + 1) - 1), "era")
    return Moment.of(line.between(first if last.exact[-1] else final + (final > first), line.length), "era")
