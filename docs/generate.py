"""Writes docs/reference/options.md and python.md from the code's field descriptions and docstrings: `make docs`."""

import inspect
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from tsllm.evaluation.ablation.settings import AblationSettings
from tsllm.evaluation.benchmarks import BENCHMARKS, Benchmark, benchmark_class
from tsllm.model.training.preset import Preset
from tsllm.pipelines.recipe import RecipeSettings
from tsllm.pipelines.tasks import TASKS, task_class
from tsllm.pipelines.teachers.options import Teacher
from tsllm.sources import SOURCES, source_class

FOLDER = Path(__file__).parent / "reference"
MISSING = "NOT DESCRIBED"
FEWEST_TO_SHARE = 3  # an option of fewer kinds is repeated under each
NOTICE = "<!-- Written by `make docs`. Edit the code instead. -->"

# The names of each module to show. None stands for its `__all__`.
MODULES: dict[str, list[str] | None] = {
    "tsllm.sources": ["read", "load", "catalogue"],
    "tsllm.pipelines": None,
    "tsllm.pipelines.transforms": ["ReadRecords", "MakeExamples", "WriteShards"],
    "tsllm.pipelines.recipe": ["load_recipe"],
    "tsllm.schemas.shards": ["read_shard"],
    "tsllm.analysis": ["parse", "check_example"],
    "tsllm.model": None,
    "tsllm.evaluation": None,
}
CLASSES_WITH_METHODS = {"TsLLM", "Map4ts", "Forecasts", "Backtest"}


def summary(documented: Any) -> str:
    """The first paragraph of an object's own docstring, on one line."""
    text = inspect.cleandoc(documented.__doc__ or MISSING)
    if text.startswith(f"{documented.__name__}("):  # a dataclass without a docstring gets its signature
        return MISSING
    return " ".join(text.split("\n\n")[0].split())


def _types_in(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _types_in(argument)


def _default(field: FieldInfo) -> str:
    """The default in brackets, or nothing where it is empty or has options of its own."""
    if field.is_required():
        # A validator may fill it in, in which case the description gives the default.
        return "" if "default" in (field.description or "") else " (required)"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel) or value in (None, "", (), [], {}):
        return ""
    return " (`" + json.dumps(value).replace('"', "") + "`)"


def _description(field: FieldInfo) -> str:
    """Ends with the allowed values, unless it names them itself."""
    text = field.description or MISSING
    literals = [kind for kind in _types_in(field.annotation) if get_origin(kind) is Literal]
    choices = [str(choice) for literal in literals for choice in get_args(literal)]
    unnamed = [choice for choice in choices if not re.search(rf"\b{re.escape(choice)}\b", text + _default(field))]
    if unnamed:
        text += " Values: " + ", ".join(f"`{choice}`" for choice in choices) + "."
    return text


def option_lines(name: str, field: FieldInfo, shown: set[type], depth: int = 0) -> list[str]:
    """An option's bullet, followed by its nested options unless their class is in `shown`."""
    lines = [f"{'  ' * depth}- `{name}`{_default(field)}: {_description(field)}"]
    for nested in _types_in(field.annotation):
        if inspect.isclass(nested) and issubclass(nested, BaseModel) and nested not in shown:
            shown.add(nested)
            for key, inner in nested.model_fields.items():
                lines += option_lines(key, inner, shown, depth + 1)
    return lines


def settings_section(title: str, settings: type[BaseModel], shown: set[type]) -> list[str]:
    """The options of one file format, such as a recipe. Nested classes are added to `shown`."""
    lines = [line for name, field in settings.model_fields.items() for line in option_lines(name, field, shown)]
    return [f"## {title}", "\n".join(lines)]


def _users(noun: str, kinds: tuple[str, ...], every: list[str]) -> str:
    others = [kind for kind in every if kind not in kinds]
    if not others:
        return f"Every {noun} takes:"
    if len(others) < len(kinds) / 2:
        return f"Every {noun} except {', '.join(f'`{kind}`' for kind in others)} takes:"
    return f"{', '.join(f'`{kind}`' for kind in kinds)} take:"


