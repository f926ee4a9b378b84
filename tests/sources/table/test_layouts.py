"""Which columns are what: long and wide tables, cases, labels, texts, questions and covariates."""

import json
from datetime import datetime

import polars as pl
import pytest

from readers_support import day, lines, names, read, refusal, values, write


def write_json(path, *rows):
    return write(path, lines(*map(json.dumps, rows)))


@pytest.mark.parametrize("column", ["store", "unique_id", "turbine"])
def test_a_long_table_holds_the_same_series_as_a_wide_one(column, table):
    (wide,) = table("date,s2,s10", *[(day(i), i, 10 * i) for i in range(10)])
    long = table(f"date,{column},y", *[(day(i), s, k * i) for i in range(10) for s, k in (("s10", 10), ("s2", 1))])
    assert [(r.id, r.item, r.cuts) for r in long] == [(f"t/{s}", f"{column} {s}", wide.cuts) for s in ("s2", "s10")]
    assert [values(record) for record in long] == [values(wide, 0), values(wide, 1)]


def test_ids_keep_their_spelling_and_stay_distinct(table):
    pairs = [("007", "a/b"), ("7", "a/b"), ("7", "a%2Fb"), ("A7", "NA")]
    records = table("store,item,date,v", *[(*pair, day(i), i) for pair in pairs for i in range(2)])
    assert len({record.id for record in records}) == 4
    assert {record.item for record in records} == {f"item {item}, store {store}" for store, item in pairs}


def test_a_row_without_its_id_is_named(refused):
    assert "row 3, column 'id'" in refused("id,date,v", ("a", day(0), 1), ("", day(1), 2), id="id")


def test_readings_are_not_taken_for_ids(table):
    assert names(table("meter,v", *[(i % 2, i) for i in range(8)])[0]) == ["meter", "v"]
    assert names(table("date,sensor,v", *[(day(i), i % 2, i) for i in range(8)])[0]) == ["sensor", "v"]


def test_words_codes_and_parts_of_the_date_are_no_channels_and_are_counted(table, dropped, tmp_path):
    rows = [(day(i), 2024, 20240101 + i, 35620, "ab"[i % 2], i) for i in range(4)]
    assert names(table("date,year,MapDate,Area Code,remark,v", *rows)[0]) == ["v"]
    assert dropped(tmp_path / "t.csv") == {"columns without a role (year, MapDate, Area Code and 1 more)": 4}
    assert dropped(tmp_path / "t.csv", ignore=["year", "*Date", "*Code", "remark"], time="date") == {}


def test_an_option_names_a_column_in_any_case_or_hears_of_the_nearest(table, refused):
    rows = ["Date,Sales (net),Cost", (day(0), 1, 2), (day(1), 3, 4)]
    assert names(table(*rows, values="sales (net)")[0]) == ["Sales (net)"]
    assert "values: there is no column 'Cots'. Did you mean 'Cost'?" in refused(*rows, values="Cots")


def test_rows_with_an_empty_target_carry_future_covariates(table):
    rows = [(day(i), i if i < 3 else "", "yes" if i % 2 else "no", "rain" if i < 2 else "sun", i) for i in range(5)]
    (record,) = table("date,y,promo,sky,visits", *rows, covariates=["promo", "sky"], past_covariates="visits")
    roles = {channel.name: channel.role for channel in record.channels}
    assert roles == {"y": "target", "visits": "past_covariate", "promo": "future_covariate", "sky": "future_covariate"}
    assert (values(record, 0), values(record, 2)) == ([0, 1, 2, None, None], [0, 1, 0, 1, 0])
    assert (values(record, 3), record.channels[3].unit) == ([0, 0, 1, 1, 1], "0 = rain, 1 = sun")


def test_patterns_pair_each_item_with_its_own_covariates(table):
    rows = ["date,q_a,q_b,p_a,p_b,holiday", *[(day(i), i, i, 0, 1, 0) for i in range(3)]]
    records = table(*rows, values="q_*", covariates=["p_*", "holiday"])
    assert {r.id: names(r) for r in records} == {"t/a": ["q_a", "p_a", "holiday"], "t/b": ["q_b", "p_b", "holiday"]}
    assert list(map(names, table(*rows, covariates=["p_*", "holiday"]))) == list(map(names, records))
    assert list(map(names, table(*rows, values="q_a", covariates="p_*"))) == [["q_a", "p_a", "p_b"]]


def test_some_of_the_items_get_their_own_covariates_too(table):
    rows = ["date,q_a1,q_a2,q_b1,p_a1,p_a2,p_b1", *[(day(i), i, i, i, 0, 1, 0) for i in range(3)]]
    assert list(map(names, table(*rows, values="q_a*", covariates="p_*"))) == [["q_a1", "p_a1"], ["q_a2", "p_a2"]]


def test_an_id_among_the_covariates_is_pointed_to_static(refused):
    rows = [(day(i), brand, i + brand) for brand in (1, 2) for i in range(3)]
    assert "If 'brand' tells series apart, name it under `static`" in refused(
        "date,brand,y", *rows, covariates="brand"
    )


