"""Working weeks, opening hours and fixed days of the month: what is a gap, and which dates follow."""

import numpy as np
import pandas as pd
import pytest

from tsllm.model import forecast
from tsllm.model.times import time_at

from readers_support import values

MONTHS = pd.date_range("2022-01-01", periods=30, freq="MS")


def rows(times):
    return ["time,v", *[(time.isoformat(), i) for i, time in enumerate(times)]]


def following(record, count):
    times = [time_at(record, record.length + step) for step in range(count)]
    return [time and pd.Timestamp(time) for time in times]


def working_days(week, count, first="2023-01-01"):
    return list(pd.bdate_range(first, periods=count, freq="C", weekmask=week))


def hours(days, clocks, zone=None):
    return [pd.Timestamp(f"{day.date()} {clock}", tz=zone) for day in days for clock in clocks]


def days_of_months(*days, move=lambda date: date):
    return [move(month.replace(day=min(day, month.days_in_month))) for month in MONTHS for day in days]


@pytest.mark.parametrize(
    ("times", "freq"),
    [
        (working_days("Sun Mon Tue Wed Thu", 27), "C"),
        (working_days("Tue Wed Thu Fri Sat", 120), "C"),
        (working_days("Mon Tue Wed Thu Fri Sat", 60), "C"),
        (working_days("Mon Wed Fri", 40), "C"),
        (days_of_months(1, 11, 21), "10D"),
        (days_of_months(10, 20, 31), "10D"),
        (days_of_months(15, 31, move=pd.offsets.BDay().rollback), "SMS"),
        (days_of_months(1, 16, move=pd.offsets.BDay().rollback), "SME"),
        (days_of_months(1, 15, move=pd.offsets.Week(weekday=1).rollforward), "SMS"),
        (days_of_months(25, move=pd.offsets.BDay().rollback), "MS"),
        (list(pd.date_range("2021-01-01", periods=30, freq="WOM-3FRI")), "MS"),
        (list(pd.date_range("2021-01-01", periods=30, freq=pd.offsets.LastWeekOfMonth(weekday=3))), "MS"),
        (list(pd.date_range("2020-03-01", periods=96, freq="WOM-3FRI")[::3]), "QS-MAR"),
        (hours(working_days("Sun Mon Tue Wed Thu", 21), ["10:00", "11:00", "12:00", "13:00"]), "h"),
        (hours(working_days("Mon Tue Wed Thu Fri", 12), ["09:00", "10:00", "11:00", "13:00", "14:00"]), "h"),
    ],
)
def test_a_schedule_has_no_gaps_but_its_missing_rows_and_goes_on(times, freq, table):
    past, future = times[:-12], times[-12:]
    (record,) = table(*rows(past))
    assert (record.freq.code(record.start), values(record)) == (freq, list(range(len(past))))
    assert following(record, 12) == future

    (record,) = table(*rows(past[:7] + past[8:]))
    assert values(record) == [*range(7), None, *range(7, len(past) - 1)]
    assert (pd.Timestamp(record.time_at(7)), following(record, 12)) == (past[7], future)


def test_a_payday_that_a_holiday_moved_is_no_gap(table):
    days = days_of_months(15, 31, move=pd.offsets.BDay().rollback)
    past = [*days[:29], days[29] - pd.Timedelta(days=1)]
    (record,) = table(*rows(past))
    assert (values(record), following(record, 4)) == (list(range(30)), days[30:34])


def test_a_last_row_in_the_middle_of_a_month_stands_for_that_month(table):
    days = list(pd.date_range("2021-01-01", periods=42, freq="ME"))
    assert following(table(*rows([*days[:39], pd.Timestamp("2024-04-09")]))[0], 2) == days[40:]


def test_monthly_readings_on_no_fixed_day_get_no_dates(table):
    days = MONTHS + pd.to_timedelta(np.random.default_rng(0).integers(9, 13, len(MONTHS)), "D")
    (record,) = table(*rows(days))
    assert (record.freq.unit, following(record, 1)) == ("M", [None])


