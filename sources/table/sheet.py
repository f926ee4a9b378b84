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
from tsllm.sources.table.header import HEAD_ROWS, find_header

_BATCH_CELLS = 1 << 20
_TOTAL = r"(?i)^(grand )?(totals?|sum|summe|gesamt)\b:?$"


@dataclass
class Sheet:
    frame: pl.DataFrame  # text is trimmed, and an empty cell is null
    rows: NDArray[np.int64]  # each row's number, as a spreadsheet shows it
    unnamed: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)
    separator: str | None = None
    dropped: Counter[str] = field(default_factory=Counter)

    def keep(self, mask: NDArray[np.bool_]) -> None:
        self.frame, self.rows = self.frame.filter(mask), self.rows[mask]

    def fault(self, column: str, index: int, problem: str) -> UserError:
        cell = self.frame[column][int(index)]
        shown = "an empty cell" if cell is None else excerpt(cell)
        return UserError(f"row {self.rows[index]}, column {column!r}: {shown} {problem}")

    def strings(self, column: str) -> pl.Series:
        """For ids and labels, where a spreadsheet's `3.0` is `3`."""
        if self.frame[column].dtype.is_nested():
            raise UserError(f"column {column!r} holds lists, where single values are needed.")
        return self.frame[column].cast(pl.String).str.replace(r"^(-?[0-9]+)\.0$", "${1}")


def sheet_from_rows(rows: Iterator[list[str]], separator: str | None) -> Sheet:
    head = list(islice(rows, HEAD_ROWS))
    if not any("".join(row).strip() for row in head):
        raise UserError("the file is empty.")
    header = find_header(head)
    width = len(header.names)
    numbered = enumerate(chain(head[header.first_data_row :], rows), header.first_data_row + 1)
    # A header that ends in a separator has a last column that the rows may leave out.
    least = max(i for i, name in enumerate(header.names) if name) + 1 if any(header.names) else width
    columns: list[list[pl.Series]] = [[pl.Series(dtype=pl.String)] for _ in range(width)]
    numbers: list[int] = []
    cells: list[str] = []

    def flush() -> None:
        flat = pl.Series(cells, dtype=pl.String)
        for index, column in enumerate(columns):
            column.append(flat.gather_every(width, index))
        cells.clear()

    for number, row in numbered:
        if len(row) != width:
            if "".join(row).strip() in ("", "```"):
                continue
            if len(row) < least or "".join(row[width:]).strip():
                raise _ragged(number, len(row), width, separator)
            row = (row + [""] * width)[:width]
        numbers.append(number)
        cells += row
        if len(cells) >= _BATCH_CELLS:
            flush()
    flush()
    frame = pl.DataFrame({str(index): pl.concat(column) for index, column in enumerate(columns)})
    sheet = _tidy(frame, header.names, numbers, header.units)
    sheet.separator = separator
    return sheet


def _ragged(number: int, found: int, width: int, separator: str | None) -> UserError:
    if found < width:
        cause = "The file may be cut short; remove any notes below the table."
    else:
        cause = f"Put quotes around values that contain {separator!r}, or set the option `separator`."
    return UserError(f"row {number} has {found} cell{'s' * (found > 1)}, but the header has {width}. {cause}")


def sheet_from_frame(frame: pl.DataFrame, numbers: Sequence[int] | None = None) -> Sheet:
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    return _tidy(frame, frame.columns, numbers or range(1, len(frame) + 1), [])


def _tidy(frame: pl.DataFrame, names: Sequence[str], numbers: Sequence[int], units: Sequence[str]) -> Sheet:
    text = pl.col(pl.String).str.replace_all(r"\r\n?", "\n").str.replace_all("\0", "").str.strip_chars()
    frame = frame.with_columns(text.str.normalize("NFC").replace("", None))
    names = [" ".join(name.split()) for name in pl.Series(names, dtype=pl.String).str.normalize("NFC")]
    sheet = Sheet(frame, np.asarray(numbers, dtype=np.int64))
    kept: dict[str, pl.Series] = {}
    for index, (name, column) in enumerate(zip(names, frame, strict=True)):
        if re.fullmatch(r"|Unnamed: \d+|__index_level_\d+__", name):
            if column.null_count() == len(column):
                continue
            name = f"column {index + 1}"
            sheet.unnamed.add(name)
        if name in kept:
            raise UserError(f"two columns are named {name!r}. Rename one.")
        kept[name] = column
        if index < len(units) and units[index]:
            sheet.units[name] = units[index]
    sheet.frame = pl.DataFrame(kept)
    if kept:
        sheet.keep(sheet.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy())
    if sheet.frame.is_empty():
        raise UserError("the table has no rows of data.")
    _drop_totals(sheet)
    return sheet


def _drop_totals(sheet: Sheet) -> None:
    """A last row that says "Total", in a column where no other row does."""
    for column in sheet.frame.select(pl.col(pl.String)):
        if len(column) > 1 and column[-1] and re.match(_TOTAL, column[-1]) and column.str.contains(_TOTAL).sum() == 1:
            sheet.keep(np.arange(len(column)) < len(column) - 1)
            sheet.dropped["rows of totals"] += 1
            return
