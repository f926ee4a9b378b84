"""No test data in training, and no label in a prompt."""

import pytest

from tsllm.schemas.errors import UserError

from readers_support import day, lines, names, read, refusal, values, write
from support import examples, part, text_of


def test_series_of_different_spans_share_one_cut_off(table):
    spans = {"old": range(50), "all": range(100), "new": range(50, 100)}
    records = {r.id: r for r in table("store,date,v", *[(s, day(i), i) for s in spans for i in spans[s]])}
    assert [records[f"t/{store}"].cuts for store in spans] == [(50, 50), (80, 90), (30, 40)]


def test_the_files_of_a_folder_share_one_cut_off(tmp_path):
    for name, days in {"a": range(100), "b": range(60, 100), "c": range(0, 100, 7)}.items():
        write(tmp_path / f"{name}.csv", lines("date,v", *[(day(i), i) for i in days]))
    records = read("table", tmp_path)
    last_trained = max(record.time_at(record.cuts[0] - 1) for record in records)
    assert last_trained < min(record.time_at(record.cuts[0]) for record in records)
    assert sum(r.cuts[0] for r in records) / sum(r.length for r in records) == pytest.approx(0.8, abs=0.02)


def test_rows_without_dates_share_one_cut_off_by_column(table):
    records = table(["id", *(f"d_{i}" for i in range(20))], ["a", *range(20)], ["b", *range(10), *[""] * 10])
    assert [record.cuts for record in records] == [(14, 17), (10, 10)]


@pytest.mark.parametrize(("shares", "cuts"), [([0.7, 0.1, 0.2], (7, 8)), ([1, 0, 0], (10, 10)), ([0, 0, 1], (0, 0))])
def test_the_recipe_sets_the_shares(shares, cuts, table):
    assert table("date,v", *[(day(i), i) for i in range(10)], split=shares)[0].cuts == cuts


def test_a_split_column_is_kept_if_it_follows_time(table, refused):
    rows = [(day(i), i, split) for i, split in enumerate(["train", "train", "Valid", "test"])]
    assert table("date,v,split", *rows)[0].cuts == (2, 3)
    assert "comes after a later split" in refused("date,v,split", *rows, (day(4), 4, "train"))
    assert "'tset' is not train, validation or test" in refused("date,v,split", *rows, (day(4), 4, "tset"))


def test_a_column_of_splits_is_kept_under_any_name(table):
    rows = [("train" if i < 5 else "Test", "ab"[i % 2], i, 1, 2, 3) for i in range(40)]
    assert [record.split for record in table("set,label,t0,t1,t2,t3", *rows)] == ["train"] * 5 + ["test"] * 35
    rows = [(day(i), i, ["train", "bus"][i % 2], "valid") for i in range(10)]
    assert table("date,v,vehicle,status", *rows)[0].cuts == (8, 9)


def test_train_and_test_files_are_the_split_and_their_ids_name_different_cases(tmp_path):
    for number, name in enumerate(["cases_train", "cases_test"]):
        write(tmp_path / f"{name}.csv", lines("id,label,t0,t1,t2,t3", (1, "a", 1, 2, 3, number)))
    test, train = read("table", tmp_path)
    assert (train.split, test.split) == ("train", "test") and not set(train.entities) & set(test.entities)
    assert read("table", tmp_path, exclude="*train*")[0].split == "test"


def write_cases(folder, *stems):
    for number, stem in enumerate(stems):
        rows = [("ab"[i % 2], i, 1, 2, number) for i in range(30)]
        write(folder / f"{stem}.csv", lines("label,t0,t1,t2,t3", *rows))


def splits_by_file(folder):
    """In the order in which `write_cases` got the names."""
    found = {}
    for record in read("table", folder):
        found.setdefault(values(record)[-1], set()).add(record.split)
    return [splits for _, splits in sorted(found.items())]


@pytest.mark.parametrize("spelling", ["Ecg{}", "ECG{}", "ecg_{}_v2", "{}1", "{}set", "{} data/ecg", "test_run_{}"])
def test_a_test_file_is_never_trained_on_however_its_name_is_spelt(spelling, tmp_path):
    write_cases(tmp_path, spelling.format("Train"), spelling.format("Test"))
    assert splits_by_file(tmp_path) == [{"train"}, {"test"}]


@pytest.mark.parametrize("name", ["test", "TestData", "test/a", "ecg_test"])
def test_a_plainly_named_test_file_needs_no_training_file_beside_it(name, tmp_path):
    write_cases(tmp_path, "ecg", name)
    others, tested = splits_by_file(tmp_path)
    assert "train" in others and tested == {"test"}


@pytest.mark.parametrize(
    "stems",
    [
        ["ecg", "blood_test"],
        ["ecg", "test_1"],
        ["test"],
        ["weight_training/a", "stress_test/a"],
        ["latest", "train_delays"],
        ["cpu", "cpu_dev"],
        ["prod/cpu", "dev/cpu"],
        ["AAPL", "VAL"],
    ],
)
def test_a_name_that_only_holds_such_a_word_is_no_split(stems, tmp_path):
    write_cases(tmp_path, *stems)
    assert all("train" in splits and len(splits) > 1 for splits in splits_by_file(tmp_path))


