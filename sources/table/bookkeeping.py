"""Finds the columns of numbers that are no series: row counters, codes, settings and copies of the time."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.schemas.schedule import weekdays_of
from tsllm.sources.table.infer_ids import CALENDAR_NAME, ID_SUFFIX, is_named_like_id
from tsllm.sources.table.infer_time import UNIX_NAME
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import PERSON_NAME, TableSpec
from tsllm.sources.table.time_formats import TIME_WORD, is_in_order, runs_one_way
from tsllm.sources.table.times import (
    DAY,
    EPOCHS,
    HOUR,
    MINUTE,
    SECOND,
    Ticks,
    month_starts,
    months_of,
    read_written_times,
)

LEAST_EVIDENCE = 12  # rows, from which a column's values say what it is under any name
_INDEX_NAME = re.compile(r"(?i:index|idx|row|rownames|#|record|instant)|N[or]\.?")  # NO is a gas
_COUNTER_NAME = re.compile(
    r"(?i)(^|[\W_])(no|nr|num|number|n°|#|counter|rec|row|scan|seq|line|obs|sample)\W*$|elapsed|(milli|micro|nano)sec"
)
_CODE_NAME = re.compile(r"(?i)(^|[ _])(code|cd|qc)$")
_VALUE_NAME = re.compile(r"(?i)(obs|data)?_?value|valor|valeur|wert|waarde")  # beside it, constants are attributes
_REMARK_NAME = re.compile(r"(?i)flag|comment|remark|note|attributes")
_SETTING_NAME = re.compile(
    r"(?i)(^|[ _-])(no|nr|num|nbr|number|serial|version)\W*$|^(stn|wban|wmo|time ?_?zone|utc ?_?offset)$"
    r"|^(nr|num|n[uú]m[eé]ro|cod|code|c[oó]digo|codice)[ _]"
    r"|^(lat|lon|long|lng|elev|elevation|altitude)\b|(^|[ _])(latitude|longitude)\b"
)
_UNITS = (
    1e-3,
    1,
    1e3,
    DAY / 1e6,
    SECOND,
    MINUTE,
    HOUR,
    DAY,
    7 * DAY,
    30.436875 * DAY,
    365.2425 * DAY,
)  # in microseconds
_COUNTER_UNITS = (1, 1e3, 1e6, 1e9, 1e12, 60e6, 3600e6, 1e6 / 60, 1e6 / 3600)  # in millionths of a counter
_SAMPLED_ROWS = 1000


def is_index(sheet: Sheet, numbers: NumberReader, column: str) -> bool:
    """The index that pandas, a database or a logger writes. Without a header no column is taken for one."""
    unnamed = column in sheet.unnamed and len(sheet.unnamed) < sheet.frame.width
    if not (unnamed or _INDEX_NAME.fullmatch(column)) or not numbers.is_whole(column):
        return False
    values = numbers.plain(column)
    return _counts_rows(values) or (sheet.distinct(column) == len(sheet.rows) and (unnamed or values.min() in (0, 1)))


def _counts_rows(values: Floats) -> bool:
    """It may start again where tables were joined, or a logger restarted."""
    counts = np.abs(np.diff(values)) == 1
    return bool(2 * counts.sum() > len(counts) and (counts.mean() > 0.95 or (counts | (values[1:] <= 1)).all()))


def is_code(sheet: Sheet, numbers: NumberReader, column: str, spec: TableSpec) -> bool:
    """Tells by its name whether a column holds a code, a part of the date, or the series' location."""
    if column == spec.entity or (_REMARK_NAME.search(column) and not sheet.frame[column].count()):
        return True
    if _CODE_NAME.search(column):
        return numbers.is_whole(column) or sheet.distinct(column) < 10
    person = PERSON_NAME.fullmatch(column)
    is_person = person and person[2] in (None, "id")  # `patient number` may count them
    if ID_SUFFIX.search(column) or is_person or ((spec.time or spec.start) and CALENDAR_NAME.search(column)):
        return numbers.is_whole(column)
    if spec.time and UNIX_NAME.search(column) and len(values := numbers.plain(column)) > 1 and runs_one_way(values):
        return any(1e9 < values.min() / size < values.max() / size < 2.2e9 for size in (1, 1e3, 1e6, 1e9))
    is_setting = spec.time and (_SETTING_NAME.search(column) or is_named_like_id(column))
    return bool(is_setting and sheet.frame[column].count()) and _is_fixed(sheet, column, spec)


