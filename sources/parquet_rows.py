"""Ranges of rows of a Parquet file, read in small batches however large its row groups are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from tsllm.schemas.errors import UserError, suggest
from tsllm.sources import base

_BATCH_ROWS = 1024
_MOST_RANGES = 8  # of one row group, since each is decoded from the group's start


@contextmanager
def _opened(path: UPath, columns: Sequence[str]) -> Iterator[pq.ParquetFile]:
    try:
        # Without these two options a whole column of a row group is loaded at once.
        with path.open("rb") as raw, pq.ParquetFile(raw, buffer_size=1 << 20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            if absent := [column for column in columns if column not in names]:
                raise UserError(f"there is no column {absent[0]!r}. {suggest(absent[0], names)}")
            yield file
    except (pa.ArrowException, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise UserError(f"the file is cut short, or is not Parquet ({str(error).splitlines()[0]})") from error


def row_ranges(path: UPath, column: str) -> list[tuple[int, int, int]]:
    """Cuts a file into ranges of a first row, an end and a rough size in bytes. It reads only the footer."""
    ranges: list[tuple[int, int, int]] = []
    first = 0
    with _opened(path, [column]) as file:
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            rows, size = group.num_rows, group.total_byte_size
            count = min(max(size // base.CHUNK_BYTES, 1), _MOST_RANGES, rows)
            for index in range(count):
                start, stop = first + rows * index // count, first + rows * (index + 1) // count
                if count == 1 and ranges and ranges[-1][2] + size <= base.CHUNK_BYTES:
                    ranges[-1] = (ranges[-1][0], stop, ranges[-1][2] + size)
                else:
                    ranges.append((start, stop, size // count))
            first += rows
    if not ranges:
        raise UserError("the file holds no rows.")
    return ranges


def batches(
    path: UPath, columns: Sequence[str], start: int = 0, stop: int | None = None, batch_rows: int | None = None
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Yields the rows from `start` to `stop - 1` in batches, each with the number of its first row."""
    with _opened(path, columns) as file:
        stop = file.metadata.num_rows if stop is None else stop
        end = 0
        for group in range(file.num_row_groups):
            first, end = end, end + file.metadata.row_group(group).num_rows
            if end <= start:
                continue
            for batch in file.iter_batches(batch_rows or _BATCH_ROWS, [group], columns, use_threads=False):
                if first >= stop:
                    return
                if first + len(batch) > start:
                    yield max(first, start), batch[max(start - first, 0) : stop - first]
                first += len(batch)
