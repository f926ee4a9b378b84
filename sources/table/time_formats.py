"""Infers how a time column is written: what its numbers mean, and whether its dates put the day first."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from tsllm.schemas.example import Floats
from tsllm.sources.table.cells import sample_of
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TimeSpec
from tsllm.sources.table.times import DAY, AmbiguousDates, Ticks, fits_format, packed_digits, read_written_times

DATE_NAME = r"date|datetime|timestamp|ds|datum|fecha"
TIME_WORD = re.compile(
    r"(?i)year|date|period|jahr|año|année|datum|fecha|zeit|time|quarter|month|week|day|season|yyyy"
    r"|julian|(?<![a-z])doy|^(fy|yr|t|dt|step)$"
)
_YEAR_NAME = r"year|date|period|jahr|año|année|^\W*(fy|yr|yy|yyyy|ano|anno)$"
_YEAR_FIRST = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_OTHER_ORDERS = {6: ("%y%m%d", "%d%m%y", "%m%d%y"), 8: ("%d%m%Y", "%m%d%Y")}  # by the number of digits
_PARTS_OF_A_YEAR = ((10, 4, "%Y%q"), (100, 53, "%G%V"), (1000, 366, "%Y%j"))  # the year's factor, and the last part
_SHORT_DATE = r"[0-9]{2}(?:[/.][0-9]{2}[/.]|[-/. ]?[A-Za-z]{3}[-/. ]?)[0-9]{2}"
_MAY_BE_REORDERED = re.compile(rf"(\D+ )?\d\d?[-/.] ?\d\d?[-/.]|{_SHORT_DATE}\b")
_SURELY_DATES = 0.9  # if this share of the numbers are dates, the others are mistakes


def infer_format(sheet: Sheet, numbers: NumberReader, time: TimeSpec, options: TableOptions) -> TimeSpec:
    time = replace(time, format=options.time_format, day_first=options.day_first)
    if not time.columns or time.format or time.parts[:1] not in ([], ["date"]):
        return time
    column = time.columns[0]
    if numbers.is_numeric(column):
        return replace(time, format=number_format(sheet, column, numbers.read(column)))
    sample = sample_of(sheet.frame[column])[::8]
    if time.day_first is not None or not any(map(_MAY_BE_REORDERED.match, sample)):
        return time
    try:
        times = read_written_times(sheet, numbers, time)
    except AmbiguousDates:
        jumps = [_jump(read_written_times(sheet, numbers, replace(time, day_first=d)).ticks) for d in (True, False)]
        if min(jumps) > 10 or max(jumps) < 20 * min(jumps):
            raise
        return replace(time, day_first=jumps[0] < jumps[1])
    _check_year_first(sheet, column, times.ticks[times.known])
    return replace(time, day_first=times.day_first)


def _jump(ticks: Ticks) -> float:
    """The longest step over the usual one. The wrong order of day and month tears an even series apart."""
    ticks = np.unique(ticks)
    days, counts = np.unique(ticks // DAY, return_counts=True)
    # Whole days of hours may as well be the typical day of each month.
    if len(ticks) < 8 or (len(days) <= 12 < len(ticks) and not np.ptp(counts)):
        return 1
    return float(np.diff(ticks).max() / np.median(np.diff(ticks)))


def _check_year_first(sheet: Sheet, column: str, ticks: Ticks) -> None:
    """24/01/31 and 24JAN31 are also days of 2031. The rows' order tells: it fits the one reading and not the other."""
    dates = sheet.frame[column].drop_nulls().str.extract(f"^({_SHORT_DATE})(?:$|[ T])")
    if dates.has_nulls():
        return
    month = re.sub(r"\w+", lambda found: "%m" if found[0].isdigit() else "%b", dates[0][2:-2])
    form = f"%y{month}%d"
    year_first = dates.str.to_date(form, strict=False)
    if not year_first.has_nulls() and _in_order(year_first.to_physical().to_numpy()) and not _in_order(ticks // DAY):
        problem = f"seems to begin with its year. Set `time_format`, such as '{form}', or else `day_first`."
        raise sheet.fault(column, 0, problem)


def _in_order(days: Ticks) -> bool:
    return bool((days[1:] >= days[:-1]).all() or (days[1:] <= days[:-1]).all())


def runs_one_way(values: Floats | Ticks) -> bool:
    rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
    return bool(min(rises, falls) <= 0.1 * (len(values) - 1))


def is_unix(values: Floats) -> bool:
    return any(3e8 <= values.min() / size <= values.max() / size <= 4.2e9 for size in (1, 1e3, 1e6, 1e9))


def number_format(sheet: Sheet, column: str, values: Floats) -> str:
    """Years, 20240131, Unix times and spreadsheet serial numbers are dates. Any other number is a counter."""
    if not len(values := np.unique(values[np.isfinite(values)])):
        return "counter"
    is_first = column in sheet.unnamed and column == sheet.frame.columns[0] and sheet.frame.width > 1
    name, whole = "year" if is_first else column.lower(), not (values % 1).any()
    if packed := _packed_format(sheet, column, name, values):
        return packed
    if not whole and 1600 <= values[0] <= values[-1] < 2200:
        # Seconds could be such numbers too, but not in twelfths.
        in_twelfths = len(values) > 12 and np.allclose(np.median(np.diff(values)), 1 / 12, rtol=0.05)
        if re.search(f"{_YEAR_NAME}|decimal", name) or in_twelfths:
            return "decimal_year"
    # Whole numbers under `timestamp` are more often a counter. Under `time`, seconds would have few decimals.
    is_serial = (
        re.search("date|datum|fecha", name) or name in ("month", "week", "day") or (name == "timestamp" and not whole)
    )
    is_serial = is_serial or (name == "time" and _are_multiples(values, 1 / 1440) and not _are_multiples(values, 0.01))
    if is_serial and 10_000 <= values[0] <= values[-1] <= 80_000:
        return "spreadsheet"
    return "unix" if is_unix(values) else "counter"


def _packed_format(sheet: Sheet, column: str, name: str, values: Floats) -> str | None:
    """Read as a counter, such dates would have a false gap at each turn of a year."""
    if not 1000 <= values[0] <= values[-1] < 1e14:
        return None
    decimals = 0 if not (values % 1).any() else 1 if "quarter" in name else 2
    if decimals and not (values[-1] < 3000 and np.allclose(values, values.round(decimals), rtol=0, atol=1e-6)):
        return None
    numbers = np.round(values * 10**decimals).astype(np.int64)
    width = len(str(numbers[-1]))
    is_named = width <= 8 and re.search(f"year|quarter|month|day|period|{DATE_NAME}", name)
    earliest, latest = (1000, 2999) if is_named else (1900, 2099)
    are_years = re.search(_YEAR_NAME, name) or (name == "time" and 1900 <= values[0] < values[-1] <= 2050)
    found = _YEAR_FIRST.get(width) if width > 4 or are_years else None
    if width in (5, 6) and "quarter" in name:
        found = "%Y%q" if width == 5 else "%Y0%q"
    elif width == 6 and "week" in name:
        found = "%G%V"
    is_in_range = earliest <= numbers[0] // 10 ** (width - 4) <= numbers[-1] // 10 ** (width - 4) <= latest
    if found and is_in_range and fits_format(pl.Series(numbers).cast(pl.String), found).mean() >= _SURELY_DATES:
        return f"{found[:2]}.{found[2:]}" if decimals else found
    for size, most, example in _PARTS_OF_A_YEAR:  # as 202352 turns into 202401, where a counter would go on
        years, parts = np.divmod(
            numbers // 10 if decimals and size == 10 and not (numbers % 10).any() else numbers, size
        )
        if 1900 <= years[0] < years[-1] < 2100 and 1 <= parts.min() < parts.max() <= most:
            example = f"{example[:2]}.{example[2:]}" if decimals else example
            raise sheet.fault(column, 0, f"is a year with a part of it. Set `time_format`, such as '{example}'.")
    for order in _OTHER_ORDERS.get(width + width % 2, ()) if re.search(f"day|{DATE_NAME}", name) and width > 5 else ():
        if not decimals and fits_format(*packed_digits(values, order)).all():
            problem = f"is a date that does not begin with its full year. Set `time_format`, such as '{order}'."
            raise sheet.fault(column, 0, problem)
    return None


def _are_multiples(values: Floats, step: float) -> bool:
    return bool((np.abs(values / step - np.round(values / step)) < 0.01).all())
