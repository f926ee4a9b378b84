"""DataFrames and arrays as sources of a recipe that is written in Python."""

import os
from collections.abc import Mapping
from typing import Any

from tsllm.schemas.storage import PathLike


def with_frames_staged(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in which each frame, given as a `source` or as the `path` of a table, is replaced by a file of it."""
    staged = dict(recipe)
    if isinstance(parts := recipe.get("parts"), list | tuple):
        staged["parts"] = [
            {**part, "source": _staged(part["source"])} if isinstance(part, Mapping) and "source" in part else part
            for part in parts
        ]
    if isinstance(holdout := recipe.get("holdout"), list | tuple):
        staged["holdout"] = list(map(_staged, holdout))
    return staged


def _staged(source: Any) -> Any:
    if _is_frame(source):
        source = {"kind": "table", "path": source}
    if not isinstance(source, Mapping) or source.get("kind") != "table" or not _is_frame(source.get("path")):
        return source
    from tsllm.sources.frames import stage_frame

    return stage_frame(source["path"]) | {key: value for key, value in source.items() if key != "path"}


def _is_frame(given: object) -> bool:
    return not isinstance(given, PathLike | os.PathLike | Mapping | list | tuple | int | float | None)
