"""Small files in the layouts of the forecasting and classification archives, and of users' tables."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError


def read(kind, path=None, **options):
    return list(sources.read(kind, path, **options))


def refusal(kind, path=None, **options):
    """The message of the error that reading gives, which must be short."""
    with pytest.raises(UserError) as caught:
        read(kind, path, **options)
    message = str(caught.value)
    assert message.count("\n") <= 1 and len(message.replace(str(path), "")) < 370, message
    return message


def values(record, channel=0):
    """A channel's values, with None for a gap, so that lists compare."""
    return [None if np.isnan(value) else value for value in record.channels[channel].values.tolist()]


def names(record):
    return [channel.name for channel in record.channels]


def as_json(records):
    return [record.to_json() for record in records]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def lines(*rows):
    """A row is a line, or the cells of one."""
    return "".join((row if isinstance(row, str) else ",".join(map(str, row))) + "\n" for row in rows)


def day(number):
    """Day 0 is a Monday."""
    return date(2024, 1, 1) + timedelta(number)


def tsf(*rows, attributes=("series_name string", "start_timestamp date"), **tags):
    tags = {"frequency": "daily"} | tags
    header = [f"@attribute {attribute}" for attribute in attributes] + [f"@{k} {v}" for k, v in tags.items() if v]
    return lines("# A comment", "@relation test", *header, "@data", *rows)


def write_shard(path, columns, batch_rows=3):
    table = pa.table(columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    with pa.ipc.new_stream(str(path), table.schema) as writer:
        writer.write_table(table, batch_rows)
    return path


def arrow_columns(count=2, length=4, freq="H", first=0, **columns):
    return {
        "item_id": [f"item_{first + i}" for i in range(count)],
        "start": pa.array([datetime(2020, 1, 1)] * count, pa.timestamp("s")),
        "freq": [freq] * count,
        "target": pa.array([np.arange(length) + first + i for i in range(count)], pa.list_(pa.float32())),
    } | columns


def write_arrow_folder(folder, *shards):
    """As `datasets.save_to_disk` lays it out."""
    files = [f"data-{i:05}-of-{len(shards):05}.arrow" for i in range(len(shards))]
    for file, columns in zip(files, shards, strict=True):
        write_shard(folder / file, columns)
    write(folder / "state.json", json.dumps({"_data_files": [{"filename": file} for file in files]}))
    return folder


def _write_table(folder):
    rows = [(day(i), store, i * size) for i in range(30) for size, store in enumerate(["north", "south", "west"], 1)]
    write(folder / "sales.csv", lines("date,store,sales", *rows))
    write(folder / "visits.csv", lines("date,visits", *[(day(i), i % 7) for i in range(20)]))
    return {"path": str(folder)}


def _write_monash(folder):
    rows = [f"T{i}:2020-01-01 00-00-00:" + ",".join(str(i + step) for step in range(20)) for i in range(6)]
    write(folder / "first_dataset.tsf", tsf(*rows, horizon=3))
    write(folder / "second_dataset_with_missing_values.tsf", tsf(*(row + ",?,1" for row in rows)))
    return {"path": str(folder)}


def _write_arrow(folder):
    write_arrow_folder(folder / "load" / "D", arrow_columns(7, 400, "D"), arrow_columns(4, 300, "D", first=7))
    return {"path": str(folder)}


def _write_ucr(folder):
    for split in ("TRAIN", "TEST"):
        rows = ["\t".join(map(str, [i % 3, *range(i, i + 12)])) for i in range(8)]
        write(folder / "Ramps" / f"Ramps_{split}.tsv", lines(*rows))
    return {"path": str(folder)}


def _write_uea(folder):
    for split in ("TRAIN", "TEST"):
        rows = [f"{i},1,2,3,4,5,6:7,8,9,10,11,12,{i}:{'ab'[i % 2]}" for i in range(8)]
        write(folder / "Pairs" / f"Pairs_{split}.ts", lines("@classLabel true a b", "@data", *rows))
    return {"path": str(folder)}


WRITERS = {
    "table": _write_table,
    "monash": _write_monash,
    **dict.fromkeys(("gift_pretrain", "gift_eval", "lotsa", "utsd"), _write_arrow),
    "ucr": _write_ucr,
    "uea": _write_uea,
    "classic": lambda folder: {},
    "synthetic": lambda folder: {"count": 12},
}
