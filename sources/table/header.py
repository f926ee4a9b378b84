"""Finds where the data begins, and which of the rows above it names the columns.

The data rows are found first, as the commonest kind of row in the start of the file. The header is then the row
above them that looks most like one, so titles, export details and units need no rules of their own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tsllm.schemas.errors import UserError
from tsllm.sources.table.cells import KINDS, SUMMARY, Kind, kind_of, stride

Row = Sequence[str]
HEAD_ROWS = 500
COMMENT = re.compile(r"(#|%|;|//)\s|##|```")
_SAMPLED_ROWS = 16
_WEIGHTS = {"date": 3, "clock": 1, "number": 1}
_KEY_NAME = re.compile(r"(?i)(.*[ _])?id|name|label|class|series|item|product|store|country|region")
_UNIT_LABEL = re.compile(r"(?i)units?:?")
_NAME_LABEL = re.compile(r"(?i)(names?|title):")
_TIME_NAME = re.compile(
    r"(?i)\W*(\w+_)?(date|datum|fecha|time|timestamps?|datetime|day|week|month|year|yy|period|step)\b(?! zone)"
    r"|年月|日[時付期]|[时時][间間]|날짜|일시|дата"
)


@dataclass
class Body:
    """What the data rows look like: their width, and the usual kind of cell in each column that has any."""

    width: int
    kinds: dict[int, Kind]
    sample: list[Row]
    weight: float = 0  # how much the sample looks like data, for choosing among separators
    spaced: bool = False  # spaces separate the cells, so that any sentence has several
    key: int | None = None  # the column of dates or years

    def agreement(self, row: Row) -> tuple[int, int]:
        """How many cells beside the key are numbers or times where the body has them, and how many are not."""
        typed = [(c, kind) for c, kind in self.kinds.items() if kind != "word" and c != self.key and c < len(row)]
        found = [own == kind for c, kind in typed if (own := kind_of(row[c])) != "empty"]
        return sum(found), len(found) - sum(found)

    def fits(self, row: Row, *, below_header: bool = True) -> bool:
        """Below a header a doubtful row counts as data, so that a faulty first row is reported and not skipped."""
        if not any(row) or COMMENT.match(row[0]) or len(row) <= (self.key or 0):
            return False
        hits, misses = self.agreement(row)
        if not below_header and (misses or len(row) < self.width or self._names_in_numbers(row)):
            return False
        if self.key is None:
            return hits >= max(misses, 1) and (below_header or _is_full(row, self))
        cell, kind = row[self.key], kind_of(row[self.key])
        if kind == self.kinds[self.key] and (hits or not misses or kind == "date"):
            return True
        could_be_time = kind != "word" or re.search(r"\d{4}|\d[-/.]\d", cell) or re.match(SUMMARY, cell)
        return below_header and bool(hits and could_be_time) and not self._names_in_numbers(row)

    def is_typical(self, row: Row) -> bool:
        return self.fits(row, below_header=False) and (
            self.key is None or kind_of(row[self.key]) == self.kinds[self.key]
        )

    def _names_in_numbers(self, row: Row) -> bool:
        """As in `id,2023,2024` or `0,1,2,3`, unless the data looks the same."""

        def sign_of_names(cells: Row) -> str | None:
            if _KEY_NAME.fullmatch(cells[0]) or _KEY_NAME.fullmatch(cells[-1]) or list(cells[:2]) == ["", "0"]:
                return "key"
            numbers = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,6} ?", cell)]
            if len(numbers) < max(2 if 1900 < min(numbers, default=0) < 2100 else 3, len(cells) // 2):
                return None
            steps = {b - a for a, b in pairwise(numbers)}
            if all(1700 < number < 2200 for number in numbers) and (min(steps) > 0 or steps == {-1}):
                return "years"
            return "count" if steps == {1} else None

        sign = sign_of_names(row)
        return bool(sign) and 2 * list(map(sign_of_names, self.sample)).count(sign) <= len(self.sample) + 1


@dataclass
class Header:
    """The names and units of a table's columns, and the row at which its data begins."""

    names: list[str]
    first_data_row: int  # an index into the rows
    body: Body
    rows: list[int] = field(default_factory=list)  # that hold the names, counted from 1
    units: list[str] = field(default_factory=list)
    described: int = 0  # how many rows with numbers between the header and the data are taken to describe columns
    above: set[tuple[str, ...]] = field(default_factory=set)  # all rows before the data, which joined files repeat


