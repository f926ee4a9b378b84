from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from readers_support import day, names, read, values

BERLIN = ZoneInfo("Europe/Berlin")


def code(record):
    return record.freq and record.freq.code(record.start)


def numbered(times):
    return [(time, i) for i, time in enumerate(times)]


def berlin_hours(first, count):
    return [(first.replace(tzinfo=UTC) + timedelta(hours=i)).astimezone(BERLIN) for i in range(count)]


@pytest.mark.parametrize(
    ("header", "times", "freq", "start"),
    [
        ("date", ["2024-01-07", "2024-01-14", "2024-01-28"], "W-SUN", "2024-01-07T00"),
        ("date", ["2024-01-31", "2024-02-29", "2024-04-30"], "ME", "2024-01-31T00"),
        ("month", ["Jan 2024", "Feb 2024", "Apr 2024"], "MS", "2024-01-01T00"),
        ("month", [202401, 202402, 202404], "MS", "2024-01-01T00"),
        ("month", [45292, 45323, 45383], "MS", "2024-01-01T00"),
        ("period", ["2023-Q4", "2024-Q1", "2024-Q3"], "QS-OCT", "2023-10-01T00"),
        ("year", [2020, 2021, 2023], "YS-JAN", "2020-01-01T00"),
        ("year,month", ["2023,12", "2024,1", "2024,3"], "MS", "2023-12-01T00"),
        ("year,quarter", ["2023,4", "2024,1", "2024,3"], "QS-OCT", "2023-10-01T00"),
        ("year,week", ["2023,52", "2024,1", "2024,3"], "W-MON", "2023-12-25T00"),
        ("date,hour", ["2024-01-01,23", "2024-01-02,0", "2024-01-02,2"], "h", "2024-01-01T23"),
        ("Date,Time", ["1/31/24,11:45 AM", "1/31/24,12:00 PM", "1/31/24,12:30 PM"], "15min", "2024-01-31T11:45"),
        ("at", [f"2024-01-01 00:00:0{s}" for s in (0.5, 0.75, 1.25)], "250ms", "2024-01-01T00:00:00.5"),
        ("timestamp", [1704067200000, 1704067260000, 1704067380000], "min", "2024-01-01T00:00:00+00:00"),
        ("time", [20240130, 20240131, 20240202], "D", "2024-01-30T00"),
        ("time", [202312, 202401, 202403], "MS", "2023-12-01T00"),
        ("date", [1871.09, 1871.1, 1871.12], "MS", "1871-09-01T00"),
        ("week", [202352, 202401, 202403], "W-MON", "2023-12-25T00"),
        ("quarter", [20234, 20241, 20243], "QS-OCT", "2023-10-01T00"),
        ("quarter", [2023.4, 2024.1, 2024.3], "QS-OCT", "2023-10-01T00"),
        ("date", [2024010122, 2024010123, 2024010201], "h", "2024-01-01T22"),
        ("time", [45292.5, 45292.5416666667, 45292.625], "h", "2024-01-01T12"),
        ("timestamp", [45292.5, 45292.5416666667, 45292.625], "h", "2024-01-01T12"),
    ],
)
def test_a_missing_time_is_a_gap_in_place(header, times, freq, start, table):
    (record,) = table(f"{header},v", *numbered(times))
    assert (names(record), values(record), code(record)) == (["v"], [0, 1, None, 2], freq)
    assert record.time_at(0).startswith(start)


def test_day_against_month_is_asked_for(table, refused):
    rows = ["date,v", *numbered(["01/01/2024", "01/02/2024", "01/03/2024"])]
    assert "row 3, column 'date': '01/02/2024' could be day first or month first" in refused(*rows)
    assert [code(table(*rows, day_first=first)[0]) for first in (True, False)] == ["MS", "D"]


