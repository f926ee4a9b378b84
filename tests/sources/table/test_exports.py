"""Tables in the shapes that portals, spreadsheets, loggers and libraries give them."""

from datetime import date, datetime

import pytest

from readers_support import day, names, values

MONTHS = [f"{date(2024, month, 1):%b}" for month in range(1, 13)]
STEPS = [7, 6, 5, 4, 2, 1, 0]  # newest first, with a gap
IN_ORDER = [0, 1, 2, None, 4, 5, 6, 7]
NEW_YEAR = 1704067200


@pytest.mark.parametrize(
    ("column", "spell", "start"),
    [
        ("", lambda i: 2010 + i, "2010-01-01"),
        ("Fiscal Year", lambda i: 2010 + i, "2010-01-01"),
        ("TIME_PERIOD", lambda i: 2010 + i, "2010-01-01"),
        ("Jahr", lambda i: 2010 + i, "2010-01-01"),
        ("yearweek", lambda i: 202401 + i, "2024-01-01"),
        ("<DATE>", lambda i: f"{day(i):%Y%m%d}", "2024-01-01"),
        ("DateKey", lambda i: f"{day(i):%Y%m%d}", "2024-01-01"),
        ("Order Date", lambda i: 45292 + i, "2024-01-01"),
        ("open_time", lambda i: 1000 * (NEW_YEAR + 60 * i), "2024-01-01"),
        ("", lambda i: NEW_YEAR + 60 * i, "2024-01-01"),
    ],
)
def test_dates_that_are_numbers_order_the_rows_under_a_less_usual_name(column, spell, start, table):
    (record,) = table(f"{column},v", *[(spell(i), i) for i in STEPS])
    assert (names(record), values(record), record.time_at(0)[:10]) == (["v"], IN_ORDER, start)


def test_a_count_of_days_is_no_channel(table):
    (record,) = table("Nth day,Users", *[(f"{i:04}", i * i) for i in range(5)])
    assert (names(record), record.counter.tolist()) == (["Users"], [0, 1, 2, 3, 4])


def test_the_date_of_the_export_is_not_the_time_of_its_rows(table):
    rows = [("15/03/24 23:00:00", geo, 2010 + i, i) for geo in ("AT", "BE") for i in STEPS]
    records = table("LAST UPDATE,geo,TIME_PERIOD,OBS_VALUE", *rows)
    assert [(record.item, values(record)) for record in records] == [("geo AT", IN_ORDER), ("geo BE", IN_ORDER)]


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("hours per year", [2010, 1890, 2045, 1901, 1975, 2080]),
        ("mid-year population", range(310_000_000, 322_000_000, 2_000_000)),
        ("response_time", [9e8, 4e8, 2e9, 5e8, 1e9, 7e8]),
        ("year to date", [11000, 19500, 35200, 39100, 58000, 61500]),
    ],
)
def test_a_measurement_with_a_word_of_time_in_its_name_stays_a_channel(column, cells, table):
    assert values(table(f"{column},v", *[(cell, 1) for cell in cells])[0]) == list(cells)
    assert values(table(f"date,{column}", *[(day(i), cell) for i, cell in enumerate(cells)])[0]) == list(cells)


def test_a_year_that_describes_a_case_is_not_its_time(table):
    records = table("id,birth_year,label,t0,t1,t2,t3", *[(i, 1980 + i, "ab"[i % 2], 1, 2, 3, i) for i in range(6)])
    assert [values(record) for record in records] == [[1, 2, 3, i] for i in range(6)]
    records = table("id,birth_year,label,v", *[(i, 1980 + i, "ab"[i % 2], t) for i in range(6) for t in range(3)])
    assert [values(record) for record in records] == [[0, 1, 2]] * 6


def test_the_time_in_another_form_is_no_channel(table):
    assert names(table("unix,date,v", *[(NEW_YEAR + 86400 * i, day(i), i) for i in STEPS])[0]) == ["v"]


