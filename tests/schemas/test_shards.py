import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.shards import SCHEMA, ShardWriter, from_arrow, read_shard, to_arrow
from tsllm.schemas.storage import locate, sha256_of


def write(path, examples):
    with path.open("wb") as file:
        writer = ShardWriter(file)
        writer.write(to_arrow(examples))
        writer.close()
    return locate(path)


def test_examples_come_back_as_they_were_written(tmp_path):
    history = Series("a", np.array([0.1, np.nan, 1e300, -0.0]), "2020-01-01T00:00:00", "h", "kW", "r", 2**40)
    target = Series("a", np.array([123456789.123456789]), derived="masked", scale_from=0)
    messages = [Message("user", ["<|ts|> é", 0]), Message("assistant", [1])]
    written = [
        Example(messages, [history, target], "forecasting", "1", "d", ["p:1"], {"k": [1, "ü"]}, 3, 2, 1),
        Example([Message("user", ["only text"])], [], "text", "2", "d", []),
    ]
    read = list(read_shard(write(tmp_path / "a.parquet", written)))
    assert list(map(repr, read)) == list(map(repr, written))
    assert [one.values.tobytes() for one in read[0].series] == [history.values.tobytes(), target.values.tobytes()]


def test_rows_taken_in_any_order_are_whole():
    written = [
        Example(
            [Message("user", [*range(n % 3), "why?"])],
            [Series("a", np.arange(n * k, dtype=float)) for k in range(n % 3)],
            id=str(n),
            entities=[],
        )
        for n in range(12)
    ]
    batch, order = to_arrow(written)[2:], [9, 0, 3, 4, 1]
    read = list(from_arrow(batch.take(order)))
    assert list(map(repr, read)) == [repr(written[row + 2]) for row in order]


@pytest.mark.parametrize(
    ("values", "encoding"),
    [
        (np.random.default_rng(0).integers(0, 50, 50_000).astype(float), "RLE_DICTIONARY"),
        (1000 + np.random.default_rng(0).normal(size=50_000).cumsum(), "BYTE_STREAM_SPLIT"),
    ],
)
def test_values_get_the_encoding_that_suits_them(tmp_path, values, encoding):
    path = write(tmp_path / "a.parquet", [Example([Message("user", [0])], [Series("a", values)])])
    group = pq.read_metadata(path.path).row_group(0)
    (column,) = [group.column(i) for i in range(group.num_columns) if ".values." in group.column(i).path_in_schema]
    assert encoding in column.encodings
    assert column.compression == "ZSTD"


@pytest.mark.parametrize(
    ("metadata", "message"), [({"tsllm.format_version": "999"}, "Upgrade tsllm"), ({}, "not a tsllm shard")]
)
def test_a_newer_or_foreign_shard_is_refused(tmp_path, metadata, message):
    pq.write_table(pa.schema(list(SCHEMA), metadata=metadata).empty_table(), tmp_path / "a.parquet")
    with pytest.raises(UserError, match=message):
        list(read_shard(locate(tmp_path / "a.parquet")))


def test_any_flipped_bit_is_found_even_after_the_shard_was_read_whole(tmp_path):
    path = write(tmp_path / "a.parquet", [Example([Message("user", [0])], [Series("a", np.arange(99.0))])])
    content, sha256 = path.read_bytes(), sha256_of(path)
    assert len(list(read_shard(path, sha256=sha256))) == 1
    for at in range(0, len(content), 97):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        os.utime(path, (at, at))  # writes within one tick of the clock would share their time
        with pytest.raises(UserError, match=r"a\.parquet is damaged"):
            next(read_shard(path, sha256=sha256))
    path.unlink()
    with pytest.raises(UserError, match=r"a\.parquet is missing"):
        next(read_shard(path, sha256=sha256))
