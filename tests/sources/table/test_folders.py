"""Files that continue one table, ids that stay as a table grows, and what `inspect` and the manifest show."""

import gzip
import os
import shlex
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tsllm.cli.read import parse_options
from tsllm.cli.read import read as read_command
from tsllm.schemas.errors import UserError
from tsllm.sources.table import limits
from tsllm.sources.table.inspection import inspection
from tsllm.sources.table.source import Table

from readers_support import as_json, day, lines, read, refusal, values, write
from support import examples, manifest_of, part


def export(folder, name, month, header="date,v", before=""):
    days = [d for i in range(31) if (d := date(2024, month, 1) + timedelta(i)).month == month]
    return write(folder / f"{name}.csv", lines(header, *[f"{before}{d},{(d - day(0)).days}" for d in days]))


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("sales_2024-{:%m}", "d/sales"),
        ("sales {:%B} 2024", "d/sales"),
        ("sales_{:%Y%m%d}", "d/sales"),
        ("sales_{:%b%y}", "d/sales"),
        ("{:%d.%m.%y} sales", "d/sales"),
        ("sales_{0:%Y-%m}_2024040{0:%-m}T1{0:%m}559", "d/sales"),
        ("sales_{0:%Y-%m}_v{0:%-m}", "d/sales"),
        ("2024/{:%m}", "d"),
        ("export ({:%-m})", "d/export"),
    ],
)
def test_monthly_exports_are_one_series(pattern, name, tmp_path):
    for month in (1, 2, 3):
        export(tmp_path / "d", pattern.format(date(2024, month, 1)), month)
    (record,) = read("table", tmp_path / "d")
    assert (record.id, values(record)) == (name, list(range(91)))
    assert record.cuts == pytest.approx((72, 81), abs=1)
    assert len(read("table", tmp_path / "d", join=False)) == 3
    assert as_json(read("table", tmp_path / "d", join=True)) == as_json([record])


def test_each_station_keeps_its_own_series_and_a_missing_month_is_a_gap(tmp_path):
    for station in (1, 2):
        for month in (1, 3):
            export(tmp_path / "d", f"station{station}_{month:02}-2024", month)
    assert [(r.id, r.length) for r in read("table", tmp_path / "d")] == [("d/station1", 91), ("d/station2", 91)]


@pytest.mark.parametrize(
    ("stems", "months"),
    [(("anna", "ben"), (1, 1)), (("patient_1", "patient_2"), (1, 5)), (("s_11_2024", "s_12_2024"), (2, 5))],
)
def test_unrelated_files_are_joined_only_if_the_option_says_so(stems, months, tmp_path):
    for stem, month in zip(stems, months, strict=True):
        export(tmp_path, stem, month)
    assert (len(read("table", tmp_path)), len(read("table", tmp_path, join=True))) == (2, 1)


@pytest.mark.parametrize(
    "stems",
    [("anna", "ben"), ("sensor_1", "sensor_2"), ("t_2024-01_7", "t_2024-02_8"), ("t_2024-01", "t_2024-02_final")],
)
def test_files_that_may_be_of_two_sensors_are_asked_about(stems, tmp_path):
    for month, stem in enumerate(stems, 1):
        export(tmp_path, stem, month)
    assert "Set `join: true` if so, or `join: false`" in refusal("table", tmp_path)
    assert [[r.length for r in read("table", tmp_path, join=join)] for join in (True, False)] == [[60], [31, 29]]


def test_exports_that_repeat_all_earlier_rows_are_asked_about(tmp_path):
    for month, days in [(1, 31), (2, 60)]:
        write(tmp_path / f"sales_2024-0{month}.csv", lines("date,v", *[(day(i), i) for i in range(days)]))
    assert "`join: true` if so" in refusal("table", tmp_path)
    assert [values(record) for record in read("table", tmp_path, join=True)] == [list(range(60))]


