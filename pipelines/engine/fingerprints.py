"""Cache keys that change whenever a result could, but not when a comment or unrelated code does."""

import ast
import dataclasses
import hashlib
import json
import re
import sys
import uuid
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from tsllm.pipelines.recipe import Part
from tsllm.schemas.plugins import plugin_modules

_DATA = (".jinja", ".yaml")
_BUILDING = ("schemas", "analysis", "templates", "sources", "pipelines")
# Rows do not depend on these, or what they select stands for them.
_NOT_IN_ROWS = {"licence", "citation", "terms", "domain", "include", "exclude", "templates"}


def fingerprint(*content: Any) -> str:
    """Returns a short hash of JSON values and dataclasses."""
    text = json.dumps(content, default=dataclasses.asdict, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def source_fingerprint(part: Part) -> str:
    """Hashes the code of a part's source, and those of its options that affect rows."""
    options = part.source.model_dump(mode="json", exclude={*_NOT_IN_ROWS, *part.source.path_options})
    return fingerprint(_code_of(type(part.source)), part.source_kind, options)


def task_fingerprint(part: Part) -> str:
    """Hashes the code, built-in templates and options of a part's task, with the seed and the token limit."""
    options = part.task.model_dump(mode="json", exclude=_NOT_IN_ROWS)
    code = _code_of(type(part.task), part.task.plugins())
    return fingerprint(code, part.task_kind, options, part.seed, part.max_tokens)


def code_fingerprint(*modules: str, alone: Iterable[str] = ()) -> str:
    """Hashes modules of `tsllm.pipelines` with all of tsllm that they import.

    Modules in `alone` are hashed without their imports.
    """
    lone = [file for module in alone for file in _own_files(f"tsllm.pipelines.{module}")]
    return _hash_code([*_imported_by(f"tsllm.pipelines.{module}" for module in modules), *lone])


def package_fingerprint(name: str) -> str:
    """Hashes all modules of one of tsllm's packages, such as `model`, without those that they import."""
    return _hash_code(_below(_package(name), (".py",)))


def installed_code() -> str:
    """Hashes the text of all modules that a build can run, which is quicker than finding those that it does run."""
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in _building_files())).hexdigest()


@cache
def _building_files() -> list[Path]:
    return [file for name in _BUILDING for file in _below(_package(name), (".py",))]


def _code_of(kind: type, plugins: Iterable[str] = ()) -> list[str]:
    """The code itself, not a version number, so that an edited checkout or plug-in cannot leave stale shards."""
    outside = sorted({*plugin_modules([kind]), *plugins, *(["__main__"] if kind.__module__ == "__main__" else [])})
    files = [_files_of(module) for module in outside]
    if not all(files):
        return [uuid.uuid4().hex]  # a notebook's code cannot be read, so nothing that it made is taken to be current
    theirs = [file for own in files for file in own]
    used = [name for file in theirs if file.suffix == ".py" for name in _parsed(file).imports]
    ours = _imported_by([*used, *(base.__module__ for base in kind.__mro__)])
    return [_hash_code(theirs), _hash_code([*ours, *_templates_of(tuple(ours))])]


def _hash_code(files: Iterable[Path]) -> str:
    # A checkout may change the line ends.
    texts = (
        _parsed(file).code if file.suffix == ".py" else file.read_bytes().replace(b"\r\n", b"\n") for file in files
    )
    return hashlib.sha256(b"\0".join(texts)).hexdigest()


def _files_of(module: str) -> list[Path]:
    """The code and templates of a plug-in. A lone module's phrases may lie beside it, under its name."""
    loaded = sys.modules.get(module) or import_module(module)
    if folders := getattr(loaded, "__path__", []):
        return [file for folder in folders for file in _below(Path(folder), (".py", *_DATA))]
    file = Path(getattr(loaded, "__file__", None) or "")
    return [own for own in (file, *map(file.with_suffix, _DATA)) if own.is_file()] if file.is_file() else []


def _below(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    files = (file for file in sorted(folder.rglob("*")) if file.suffix in suffixes)
    return [file for file in files if "/." not in f"/{file.relative_to(folder).as_posix()}"]


@cache
def _templates_of(modules: tuple[Path, ...]) -> list[Path]:
    """Those named after a task's module count for code that imports or names it, and the rest for every task."""
    tasks, templates = _package("pipelines") / "tasks", _package("templates")
    code = [file for file in modules if file.is_relative_to(tasks)]
    own = {Path(file.relative_to(tasks).parts[0]).stem for file in code}
    own.update(name for file in code for name in re.findall(r'"(\w+)[./"]', file.read_text("utf-8")))
    others = {entry.stem for entry in tasks.iterdir()} - own
    files = _below(templates, _DATA) if own else []
    return [file for file in files if Path(file.relative_to(templates).parts[0]).stem not in others]


def _imported_by(modules: Iterable[str]) -> list[Path]:
    found: set[Path] = set()
    waiting = [file for module in modules for file in _own_files(module)]
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            parsed = _parsed(file)
            waiting += [file for module in parsed.imports for file in _own_files(module)]
            if "pkgutil" in parsed.imports:  # it finds modules below it by itself
                waiting += _below(file.parent, (".py",))
    return sorted(found, key=lambda file: file.parts[::-1])


@cache
def _own_files(module: str) -> list[Path]:
    """None for a name that is no module of tsllm."""
    top, _, rest = module.partition(".")
    if top != "tsllm" or not rest or "*" in rest:
        return []
    package, *steps = rest.split(".")
    place = _package(package).joinpath(*steps)
    return [file for file in (place / "__init__.py", place.with_suffix(".py")) if file.is_file()]


@cache
def _package(name: str) -> Path:
    return Path(next(iter(import_module(f"tsllm.{name}").__path__)))


class _Module(NamedTuple):
    code: bytes  # a hash of the syntax tree, without docstrings
    imports: list[str]  # each may be a module, or a name in one


def _parsed(file: Path) -> _Module:
    return _parse(file.read_bytes())


@cache
def _parse(source: bytes) -> _Module:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a stray file in a plug-in's folder
        return _Module(source, [])
    imports: list[str] = []
    waiting: list[Any] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [f"{node.module}{end}" for end in ("", *(f".{alias.name}" for alias in node.names))]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            waiting += getattr(node, block, ())
    return _Module(hashlib.sha256(ast.dump(tree).encode()).digest(), imports)
