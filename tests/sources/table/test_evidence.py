"""The values say what a column is, in any language. Where they leave a doubt, the reader asks."""

import csv
import random
from datetime import datetime, timedelta

import pytest

from readers_support import day, lines, names, read, refusal, values, write

DICE = random.Random(0)
NOISE = [round(DICE.gauss(50, 5), 2) for _ in range(400)]
HOURS = [datetime(2021, 3, 1) + timedelta(hours=i) for i in range(72)]
MONTHS = [f"{datetime(2024, month, 1):%b}" for month in range(1, 13)]


def measured(keys):
    return [(*key, value) if isinstance(key, tuple) else (key, value) for key, value in zip(keys, NOISE, strict=False)]


@pytest.mark.parametrize(
    "cell",
    [
        lambda i, time: 500 + i,
        lambda i, time: time.hour + 1,
        lambda i, time: (time.hour + 9) % 24,
        lambda i, time: 7 + 3600 * i,
        lambda i, time: round(60 + i / 24, 2),
        lambda i, time: f"{time + timedelta(hours=1):%Y%m%d%H%M}",
    ],
)
def test_a_column_that_the_time_gives_is_no_series_in_any_language(cell, table):
    rows = ["日時,番号,値", *measured((time, cell(i, time)) for i, time in enumerate(HOURS))]
    assert names(table(*rows)[0]) == ["値"]
    assert names(table(*rows, values=["番号", "値"])[0]) == ["番号", "値"]


def test_a_table_of_nothing_but_formulas_keeps_them(table):
    assert names(table("date,a,b", *[(day(i), i, i % 7) for i in range(40)])[0]) == ["a", "b"]


def test_numbers_that_name_or_describe_a_series_are_left_out(table):
    keys = [(7 * n, day(i), f"N{n}", 40.5 + n) for n in (1, 2) for i in range(30)]
    assert list(map(names, table("poste,jour,nom,hauteur,pluie", *measured(keys)))) == [["pluie"]] * 2


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("年,月,日,時", "%Y,%-m,%-d,%-H"),
        ("Päivä,Tunti", "%F,%H"),
        ("<DATE>,<TIME>", "%y%m%d,%H%M%S"),
        ("a", "%Y%m%d%H"),
        ("a", "%a %b %d %H:%M:%S PST %Y"),
    ],
)
def test_hours_are_found_under_any_names(header, spell, table):
    times = [HOURS[0] + timedelta(hours=i) for i in range(300)]
    (record,) = table(f"{header},v", *measured(f"{time:{spell}}" for time in times))
    assert (record.start, record.freq.words, names(record), values(record)) == (times[0], "hour", ["v"], NOISE[:300])


@pytest.mark.parametrize(
    ("header", "spell", "step", "last"),
    [
        ("Dag,Maand,Jaar", lambda i: f"{day(i):%-d,%-m,%Y}", "day", "2024-02-09"),
        ("Jaar,Kwartaal", lambda i: f"{2010 + i // 4},{i % 4 + 1}", "quarter", "2019-10-01"),
        ("Year,Quarter", lambda i: f"{'' if i % 4 else 2010 + i // 4},Q{i % 4 + 1}", "quarter", "2019-10-01"),
        ("Periodo", lambda i: f"{2010 + i // 4}T{i % 4 + 1}", "quarter", "2019-10-01"),
        ("year_week", lambda i: f"{day(7 * i):%G-%V}", "week", "2024-09-30"),
        ("Month", lambda i: f"{MONTHS[i % 12]} {21 + i // 12}", "month", "2024-04-01"),
        ("MJD", lambda i: 59000 + i, "day", "2020-07-09"),
        ("Time", lambda i: 1980.5 + i, "year", "2019-07-01"),
        ("nimi", lambda i: f"{day(7 * i):%d%m%y}", "week", "2024-09-30"),
    ],
)
def test_dates_are_found_by_their_rhythm(header, spell, step, last, table):
    (record,) = table(f"{header},v", *measured(map(spell, range(40))))
    assert (record.freq.words, record.time_at(39)[:10], values(record)) == (step, last, NOISE[:40])