@pytest.mark.parametrize(
    "stems",
    [
        ["train_delays", "blood_test_results"],
        ["weight_training", "stress_test"],
        ["sales_train_evaluation", "sales_train_validation"],
    ],
)
def test_names_that_share_nothing_but_such_words_are_asked_about(stems, tmp_path):
    write_cases(tmp_path, *stems)
    assert f"{stems[0]}.csv and {stems[1]}.csv may or may not state splits" in refusal("table", tmp_path)
    assert all(len({record.split for record in read("table", tmp_path / f"{stem}.csv")}) > 1 for stem in stems)


@pytest.mark.parametrize(("name", "split"), [("dev", "validation"), ("final_test_cases", "test")])
def test_beside_a_plain_training_file_any_such_word_counts(name, split, tmp_path):
    write_cases(tmp_path, "train", name)
    assert splits_by_file(tmp_path) == [{"train"}, {split}]


@pytest.mark.parametrize("column", ["patient", "patient_no", "Subject Number", "UserName"])
def test_all_cases_of_a_patient_are_in_one_split(column, table):
    rows = [(f"r{i}", i // 4, "ab"[i % 2], i, 1, 2, 3) for i in range(160)]
    records = table(f"id,{column},label,t0,t1,t2,t3", *rows)
    assert len({(record.entities[0], record.split) for record in records}) == 40
    assert {record.split for record in records} == {"train", "validation", "test"}


def test_all_channels_of_a_case_are_in_one_split(table):
    rows = [(case, axis, t, t, "ab"[case % 2]) for case in range(30) for axis in "xy" for t in range(2)]
    records = table("case,channel,t,v,label", *rows)
    assert len(records) == 60 and len({(record.entities, record.split) for record in records}) == 30


@pytest.mark.parametrize("with_ids", [True, False])
def test_questions_about_the_same_series_are_in_one_split(with_ids, table):
    rows = [(f"q{i}", f'"[{i // 5}, 1, 2]"', f"Question {i}?", "yes") for i in range(150)]
    records = table("id,values,question,answer", *rows, **({} if with_ids else {"ignore": "id"}))
    assert len({(record.channels[0].values[0], record.split) for record in records}) == 30
    assert len({record.id for record in records}) == 150 and len({record.split for record in records}) == 3


def test_a_column_that_restates_the_label_is_no_channel(table, dropped, tmp_path):
    rows = [(f"faulty_{i}", t, t * i, ["ok", "faulty"][i % 2], i % 2, i % 2) for i in range(4) for t in range(3)]
    records = table("id,t,v,state,state code,alarm", *rows, label="state")
    assert all(names(record) == ["v"] and record.item is None for record in records)
    assert dropped(tmp_path / "t.csv", label="state")["channels that are constant in every case"] == 4
    (record, _) = table("a,b,label,label_num", "5,6,ok,0", "7,8,faulty,1", layout="rows")
    assert record.channels[0].values.tolist() == [5, 6]


def test_a_channel_that_is_constant_in_one_file_only_is_kept(tmp_path):
    write(tmp_path / "rest" / "1.csv", lines("x,y,mode", "1,0,1", "2,0,1"))
    write(tmp_path / "run" / "2.csv", lines("x,y,mode", "1,4,2", "2,5,2"))
    assert [(names(r), r.item) for r in read("table", tmp_path, layout="files")] == [(["x", "y"], None)] * 2


def test_parts_that_read_one_table_agree_on_its_test_cases(build, tmp_path):
    rows = [(f"faulty_{i}", t, (t * i) % 7, ["sound", "broken"][i % 2]) for i in range(1, 31) for t in range(12)]
    source = {"kind": "table", "path": write(tmp_path / "t.csv", lines("id,t,v,state", *rows))}
    corpus = build(
        part("classes", source | {"label": "state"}, {"kind": "classification"}),
        part("forecasts", source, {"kind": "forecasting", "context": 8, "horizon": 2}),
    )
    tested = {entity for example in examples(corpus, split="test") for entity in example.entities}
    trained = examples(corpus, "forecasts", "train")
    assert tested and trained and not any(tested & set(example.entities) for example in trained)
    assert not any("faulty" in text_of(example, "user") for example in examples(corpus))


def test_parts_that_would_cut_one_table_at_different_times_are_refused(build, tmp_path):
    source = {"kind": "table", "path": write(tmp_path / "t.csv", lines("date,v", *[(day(i), i) for i in range(200)]))}
    with pytest.raises(UserError, match=r"validation from 2024-06-09.*validation from 2024-06-03"):
        build(
            part("days", source, {"kind": "raw"}),
            part("weeks", source | {"freq": "W", "repeats": "sum"}, {"kind": "raw"}),
        )
