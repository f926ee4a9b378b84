"""Times in several columns or in a stated format, and the dates that follow a table's last row."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from tsllm.model.times import date_at, time_at

from readers_support import day, names, read, values

MONTHS = [(2001 + i // 12, i % 12 + 1) for i in range(26)]
NEW_YORK = ZoneInfo("America/New_York")


def following(record, count):
    return [time_at(record, record.length + step).removesuffix("T00:00:00") for step in range(count)]


@pytest.mark.parametrize("time", [None, ["column 1", "column 2"], {"month": "column 2", "year": "column 1"}])
def test_a_month_beside_a_year_is_no_hour(time, table):
    (record,) = table(*[(*month, i + 0.5) for i, month in enumerate(MONTHS)], time=time)
    assert (record.length, record.time_at(25), record.channels[0].complete) == (26, "2003-02-01T00:00:00", True)


@pytest.mark.parametrize("head", [["YEAR,DOY,v"], ["Year,Day,v"], []])
def test_a_day_of_the_year_is_no_month(head, table):
    (record,) = table(*head, *[(f"{day(i - 6):%Y,%-j}", i + 0.5) for i in range(12)])
    assert (record.length, record.start, len(record.channels)) == (12, datetime(2023, 12, 26), 1)


@pytest.mark.parametrize("head", [["decimal year,v"], ["time,v"], []])
@pytest.mark.parametrize(("into", "digits"), [(0.5, 4), (0, 3), (0.5, 2)])
def test_decimal_years_are_months(head, into, digits, table):
    (record,) = table(*head, *[(round(2001 + (i + into) / 12, digits), i % 5) for i in range(26)])
    assert (record.length, record.time_at(25), len(record.channels)) == (26, "2003-02-01T00:00:00", 1)


def test_parts_that_have_no_names_and_no_usual_order_are_found_or_named(table, refused):
    rows = [(2016, 1, 1, 1, i // 60, i % 60, i % 7 + 0.5, 1) for i in range(120)]
    assert table(*rows)[0].time_at(61) == "2016-01-01T01:01:00"
    parts = {part: f"column {n}" for part, n in {"year": 1, "day_of_year": 2, "hour": 5, "minute": 6}.items()}
    (record,) = table(*rows, time=parts)
    assert (names(record), record.time_at(61)) == (["column 7", "column 8"], "2016-01-01T01:01:00")
    assert table("Vuosi,v", *[(2001 + i, i % 3) for i in range(9)])[0].start.year == 2001
    assert "Did you mean 'month'?" in refused(*rows, time={"mnth": "column 3"})


@pytest.mark.parametrize(
    "spelling",
    ["%y-%m-%d %H:%M:%S", "%a %b %d %H:%M:%S %Y", "%d-%b-%y %I.%M.%S %p", "%Y-%j %H:%M", "%Y/%m/%d_%H.%M.%S"],
)
def test_a_format_is_found_or_offered(spelling, table, refused, offered):
    times = [datetime(2022, 8, 4, 9) + timedelta(minutes=i) for i in range(8)]
    rows = ["Date Time,v", *[(f"{time:{spelling}}", i) for i, time in enumerate(times)]]
    options = {"time_format": spelling} if "%y" in spelling else {}
    assert not options or options in offered(*rows)
    (record,) = table(*rows, **options)
    assert (record.start, values(record)) == (times[0], list(range(8)))
    assert "is not a date of the form %Y" in refused(*rows, time_format="%Y")


@pytest.mark.parametrize(
    ("cells", "start"),
    [
        (["2023", "2024*", "2025 (e)"], "2023-01-01"),
        (["1. März 2024", "2. März 2024", "3. März 2024"], "2024-03-01"),
        ([f"01.03.2023 0{h}:00 - 01.03.2023 0{h + 1}:00 (CET/CEST)" for h in range(3)], "2023-03-01"),
        ([f"2020-06-01T0{h}:00:00.0/2020-06-01T0{h + 1}:00:00.0" for h in range(3)], "2020-06-01"),
        ([f"2020-06-01T0{h}" for h in range(3)], "2020-06-01"),
    ],
)
def test_marks_spans_and_other_languages_do_not_hide_a_time(cells, start, table):
    (record,) = table("period,v", *zip(cells, range(3), strict=True))
    assert (record.time_at(0), values(record)) == (f"{start}T00:00:00", [0, 1, 2])


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_the_order_of_day_and_month_that_keeps_a_series_even_is_taken(spelling, table):
    (record,) = table("date,v", *[(f"{datetime(*month, 1):{spelling}}", 1) for month in MONTHS])
    assert (record.length, record.freq.unit) == (26, "M")


@pytest.mark.parametrize("freq", ["M", "Q-MAR", "W", "D", "h", "Y"])
def test_pandas_periods_are_read_as_their_starts(freq, tmp_path):
    periods = pd.period_range("2021-01", periods=5, freq=freq, name="when").delete(3)
    pd.DataFrame({"v": [0, 1, 2, 4]}, periods)[::-1].to_parquet(tmp_path / "t.parquet")
    (record,) = read("table", tmp_path / "t.parquet")
    assert (values(record), record.start) == ([0, 1, 2, None, 4], periods[0].start_time)


def test_a_row_for_each_year_without_a_header_is_asked_about(table, refused):
    rows = [(2001 + year, *(year + month / 16 for month in range(12))) for year in range(5)]
    assert "`layout: calendar`" in refused(*rows)
    assert table(*rows, layout="calendar")[0].time_at(59) == "2005-12-01T00:00:00"


def test_a_typical_year_is_not_sorted_by_its_years(table, refused):
    rows = ["date,v", *[(day(i).replace(year=[1988, 2000, 1996][day(i).month % 3]), i) for i in range(366)]]
    assert "as a typical year does" in refused(*rows)
    assert values(table(*rows, time=[])[0]) == list(range(366))


@pytest.mark.parametrize("freq", ["BME", "BMS", "BQE", "SMS", "SME", "ME"])
def test_forecast_dates_go_on_as_the_tables_do(freq, table):
    dates = [str(date.date()) for date in pd.date_range("2022-01-01", periods=30, freq=freq)]
    (record,) = table("date,v", *[(date, 1) for date in dates[:18]])
    assert (record.length, following(record, 12)) == (18, dates[18:])


@pytest.mark.parametrize("saturday", [12, 61])
def test_a_session_on_a_saturday_leaves_business_days(saturday, table):
    days = [i for i in range(62) if i % 7 < 5 or i == saturday]
    (record,) = table("date,v", *[(day(i), i) for i in days])
    assert (record.freq.unit, values(record), following(record, 2)) == ("B", days, [str(day(63)), str(day(64))])


def test_saturdays_of_long_ago_leave_business_days(table):
    days = [i for i in range(1500) if i % 7 < 5 + (i < 900)]
    assert values(table("date,v", *[(day(i), i) for i in days])[0]) == days


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_opening_hours_keep_to_the_local_clock(zone, table):
    times = [datetime(2024, 3, d, h, 30, tzinfo=NEW_YORK) for d in (6, 7, 8, 11, 12, 13, 14, 15) for h in range(9, 16)]
    (record,) = table("time,v", *[(time.replace(tzinfo=None) if zone else time, 1) for time in times], timezone=zone)
    assert (record.length, record.time_at(55)) == (56, "2024-03-15T19:30:00+00:00")
    assert following(record, 8)[::7] == ["2024-03-18T09:30:00-04:00", "2024-03-19T09:30:00-04:00"]


def test_shifts_keep_to_the_local_clock_into_the_future(table):
    times = [datetime(2024, 3, 1) + timedelta(hours=6 * i) for i in range(4 * 245)]
    (record,) = table("time,v", *[(time, 1) for time in times], timezone="America/New_York")
    assert (record.length, record.freq.words) == (len(times), "6 hours")
    assert {date_at(record, step).hour for step in range(len(times) + 40)} == {0, 6, 12, 18}


def test_an_empty_row_may_stand_for_the_hour_that_the_clocks_skip(table):
    rows = [(f"2023-03-26 0{hour}:00", "" if hour == 2 else hour) for hour in range(6)]
    assert values(table("time,v", *rows, timezone="Europe/Berlin")[0]) == [0, 1, 3, 4, 5]


def test_the_periods_of_a_day_count_from_midnight_when_the_clocks_change(table):
    rows = [(f"2023-10-{d}", p + 1, 1) for d, count in ((28, 48), (29, 50), (30, 48)) for p in range(count)]
    (record,) = table("SETTLEMENT_DATE,SETTLEMENT_PERIOD,v", *rows, timezone="Europe/London")
    assert (record.length, record.time_at(0)) == (146, "2023-10-27T23:00:00+00:00")


@pytest.mark.parametrize("event", ["03:17:21", "03:30:00"])
def test_an_event_without_values_does_not_remove_the_frequency(event, table):
    rows = [(f"2024-01-01 {hour:02}:00:00", hour, "") for hour in range(12)]
    (record,) = table("time,v,text", *rows, (f"2024-01-01 {event}", "", "Coupler attached"))
    assert (record.freq.words, values(record), record.texts) == ("hour", [*range(12)], ((3, "Coupler attached"),))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"freq": "W", "repeats": "mean"}, {"freq": "W", "repeats": "sum"}])
def test_values_near_the_largest_float_raise_nothing(options, table):
    huge = np.linspace(1e308, 1.7e308, 14)
    (record,) = table("date,v,time left", *[(day(i), v, -v) for i, v in enumerate(huge)], **options)
    assert names(record) == ["v", "time left"]


def test_a_fixed_time_of_day_after_the_date_belongs_to_it(table):
    (record,) = table("date,uur,v", *[(f"2024-01-0{i}", "08:00", i) for i in range(1, 6)])
    assert (record.start.hour, record.freq.words) == (8, "day")


def test_an_empty_time_column_is_refused_with_a_remedy(table, refused):
    rows = ["Date,v", *[("", i * i) for i in range(5)]]
    assert "`time: []`" in refused(*rows)
    assert table(*rows, time=[])[0].length == 5


def test_a_short_year_before_a_named_month_is_asked_about(table, refused):
    rows = ["when,v", "16JAN30,1", "16JAN31,2", "16FEB01,3", "16FEB02,4"]
    assert "`time_format: '%y%b%d'`" in refused(*rows)
    assert table(*rows, time_format="%y%b%d")[0].time_at(3).startswith("2016-02-02")
    assert table("when,v", "30-Jan-16,1", "31-Jan-16,2", "01-Feb-16,3")[0].start.year == 2016


def test_recent_years_under_the_name_time_are_years(table):
    assert table("TIME,v", *[(1995 + i, i % 3) for i in range(9)])[0].start.year == 1995
    assert table("TIME,v", *[(995 + i, i % 3) for i in range(9)])[0].start is None


def test_an_hour_and_a_day_of_the_year_are_known_under_joined_names(table):
    rows = [(f"2024-01-0{1 + i // 24}", i % 24 + 1, round(1 + (i + 1) / 24, 4), 52.5, i % 5) for i in range(48)]
    (record,) = table("Market Day,HourEnding,DOY_UTC,Site Latitude,v", *rows)
    assert ([channel.name for channel in record.channels], record.freq.words) == (["v"], "hour")


def test_the_end_of_each_step_and_the_time_elapsed_are_no_series(table):
    rows = [(f"20240101{i:02}00", f"20240101{i + 1:02}00", 3600 * i, 1, i % 5) for i in range(20)]
    (record,) = table("TIMESTAMP_START,TIMESTAMP_END,Elapsed,Day#,v", *rows)
    assert [channel.name for channel in record.channels] == ["v"]


def test_bare_hours_beside_a_date_are_asked_about(table, refused):
    rows = [["date", *(f"{hour:02}" for hour in range(24))], *[[f"2024-01-0{i}", *[i] * 24] for i in (1, 2)]]
    assert "`layout: calendar`" in refused(*rows)
    assert table(*rows, layout="calendar")[0].length == 48


def test_one_day_as_a_number_takes_its_clock_under_any_names(table):
    (record,) = table("giorno,dalle,v", *[(20240416, f"{hour:02}:00", hour % 5) for hour in range(24)])
    assert (record.time_at(3), len(record.channels)) == ("2024-04-16T03:00:00", 1)
