"""No series trains on, or after, what a copy of it has in its validation or test split."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tsllm.pipelines.engine import comparing
from tsllm.pipelines.engine.local import LocalRunner
from tsllm.pipelines.leakage import index
from tsllm.pipelines.leakage.exclusions import LOST_STEPS, Reason
from tsllm.sources import base
from tsllm.sources.monash import Monash
from tsllm.sources.ucr import Ucr

from support import examples, manifest_of, part, rows_of, shard_times, walks, write_tsf

COPIED_CASE, SHORTENED = str(Reason.COPIED_CASE), str(Reason.SHORTENED)
WALK = walks(1, 1000)["s0_0"]
EVERY_STEP = {"kind": "raw", "length": 50}


def steps(corpus, name, split="train"):
    """Those whose values some example holds."""
    series = [one for row in examples(corpus, name, split) for one in row.series]
    return {one.offset + step for one in series for step in np.flatnonzero(~np.isnan(one.values)).tolist()}


def spans(*edges):
    return {step for start, stop in edges for step in range(start, stop)}


def dropped(corpus):
    return {one["name"]: one["dropped"] for one in manifest_of(corpus)["parts"] if one["dropped"]}


@pytest.fixture
def copy(tmp_path):
    """A part that reads one series."""

    def write(name, values, task=EVERY_STEP, **options):
        return part(name, write_tsf(tmp_path / f"{name}.tsf", {"x": values}) | options, task)

    return write


@pytest.fixture
def stages(monkeypatch):
    """The number of calls that each step has made."""
    call, calls_by_title = LocalRunner.call, {}

    def counting(self, title, calls):
        calls_by_title[title] = len(calls)
        return call(self, title, calls)

    monkeypatch.setattr(LocalRunner, "call", counting)
    return calls_by_title


def write_cases(folder, train, test):
    folder.mkdir()
    for split, rows in {"TRAIN": train, "TEST": test}.items():
        lines = [
            "\t".join([("even", "odd")[label % 2], *map(str, values)]) + "\n" for label, values in enumerate(rows)
        ]
        (folder / f"{folder.name}_{split}.tsv").write_text("".join(lines))
    return part(folder.name, {"kind": "ucr", "path": folder}, {"kind": "classification", "shots": [0, 2]})


@pytest.mark.parametrize(
    ("start", "stop", "whole_trains", "crop_trains"),
    [
        (0, 1000, [(0, 800)], [(0, 800)]),
        (0, 995, [(0, 796)], [(0, 796)]),
        (0, 600, [(0, 480)], [(0, 480)]),
        (333, 433, [(0, 413)], [(0, 80)]),
        (500, 1000, [(0, 800)], [(0, 300)]),
        (850, 950, [(0, 800)], []),
    ],
)
def test_a_crop_and_its_original_stop_training_where_the_other_is_first_scored(
    build, copy, start, stop, whole_trains, crop_trains
):
    corpus = build(copy("whole", WALK), copy("crop", (WALK[start:stop] * -3.7 + 50).astype(np.float32)))
    assert (steps(corpus, "whole"), steps(corpus, "crop")) == (spans(*whole_trains), spans(*crop_trains))
    assert (steps(corpus, "whole", "validation"), steps(corpus, "whole", "test")) == (
        spans((800, 900)),
        spans((900, 1000)),
    )
    lost = sum(own.get(LOST_STEPS, 0) for own in dropped(corpus).values())
    assert lost == 800 + (stop - start) * 4 // 5 - len(spans(*whole_trains)) - len(spans(*crop_trains))


def test_a_recording_that_begins_in_the_middle_of_anothers_test_split_trains_on_nothing(build, copy):
    values = walks(1, 5000)["s0_0"]
    corpus = build(copy("old", values[:1000]), copy("new", values[975:]))
    assert (steps(corpus, "old"), steps(corpus, "new")) == (spans((0, 800)), set())
    assert manifest_of(corpus)["parts"][1]["removed"] == [
        {"record": "new/x", "channel": None, "reason": SHORTENED, "matched": "old/x in part old, from step 0"}
    ]
    assert dropped(corpus) == {"new": {SHORTENED: 1, LOST_STEPS: 3220}}
    assert [one["records"] for one in manifest_of(corpus)["parts"]] == [1, 1]


@pytest.mark.parametrize("task", ["forecasting", "imputation", "foundations", "aspect_forecasting"])
def test_no_training_example_looks_ahead_and_the_test_examples_do_not_change(build, copy, task):
    values = walks(1, 4000)["s0_0"]
    whole = copy("whole", values, task) | ({"examples": 200} if task == "aspect_forecasting" else {})
    corpus = build(whole, copy("crop", values[:2000]))
    rows = examples(corpus, "whole")
    assert len({row.id for row in rows}) == len(rows)
    assert 1400 < max(steps(corpus, "whole")) < 1600
    for one in (one for row in rows for one in row.series):
        assert one.record == "whole/x"
        assert one.derived or np.array_equal(one.values, values[one.offset :][: len(one.values)])
    if "examples" not in whole:
        alone = build(whole, out="alone")
        scored = {key: row for key, row in rows_of(alone).items() if row[0] != "train"}
        assert scored.items() <= rows_of(corpus).items()


def test_a_table_exported_twice_keeps_values_covariates_and_texts_out(build, tmp_path):
    days = [date(2020, 1, 1) + timedelta(step) for step in range(1000)]
    price = walks(1, 1000, seed=1)["s1_0"]
    table = pl.DataFrame({"date": days, "sales": WALK, "price": price, "note": [f"note {n}." for n in range(1000)]})
    table[:500].write_csv(tmp_path / "old.csv")
    table.write_parquet(tmp_path / "new.parquet")
    options = {"kind": "table", "values": "sales", "covariates": "price", "text": "note"}
    corpus = build(
        part("old", options | {"path": tmp_path / "old.csv"}, "forecasting"),
        part("new", options | {"path": tmp_path / "new.parquet"}, "contextual_forecasting"),
    )
    assert dropped(corpus)["new"][LOST_STEPS] == 400
    rows = examples(corpus, "new", "train")
    assert {one.name for row in rows for one in row.series} == {"sales", "price"}
    assert spans((0, 380)) <= steps(corpus, "new") <= spans((0, 400))
    said = " ".join(part for row in rows for part in row.messages[0].parts if isinstance(part, str))
    told = {step for step in range(1000) if f"note {step}." in said}
    assert spans((300, 380)) <= told <= spans((0, 400))


def test_a_covariate_gives_way_to_a_target_and_never_the_reverse(build, copy, tmp_path):
    pl.DataFrame({"t": range(500), "y": walks(1, 500, seed=1)["s1_0"], "x": WALK[:500]}).write_csv(tmp_path / "a.csv")
    table = part("table", {"kind": "table", "path": tmp_path / "a.csv", "covariates": "x"}, EVERY_STEP)
    corpus = build(table, copy("long", WALK), copy("short", WALK[:300]))
    assert steps(corpus, "table") == spans((0, 240))
    assert steps(corpus, "long") == spans((0, 240))


def test_a_sparse_series_is_lined_up_as_a_whole(build, copy):
    rare = np.zeros(50)
    rare[[7, 30]] = 2, 1
    corpus = build(copy("late", rare), copy("early", rare, split=[0.5, 0.2, 0.3]), copy("other", np.roll(rare, 1)))
    assert [steps(corpus, name) for name in ("late", "early", "other")] == [spans((0, stop)) for stop in (25, 25, 40)]


def test_a_long_series_is_lined_up_across_its_pieces(build, copy, monkeypatch):
    monkeypatch.setattr(index, "BATCH_POINTS", 32)
    corpus = build(copy("whole", WALK), copy("crop", WALK[200:700]))
    assert steps(corpus, "whole") == spans((0, 600))


def test_identical_copies_of_a_series_that_repeats_itself_lose_nothing(build, copy):
    repeating = np.tile(WALK[:100], 10)
    assert dropped(build(copy("one", repeating), copy("two", repeating))) == {}


def test_a_cycle_on_a_trend_is_lined_up_by_its_values_although_its_changes_repeat(build, copy):
    rising = np.tile(WALK[:10], 100) + np.arange(1000) / 8
    corpus = build(copy("whole", rising), copy("crop", rising[100:600]))
    assert (steps(corpus, "whole"), steps(corpus, "crop")) == (spans((0, 500)), spans((0, 400)))


def test_two_datasets_of_one_source_are_compared_too(build, tmp_path):
    write_tsf(tmp_path / "in/long.tsf", {"x": WALK})
    write_tsf(tmp_path / "in/short.tsf", {"x": WALK[:900]})
    corpus = build(part("a", {"kind": "monash", "path": tmp_path / "in"}, EVERY_STEP))
    assert steps(corpus, "a") == spans((0, 720))


def test_a_duplicate_that_has_gone_pushes_nothing_out(build, tmp_path):
    write_tsf(tmp_path / "in/first.tsf", {"x": WALK})
    write_tsf(second := tmp_path / "in/second.tsf", {"x": WALK})
    second.write_text(f"@horizon 300\n{second.read_text()}")
    corpus = build(part("a", {"kind": "monash", "path": tmp_path / "in"}, EVERY_STEP))
    assert (dropped(corpus), steps(corpus, "a")) == ({"a": {"duplicate": 1}}, spans((0, 800)))


@pytest.mark.parametrize("length", [12, 60])
def test_a_training_case_that_another_part_tests_on_goes_and_serves_as_no_shot(build, tmp_path, length):
    a, b, c, d, e, f, g = walks(7, length, seed=3).values()
    one = write_cases(tmp_path / "one", [a, b, c, d], [e])
    two = write_cases(tmp_path / "two", [a, f, g], [b, (c - c.mean()) / c.std()])
    corpus = build(one, two)
    assert dropped(corpus) == {"one": {"same values as a test case": 1, COPIED_CASE: 1}}
    shown = {series.values.tobytes() for row in examples(corpus, "one") for series in row.series}
    assert shown == {values.tobytes() for values in (a, d, e)}
    assert [len(examples(corpus, "two", split)) for split in ("train", "test")] == [3, 2]


def test_cases_cut_from_a_series_and_the_series_give_way_to_each_others_test_data(build, copy, tmp_path):
    cases = write_cases(
        tmp_path / "cases", [WALK[100:160], WALK[200:260], WALK[745:805]], [WALK[300:360], WALK[340:400]]
    )
    corpus = build(cases, copy("series", WALK))
    assert steps(corpus, "series") == spans((0, 300))
    assert dropped(corpus) == {"cases": {COPIED_CASE: 1}, "series": {SHORTENED: 1, LOST_STEPS: 500}}


def test_a_set_of_cases_that_is_too_large_to_index_is_still_looked_up(build, tmp_path, monkeypatch):
    monkeypatch.setattr(Ucr, "indexed_shingles", lambda self, chunk: 0 if chunk.dataset == "large" else 6)
    a, b, c, *many = walks(40, 60, seed=3).values()
    large = write_cases(tmp_path / "large", [a, *many[2:]], many[:2])
    corpus = build(large, write_cases(tmp_path / "small", [b, c], [a * 2]))
    assert dropped(corpus) == {"large": {COPIED_CASE: 1}}


def test_an_opening_that_all_cases_share_identifies_none(build, tmp_path):
    cases = [np.r_[WALK[:40], values] for values in walks(80, 40, seed=1).values()]
    one = write_cases(tmp_path / "one", cases[:20], cases[20:40])
    assert dropped(build(one, write_cases(tmp_path / "two", cases[40:60], cases[60:]))) == {}


def test_parts_that_read_one_source_share_its_steps_and_take_nothing_from_each_other(build, copy, stages):
    first = copy("first", WALK)
    assert dropped(build(first, part("other", first["source"] | {"description": "The same."}, "forecasting"))) == {}
    corpus = build(first, first | {"name": "second"}, copy("crop", WALK[:900]))
    assert [stages[title] for title in ("Scan", "Sign", "Match and count", "Write")] == [2, 2, 2, 2]
    assert steps(corpus, "first") == steps(corpus, "second") == spans((0, 720))


def test_a_new_part_rebuilds_only_the_shards_that_it_touches_and_leaving_restores_them(build, copy, tmp_path, stages):
    write_tsf(tmp_path / "in/one.tsf", walks(3, seed=1))
    write_tsf(tmp_path / "in/two.tsf", {"x": WALK})
    recipe = part("a", {"kind": "monash", "path": tmp_path / "in"}, "forecasting")
    corpus = build(recipe)
    rows, before = rows_of(corpus), shard_times(corpus)
    after = shard_times(build(recipe, crop := copy("crop", WALK[:600])))
    assert {path for path, _ in before.items() & after.items()} == {path for path in before if "/one-" in path}
    stages.clear()
    assert (shard_times(build(recipe, crop)), stages) == (after, {})
    assert rows_of(build(recipe)) == rows


def test_rows_and_removals_depend_on_neither_chunks_nor_buckets_nor_the_order_of_parts(build, tmp_path, monkeypatch):
    series = walks(8, 400)
    crops = {name: values[10 * row : 200 + 25 * row] for row, (name, values) in enumerate(series.items())}
    parts = [
        part(name, write_tsf(tmp_path / f"{name}.tsf", own), "forecasting", examples=100)
        for name, own in {"whole": series, "crops": crops}.items()
    ]
    together = build(*parts, out="together")
    monkeypatch.setattr(base, "CHUNK_BYTES", 3000)
    monkeypatch.setattr(comparing, "BUCKET_ROWS", 40)
    apart = build(*reversed(parts), out="apart")
    assert rows_of(apart) == rows_of(together)
    removed = [{one["name"]: one["removed"] for one in manifest_of(own)["parts"]} for own in (together, apart)]
    assert removed[0] == removed[1]
    assert sum(map(len, removed[0].values())) == 8


OTHER = walks(2, 1000, seed=5)
TEST_FILES = {
    "the same": lambda table: table,
    "another column": lambda table: table.with_columns(extra=OTHER["s5_0"][800:]),
    "header in capitals": lambda table: table.rename({"load": "LOAD"}),
    "other name and units": lambda table: table.select("date", power=(pl.col("load") * 1.8 + 32).round(3)),
    "first value revised": lambda table: table.with_columns(load=np.r_[99.0, WALK[801:]]),
}


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("change", TEST_FILES)
def test_a_training_file_ends_where_the_test_file_takes_over(build, tmp_path, change, dated):
    table = pl.DataFrame({"date": [date(2020, 1, 1) + timedelta(step) for step in range(1000)], "load": WALK})
    (folder := tmp_path / "in").mkdir()
    for name, own in {"train": table, "test": TEST_FILES[change](table[800:])}.items():
        (own if dated else own.drop("date")).write_csv(folder / f"{name}.csv")
    corpus = build(part("a", {"kind": "table", "path": folder}, EVERY_STEP))
    assert (steps(corpus, "a"), steps(corpus, "a", "test")) == (spans((0, 800)), spans((0, 200)))


def test_copies_within_one_dataset_are_lined_up(build, tmp_path):
    corpus = build(part("a", write_tsf(tmp_path / "a.tsf", {"long": WALK, "short": WALK[:600] * 2}), EVERY_STEP))
    assert steps(corpus, "a") == spans((0, 480))


def test_a_channel_that_lags_another_of_its_record_costs_nothing(build, tmp_path):
    pl.DataFrame({"t": range(900), "now": WALK[100:], "before": WALK[:900]}).write_csv(tmp_path / "a.csv")
    assert dropped(build(part("a", {"kind": "table", "path": tmp_path / "a.csv"}, EVERY_STEP))) == {}


def machines(file, shared, seed, count=14):
    """A source that is split by machine. Each has two channels of its own, and a third from `shared`."""
    own = np.random.default_rng(seed).normal(size=(count, 2, 200)).round(3)
    tables = [
        pl.DataFrame(
            {"id": f"m{row}", "t": range(len(third)), "third": third, "a": a[: len(third)], "b": b[: len(third)]}
        )
        for row, (a, b) in enumerate(own)
        for third in [shared(row)]
    ]
    pl.concat(tables).write_csv(file)
    return {
        "kind": "table",
        "path": file,
        "split_by": "entity",
        "split": [0.5, 0.25, 0.25],
        "values": ["third", "a", "b"],
    }


@pytest.mark.parametrize("stagger", [0, 5])
def test_a_column_that_many_machines_share_does_not_make_them_copies(build, tmp_path, stagger):
    source = machines(tmp_path / "a.csv", lambda row: WALK[row * stagger :][:200], seed=0)
    corpus = build(part("a", source, EVERY_STEP), part("b", source | {"description": "The same."}, EVERY_STEP))
    assert dropped(corpus) == {} and examples(corpus, split="train") and examples(corpus, split="test")


def test_a_ramp_beside_other_channels_does_not_make_strangers_copies(build, tmp_path):
    def fleet(seed):
        source = machines(tmp_path / f"{seed}.csv", lambda row: np.arange(60.0 + row % 7) * (2 + seed), seed)
        return part(f"fleet{seed}", source, EVERY_STEP)

    assert dropped(build(fleet(0), fleet(1))) == {}


def test_a_change_of_size_reads_no_data_to_plan(build, copy, monkeypatch):
    whole, crop = copy("whole", WALK), copy("crop", WALK[:600])
    before, reads, read = manifest_of(build(whole, crop))["parts"][0], [], Monash.read
    monkeypatch.setattr(Monash, "read", lambda self, chunk: reads.append(chunk.dataset) or read(self, chunk))
    assert manifest_of(build(whole, crop | {"examples": 3}))["parts"][0] == before
    assert reads == ["crop"]


def test_rare_sales_of_many_items_are_not_taken_for_copies(build, tmp_path):
    sales = np.random.default_rng(0).random((1500, 300)) < 0.25
    source = write_tsf(tmp_path / "a.tsf", {f"item{row}": one for row, one in enumerate(sales.astype(float))})
    assert dropped(build(part("a", source, EVERY_STEP, examples=5))) == {}
