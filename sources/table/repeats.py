"""Rows of one series that have the same time."""

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.table.infer_ids import is_named_like_id
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.questions import Question, Remedy
from tsllm.sources.table.sheet import Rows, Sheet
from tsllm.sources.table.spec import TableSpec, TimeAxis
from tsllm.sources.table.time_parts import PartFinder, counts
from tsllm.sources.table.times import DAY, Ticks, read_written_times
from tsllm.sources.table.zones import local_to_utc, zones_going_back

_ROWS_PER_SLIP = 100


class RepeatedTime(Question):
    """A `pair` of rows that have the same time and ids under `spec`, but other values."""

    def __init__(self, fault: Question, spec: TableSpec, pair: list[int]) -> None:
        super().__init__(fault.problem, fault.remedies, max(pair))
        self.spec, self.pair = spec, pair


def merge(values: Floats, starts: Rows, rule: str) -> Floats:
    """One value for each run of rows that begins at one of `starts`. Missing values do not count."""
    observed = ~np.isnan(values)
    filled = np.add.reduceat(observed, starts, axis=1, dtype=np.int64)
    if rule in ("sum", "mean"):
        with np.errstate(over="ignore", invalid="ignore"):  # a sum past 1e308 is infinite, and so a counted gap
            merged = np.add.reduceat(np.where(observed, values, 0), starts, axis=1)
        merged = merged / np.maximum(filled, 1) if rule == "mean" else merged
    else:
        rows = np.arange(values.shape[1])
        pick, never = (np.minimum, rows[-1]) if rule == "first" else (np.maximum, 0)
        merged = np.take_along_axis(values, pick.reduceat(np.where(observed, rows, never), starts, axis=1), axis=1)
    return np.where(filled, merged, np.nan)


def clock_slips(ticks: Ticks, step: int) -> bool:
    """The rows follow each other evenly, and only their clock is off: a skip makes up for each rare repeat.

    Local times do this around daylight saving, and dates worked out from week numbers around week 53.
    """
    if not step or _ROWS_PER_SLIP * (np.diff(ticks) == 0).sum() > len(ticks):
        return False
    drift = ticks - ticks[0] - step * np.arange(len(ticks))
    return bool(drift[-1] == 0 and np.ptp(drift) == step)


def evident_zone(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> str | None:
    """The time zone, if the rows skip an hour in spring and repeat one in autumn just when only one clock does."""
    keys, rows = [*spec.axis.columns, *spec.ids], len(sheet.rows)
    if (
        spec.layout != "columns"
        or not spec.has_dates
        or not 0 < _ROWS_PER_SLIP * (rows - sheet.distinct(*keys)) <= rows
    ):
        return None
    times, series = read_written_times(sheet, numbers, spec.axis), sheet.series_numbers(spec.ids)
    twice = sheet.frame.select(keys).is_duplicated().to_numpy() & times.known
    if times.offsets is not None or not twice.any() or not np.ptp(times.ticks % DAY):
        return None
    fitting = []
    for zone in zones_going_back(int(times.ticks[twice][0])):
        utc, skipped = local_to_utc(times.ticks, zone, series)
        changes = np.count_nonzero(np.diff((times.ticks - utc)[np.argsort(utc)]))
        if changes > 1 and not skipped.any() and len(set(zip(series[twice], utc[twice], strict=True))) == twice.sum():
            fitting.append(zone)
    return fitting[0] if len(fitting) == 1 else None


def telling_apart(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> list[Remedy]:
    """Where rows share their time and ids: the further columns that would tell them apart, as ids or as times."""
    time, rows, finder = spec.axis, len(sheet.rows), PartFinder(sheet, numbers, is_given=True)
    before = shared = sheet.distinct(*time.columns, *spec.ids)
    most = max(1.5 * rows / before, 5)  # more different numbers than rows of a time are no keys
    numbered = [c for c in spec.values[:-1] if c in sheet.frame.columns]
    numbered = [c for c in numbered if sheet.distinct(c) <= most or (numbers.is_whole(c) and counts(finder.values(c)))]
    columns = [
        c for c in (*spec.unused, *numbered) if c in sheet.frame.columns and not sheet.frame[c].dtype.is_nested()
    ]
    ids = list(spec.ids)
    while left := [c for c in columns[:40] if c not in ids and 4 * sheet.distinct(*ids, c) <= max(rows, 16)]:
        best = max(left, key=lambda c: (sheet.distinct(*time.columns, *ids, c), -sheet.distinct(*ids, c)))
        if (count := sheet.distinct(*time.columns, *ids, best)) == before or len(ids) == len(spec.ids) + 3:
            break
        ids, before = [*ids, best], count
    added = ids[len(spec.ids) :]
    for column in ids[:-1]:  # a later column may say all that an earlier one did
        fewer = [other for other in ids if other != column]
        ids = fewer if not is_named_like_id(column) and sheet.distinct(*time.columns, *fewer) == before else ids
    start = TimeAxis(time.columns, time.parts or ["year" if finder.holds(time.columns[0], "year") else "date"])
    is_coarse = time.dated and len(start.columns) == len(start.parts) and 2 * shared < rows
    counters = [column for column in columns[:8] if len(finder.values(column)) and counts(finder.values(column))]
    ways = finder.by_counting(start, counters) if is_coarse else []
    ways = [PartFinder(sheet, numbers).refined(way, columns) for way in ways[:1]]
    parts = [Remedy(way.option, "if that is a part of the time") for way in ways]
    several = [Remedy({"id": ids}, "for several series")] * bool(added)
    return several + parts if all(map(numbers.is_numeric, added)) else parts + several
