"""A remedy must give the right result, wherever in a file the fault lies."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tsllm.sources.table import limits

from readers_support import day, lines, names, read, refusal, values, write


def local_hours(zone, first, count, written="%Y-%m-%d %H:%M"):
    hours = (first.replace(tzinfo=UTC) + timedelta(hours=i) for i in range(count))
    return [(f"{hour.astimezone(ZoneInfo(zone)):{written}}", i * i % 17) for i, hour in enumerate(hours)]


@pytest.mark.parametrize("zone", ["Europe/London", "Europe/Paris", "Europe/Athens"])
def test_the_repeated_hour_shows_the_zone(zone, offered):
    rows = local_hours(zone, datetime(2024, 10, 26, 20), 12)
    assert offered("time,v", *rows)[0] == {"timezone": zone}


def test_an_abbreviation_chooses_among_zones_that_change_together(offered):
    rows = local_hours("America/Denver", datetime(2024, 11, 3, 4), 9, "%Y-%m-%d %H:%M %Z")
    assert offered("time,v", *rows) == [{"timezone": "America/Denver"}, {"repeats": "mean"}]


def test_a_day_with_two_more_periods_fits_several_zones(refused):
    rows = [(f"2023-10-{d}", p + 1, p * d % 23) for d, count in ((28, 48), (29, 50), (30, 48)) for p in range(count)]
    message = refused("date,period,v", *rows)
    assert "Several zones fit" in message and "Europe/London" in message and "Europe/Paris" in message


def test_both_clock_changes_settle_the_zone(table):
    (record,) = table("time,v", *local_hours("Europe/London", first := datetime(2024, 3, 30), 5200))
    assert (record.start, record.times, record.length) == (first.replace(tzinfo=UTC), None, 5200)


def test_start_dates_rows_whose_times_cannot_be_read(table, refused):
    rows = ["Date,score", "Jan 8-14,76", "Jan 1-7,84", "Dec 25-31, 2024,80"]
    assert "`start` and `freq`" in refused(*rows)
    (record,) = table(*rows, start="2024-12-25", freq="W", newest_first=True)
    assert (values(record), record.time_at(2)) == ([80, 84, 76], "2025-01-08T00:00:00")


def test_start_applies_to_every_series_in_any_layout(table, refused):
    options = {"start": "2024-07-01 09:00", "freq": "h", "timezone": "Europe/Berlin"}
    for rows in ["id,v", "a,1", "a,2", "b,3", "b,4"], ["id,t0,t1,t2,t3", "a,1,2,3,4", "b,3,4,5,6"]:
        assert [record.time_at(1) for record in table(*rows, **options)] == ["2024-07-01T08:00:00+00:00"] * 2
    assert "`start` needs `freq`" in refused("v", "1", start=2024)


@pytest.mark.parametrize("cells", [['""', 1, 2, '""', 3], ["", 1, "", "", 2, 3], [1, "", 2, 3, "", "", 4]])
def test_an_empty_cell_of_a_single_column_is_a_gap(cells, table):
    assert values(table("v", *map(str, cells), "")[0]) == [cell if isinstance(cell, int) else None for cell in cells]


@pytest.mark.parametrize("cells", [["", 1, 2, 3], [1, "  ", 2, 3], ["", 1, "", 2, "", 3]])
def test_empty_lines_that_may_only_space_the_rows_are_asked_about(cells, table, offered):
    assert offered("v", *map(str, cells)) == [{"blank_rows": "gaps"}, {"blank_rows": "skip"}]
    assert values(table("v", *map(str, cells), blank_rows="gaps")[0]) == [
        c if isinstance(c, int) else None for c in cells
    ]
    assert values(table("v", *map(str, cells), blank_rows="skip")[0]) == [1, 2, 3]


@pytest.mark.parametrize(("step", "words"), [(1631, None), (1500, "1500 milliseconds"), (125, "125 milliseconds")])
def test_a_wobbling_clock_keeps_only_a_step_that_somebody_would_set(step, words, table):
    (record,) = table("timestamp,v", *[(1551810990290 + i * step + i % 3 // 2, i % 7) for i in range(40)])
    assert (record.freq and record.freq.words) == words


def test_any_number_of_bad_rows_can_be_left_out_and_is_counted(tmp_path, dropped):
    rows = [[(day(i), i, 1), "restart,0,0", (day(i), 1, 2, 3)][i % 7 // 5 * (i % 7 - 4)] for i in range(200)]
    path = write(tmp_path / "t.csv", lines("date,a,b", *rows, (day(200), 200, 1)))
    assert "`bad_rows: skip`" in refusal("table", path)
    assert values(read("table", path, bad_rows="skip", freq="D")[0]) == [i if i % 7 < 5 else None for i in range(201)]
    assert dropped(path, bad_rows="skip") == {"rows that `bad_rows` leaves out": 56}


def test_a_fault_in_a_later_block_gets_remedies_that_work(monkeypatch, offered):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 500)
    rows = [(day(i), river, i * i % 13 + len(river)) for river in ("Rhine", "Po") for i in range(60)]
    assert offered("date,river,flow", *rows) == [{"id": ["river"]}, {"repeats": "mean"}]
    # The only column of numbers cannot be ignored, and both words are gaps.
    rows = [(day(i), {77: "off", 78: "down"}.get(i, i * i % 13)) for i in range(80)]
    assert offered("date,flow", *rows)[0] == {"missing": ["off", "down"]}
    assert {"ignore": ["flow"]} not in offered("date,flow", *rows)


def test_remedies_are_tried_across_joined_files(tmp_path):
    for number in 1, 2:
        rows = [(day(9 * number + i), i + number) for i in range(10)]
        write(tmp_path / "exports" / f"sales ({number}).csv", lines("date,v", *rows))
    assert "Set `repeats: mean` (or sum, first or last)." in refusal("table", tmp_path / "exports")
    assert read("table", tmp_path / "exports", repeats="mean")[0].length == 19


def test_names_and_rows_can_be_stated(table):
    rows = ["tag,date,flow", *[(tag, day(i), i + len(tag), 7 - i) for i in range(6) for tag in ("M5", "SUM")]]
    (record,) = table(*rows, columns=["tag", "date", "flow", "heat"], only_rows={"tag": "M5"})
    assert (names(record), values(record)) == (["flow", "heat"], [2, 3, 4, 5, 6, 7])


def test_a_header_that_does_not_fit_is_asked_about_and_not_dropped(table, offered):
    rows = ["X,CH1,CH2,Start,Increment,", "Sequence,Volt,Volt,-1e-05,2e-09"]
    rows += [f"{i},{i * i % 7}.5,{i * i % 11}.25," for i in range(30)]
    assert names(table(*rows, **offered(*rows)[0], bad_rows="pad")[0])[:2] == ["CH1", "CH2"]


def test_a_remedy_that_leaves_one_row_is_not_offered(offered):
    assert offered("date,v", (day(0), 1), *[(f"soon {i}", i * i) for i in range(5)]) == [{"time": []}]
