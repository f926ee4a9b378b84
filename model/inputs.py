"""The one place where a model's calls read a user's data.

The readers are imported on first use, so training, which reads only shards, never loads them.
"""

from collections.abc import Collection, Mapping
from typing import Any

from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.record import Record


def records_of(data: Any, source: str | None = None, **options: Any) -> list[Record]:
    """As `tsllm.sources.load`."""
    from tsllm import sources

    return sources.load(data, source, **options)


def records_and_settings(
    data: Any, options: Mapping[str, Any], settings: Collection[str]
) -> tuple[list[Record], dict[str, Any]]:
    """Reads `data` with the options of a table, and returns the others, which have to be among `settings`."""
    from tsllm import sources

    reading = {key: value for key, value in options.items() if key not in settings}
    if reading:
        known = sources.source_class("table").model_fields.keys() - {"path"}
        if unknown := sorted(reading.keys() - known):
            raise UserError(f"unknown key {unknown[0]!r}. {suggest(unknown[0], [*sorted(settings), *sorted(known)])}")
    return records_of(data, **reading), {key: value for key, value in options.items() if key in settings}