def test_the_answer_to_that_question_keeps_sites_apart(tmp_path):
    for name in ("oslo_2024-01_a8f3", "oslo_2024-02_c01d", "rome_2024-01_77be", "rome_2024-02_e9e2"):
        export(tmp_path / "d", name, int(name[10:12]))
    assert "oslo_2024-02_c01d.csv may continue oslo_2024-01_a8f3.csv" in refusal("table", tmp_path / "d")
    assert [(r.id, r.length) for r in read("table", tmp_path / "d", join=True)] == [("d/oslo", 60), ("d/rome", 60)]


def test_joined_files_may_differ_in_case_and_gain_or_lose_columns(tmp_path):
    write(tmp_path / "s_2024-01.csv", lines("date,sales,tax", "2024-01-30,1,7", "2024-01-31,2,9"))
    write(tmp_path / "s_2024-02.csv", lines("Date,Cost,Sales", "2024-02-01,5,3", "2024-02-02,8,4"))
    (record,) = read("table", tmp_path)
    assert {channel.name: values(record, index) for index, channel in enumerate(record.channels)} == {
        "sales": [1, 2, 3, 4],
        "tax": [7, 9, None, None],
        "Cost": [None, None, 5, 8],
    }


def test_a_file_that_continues_one_of_joined_files_joins_them_all(tmp_path):
    export(tmp_path, "old", 1)
    export(tmp_path, "s_2024-02", 2)
    write(tmp_path / "s_2024-03.csv", lines("date,v,w", "2024-03-01,60,5", "2024-03-02,61,3"))
    (record,) = read("table", tmp_path, join=True)
    assert values(record) == list(range(62))


def test_an_id_of_one_joined_file_is_an_id_of_all(tmp_path):
    export(tmp_path / "d", "s_2024-01", 1, "Filiale,date,v", "Ulm,")
    rows = [(town, day(i), i) for town in ("Ulm", "Hof") for i in range(31, 35)]
    write(tmp_path / "d" / "s_2024-02.csv", lines("Filiale,date,v", *rows))
    assert [(r.id, r.length) for r in read("table", tmp_path / "d")] == [("d/s/Hof", 4), ("d/s/Ulm", 35)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [("v\n1\n2\n", "not so in b.csv"), ("store,date,v\nx,2024-02-01,1\nx,2024-02-02,4", "`id` differs")],
)
def test_join_says_why_it_cannot(text, reason, tmp_path):
    export(tmp_path, "a", 1)
    write(tmp_path / "b.csv", text)
    assert reason in refusal("table", tmp_path, join=True)


def test_empty_files_are_skipped_and_counted(tmp_path, dropped):
    export(tmp_path, "full", 1)
    texts = {"a.csv": "", "b.csv": "date,v\n", "c.csv": "\ufeff\r\n\r\n", "d.csv": "v", "e.jsonl": "\n", "f.xlsx": ""}
    for name, text in (texts | {"g.csv.gz": gzip.compress(b""), "h.csv": "Report\n\ndate,v\n"}).items():
        write(tmp_path / name, text)
    pq.write_table(pa.table({"v": pa.array([], pa.float64())}), tmp_path / "i.parquet")
    assert [record.length for record in read("table", tmp_path)] == [31]
    assert dropped(tmp_path) == {"files without numbers": 9}
    write(tmp_path / "h.csv", lines("date,v", "2024-01-01,1", "2024-01-02,oops", "2024-01-03,4", "a,b,c"))
    assert "h.csv" in refusal("table", tmp_path)


def test_the_command_read_counts_what_is_left_out(tmp_path, capsys):
    write(tmp_path / "a.csv", lines("v,question,answer", '"[1, 2]",Calm?,yes', '"[1, 3]",Calm?,'))
    write(tmp_path / "b.csv", "")
    read_command("table", str(tmp_path))
    out, err = capsys.readouterr()
    assert len(out.splitlines()) == 1
    assert err.splitlines() == [
        "Left out questions without an answer, or answers without a question: 1",
        "Left out files without numbers: 1",
    ]


