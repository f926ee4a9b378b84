"""A built corpus as a source: filtering, sampling, merging, and what must not leak between corpora."""

import json
import shutil

import duckdb
import numpy as np
import polars as pl
import pytest

from tsllm import pipelines, sources
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.shards import ShardWriter, to_arrow
from tsllm.sources.corpus.source import FILTERED
from tsllm.sources.stored import LEAK

from sharing_support import contents, synthetic
from support import ROOT, examples, manifest_of, part

VALUES = np.random.default_rng(0).normal(size=1000).cumsum().round(3)
SHORT = {"kind": "forecasting", "context": [8, 8], "horizon": [4, 4]}
LONG = {"kind": "forecasting", "context": [48, 64], "horizon": [8, 8]}


def table(folder, name, values, **options):
    folder.mkdir(exist_ok=True)
    days = np.datetime64("2020-01-01") + np.arange(len(values))
    (folder / f"{name}.csv").write_text("date,load\n" + "".join(map("{},{}\n".format, days, values)))
    return {"kind": "table", "path": folder / f"{name}.csv", **options}


def taken(name, path, examples=None, **options):
    return {"name": name, "source": {"kind": "corpus", "path": str(path), **options}, "examples": examples}


def read(path, **options):
    return list(sources.read("corpus", path, **options))


def last_step(corpus, name):
    rows = [row for row in examples(corpus, name, "train") if row.dataset != "synthetic"]
    return max(one.offset + len(one.values) for row in rows for one in row.series)


def first_scored(corpus, name="*"):
    return min(row.series[-1].offset for split in ("validation", "test") for row in examples(corpus, name, split))


@pytest.fixture(scope="module")
def first(tmp_path_factory, tokenizer):
    """Trains on the first 800 of VALUES, in several shards."""
    folder = tmp_path_factory.mktemp("first")
    load = table(folder, "load", VALUES, terms="restricted", licence="Ours", citation="Us (2024)")
    parts = [part("long", load, LONG, examples=150), part("short", load, SHORT, examples=150)]
    parts.append(synthetic("asked", 20, "grounded_qa"))
    recipe = {"tokenizer": tokenizer, "parts": parts, "shard_examples": 40}  # the later shards overlap no copy
    pipelines.build(recipe, folder / "corpus", workers=1, progress=False)
    return folder / "corpus"


def test_a_corpus_comes_through_whole_with_its_terms_and_citations(first, build):
    again = build(taken("all", first))
    assert contents(again) == contents(first) and pipelines.verify(again) == []
    (own,), before = manifest_of(again)["parts"], manifest_of(first)["parts"]
    assert (own["terms"], own["dropped"], own["trained_until"]) == ("restricted", {}, before[0]["trained_until"])
    assert all(one["licence"] in own["licence"] and one["citation"] in own["citation"] for one in before)
    assert {row.id for row in examples(again)} == {f"all-{row.id}" for row in examples(first)}
    assert pipelines.report(again).exists()


def test_only_leaving_out_the_restricted_parts_lifts_the_restriction(first):
    def terms(**options):
        return sources.source_class("corpus").parse({"path": str(first), **options}, "").provenance().terms

    assert (terms(terms="open"), terms(parts="asked"), terms(path=str(first / "long" / "train"))) == (
        *("restricted", "open", "restricted"),
    )


