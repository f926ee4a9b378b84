"""Tables in which each row holds a whole series: in a run of columns, or as a list in one cell."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel
from tsllm.sources.lines import without_padding
from tsllm.sources.table.calendar import find_calendar
from tsllm.sources.table.cases import Case, CaseMaker
from tsllm.sources.table.columns import time_in
from tsllm.sources.table.numbers import NumberReader, holds_lists, read_list
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import sheet_from_frame
from tsllm.sources.table.timeline import Timeline, moment, with_gaps
from tsllm.sources.table.times import Times, read_times

_HEADER = "dates in the header"


def cases_along_rows(
    maker: CaseMaker, options: TableOptions, rows_before: int | None
) -> tuple[list[Case], Times | None]:
    """The cases, and the times in the header or the column of starts."""
    sheet, columns = maker.sheet, maker.columns
    if columns.covariates or columns.past_covariates:
        raise UserError("covariates need a table with a row for each time, not for each series.")
    tables: list[Sequence[Floats] | Floats] = [
        read_list(sheet, steps[0], options.missing or ())
        if holds_lists(sheet.frame[steps[0]])
        else np.stack([maker.numbers.read(step) for step in steps], axis=1)
        for steps in columns.steps.values()
    ]
    if list(columns.steps) == ["value"] and all(map(time_in, columns.values)):
        table, timeline, header = _under_dates(np.asarray(tables[0]), columns.values, options)
        series, timelines = [[row] for row in table], [timeline] * len(table)
        times: Times | None = header
    else:
        series = [without_padding([table[row] for table in tables]) for row in range(len(sheet.rows))]
        timelines, times = _from_starts(maker, options, [max(map(len, arrays)) for arrays in series])
    units = {name: maker.unit(*steps) for name, steps in columns.steps.items()}
    cases = []
    for row, (arrays, timeline) in enumerate(zip(series, timelines, strict=True)):
        channels = [Channel(name, values, units[name]) for name, values in zip(units, arrays, strict=True)]
        # A row's text may tell of all of it, so it is known only at the end.
        last = max(max(map(len, arrays)) - 1, 0)
        case = maker.case(np.array([row]), np.array([last]), channels, timeline)
        case.content = hashlib.sha256(np.nan_to_num(np.concatenate(arrays)).tobytes()).hexdigest()[:16]
        cases.append(case)
    _identify(cases, rows_before, bool(columns.entity))
    return cases, times


def _identify(cases: list[Case], rows_before: int | None, entities_given: bool) -> None:
    """Makes ids unique. Rows with the same values are one case, asked about twice, whatever their ids."""
    names = Counter(case.record.id for case in cases)
    unique = rows_before is None and len(names) == len(cases) and "" not in names
    shared = entities_given or len({case.entity for case in cases}) < len(cases)
    leaders: dict[str | None, str] = {}
    for case in sorted(cases, key=lambda case: case.entity or ""):
        if not (case.entity and shared):
            case.entity = leaders.setdefault(case.content, case.entity or str(case.content))
    if not unique:
        for row, case in enumerate(cases, rows_before or 0):
            case.record.id += f"#{row}"


def _under_dates(table: Floats, names: list[str], options: TableOptions) -> tuple[Floats, Timeline, Times]:
    header = sheet_from_frame(pl.DataFrame({_HEADER: list(map(time_in, names))}))
    try:
        times = read_times(header, NumberReader(header, "."), [_HEADER], options)
    except UserError as error:
        raise UserError(f"in the header, {str(error).partition(': ')[2]}") from error
    ticks, first = np.unique(times.ticks, return_index=True)
    if len(ticks) < len(names):
        raise UserError("two columns of the header fall on the same time.")
    calendar = find_calendar([ticks], True, options.frequency)
    grid = calendar.grid(ticks, len(table))
    return with_gaps(table[:, first], ticks, grid), Timeline.dated(grid, calendar, times), times


def _from_starts(maker: CaseMaker, options: TableOptions, lengths: list[int]) -> tuple[list[Timeline], Times | None]:
    sheet, columns = maker.sheet, maker.columns
    freqs = [options.frequency] * len(lengths)
    if columns.freq and not options.freq:
        freqs = [Frequency.parse(text) if text else None for text in sheet.strings(columns.freq)]
    if not columns.time:
        return [Timeline(freq=freq) for freq in freqs], None
    options = options.model_copy(update={"freq": None})  # a start is not rounded
    times = read_times(sheet, maker.numbers, columns.time, options, np.arange(len(lengths)))
    if not (times.dated and times.known.all()):
        raise sheet.fault(columns.time[0], times.known.argmin(), "is not the date on which the series starts.")
    timelines = [
        Timeline.regular(first, freq, length, times) if freq else Timeline(start=moment(first, times))
        for first, freq, length in zip(times.ticks.tolist(), freqs, lengths, strict=True)
    ]
    if all(freqs):
        return timelines, times
    if np.ptp(times.ticks) and not (columns.has_cases or options.split_by == "entity"):
        raise UserError("the series start at different times, so a split by time needs their step. Set `freq`.")
    return [replace(timeline, ticks=None) for timeline in timelines], None
