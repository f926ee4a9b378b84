"""Opens a table's file, plain or compressed, and gives its cells a block of rows at a time."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import IO, Any

import numpy as np
import polars as pl
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import encoding_of
from tsllm.sources.table import limits
from tsllm.sources.table.delimited import delimited_sheets, first_rows, sniff_separator
from tsllm.sources.table.options import TableOptions, find_columns
from tsllm.sources.table.questions import NoData, Question, Remedy
from tsllm.sources.table.rows import with_last
from tsllm.sources.table.sheet import ROWS_PER_FILE, Sheet

_COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TEXT = (".csv", ".tsv")
_PARQUET = (".parquet", ".pq")
_JSON = (".jsonl", ".ndjson")
SUFFIXES = (*_TEXT, *_WORKBOOKS, *_PARQUET, *_JSON)
_SIGNATURES = {
    b"PK\x03\x04": "an Excel workbook (.xlsx) or a zip archive",
    b"PAR1": "a Parquet file (.parquet)",
    b"\x1f\x8b": "gzip-compressed (.gz)",
    b"\x28\xb5\x2f\xfd": "zstd-compressed (.zst)",
    b"%PDF": "a PDF",
}
# Western text has single accents. Whole words of them, or bytes that it lacks, are another script.
_NOT_WESTERN = re.compile(rb"[^\s,;]*(?:[\xa1-\xff]{4}|(?:[\x80-\x9f]\S){3}|[\x81\x8d\x8f\x90\x9d])[^\s,;]*")
_ENOUGH_TEXT = 48  # bytes of such words
_START_BYTES = 16 << 20  # these decide the encoding


@lru_cache(maxsize=1024)
def split_name(name: str) -> tuple[str, str, str | None]:
    """The stem, the format's suffix and the compression: `a.CSV.gz` gives `a`, `.csv`, `gzip`."""
    match = re.fullmatch(r"(.*?)(\.[A-Za-z]+)??(\.gz|\.zst)?", name, re.IGNORECASE | re.DOTALL)
    assert match
    return match[1], (match[2] or "").lower(), _COMPRESSIONS.get((match[3] or "").lower())


def is_table(name: str) -> bool:
    return split_name(name)[1] in SUFFIXES and not name.rpartition("/")[2].startswith("~$")


def stem_of(name: str) -> str:
    return split_name(name.rpartition("/")[2])[0]


def open_bytes(path: UPath) -> IO[bytes]:
    """Opens a file with a local file's methods. A bucket's own file lacks some, such as `readline` with a limit."""
    file: Any = path.open("rb")
    return file if isinstance(file, io.BufferedReader) else io.BufferedReader(file)


def read_sheet(path: UPath, options: TableOptions) -> Sheet:
    """Reads the whole file into memory."""
    return concatenate(read_blocks(path, options))


def concatenate(blocks: Iterable[Sheet]) -> Sheet:
    sheets = list(blocks)
    if len(sheets) == 1:
        return sheets[0]
    return replace(
        sheets[0],
        frame=pl.concat([sheet.frame for sheet in sheets], how="diagonal_relaxed"),
        rows=np.concatenate([sheet.rows for sheet in sheets]),
        blank=np.concatenate([sheet.blank for sheet in sheets]),
        units={column: unit for sheet in sheets for column, unit in sheet.units.items()},
        dropped=sum((sheet.dropped for sheet in sheets), Counter()),
        decimal=sheets[0].decimal if all(sheet.decimal for sheet in sheets) else None,
        continues=False,
    )


def joined(files: Iterable[Iterable[Sheet]], names: Sequence[str] = ()) -> Iterator[Sheet]:
    """The blocks of files that continue one table, with each column's name in its first spelling."""
    first: dict[str, str] = {}
    for number, blocks in enumerate(files):
        for block in blocks:
            own = block.frame.columns
            new = {column: name for column in own if (name := first.setdefault(column.lower(), column)) not in own}
            frame, units = block.frame.rename(new), {new.get(c, c): unit for c, unit in block.units.items()}
            yield replace(block, frame=frame, units=units, rows=block.rows + number * ROWS_PER_FILE, files=names)


def read_blocks(
    path: UPath, options: TableOptions, position: tuple[int, int] | None = None, stop: int = 0
) -> Iterator[Sheet]:
    """Yields at least one block, and none without rows, from a `position` seen before to near row `stop`."""
    is_empty = True
    with open_bytes(path) as file:
        limits.check_bytes(size := file.seek(0, io.SEEK_END), limits.MAX_FILE_BYTES)
        file.seek(0)
        blocks = (_only_rows(block, options) for block in _blocks(file, path.name, options, position, size))
        for block, is_last in with_last(_up_to((block for block in blocks if len(block.rows)), stop)):
            block.continues, block.file_size, is_empty = bool(stop) or not is_last, size, False
            block.drop_totals()
            yield block
    if is_empty:
        raise NoData("the table has no rows of data.")


