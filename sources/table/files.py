"""The cells of a CSV, Excel, JSON Lines or Parquet file, plain or compressed."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator
from datetime import date, time
from itertools import islice

import clevercsv
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook
from upath import UPath

from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.storage import decode
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet, sheet_from_frame, sheet_from_rows

MAX_BYTES = 1 << 30  # of one file, unpacked
MAX_CELLS = 200_000_000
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


def split_name(name: str) -> tuple[str, str, str | None]:
    """The stem, the format's suffix and the compression: `a.CSV.gz` gives `a`, `.csv`, `gzip`."""
    match = re.fullmatch(r"(.*?)(\.[A-Za-z]+)??(\.gz|\.zst)?", name, re.IGNORECASE | re.DOTALL)
    assert match
    return match[1], (match[2] or "").lower(), _COMPRESSIONS.get((match[3] or "").lower())


def read_sheet(path: UPath, options: TableOptions) -> Sheet:
    _, suffix, compression = split_name(path.name)
    data = _read_bytes(path, compression)
    if suffix in _PARQUET:
        return _read_parquet(data)
    if suffix in _WORKBOOKS:
        return sheet_from_rows(_workbook_rows(data, options.sheet), None)
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise UserError(f"the file is {kind}, which its name does not say. Rename it, or save it as CSV.")
    text = decode(data, "the file", options.encoding)
    del data
    if suffix in (*_JSON, ".json"):
        return _read_json_lines(text)
    return _read_delimited(text, options.separator)


def _too_large(what: str) -> UserError:
    return UserError(f"the file is past the limit of {what}. Split it into several files in one folder.")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise _too_large(f"{MAX_BYTES >> 20:,} MiB unpacked")


def _read_bytes(path: UPath, compression: str | None) -> bytes:
    _check_size(path.stat().st_size)
    data = path.read_bytes()
    if data and compression:
        unpacked = io.BytesIO()
        try:
            with pa.CompressedInputStream(pa.BufferReader(data), compression) as stream:
                while block := stream.read(1 << 24):
                    unpacked.write(block)
                    _check_size(unpacked.tell())
        except OSError as error:
            raise UserError(f"the file is cut short, or is not {compression} data ({error}).") from error
        data = unpacked.getvalue()
    if not data or data.isspace():
        raise UserError("the file is empty.")
    return data


def _read_parquet(data: bytes) -> Sheet:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
        if sum(group.column(i).num_values for group in groups for i in range(group.num_columns)) > MAX_CELLS:
            raise _too_large(f"{MAX_CELLS:,} values")
        return sheet_from_frame(pl.DataFrame(file.read()))
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise UserError(f"the file is cut short, or is not Parquet ({str(error).splitlines()[0]})") from error


def _workbook_rows(data: bytes, wanted: str | None) -> Iterator[list[str]]:
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if wanted is not None and wanted not in book.sheet_names:
            raise UserError(f"sheet: there is no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}")
        names = book.sheet_names if wanted is None else [wanted]
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"the file is cut short, or is not a workbook ({error}).") from error
    # A sheet of notes beside the data is no reason to ask.
    filled = [name for name, rows in sheets.items() if any(type(c) in (int, float) for row in rows for c in row)]
    filled = filled or [name for name, rows in sheets.items() if rows]
    if len(filled) > 1:
        raise UserError(f"the sheets {listing(filled)} all hold data. Choose one with the option `sheet`.")
    return ([_cell_text(cell) for cell in row] for name in filled for row in sheets[name])


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return "" if cell is None else str(cell)


def _read_json_lines(text: str) -> Sheet:
    columns: dict[str, list[str]] = {}
    lines = [(number, line) for number, line in enumerate(io.StringIO(text, None), 1) if line.strip()]
    for index, (number, line) in enumerate(lines):
        try:
            row = json.loads(line)
            if "\\ud" in line.lower():
                json.dumps(row, ensure_ascii=False).encode()  # half of a surrogate pair is not text
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise UserError(f"line {number} is cut short, or is not one JSON object ({reason}).") from error
        if not isinstance(row, dict):
            raise UserError(f"line {number} is not a JSON object. JSON Lines has one {{...}} on each line.")
        for key, value in row.items():
            if key not in columns:
                if (len(columns) + 1) * len(lines) > MAX_CELLS:
                    raise _too_large(f"{MAX_CELLS:,} values")
                columns[key] = [""] * len(lines)
            columns[key][index] = _cell_text(value)
    return sheet_from_frame(pl.DataFrame(columns), [number for number, _ in lines])


def _read_delimited(text: str, separator: str | None) -> Sheet:
    if declared := re.match(r'"?sep=(.)"?[\r\n]', text):  # Excel's own hint
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    if separator is None:
        sample = "".join(islice(io.StringIO(text[: 1 << 15], None), 60))
        dialect = clevercsv.Sniffer().sniff(sample.replace("\0", ""), delimiters=list(",;\t|"))
        separator = (dialect and dialect.delimiter) or ","
    return sheet_from_rows(_delimited_rows(text, separator), separator)


def _delimited_rows(text: str, separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)
    # Strict, because a quote that is never closed would otherwise swallow the rows after it.
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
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
