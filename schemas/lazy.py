"""Lets a package offer names whose modules are slow to import."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_attributes(
    package: str, before_import: Callable[[str], None] | None = None, /, **modules: str
) -> Callable[[str], Any]:
    """Returns a `__getattr__` for `package`. Each keyword is a name, and its value is the submodule that defines it.

    `before_import` is called with the name, and can refuse it if a dependency is missing.
    """

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if before_import:
            before_import(name)
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return get
