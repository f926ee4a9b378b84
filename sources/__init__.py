"""Readers that turn datasets into Records."""

from collections.abc import Iterator
from typing import Any

from tsllm.schemas.plugins import find_kind
from tsllm.schemas.record import Record
from tsllm.schemas.storage import PathLike
from tsllm.sources.base import About, Chunk, FileSource, Source

__all__ = ["SOURCES", "About", "Chunk", "FileSource", "Source", "catalogue", "read", "source_class"]

SOURCES = {
    "table": "tsllm.sources.table.source:Table",
    "synthetic": "tsllm.sources.synthetic:Synthetic",
    "classic": "tsllm.sources.classic:Classic",
    "monash": "tsllm.sources.monash:Monash",
    "gift_pretrain": "tsllm.sources.arrow_folders:GiftPretrain",
    "gift_eval": "tsllm.sources.gift_eval:GiftEval",
    "lotsa": "tsllm.sources.arrow_folders:Lotsa",
    "utsd": "tsllm.sources.arrow_folders:Utsd",
    "ucr": "tsllm.sources.ucr:Ucr",
    "uea": "tsllm.sources.ucr:Uea",
}


def source_class(kind: str) -> type[Source]:
    return find_kind(kind, SOURCES, Source)  # type: ignore[type-abstract]


def catalogue() -> dict[str, About]:
    """Every built-in source, with its licence, citation and download location."""
    return {kind: source_class(kind).about for kind in SOURCES}


def read(kind: str, path: PathLike | None = None, **options: Any) -> Iterator[Record]:
    """The records of a source. `options` are those that a recipe gives it."""
    if path is not None:
        options["path"] = str(path)
    return source_class(kind).parse(options, f"source {kind}").records()
