"""Tables that a step shuffles, as one block of rows for each key, and never row by row."""

import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.engine.context import Context, of_type
from tsllm.pipelines.leakage.exclusions import Rows, first_of_each
from tsllm.pipelines.transforms.calls import Output

_SMALL_BYTES = 1 << 16


class Block(NamedTuple):
    """Rows of a table. A local runner shuffles in memory, so there large ones stay on disk and are only named."""

    table: str
    data: bytes = b""
    file: str | None = None
    start: int = 0
    size: int = 0


def scatter(context: Context, output: str, table: str, rows: Rows, keys: NDArray[Any]) -> Iterator[Output]:
    """Sends each row to its key."""
    order = np.argsort(keys.astype(np.uint16) if keys.max(initial=0) < 1 << 16 else keys, kind="stable")
    data, keys = rows.take(order).view(np.uint8), keys[order]
    firsts = np.flatnonzero(first_of_each(keys))
    edges = (np.append(firsts, len(keys)) * rows.itemsize).tolist()
    file = None
    if context.spill and len(data) > _SMALL_BYTES:
        data.tofile(file := str(Path(context.spill, uuid.uuid4().hex)))
    for key, start, stop in zip(keys[firsts].tolist(), edges, edges[1:], strict=False):
        yield (
            output,
            key,
            Block(table, b"", file, start, stop - start) if file else Block(table, data[start:stop].tobytes()),
        )


def gather(values: Sequence[Any], table: str, columns: np.dtype[np.void]) -> Rows:
    """The rows of a table among a key's values, in no particular order."""
    pieces = [
        np.fromfile(block.file, np.uint8, block.size, offset=block.start)
        if block.file
        else np.frombuffer(block.data, np.uint8)
        for block in of_type(values, Block)
        if block.table == table
    ]
    return np.concatenate([np.empty(0, np.uint8), *pieces]).view(columns)
