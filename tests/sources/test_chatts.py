"""Export to the ChatTS convention, and the source that reads it."""

import codecs
import gzip
import json

import numpy as np
import pyarrow as pa
import pytest

from tsllm import pipelines, sources
from tsllm.pipelines.publishing import export as exporting
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series
from tsllm.sources import base
from tsllm.sources.chatts_rows import Unfit, to_line, to_record

from sharing_support import chatts_rows, contents, synthetic, write_jsonl, write_table
from support import examples, part


def read(path):
    return list(sources.read("chatts", path))


def exported_rows(folder):
    files = sorted(folder.rglob("*.jsonl*"))
    return [json.loads(line) for file in files for line in pa.input_stream(str(file)).read().splitlines()]


def said(example):
    """The conversation with its values in place, however the series are numbered and the text is cut."""

    def show(piece):
        if isinstance(piece, str):
            return piece
        series = example.series[piece]
        scale = None if series.scale_from is None else example.series[series.scale_from].values.tolist()
        return f"<{series.values.tolist()} {scale}>"

    return [(role, "".join(map(show, parts))) for role, parts in example.messages]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, tokenizer):
    parts = [synthetic("next", 40), synthetic("sums", 40, "foundations"), synthetic("bare", 10, "raw")]
    folder = tmp_path_factory.mktemp("corpus")
    pipelines.build({"tokenizer": tokenizer, "parts": parts}, folder, workers=1, progress=False)
    return folder


def test_an_export_follows_the_convention_and_counts_what_it_cannot_hold(corpus, tmp_path):
    results = pipelines.export(corpus, tmp_path / "out")
    assert results["bare"].left_out == {"examples that are not questions with answers": 10}
    assert all(results[name].written + results[name].left_out.total() == 40 for name in ("next", "sums"))
    rows, originals = exported_rows(tmp_path / "out"), {example.id: example for example in examples(corpus)}
    assert len(rows) == results["next"].written + results["sums"].written
    for row in rows:
        assert row["input"].count("<ts><ts/>") == len(row["timeseries"]) and "<ts>" not in row["output"]
    forecast = next(row for row in rows if row["id"].startswith("next") and len(originals[row["id"]].series) == 2)
    history, target = originals[forecast["id"]].series
    assert forecast["timeseries"] == [history.values.tolist()]
    assert json.loads(forecast["output"]) == target.values.tolist()
    index = json.loads((tmp_path / "out" / "dataset_info.json").read_text())
    assert index["next_train"]["file_name"] == "next/train" and "bare_train" not in index


def test_an_export_builds_back_into_the_same_conversations_and_splits(corpus, build, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "FILE_BYTES", 20_000)
    pipelines.export(corpus, tmp_path / "out", parts=["next", "sums"], keep_gaps=True)
    assert len(list((tmp_path / "out" / "next" / "train").iterdir())) > 1
    back = build(part("back", {"kind": "chatts", "path": tmp_path / "out"}, "text"))
    for split in ("train", "validation", "test"):
        wanted = [*examples(corpus, "next", split), *examples(corpus, "sums", split)]
        assert sorted(map(said, examples(back, split=split))) == sorted(map(said, wanted))


def test_an_export_of_series_that_are_split_by_time_builds_back_whole(build, tmp_path):
    table = {"kind": "table", "path": write_table(tmp_path / "load.csv")}
    first = build(
        part("next", table, "forecasting", examples=120), part("told", table, "announced_forecasting", examples=12)
    )
    pipelines.export(first, tmp_path / "out", keep_gaps=True)
    back = build(part("back", {"kind": "chatts", "path": tmp_path / "out"}, "text"), out="back")
    assert len(examples(back, split="train")) > 80 and contents(back) == contents(first)


def test_gaps_are_left_out_unless_asked_for():
    series = [Series("load", np.array([1.0, np.nan]))]
    example = Example([Message("user", ["Is ", 0, " whole?"]), Message("assistant", ["No."])], series)
    with pytest.raises(Unfit, match="missing values"):
        to_line(example, keep_gaps=False)
    assert json.loads(to_line(example, keep_gaps=True))["timeseries"] == [[1.0, None]]


@pytest.mark.parametrize("parts", [["A headline with <ts><ts/>"], ["<t", "s><ts", "/>"]])
def test_text_that_would_pass_for_a_series_is_left_out(parts):
    with pytest.raises(Unfit, match="own text"):
        to_line(Example([Message("user", parts), Message("assistant", ["Yes."])], []), keep_gaps=False)


def test_a_system_prompt_and_earlier_turns_come_back():
    series = [Series("load", np.array([1.5, 1e-300])), Series("load", np.array([3.0]), scale_from=0)]
    turns = [("system", ["Be brief."]), ("user", ["Go on: ", 0]), ("assistant", ["é ", 1, "."])]
    messages = [Message(*turn) for turn in [*turns, ("user", ["Sure?"]), ("assistant", ["Yes."])]]
    record = to_record(json.loads(to_line(Example(messages, series), keep_gaps=False)), "id", "dataset")
    assert record.example.messages == messages
    assert [one.to_json() for one in record.example.series] == [one.to_json() for one in series]


