"""Finds the times in a sentence. `dates`, `steps` and `spans` have the wordings, and what each means."""

import re
from functools import partial

import numpy as np

from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.times import dates, spans, steps
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment, Reader, Timeline
from tsllm.pipelines.teachers.verifier.words import ORDINALS

_A_MONTH = rf"\b(?:{'|'.join(dates.MONTH_STEMS)})"

# A sign, a wording and its reader. The more exact wording comes first, and uses up its words. Each is tried only in a
# sentence that has its sign, since most sentences name no time.
_WORDINGS: list[tuple[str, str, Reader]] = [
    (r"\d[-/]\d", dates.ISO, dates.date),
    (_A_MONTH, dates.DAY_FIRST, dates.date),
    (r"\d/\d", dates.SLASHED, dates.unplaced),
    (_A_MONTH, dates.MONTH_FIRST, dates.date),
    (r"q\d", dates.YEAR_AND_QUARTER, dates.date),
    (r"q\d", dates.QUARTER, dates.date),
    ("quarter", dates.SPELT_QUARTER, dates.date),
    (r"[nsir]day|week[de]", dates.WEEKDAY, dates.weekday),
    (r"\d:\d|\d\s?[ap]m", dates.HOUR, dates.hour),
    ("hours|morning|dawn|noon|evening|night|midday|daytime", dates.PART_OF_DAY, dates.part_of_day),
    ("century", dates.CENTURY, dates.century),
    ("of the way", steps.WAY, steps.way),
    (r"\d[- ]\w+\s(?:in|mark)", steps.ELAPSED, steps.elapsed),
    (r"\d:\d|\d\s?(?:[ap]m|o')|half", dates.OTHER_TIME_OF_DAY, dates.unplaced),
    (r"[a-z=≈:] ?\d", steps.NUMBERED, steps.numbered),
    (r"[12]\d\d\d", dates.YEAR, dates.year),
    ("first|second|third|fourth|middle|la[st]t|later|earlier|final", steps.FRACTION, steps.fraction),
    ("first|initial|opening|earliest|last|final|closing|latest|recent", steps.COUNTED, steps.counted),
    (rf"\d(?:st|nd|rd|th)|{'|'.join(ORDINALS)}", steps.NTH, steps.numbered),
    ("start|beginning|outset|end|finish|mid|early|late|halfway|now", steps.REGION, steps.region),
    *[(r"@\d.{1,8}@", spans.BOTH, spans.both)] * 2,  # a weekday, a date and an hour
    (r"@\d", spans.FROM_TO, spans.closed),
    (r"@\d", spans.BETWEEN, spans.closed),
    (r"@\d", spans.BEFORE_OR_AFTER, spans.open_ended),
    (r"@\d", spans.FROM_ON, spans.open_ended),
    (
        "pre-|post-|earl|initial|opening|first|before|until|la[st]|recent|closing|after|second|final",
        steps.ERA,
        steps.era,
    ),
    ("before|then|after|follow|later|next|since", spans.RELATIVE, spans.relative),
]
_READERS = [(pattern(sign), pattern(words, re.IGNORECASE), read) for sign, words, read in _WORDINGS]


def mark_times(sentence: str, line: Timeline) -> str:
    """Replaces each time by `@` and its index in `line.moments`."""
    lower = sentence.lower()
    for sign, wording, read in _READERS:
        if sign.search(lower):
            sentence = wording.sub(partial(_mark, line, read), sentence)
            lower = sentence.lower()
    line.previous = sentence
    return sentence


def _mark(line: Timeline, read: Reader, found: re.Match[str]) -> str:
    if (moment := read(line, found)) is None:
        return found[0]
    # Each step of a list is a claim of its own.
    listed = np.flatnonzero(moment.exact).tolist() if moment.kind == "list" else []
    first = len(line.moments)
    line.moments += [Moment.of(line.between(at, at), "point", line.reach(found, 1)) for at in listed] or [moment]
    marks = " and ".join(f"@{index}" for index in range(first, len(line.moments)))
    return marks + " " * found[0].endswith(" ")