def kinds_section(
    noun: str, classes: Mapping[str, type[BaseModel]], hidden: frozenset[str] = frozenset()
) -> list[str]:
    """The options that several kinds share, once, and then each kind with the options that are its own."""
    kinds_by_option: dict[tuple[str, str], list[str]] = defaultdict(list)  # by the option's name and its text
    for kind, options in classes.items():
        for name, field in options.model_fields.items():
            if name not in hidden:
                kinds_by_option[name, "\n".join(option_lines(name, field, set()))].append(kind)

    shared: dict[tuple[str, ...], list[str]] = defaultdict(list)
    own: dict[str, list[str]] = defaultdict(list)
    also: dict[str, list[str]] = defaultdict(list)
    for (name, text), kinds in kinds_by_option.items():
        is_shared = len(kinds) >= FEWEST_TO_SHARE
        if is_shared:
            shared[tuple(kinds)].append(text)
        for kind in kinds:
            if not is_shared:
                own[kind].append(text)
            elif len(kinds) < len(classes) / 2:
                also[kind].append(f"`{name}`")

    blocks = [f"## {noun.capitalize()}s"]
    for group in sorted(shared, key=len, reverse=True):
        blocks += [_users(noun, group, list(classes)), "\n".join(shared[group])]
    for kind in classes:
        if own[kind]:
            reminder = [f"- Also {', '.join(also[kind])}, described above."] if also[kind] else []
            blocks += [f"### {noun.capitalize()} `{kind}`", "\n".join(own[kind] + reminder)]
    return blocks


def options_page() -> str:
    shown: set[type] = set()
    blocks = [
        "# Options",
        NOTICE,
        "Defaults are in brackets. A range is one number or `[least, most]`, and a count can be written like `50k`."
        " Shared options are listed once, at the top of their section. For a command's flags, run it with `--help`.",
        *settings_section("Recipe", RecipeSettings, shown),
        *kinds_section("source", {kind: source_class(kind) for kind in SOURCES}),
        *kinds_section("task", {kind: task_class(kind) for kind in TASKS}),
        *settings_section("Teacher", Teacher, shown),
        *settings_section("Preset", Preset, shown),
        *kinds_section(
            "benchmark", {name: benchmark_class(name) for name in BENCHMARKS}, frozenset(Benchmark.model_fields)
        ),
        *settings_section("Ablation", AblationSettings, shown),
    ]
    return "\n\n".join(blocks) + "\n"


def _signature(function: Any) -> str:
    """The parameters and their defaults, without types."""
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return str(inspect.Signature(parameters))


def _entry(name: str, value: Any) -> list[str]:
    if not inspect.isclass(value):
        return [f"- `{name}{_signature(value)}`: {summary(value)}"]
    is_made_by_users = "__init__" in vars(value) and not hasattr(value, "__dataclass_fields__")
    parameters = _signature(value.__init__) if is_made_by_users and name not in CLASSES_WITH_METHODS else ""
    lines = [f"- `{name}{parameters}`: {summary(value)}"]
    if name in CLASSES_WITH_METHODS:
        for key in vars(value):
            if not key.startswith("_") and inspect.isroutine(method := getattr(value, key)) and callable(method):
                lines.append(f"  - `{key}{_signature(method)}`: {summary(method)}")
    return lines


def python_page() -> str:
    blocks = [
        "# Python calls",
        NOTICE,
        "`help()` gives each call's types and details. Bad input raises `tsllm.schemas.errors.UserError`.",
    ]
    for module_name, names in MODULES.items():
        module = import_module(module_name)
        values = {name: getattr(module, name) for name in names or module.__all__}
        lines = [line for name, value in values.items() if callable(value) for line in _entry(name, value)]
        blocks += [f"## {module_name}", "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def pages() -> dict[Path, str]:
    return {FOLDER / "options.md": options_page(), FOLDER / "python.md": python_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
        print(f"{path.name}: {len(text.split()):,} words, {text.count(MISSING)} entries without a description")
