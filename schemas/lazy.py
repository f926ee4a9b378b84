"""Lets a package offer names whose modules are slow to import."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_attributes(package: str, **modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for `package`. Each keyword is a name, and its value is the submodule that defines it."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return get
