"""With small blocks, a small table is read the way a large one is."""

import json

import polars as pl
import pytest

from tsllm.sources.table import limits
from tsllm.sources.table.source import Table

from readers_support import as_json, day, lines, read, refusal, values, write

HEADER = ["date", "store", "sales", "sky", "text"]
ROWS = [
    (day(i), f"s{store}", f"{i}.{store}5", ["sun", "rain"][i % 2], f"note {store}" if i == 9 else "")
    for i in range(20)
    for store in range(6)
    if (i, store) != (3, 2)
]


@pytest.fixture
def small_blocks(monkeypatch):
    def shrink():
        for name, size in {"BLOCK_BYTES": 600, "BLOCK_CELLS": 100, "PIECE_CELLS": 100}.items():
            monkeypatch.setattr(limits, name, size)

    return shrink


def save(path):
    if path.suffix == ".csv":
        return write(path, lines(HEADER, *ROWS, ("Total", "", 999, "", "")))
    if path.suffix == ".jsonl":
        rows = [{key: cell for key, cell in zip(HEADER, row, strict=True) if cell} for row in ROWS]
        return write(path, lines(*(json.dumps(row, default=str) for row in [{"text": None} | rows[0], *rows[1:]])))
    path.parent.mkdir()
    pl.DataFrame(ROWS, HEADER, orient="row").write_parquet(path)
    return path


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl", "t.parquet"])
def test_a_table_in_pieces_gives_the_same_records(name, small_blocks, monkeypatch, tmp_path):
    whole = as_json(read("table", save(tmp_path / "whole" / name), covariates="sky"))
    small_blocks()
    source = Table(path=str(save(tmp_path / "pieces" / name)), covariates=["sky"])
    assert len(whole) == 6 and sorted(kept := as_json(source.records()), key=lambda record: record["id"]) == whole
    monkeypatch.setattr(limits, "KEPT_CELLS", 300)
    assert as_json(source.records()) == kept


def test_a_row_for_each_case_keeps_its_split_and_gets_a_unique_id(small_blocks, tmp_path):
    text = lines("id,label,t0,t1,t2,t3", *[(f"c{i % 70}", "abc"[i // 40], i, 1, 2, 3) for i in range(100)])
    whole = read("table", write(tmp_path / "whole" / "t.csv", text))
    small_blocks()
    assert as_json(read("table", write(tmp_path / "pieces" / "t.csv", text))) == as_json(whole)


def test_a_column_of_splits_is_found_before_its_first_test_row(small_blocks, table):
    small_blocks()
    assert table("date,v,set", *[(day(i), i, "train" if i < 100 else "test") for i in range(300)])[0].cuts == (
        100,
        100,
    )


def test_one_long_series_stays_one_record_up_to_the_limit(small_blocks, monkeypatch, table, tmp_path):
    small_blocks()
    rows = ["date;v", f"{day(0)};0,5", *[f"{day(i)};1.{i:03}" for i in range(1, 300)]]
    assert values(table(*rows)[0]) == [0.5, *range(1001, 1300)]
    monkeypatch.setattr(limits, "MAX_SERIES_CELLS", 400)
    assert "400 cells for one series" in refusal("table", write(tmp_path / "u.csv", lines(*rows)))


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ((day(30), "s1", "many", "", ""), "row 121, column 'sales': 'many' is not a number"),
        ((day(0), "s1", 7, "", ""), "row 121, column 'date': '2024-01-01' repeats the time of row 3"),
        ((day(30), "", 7, "", ""), "row 121, column 'store'"),
    ],
)
def test_a_fault_in_a_later_block_names_its_row(last, cause, small_blocks, refused):
    small_blocks()
    assert cause in refused(HEADER, *ROWS, last)


def test_a_key_that_first_appears_in_a_later_block_is_not_lost(small_blocks, tmp_path):
    small_blocks()
    path = write(tmp_path / "t.jsonl", lines(*[json.dumps({"v": i}) for i in range(300)], '{"v": 1, "w": 2}'))
    assert "column 'w' is not there before row" in refusal("table", path)


def test_a_parquet_file_past_the_limit_is_refused_from_its_footer(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_FILE_CELLS", 100)
    assert "limit of 100 cells" in refusal("table", save(tmp_path / "d" / "t.parquet"))


def test_one_series_past_the_limit_is_refused_before_the_rest_of_the_file_is_read(small_blocks, monkeypatch, tmp_path):
    small_blocks()
    monkeypatch.setattr(limits, "MAX_SERIES_CELLS", 900)
    pl.DataFrame({"v": ["1"] * 500 + ["never reached"] * 500}).write_parquet(tmp_path / "t.parquet")
    assert "900 cells for one series" in refusal("table", tmp_path / "t.parquet")


def test_a_changed_file_is_read_again(table):
    assert [values(table("v", value)[0]) for value in ("1", "2")] == [[1], [2]]


def test_subtotals_are_left_out_of_every_block(small_blocks, table):
    small_blocks()
    rows = [row for i in range(600) for row in [(day(i), i), *[("Total", 5000)] * (i % 30 == 29)]]
    assert values(table("date,v", *rows)[0]) == list(range(600))
