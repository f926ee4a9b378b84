"""Jinja files that hold several wordings of one prompt."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib import resources
from typing import Any

import jinja2
import jinja2.meta

from tsllm.schemas.errors import UserError, suggest
from tsllm.templates.sandbox import LimitedSandbox, MissingField, Sandbox

# Lone surrogates cannot occur in decoded text, so nothing that a user wrote can pass for a series.
_SERIES_MARK = "\ud800"
_HEADING = re.compile(r"^\{#\s*wording:\s*([\w-]+)\s*#\}[ \t]*$", re.MULTILINE)


@cache
def series_mark(index: int) -> str:
    """The value of a field that stands for the example's series `index`."""
    return f"{_SERIES_MARK}{index}{_SERIES_MARK}"


_PLAIN, _LIMITED = Sandbox(), LimitedSandbox()


@lru_cache(maxsize=4096)
def _compile(source: str, sandbox: Sandbox) -> jinja2.Template:
    return sandbox.from_string(sandbox.parse(source))


@lru_cache(maxsize=4096)
def _fields_in(source: str, sandbox: Sandbox) -> set[str]:
    return jinja2.meta.find_undeclared_variables(sandbox.parse(source))


@dataclass(frozen=True, slots=True)
class Wording:
    """One of a template's alternative prompts.

    It holds the Jinja source rather than the compiled template, which could not be sent to a worker.
    """

    file: str
    name: str
    source: str
    builtin: bool = False

    def __str__(self) -> str:
        return f"template {self.file}, wording {self.name!r}"

    def check(self, fields: Collection[str]) -> None:
        """Finds unknown fields before a build starts, also in branches that few records reach."""
        try:
            used = _fields_in(self.source, _PLAIN if self.builtin else _LIMITED)
            if not self.builtin:
                _compile(self.source, _LIMITED)
        except jinja2.TemplateSyntaxError as error:
            raise UserError(f"{self}, line {error.lineno}: {error.message}") from error
        except (RecursionError, SyntaxError) as error:  # Jinja compiles to Python, and has its limits
            raise UserError(f"{self} is nested too deeply. Use at most 20 levels of loops or brackets.") from error
        except ValueError as error:
            raise UserError(f"{self}: {error!s:.200}.") from error
        if unknown := sorted(used - set(fields)):
            raise UserError(f"{self}: unknown field {unknown[0]!r}. {suggest(unknown[0], fields)}")

    def render(self, fields: dict[str, Any], series: int) -> list[str | int]:
        """The parts of a prompt that shows each of the example's first `series` series once."""
        try:
            parts: list[Any] = self._fill(fields).strip().split(_SERIES_MARK)
            parts[1::2] = shown = list(map(int, parts[1::2]))
        except Exception as error:  # a template can call methods, which can raise anything
            reason = str(error).replace("dict object", "a field").rstrip(".") or type(error).__name__
            raise UserError(f"{self}: {reason:.300}.") from error
        if sorted(shown) != list(range(series)):
            raise UserError(f"{self} must print each `signal` once, but prints {len(shown)} for {series} series.")
        return [part for part in parts if part != ""] if "" in parts else parts

    def _fill(self, fields: dict[str, Any]) -> str:
        if self.builtin:
            try:
                return _PLAIN.fill(_compile(self.source, _PLAIN), fields)
            except MissingField:
                pass  # the other sandbox fails too, and can name the field
        return _LIMITED.fill(_compile(self.source, _LIMITED), fields)


def parse_wordings(text: str, file: str) -> tuple[Wording, ...]:
    """Splits a file at its `{# wording: NAME #}` lines. Text above the first, such as macros, is shared."""
    text = "\n".join(line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text))
    if not text.strip():
        raise UserError(f"template {file} is empty.")
    headings = list(_HEADING.finditer(text))
    if not headings:
        return (Wording(file, "default", text),)
    shared = text[: headings[0].start()]
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    return tuple(
        # The comment keeps the line numbers in error messages true.
        Wording(file, heading[1], shared + _blank_lines(text[len(shared) : heading.end()]) + text[heading.end() : end])
        for heading, end in zip(headings, ends, strict=True)
    )


def _blank_lines(text: str) -> str:
    return "{#" + "\n" * text.count("\n") + "#}"


@lru_cache
def builtin_wordings(name: str) -> Sequence[Wording]:
    """The wordings in `templates/<name>.jinja`."""
    file = f"{name}.jinja"
    resource = resources.files("tsllm.templates") / file
    if not resource.is_file():
        raise UserError(f"there is no built-in template {file}. Give the task `templates`.")
    return tuple(replace(one, builtin=True) for one in parse_wordings(resource.read_text(encoding="utf-8"), file))


def builtin_wording(prompt: str, name: str | None = None) -> Wording:
    """Returns the built-in wording of that name, or by default the prompt's first one."""
    known = {one.name: one for one in builtin_wordings(prompt)}
    if name is not None and name not in known:
        raise UserError(f"there is no {prompt} wording {name!r}. {suggest(name, known)}")
    return known[name or next(iter(known))]
