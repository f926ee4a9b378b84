"""Reads a table's time columns as its spec says, without guessing."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import MICROSECONDS
from tsllm.sources.table.cells import SHORT_COLUMN, shape_of
from tsllm.sources.table.dates import (
    DATE_AND_CLOCK,
    MONTH_NUMBERS,
    OTHER_CLOCKS,
    SHORT_CLOCKS,
    format_pattern,
    read_date,
)
from tsllm.sources.table.numbers import NumberReader, without_missing
from tsllm.sources.table.options import NUMBER_FORMATS
from tsllm.sources.table.questions import NO_TIME, Question, Remedy
from tsllm.sources.table.sheet import Mask, Sheet
from tsllm.sources.table.spec import TimeAxis

Ticks = NDArray[np.int64]
DAY, HOUR, MINUTE, SECOND = (MICROSECONDS[unit] for unit in ("D", "h", "min", "s"))
_ISO_FORMATS = {"1111-11-11": "%Y-%m-%d"} | {
    f"1111-11-11{mark}{shape}": f"%Y-%m-%d{mark}{clock}"
    for mark in "T "
    for shape, clock in [
        ("11:11", "%H:%M"),
        ("11:11:11", "%T"),
        ("11:11:11.111", "%T%.f"),
        ("11:11:11.111111", "%T%.f"),
    ]
}
_MONTH_DIGITS = {name: str(number) for name, number in MONTH_NUMBERS.items()}
NUMBER_WORDS = _MONTH_DIGITS | {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
STAND_IN_YEAR = np.datetime64("2001", "us").astype(np.int64)  # the start of a year, for times that have none
_SPAN_END = r"( [0-9]{1,2}:[0-9]{2})[-\u2013]([0-9]{1,2}:[0-9]{2})$"
NUMBER_IN_A_WORD = r"^\D*([0-9]{1,4})(?:\s?-\s?[0-9]{1,2})?\D*$"  # or the start of a span
_MOST_OFFSETS = 8  # in one table; a day has more spans
_EARLIEST, _LATEST = np.array(["0001-01-02", "9998-12-31"], "datetime64[us]").astype(np.int64)
_LATEST_FIRST_YEAR = 2040  # of a table whose years have two digits
EPOCHS = (25569, 40587, 2440587.5)  # 1970-01-01 in a spreadsheet, and as a modified and a plain Julian date
_DAYS_TO_THURSDAY = {"week": 3, "epi_week": 4}  # ISO weeks begin on Monday, and those of health agencies on Sunday
_WIDTHS = {"Y": 4, "G": 4, "j": 3, "q": 1}  # of a directive in a number; the others have two digits
RANGES = {"year": (0, 9998), "quarter": (1, 4), "month": (1, 12), "week": (1, 53), "day": (1, 31)}
RANGES |= {"day_of_year": (1, 366), "hour": (0, 24), "minute": (0, 59), "second": (0, 61), "period": (1, 1500)}
RANGES |= {"epi_week": (1, 53), "interval": (1, 12), "millisecond": (0, 999)}


class AmbiguousDates(Question):
    """Raised if dates fit both orders of day and month."""


@dataclass
class Times:
    """The time of each row of a sheet."""

    ticks: Ticks  # microseconds since 1970, or millionths of a counter
    known: Mask
    dated: bool = True
    offsets: Ticks | None = None  # of the local clock from UTC, where they are known
    utc: bool = False  # the ticks are in UTC, and not on the local clock
    day_first: bool | None = None  # where the order mattered


def read_written_times(sheet: Sheet, numbers: NumberReader, time: TimeAxis) -> Times:
    """Reads a sheet's times, on the clock on which they were written."""
    times = _from_parts(sheet, numbers, time) if time.parts else _from_columns(sheet, numbers, time.columns, time)
    if not times.known.all():
        if not times.known.any():
            raise sheet.fault(time.columns[0], 0, "is not a time.", NO_TIME)
        times.ticks = np.where(times.known, times.ticks, times.ticks[times.known.argmax()])
    if times.dated and not _EARLIEST <= times.ticks.min() <= times.ticks.max() <= _LATEST:
        far = (times.ticks < _EARLIEST) | (times.ticks > _LATEST)
        raise sheet.bad_rows(time.columns[0], far, "is not in the years 1 to 9998.", NO_TIME)
    return times


