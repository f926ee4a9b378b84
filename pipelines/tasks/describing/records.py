"""`describe`: the computed description of a user's own data."""

import logging
from typing import Any, get_args

from tsllm import sources
from tsllm.analysis import Scope, uncited, with_braces
from tsllm.pipelines.tasks.describing.voice import Voice
from tsllm.pipelines.tasks.describing.writing import Description, Detail
from tsllm.pipelines.tasks.dice import Dice
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.record import Record

log = logging.getLogger("tsllm")

DETAILS: tuple[Detail, ...] = get_args(Detail)
MOST_CHANNELS = 30  # of one record, since every pair of them is compared


def describe(
    data: Any,
    *,
    detail: str = "full",
    last: int | None = None,
    limit: int = 20,
    citations: bool = False,
    **options: Any,
) -> str:
    """Describe the series of `data` in words, as `tsllm describe` does. Everything is computed, with no model.

    `data` is a DataFrame, a Series, an array, a file's path or records, and `options` are those of its source.
    `detail` is `line`, `brief`, `full` or `list`. `last` keeps only so many of the latest steps, and `limit` so many
    items. `citations` shows the expression behind each claim.
    """
    return descriptions_of(sources.load(data, **options), detail, last, limit, citations)[0]


def descriptions_of(
    records: list[Record], detail: str, last: int | None, limit: int, citations: bool
) -> tuple[str, list[tuple[str, Description]]]:
    """The whole text, and each item's name with its description. A lone item has no name."""
    if detail not in DETAILS:
        raise UserError(f"detail: {detail!r} is unknown. {suggest(detail, DETAILS)}")
    if limit < 1 or (last is not None and last < 2):
        raise UserError("`limit` is at least 1, and `last` at least 2.")
    texts, described = [], []
    for record in records[:limit]:
        name = record.item or record.id if len(records) > 1 else ""
        description = Description(_scope(record, last), Voice(Dice("describe"), plain=True))
        text = description.write(detail, most_in_full=MOST_CHANNELS)
        texts.append((f"## {name}\n\n" if name else "") + (with_braces(text) if citations else uncited(text)))
        described.append((name, description))
    if len(records) > limit:
        log.warning(f"Described the first {limit:,} of {len(records):,} items. Raise --limit for more.")
    return "\n\n".join(texts), described


def _scope(record: Record, last: int | None) -> Scope:
    channels = [channel for channel in record.channels if channel.role == "target"]
    if len(channels) > MOST_CHANNELS:
        log.warning(f"Describing the first {MOST_CHANNELS} of {len(channels):,} columns. Choose others with --values.")
    start = max(record.length - last, 0) if last else 0
    return Scope.for_record(record, [record.window(channel, start) for channel in channels[:MOST_CHANNELS]])
