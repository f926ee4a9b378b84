"""The time column of a table that has none by a usual name. Without it, rows that are newest first would stay so."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.table.dates import MONTH_NAME, MONTH_NUMBERS
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.packed_dates import YEAR_NAME, packed_dates
from tsllm.sources.table.samples import mostly
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.time_columns import runs_one_way

_TIME_WORD = re.compile(rf"(?i){YEAR_NAME}|datum|fecha|time|quarter|month|week|day|season|^(t|dt|step)$")
_UNIX_NAME = re.compile(r"(?i)(time|timestamp|unix|epoch|(^|_)ts|_at)([ _(]*(s|ms|utc))?\W*$")
_SERIAL_NAME = re.compile(r"(?i)(date|datum)\W*$")
_YEAR = r"(?=.*(?<!\d)(19|20)\d\d(?!\d)).{4,50}"
_STAMP = rf"(?=.*\d:\d\d){_YEAR}|\d\d?-{MONTH_NAME}-\d\d.*"
_CENTURIES = np.array(["1700", "2101"], "datetime64[us]").astype(np.int64)
_LEAST_TIMES = 4


def unusual_times(sheet: Sheet, numbers: NumberReader, columns: Sequence[str]) -> Iterator[str]:
    """The likeliest first. Dates in an unknown spelling are among them, so that the user hears of them."""
    yield from (c for c in columns if holds_unix_times(sheet, numbers, c) or _holds_short_dates(sheet, numbers, c))
    named = list(filter(_TIME_WORD.search, columns))
    yield from (column for column in named if _counts_rows(numbers.plain(column)))
    words = [column for column in columns if not numbers.is_numeric(column)]
    yield from (c for c in words if mostly(_STAMP, sheet.frame[c]) or (c in named and mostly(_YEAR, sheet.frame[c])))


def holds_unix_times(sheet: Sheet, numbers: NumberReader, column: str) -> bool:
    """A population is as large as such a time, so the name must say it."""
    if not (_UNIX_NAME.search(column) or sheet.is_index(column)):
        return False
    values = numbers.plain(column)
    if len(np.unique(values)) < _LEAST_TIMES or not runs_one_way(values):
        return False
    return any(3e8 <= values.min() / size <= values.max() / size <= 4.2e9 for size in (1, 1e3, 1e6, 1e9))


def check_months(sheet: Sheet, columns: Sequence[str]) -> None:
    """Without a year, the rows' order is all that months have. A further series may begin at the first again."""
    for column in columns:
        if mostly(MONTH_NAME, sheet.frame[column]):
            months = np.array([MONTH_NUMBERS.get((cell or "").lower(), 0) for cell in sheet.frame[column]])
            odd = (np.diff(months, prepend=months[0]) % 12 > 1) & (months != months[0]) | (months == 0)
            if odd.any():
                problem = "is not the next month. Write it with its year, like 2024-01, or set `time` to [] for none."
                raise sheet.fault(column, odd.argmax(), problem)


def _holds_short_dates(sheet: Sheet, numbers: NumberReader, column: str) -> bool:
    """Such as 2024, 20240131 or a spreadsheet's serial numbers, about evenly spaced."""
    if not (_TIME_WORD.search(column) or column in sheet.unnamed):
        return False
    values = numbers.plain(column)
    values = values[np.isfinite(values)]
    steps = np.diff(np.unique(values))
    if len(steps) < _LEAST_TIMES - 1 or (column in sheet.unnamed and not runs_one_way(values)):
        return False
    if values.min() < 1e7 and np.isclose(steps, np.median(steps), rtol=0.11).mean() < 0.7:
        return False
    of_each_row = np.nan_to_num(numbers.read(column), nan=values[0])
    if (ticks := packed_dates(sheet, column, of_each_row)) is not None:
        return bool(_CENTURIES[0] <= ticks.min() <= ticks.max() < _CENTURIES[1])
    return bool(_SERIAL_NAME.search(column) and 10_000 <= values.min() <= values.max() <= 80_000)


def _counts_rows(values: Floats) -> bool:
    return len(values) >= _LEAST_TIMES and set(np.diff(values)) in ({1}, {-1})
