"""Text formats with one series on each line, read in ranges of whole lines."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

import numpy as np
from upath import UPath

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.example import Floats
from tsllm.sources import base
from tsllm.sources.base import Chunk

MAX_LINE_BYTES = 256 << 20
_COMMENTS = (b"#", b"%")


class Line(NamedTuple):
    """A line of a file, with its place in it."""

    number: int  # in the file, from 1
    offset: int  # of its first byte
    text: bytes  # comments may be in any encoding, so nothing is decoded before it is needed


def numbered_lines(file: IO[bytes], first: int) -> Iterator[tuple[int, bytes]]:
    """Yields the numbered lines from the file's position on, with their line ends."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), first):
        if len(line) == MAX_LINE_BYTES:
            raise UserError(f"line {number} is longer than the limit of {MAX_LINE_BYTES >> 20} MiB.")
        yield number, line


def content_lines(file: IO[bytes], first: int = 1) -> Iterator[Line]:
    """Yields the lines from the file's position on, without empty ones and comments."""
    offset = file.tell()
    for number, raw in numbered_lines(file, first):
        text = raw.removeprefix(codecs.BOM_UTF8).strip()
        if b"\r@" in text or (b"\r" in text and not text.startswith(_COMMENTS)):
            raise UserError(f"line {number} has old Mac line ends (CR). Save the file with LF or CRLF.")
        if text and not text.startswith(_COMMENTS):
            yield Line(number, offset, text)
        offset += len(raw)


def read_header(lines: Iterator[Line], format_name: str) -> list[tuple[str, str]]:
    """Reads the `@tag value` lines up to `@data`, with the tags in lower case."""
    header: list[tuple[str, str]] = []
    for line in lines:
        if not line.text.startswith(b"@"):
            raise UserError(f"line {line.number}: not a {format_name} file: expected @data, not {excerpt(line.text)}.")
        tag, *value = line.text.decode(errors="replace").split(maxsplit=1)
        if tag.lower() == "@data":
            return header
        header.append((tag[1:].lower(), "".join(value)))
    raise UserError(f"the file is empty or cut short: a {format_name} file has an @data line.")


def cut_into_chunks(whole: Chunk, rows: Iterator[Line], inspect: Callable[[Line], None]) -> list[Chunk]:
    """Cuts the rows into chunks, and calls `inspect` on each row. A chunk records where its first row starts."""
    firsts: list[tuple[int, Line]] = []
    count = end = 0
    for count, line in enumerate(rows, 1):
        inspect(line)
        if not firsts or line.offset - firsts[-1][1].offset >= base.CHUNK_BYTES:
            firsts.append((count - 1, line._replace(text=b"")))
        end = line.offset + len(line.text)
    if not firsts:
        raise UserError("the file holds no series.")
    ends = [(row, line.offset) for row, line in firsts[1:]] + [(count, end)]
    return [
        replace(whole, start=row, stop=stop, size=until - line.offset, facts={"at": [line.offset, line.number]})
        for (row, line), (stop, until) in zip(firsts, ends, strict=True)
    ]


def rows_of(path: UPath, chunk: Chunk) -> Iterator[tuple[int, Line]]:
    """Yields the numbered rows of a chunk that `cut_into_chunks` made."""
    offset, number = chunk.facts["at"]
    with path.open("rb") as file:
        file.seek(offset)
        yield from zip(range(chunk.start, chunk.stop), content_lines(file, number), strict=False)


def parse_numbers(cells: list[bytes], line: Line) -> Floats:
    """Parses the cells of a line, in which `?` is a missing value."""
    try:
        return np.array([b"nan" if cell == b"?" else cell for cell in cells], dtype=np.float64)
    except ValueError:
        return np.array([_parse_number(cell, line) for cell in cells])


def _parse_number(cell: bytes, line: Line) -> float:
    try:
        return np.nan if cell.strip() == b"?" else float(cell)
    except ValueError:
        problem = f"{excerpt(cell)} is not a number" if cell.strip() else "a value is empty; the file may be cut short"
        raise UserError(f"line {line.number}: {problem}.") from None


def without_padding(channels: list[Floats]) -> list[Floats]:
    """Removes the NaN after the last value of every channel. Any other NaN is a gap."""
    last = max(int(np.flatnonzero(~np.isnan(values)).max(initial=0)) for values in channels)
    return [values[: last + 1] for values in channels]
