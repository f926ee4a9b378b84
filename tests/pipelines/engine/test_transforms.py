"""The transforms for a user's own pipeline."""

from datetime import date, timedelta

import apache_beam as beam
import polars as pl
import pytest

from tsllm import pipelines
from tsllm.model import train
from tsllm.pipelines.transforms import MakeExamples, ReadRecords, WriteShards, write_shards
from tsllm.schemas.errors import UserError

from model_support import PRESET
from support import blocks, examples, manifest_of, rows_of, walks, write_tsf


def test_the_manuals_pipeline_writes_a_corpus_that_verifies_and_trains(tmp_path, tokenizer, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(write_shards, "fetch_tokenizer", lambda name: open(tokenizer, "rb").read())  # noqa: SIM115
    days, (busy, quiet) = [date(2020, 1, 1) + timedelta(step) for step in range(900)], walks(2, 900).values()
    shops = {"busy": busy + 500, "quiet": quiet}
    pl.concat(pl.DataFrame({"shop": name, "date": days, "sales": own}) for name, own in shops.items()).write_csv(
        "sales.csv"
    )
    exec(blocks("docs/how-to/beam.md", "python")[0], {})
    corpus = tmp_path / "corpus"
    rows = examples(corpus, "busy-shops")
    assert pipelines.verify(corpus) == [] and len(rows) > 10
    assert all(row.meta["context"] >= 64 and row.series[0].values.min() > 100 and row.text_tokens for row in rows)
    assert max(row.series[1].offset + len(row.series[1].values) for row in examples(corpus, split="train")) <= 720
    assert "no search for copies" in manifest_of(corpus)["parts"][0]["notices"][0]
    assert "<svg" in pipelines.report(corpus).read_text("utf-8")
    assert train(PRESET, corpus, tmp_path / "run", progress=False).stages[-1].finished


def test_parts_are_added_and_replaced_with_their_terms_and_drops(tmp_path, tokenizer):
    source = write_tsf(tmp_path / "a.tsf", walks(4) | {"short": [1, 2, 3]})

    def write(seed, *parts):
        with beam.Pipeline(runner="FnApiRunner") as pipeline:
            open_, closed = (
                pipeline | terms >> ReadRecords(source | {"terms": terms}) for terms in ("open", "restricted")
            )
            inputs = {"open": open_, "mixed": (open_, closed | beam.Filter(lambda record: False)) | beam.Flatten()}
            for name in parts:
                made = inputs[name] | f"Make {name}" >> MakeExamples("forecasting", seed)
                made | WriteShards(tmp_path / "corpus", part=name, tokenizer=tokenizer, shard_examples=20)
        assert pipelines.verify(tmp_path / "corpus") == []
        return rows_of(tmp_path / "corpus")

    first = write(0, "open", "mixed")
    described = {one["name"]: one for one in manifest_of(tmp_path / "corpus")["parts"]}
    assert {name: one["terms"] for name, one in described.items()} == {"open": "open", "mixed": "restricted"}
    assert described["open"]["dropped"]["too short (train)"] == 1 and len(described["open"]["units"]) > 1
    assert {key.partition("-")[0] for key, _ in first.items() & write(1, "open").items()} == {"mixed"}
    assert write(0, "open") == first
    with pytest.raises(UserError, match="which your own pipeline wrote and a build would delete"):
        recipe = {"tokenizer": tokenizer, "parts": [{"name": "new", "source": source, "task": "raw"}]}
        pipelines.build(recipe, tmp_path / "corpus", progress=False)


def test_shots_come_from_the_training_records_that_reach_the_task(tmp_path, tokenizer):
    (folder := tmp_path / "Cases").mkdir()
    for seed, split in enumerate(["TRAIN", "TEST"]):
        rows = ["\t".join(map(str, [row % 2, *values])) for row, values in enumerate(walks(8, 20, seed).values())]
        (folder / f"Cases_{split}.tsv").write_text("\n".join(rows) + "\n")
    with beam.Pipeline(runner="FnApiRunner") as pipeline:
        records = pipeline | ReadRecords({"kind": "ucr", "path": folder})
        (
            records
            | MakeExamples({"kind": "classification", "shots": 2})
            | WriteShards(tmp_path / "corpus", tokenizer=tokenizer)
        )
    trained = {row.series[0].record for row in examples(tmp_path / "corpus", split="train")}
    shots = [row.meta["shots"] for row in examples(tmp_path / "corpus", split="test")]
    assert len(shots) == 8 and all(len(own) == 2 and set(own) <= trained for own in shots)


def test_a_task_that_needs_a_teacher_is_refused():
    with pytest.raises(UserError, match=r"needs a teacher\. Build it from a recipe"):
        MakeExamples("open_qa")
