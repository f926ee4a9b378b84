"""A table with named columns, whose rows remember their place in the file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError, excerpt
from tsllm.sources.table import limits
from tsllm.sources.table.header import HEAD_ROWS, Header, find_header, is_note
from tsllm.sources.table.totals import TOTAL, rows_of_totals

Rows = NDArray[np.int64]
Numbered = Iterator[tuple[int, list[str]]]
_BATCH_CELLS = 1 << 16  # kept as Python strings, which weigh much more


@dataclass
class Sheet:
    frame: pl.DataFrame  # text is trimmed, and an empty cell is null
    rows: Rows  # each row's number, as a spreadsheet shows it
    blank: Rows = field(default_factory=lambda: np.empty(0, np.int64))  # the numbers of rows of empty cells
    unnamed: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)
    separator: str | None = None
    continues: bool = False  # the file has more rows
    rows_in_file: int = 0  # where the file states it
    dropped: Counter[str] = field(default_factory=Counter)

    def keep(self, mask: NDArray[np.bool_]) -> None:
        self.frame, self.rows = self.frame.filter(mask), self.rows[mask]

    def fault(self, column: str, index: int | np.integer, problem: str) -> UserError:
        cell = self.frame[column][int(index)]
        shown = "an empty cell" if cell is None else excerpt(cell)
        return UserError(f"row {self.rows[index]}, column {column!r}: {shown} {problem}")

    def texts(self, column: str) -> pl.Series:
        try:
            return self.frame[column].cast(pl.String)
        except pl.exceptions.PolarsError as error:
            raise UserError(f"column {column!r} holds {self.frame[column].dtype}, where text is needed.") from error

    def strings(self, column: str) -> pl.Series:
        """For ids and labels, where a spreadsheet's `3.0` is `3`."""
        texts = self.texts(column)
        return texts.str.replace(r"^(-?[0-9]+)\.0$", "${1}") if texts.str.ends_with(".0").any() else texts

    def is_index(self, column: str) -> bool:
        """The first of several columns, without a name."""
        return column in self.unnamed and self.frame.width > 1 and self.frame.get_column_index(column) == 0

    def distinct(self, *columns: str) -> int:
        """How many different rows there are in these columns."""
        return pl.DataFrame([self.frame[c] for c in dict.fromkeys(columns)]).n_unique() if columns else 1

    def drop_totals(self) -> None:
        if (totals := rows_of_totals(self.frame, is_last=not self.continues)).any():
            self.keep(~totals)
            self.dropped["rows of totals"] += int(totals.sum())


def sheets_from_rows(rows: Iterator[list[str]], separator: str | None) -> Iterator[Sheet]:
    """Finds the header, and gathers the rows below it into blocks."""
    head = list(islice(rows, HEAD_ROWS))
    if not any("".join(row).strip() for row in head):
        raise UserError("the file is empty.")
    limits.check_columns(max(map(len, head)))
    header = find_header(head)
    batches: list[pl.Series] = []
    cells: list[str] = []
    numbers: list[int] = []
    weight = 0
    dropped: Counter[str] = Counter()

    def block() -> Sheet:
        flat, width = pl.concat([*batches, pl.Series(cells, dtype=pl.String)], rechunk=True), len(header.names)
        flat = _trim(flat)
        columns = [flat.gather_every(width, index) for index in range(width)]
        sheet = _name_columns(columns, header.names, numbers, header.units)
        sheet.separator, sheet.dropped = separator, dropped.copy()
        dropped.clear()
        return sheet

    body = enumerate(chain(head[header.first_data_row :], rows), header.first_data_row + 1)
    for number, row in _even_rows(_data_rows(body, header, dropped), header, separator):
        numbers.append(number)
        cells += row
        weight += len("".join(row)) + len(row) * limits.CELL_BYTES
        if weight >= limits.BLOCK_BYTES:
            yield block()
            batches, cells, numbers, weight = [], [], [], 0
        elif len(cells) >= _BATCH_CELLS:
            batches.append(pl.Series(cells, dtype=pl.String))
            cells = []
    yield block()


