"""Infers which columns hold the time, which part of it each holds, and how it is written."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.sources.table.cells import most_are, sample_of, usual_kind
from tsllm.sources.table.dates import MONTH_NUMBERS
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions, as_yaml, find_columns
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TimeSpec
from tsllm.sources.table.time_formats import DATE_NAME, infer_format, is_unix, number_format, runs_one_way
from tsllm.sources.table.times import DAY, HOUR, MINUTE, RANGES, Times, month_starts, months_of, read_written_times

_USUAL_NAME = re.compile(rf"{DATE_NAME}|time|t|step|time ?(step|idx|index)|period|year|quarter|month|week|day|cycle")
_TIME_WORD = re.compile(
    r"(?i)year|date|period|jahr|año|année|datum|fecha|time|quarter|month|week|day|season|^(fy|yr|t|dt|step)$"
)
_UNIX_NAME = re.compile(r"(?i)(time|timestamp|unix|epoch|(^|_)ts|_at)([ _(]*(s|ms|utc))?\W*$")
_PART_NAMES = {
    "year": "year|yr|yyyy|yy|jahr|año|ano|anno|année",
    "quarter": "quarter|qtr",
    "month": "month|m|mo|mon|mm|mn|monat|mes|mês|mois",
    "week": "week|wk|iso week",
    "day": "day|d|dy|dd|da|date|day of month|tag|dia|día|jour",
    "day_of_year": "doy|day ?of ?(the )?year|julian ?day|jday|yday|day",
    "clock": "(local )?time|hhmm|hour|hr",
    "hour": "hour|hr|hh|he|hour (ending|beginning|of day)|stunde|hora|heure|time",
    "period": "(settlement |trading )?(period|interval)",
    "minute": "minute|min|mi|mm|mn",
    "second": "second|sec|ss",
}
_FINER: dict[str, tuple[str, ...]] = dict.fromkeys(("date", "day", "day_of_year"), ("clock", "hour", "period"))
_FINER |= {"year": ("month", "week", "quarter", "day_of_year"), "month": ("day",), "hour": ("minute",)}
_FINER |= {"minute": ("second",)}
_LEAST_TIMES = 4


@lru_cache(maxsize=1024)
def plain_name(column: str) -> str:
    """`Year (yyyy)`, `#YEAR` and `year_` are all `year`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=.)[(\[].*", "", column.lower())))


def holds_dates(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime) or usual_kind(cells) == "date"


def holds_clocks(cells: pl.Series) -> bool:
    return cells.dtype == pl.Time or usual_kind(cells) == "clock"


def part_in_words(cells: pl.Series) -> str | None:
    """Months or quarters. `M01` may also be a machine."""
    if most_are(lambda text: text.lower().rstrip(".") in MONTH_NUMBERS, cells):
        return "month"
    if cells.name.lower() == "period" and most_are(re.compile(r"M\d\d?").fullmatch, cells):
        return "month"
    return "quarter" if most_are(re.compile("Q0?[1-4]").fullmatch, cells) else None


class TimeFinder:
    def __init__(self, sheet: Sheet, numbers: NumberReader, options: TableOptions) -> None:
        self.sheet, self.options = sheet, options
        self.numbers = NumberReader(sheet, options.decimal) if options.missing else numbers  # an hour may be 0 or -1

    def given(self) -> TimeSpec:
        """The columns that the option `time` names, with their parts."""
        time, names = self.options.time or (), self.sheet.frame.columns
        if isinstance(time, Mapping):
            order = sorted(time, key=lambda part: list(_PART_NAMES).index(part) if part != "date" else -1)
            return TimeSpec([find_columns("time", [time[part]], names)[0] for part in order], order)
        first, *others = columns = find_columns("time", time, names) or [""]
        if not others or self.options.time_format:
            return TimeSpec(columns if time else [])
        for part in ("year", "month", "day_of_year", "date"):
            if self._may_start(first, part, is_given=True):
                found = self._refined(TimeSpec([first], [part]), others, is_given=True)
                if len(found.columns) == len(columns):
                    return found
        example = as_yaml(dict(zip(("year", "month", "day", "hour", "minute"), columns, strict=False)))
        raise UserError(
            f"time: say which part each column holds, as in {example}. Others are date, clock, week, day_of_year."
        )

    def usual(self, free: Sequence[str]) -> TimeSpec:
        """Dates, or columns with the usual name of a time."""
        frame = self.sheet.frame
        dated = [column for column in free if not self.numbers.is_numeric(column) and holds_dates(frame[column])]
        found = self._with_clock(self._best_of(dated), free) if dated else None
        if found and self.sheet.distinct(*found.columns) > 1:
            return found
        named = [c for c in free if re.fullmatch(DATE_NAME, c.lower()) and not self._holds(c, "day")]
        if named and not found:  # if it cannot be read, the user hears why
            return self._with_clock(named[0], free)
        for part in ("year", "month", "day_of_year"):
            for column in (column for column in free if self._may_start(column, part)):
                parts = self._refined(TimeSpec([column], [part]), free)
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
        named = list(filter(_TIME_WORD.search, columns))
        for column in named:
            if len(values := numbers.plain(column)) >= _LEAST_TIMES and set(np.diff(values)) in ({1}, {-1}):
                yield TimeSpec([column])
        year, month = r"(?<!\d)(19|20)\d\d(?!\d)", f"(?i:{'|'.join(MONTH_NUMBERS)})"
        stamp = rf"(?=.*\d:\d\d)(?=.*({year}|\d[-/.]\d))|\d\d?\W?{month}\W?\d\d|\d+[-/.]\d+[-/.]\d+$"
        for column in columns:
            is_first = column == sheet.frame.columns[0] and sheet.distinct(column) == len(sheet.rows)
            hints = [
                stamp,
                *[f".*{year}"] * (column in named or is_first),
                *[rf"\d+[-/]\d|{month}\W?\d"] * (column in named),
            ]
            fits = re.compile(f"(?=.{{1,50}}$)(?:{'|'.join(hints)})").match
            if most_are(fits, sheet.frame[column]) and not numbers.is_numeric(column):
                yield TimeSpec([column])

    def check_no_time(self, columns: Sequence[str]) -> None:
        """Refuses a table whose order of rows is all that it has, if a column shows that this is not enough."""
        for column in columns:
            is_first = column == self.sheet.frame.columns[0]
            if (is_first or column in self.sheet.unnamed) and self._may_start(column, "year", is_given=True):
                steps = np.abs(np.diff(self.numbers.plain(column)))
                if len(columns) > 1 and len(steps) >= _LEAST_TIMES and (steps <= 1).mean() > 0.9:
                    raise self._may_be_a_year(column)
            elif part_in_words(self.sheet.frame[column]) == "month":
                months = np.array([MONTH_NUMBERS.get((cell or "").lower(), 0) for cell in self.sheet.frame[column]])
                odd = (np.diff(months, prepend=months[0]) % 12 > 1) & (months != months[0]) | (months == 0)
                if odd.any():  # a further series may begin at the first month again
                    problem = (
                        "is not the next month. Write it with its year, like 2024-01, or set `time` to [] for none."
                    )
                    raise self.sheet.fault(column, odd.argmax(), problem)
            elif column in self.sheet.unnamed and self._counts_minutes(column):
                parts = as_yaml({"day_of_year": columns[0], "clock": column})
                problem = f"may be a time of day. Set `time` to [], or as in {parts}."
                raise self.sheet.fault(column, len(self.sheet.rows) - 1, problem)

    def complete(self, time: TimeSpec) -> TimeSpec:
        """With its format, and the order of day and month."""
        return infer_format(self.sheet, self.numbers, time, self.options)

    def _best_of(self, dated: Sequence[str]) -> str:
        """Of several columns of dates: a usual name, the start of each reading, or else the one with most times."""
        if len(dated) == 1:
            return dated[0]
        counts = {column: self.sheet.distinct(column) for column in dated}

        def rank(column: str) -> tuple[bool, bool, bool, int]:
            is_start = "start" in column.lower() and counts[column] >= 0.9 * max(counts.values())
            return counts[column] > 1, bool(_USUAL_NAME.fullmatch(column.lower())), is_start, counts[column]

        best, finest = max(dated, key=rank), max(dated, key=lambda column: counts[column])
        same_day = self.sheet.distinct(best, finest) == counts[finest] and not self._has_clock(best)
        return finest if same_day and counts[finest] >= 2 * counts[best] and self._has_clock(finest) else best

    def _has_clock(self, column: str) -> bool:
        cells = self.sheet.frame[column]
        if self.numbers.is_numeric(column):
            return not self.numbers.is_whole(column) or self.numbers.plain(column).max() > 3e7
        if cells.dtype == pl.String and not any(":" in text for text in sample_of(cells)):
            return False
        return bool(cells.unique().cast(pl.String).str.extract(r"([0-9]{1,2}:[0-9:.]+)").str.contains("[1-9]").any())

    def _with_clock(self, column: str, free: Sequence[str]) -> TimeSpec:
        if self.sheet.distinct(column) == len(self.sheet.rows) and all(
            map(self.numbers.is_numeric, set(free) - {column})
        ):
            free = [other for other in free if re.fullmatch(_PART_NAMES["hour"], plain_name(other))]
        found = self._refined(TimeSpec([column], ["date"]), free)
        if len(found.columns) == 1 or self._has_clock(column):
            return TimeSpec([column])
        values = self.numbers.plain(column)
        return found if not len(values) or values.min() > 9999 else TimeSpec([column])

    def _may_start(self, column: str, part: str, is_given: bool = False) -> bool:
        if part == "date":
            return is_given
        is_named = bool(re.fullmatch(_PART_NAMES[part], plain_name(column)))
        if part != "year":
            return is_named and self._holds(column, part) and plain_name(column) != "day"
        if not (is_named or is_given or column in self.sheet.unnamed) or not self.numbers.is_whole(column):
            return False
        values = self.numbers.plain(column)
        return is_named or (1700 <= values.min() <= values.max() < 2200 and (is_given or runs_one_way(values)))

    def _refined(self, time: TimeSpec, free: Sequence[str], is_given: bool = False) -> TimeSpec:
        """With the columns that hold ever finer parts. Of several ways, the one that tells most rows apart."""
        names, options = self.sheet.frame.columns, [time]
        following = names[names.index(time.columns[-1]) + 1 :][:1]
        free = [column for column in free if column not in time.columns]
        for part in _FINER.get(time.parts[-1], ()):
            by_place = free[:1] if is_given else [c for c in following if c in free]
            if column := next((c for c in free if self._is_part(c, part, time, c in by_place, is_given)), None):
                options.append(self._refined(TimeSpec([*time.columns, column], [*time.parts, part]), free, is_given))
        if len(options) < 3:
            return options[-1]
        return max(options[1:], key=lambda option: (self.sheet.distinct(*option.columns), len(option.columns)))

    def _is_part(self, column: str, part: str, time: TimeSpec, is_next: bool, is_given: bool) -> bool:
        cells, is_named = self.sheet.frame[column], bool(re.fullmatch(_PART_NAMES[part], plain_name(column)))
        if not self.numbers.is_numeric(column):
            is_week = part == "week" and is_named and not holds_dates(cells)
            return holds_clocks(cells) if part == "clock" else is_week or part_in_words(cells) == part
        if not (is_named or is_next):
            return False
        if is_named and part not in ("clock", "period") and plain_name(column) != "time":
            return self._holds(column, part) and (
                is_next or plain_name(column) not in ("m", "d", "min", "mm", "mn", "date")
            )
        # Without a name that leaves no doubt, the column must tell apart rows that share the coarser parts.
        before = self.sheet.distinct(*time.columns)
        if not is_given and (
            2 * before > len(self.sheet.rows) or self.sheet.distinct(*time.columns, column) < 2 * before
        ):
            return False
        if part == "clock":
            return self._holds_clock_numbers(column) and (
                is_named or is_given or runs_one_way(self.numbers.plain(column))
            )
        if not self.numbers.is_whole(column):
            return False
        least, most = (values := self.numbers.plain(column)).min(), values.max()
        if part == "period":
            return (is_named or is_given) and least == 1 and most in (24, 25, 48, 50, 96, 100, 288)
        if not (is_given or is_named or column in self.sheet.unnamed) or part == "second":
            return False
        if time.parts[-1] == "year":  # only its largest value tells a month from a week or a day
            is_only_one = part == "month" and len(self.sheet.frame.columns) > len(time.columns) + 2 and 4 != most <= 12
            return least >= 1 and (
                RANGES[part][1] - (part in ("week", "day_of_year")) <= most <= RANGES[part][1] or is_only_one
            )
        return self._holds(column, part)

    def _holds(self, column: str, part: str) -> bool:
        if not self.numbers.is_whole(column):
            return part_in_words(self.sheet.frame[column]) == part
        values = self.numbers.plain(column)
        fits = (values >= RANGES[part][0]) & (values <= RANGES[part][1])
        return bool(fits.mean() >= 0.9 and (fits.all() or part != "day"))

    def _holds_clock_numbers(self, column: str) -> bool:
        """Such as 930 or 93000 for half past nine, or a spreadsheet's fraction of a day."""
        if not len(values := self.numbers.plain(column)) or values.min() < 0:
            return False
        if not self.numbers.is_whole(column):
            return bool(values.max() < 1 and plain_name(column) == "time")
        values = values // 100 if values.max() > 2400 and (values % 100 < 60).all() else values
        return bool(100 <= values.max() <= 2400 and (values % 100 < 60).all() and np.median(values) > 100)

    def _counts_minutes(self, column: str) -> bool:
        if len(self.sheet.rows) < 24 or not self._holds_clock_numbers(column):
            return False
        steps = np.diff((values := self.numbers.plain(column)) // 100 * 60 + values % 100)
        return bool(0 < np.median(steps) < 60 and (steps == np.median(steps)).mean() > 0.9)

    def _is_believable(self, time: TimeSpec) -> bool:
        """Parts that were told by their place alone must put the rows in order, and leave no doubt."""
        if not set(time.columns) & self.sheet.unnamed:
            return time.parts[0] == "year" or self.sheet.distinct(*time.columns) > 1
        with suppress(UserError):
            steps = np.diff(read_written_times(self.sheet, self.numbers, time).ticks)
            if runs_one_way(np.cumsum(steps)) and steps.all():
                return True
        raise self._may_be_a_year(time.columns[0])

    def _may_be_a_year(self, column: str) -> UserError:
        parts = as_yaml({"year": column}).replace("}", ", month: ...}")
        return self.sheet.fault(column, 0, f"may be a year. Name the parts of `time`, as in {parts}, or set it to [].")

    def _is_counter(self, column: str) -> bool:
        """A column named `time` may also hold measurements, such as lap times, which are in no order."""
        name = column.lower().replace("_", " ")
        exact = _USUAL_NAME.fullmatch(name) or re.fullmatch(_PART_NAMES["year"], plain_name(column))
        if not (exact or re.match(r"(time|timestamp|seconds?|minutes?)\b", name)) or not self.numbers.is_numeric(
            column
        ):
            return False
        values = self.numbers.read(column)
        values = values[np.isfinite(values)]
        if not len(values) or runs_one_way(values):
            return len(values) > 0
        distinct, counts = np.unique(values, return_counts=True)  # shuffled rows still lie on a grid
        is_grid = np.isclose(np.diff(distinct), np.diff(distinct).min()).mean() >= 0.5
        return bool(exact and is_grid and (self.numbers.is_whole(column) or np.ptp(counts) <= 1))

    def _holds_unix_times(self, column: str) -> bool:
        """A population is as large as such a time, so the name must say it."""
        is_index = column in self.sheet.unnamed and column == self.sheet.frame.columns[0]
        if not (_UNIX_NAME.search(column) or is_index):
            return False
        values = self.numbers.plain(column)
        return len(np.unique(values)) >= _LEAST_TIMES and runs_one_way(values) and is_unix(values)

    def _holds_numbered_dates(self, column: str) -> bool:
        """Such as 2024, 2024.042, 20240131 or a spreadsheet's serial numbers, about evenly spaced."""
        is_unnamed = column in self.sheet.unnamed
        if not len(values := self.numbers.plain(column)) or not (
            is_unnamed or _TIME_WORD.search(column) or values.min() > 1.9e7
        ):
            return False
        steps, is_long = np.diff(np.unique(values)), values.min() > 1e7
        if (len(steps) < _LEAST_TIMES - 1 and not is_long) or not (runs_one_way(values) or _TIME_WORD.search(column)):
            return False
        if not is_long and np.isclose(steps, np.median(steps), rtol=0.3 if steps.min() < 1 else 0.11).mean() < 0.7:
            return False
        if not (is_unnamed or _TIME_WORD.search(column)):
            return (
                len(steps) >= 2 * _LEAST_TIMES
                and np.median(steps) in (1, 7, 10, 15, 30, 100)
                and self._format(column) != "counter"
            )
        year = int(str(int(abs(values.min())))[:4])
        return (found := self._format(column)) == "spreadsheet" or (
            found not in ("counter", "unix") and 1700 <= year <= 2100
        )

    def _format(self, column: str) -> str:
        return number_format(self.sheet, column, self.numbers.read(column))

    def copies(self, time: TimeSpec, columns: Sequence[str]) -> list[str]:
        """The columns that only repeat the time or a part of it. Their values must agree, not just their names."""
        suspects = [column for column in columns if self._may_copy(column)]
        if not suspects or not time.dated:
            return []
        times = read_written_times(self.sheet, self.numbers, time)
        return [column for column in suspects if self._is_copy(column, time, times)]

    def _may_copy(self, column: str) -> bool:
        if not len(values := self.numbers.plain(column)):
            return False
        if (column in self.sheet.unnamed and column != self.sheet.frame.columns[-1]) or _TIME_WORD.search(column):
            return True
        first = values[0]
        return bool((1700 < first < 2200 or 10_000 < first < 80_000 or first > 1.7e5) and runs_one_way(values))

    def _is_copy(self, column: str, time: TimeSpec, times: Times) -> bool:
        values, ticks = self.numbers.read(column)[times.known], times.ticks[times.known]
        months, clock = months_of(ticks), ticks % DAY
        years = months // 12 + 1970
        day_of_year = (ticks - month_starts(months // 12 * 12)) / DAY
        day = (ticks - month_starts(months)) // DAY + 1
        days = (years * 100 + months % 12 + 1) * 100 + day
        step = max(float(np.median(np.abs(np.diff(ticks)))) / DAY, 1.0) if len(ticks) > 1 else 1.0
        forms = [(years, 0), (years + day_of_year / 365.25, step / 365 + 0.005), (days, 0), (days // 100, 0)]
        forms += [(ticks / DAY + epoch, step) for epoch in (25569, 40587, 2440587.5)]  # spreadsheets; Julian dates
        forms += [(ticks / size, 14 * HOUR / size) for size in (1e6, 1e3, 1, 1e-3)]
        if column in self.sheet.unnamed or _TIME_WORD.search(column):
            forms += [(months % 12 + 1, 0), (day, 0), (day_of_year // 1 + 1, 0), (day_of_year + 1, 0.01)]
            forms += [(clock // HOUR, 0), (clock / HOUR, 0.01), (clock % HOUR // MINUTE, 0)]
            shift = (values // 100 * 60 + values % 100 - clock // MINUTE) % 1440  # the clock of another zone
            if np.ptp(clock) and not np.ptp(shift) and not shift[0] % 30:
                return True
        names = self.sheet.frame.columns
        is_among_parts = names.index(column) < max(map(names.index, time.columns))
        is_constant = not np.ptp(values) and not (column in self.sheet.unnamed and (is_among_parts or values[0] > 1e7))
        return not is_constant and any((np.abs(values - form) <= tolerance).all() for form, tolerance in forms)
