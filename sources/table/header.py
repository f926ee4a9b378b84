"""Finds the row of column names among titles, export details and units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tsllm.sources.table.dates import looks_like_date
from tsllm.sources.table.numbers import MISSING

HEAD_ROWS = 200
_NUMBER = re.compile(
    r"[-+\u2212(\[$€£¥ ]*[.,]?\d[-+\d.,eE'\s]*[)\]]?(?:\s*[%€°]\S*|\s+\S{1,6})?|[-+]?inf(?:inity)?|\[.*,.*\]"
)
_KEY_NAME = re.compile(r"(.*[ _])?id|(name|label|class|series|item|product|store|country|region)", re.IGNORECASE)
_TIME_NAME = re.compile(r"\b(date|time|timestamp|datetime|day|week|month|year|step)\b", re.IGNORECASE)


@dataclass
class Header:
    names: list[str]
    units: list[str]
    first_data_row: int  # an index into the rows


def _kind(cell: str) -> str:
    if cell.lower() in MISSING and cell != "x":  # a usual name of a column
        return "empty"
    if not cell.isdigit() and looks_like_date(cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) else "word"


def find_header(head: Sequence[Sequence[str]]) -> Header:
    """`head` is the start of a file, with at least one row that is not blank."""
    rows = {i: [cell.strip() for cell in row] for i, row in enumerate(head) if "".join(row).strip()}
    body = list(rows.values())[len(rows) // 2 :][-20:]
    width = Counter(map(len, body)).most_common(1)[0][0]
    kinds = [Counter(_kind(row[c]) for row in body if c < len(row) and row[c]) for c in range(width)]
    used = [c for c in range(width) if kinds[c]]
    expected = {c: kind for c in used if (kind := _usual(kinds[c])) in ("number", "date")}
    counters = [c for c in used if _counts_up([row[c] for row in body if c < len(row)], len(body))]
    if stacked := _stacked_header(rows, width):
        return stacked

    def cells(i: int) -> list[str]:
        return rows[i] + [""] * (width - len(rows[i]))

    def is_full(i: int) -> bool:
        """An index column may have no name."""
        named = [cell for c in used if (cell := cells(i)[c])]
        spare = (len(used) > 1 and not cells(i)[used[0]]) or (len(used) > 2 and any(not cells(i)[c] for c in counters))
        annotates = rows[i][0].startswith("#") and 0 not in used  # as InfluxDB's `#datatype`
        return len(named) >= len(used) - spare and not (annotates or re.match(r"#\s*\S+\s|```", rows[i][0]))

    def is_data(i: int) -> bool:
        found = [_kind(cells(i)[c]) == kind for c, kind in expected.items() if _kind(cells(i)[c]) != "empty"]
        return bool(found) and all(found) and not _numbers_are_names(rows[i], body)

    def is_wordy(i: int) -> bool:
        return any(cells(i)[c] for c in expected) and all(_kind(cells(i)[c]) in ("word", "empty") for c in expected)

    order = list(rows)
    start = next(
        (i for i in order if is_full(i) or (is_data(i) and len(rows[i]) == width and i == order[0])), order[0]
    )
    for later in order:  # export details or group names can be as wide as the table
        if later > start and is_full(later) and is_wordy(later):
            after_blank = later - 1 not in rows
            names_time = _TIME_NAME.search(" ".join(rows[later])) and not _TIME_NAME.search(" ".join(rows[start]))
            repeats = len({cells(start)[c] for c in used}) < len(used) or not cells(start)[used[0]]
            remark = rows[start][0].endswith(":") or rows[start][0].startswith("# ")
            if after_blank or names_time or remark or (repeats and later == start + 1):
                start = later
        elif later > start and is_data(later) and is_data(later - 1 if later - 1 in rows else start):
            break
    if is_data(start):
        if start - 1 in rows and len(rows[start - 1]) == width - 1 and not rows[start - 1][0].startswith("#"):
            return Header(rows[start - 1], [], start)  # too few names, as above unquoted decimal commas
        return Header([""] * width, [], start)
    rows[start][0] = rows[start][0].removeprefix("# ")  # as numpy writes a header
    if start - 1 in rows:
        rows[start] = _with_groups(rows[start], rows[start - 1])

    def describes(i: int) -> bool:
        return i in rows and is_wordy(i) and not any(_kind(cell) in ("number", "date") for cell in rows[i])

    if describes(start + 1):
        units = [cell.strip("()[] ") if c in expected else "" for c, cell in enumerate(rows[start + 1])]
        units = [unit if _kind(unit) == "word" else "" for unit in units]
        if any(units) or set(rows[start + 1]) == {"", "-"}:
            has_more = "date" in expected.values() and describes(start + 2)  # a logger's `Avg` or `Min`
            return Header(rows[start], units, start + 2 + has_more)
    return Header(rows[start], [], start + 1)


def is_note(row: Sequence[str]) -> bool:
    """Such as `Source: ONS`: a few words in one cell, and nothing else."""
    filled = [cell.strip() for cell in row if cell.strip()]
    return len(filled) == 1 and _kind(filled[0]) == "word" and bool(re.search(r"\S[ :]", filled[0]))


def _stacked_header(rows: dict[int, list[str]], width: int) -> Header | None:
    """Two levels of names above the index's name, as pandas and so yfinance write them."""
    if not all(len(rows.get(i, ())) == width for i in range(4)):
        return None
    (_, *upper), (_, *lower), (index, *empty) = rows[0], rows[1], rows[2]
    if not (upper and all(upper + lower) and not any(empty) and {*map(_kind, [*upper, *lower, index])} == {"word"}):
        return None
    names = upper if len(set(upper)) == len(upper) else [f"{a} {b}" for a, b in zip(upper, lower, strict=True)]
    return Header([index, *names], [], 3) if _kind(rows[3][0]) == "date" else None


def _with_groups(names: list[str], above: list[str]) -> list[str]:
    """Names that repeat take the group's name from the row above, where merged cells state it once."""
    filled = list(filter(None, names))
    if len(set(filled)) == len(filled) or len(above) != len(names) or len(set(above) - {""}) < 2:
        return names
    groups = above[:1]
    for cell in above[1:]:
        groups.append(cell or groups[-1])
    return [
        name if name and filled.count(name) == 1 else f"{group} {name}".strip()
        for group, name in zip(groups, names, strict=True)
    ]


def _usual(kinds: Counter[str]) -> str:
    return max(("number", "date", "word"), key=lambda kind: kinds[kind])


def _numbers_are_names(row: list[str], body: list[list[str]]) -> bool:
    """As in `id,2023,2024` or `0,1,2,3`, unless the data looks the same."""

    def like_names(cells: list[str]) -> bool:
        named = _KEY_NAME.fullmatch(cells[0]) or _KEY_NAME.fullmatch(cells[-1])
        return bool(named) or cells in (["", "0"], ["", "0", "1"]) or _counts_up(cells, max(3, len(cells) // 2))

    return like_names(row) and not all(map(like_names, body))


def _counts_up(cells: list[str], least: int) -> bool:
    numbers = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,6}", cell)]
    return len(numbers) >= least and all(b == a + 1 for a, b in pairwise(numbers))
