"""Checks on an inferred spec. Each looks for a sign that the spec misreads the table, and turns it into a question.

A check is made only where the user has left the matter to the reader.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.errors import listing
from tsllm.sources.classes import label_key
from tsllm.sources.table.bookkeeping import LEAST_EVIDENCE, is_measured
from tsllm.sources.table.cells import holds_dates, most_are
from tsllm.sources.table.dates import month_number
from tsllm.sources.table.infer_ids import is_named_like_id
from tsllm.sources.table.numbers import NumberReader, ignoring
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.parsing import NUMBERED_STEP
from tsllm.sources.table.questions import AS_COLUMNS, AS_ROWS, NO_TIME, Question, Remedy
from tsllm.sources.table.row_series import times_in_names
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TableSpec, TimeAxis
from tsllm.sources.table.time_formats import is_in_order, number_formats
from tsllm.sources.table.time_parts import PartFinder, counts, is_named, part_in_words, plain_name
from tsllm.sources.table.times import DAY, HOUR, MINUTE, part_values, read_written_times

_MOST_TYPED_IDS = 5000
_ALMOST_A_NUMBER = re.compile(r"\W{0,2}[0-9]+[.,][0-9]+(?![.,0-9]).{0,8}")


def check(sheet: Sheet, numbers: NumberReader, spec: TableSpec, options: TableOptions) -> None:
    """Raises the first question that the spec leaves open."""
    time = spec.axis
    if options.year_offset is None and (time.parts[:2] == ["year", "month"] or spec.layout == "calendar"):
        _check_fiscal_year(sheet, numbers, spec)
    if spec.layout != "columns":
        return
    if options.time is None and time.dated and (spec.ignore or sheet.unnamed):
        _check_second_time(sheet, numbers, spec)
    if time.dated and (time.parts or time.format) and not options.freq:
        _check_guessed_time(sheet, numbers, spec, options)
    if options.layout is None and not options.values:
        _check_names(sheet, spec)
    if options.time is None and not (time.columns or spec.has_cases or spec.start):
        _check_no_time(sheet, numbers, spec)
    if options.id is None:
        for column in spec.ids:
            _check_spelling(sheet, spec, column)
            _check_not_steps(sheet, numbers, spec, column)
        if time.dated and not options.freq:
            _check_hidden_ids(sheet, numbers, spec)
    for column in () if options.values else spec.unused:
        cells = sheet.frame[column]
        is_near = not numbers.is_numeric(column) and most_are(_ALMOST_A_NUMBER.fullmatch, cells)
        if is_near and sheet.distinct(column) >= LEAST_EVIDENCE:
            problem = "is not a number, but may be a measurement."
            raise sheet.fault(column, cells.is_not_null().arg_true()[0], problem, ignoring(column))


def _check_names(sheet: Sheet, spec: TableSpec) -> None:
    """Columns that are named after times, or that count the months of a year or the hours of a day, may be steps."""
    if len(spec.values) < 3:
        return
    has_years = spec.time_format == "%Y"
    numbered = [c for c in spec.values if NUMBERED_STEP.fullmatch(c) or (c in sheet.unnamed and has_years)]
    short = [name for name in map(plain_name, spec.values[:12]) if len(name) <= 6]
    if len(short) == 12 >= len(spec.values) - 1 and not all(c.isupper() and c[1:].isalpha() for c in spec.values[:2]):
        numbered = list(spec.values[:12])  # months in any language, unlike codes in capitals
    cycle: tuple[int, ...] = (12, 13, 52, 53) if has_years else (24, 25, 48, 96)
    has_days = spec.axis.dated and ":" not in str(sheet.frame[spec.axis.columns[-1]][0]).removesuffix("00:00:00")
    if has_days and len(numbered) in cycle:
        remedies = [Remedy({"layout": "calendar"}, "if they continue each row's time"), AS_COLUMNS]
        raise Question(f"the columns {listing(numbered, 3)} may be steps in time.", remedies)
    if len(times_in_names(spec.values)) >= 3:
        raise Question(f"the columns {listing(spec.values, 3)} may be steps in time.", [AS_ROWS, AS_COLUMNS])


def _check_fiscal_year(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> None:
    """Where the year changes in another month than January, some months belong to the year before or after."""
    time = spec.axis
    if time.parts[:2] == ["year", "month"]:
        years, months = (part_values(sheet, numbers, column) for column in time.columns[:2])
        turns = np.diff(pl.Series(years, nan_to_null=True).forward_fill().to_numpy())
        is_turn = (turns != 0) & ((np.diff(months) - turns) % 12 == 0)
        firsts = set(np.where(turns > 0, months[1:], months[:-1])[is_turn])
    else:
        months = np.array([month_number(column) for column in spec.values])
        firsts = {months[0]} if time.has_year and set(np.diff(months)) == {1, -11} else set()
    if len(firsts) == 1 and (first := int(firsts.pop())) > 1:
        remedies = [Remedy({"year_offset": first - 1}, "if a year is named after its start")]
        remedies += [Remedy({"year_offset": first - 13}, "after its end"), Remedy({"year_offset": 0}, "if neither")]
        raise Question(f"the years in column {time.columns[0]!r} seem to begin with month {first}.", remedies)


def _check_second_time(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> None:
    """Tables may stand side by side, each with its own dates under the same name."""
    names, time = sheet.frame.columns, spec.axis.columns[0]
    for other in (*spec.ignore, *sheet.unnamed.intersection(spec.values[:1])):
        is_namesake = other in sheet.unnamed or re.sub(r"[\W\d_]", "", other) == re.sub(r"[\W\d_]", "", time)
        cells = sheet.frame[other]
        holds_years = (
            other in sheet.unnamed and cells.has_nulls() and PartFinder(sheet, numbers).may_start(other, "year")
        )
        if is_namesake and (holds_dates(cells) or holds_years) and not cells.equals(sheet.frame[time]):
            first, second = sorted([time, other], key=names.index)
            left = [c for c in spec.values if names.index(first) < names.index(c) < names.index(second)]
            if left and (right := [c for c in spec.values if names.index(c) > names.index(second)]):
                remedies = [Remedy({"time": [first], "values": left}), Remedy({"time": [second], "values": right})]
                remedies += [Remedy(spec.axis.option, "if all share one time")]
                raise Question(f"the column {second!r} may hold the times of another table.", remedies)


def _check_guessed_time(sheet: Sheet, numbers: NumberReader, spec: TableSpec, options: TableOptions) -> None:
    """A part that is taken for a finer one fills only the start of each cycle, and leaves equal gaps between."""
    time = spec.axis
    has_guessed_part = time.parts and options.time is None and not is_named(time.columns[-1], time.parts[-1])
    is_text = not numbers.is_numeric(time.columns[0])
    has_guessed_format = is_text and time.format and not options.time_format
    if not (has_guessed_part or has_guessed_format):
        return
    steps = np.diff(np.unique(read_written_times(sheet, numbers, time).ticks))
    gaps = steps[steps > 1.5 * steps.min(initial=366 * DAY)]
    if len(gaps) > 2 and gaps.max() < 1.1 * gaps.min() and 3 * gaps.sum() > 2 * steps.sum():
        is_night = 4 * HOUR <= gaps.min() < DAY and steps.min() >= MINUTE
        if 2 * len(gaps) <= len(steps) + 1 and not is_night:
            guess = Remedy(time.option if has_guessed_part else {"time_format": time.format}, "if they are real")
            raise sheet.fault(time.columns[-1], 0, "may be misread, as its times leave regular gaps.", NO_TIME, guess)


def _check_no_time(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> None:
    """The order of the rows is enough, unless a column moves as a time does."""
    for column in sheet.frame.columns:
        if part_in_words(sheet.frame[column]) == "month" and sheet.distinct(column) > 2:
            months = np.array([month_number(cell or "") for cell in sheet.frame[column]])
            odd = (np.diff(months, prepend=months[0]) % 12 > 1) & (months != months[0]) | (months == 0)
            if odd.any():  # a further series may begin at the first month again
                raise sheet.fault(column, odd.argmax(), "is not the next month, and has no year.", NO_TIME)
    if len(spec.values) > 1 and (times := list(_possible_times(sheet, numbers, spec))[:2]):
        remedies = [Remedy(time.option | ({"time_format": time.format} if time.format else {})) for time in times]
        raise sheet.fault(times[0].columns[0], 0, "may be a time.", *remedies, NO_TIME)


def _possible_times(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> Iterator[TimeAxis]:
    """Small numbers that count like the parts of a date, and columns that only rise or fall."""
    finder, columns = PartFinder(sheet, numbers), [c for c in sheet.frame.columns if c in (*spec.values, *spec.unused)]
    is_long = len(sheet.rows) >= LEAST_EVIDENCE and any(is_measured(numbers.plain(c)) for c in spec.values[1:])
    for column, part in product(spec.values[:3] if is_long else (), ("year", "month", "day_of_year")):
        if part == "year" and finder.may_start(column, part):
            later = [c for c in columns[columns.index(column) + 1 :][:4] if counts(finder.values(c))]
            ways = PartFinder(sheet, numbers, is_given=True).by_counting(TimeAxis([column], [part]), later)
            yield from (finder.refined(way, columns) for way in ways if len(way.columns) > 1)
        elif finder.holds(column, part) and finder.values(column).max() < 367 and counts(finder.values(column)):
            ways = finder.by_counting(TimeAxis([column], [part]), columns)
            yield from (way for way in ways if len(way.columns) > 2 or part == "day_of_year")
    for day, clock in pairwise(columns[:3] if is_long else ()):
        values = finder.values(clock)[1:]  # the first row may describe the station
        is_clock = finder.holds(clock, "clock") and counts(values) and np.ptp(np.diff(values))
        if is_clock and {day, clock} <= sheet.unnamed:
            yield TimeAxis([day, clock], ["day_of_year", "clock"])
    for column in spec.values:
        values = numbers.plain(column)
        if len(np.unique(values)) < 5 or not is_in_order(values[: len(values) // sheet.distinct(*spec.ids)]):
            continue
        is_padded = str(sheet.frame[column][0]).startswith("00")
        is_first = column == spec.values[0] and (is_long or is_padded or 1700 < values.min() <= values.max() < 2100)
        written = number_formats(sheet, column, values, "date")[0] if values.min() > 1700 else "counter"
        if written != "counter" and (is_first or (is_long and values.min() > 1e7)):
            yield TimeAxis([column], format=written)
        if is_first:
            yield TimeAxis([column], format="counter")


def _check_spelling(sheet: Sheet, spec: TableSpec, column: str) -> None:
    """A few rows of `NORTH` beside many of `north` would silently become a series of their own."""
    if sheet.frame[column].dtype != pl.String or sheet.distinct(column) > _MOST_TYPED_IDS:
        return
    commonest: dict[str, tuple[str, int]] = {}
    for name, count in sheet.frame[column].drop_nulls().alias("id").value_counts(sort=True).iter_rows():
        other, most = commonest.setdefault(label_key(name), (name, count))
        if 5 * count <= most:
            problem, row = f"may be {other!r} in another spelling.", sheet.frame[column].index_of(name) or 0
            raise sheet.fault(column, row, problem, Remedy({"id": spec.ids}, "to keep both, or correct it"))


def _check_not_steps(sheet: Sheet, numbers: NumberReader, spec: TableSpec, column: str) -> None:
    """Beside a year, twelve names that take turns may be months, and `H1` and `H2` may be its halves."""
    cells = sheet.frame[column]
    if spec.axis.format != "%Y" or is_named_like_id(column) or (count := cells.n_unique()) not in (2, 4, 12):
        return
    is_numbered = set(PartFinder(sheet, numbers).values(column)) == set(range(1, count + 1))
    if cells.head(count).n_unique() == count and (count == 12 or is_numbered):
        parts = {"year": spec.axis.columns[0], "month" if count == 12 else "quarter": column}
        remedies = [Remedy({"time": parts}, "if so, and it is the first")] * (count > 2)
        remedies += [Remedy({"time": [], "id": []}, "if so")] * (count == 2)
        raise sheet.fault(column, 0, "may be a part of the year.", *remedies, Remedy({"id": spec.ids}, "if not"))


def _check_hidden_ids(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> None:
    """Several series may share no time, so that nothing repeats. Merged, their steps would be uneven."""
    if len(sheet.rows) < 2 * LEAST_EVIDENCE or sheet.distinct(*spec.ids) > 1:
        return
    if all(sheet.distinct(column) > len(sheet.rows) / 8 for column in spec.ignore + spec.values[:-1]):
        return
    ticks = read_written_times(sheet, numbers, spec.axis).ticks
    if not (steps := np.diff(np.sort(ticks))).all() or _evenness(steps) > 0.7:
        return
    values = numbers.plain(spec.values[0])
    for column in (*spec.ignore, *filter(numbers.is_whole, spec.values[:-1])):
        cells = sheet.frame[column]
        if cells.dtype.is_nested() or cells.has_nulls() or not 1 < (count := sheet.distinct(column)) <= len(cells) / 8:
            continue
        order = np.lexsort((ticks, keys := sheet.series_numbers([column])))
        same = np.diff(keys[order]) == 0
        if np.count_nonzero(np.diff(keys[np.argsort(ticks)])) < 2 * count:  # one follows another, as phases do
            continue
        is_sorted_by_it = np.count_nonzero(np.diff(keys)) < count
        has_levels = len(values) == len(cells) and not numbers.is_numeric(column)
        has_levels = has_levels and 5 * _usual(np.diff(values[order])[same]) < _usual(np.diff(values))
        if is_sorted_by_it or has_levels or _evenness(np.diff(ticks[order])[same]) > 0.8:
            remedies = [Remedy({"id": [*spec.ids, column]}, "if so"), Remedy({"id": spec.ids}, "if not")]
            raise sheet.fault(column, 0, "may name one of several series.", *remedies)


def _usual(changes: NDArray[Any]) -> float:
    return float(np.median(np.abs(changes)))


def _evenness(steps: NDArray[Any]) -> float:
    return float(np.mean(np.abs(steps - (usual := _usual(steps))) <= 0.15 * usual))
