"""Infers which part of the time each of several columns holds: by its name, or by the way in which it counts."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product

import numpy as np
import polars as pl

from tsllm.schemas.example import Floats
from tsllm.sources.table.cells import holds_clocks, most_are
from tsllm.sources.table.dates import month_number
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.questions import NO_TIME, Remedy
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TimeAxis
from tsllm.sources.table.time_formats import YEAR_WORDS, is_even, number_formats, runs_one_way, ticks_by_reading
from tsllm.sources.table.times import NUMBER_IN_A_WORD, NUMBER_WORDS, RANGES, Ticks, part_values

_PART_NAMES = {
    "date": "date",
    "year": YEAR_WORDS,
    "quarter": "quarter|qtr",
    "month": "month|m|mo|mon|mm|mn|monat|mes|mês|mois|月",
    "week": "week|wk|iso week|kw|(kalender)?woche|semana|semaine|settimana",
    "day": "day|d|dy|dd|da|date|day of month|tag|dia|día|jour|日",
    "day_of_year": "doy|day ?of ?(the )?year|julian ?day|jd|jday|yday|day",
    "clock": ".*time|hhmm|hour|hr",
    "hour": "hour|hr|hh|he|hour ?(ending|beginning|of day)|stunde|hora|heure",
    "period": "(settlement |trading )?(period|interval)",
    "minute": "minute|min|mi|mm|mn",
    "interval": "(delivery )?interval",
    "second": "second|sec|ss",
    "millisecond": "milliseconds?|millis|msec|ms",
}
_OTHER_MEANINGS = ("m", "d", "min", "mm", "mn", "date", "tag")  # these count only right after the coarser part
_FINER: dict[str, tuple[str, ...]] = {
    "year": ("month", "week", "quarter", "day_of_year"),
    "month": ("day",),
    **dict.fromkeys(("date", "day", "day_of_year"), ("clock", "hour", "period")),
    "hour": ("minute", "interval"),
    "minute": ("second",),
    **dict.fromkeys(("clock", "second"), ("millisecond",)),
}
# How many different values a part has in a whole cycle, with the day on which the clocks go back.
_CYCLES: dict[str, Sequence[int]] = {"quarter": [4], "month": [12], "week": [52, 53], "day_of_year": [365, 366]}
_CYCLES |= {"day": range(28, 32), "hour": [24], "minute": [2, 4, 6, 12, 30, 60], "clock": range(24, 1441)}
_CYCLES |= {"period": [24, 25, 48, 50, 96, 100, 144, 288], "interval": [2, 4, 6, 12]}
_MOST_COUNTERS = 8  # columns that are tried as parts without a name


@lru_cache(maxsize=1024)
def plain_name(column: str) -> str:
    """Normalises a column's name, so that `Year (yyyy)`, `#YEAR` and `year_` are all `year`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=.)[(\[].*", "", column.lower())))


def is_named(column: str, part: str) -> bool:
    """A name may be in two languages, as in `年/Year`."""
    return bool(re.fullmatch(rf"([^ -~]+ )?({_PART_NAMES[part.removeprefix('epi_')]})( [^ -~]+)?", plain_name(column)))


def part_in_words(cells: pl.Series) -> str | None:
    """Months or quarters. `M01` may also be a machine."""
    is_period = cells.name.lower() == "period" and most_are(re.compile(r"M\d\d?").fullmatch, cells)
    if is_period or most_are(month_number, cells):
        return "month"
    return "quarter" if most_are(re.compile("Q0?[1-4]").fullmatch, cells) else None


def _has_a_number(text: str) -> bool:
    return bool(text.lower().rstrip(".") in NUMBER_WORDS or re.match(NUMBER_IN_A_WORD, text))