def test_an_export_overwrites_nothing_and_leaves_nothing_when_it_fails(corpus, tmp_path):
    write_jsonl(tmp_path / "mine" / "notes.jsonl", [{}])
    for out, parts, message in [
        (tmp_path / "mine", [], "not a new or empty folder"),
        (corpus / "export", [], "inside the corpus"),
        (tmp_path / "out", ["sum"], "Did you mean 'sums'"),
        (tmp_path / "out", ["bare"], "No example fits"),
    ]:
        with pytest.raises(UserError, match=message):
            pipelines.export(corpus, out, parts=parts)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("form", ["plain", "windows", "zst", "gz", "array"])
def test_every_form_of_a_file_reads_the_same_in_any_ranges(tmp_path, monkeypatch, form):
    rows = chatts_rows(12)
    data = write_jsonl(tmp_path / "clean.jsonl", rows).read_bytes()
    name, data = {
        "plain": ("a.jsonl", data.rstrip()),
        "windows": ("a.JSONL", codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n\r\n")),
        "zst": ("a.jsonl.zst", pa.compress(data, "zstd", asbytes=True)),
        "gz": ("a.jsonl.gz", gzip.compress(data)),
        "array": ("a.json", json.dumps(rows, indent=2).encode()),
    }[form]
    (tmp_path / name).write_bytes(data)
    monkeypatch.setattr(base, "CHUNK_BYTES", 1000)
    records = read(tmp_path / name)
    assert [[channel.values.tolist() for channel in r.channels] for r in records] == [r["timeseries"] for r in rows]
    assert records[3].messages[0].parts == ["Load ", 0, " and température ", 1, ": which rose, in case 3?"]
    assert len({record.id for record in records}) == 12


@pytest.mark.parametrize(
    ("name", "dataset", "split"),
    [
        ("sft/train.jsonl", "sft", "train"),
        ("sft_val.jsonl", "sft", "validation"),
        ("sft/test-00001-of-00002.jsonl", "sft", "test"),
        ("sft/test/00000.jsonl", "sft", "test"),
        ("sft/test_set.jsonl", "sft", "test"),
        ("sft/dev.jsonl", "sft", "validation"),
        ("SftTest.jsonl", "Sft", "test"),
        ("dev/train.jsonl", "dev", "validation"),
    ],
)
def test_a_files_name_gives_its_split(tmp_path, name, dataset, split):
    write_jsonl(tmp_path / "data" / name, chatts_rows())
    assert {(record.dataset, record.split) for record in read(tmp_path / "data")} == {(dataset, split)}


def test_a_split_at_the_start_of_a_name_counts_beside_its_counterpart(tmp_path):
    write_jsonl(tmp_path / "test_sft.jsonl", chatts_rows(30))
    assert "train" in {record.split for record in read(tmp_path)}
    write_jsonl(tmp_path / "train_sft.jsonl", chatts_rows(1))
    assert [record.split for record in read(tmp_path)] == ["test"] * 30 + ["train"]


def test_questions_on_one_series_share_a_split(tmp_path):
    rows = chatts_rows(60)
    again = [row | {"input": "Again: <ts><ts/><ts><ts/>"} for row in rows]
    splits = [record.split for record in read(write_jsonl(tmp_path / "latest.jsonl", rows + again))]
    assert splits[:60] == splits[60:] and set(splits) == {"train", "validation", "test"}


def test_a_row_with_an_empty_answer_is_dropped_and_counted(build, tmp_path):
    rows = chatts_rows(3)
    rows[1]["output"] = ""
    corpus = build(part("own", {"kind": "chatts", "path": write_jsonl(tmp_path / "train.jsonl", rows)}, "text"))
    figures = pipelines.stats(corpus)["parts"]["own"]
    assert figures["examples"] == 2 and sum(figures["dropped"].values()) == 1


def test_the_evaluation_sets_of_chatts_are_test_data(tmp_path):
    rows = [{"question": "<ts><ts/>?", "answer": "Up.", "timeseries": [[1, n]], "ability_types": []} for n in range(9)]
    (tmp_path / "dataset_a.json").write_text(json.dumps(rows))
    assert [record.split for record in read(tmp_path)] == ["test"] * 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"timeseries": [[1, 2]]}, "line 2: its text has 2 <ts><ts/>, but `timeseries` has 1 series"),
        ({"timeseries": [[[0.1], [1.0]], [[0.2], [1.0]]]}, "line 2: its series are nested"),
        ({"timeseries": [[1, "2,5"], [1]]}, "line 2: `timeseries` should hold .* not '2,5'"),
        ({"timeseries": [[], [1]]}, "line 2: a series in `timeseries` is empty"),
        ({"output": None}, "line 2: `output`: should be a valid string"),
    ],
)
def test_a_bad_row_is_named(tmp_path, change, message):
    first, second = chatts_rows(2)
    with pytest.raises(UserError, match=rf"rows\.jsonl: {message}"):
        read(write_jsonl(tmp_path / "rows.jsonl", [first, second | change]))


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("a.jsonl", lambda data: data[:-30], "line 6 is not JSON"),
        ("a.jsonl", lambda data: b"", "empty"),
        ("a.jsonl", lambda data: b'{"text": "other"}', "line 1: it has no `input`"),
        ("a.jsonl.zst", lambda data: pa.compress(data, "zstd", asbytes=True)[:-30], "Cannot read it"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, spoil, message):
    (tmp_path / name).write_bytes(spoil(write_jsonl(tmp_path / "clean.jsonl", chatts_rows()).read_bytes()))
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        read(tmp_path / name)
