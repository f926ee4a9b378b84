"""Strict reading, a block at a time: the columns that a spec uses, as numbers, times and tidy text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.sources.table.cells import kind_of
from tsllm.sources.table.dates import month_number, time_in
from tsllm.sources.table.markers import without_markers
from tsllm.sources.table.numbers import NumberReader, holds_lists
from tsllm.sources.table.options import TIME_PARTS
from tsllm.sources.table.questions import NO_TIME, Remedy
from tsllm.sources.table.sheet import Mask, Sheet, frame_of
from tsllm.sources.table.spec import TableSpec, TimeAxis
from tsllm.sources.table.time_parts import is_named
from tsllm.sources.table.times import DAY, STAND_IN_YEAR, Times, read_written_times
from tsllm.sources.table.zones import local_to_utc

# The names in a sheet are trimmed, so no column of the file has one of these.
_TIME, _OFFSET, _PERIOD = " time", " offset", " period"
_NUMBERED_PARTS = {"year": {4: "quarter", 12: "month", 52: "week", 53: "week"}, "month": {31: "day"}}
NUMBERED_STEP = re.compile(
    r"(?i)\d\d?([-:]\d\d?)*h?|(.*[ _])?(h|he|hr|hour|hora|period|d|day|m|month|w|week)[ _]?\d\d?( .*)?|[IVX]{1,4}"
)
_PERIODS_OF_A_DAY = dict.fromkeys((24, 25, 48, 50, 96), "period")


def parse(sheet: Sheet, spec: TableSpec, numbers: NumberReader | None = None) -> Sheet:
    """Parses a block of rows by its spec.

    The result has only the spec's columns, and can be joined with other blocks. `numbers` saves repeated work.
    """
    sheet, rows = replace(sheet, units=dict(sheet.units), dropped=sheet.dropped.copy()), len(sheet.rows)
    if absent := [column for column in spec.used if column not in sheet.frame.columns]:
        sheet.frame = sheet.frame.with_columns(pl.lit(None, pl.String).alias(column) for column in absent)
    if spec.question and spec.answer:
        whole = sheet.frame[spec.question].is_null() == sheet.frame[spec.answer].is_null()
        sheet.dropped += {"questions without an answer, or answers without a question": int((~whole).sum())}
        sheet.keep(whole.to_numpy() | (not spec.by_rows))
    if numbers is None or absent or len(sheet.rows) < rows:
        numbers = NumberReader(sheet, spec.decimal, spec.missing)
    words = {*spec.categorical, *spec.ids, *(c for c in spec.values if spec.by_rows and holds_lists(sheet.frame[c]))}
    channels = [column for column in (*spec.values, *spec.past_covariates, *spec.covariates) if column not in words]
    values = {column: numbers.read(column) for column in [*channels, *(c for c in spec.static if c not in words)]}
    # A row of a case may be an image or a spectrum, but under dates the cells are measurements.
    if not spec.by_rows or all(re.search(r"\d{4}|\d[-/]\d", column) for column in spec.values):
        together = spec.layout in ("rows", "calendar")
        measured = {column: values[column] for column in channels}
        values |= without_markers(sheet, measured, spec.missing, together, spec.ids)
    for steps in spec.steps.values() or (
        [list(spec.values)] if spec.layout == "calendar" else [[c] for c in channels]
    ):
        if unit := numbers.unit(*steps):  # which refuses a mix
            sheet.units[steps[0]] = unit
    keys = {*spec.ids, *spec.categorical, spec.entity, spec.label, spec.anomalies, spec.split_column}
    columns = {
        name: pl.Series(name, values[name])
        if name in values
        else sheet.strings(name)
        if name in keys
        else sheet.frame[name]
        for name in spec.used
    }
    if spec.ids and all(columns[name].null_count() for name in spec.ids):
        nameless = np.all([columns[name].is_null().to_numpy() for name in spec.ids], axis=0)
        if nameless.any():
            one_series = Remedy({"id": []}, "if there is one series")
            raise sheet.bad_rows(spec.ids[0], nameless, "does not say which series the row is of.", one_series)
    sheet.frame, time = frame_of(columns), spec.axis
    if spec.layout == "calendar":
        time = _unpivot(sheet, spec)
    if time.columns and len(sheet.rows):
        is_reusable = spec.layout != "calendar" and not spec.missing
        _add_times(sheet, spec, time, numbers if is_reusable else NumberReader(sheet, spec.decimal))
    return sheet


def times_in(sheet: Sheet, spec: TableSpec) -> Times:
    """Returns a parsed sheet's times, on the clock on which they were written."""
    offsets = sheet.frame[_OFFSET] if _OFFSET in sheet.frame.columns else None
    if offsets is not None and offsets.null_count():
        raise sheet.fault(
            spec.axis.columns[0], offsets.is_null().arg_true()[0], "has no UTC offset, but other rows have."
        )
    ticks, known = sheet.frame[_TIME].to_numpy(), np.ones(len(sheet.rows), dtype=bool)
    return Times(ticks, known, spec.axis.dated, None if offsets is None else offsets.to_numpy())


def empty_rows(sheet: Sheet, channels: Iterable[str]) -> Mask:
    """The rows of a parsed sheet that have no value in any of these channels."""
    empty = np.ones(len(sheet.rows), dtype=bool)
    for name in channels:
        cells = sheet.frame[name]
        empty &= np.isnan(cells.to_numpy()) if cells.dtype == pl.Float64 else cells.is_null().to_numpy()
    return empty


