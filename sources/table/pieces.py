"""Reads a table that is too large for memory in pieces, each of which holds whole series.

Where each series' rows stand together, a piece is a range of the file, which a worker reads without the rest.
Otherwise the file is read once, and its rows are sorted by id into buckets in a temporary file.
"""

import io
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.sources.table import limits
from tsllm.sources.table.files import concatenate
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TableSpec

_ROW = " row"


class Range(NamedTuple):
    """The start of a run of rows that holds whole series."""

    first_row: int
    position: tuple[int, int] | None  # of the block that holds the first row
    rows_before: int


class RangeFinder:
    """Watches a file's parsed blocks go by, and notes where one series ends and another begins."""

    def __init__(self, spec: TableSpec) -> None:
        self._spec, self._keys = spec, [np.empty(0, np.uint64)]
        self._ranges, self._last_cut = [Range(0, None, 0)], 0
        self._may_be_cut = bool(spec.ids or spec.by_rows)
        self.rows = self.cells = 0

    def add(self, block: Sheet) -> None:
        start = 0
        if self._spec.ids and self._may_be_cut and (block.continues or self.rows) and len(block.rows):
            keys = block.frame.select(self._spec.ids).hash_rows().to_numpy()
            before = self._keys[-1][-1:] if len(self._keys[-1]) else ~keys[:1]
            starts = np.flatnonzero((keys != np.concatenate([before, keys[:-1]])) | self._spec.by_rows)
            self._keys += [keys[starts]] * (len(starts) > 0)
            self._may_be_cut = len(np.unique(keys[starts])) == len(starts)
            start = int(starts[0]) if len(starts) else -1
        if self._may_be_cut and block.position and start >= 0 and self.cells - self._last_cut >= limits.PIECE_CELLS:
            self._ranges.append(Range(int(block.rows[start]), block.position, self.rows + start))
            self._last_cut = self.cells
        self.rows, self.cells = self.rows + len(block.rows), self.cells + _cells(block)
        limits.check_cells(self.cells)
        if not (self._spec.ids or self._spec.by_rows):
            limits.check_series_cells(max(self.rows, block.rows_in_file) * len(self._spec.used))

    def ranges(self) -> list[Range]:
        keys = np.concatenate(self._keys)
        return self._ranges if self._may_be_cut and len(np.unique(keys)) == len(keys) else self._ranges[:1]


def _cells(block: Sheet) -> int:
    return max(len(block.rows) * block.frame.width, int(block.frame.estimated_size()) // 16)


def checked(blocks: Iterable[Sheet]) -> Iterator[Sheet]:
    """Yields parsed blocks, and refuses those whose units differ."""
    units: dict[str, str] = {}
    for block in blocks:
        for name, unit in block.units.items():
            if units.setdefault(name, unit) != unit:
                raise UserError(f"column {name!r} is in {units[name]} at first, and in {unit} from {block.place(0)}.")
        if len(block.rows):
            yield block


def whole_series(blocks: Iterable[Sheet], spec: TableSpec, cells: int) -> Iterator[Sheet]:
    """The rows of parsed blocks, which hold about `cells` cells, in sheets that each have whole series."""
    count = cells // (2 * limits.PIECE_CELLS) + 1
    if spec.by_rows:
        yield from checked(blocks)
    elif not spec.ids or count == 1:
        yield from [concatenate(kept)] if (kept := list(checked(blocks))) else []
    else:
        yield from _through_buckets(checked(blocks), spec.ids, 2 * count)


def _through_buckets(blocks: Iterator[Sheet], ids: tuple[str, ...], count: int) -> Iterator[Sheet]:
    segments: list[list[tuple[int, int]]] = [[] for _ in range(count)]  # each bucket's positions and sizes
    units: dict[str, str] = {}
    rows: Counter[int] = Counter()
    with tempfile.TemporaryFile() as file:
        for block in blocks:
            units |= block.units
            buckets = block.frame.select(ids).hash_rows() % count
            frame = block.frame.hstack([pl.Series(_ROW, block.rows), buckets.alias(" bucket")])
            for (bucket,), part in frame.partition_by(" bucket", as_dict=True, include_key=False).items():
                segments[bucket].append((file.tell(), file.write(part.write_ipc(None).getvalue())))
                rows[bucket] += len(part)
                limits.check_series_cells((rows[bucket] - 2 * limits.PIECE_CELLS) * part.width)
        for bucket in filter(None, segments):
            parts = [pl.read_ipc(io.BytesIO(file.read(size))) for start, size in bucket if file.seek(start) >= 0]
            frame = pl.concat(parts, how="diagonal_relaxed")
            yield replace(block, frame=frame.drop(_ROW), rows=frame[_ROW].to_numpy(), units=units)
