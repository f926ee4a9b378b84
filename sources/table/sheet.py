"""A block of a table's rows with named columns. The rows remember their place in the file, for error messages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError, excerpt
from tsllm.sources.table.cells import SUMMARY, TOTAL, kind_of, mentions, most_are
from tsllm.sources.table.dates import month_number
from tsllm.sources.table.questions import SKIP_BAD_ROWS, Question, Remedy

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
ROWS_PER_FILE = 1 << 40  # where files are joined, a row's number counts its file too
BAD_ROWS = "rows that `bad_rows` leaves out"
_NO_CELLS = pl.DataFrame()
_NO_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


@dataclass
class Sheet:
    """A block of a table's rows, with what is known about how the file was written."""

    frame: pl.DataFrame  # text is trimmed, and an empty cell is null
    rows: Rows  # each row's number, as a spreadsheet shows it
    blank: Rows = field(default_factory=lambda: np.empty(0, np.int64))  # the numbers of rows of empty cells
    unnamed: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)
    separator: str | None = None
    decimal: str | None = None  # where the file leaves no doubt
    found: dict[str, Any] = field(default_factory=dict)  # the options that say how the file was cut into cells
    position: tuple[int, int] | None = None  # where reading can start again: a byte or a row group, and a row
    continues: bool = False  # the file has more rows
    file_size: int = 0  # in bytes
    rows_in_file: int = 0  # where the file states it
    files: Sequence[str] = ()  # the names of joined files
    dropped: Counter[str] = field(default_factory=Counter)
    _counted: pl.DataFrame | None = None  # the frame to which `_counts` belongs
    _counts: dict[tuple[str, ...], int] = field(default_factory=dict)

    def keep(self, mask: Mask, reason: str | None = None) -> None:
        """Keeps these rows. The others are counted if there is a reason."""
        if left_out := len(mask) - int(np.count_nonzero(mask)):
            self.frame, self.rows = self.frame.filter(mask), self.rows[mask]
            if reason:
                self.dropped[reason] += left_out

    def place(self, index: int | np.integer) -> str:
        file, row = divmod(int(self.rows[index]), ROWS_PER_FILE)
        return f"row {row} of {self.files[file]}" if self.files else f"row {row}"

    def fault(self, column: str, index: int | np.integer, problem: str, *remedies: Remedy) -> Question:
        cell = self.frame[column][int(index)]
        shown = "an empty cell" if cell is None else excerpt(cell)
        return Question(f"{self.place(index)}, column {column!r}: {shown} {problem}", remedies, int(self.rows[index]))

    def bad_rows(self, column: str, rows: Mask, problem: str, *others: Remedy) -> Question:
        """A fault of these rows that leaving them out would mend. That comes first if they are the minority."""
        count = int(rows.sum())
        question = self.fault(column, rows.argmax(), problem, *others)
        if count < len(rows):
            skipping = SKIP_BAD_ROWS._replace(condition=f"to leave out such rows ({count:,} of {len(rows):,} here)")
            question.remedies.insert(0 if 2 * count < len(rows) else len(others), skipping)
            question.bad_rows = self.rows[rows].tolist()
        return question

    def texts(self, column: str) -> pl.Series:
        try:
            return self.frame[column].cast(pl.String)
        except pl.exceptions.PolarsError as error:
            raise UserError(f"column {column!r} holds {self.frame[column].dtype}, where text is needed.") from error

    def strings(self, column: str) -> pl.Series:
        """Reads a column of ids or labels, in which a spreadsheet's `3.0` is `3`."""
        texts = self.texts(column)
        return texts.str.replace(r"^(-?[0-9]+)\.0$", "${1}") if texts.str.ends_with(".0").any() else texts

    def after(self, column: str) -> list[str]:
        """The next column, if there is one."""
        names = self.frame.columns
        return names[names.index(column) + 1 :][:1]

    def distinct(self, *columns: str) -> int:
        """How many different rows there are in these columns."""
        if self._counted is not self.frame:
            self._counted, self._counts = self.frame, {}
        if columns not in self._counts:
            self._counts[columns] = self._distinct(columns)
        return self._counts[columns]

    def _distinct(self, columns: Sequence[str]) -> int:
        if len(columns) < 2:
            return self.frame.get_column(columns[0]).n_unique() if columns else 1
        return pl.DataFrame([self.frame[column] for column in dict.fromkeys(columns)]).n_unique()

    def series_numbers(self, ids: Sequence[str]) -> Rows:
        """For each row, the index of the first row with the same ids."""
        if not ids:
            return np.zeros(len(self.rows), dtype=np.int64)
        keys = pl.DataFrame({str(i): self.frame[name] for i, name in enumerate(ids)})
        first_rows = keys.with_row_index().select(pl.col("index").first().over(keys.columns))
        return first_rows.to_series().to_numpy().astype(np.int64)

    def varies(self, column: str, ids: Sequence[str]) -> bool:
        """Whether any series has two different values in the column."""
        cells = self.frame[column]
        filled = Sheet(self.frame.filter(cells.is_not_null()), self.rows) if cells.null_count() else self
        return filled.distinct(*ids, column) > filled.distinct(*ids)

    def drop_totals(self) -> None:
        """The rows that a spreadsheet adds up. A category named Total, with a row for each time, is data."""
        if len(self.frame) < 2:
            return
        totals = np.zeros(len(self.frame), dtype=bool)
        for cells, last in zip(self.frame, () if self.continues else self.frame.row(-1), strict=False):
            if isinstance(last, str) and re.match(TOTAL, last) and cells.str.contains(TOTAL).sum() == 1:
                totals[-1] = True
        names = self.frame.to_series()
        if names.dtype == pl.String and mentions(names, ("total", "sum", "gesamt", "average", "mean")):
            summaries = names.str.contains(SUMMARY).fill_null(False)
            others = names.filter(~summaries)
            if not most_are(_is_time, others):  # then only `East Total`, once beside rows of `East`
                summaries &= names.is_unique() & names.str.strip_suffix(" Total").is_in(others.unique().to_list())
            totals |= summaries.fill_null(False).to_numpy()
        self.keep(~totals, "rows of totals")


