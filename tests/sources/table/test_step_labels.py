"""Columns that speak of single rows."""

import pytest

from readers_support import day, lines, names, write
from support import examples, part


@pytest.mark.parametrize(
    ("column", "no", "yes"),
    [("label", 0, 1), ("is_anomaly", "", 1), ("Anomaly", "FALSE", "TRUE"), ("class", "normal", "attack")],
)
def test_flags_on_rows_are_anomalous_segments_and_no_channel(table, column, no, yes):
    (record,) = table(f"date,v,{column}", *[(day(i), i, yes if i in (3, 4, 9) else no) for i in reversed(range(10))])
    assert (names(record), record.labels, record.cuts) == (["v"], (), (8, 9))
    assert record.segments == ((3, 5, "anomaly"), (9, 10, "anomaly"))


def test_a_temperature_anomaly_is_a_series(table):
    assert names(table("date,anomaly", *[(day(i), i / 10) for i in range(5)])[0]) == ["anomaly"]


def test_a_flag_that_is_neither_is_named(refused):
    assert "'maybe' is neither 0 nor 1" in refused("date,v,f", (day(0), 1, 0), (day(1), 2, "maybe"), anomalies="f")


def test_answers_on_anomalies_are_the_tables_own_flags(tmp_path, build):
    flagged = {*range(50, 56), *range(700, 703), 950}
    path = write(tmp_path / "t.csv", lines("date,v,label", *[(day(i), i % 7, int(i in flagged)) for i in range(1000)]))
    rows = examples(build(part("a", {"kind": "table", "path": path}, {"kind": "anomaly", "length": 100})))
    ranges = [(row.series[0].offset, first, last) for row in rows for first, last in row.meta["ranges"]]
    assert {offset + step for offset, first, last in ranges for step in range(first, last + 1)} == flagged


def test_two_answers_to_one_question_on_one_series_are_refused(refused):
    rows = [(day(i), i, "Was it high?", "yes" if i > 2 else "no") for i in range(5)]
    assert "a second time" in refused("date,v,question,answer", *rows)


def test_a_class_that_never_changes_makes_no_cases(table):
    (record,) = table("date,v,class", *[(day(i), i, "A") for i in range(10)])
    assert (record.split, record.cuts) == (None, (8, 9))


def test_future_rows_of_a_covariate_take_no_share_of_the_split(table):
    (record,) = table("date,v,promo", *[(day(i), i if i < 100 else "", i % 2) for i in range(130)], covariates="promo")
    assert record.cuts == (80, 90)


def test_visits_of_one_patient_are_a_row_each(table, refused):
    rows = [(patient, visit, "ab"[patient], *range(visit, visit + 5)) for patient in (0, 1) for visit in (1, 2)]
    assert [record.length for record in table("patient,visit,label,t0,t1,t2,t3,t4", *rows)] == [5] * 4
    assert "Set `layout: rows`" in refused("patient,visit,label,t1,t2,t3,t4,t5", *rows)
