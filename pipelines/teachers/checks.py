"""Decides whether a teacher's reply may enter the corpus."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tsllm.analysis import UNCHECKED, Citation, ExpressionError, Scope, check, cite, find_figures, strip_marks
from tsllm.pipelines.teachers.cancelling import cancels_out
from tsllm.pipelines.teachers.diagnoses import Finding, misreported
from tsllm.pipelines.teachers.form import fault_of_form, without_thoughts

MAX_CHARACTERS = 50_000
MAX_CITATIONS = 500

_LIST_NUMBER = re.compile(r"^[ \t>#*_(-]{0,12}(?:Step )?(\d{1,2})[.):](?!\d)", re.MULTILINE)
_NARROWED = re.compile(r"(cycle|spike|shift)\((\w+),[^()]*\)")
_CONTEXT = 20  # characters on each side of a figure, by which a teacher can find it


@dataclass(frozen=True)
class Evidence:
    """What a reply is checked against."""

    scope: Scope
    marks: tuple[str, ...] = ()  # those of `forecast`, `advice` and `world` that the question invites
    findings: Sequence[Finding] | None = None  # for an ECG, all that a report may say of it
    other_labels: Sequence[str] = ()  # the classes that the record does not have


@dataclass(frozen=True)
class Verdict:
    """The result of checking a reply.

    `fault` is the reason under which a rejection is counted, and `problems` are what a repair must correct.
    """

    fault: str | None = None
    problems: tuple[str, ...] = ()
    text: str = ""  # the accepted answer, with the marks of `cite`
    checked: int = 0  # citations that are true
    unverifiable: int = 0  # citations that hold a figure under one of the allowed marks


def check_reply(reply: str, evidence: Evidence) -> Verdict:
    """Finds all of a reply's problems at once, so that one repair can correct them."""
    reply = without_thoughts(reply)
    if len(reply) > MAX_CHARACTERS or reply.count("{") > MAX_CITATIONS:
        return Verdict("garbled")
    try:
        text, citations = strip_marks(reply)
    except ExpressionError as error:
        return Verdict("malformed citation", (f"{error}.",))
    names = _names(evidence.scope)
    problems: list[tuple[str, str]] = []
    if form := fault_of_form(text, " ".join(names)):
        if form[1] is None:
            return Verdict(form[0])
        problems.append((form[0], form[1]))

    checked = unverifiable = 0
    for literal, expression, start, _ in citations:
        mark = f"{{{literal}|{expression}}}"
        if expression not in UNCHECKED:
            result = check(literal, expression, evidence.scope, text[:start])
            checked += result.verdict is True
            if result.verdict is False:
                fault = "malformed citation" if result.value is None else "false citation"
                problems.append((fault, f"{mark}: {result.reason}."))
            elif cancels_out(expression.removeprefix("~")):
                problems.append(("malformed citation", f"{mark}: the series cancels out, so it backs nothing."))
            elif result.verdict is None and (broader := _refuted_broader_claim(expression, evidence.scope)):
                problems.append(("false citation", f"{mark}: it is unclear, and {broader} is false."))
        elif find_figures(_without(names, literal)):  # other words need no mark, so a mark on them does no harm
            unverifiable += 1
            if expression not in evidence.marks:
                problem = f"{mark}: `{expression}` may not back a figure here. Give an expression, or leave it out."
                problems.append(("unverifiable figure", problem))
    problems += _uncited_figures(text, citations, names)
    problems += _wrong_labels(text, evidence.other_labels)
    if evidence.findings is not None:
        problems += [
            ("wrong diagnosis", one) for one in misreported(text, citations, evidence.findings, evidence.scope)
        ]
    if problems:
        return Verdict(problems[0][0], tuple(problem for _, problem in problems))
    return Verdict(None, (), _marked(text, citations), checked, unverifiable)


def _refuted_broader_claim(expression: str, scope: Scope) -> str | None:
    """A teacher that was told `not cycle(x)` may claim `cycle(x, 24)` only if that is plainly true."""
    narrowed = _NARROWED.fullmatch(expression)
    broader = narrowed and f"{narrowed[1]}({narrowed[2]})"
    return broader if broader and scope.evaluate(broader) is False else None


def _names(scope: Scope) -> list[str]:
    """A series' name or unit may hold digits, as "sensor 3" does, and still states no figure."""
    names = {name for signal in scope.signals for name in (signal.name, signal.unit) if name}
    return sorted((name for name in names if re.search(r"[^\W\d]", name)), key=len, reverse=True)


def _without(names: Sequence[str], text: str) -> str:
    for name in names:
        if find_figures(name):
            text = re.sub(rf"(?i)(?<![\w.,]){re.escape(name)}(?![.,]?\w)", lambda found: " " * len(found[0]), text)
    return text


def _uncited_figures(text: str, citations: Sequence[Citation], names: Sequence[str]) -> Iterator[tuple[str, str]]:
    covered = bytearray(len(text))
    for start, stop in [*((one.start, one.stop) for one in citations), *_list_numbers(text)]:
        covered[start:stop] = b"\1" * (stop - start)
    # The whole text is read, so that "{5|at(x,0)} million" is one figure, of which a part is not cited.
    for start, stop in find_figures(_without(names, text)):
        outside = "".join(text[index] for index in range(start, stop) if not covered[index])
        if outside.strip("$€£+ "):
            context = text[max(start - _CONTEXT, 0) : stop + _CONTEXT]
            yield "uncited figure", f'"{text[start:stop]}" in "{context}" is not inside a citation.'


def _list_numbers(text: str) -> Iterator[tuple[int, int]]:
    """Only numbers that count up from 1, so that a line cannot begin with a figure in disguise."""
    following = {1}
    for found in _LIST_NUMBER.finditer(text):
        if int(found[1]) in following:
            following.add(int(found[1]) + 1)
            yield found.span(1)


def _wrong_labels(text: str, other_labels: Sequence[str]) -> Iterator[tuple[str, str]]:
    for label in other_labels:
        if re.search(rf"(?i)(?<!\w){re.escape(label)}(?!\w)", text):
            yield "wrong label", f'"{label}" is the name of another class. Do not use that word.'


def _marked(text: str, citations: Sequence[Citation]) -> str:
    pieces, done = [], 0
    for literal, expression, start, stop in citations:
        pieces += [text[done:start], cite(literal, expression)]
        done = stop
    return "".join([*pieces, text[done:]])
