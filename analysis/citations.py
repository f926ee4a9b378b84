"""Ties the words that state a fact to the expression that backs it."""

import re
from typing import Any, NamedTuple

from tsllm.analysis.errors import ExpressionError
from tsllm.analysis.expressions import parse
from tsllm.analysis.formatting import format_value
from tsllm.analysis.literals import agrees, contradicts_sign, misnames_cycle, unbacked_figure
from tsllm.analysis.scope import Scope
from tsllm.analysis.values import Step, Verdict
from tsllm.schemas.errors import excerpt
from tsllm.schemas.example import Example, Message

UNCHECKED = ("forecast", "advice", "world")  # in place of an expression, for what no series can back
MAX_LITERAL = 1_000

# Computed text is marked with noncharacters, which Unicode reserves for such use, so users' braces stay text.
_OPEN, _BAR, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_HIDDEN = re.compile(f"{_OPEN}([^{_OPEN}-{_CLOSE}]*){_BAR}([^{_OPEN}-{_CLOSE}]*){_CLOSE}")
_BRACES = re.compile(r"\{([^{}|]*)\|([^{}]*)\}")


class Citation(NamedTuple):
    """Some words of an answer, their position, and the expression that backs them."""

    literal: str
    expression: str
    start: int  # in the text without marks
    stop: int

    def to_json(self, message: int, part: int = 0) -> dict[str, Any]:
        """An entry of `meta["citations"]`."""
        return {"text": self.literal, "expression": self.expression, "at": [message, part, self.start, self.stop]}


class Check(NamedTuple):
    """The result of comparing a citation's words with the value of its expression."""

    verdict: Verdict  # None for an unclear condition, and for a mark in UNCHECKED
    value: Any  # None too where the expression has none
    reason: str  # the true value, or what is wrong with the expression


def cite(literal: object, expression: str) -> str:
    """Marks computed text. `record_citations` or `uncited` takes the marks out again."""
    return f"{_OPEN}{literal}{_BAR}{expression}{_CLOSE}"


def uncited(text: str) -> str:
    """Removes the marks that `cite` added, and keeps their words."""
    return _HIDDEN.sub(r"\1", text)


def with_braces(text: str) -> str:
    """Computed text with its citations as a teacher writes them: `{8,678|mean(x)}`."""
    return _HIDDEN.sub(r"{\1|\2}", text)


def _split(text: str, marks: re.Pattern[str]) -> tuple[str, list[Citation]]:
    pieces = marks.split(text)  # text, literal, expression, text, ...
    citations, offset = [], 0
    for index in range(1, len(pieces), 3):
        offset += len(pieces[index - 1])
        citations.append(Citation(pieces[index], pieces[index + 1].strip(), offset, offset + len(pieces[index])))
        offset += len(pieces[index])
    del pieces[2::3]
    return "".join(pieces), citations


def split_citations(text: str) -> tuple[str, list[Citation]]:
    """Computed text without the marks of `cite`, and its citations."""
    return _split(text, _HIDDEN)


def strip_marks(reply: str) -> tuple[str, list[Citation]]:
    """A teacher's reply without its `{literal|expression}` marks, and its citations. Any other brace is an error."""
    text, citations = _split(reply, _BRACES)
    if stray := re.search("[{}]", text):
        place = excerpt(text[max(stray.start() - 15, 0) : stray.start() + 25])
        raise ExpressionError(f"the brace in {place} is not part of a citation. Write {{words|expression}}, unnested")
    return text, citations


def record_citations(example: Example) -> Example:
    """Moves the marks of `cite` from the example's messages to `meta["citations"]`. It evaluates nothing."""
    for number, (role, parts) in enumerate(example.messages):
        plain = list(parts)
        for index, part in enumerate(parts):
            if isinstance(part, str) and _OPEN in part:
                plain[index], citations = split_citations(part)
                example.meta.setdefault("citations", []).extend(one.to_json(number, index) for one in citations)
                example.messages[number] = Message(role, plain)
    return example


def check(literal: str, expression: str, scope: Scope, before: str = "") -> Check:
    """Compares a citation's words with its expression, and never raises.

    `before` is the text that leads up to the words, which may give their sign, as "fell by" does.
    """
    expression = expression.strip()
    if expression in UNCHECKED:
        return Check(None, None, "it cannot be checked")
    loose, value = expression.startswith("~"), None
    try:
        if len(literal) > MAX_LITERAL:
            raise ExpressionError(f"the words of a citation may have at most {MAX_LITERAL:,} characters")
        parsed = parse(expression.removeprefix("~"))
        if not parsed.reads_data:
            raise ExpressionError("the expression must read the series")
        value = parsed.evaluate(scope)
        if misnames_cycle(literal, parsed, scope.signals):
            raise ExpressionError("the words name a cycle of another length than the one in the expression")
        if value is None or isinstance(value, bool):
            if figure := unbacked_figure(literal, parsed, scope.signals):
                raise ExpressionError(f"the condition does not test {excerpt(figure)}. Cite that figure on its own")
            return Check(value, value, f"it is {format_value(value)}")
        longest = max((signal.n for signal in scope.signals), default=0)
        reach = max(2, min(longest // 50, 500)) if loose and isinstance(value, Step) else 0
        verdict = agrees(literal, value, loose=loose, before=before, reach=reach)
        if isinstance(value, float) and contradicts_sign(literal, parsed.text, value, before):
            return Check(False, value, f"it is +{format_value(value)}, which is no fall")
        return Check(verdict, value, f"it is {format_value(value)}")
    except ExpressionError as error:
        return Check(False, value, str(error))


def check_example(example: Example) -> list[tuple[dict[str, Any], Check]]:
    """Recomputes each of an example's citations.

    It returns every entry of `meta["citations"]` with the result of checking it against the example's text and series.
    """
    entries = example.meta.get("citations") or ()
    scope = Scope.of(example) if entries else Scope([])
    return [(entry, _check_entry(entry, example, scope)) for entry in entries]


def _check_entry(entry: dict[str, Any], example: Example, scope: Scope) -> Check:
    try:
        message, part, start, stop = entry["at"]
        text, literal, expression = example.messages[message].parts[part], entry["text"], entry["expression"]
        if not isinstance(text, str) or text[start:stop] != literal:
            return Check(False, None, "the message does not have these words at that place")
    except (KeyError, IndexError, TypeError, ValueError):
        return Check(False, None, "the citation is malformed")
    return check(literal, str(expression), scope, text[:start])
