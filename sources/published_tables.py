"""A publisher's table with known columns, which a user may have opened and saved again."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from upath import UPath

from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.example import Floats
from tsllm.sources.table.files import read_sheet
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.reader import read_times


class PublishedTable:
    """A publisher's table, whose columns are found in any case. Errors name the row and column, but not the file."""

    def __init__(self, file: UPath, required: Sequence[str] = ()) -> None:
        self.sheet = read_sheet(file, TableOptions())
        self.columns = self.sheet.frame.columns
        self._numbers = NumberReader(self.sheet, None)
        for column in required:
            require_column(self.columns, column)

    def __len__(self) -> int:
        return len(self.sheet.frame)

    def name(self, column: str) -> str | None:
        """A column's name as the file spells it."""
        return column if column in self.columns else find_column(self.columns, column)

    def texts(self, column: str) -> list[str]:
        """Reads a column as text. Empty cells, and all cells of an absent column, give the empty string."""
        name = self.name(column)
        return self.sheet.strings(name).fill_null("").to_list() if name else [""] * len(self)

    def numbers(self, column: str) -> Floats:
        name = self.name(column)
        try:
            return self._numbers.read(name) if name else np.full(len(self), np.nan)
        except UserError as error:  # its remedies are options of `table`, which these sources do not have
            raise UserError(f"{str(error).rpartition('. ')[0] or error}. Correct it.") from error

    def measurements(self, *others: str | None) -> dict[str, Floats]:
        """The columns of numbers apart from `others`, and from the row numbers that pandas writes."""
        counters = self.sheet.unnamed if len(self.sheet.unnamed) < len(self.columns) else set()
        names = [name for name in self.columns if name not in (*others, *counters) and self._numbers.is_numeric(name)]
        if not names:
            raise UserError("it has no column of measurements.")
        return {name: self.numbers(name) for name in names}

    def integers(self, column: str) -> NDArray[np.int64]:
        values = self.numbers(column)
        self.refuse(column, ~(np.abs(values) < 2**53) | (values != np.round(values)), "is not a whole number.")
        return values.astype(np.int64)

    def times(self, column: str, day_first: bool) -> NDArray[np.int64]:
        """Reads a column of times as microseconds since 1970."""
        times = read_times(self.sheet, self._numbers, [column], TableOptions(day_first=day_first))
        self.refuse(column, ~times.known | (not times.dated), "is not a date and a time.")
        return times.ticks

    def ids(self, column: str) -> NDArray[np.int64]:
        """Reads a column of whole numbers that must all differ."""
        ids = self.integers(column)
        self.refuse(column, ~pl.Series(ids).is_first_distinct().to_numpy(), "is also in an earlier row. Remove one.")
        return ids

    def refuse(self, column: str, wrong: NDArray[np.bool_], problem: str) -> None:
        """Raises an error about the first row in which `wrong` is true."""
        if wrong.any():
            raise self.fault(column, int(wrong.argmax()), problem)

    def fault(self, column: str, index: int, problem: str) -> UserError:
        return self.sheet.fault(self.name(column) or column, index, problem)


def find_column(columns: Sequence[str], *names: str) -> str | None:
    """Returns the first of `names` that is among the columns, in any case, as the file spells it."""
    by_lower = {column.lower(): column for column in reversed(columns)}
    return next((by_lower[name.lower()] for name in names if name.lower() in by_lower), None)


def require_column(columns: Sequence[str], *names: str) -> str:
    """Is like `find_column`, but raises an error if none of the names is there."""
    if (found := find_column(columns, *names)) is None:
        raise UserError(f"there is no column {names[0]!r}. {suggest(names[0], columns)}")
    return found