def raw_rows(path: UPath, options: TableOptions) -> Iterator[list[str]]:
    """The rows at the start of a text file or sheet as they stand, for a person to look at."""
    import pyarrow as pa

    from tsllm.sources.table.typed_files import workbook_rows

    _, suffix, compression = split_name(path.name)
    with open_bytes(path) as file:
        if suffix in _WORKBOOKS and not _is_text(suffix, _start_of(file, 4096)):
            yield from () if compression else workbook_rows(file, options)[1]
        elif suffix not in _PARQUET:
            data = pa.input_stream(file, compression).read(limits.BLOCK_BYTES)
            text = data.decode(options.encoding or _encoding(data), "replace")
            yield from first_rows(io.StringIO(text, ""), options.separator or sniff_separator(text))


def _only_rows(block: Sheet, options: TableOptions) -> Sheet:
    for name, cells in options.only_rows.items() if len(block.rows) else ():
        column = find_columns("only_rows", [name], block.frame.columns)[0]
        block.keep(block.strings(column).fill_null("").is_in(list(cells)).to_numpy(), "rows outside `only_rows`")
    return block


def _up_to(blocks: Iterator[Sheet], stop: int) -> Iterator[Sheet]:
    for block in blocks:
        is_past = 0 < stop <= block.rows[-1] + 1
        yield block
        if is_past:
            return


def _blocks(
    file: IO[bytes], name: str, options: TableOptions, position: tuple[int, int] | None, size: int
) -> Iterator[Sheet]:
    _, suffix, compression = split_name(name)
    try:
        if compression and size:
            import pyarrow as pa  # imported late here and below, since a plain CSV file does not need it

            file = io.BufferedReader(pa.CompressedInputStream(file, compression), _START_BYTES)
        start = _start_of(file, 64 if suffix in _PARQUET or position else min(size, _START_BYTES))
        is_binary = suffix in _PARQUET or (suffix in _WORKBOOKS and not _is_text(suffix, start))
        if not start:
            raise NoData("the file is empty.")
        if start.startswith(b"version https://git-lfs"):
            raise UserError("this is a Git LFS pointer, not the data. Run `git lfs pull`.")
        if is_binary:
            from tsllm.sources.table.typed_files import binary_sheets

            yield from binary_sheets(file, suffix in _PARQUET, options, position)
        else:
            yield from _text_blocks(file, start, suffix, options, position)
    except OSError as error:
        if not compression:
            raise
        raise UserError(f"the file is cut short, or is not {compression} data ({error}).") from error


def _is_text(suffix: str, start: bytes) -> bool:
    """Some sites export tab-separated text as `.xls`."""
    return suffix == ".xls" and b"\t" in start[:4096] and not start.startswith((b"PK", b"\xd0\xcf", b"<"))


def _start_of(file: Any, size: int) -> bytes:
    if not file.seekable():
        return bytes(file.peek())
    start: bytes = file.read(size)
    file.seek(0)
    return start


def _text_blocks(
    file: IO[bytes], start: bytes, suffix: str, options: TableOptions, position: tuple[int, int] | None
) -> Iterator[Sheet]:
    """Everything after this sees UTF-8."""
    for signature, kind in _SIGNATURES.items():
        if start.startswith(signature):
            raise UserError(f"the file is {kind}, which its name does not say. Rename it, or save it as CSV.")
    encoding = options.encoding or _encoding(start)
    try:
        if not codecs.lookup(encoding).name.startswith("utf-8"):
            import pyarrow as pa

            file = io.BufferedReader(pa.transcoding_input_stream(pa.input_stream(file), encoding, "utf-8"))
        if suffix in (*_JSON, ".json") or start.startswith(b'{"'):
            from tsllm.sources.table.typed_files import json_sheets

            sheets = json_sheets(file, position)
        else:
            sheets = delimited_sheets(file, options, position)
        for sheet in sheets:
            sheet.found = {"encoding": encoding} | sheet.found
            sheet.position = sheet.position if file.seekable() else None
            yield sheet
    except UnicodeError as error:
        reason = getattr(error, "reason", error)
        raise UserError(
            f"the file cannot be read as {encoding} text ({reason}). Save it as UTF-8, or set the option `encoding`."
        ) from error


def _encoding(start: bytes) -> str:
    """Numbers would outweigh the few words of a table, so text in another script is judged by those words alone."""
    if start.isascii() and b"\0" not in start:  # which saves loading the detector
        return "utf-8"
    encoding = encoding_of(start, "the file")
    if encoding.lower().startswith("utf") or not (words := dict.fromkeys(_NOT_WESTERN.findall(start[: 1 << 14]))):
        return encoding
    import chardet

    text = b" ".join(words)
    guesses = chardet.detect_all(text, ignore_threshold=True, exclude_encodings=["shift_jis"])  # cp932 includes it
    if len(text) >= _ENOUGH_TEXT and guesses[0]["confidence"] >= 0.05:
        return str(guesses[0]["encoding"])
    names = [name for guess in guesses[:3] if (name := guess["encoding"])]
    remedies = [Remedy({"encoding": name}, f"if it has {text.decode(name, 'replace')[:8]!r}") for name in names]
    raise Question("the file is not in UTF-8, and its `encoding` is not certain.", remedies)
