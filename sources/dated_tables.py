"""For datasets that come as dated tables, which users may open and save again before they reach a build."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from upath import UPath

from tsllm.schemas.record import Record
from tsllm.sources.table.files import read_sheet
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import ReadingOptions, TableOptions
from tsllm.sources.table.reader import read_cases, read_times
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.times import DAY

Days = NDArray[np.int64]  # since 1970


class DatedTables(ReadingOptions):
    """Gives a source the reading options of `table`, and methods that read dated tables with them."""

    def table_options(self, **roles: Any) -> TableOptions:
        given = {key: value for key in ReadingOptions.model_fields if (value := getattr(self, key)) is not None}
        return TableOptions.parse({"missing": ()} | roles | given, "source")

    def sheet_of(self, file: UPath) -> Sheet:
        return read_sheet(file, self.table_options())

    def days_in(self, sheet: Sheet, column: str) -> Days:
        """Reads a column of dates as days since 1970."""
        times = read_times(sheet, NumberReader(sheet, self.decimal), [column], self.table_options())
        if not (times.dated and times.known.all()):
            raise sheet.fault(column, int(times.known.argmin()), "is not a date. Write it like 2024-01-31.")
        return times.ticks // DAY

    def series_in(self, sheet: Sheet, time: str, **roles: Any) -> list[tuple[Record, Days]]:
        """Returns each series in time order, with gaps for missing dates, and the day of each step."""
        spec, cases = read_cases(sheet, self.table_options(**{"time": time, "id": (), "layout": "columns"} | roles))
        if not spec.axis.dated:
            raise sheet.fault(time, 0, "is not a date. Write it like 2024-01-31.")
        return [(case.record, case.ticks // DAY) for case in cases if case.ticks is not None]


def day_number(date: str) -> int:
    """Converts an ISO date to days since 1970."""
    return int(np.datetime64(date, "D").astype(np.int64))


def date_of(day: int) -> str:
    """Converts days since 1970 to an ISO date."""
    return str(np.datetime64(day, "D"))