def _is_time(text: str) -> bool:
    return kind_of(text) == "date" or bool(month_number(text) or re.fullmatch(r"Q?\d+", text))


def frame_of(columns: Mapping[str, pl.Series]) -> pl.DataFrame:
    """Several times as fast as polars' constructor, which matters for small files."""
    named = [cells if cells.name == name else cells.alias(name) for name, cells in columns.items()]
    return named[0].to_frame().hstack(named[1:], in_place=True) if named else pl.DataFrame()


def sheet_from_frame(frame: pl.DataFrame, numbers: Sequence[int] | None = None) -> Sheet:
    """A whole table. `numbers` are those of its rows in the file."""
    sheet = make_sheet(frame.get_columns(), frame.columns, range(1, len(frame) + 1) if numbers is None else numbers)
    if not len(sheet.rows):
        raise UserError("the table has no rows of data.")
    return sheet


def make_sheet(
    columns: Sequence[pl.Series],
    names: Sequence[str],
    numbers: Sequence[int] | Rows,
    units: Sequence[str] = (),
    *,
    is_tidy: bool = False,
) -> Sheet:
    """Leaves out the rows and the unnamed columns that are empty, and numbers the columns that share a name."""
    sheet = Sheet(_NO_CELLS, np.asarray(numbers, dtype=np.int64))
    by_name: dict[str, list[int]] = {}
    columns = columns if is_tidy else list(map(_tidy, columns))
    for index, (name, cells) in enumerate(zip(names, columns, strict=True)):
        name = " ".join(unicodedata.normalize("NFC", name).split())
        if _NO_NAME.fullmatch(name):
            if not cells.count():
                continue
            sheet.unnamed.add(name := f"column {index + 1}")
        if name == "*" or (name.startswith("^") and name.endswith("$")):  # polars would take it for a pattern
            name = f"({name})"
        by_name.setdefault(name, []).append(index)
    final_names: dict[int, str] = {}
    for name, indexes in by_name.items():
        differ = any(not columns[indexes[0]].equals(columns[index]) for index in indexes[1:])
        for count, index in enumerate(indexes if differ else indexes[:1], 1):
            final_names[index] = f"{name} ({count})" if differ else name
    kept = {name: columns[index] for index, name in sorted(final_names.items())}
    sheet.units = {name: units[index] for index, name in final_names.items() if index < len(units) and units[index]}
    sheet.frame = frame_of(kept)
    if not kept:
        sheet.blank, sheet.rows = sheet.rows, sheet.rows[:0]
    elif all(cells.null_count() for cells in kept.values()):
        filled = sheet.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
        sheet.blank = sheet.rows[~filled]
        sheet.keep(filled)
    return sheet


def _tidy(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    cells = cells.cast(pl.String)
    if not cells.str.contains(r'[^ -~]|^ | $|^$|^="').any():
        return cells
    cells = cells.str.replace_all(r"\r\n?", "\n").str.replace_all("\0", "").str.strip_chars().str.normalize("NFC")
    cells = cells.str.replace(r'^="(.*)"$', "${1}")  # which keeps a spreadsheet from changing the text
    return cells.set(cells.str.len_bytes() == 0, None)
