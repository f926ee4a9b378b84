"""Infers which columns hold the time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.sources.table.calendar import LEAST_ROWS
from tsllm.sources.table.cells import holds_dates, most_are, sample_of
from tsllm.sources.table.dates import MONTH_NAME
from tsllm.sources.table.infer_ids import is_named_like_id
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TIME_PARTS, TableOptions, as_yaml, find_columns
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TimeAxis
from tsllm.sources.table.time_formats import (
    DATE_NAME,
    TIME_WORD,
    choose_reading,
    is_even,
    number_formats,
    runs_one_way,
    ticks_by_reading,
)
from tsllm.sources.table.time_parts import PartFinder, is_named, plain_name
from tsllm.sources.table.times import DAY, Ticks, months_of

_USUAL_NAME = re.compile(rf"{DATE_NAME}|time|t|step|time ?(step|idx|index)|period|year|quarter|month|week|day|cycle")
_EDIT_NAME = re.compile(r"(?i)update|modif|publish")
UNIX_NAME = re.compile(r"(?i)(time|timestamp|clock|unix|epoch|(^|_)ts|_at)([ _(]*(s|ms|utc))?\W*$")
_YEAR = r".*(?<!\d)(19|20)\d\d(?!\d)"
# Times in an unknown spelling: under any name, in the first column, and under the name of a time.
_SURELY_A_TIME = rf"(?=.*\d:\d\d)({_YEAR}|.*\d[-/.]\d)|\d\d?\W?{MONTH_NAME}\W?\d\d|[A-Z]?\d+[-/.]\d+[-/.]\d+$"
_LIKELY_A_TIME = rf"{_SURELY_A_TIME}|{_YEAR}|(19|20)\d{{6}}|{MONTH_NAME}\W?\d|\d\d?\W{MONTH_NAME}"
_PERHAPS_A_TIME = rf"{_LIKELY_A_TIME}|\D*\d+[^\d:.,]+\d"
_LEAST_TIMES = 4


class TimeFinder:
    """Finds the columns that hold a sheet's time, from the options or from their names and values."""

    def __init__(self, sheet: Sheet, numbers: NumberReader) -> None:
        self.sheet, self.numbers, self.parts = sheet, numbers, PartFinder(sheet, numbers)

    def given(self, options: TableOptions) -> TimeAxis:
        """The columns that the option `time` names, with their parts."""
        time, names = options.time or (), self.sheet.frame.columns
        if isinstance(time, Mapping):
            order = [part for part in TIME_PARTS if part in time]
            return TimeAxis([find_columns("time", [time[part]], names)[0] for part in order], order)
        columns = find_columns("time", time, names)
        if len(columns) < 2 or options.time_format:
            return TimeAxis(columns)
        parts = PartFinder(self.sheet, self.numbers, is_given=True)
        first = next((part for part in ("year", "month", "day_of_year") if parts.may_start(columns[0], part)), "date")
        if len((found := parts.refined(TimeAxis(columns[:1], [first]), columns)).columns) == len(columns):
            return found
        example = as_yaml(dict(zip(("year", "month", "day", "hour", "minute"), columns, strict=False)))
        raise UserError(
            f"time: say which part each column holds, as in {example}. The parts are {', '.join(TIME_PARTS)}."
        )

    def usual(self, free: Sequence[str]) -> TimeAxis:
        """Dates, parts of a date, or a counter with the usual name of a time."""
        dated = [
            c
            for c in free
            if not self.numbers.is_numeric(c) and (self.numbers.kind(c) == "date" or holds_dates(self.sheet.frame[c]))
        ]
        found = self._with_clock(self._best_of(dated), free) if dated else None
        if found and self.sheet.distinct(*found.columns) > 1:
            return found
        named = [c for c in free if self._is_named_date(c) and not self.parts.holds(c, "day")]
        if named and not found:  # if it cannot be read, the user hears why
            return self._with_clock(named[0], free)
        free = [column for column in free if not is_named_like_id(column)]
        for part in ("year", "month", "day_of_year"):
            starts = [column for column in free if self.parts.may_start(column, part)]
            for column in sorted(starts, key=lambda column: not is_named(column, part))[:3]:
                parts = self.parts.refined(TimeAxis([column], [part]), free)
                if len(parts.columns) > 1 and (part == "year" or self.sheet.distinct(*parts.columns) > 1):
                    return parts
        counters = sorted(filter(self._is_counter, free), key=lambda column: -self.sheet.distinct(column))
        return found or TimeAxis(counters[:1])

    def _is_named_date(self, column: str) -> bool:
        name = column.lower() if self.numbers.is_numeric(column) else plain_name(column)
        return bool(re.fullmatch(f"{DATE_NAME}|yyyymmdd", name))

    def unusual(self, columns: Sequence[str]) -> Iterator[TimeAxis]:
        """Lists less obvious time columns, the likeliest first.

        It includes dates in an unknown spelling, so that the user is told of them.
        """
        sheet, numbers = self.sheet, self.numbers
        for column in columns:
            if formats := self._formats_of_numbers(column):
                time = self._with_clock(column, columns)
                yield choose_reading(sheet, numbers, [replace(time, format=written) for written in formats])
        for column in columns:
            is_key = column == sheet.frame.columns[0] and sheet.distinct(column) == len(sheet.rows)
            pattern = _PERHAPS_A_TIME if TIME_WORD.search(column) else _LIKELY_A_TIME if is_key else _SURELY_A_TIME
            fits = re.compile(f"(?=.{{1,80}}$)(?:{pattern})").match
            if not numbers.is_numeric(column) and most_are(fits, sheet.frame[column]):
                yield self._with_clock(column, columns)
        for column in filter(TIME_WORD.search, columns):
            if len(values := numbers.plain(column)) >= _LEAST_TIMES and set(np.diff(values)) in ({1}, {-1}):
                yield TimeAxis([column])

    def _formats_of_numbers(self, column: str) -> list[str]:
        """The ways in which a column of numbers may hold dates."""
        sheet, values = self.sheet, self.numbers.plain(column)
        if not len(values) or not 1000 < values.min() <= values.max() < 5e18:
            return []
        is_first = column == sheet.frame.columns[0]
        has_name = bool(TIME_WORD.search(column) or UNIX_NAME.search(column))
        is_one_date = 1.9e7 < values.min() <= values.max() < 2.1e7  # its clock may be in the next column
        if sheet.distinct(column) < (_LEAST_TIMES if has_name or is_first else LEAST_ROWS) and not is_one_date:
            return []
        formats = number_formats(sheet, column, values, None if has_name else "date")
        readings = [TimeAxis([column], format=written) for written in formats if written != "counter"]
        fitting = ticks_by_reading(sheet, self.numbers, readings, tolerant=has_name)
        return [str(r.format) for r, ticks in fitting if self._is_time(column, str(r.format), ticks, has_name)]

    def _is_time(self, column: str, written: str, ticks: Ticks, has_name: bool) -> bool:
        """The more easily a measurement could pass for such times, the more their name, place and rhythm must say."""
        years = months_of(ticks) // 12 + 1970
        if not 1700 <= years.min() <= years.max() <= 2100:
            return False
        is_first, is_unnamed = column == self.sheet.frame.columns[0], column in self.sheet.unnamed
        is_regular = is_even(ticks, 0.3 if written == "decimal_year" else 0.11)
        match written:
            case "unix":  # a population is as large, and may grow as evenly
                step = round(float(np.median(np.diff(np.sort(ticks)).astype(np.float64))), -3)
                is_round = is_regular and step > 0 and not (DAY % step and step % DAY)
                is_likely = len(ticks) >= LEAST_ROWS and (is_round or (is_first and years.min() > 1995))
                return runs_one_way(ticks) and bool(is_likely or UNIX_NAME.search(column) or (is_first and is_unnamed))
            case "julian":
                return runs_one_way(ticks) and (has_name or is_first)
            case "spreadsheet":
                return is_regular and has_name
            case "%Y" | "decimal_year":
                return is_regular and (has_name or ((is_first or is_unnamed) and runs_one_way(ticks)))
        return has_name or is_regular or not _LEAST_TIMES <= len(ticks) <= 2 * LEAST_ROWS

    def _best_of(self, dated: Sequence[str]) -> str:
        """Of several columns of dates: a usual name, the start of each reading, or else the one with most times."""
        if len(dated) == 1:
            return dated[0]
        counts = {column: self.sheet.distinct(column) for column in dated}

        def rank(column: str) -> tuple[bool, bool, bool, bool, int]:
            is_start = "start" in column.lower() and counts[column] >= 0.9 * max(counts.values())
            is_usual, is_edit = bool(_USUAL_NAME.fullmatch(column.lower())), bool(_EDIT_NAME.search(column))
            return counts[column] > 1, is_usual, is_start, not is_edit, counts[column]

        best, finest = max(dated, key=rank), max(dated, key=lambda column: counts[column])
        is_its_day = self.sheet.distinct(best, finest) == counts[finest] >= 2 * counts[best]
        return finest if is_its_day and self._has_clock(finest) and not self._has_clock(best) else best

    def _has_clock(self, column: str) -> bool:
        cells = self.sheet.frame[column]
        if self.numbers.is_numeric(column):  # all numbers but 20240131 and serial numbers need no clock
            values = self.numbers.plain(column)
            return not (self.numbers.is_whole(column) and 9999 < values.min() <= values.max() < 4e7)
        if cells.dtype == pl.String and not any(":" in text for text in sample_of(cells)):
            return False
        return bool(
            cells.unique()
            .cast(pl.String)
            .str.extract(r"(?:[^0-9:]|[0-9]{4}:)([0-9]{1,2}:[0-9:.]+)")
            .str.contains("[1-9]")
            .any()
        )

    def _with_clock(self, column: str, free: Sequence[str]) -> TimeAxis:
        if self.sheet.distinct(column) == len(self.sheet.rows):  # then a clock may be that of sunrise
            fixed = [
                c for c in self.sheet.after(column) if not self.numbers.is_numeric(c) and self.sheet.distinct(c) == 1
            ]
            free = [
                c for c in free if is_named(c, "hour") or is_named(c, "clock") or c in self.sheet.unnamed or c in fixed
            ]
        free = [other for other in free if not is_named_like_id(other)]
        if not free or self._has_clock(column):
            return TimeAxis([column])
        found = self.parts.refined(TimeAxis([column], ["date"]), free)
        return found if len(found.columns) > 1 else TimeAxis([column])

    def _is_counter(self, column: str) -> bool:
        """A column named `time` may also hold measurements, such as lap times, which are in no order."""
        name = column.lower().replace("_", " ")
        is_usual = bool(_USUAL_NAME.fullmatch(name)) or is_named(column, "year")
        begins_so = re.match(r"(time|timestamp|seconds?|minutes?)\b", name)
        if not ((is_usual or begins_so) and self.numbers.is_numeric(column)):
            return False
        values = self.numbers.read(column)
        values = values[np.isfinite(values)]
        if not len(values) or runs_one_way(values):
            return len(values) > 0
        distinct, counts = np.unique(values, return_counts=True)  # shuffled rows still lie on a grid
        is_grid = np.isclose(np.diff(distinct), np.diff(distinct).min()).mean() >= 0.5
        return bool(is_usual and is_grid and (self.numbers.is_whole(column) or np.ptp(counts) <= 1))
