"""Jinja environments, and the limits that stop a user's template from running without end."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

# For one rendering. They count work and not time, so a template passes or fails alike on every machine.
MAX_STEPS = 250_000
MAX_CHARACTERS = 10_000_000
MAX_CALL_DEPTH = 50
MAX_DIGITS = 1000

_USAGE = "usage of this rendering"  # no template can spell this name
# The result of these filters and methods can be as large as the product of their arguments' sizes.
_MULTIPLYING = {
    *("batch", "center", "expandtabs", "indent", "join", "ljust", "replace", "rjust", "round", "slice"),
    *("to_bytes", "tojson", "translate", "wordwrap", "zfill"),
}
_WIDE_FORMAT = re.compile(r"(%[-+ #.\d]{0,8}|\{[^{}:]{0,80}:[^{}]{0,8})\d{7}")
_ACCEPT_NONE = {"d", "default", "float", "int", "tojson"}


class MissingField(jinja2.TemplateRuntimeError):
    """Raised if a template prints a field whose value is None."""


def _refuse_none(value: Any, name: str = "a field") -> Any:
    if value is None:
        raise MissingField(f"it prints {name}, which this record lacks. Guard it with {{% if %}}")
    return value


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment of the built-in templates, which need no limits and are rendered for every example."""

    def __init__(self) -> None:
        super().__init__(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_refuse_none)
        # The same recipe gives the same rows, so nothing random is on offer.
        del self.filters["random"], self.globals["lipsum"]

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja would try an attribute before a key, at the price of an exception."""
        return obj[attribute] if type(obj) is dict and attribute in obj else super().getattr(obj, attribute)

    def fill(self, template: jinja2.Template, fields: dict[str, Any]) -> str:
        """Jinja's low-level call. `Template.render` spends longer on copies of the fields than on a short prompt."""
        return "".join(template.root_render_func(Context(self, self.globals | fields, None, template.blocks)))


class LimitedSandbox(Sandbox):
    """The environment of users' templates. It counts every value that a template makes, and names a missing field."""

    intercepted_binops = frozenset(["*", "**", "%"])

    def __init__(self) -> None:
        super().__init__()
        for name in (_MULTIPLYING | {"format"}) & self.filters.keys():
            self.filters[name] = _checked_filter(name, self.filters[name])
        self.filters |= {"_count": _count, "_require": _refuse_none}

    def parse(self, source: str, name: str | None = None, filename: str | None = None) -> nodes.Template:
        tree: nodes.Template = _AddChecks().visit(super().parse(source, name, filename))
        tree.set_environment(self)
        return tree

    def fill(self, template: jinja2.Template, fields: dict[str, Any]) -> str:
        return super().fill(template, fields | {_USAGE: _Usage()})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            if isinstance(left, int) and isinstance(right, int) and abs(left) > 1:
                _require_within(right * math.log10(abs(left)), MAX_DIGITS, "digits in a number")
        elif isinstance(left, Sized) or isinstance(right, Sized):
            _check_arguments("format" if operator == "%" else operator, [left, right])
        return super().call_binop(context, operator, left, right)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps `str.format`
        if isinstance(owner := getattr(method, "__self__", None), str | bytes | int):
            _check_arguments(method.__name__, [owner, *args, *kwargs.values()])
        usage = context.parent[_USAGE]
        usage.depth += 1
        _require_within(usage.depth, MAX_CALL_DEPTH, "nested calls")
        try:
            return super().call(context, function, *args, **kwargs)
        finally:
            usage.depth -= 1


@dataclass(slots=True)
class _Usage:
    steps: int = 0
    characters: int = 0
    depth: int = 0

    def add(self, value: Any) -> None:
        """Each value is a step, and so is each item inside it."""
        self.steps += len(value) if isinstance(value, range) else 1
        _require_within(self.steps, MAX_STEPS, "steps")
        if isinstance(value, str | bytes):
            self.characters += len(value)
            _require_within(self.characters, MAX_CHARACTERS, "characters")
        elif isinstance(value, int):
            _require_within(value.bit_length() * math.log10(2), MAX_DIGITS, "digits in a number")
        elif isinstance(value, list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self.add(item)


def _require_within(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise SecurityError(f"it needs more than {limit:,} {what}, which is the limit for one prompt")


@jinja2.pass_context
def _count(context: Context, value: Any, is_loop: bool = False) -> Any:
    usage = context.parent[_USAGE]
    if isinstance(value, Iterator) and not isinstance(value, Sized):
        items = list(islice(value, MAX_STEPS + 1))
        usage.add(items)
        return iter(items)
    usage.add(range(len(value)) if is_loop and isinstance(value, Sized) else value)
    return value


def _check_arguments(name: str, arguments: list[Any]) -> None:
    """Refuses an operation before it runs, if its result alone could fill the memory."""
    if name in ("format", "format_map") and isinstance(arguments[0], str) and _WIDE_FORMAT.search(arguments[0]):
        raise SecurityError("it formats a value to a width of 1,000,000 or more, which is past the limit")
    if name == "*" or name in _MULTIPLYING:
        # The factor allows for a product that overstates the result, as that of `replace` does.
        _require_within(math.prod(map(_size, arguments)) // 10, MAX_CHARACTERS, "characters")


def _size(value: Any) -> int:
    if isinstance(value, int):
        return max(abs(value), 1)
    return max(len(value), 1) if isinstance(value, str | bytes | list | tuple | range | Mapping) else 1


def _checked_filter(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def checked(*args: Any, **kwargs: Any) -> Any:
        _check_arguments(name, [*(args[1:] if name == "round" else args), *kwargs.values()])
        return original(*args, **kwargs)

    return checked


class _AddChecks(NodeTransformer):
    """Sends what a template makes, loops over or prints through `_count`, and what it prints through `_require`."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, nodes.Output | nodes.Concat):
            node.nodes = [_filtered(self._required(child), "_count") for child in node.nodes]
            return node
        if isinstance(node, nodes.CallBlock):  # whose `call` must stay a call
            node.body = [self.visit(child) for child in node.body]
            super().generic_visit(node.call)
            return node
        name = _field_name(node.node) if isinstance(node, nodes.Filter) and node.name not in _ACCEPT_NONE else None
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered(node.iter, "_count", True)
        if name and isinstance(node, nodes.Filter) and node.node:
            node.node = _filtered(node.node, "_require", f"`{name}`")
        makes_value = nodes.Add | nodes.Call | nodes.Dict | nodes.Filter | nodes.List | nodes.Mod | nodes.Mul
        if isinstance(node, makes_value) or (isinstance(node, nodes.Tuple) and node.ctx == "load"):
            return _filtered(node, "_count")
        return node

    def _required(self, node: nodes.Expr) -> nodes.Expr:
        name = _field_name(node)
        return _filtered(self.visit(node), "_require", f"`{name}`" if name else f"a field on line {node.lineno}")


def _filtered(node: nodes.Node, name: str, *constants: Any) -> nodes.Filter:
    return nodes.Filter(node, name, [nodes.Const(value) for value in constants], [], None, None, lineno=node.lineno)


def _field_name(node: nodes.Node | None) -> str | None:
    """Such as `channel.unit`. None for an expression that is not a plain field."""
    if isinstance(node, nodes.Name):
        return node.name
    if isinstance(node, nodes.Getattr) and (owner := _field_name(node.node)):
        return f"{owner}.{node.attr}"
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const) and (owner := _field_name(node.node)):
        return f"{owner}[{node.arg.value!r}]"
    return None
