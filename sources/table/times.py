"""The time column of a sheet, as whole numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.sources.table.dates import DATE_AND_CLOCK, POINTED_CLOCK, read_date
from tsllm.sources.table.numbers import NumberReader, without_missing
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.packed_dates import packed_dates
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.time_columns import holds_dates

Ticks = NDArray[np.int64]
DAY, HOUR, MINUTE, SECOND = (MICROSECONDS[unit] for unit in ("D", "h", "min", "s"))
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?$"
_SPAN_END = r"( [0-9]{1,2}:[0-9]{2}) ?[-\u2013] ?(?:\S+ )?([0-9]{1,2}:[0-9]{2})$"
_MOST_OFFSETS = 8  # in one table; a day has more spans
_EARLIEST, _LATEST = np.array(["0001-01-02", "9998-12-31"], "datetime64[us]").astype(np.int64)
_LATEST_FIRST_YEAR = 2040  # of a table whose years have two digits
_SPREADSHEET_EPOCH = 25569  # the serial number of 1970-01-01


@dataclass
class Times:
    ticks: Ticks  # microseconds since 1970, or millionths of a counter
    known: NDArray[np.bool_]
    dated: bool
    utc: bool = False
    offsets: Ticks | int | None = None  # of the ticks from UTC, where the file states them


def read_times(
    sheet: Sheet, numbers: NumberReader, columns: Sequence[str], options: TableOptions, series: Ticks | None = None
) -> Times:
    """`series` numbers each row's series, which tells the two readings of a repeated hour apart."""
    times = _as_written(sheet, numbers, columns, options)
    if not times.dated:
        return times
    if (far := (times.ticks < _EARLIEST) | (times.ticks > _LATEST)).any():
        raise sheet.fault(columns[0], far.argmax(), "is not in the years 1 to 9998.")
    times = _settle_zone(sheet, columns[0], times, options, series)
    if freq := options.frequency:
        times.ticks = _round_down(times.ticks, freq)
    return times


def _as_written(sheet: Sheet, numbers: NumberReader, columns: Sequence[str], options: TableOptions) -> Times:
    first, *finer = columns
    cells = sheet.frame[first]
    if "year" in first.lower() and finer:
        return _from_calendar_parts(sheet, columns, options)
    if len(finer) > 1:
        raise UserError("time: give one column, a date and a clock, or year, month, day, hour and minute in order.")
    if numbers.is_numeric(first) and not holds_dates(cells):
        times = _from_numbers(sheet, first, numbers.read(first))
        if finer and not times.dated:
            raise UserError(f"time: {first!r} holds no dates, so {finer[0]!r} cannot refine it.")
        if not finer:
            return times
        cells = pl.Series(times.ticks).cast(pl.Datetime("us")).set(pl.Series(~times.known), None)
    elif cells.dtype == pl.String and not finer and cells.str.contains(_ISO).all():  # the usual case, done quickly
        stamps = cells.str.replace(" ", "T").str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
        cells = stamps if stamps.count() == cells.count() else cells
    if cells.dtype in (pl.Date, pl.Datetime) and not finer and cells.count():
        return _from_stamps(cells)
    text = without_missing(cells.dt.to_string("iso") if cells.dtype.is_temporal() else sheet.strings(first))
    if finer:
        clock = sheet.strings(finer[0]).str.replace(r"^([0-9]+)$", "${1}:00")
        clock = clock.str.replace(f"^{POINTED_CLOCK}$", "${1}:${2}")
        text = text.str.replace(r"[T ][0:.]+$", "") + " " + clock
    return _from_text(sheet, first, text, options)


def _from_stamps(cells: pl.Series) -> Times:
    known = cells.is_not_null().to_numpy()
    cells = cells.cast(pl.Datetime("us")) if cells.dtype == pl.Date else cells.dt.cast_time_unit("us")
    cells = cells.fill_null(strategy="min")
    clock = cells.dt.replace_time_zone(None).to_physical().to_numpy()
    zoned = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone
    return Times(clock, known, True, offsets=clock - cells.to_physical().to_numpy() if zoned else None)