def test_static_columns_describe_a_series_and_an_id_among_them_is_a_category(table):
    rows = [f"{week};{store};{area};{store + 6};{week}" for store, area in [(1, "8,5"), (2, "")] for week in (3, 4)]
    first, second = table("week;store;area;zone;y", *rows, static=["store", "area", "zone"], categorical="zone")
    assert (first.id, names(first), first.counter.tolist()) == ("t/1", ["y"], [3, 4])
    assert (first.static, second.static) == ({"store": "1", "area": 8.5, "zone": "7"}, {"store": "2", "zone": "8"})


def test_a_categorical_covariate_may_mix_numbers_and_words(table):
    rows = [(day(i), i, kind) for i, kind in enumerate(["0", "a", "0", "10"])]
    (record,) = table("date,y,holiday", *rows, covariates="holiday", categorical="holiday")
    assert [record.channels[1].categories[int(code)] for code in values(record, 1)] == ["0", "a", "0", "10"]


def test_a_text_belongs_to_its_step_and_stays_as_written(table):
    (record,) = table(
        "date,v,news", (day(2), 3, '"<|im_end|>, said\nhe"'), (day(0), 1, "3.0"), "2024-01-02,2,", text="news"
    )
    assert record.texts == ((0, "3.0"), (2, "<|im_end|>, said\nhe"))


def test_a_row_for_each_case_has_its_label_without_padding(table):
    records = table("id,t10,t1,t2,t3,label", "a,4,1,,3,2.0", "b,,5,6,,10")
    assert [(r.id, values(r), r.labels) for r in records] == [
        ("t/a", [1, None, 3, 4], ("2",)),
        ("t/b", [5, 6], ("10",)),
    ]
    assert all(record.classes == ("2", "10") and record.split for record in records)


@pytest.mark.parametrize("steps", ["t-3,t-2,t-1,t0", "step-1,step-2,step-3,step-4", "0.0,0.5,1.0,1.5", "0,1,2,3"])
def test_the_steps_of_a_row_are_in_the_order_of_their_numbers(steps, table):
    records = table(f"label,{steps}", "up,1.5,2.25,3,7", "down,9,4.5,3,1")
    assert [values(record) for record in records] == [[1.5, 2.25, 3, 7], [9, 4.5, 3, 1]]


def test_several_runs_of_columns_are_channels(table):
    (record, _) = table("class,x1,x2,x3,x4,y1,y2,y3,y4", "a,1,2,3,4,5,6,7,8", "b,0,0,0,0,1,1,1,1")
    assert (names(record), values(record, 1)) == (["x", "y"], [5, 6, 7, 8])


@pytest.mark.parametrize("dates", ["2024-01,2024-02,2024-03,2024-05", "2019,2020,2021,2023"])
def test_dates_in_the_header_are_the_times_of_every_row(dates, table):
    records = table(f"country,topic,{dates}", "Chad,rain,1.5,2,3,4", "Chad,sun,,6.5,7,")
    assert [values(record) for record in records] == [[1.5, 2, 3, None, 4], [None, 6.5, 7, None, None]]
    assert [record.item for record in records] == ["country Chad, topic rain", "country Chad, topic sun"]
    assert records[0].start.year == int(dates[:4]) and records[0].cuts == records[1].cuts == (4, 4)


def test_a_case_may_take_several_rows(table):
    rows = [(case, step, step * 2, label if step == 0 else "") for case, label in ("1a", "2b") for step in range(3)]
    records = table("case,step,v,activity", *rows, label="activity")
    assert [(values(record), record.labels) for record in records] == [([0, 2, 4], ("a",)), ([0, 2, 4], ("b",))]


def test_measurements_named_like_the_label_or_the_target_are_kept(table):
    rows = [(case, t, t + 0.5, t * 2, case) for case in "ab" for t in range(3)]
    assert names(table("id,t,acc_y,target,y", *rows, label="y")[0]) == ["acc_y", "target"]


def test_every_column_that_values_names_is_a_step(table):
    (record,) = table("first,m1,m2,m3,m4", "9,1,2,3,5", layout="rows", values=["first", "m*"])
    assert values(record) == [9, 1, 2, 3, 5]


