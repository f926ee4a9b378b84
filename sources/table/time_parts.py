"""Infers which part of the time each of several columns holds: by its name or, without one, by its place."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from tsllm.sources.table.cells import holds_clocks, holds_dates, most_are
from tsllm.sources.table.dates import month_number
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TimeSpec
from tsllm.sources.table.time_formats import runs_one_way
from tsllm.sources.table.times import RANGES

PART_NAMES = {
    "date": "date",
    "year": "year|yr|yyyy|yy|jahr|año|ano|anno|année",
    "quarter": "quarter|qtr",
    "month": "month|m|mo|mon|mm|mn|monat|mes|mês|mois",
    "week": "week|wk|iso week",
    "day": "day|d|dy|dd|da|date|day of month|tag|dia|día|jour",
    "day_of_year": "doy|day ?of ?(the )?year|julian ?day|jd|jday|yday|day",
    "clock": "(local )?time|hhmm|hour|hr",
    "hour": "hour|hr|hh|he|hour ?(ending|beginning|of day)|stunde|hora|heure|time",
    "period": "(settlement |trading )?(period|interval)",
    "minute": "minute|min|mi|mm|mn",
    "second": "second|sec|ss",
}
_OTHER_MEANINGS = ("m", "d", "min", "mm", "mn", "date", "tag")  # these count only right after the coarser part
_FINER: dict[str, tuple[str, ...]] = {
    "year": ("month", "week", "quarter", "day_of_year"),
    "month": ("day",),
    **dict.fromkeys(("date", "day", "day_of_year"), ("clock", "hour", "period")),
    "hour": ("minute",),
    "minute": ("second",),
}
_PERIODS_IN_A_DAY = (24, 25, 48, 50, 96, 100, 288)  # with the day on which the clocks go back


@lru_cache(maxsize=1024)
def plain_name(column: str) -> str:
    """`Year (yyyy)`, `#YEAR` and `year_` are all `year`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=.)[(\[].*", "", column.lower())))


def is_named(column: str, part: str) -> bool:
    return bool(re.fullmatch(PART_NAMES[part], plain_name(column)))


def part_in_words(cells: pl.Series) -> str | None:
    """Months or quarters. `M01` may also be a machine."""
    if most_are(month_number, cells):
        return "month"
    if cells.name.lower() == "period" and most_are(re.compile(r"M\d\d?").fullmatch, cells):
        return "month"
    return "quarter" if most_are(re.compile("Q0?[1-4]").fullmatch, cells) else None


class PartFinder:
    """With `is_given`, the user has listed the columns, so each of them must be a part."""

    def __init__(self, sheet: Sheet, numbers: NumberReader, *, is_given: bool = False) -> None:
        self.sheet, self.numbers, self.is_given = sheet, numbers, is_given

    def may_start(self, column: str, part: str) -> bool:
        """Whether the column may hold the coarsest part."""
        if part == "year" and is_named(column, part):
            return self.numbers.is_whole(column)
        if part == "year":
            return (self.is_given or column in self.sheet.unnamed) and self.holds_years(column)
        return is_named(column, part) and plain_name(column) != "day" and self.holds(column, part)

    def refined(self, time: TimeSpec, free: Sequence[str]) -> TimeSpec:
        """With the columns that hold ever finer parts. Of several ways, the one that tells most rows apart."""
        free = [column for column in free if column not in time.columns]
        following = free[:1] if self.is_given else self.sheet.after(time.columns[-1])
        ways = []
        for part in _FINER.get(time.parts[-1], ()):
            if column := next((c for c in free if self._is_part(c, part, time, c in following)), None):
                ways.append(self.refined(TimeSpec([*time.columns, column], [*time.parts, part]), free))
        if len(ways) < 2:
            return ways[0] if ways else time
        return max(ways, key=lambda way: (self.sheet.distinct(*way.columns), len(way.columns)))

    def _is_part(self, column: str, part: str, time: TimeSpec, is_next: bool) -> bool:
        cells, has_name = self.sheet.frame[column], is_named(column, part)
        if not self.numbers.is_numeric(column):
            is_week = part == "week" and has_name and not holds_dates(cells)
            return holds_clocks(cells) if part == "clock" else is_week or part_in_words(cells) == part
        if has_name and part not in ("clock", "period") and plain_name(column) != "time":
            return self.holds(column, part) and (is_next or plain_name(column) not in _OTHER_MEANINGS)
        if not (has_name or is_next):
            return False
        is_meant = has_name or self.is_given
        if part == "clock":
            fits = self.holds_clock_numbers(column) and (is_meant or runs_one_way(self.numbers.plain(column)))
            return fits and self._tells_apart(time.columns, column)
        if part == "second" or not (is_meant or column in self.sheet.unnamed) or not self.numbers.is_whole(column):
            return False
        least, most = self.numbers.plain(column).min(), self.numbers.plain(column).max()
        if part == "period":
            return is_meant and least == 1 and most in _PERIODS_IN_A_DAY and self._tells_apart(time.columns, column)
        if not self.holds(column, part):
            return False
        if time.parts[-1] != "year":
            return self._tells_apart(time.columns, column)
        if part == "month" and (days := [c for c in self.sheet.after(column) if self.holds(c, "day")]):
            pair = [*time.columns, column]
            if self.sheet.distinct(*pair, *days) >= 2 * self.sheet.distinct(*pair):
                return True
        # Otherwise only its largest value tells a month from a quarter, a week or a day.
        return bool(most >= RANGES[part][1] - (part in ("week", "day_of_year"))) and self._tells_apart(
            time.columns, column
        )

    def _tells_apart(self, coarser: list[str], column: str) -> bool:
        """Without a name that leaves no doubt, a part must tell apart rows that share the coarser ones."""
        return self.is_given or self.sheet.distinct(*coarser, column) >= 2 * self.sheet.distinct(*coarser)

    def holds(self, column: str, part: str) -> bool:
        """A few values out of range are mistakes to report. But past 31, a `day` is one of the year."""
        if not self.numbers.is_whole(column):
            return part_in_words(self.sheet.frame[column]) == part
        values, (least, most) = self.numbers.plain(column), RANGES[part]
        share = ((least <= values) & (values <= most)).mean()
        return bool(share == 1 or (share >= 0.9 and part != "day" and is_named(column, part)))

    def holds_years(self, column: str) -> bool:
        values = self.numbers.plain(column)
        are_years = self.numbers.is_whole(column) and 1700 <= values.min() <= values.max() < 2200
        return bool(are_years) and (self.is_given or runs_one_way(values))

    def holds_clock_numbers(self, column: str) -> bool:
        """Such as 930 or 93000 for half past nine, or a spreadsheet's fraction of a day."""
        if not len(values := self.numbers.plain(column)) or values.min() < 0:
            return False
        if not self.numbers.is_whole(column):
            return bool(values.max() < 1 and plain_name(column) == "time")
        values = values // 100 if values.max() > 2400 and (values % 100 < 60).all() else values
        return bool(values.max() <= 2400 and (values % 100 < 60).all() and np.median(values) > 100)