@pytest.mark.parametrize(("first", "last"), [(1960, 1979), (1949, 1960), (1920, 2010), (1995, 2024), (2020, 2050)])
def test_years_of_two_digits_stay_in_order(first, last, table):
    months = [f"{datetime(year, month, 1):%b-%y}" for year in range(first, last + 1) for month in range(1, 13)]
    (record,) = table("month,v", *numbered(months))
    assert (record.start, values(record)) == (datetime(first, 1, 1), list(range(len(months))))


@pytest.mark.parametrize("mark", "/.")
def test_a_year_of_two_digits_in_front_is_not_taken_for_a_day(mark, table):
    def rows(spelling):
        return ["date,v", *numbered(f"{day(i):{spelling}}".replace("/", mark) for i in range(60))]

    assert table(*rows("%y/%m/%d"))[0].time_at(59) == "2024-02-29T00:00:00"
    assert values(table(*rows("%d/%m/%y"))[0]) == list(range(60))


def test_dates_with_points_are_day_first_unless_the_option_or_the_dates_say_otherwise(table):
    rows = ["date,v", *numbered(["01.01.2024", "02.01.2024", "03.01.2024"])]
    assert [code(table(*rows, day_first=first)[0]) for first in (None, True, False)] == ["D", "D", "MS"]
    assert table("date,v", "01.12.2024,1", "01.13.2024,2")[0].start == datetime(2024, 1, 12)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], "row 4, column 'date': '01/15/2024' has its day and month in"),
        (["2024-02-28", "2024-02-29", "2024-02-30"], "row 4, column 'date': '2024-02-30' is not a date"),
        (["2024-02-28", "", "2024-03-01"], "row 3, column 'date': an empty cell leaves this row without a time"),
        ([*range(20230220, 20230230), 20230301], "row 11, column 'date': '20230229' is not a date"),
        ([231230, 231231, 240101], "may be a date in several ways"),
        (["01022024", "02022024", "03022024"], "may be a date in several ways"),
        (["2024-01-01 10:00", "2024-01-01 25:00"], "no valid time of day"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "has no UTC offset"),
        (["2024-01-01", "2024-01-02", "9999-12-31"], "years 1 to 9998"),
        (["2024-01-01", "2024-01-02", "2204-01-03"], "jumps from 2024-01-02T00:00:00 to 2204-01-03"),
    ],
)
def test_a_wrong_time_is_named(times, cause, refused):
    assert cause in refused("date,v", *numbered(times))


def test_a_text_without_a_time_is_refused_since_it_could_tell_the_future(refused):
    assert "row 3" in refused("date,v,text", (day(0), 1, ""), ("", "", "Strike ends"), (day(1), 2, ""))


def test_weekends_and_holidays_are_no_gaps_but_an_outage_is(table):
    days = [day(i) for i in range(40) if i % 7 < 5 and i != 8 and not 21 <= i <= 30]
    (record,) = table("date,close", *numbered(days))
    assert code(record) == "B"
    assert values(record) == [*range(14), *[None] * 8, *range(14, len(days))]
    assert record.time_at(6) == "2024-01-10T00:00:00"
    assert table("date,close", *numbered(days), freq="D")[0].length == 40


def test_a_trading_day_that_only_one_series_lacks_is_a_gap(table):
    rows = [(ticker, day(i), i) for ticker in "AB" for i in (3, 4, 7, 8, 9) if (ticker, i) != ("B", 8)]
    assert [values(record) for record in table("ticker,date,v", *rows)] == [[3, 4, 7, 8, 9], [3, 4, 7, None, 9]]


def test_the_nights_and_weekends_of_a_market_are_no_gaps(table):
    times = [f"{day(i)} {hour}:00" for i in range(10) if i % 7 < 5 for hour in (10, 11, 12) if (i, hour) != (1, 11)]
    (record,) = table("time,price", *numbered(times))
    assert (code(record), record.length, values(record)[:6]) == ("h", 24, [0, 1, 2, 3, None, 4])
    assert record.time_at(15) == "2024-01-08T10:00:00"


