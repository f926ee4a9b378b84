"""The built-in files of phrases. Each entry is a block of text with one phrase on each line, or a group of entries."""

from functools import cache
from importlib import resources
from typing import Any

from tsllm.schemas.options import parse_phrases


@cache
def phrasebook(name: str) -> dict[str, Any]:
    """The entries of `templates/<name>.yaml`, each as a list of phrases for a `Composer`."""
    file = resources.files("tsllm.templates") / f"{name}.yaml"
    return _lines(parse_phrases(file.read_text(encoding="utf-8")))


def _lines(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: _lines(entry) if isinstance(entry, dict) else entry.splitlines() for key, entry in entries.items()}
