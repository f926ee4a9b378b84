"""Arrow IPC streams, as `datasets.save_to_disk` writes them, of which only the bytes that are needed are read.

One record batch can hold gigabytes. Its header says where each buffer lies, so the batch is laid over blank memory,
and a column's rows are then filled in from the file.
"""

import io
import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats

_MARKER = b"\xff\xff\xff\xff"
_END_OF_STREAM = _MARKER + b"\0\0\0\0"
_READ_AHEAD = 1 << 15  # in a bucket, one request then brings a small batch's header and its names


class ArrowStream:
    """An open file of record batches."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file, self._size = file, size
        self._window, self._window_start = memoryview(b""), 0
        if not size:
            raise UserError("the file is empty.")
        start = bytes(self.read(0, min(64, size)))
        if start.startswith(b"version https://git-lfs"):
            raise UserError("this is a Git LFS pointer, not the data. Run `git lfs pull`.")
        if not start.startswith(_MARKER):
            raise UserError("not an Arrow stream as `datasets.save_to_disk` writes it.")
        if self.read(max(size - 8, 0), min(size, 8)) != _END_OF_STREAM:
            raise UserError("the Arrow file is cut short. Download it again.")
        self._first_batch = self.header_size(0)
        self.schema = pa.ipc.read_schema(pa.py_buffer(self.read(0, self._first_batch)))
        if "target" not in self.schema.names:
            raise UserError(f"expected a column `target`, and found: {', '.join(self.schema.names)}.")

    def prefetch(self, start: int, stop: int) -> None:
        """Fetches a range in one request, for the reads that follow."""
        self._window, self._window_start = self.read(start, stop - start), start

    def read(self, start: int, size: int) -> memoryview:
        if not 0 <= start <= start + size <= self._size:
            raise EOFError("it points past its own end")
        if 0 <= (offset := start - self._window_start) <= len(self._window) - size:
            return self._window[offset : offset + size]
        self._file.seek(start)
        return memoryview(self._file.read(size))

    def header_size(self, position: int) -> int:
        return 8 + int.from_bytes(self.read(position + 4, 4), "little")

    def batches(self, position: int | None = None) -> Iterator["LazyBatch"]:
        position = position or self._first_batch
        while position < self._size - len(_END_OF_STREAM):
            batch = LazyBatch(self, position, self._size - position)
            yield batch
            position = batch.stop


@contextmanager
def open_stream(path: UPath) -> Iterator[ArrowStream]:
    """Opens an Arrow stream, and turns any sign of damage into a `UserError`."""
    with path.fs.open(path.path, "rb", block_size=_READ_AHEAD, cache_type="readahead") as file:
        try:
            yield ArrowStream(file, file.size)
        except (pa.ArrowException, EOFError, OSError, UnicodeError) as error:
            raise UserError(f"the Arrow file is damaged, or cannot be read: {error!s:.120}") from error


class _BlankBody(io.BytesIO):
    """A message's header, followed by as many zeros as the reader asks for."""

    def __init__(self, header: memoryview, most_bytes: int) -> None:
        super().__init__(header)
        self._header_size, self._most_bytes = len(header), most_bytes
        self.body: mmap.mmap | bytearray = bytearray()

    def read_buffer(self, size: int) -> bytes | bytearray | mmap.mmap:
        if self.tell() < self._header_size or not 0 < size <= self._most_bytes:
            return self.read(size)
        self.body = mmap.mmap(-1, size)  # a page takes no room until it is written
        return self.body