def counts(values: Floats) -> bool:
    """Whether the values go on by one step, where they change, as a part of a time does and a measurement does not."""
    changes = np.flatnonzero(np.diff(values)) + 1
    if not len(changes):
        return True
    steps = values[changes] - values[changes - 1]
    usual = np.sort(steps)[len(steps) // 2]
    starts_again = (steps * usual < 0) & np.isin(values[changes], (values.min(), values.max()))
    return bool(((steps == usual) | starts_again).mean() >= 0.7)


class PartFinder:
    """Finds which part of the time each column holds.

    With `is_given`, the user has listed the columns, so each of them must be a part.
    """

    def __init__(self, sheet: Sheet, numbers: NumberReader, *, is_given: bool = False) -> None:
        self.sheet, self.numbers, self.is_given = sheet, numbers, is_given
        self.values = cache(self._values)

    def _values(self, column: str) -> Floats:
        """The whole numbers in a column, also from words such as `Jan` or `H01`. Empty for any other column."""
        if self.numbers.is_numeric(column):
            return self.numbers.plain(column) if self.numbers.is_whole(column) else np.empty(0)
        if not most_are(_has_a_number, self.sheet.frame[column]):
            return np.empty(0)
        values = part_values(self.sheet, self.numbers, column)
        return values[~np.isnan(values)]

    def holds(self, column: str, part: str) -> bool:
        """A few values out of range are mistakes to report. But past 31, a `day` is one of the year."""
        if part == "clock":
            return self._holds_clock_numbers(column)
        if not len(values := self.values(column)) or (part == "interval" and values.max() not in _CYCLES[part]):
            return False
        if part == "minute" and 1 == values.min() < values.max() <= 12 and not is_named(column, part):
            return False  # these are the intervals of an hour
        share = ((RANGES[part][0] <= values) & (values <= RANGES[part][1])).mean()
        return bool(share == 1 or (share >= 0.9 and part != "day" and is_named(column, part)))

    def _holds_clock_numbers(self, column: str) -> bool:
        """Such as 930 or 93000 for half past nine, or a spreadsheet's fraction of a day."""
        if not len(values := self.numbers.plain(column)) or values.min() < 0:
            return False
        if not self.numbers.is_whole(column):
            return bool(values.max() < 1 and plain_name(column) == "time")
        values = values // 100 if values.max() > 2400 and (values % 100 < 60).all() else values
        return bool(values.max() <= 2400 and (values % 100 < 60).all() and np.median(values) > 100)

    def may_start(self, column: str, part: str) -> bool:
        """Whether the column may hold the coarsest part."""
        if part != "year":
            return is_named(column, part) and plain_name(column) != "day" and self.holds(column, part)
        if not self.numbers.is_whole(column):
            return False
        values = self.numbers.plain(column)
        are_years = 1700 <= values.min() <= values.max() < 2200 and (self.is_given or runs_one_way(values))
        return bool(are_years) or is_named(column, part)

    def refined(self, time: TimeAxis, free: Sequence[str]) -> TimeAxis:
        """With the columns that hold ever finer parts."""
        time = max(self._by_name(time, free), key=lambda way: (self.sheet.distinct(*way.columns), len(way.columns)))
        if len(ways := self.by_counting(time, free)) > 1:
            remedies = [*(Remedy(way.option) for way in ways[:2]), NO_TIME]
            raise self.sheet.fault(time.columns[0], 0, "begins a time whose parts are not certain.", *remedies)
        return ways[0] if ways else time

    def within(self, coarse: str, columns: Sequence[str]) -> TimeAxis | None:
        """The columns that go through the months of a year, the hours of a day or the like, without saying which."""
        for column, part in product(columns[:4], _FINER[coarse]):
            time = TimeAxis([column], [part])
            is_cycle = part in ("month", "day", "hour") and self.holds(column, part) and self._fills_cycle(time)
            if self._is_called(column, part, is_next=False) or (is_cycle and counts(self.values(column))):
                return max(self._by_name(time, columns), key=lambda way: len(way.columns))
        return None

    def _by_name(self, time: TimeAxis, free: Sequence[str]) -> Iterator[TimeAxis]:
        yield time
        free = [column for column in free if column not in time.columns]
        following = free[:1] if self.is_given else self.sheet.after(time.columns[-1])
        for part in _FINER.get(time.parts[-1], ()):
            if column := next((c for c in free if self._is_called(c, part, c in following)), None):
                yield from self._by_name(time.plus(column, part), free)

    def _is_called(self, column: str, part: str, is_next: bool) -> bool:
        cells = self.sheet.frame[column]
        is_spelt_so = holds_clocks(cells) if part == "clock" else part_in_words(cells) == part
        if is_spelt_so and not self.numbers.is_numeric(column):
            return True
        if part in ("clock", "period") or not is_named(column, part):  # `time` and `period` may be anything
            return False
        return self.holds(column, part) and (is_next or plain_name(column) not in _OTHER_MEANINGS)

    def by_counting(self, time: TimeAxis, free: Sequence[str]) -> list[TimeAxis]:
        """The best ways to go on from `time` with columns that count like a clock's wheels, whatever their names.

        A way must tell apart rows that share `time`, and space them evenly.
        """
        sheet, before = self.sheet, self.sheet.distinct(*time.columns)
        if 1.5 * before > len(sheet.rows) and not self.is_given:
            return []
        counters = [c for c in free if c not in time.columns and self._may_count(c)][:_MOST_COUNTERS]
        ways = list(filter(self._is_complete, self._chains(time, counters)))
        most = max((sheet.distinct(*way.columns) for way in ways), default=0)
        readings = [way for way in ways if sheet.distinct(*way.columns) == most]
        if time.parts[0] == "date":  # any spelling of the date will do here
            values = self.numbers.plain(time.columns[0])
            written = number_formats(sheet, time.columns[0], values, "date")[0] if len(values) else None
            readings = [TimeAxis(r.columns, r.parts, written, day) for r in readings for day in (None, True)]
        ranked = [
            (self._rank(way, ticks), TimeAxis(way.columns, way.parts))
            for way, ticks in ticks_by_reading(sheet, self.numbers, readings, tolerant=True)
            if is_even(ticks) or self.is_given or self._is_hinted(way)
        ]
        best = list({repr(way): way for rank, way in ranked if rank == max(rank for rank, _ in ranked)}.values())
        # The numbers 1 to 24 are hours, unless the column says that they are periods.
        if {way.parts[-1] for way in best} == {"hour", "period"}:
            return [next(w for w in best if (w.parts[-1] == "period") == is_named(w.columns[-1], "period"))]
        return best

    def _rank(self, way: TimeAxis, ticks: Ticks) -> tuple[bool, int, int]:
        """A whole cycle counts most, then few gaps, and then many columns."""
        filled = (len(ticks) - 1) * np.median(np.diff(np.sort(ticks))) / np.ptp(ticks) if len(ticks) > 1 else 1
        return self._fills_cycle(way), round(min(filled, 1) * 5), len(way.parts)

    def _may_count(self, column: str) -> bool:
        if self.is_given or any(is_named(column, part) for part in ("clock", "period")):
            return True
        values = self.values(column)[:5000]
        return len(values) > 0 and (counts(values) or (self._holds_clock_numbers(column) and runs_one_way(values)))

    def _chains(self, time: TimeAxis, counters: Sequence[str]) -> Iterator[TimeAxis]:
        """A column that never changes can be a part only soon after the coarser one."""
        names = self.sheet.frame.columns
        for column in (column for column in counters if column not in time.columns):
            is_near = 0 < names.index(column) - names.index(time.columns[-1]) <= 3
            for part in _FINER.get(time.parts[-1], ()) if is_near or self.sheet.distinct(column) > 1 else ():
                if not part.endswith("second") and self.holds(column, part):
                    yield (way := time.plus(column, part))
                    yield from self._chains(way, counters)

    def _is_hinted(self, way: TimeAxis) -> bool:
        return way.parts[-1] != "period" and is_named(way.columns[-1], way.parts[-1])

    def _fills_cycle(self, way: TimeAxis) -> bool:
        values = self.numbers.plain(way.columns[-1]) if way.parts[-1] == "clock" else self.values(way.columns[-1])
        is_whole_period = way.parts[-1] != "period" or values.max() in _CYCLES["period"]
        return is_whole_period and len(np.unique(values)) in _CYCLES.get(way.parts[-1], ())

    def _is_complete(self, way: TimeAxis) -> bool:
        """The numbers of a few shops count too, so under a name of its own a part must go through a whole cycle."""
        if self.is_given:
            return True
        if self.sheet.distinct(*way.columns) < 1.5 * self.sheet.distinct(*way.columns[:-1]):
            return False
        column, part = way.columns[-1], way.parts[-1]
        is_next = [column] == self.sheet.after(way.columns[-2])
        if column in self.sheet.unnamed and part != "period" and (is_next or len(way.parts) > 2):
            return True
        return self._is_hinted(way) or (
            self._fills_cycle(way) and (is_next or part not in ("quarter", "minute", "interval"))
        )
