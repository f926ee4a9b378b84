"""Finds the columns of numbers that are no series: row counters, codes, settings and copies of the time."""

import re
from collections.abc import Sequence

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.table.calendar import LEAST_ROWS
from tsllm.sources.table.infer_ids import CALENDAR_NAME, ID_SUFFIX, is_named_like_id
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import PERSON_NAME, TableSpec, TimeSpec
from tsllm.sources.table.time_formats import TIME_WORD, runs_one_way
from tsllm.sources.table.times import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    Ticks,
    fits_format,
    month_starts,
    months_of,
    packed_digits,
    read_written_times,
)

_INDEX_NAME = re.compile(r"(?i:index|row|rownames|#|record|instant)|N[or]\.?")  # NO is a gas
_COUNTER_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|num|number|n°|#|counter|rec|row|scan|seq|line|obs|sample)\W*$")
_CODE_NAME = re.compile(r"(?i)(^|[ _])(code|cd|qc)$")
_REMARK_NAME = re.compile(r"(?i)flag|comment|remark|note|attributes")
_SETTING_NAME = re.compile(
    r"(?i)(^|[ _-])(no|nr|num|nbr|number|serial|version)\W*$|^(stn|wban|wmo|time ?_?zone|utc ?_?offset)$"
    r"|^(lat|lon|long|lng|elev|elevation|altitude)\b|(^|[ _])(latitude|longitude)\b"
)
_EPOCHS = (25569, 40587, 2440587.5)  # 1970-01-01 in a spreadsheet, and as a modified and a plain Julian date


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


def is_bookkeeping(sheet: Sheet, numbers: NumberReader, column: str, spec: TableSpec) -> bool:
    """A code, a named part of the date, a counter, or a number that only says where the series is from."""
    if column == spec.entity or (_REMARK_NAME.search(column) and not sheet.frame[column].count()):
        return True
    if _CODE_NAME.search(column):
        return numbers.is_whole(column) or sheet.distinct(column) < 10
    person = PERSON_NAME.fullmatch(column)
    is_person = person and person[2] in (None, "id")  # `patient number` may count them
    if ID_SUFFIX.search(column) or is_person or (spec.time.columns and CALENDAR_NAME.search(column)):
        return numbers.is_whole(column)
    if not spec.time.columns or len(sheet.rows) <= sheet.distinct(*spec.ids):
        return False
    names, values = sheet.frame.columns, numbers.plain(column)
    is_before_time = names.index(column) < names.index(spec.time.columns[0])
    # Under any other name, a count must lead the row and leave other columns to be the series.
    leads = is_before_time and column == names[0] and len(names) > len(spec.time.columns) + len(spec.ids) + 1
    if (
        len(values) > 4
        and (_COUNTER_NAME.search(column) or (leads and values.min() in (0, 1)))
        and _counts_rows(values)
    ):
        return True
    is_setting = (
        (is_before_time and column in sheet.unnamed) or _SETTING_NAME.search(column) or is_named_like_id(column)
    )
    return bool(is_setting and sheet.frame[column].count()) and not sheet.varies(column, spec.ids)


def copies_of_time(sheet: Sheet, numbers: NumberReader, time: TimeSpec, columns: Sequence[str]) -> list[str]:
    """The columns whose values repeat the time, or a part of it."""
    names = sheet.frame.columns

    def may_be_part(column: str) -> bool:
        """Small numbers may equal the hour or the day by chance, so those need a hint."""
        is_named = TIME_WORD.search(column) or "elapsed" in column.lower()
        return bool(is_named) or (column in sheet.unnamed and column != names[-1])

    def is_suspect(column: str) -> bool:
        if not len(values := numbers.plain(column)) or not -1 < values.min() <= values.max() < 1e19:
            return False
        if values.min() == values.max():  # any flag may be 1 in January
            is_among_parts = names.index(column) < max(map(names.index, time.columns))
            return column in sheet.unnamed and (is_among_parts or values[0] > 1e7)
        return may_be_part(column) or (values[0] > 1700 and runs_one_way(values))

    if not time.dated or not (suspects := list(filter(is_suspect, columns))):
        return []
    times = read_written_times(sheet, numbers, time)
    ticks = times.ticks[times.known]
    return [c for c in suspects if _is_copy(numbers.read(c)[times.known], ticks, may_be_part(c))]


def _is_copy(values: Floats, ticks: Ticks, may_be_part: bool) -> bool:
    months, clock = months_of(ticks), ticks % DAY
    year, month = months // 12 + 1970, months % 12 + 1
    day, into_year = (ticks - month_starts(months)) // DAY + 1, (ticks - month_starts(months // 12 * 12)) / DAY
    step = max(float(np.median(np.abs(np.diff(ticks)))) / DAY, 1.0) if len(ticks) > 1 else 1.0  # in days
    # Each form comes with how far a copy may be off, since it may give the middle of the step, or another zone's time.
    forms = [(year, 0.0), (year * 100 + month, 0), ((year * 100 + month) * 100 + day, 0)]
    forms += [(year + into_year / 365.25, step / 365 + 0.005), *((ticks / DAY + epoch, step) for epoch in _EPOCHS)]
    forms += [(ticks / size, 14 * HOUR / size) for size in (1e6, 1e3, 1, 1e-3)]
    if may_be_part:
        forms += [(day, 0), (into_year // 1 + 1, 0), (into_year + 1, 0.01)]
        for fiscal in months + np.arange(12)[:, None]:  # a fiscal year may begin in any month
            forms += [
                (fiscal // 12 + 1970, 0),
                (fiscal // 12 + 1969, 0),
                (fiscal % 12 // 3 + 1, 0),
                (fiscal % 12 + 1, 0),
            ]
        forms += [(clock // HOUR, 0), (clock / HOUR, 0.01), (clock % HOUR // MINUTE, 0)]
        shift = (values // 100 * 60 + values % 100 - clock // MINUTE) % 1440  # as 930 for half past nine
        if (np.ptp(clock) and not np.ptp(shift) and not shift[0] % 30) or _runs_with_clock(values, ticks):
            return True
    for digits in ("%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S") if may_be_part and values[0] > 1.9e9 else ():
        if fits_format(*packed_digits(values, digits)).all():  # such as the end of each step
            return True
    return any((np.abs(values - form) <= tolerance).all() for form, tolerance in forms)


def _runs_with_clock(values: Floats, ticks: Ticks) -> bool:
    """Such as the seconds since a device started."""
    steps = np.diff(ticks)
    fits = (np.isclose(np.diff(values) * unit, steps, rtol=0.01) for unit in (SECOND // 1000, SECOND, MINUTE, HOUR))
    return len(steps) >= LEAST_ROWS and any((fit & (steps != 0)).mean() > 0.9 for fit in fits)
