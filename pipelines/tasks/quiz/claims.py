"""What the phrases say of a property, as a statement, a question or a short option."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from tsllm.schemas.options import parse_phrases

_TEMPLATES = resources.files("tsllm.templates") / "quiz"
_FINITE = {"is": ("is", "are"), "has": ("has", "have"), "does": ("does", "do")}


@cache
def shared_phrases() -> Mapping[str, Any]:
    return dict(parse_phrases((_TEMPLATES / "shared.yaml").read_text("utf-8")))


@cache
def property_phrases() -> Mapping[str, Mapping[str, Any]]:
    files = [file for file in _TEMPLATES.iterdir() if file.name.endswith(".yaml") and file.name != "shared.yaml"]
    return {name: own for file in files for name, own in parse_phrases(file.read_text("utf-8")).items()}


class Claim(NamedTuple):
    """A statement about a series.

    `words` follow a form of "be" or "have", or start with a verb in its plain form. A `label` stands alone.
    """

    subject: str
    form: str
    words: str
    plural: bool = False

    @property
    def predicate(self) -> str:
        if self.form != "does" or self.words.startswith("not "):
            return f"{_FINITE[self.form][self.plural]} {self.words}"
        return self.words if self.plural else re.sub(r"^(Granger |granger )?[\w-]+", _third_person, self.words)

    @property
    def statement(self) -> str:
        return self.words if self.form == "label" else f"{self.subject} {self.predicate}"

    @property
    def question(self) -> str:
        """Without its question mark."""
        if self.form == "is":
            return f"{_FINITE['is'][self.plural]} {self.subject} {self.words}"
        return f"{_FINITE['does'][self.plural]} {self.subject} {'have ' * (self.form == 'has')}{self.words}"

    @property
    def is_askable(self) -> bool:
        """Yes and no are ambiguous after a negation, and a second verb would need its plain form too."""
        has_second_verb = self.form == "does" and re.search(r"\b(and|then)\b.* \w+s\b", self.words)
        return self.form != "label" and not has_second_verb and not re.match(r"(not?|nothing|neither) ", self.words)


def _third_person(found: re.Match[str]) -> str:
    verb = found[0]
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "o", "x")) else "s")
