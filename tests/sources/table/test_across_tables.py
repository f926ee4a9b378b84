"""What tables say of each other: the same people, the same rows, or only the same names."""

import numpy as np
import pytest

from tsllm import pipelines
from tsllm.sources.table.source import Table

from readers_support import day, lines, read, values, write
from support import examples, manifest_of, part


def source(path, header, rows, **options):
    return {"kind": "table", "path": str(write(path, lines(header, *rows))), **options}


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).round(3)


def cohort(path, patients, seed):
    rows = [(patient, "ab"[patient % 2], *row) for patient, row in zip(patients, noise(seed, 99, 4), strict=False)]
    return source(path, "patient,label,t0,t1,t2,t3", rows)


def patients_in(corpus, **where):
    return {name for row in examples(corpus, **where) for name in row.entities if name.startswith("patient:")}


def test_a_held_out_patient_is_removed_from_another_table(tmp_path, build):
    held = cohort(tmp_path / "bench.csv", range(10), 1)
    recipe = part("a", cohort(tmp_path / "cohort.csv", range(40), 0), "classification")
    assert pipelines.audit(build(recipe, out="leaky"), [held])
    trained = patients_in(build(recipe, holdout=[held]), split="train")
    assert trained and not trained & {f"patient:{number}" for number in range(10)}


def test_a_test_patient_is_not_trained_on_in_another_table(tmp_path, build):
    rows = [(patient, day(i), value) for patient in range(40) for i, value in enumerate(noise(patient, 20))]
    vitals = source(tmp_path / "vitals.csv", "Patient ID,date,pulse", rows)
    corpus = build(
        part("a", cohort(tmp_path / "cohort.csv", range(40), 0), "classification"), part("b", vitals, "raw")
    )
    tested, trained = patients_in(corpus, part="a", split="test"), patients_in(corpus, part="b", split="train")
    assert tested and trained and not tested & trained


def test_files_and_ids_that_only_share_a_name_are_strangers(tmp_path, build):
    eu, us = (
        source(tmp_path / f"{seed}/sales.csv", "date,v", [(day(i), v) for i, v in enumerate(noise(seed, 50))])
        for seed in (0, 1)
    )
    rows = [(number, "ab"[number % 2], *row) for number, row in enumerate(noise(2, 30, 4))]
    cases = source(tmp_path / "0/data.csv", "id,label,t0,t1,t2,t3", rows)
    rows = [(number, day(i), value) for number in range(30) for i, value in enumerate(noise(number + 9, 20))]
    series = source(tmp_path / "1/data.csv", "id,date,v", rows)
    corpus = build(part("a", eu, "raw"), part("b", cases, "classification"), part("c", series, "raw"), holdout=[us])
    assert [one["removed"] for one in manifest_of(corpus)["parts"]] == [[], [], []]


@pytest.mark.parametrize(
    ("header", "row"), [("date,v", "{},{}"), ("Date,V", "{},{}"), ("date,v", "{},{}000"), ("date,v,w", "{},{},1")]
)
def test_times_that_a_test_file_repeats_leave_the_training_file(tmp_path, dropped, header, row):
    write(tmp_path / "train.csv", lines("date,v", *[(day(i), i) for i in range(36)]))
    write(tmp_path / "test.csv", lines(header, *[row.format(day(i), i) for i in range(30, 40)]))
    test, train = read("table", tmp_path)
    assert (values(train), test.length) == (list(range(30)), 10)
    assert sum(dropped(tmp_path).values()) == 6


def test_in_folders_of_splits_a_series_is_known_by_its_name_or_its_rows(tmp_path):
    for name, level in {"a": 0, "b": 100, "c": 200}.items():
        write(tmp_path / f"train/{name}.csv", lines("date,v", *[(day(i), level + i) for i in range(36)]))
    for name, level in {"A": 0.5, "renamed": 100, "other": 900}.items():
        write(tmp_path / f"test/{name}.csv", lines("date,v", *[(day(i), level + i) for i in range(30, 40)]))
    assert [record.length for record in read("table", tmp_path) if record.split == "train"] == [30, 30, 36]
    source = Table(path=str(tmp_path))
    assert [len(chunk.facts["ends"]) for chunk in source.chunks()] == [0, 0, 0, 1, 1, 0]


def test_machines_that_only_share_a_number_and_count_their_own_cycles_are_kept_whole(tmp_path):
    write(tmp_path / "train.csv", lines("id,cycle,v", *[(1, i, i) for i in range(36)]))
    write(tmp_path / "test.csv", lines("id,cycle,v", *[(1, i, i + 0.5) for i in range(3, 10)]))
    assert [record.length for record in read("table", tmp_path)] == [7, 36]


def test_rows_of_a_test_file_leave_a_file_of_all_the_data(tmp_path):
    write(tmp_path / "all.csv", lines("date,v", *[(day(i), i) for i in range(40)]))
    write(tmp_path / "test.csv", lines("date,v", *[(day(i), i) for i in range(20, 40)]))
    whole, test = read("table", tmp_path)
    assert (values(whole), whole.cuts, test.split) == (list(range(20)), (20, 20), "test")
