"""`.npy` files, read a range of rows at a time, so that a file's size does not matter and it may lie in a bucket."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.sources.file_sets import naming

_BLOCK_ROWS = 1 << 20


class ArrayFile:
    """A `.npy` file whose rows are read on demand. Opening it checks its header and its size."""

    def __init__(self, file: UPath, words: bool = False) -> None:
        """With `words`, the array may hold text as well as numbers. It never holds pickled objects."""
        self.file = file
        with naming(file), file.open("rb") as stream:
            try:
                read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
                self.shape, self._by_column, self.dtype = read(stream)
            except (ValueError, SyntaxError):
                raise UserError("it is not a .npy file, or is cut short. Download it again.") from None
            self._first_byte = stream.tell()
            if self.dtype.kind not in ("biufU" if words else "biuf") or not self.shape:
                raise UserError(f"it holds {self.dtype} of shape {self.shape}, not an array of numbers.")
            if not math.prod(self.shape):
                raise UserError(f"its array, of shape {self.shape}, is empty.")
            size, needed = file.stat().st_size, self._first_byte + len(self) * self.row_bytes
            if size < needed:
                raise UserError(f"it is cut short: it has {size:,} of {needed:,} bytes. Download it again.")

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def row_values(self) -> int:
        return math.prod(self.shape[1:])

    @property
    def row_bytes(self) -> int:
        return self.row_values * self.dtype.itemsize

    def rows(self, start: int, stop: int) -> NDArray[Any]:
        """Reads the rows from `start` to `stop - 1`."""
        if self._by_column:  # as pandas hands arrays over
            runs = [(column * len(self) + start, stop - start) for column in range(self.row_values)]
        else:
            runs = [(start * self.row_values, (stop - start) * self.row_values)]
        pieces = []
        with naming(self.file), self.file.open("rb") as stream:
            for first, count in runs:
                stream.seek(self._first_byte + first * self.dtype.itemsize)
                pieces.append(stream.read(count * self.dtype.itemsize))
        flat = np.frombuffer(b"".join(pieces), self.dtype)
        return flat.reshape((stop - start, *self.shape[1:]), order="F" if self._by_column else "C")

    def blocks(self) -> Iterator[NDArray[Any]]:
        for start in range(0, len(self), _BLOCK_ROWS):
            yield self.rows(start, min(start + _BLOCK_ROWS, len(self)))