def find_body(head: Sequence[Row]) -> Body:
    rows = [row for row in head if any(row) and not COMMENT.match(row[0])]
    if not rows:
        return Body(max(map(len, head), default=0), {}, [])
    groups: dict[tuple[int, bool], list[tuple[Row, list[Kind]]]] = defaultdict(list)
    for row in rows[:: -stride(len(rows), _SAMPLED_ROWS)]:
        kinds = list(map(kind_of, row))
        groups[len(row), kinds[0] == "word"].append((row, kinds))

    def weight(group: list[tuple[Row, list[Kind]]]) -> float:
        """A row of many dates is a header."""
        rows = [kinds if kinds.count("date") < 8 or len(group) > 1 else ["word"] for _, kinds in group]
        return sum(0.1 + sum(_WEIGHTS.get(kind, 0) for kind in kinds) / len(kinds) ** 0.5 for kinds in rows)

    group = max(groups.values(), key=weight)
    body = Body(len(group[0][0]), {}, [row for row, _ in group], weight(group))
    for column, found in enumerate(zip(*(kinds for _, kinds in group), strict=True)):
        if found.count("empty") < len(found):
            body.kinds[column] = max(KINDS, key=found.count)
        elif any(row[column].strip() for row in body.sample):
            body.kinds[column] = "number"
    dates = [column for column, kind in body.kinds.items() if kind == "date"]
    years_first = body.width > 1 and all(re.match(r"\s*(1[7-9]|20)\d\d(\d\d){0,4}\b", row[0]) for row in body.sample)
    body.key = 0 if years_first else next(iter(dates), None)
    return body


def find_header(
    head: Sequence[Row], given: Sequence[int] | None = None, body: Body | None = None, top: int = 0
) -> Header:
    """Finds the header.

    `head` is the start of a file, `given` the option `header_row`, and the first `top` rows are no data.
    """
    body = body or find_body(head)
    chosen = [number - 1 for number in given or () if number]
    if any(index >= len(head) or not any(head[index]) for index in chosen):
        raise UserError(f"header_row: there is no such row with cells among the first {len(head)}. Rows count from 1.")
    start = _first_data_row(head, body, top, given is not None)
    above = {index: _uncommented(row) for index, row in enumerate(head[:start]) if "".join(row).strip()}
    if body.spaced and body.key is not None and body.kinds.get(body.key + 1) == "clock":
        _name_the_clock(above, body, body.key)
    if given is None:
        chosen = _header_rows(head, above, body)
    # A row with numbers that lacks cells is a broken row of data, and no description of the columns.
    between = [i for i in above if chosen and i > chosen[-1] and i >= top and not COMMENT.match(head[i][0])]
    between = [i for i in between if {"number", "date"} & set(map(kind_of, head[i])) and not _is_wordy(head[i], body)]
    start = next((i for i in between if 1 < len(head[i]) != body.width), start)
    above = {index: row for index, row in above.items() if index < start}
    header = Header([""] * body.width, start, body, [index + 1 for index in chosen])
    header.described = sum(index < start for index in between)
    header.above = {tuple(head[i]) for i in above if "word" in map(kind_of, head[i]) and not body.fits(head[i])}
    if chosen:
        header.names = _join([above[index] for index in chosen])
        for column in set(range(len(header.names))) - body.kinds.keys():  # an empty column parts two groups
            if not any("".join(above[index][column : column + 1]) for index in chosen):
                header.names[column] = ""
        if body.key == 0 and len(header.names) == body.width - 1 and not any(map(_TIME_NAME.match, header.names)):
            header.names.insert(0, "")  # R writes no name for the names of the rows
        header.units = _units(above, chosen, body)
        if given or not any(column in body.kinds for column in range(len(header.names), body.width)):
            header.names += [""] * (body.width - len(header.names))
    return header


def _name_the_clock(above: dict[int, list[str]], body: Body, date: int) -> None:
    """A space cuts the time into two columns, for which a header may have one name or none."""
    for index, row in above.items():
        is_last = index == max(above)
        if len(row) == body.width - 1 and (is_last or re.search("(?i)date|time", row[date])):
            row.insert(date + 1, "")
        elif len(row) == body.width - 2 > 1 and is_last and date == 0 and not any(map(_TIME_NAME.match, row)):
            row[:0] = ["date", "time"] if _is_wordy(["", "", *row], body) else []


