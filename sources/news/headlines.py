"""Benzinga's headlines, or any table with a headline, a date and a ticker in each row."""

from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from typing import IO

import polars as pl
from upath import UPath

from tsllm.schemas.errors import UserError, located
from tsllm.schemas.storage import decode, encoding_of
from tsllm.sources import base
from tsllm.sources.news.feeds import NEWS_SCHEMA, Batches, Block, dated_rows, one_line, ticker_of
from tsllm.sources.published_tables import require_column
from tsllm.sources.table.delimited import delimited_rows, sniff_separator
from tsllm.sources.table.files import open_bytes, read_blocks, split_name
from tsllm.sources.table.header import HEAD_ROWS, find_header
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet, sheet_from_frame

_HEAD_BYTES = 1 << 16
_LONGEST_ROW = 1 << 20
_BLOCKS_PER_CHUNK = 8


def headline_batches(file: UPath, block: Block | None, options: TableOptions, dropped: Counter[str]) -> Batches:
    """Reads the headlines of a whole file, or of one block of it, in batches."""
    if not _can_be_cut(file, options):
        yield from ((Block(0, 0, 0), _headlines(sheet, options, dropped)) for sheet in read_blocks(file, options))
        return
    with open_bytes(file) as stream:
        head = decode(_whole_rows(stream, _HEAD_BYTES), "the file", options.encoding)
        if not head.strip():
            raise UserError("the file is empty.")
        separator = options.separator or sniff_separator(head)
        header = find_header(list(islice(delimited_rows(head, separator), HEAD_ROWS)))
        wanted = [header.names.index(column) for column in _columns(header.names)]
        start, stop, before = block or Block(0, file.stat().st_size, 0)
        stream.seek(start)
        while start < stop and (data := _whole_rows(stream, base.CHUNK_BYTES // _BLOCKS_PER_CHUNK)):
            with located(f"counting on from row {before}") if before else nullcontext():
                rows = list(delimited_rows(decode(data, "the file", options.encoding), separator))
            numbered = islice(enumerate(rows, before + 1), max(header.first_data_row - before, 0), None)
            kept = dict(_rejoined(numbered, len(header.names), dropped))
            here = Block(start, stream.tell(), before)
            start, before = here.stop, before + len(rows)
            if kept:
                cells = {header.names[index]: [row[index] for row in kept.values()] for index in wanted}
                yield here, _headlines(sheet_from_frame(pl.DataFrame(cells), list(kept)), options, dropped)


def _can_be_cut(file: UPath, options: TableOptions) -> bool:
    """At line ends, which in UTF-16 cannot be found among the bytes."""
    _, suffix, compression = split_name(file.name)
    if suffix not in (".csv", ".tsv") or compression:
        return False
    with file.open("rb") as stream:
        return "16" not in (options.encoding or encoding_of(stream.read(_HEAD_BYTES), "the file"))


def _columns(names: list[str]) -> tuple[str, str, str]:
    return (
        require_column(names, "headline", "title"),
        require_column(names, "date", "datetime", "time"),
        require_column(names, "stock", "ticker", "symbol"),
    )


def _whole_rows(stream: IO[bytes], size: int) -> bytes:
    """About `size` bytes, which end neither inside quotes nor between the halves of a broken row."""
    data = bytearray(stream.read(size) + stream.readline(_LONGEST_ROW))
    quotes, most = data.count(b'"'), len(data) + _LONGEST_ROW
    while line := stream.readline(_LONGEST_ROW):
        if (quotes % 2 == 0 and not line.startswith(b",")) or len(data) > most:
            stream.seek(-len(line), 1)
            break
        data += line
        quotes += line.count(b'"')
    return bytes(data)


def _rejoined(
    rows: Iterator[tuple[int, list[str]]], width: int, dropped: Counter[str]
) -> Iterator[tuple[int, list[str]]]:
    """Joins the halves of a row whose headline ends in a line break that has no quotes around it."""
    half: tuple[int, list[str]] | None = None
    for number, row in rows:
        if len(row) == width and row[-1] and not half:
            yield number, row
            continue
        if half and row and len(half[1]) + len(row) - 1 == width:
            number, row = half[0], [*half[1][:-1], f"{half[1][-1]} {row[0]}", *row[1:]]
        elif not "".join(row).strip():
            continue
        elif half:
            dropped["news rows with too few cells"] += 1
        half = (number, row) if len(row) < width else None
        if "".join(row[width:]).strip():
            raise UserError(f"row {number} has {len(row)} cells, but the header has {width}. Quote the headline.")
        if not half:
            yield number, row
    if half:
        dropped["news rows with too few cells"] += 1


def _headlines(sheet: Sheet, options: TableOptions, dropped: Counter[str]) -> pl.DataFrame:
    title, date, stock = _columns(sheet.frame.columns)
    rows = dated_rows(sheet, date, [title, stock], options, dropped)
    return rows.with_columns(ticker=ticker_of(pl.col(stock)), text=one_line(pl.col(title))).select(NEWS_SCHEMA.names())
