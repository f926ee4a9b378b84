"""Exports for text and vision models. tests/sources/test_chatts.py has the ChatTS convention."""

import json

import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest

from tsllm import pipelines
from tsllm.evaluation import reward
from tsllm.pipelines.publishing.chat_rows import OVER_MAX_POINTS
from tsllm.schemas.errors import UserError

from sharing_support import synthetic
from support import examples, part

TASKS = ["forecasting", "announced_forecasting", "foundations", "imputation", "anomaly", "grounded_qa", "raw"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, tokenizer):
    folder = tmp_path_factory.mktemp("export")
    values = np.random.default_rng(0).normal(size=(12, 64)).round(2)
    cells = [f"{case},{step},{values[case, step]}" for case in range(12) for step in range(64)]
    rows = [
        f"{row},{'ab'[n // 64 % 2]}ad,{'rest' if 20 < n % 64 < 40 else ''},Fine?,yes" for n, row in enumerate(cells)
    ]
    (folder / "cases.csv").write_text("\n".join(["case,step,x,kind,state,q,a", *rows]))
    cases = {"kind": "table", "path": folder / "cases.csv", "id": "case", "time": "step", "values": "x"}
    parts = [synthetic(task, 16, task, length=[128, 200]) for task in TASKS]
    parts.append(part("classification", cases | {"label": "kind"}, "classification"))
    parts.append(part("qa", cases | {"question": "q", "answer": "a"}, "qa"))
    pipelines.build({"tokenizer": tokenizer, "parts": parts}, folder / "corpus", workers=1, progress=False)
    return folder / "corpus"


def rows_in(folder, name="*"):
    return [row for file in sorted(folder.glob(f"{name}/*/*.parquet")) for row in pq.read_table(file).to_pylist()]


def load(folder, name):
    return datasets.load_dataset(str(folder), name, cache_dir=str(folder.parent / "cache"))


def test_messages_load_with_a_config_for_each_part_and_hold_every_value(corpus, tmp_path):
    results = pipelines.export(corpus, tmp_path / "out", format="messages", decimals=4, max_points=300)
    assert all(one.written + one.left_out.total() == len(examples(corpus, name)) for name, one in results.items())
    originals = {one.id: one for one in examples(corpus, "forecasting")}
    too_long = [one for one in originals.values() if sum(len(series.values) for series in one.series) > 300]
    assert results["forecasting"].left_out == ({OVER_MAX_POINTS: len(too_long)} if too_long else {})
    assert sum(result.left_out[OVER_MAX_POINTS] for result in results.values()) and not results["raw"].written
    loaded = load(tmp_path / "out", "forecasting")
    assert sum(map(len, loaded.values())) == results["forecasting"].written
    for row in loaded["train"]:
        assert [message["role"] for message in row["messages"]] == ["user", "assistant"]
        text = "".join(message["content"] for message in row["messages"])
        for series in originals[row["id"]].series:
            assert ", ".join(f"{value:z.4f}".replace("nan", "NaN") for value in series.values) in text


@pytest.mark.parametrize("decimals", [None, 1])
def test_the_reference_answer_of_every_prompt_earns_the_whole_reward(corpus, tmp_path, decimals):
    results = pipelines.export(corpus, tmp_path / "out", format="prompts", decimals=decimals)
    assert [name for name, result in results.items() if not result.written] == ["raw"]
    assert results["grounded_qa"].left_out.keys() <= {"examples whose answer code cannot check", OVER_MAX_POINTS}
    for row in rows_in(tmp_path / "out"):
        assert row["prompt"][-1]["role"] == "user"
        assert (reward(row["answer"], row["meta"]), reward("I like trains.", json.loads(row["meta"]))) == (1, 0)


def test_a_vision_export_loads_with_an_image_for_each_series_of_the_prompt(build, tmp_path):
    corpus = build(part("ahead", "synthetic", {"kind": "forecasting", "channels": [1, 2]}, examples=3))
    pipelines.export(corpus, tmp_path / "out", format="messages", series="plot")
    originals = {one.id: one for one in examples(corpus)}
    for row in load(tmp_path / "out", "ahead")["train"]:
        prompt, answer = (message["content"] for message in row["messages"])
        parts = originals[row["id"]].messages[0].parts
        assert [one["text"] or one["type"] for one in prompt] == [p if isinstance(p, str) else "image" for p in parts]
        assert len(row["images"]) == sum(isinstance(one, int) for one in parts)
        assert all(np.ptp(np.asarray(image.convert("L"))) > 200 for image in row["images"])
        assert reward(answer[0]["text"], row["meta"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"series": "plot"}, "need --format"),
        ({"format": "message"}, "Did you mean 'messages'"),
        ({"format": "prompts", "decimals": -1}, "--decimals"),
        ({"format": "prompts", "compress": False}, "--plain"),
        ({"format": "prompts", "max_points": 1}, "No example fits the format prompts"),
    ],
)
def test_options_that_do_not_fit_are_refused_and_leave_no_file(corpus, tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        pipelines.export(corpus, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
