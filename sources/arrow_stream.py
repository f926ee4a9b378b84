"""Arrow IPC streams, as `datasets.save_to_disk` writes them, read one record batch at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.storage import is_local

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


@contextmanager
def _open(path: UPath) -> Iterator[pa.NativeFile]:
    # Mapped, because one batch can hold gigabytes of which a worker needs a few rows.
    with pa.memory_map(path.path) if is_local(path) else pa.PythonFile(path.open("rb"), "r") as file:
        if file.size() == 0:
            raise UserError("the file is empty.")
        start = file.read(64)
        if start.startswith(b"version https://git-lfs"):
            raise UserError("this is a Git LFS pointer, not the data. Run `git lfs pull`.")
        if not start.startswith(_END_OF_STREAM[:4]):
            raise UserError("not an Arrow stream as `datasets.save_to_disk` writes it.")
        file.seek(max(file.size() - 8, 0))
        if file.read(8) != _END_OF_STREAM:
            raise UserError("the Arrow file is cut short. Download it again.")
        file.seek(0)
        try:
            yield file
        except (pa.ArrowException, EOFError, OSError, UnicodeError) as error:
            raise UserError(f"the Arrow file is damaged, or cannot be read: {error!s:.120}") from error


def batches(path: UPath, position: int | None = None) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Each batch with its byte position, from `position` on."""
    with _open(path) as file:
        schema = pa.ipc.read_schema(pa.ipc.read_message(file))
        if "target" not in schema.names:
            raise UserError(f"expected a column `target`, and found: {', '.join(schema.names)}.")
        if position is not None:
            file.seek(position)
        end = file.size() - len(_END_OF_STREAM)
        while (position := file.tell()) < end:
            batch = pa.ipc.read_record_batch(pa.ipc.read_message(file), schema)
            batch.validate(full=True)  # a damaged offset would read outside the file
            yield position, batch


def holds_series(kind: pa.DataType) -> bool:
    """Lists of numbers, or lists of such lists."""
    if not _is_list(kind):
        return False
    item = kind.value_type.value_type if _is_list(kind.value_type) else kind.value_type
    return bool(pa.types.is_floating(item) or pa.types.is_integer(item))


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def variates(cell: pa.Scalar) -> list[Floats]:
    """The rows of a 1-D or a 2-D (variates x time) cell."""
    if not cell.is_valid:
        return []
    rows = [row.values for row in cell.values if row.is_valid] if _is_list(cell.type.value_type) else [cell.values]
    return [row.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False).copy() for row in rows]


def shapes(column: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each cell's number of variates and of steps, without touching its values."""
    outer = pc.list_value_length(column).fill_null(0).to_numpy().astype(np.int64)
    if not _is_list(column.type.value_type):
        return np.ones_like(outer), outer
    inner = pc.list_value_length(column.flatten()).fill_null(0).to_numpy()
    return outer, np.where(outer > 0, np.append(inner, 0)[np.cumsum(outer) - outer], 0)