def _from_calendar_parts(sheet: Sheet, columns: Sequence[str], options: TableOptions) -> Times:
    year, part, *rest = (sheet.strings(column) for column in columns)
    letter = "Q" if part.str.starts_with("Q").any() else {"quarter": "Q", "week": "W"}.get(columns[1].lower())
    if letter:
        return _from_text(sheet, columns[1], year + f"-{letter}" + part.str.strip_prefix(letter), options)
    text = year + "-" + part.str.replace("^M([0-9])", "${1}") + "-" + (rest[0] if rest else "1")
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
    if (ticks := packed_dates(sheet, column, values)) is not None:
        return Times(ticks, known, True)
    # Whole numbers under `timestamp` are more often a counter.
    serial = (
        re.search(r"date|datum|fecha", name) or name in ("month", "week", "day") or (name == "timestamp" and not whole)
    )
    # Under `time`, fractions such as 1/24 are minutes of a day, where seconds would have few decimals.
    serial = serial or (name == "time" and _are_multiples(values, 1 / 1440) and not _are_multiples(values, 0.01))
    if serial and 10_000 <= low <= high <= 80_000:
        return Times(np.round((values - _SPREADSHEET_EPOCH) * 86400).astype(np.int64) * SECOND, known, True)
    for per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 <= low / per_second <= high / per_second <= 4.2e9:
            return Times(np.round(values * (SECOND / per_second)).astype(np.int64), known, True, offsets=0)
    if max(-low, high) > 9e12:
        raise sheet.fault(column, int(np.abs(values).argmax()), "is too large to be a time.")
    ticks = np.round(values * 1e6).astype(np.int64)
    if high - low < 1 and 1.5 * len(np.unique(ticks)) < len(np.unique(values)):
        raise sheet.fault(column, 0, "begins steps of less than a millionth. Use a smaller unit, or set `time` to [].")
    return Times(ticks, known, False)


def _are_multiples(values: NDArray[np.float64], step: float) -> bool:
    return bool((np.abs(values / step - np.round(values / step)) < 0.01).all())


def _from_text(sheet: Sheet, column: str, text: pl.Series, options: TableOptions) -> Times:
    known = text.is_not_null().to_numpy()
    if not known.any():
        raise sheet.fault(column, 0, "is not a time.")
    distinct = text.drop_nulls().unique(maintain_order=True)
    index = text.replace_strict(distinct, np.arange(len(distinct))).fill_null(0).to_numpy()
    parts = _starts_of_spans(distinct).str.extract_groups(DATE_AND_CLOCK).struct.unnest()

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
    offsets = zones.replace_strict({zone: _offset(zone) for zone in zones.unique()}, return_dtype=pl.Int64)
    return Times(days + clock, known, True, offsets=offsets.to_numpy())


def _starts_of_spans(text: pl.Series) -> pl.Series:
    """Of `10:00-10:30`, and of years such as `2010-11`."""
    if _holds_spans(text):
        return text.str.replace(_SPAN_END, "${1}")
    years = text.str.extract_groups(r"^([0-9]{4})[-/](?:[0-9]{2})?([0-9]{2})$").struct.unnest().cast(pl.Int64)
    first, second = years.get_columns()
    if len(text) > 1 and not first.has_nulls() and ((first + 1) % 100 == second).all():
        return text.str.head(4) + "-01-01"
    return text


def _holds_spans(text: pl.Series) -> bool:
    """A span's end looks like a UTC offset. But offsets are few and small, and are not where other rows begin."""
    starts, ends = (
        {clock.strip().zfill(5) for clock in text.str.extract(_SPAN_END, group).drop_nulls().unique()}
        for group in (1, 2)
    )
    follow_each_other = len(starts) == len(ends) > 1 and not starts.isdisjoint(ends)
    return len(ends) > _MOST_OFFSETS or max(ends, default="") > "12:00" or follow_each_other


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
            problem = "is not a date. Write it like 2024-01-31, or set `time` to another column, or to [] for none."
            raise sheet.fault(column, row, problem)
        raise sheet.fault(column, row, "has its day and month in another order than the other rows or `day_first`.")
    doubtful = (best != other) & ~dates.str.contains(".", literal=True).to_numpy()  # points put the day first
    if not np.isnat(other).any() and doubtful.any():
        problem = "could be day first or month first. Set the option `day_first` to true or false."
        raise sheet.fault(column, int(doubtful.argmax()), problem)
    if not spellings.str.contains("[0-9]{4}").any():
        if day_first is None and _is_year_first(spellings, best[dates.is_first_distinct().to_numpy()]):
            problem = "seems to begin with its year. Write the year with four digits, or else set `day_first`."
            raise sheet.fault(column, int(known.argmax()), problem)
        best = _in_their_century(best)
    return np.asarray(best.astype(np.int64))