def test_the_numbers_of_a_few_shops_are_no_hours(table, offered):
    rows = ["Datum,Filiale,v", *measured((day(i), shop) for i in range(9) for shop in range(1, 6))]
    assert offered(*rows)[0] == {"id": ["Filiale"]}


def test_a_first_column_that_goes_up_evenly_is_the_time(table):
    (record,) = table("Aika,U", *measured(i / 100 for i in range(40) if i != 5))
    assert (names(record), record.length, record.counter[-1]) == (["U"], 40, 0.39)


def test_a_table_without_a_time_is_asked_about_a_column_that_moves_like_one(table, offered):
    rows = measured((21, 3, time.day, time.hour) for time in HOURS)
    assert table(*rows, **offered(*rows)[0])[0].start == HOURS[0]
    rows = ["x,v", *measured(i * i for i in range(20))]
    assert offered(*rows) == [{"time": ["x"], "time_format": "counter"}, {"time": []}]


@pytest.mark.parametrize("first", [MONTHS, range(1, 13)])
def test_a_column_for_each_year_and_a_row_for_each_month_is_one_series(first, table):
    (record,) = table("Kuu,2020,2021", *[(month, NOISE[i], NOISE[12 + i]) for i, month in enumerate(first)])
    assert (record.start, record.freq.words, values(record)) == (datetime(2020, 1, 1), "month", NOISE[:24])


def test_a_column_for_each_month_and_a_row_for_each_day_is_one_series(table):
    rows = [(2001, d, *[NOISE[d] + month if d < 29 else "" for month in range(12)]) for d in range(1, 32)]
    (record,) = table(["Year", "Day", *MONTHS], *rows)
    assert (record.time_at(31), values(record)[31]) == ("2001-02-01T00:00:00", NOISE[1] + 1)


@pytest.mark.parametrize("header", ["pop_2019,pop_2020,pop_2021,pop_2022", "2019-20,2020-21,2021-22,2022-23"])
def test_years_in_the_names_of_columns_are_times(header, table):
    records = table(f"area,{header}", ("Ain", *NOISE[:4]), ("Aisne", *NOISE[4:8]))
    assert [(record.start.year, record.freq.words) for record in records] == [(2019, "year")] * 2


def test_twelve_names_that_take_turns_in_each_year_are_asked_about(table, offered):
    rows = ["Year,Kuu,v", *measured((year, name) for year in range(2010, 2014) for name in "abcdefghijkl")]
    as_months, as_series = offered(*rows)
    assert (values(table(*rows, **as_months)[0]), len(table(*rows, **as_series))) == (NOISE[:48], 12)


