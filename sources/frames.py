"""Tables that are already in memory: DataFrames and Series of pandas or polars, Arrow tables and NumPy arrays.

Each is written as Parquet and read by the `table` source, so it follows the same rules and options as a file.
"""

import hashlib
import io
import re
import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from tsllm.schemas.errors import UserError, located
from tsllm.schemas.record import Record
from tsllm.schemas.storage import locate
from tsllm.sources.base import Chunk
from tsllm.sources.table.source import Table

if TYPE_CHECKING:
    import pyarrow as pa

_FILE_NAME = "data.parquet"  # so the dataset is called `data`, unless the option `name` says otherwise
_VALUE = "value"  # the name of a column that has none


class _FrameTable(Table):
    @contextmanager
    def reading(self, chunk: Chunk) -> Iterator[None]:
        """Adds no file name to an error, because the user has never seen the temporary file."""
        with located("the data"):
            yield


def read_frame(data: Any, **options: Any) -> Iterator[Record]:
    """The records of a table in memory, which may also be a dict of columns. `options` are the `table` source's."""
    file = locate(f"memory://tsllm-frames/{uuid.uuid4().hex}/{_FILE_NAME}")
    try:
        with file.open("wb") as content:
            implied = _write_parquet(data, content)
        source = _FrameTable.parse(implied | options | {"path": str(file)}, "the data")
        records = list(source.records())
    finally:
        file.unlink(missing_ok=True)
    if "timezone" in implied:  # daily data is read on the local calendar, and its forecast needs the zone back
        for record in records:
            record.facts["timezone"] = source.timezone
    return iter(records)


def stage_frame(data: Any) -> dict[str, Any]:
    """Options of a `table` source that reads `data` from a temporary file, which lasts until this process ends.

    Worker processes can open the file, and a build fingerprints it by its content like any other.
    """
    buffer = io.BytesIO()
    implied = _write_parquet(data, buffer)
    content = buffer.getbuffer()
    file = Path(_staging_folder().name, hashlib.sha256(content).hexdigest()[:24], _FILE_NAME)
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        (partial := file.with_name(uuid.uuid4().hex)).write_bytes(content)
        partial.replace(file)
    return implied | {"path": str(file)}


@cache
def _staging_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="tsllm-frames-")


def _write_parquet(data: Any, file: IO[bytes]) -> dict[str, Any]:
    """Writes `data` to the file, and returns the options that the type of `data` settles."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table, values = _as_arrow(data)
        if not table.num_rows:
            raise UserError("the data has no rows.")
        table = table.replace_schema_metadata().combine_chunks()  # equal content then gives equal bytes
        pq.write_table(table, file, compression="none", use_dictionary=False, write_statistics=False)
    except (pa.ArrowException, OverflowError) as error:
        raise UserError(f"the data is not a table of numbers, times and text: {error}") from error
    implied: dict[str, Any] = {"values": values} if values else {}
    if len(values) == table.num_columns:  # rising numbers would be taken for times, and repeated ones for ids
        implied |= {"time": [], "id": [], "layout": "columns"}
    zones = {field.type.tz for field in table.schema if pa.types.is_timestamp(field.type)}
    if len(zones) == 1 and re.fullmatch(r"[A-Za-z][\w/+-]*", zone := zones.pop() or ""):  # a name, not an offset
        implied["timezone"] = zone
    return implied


def _as_arrow(data: Any) -> tuple["pa.Table", list[str]]:
    """The table, and the columns that are known to be values."""
    import polars as pl
    import pyarrow as pa

    pd = sys.modules.get("pandas")  # slow to import, and already there if `data` comes from it
    if pd and isinstance(data, pd.Series):
        name = _VALUE if data.name is None else _label(data.name)
        return _from_pandas(data.to_frame(name)), [name]
    if pd and isinstance(data, pd.DataFrame):
        return _from_pandas(data), []
    if isinstance(data, pl.Series):
        return data.to_frame(data.name or _VALUE).to_arrow(), [data.name or _VALUE]
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect().to_arrow(), []
    if isinstance(data, pa.Table):
        return data, []
    if isinstance(data, Mapping):
        return pa.table({_label(name): cells for name, cells in data.items()}), []
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pa.table({name: data[name] for name in data.dtype.names}), []
    table = _from_numbers(data)
    return table, table.column_names


def _from_numbers(data: Any) -> "pa.Table":
    """An array of shape (steps,) or (steps, channels). Masked values are gaps."""
    import pyarrow as pa

    try:
        values = np.ma.filled(np.ma.asarray(data, np.float64), np.nan)
        is_table = values.ndim in (1, 2) and np.asarray(data).dtype.kind in "biufO"
    except (TypeError, ValueError):
        is_table = False
    if not is_table:
        raise UserError(
            "expected a DataFrame, a Series, or an array of numbers of shape (steps,) or (steps, channels), "
            f"not this {type(data).__name__}."
        )
    if values.ndim == 1:
        return pa.table({_VALUE: values})
    return pa.table({f"{_VALUE} {number}": column for number, column in enumerate(values.T)})


def _from_pandas(frame: Any) -> "pa.Table":
    """The levels of the index become the first columns, unless it is only unnamed row numbers."""
    import pyarrow as pa

    names = list(map(_label, frame.columns))
    columns = []
    for number, name in enumerate(frame.index.names):
        level = frame.index.get_level_values(number)
        is_row_number = name is None and frame.index.nlevels == 1 and level.dtype.kind in "iu"
        if not is_row_number:
            columns.append(("" if name is None else _label(name), level))
    columns += [(name, frame.iloc[:, number]) for number, name in enumerate(names)]
    return pa.Table.from_arrays([_pandas_column(cells) for _, cells in columns], [name for name, _ in columns])


def _pandas_column(cells: Any) -> "pa.Array":
    """Cells of mixed or unusual types are passed as text, as a CSV file would hold them."""
    import pyarrow as pa

    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        return pa.array([str(cell) for cell in cells], pa.string(), mask=np.asarray(cells.isna()))


def _label(label: object) -> str:
    """The levels of a column's name are joined, like the rows of a file's header."""
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
