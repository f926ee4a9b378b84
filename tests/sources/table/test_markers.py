"""Numbers that stand for a missing value, and columns that only keep a table's books."""

import numpy as np
import pytest

from readers_support import day, names, values

NOISE = np.random.default_rng(0).normal(size=40)


def rows_of(*columns):
    return [["date", *"abc"[: len(columns)]], *[(day(i), *row) for i, row in enumerate(zip(*columns, strict=True))]]


@pytest.mark.parametrize(
    ("others", "marker", "count"),
    [
        (2 + NOISE / 4, -200, 3),
        (900 + 90 * NOISE, -200, 3),
        (2 + NOISE / 4, -200, 1),
        (abs(NOISE), -9.99, 2),
        (abs(NOISE), -0.99, 4),
        (10 * abs(NOISE), -1, 12),
        (5 * NOISE, -127, 2),
        (5 * NOISE, 6999, 2),
        (500 + 90 * NOISE, 32767, 2),
        (abs(NOISE), 99.99, 5),
        (NOISE, -200, 40),
        (NOISE, -32768, 40),
        (45 + 5 * NOISE, 255, 5),
        (np.maximum(4 * NOISE + 1, 0), -1, 3),
    ],
)
def test_a_number_that_stands_apart_is_asked_about(others, marker, count, table, refused):
    column = np.where(np.arange(40) < count, marker, others.round(2))
    assert "may mark a missing value" in refused(*rows_of(column))
    assert values(table(*rows_of(column), missing=marker)[0]).count(None) == count
    assert values(table(*rows_of(column), missing=[])[0]) == column.tolist()


@pytest.mark.parametrize(
    "column",
    [
        np.maximum((3 * NOISE + 4).round(), -1),
        np.where(NOISE > 1, 0, 900 + 90 * NOISE),
        np.sign(NOISE),
        np.where(NOISE > 1, 5000, 200 + 50 * NOISE),
        np.where(NOISE > 0, -0.1, 0.25),
        np.full(40, -5),
        np.where(NOISE > 1, 1e308, -1e308),
    ],
    ids=["frost", "closed", "signs", "payday", "rate", "constant", "huge"],
)
def test_values_that_are_only_repeated_or_far_out_are_kept(column, table):
    assert values(table(*rows_of(column))[0]) == column.tolist()


def test_one_question_covers_all_markers_of_a_table(table, refused):
    first, second = (np.where(NOISE > 1, marker, abs(NOISE).round(2)) for marker in (-999, -9.99))
    first[0] = first[1] = -888
    assert "`missing: [-999, -888, -9.99]`" in refused(*rows_of(first, second))


def test_a_marker_of_one_column_may_be_a_value_of_another(table, refused):
    rows = rows_of(np.where(NOISE > 0.5, -1, 10 * abs(NOISE)).round(1), NOISE.round(1) * 10)
    assert "`missing: {a: [-1]}`" in refused(*rows)
    (record,) = table(*rows, missing={"a": -1})
    assert None in values(record) and values(record, 1) == (NOISE.round(1) * 10).tolist()


def long_rows(marker):
    heat = np.where(np.arange(40) % 15 == 4, marker, (20 + NOISE).round(1))
    flow = [marker, *(900 * NOISE[1:] + marker).round(1)]
    rows = [(day(i), name, own[i]) for i in range(40) for name, own in (("flow", flow), ("heat", heat))]
    return ["date,sensor,value", *rows]


@pytest.mark.parametrize("marker", [-999, 999.9])
def test_nines_are_gaps_only_in_the_series_where_they_stand_apart(marker, table):
    flow, heat = table(*long_rows(marker))
    assert values(flow)[0] == marker
    assert values(heat).count(None) == 3


def test_the_range_of_another_series_hides_no_marker(refused):
    assert "row 11, column 'value': '-200.0' may mark a missing value" in refused(*long_rows(-200))


@pytest.mark.parametrize("name", ["day", "week", "month", "year"])
def test_a_measurement_that_is_named_like_a_part_of_the_date_is_a_series(name, table):
    rows = [(day(i), round(6 + 2 * NOISE[i]), i % 5) for i in range(40)]
    assert names(table(f"date,{name},night", *rows)[0]) == [name, "night"]


def test_a_running_total_before_the_time_is_a_series(table):
    rows = [(total, day(i), i % 5) for i, total in enumerate(np.cumsum(40 + 9 * NOISE).astype(int))]
    assert names(table("cases,date,v", *rows)[0]) == ["cases", "v"]


