import numpy as np
import pytest

from tsllm import pipelines
from tsllm.schemas.errors import UserError

from support import examples, manifest_of, part, shard_times, walks, write_tsf


def removed(corpus):
    return [tuple(removal.values()) for one in manifest_of(corpus)["parts"] for removal in one["removed"]]


def records(corpus, split="*"):
    return {series.record for row in examples(corpus, split=split) for series in row.series}


def write_ucr(folder, train, test):
    (folder / "Cases").mkdir(parents=True)
    for split, rows in {"TRAIN": train, "TEST": test}.items():
        lines = ["\t".join([str(label), *map(str, values)]) + "\n" for label, values in rows]
        (folder / f"Cases/Cases_{split}.tsv").write_text("".join(lines))
    return {"kind": "ucr", "path": str(folder)}


def test_a_copy_of_held_out_data_is_removed_whole_and_listed_and_an_audit_agrees(tmp_path, build):
    secret = walks(2, seed=7)
    held = write_tsf(tmp_path / "benchmark.tsf", secret)
    source = write_tsf(tmp_path / "mine.tsf", walks(3) | {"disguised": secret["s7_1"][40:250] * 9 - 100})
    leaky = build(part("a", source, "forecasting"), out="leaky")
    assert "a/train: mine/disguised, disguised overlaps held-out benchmark/s7_1" in pipelines.audit(leaky, [held])

    clean = build(part("a", source, "forecasting"), holdout=[held])
    assert records(clean) == {"mine/s0_0", "mine/s0_1", "mine/s0_2"}
    assert removed(clean) == [("mine/disguised", "disguised", "overlaps held-out data", "benchmark/s7_1")]
    assert manifest_of(clean)["parts"][0]["dropped"]["overlaps held-out data"] == 1
    assert pipelines.audit(clean, [held]) == []


def test_an_audit_finds_a_sparse_copy_but_not_a_window_that_is_equal_by_chance(tmp_path, build):
    rare = np.zeros(40)
    rare[[7, 30]] = 2, 1
    held = write_tsf(tmp_path / "benchmark.tsf", {"rare": rare})
    source = write_tsf(tmp_path / "mine.tsf", {"copy": rare, "stranger": np.r_[np.arange(40) % 3, rare]})
    corpus = build(part("a", source | {"split": [1, 0, 0]}, {"kind": "raw", "length": 40}))
    assert len(examples(corpus)) == 3
    assert pipelines.audit(corpus, [held]) == ["a/train: mine/copy, copy overlaps held-out benchmark/rare"]


def test_a_new_holdout_rebuilds_only_the_shards_that_it_touches(tmp_path, build):
    write_tsf(tmp_path / "in/one.tsf", walks(3))
    write_tsf(tmp_path / "in/two.tsf", walks(3, seed=1))
    recipe = part("a", {"kind": "monash", "path": tmp_path / "in"}, "raw")
    before = shard_times(build(recipe))
    after = shard_times(build(recipe, holdout=[write_tsf(tmp_path / "held.tsf", walks(1, seed=1))]))
    assert {path for path, _ in before.items() & after.items()} == {path for path in before if "/one-" in path}


def test_only_the_matching_column_of_a_wide_table_goes(tmp_path, build):
    first, second = walks(2).values()
    (tmp_path / "wide.csv").write_text("t,a,b\n" + "".join(f"{t},{first[t]},{second[t]}\n" for t in range(300)))
    held = write_tsf(tmp_path / "held.tsf", {"b": second})
    corpus = build(part("a", {"kind": "table", "path": tmp_path / "wide.csv"}, "raw"), holdout=[held])
    assert {series.name for row in examples(corpus) for series in row.series} == {"a"}


def test_a_resampled_copy_goes_by_its_lineage(tmp_path, build):
    write_tsf(tmp_path / "in/electricity_weekly_dataset.tsf", walks(2))
    write_tsf(tmp_path / "in/other.tsf", walks(1, seed=1))
    held = write_tsf(tmp_path / "electricity_hourly_dataset.tsf", walks(1, seed=2))
    corpus = build(part("a", {"kind": "monash", "path": tmp_path / "in"}, "raw"), holdout=[held])
    assert records(corpus) == {"other/s1_0"}
    assert {removal[2:] for removal in removed(corpus)} == {("same origin as held-out data", "electricity_hourly")}


def test_a_part_that_is_all_held_out_fails(tmp_path, build):
    source = write_tsf(tmp_path / "a.tsf", walks(2))
    with pytest.raises(UserError, match="Its data is held out"):
        build(part("a", source, "raw"), holdout=[source])


def test_copies_and_multiples_count_as_one_series(tmp_path, build):
    load, other = (50_000 + 300 * values for values in walks(2, 3000).values())
    sparse = np.array([0.0] * 40 + [1.0] + [0.0] * 40)
    series = {"load": load, "copy": load, "multiple": (load * 0.9268).round(), "other": other}
    series |= {
        "near": load + other / 100,
        "flat": [1] * 99,
        "flat too": [1] * 99,
        "sparse": sparse,
        "twice": 2 * sparse,
    }
    source = write_tsf(tmp_path / "a.tsf", series)
    assert removed(build(part("a", source, "raw"))) == [
        ("a/copy", "copy", "duplicate", "a/load"),
        ("a/multiple", "multiple", "duplicate", "a/load"),
    ]
    assert len(records(build(part("a", source, "raw", keep_duplicates=True)))) == len(series)


def test_a_training_case_that_is_also_a_test_case_goes_and_serves_as_no_shot(tmp_path, build):
    a, b, c, d, e = walks(5, 40).values()
    source = write_ucr(
        tmp_path / "ucr",
        [("up", a), ("down", b), ("up", c), ("up", a), ("down", a)],
        [("down", c), ("down", c), ("up", d), ("up", e)],
    )
    corpus = build(part("a", source, {"kind": "classification", "shots": 2}))
    assert [removal[2] for removal in removed(corpus)] == ["same values as a test case", "duplicate"]
    assert (len(examples(corpus, split="train")), len(examples(corpus, split="test"))) == (3, 4)
    assert not records(corpus) & {removal[0] for removal in removed(corpus)}


def test_holding_out_a_benchmark_spares_its_training_cases(tmp_path, build):
    a, b, c, d = walks(4, 60).values()
    source = write_ucr(tmp_path / "ucr", [(1, a), (2, b), (2, np.roll(c, 10) * 2)], [(2, c), (1, d)])
    corpus = build(part("a", source, {"kind": "classification", "shots": 0}), holdout=[source])
    assert (len(examples(corpus, split="train")), len(examples(corpus, split="test"))) == (2, 2)
