"""Turns the rows below a header into sheets, and leaves out those that are no data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.sources.table import limits
from tsllm.sources.table.cells import TOTAL, kind_of
from tsllm.sources.table.dates import MONTH_NAME
from tsllm.sources.table.header import COMMENT, HEAD_ROWS, Body, Header, Row, find_body, find_header, possible_names
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.questions import SKIP_BAD_ROWS, NoData, Question, Remedy
from tsllm.sources.table.sheet import BAD_ROWS, Sheet, make_sheet

Numbered = tuple[int, list[str]]
_ROW_COUNT = r"(?i)\(?\d+ (rows?|lines?|records?)\b.*"  # as reports and database clients end
_DATE_WITH_COMMA = rf"{MONTH_NAME}\.? \d[^,]{{0,12}},(19|20)\d\d\b"  # `Jan 5, 2024` without its quotes
_LEAST_TABLE_ROWS = 3
_SMALL_BLOCK = 1 << 15  # Python splits so few bytes before polars has begun


class BrokenRow(list[str]):
    """A placeholder for a line whose quotes are out of place. Its one cell holds the error message."""


def without_rows(head: Sequence[Row], skipped: list[range]) -> Sequence[Row]:
    """The skipped rows become empty, so that the others keep their numbers."""
    return [[] if any(n in rows for rows in skipped) else row for n, row in enumerate(head, 1)] if skipped else head


def ruled_out(options: TableOptions) -> tuple[list[range], int]:
    """The rows that the options rule out as data, and how many of those stand at the top."""
    top = max([0, *(options.header_row or ())])
    for rows in sorted(options.skipped, key=lambda rows: rows.start):
        top = max(top, rows.stop - 1) if rows.start <= top + 1 else top
    return options.skipped + [range(1, top + 1)] * (top > 0), min(top, limits.MAX_EMPTY_ROWS)


def sheets_from_rows(rows: Iterator[list[str]], options: TableOptions) -> Iterator[Sheet]:
    skipped, top = ruled_out(options)
    head = list(islice(rows, top + HEAD_ROWS))
    reader = RowReader(head, options, find_body(without_rows(head, skipped)), None)
    body = islice(enumerate(chain(head, rows), 1), reader.header.first_data_row, None)
    size = max(limits.BLOCK_CELLS // len(reader.header.names), 1)
    for block, is_last in with_last(iter(lambda: list(islice(body, size)), [])):
        yield reader.sheet(block, is_last)


def with_last(items: Iterator[Any]) -> Iterator[tuple[Any, bool]]:
    if (item := next(items, None)) is not None:
        for following in items:
            yield item, False
            item = following
        yield item, True


class RowReader:
    """Turns the rows below a header into sheets, without the rows that are no data."""

    def __init__(
        self,
        head: Sequence[Row],
        options: TableOptions,
        body: Body,
        separator: str | None,
        header: Header | None = None,
    ) -> None:
        if not any("".join(row).strip() for row in head):
            if len(head) < HEAD_ROWS:
                raise NoData("the file is empty.")
            raise UserError(f"the file is empty in its first {HEAD_ROWS} rows, where the table must begin.")
        limits.check_columns(max(map(len, head)))
        visible = head if options.header_row else without_rows(head, options.skipped)
        self.header = header or find_header(visible, options.header_row, body, ruled_out(options)[1])
        if options.columns:
            unnamed = [""] * (max(body.width, len(self.header.names)) - len(options.columns))
            self.header = replace(self.header, names=[*options.columns, *unnamed])
        self.last_row, self.is_finished, self._described = 0, False, self.header.described
        self.separator, self._options, self._skipped, self._empty_rows = separator, options, options.skipped, 0
        rows, start = self.header.rows, self.header.first_data_row
        skipped = [f"1-{start}"] * (start > max(rows, default=0))
        skipped += [text for text, span in zip(options.skip_rows, self._skipped, strict=True) if span.stop > start + 1]
        self.found: dict[str, Any] = {"header_row": tuple(rows or [0]), "skip_rows": tuple(skipped)}
        self.found = {key: value for key, value in (self.found | {"separator": separator}).items() if value}
        if options.header_row is None:
            self._check_start(visible[: min(rows, default=start + 1) - 1])
            if not (rows or body.spaced or options.columns) and (numbers := possible_names(visible[:start], body)):
                remedies = [Remedy({"header_row": number}, "if so") for number in numbers]
                remedies += [Remedy({"header_row": 0}, "to number the columns")]
                raise Question(f"row {numbers[0]} may name the columns, but does not quite fit them.", remedies)

    def _check_start(self, above: Sequence[Row]) -> None:
        """Rows above the header are passed over, unless several look just like the data."""
        body = self.header.body
        alike = [number for number, row in enumerate(above, 1) if body.is_typical(row) and len(row) == body.width]
        if len(alike) >= (_LEAST_TABLE_ROWS if body.key is not None else 4 * _LEAST_TABLE_ROWS):
            raise _two_tables(len(above) + 1, alike[-1] + 1)

    def plain_sheet(self, data: bytes, before: int, is_last: bool) -> Sheet | None:
        """The usual block has one full row on each line, and polars can read it. None for any other block."""
        mark, width = self.separator or " ", len(self.header.names)
        count = _count(data, b"\n") + (not data.endswith(b"\n"))
        if mark == " " or not mark.isascii() or _count(data, mark.encode()) != count * (width - 1):
            return None
        if any(rows.start <= before + count and rows.stop > before + 1 for rows in self._skipped):
            return None
        if b"\r" in data and data.count(b"\r") != data.count(b"\r\n"):
            return None
        if width > 1 and b"\n" + mark.encode() * (width - 1) in data:  # another table may follow an empty row
            return None
        has_quotes = b'"' in data
        if (b"#" in data and b"\n#" in data) or (has_quotes and (b' "' in data or data.count(b'"') % 2)):
            return None
        columns = _split_columns(data, mark, width)
        if not columns or len(columns[0]) != count or (width == 1 and columns[0].null_count()):
            return None
        last = None if has_quotes else data[data.rfind(b"\n", 0, -1) + 1 :].decode().rstrip("\r\n").split(mark)
        if is_last and not self.header.body.fits(last or [cells[-1] or "" for cells in columns]):
            return None
        is_tidy = data.isascii() and not has_quotes and b" " not in data and b"\0" not in data
        numbers = np.arange(before + 1, before + count + 1)
        sheet = make_sheet(columns, self.header.names, numbers, self.header.units, is_tidy=is_tidy)
        sheet.decimal = "." if mark == "," and not has_quotes else None
        return self._finish(sheet)

    def sheet(self, numbered: Iterable[Numbered], is_last: bool) -> Sheet:
        dropped: Counter[str] = Counter()
        rows = list(self._data_rows(numbered, dropped))
        if not (self._options.bad_rows == "skip" and self._options.header_row):  # else such titles are bad rows
            self._check_one_table(rows)
        if notes := self._notes(rows) if is_last or self.is_finished else 0:
            dropped["notes below the table"] = sum(any(row) for _, row in rows[-notes:])
            del rows[-notes:]
        rows = list(self._even_rows(self._with_gaps(rows), dropped))
        cells = list(zip(*(row for _, row in rows), strict=True)) or [()] * len(self.header.names)
        columns = [pl.Series(column, dtype=pl.String) for column in cells]
        sheet = make_sheet(columns, self.header.names, [number for number, _ in rows], self.header.units)
        sheet.dropped = +dropped
        return self._finish(sheet)

    def _finish(self, sheet: Sheet) -> Sheet:
        self._empty_rows += len(sheet.blank) + sheet.dropped.total()
        limits.check_empty_rows(self._empty_rows)
        sheet.blank = sheet.blank[:0] if self._options.blank_rows == "skip" else sheet.blank
        sheet.separator, sheet.found = self.separator, self.found
        if self._described:
            sheet.dropped["rows that describe the columns"], self._described = self._described, 0
        return sheet

    def _data_rows(self, rows: Iterable[Numbered], dropped: Counter[str]) -> Iterator[Numbered]:
        width, after_blank = len(self.header.names), False
        for self.last_row, row in rows:
            if self._skipped and (skipped := next((r for r in self._skipped if self.last_row in r), None)):
                if skipped.stop > limits.MAX_FILE_CELLS:
                    self.is_finished = True
                    return
            elif not "".join(row).strip() and row != [""] * width:
                self._empty_rows += 1
                limits.check_empty_rows(self._empty_rows)
                if not after_blank or width == 1 or self._options.blank_rows:
                    yield self.last_row, []
                after_blank = True
            elif tuple(row) in self.header.above:
                dropped["repeated headers"] += 1
            elif len(row) > width and re.match(TOTAL, row[-1]):
                dropped["rows of totals"] += 1
            elif COMMENT.match(row[0]) and (len(row) != width or not self.header.body.agreement(row)[0]):
                dropped["comments"] += row[0] != "```"
            else:
                after_blank = False
                yield self.last_row, row

    def _check_one_table(self, rows: list[Numbered]) -> None:
        """After an empty row, a title or a header with rows of numbers below it begins another table."""
        body = self.header.body
        for index in (i for i in range(1, len(rows)) if not any(rows[i - 1][1]) and any(rows[i][1])):
            number, row = rows[index]
            if not body.fits(row) and (body.agreement(row)[1] or sum(map(bool, row)) == 1 < body.width):
                following = [row for _, row in rows[index + 1 : index + 40] if any(row)][:20]
                if sum(_holds_data(row, body) for row in following) >= _LEAST_TABLE_ROWS:
                    raise _two_tables(number, number)

    def _notes(self, rows: list[Numbered]) -> int:
        """How many of the last rows are notes: none of them is data, and the first is no broken row of data."""
        body, notes = self.header.body, 0
        if body.width == 1 or set(body.kinds.values()) <= {"word"}:
            return 0
        for count, (_, row) in enumerate(reversed(rows), 1):
            is_data = body.fits(row) and (body.key is None or kind_of(row[body.key]) != "word")
            # A short row may be a note such as `1,2020`, or a lone number above the notes.
            if is_data and (len(row) >= body.width or (body.key is not None and (len(row) > 1 or not notes))):
                break
            is_count = len(row) < body.width and re.fullmatch(_ROW_COUNT, "".join(row[-1:]))
            leads_notes = notes == count - 1 > 0 and 2 * len(row) < body.width and not body.agreement(row)[0]
            if not any(row) or is_count or leads_notes or _is_remark(row, body):
                notes = count
        return notes

    def _with_gaps(self, rows: list[Numbered]) -> list[Numbered]:
        """A spreadsheet saves an empty cell of its only column as an empty line. So do people who space lines out."""
        width, given = len(self.header.names), self._options.blank_rows
        last = next((number for number, row in reversed(rows) if row), 0)
        empty = [number for number, row in rows if not row and number < last]
        if not given and width == 1 and empty and len(set(np.diff(empty))) < 2:
            remedies = [Remedy({"blank_rows": "gaps"}, "if so"), Remedy({"blank_rows": "skip"}, "if not")]
            raise Question(f"row {empty[0]} is empty, and may be a missing value.", remedies, empty[0])
        return [(number, row or [""] * width) for number, row in rows] if given or width == 1 else rows

    def _even_rows(self, rows: list[Numbered], dropped: Counter[str]) -> Iterator[Numbered]:
        names, width = self.header.names, len(self.header.names)
        # Rows may leave out last columns that have no name. Some programs leave out all empty cells at a row's end,
        # which shows in full rows beside several short ones. Between spaces, a cell could be missing anywhere.
        least, body = max((i + 1 for i, name in enumerate(names) if name), default=width), self.header.body
        short = [row for _, row in rows if 1 < len(row) < least]
        full = [row for _, row in rows if len(row) >= least]
        is_usual = len(short) >= _LEAST_TABLE_ROWS and all(map(body.fits, short[:100]))
        if is_usual and full and (not body.spaced or not any(any(row[body.width :]) for row in full)):
            least = min(body.width, least) if body.spaced else min(map(len, short))
        least = min(least, 2) if self._options.bad_rows == "pad" else least
        first_typical = next((number for number, row in rows if len(row) == body.width and body.is_typical(row)), 0)
        for number, row in rows:
            if isinstance(row, BrokenRow):
                self._leave_out(Question(row[0], [SKIP_BAD_ROWS], number), dropped)
            elif len(row) == width:
                yield number, row
            elif len(row) == width + 1 and self.separator == "," and re.match(_DATE_WITH_COMMA, ",".join(row[:2])):
                yield number, [", ".join(row[:2]), *row[2:]]
            elif len(row) >= least and not "".join(row[width:]).strip():
                yield number, (row + [""] * width)[:width]
            elif self._ends_with_remark(row, width):
                dropped["remarks after the last column"] += 1
                yield number, row[:width]
            elif len(row) == 1 and _has_only_its_time(row, self.header.body):
                yield number, row + [""] * (width - 1)
            elif row:
                self._leave_out(self._uneven(number, row, first_typical), dropped)

    def _leave_out(self, fault: Question, dropped: Counter[str]) -> None:
        if self._options.bad_rows != "skip" or SKIP_BAD_ROWS not in fault.remedies:
            raise fault
        dropped[BAD_ROWS] += 1

    def _ends_with_remark(self, row: Row, width: int) -> bool:
        """Such as `Provisional`. Beside a column of words it may be the rest of a text that lacks its quotes."""
        body, remark = self.header.body, "".join(row[width:])
        is_whole = len(row) > width and body.kinds.get(width - 1) == "number" and not body.agreement(row)[1]
        is_word = kind_of(remark) == "word" and not re.search(r"\d", remark)
        return is_whole and is_word and "word" not in body.kinds.values()

    def _uneven(self, number: int, row: Row, first_typical: int) -> Question:
        body, width = self.header.body, len(self.header.names)
        problem = f"row {number} has {len(row)} cell{'s' * (len(row) > 1)}, but the header has {width}."
        is_short = 1 < len(row) < width and body.fits(row)
        padding = [Remedy({"bad_rows": "pad"}, "if the last cells are gaps")] if is_short else []
        if len(row) == body.width:
            named = Remedy({"header_row": self.header.rows}, "if it names the first columns")
            return Question(problem, [*padding, Remedy({"header_row": 0}, "to number the columns"), named], number)
        if number < first_typical <= HEAD_ROWS:
            limit = Remedy({"skip_rows": [f"1-{first_typical - 1}"]}, "if the table begins below, without a header")
        else:
            limit = Remedy({"skip_rows": [f"{number}-"]}, "if the table ends here")
        cause = "The file may be cut short." if len(row) < body.width else "A value may need quotes."
        is_stray = body.fits(row) or 0 <= number - first_typical < _LEAST_TABLE_ROWS
        remedies = [SKIP_BAD_ROWS, *padding] if is_stray else [limit, SKIP_BAD_ROWS]
        return Question(f"{problem} {cause}", remedies, number)


def _is_remark(row: Row, body: Body) -> bool:
    """Whether a row below the data begins with words that are no part of it."""
    first = "" if isinstance(row, BrokenRow) else next(filter(None, row), "")
    first = " ".join(row) if body.spaced and first else first
    if kind_of(first) != "word" or body.fits(row):
        return False
    if row[0] and body.kinds.get(0, "word") != "word" and "number" in body.kinds.values():
        return not re.match(r"\W*\d", first) and not re.match(TOTAL, first)  # where a time or a number should be
    # Where rows begin with names, one without values is an empty series, unless it reads like a sentence.
    may_be_name = len(row) == body.width and body.key is None and body.kinds.get(0) == "word"
    is_phrase = re.search(r": |\w \w+ .*\.$" if may_be_name else r"[^\W\d][ :]|^[_=]{3}", first)
    return bool(is_phrase) and not body.agreement(row)[0]


def _has_only_its_time(row: Row, body: Body) -> bool:
    """A time that is as long as the others was not cut short."""
    return body.key == 0 and kind_of(row[0]) == "date" and len(row[0].strip()) >= len(body.sample[-1][0].strip())


def _holds_data(row: Row, body: Body) -> bool:
    """Below a table with times, numbers without a time only sum it up."""
    cells = [cell for cell in row if kind_of(cell) != "empty"]
    kinds = list(map(kind_of, cells))
    has_time = body.key is None or "date" in kinds or "clock" in kinds or kinds[:1] == ["number"]
    return len(kinds) > 1 and "number" in kinds and 2 * kinds.count("word") < len(kinds) and has_time


def _two_tables(number: int, end: int) -> Question:
    """The second begins at row `number`, and the first has ended before row `end`."""
    first = Remedy({"skip_rows": [f"{end}-"]}, "for the rows above it")
    second = Remedy({"skip_rows": [f"1-{end - 1}"]}, "for the rest")
    return Question(f"row {number} begins another table.", [first, second], number)


def _count(data: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == byte[0]))


def _split_columns(data: bytes, separator: str, width: int) -> list[pl.Series] | None:
    """None if a row has too many cells, or a quote is out of place."""
    try:
        if len(data) > _SMALL_BLOCK or b'"' in data:
            schema = {str(column): pl.String for column in range(width)}
            return pl.read_csv(data, has_header=False, separator=separator, schema=schema).get_columns()
    except pl.exceptions.PolarsError:
        return None
    # Each line's end becomes a cell of its own, so rows of another width show as misplaced ends.
    cells = (
        (data.decode().replace("\r", "").removesuffix("\n") + "\n")
        .replace("\n", f"{separator}\n{separator}")
        .split(separator)
    )
    if cells[width :: width + 1].count("\n") * (width + 1) != len(cells) - 1:
        return None
    columns = (cells[column : -1 : width + 1] for column in range(width))
    return [pl.Series([c or None for c in own] if "" in own else own, dtype=pl.String) for own in columns]