def _from_columns(sheet: Sheet, numbers: NumberReader, columns: list[str], time: TimeAxis) -> Times:
    column, cells = columns[0], sheet.frame[columns[0]]
    if time.format in NUMBER_FORMATS:
        return _from_numbers(sheet, column, numbers.read(column), str(time.format))
    is_text = len(columns) == 1 and not time.format and cells.dtype == pl.String
    if is_text and (iso := _ISO_FORMATS.get(shape := shape_of(cells[0] or ""))):  # the usual case, done quickly
        if len(cells) <= SHORT_COLUMN and not cells.null_count():
            with suppress(ValueError):
                if shape_of("".join(texts := cells.to_list())) == shape * len(texts):
                    return Times(np.array(texts, "datetime64[us]").view(np.int64), np.ones(len(texts), dtype=bool))
        stamps = cells.str.strptime(pl.Date if iso == "%Y-%m-%d" else pl.Datetime("us"), iso, strict=False)
        cells = stamps if stamps.count() == cells.count() else cells
    if len(columns) == 1 and cells.dtype in (pl.Date, pl.Datetime):
        return _from_stamps(cells)
    if len(columns) == 1 and re.fullmatch(r"(%\w)+(\.(%\w)+)?", time.format or "") and numbers.is_numeric(column):
        return _from_format(sheet, column, *packed_digits(numbers.read(column), str(time.format)))
    text = without_missing(_text(sheet, column))
    for other in columns[1:]:
        text = text + " " + _text(sheet, other)
    return _from_format(sheet, column, text, time.format) if time.format else _from_text(sheet, column, text, time)


def _text(sheet: Sheet, column: str) -> pl.Series:
    cells = sheet.frame[column]
    return cells.dt.to_string("iso") if cells.dtype.is_temporal() else sheet.strings(column)


def _from_stamps(cells: pl.Series) -> Times:
    zone = getattr(cells.dtype, "time_zone", None)
    cells = cells.cast(pl.Datetime("us", zone))
    known = cells.is_not_null().to_numpy() if cells.null_count() else np.ones(len(cells), dtype=bool)
    ticks = (cells.to_physical().fill_null(0) if cells.null_count() else cells.to_physical()).to_numpy()
    if not zone:
        return Times(ticks, known)
    clock = cells.dt.replace_time_zone(None).to_physical().fill_null(0).to_numpy()
    return Times(clock, known, offsets=clock - ticks)


def _from_numbers(sheet: Sheet, column: str, values: Floats, time_format: str) -> Times:
    known = np.isfinite(values)
    values = np.where(known, values, values[known.argmax()] if known.any() else 0)
    largest = np.abs(values).max()
    if largest > {"unix": 5e18, "counter": 9e12}.get(time_format, 9998 if time_format == "decimal_year" else 3e6):
        raise sheet.fault(column, np.abs(values).argmax(), "is too large to be a time.", NO_TIME)
    if time_format in ("spreadsheet", "julian"):
        epoch = EPOCHS[0] if time_format == "spreadsheet" else EPOCHS[1] if largest < 1e6 else EPOCHS[2]
        return Times(np.round((values - epoch) * 86400).astype(np.int64) * SECOND, known)
    if time_format == "decimal_year":
        return Times(_from_decimal_years(values), known)
    if time_format == "unix":
        per_second = next(size for size in (1, 1e3, 1e6, 1e9) if largest / size < 1e10)
        ticks = np.round(values * (SECOND / per_second)).astype(np.int64)
        return Times(ticks, known, offsets=np.zeros(len(ticks), np.int64))
    ticks = np.round(values * 1e6).astype(np.int64)
    if np.ptp(values) < 1 and 1.5 * len(np.unique(ticks)) < len(np.unique(values)):
        raise sheet.fault(column, 0, "begins steps of less than a millionth.", NO_TIME)
    return Times(ticks, known, dated=False)


def _from_decimal_years(values: Floats) -> Ticks:
    """Such numbers are rounded, so each stands for its month, day or minute: the coarsest that tells them apart."""
    years, fractions = np.divmod(values, 1)
    months = (years.astype(np.int64) - 1970) * 12
    start = month_starts(months)
    exact = start + np.round(fractions * (month_starts(months + 12) - start)).astype(np.int64)
    by_month = month_starts(months + (fractions * 12 + 0.1).astype(np.int64))
    count = len(np.unique(values))
    fine = (by_month, (exact + 6 * HOUR) // DAY * DAY, (exact + MINUTE // 2) // MINUTE * MINUTE)
    return next((ticks for ticks in fine if len(np.unique(ticks)) == count), exact)


def packed_digits(values: Floats, time_format: str) -> tuple[pl.Series, str]:
    """A number has lost the zeros at its ends, as in 1022024 for 1 February or 1871.1 for October."""
    whole, _, decimals = (sum(_WIDTHS.get(key, 2) for key in p.split("%")[1:]) for p in time_format.partition("."))
    digits = pl.Series(np.round(np.clip(values, -1, 1e15) * 10**decimals), nan_to_null=True).cast(pl.Int64)
    return digits.cast(pl.String).str.zfill(whole + decimals), time_format.replace(".", "")


def _distinct(text: pl.Series) -> tuple[pl.Series, NDArray[np.int64], Mask]:
    """A long table repeats its times, so each is read once: the texts, each row's index to them, and who has one."""
    distinct = text.drop_nulls().unique(maintain_order=True) if text.count() else pl.Series(["1970-01-01"])
    index = text.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64).fill_null(0)
    return distinct, index.to_numpy(), text.is_not_null().to_numpy()


