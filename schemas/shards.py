"""The Parquet schema of a shard, and Examples to and from it."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, islice, repeat
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic_core import from_json
from upath import UPath

from tsllm.schemas.corpus_format import FORMAT_VERSION, require_known_version
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import Example, Floats, Message, Series
from tsllm.schemas.manifest import Part
from tsllm.schemas.storage import locate, sha256_of

_PART = pa.struct([("type", pa.string()), ("text", pa.string()), ("series", pa.int32())])
_MESSAGE = pa.struct([("role", pa.string()), ("content", pa.list_(_PART))])
_SERIES = pa.struct(
    [
        ("name", pa.string()),
        ("values", pa.list_(pa.float64())),
        ("start", pa.string()),
        ("freq", pa.string()),
        ("unit", pa.string()),
        ("record", pa.string()),
        ("offset", pa.int64()),
        ("derived", pa.string()),
        ("scale_from", pa.int32()),
    ]
)
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("dataset", pa.string()),
        ("task", pa.string()),
        ("entities", pa.list_(pa.string())),
        ("messages", pa.list_(_MESSAGE)),
        ("series", pa.list_(_SERIES)),
        ("text_tokens", pa.int32()),
        ("series_tokens", pa.int32()),
        ("response_tokens", pa.int32()),
        ("meta", pa.string()),
    ],
    metadata={"tsllm.format_version": str(FORMAT_VERSION)},
)

# Parquet ignores an encoding unless it is given for the leaf column.
_VALUES = "series.list.element.values.list.element"
_REPETITIVE = ["dataset", "task", "messages.list.element.role", "messages.list.element.content.list.element.type"]
_SAMPLE_POINTS = 1 << 16
_encode_meta = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class ShardWriter:
    """Writes each batch as a row group. The first batch decides how values are encoded."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._writer: pq.ParquetWriter | None = None

    def write(self, batch: pa.RecordBatch) -> None:
        if self._writer is None:
            encoding = _smallest_encoding(batch["series"].flatten().field("values").flatten())
            self._writer = pq.ParquetWriter(
                self._file,
                SCHEMA,
                compression="zstd",
                write_page_index=True,
                data_page_size=1 << 22,  # each page is compressed on its own
                write_batch_size=1 << 14,  # values encoded in one call
                write_statistics=["dataset", "task", "text_tokens", "series_tokens", "response_tokens"],
                **_encoding_options(encoding, _VALUES),
            )
        self._writer.write_batch(batch)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()


def _encoding_options(encoding: str, column: str) -> dict[str, Any]:
    return {
        "use_dictionary": [*_REPETITIVE, column] if encoding == "dictionary" else _REPETITIVE,
        "use_byte_stream_split": [column] if encoding == "split" else False,
    }


def _smallest_encoding(values: pa.Array) -> str:
    """A dictionary suits counts, split bytes suit smooth signals, and plain suits overlapping windows."""
    sample = pa.table({"values": values[:_SAMPLE_POINTS]})

    def size(encoding: str) -> int:
        sink = pa.MockOutputStream()
        pq.write_table(sample, sink, compression="zstd", **_encoding_options(encoding, "values"))
        return int(sink.size())

    return min(("plain", "dictionary", "split"), key=size)


class Rows:
    """Examples as flat lists of tuples, which are cheap to fill and to turn into Arrow's columns.

    A tuple of `examples` follows `SCHEMA`, with the numbers of its messages and series in their place. A tuple of
    `series` has the fields of a `Series`, with the number of its values in their place. The arrays in `values` hold
    those of all series, end to end.
    """

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self.examples: list[tuple[Any, ...]] = []
        self.messages: list[tuple[str, Sequence[str | int]]] = []
        self.series: list[tuple[Any, ...]] = []
        self.values: list[Floats] = []
        self.points = 0
        for example in examples:
            self.append(example)

    def __len__(self) -> int:
        return len(self.examples)

    def append(self, example: Example) -> None:
        sizes = len(example.messages), len(example.series)
        tokens = example.text_tokens, example.series_tokens, example.response_tokens
        meta = _encode_meta(example.meta)
        self.examples.append((example.id, example.dataset, example.task, example.entities, *sizes, *tokens, meta))
        self.messages += example.messages
        for one in example.series:
            origin = one.record, one.offset, one.derived, one.scale_from
            self.series.append((one.name, len(one.values), one.start, one.freq, one.unit, *origin))
            self.values.append(one.values.copy())  # a view would keep its whole record in memory
            self.points += len(one.values)

    def extend(self, other: "Rows") -> None:
        self.examples += other.examples
        self.messages += other.messages
        self.series += other.series
        self.values += other.values
        self.points += other.points

    def to_arrow(self) -> pa.RecordBatch:
        """Converts a column at a time, so that no value becomes a Python float."""
        roles, contents = _transposed(self.messages, ["role", "content"]).values()
        parts = list(chain.from_iterable(contents))
        texts = [part if isinstance(part, str) else None for part in parts]
        types = ["series" if text is None else "text" for text in texts]
        indices = [None if isinstance(part, str) else part for part in parts]
        content = _nest(_struct([types, texts, indices], _PART), map(len, contents))

        series = _transposed(self.series, _SERIES.names)
        series["values"] = _nest(pa.array(np.concatenate([np.empty(0), *self.values])), series["values"])

        columns = _transposed(self.examples, SCHEMA.names)
        entities = pa.array(list(chain.from_iterable(columns["entities"])), pa.string())
        columns["entities"] = _nest(entities, map(len, columns["entities"]))
        columns["messages"] = _nest(_struct([roles, content], _MESSAGE), columns["messages"])
        columns["series"] = _nest(_struct(list(series.values()), _SERIES), columns["series"])
        return pa.record_batch(columns, schema=SCHEMA)


