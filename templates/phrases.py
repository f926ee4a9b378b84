"""Phrases that are composed from alternatives, for text that needs more variety than a few Jinja wordings give.

In a phrase, `[a|b|c]` is one of its alternatives, `{name}` or `{name:style}` is a field, and `<name>` is one of the
shared phrases. A capital in `{Name}` or `<Name>` capitalises the result. An alternative that needs an absent field
is passed over. Fields are inserted as they are, and never read as phrases.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from tsllm.schemas.errors import UserError

Phrases = str | Sequence[str]  # a list is one more choice between alternatives
_TOKEN = re.compile(r"\{(\w+)(?::(\w+))?\}|<(\w+)>|([\[\]|])|([^\[\]|{<]+)")


class AbsentField(LookupError):
    """Raised if every alternative of a phrase needs a field that is absent."""


class _Slot(NamedTuple):
    name: str
    style: str | None  # None for a shared phrase
    capital: bool


class _Choice(NamedTuple):
    alternatives: list[list["str | _Slot | _Choice"]]


@cache
def _parse(phrase: str) -> _Choice:
    open_choices, end = [_Choice([[]])], 0
    for match in _TOKEN.finditer(phrase):
        field, style, shared, sign, text = match.groups()
        if match.start() != end or (sign == "]" and len(open_choices) == 1):
            break
        end, current = match.end(), open_choices[-1].alternatives
        if text:
            current[-1].append(text)
        elif name := field or shared:
            current[-1].append(_Slot(name.lower(), None if shared else style or "", name[0].isupper()))
        elif sign == "|":
            current.append([])
        elif sign == "[":
            open_choices.append(_Choice([[]]))
            current[-1].append(open_choices[-1])
        else:
            open_choices.pop()
    if end != len(phrase) or len(open_choices) > 1:
        raise UserError(f"the phrase {phrase!r} has a bracket or a brace that is not matched.")
    return open_choices[0]


class Composer:
    """Writes phrases. `below(n)` makes each choice, by giving a number from 0 to `n - 1`."""

    def __init__(self, shared: Mapping[str, Phrases], below: Callable[[int], int]) -> None:
        self._shared, self._below = shared, below

    def write(self, phrases: Phrases, fields: Mapping[str, Any]) -> str:
        if isinstance(phrases, str):
            return self._choose(_parse(phrases).alternatives, fields)
        return self._choose([[_parse(phrase)] for phrase in phrases], fields)

    def _choose(self, alternatives: Sequence[Sequence[str | _Slot | _Choice]], fields: Mapping[str, Any]) -> str:
        left = list(alternatives)
        while True:
            parts = left.pop(self._below(len(left)) if len(left) > 1 else 0)
            try:
                return "".join([part if isinstance(part, str) else self._fill(part, fields) for part in parts])
            except AbsentField:
                if not left:
                    raise

    def _fill(self, part: _Slot | _Choice, fields: Mapping[str, Any]) -> str:
        if isinstance(part, _Choice):
            return self._choose(part.alternatives, fields)
        if part.style is None:
            text = self.write(self._shared[part.name], fields)
        elif (value := fields.get(part.name)) is None:
            raise AbsentField(part.name)
        else:
            text = format(value, part.style)
        return capitalised(text) if part.capital else text


def capitalised(text: str) -> str:
    """Capitalises the first letter. Unlike `str.capitalize`, it leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def in_words(items: Sequence[str]) -> str:
    """A list as a sentence gives it: "a, b and c"."""
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def shared_names(phrase: str) -> Iterator[str]:
    """The shared phrases that this one uses. Raises UserError if it is malformed."""
    _parse(phrase)
    return (match[3].lower() for match in _TOKEN.finditer(phrase) if match[3])