def test_quantities_that_take_turns_are_asked_about(offered):
    times = [HOURS[i // 2] + timedelta(seconds=i % 2 * 9 + i % 5) for i in range(60)]
    rows = [(time, "TP"[i % 2], NOISE[i] + 900 * (i % 2)) for i, time in enumerate(times)]
    assert offered("time,navn,verdi", *rows) == [{"id": ["navn"]}, {"id": []}]


def test_measurements_that_cannot_be_read_are_not_passed_over(offered):
    assert offered("date,v,w", *[(day(i), i, f"{NOISE[i]} ± 0.3") for i in range(20)]) == [{"ignore": ["w"]}]


def test_a_few_stray_times_do_not_take_the_frequency(table):
    days = [datetime(2024, 1, 1) + timedelta(i) for i in range(200)]
    (record,) = table("time,v", *measured([*days, days[50] + timedelta(minutes=5)]))
    assert (record.freq.words, record.length, record.time_at(51)) == ("day", 201, "2024-02-20T00:05:00")
    months = [f"{2020 + i // 12}-{i % 12 + 1:02}-01" for i in range(40)]
    (record,) = table("time,v", *measured([*months, "2023-04-17"]))
    assert (record.freq.words, record.time_at(40)) == ("month", "2023-04-17T00:00:00")


def test_a_label_that_never_changes_leaves_the_table_a_series(table):
    (record,) = table("time,label,threads,v", *measured((time, "home", 1) for time in HOURS))
    assert (names(record), record.split) == (["threads", "v"], None)


@pytest.mark.parametrize("gap", ["", ",,"])
def test_each_of_two_stacked_tables_can_be_read(gap, table, offered):
    first, second = ([(day(i), NOISE[i + shift], NOISE[i]) for i in range(20)] for shift in (0, 20))
    rows = ["date,a,b", *first, gap, "Costs,,", "day,c,d", *second]
    records = [table(*rows, **options)[0] for options in offered(*rows)]
    assert [(names(r), values(r)) for r in records] == [(["a", "b"], NOISE[:20]), (["c", "d"], NOISE[20:40])]


@pytest.mark.parametrize("end", [["Min,1", "Max,99"], [f",{sum(NOISE[:20]):.2f}"], ["END"]])
def test_summaries_below_the_table_are_left_out(end, table):
    assert values(table("date,v", *measured(map(day, range(20))), *end)[0]) == NOISE[:20]


def test_a_remedy_keeps_the_given_options_and_covers_all_faults_of_its_kind(table, offered):
    rows = [
        "date,a,b",
        (day(0), "off", 1),
        (day(1), "low", 2),
        *[(day(i), i, i) for i in range(2, 6)],
        (day(6), 1, "E"),
    ]
    assert offered(*rows, missing="off")[0] == {"missing": ["off", "low", "E"]}


def test_a_remedy_that_does_not_work_is_not_offered(offered):
    assert offered("date,v", (day(0), 1), (day(1), "off"), (day(2), 2)) == [{"missing": ["off"]}]


def test_text_in_another_script_is_asked_about(tmp_path):
    path = write(tmp_path / "t.csv", lines("日付,エリアの需要量", *measured(map(day, range(9)))).encode("cp932"))
    encoding = refusal("table", path).partition("`encoding: ")[2].partition("`")[0]
    assert names(read("table", path, encoding=encoding)[0]) == ["エリアの需要量"]


def test_many_numbers_of_one_form_show_their_decimal_mark(table):
    counts = [round(40 * value) * (i > 3) for i, value in enumerate(NOISE[:60])]
    assert values(table("date,v", *[(day(i), f'"{n:,}"') for i, n in enumerate(counts)])[0]) == counts
    rows = [f"{day(i)};{value:.3f}".replace(".", ",") for i, value in enumerate(NOISE[:60])]
    assert values(table("date;v", *rows)[0]) == NOISE[:60]


def test_a_long_cell_is_read_and_the_limit_of_the_csv_module_stays(table):
    before = csv.field_size_limit()
    assert len(table("date,v,text", (day(0), 1, f'"{"a" * (before + 1)}"'))[0].texts[0][1]) == before + 1
    assert csv.field_size_limit() == before


def test_several_rows_may_leave_out_their_empty_last_cells(table):
    (record,) = table("date,a,b", *[(day(i), NOISE[i], 7)[: 2 + i % 2] for i in range(8)])
    assert (values(record), values(record, 1)) == (NOISE[:8], [None, 7] * 4)


def test_a_row_that_says_the_same_of_all_columns_is_no_header(table):
    head = ["Title,cash,bills,bonds", "", "Source,Bank,Bank,Bank", "Series ID,A1,A2,A3"]
    assert names(table(*head, *[(day(i), *NOISE[i : i + 3]) for i in range(9)])[0]) == ["A1", "A2", "A3"]


def test_one_repeated_date_is_no_reason_to_leave_out_all_of_its_spelling(offered):
    times = [*map(day, range(9)), *(f"{day(i)} 00:00:00" for i in range(8, 30))]
    assert offered("date,v", *measured(times)) == [{"repeats": "mean"}]
