"""Where the table begins and ends among titles, export details and notes."""

import pytest

from readers_support import day, names, values

ROWS = [(day(i), 10.5 + i, 20 + i) for i in range(8)]
LOAD = [10.5 + i for i in range(8)]
REMARKS = [f"# remark {i}" + ", see above" * (i % 9 == 0) for i in range(300)]


@pytest.mark.parametrize(
    "head",
    [
        ["Source,Site,Height", "LAB,77,40.5", "Date,load,wind"],
        ["obs,mean,mean", "0042,kW,km/h", "Datum,load,wind"],
        [",load,wind", "Unit,kW,km/h", "Series Start,2024-01-01,2024-01-01", "No. Obs,8,8", "Series ID,Z1K,Z2K"],
        [*REMARKS, "#", "# period,load,wind"],
        [*REMARKS, "day,load,wind", "10d,8s,8s"],
        ["Summary,Date,load", "Low,2024-01-01,10.5", ",,", "Date,load,wind"],
        ['"The "best" data', "Date,load,wind"],
    ],
)
def test_the_header_is_found_among_other_rows(head, table):
    (record,) = table(*head, *ROWS)
    assert (names(record), values(record), record.channels[0].unit in (None, "kW")) == (["load", "wind"], LOAD, True)


def test_columns_may_be_set_apart_by_spaces(table):
    rows = [f" {2001 + i}    {i + 0.5}   {-i}" for i in range(8)]
    assert names(table("Mean of the year", "-" * 20, "Year  mean  trend", "-" * 20, *rows)[0]) == ["mean", "trend"]
    (record,) = table("HDR Mass of ice", "HDR measured by two satellites", "HDR End", *rows)
    assert (names(record), record.start.year) == (["column 2", "column 3"], 2001)


@pytest.mark.parametrize(
    "notes",
    [
        [",,", "Series notes,,", "OIL,Spot price,End of period"],
        ["All rights reserved."],
        ["", "Footnotes:", '1,"The so-called "index" is revised."', "How to cite: see the site"],
        [",July is an estimate,"],
    ],
)
def test_notes_below_the_table_are_left_out_and_counted(notes, table, dropped, tmp_path):
    assert values(table("date,load,wind", *ROWS, *notes)[0]) == LOAD
    assert dropped(tmp_path / "t.csv") == {"notes below the table": sum(bool(note.strip(",")) for note in notes)}


@pytest.mark.parametrize("first", ["2024-13-45,1,2", "2024-01-01,much,2", "2024-01-01,1"])
def test_a_faulty_first_row_is_not_taken_for_a_part_of_the_header(first, refused):
    assert "row 2" in refused("date,load,wind", first, *ROWS[1:])


def test_the_options_overrule_the_header(table, refused):
    rows = ["when,a,b", "date,load,wind", *ROWS]
    assert names(table(*rows)[0]) == names(table(*rows, skip_rows=1)[0]) == ["load", "wind"]
    assert names(table(*rows, header_row=1)[0]) == ["a", "b"]
    assert names(table(*rows, header_row=0)[0]) == ["column 2", "column 3"]
    assert names(table(",North,South", "date,v,v", *ROWS, header_row=[1, 2])[0]) == ["North v", "South v"]
    assert values(table(*rows, header_row=2, skip_rows=4)[0]) == LOAD[2:]
    assert values(table(*rows, skip_rows=[4, "8-"])[0]) == [10.5, None, 12.5, 13.5, 14.5]
    assert "no such row" in refused(*rows, header_row=99)
    assert "[2, 5-7, 900-]" in refused(*rows, skip_rows="first")


