"""Finds the class behind a `kind`: a built-in name, or the user's own `package.module:Name`."""

import importlib
import site
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TypeVar

from tsllm.schemas.errors import UserError, suggest

T = TypeVar("T")
_NO_PLUGINS = {"tsllm", "__main__", "__mp_main__"}


def find_kind(kind: str, registry: Mapping[str, str], base: type[T]) -> type[T]:
    """Returns the subclass of `base` that a built-in kind or a `module:Name` stands for."""
    noun = base.__name__.lower()
    module, colon, name = registry.get(kind, kind).partition(":")
    if not colon:
        raise UserError(f"unknown {noun} kind {kind!r}. {suggest(kind, registry)}")
    try:
        found = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"cannot load the {noun} {kind!r}: {error}. Install it or put it on PYTHONPATH.") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{kind!r} is not a subclass of {base.__module__}.{base.__name__}.")
    return found


@contextmanager
def importing_from(folder: str | None) -> Iterator[None]:
    """Puts a folder at the end of `sys.path` until the block ends. Processes that start meanwhile inherit it."""
    if folder is None or folder in sys.path:
        yield
        return
    sys.path.append(folder)
    try:
        yield
    finally:
        if folder in sys.path:
            sys.path.remove(folder)


def require_own_module(kind: str, folder: str) -> None:
    """Refuses a plug-in in `folder` if this process has imported a module of that name for another recipe."""
    name = kind.partition(":")[0].partition(".")[0]
    home, own = _home_of(name), PathFinder.find_spec(name, [folder])
    if home and own and own.has_location and home not in [Path(entry).absolute() for entry in (folder, *sys.path)]:
        raise UserError(f"a module {name!r} was already imported from {home}. Rename one of them, or restart Python.")


def plugin_modules(classes: Iterable[type]) -> list[str]:
    """Lists the top-level modules that define `classes`, and those imported from the same folders.

    tsllm itself and the main script are left out.
    """
    names = {kind.__module__.partition(".")[0] for kind in classes} - _NO_PLUGINS
    libraries = set(map(Path, [*site.getsitepackages(), site.getusersitepackages()]))
    if folders := {_home_of(name) for name in names} - libraries - {None}:
        names |= {name for name in list(sys.modules) if "." not in name and _home_of(name) in folders}
    return sorted(names - _NO_PLUGINS)


def _home_of(name: str) -> Path | None:
    """The entry of `sys.path` that a module came from."""
    spec = getattr(sys.modules.get(name), "__spec__", None)
    place = spec and next(iter(spec.submodule_search_locations or [spec.origin if spec.has_location else None]), None)
    return Path(place).parent if place else None
