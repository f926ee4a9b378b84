"""Infers which columns hold the time."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.sources.table.cells import holds_dates, most_are, sample_of
from tsllm.sources.table.dates import MONTH_NAME, month_number
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions, as_yaml, find_columns
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TimeSpec
from tsllm.sources.table.time_formats import DATE_NAME, TIME_WORD, is_unix, number_format, runs_one_way
from tsllm.sources.table.time_parts import PART_NAMES, PartFinder, is_named, part_in_words
from tsllm.sources.table.times import read_written_times

_USUAL_NAME = re.compile(rf"{DATE_NAME}|time|t|step|time ?(step|idx|index)|period|year|quarter|month|week|day|cycle")
_UNIX_NAME = re.compile(r"(?i)(time|timestamp|unix|epoch|(^|_)ts|_at)([ _(]*(s|ms|utc))?\W*$")
_YEAR = r".*(?<!\d)(19|20)\d\d(?!\d)"
# Times in an unknown spelling: under any name, in a first column without repeats, and under the name of a time.
_SURELY_A_TIME = rf"(?=.*\d:\d\d)({_YEAR}|.*\d[-/.]\d)|\d\d?\W?{MONTH_NAME}\W?\d\d|\d+[-/.]\d+[-/.]\d+$"
_LIKELY_A_TIME = f"{_SURELY_A_TIME}|{_YEAR}"
_PERHAPS_A_TIME = rf"{_LIKELY_A_TIME}|\D*\d+[^\d:.,]+\d|{MONTH_NAME}\W?\d"
_LEAST_TIMES = 4


class TimeFinder:
    def __init__(self, sheet: Sheet, numbers: NumberReader) -> None:
        self.sheet, self.numbers, self.parts = sheet, numbers, PartFinder(sheet, numbers)

    def given(self, options: TableOptions) -> TimeSpec:
        """The columns that the option `time` names, with their parts."""
        time, names = options.time or (), self.sheet.frame.columns
        if isinstance(time, Mapping):
            order = [part for part in PART_NAMES if part in time]
            return TimeSpec([find_columns("time", [time[part]], names)[0] for part in order], order)
        columns = find_columns("time", time, names)
        if len(columns) < 2 or options.time_format:
            return TimeSpec(columns)
        parts = PartFinder(self.sheet, self.numbers, is_given=True)
        first = next((part for part in ("year", "month", "day_of_year") if parts.may_start(columns[0], part)), "date")
        if len((found := parts.refined(TimeSpec(columns[:1], [first]), columns)).columns) == len(columns):
            return found
        example = as_yaml(dict(zip(("year", "month", "day", "hour", "minute"), columns, strict=False)))
        raise UserError(
            f"time: say which part each column holds, as in {example}. The parts are {', '.join(PART_NAMES)}."
        )

    def usual(self, free: Sequence[str]) -> TimeSpec:
        """Dates, or columns with the usual name of a time."""
        dated = [c for c in free if not self.numbers.is_numeric(c) and holds_dates(self.sheet.frame[c])]
        found = self._with_clock(self._best_of(dated), free) if dated else None
        if found and self.sheet.distinct(*found.columns) > 1:
            return found
        named = [c for c in free if re.fullmatch(DATE_NAME, c.lower()) and not self.parts.holds(c, "day")]
        if named and not found:  # if it cannot be read, the user hears why
            return self._with_clock(named[0], free)
        for part in ("year", "month", "day_of_year"):
            for column in (column for column in free if self.parts.may_start(column, part)):
                parts = self.parts.refined(TimeSpec([column], [part]), free)
                if len(parts.columns) > 1 and self._is_believable(parts):
                    return parts
        counters = sorted(filter(self._is_counter, free), key=lambda column: -self.sheet.distinct(column))
        return found or TimeSpec(counters[:1])

    def unusual(self, columns: Sequence[str]) -> Iterator[TimeSpec]:
        """The likeliest first. Dates in an unknown spelling are among them, so that the user hears of them."""
        sheet, numbers = self.sheet, self.numbers
        for column in columns:
            if self._holds_unix_times(column) or self._holds_numbered_dates(column):
                yield self._with_clock(column, columns)
        for column in filter(TIME_WORD.search, columns):
            if len(values := numbers.plain(column)) >= _LEAST_TIMES and set(np.diff(values)) in ({1}, {-1}):
                yield TimeSpec([column])
        for column in columns:
            is_key = column == sheet.frame.columns[0] and sheet.distinct(column) == len(sheet.rows)
            pattern = _PERHAPS_A_TIME if TIME_WORD.search(column) else _LIKELY_A_TIME if is_key else _SURELY_A_TIME
            fits = re.compile(f"(?=.{{1,50}}$)(?:{pattern})").match
            if not numbers.is_numeric(column) and most_are(fits, sheet.frame[column]):
                yield TimeSpec([column])

    def check_no_time(self, columns: Sequence[str]) -> None:
        """Refuses a table whose order of rows is all that it has, if a column shows that this is not enough."""
        sheet = self.sheet
        for column in columns:
            values, is_unnamed = self.numbers.plain(column), column in sheet.unnamed
            if (is_unnamed or column == sheet.frame.columns[0]) and self.parts.holds_years(column):
                if len(columns) > 1 and len(values) > _LEAST_TIMES and (np.abs(np.diff(values)) <= 1).mean() > 0.9:
                    raise self._may_be_a_year(column)
            elif is_unnamed and len(values) >= 24 and self.parts.holds_clock_numbers(column):
                steps = np.diff(values // 100 * 60 + values % 100)
                if 0 < np.median(steps) < 60 and (steps == np.median(steps)).mean() > 0.9:
                    parts = as_yaml({"day_of_year": columns[0], "clock": column})
                    raise sheet.fault(column, -1, f"may be a time of day. Set `time` to [], or as in {parts}.")
            elif part_in_words(sheet.frame[column]) == "month":
                months = np.array([month_number(cell or "") for cell in sheet.frame[column]])
                odd = (np.diff(months, prepend=months[0]) % 12 > 1) & (months != months[0]) | (months == 0)
                if odd.any():  # a further series may begin at the first month again
                    problem = "is not the next month. Write it with its year, like 2024-01, or set `time` to []."
                    raise sheet.fault(column, odd.argmax(), problem)

    def _best_of(self, dated: Sequence[str]) -> str:
        """Of several columns of dates: a usual name, the start of each reading, or else the one with most times."""
        if len(dated) == 1:
            return dated[0]
        counts = {column: self.sheet.distinct(column) for column in dated}

        def rank(column: str) -> tuple[bool, bool, bool, int]:
            is_start = "start" in column.lower() and counts[column] >= 0.9 * max(counts.values())
            return counts[column] > 1, bool(_USUAL_NAME.fullmatch(column.lower())), is_start, counts[column]

        best, finest = max(dated, key=rank), max(dated, key=lambda column: counts[column])
        is_its_day = self.sheet.distinct(best, finest) == counts[finest] >= 2 * counts[best]
        return finest if is_its_day and self._has_clock(finest) and not self._has_clock(best) else best

    def _has_clock(self, column: str) -> bool:
        cells = self.sheet.frame[column]
        if self.numbers.is_numeric(column):  # all numbers but 20240131 and serial numbers need no clock
            values = self.numbers.plain(column)
            return not (self.numbers.is_whole(column) and 9999 < values.min() <= values.max() < 3e7)
        if cells.dtype == pl.String and not any(":" in text for text in sample_of(cells)):
            return False
        return bool(cells.unique().cast(pl.String).str.extract(r"([0-9]{1,2}:[0-9:.]+)").str.contains("[1-9]").any())

    def _with_clock(self, column: str, free: Sequence[str]) -> TimeSpec:
        if self.sheet.distinct(column) == len(self.sheet.rows):  # then a clock may be that of sunrise
            fixed = [c for c in self.sheet.after(column) if self.sheet.distinct(c) == 1]
            free = [c for c in free if is_named(c, "hour") or c in self.sheet.unnamed or c in fixed]
        found = self.parts.refined(TimeSpec([column], ["date"]), free)
        return found if len(found.columns) > 1 and not self._has_clock(column) else TimeSpec([column])

    def _is_believable(self, time: TimeSpec) -> bool:
        """Parts that were told by their place alone must put the rows in order, and leave no doubt."""
        if not set(time.columns) & self.sheet.unnamed:
            return time.parts[0] == "year" or self.sheet.distinct(*time.columns) > 1
        with suppress(UserError):
            ticks = read_written_times(self.sheet, self.numbers, time).ticks
            if runs_one_way(ticks) and np.diff(ticks).all():
                return True
        raise self._may_be_a_year(time.columns[0])

    def _may_be_a_year(self, column: str) -> UserError:
        parts = as_yaml({"year": column}).replace("}", ", month: ...}")
        return self.sheet.fault(column, 0, f"may be a year. Name the parts of `time`, as in {parts}, or set it to [].")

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

    def _holds_unix_times(self, column: str) -> bool:
        """A population is as large as such a time, so the name must say it."""
        is_index = column in self.sheet.unnamed and column == self.sheet.frame.columns[0]
        if not (_UNIX_NAME.search(column) or is_index):
            return False
        values = self.numbers.plain(column)
        return len(np.unique(values)) >= _LEAST_TIMES and runs_one_way(values) and is_unix(values)

    def _holds_numbered_dates(self, column: str) -> bool:
        """Such as 2024, 2024.042 or a spreadsheet's serial numbers, about evenly spaced; 20240131 under any name."""
        values, has_name = self.numbers.plain(column), bool(TIME_WORD.search(column))
        if not len(values) or not (has_name or runs_one_way(values)) or not 1000 < values.min() <= values.max() < 1e14:
            return False
        steps = np.diff(np.unique(values))
        if not (has_name or column in self.sheet.unnamed):
            is_spaced = values.min() > 1.9e7 and (not len(steps) or np.median(steps) in (1, 7, 10, 15, 30, 100))
            is_spaced &= len(values) > 2 * _LEAST_TIMES
        else:
            is_spaced = values.min() > 1e7 or (len(steps) >= _LEAST_TIMES - 1 and _are_even(steps))
        found = number_format(self.sheet, column, values) if is_spaced else "counter"
        return found == "spreadsheet" or (
            found not in ("counter", "unix") and "1700" <= str(values.min())[:4] <= "2100"
        )


def _are_even(steps: np.ndarray) -> bool:
    """Decimal years are rounded, so their steps differ more."""
    return bool(np.isclose(steps, np.median(steps), rtol=0.3 if steps.min() < 1 else 0.11).mean() >= 0.7)
