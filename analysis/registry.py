"""The functions that expressions may call, and how their arguments are checked."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from tsllm.analysis.errors import ExpressionError, Undefined
from tsllm.analysis.inputs import Inputs
from tsllm.analysis.values import Signal, Step, Verdict

F = TypeVar("F", bound=Callable[..., Any])
Statistic = Callable[[Signal], float]  # an argument such as the `mean` in `each(x, "D", mean)`

_NOUNS = {
    Signal: "a series",
    Step: "a step, such as argmax(x)",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    bool: "a condition",
    NoneType: "None",
}
_FIRST_GROUPS = ("statistics", "selection", "time", "gaps", "trend", "cycles", "events", "relations")


@dataclass(frozen=True)
class Parameter:
    """One parameter of a function of the expression language, with the types that it accepts."""

    name: str
    kinds: tuple[Any, ...]  # types, and the strings of a Literal
    optional: bool

    def convert(self, value: Any, function: str) -> Any:
        """Numbers convert where nothing is lost. A bool is no number."""
        kinds = self.kinds
        if isinstance(value, Signal) and not value.n and function not in ("count", "length"):
            raise Undefined("the selection has no values")
        if type(value) in kinds or Any in kinds or Statistic in kinds:
            return value
        if isinstance(value, str):
            if value in kinds:
                return value
        elif isinstance(value, int | float) and not isinstance(value, bool):
            if float in kinds:
                return value
            if int in kinds and value == int(value) and abs(value) < 1e15:
                return int(value)
        wanted = " or ".join(f'"{kind}"' if isinstance(kind, str) else _NOUNS[kind] for kind in kinds)
        raise ExpressionError(f"the argument `{self.name}` of {function}() must be {wanted}")

    @property
    def shown(self) -> str:
        words = [f'"{kind}"' for kind in self.kinds if isinstance(kind, str)]
        return " | ".join(words if len(words) == len(self.kinds) - (NoneType in self.kinds) else [self.name, *words])


@dataclass(frozen=True)
class Function:
    """A function of the expression language. Its annotations define its parameters."""

    name: str
    group: str
    call: Callable[..., Any]

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.call)

    @cached_property
    def takes_scope(self) -> bool:
        """A parameter of type Scope comes first, and expressions leave it out."""
        return any(isinstance(hint, type) and issubclass(hint, Inputs) for hint in self._hints.values())

    @cached_property
    def _declared(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.call).parameters.values())[self.takes_scope :]

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [
            Parameter(one.name, _kinds(self._hints[one.name]), one.default is not one.empty or self._is_rest(one))
            for one in self._declared
        ]

    @cached_property
    def variadic(self) -> bool:
        return any(map(self._is_rest, self._declared))

    @staticmethod
    def _is_rest(parameter: inspect.Parameter) -> bool:
        return parameter.kind is parameter.VAR_POSITIONAL

    @property
    def is_predicate(self) -> bool:
        return self._hints.get("return") in (Verdict, bool)

    @property
    def signature(self) -> str:
        shown = [f"[{one.shown}]" if one.optional else one.shown for one in self.parameters]
        if self.variadic:
            shown[-1] = "..."
        return f"{self.name}({', '.join(shown)})"

    def parameters_for(self, count: int) -> list[Parameter]:
        """One for each of `count` arguments."""
        parameters = self.parameters
        if count < sum(not one.optional for one in parameters) or (count > len(parameters) and not self.variadic):
            raise ExpressionError(f"wrong number of arguments: write {self.signature}")
        return (parameters + parameters[-1:] * count)[:count]


def _kinds(hint: Any) -> tuple[Any, ...]:
    if get_origin(hint) in (Union, UnionType):
        return tuple(kind for member in get_args(hint) for kind in _kinds(member))
    return get_args(hint) if get_origin(hint) is Literal else (hint,)


_FUNCTIONS: dict[str, Function] = {}


def function(group: str, name: str | None = None) -> Callable[[F], F]:
    """Lets expressions call a function. Its annotations check the arguments, and its docstring is its reference."""

    def register(call: F) -> F:
        entry = Function(name or call.__name__, group, call)
        if (old := _FUNCTIONS.get(entry.name)) and old.call.__module__ != call.__module__:
            raise ValueError(f"{old.call.__module__} already defines the function {entry.name!r}")
        _FUNCTIONS[entry.name] = entry
        return call

    return register


@cache
def functions() -> dict[str, Function]:
    """Those of every module in `tsllm.analysis.functions`, and any that a plug-in has registered."""
    package = importlib.import_module("tsllm.analysis.functions")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return _FUNCTIONS


def reference(groups: Iterable[str] | None = None) -> str:
    """A Markdown list of the functions in `groups`, or of all. The order of imports does not change it."""
    known = functions().values()
    if groups is None:
        groups = [*_FIRST_GROUPS, *sorted({entry.group for entry in known} - set(_FIRST_GROUPS))]
    sections = []
    for group in groups:
        members = sorted((entry for entry in known if entry.group == group), key=lambda entry: entry.call.__module__)
        lines = [f"- `{entry.signature}`: {_summary(entry)}" for entry in members]
        sections.append("\n".join([f"### {group.capitalize()}", "", *lines]))
    return "\n\n".join(sections)


def _summary(entry: Function) -> str:
    return " ".join((inspect.getdoc(entry.call) or "").partition("\n\n")[0].split())
