"""Infers how a time column is written. Where it has several readings, the order of its rows decides, or the user."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.sources.table.calendar import LEAST_ROWS
from tsllm.sources.table.cells import sample_of
from tsllm.sources.table.dates import likely_formats, looks_like_date
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.questions import NO_TIME, Question, Remedy
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TimeAxis
from tsllm.sources.table.times import DAY, AmbiguousDates, Ticks, fits_format, packed_digits, read_written_times

Fitting = list[tuple[TimeAxis, Ticks]]
DATE_NAME = r"date|datetime|timestamp|ds|datum|fecha"
TIME_WORD = re.compile(
    r"(?i)year|date|period|jahr|año|année|datum|fecha|zeit|time|quarter|month|week|day|season|yyyy"
    r"|julian|(?<![a-z])doy|^(fy|yr|t|dt|step|[bhm]?jd)$"
)
YEAR_WORDS = "year|yr|yyyy|yy|jahr|año|ano|anno|ann[ée]e|jaar|vuosi|rok|år|год|年"
_YEAR_NAME = rf"year|date|period|jahr|año|année|^\W*(fy|{YEAR_WORDS})$"
_YEAR_FIRST = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_OTHER_ORDERS = {6: ("%y%m%d", "%d%m%y", "%m%d%y"), 8: ("%d%m%Y", "%m%d%Y"), 10: ("%y%m%d%H%M",)}  # by their digits
_PARTS_OF_A_YEAR = ((10, 4, "%Y%q"), (100, 53, "%G%V"), (1000, 366, "%Y%j"))  # the year's factor, and the last part
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d($|[T ]\d\d:\d\d($|:\d\d($|\.)))")
_SHORT_DATE = re.compile(r"[0-9]{2}(?:[/.][0-9]{2}[/.]|[-/. ]?[A-Za-z]{3}[-/. ]?)[0-9]{2}\b")
_MAY_BE_REORDERED = re.compile(rf"(\D+ )?\d\d?[-/.] ?\d\d?[-/.]|{_SHORT_DATE.pattern}")
_SURELY_DATES = 0.9  # if this share of the numbers are dates, the others are mistakes


def infer_format(sheet: Sheet, numbers: NumberReader, time: TimeAxis, options: TableOptions) -> TimeAxis:
    time = replace(time, format=options.time_format or time.format, day_first=options.day_first)
    if time.parts == ["year", "week"] and options.time is None:  # the years that have a week 53 show how weeks count
        fitting = ticks_by_reading(sheet, numbers, [time, replace(time, parts=["year", "epi_week"])])
        return min(fitting, key=lambda pair: len(set(np.diff(np.sort(pair[1])))), default=[time])[0]
    if not time.columns or time.format or time.parts[:1] not in ([], ["date"]):
        return time
    column = time.columns[0]
    if numbers.is_numeric(column):
        formats = number_formats(sheet, column, numbers.read(column))
        return choose_reading(sheet, numbers, [replace(time, format=written) for written in formats])
    if _ISO_TIME.match(str(sheet.frame[column][0])) or not (sample := sample_of(sheet.frame[column])):
        return time
    if re.fullmatch(r"\d{4}-\d\d", sample[0]) and any("12" < text[5:] <= "53" for text in sample):
        weeks, shares_years = replace(time, format="%G-%V"), len({text[:4] for text in sample}) < len(set(sample))
        return weeks if shares_years and ticks_by_reading(sheet, numbers, [weeks]) else time  # else as in 2012-13
    if not any(map(looks_like_date, sample[::8])):
        readings = [replace(time, format=written) for written in likely_formats(sample[len(sample) // 2])]
        return choose_reading(sheet, numbers, readings) if ticks_by_reading(sheet, numbers, readings) else time
    if time.day_first is not None or not any(map(_MAY_BE_REORDERED.match, sample[::8])):
        return time
    try:
        readings = [replace(time, day_first=read_written_times(sheet, numbers, time).day_first)]
    except AmbiguousDates:
        readings = [replace(time, day_first=order) for order in (True, False)]
    if _SHORT_DATE.match(sample[0]):  # 24/01/31 is also a day of 2024, but only the order of the rows can say so
        year_first = [replace(time, format=written) for written in likely_formats(sample[0])[:1]]
        fitting = ticks_by_reading(sheet, numbers, readings + year_first)
        best = [reading for reading, _ in _likeliest(fitting)]
        readings += year_first if best == year_first else []
    return choose_reading(sheet, numbers, readings)


def ticks_by_reading(
    sheet: Sheet, numbers: NumberReader, readings: Sequence[TimeAxis], *, tolerant: bool = False
) -> Fitting:
    """The readings that fit all rows and differ in their result, each with its times as they first appear.

    If none does, `tolerant` accepts those that fit all but a few, so that the user will hear of these rows.
    """
    found: dict[bytes, tuple[TimeAxis, Ticks]] = {}
    fewest_bad: Sequence[int] = sheet.rows.tolist() if tolerant else ()
    for reading in readings:
        try:
            ticks = read_written_times(sheet, numbers, reading).ticks
        except Question as fault:
            fewest_bad = min(fewest_bad, fault.bad_rows or fewest_bad, key=len)
        except (UserError, ValueError):
            continue
        else:
            ticks = ticks[np.sort(np.unique(ticks, return_index=True)[1])]
            found.setdefault(ticks.tobytes(), (reading, ticks))
    if found or not 0 < len(fewest_bad) <= (1 - _SURELY_DATES) * len(sheet.rows):
        return list(found.values())
    (rest := replace(sheet)).keep(~np.isin(sheet.rows, fewest_bad))
    return ticks_by_reading(rest, NumberReader(rest, None), readings)


def choose_reading(sheet: Sheet, numbers: NumberReader, readings: list[TimeAxis]) -> TimeAxis:
    """The one that the rows speak for. If they are too few, or fit several, the user is asked."""
    fitting = ticks_by_reading(sheet, numbers, readings) if len(readings) > 1 else []
    if len(fitting) < 2:
        return fitting[0][0] if fitting else readings[0]
    fitting = _likeliest(fitting) if len(fitting[0][1]) >= LEAST_ROWS else fitting
    if len(fitting) == 1:
        return fitting[0][0]
    column, formats = readings[0].columns[0], [reading.format for reading, _ in fitting]
    if not any(formats):  # only the order of day and month is in doubt, which the strict reader asks about
        read_written_times(sheet, numbers, replace(readings[0], day_first=None))
    choices = [{"time_format": r.format} if r.format else {"day_first": bool(r.day_first)} for r, _ in fitting]
    named = readings[0].option if numbers.is_numeric(column) else {}
    raise sheet.fault(column, 0, "may be a date in several ways.", *(Remedy(named | c) for c in choices), NO_TIME)


def _likeliest(fitting: Fitting) -> Fitting:
    """A wrong reading takes the rows out of their order, or tears an even series apart."""
    fitting = [pair for pair in fitting if is_in_order(pair[1])] or fitting
    jumps = [_jump(np.sort(ticks)) for _, ticks in fitting]
    return [pair for pair, jump in zip(fitting, jumps, strict=True) if min(jumps) > 10 or jump < 20 * min(jumps)]


def _jump(ticks: Ticks) -> float:
    """The longest step over the usual one. Where a day has several times, the usual step between days counts."""
    steps, (days, counts) = np.diff(ticks), np.unique(ticks // DAY, return_counts=True)
    if len(days) < 2 or (len(days) <= 12 < len(ticks) and not np.ptp(counts)):  # each month's typical day, perhaps
        return 1
    if len(ticks) < 2 * len(days):
        return float(steps.max() / np.median(steps))
    nights = np.median(steps[np.diff(ticks // DAY) > 0])
    return max(float(nights / (DAY if len(days) > 2 else np.median(steps))), 1)


def is_in_order(values: Floats | Ticks) -> bool:
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def is_even(values: Floats | Ticks, tolerance: float = 0.11) -> bool:
    """Whether most of the different values are about one step apart, as months are."""
    steps = np.diff(np.unique(values))
    return len(steps) > 2 and bool(np.isclose(steps, np.median(steps), rtol=tolerance, atol=0).mean() >= 0.7)


def runs_one_way(values: Floats | Ticks) -> bool:
    rises, falls = np.count_nonzero(values[1:] > values[:-1]), np.count_nonzero(values[1:] < values[:-1])
    return bool(min(rises, falls) <= 0.1 * (len(values) - 1))


def number_formats(sheet: Sheet, column: str, values: Floats, name: str | None = None) -> list[str]:
    """Years, 20240131, Unix times and serial numbers are dates, and any other number is a counter.

    Some of them count only under a fitting name, for which `name` may stand in.
    """
    if not len(values := np.unique(values[np.isfinite(values)])):
        return ["counter"]
    is_first = column in sheet.unnamed and column == sheet.frame.columns[0] and sheet.frame.width > 1
    name, whole = name or ("year" if is_first else column.lower()), not (values % 1).any()
    if packed := _packed_formats(sheet, column, name, values):
        return packed
    if not whole and 1600 <= values[0] <= values[-1] < 2200:
        # Seconds could be such numbers too, but hardly in twelfths or quarters.
        in_twelfths = len(values) > 7 and np.isclose(np.median(np.diff(values)), [1 / 12, 1 / 4], rtol=0.05).any()
        if re.search(f"{_YEAR_NAME}|decimal", name) or in_twelfths or _span_recent_years(values):
            return ["decimal_year"]
    # Whole numbers under `timestamp` are more often a counter. Under `time`, seconds would have few decimals.
    is_serial = re.search("date|datum|fecha|^(month|week|day)$", name) or (name == "timestamp" and not whole)
    is_serial = is_serial or (name == "time" and _are_multiples(values, 1 / 1440) and not _are_multiples(values, 0.01))
    if re.match(r"[bhm]?jd|julian|date$", name) and (2.3e6 < values[0] <= values[-1] < 2.5e6 or name == "mjd"):
        return ["julian"]
    if is_serial and 10_000 <= values[0] <= values[-1] <= 80_000:
        return ["spreadsheet"]
    is_unix = any(3e8 <= values[0] / size <= values[-1] / size <= 4.2e9 for size in (1, 1e3, 1e6, 1e9))
    return ["unix" if is_unix else "counter"]


def _packed_formats(sheet: Sheet, column: str, name: str, values: Floats) -> list[str]:
    """Read as a counter, such dates would have a false gap at each turn of a year."""
    if not 1000 <= values[0] <= values[-1] < 1e14:
        return []
    decimals = 0 if not (values % 1).any() else 1 if "quarter" in name else 2
    if decimals and not (values[-1] < 3000 and np.allclose(values, values.round(decimals), rtol=0, atol=1e-6)):
        return []
    numbers = np.round(values * 10**decimals).astype(np.int64)
    width = len(str(numbers[-1]))
    is_named = width <= 8 and re.search(f"year|quarter|month|day|period|{DATE_NAME}", name)
    earliest, latest = (1000, 2999) if is_named else (1900, 2099)
    are_years = re.search(_YEAR_NAME, name) or (name == "time" and 1900 <= values[0] < values[-1] <= 2050)
    are_years = are_years or _span_recent_years(values)
    found = _YEAR_FIRST.get(width) if width > 4 or are_years else None
    if width in (5, 6) and "quarter" in name:
        found = "%Y%q" if width == 5 else "%Y0%q"
    elif width == 6 and "week" in name:
        found = "%G%V"
    is_in_range = earliest <= numbers[0] // 10 ** (width - 4) <= numbers[-1] // 10 ** (width - 4) <= latest
    share = fits_format(pl.Series(numbers).cast(pl.String), found).mean() if found and is_in_range else 0
    may_be_dates = not decimals and width > 5 and (re.search(f"day|{DATE_NAME}", name) or len(values) > 100)
    is_year_first = share == 1 and numbers[0] // 10 ** (width - 4) < 2100
    lacks_last_year = width in (7, 8) and (numbers % 10000).max() > 2100
    may_be_dates = may_be_dates and not (is_year_first or lacks_last_year)
    orders = _OTHER_ORDERS.get(width + width % 2, ()) if may_be_dates else ()
    if others := [order for order in orders if fits_format(*packed_digits(values, order)).all()]:
        return others
    if found and share >= _SURELY_DATES:
        return [f"{found[:2]}.{found[2:]}" if decimals else found]
    for size, most, found in _PARTS_OF_A_YEAR:  # as 202352 turns into 202401, where a counter would go on
        has_spare_zero = decimals and size == 10 and not (numbers % 10).any()
        years, parts = np.divmod(numbers // 10 if has_spare_zero else numbers, size)
        if 1900 <= years[0] < years[-1] < 2100 and 1 <= parts.min() < parts.max() <= most:
            remedy = Remedy({"time": [column], "time_format": f"{found[:2]}.{found[2:]}" if decimals else found})
            raise sheet.fault(column, 0, "may be a year with a part of it.", remedy, NO_TIME)
    return []


def _span_recent_years(values: Floats) -> bool:
    """A counter would hardly begin and end just there."""
    return len(values) >= 20 and 1700 <= values[0] <= values[-1] - 10 and 1980 <= values[-1] <= 2050


def _are_multiples(values: Floats, step: float) -> bool:
    return bool((np.abs(values / step - np.round(values / step)) < 0.01).all())