def test_a_version_1_corpus_is_taken_and_says_that_a_model_wrote_some_of_it(build):
    old = ROOT / "tests" / "stored" / "v1" / "corpus"
    again = build(taken("old", old))
    assert contents(again) == contents(old) and "language model wrote" in (again / "README.md").read_text()


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("task = 'grounded_qa'", lambda row, split: row.task == "grounded_qa"),
        ("horizon > 4 AND split <> 'test'", lambda row, split: row.meta.get("horizon") == 8 and split != "test"),
        ("part IN ('short') OR form LIKE 'op%'", lambda row, _: "short" in row.id or row.meta.get("form") == "open"),
        ("dataset <> 'it''s -- select' AND series_tokens < 3", lambda row, split: row.series_tokens < 3),
        (pl.col("series").list.len() == 1, lambda row, split: len(row.series) == 1),
    ],
)
def test_a_filter_takes_the_rows_that_meet_it(first, condition, wanted):
    rows = [(row, split) for split in ("train", "validation", "test") for row in examples(first, split=split)]
    expected = {(row.id, split) for row, split in rows if wanted(row, split)}
    assert {(record.id, record.split) for record in read(first, filter=condition)} == expected != set()


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("id IN (SELECT id FROM read_csv('FILE'))", "SELECT is not allowed"),
        ("id IN (FROM \"READ_CSV\"('FILE'))", "is not allowed"),
        ("id IN (FROM 'FILE')", "FROM is not allowed"),
        ("id = '' /*'*/ OR id IN (SELECT id FROM read_csv('FILE')) --'", "cannot read it"),
        ("id = E'\\'' OR id IN (SELECT id FROM read_csv('FILE')) OR id = ''", "cannot read it"),
        ("pl.col('task') == 'qa'", "as text it is SQL"),
        ("task = ", "Write a condition"),
        ("horizn > 4 OR true", "Did you mean 'horizon'"),
        ('task = "forecasting"', "single quotes"),
        ("task > 3", "filter: "),
        ("task = 'none'", "320 rows that the filter leaves out"),
    ],
)
def test_a_filter_that_is_no_condition_on_the_row_is_refused(first, tmp_path, condition, message):
    (tmp_path / "ids.csv").write_text(f"id\n{examples(first, 'asked')[0].id}\n")
    with pytest.raises(UserError, match=message):
        read(first, filter=condition.replace("FILE", str(tmp_path / "ids.csv")))


def test_a_sample_of_what_the_filter_leaves_is_counted(first, build):
    sample = build(taken("some", first, examples=40, filter=pl.col("task") == "forecasting"))
    assert len(rows := contents(sample)) == 40 and set(map(repr, rows)) <= set(map(repr, contents(first, "*o*")))
    assert manifest_of(sample)["parts"][0]["dropped"] == {FILTERED: 20}


def test_a_corpus_part_takes_no_task(first, build):
    with pytest.raises(UserError, match="keep their own tasks"):
        build(taken("all", first) | {"task": "forecasting"})


def test_shards_that_other_tools_filtered_are_taken(first, build, tmp_path):
    (tmp_path / "mine").mkdir()
    pl.read_parquet(first / "*/train/*.parquet").write_parquet(tmp_path / "mine" / "kept_train.parquet")
    rows = f"read_parquet(['{first}/*/validation/*.parquet', '{first}/*/test/*.parquet'], filename=true)"
    duckdb.sql(f"COPY (SELECT * FROM {rows}) TO '{tmp_path}/mine/rest.parquet'")
    again = build(taken("mine", tmp_path / "mine", filtered_from=str(first)))
    assert contents(again) == contents(first) and manifest_of(again)["parts"][0]["terms"] == "restricted"


def test_files_that_name_no_split_or_hold_no_examples_are_refused(first, tmp_path):
    rows, file = pl.read_parquet(first / "asked/train/*.parquet"), tmp_path / "rows.parquet"
    for frame, options, message in [
        (rows, {}, "nothing says which split"),
        (rows.drop("series"), {}, "no column 'series'"),
        (
            rows.with_columns(series=pl.col("series").list.head(0)),
            {"as_split": "test"},
            "names a series that it lacks",
        ),
        (rows.with_columns(meta=pl.lit("{")), {"as_split": "test"}, "not JSON"),
        (rows.with_columns(messages=pl.lit(1)), {"as_split": "test"}, "column 'messages'"),
    ]:
        frame.write_parquet(file)
        with pytest.raises(UserError, match=f"rows.parquet.*{message}"):
            read(file, **options)
    rows.drop("meta", "text_tokens").write_parquet(file)
    assert [record.split for record in read(file, as_split="test")] == ["test"] * len(rows)


def test_a_shard_that_was_changed_under_its_manifest_is_refused(first, tmp_path):
    shard = next(shutil.copytree(first, tmp_path / "copy").glob("long/train/*"))
    pl.read_parquet(shard).head(3).write_parquet(shard)
    with pytest.raises(UserError, match="damaged"):
        read(tmp_path / "copy")


