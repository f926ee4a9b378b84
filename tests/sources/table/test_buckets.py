"""Tables on a file system whose files are like those of S3 and GCS."""

import gzip
import io

import fsspec
import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.spec import AbstractBufferedFile

from tsllm.sources.table import limits

from readers_support import day, read, values

FRAME = pd.DataFrame({"store": [f"s{i // 50}" for i in range(400)], "date": [day(i % 50) for i in range(400)]})
FRAME["sales"] = [i % 17 + 0.5 for i in range(400)]
CSV = FRAME.to_csv(index=False)


def saved(write):
    write(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


@pytest.fixture
def bucket(monkeypatch):
    """Puts bytes under a name, and gives their URL."""

    def open_file(self, path, mode="rb", **_):
        file = AbstractBufferedFile(self, path, mode, size=self.size(path))
        file.cache.fetcher = lambda start, end: self.cat_file(path, start, end)
        return file

    def put(name, data):
        system.pipe_file(f"/table-bucket/{name}", data)
        monkeypatch.setattr(MemoryFileSystem, "_open", open_file)
        return f"memory://table-bucket/{name}"

    system = fsspec.filesystem("memory")
    monkeypatch.setattr(MemoryFileSystem, "pipe_file", lambda _, path, data: files.update({path: stored(path, data)}))
    monkeypatch.setattr(MemoryFileSystem, "store", files := {})
    return put


def stored(path, data):
    return fsspec.implementations.memory.MemoryFile(None, path, data)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("t.csv", CSV.encode),
        ("t.csv", lambda: CSV.encode("utf-16")),
        ("t.csv.gz", lambda: gzip.compress(CSV.encode())),
        ("t.jsonl", lambda: FRAME.to_json(orient="records", lines=True).encode()),
        ("t.parquet", lambda: FRAME.to_parquet(row_group_size=50)),
        ("t.xlsx", lambda: saved(FRAME.to_excel)),
    ],
    ids=["csv", "utf-16", "gzip", "jsonl", "parquet", "xlsx"],
)
@pytest.mark.parametrize("in_ranges", [False, True])
def test_every_format_is_read_from_a_bucket(name, data, in_ranges, bucket, monkeypatch):
    if in_ranges:
        for limit, size in {"BLOCK_BYTES": 2000, "BLOCK_CELLS": 300, "PIECE_CELLS": 300}.items():
            monkeypatch.setattr(limits, limit, size)
    records = sorted(read("table", bucket(name, data())), key=lambda record: record.id)
    assert [value for record in records for value in values(record)] == FRAME["sales"].tolist()


def test_files_of_a_bucket_are_joined(bucket):
    bucket("sales/sales_2024-01.csv", b"date,v\n2024-01-30,1\n2024-01-31,2\n")
    url = bucket("sales/sales_2024-02.csv", b"date,v\n2024-02-01,3\n2024-02-02,5\n")
    (record,) = read("table", url.rpartition("/")[0])
    assert values(record) == [1, 2, 3, 5]
