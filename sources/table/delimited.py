"""CSV and its relatives: finds the separator, and cuts the file into blocks of rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from typing import IO

from tsllm.schemas.errors import UserError
from tsllm.sources.table import limits
from tsllm.sources.table.dates import looks_like_date
from tsllm.sources.table.header import HEAD_ROWS, Body, Header, find_body, find_header
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.questions import Question, Remedy
from tsllm.sources.table.rows import BrokenRow, RowReader, ruled_out, with_last, without_rows
from tsllm.sources.table.sheet import Sheet

_LONGEST_QUOTE = 1 << 20  # past this, a quote that is still open is taken for an inch mark
_PLAIN_ROWS, _PLAIN_BYTES = 12, 1 << 12  # where so many dated rows follow the first line, that line is the header
_NUMBER_CELL = re.compile(rb"(?<=[,;\t])-?[0-9]+(?:\.[0-9]+)?(?=[,;\t\r\n])")
_SAME_DIGITS = bytes.maketrans(b"023456789", b"111111111")
_TOUCHING = re.compile(r"(?:(?<=\.\d)|(?<=\.\d\d))(?=-\d+\.\d+(?:[- ]|$))")  # as in 24.1-0.3
_QUOTED_CELLS = re.compile(r' *+(?:(?:(?:"[^"]*+")++|[^" ]++)(?: ++|$))++')
_GROUPED_NUMBER = re.compile(r"\W*\d{1,3}( \d{3})+([.,]\d*)?\W*")


def delimited_rows(
    text: str | Iterable[str], separator: str, first_line: int = 1, *, lenient: bool = False
) -> Iterator[list[str]]:
    """Yields the rows of a whole text, or of lines with their ends.

    A quote out of place is an error, as an open one would swallow the rows after it. With `lenient`, a line that is
    wrong by itself is given as a `BrokenRow` instead, since it may be a title or a note.
    """
    lines: Iterable[str] = io.StringIO(text, "") if isinstance(text, str) else text
    if separator == " ":
        lines = _spaced_lines(lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    finished = 0
    while True:
        try:
            while (row := _next_row(reader)) is not None:
                finished = reader.line_num
                if row == ["#"] or (
                    separator == " " and row[:1] in (["#"], ["%"], [";"])
                ):  # a comment's mark is no cell
                    row[:2] = [f"{row[0]} {''.join(row[1:2])}"]
                yield row
            return
        except csv.Error as error:
            message = f"line {finished + first_line}: a quote is not closed, or text follows it ({error})."
            if not lenient or reader.line_num > finished + 1 or "expected after" not in str(error):
                ending = [Remedy({"skip_rows": [f"{finished + first_line}-"]}, "if the table ends here")] * lenient
                raise Question(f"{message} The file may be cut short.", ending, finished + first_line) from error
            finished = reader.line_num
            yield BrokenRow([message])


def _spaced_lines(lines: Iterable[str]) -> Iterator[str]:
    """Where columns have fixed widths, numbers may touch, and the place of the others shows which one is missing."""
    full, width = "", 0
    for line in (line.replace("\t", " ").rstrip() for line in lines):
        cells = _TOUCHING.sub(" ", line).split()
        if 1 < len(cells) < width and "  " in full.strip() and cells[0][0].isdigit():
            own, ends = ({cell.end(): cell[0] for cell in re.finditer(r"\S+", text)} for text in (line, full))
            if own.keys() <= ends.keys() and min(own) == min(ends) and len(ends) == width:
                yield " ".join(own.get(end, '""') for end in ends)
                continue
        full, width = line, len(cells)
        has_quotes = '"' in line and _QUOTED_CELLS.fullmatch(line)  # other quotes are inch marks, or part of a note
        yield line.strip() if has_quotes else " ".join(cells).replace('"', "")


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    """The limit on a cell's length belongs to the whole interpreter, so it is raised only while a row is read."""
    before = csv.field_size_limit(limits.MAX_LINE_CHARACTERS)
    try:
        return next(reader, None)
    finally:
        csv.field_size_limit(before)


def first_rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """The start of a file may end inside quotes, and the separator may be the wrong one."""
    with suppress(UserError):
        yield from delimited_rows(lines, separator, lenient=True)


def sniff_separator(text: str) -> str:
    return _split_head(list(islice(io.StringIO(text, ""), HEAD_ROWS)), None, [])[0]


def _split_head(lines: list[str], separator: str | None, skipped: list[range]) -> tuple[str, list[list[str]], Body]:
    """The separator under which the lines look most like a table, their rows, and the kind of the data rows."""

    def split(separator: str) -> tuple[str, list[list[str]], Body]:
        rows = list(first_rows(lines, separator))
        return separator, rows, replace(find_body(without_rows(rows, skipped)), spaced=separator == " ")

    if separator:
        return split(separator)
    text = "".join(lines)
    tables = [table for mark in "\t;|," if mark in text and (table := split(mark))[2].width > 1]
    if " " in text and not any(body.weight > len(body.sample) / 2 and body.sample[1:] for _, _, body in tables):
        body = (spaced := split(" "))[2]
        cells = [" ".join(row) for row in body.sample]
        are_single_cells = all(looks_like_date(cell) or _GROUPED_NUMBER.fullmatch(cell) for cell in cells)
        if sum(kind != "word" for kind in body.kinds.values()) > 1 and not are_single_cells:
            tables.append(spaced)
    return max(tables, key=lambda table: table[2].weight) if tables else split(",")