def _is_fixed(sheet: Sheet, column: str, spec: TableSpec) -> bool:
    return len(sheet.rows) > sheet.distinct(*spec.ids) and not sheet.varies(column, spec.ids)


def is_measured(values: Floats) -> bool:
    """Whether the values move as measurements do, and no formula of the row number would give them."""
    return len(set(np.diff(values[:_SAMPLED_ROWS]).round(9).tolist())) > 5


def misnamed_series(sheet: Sheet, numbers: NumberReader, spec: TableSpec, free: Iterable[str]) -> list[str]:
    """The columns that are named like a part of the date, as `day` is beside `night`, but do not follow the time."""
    named = [c for c in free if CALENDAR_NAME.search(c) and not c.lower().endswith("date") and numbers.is_whole(c)]
    named = [c for c in named if len(numbers.plain(c)) >= LEAST_EVIDENCE and sheet.varies(c, spec.ids)]
    if not (named and spec.axis.dated):
        return []
    ticks, series = read_written_times(sheet, numbers, spec.axis).ticks, []
    for column in named:
        known = np.flatnonzero(np.isfinite(values := numbers.read(column)))
        known = known[np.argsort(ticks[known], kind="stable")]
        moves = np.diff(values[known])
        wanders = 2 * (moves < 0).sum() > (moves > 0).sum() > 2  # a part of the date falls only when it starts again
        if wanders and not any(_calendar_fits(values[known], ticks[known], True)):
            series.append(column)
    return series


def without_bookkeeping(sheet: Sheet, numbers: NumberReader, spec: TableSpec) -> tuple[str, ...]:
    """The values, without those that the time or the row number already gives.

    A short column may fit by chance, and a made-up table may hold nothing else. So a column goes if its name or its
    place hints at that too, or if it is long and others hold real measurements.
    """
    names = sheet.frame.columns
    last_key = max(map(names.index, spec.axis.columns), default=0)
    leading = {column for column in spec.values if names.index(column) < last_key}
    leading = leading if len(leading) < len(spec.values) else set()
    found = {column for column in leading if _is_key(sheet, numbers, column, spec)}
    if spec.time and not sheet.continues and any(map(_VALUE_NAME.fullmatch, spec.values)):
        found |= {c for c in spec.values if not _VALUE_NAME.search(c) and _is_fixed(sheet, c, spec)}
    named = leading | {c for c in spec.values if TIME_WORD.search(c) or _COUNTER_NAME.search(c)}
    placed = named | (set(spec.values[:-1]) & sheet.unnamed)
    suspects = [c for c in spec.values if c not in found and (c in placed or _is_orderly(numbers.plain(c)))]
    suspects = [c for c in suspects if 0 < np.abs(numbers.plain(c)).max(initial=0) < 1e19]
    ticks = read_written_times(sheet, numbers, spec.axis).ticks if suspects and spec.axis.columns else None
    unsure: set[str] = set()
    is_panel = spec.axis.columns and 1 < sheet.distinct(*spec.ids) <= len(sheet.rows) / 8
    if is_panel and not (spec.has_cases or sheet.continues):
        unsure = {c for c in spec.values if _is_static(sheet, numbers, c, spec)}
    for column in suspects:
        known = np.isfinite(values := numbers.read(column))
        values, times = values[known], None if ticks is None else ticks[known]
        # Where times are the ends of their steps, midnight belongs to the day before.
        clocks = [times, times - 1][: 1 + bool(np.ptp(times % DAY))] if times is not None and spec.axis.dated else []
        if any(any(_calendar_fits(values, clock, column in placed)) for clock in clocks):
            (found if column in placed or values.min() > 1700 else unsure).add(column)
        elif _is_counter(column, values) or (times is not None and _runs_with_clock(values, times, spec.axis.dated)):
            (found if column in named else unsure).add(column)
    others = (numbers.plain(column) for column in spec.values if column not in found | unsure)
    if unsure and len(sheet.rows) >= LEAST_EVIDENCE and any(map(is_measured, others)):
        found |= unsure
    return tuple(column for column in spec.values if column not in found)


def _is_key(sheet: Sheet, numbers: NumberReader, column: str, spec: TableSpec) -> bool:
    """Before the time stand a table's keys: numbers that name the series, or that only count on."""
    values = numbers.plain(column)
    if len(values) <= (1 if column in sheet.unnamed else 4):
        return False
    changes = values[np.flatnonzero(np.diff(values, prepend=np.nan))]
    is_total = is_measured(values) and column not in sheet.unnamed and not _COUNTER_NAME.search(column)
    is_counting = (is_in_order(values) and not is_total) or (np.diff(changes) == 1).mean() > 0.9
    is_fixed = not sheet.continues and _is_fixed(sheet, column, spec)  # a price may change in a later block
    return bool(values.any() or column in sheet.unnamed) and bool(
        (is_counting and numbers.is_whole(column)) or is_fixed
    )