def _fields(groups: pl.DataFrame) -> dict[str, Floats]:
    """The numbers in the named groups of a pattern. A group that matched nothing gives NaN."""
    fields = {}
    for text in groups.select(pl.exclude("date", "half", "zone")):
        if text.name == "month":
            text = text.str.to_lowercase().replace(_MONTH_DIGITS)
        text = ("0." + text).alias("fraction") if text.name == "fraction" else text.str.replace(",", ".")
        fields[text.name.removeprefix("short_")] = text.cast(pl.Float64, strict=False).to_numpy()
    if "half" in groups.columns and "hour" in fields:
        half = groups["half"].str.head(1).str.to_lowercase().fill_null("").to_numpy()
        fields["hour"] = np.where(half == "", fields["hour"], fields["hour"] % 12 + 12 * (half == "p"))
    return fields


def compose(fields: Mapping[str, Floats]) -> tuple[Ticks, Mask]:
    """The times that these parts give, and which of them exist. Without a year, they lie in a stand-in year."""
    valid = np.ones(len(next(iter(fields.values()))), dtype=bool)
    for name, (least, most) in RANGES.items():
        if (values := fields.get(name)) is not None:
            valid &= (least <= values) & (values <= most) & (name in ("second", "hour") or values == np.floor(values))
    part = {name: np.where(valid, values, 1) for name, values in fields.items()}
    month = part["month"] if "month" in part else 3 * part.get("quarter", np.ones(len(valid))) - 2
    day = part.get("day", part.get("day_of_year", 1))
    has_leap_day = np.any(((month == 2) & (day == 29)) | (day == 366))
    year = part.get("year", np.full(len(valid), 2000 if has_leap_day else 2001)).astype(np.int64)
    if year.max() < 100:
        year = _full_years(year)
    months = (year - 1970) * 12 + (0 if "day_of_year" in part and "day" not in part else month.astype(np.int64) - 1)
    ticks = month_starts(months) + (np.asarray(day, np.int64) - 1) * DAY
    valid &= ticks < month_starts(months + (1 if "day" in part else 12))
    for name in part.keys() & _DAYS_TO_THURSDAY:  # a week belongs to the year of its fourth day
        fourth = month_starts((year - 1970) * 12) // DAY + 3
        ticks = (fourth - (fourth + _DAYS_TO_THURSDAY[name]) % 7 + 7 * (part[name].astype(np.int64) - 1)) * DAY
        valid &= ticks + 3 * DAY < month_starts((year - 1969) * 12)
    sizes = {"hour": HOUR, "minute": MINUTE, "second": SECOND, "fraction": SECOND, "millisecond": 1000}
    return ticks + np.round(sum(part.get(name, 0) * size for name, size in sizes.items())).astype(np.int64), valid


def _full_years(years: NDArray[np.int64]) -> NDArray[np.int64]:
    """Years of two digits, each read alone, would put 68 a century after 69. They take their shortest span."""
    seen = np.unique(years := 1969 + (years - 69) % 100)
    last = seen[np.diff(seen, append=seen[0] + 100).argmax()]
    years = years - 100 * (years > last)
    return np.asarray(years - 100 * (years.min() > _LATEST_FIRST_YEAR))


def fits_format(text: pl.Series, time_format: str) -> Mask:
    return compose(_fields(text.str.extract_groups(format_pattern(time_format)).struct.unnest()))[1]


def _from_format(sheet: Sheet, column: str, text: pl.Series, time_format: str) -> Times:
    distinct, index, known = _distinct(text)
    groups = distinct.str.extract_groups(format_pattern(time_format)).struct.unnest()
    ticks, valid = compose(_fields(groups))
    if (bad := ~valid[index] & known).any():
        raise sheet.bad_rows(column, bad, f"is not a date of the form {time_format}. Check `time_format`.", NO_TIME)
    return Times(ticks[index], known, offsets=_offsets(sheet, column, groups, index))