def to_arrow(examples: Iterable[Example]) -> pa.RecordBatch:
    """Converts examples to a batch with a shard's schema."""
    return Rows(examples).to_arrow()


def _transposed(rows: Sequence[tuple[Any, ...]], names: Sequence[str]) -> dict[str, Any]:
    return dict(zip(names, zip(*rows, strict=True), strict=True)) if rows else dict.fromkeys(names, ())


def _nest(items: pa.Array, sizes: Iterable[int]) -> pa.Array:
    return pa.ListArray.from_arrays(pa.array([0, *accumulate(sizes)], pa.int32()), items)


def _struct(columns: Sequence[Any], kind: pa.StructType) -> pa.Array:
    arrays = [pa.array(column, field.type) for column, field in zip(columns, kind, strict=True)]
    return pa.StructArray.from_arrays(arrays, fields=list(kind))


def from_arrow(batch: pa.RecordBatch) -> Iterator[Example]:
    """Converts a batch to examples, a column at a time because Arrow is slow with nested rows.

    The batch may lack the columns `meta` and `entities`.
    """
    series, messages = batch["series"].flatten(), batch["messages"].flatten()
    turns = map(Message, messages.field("role").to_pylist(), _unnest(parts_of(messages), messages.field("content")))
    fields = [list_views(series.field(n)) if n == "values" else series.field(n).to_pylist() for n in _SERIES.names]
    built: dict[str, Any] = {
        "messages": _unnest(turns, batch["messages"]),
        "series": _unnest(map(Series, *fields), batch["series"]),
        "meta": map(from_json, batch["meta"].to_pylist()) if "meta" in batch.column_names else iter(dict, None),
        "entities": batch["entities"].to_pylist() if "entities" in batch.column_names else repeat(()),
    }
    return map(Example, *(built[name] if name in built else batch[name].to_pylist() for name in Example.__slots__))


def parts_of(messages: pa.StructArray) -> list[str | int]:
    """Returns the parts of all the messages in one list, each as its text or the index of its series."""
    content = messages.field("content").flatten()
    texts, indices = content.field("text").to_pylist(), content.field("series").to_pylist()
    return [(index or 0) if text is None else text for text, index in zip(texts, indices, strict=True)]


def list_views(lists: pa.Array) -> Iterator[Floats]:
    """Yields each list of numbers as a NumPy array that shares Arrow's memory."""
    values, starts = as_numpy(lists.values), as_numpy(lists.offsets)[: len(lists)]
    stops = starts + as_numpy(lists.value_lengths())
    return map(values.__getitem__, map(slice, starts.tolist(), stops.tolist()))


def as_numpy(numbers: pa.Array) -> NDArray[Any]:
    """Views an array of numbers. Arrow's own `to_numpy` imports pandas, which takes a quarter of a second."""
    return np.asarray(numbers.to_numpy(zero_copy_only=False) if numbers.null_count else np.from_dlpack(numbers))


def _unnest(items: Iterable[Any], lists: pa.Array) -> Iterator[list[Any]]:
    """Lazy, so that a reader that holds many batches holds few Python objects."""
    return map(list, map(islice, repeat(iter(items)), np.diff(as_numpy(lists.offsets)).tolist()))


def open_shard(path: UPath, sha256: str) -> IO[bytes]:
    """Opens a shard after checking it against the manifest's checksum. An unchanged file is hashed only once."""
    with file_errors(f"read {path}"):
        if not path.exists():
            raise UserError(f"{path} is missing, though the manifest lists it. Build or copy the corpus again.")
        if _cached_sha256(path, path.fs.ukey(path.path)) != sha256:
            raise UserError(
                f"{path} is damaged: its checksum is not the one in the manifest. Build or copy the corpus again."
            )
        return path.open("rb")


@lru_cache(maxsize=1 << 16)
def _cached_sha256(path: UPath, version: str) -> str:
    """`version` changes when the file does."""
    return sha256_of(path)


def read_shard(path: UPath, batch_size: int = 256, *, sha256: str | None = None) -> Iterator[Example]:
    """Yields the examples of a shard in order.

    It holds one row group in memory at a time. Given the manifest's `sha256`, it refuses a damaged file before it
    yields the first example.
    """
    for batch in read_batches(path, batch_size, sha256=sha256):
        yield from from_arrow(batch)


def read_part(corpus: UPath, part: Part, splits: Collection[str]) -> Iterator[Example]:
    """Yields the examples in these splits of a part, in order, and refuses a damaged shard."""
    for shard in part.shards:
        if shard.split in splits:
            yield from read_shard(locate(shard.path, corpus), sha256=shard.sha256)


def read_batches(
    path: UPath, batch_size: int = 256, *, sha256: str | None = None, columns: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Yields the rows of a shard as `read_shard` does, but as Arrow batches of all columns or of some."""
    with path.open("rb") if sha256 is None else open_shard(path, sha256) as file:
        shard = pq.ParquetFile(file, pre_buffer=False)  # its I/O threads can abort Python at exit
        version = (shard.schema_arrow.metadata or {}).get(b"tsllm.format_version")
        if version is None:
            raise UserError(f"{path} is not a tsllm shard.")
        require_known_version(int(version), path)
        for group in range(shard.num_row_groups):
            yield from shard.iter_batches(batch_size, row_groups=[group], columns=columns, use_threads=False)