@pytest.mark.parametrize(
    ("name", "values", "task", "shift"),
    [("load", VALUES[:600], SHORT, 0), ("renamed", 3 * VALUES[100:600] + 7, LONG, 100)],
)
def test_a_merge_drops_and_counts_the_training_rows_that_another_corpus_scores(
    first, build, tmp_path, name, values, task, shift
):
    second = build(part("other", table(tmp_path, name, values), task, examples=100), out="second")
    merged = build(taken("a", first), taken("b", second))
    limit, trained = first_scored(second) + shift, examples(first, "*o*", "train")
    late = [row for row in trained if row.series[-1].offset + len(row.series[-1].values) > limit]
    kept = {row.id for row in examples(merged, "a", "train") if row.task == "forecasting"}
    assert late and kept == {f"a-{row.id}" for row in trained if row not in late}
    assert manifest_of(merged)["parts"][0]["dropped"] == {f"{LEAK} (train)": len(late)}
    assert contents(merged, "b") == contents(second)
    assert len(examples(merged, "a", "test")) == len(examples(first, split="test"))


def test_rows_that_two_corpora_share_are_trained_on_once(first, build, tmp_path):
    merged = build(taken("a", first), taken("b", shutil.copytree(first, tmp_path / "copy")))
    assert len(examples(merged, split="train")) == len(examples(first, split="train"))


def test_a_corpus_and_raw_data_each_give_way_to_what_the_other_scores(first, build, tmp_path):
    earlier = table(tmp_path, "earlier", -VALUES[:600])  # scored from step 480
    merged = build(taken("a", first), part("raw", earlier, LONG, examples=20))
    assert 440 < last_step(merged, "a") <= 480

    later = table(tmp_path, "later", np.concatenate([VALUES, VALUES[::-1] ** 2]))  # trains up to step 1600
    merged = build(taken("a", first, parts="long"), part("raw", later, LONG, examples=200), out="other")
    assert 760 < last_step(merged, "raw") <= first_scored(first, "long")
    assert contents(merged, "a") == contents(first, "long")


@pytest.mark.parametrize("steps", [slice(200, 400), slice(900, 1000)], ids=["trained on", "only tested"])
def test_a_holdout_removes_every_row_of_a_series_that_it_matches(first, build, tmp_path, steps):
    held = table(tmp_path, "benchmark", VALUES[steps])
    held["path"] = str(held["path"])
    clean = build(taken("a", first, parts=["long", "asked"]), taken("b", first / "short"), holdout=[held])
    assert pipelines.audit(clean, [held]) == []
    assert {row.dataset for split in ("train", "validation") for row in examples(clean, split=split)} == {"synthetic"}
    assert len(examples(clean, split="test")) == len(examples(first, split="test"))
    removed = manifest_of(clean)["parts"][1]["removed"]  # these rows are too short to match by themselves
    assert {one["reason"] for one in removed} == {"same series as a row that overlaps held-out data"}
    assert all(one["matched"].endswith("in part a") for one in removed)


def test_a_patient_whom_one_corpus_tests_is_not_trained_on_from_another(build, tmp_path):
    for name, split, patients in [("a", "train", (1, 2)), ("b", "test", (2,))]:
        (tmp_path / name).mkdir()
        with open(tmp_path / name / f"{split}.parquet", "wb") as file:
            writer = ShardWriter(file)
            for patient in patients:
                ecg = Series("I", VALUES[patient * ord(name) :][:9], record=f"{name}{patient}")
                said = [Message("user", [0]), Message("assistant", ["Normal."])]
                writer.write(to_arrow([Example(said, [ecg], "qa", str(patient), name, [f"ptbxl:patient:{patient}"])]))
            writer.close()
    merged = build(taken("a", tmp_path / "a"), taken("b", tmp_path / "b"))
    assert [row.id for row in examples(merged)] == ["a-1", "b-2"]
    assert str(tmp_path) not in json.dumps(manifest_of(merged))
