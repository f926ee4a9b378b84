"""Reading an answer out of a reply. One that hedges between several is no answer."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from string import ascii_uppercase

import numpy as np

from tsllm.evaluation.queries import Question
from tsllm.model.prompts import option_labels
from tsllm.schemas.example import Floats
from tsllm.schemas.record import SET_SEPARATOR

_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_LEAD = re.compile(r"\b(?:answer|class)(?: is:?|[*_]*:)", re.IGNORECASE)
_LETTER = re.compile(r"\(([A-Z])\)|(?<![\w(])([A-Z])\)|^([A-Z])(?:[.:](?= |$)|$)|\b[Oo]ption ([A-Z])\b", re.MULTILINE)
_DECORATION = " \t\r\n*_`\"'"
_VALUE = re.compile(rf"{_NUMBER.pattern}|\b(?:nan|null|none)\b", re.IGNORECASE)
_RANGE = r"(?<![\d.])(\d{1,9})(?!\.?\d)(?: ?(?:-|\N{EN DASH}|to|through) ?(?:step )?(\d{1,9})(?!\.?\d))?"
_RANGES = rf"{_RANGE}(?:(?:,? and |,? or |[,;] ?|\s){_RANGE})*"
_STEPS = re.compile(rf"\b(?:steps?|index|indices|points?):? ({_RANGES})", re.IGNORECASE)
_NO_ANOMALY = re.compile(r"\b(?:no|none|nothing|normal|normally|clean)\b|^\[\]$", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:no|not|none|nothing|never)\b|n't\b")
_STATISTICS = {
    "mean": "mean|average",
    "std": "std|standard deviation",
    "min": "min|minimum",
    "q1": "q1|first quartile|lower quartile",
    "median": "median",
    "q3": "q3|third quartile|upper quartile",
    "max": "max|maximum",
}


def conclusion(reply: str) -> str:
    """What follows the last `Answer:`, or else all of the reply, without a model's thinking."""
    return _LEAD.split(reply.rpartition("</think>")[2])[-1].strip(_DECORATION)


def spelt(question: Question) -> list[str]:
    """Returns each option as a corpus would write it in an answer."""
    return option_labels(question.options) if question.lettered else list(question.options)


def chosen(reply: str | None, question: Question) -> str | None:
    """The option that the reply names, by its words or its letter. Where it gives both, they must agree."""
    return option(reply, question.options, question.lettered)


def option(reply: str | None, options: Sequence[str], lettered: bool) -> str | None:
    """Reads an option as `chosen` does, for options that the prompt may have listed as A, B and so on."""
    if reply is None:
        return None
    spellings = dict(zip(option_labels(options), options, strict=True)) if lettered else {}
    if exact := (spellings | {one: one for one in options}).get(reply.strip()):
        return exact
    said = conclusion(reply)
    named = _named(said, options)
    if lettered:
        letters = dict(zip(ascii_uppercase, options, strict=False))
        by_letter = {letters[found] for groups in _LETTER.findall(said) if (found := "".join(groups)) in letters}
        named = by_letter if by_letter and (by_letter <= named or not named) else named | by_letter
    return named.pop() if len(named) == 1 else None


def _named(said: str, options: Sequence[str]) -> set[str]:
    """Longer options go first, so that `Not stationary` does not also name `Stationary`, nor `-1` name `1`."""
    found = set()
    for name in sorted(options, key=len, reverse=True):
        pattern = rf"(?<![\w.-]){re.escape(name.rstrip('.'))}(?!\w|\.\d)"
        said, count = re.subn(pattern, "\0", said, flags=re.IGNORECASE)
        if count:
            found.add(name)
    return found


def members(reply: str | None) -> frozenset[str] | None:
    """An answer as a set, whatever its order and case."""
    items = re.split(rf"{SET_SEPARATOR.strip()}|\n", conclusion(reply or "").lower())
    return frozenset(filter(None, (item.strip(_DECORATION + ".").removeprefix("- ") for item in items))) or None