def test_words_under_missing_do_not_end_the_search_for_markers(table, refused):
    rows = rows_of([1, "off", -999, 2])
    assert "`missing: {'*': [off], a: []}` if not" in refused(*rows, missing="off")
    assert values(table(*rows, missing={"*": "off", "a": []})[0]) == [1, None, -999, 2]


@pytest.mark.parametrize("marker", [-9999, -999, -99.9, 9999.9])
def test_repeated_nines_far_from_all_values_are_counted_gaps(marker, table, dropped, tmp_path):
    assert values(table(*rows_of([1, marker, marker, 2]))[0]) == [1, None, None, 2]
    assert dropped(tmp_path / "t.csv") == {f"values of {marker}, which mark gaps": 2}


def test_markers_are_found_under_dates_in_the_header(refused):
    assert "may mark a missing value" in refused("Country,2020,2021,2022,2023", "Chad,1,2,-999,3", "Peru,4,5,6,7")


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Weather station number", lambda i: 4711),
        ("NUM_POSTE", lambda i: 75114001),
        ("weekday", lambda i: i % 7),
        ("Latitude", lambda i: 45.5),
        ("RECORD", lambda i: i % 7),
        ("peak_cd", lambda i: 5),
        ("decimal date", lambda i: round(2024 + (i + 0.5) / 366, 4)),
        ("Excel", lambda i: 45292 + i),
        ("stamp", lambda i: 1704067200 + 86400 * i),
        ("DOY", lambda i: i + 1),
        ("Temp Flag", lambda i: ""),
    ],
)
def test_a_column_that_keeps_the_books_is_no_series(column, cell, table):
    rows = [f"date,{column},v", *[(day(i), cell(i), i % 5) for i in range(20)]]
    assert names(table(*rows)[0]) == ["v"]
    assert names(table(*rows, values=[column, "v"])[0]) == [column, "v"]


def test_a_measurement_that_never_changes_is_still_a_series(table):
    (record,) = table("date,snow,gust,order number", *[(day(i), 0, "0mph", i * i) for i in range(20)])
    assert names(record) == ["snow", "gust", "order number"]


def test_a_stray_spelling_of_an_id_is_asked_about(table, refused):
    rows = ["date,store,v", (day(0), "NORTH", 0), *[(day(i), "north", i) for i in range(1, 9)]]
    assert "'NORTH' may be 'north' in another spelling" in refused(*rows)
    assert len(table(*rows, id="store")) == 2


def test_a_column_of_one_round_negative_number_is_asked_about(refused):
    assert "`missing: [-200]`" in refused(*rows_of(NOISE.round(2), np.full(40, -200)))


def test_markers_of_nines_are_listed_for_the_columns_in_which_they_are_no_values(table, refused):
    directions = np.where(NOISE > 1, 999, np.arange(40) * 9)  # one of them is 99
    rows = rows_of(np.where(NOISE > 1, 99, abs(NOISE).round(2)), directions, np.full(40, 99))
    assert "`missing: {a: [99], b: [999], c: [99]}`" in refused(*rows)
    assert values(table(*rows_of(np.full(40, 99)))[0]) == [99] * 40


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Fiscal Year", lambda month: 2020 + (month + 3) // 12),
        ("Fiscal Quarter Number", lambda month: (month + 3) % 12 // 3 + 1),
    ],
)
def test_a_fiscal_part_of_the_date_is_no_series(column, cell, table):
    rows = [(f"{2020 + i // 12}-{i % 12 + 1:02}-28", i % 5, cell(i)) for i in range(30)]
    assert names(table(f"date,days late,{column}", *rows)[0]) == ["days late"]


def test_the_clock_of_a_device_is_no_series(table):
    rows = [(f"2024-01-01 08:{i:02}", 5000 + 60 * i, 7 * i) for i in range(20)]
    assert names(table("date,Device time,Run time", *rows)[0]) == ["Run time"]


def test_a_count_of_the_rows_before_the_time_is_no_series_under_any_name(table):
    rows = [(i + 1, day(i), i % 3) for i in range(9)]
    assert names(table("Regel,Datum,v", *rows)[0]) == ["v"]
    assert names(table(*rows)[0]) == ["column 3"]
    assert names(table("visits,date", *[row[:2] for row in rows])[0]) == ["visits"]


def test_rows_may_leave_out_the_only_device(table):
    (record,) = table("date,Device ID,v", *[(day(i), "K7" * (i > 1), i % 3) for i in range(9)])
    assert record.length == 9
