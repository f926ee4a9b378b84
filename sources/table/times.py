"""The time column of a sheet, as whole numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import MICROSECONDS
from tsllm.sources.table.dates import CLOCK, DATE_AND_CLOCK, looks_like_date, read_date
from tsllm.sources.table.numbers import NumberReader, without_missing
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet

Ticks = NDArray[np.int64]
DAY, HOUR, MINUTE, SECOND = (MICROSECONDS[unit] for unit in ("D", "h", "min", "s"))
_DATE_NAME = r"date|datetime|timestamp|ds|datum|fecha"
_COUNTER_NAME = rf"{_DATE_NAME}|time|t|step|time[ _]?(step|idx|index)|period|year|quarter|month|week|day"
_CALENDAR_PARTS = ("year", "month", "day", "hour", "minute")
_SPREADSHEET_EPOCH = 25569  # the serial number of 1970-01-01


@dataclass
class Times:
    ticks: Ticks  # microseconds since 1970, or a counter
    known: NDArray[np.bool_]
    dated: bool
    utc: bool = False


def find_time_columns(sheet: Sheet, numbers: NumberReader, free: Sequence[str]) -> list[str]:
    """The column that orders the rows, then any that refine it, such as a clock beside a date."""
    named = {column.lower(): column for column in free}
    if dated := [column for column in free if _holds_dates(sheet.frame[column])]:
        best = max(dated, key=lambda c: (bool(re.fullmatch(_COUNTER_NAME, c.lower())), sheet.frame[c].n_unique()))
        clocks = [column for column in free if _holds_clocks(sheet.frame[column])] or [named.get("hour", "")]
        return [best, clocks[0]] if clocks[0] and _holds_whole_days(sheet.frame[best]) else [best]
    if "year" in named and "month" in named:
        count = next((i for i, part in enumerate(_CALENDAR_PARTS) if part not in named), len(_CALENDAR_PARTS))
        return [named[part] for part in _CALENDAR_PARTS[:count]]
    for name, column in named.items():
        if re.fullmatch(_DATE_NAME, name):  # if it cannot be read, the user hears why
            return [column]
    counters = []
    for name, column in named.items():
        exact = re.fullmatch(_COUNTER_NAME, name)
        if (exact or re.match(r"(time|timestamp|seconds?|minutes?)\b", name.replace("_", " "))) and (
            numbers.is_numeric(column)
            and ((exact and numbers.is_whole(column)) or _runs_one_way(numbers.read(column)))
        ):
            counters.append(column)
    return sorted(counters, key=lambda column: -sheet.frame[column].n_unique())[:1]


def _sample(cells: pl.Series) -> list[str]:
    return cells.drop_nulls().head(40).to_list() if cells.dtype == pl.String else []


def _holds_dates(cells: pl.Series) -> bool:
    sample = _sample(cells)
    dates = sum(not text.isdigit() and looks_like_date(text) for text in sample)
    return cells.dtype in (pl.Date, pl.Datetime) or 2 * dates > len(sample)


def _holds_clocks(cells: pl.Series) -> bool:
    sample = _sample(cells)
    return cells.dtype == pl.Time or 2 * sum(bool(re.fullmatch(CLOCK, text)) for text in sample) > len(sample)


def _holds_whole_days(cells: pl.Series) -> bool:
    clocks = cells.cast(pl.String).str.extract(r"([0-9]{1,2}:[0-9:.]+)")
    return not clocks.str.contains("[1-9]").any()


def _runs_one_way(values: NDArray[np.float64]) -> bool:
    steps = np.diff(values)
    return bool(max((steps >= 0).sum(), (steps <= 0).sum()) >= 0.9 * len(steps))


def read_times(sheet: Sheet, numbers: NumberReader, columns: Sequence[str], options: TableOptions) -> Times:
    first, *finer = columns
    cells = sheet.frame[first]
    if first.lower() == "year" and finer:
        return _from_calendar_parts(sheet, columns, options)
    if len(finer) > 1:
        raise UserError("time: give one column, a date and a clock, or year, month, day, hour and minute in order.")
    if numbers.is_numeric(first) and not _holds_dates(cells):
        times = _from_numbers(sheet, first, numbers.read(first))
        if finer and not times.dated:
            raise UserError(f"time: {first!r} holds no dates, so {finer[0]!r} cannot refine it.")
        if not finer:
            return times
        cells = pl.Series(times.ticks).cast(pl.Datetime("us")).set(pl.Series(~times.known), None)
    text = without_missing(cells.dt.to_string("iso") if cells.dtype.is_temporal() else sheet.strings(first))
    if finer:
        clock = sheet.strings(finer[0]).str.replace(r"^([0-9]+)$", "${1}:00")
        text = text.str.replace(r"[T ][0:.]+$", "") + " " + clock
    return _from_text(sheet, first, text, options)


def _from_calendar_parts(sheet: Sheet, columns: Sequence[str], options: TableOptions) -> Times:
    year, month, *rest = (sheet.strings(column) for column in columns)
    text = year + "-" + month + "-" + (rest[0] if rest else "1")
    if len(rest) > 1:
        text = text + " " + rest[1] + ":" + (rest[2].str.zfill(2) if len(rest) > 2 else "00")
    return _from_text(sheet, columns[1], text, options)


def _from_numbers(sheet: Sheet, column: str, values: NDArray[np.float64]) -> Times:
    """Years, 20240131, Unix times and spreadsheet serial numbers are dates. Any other number is a counter."""
    known = np.isfinite(values)
    if not known.any():
        raise sheet.fault(column, 0, "is not a time.")
    values = np.where(known, values, values[known][0])
    low, high, whole, name = values.min(), values.max(), not (values % 1).any(), column.lower()
    if whole:
        spelling = {4: "{}0101" if re.search("year|date", name) else "", 6: "{}01", 8: "{}"}.get(len(f"{high:.0f}"))
        distinct, index = np.unique(values.astype(np.int64), return_inverse=True)
        if spelling and re.search(rf"year|month|day|period|{_DATE_NAME}", name):
            days = [read_date(spelling.format(number)).day_first for number in distinct.tolist()]
            if all(days):
                return Times(np.array(days, "datetime64[us]").astype(np.int64)[index], known, True)
    if re.search(r"date|datum|fecha", name) and 10_000 <= low <= high <= 80_000:
        return Times(np.round((values - _SPREADSHEET_EPOCH) * 86400).astype(np.int64) * SECOND, known, True)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 <= low / per_second <= high / per_second <= 4.2e9:
            return Times(np.round(values * (SECOND / per_second)).astype(np.int64), known, True, utc=True)
    if max(-low, high) > 9e12:
        raise sheet.fault(column, int(np.abs(values).argmax()), "is too large to be a time.")
    return Times(np.round(values * 1e6).astype(np.int64), known, False)


def _from_text(sheet: Sheet, column: str, text: pl.Series, options: TableOptions) -> Times:
    known = text.is_not_null().to_numpy()
    if not known.any():
        raise sheet.fault(column, 0, "is not a time.")
    distinct = text.drop_nulls().unique(maintain_order=True)
    index = text.replace_strict(distinct, np.arange(len(distinct))).fill_null(0).to_numpy()
    parts = distinct.str.extract_groups(DATE_AND_CLOCK).struct.unnest()

    def number(name: str) -> NDArray[np.float64]:
        return parts[name].str.replace(",", ".").cast(pl.Float64).fill_null(0).to_numpy()

    hour, minute, second = number("hour"), number("minute"), number("second")
    half = parts["half"].str.head(1).str.to_lowercase().fill_null("").to_numpy()
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "p"))
    days = _days(sheet, column, parts["date"].fill_null("").gather(index), known, options.day_first)
    if (bad := ((hour > 24) | (minute > 59) | (second >= 61))[index]).any():
        raise sheet.fault(column, int(bad.argmax()), "has no valid time of day.")
    clock = np.round(hour * HOUR + minute * MINUTE + second * SECOND).astype(np.int64)[index]
    zones = parts["zone"].gather(index)
    if zones.null_count() == len(zones):
        return Times(days + clock, known, True)
    if zones.has_nulls():
        raise sheet.fault(column, zones.is_null().arg_true()[0], "has no UTC offset, but other rows have one.")
    if (clock == clock[0]).all() and not options.timezone:  # a value a day: a change of offset moves no date
        return Times(days + clock, known, True)
    offsets = zones.replace_strict({zone: _offset(zone) for zone in zones.unique()}, return_dtype=pl.Int64)
    return Times(days + clock - offsets.to_numpy(), known, True, utc=True)


def _offset(zone: str) -> int:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (int(digits[:2]) * HOUR + int(digits[2:]) * MINUTE) * (-1 if zone.startswith("-") else 1)


def _days(sheet: Sheet, column: str, dates: pl.Series, known: NDArray[np.bool_], day_first: bool | None) -> Ticks:
    """One order of day and month must fit the whole column."""
    spellings = dates.unique(maintain_order=True)
    index = dates.replace_strict(spellings, np.arange(len(spellings))).to_numpy()
    both = np.array([read_date(text) for text in spellings], dtype="datetime64[us]").T[:, index]
    readings = list(both) if day_first is None else [both[0 if day_first else 1]]
    readings.sort(key=lambda reading: np.isnat(reading).sum())
    best, other = readings[0], readings[-1]
    if np.isnat(best).any():
        row = int((np.isnat(best) & known).argmax())
        if np.isnat(both[:, row]).all():
            raise sheet.fault(column, row, "is not a date. Write it like 2024-01-31, or name another `time` column.")
        raise sheet.fault(column, row, "has its day and month in another order than the other rows or `day_first`.")
    if not np.isnat(other).any() and (best != other).any():
        problem = "could be day first or month first. Set the option `day_first` to true or false."
        raise sheet.fault(column, int((best != other).argmax()), problem)
    return np.asarray(best.astype(np.int64))


def apply_timezone(sheet: Sheet, column: str, times: Times, series: Ticks, zone: str) -> Times:
    """Daily data ends on the local calendar, and finer data in UTC, where no hour is skipped or repeated."""
    stamps = pl.Series(times.ticks).cast(pl.Datetime("us"))
    if times.utc:
        local = stamps.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.replace_time_zone(None)
        ticks = local.to_physical().to_numpy()
        return Times(ticks, times.known, True) if np.ptp(ticks[times.known] % DAY) == 0 else times
    if np.ptp(times.ticks[times.known] % DAY) == 0:
        return times
    table = pl.DataFrame({"series": series, "time": stamps})
    seen_before = table.select(pl.int_range(pl.len()).over("series", "time") > 0).to_series().to_numpy()
    newest_first = np.sign(np.diff(times.ticks[np.argsort(series, kind="stable")])).sum() < 0
    ambiguous = pl.Series(np.where(seen_before != newest_first, "latest", "earliest"))
    moments = stamps.dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")
    if moments.has_nulls():
        raise sheet.fault(column, moments.is_null().arg_true()[0], f"does not exist in {zone}: the clocks skip it.")
    return Times(moments.to_physical().to_numpy(), times.known, True, utc=True)