def _first_data_row(head: Sequence[Row], body: Body, start: int, is_given: bool) -> int:
    typed = [column for column, kind in body.kinds.items() if kind != "word"]
    has_header, found, is_sure = is_given and start > 0, None, False
    for index, row in enumerate(head[start:], start):
        if found is None:
            if body.fits(row, below_header=has_header) or (has_header and not typed and any(row)):
                found = index
            elif _is_full(row, body) and not COMMENT.match(row[0]):
                has_header = True
        elif is_given or (index > found + 3 and is_sure) or not typed:
            break
        elif _is_wordy(row, body) and _is_full(row, body) and not body.fits(row) and list(row) not in head[:found]:
            # A few export details with numbers, or summaries unlike the data, may stand above the real header.
            is_header = len(typed) > 1 or not any(head[index - 1]) or not has_header
            found, has_header = None if is_header else found, True
        is_sure = found is not None and (is_sure or body.is_typical(row))
    if found is None:  # no row has numbers, so the first one is the header
        filled = (index for index, row in enumerate(head) if any(row) and not COMMENT.match(row[0]))
        return start if is_given else next(filled, len(head)) + 1
    while found > start and _is_data_without_values(head, found - 1, body):
        found -= 1
    return found


def _names_dates(row: Row, body: Body) -> bool:
    """It has dates above columns of numbers, so those are the steps."""
    return sum(kind_of(cell) == "date" and body.kinds.get(c) == "number" for c, cell in enumerate(row)) > 3


def _is_data_without_values(head: Sequence[Row], index: int, body: Body) -> bool:
    """Without dates, such a row is a gap, an empty series or a mistyped number. Dashes and words are units."""
    row = head[index] or [""]
    if body.key is not None or len(row) != body.width or COMMENT.match(row[0]) or set(row) - {""} == {"-"}:
        return False
    if _names_dates(row, body):
        return False
    is_below_header = any(
        _is_full(earlier, body) and not body.fits(earlier, below_header=False) for earlier in head[:index]
    )
    has_digits = any("=" not in cell and re.search(r"\d[.,\d]\d", cell) for cell in row)  # `2020=100` is a unit
    return is_below_header and (body.agreement(row) == (0, 0) or has_digits)


def possible_names(above: Sequence[Row], body: Body) -> list[int]:
    """The numbers of the last few rows that have a word for most columns of numbers."""
    typed = [column for column, kind in body.kinds.items() if kind == "number" and column != body.key]
    rows = [() if "".join(row[:1]).startswith("#") else row for row in above]
    words = [sum(c < len(row) and row[c].strip()[:1].isalpha() for c in typed) for row in rows]
    return [number for number, count in enumerate(words, 1) if count > max(0.7 * len(typed), 1)][-3:]


def _uncommented(row: Row) -> list[str]:
    return [re.sub(r"^(#+|%|;)\s+", "", row[0].strip()), *(cell.strip() for cell in row[1:])]


