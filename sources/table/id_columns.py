"""Finds the columns that tell the series of a table apart."""

import re
from collections.abc import Sequence

import polars as pl

from tsllm.sources.table.numbers import NumberReader, holds_lists
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.time_columns import holds_clocks, holds_parts_of_years

ID_SUFFIX = re.compile(r"(^|[ _-])(?i:id)$|[a-z]I[dD]$")
CALENDAR_NAME = re.compile(
    r"(?i:^(year|quarter|month|week|day|weekday|hour|minute)$|(^|(?<![ _]to)[ _])date$)|[a-z]Date$"
)
_QUANTITY_NAME = re.compile(r"(?i)(tag|var)[ _]?name|parameter([ _]?name)?|_field")
_ID_NAME = re.compile(
    r"(?i)(series|case|sample|recording|trial|item|sku|product|brand|store|shop|ticker|symbol|sensor|device|machine|"
    r"group|entity|asset|account|customer|engine|"
    r"meter|station|site|patient|subject|participant|region|country|city|location|variable|indicator|metric|channel)"
    r"([ _]?(name|code|nbr|no|number))?|name"
)


def is_named_like_id(column: str) -> bool:
    return bool(ID_SUFFIX.search(column) or _ID_NAME.fullmatch(column))


def find_id_columns(sheet: Sheet, numbers: NumberReader, free: Sequence[str], time: Sequence[str]) -> list[str]:
    """A log of several quantities may repeat no time, so the column that names them counts in any case."""
    ids = _ids_of_rows(sheet, numbers, free, time)
    frame = sheet.frame
    words = [c for c in free if frame[c].dtype == pl.String and not (frame[c].has_nulls() or numbers.is_numeric(c))]
    kinds = list(filter(_QUANTITY_NAME.fullmatch, words))
    if units := [column for column in words if column.lower() in ("unit", "units") and sheet.distinct(column) > 1]:
        kinds += [column for column in words if column.lower() == "type"] + units
    for column in kinds:
        if sheet.distinct(*ids) < sheet.distinct(*ids, column) <= len(frame) / 2:
            ids.append(column)
    return ids


def _ids_of_rows(sheet: Sheet, numbers: NumberReader, free: Sequence[str], time: Sequence[str]) -> list[str]:
    """Columns named like ids, and then whichever tell apart the rows that share a time."""
    frame, rows = sheet.frame, len(sheet.frame)
    plain = [column for column in free if not frame[column].dtype.is_nested() and not holds_lists(frame[column])]
    words = [column for column in plain if not numbers.is_numeric(column)]
    named = list(filter(is_named_like_id, plain))
    named = [column for column in named if frame[column].count() and not numbers.has_fractions(column)]
    surely = [column for column in named if column in words or ID_SUFFIX.search(column)]

    def repeats(ids: Sequence[str]) -> int:
        return rows - sheet.distinct(*time, *ids)

    def groups_rows(ids: Sequence[str]) -> bool:
        return 2 * sheet.distinct(*ids) <= rows

    if not time:  # whole numbers under `meter` may be its readings, unless they come in runs
        ids = [c for c in named if c in surely or (groups_rows([c]) and len(frame[c].rle()) == sheet.distinct(c))]
        return ids or [c for c in frame.columns[:1] if c in words + named and frame[c].drop_nulls().n_unique() == rows]

    ids = [column for column in named if (column in surely or repeats([])) and groups_rows([column])]
    leading = [c for c in frame.columns[: frame.columns.index(time[0])] if c in plain and numbers.is_whole(c)]
    others = [c for c in [*words, *leading] if not (CALENDAR_NAME.search(c) or c.lower() == "period")]
    others = [c for c in others if not (holds_clocks(frame[c]) or holds_parts_of_years(frame[c]))]
    while 4 * repeats(ids) >= rows:
        candidates = [c for c in others if c not in ids and groups_rows([*ids, c])]
        best = min(candidates, key=lambda c: (repeats([*ids, c]), sheet.distinct(c)), default=None)
        if best is None or repeats([*ids, best]) == repeats(ids):
            break
        ids.append(best)
    # Guessed ids must explain the repeats; a category in a log of transactions does not.
    return sorted(ids if 20 * repeats(ids) < rows else set(ids) & set(named), key=str.lower)