def test_irregular_times_keep_their_order_and_are_listed(table):
    times = ["2024-01-01 08:03:11", "2024-01-01 09:47:00", "2024-01-02 00:00:07", "2024-01-04 13:30:45"]
    (record,) = table("time,v", *numbered(times))
    assert (record.freq, values(record), record.time_at(2)) == (None, [0, 1, 2, 3], "2024-01-02T00:00:07")


def test_times_that_wobble_around_a_step_still_show_their_gaps(table):
    times = [f"2024-01-01 10:{minute:02}:{30 + minute % 3 * 0.11}" for minute in range(20) if minute not in (5, 6)]
    (record,) = table("time,v", *numbered(times))
    assert (code(record), values(record)[4:8], record.length) == ("min", [4, None, None, 5], 20)
    assert record.time_at(7) == "2024-01-01T10:07:30.110000"


def test_dates_in_an_unknown_spelling_are_not_passed_over(table, refused):
    rows = ["Tag,v", *numbered(["3. Maaliskuu 2024", "2. Maaliskuu 2024"])]
    assert "'3. Maaliskuu 2024' is not a date" in refused(*rows)
    assert values(table(*rows, time=[])[0]) == [0, 1]


def test_freq_gathers_rows_into_periods_and_sums_only_the_targets(table):
    rows = ["time,sold,price", ("2024-01-01 08:03", 1, 2), ("2024-01-01 09:47", 3, 4), ("2024-01-03 13:30", 5, 6)]
    (record,) = table(*rows, freq="D", repeats="sum", covariates="price")
    assert (values(record, 0), values(record, 1)) == ([4, None, 5], [3, None, 6])


@pytest.mark.parametrize("rule", ["sum", "mean"])
def test_categories_of_one_period_are_not_averaged_into_another(rule, table):
    rows = ["date,v,sky", (day(0), 1, "fog"), (day(0), 2, "sun"), (day(1), 3, "rain")]
    sky = table(*rows, covariates="sky", repeats=rule)[0].channels[1]
    assert [sky.categories[int(code)] for code in sky.values] == ["fog", "rain"]


def test_series_of_one_table_may_have_different_frequencies(table):
    rows = [("daily", day(i), i) for i in range(60)] + [("weekly", day(7 * i), i) for i in range(9)]
    assert [(code(record), record.length) for record in table("series,date,v", *rows)] == [("D", 60), ("W-MON", 9)]


@pytest.mark.parametrize(("rule", "value"), [("mean", 3), ("sum", 6), ("first", 2), ("last", 4)])
def test_a_time_with_two_values_needs_a_rule(rule, value, table, refused):
    rows = ["date,v", (day(0), 1), (day(1), ""), (day(1), 2), (day(1), 4), (day(1), ""), (day(2), 5)]
    assert "row 5, column 'date'" in refused(*rows) and "`repeats: mean`" in refused(*rows)
    assert values(table(*rows, repeats=rule)[0]) == [1, value, 5]


def test_rows_of_one_time_that_agree_are_joined_and_counted(table, dropped, tmp_path):
    (record,) = table("date,v,text", (day(0), 1, "a"), (day(1), 2, "b"), (day(1), "", "c"), (day(1), 2, "b"))
    assert (values(record), record.texts) == ([1, 2], ((0, "a"), (1, "b"), (1, "c")))
    assert dropped(tmp_path / "t.csv") == {"rows that repeat a time": 2}


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("first", [datetime(2024, 3, 30, 22), datetime(2024, 10, 26, 22)])
def test_local_times_with_a_zone_or_offsets_neither_skip_nor_repeat_an_hour(first, order, table):
    hours = berlin_hours(first, 7)
    local = list(order(numbered(f"{hour:%Y-%m-%d %H:%M}" for hour in hours)))
    for (record,) in table("time,v", *local, timezone="Europe/Berlin"), table("time,v", *order(numbered(hours))):
        assert (values(record), code(record), record.start) == (list(range(7)), "h", first.replace(tzinfo=UTC))


