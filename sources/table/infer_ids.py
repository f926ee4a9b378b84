"""Infers the columns that tell a table's series apart."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import polars as pl

from tsllm.sources.table.cells import SUMMARY, holds_clocks, holds_dates
from tsllm.sources.table.numbers import NumberReader, holds_lists
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.time_parts import part_in_words

ID_SUFFIX = re.compile(r"(^|[ _-])(?i:id)$|[a-z]I[dD]$")
_ID_NAME = re.compile(
    r"(?i)(series|case|sample|recording|trial|item|sku|product|brand|store|shop|ticker|symbol|sensor|device|machine|"
    r"group|entity|asset|account|customer|engine|"
    r"meter|station|site|patient|subject|participant|region|country|city|location|variable|indicator|metric|channel)"
    r"([ _]?(id|name|code|nbr|no|number))?|name"
)
_QUANTITY_NAME = re.compile(r"(?i)(tag|var)[ _]?name|parameter([ _]?name)?|_field")
CALENDAR_NAME = re.compile(
    r"(?i:^(year|quarter|month|week|day|weekday|hour|minute|doy|dow|day ?_?of ?_?(year|week))( ?#)?$)"
    r"|(?i:(^|(?<![ _]to)[ _])date$)|[a-z]Date$"
)


def is_named_like_id(column: str) -> bool:
    return bool(ID_SUFFIX.search(column) or _ID_NAME.fullmatch(column))


def find_ids(sheet: Sheet, numbers: NumberReader, free: Sequence[str], time: Sequence[str]) -> list[str]:
    """Finds the columns that tell series apart.

    A log of several quantities may repeat no time, so the column that names them counts in any case.
    """
    frame = sheet.frame
    plain = [column for column in free if not frame[column].dtype.is_nested() and not holds_lists(frame[column])]
    words = [column for column in plain if not numbers.is_numeric(column)]
    named = [c for c in plain if is_named_like_id(c) and frame[c].count() and not numbers.has_fractions(c)]
    # The one device of an export names no series, so rows that leave it out need no id.
    named = [c for c in named if not (time and frame[c].has_nulls() and sheet.distinct(c) == 2)]
    ids = _ids_with_time(sheet, numbers, plain, words, named, time) if time else _ids_without_time(sheet, words, named)
    words = [column for column in words if not frame[column].null_count()]
    ids = _naming_all_rows(sheet, ids, words)
    kinds = list(filter(_QUANTITY_NAME.fullmatch, words))
    if units := [column for column in words if column.lower() in ("unit", "units") and sheet.distinct(column) > 1]:
        kinds += [column for column in words if column.lower() == "type"] + units
    for column in kinds:
        if sheet.distinct(*ids) < sheet.distinct(*ids, column) <= len(frame) / 2:
            ids.append(column)
    return ids


def _ids_without_time(sheet: Sheet, words: list[str], named: list[str]) -> list[str]:
    def comes_in_runs(column: str) -> bool:  # whole numbers under `meter` may be its readings
        return len(sheet.frame[column].rle()) == sheet.distinct(column) <= len(sheet.rows) / 2

    ids = [column for column in named if column in words or ID_SUFFIX.search(column) or comes_in_runs(column)]
    first = [column for column in sheet.frame.columns[:1] if column in words + named]
    return ids or [column for column in first if sheet.frame[column].drop_nulls().n_unique() == len(sheet.rows)]


def _ids_with_time(
    sheet: Sheet, numbers: NumberReader, plain: list[str], words: list[str], named: list[str], time: Sequence[str]
) -> list[str]:
    """Columns named like ids, and then whichever tell apart the rows that share a time."""
    frame, rows = sheet.frame, len(sheet.rows)

    def repeats(ids: Sequence[str]) -> int:
        return rows - sheet.distinct(*time, *ids)

    def groups_rows(ids: Sequence[str]) -> bool:
        # The first block of a large table may hold only its first few times.
        return 2 * sheet.distinct(*ids) <= rows or (sheet.continues and sheet.distinct(*time) < 4)

    ids = [c for c in named if (c in words or c.lower().endswith("id") or repeats([])) and groups_rows([c])]
    if 20 * (left := repeats(ids)) < rows:
        return sorted(ids, key=str.lower)
    leading = [c for c in frame.columns[: frame.columns.index(time[0])] if c in plain and numbers.is_whole(c)]
    others = [c for c in [*words, *leading] if not (CALENDAR_NAME.search(c) or c.lower() == "period")]
    others = [c for c in others if not (holds_clocks(frame[c]) or part_in_words(frame[c]))]
    while 20 * left >= rows:
        candidates = [column for column in others if column not in ids and groups_rows([*ids, column])]
        best = min(
            candidates, key=lambda c: (repeats([*ids, c]), frame[c].null_count(), sheet.distinct(c)), default=None
        )
        if best is None or (fewer := repeats([*ids, best])) == left:
            break
        ids, left = [*ids, best], fewer
    # Guessed ids must explain the repeats; a category in a log of transactions does not.
    return sorted(ids if 20 * left < rows else set(ids) & set(named), key=str.lower)


def ids_of_rows(
    sheet: Sheet, numbers: NumberReader, free: Sequence[str], ids: list[str], steps: Sequence[str]
) -> list[str]:
    """Where a row is a series: `ids`, with as few further columns as tell the rows apart.

    Words come first. Whole numbers count if they stand before the `steps`, and are no sums.
    """
    frame, rows = sheet.frame, len(sheet.rows)
    words = [c for c in free if frame[c].dtype == pl.String and not (numbers.is_numeric(c) or holds_dates(frame[c]))]
    leading = [c for c in takewhile(lambda c: c not in steps, frame.columns) if c in free and not re.match(SUMMARY, c)]
    codes = [c for c in leading if not frame[c].has_nulls() and numbers.is_numeric(c) and numbers.is_whole(c)]
    sheet, found = with_groups_filled(sheet, [*ids, *words, *codes]), list(ids)
    while (count := sheet.distinct(*found)) < rows:
        useful = [column for column in words if sheet.distinct(*found, column) > count]
        useful = useful or [column for column in codes if sheet.distinct(*found, column) > count][:1]
        if not useful:
            break
        found.append(max(useful, key=lambda c: (sheet.distinct(*found, c), -frame[c].null_count())))
    found = _naming_all_rows(sheet, found, words)
    names_most = 2 * count > rows and not all(frame[column].has_nulls() for column in found)
    return ids + [column for column in free if column in found[len(ids) :]] if count == rows or names_most else ids


def with_groups_filled(sheet: Sheet, ids: Sequence[str], is_start: bool = True) -> Sheet:
    """Merged cells name a group only in its first row. That shows where most other rows cannot be told apart."""
    frame = sheet.frame
    groups = [c for c in ids if frame[c].has_nulls() and (frame[c][0] is not None or not is_start)]
    if not groups:
        return sheet
    unnamed = pl.DataFrame([frame[c] for c in dict.fromkeys(ids)]).filter(
        pl.any_horizontal(frame[c].is_null() for c in groups)
    )
    filled = replace(sheet, frame=frame.with_columns(frame[column].forward_fill() for column in groups))
    return (
        filled if 2 * unnamed.is_duplicated().sum() >= len(unnamed) and filled.distinct(*ids) == len(frame) else sheet
    )


def _naming_all_rows(sheet: Sheet, ids: list[str], words: Sequence[str]) -> list[str]:
    """A province may be empty where the country says it all, so the country must be part of the name."""
    if not ids or not all(sheet.frame[column].null_count() for column in ids):
        return ids
    full = [c for c in words if not sheet.frame[c].null_count() and sheet.distinct(c) > 1]
    return ids + [column for column in full if sheet.distinct(*ids, column) == sheet.distinct(*ids)][:1]