def _is_full(row: Row, body: Body) -> bool:
    """It has a cell for nearly every column that the data uses. An index column may have no name."""
    named = sum(column < len(row) and bool(row[column].strip()) for column in body.kinds)
    return named > 0 and len(body.kinds) - named <= max(len(body.kinds) // 4, 1)


def _is_wordy(row: Row, body: Body) -> bool:
    kinds = {kind_of(row[c]) for c, kind in body.kinds.items() if kind != "word" and c < len(row)}
    return "word" in kinds and kinds <= {"word", "empty"}


def _header_rows(head: Sequence[Row], above: dict[int, list[str]], body: Body) -> list[int]:
    def is_remark(index: int) -> bool:
        first = head[index][0]
        is_details = len(head[index]) != body.width and "number" in map(kind_of, head[index])
        is_marked = first.startswith("#") and (is_details or 0 not in body.kinds)
        return bool(COMMENT.match(first)) or first.endswith(":") or is_marked

    def is_plausible(index: int) -> bool:
        """Any remark or sentence might fit, so it must fit exactly, and be near the data or say that it has names."""
        row = above[index]
        if not (body.spaced or is_remark(index)):
            return True
        if row[0].endswith(":") and not row[-1].endswith(":") and len(above) > 1 and not _TIME_NAME.match(row[0]):
            return len(row) == body.width and bool(_NAME_LABEL.fullmatch(row[0]))
        return len(row) == body.width > 1 and index >= max(above) - (8 if _TIME_NAME.match(row[0]) else 3)

    prose = max((i for i, row in above.items() if any(row[body.width + 1 :]) and not is_remark(i)), default=-1)
    fitting = [i for i, row in above.items() if i > prose and _is_full(row, body) and not any(row[body.width :])]
    fitting = list(filter(is_plausible, fitting))
    if all(map(is_remark, fitting)) and above and not body.spaced:
        # A row of names that is too short or too long is an error to report, and no title.
        names = above[index := max(above)]
        is_names = min(2, body.width - 1) <= len(names) != body.width and "number" not in map(kind_of, names)
        is_names = is_names and list(map(kind_of, names)).count("date") != 1
        if is_names and not is_remark(index) and any(map(any, head[index + 1 : index + 2])):
            return [index]
    if len(above) == 1 or not fitting:
        return fitting
    section = max((i for i in range(fitting[-1]) if i not in above), default=-1)

    # A detail such as `Datum,WGS84` may look like the time's name, so a later one wins, unless it is a row of units.
    naming = [index for index in fitting if _names_time(above[index], body)]
    naming = [index for index in naming if index >= naming[-1] - 1 or not _is_wordy(above[naming[-1]], body)]

    def rank(index: int) -> tuple[object, ...]:
        row = above[index]
        is_complete = sum(map(bool, row[1:])) + 1 >= len(body.kinds)
        first = index if is_remark(index) else -index
        # A source or a unit is the same for all columns.
        is_varied = 2 * len(set(row) - {""}) + (not row[0]) > sum(map(bool, row))
        # Export details may be a table of their own: names, one row of values, and then the real header.
        is_details = index + 2 in fitting and _is_wordy(above[index + 2], body) and index + 2 == max(above)
        place = index > section and not (is_details and "number" in map(kind_of, head[index + 1]))
        return not is_remark(index), is_varied, place, is_complete, index in naming, _is_wordy(row, body), first

    best = max(fitting, key=rank)
    if not above[best][0] and best + 1 in fitting and _repeats(above[best]) and above[best + 1][0]:
        best += 1  # the names of groups come first
    chosen = _with_group_names(best, above, body) if _repeats(above[best]) else [best]
    last = max(above)
    names_index = last > best + 1 and _TIME_NAME.match(above[last][0]) and not any(above[last][1:])
    return [*chosen, last] if names_index else chosen


def _with_group_names(best: int, above: dict[int, list[str]], body: Body) -> list[int]:
    """The fewest rows around `best` that together give each column a name of its own."""
    useful = [
        i for i, row in above.items() if len(set(row) - {""}) > 1 and (not body.spaced or len(row) == body.width)
    ]
    for count in (2, 3, 4):
        for first in range(best - count + 1, best + 1):
            run = range(first, first + count)
            rows = [index for index in run if index == best or index in useful]
            if all(index in above for index in run) and not _repeats(_join([above[index] for index in rows])):
                return rows
    return [best]


def _names_time(row: Row, body: Body) -> bool:
    if body.key is None:
        return _names_dates(row, body) and not _repeats(row)
    has_name = body.key < len(row) and _TIME_NAME.match(row[body.key])
    return bool(has_name) and list(map(kind_of, row)).count("date") != 1


def _repeats(names: Row) -> bool:
    filled = list(filter(None, names))
    return len(set(filled)) < len(filled)


def _join(rows: list[list[str]]) -> list[str]:
    """Names that repeat or are missing take the cells of the other rows. A merged cell stands in its first column."""
    if len(rows) == 1:
        return rows[0]
    if not any(rows[-1][1:]):  # pandas writes the name of the index in a row of its own
        return [rows[-1][0], *_join(rows[:-1])[1:]]
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    main = max(rows, key=lambda row: sum(map(bool, row)))
    counts = Counter(main)
    for row in rows:
        if row is not main and all(row[c] or not row[c - 1] or counts[main[c]] > 1 for c in range(1, width)):
            for column in range(1, width):
                row[column] = row[column] or row[column - 1]
    return [
        name if name and counts[name] == 1 else " ".join(filter(None, cells))
        for name, cells in zip(main, zip(*rows, strict=True), strict=True)
    ]


def _units(above: dict[int, list[str]], chosen: list[int], body: Body) -> list[str]:
    """From a row that is labelled as units, or else from the row right below the header."""
    others = {i: row for i, row in above.items() if i not in chosen and i > chosen[0] - 3 and len(row) > 1}
    row = next((row for row in others.values() if any(map(_UNIT_LABEL.fullmatch, row[:2]))), None)
    if row is None:
        below = others.get(chosen[-1] + 1, []) if max(above) <= chosen[-1] + 2 else []
        if body.spaced and len(below) != body.width:  # nothing shows which columns have no unit
            return []
        row = [cell if kind_of(cell) == "word" and not re.fullmatch(r"\d+[a-z]", cell) else "" for cell in below]
    return [
        cell.strip("()[] ") if body.kinds.get(column) == "number" and cell.strip("-=_") else ""
        for column, cell in enumerate(row)
    ]