def test_a_repeated_hour_without_a_zone_asks_for_one(refused):
    hours = berlin_hours(datetime(2024, 10, 26, 22), 7)
    assert "`timezone: Europe/Paris`" in refused("time,v", *numbered(f"{hour:%Y-%m-%d %H:%M}" for hour in hours))
    assert "the clocks skip it" in refused("time,v", "2024-03-31 01:30,1", "2024-03-31 02:30,2", timezone="CET")


@pytest.mark.parametrize("order", [list, reversed])
def test_a_year_of_local_hours_reads_as_consecutive_steps_without_a_zone(order, table):
    first, zone = datetime(2024, 3, 9, tzinfo=UTC), ZoneInfo("America/Chicago")  # its neighbours' clocks fit too
    hours = [(first + timedelta(hours=i)).astimezone(zone) for i in range(5800)]
    (record,) = table("time,v", *order(numbered(f"{hour:%Y-%m-%d %H:%M:%S}" for hour in hours)))
    assert (values(record), code(record)) == (list(range(5800)), "h")
    assert record.time_at(3000) == hours[3000].replace(tzinfo=None).isoformat()


def test_days_are_local_days(table):
    midnights = [datetime(2024, 3, 29 + i, tzinfo=BERLIN) for i in range(3)] + [datetime(2024, 4, 1, tzinfo=BERLIN)]
    (record,) = table("date,v", *numbered(midnights))
    assert (code(record), record.start) == ("D", datetime(2024, 3, 29))
    hours = [(hour.astimezone(UTC), 1) for hour in berlin_hours(datetime(2024, 3, 29, 23), 71)]
    (record,) = table("time,v", *hours, timezone="Europe/Berlin", freq="D", repeats="sum")
    assert (values(record), record.start) == ([24, 23, 24], datetime(2024, 3, 30))


def test_a_parquet_column_with_a_zone_is_read_in_utc(tmp_path):
    hours = pl.Series(berlin_hours(datetime(2024, 10, 26, 22), 7)).dt.convert_time_zone("Europe/Berlin")
    pl.DataFrame({"at": hours.dt.cast_time_unit("ns"), "v": range(7)}).write_parquet(tmp_path / "t.parquet")
    (record,) = read("table", tmp_path / "t.parquet")
    assert (values(record), record.time_at(0)) == (list(range(7)), "2024-10-26T22:00:00+00:00")


@pytest.mark.parametrize(
    "times", [[40, 41, 43], [0.1, 0.2, 0.4], [100, 110, 130], [200020, 200021, 200023], [2000.25, 2000.5, 2001]]
)
def test_a_counter_orders_the_rows_and_shows_gaps_but_gives_no_dates(times, table):
    (record,) = table("time,v", *reversed(numbered(times)))
    assert (names(record), values(record), record.start, record.freq) == (["v"], [0, 1, None, 2], None, None)


def test_a_measurement_named_time_does_not_reorder_the_rows(table):
    laps = [91234, 88110, 93577, 87002, 90015]
    (record,) = table("time,fuel", *numbered(laps))
    assert (names(record), values(record)) == (["time", "fuel"], laps)


def test_dates_without_a_year_give_the_order_and_the_step_but_no_dates(table):
    (record,) = table("month,day,v", (12, 30, 1), (12, 31, 2), (1, 2, 3), (1, 3, 4))
    assert (names(record), values(record), record.start, code(record)) == (["v"], [1, 2, None, 3, 4], None, "D")


def test_one_row_is_a_series_of_one_value(table):
    (record,) = table("date,v", (day(0), 5))
    assert (values(record), record.start, record.freq) == ([5], datetime(2024, 1, 1), None)
