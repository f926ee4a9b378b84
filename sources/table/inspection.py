"""What `tsllm inspect` prints."""

import glob
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice, zip_longest
from typing import Any

import numpy as np

from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import Chunk
from tsllm.sources.table.files import raw_rows, read_blocks
from tsllm.sources.table.options import as_yaml
from tsllm.sources.table.questions import SEE_INSPECT, Question
from tsllm.sources.table.source import Table

_ROWS, _COLUMNS, _CELL_WIDTH = 4, 8, 32
_TOP_ROWS, _MOST_RAW_ROWS = 20, 100_000
_GUIDE = (
    "To read it another way",
    "  names    header_row=[3, 4], or header_row=0 with columns=[date, load]",
    "  rows     skip_rows=[1-4, 90-], only_rows={type: hourly}, bad_rows=skip",
    "  time     time=day or time={year: A, month: B}, with time_format=%d.%m.%y or timezone=Europe/Berlin",
    "  no time  start=2024-01-31 with freq=W, and newest_first=true if the rows go back",
    "  series   values=[load], ignore=[flag], id=[site], layout=columns, rows or calendar",
    "  cells    missing=[-999], decimal=',', separator=';', encoding=cp1251, sheet=Data",
)


def inspection(table: Table, limit: int) -> Iterator[str]:
    """The lines of the report. Where a file is refused, its rows are shown as they stand, before the error."""
    chunks = []
    for whole in table.inputs():
        try:
            chunks += table.chunks_of(whole)
        except UserError as error:
            yield from _refused_file(table, whole, error)
    files = [list(own) for _, own in groupby(table.settle(chunks), lambda chunk: chunk.file)]
    options = _shared_options(table, [own[0] for own in files])
    files = [own for own in files if "read_with" not in own[0].facts]
    for own in files[:limit]:
        if own[0].facts:
            try:
                yield from [*_start_of_file(table, own[0], options), *_series(table, own, limit), *_GUIDE, ""]
            except UserError as error:
                yield from _refused_file(table, own[0], error)
        else:
            yield from (f"{table.file_of(own[0])} has no numbers, and is skipped.", "")
    if len(files) > limit:
        yield f"... and {len(files) - limit:,} more files."


def _shared_options(table: Table, files: list[Chunk]) -> dict[str, Any]:
    """Options apply to a whole folder, so only those that fit all its files can be pasted."""
    first, *others = [table.inferred(file) for file in files if file.facts]
    options = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
    exclude = [*table.exclude, *(glob.escape(str(file.file)) for file in files if not file.facts)]
    return options | {key: list(names) for key, names in [("include", table.include), ("exclude", exclude)] if names}


def _refused_file(table: Table, chunk: Chunk, error: UserError) -> Iterator[str]:
    """Shows the first rows, those around the fault and the last, and then raises the error."""
    fault = error.__cause__.row if isinstance(error.__cause__, Question) else 0
    yield from (str(table.file_of(chunk)), "")
    with suppress(UserError, OSError):
        numbered = enumerate(islice(raw_rows(table.file_of(chunk), table), _MOST_RAW_ROWS), 1)
        rows = [(number, row[:_COLUMNS]) for number, row in numbered if "".join(row).strip()]
        near = [pair for pair in rows if abs(pair[0] - fault) <= _ROWS]
        shown = dict(sorted(rows[:_TOP_ROWS] + near + rows[-2 * _ROWS :]))
        yield from ("Rows", *_aligned([[number, *row] for number, row in shown.items()]), "") if shown else ()
    yield from (*_GUIDE, "")
    raise UserError(str(error).removesuffix(SEE_INSPECT)) from error


def _start_of_file(table: Table, chunk: Chunk, options: dict[str, Any]) -> Iterator[str]:
    sheet = next(read_blocks(table.file_of(chunk), table))
    yield str(table.file_of(chunk))
    if joined := chunk.facts.get("files"):
        yield f"Joined with {listing(file for file, *_ in joined[1:])}."
    yield from ("", "Options")
    for key, value in options.items():
        yield _printable(f"  -o {shlex.quote(f'{key}={value if isinstance(value, str) else as_yaml(value)}')}")
    if own := {key: value for key, value in table.inferred(chunk).items() if key not in options}:
        yield _printable(f"  Not for every file of the folder: {as_yaml(own)}")
    yield from ("", "In a recipe", _printable(f"  source: {as_yaml({'kind': 'table', 'path': table.path} | options)}"))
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
    count, dropped = 0, Counter[str]()
    for chunk in chunks:
        dropped.update(chunk.dropped)
        for record in table.records_of(chunk):
            dropped.update(record.dropped)
            rows += [_summary(record, channel) for channel in record.channels[: max(limit - count, 0)]]
            count += len(record.channels)
    yield f"{count:,} series, split {table.split_rule(chunks[0])}"
    yield from _aligned(rows)
    if count > limit:
        yield f"  ... and {count - limit:,} more"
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
    widths = [max(map(len, column)) for column in zip_longest(*texts, fillvalue="")]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in texts)


def _printable(text: str) -> str:
    """A cell must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