def line_blocks(file: IO[bytes], quoted: bool) -> Iterator[bytes]:
    """Blocks of whole lines. With `quoted`, a block does not end inside quotes."""
    size = 0
    while data := file.read(limits.BLOCK_BYTES):
        data += _line(file)
        if quoted and b'"' in data and data.count(b'"') % 2:
            rest = bytearray()
            while len(rest) < _LONGEST_QUOTE and (line := _line(file)):
                rest += line
                if line.count(b'"') % 2:
                    break
            data += rest
        limits.check_bytes(size := size + len(data), limits.MAX_FILE_BYTES)
        yield data


def _line(file: IO[bytes]) -> bytes:
    line = file.readline(limits.MAX_LINE_CHARACTERS + 1)
    limits.check_line(len(line))
    return line


def decode(data: bytes) -> str:
    """Each of several files that were joined may begin with a byte order mark."""
    return data.decode().replace("\ufeff", "")


def delimited_sheets(file: IO[bytes], options: TableOptions, position: tuple[int, int] | None) -> Iterator[Sheet]:
    blocks = line_blocks(file, quoted=True)
    data = next(blocks)
    reader, offset, number, above = _read_top(data, options)
    if position:
        file.seek(position[0])
        blocks, (offset, number) = line_blocks(file, quoted=True), position
    else:
        blocks = chain([data[offset:] if offset else data], blocks)
    for data, is_last in with_last(filter(None, blocks)):
        start, offset = (offset, number), offset + len(data)
        if len(reader.header.names) == 1:  # a line of spaces is an empty line, and no empty cell
            data = re.sub(rb"(?m)^ +(?=\r?$)", b"", data)
        utf8 = data if data.isascii() else decode(data).encode()
        sheet = None if above and above in data else reader.plain_sheet(utf8, number, is_last)
        if sheet is None:
            rows = delimited_rows(utf8.decode(), str(reader.separator), number + 1, lenient=True)
            sheet, number = reader.sheet(enumerate(rows, number + 1), is_last), reader.last_row
        else:
            number += len(sheet.rows) + len(sheet.blank)
        sheet.position = start
        yield sheet
        if reader.is_finished:
            return


def _read_top(data: bytes, options: TableOptions) -> tuple[RowReader, int, int, bytes]:
    """A reader for the data, the bytes and the rows before it, and the last line above it that has cells."""
    skipped, top = ruled_out(options)
    raw = data[:_PLAIN_BYTES].splitlines(keepends=True)[:_PLAIN_ROWS]
    limits.check_line(len(raw[0]))
    forms = set(_NUMBER_CELL.sub(b"1", b"".join(raw[1:])).translate(_SAME_DIGITS).splitlines())
    if len(raw) == _PLAIN_ROWS and len(forms) == 1 and not skipped and (form := forms.pop()).startswith(b"1111-11-11"):
        separator, head, header = _plain_top(decode(raw[0] + (form + b"\n") * 3), options.separator)
        if header.first_data_row == 1 and header.rows and options.header_row is None:
            return RowReader(head, options, header.body, separator, header), len(raw[0]), 1, raw[0].rstrip()
    raw, count = data[: 1 << 18].splitlines(keepends=True), top + HEAD_ROWS
    raw = (raw if len(raw) > count or len(data) <= 1 << 18 else data.splitlines(keepends=True))[:count]
    limits.check_line(max(map(len, raw)))
    lines, given = list(io.StringIO(decode(b"".join(raw)), "")), options.separator
    if lines and (declared := re.fullmatch(r'"?sep=([^"\r\n])"?\s*', lines[0])):  # Excel's own hint
        given, lines[0] = given or declared[1], "\n"
    separator, head, body = _split_head(lines, given, skipped)
    reader, remaining = RowReader(head, options, body, separator), iter(lines)
    number = sum(1 for _ in islice(first_rows(remaining, separator), reader.header.first_data_row))
    above = [line.rstrip() for line in raw[: reader.header.first_data_row] if line.strip(b',;|\t\r\n "')]
    return reader, sum(map(len, raw[: len(lines) - len(list(remaining))])), number, b"".join(above[-1:])


@lru_cache(maxsize=64)
def _plain_top(text: str, separator: str | None) -> tuple[str, list[list[str]], Header]:
    """A header and rows of one form, whose digits are all 1. The files of a folder mostly have the same."""
    separator, head, body = _split_head(list(io.StringIO(text, "")), separator, [])
    return separator, head, find_header(head, None, body)