def _is_year_first(spellings: pl.Series, days: NDArray[np.datetime64]) -> bool:
    """24/01/31 is also a day of 2031. The rows' order tells: it fits the one reading and not the other."""
    year_first = spellings.str.replace_all(".", "/", literal=True).str.to_date("%y/%m/%d", strict=False)
    return not year_first.has_nulls() and _in_order(year_first.to_numpy()) and not _in_order(days)


def _in_order(days: NDArray[np.datetime64]) -> bool:
    return bool((days[1:] >= days[:-1]).all() or (days[1:] <= days[:-1]).all())


def _in_their_century(days: NDArray[np.datetime64]) -> NDArray[np.datetime64]:
    """Years of two digits, each read alone, would put 68 a century after 69. They take their shortest span."""
    months = days.astype("datetime64[M]")
    years = months.astype(np.int64) // 12 + 1970
    seen = np.unique(years)
    last = seen[np.diff(seen, append=seen[0] + 100).argmax()]
    centuries = (years > last).astype(np.int64)
    centuries += (years - 100 * centuries).min() > _LATEST_FIRST_YEAR
    return np.asarray(months - 1200 * centuries + (days - months))


def _settle_zone(sheet: Sheet, column: str, times: Times, options: TableOptions, series: Ticks | None) -> Times:
    """Daily data ends on the local calendar, and finer data in UTC, where no hour is skipped or repeated."""
    zone, freq, clock = options.timezone, options.frequency, times.ticks
    utc = None if times.offsets is None else clock - times.offsets
    if utc is not None and zone:
        stamps = pl.Series(utc).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
        clock = stamps.dt.replace_time_zone(None).to_physical().to_numpy()
    if (utc is None and not zone) or (freq and MICROSECONDS.get(freq.unit, DAY) >= DAY) or np.ptp(clock % DAY) == 0:
        return Times(clock, times.known, True)
    if utc is None:
        series = np.zeros(len(clock), dtype=np.int64) if series is None else series
        table = pl.DataFrame({"series": series, "time": clock})
        seen_before = table.select(pl.int_range(pl.len()).over("series", "time") > 0).to_series().to_numpy()
        newest_first = np.sign(np.diff(clock[np.argsort(series, kind="stable")])).sum() < 0
        ambiguous = pl.Series(np.where(seen_before != newest_first, "latest", "earliest"))
        stamps = pl.Series(clock).cast(pl.Datetime("us"))
        stamps = stamps.dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")
        if stamps.has_nulls():
            raise sheet.fault(column, stamps.is_null().arg_true()[0], f"does not exist in {zone}: the clocks skip it.")
        utc = stamps.to_physical().to_numpy()
    return Times(utc, times.known, True, utc=True)


def _round_down(ticks: Ticks, freq: Frequency) -> Ticks:
    """To the start of the period. Periods of several days count from the table's first day."""
    if freq.unit in MONTHS:
        size = freq.multiple * MONTHS[freq.unit]
        return month_starts(months_of(ticks) // size * size)
    step = DAY if freq.unit == "B" else freq.multiple * MICROSECONDS[freq.unit]
    origin = ticks.min() // DAY * DAY
    return np.asarray(origin + (ticks - origin) // step * step)


def months_of(ticks: Ticks) -> Ticks:
    return ticks.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def month_starts(months: Ticks) -> Ticks:
    return months.astype("datetime64[M]").astype("datetime64[us]").astype(np.int64)
