"""Turns a parsed sheet into records where each row holds a whole series: in a run of columns, or as a list."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources.lines import without_padding
from tsllm.sources.table.calendar import Calendar
from tsllm.sources.table.cases import Case, CaseMaker
from tsllm.sources.table.dates import time_in
from tsllm.sources.table.infer_ids import with_groups_filled
from tsllm.sources.table.numbers import NumberReader, marks_for, read_list
from tsllm.sources.table.options import stated_frequency
from tsllm.sources.table.parsing import times_in
from tsllm.sources.table.questions import AS_COLUMNS, Question
from tsllm.sources.table.sheet import Sheet, sheet_from_frame
from tsllm.sources.table.spec import TableSpec, TimeAxis
from tsllm.sources.table.steps import choose_calendar, lay_out
from tsllm.sources.table.time_formats import infer_format
from tsllm.sources.table.times import DAY, Ticks, Times, read_written_times
from tsllm.sources.table.zones import local_to_utc, settle_times

_HEADER = "dates in the header"


def times_in_names(columns: Sequence[str]) -> list[str]:
    """What the columns are named after: dates, or years in words that they share, as in `pop_2020`."""
    if all(found := list(map(time_in, columns))):
        return list(filter(None, found))
    pieces = [re.split(r"(?<!\d)((?:19|20)\d\d)(?!\d)", column) for column in columns]
    dated = [piece for piece in pieces if len(piece) == 3]
    forms = {(before, after) for before, _, after in dated}
    if 2 * len(dated) <= len(columns) or len({re.sub(r"[\dIV]", "", "".join(form)) for form in forms}) > 1:
        return list(filter(None, found))
    is_title = len({before for before, _ in forms}) == 1
    return [year if len(forms) == 1 else before * (not is_title) + year + after for before, year, after in dated]


def cases_along_rows(sheet: Sheet, spec: TableSpec, before: int, seen: set[str]) -> list[Case]:
    """Makes a case of each row. `before` counts the table's earlier rows, and `seen` has the names that they took."""
    if spec.covariates or spec.past_covariates or spec.newest_first:
        raise UserError("covariates and `newest_first` need a table with a row for each time, not for each series.")
    count = len(sheet.rows)
    tables: list[Sequence[Floats] | Floats] = [
        sheet.frame.select(steps).to_numpy(order="c")
        if sheet.frame[steps[0]].dtype == pl.Float64
        else read_list(sheet, steps[0], marks_for(steps[0], spec.missing))
        for steps in spec.steps.values()
    ]
    maker = CaseMaker(with_groups_filled(sheet, spec.ids, is_start=not before), spec, np.arange(count))
    records = [Record(name, "", [], item=item or None) for name, item in zip(maker.names, maker.items, strict=True)]
    if list(spec.steps) == ["value"] and len(times_in_names(spec.values)) == len(spec.values):
        series, ticks = _under_dates(records, np.asarray(tables[0]), spec)
    else:
        series = [without_padding([table[row] for table in tables]) for row in range(count)]
        ticks = _from_starts(records, [max(map(len, arrays)) for arrays in series], sheet, spec)
    units = {name: maker.unit(steps[0]) for name, steps in spec.steps.items()}
    cases = []
    for row, (record, arrays) in enumerate(zip(records, series, strict=True)):
        record.channels = [Channel(name, values, units[name]) for name, values in zip(units, arrays, strict=True)]
        content = hashlib.sha256(np.nan_to_num(np.concatenate(arrays)).tobytes()).hexdigest()[:16]
        cases.append(Case(record, maker.entities[row] or None, ticks[row], content))
        if maker.has_details:  # a row's text may tell of all of it, so it is known only at the end
            maker.add_details(cases[-1], np.array([row]), np.array([max(record.length - 1, 0)]))
        # The first row with a name keeps it, so that appending rows changes no id.
        if not record.id or record.id in seen:
            record.id += f"#{before + row}"
        else:
            seen.add(record.id)
    _share_entities(cases, bool(spec.entity))
    return cases


