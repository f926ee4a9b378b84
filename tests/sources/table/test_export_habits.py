"""Habits of exporting programs that once gave a wrong result without a word."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from readers_support import day, names, read, values, write

NOISE = np.random.default_rng(0).normal(20, 3, 400).round(2).tolist()
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def times(count, minutes=60):
    return [(datetime(2023, 3, 14) + timedelta(minutes=minutes * i), NOISE[i]) for i in range(count)]


@pytest.mark.parametrize(
    ("header", "row", "start"),
    [
        ("time", "{t:%a %b %d %Y %H:%M:%S} GMT+0100 (Central European Standard Time)", "2023-03-13T23:00:00+00:00"),
        ("time", '"{t:%B %d, %Y at %I:%M%p}"', "2023-03-14T00:00:00"),
        ("Date,Time", "{t:%d.%m.%Y},{t.hour}:0:0.0", "2023-03-14T00:00:00"),
        ("Data,Hora UTC", "{t:%Y/%m/%d},{t:%H%M} UTC", "2023-03-14T00:00:00"),
        ("Date(dd:mm:yyyy),Time(hh:mm:ss)", "{t:%d:%m:%Y,%H:%M:%S}", "2023-03-14T00:00:00"),
        ("Date,Heure", "{t:%d/%m/%Y,%Hh%M}", "2023-03-14T00:00:00"),
        ("Date,Hour", "{t:%Y-%m-%d,%I %p}", "2023-03-14T00:00:00"),
        ("YYYYMMDD,HH", "{t:%Y%m%d},{t.hour}", "2023-03-14T00:00:00"),
    ],
)
def test_hours_in_other_spellings(header, row, start, table):
    (record,) = table(f"{header},T", *[f"{row.format(t=t)},{round(v)}" for t, v in times(80)])
    assert (record.time_at(0), record.freq.words, names(record), record.length) == (start, "hour", ["T"], 80)


@pytest.mark.parametrize(
    ("cells", "second"),
    [
        (["1995-S1", "1995-S2", "1996-S1"], "1995-07-01"),
        (["Jan 1995", "Feb 1995 [p]", "Mar 1995 [note 1]"], "1995-02-01"),
        (["1994", "1995²", "1996 1)"], "1995-01-01"),
        (["1995:01", "1995:02", "1995:03"], "1995-02-01"),
        (["Oct-Dec 1995", "Nov-Jan 1996", "Dec-Feb 1996"], "1995-11-01"),
        (["Dec 23-29, 2024", "Dec 30 - Jan 5, 2025", "Jan 6-12, 2025"], "2024-12-30"),
    ],
)
def test_periods_are_dated_by_their_start(cells, second, table):
    (record,) = table("Period,v", *[(cell, i + 0.5) for i, cell in enumerate(cells)])
    assert (record.length, record.time_at(1)[:10]) == (3, second)


def test_intervals_divide_the_hour(table):
    rows = [(f"{t:%m/%d/%Y}", t.hour + 1, t.minute // 15 + 1, v) for t, v in times(200, 15)]
    (record,) = table("Delivery Date,Delivery Hour,Delivery Interval,Price", *rows)
    assert (record.time_at(1), values(record)) == ("2023-03-14T00:15:00", NOISE[:200])


def test_a_guessed_format_that_leaves_regular_gaps_is_asked_about(refused):
    rows = [(f"{1990 + i // 3}-P{i % 3 + 1}", NOISE[i]) for i in range(24)]
    assert "leave regular gaps" in refused("Period,v", *rows)


@pytest.mark.parametrize("as_calendar", [False, True])
def test_a_year_that_begins_in_october_is_asked_about(as_calendar, table, offered):
    rows = ["Year,Month,v", *[(2020 + i // 12, MONTHS[(i + 9) % 12], NOISE[i]) for i in range(36)]]
    if as_calendar:
        rows = [["Year", *MONTHS[9:], *MONTHS[:9]], *[(2020 + y, *NOISE[12 * y : 12 * y + 12]) for y in range(3)]]
    assert offered(*rows) == [{"year_offset": 9}, {"year_offset": -3}, {"year_offset": 0}]
    for offset, start in (9, "2020-10-01"), (-3, "2019-10-01"):
        (record,) = table(*rows, year_offset=offset)
        assert (record.time_at(0)[:10], values(record)) == (start, NOISE[:36])


def test_tables_side_by_side_keep_their_own_dates(table, offered):
    rows = ["Date,gold,,Date,silver", *[(day(i), NOISE[i], "", day(2 * i + 5), NOISE[-i]) for i in range(9)]]
    (record,) = table(*rows, **offered(*rows)[1])
    assert (names(record), record.time_at(1)[:10]) == (["silver"], str(day(7)))


def test_devices_that_are_logged_in_bursts_are_asked_about(offered):
    rows = [(f"{t}.10{gpu}", gpu, v + gpu) for t, v in times(20, 1) for gpu in (0, 1)]
    assert offered("timestamp,index,load", *rows) == [{"id": ["index"]}, {"id": []}]


def test_series_that_share_no_time_are_asked_about(offered):
    rows = [
        (day(30 * i + i * i % 7 * 2 + len(well) % 2), well, NOISE[i]) for well in ("MW1", "MW10") for i in range(20)
    ]
    assert offered("date,well,level", *rows) == [{"id": ["well"]}, {"id": []}]


def test_constants_beside_a_value_column_are_attributes(table):
    (record,) = table("TIME_PERIOD,OBS_VALUE,UNIT_MULT,STATUS", *[(day(i), NOISE[i], 6, "") for i in range(9)])
    assert names(record) == ["OBS_VALUE"]


def test_fixed_widths_show_which_cell_is_missing(table):
    rows = [f"{2000 + i}   {10 + i}.5   {20 + i}.5   {30 + i}.5" for i in range(8)]
    (record,) = table("year      a      b      c", *rows, "2008   18.5          38.5")
    assert [values(record, channel)[-1] for channel in range(3)] == [18.5, None, 38.5]


def test_a_header_with_a_name_too_many_can_be_kept(table, offered):
    rows = ["date,price,zone", *[(day(i), NOISE[i]) for i in range(9)]]
    assert names(table(*rows, **offered(*rows)[0])[0])[0] == "price"


@pytest.mark.parametrize("marker", ["-32768", "1e20"])
def test_a_single_fill_value_is_asked_about(marker, refused):
    rows = [(day(i), marker if i == 9 else round(NOISE[i] - 20, 2)) for i in range(20)]
    assert "may mark a missing value" in refused("date,v", *rows)


@pytest.mark.parametrize(("last", "start"), [(53, "2015-12-14"), (52, "2015-12-13")])
def test_week_53_shows_whether_weeks_are_iso_weeks(last, start, table):
    weeks = [(2015, week) for week in range(last - 2, last + 1)] + [(2016, 1), (2016, 2), (2016, 3)]
    (record,) = table("Jahr,KW,v", *[(*week, NOISE[i]) for i, week in enumerate(weeks)])
    assert (record.time_at(0)[:10], values(record)) == (start, NOISE[:6])


def test_twelve_short_names_beside_years_are_asked_about(table, offered):
    rows = ["Rok,sty,lut,mar,kwi,maj,cze,lip,sie,wrz,paź,lis,gru,Razem"]
    rows += [(2018 + i, *NOISE[12 * i : 12 * i + 12], 240) for i in range(5)]
    assert values(table(*rows, **offered(*rows)[0])[0]) == NOISE[:60]


def test_a_short_last_row_can_be_padded(table, offered):
    rows = ["Year " + " ".join(MONTHS), *[f"{2018 + i} " + " ".join(map(str, NOISE[12 * i :][:12])) for i in range(5)]]
    rows[-1] = rows[-1].rsplit(" ", 3)[0]
    assert {"bad_rows": "pad"} in offered(*rows) and values(table(*rows, bad_rows="pad")[0]) == NOISE[:57]


def test_text_under_the_name_of_a_workbook_is_read(tmp_path):
    (record,) = read("table", write(tmp_path / "t.xls", "date\tv\n2024-01-01\t1\n2024-01-02\t2\n"))
    assert values(record) == [1, 2]


def test_years_beside_quarters_are_two_tables(table, offered):
    years = [(1990 + i, NOISE[i]) for i in range(8)] + [("", "")] * 12
    rows = [",GDP,,,GDP", *[(*years[i], "", f"{1990 + i // 4}Q{i % 4 + 1}", NOISE[-i]) for i in range(20)]]
    options = {"header_row": 1} | offered(*rows, header_row=1)[0]
    assert values(table(*rows, **options)[0]) == NOISE[:8]


def test_nines_a_little_above_the_values_are_asked_about(refused):
    rows = [(day(i), 99.99 if i % 5 == 0 else round(NOISE[i] * 1.5, 2)) for i in range(60)]
    assert "may mark a missing value" in refused("date,v", *rows)
