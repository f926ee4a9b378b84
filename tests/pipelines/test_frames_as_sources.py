import numpy as np
import pandas as pd
import polars as pl
import pytest

from tsllm import pipelines

from support import manifest_of, rows_of, shard_times, walks

FRAME = pd.DataFrame(walks(3, 200), index=pd.date_range("2024-01-01", periods=200, name="day"))
TASK = {"kind": "forecasting", "context": 32, "horizon": 8}


def part(source):
    return {"name": "sales", "source": source, "task": TASK, "examples": 20}


def test_a_frame_gives_the_rows_of_its_file_and_is_fingerprinted_by_content(build, tmp_path):
    FRAME.to_csv(tmp_path / "data.csv")
    expected = rows_of(build(part({"kind": "table", "path": str(tmp_path / "data.csv")}), out="from_file"))
    corpus = build(part(FRAME))
    assert rows_of(corpus) == expected and len(expected) == 20
    assert manifest_of(corpus)["recipe"]["parts"][0]["source"] == {"kind": "table", "path": "data.parquet"}

    written = shard_times(corpus)
    assert shard_times(build(part({"kind": "table", "path": pd.concat([FRAME[:50], FRAME[50:]])}))) == written
    assert rows_of(build(part(FRAME + 1))) != expected


@pytest.mark.slow
def test_worker_processes_read_a_frame_and_an_array(build, tmp_path, tokenizer):
    array = {"kind": "table", "path": np.array(*walks(1, 200, seed=1).values()), "name": "lab"}
    parts = [part(pl.from_pandas(FRAME.reset_index())), part(array) | {"name": "lab"}]
    pipelines.build({"tokenizer": tokenizer, "parts": parts}, tmp_path / "parallel", workers=2, progress=False)
    assert rows_of(tmp_path / "parallel") == rows_of(build(*parts))