def _share_entities(cases: list[Case], entities_given: bool) -> None:
    """Rows with the same values are one case, asked about twice, whatever their ids."""
    shared = entities_given or len({case.entity for case in cases}) < len(cases)
    leaders: dict[str | None, str] = {}
    for case in sorted(cases, key=lambda case: case.entity or ""):
        if not (case.entity and shared):
            case.entity = leaders.setdefault(case.content, case.entity or str(case.content))


def _under_dates(
    records: list[Record], table: Floats, spec: TableSpec
) -> tuple[list[list[Floats]], Sequence[Ticks | None]]:
    header = sheet_from_frame(pl.DataFrame({_HEADER: times_in_names(spec.values)}))
    numbers = NumberReader(header, ".")
    try:
        time = infer_format(header, numbers, TimeAxis([_HEADER]), spec)
        times = settle_times(header, _HEADER, read_written_times(header, numbers, time), spec)
    except Question as error:
        problem = f"in the header, {error.problem.partition(': ')[2]}"
        raise Question(problem, [*error.remedies, AS_COLUMNS]) from error
    ticks, first = np.unique(times.ticks, return_index=True)
    if len(ticks) < len(spec.values):
        raise UserError("two columns of the header fall on the same time. Choose among them with `values`.")
    in_order = Times(ticks, times.known)
    calendar, _ = choose_calendar(in_order, np.ones(len(ticks) - 1, dtype=bool), spec.frequency)
    steps = lay_out(in_order, np.zeros(1, np.int64), table[:, first], calendar)
    stamps, [start] = None if steps.regular[0] else steps.ticks.astype("datetime64[us]"), steps.starts(times.utc)
    for record in records:
        record.start, record.freq, record.times = start, steps.freqs[0], stamps
    return [[values] for values in np.ascontiguousarray(steps.values)], [steps.ticks] * len(records)


def _from_starts(records: list[Record], lengths: list[int], sheet: Sheet, spec: TableSpec) -> Sequence[Ticks | None]:
    freqs = [spec.frequency] * len(records)
    if spec.freq_column and not spec.freq:
        freqs = [stated_frequency(text) if text else None for text in sheet.strings(spec.freq_column)]
    for record, freq in zip(records, freqs, strict=True):
        record.freq = freq
    if not spec.axis.columns:
        return [None] * len(records)
    unrounded = spec.model_copy(update={"freq": None})
    times = settle_times(sheet, spec.axis.columns[0], times_in(sheet, spec), unrounded, np.arange(len(records)))
    start: datetime
    for record, start in zip(records, times.ticks.astype("datetime64[us]").tolist(), strict=True):
        record.start = start.replace(tzinfo=UTC if times.utc else None)
    if all(freqs):
        return list(map(_regular_ticks, times.ticks.tolist(), filter(None, freqs), lengths))
    if np.ptp(times.ticks) and not (spec.has_cases or spec.split_by == "entity"):
        raise UserError("the series start at different times, so a split by time needs their step. Set `freq`.")
    return [None] * len(records)


def dated_from_start(cases: Iterator[Case], spec: TableSpec) -> Iterator[Case]:
    """Under the option `start`, series of any layout begin then. As elsewhere, only hours and less are in UTC."""
    freq, ticks = Frequency.parse(str(spec.freq)), np.array([spec.start], "datetime64[us]").astype(np.int64)
    zone = spec.timezone if MICROSECONDS.get(freq.unit, DAY) < DAY else None
    first = int(local_to_utc(ticks, zone)[0][0] if zone else ticks[0])
    start = np.datetime64(first, "us").item().replace(tzinfo=UTC if zone else None)
    for case in cases:
        case.record.start, case.record.freq, case.record.zone = start, freq, ZoneInfo(zone) if zone else None
        case.record.times, case.ticks = None, _regular_ticks(first, freq, case.record.length)
        yield case


def _regular_ticks(first: int, freq: Frequency, length: int) -> Ticks:
    steps = np.arange(length) * freq.multiple
    if freq.unit == "B":
        return (
            np.busday_offset(np.datetime64(first // DAY, "D"), steps, "forward").astype(np.int64) * DAY + first % DAY
        )
    step = MICROSECONDS.get(freq.unit, 15 * DAY + DAY // 5)  # half-months need no more than their order
    return Calendar(step, MONTHS.get(freq.unit, 0)).advance(np.full(length, first), steps)