class LazyBatch:
    """A record batch that lies in the file from `start` to `stop`."""

    def __init__(self, stream: ArrowStream, start: int, most_bytes: int) -> None:
        header = stream.read(start, stream.header_size(start))
        blank = _BlankBody(header, most_bytes)
        message = pa.ipc.read_message(pa.PythonFile(blank, "r"))
        self._stream, self._memory, self._body = stream, blank.body, message.body
        self.start, self._body_start = start, start + len(header)
        self.stop = self._body_start + len(blank.body)
        self._is_whole = False
        try:
            self._batch = pa.ipc.read_record_batch(message, stream.schema)
            self._batch.validate()
            is_laid_over = all(self._holds(one) for column in self._batch.columns for one in column.buffers())
        except (pa.ArrowException, OSError):
            is_laid_over = False
        if not is_laid_over:
            self._load_whole()

    def __len__(self) -> int:
        return int(self._batch.num_rows)

    def _holds(self, buffer: pa.Buffer | None) -> bool:
        return not buffer or 0 <= buffer.address - self._body.address < self._body.size

    def _load_whole(self) -> None:
        """A compressed batch cannot be read in parts."""
        message = pa.ipc.read_message(pa.py_buffer(self._stream.read(self.start, self.stop - self.start)))
        self._batch, self._is_whole = pa.ipc.read_record_batch(message, self._stream.schema), True
        self._batch.validate(full=True)

    def column(self, name: str, start: int = 0, stop: int | None = None, *, values: bool = True) -> pa.Array:
        """Those rows of a column. Without `values`, the numbers inside lists are left as zeros."""
        array, stop = self._batch[name], len(self) if stop is None else min(stop, len(self))
        if not self._is_whole:
            self._load(array, start, stop, values)
        return array[start:stop]

    def _load(self, array: pa.Array, start: int, stop: int, values: bool) -> None:
        kind, buffers = array.type, array.buffers()
        is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind)
        if pa.types.is_null(kind) or start == stop or not (values or is_list(kind)):
            return
        self._fill(buffers[0], start // 8, -(-stop // 8))
        if pa.types.is_fixed_size_list(kind):
            self._load(array.values, start * kind.list_size, stop * kind.list_size, values)
        elif is_text or is_list(kind):
            width = 8 if pa.types.is_large_string(kind) or pa.types.is_large_list(kind) else 4
            self._fill(buffers[1], start * width, (stop + 1) * width)
            offsets = np.frombuffer(buffers[1], f"<i{width}", stop + 1 - start, start * width)
            first, last, limit = int(offsets[0]), int(offsets[-1]), len(buffers[2] if is_text else array.values)
            if first < 0 or last > limit or (offsets[1:] < offsets[:-1]).any():
                raise EOFError("an offset points outside its column")
            if is_text:
                self._fill(buffers[2], first, last)
            else:
                self._load(array.values, first, last, values)
        elif pa.types.is_primitive(kind):
            self._fill(buffers[1], start * kind.bit_width // 8, -(-stop * kind.bit_width // 8))
        else:
            for buffer in filter(None, buffers):
                self._fill(buffer, 0, buffer.size)

    def _fill(self, buffer: pa.Buffer | None, start: int, stop: int) -> None:
        if buffer and start < stop:
            at = buffer.address - self._body.address + start
            self._memory[at : at + stop - start] = self._stream.read(self._body_start + at, stop - start)


def holds_series(kind: pa.DataType) -> bool:
    """Tells whether the type is a list of numbers, or a list of such lists."""
    if not is_list(kind):
        return False
    item = kind.value_type.value_type if is_list(kind.value_type) else kind.value_type
    return bool(pa.types.is_floating(item) or pa.types.is_integer(item))


def is_list(kind: pa.DataType) -> bool:
    """Tells whether the type is one of Arrow's three list types."""
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def as_floats(numbers: pa.Array) -> Floats:
    """Copies Arrow numbers to float64, with NaN for null."""
    return np.array(numbers.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))


def variates(cell: pa.Scalar) -> list[Floats]:
    """Returns the series in a cell of shape (steps,) or (variates, steps)."""
    if not cell.is_valid:
        return []
    rows = [row.values for row in cell.values if row.is_valid] if is_list(cell.type.value_type) else [cell.values]
    return list(map(as_floats, rows))


def shapes(column: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns each cell's numbers of variates and of steps, without reading its values."""
    outer = pc.list_value_length(column).fill_null(0).to_numpy().astype(np.int64)
    if not is_list(column.type.value_type):
        return np.ones_like(outer), outer
    inner = pc.list_value_length(column.flatten()).fill_null(0).to_numpy()
    return outer, np.where(outer > 0, np.append(inner, 0)[np.cumsum(outer) - outer], 0)