def test_rows_may_leave_out_a_last_column_that_is_empty(table):
    (record,) = table("date,load,wind,spare", (*ROWS[0], ""), *ROWS[1:])
    assert (names(record), values(record)) == (["load", "wind", "spare"], LOAD)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (["date,load", *ROWS], {"header_row": 0}),
        (["date,load,wind", *ROWS, "", "Yearly", "year,sum", "2024,9"], {"skip_rows": ["11-"]}),
        (["date,load,wind", *ROWS, "Weekly", (day(0), 1, 2)], {"skip_rows": ["10-"]}),
        (["date,load,wind", *ROWS, (day(8), 1)], {"bad_rows": "skip"}),
        (["date,load,wind", "2023,1,2", *ROWS], {"bad_rows": "skip"}),
        (["date,load,wind", "2024-Q1,1,2", *ROWS], {"bad_rows": "skip"}),
    ],
)
def test_the_remedy_for_rows_that_do_not_belong_works(rows, options, table, offered):
    assert offered(*rows)[0] == options
    assert values(table(*rows, **options)[0]) == LOAD


def test_rows_that_are_spread_through_the_table_are_left_out_by_their_time(table, refused):
    rows = ["Year,Period,v", *[(2020 + i // 13, f"M{i % 13 + 1:02}", i) for i in range(52)]]
    assert "`bad_rows: skip` to leave out such rows (4 of 52" in refused(*rows)
    assert values(table(*rows, bad_rows="skip")[0]) == [i for i in range(52) if i % 13 < 12]


def test_summaries_of_another_form_above_the_header_are_no_data(table):
    summary = ["Kind,count,most", *[f"rest,{i},{i + 2}" for i in range(6)], ",,", "Readings,,"]
    (record,) = table(*summary, "Date,load,wind", *[(day(i), i + 0.5, i % 3) for i in range(40)])
    assert (names(record), record.length) == (["load", "wind"], 40)


def test_marks_and_remarks_after_the_last_number_are_left_out(table, dropped, tmp_path):
    rows = [f"2023 {i + 1} {i}.5 {i}" + "#" * (i > 5) + " Provisional" * (i > 9) for i in range(12)]
    (record,) = table("yyyy mm rain sun", "mm hours", *rows)
    assert (values(record, 1), record.channels[0].unit) == (list(range(12)), None)
    assert dropped(tmp_path / "t.csv") == {"remarks after the last column": 2}


def test_the_rest_of_a_text_without_quotes_is_no_remark(refused):
    assert "row 10 has 4 cells" in refused(
        "date,v,text", *[(day(i), i, "dry") for i in range(8)], f"{day(8)},8,wet,cold"
    )


def test_dates_above_columns_of_numbers_are_the_header_and_a_count_of_rows_is_a_note(table):
    head = ["site,Day 1,Day 2,Day 3,Day 4", ",Mon,Tue,Wed,Thu", ["site", *map(day, range(4))]]
    records = table(*head, *[(f"s{i}", i, 2, 5, 3) for i in range(9)], "T,9 lines")
    assert (len(records), values(records[8]), records[0].freq.words) == (9, [8, 2, 5, 3], "day")


@pytest.mark.parametrize(
    "head",
    [
        ["Site,Quay", "Datum,WGS84", "Depth,4", "Sensor,radar", "Obs_date,load"],
        ["model,K2", "time zone,UTC+0100", "samples,8", "time,load"],
        ["Serial:,K2", "Name:,load", "Group:,0", "Rate:,10", "Bits:,8", "Binning:,Sum", ""],
        ["date,load", "day,kW"],
    ],
)
def test_export_details_as_wide_as_the_table_are_not_its_header(head, table):
    assert names(table(*head, *[row[:2] for row in ROWS])[0]) == ["load"]


def test_a_marked_row_of_details_is_no_header_and_a_closing_sentence_no_data(table):
    assert names(table("#D,Data:,8", *[(i + 1, *row) for i, row in enumerate(ROWS)])[0]) == ["column 3", "column 4"]
    assert values(table(*[f"{date} {load} {wind}" for date, load, wind in ROWS], "END OF THE FILE")[0]) == LOAD


def test_a_base_year_is_a_unit_and_a_rule_begins_the_notes(table):
    rows = [";index;change", ";2020=100;in (%)", *[f"{1991 + i};6{i},5;'-" for i in range(8)], "______", "Our office"]
    (record,) = table(*rows)
    assert (values(record)[0], record.channels[0].unit, record.start.year) == (60.5, "2020=100", 1991)
