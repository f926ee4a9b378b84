"""Finds the class behind a `kind`: a built-in name, or the user's own `package.module:Name`."""

import importlib
from collections.abc import Mapping
from typing import TypeVar

from tsllm.schemas.errors import UserError, suggest

T = TypeVar("T")


def find_kind(kind: str, registry: Mapping[str, str], base: type[T]) -> type[T]:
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
