"""What `tsllm inspect` prints."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np

from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import Chunk
from tsllm.sources.table.files import read_blocks
from tsllm.sources.table.options import as_yaml
from tsllm.sources.table.source import Table
from tsllm.sources.table.spec import with_named_separator

_ROWS, _COLUMNS, _CELL_WIDTH = 4, 8, 32


def inspection(table: Table, limit: int) -> Iterator[str]:
    """The lines of the report. Where a file raises a question, its first rows are shown before the error."""
    chunks = []
    for whole in table.inputs():
        try:
            chunks += table.chunks_of(whole)
        except UserError:
            with suppress(UserError):
                yield from _start_of_file(table, whole, None)
            raise
    files = [list(own) for _, own in groupby(table.settle(chunks), lambda chunk: chunk.file)]
    files = [own for own in files if "read_with" not in own[0].facts]
    for own in files[:limit]:
        if own[0].facts:
            yield from _start_of_file(table, own[0], table.inferred(own[0]))
            yield from _series(table, own, limit)
        else:
            yield from (f"{table.file_of(own[0])} has no column of numbers, and is skipped.", "")
    if len(files) > limit:
        yield f"... and {len(files) - limit:,} more files."


def _start_of_file(table: Table, chunk: Chunk, options: dict[str, Any] | None) -> Iterator[str]:
    sheet = next(read_blocks(table.file_of(chunk), table))
    yield str(table.file_of(chunk))
    if joined := chunk.facts.get("files"):
        yield f"Joined with {listing(file for file, *_ in joined[1:])}."
    yield from ("", "Options" if options else "Options so far")
    for key, value in (options or with_named_separator(sheet.found)).items():
        yield _printable(f"  -o {shlex.quote(f'{key}={value if isinstance(value, str) else as_yaml(value)}')}")
    if options:
        yield from (
            "",
            "In a recipe",
            _printable(f"  source: {as_yaml({'kind': 'table', 'path': table.path} | options)}"),
        )
    names = sheet.frame.columns
    more = ["..."] * (len(names) > _COLUMNS)
    rows = zip(sheet.rows.tolist(), sheet.frame.head(_ROWS).select(names[:_COLUMNS]).rows(), strict=False)
    yield from ("", "First rows")
    yield from _aligned([["row", *names[:_COLUMNS], *more], *([number, *row, *more] for number, row in rows)])
    yield ""


def _series(table: Table, chunks: list[Chunk], limit: int) -> Iterator[str]:
    rows: list[Sequence[object]] = [
        ("record", "series", "unit", "step", "first", "last", "steps", "gaps", "min", "max")
    ]
    count, dropped, dated = 0, Counter[str](), False
    for chunk in chunks:
        dropped.update(chunk.dropped)
        for record in table.records_of(chunk):
            dropped.update(record.dropped)
            rows += [_summary(record, channel) for channel in record.channels[: max(limit - count, 0)]]
            dated |= record.start is not None
            count += len(record.channels)
    yield f"{count:,} series, split {table.split_rule(chunks[0])}"
    yield from _aligned(rows)
    if count > limit:
        yield f"  ... and {count - limit:,} more"
    if not dated:
        yield "  No column gives dates. `start`, `freq` and `newest_first` can date the rows, with `time: []`."
    if dropped:
        yield from ("", "Left out", *(_printable(f"  {reason}: {number:,}") for reason, number in dropped.items()))
    yield ""


def _summary(record: Record, channel: Channel) -> Sequence[object]:
    values = channel.values[~np.isnan(channel.values)]
    steps = (0, record.length - 1) if record.length else (0, 0)
    if record.counter is not None and record.length:
        ends = [f"{record.counter[step]:.15g}" for step in steps]
    else:
        ends = [(record.time_at(step) or "").removesuffix("T00:00:00") for step in steps if record.length] or ["", ""]
    step = record.freq.words if record.freq else "irregular" if record.start else ""
    extremes = [f"{values.min():.7g}", f"{values.max():.7g}"] if len(values) else ["", ""]
    name = record.id.removeprefix(f"{record.dataset}/")
    return (
        name,
        channel.name,
        channel.unit,
        step,
        *ends,
        len(channel.values),
        len(channel.values) - len(values),
        *extremes,
    )


def _aligned(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    texts = [[_printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    texts = [[cell if len(cell) <= _CELL_WIDTH else cell[: _CELL_WIDTH - 3] + "..." for cell in row] for row in texts]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in texts)


def _printable(text: str) -> str:
    """A cell must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