def test_the_options_that_inspect_prints_fit_the_whole_folder(tmp_path):
    export(tmp_path, "oslo_2024-01", 1, "Report\ndate,v")
    export(tmp_path, "oslo_2024-02", 2, "Report\nNote: late\nDate,V")
    export(tmp_path, "rome", 1)
    write(tmp_path / "towns [old].csv", lines("town,country", "Oslo,Norway"))
    shown = list(inspection(Table(path=str(tmp_path)), 12))
    options = parse_options([shlex.split(line)[1] for line in shown if line.startswith("  -o ")])
    assert options["separator"] == "," and "header_row: [2]" in "".join(shown)
    assert as_json(read("table", tmp_path, **options)) == as_json(read("table", tmp_path))


def test_a_conflict_between_joined_files_names_both(tmp_path):
    export(tmp_path, "sales_2024-01", 1)
    write(tmp_path / "sales_2024-02.csv", lines("date,v", "2024-01-31,7", "2024-02-01,8", "2024-02-02,9"))
    message = refusal("table", tmp_path)
    assert "row 2 of sales_2024-02.csv" in message and "row 32 of sales_2024-01.csv" in message


def test_a_build_stores_each_spec_and_sees_a_change_to_any_joined_file(build, tmp_path):
    for month in (1, 2):
        last = export(tmp_path / "d", f"sales_2024-0{month}", month, "store,date,v", "north,")
    recipe = part("a", {"kind": "table", "path": str(tmp_path / "d")}, "raw")
    assert str(manifest_of(build(recipe))).count("'id': ['store']") == 2
    last.write_text(last.read_text().replace(",35\n", ",35.25\n"))
    assert any(35.25 in example.series[0].values for example in examples(build(recipe)))


def test_appending_rows_changes_no_id(table):
    rows = ["name,t0,t1,t2,t3", "a,1,2,3,4", "b,5,6,7,8"]
    before = [record.id for record in table(*rows)]
    assert [record.id for record in table(*rows, "a,0,0,0,1", layout="rows")] == [*before, "t/a#2"]


def test_partly_empty_columns_name_a_series_together(table):
    places = [("", "Aland"), ("North", "Borduria"), ("South", "Borduria"), ("", "Cordia")]
    wide = table(["Province/State", "Country/Region", *map(day, range(4))], *[(*p, 1, 2, 3, 5) for p in places])
    assert [record.id for record in wide] == ["t/Aland", "t/North/Borduria", "t/South/Borduria", "t/Cordia"]
    long = table("province,country,date,v", *[(*place, day(i), i) for place in places for i in range(3)])
    assert [record.item for record in long][:2] == ["country Aland", "country Borduria, province North"]


@pytest.mark.parametrize(
    ("header", "cells", "names"),
    [
        ("Store,Dept", "11,71 11,72 12,71 12,72", "11/71 11/72 12/71 12/72"),
        ("Filiale,Total,Artikel", "11,1,71 11,2,72 12,3,71 12,4,72", "11/71 11/72 12/71 12/72"),
        ("Gebiet,Ware", "Ost,Tee ,Reis West,Tee ,Reis", "Ost/Tee Ost/Reis West/Tee West/Reis"),
        ("Province,Country", "North,Aland ,Borduria South,Aland ,Cordia", "Aland/North Borduria Aland/South Cordia"),
        ("Ware", "Tee Reis Salz Tee", "Tee Reis Salz Tee#3"),
    ],
)
def test_the_rows_of_a_wide_table_keep_their_names(header, cells, names, table):
    rows = [f"{row},1,2,{i},5" for i, row in enumerate(cells.split())]
    records = table(f"{header},2024-01,2024-02,2024-03,2024-04", *rows)
    assert [record.id.removeprefix("t/") for record in records] == names.split()


