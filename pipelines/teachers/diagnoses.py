"""Keeps a teacher's ECG report to the record's own findings.

A diagnosis can be paraphrased in endless ways, so no list of forbidden words can find them all. Instead every word
must be allowed. A finding is stated only in its citation, in one of its wordings, and the prose around the citations
comes from a vocabulary that cannot state or deny one. Both are in `templates/ecg_words.yaml`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from tsllm.analysis import Citation, Scope
from tsllm.schemas.options import parse_yaml

_FINDING = re.compile(r"""finding\(\s*(["'])(.*)\1\s*\)""")
# A sign, such as an arrow, counts as a word too.
_WORD = re.compile(r"""[^\W_]+(?:'s\b)?|[^\w\s.,:;()/*#|"'\u2022\ufdd0\ufdd1-]""")
_SENTENCE = re.compile(r"[^.\n]+")
_ENDING = re.compile(r"(?<=\w{3})(?:'s|ions?|ia|ic|ies|es|ed|s|e|y)$")
_PLAIN = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2018\u2019\u201c\u201d", "-----''\"\"")
_ANY_ORDER = 4  # in a longer wording, another order could join "left" to another noun
_SURE, _UNSURE = "\ufdd0", "\ufdd1"  # noncharacters, which stand for a finding's words once those are checked


@cache
def vocabulary() -> dict[str, Any]:
    """Loads the words and the explanations of findings that an ECG report may use."""
    file = files("tsllm.templates") / "ecg_words.yaml"
    words: dict[str, Any] = parse_yaml(file.read_text("utf-8"), file.name)
    return words


@dataclass(frozen=True)
class Finding:
    """One statement about an ECG. A report must name it if it is `required`, and hedge it if it is `uncertain`."""

    statement: str
    uncertain: bool = False
    required: bool = False

    @cached_property
    def _entry(self) -> list[str]:
        entries = vocabulary()["findings"].items()
        return next((entry for key, entry in entries if re.fullmatch(key, self.statement, re.IGNORECASE)), [])

    @property
    def names(self) -> list[str]:
        """The most readable comes first."""
        return [*self._entry[1:], self.statement]

    @property
    def meaning(self) -> str | None:
        return self._entry[0] if self._entry else None


def misreported(text: str, citations: Sequence[Citation], findings: Sequence[Finding], scope: Scope) -> Iterator[str]:
    """What a repair must correct in a report. `text` is without the marks of its citations."""
    text = text.translate(_PLAIN)
    known = {_key(finding.statement): finding for finding in findings}
    prose, named, last_named, last_stop = text, set[Finding](), None, 0
    for _, expression, start, stop in citations:
        quoted = _FINDING.fullmatch(expression)
        if not (finding := known.get(_key(quoted[2])) if quoted else None):
            continue  # its words count as prose
        if hedge := re.search(rf"(?i){_phrases('hedges').pattern}[ *]+$", prose[max(start - 30, 0) : start]):
            start -= len(hedge[0])
        words = text[start:stop]
        if _content(words) in map(_content, finding.names):
            named.add(finding)
            last_named, last_stop = finding, stop
        elif not finding.meaning or _content(words) != _content(finding.meaning):
            wordings = " or ".join(f'"{one}"' for one in (finding.names[0], finding.meaning) if one)
            yield f'"{words}" is not a wording of that finding. Write {wordings}.'
        elif finding != last_named or not _SENTENCE.fullmatch(text, last_stop, stop):
            yield f'"{words}" must follow a citation of "{finding.names[0]}" in the same sentence.'
        yield from _wrong_certainty(words, finding)
        prose = prose[:start] + (_UNSURE if finding.uncertain else _SURE) * (stop - start) + prose[stop:]
    for finding in findings:
        if finding.required and finding not in named:
            yield f'The finding "{finding.statement}" is not cited by its name. Report it.'
    # A sure finding that has been cited may be named again without a citation.
    if names := [name for finding in named if not finding.uncertain for name in finding.names]:
        prose = _any_of(names).sub(_SURE, prose)
    if unlisted := _unlisted_words(prose, scope):
        listed = ", ".join(f'"{word}"' for word in unlisted)
        yield f"The rules do not allow these words where they stand. Reword or remove: {listed}."


def _wrong_certainty(words: str, finding: Finding) -> Iterator[str]:
    if finding.uncertain and not _is_hedged(words):
        yield f'"{words}" is uncertain. Put "possible" inside each of its citations.'
    elif _is_hedged(words) and not (finding.uncertain or _is_hedged(finding.statement)):
        yield f'"{words}" is not uncertain. Do not hedge it.'


def _key(statement: str) -> str:
    return " ".join(statement.casefold().split())


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    """Matches whole words in the singular or the plural, and the longest phrase first."""
    spellings = ("[ -]".join(map(re.escape, re.split("[ -]", one))) for one in sorted(phrases, key=len, reverse=True))
    return re.compile(rf"\b(?:{'|'.join(spellings)})(?:'?s)?\b", re.IGNORECASE)


@cache
def _phrases(*kinds: str) -> re.Pattern[str]:
    return _any_of(phrase for kind in kinds for phrase in vocabulary()[kind].split(", "))


def _is_hedged(words: str) -> bool:
    return bool(_phrases("hedges").search(words))


def _content(words: str) -> list[str]:
    """What two wordings must share to say the same. Endings, hedges, fillers and British spelling do not count."""
    words = re.sub(r"\bnon[ -]", "non", words.translate(_PLAIN).lower()).replace("aem", "em").replace("iz", "is")
    words = _phrases("fillers").sub(" ", _phrases("hedges").sub(" ", words.replace("complexes", "complex")))
    stems = [_ENDING.sub("", word) for word in _WORD.findall(words)]
    return sorted(stems) if len(stems) <= _ANY_ORDER else stems


def _unlisted_words(prose: str, scope: Scope) -> list[str]:
    """The words that the vocabulary does not allow, in a report whose findings are masked."""
    label = rf"(?im)^[\W\d]{{0,8}}{_phrases('labels').pattern}\**:(?=[ *]*(?:an? )?[{_SURE}{_UNSURE}])"
    prose = re.sub(label, "", prose)
    # A hedge, as in "this remains uncertain", speaks of the finding that was cited last.
    prose = re.sub(f"{_UNSURE}[^{_SURE}]*", lambda stretch: _phrases("hedges").sub(",", stretch[0]), prose)
    sexes = vocabulary()["sexes"].get(str(scope.fields.get("sex")).lower(), "").split(", ")
    words = []
    for sentence in _SENTENCE.findall(prose):
        allowed = _phrases("neutral") if {_SURE, _UNSURE} & set(sentence) else _phrases("neutral", "advice")
        words += _WORD.findall(allowed.sub(",", sentence).lower())
    return list(dict.fromkeys(word for word in words if word not in sexes and not word.isdecimal()))