def _from_text(sheet: Sheet, column: str, text: pl.Series, time: TimeAxis) -> Times:
    distinct, index, known = _distinct(text)
    for pattern, full in SHORT_CLOCKS.items():
        distinct = distinct.str.replace(pattern, full) if re.match(pattern, distinct[0]) else distinct
    groups = _starts_of_spans(distinct).str.extract_groups(DATE_AND_CLOCK).struct.unnest()
    days, day_first = _days(sheet, column, groups["date"].fill_null(""), index, known, time.day_first)
    clock, valid = compose({name: np.nan_to_num(values) for name, values in _fields(groups).items()})
    if (bad := ~valid[index] & known).any():
        raise sheet.bad_rows(column, bad, "has no valid time of day.", NO_TIME)
    ticks = days + clock - STAND_IN_YEAR
    return Times(ticks[index], known, offsets=_offsets(sheet, column, groups, index), day_first=day_first)


def _offsets(sheet: Sheet, column: str, groups: pl.DataFrame, index: NDArray[np.int64]) -> Ticks | None:
    if "zone" not in groups.columns or not groups["zone"].count():
        return None
    zones = groups["zone"]
    if zones.has_nulls():
        raise sheet.bad_rows(
            column, zones.is_null().to_numpy()[index], "has no UTC offset, but other rows have.", NO_TIME
        )

    def offset(zone: str) -> int:
        digits = re.sub(r"\D", "", zone).ljust(4, "0")
        return (int(digits[:2]) * HOUR + int(digits[2:]) * MINUTE) * (-1 if "-" in zone else 1)

    offsets = {zone: offset(zone) for zone in zones.unique()}
    return zones.replace_strict(offsets, return_dtype=pl.Int64).to_numpy()[index]


def _starts_of_spans(text: pl.Series) -> pl.Series:
    """Of `10:00-10:30`, whose end looks like a UTC offset, and of years such as `2010-11`."""
    if re.search(_SPAN_END, text[0]):
        starts, ends = (
            {t.strip().zfill(5) for t in text.str.extract(_SPAN_END, g).drop_nulls().unique()} for g in (1, 2)
        )
        # Offsets are few and small, and are not where other rows begin.
        follow_each_other = len(starts) == len(ends) > 1 and not starts.isdisjoint(ends)
        if len(ends) > _MOST_OFFSETS or max(ends) > "12:00" or follow_each_other:
            return text.str.replace(_SPAN_END, "${1}")
    if len(text) > 1 and re.fullmatch(two_years := r"^([0-9]{4})[-/](?:[0-9]{2})?([0-9]{2})$", text[0]):
        first, second = text.str.extract_groups(two_years).struct.unnest().cast(pl.Int64).get_columns()
        if not first.has_nulls() and ((first + 1) % 100 == second).all():
            return text.str.head(4) + "-01-01"
    return text


def _days(
    sheet: Sheet, column: str, dates: pl.Series, of_rows: NDArray[np.int64], known: Mask, day_first: bool | None
) -> tuple[Ticks, bool | None]:
    """One order of day and month must fit the whole column."""
    spellings, index, _ = _distinct(dates)
    both = np.array([read_date(text) for text in spellings], dtype="datetime64[us]").T
    failures = np.isnat(both).sum(axis=1)
    order = int(failures.argmin()) if day_first is None else int(not day_first)
    days, rows = both[order], index[of_rows]
    if np.isnat(days).any():
        if (bad := np.isnat(both).all(axis=0)[rows] & known).any():
            raise sheet.bad_rows(column, bad, "is not a date. `time_format` can say how dates are written.", NO_TIME)
        problem = "has its day and month in another order than the other rows or `day_first`."
        raise sheet.bad_rows(column, np.isnat(days)[rows] & known, problem, NO_TIME)
    differs = both[0] != both[1]
    doubtful = differs & ~spellings.str.contains(".", literal=True).to_numpy()  # points put the day first
    if day_first is None and not failures.any() and doubtful.any():
        fault = sheet.fault(column, (doubtful[rows] & known).argmax(), "could be day first or month first.")
        raise AmbiguousDates(fault.problem, [Remedy({"day_first": order}) for order in (True, False)], fault.row)
    if not spellings.str.contains("[0-9]{4}").any():
        months = days.astype("datetime64[M]")
        years = months.astype(np.int64) // 12 + 1970
        days = months + 12 * (_full_years(years) - years) + (days - months)
    return days.astype(np.int64)[index], not order if differs.any() else day_first


