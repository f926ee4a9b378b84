"""Small inputs for the tests of remote builds, the report, publishing and export."""

import json
import shutil

import numpy as np

from tsllm.schemas.manifest import Manifest
from tsllm.schemas.shards import read_shard
from tsllm.schemas.storage import locate

from support import ROOT, SHORT_SERIES


def chatts_rows(count=6, seed=0):
    rng = np.random.default_rng(seed)
    return [
        {
            "input": f"Load <ts><ts/> and température <ts><ts/>: which rose, in case {number}?",
            "output": "The load.",
            "timeseries": [rng.normal(size=40).round(3).tolist(), rng.normal(size=24).round(3).tolist()],
        }
        for number in range(count)
    ]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def write_chatts(folder):
    write_jsonl(folder / "sft" / "train.jsonl", chatts_rows())
    write_jsonl(folder / "extra.jsonl", chatts_rows(seed=1))
    return {"path": str(folder)}


def write_corpus(folder):
    shutil.copytree(ROOT / "tests" / "stored" / "v1" / "corpus", folder, dirs_exist_ok=True)
    return {"path": str(folder), "parts": "taught"}


WRITERS = {"chatts": write_chatts, "corpus": write_corpus}


def rows_of(corpus):
    """Every row with its part and split, from a folder or a bucket, as the manifest lists them."""
    root = locate(corpus)
    root.fs.invalidate_cache()
    return sorted(
        (example.id, shard.path.rpartition("/")[0], repr(example.messages), json.dumps(example.meta), values)
        for shard in Manifest.read(root).shards
        for example in read_shard(root / shard.path)
        for values in [json.dumps([series.to_json() for series in example.series])]
    )


def contents(corpus, part="*"):
    """Each row's split, task and all else but its id and part, in a form that compares."""
    return sorted(
        (file.parent.name, one.task, one.dataset, list(one.entities), repr(one.messages), json.dumps(one.meta), values)
        for file in corpus.glob(f"{part}/*/*.parquet")
        for one in read_shard(locate(file))
        for values in [json.dumps([series.to_json() for series in one.series])]
    )


def write_table(path, rows=600, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, 2)).cumsum(axis=0).round(3)
    days = np.datetime64("2020-01-01") + np.arange(rows)
    path.write_text(
        "date,north,south\n" + "".join(f"{day},{a},{b}\n" for day, (a, b) in zip(days, values, strict=True))
    )
    return path


def synthetic(name, examples=30, task="forecasting", **source):
    return {"name": name, "source": SHORT_SERIES | source, "task": {"kind": task}, "examples": examples}


def edit_manifest(corpus, change):
    content = json.loads((corpus / "manifest.json").read_text("utf-8"))
    change(content)
    (corpus / "manifest.json").write_text(json.dumps(content), "utf-8")