@pytest.mark.parametrize("weeks", [1, 2])
def test_weeks_of_which_one_moved_are_still_weeks(weeks, table):
    days = list(pd.date_range("2023-01-06", periods=32, freq=f"{weeks}W-FRI"))
    days[9] -= pd.Timedelta(days=2)
    (record,) = table(*rows(days[:30]))
    assert (record.freq.unit, values(record), following(record, 2)) == ("W", list(range(30)), days[30:])


def test_one_saturday_in_three_weeks_leaves_business_days(table):
    days = working_days("Mon Tue Wed Thu Fri", 18)
    (record,) = table(*rows(sorted([*days[:15], pd.Timestamp("2023-01-14")])))
    assert (record.freq.unit, record.length, following(record, 3)) == ("B", 16, days[15:])


def test_a_week_of_four_days_goes_on_but_two_holidays_make_none(table):
    days = working_days("Mon Tue Wed Thu", 30)
    assert following(table(*rows(days[:24]))[0], 6) == days[24:]
    christmas = working_days("Tue Wed Thu Fri", 12, "2023-12-19")
    assert following(table(*rows(christmas))[0], 1) == [pd.Timestamp("2024-01-08")]


def test_days_that_are_missing_at_random_stay_gaps(table):
    rng = np.random.default_rng(0)
    for count in (16, 22, 30, 45, 90) * 4:
        days = pd.date_range("2023-01-01", periods=count).delete(rng.choice(count - 2, count // 6, replace=False) + 1)
        (record,) = table(*rows(days))
        assert (record.freq.unit, record.length) == ("D", count)


def test_a_short_saturday_has_no_gaps(table):
    times = hours(working_days("Mon Tue Wed Thu Fri Sat", 36), [f"{hour}:00" for hour in range(10, 18)])
    times = [time for time in times if time.weekday() < 5 or time.hour < 13]
    (record,) = table(*rows(times[:-50]))
    assert (record.channels[0].complete, following(record, 50)) == (True, times[-50:])


def test_a_series_too_short_to_show_its_tables_week_gets_no_dates(table):
    days = [day.date() for day in working_days("Tue Wed Thu Fri Sat", 30)]
    lines = [("old", day, 1) for day in days] + [("new", day, 1) for day in days[-5:-1]]
    new, old = table("store,date,v", *lines)
    assert (following(new, 1), following(old, 1)) == ([None], [pd.Timestamp("2023-02-14")])


@pytest.mark.parametrize(
    ("zone", "first"),
    [("America/New_York", "2024-03-04"), ("Australia/Sydney", "2023-09-25")],
)
def test_opening_hours_that_move_in_utc_ask_for_their_zone(zone, first, table, offered):
    times = hours(working_days("Mon Tue Wed Thu Fri", 11, first), [f"{hour}:00" for hour in range(9, 17)], zone)
    lines = rows(time.tz_convert("UTC") for time in times[:80])
    remedies = offered(*lines)
    assert (remedies[0], remedies[-1]) == ({"timezone": zone}, {"timezone": "UTC"})
    (record,) = table(*lines, timezone=zone)
    assert (values(record), following(record, 8)) == (list(range(80)), times[80:])


def test_hours_that_move_when_no_clock_changes_are_not_asked_about(table):
    days = working_days("Mon Tue Wed Thu Fri", 10, "2023-07-03")
    times = hours(days[:5], ["09:00", "10:00", "11:00"], "UTC") + hours(days[5:], ["10:00", "11:00", "12:00"], "UTC")
    assert values(table(*rows(times))[0]).count(None) == 10


def test_working_days_cannot_be_stated_without_their_week(refused):
    assert "Leave `freq` out" in refused(*rows(working_days("Mon Wed Fri", 20)), freq="C")
    assert "working days" in refused("id,start,freq,t0,t1,t2,t3", "a,2024-01-01,C,1,2,3,4", "b,2024-01-01,C,4,3,2,2")


@pytest.mark.parametrize("week", ["Mon Tue Wed Thu", "Sun Mon Tue Wed Thu", "Mon Tue Wed Thu Fri Sat"])
def test_the_season_of_working_days_is_their_week(week, table):
    days, size = working_days(week, 60), len(week.split())
    (found,) = forecast(table("time,v", *[(day.date(), day.weekday()) for day in days]), "seasonal_naive", size)
    assert found.values.tolist() == [day.weekday() for day in days[-size:]]
