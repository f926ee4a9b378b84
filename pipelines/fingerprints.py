"""Names for work that change whenever its result could."""

import dataclasses
import hashlib
import json
import sys
import uuid
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from tsllm.pipelines.recipe import Part
from tsllm.schemas.plugins import plugin_modules

_OWN_PACKAGES = ("tsllm.schemas", "tsllm.analysis", "tsllm.sources", "tsllm.templates", "tsllm.pipelines")
# Rows do not depend on these, or what they select stands for them.
_NOT_IN_ROWS = {"licence", "citation", "terms", "domain", "include", "exclude", "templates"}


def fingerprint(*content: Any) -> str:
    text = json.dumps(content, default=dataclasses.asdict, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def source_fingerprint(part: Part) -> str:
    options = part.source.model_dump(mode="json", exclude={*_NOT_IN_ROWS, *part.source.path_options})
    return fingerprint(_code_of(type(part.source)), part.source_kind, options)


def task_fingerprint(part: Part) -> str:
    options = part.task.model_dump(mode="json", exclude=_NOT_IN_ROWS)
    return fingerprint(_code_of(type(part.task)), part.task_kind, options, part.seed, part.max_tokens)


@cache
def code_checksum() -> str:
    """Of tsllm's code and templates that decide rows."""
    return fingerprint(*map(_hash_code, _OWN_PACKAGES))


def _code_of(kind: type) -> list[str]:
    """The code itself, not a version number, so that an edited checkout or plug-in cannot leave stale shards."""
    script = ["__main__"] if kind.__module__ == "__main__" else []
    return [code_checksum(), *map(_hash_code, [*script, *plugin_modules([kind])])]


def _hash_code(package: str) -> str:
    """With its templates, since a task may use one that is not among its prompts, such as a teacher's."""
    module = sys.modules.get(package) or import_module(package)
    files = [
        file
        for folder in getattr(module, "__path__", [])
        for file in sorted(Path(folder).rglob("*"))
        if file.suffix in (".py", ".jinja") and "/." not in f"/{file.relative_to(folder).as_posix()}"
    ]
    if not files and Path(getattr(module, "__file__", None) or "").is_file():
        files = [Path(str(module.__file__))]
    if not files:
        return uuid.uuid4().hex  # a notebook's code cannot be read, so nothing that it made is taken to be current
    code = b"".join(file.read_bytes() for file in files)
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()  # a checkout may change the line ends