def _is_static(sheet: Sheet, numbers: NumberReader, column: str, spec: TableSpec) -> bool:
    """It differs among the series, and changes within none."""
    values = numbers.plain(column)
    may_be = len(values) == len(sheet.rows) and 1 < len(np.unique(values)) <= len(values) / 8
    return may_be and not sheet.varies(column, spec.ids)


def _is_orderly(values: Floats) -> bool:
    """A quick look at the first rows, which most measurements fail."""
    first = values[:64]
    rises, falls = np.count_nonzero(first[1:] > first[:-1]), np.count_nonzero(first[1:] < first[:-1])
    return bool(len(values) > 1 and min(rises, falls) <= 0.35 * max(rises, falls) and values.min() < values.max())


def _is_counter(column: str, values: Floats) -> bool:
    steps = np.diff(values)
    is_named = bool(_COUNTER_NAME.search(column)) and _counts_rows(values)
    return len(values) > 4 and (is_named or max((steps == 1).mean(), (steps == -1).mean()) > 0.95)


def _runs_with_clock(values: Floats, ticks: Ticks, dated: bool) -> bool:
    """Whether the values are the time in some unit, from any origin, rounded or starting again now and then."""
    if len(values) < 4 or not np.ptp(ticks) or not np.ptp(values):
        return False
    steps, rises, elapsed = np.diff(ticks), np.diff(values), (ticks - ticks[0]).astype(np.float64)
    moves = steps != 0
    for unit in _UNITS if dated else _COUNTER_UNITS:
        is_stepwise = np.isclose(rises[moves] * unit, steps[moves], rtol=0.01, atol=0).mean() > 0.9
        slack = max(np.ptp(elapsed) / 100, 0.2 * np.median(np.abs(steps[moves])))
        if is_stepwise or np.ptp((values - values[0]) * unit - elapsed) <= slack:
            return True
    return False


def _calendar_fits(values: Floats, ticks: Ticks, is_hinted: bool) -> Iterator[bool]:
    """For each form of a date or of a part of it, whether the values have it. Zones and fiscal years may shift it."""
    rows = np.linspace(0, len(values) - 1, min(len(values), _SAMPLED_ROWS)).astype(np.int64)
    values, ticks = values[rows], ticks[rows]
    months, days, clock = months_of(ticks), ticks // DAY, ticks % DAY
    year, packed = months // 12 + 1970, (months // 12 + 1970) * 100 + months % 12 + 1
    yield bool((values == year).all())
    for scale in (1, 1e2, 1e4, 1e6, 1e8):  # 202401, 20240131, 240131 and so on
        yield bool((values // scale == (packed if values.min() > 9999 * scale else packed % 10000)).mean() > 0.9)
    for unit, epoch in (*((DAY, epoch) for epoch in EPOCHS), (SECOND, 0), (1e3, 0)):
        yield bool((np.abs(values - epoch - ticks / unit) <= DAY / unit).all())
    yield bool(np.ptp(values) and (values == (weekdays_of(days) >= 5)).all() and np.ptp(days) > 20)  # weekends
    if len(np.unique(values)) < 3 - is_hinted:  # any flag may be 1 in January
        return
    into_year = (ticks - month_starts(months // 12 * 12)) / DAY
    yield bool((np.abs(values - into_year - 1) < 0.01).all())
    yield bool(np.ptp(clock) and not np.ptp((values // 100 * 60 + values % 100 - clock // MINUTE) % 1440))  # 930
    thursdays = (days - weekdays_of(days) + 3) * DAY
    parts = [(days - month_starts(months) // DAY, 31), (into_year // 1, 366), (days, 7), (months, 12)]
    parts += [((thursdays - month_starts(months_of(thursdays) // 12 * 12)) // (7 * DAY), 53), (clock // MINUTE, 60)]
    parts += [(clock // (DAY // count), count) for count in (24, 48, 96, 144, 288)]
    for fiscal in months + np.arange(12)[:, None]:
        parts.append((fiscal // 3, 4))
        yield bool(np.ptp(values - fiscal // 12) == 0 and abs(values[0] - year[0]) <= 1)
    for part, cycle in parts if values.min() >= 0 and not (values % 1).any() else ():
        yield bool(values.max() <= cycle and not np.ptp((values - part) % cycle))
