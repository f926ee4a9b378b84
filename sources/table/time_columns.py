"""Finds the columns that say when each row is."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from tsllm.schemas.example import Floats
from tsllm.sources.table.dates import CLOCK, MONTH_NAME, POINTED_CLOCK, looks_like_date
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.samples import most_are, mostly
from tsllm.sources.table.sheet import Sheet

DATE_NAME = r"date|datetime|timestamp|ds|datum|fecha"
_COUNTER_NAME = rf"{DATE_NAME}|time|t|step|time[ _]?(step|idx|index)|period|year|quarter|month|week|day|cycle"
_CALENDAR_PARTS = ("year", "month", "day", "hour", "minute")
_SHORT_NAMES = {"mo": "month", "dy": "day", "hr": "hour"}
_SHAPED_LIKE_A_DATE = r"(\d\d?\.? [^\W\d]+\.? \d{4}|(\d\d|\d{4})[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4})([ T].*)?"


def find_time_columns(sheet: Sheet, numbers: NumberReader, free: Sequence[str]) -> list[str]:
    """The column that orders the rows, then any that refine it, such as a clock beside a date."""
    named = {_SHORT_NAMES.get(column.lower(), column.lower()): column for column in free}
    if dated := [column for column in free if holds_dates(sheet.frame[column])]:
        best = _time_of_rows(sheet, dated)
        clocks = [c for c in free if c not in dated and holds_clocks(sheet.frame[c])]
        clocks += [named["hour"]] if "hour" in named else []
        return [best, clocks[0]] if clocks and _holds_whole_days(sheet.frame[best]) else [best]
    for name, column in named.items():
        if re.fullmatch(DATE_NAME, name):  # if it cannot be read, the user hears why
            return [column]
    if "year" in named and "month" in named:
        count = next((i for i, part in enumerate(_CALENDAR_PARTS) if part not in named), len(_CALENDAR_PARTS))
        return [named[part] for part in _CALENDAR_PARTS[:count]]
    if "year" in named and (part := named.get("week") or named.get("quarter")):
        return [named["year"], part]
    if "year" in named and (parts := [column for column in free if holds_parts_of_years(sheet.frame[column])]):
        return [named["year"], max(parts, key=sheet.distinct)]
    counters = [column for column in free if _is_counter(column, numbers)]
    # Dates in an unknown spelling are refused, since rows that are newest first would else go unnoticed.
    odd_dates = [column for column in free if mostly(_SHAPED_LIKE_A_DATE, sheet.frame[column])]
    return sorted(counters or odd_dates, key=lambda column: -sheet.distinct(column))[:1]


def _time_of_rows(sheet: Sheet, dated: Sequence[str]) -> str:
    """Of several columns of dates: a usual name, the start of each reading, or else the one with most times."""
    counts = {column: sheet.distinct(column) for column in dated}

    def rank(column: str) -> tuple[bool, bool, int]:
        is_start = "start" in column.lower() and counts[column] >= 0.9 * max(counts.values())
        return bool(re.fullmatch(_COUNTER_NAME, column.lower())), is_start, counts[column]

    return max(dated, key=rank)


def holds_dates(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime) or most_are(
        lambda text: not text.isdigit() and looks_like_date(text), cells
    )


def holds_clocks(cells: pl.Series) -> bool:
    return cells.dtype == pl.Time or mostly(rf"{CLOCK}( ?[-\u2013] ?\d\d?:\d\d)?|{POINTED_CLOCK}", cells)


def holds_parts_of_years(cells: pl.Series) -> bool:
    """Months or quarters. `M01` may also be a machine."""
    return mostly(f"{MONTH_NAME}|Q0?[1-4]", cells) or (cells.name.lower() == "period" and mostly(r"M\d\d?", cells))


def _holds_whole_days(cells: pl.Series) -> bool:
    clocks = cells.unique().cast(pl.String).str.extract(r"([0-9]{1,2}:[0-9:.]+)")
    return not clocks.str.contains("[1-9]").any()


def _is_counter(column: str, numbers: NumberReader) -> bool:
    """A column named `time` may also hold measurements, such as lap times, which are in no order."""
    name = column.lower()
    exact = re.fullmatch(_COUNTER_NAME, name)
    if not (exact or re.match(r"(time|timestamp|seconds?|minutes?)\b", name.replace("_", " "))):
        return False
    if not numbers.is_numeric(column):
        return False
    values = numbers.read(column)
    values = values[np.isfinite(values)]
    return len(values) > 0 and (runs_one_way(values) or (bool(exact) and _evenly_spaced(values)))


def runs_one_way(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(max((steps >= 0).sum(), (steps <= 0).sum()) >= 0.9 * len(steps))


def _evenly_spaced(values: Floats) -> bool:
    steps = np.diff(np.unique(values))
    return bool(np.isclose(steps, steps.min()).mean() >= 0.5)
