"""Cuts a table that is too large for memory into pieces, each of which holds whole series.

The rows of a series can lie anywhere in the file, so one pass sorts them by id into buckets in a temporary file.
"""

import tempfile
import threading
import weakref
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa

from tsllm.schemas.errors import UserError
from tsllm.sources.table import limits
from tsllm.sources.table.columns import assign_columns
from tsllm.sources.table.numbers import NumberReader, holds_lists
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.records import Reader
from tsllm.sources.table.sheet import Rows, Sheet

_BUCKETS = 512
_ROW = " row"  # holds the row numbers; the names in a sheet are trimmed, so none is this


class Pieces:
    """The first block of rows decides the columns' roles. A table of one block is one piece, and stays in memory."""

    def __init__(self, blocks: Iterator[Sheet], options: TableOptions) -> None:
        self._options = options
        first = next(blocks)
        numbers = NumberReader(first, options.decimal, options.missing)
        self.columns = assign_columns(first, numbers, options)
        self.dropped: Counter[str] = Counter()
        self._whole = None if first.continues else (first, numbers)
        self._pieces: list[list[int]] = [[]]  # the buckets of each
        if self._whole:
            self.dropped.update(first.dropped)
            return
        if not (self.columns.ids or self.columns.by_rows):
            limits.check_series_cells(first.rows_in_file * len(self.columns.used))
        self._template = replace(first, frame=first.frame.clear(), units={}, dropped=Counter(), continues=False)
        self._numeric = {c for c in self.columns.values if not holds_lists(first.frame[c])}
        covariates = {*self.columns.covariates, *self.columns.past_covariates} - {*self.columns.categorical}
        self._numeric |= set(filter(numbers.is_numeric, covariates))
        self._decimal = options.decimal or numbers.common_mark
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._file.close)
        self._segments: dict[int, array[int]] = defaultdict(lambda: array("q"))  # position, size, position, ...
        self._rows: Counter[int] = Counter()
        self._spill(chain([first], blocks))

    def __len__(self) -> int:
        return len(self._pieces)

    def reader(self, piece: int) -> Reader:
        if self._whole:
            sheet, numbers = self._whole
            return Reader(replace(sheet, dropped=Counter()), self._options, self.columns, numbers)
        frame = pl.DataFrame(pa.Table.from_batches(self._batches(piece)))
        sheet = replace(self._template, frame=frame.drop(_ROW), rows=frame[_ROW].to_numpy(), dropped=Counter())
        before = sum(self._rows[bucket] for buckets in self._pieces[:piece] for bucket in buckets)
        return Reader(sheet, self._options, self.columns, rows_before=before)

    def _spill(self, blocks: Iterator[Sheet]) -> None:
        blanks = []
        for number, block in enumerate(blocks):
            frame = self._compact(block)
            self._write(frame, np.full(len(frame), number) if self.columns.by_rows else self._buckets(block))
            limits.check_cells(self._rows.total() * (frame.width - 1))
            limits.check_series_cells(max(self._rows.values()) * (frame.width - 1))
            self.dropped.update(block.dropped)
            blanks.append(block.blank)
        self._template.blank = np.concatenate(blanks)
        weight = 0
        for bucket in sorted(self._segments):
            if weight >= limits.BLOCK_BYTES:
                self._pieces.append([])
                weight = 0
            self._pieces[-1].append(bucket)
            weight += sum(self._segments[bucket][1::2]) + self._rows[bucket] * len(self._schema) * limits.CELL_BYTES

    def _compact(self, block: Sheet) -> pl.DataFrame:
        """Only the columns that have a role, with numbers in place of their text."""
        known = self._template.frame.schema
        if new := [name for name in block.frame.columns if name not in known]:
            raise UserError(f"column {new[0]!r} is not there before row {block.rows[0]}. Name it in the first row.")
        block.frame = pl.concat([self._template.frame, block.frame], how="diagonal")
        numbers = NumberReader(block, self._decimal, self._options.missing)
        for steps in self.columns.steps.values():
            numbers.unit(*steps)  # which refuses a mix
        columns = {_ROW: pl.Series(block.rows)}
        for name in self.columns.used:
            columns[name] = pl.Series(numbers.read(name)) if name in self._numeric else block.frame[name]
            unit = numbers.unit(name) if name in self._numeric else None
            if unit and unit != self._template.units.setdefault(name, unit):
                raise UserError(f"column {name!r} is in {self._template.units[name]} at first, and later in {unit}.")
        return pl.DataFrame(columns)

    def _buckets(self, block: Sheet) -> Rows:
        """A hash that no version of a library changes, since a build remembers which pieces there are."""
        buckets = np.zeros(len(block.rows), dtype=np.int64)
        for name in self.columns.ids:
            ids = block.strings(name).fill_null("")
            hashes = {text: zlib.crc32(text.encode()) for text in ids.unique()}
            buckets = (31 * buckets + ids.replace_strict(hashes, return_dtype=pl.Int64).to_numpy()) % _BUCKETS
        return buckets

    def _write(self, frame: pl.DataFrame, buckets: Rows) -> None:
        order = np.argsort(buckets, kind="stable")
        batch = frame[order].to_arrow().combine_chunks().to_batches()[0]
        self._schema = batch.schema
        found, starts, counts = np.unique(buckets[order], return_index=True, return_counts=True)
        for bucket, start, count in zip(found.tolist(), starts.tolist(), counts.tolist(), strict=True):
            position = self._file.tell()
            self._segments[bucket].extend((position, self._file.write(batch.slice(start, count).serialize())))
            self._rows[bucket] += count

    def _batches(self, piece: int) -> list[pa.RecordBatch]:
        batches = []
        with self._lock:
            for bucket in self._pieces[piece]:
                segments = self._segments[bucket]
                for position, size in zip(segments[::2], segments[1::2], strict=True):
                    self._file.seek(position)
                    batches.append(pa.ipc.read_record_batch(pa.py_buffer(self._file.read(size)), self._schema))
        return batches