def _add_times(sheet: Sheet, spec: TableSpec, time: TimeAxis, numbers: NumberReader) -> None:
    times = read_written_times(sheet, numbers, time)
    if "period" in time.parts and spec.timezone:  # periods count from midnight, also when the clocks change
        midnights = read_written_times(sheet, numbers, replace(time, columns=time.columns[:-1], parts=time.parts[:-1]))
        times.offsets = midnights.ticks - local_to_utc(midnights.ticks, spec.timezone)[0]
    if time.dated and not time.has_year and not spec.ids and spec.layout != "calendar":
        _count_years(times)
    added = {_TIME: times.ticks} | ({} if times.offsets is None else {_OFFSET: times.offsets})
    sheet.frame.hstack([pl.Series(name, ticks) for name, ticks in added.items()], in_place=True)
    if spec.by_rows and not (times.dated and times.known.all()):
        raise sheet.fault(time.columns[0], times.known.argmin(), "is not the date on which the series starts.")
    if not times.known.all():
        filled = ~empty_rows(sheet, [*spec.channels, *filter(None, [spec.text])])
        if (faulty := filled & ~times.known).any() and not _is_total(sheet, spec, faulty):
            raise sheet.bad_rows(time.columns[0], faulty, "leaves this row without a time.", NO_TIME)
        sheet.keep(times.known, "rows of totals" if faulty.any() else "rows without a time or a value")


def _is_total(sheet: Sheet, spec: TableSpec, rows: Mask) -> bool:
    """Whether `rows` is one row that holds the sum of all others."""
    columns = [sheet.frame[name].to_numpy() for name in spec.values if name in sheet.frame.columns]
    is_sum = (np.isclose(np.nansum(values[~rows]), values[rows][0], rtol=1e-4, atol=0) for values in columns)
    return np.count_nonzero(rows) == 1 and len(rows) > 3 and any(is_sum)


def _count_years(times: Times) -> None:
    """Where the dates have no year, rows in order that go from December to January begin a new one."""
    steps = np.diff(times.ticks, prepend=times.ticks[0])
    turns = np.where(np.abs(steps) > 300 * DAY, -np.sign(steps), 0)
    if 10 * min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) <= len(steps) or np.abs(turns).sum() == 1:
        is_leap = times.ticks[0] < STAND_IN_YEAR
        times.ticks = times.ticks + np.cumsum(turns) * (366 if is_leap else 365) * DAY


def period_columns(columns: Sequence[str], time: TimeAxis, is_given: bool = False) -> dict[str, tuple[str, str]]:
    """The columns that stand for the months of a row's year, the hours of its day and so on: their part and value."""
    is_fine = bool(time.parts) and time.parts[0] not in ("date", "year")  # the columns may say the coarser part
    if is_fine and (dated := {column: text for column in columns if (text := time_in(column))}):
        return {column: ("year" if len(text) == 4 else "date", text) for column, text in dated.items()}
    months = {c: ("month", str(month_number(c))) for c in columns if month_number(c)}
    quarters = {c: ("quarter", c[-1]) for c in columns if re.fullmatch(r"(?i)q(tr|uarter)? ?[1-4]", c)}
    clocks = {c: ("clock", c) for c in columns if kind_of(c) == "clock"}
    if len(months) == 12 and time.parts[-1:] == ["day"] and "month" not in time.parts:
        return months
    finest = time.parts[-1] if time.parts else "year" if time.format == "%Y" or _is_year(time) else "date"
    # Q1 to Q4 may also be the answers to four questions, so they count only beside a year.
    named = (months, quarters if time.columns else {}, clocks)
    for found in named[:2] if time.columns and finest == "year" else named[2:] if time.columns else named:
        if len(found) >= 4 and len(set(found.values())) == len(found):
            return found
    counts = _NUMBERED_PARTS.get(finest, _PERIODS_OF_A_DAY)
    numbered = list(filter(NUMBERED_STEP.fullmatch, columns))
    chosen = numbered if len(numbered) in counts else columns if len(columns) in counts else columns[:-1]  # a total
    if is_given and (part := counts.get(len(chosen))):
        return {column: (part, str(number)) for number, column in enumerate(chosen, 1)}
    counts_up = [re.sub(r"^\D*0?", "", column) for column in numbered] == [str(n + 1) for n in range(len(numbered))]
    if time.columns and finest != "date" and (part := counts.get(len(numbered))) and len(numbered) > 4 and counts_up:
        return {column: (part, str(number)) for number, column in enumerate(numbered, 1)}
    if is_given:
        raise UserError(
            "layout: calendar needs a `time` such as the year, and as `values` a column for each of its months, "
            "quarters or weeks, for each day of a month, or for each hour of a day."
        )
    return {}


def _is_year(time: TimeAxis) -> bool:
    """Before the format is known."""
    name = "".join(time.columns)
    return not time.format and (is_named(name, "year") or "year" in name.lower() or name == "column 1")


def _unpivot(sheet: Sheet, spec: TableSpec) -> TimeAxis:
    """Gives each filled cell of a calendar a row, and returns the columns of its time."""
    periods = period_columns(spec.values, spec.axis, is_given=True)
    others = [column for column in sheet.frame.columns if column not in periods]
    table = sheet.frame.select(list(periods)).to_numpy()
    rows, columns = np.nonzero(~np.isnan(table))
    parts, cells = zip(*periods.values(), strict=True)
    added = [pl.Series(_PERIOD, cells).gather(columns), pl.Series("value", table[rows, columns])]
    sheet.frame, sheet.rows = sheet.frame.select(others)[rows].hstack(added), sheet.rows[rows]
    if unit := sheet.units.get(spec.values[0]):
        sheet.units["value"] = unit
    given = spec.axis.parts or ["year" if parts[0] in ("month", "quarter", "week") else "date"]
    column_of = dict(zip(given, spec.axis.columns, strict=False)) | {parts[0]: _PERIOD}
    order = [part for part in TIME_PARTS if part in column_of]
    return replace(spec.axis, columns=[column_of[part] for part in order], parts=order)