def test_an_empty_answer_is_skipped_and_counted(table, dropped, tmp_path):
    rows = [(f'"[1, {i}]"', f"Is {i} calm?", "yes" * (i != 1)) for i in range(3)]
    assert [record.id for record in table("v,question,answer", *rows)] == ["t/#0", "t/#1"]
    assert sum(dropped(tmp_path / "t.csv").values()) == 1


def test_a_label_that_flags_steps_in_one_file_does_so_in_all(tmp_path):
    for host, flagged in {"a": (), "b": (3,)}.items():
        write(tmp_path / f"{host}.csv", lines("date,v,label", *[(day(i), i, int(i in flagged)) for i in range(10)]))
    found = [(r.segment_label, len(r.segments), r.labels, r.cuts) for r in read("table", tmp_path)]
    assert found == [("anomaly", 0, (), (8, 9)), ("anomaly", 1, (), (8, 9))]


def test_inspect_prints_options_that_can_be_pasted_and_each_series(tmp_path):
    rows = [f"{day(i):%d.%m.%Y};4711;{i},5;\x1b[31m" for i in range(9) if i != 4]
    path = write(tmp_path / "t.csv", lines("Report", "Tag;Station no;Men's load;note", *rows))
    shown = list(inspection(Table(path=str(path)), 12))
    options = parse_options([shlex.split(line)[1] for line in shown if line.startswith("  -o ")])
    assert (options["header_row"], options["decimal"], options["ignore"]) == ([2], ",", ["Station no", "note"])
    assert as_json(read("table", path, **options)) == as_json(read("table", path))
    assert "t Men's load day 2024-01-01 2024-01-09 9 1 0.5 8.5" in [" ".join(line.split()) for line in shown]
    assert "\x1b" not in "".join(shown)


def test_inspect_shows_the_first_rows_before_a_question(tmp_path):
    shown = []
    with pytest.raises(UserError, match="day_first"):
        shown.extend(inspection(Table(path=str(write(tmp_path / "t.csv", "date,v\n01/02/2024,1\n"))), 12))
    assert "2 01/02/2024 1" in [" ".join(line.split()) for line in shown] and "header_row=" in "".join(shown)


@pytest.mark.parametrize("line", ["\n", "  \r\n", ",\n", "# a\n"])
@pytest.mark.parametrize("head", ["", "date,v\n2024-01-01,1\n"])
def test_a_small_file_of_endless_empty_lines_is_refused_before_its_end(head, line, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_EMPTY_ROWS", 2000)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 4000)
    data = pa.compress((head + line * 100_000).encode() + b'"never reached', "zstd", asbytes=True)
    message = refusal("table", write(tmp_path / "t.csv.zst", data))
    assert "2,000 empty rows" in message or "first 500 rows" in message


def test_endless_lines_and_deep_json_are_refused(monkeypatch, tmp_path):
    assert "line 1" in refusal("table", write(tmp_path / "t.jsonl", '{"v": ' + "[" * 5000))
    monkeypatch.setattr(limits, "MAX_EMPTY_ROWS", 2000)
    assert "empty rows" in refusal("table", write(tmp_path / "t.jsonl.gz", gzip.compress(b"\n" * 5000)))
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 2000)
    assert "on one line" in refusal("table", write(tmp_path / "t.csv.gz", gzip.compress(b"1" * 5000)))


def test_the_chunk_of_joined_files_changes_with_their_content_and_not_with_their_times(tmp_path):
    def chunks():
        source = Table(path=str(tmp_path))
        return source.settle([chunk for whole in source.inputs() for chunk in source.chunks_of(whole)])

    write(tmp_path / "sales_2024-01.csv", "date,v\n2024-01-30,1\n2024-01-31,2\n")
    later = write(tmp_path / "sales_2024-02.csv", "date,v\n2024-02-01,3\n2024-02-02,5\n")
    before = chunks()
    os.utime(later, (0, 0))
    assert chunks() == before
    write(later, "date,v\n2024-02-01,3\n2024-02-02,6\n")
    assert chunks()[0] != before[0]