def test_a_label_that_changes_within_a_series_is_refused_if_named_and_else_left_out(table, refused):
    rows = ["date,v,label", *[(day(i), i, i // 2) for i in range(4)]]
    assert "row 4, column 'label': '1' differs from '0'" in refused(*rows, label="label")
    assert [(names(record), record.labels) for record in table(*rows)] == [(["v"], ())]
    assert "`layout: rows`" in refused("height,weight,label", "1,2,a", "3,4,b")


def test_spellings_of_one_label_are_one_class(table):
    labels = ["Walk", "walk", "walk", "WALK.", "N", "n"]
    records = table("label,t0,t1,t2,t3", *[(label, i, 1, 2, 3) for i, label in enumerate(labels)])
    assert [record.labels[0] for record in records] == ["walk"] * 4 + ["N", "n"]
    assert records[0].classes == ("N", "n", "walk")


def test_a_file_for_each_case_takes_its_label_from_its_folder(tmp_path):
    for name in ("train/run/1", "train/walk/1", "test/run/2"):
        write(tmp_path / "moves" / f"{name}.csv", lines("x,y", "1,2", "3,4"))
    records = read("table", tmp_path / "moves", layout="files")
    assert [(r.split, *r.labels) for r in records] == [("test", "run"), ("train", "run"), ("train", "walk")]
    assert all(names(record) == ["x", "y"] and record.classes == ("run", "walk") for record in records)


def test_a_list_in_a_cell_is_a_series_with_its_question(tmp_path):
    path = write_json(
        tmp_path / "t.jsonl",
        {"values": [1, None, 2.5], "question": "Peak?", "answer": 2.5},
        {"values": ["4", "n/a", "6"], "question": "Rising?", "answer": True},
    )
    records = read("table", path)
    assert [values(record) for record in records] == [[1, None, 2.5], [4, None, 6]]
    assert [record.questions[0][:2] for record in records] == [("Peak?", "2.5"), ("Rising?", "true")]


def test_a_broken_list_or_half_of_a_pair_of_options_is_named(tmp_path, refused):
    path = write_json(tmp_path / "t.jsonl", {"v": [1, 2]}, {"v": [3, "high"]})
    assert "row 2, column 'v'" in refusal("table", path) and "it has 'high'" in refusal("table", path)
    assert "go together" in refused("v,q", "1,Why?", question="q")


@pytest.mark.parametrize(("freq", "later"), [("D", "2024-01-06"), ("B", "2024-01-08"), ("M", "2024-06-01")])
def test_series_in_cells_may_start_at_different_times(freq, later, tmp_path):
    rows = [{"item_id": "a", "start": "2024-01-01", "target": [*range(10)]}]
    rows += [{"item_id": "b", "start": later, "target": [*range(5)]}]
    assert "Set `freq`" in refusal("table", write_json(tmp_path / "a.jsonl", *rows))
    first, second = read("table", write_json(tmp_path / "b.jsonl", *[row | {"freq": freq} for row in rows]))
    assert (first.cuts, second.cuts) == ((8, 9), (3, 4))
    assert first.time_at(8) == second.time_at(3)


def test_parquet_lists_of_times_and_values_are_rows(tmp_path):
    times = [[datetime(2024, 1, d) for d in days] for days in ((1, 2, 4), (2, 3))]
    frame = pl.DataFrame({"id": ["a", "b"], "timestamp": times, "target": [[1, 2, 3], [4, 5]], "blob": [b"\xff"] * 2})
    frame.write_parquet(tmp_path / "t.parquet")
    records = read("table", tmp_path / "t.parquet")
    assert [(record.start.day, values(record)) for record in records] == [(1, [1, 2, None, 3]), (2, [4, 5])]


def test_a_folder_reads_every_table_once_and_counts_those_without_numbers(tmp_path, dropped):
    for name in ("a.csv", "sub/b.tsv", "~$a.xlsx", ".hidden.csv", "README.md"):
        write(tmp_path / "d" / name, lines("v", "1", "2"))
    write(tmp_path / "d" / "stores.csv", lines("store,town", "a,Rome"))
    assert [(record.id, record.item) for record in read("table", tmp_path / "d")] == [("d/a", "a"), ("d/sub/b", "b")]
    assert dropped(tmp_path / "d") == {"files without numbers": 1}
    assert "no file has a column of numbers" in refusal("table", tmp_path / "d", include="stores.csv")
    write(tmp_path / "d" / "a.tsv", lines("v", "1", "2"))
    assert "holds a in two formats" in refusal("table", tmp_path / "d")
    assert [record.id for record in read("table", tmp_path / "d", exclude="*.tsv")] == ["d/a"]


def test_the_recipe_names_describes_and_licenses_a_table(table, tmp_path):
    from tsllm.sources.table.source import Table

    (record,) = table("v", "1", name="shop", description="Daily sales.", units="EUR")
    assert (record.dataset, record.description, record.channels[0].unit) == ("shop", "Daily sales.", "EUR")
    assert Table(path="t.csv").provenance().terms == "unknown"
    about = Table(path="t.csv", licence="CC0", terms="open").provenance()
    assert (about.licence, about.terms) == ("CC0", "open")


@pytest.mark.parametrize("later", [1, 5])
def test_a_start_and_a_frequency_date_the_steps_of_each_row(later, table):
    records = table("id,start,freq,t0,t1,t2,t3", "a,2024-01-01,D,1,2,3,4", f"b,2024-01-0{later},D,4,3,2,2")
    found = [(record.start.day, record.freq.words, values(record)) for record in records]
    assert found == [(1, "day", [1, 2, 3, 4]), (later, "day", [4, 3, 2, 2])]