@pytest.mark.parametrize(
    ("column", "spelling"),
    [("when", "%a %b %d %H:%M:%S %Y"), ("DT", "%d-%b-%Y %I.%M.%S %p"), ("Year", "FY%Y"), ("week", "%G wk %V")],
)
def test_times_in_an_unusual_spelling_are_not_passed_over(column, spelling, table):
    rows = [f"{column},v", *[(f"{datetime(2010 + i, 1, 4):{spelling}}", i) for i in range(8, -1, -1)]]
    (record,) = table(*rows)
    assert (record.start.year, [value for value in values(record) if value is not None]) == (2010, [*range(9)])
    assert values(table(*rows, time=[])[0]) == [*range(8, -1, -1)]


def test_months_without_a_year_must_follow_each_other(table, refused):
    rows = [(month, i) for i, month in enumerate(MONTHS[9:] + MONTHS)]
    assert values(table("Month,v", *rows)[0]) == list(range(15))
    assert "row 3, column 'Month': 'Nov' is not the next month" in refused("Month,v", *reversed(rows))
    assert "'2023' is not the next month" in refused("Row Labels,v", *rows[:3], (2023, 99), *rows[3:])


def half_hour(i):
    return f"{i // 2 % 24:02}:{i % 2 * 30:02}"


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("Date,Interval", lambda date, i: f"{date},{half_hour(i)}-{half_hour(i + 1)}"),
        ("Date,Interval", lambda date, i: f"{date},{half_hour(i)} - {half_hour(i + 1)}"),
        ("MTU", lambda date, i: f"{date:%d.%m.%Y} {half_hour(i)} - {date:%d.%m.%Y} {half_hour(i + 1)}"),
        ("Date,Time", lambda date, i: f"{date},{half_hour(i).replace(':', '.')}.00"),
    ],
)
def test_the_times_of_a_day_are_steps_of_one_series(header, spell, table):
    (record,) = table(f"{header},v", *[(spell(day(i // 48), i), i) for i in range(144)])
    assert (values(record), record.time_at(49)) == ([*range(144)], "2024-01-02T00:30:00")


@pytest.mark.parametrize(
    ("header", "spell", "last"),
    [
        ("Year,Period", lambda i: f"2024,M{i + 1:02}", "2024-08-01"),
        ("Year,Period", lambda i: f"{2024 + i // 4},Q0{i % 4 + 1}", "2025-10-01"),
        ("YEAR,MO,DY", lambda i: f"2024,1,{i + 1}", "2024-01-08"),
        ("Year", lambda i: f"{2001 + i}-{2 + i:02}", "2008-01-01"),
        ("Season", lambda i: f"{2011 + i}/{12 + i}", "2018-01-01"),
    ],
)
def test_years_and_their_parts_are_read_as_statistics_offices_write_them(header, spell, last, table):
    (record,) = table(f"{header},v", *[(spell(i), i) for i in STEPS])
    assert (values(record), record.time_at(7)[:10]) == (IN_ORDER, last)


def test_the_numbered_periods_of_a_day_are_its_steps(table):
    (record,) = table("Period,Date,v", *[(i % 48 + 1, day(i // 48), i) for i in range(144)])
    assert (values(record), record.time_at(49)) == ([*range(144)], "2024-01-02T00:30:00")


@pytest.mark.parametrize(("spelling", "parts"), [("{}{:02}", 52), ("{}{}", 4), ("{}.{}", 4), ("{}{:03}", 365)])
def test_a_year_with_an_unnamed_part_is_not_a_counter_with_a_gap_at_each_new_year(spelling, parts, table, offered):
    rows = [(spelling.format(year, part + 1), part) for year in (2022, 2023) for part in range(parts)]
    (record,) = table("period,v", *rows, **offered("period,v", *rows)[0])
    assert (record.start.year, record.length) == (2022, 2 * parts)


def test_steps_too_fine_for_a_counter_are_not_called_repeats(refused):
    assert "less than a millionth" in refused("Time (s),v", *[(f"{i * 2e-7:e}", i) for i in range(30)])


@pytest.mark.parametrize("times", [MONTHS, [day(i) for i in range(12)]])
@pytest.mark.parametrize(
    "added", [{0: "Total"}, {12: "Total 2023"}, {12: "Total", 13: "Average"}, {3: "Q1 Total", 13: "Grand Total"}]
)
def test_totals_among_the_times_are_no_steps(times, added, table, dropped, tmp_path):
    rows = [(time, i) for i, time in enumerate(times)]
    for place, name in added.items():
        rows.insert(place, (name, 999))
    assert values(table("Row Labels,Sum of Sales", *rows)[0]) == list(range(12))
    assert dropped(tmp_path / "t.csv")["rows of totals"] == len(added)


def test_the_subtotals_of_groups_are_left_out_but_a_series_named_total_is_kept(table):
    rows = [row for name in ("East", "West") for row in [*((name, day(i), i) for i in range(3)), f"{name} Total,,3"]]
    assert [values(record) for record in table("Region,Date,v", *rows, "Grand Total,,6")] == [[0, 1, 2]] * 2
    assert len(table("Region,Date,v", *[(name, day(i), i) for name in ("East", "Total") for i in range(3)])) == 2
    assert len(table("name,t0,t1,t2,t3", *[(name, 1, 2, 3, 4) for name in ("Total", "Total assets", "mean")])) == 3


def test_a_total_that_is_marked_in_a_spare_cell_is_left_out(table):
    (record,) = table("Date,Users", ",28,Grand total", *[(f"{day(i):%Y%m%d}", i) for i in STEPS])
    assert values(record) == IN_ORDER


@pytest.mark.parametrize("spelling", ["{0} [YR{0}]", "X{0}", "FY {0}"])
def test_marked_years_in_the_header_are_times(spelling, table):
    header = ["Country Name", *(spelling.format(2010 + i) for i in STEPS)]
    records = table(header, ("Chad", *STEPS), ("Peru", *STEPS))
    assert [(record.start.year, values(record)) for record in records] == [(2010, IN_ORDER)] * 2


def test_months_in_the_header_are_the_steps_of_each_row(table):
    records = table(["Product", *MONTHS, "Total"], *[(name, *range(10, 34, 2), 252) for name in "abc"])
    assert [values(record) for record in records] == [list(range(10, 34, 2))] * 3


@pytest.mark.parametrize(
    ("header", "times"),
    [(["Year", *MONTHS], range(2020, 2024)), (["Date", *(f"{h}:00" for h in range(12))], [day(i) for i in range(4)])],
)
def test_a_time_that_runs_along_the_rows_and_down_them_is_one_series(header, times, table):
    rows = [header, *[(time, *range(10, 34, 2)) for time in times]]
    (record,) = table(*rows)
    assert [value for value in values(record) if value] == [*range(10, 34, 2)] * 4
    assert record.time_at(1) in ("2020-02-01T00:00:00", "2024-01-01T01:00:00")
    assert names(table(*rows, layout="columns")[0]) == header[1:]


def test_a_first_column_with_an_empty_cell_is_not_the_id(table):
    rows = [(*place, 1, 3, 5, 9) for place in [("", "Chad"), ("Ontario", "Canada"), ("Quebec", "Canada")]]
    assert len(table(["Province/State", "Country/Region", *map(day, range(4))], *rows)) == 3


@pytest.mark.parametrize(
    ("header", "kinds"),
    [("TagName", ["A", "B"]), ("type,unit", ["A,count", "B,count", "C,count/min"]), ("unit", ["kg", "lb"])],
)
def test_the_quantities_of_a_log_are_not_mixed_where_no_time_repeats(header, kinds, table):
    rows = [(kind, f"2024-01-01 {h:02}:{7 * k:02}", 100 * k + h) for h in range(5) for k, kind in enumerate(kinds)]
    records = table(f"{header},startDate,value", *rows)
    assert [values(record) for record in records] == [[100 * k + h for h in range(5)] for k in range(len(kinds))]


@pytest.mark.parametrize(
    ("header", "index"),
    [("", lambda i: i % 4), ("Unnamed: 0.1", lambda i: i), ("No", lambda i: i + 1), ("RECORD", lambda i: i + 500)],
)
def test_the_numbers_of_the_rows_are_no_channel(header, index, table):
    assert names(table(f"{header},date,v", *[(index(i), day(i), i) for i in range(8)])[0]) == ["v"]


@pytest.mark.parametrize(
    ("header", "found"),
    [
        ([",0"], ["0"]),
        ([",0,1"], ["0", "1"]),
        (["Date,Close,Close,Volume,Volume", ",A,B,A,B"], ["Close A", "Close B", "Volume A", "Volume B"]),
        ([",North,,South,", "Date,Sales,Cost,Sales,Cost"], ["North Sales", "North Cost", "South Sales", "South Cost"]),
        (["TOA5,Station,CR1000,1234,Hourly", "TIMESTAMP,BattV,AirT", "TS,Volts,Deg C", ",Min,Avg"], ["BattV", "AirT"]),
    ],
)
def test_headers_of_pandas_spreadsheets_and_loggers_name_the_channels(header, found, table):
    (record,) = table(*header, *[(day(i), *[i + 0.5] * len(found)) for i in range(12)])
    assert (names(record), values(record)) == (found, [i + 0.5 for i in range(12)])


def test_the_annotations_of_influxdb_are_no_header(table):
    head = [
        "#group,false,false,true",
        "#datatype,dateTime:RFC3339,double,string",
        "#default,,,",
        ",_time,_value,_field",
    ]
    records = table(*head, *[("", f"{day(i)}T00:00:00Z", i, field) for field in "ab" for i in STEPS])
    assert [(record.item, names(record), values(record)) for record in records] == [
        (f"_field {field}", ["_value"], IN_ORDER) for field in "ab"
    ]


def test_a_reading_is_placed_at_its_start_and_not_when_it_was_saved(table):
    (record,) = table("creationDate,startDate,value", *[(day(30 - i), day(i), i) for i in STEPS])
    assert (record.start, values(record)) == (datetime(2024, 1, 1), IN_ORDER)
    (record,) = table("contract start,read on,value", *[(day(-9), day(i), i) for i in STEPS])
    assert values(record) == IN_ORDER


@pytest.mark.parametrize(("spelling", "unit"), [("{}kg", "kg"), ("{}M", "M"), ("R$ {}", "R$"), ("USD {}", "USD")])
def test_a_column_is_not_lost_for_the_way_its_unit_is_written(spelling, unit, table):
    (record,) = table(
        "date,v,net,seat",
        *[(day(i), spelling.format(i + 0.5), f"{4 + i % 2}G", f"{i}{'abcd'[i % 4]}") for i in range(12)],
    )
    assert (names(record), values(record), record.channels[0].unit) == (["v"], [i + 0.5 for i in range(12)], unit)


def test_a_column_of_mixed_magnitudes_or_of_bounds_is_not_passed_over(table, refused):
    (record,) = table("date,volume", *[(day(i), f"{i}.5{'MK'[i // 11]}") for i in range(12)])
    assert (values(record)[-2:], record.channels[0].unit) == ([10500, 11.5], "K")
    rows = ["week,python,rust", *[(day(7 * i), i, "<1" if i < 3 else 2) for i in range(4)]]
    assert "'<1' is not a number" in refused(*rows)
    assert values(table(*rows, missing="<1")[0], 1) == [None, None, None, 2]


def test_a_dash_after_a_currency_is_zero(table):
    assert values(table("date,v", (day(0), "$ 1.50"), (day(1), "$ -"), (day(2), "($2.50)"))[0]) == [1.5, 0, -2.5]


@pytest.mark.parametrize("cells", [("12%", "0.12"), ("12.50 CR", "3.20")])
def test_a_bare_number_beside_a_percentage_or_a_credit_is_not_taken_for_one(cells, refused):
    assert f"{cells[1]!r} is not in" in refused("date,v", *zip(map(day, range(2)), cells, strict=True))


def test_the_flags_of_eurostat_are_no_units(table):
    rows = [f"A,PC,{geo}\t: c\t1.5 b\t2.5 \t3.5 ep" for geo in ("AT", "BE")]
    records = table("freq,unit,geo\\TIME_PERIOD\t2020 \t2021 \t2022 \t2023 ", *rows)
    assert [(values(record), record.channels[0].unit) for record in records] == [([None, 1.5, 2.5, 3.5], None)] * 2


@pytest.mark.parametrize("mark", [-999, -9999, -99.99, 9999.9])
def test_nines_far_from_all_other_values_are_asked_about(mark, table, refused):
    rows = ["date,v", (day(0), 12.5), (day(1), mark), (day(2), -3)]
    assert f"row 3, column 'v': '{mark}' may mark a missing value" in refused(*rows)
    assert values(table(*rows, missing=mark)[0]) == [12.5, None, -3]
    assert values(table(*rows, missing=[])[0]) == [12.5, mark, -3]


@pytest.mark.parametrize("cells", [[799, 999, 899], [-999, -500, 20], [9.99, 99.99, 19.99], [999, 999, 999]])
def test_nines_among_their_like_are_values(cells, table):
    assert values(table("date,v", *zip(map(day, range(3)), cells, strict=True))[0]) == cells


def test_the_quarters_of_a_year_are_not_taken_for_series_under_any_name(table):
    rows = [(2020 + i // 4, f"Q{i % 4 + 1}", i) for i in range(16)]
    assert values(table("Year,Qtr,v", *rows)[0]) == list(range(16))
    assert values(table("Fiscal Year,Qtr,v", *rows)[0]) == list(range(16))
    assert values(table("Fiscal Year,Qtr,v", *rows, time=["Fiscal Year", "Qtr"])[0]) == list(range(16))


def test_an_empty_cell_does_not_hide_a_time_with_a_less_usual_name(refused):
    assert "leaves this row without a time" in refused("Fiscal Year,v", *[(2010 + i, i) for i in STEPS], ",26")


@pytest.mark.parametrize("ids", [[f"{101 + i // 2}{'AB'[i % 2]}" for i in range(12)], [f"{i}X" for i in range(12)]])
def test_a_number_with_a_letter_names_a_series(ids, table):
    records = table("date,room,v", *[(day(i), name, i) for i in range(3) for name in ids])
    assert [(names(record), values(record)) for record in records] == [(["v"], [0, 1, 2])] * 12


def test_training_among_other_categories_is_no_split(table):
    kinds = ["dev", "training", "support", "meetings"]
    records = table("date,category,hours", *[(day(i), kind, i) for i in range(10) for kind in kinds])
    assert [record.cuts for record in records] == [(8, 9)] * 4


@pytest.mark.parametrize(
    ("clocks", "start"),
    [
        (["06:00-14:00", "14:00-22:00", "22:00-06:00"], "2024-01-01T06:00:00"),
        (["00:00-04:00", "04:00-08:00", "08:00-12:00"], "2024-01-01T00:00:00"),
        (["04:00-05:00", "05:00-05:00", "06:00-05:00"], "2024-01-01T09:00:00+00:00"),
    ],
)
def test_a_few_spans_a_day_are_told_from_utc_offsets(clocks, start, table):
    (record,) = table("time,v", *[(f"{day(i)} {clock}", i) for i in range(4) for clock in clocks])
    assert record.time_at(0) == start


def test_the_start_of_a_contract_is_not_the_time_of_its_bills(table):
    rows = [(day(i), customer, day(-50 - customer), i) for i in range(24) for customer in range(15)]
    assert [values(record) for record in table("billing_date,customer_id,contract_start,v", *rows)] == [
        [*range(24)]
    ] * 15
