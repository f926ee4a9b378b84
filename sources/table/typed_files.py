"""The formats whose cells have types: Parquet, workbooks and JSON Lines."""

import json
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time, timedelta
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.sources.table import limits
from tsllm.sources.table.sheet import Sheet, tidy_sheet

_LIKE_A_THOUSAND = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


def parquet_sheets(file: IO[bytes]) -> Iterator[Sheet]:
    try:
        # With a buffer, pages are read one by one, however large their row group is.
        parquet = pq.ParquetFile(file, buffer_size=1 << 18, pre_buffer=False)
        limits.check_columns(parquet.metadata.num_columns)
        groups = [parquet.metadata.row_group(i) for i in range(parquet.num_row_groups)]
        cells = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
        limits.check_cells(cells)
        weight = cells * limits.CELL_BYTES + sum(group.total_byte_size for group in groups)
        size = max(limits.BLOCK_BYTES * parquet.metadata.num_rows // max(weight, 1), 1)
        first = 1
        for batch in parquet.iter_batches(size, use_threads=False):
            yield replace(_parquet_sheet(pl.DataFrame(batch), first), rows_in_file=parquet.metadata.num_rows)
            first += len(batch)
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise UserError(f"the file is cut short, or is not Parquet ({str(error).splitlines()[0]})") from error


def _parquet_sheet(frame: pl.DataFrame, first: int) -> Sheet:
    """Where a row has a list of times beside its lists of values, each time becomes a row."""
    rows = np.arange(first, first + len(frame))
    lists = {column.name: column.dtype.inner for column in frame if isinstance(column.dtype, pl.List)}
    if stamps := next((name for name, kind in lists.items() if kind in (pl.Date, pl.Datetime)), None):
        lengths = frame[stamps].list.len().fill_null(0).to_numpy()
        for name in lists:
            if (other := frame[name].list.len().fill_null(0).to_numpy() != lengths).any():
                raise UserError(f"row {rows[other.argmax()]}: the lists {name!r} and {stamps!r} differ in length.")
        frame, rows = frame.filter(lengths > 0).explode(list(lists)), np.repeat(rows, lengths)
    return tidy_sheet(frame, frame.columns, rows)


def workbook_rows(file: IO[bytes], wanted: str | None) -> Iterator[list[str]]:
    try:
        if zipfile.is_zipfile(file):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            limits.check_bytes(unpacked, limits.MAX_WORKBOOK_BYTES)
        file.seek(0)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), wanted)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"the file is cut short, or is not a workbook ({error}).") from error
    return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    if wanted is not None and wanted not in book.sheet_names:
        raise UserError(f"sheet: there is no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}")
    names = [wanted] if wanted else [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for name in names if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height]
    # A sheet of notes beside the data is no reason to ask.
    sheets = [s for s in sheets if any(type(c) in (int, float) for row in s.iter_rows() for c in row)] or sheets
    if not sheets:
        raise UserError("the file is empty.")
    if len(sheets) > 1:
        names = [sheet.name for sheet in sheets]
        raise UserError(f"the sheets {listing(names)} all hold data. Choose one with the option `sheet`.")
    return sheets[0]


def _cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if _LIKE_A_THOUSAND.fullmatch(text) else text  # a number's point is never in doubt
    if isinstance(cell, date | time):
        return cell.isoformat()
    return "" if cell is None else json.dumps(cell, ensure_ascii=False)


def json_sheets(lines: Iterator[str]) -> Iterator[Sheet]:
    rows: dict[int, dict[str, str]] = {}
    keys: dict[str, None] = {}
    characters = 0
    for number, line in enumerate(lines, 1):
        if line.strip() in ("", "```", "```json", "```jsonl"):
            continue
        rows[number] = {key: _cell_text(cell) for key, cell in _json_object(line, number).items()}
        keys.update(dict.fromkeys(rows[number]))
        limits.check_columns(len(keys))
        characters += len(line)
        if characters + len(rows) * len(keys) * limits.CELL_BYTES >= limits.BLOCK_BYTES:
            yield _json_sheet(rows, list(keys))
            rows, characters = {}, 0
    yield _json_sheet(rows, list(keys))


def _json_sheet(rows: dict[int, dict[str, str]], keys: list[str]) -> Sheet:
    columns = [pl.Series(str(i), [row.get(key) for row in rows.values()], pl.String) for i, key in enumerate(keys)]
    return tidy_sheet(pl.DataFrame(columns), keys, list(rows) if keys else [])


def _json_object(line: str, number: int) -> dict[str, Any]:
    if line.lstrip().startswith("["):
        raise UserError(f"line {number} begins a JSON array. Save it as JSON Lines, with one {{...}} on each line.")
    try:
        row = json.loads(line)
        if "\\ud" in line.lower():
            json.dumps(row, ensure_ascii=False).encode()  # half of a surrogate pair is not text
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise UserError(f"line {number} is cut short, or is not one JSON object ({reason}).") from error
    if not isinstance(row, dict):
        raise UserError(f"line {number} is not a JSON object. JSON Lines has one {{...}} on each line.")
    return row
