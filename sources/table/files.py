"""The cells of a table's file, plain or compressed, a block of rows at a time."""

import csv
import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO

import clevercsv
import numpy as np
import polars as pl
import pyarrow as pa
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import encoding_of
from tsllm.sources.table import limits
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet, sheets_from_rows
from tsllm.sources.table.typed_files import json_sheets, parquet_sheets, workbook_rows

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_JSON = (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_PARQUET, *_JSON)
_SIGNATURES = {
    b"PK\x03\x04": "an Excel workbook (.xlsx) or a zip archive",
    b"PAR1": "a Parquet file (.parquet)",
    b"\x1f\x8b": "gzip-compressed (.gz)",
    b"\x28\xb5\x2f\xfd": "zstd-compressed (.zst)",
    b"%PDF": "a PDF",
}
_START_BYTES = 16 << 20  # which show the encoding
_SNIFFED_LINES = 60


def split_name(name: str) -> tuple[str, str, str | None]:
    """The stem, the format's suffix and the compression: `a.CSV.gz` gives `a`, `.csv`, `gzip`."""
    match = re.fullmatch(r"(.*?)(\.[A-Za-z]+)??(\.gz|\.zst)?", name, re.IGNORECASE | re.DOTALL)
    assert match
    return match[1], (match[2] or "").lower(), _COMPRESSIONS.get((match[3] or "").lower())


def is_table(name: str) -> bool:
    return split_name(name)[1] in SUFFIXES and not name.rpartition("/")[2].startswith("~$")


def stem_of(name: str) -> str:
    return split_name(name.rpartition("/")[2])[0]


def read_sheet(path: UPath, options: TableOptions) -> Sheet:
    """The whole file in memory."""
    blocks = list(read_blocks(path, options))
    sheet = blocks[0]
    if len(blocks) > 1:
        sheet.frame = pl.concat([block.frame for block in blocks], how="diagonal")
        sheet.rows = np.concatenate([block.rows for block in blocks])
        sheet.blank = np.concatenate([block.blank for block in blocks])
        sheet.dropped, sheet.continues = sum((block.dropped for block in blocks), Counter()), False
    return sheet


def read_blocks(path: UPath, options: TableOptions) -> Iterator[Sheet]:
    """At least one block, and none without rows."""
    _, suffix, compression = split_name(path.name)
    with _open(path, compression) as file:
        blocks = (block for block in _blocks(file, suffix, options) if len(block.rows))
        block = next(blocks, None)
        if block is None:
            raise UserError("the table has no rows of data.")
        for following in blocks:
            block.continues = True
            block.drop_totals()
            yield block
            block = following
        block.drop_totals()
        yield block


@contextmanager
def _open(path: UPath, compression: str | None) -> Iterator[IO[bytes]]:
    size = path.stat().st_size
    limits.check_bytes(size, limits.MAX_FILE_BYTES)
    with path.open("rb") as file:
        if not compression or not size:
            yield file
            return
        with tempfile.TemporaryFile() as unpacked:  # Parquet and workbooks are not read from start to end
            for block in _unpack(file, compression):
                unpacked.write(block)
                limits.check_bytes(unpacked.tell(), limits.MAX_FILE_BYTES)
            unpacked.seek(0)
            yield unpacked


def _unpack(file: IO[bytes], compression: str) -> Iterator[bytes]:
    try:
        with pa.CompressedInputStream(file, compression) as stream:
            while block := stream.read(1 << 22):
                yield block
    except OSError as error:
        raise UserError(f"the file is cut short, or is not {compression} data ({error}).") from error


def _blocks(file: IO[bytes], suffix: str, options: TableOptions) -> Iterator[Sheet]:
    start = file.read(_START_BYTES)
    file.seek(0)
    if not start or start.isspace():
        raise UserError("the file is empty.")
    if start.startswith(b"version https://git-lfs"):
        raise UserError("this is a Git LFS pointer, not the data. Run `git lfs pull`.")
    if suffix in _PARQUET:
        return parquet_sheets(file)
    if suffix in _WORKBOOKS:
        return sheets_from_rows(workbook_rows(file, options.sheet), None)
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise UserError(f"the file is {kind}, which its name does not say. Rename it, or save it as CSV.")
    lines = _lines(file, options.encoding or encoding_of(start, "the file"))
    return json_sheets(lines) if suffix in (*_JSON, ".json") else _delimited_sheets(lines, options.separator)


def _lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
        while line := text.readline(limits.MAX_LINE_CHARACTERS):
            if len(line) == limits.MAX_LINE_CHARACTERS:
                raise limits.too_large(f"{len(line):,} characters on one line", "Is it a table?")
            yield line.removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        reason = getattr(error, "reason", error)
        raise UserError(
            f"the file cannot be read as {encoding} text ({reason}). Save it as UTF-8, or set the option `encoding`."
        ) from error


def _delimited_sheets(lines: Iterator[str], separator: str | None) -> Iterator[Sheet]:
    head = list(islice(lines, _SNIFFED_LINES))
    if declared := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', "".join(head[:1])):  # Excel's own hint
        separator, head[0] = separator or declared[1], "\n"
    separator = separator or sniff_separator("".join(head))
    return sheets_from_rows(delimited_rows(chain(head, lines), separator), separator)


def sniff_separator(text: str) -> str:
    sample = "".join(islice(io.StringIO(text[: 1 << 15], None), _SNIFFED_LINES))
    dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ","


def delimited_rows(text: str | Iterable[str], separator: str) -> Iterator[list[str]]:
    """From a whole text, or from lines with their ends."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    lines = io.StringIO(text, "") if isinstance(text, str) else text
    # Strict, because a quote that is never closed would otherwise swallow the rows after it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    finished = 0
    try:
        for row in reader:
            finished = reader.line_num
            yield row
    except csv.Error as error:
        raise UserError(
            f"line {finished + 1}: a quote is not closed, or text follows it ({error}). The file may be cut short."
        ) from error
