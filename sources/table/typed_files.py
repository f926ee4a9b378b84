"""The formats whose cells have types: Parquet, workbooks and JSON Lines."""

import json
import re
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import islice
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.sources.table import limits
from tsllm.sources.table.delimited import decode, line_blocks
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.questions import NoData, Question, Remedy
from tsllm.sources.table.rows import sheets_from_rows
from tsllm.sources.table.sheet import Sheet, make_sheet

_LIKE_A_THOUSAND = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_CELL_BYTES = 32  # a longer text counts as several cells


def binary_sheets(
    file: IO[bytes], is_parquet: bool, options: TableOptions, position: tuple[int, int] | None
) -> Iterator[Sheet]:
    """These formats cannot be read from start to end, so a compressed file is unpacked first."""
    if file.seekable():
        yield from _parquet_sheets(file, position) if is_parquet else _workbook_sheets(file, options)
        return
    with tempfile.TemporaryFile() as copy:
        while copy.write(file.read(1 << 22)):
            limits.check_bytes(copy.tell(), limits.MAX_FILE_BYTES)
        for sheet in binary_sheets(copy, is_parquet, options, None):
            sheet.position = None
            yield sheet


def _parquet_sheets(file: IO[bytes], position: tuple[int, int] | None) -> Iterator[Sheet]:
    try:
        # With a buffer, pages are read one by one, however large their row group is.
        parquet = pq.ParquetFile(file, buffer_size=1 << 18, pre_buffer=False)
        limits.check_columns(parquet.metadata.num_columns)
        groups = [parquet.metadata.row_group(i) for i in range(parquet.num_row_groups)]
        cells = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
        limits.check_cells(cells)
        cells = max(cells, sum(group.total_byte_size for group in groups) // _CELL_BYTES, 1)
        size = max(limits.BLOCK_CELLS * parquet.metadata.num_rows // cells, 1)
        group_starts = np.cumsum([0, *(group.num_rows for group in groups)])
        first, before = position or (0, 0)
        while first < len(groups):  # small row groups are read together
            stop = max(int(np.searchsorted(group_starts, before + size, "right")) - 1, first + 1)
            position = (first, before)
            for batch in parquet.iter_batches(size, list(range(first, stop)), use_threads=False):
                sheet = arrow_sheet(batch, before)
                sheet.position, sheet.rows_in_file = position, parquet.metadata.num_rows
                yield sheet
                before, position = before + len(batch), None
            first = stop
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise UserError(f"the file is cut short, or is not Parquet ({str(error).splitlines()[0]})") from error


def arrow_sheet(batch: pa.RecordBatch, before: int = 0) -> Sheet:
    """Where a row has a list of times beside its lists of values, each time becomes a row."""
    frame = pl.DataFrame({str(i): _series(field, batch.column(i)) for i, field in enumerate(batch.schema)})
    names = dict(zip(frame.columns, batch.schema.names, strict=True))
    rows = np.arange(before + 1, before + len(frame) + 1)
    lists = {column.name: column.dtype.inner for column in frame if isinstance(column.dtype, pl.List)}
    if stamps := next((name for name, kind in lists.items() if kind in (pl.Date, pl.Datetime)), None):
        lengths = frame[stamps].list.len().fill_null(0).to_numpy()
        for name in lists:
            if (other := frame[name].list.len().fill_null(0).to_numpy() != lengths).any():
                which = f"{names[name]!r} and {names[stamps]!r}"
                raise UserError(f"row {rows[other.argmax()]}: the lists {which} differ in length.")
        frame, rows = frame.filter(lengths > 0).explode(list(lists)), np.repeat(rows, lengths)
    return make_sheet(frame.get_columns(), batch.schema.names, rows)


def _series(field: pa.Field, array: pa.Array) -> pl.Series:
    """A pandas Period is stored as the number of periods since 1970. It is read as its start."""
    metadata = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":
        freq, array = field.type.freq, array.storage
    elif metadata.get(b"ARROW:extension:name") == b"pandas.period":
        freq = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    else:
        return pl.Series(array.storage if isinstance(array, pa.ExtensionArray) else array)
    try:
        import pandas as pd
    except ImportError as error:
        raise UserError(f"column {field.name!r} holds pandas Periods. Install pandas to read them.") from error
    periods = pd.PeriodIndex.from_ordinals(array.fill_null(pd.NaT.value).to_numpy(), freq=freq)
    return pl.Series(periods.start_time.to_numpy())


def _workbook_sheets(file: IO[bytes], options: TableOptions) -> Iterator[Sheet]:
    name, rows = workbook_rows(file, options)
    for sheet in sheets_from_rows(rows, options):
        sheet.found = {"sheet": name} | sheet.found
        yield sheet


def workbook_rows(file: IO[bytes], options: TableOptions) -> tuple[str, Iterator[list[str]]]:
    """The name of the chosen sheet, and its cells as text."""
    try:
        if zipfile.is_zipfile(file):
            unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            limits.check_bytes(unpacked, limits.MAX_WORKBOOK_BYTES)
        file.seek(0)
        chosen = _choose_sheet(CalamineWorkbook.from_filelike(file), options.sheet)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"the file is cut short, or is not a workbook ({error}).") from error
    return chosen.name, ([_cell_text(cell) for cell in row] for row in chosen.iter_rows())


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    if wanted is not None and wanted not in book.sheet_names:
        raise UserError(f"sheet: there is no sheet {wanted!r}. {suggest(wanted, book.sheet_names)}")
    names = [wanted] if wanted else [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for name in names if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height]
    # A sheet of notes or a table of contents beside the data is no reason to ask.
    for least in (0, 0.2):
        sheets = [sheet for sheet in sheets if len(sheets) == 1 or _share_of_numbers(sheet) > least] or sheets
    if not sheets:
        raise NoData("the file is empty.")
    if len(sheets) > 1:
        names = [sheet.name for sheet in sheets]
        raise Question(f"the sheets {listing(names)} all hold data.", [Remedy({"sheet": name}) for name in names[:8]])
    return sheets[0]


def _share_of_numbers(sheet: CalamineSheet) -> float:
    cells = [cell for row in islice(sheet.iter_rows(), 500) for cell in row if cell != ""]
    return sum(type(cell) in (int, float) for cell in cells) / max(len(cells), 1)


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


def json_sheets(file: IO[bytes], position: tuple[int, int] | None) -> Iterator[Sheet]:
    offset, before = position or (0, 0)
    if position:
        file.seek(offset)
    empty_rows = 0
    for data in line_blocks(file, quoted=False):
        lines = decode(data).replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
        filled = [(n, line) for n, line in enumerate(lines, before + 1) if line.strip()[:3] not in ("", "```")]
        limits.check_empty_rows(empty_rows := empty_rows + len(lines) - len(filled))
        rows = {number: _json_object(line, number) for number, line in filled}
        keys = list(dict.fromkeys(key for row in rows.values() for key in row))
        limits.check_columns(len(keys))
        limits.check_series_cells(len(keys) * len(rows))
        columns = [pl.Series([_cell_text(row.get(key)) for row in rows.values()], dtype=pl.String) for key in keys]
        sheet = make_sheet(columns, keys, list(rows))
        sheet.position, offset, before = (offset, before), offset + len(data), before + len(lines)
        yield sheet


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