def _from_parts(sheet: Sheet, numbers: NumberReader, time: TimeAxis) -> Times:
    columns = dict(zip(time.parts, time.columns, strict=True))
    # A year or a date that is written only in the first of its rows, as a merged cell is, holds for all of them.
    if merged := [c for c in time.columns[:-1] if 2 * sheet.frame[c].null_count() >= len(sheet.rows)]:
        sheet = replace(sheet, frame=sheet.frame.with_columns(sheet.frame[c].forward_fill() for c in merged))
        numbers = NumberReader(sheet, ".")
    fields = {part: part_values(sheet, numbers, columns[part]) for part in columns if part in RANGES}
    if time.year_offset and "year" in fields and "month" in fields:
        fields["year"] = fields["year"] + ((fields["month"] - 1 - time.year_offset) % 12 + time.year_offset) // 12
    if (
        "interval" in fields and "hour" in fields
    ):  # beside intervals, hour 1 of 24 is the first, and begins at midnight
        interval, is_from_one = fields.pop("interval"), np.nanmax(fields["hour"]) == 24
        fields["hour"] = fields["hour"] - is_from_one + (interval - 1) / np.nanmax(interval)
    times = _from_columns(sheet, numbers, [columns["date"]], time) if "date" in columns else None
    known = np.all([~np.isnan(values) for values in fields.values()] + ([times.known] if times else []), axis=0)
    if times and len(columns) > 1 and not times.dated:
        raise Question(f"time: {columns['date']!r} holds no dates, so no other column can refine it.", [NO_TIME])
    ticks = np.zeros(len(known), np.int64)
    for count, part in enumerate(fields, 1):  # part by part, so that the message names the right column
        ticks, valid = compose(dict(list(fields.items())[:count]))
        if (bad := known & ~valid).any():
            raise sheet.bad_rows(columns[part], bad, f"is not a valid {part.replace('_', ' ')}.", NO_TIME)
    if times:
        times.ticks = times.ticks + (ticks - STAND_IN_YEAR if fields else 0)
    times = times or Times(ticks, known)
    times.known = known
    if "period" in fields:
        period = np.nan_to_num(fields["period"], nan=1).astype(np.int64)
        count = next((n for n in (24, 48, 96, 144, 288, 1440) if period.max() <= n + n // 24), 1440)
        times.ticks = times.ticks + (period - 1) * (DAY // count)
    if "clock" in columns:
        text = _clock_text(sheet, numbers, columns["clock"])
        clock = _from_text(sheet, columns["clock"], "1970-01-01 " + text, time)
        times.ticks, times.known, times.offsets = times.ticks + clock.ticks, known & clock.known, clock.offsets
    return times


def part_values(sheet: Sheet, numbers: NumberReader, column: str) -> Floats:
    """Also from the name of a month, or from a number in a word, as in `M01` or `Q1`. Any other word is -1."""
    if numbers.is_numeric(column):
        return numbers.read(column)
    text = without_missing(sheet.strings(column)).str.to_lowercase().str.strip_suffix(".").replace(NUMBER_WORDS)
    values = text.str.extract(NUMBER_IN_A_WORD).cast(pl.Float64, strict=False)
    if (
        2 * values.count() < len(text) and text.n_unique() == 12 == text.head(12).n_unique()
    ):  # months in another language
        return text.replace_strict(text.head(12), range(1, 13), return_dtype=pl.Float64).to_numpy()
    return values.fill_null(-1).set(text.is_null(), None).to_numpy()


def _clock_text(sheet: Sheet, numbers: NumberReader, column: str) -> pl.Series:
    """Also from 9.30.00, 930, 93000 or a spreadsheet's fraction of a day."""
    if not len(values := numbers.plain(column)):
        text = without_missing(_text(sheet, column))
        for pattern, usual in OTHER_CLOCKS.items():
            text = text.str.replace(pattern, usual)
        return text
    packed = numbers.read(column) * (1 if values.max() > 2400 else 100)
    if values.max() <= 1 and not numbers.is_whole(column):
        seconds = np.round(numbers.read(column) * 86400)
        packed = seconds // 3600 * 10000 + seconds % 3600 // 60 * 100 + seconds % 60
    digits = pl.Series(packed, nan_to_null=True).cast(pl.String).str.strip_suffix(".0").str.zfill(6)
    return digits.str.replace("^([0-9]{2})([0-9]{2})([0-9]{2})$", "${1}:${2}:${3}")


def months_of(ticks: Ticks) -> Ticks:
    return ticks.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def month_starts(months: Ticks) -> Ticks:
    return months.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