def _data_rows(rows: Numbered, header: Header, dropped: Counter[str]) -> Numbered:
    """Without the headers of files that were joined, and without notes below an empty row at the end."""
    notes: list[tuple[int, list[str]]] = []
    after_blank = False
    for number, row in rows:
        if row == header.names and any(row):
            dropped["repeated headers"] += 1
        elif len(row) == len(header.names) + 1 and re.match(TOTAL, row[-1]):  # as Google Analytics marks it
            dropped["rows of totals"] += 1
        elif after_blank and len(header.names) > 1 and is_note(row):
            notes.append((number, row))
        else:
            after_blank = not any(row)
            if notes and not after_blank:
                yield from notes
                notes = []
            yield number, row
    if notes:
        dropped["notes below the table"] += len(notes)


def _even_rows(rows: Numbered, header: Header, separator: str | None) -> Numbered:
    width = len(header.names)
    # A header that ends in a separator has a last column that the rows may leave out.
    least = max(i for i, name in enumerate(header.names) if name) + 1 if any(header.names) else width
    for number, row in rows:
        if len(row) != width or width == 1:
            if "".join(row).strip() in ("", "```") and row != [""] * width:
                continue
            if len(row) < least or "".join(row[width:]).strip():
                raise _ragged(number, len(row), width, separator)
            row = (row + [""] * width)[:width]
        yield number, row


def _ragged(number: int, found: int, width: int, separator: str | None) -> UserError:
    if found < width:
        cause = "The file may be cut short; remove any notes or further tables below this one."
    else:
        cause = f"Name every column, put quotes around values that contain {separator!r}, or set `separator`."
    return UserError(f"row {number} has {found} cell{'s' * (found > 1)}, but the header has {width}. {cause}")


def sheet_from_frame(frame: pl.DataFrame, numbers: Sequence[int] | None = None) -> Sheet:
    """A whole table. `numbers` are those of its rows in the file."""
    sheet = tidy_sheet(frame, frame.columns, range(1, len(frame) + 1) if numbers is None else numbers)
    if not len(sheet.rows):
        raise UserError("the table has no rows of data.")
    return sheet


def tidy_sheet(frame: pl.DataFrame, names: Sequence[str], numbers: Sequence[int] | Rows) -> Sheet:
    seconds = pl.col(pl.Duration).dt.total_microseconds() / 1e6
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String), seconds)
    return _name_columns([_trim(cells) if cells.dtype == pl.String else cells for cells in frame], names, numbers, ())


def _trim(cells: pl.Series) -> pl.Series:
    if cells.str.contains(r"[^ -~]|^ | $").any():
        cells = cells.str.replace_all(r"\r\n?", "\n").str.replace_all("\0", "").str.strip_chars().str.normalize("NFC")
    return cells.set(cells.str.len_bytes() == 0, None)


def _name_columns(
    columns: Sequence[pl.Series], names: Sequence[str], numbers: Sequence[int] | Rows, units: Sequence[str]
) -> Sheet:
    """Leaves out the rows and the unnamed columns that are empty."""
    names = [" ".join(name.split()) for name in pl.Series(names, dtype=pl.String).str.normalize("NFC")]
    sheet = Sheet(pl.DataFrame(), np.asarray(numbers, dtype=np.int64))
    kept: dict[str, pl.Series] = {}
    filled = np.zeros(len(numbers), dtype=bool)
    for index, (name, column) in enumerate(zip(names, columns, strict=True)):
        if re.fullmatch(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__", name):
            if column.null_count() == len(column):
                continue
            name = f"column {index + 1}"
            sheet.unnamed.add(name)
        if name == "*" or (name.startswith("^") and name.endswith("$")):  # polars would take it for a pattern
            name = f"({name})"
        if name in kept and not kept[name].equals(column):
            raise UserError(f"two columns are named {name!r}. Rename one.")
        kept[name] = column
        filled |= column.is_not_null().to_numpy() if column.null_count() else True
        if index < len(units) and units[index]:
            sheet.units[name] = units[index]
    sheet.frame, sheet.blank = pl.DataFrame(kept), sheet.rows[~filled]
    if not kept:
        sheet.rows = sheet.rows[:0]
    elif len(sheet.blank):
        sheet.keep(filled)
    return sheet
