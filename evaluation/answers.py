"""Reading an answer out of a reply. One that hedges between several is no answer."""

import math
import re
from collections.abc import Sequence
from string import ascii_uppercase

from tsllm.evaluation.queries import Question
from tsllm.model.prompts import option_labels
from tsllm.schemas.record import SET_SEPARATOR

_NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_LEAD = re.compile(r"\b(?:answer|class)(?: is:?|[*_]*:)", re.IGNORECASE)
_LETTER = re.compile(r"\(([A-Z])\)|(?<![\w(])([A-Z])\)|^([A-Z])(?:[.:](?= |$)|$)|\b[Oo]ption ([A-Z])\b", re.MULTILINE)
_DECORATION = " \t\r\n*_`\"'"


def conclusion(reply: str) -> str:
    """What follows the last `Answer:`, or else all of the reply, without a model's thinking."""
    return _LEAD.split(reply.rpartition("</think>")[2])[-1].strip(_DECORATION)


def spelt(question: Question) -> list[str]:
    """Each option as a corpus answers with it."""
    return option_labels(question.options) if question.lettered else list(question.options)


def chosen(reply: str | None, question: Question) -> str | None:
    """The option that the reply names, by its words or its letter. Where it gives both, they must agree."""
    if reply is None:
        return None
    options = question.options
    if exact := (dict(zip(spelt(question), options, strict=True)) | {o: o for o in options}).get(reply.strip()):
        return exact
    said = conclusion(reply)
    named = _named(said, options)
    if question.lettered:
        letters = dict(zip(ascii_uppercase, options, strict=False))
        by_letter = {letters[found] for groups in _LETTER.findall(said) if (found := "".join(groups)) in letters}
        named = by_letter if by_letter and (by_letter <= named or not named) else named | by_letter
    return named.pop() if len(named) == 1 else None


def _named(said: str, options: Sequence[str]) -> set[str]:
    """Longer options go first, so that `Not stationary` does not also name `Stationary`, nor `-1` name `1`."""
    found = set()
    for option in sorted(options, key=len, reverse=True):
        pattern = rf"(?<![\w.-]){re.escape(option.rstrip('.'))}(?!\w|\.\d)"
        said, count = re.subn(pattern, "\0", said, flags=re.IGNORECASE)
        if count:
            found.add(option)
    return found


def members(reply: str | None) -> frozenset[str] | None:
    """An answer as a set, whatever its order and case."""
    items = re.split(rf"{SET_SEPARATOR.strip()}|\n", conclusion(reply or "").lower())
    return frozenset(filter(None, (item.strip(_DECORATION + ".").removeprefix("- ") for item in items))) or None


def numbers(text: str) -> list[float]:
    """None at all if one is too large for a float, since the rest would then be out of step."""
    found = [float(number) for number in _NUMBER.findall(text.replace("\N{MINUS SIGN}", "-"))]
    return found if all(map(math.isfinite, found)) else []


def number(reply: str | None) -> float | None:
    found = set(numbers(re.sub(r"(?<=\d),(?=\d{3}\b)", "", conclusion(reply or ""))))
    return found.pop() if len(found) == 1 else None