def numbers(text: str) -> list[float]:
    """Reads the numbers in a text. If one is too large for a float it gives none, to keep the rest in step."""
    found = [float(number) for number in _NUMBER.findall(text.replace("\N{MINUS SIGN}", "-"))]
    return found if all(map(math.isfinite, found)) else []


def number(reply: str | None) -> float | None:
    """Reads the number that a reply gives as its answer, or None."""
    found = set(numbers(re.sub(r"(?<=\d),(?=\d{3}\b)", "", conclusion(reply or ""))))
    return found.pop() if len(found) == 1 else None


def labels(reply: str | None, options: Sequence[str]) -> frozenset[str] | None:
    """All the classes that the reply names."""
    whole = (reply or "").strip()
    for listed in ([whole], whole.split(SET_SEPARATOR)):
        if set(listed) <= set(options):
            return frozenset(listed)
    return frozenset(_named(conclusion(whole), options)) or None


def ranges(reply: str | None) -> list[tuple[int, int]] | None:
    """The first and last step of each range, sorted and merged. A reply that finds no anomaly gives an empty list."""
    said = conclusion(reply or "")
    bare = said.strip("[]().")
    lists = [bare] if re.fullmatch(_RANGES, bare) else [found[1] for found in _STEPS.finditer(said)]
    if not lists:
        return [] if _NO_ANOMALY.search(said) else None
    pairs = [sorted([int(first), int(last or first)]) for text in lists for first, last in re.findall(_RANGE, text)]
    return merged(pairs)


def merged(pairs: Iterable[Sequence[int]]) -> list[tuple[int, int]]:
    """Joins the ranges that touch or overlap."""
    result: list[tuple[int, int]] = []
    for first, last in sorted((pair[0], pair[1]) for pair in pairs):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(last, result[-1][1]))
        else:
            result.append((first, last))
    return result


def mentions(reply: str | None, times: Sequence[str]) -> bool:
    """Whether the reply gives these times in their order, and no other digit. Without times, it must be a denial."""
    rest, outside = conclusion(reply or "").casefold(), ""
    for time in times:
        before, found, rest = rest.partition(time.casefold())
        if not found:
            return False
        outside += before
    return not re.search(r"\d", outside + rest) and bool(times or _DENIAL.search(rest))


def named_lists(reply: str | None, names: Iterable[str]) -> dict[str, list[float]] | None:
    """The numbers in the square brackets after each name, as in JSON. Every name must have a list."""
    said, found = conclusion(reply or ""), {}
    for name in names:
        lists = re.findall(rf"{re.escape(name)}\W{{0,6}}?\[([^\[\]]*)\]", said, re.IGNORECASE)
        if not lists:
            return None
        found[name] = [value for text in lists for value in numbers(text)]
    return found


def statistics(reply: str | None) -> dict[str, float] | None:
    """The value that follows each statistic's name, in JSON or in a sentence. One with several values has none."""
    said = conclusion(reply or "")
    marks = list(re.finditer(rf"\b(?:{'|'.join(f'({words})' for words in _STATISTICS.values())})\b", said, re.I))
    stated: dict[str, set[float]] = defaultdict(set)
    for mark, stop in zip(marks, [*(later.start() for later in marks[1:]), len(said)], strict=False):
        stated[list(_STATISTICS)[(mark.lastindex or 1) - 1]].update(numbers(said[mark.end() : stop]))
    return {name: values.pop() for name, values in stated.items() if len(values) == 1} or None


def series(reply: str | None, count: int) -> list[Floats] | None:
    """The last `count` lists in square brackets, or the bare numbers where one list is wanted. A gap is NaN."""
    said = conclusion(reply or "").replace("\N{MINUS SIGN}", "-")
    lists = (re.findall(r"\[([^\[\]]*)\]", said) or [said])[-count:]
    found = [np.array([np.nan if v[0] in "nN" else float(v) for v in _VALUE.findall(text)]) for text in lists]
    return found if len(found) == count and all(map(len, found)) else None
