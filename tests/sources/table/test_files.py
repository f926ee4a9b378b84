"""A table gives the same records in every format, and however it was saved."""

import gzip
import json
import random
from datetime import date

import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from tsllm.schemas.errors import UserError
from tsllm.sources.table import limits

from readers_support import as_json, day, lines, names, read, refusal, values, write

HEADER = ["date", "sales", "température"]
ROWS = [(day(i), 1200 + 317 * i, round(1000.25 - 130.5 * i, 2)) for i in range(15) if i != 4]
CLEAN = lines(HEADER, *ROWS)


def respelt(spell, separator=","):
    return lines(*(separator.join(row) for row in [HEADER, *(spell(*row) for row in ROWS)]))


def continental(number, thousands=""):
    return f"{number:,}".replace(",", "_").replace(".", ",").replace("_", thousands)


def with_dates(form):
    return respelt(lambda d, a, b: (form.format(d), str(a), str(b)))


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return as_json(read("table", write(tmp_path_factory.mktemp("clean") / "t.csv", CLEAN)))


def test_a_clean_table_is_one_record_with_a_channel_for_each_column(clean):
    (record,) = clean
    sales, temperature = record["series"]
    assert (record["id"], record["cuts"]) == ("t", {"validation": 12, "test": 13})
    assert (sales["name"], sales["start"], sales["freq"]) == ("sales", "2024-01-01T00:00:00", "D")
    assert sales["values"][:6] == [1200, 1517, 1834, 2151, None, 2785]
    assert (temperature["name"], temperature["values"][-1]) == ("température", -826.75)


SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": respelt(lambda *row: [f'"{cell}"' for cell in row]),
    "title": "Sales report\n\n" + CLEAN,
    "export details": "Exported:,2024-02-01,\nBy:,shop system,\n,,\n" + CLEAN,
    "comment": "# sales, in pieces, by day\n" + CLEAN,
    "group names": ",Shop,Weather\n" + CLEAN,
    "dashes for units": CLEAN.replace("\n", "\n,-,-\n", 1),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n2024-01-03", "\n\n,,\n  \n2024-01-03") + ",,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,48000,1000\n",
    "notes below": CLEAN + "\nSource: shop system\n,,\nAll figures are provisional.,,\n",
    "joined files": lines(HEADER, *ROWS[:5], HEADER, *ROWS[5:]),
    "two levels": lines(["Price", *HEADER[1:]], "Ticker,AAPL,AAPL", "Date,,", *ROWS),
    "index last": lines([*HEADER, ""], *[(*row, i) for i, row in enumerate(ROWS)]),
    "pandas index": lines(["", *HEADER], *[(i, *row) for i, row in enumerate(ROWS)]),
    "column twice": lines(["date", *HEADER], *[(row[0], *row) for row in ROWS]),
    "row twice": CLEAN + lines(ROWS[2]),
    "newest first": lines(HEADER, *reversed(ROWS)),
    "shuffled": lines(HEADER, *random.Random(0).sample(ROWS, len(ROWS))),
    "decimal comma": respelt(lambda d, a, b: (str(d), str(a), continental(b)), ";"),
    "thousands points": respelt(lambda d, a, b: (str(d), continental(a, "."), continental(b, ".")), ";"),
    "thousands spaces": respelt(lambda d, a, b: (str(d), continental(a, "\xa0"), continental(b, "\xa0")), ";"),
    "thousands commas": respelt(lambda d, a, b: (str(d), f'"{a:,}"', f'"{b:,}"')),
    "exponents": respelt(lambda d, a, b: (str(d), f"{a:e}", f"{b:E}")),
    "brackets": respelt(lambda d, a, b: (str(d), str(a), f"({-b})" if b < 0 else str(b))),
    "minus sign": respelt(lambda d, a, b: (str(d), str(a), str(b).replace("-", "\u2212"))),
    "day first": with_dates("{:%d/%m/%Y}"),
    "month first": with_dates("{0.month}/{0.day}/{0:%y}"),
    "dots": with_dates("{:%d.%m.%Y}"),
    "month names": with_dates('"{:%a, %d %b %Y}"'),
    "digits": with_dates("{:%Y%m%d}"),
    "midnights": with_dates("{}T00:00:00Z"),
    "serial numbers": respelt(lambda d, a, b: (str((d - date(1899, 12, 30)).days), str(a), str(b))),
    "unix times": respelt(lambda d, a, b: (str((d - date(1970, 1, 1)).days * 86400), str(a), str(b))),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_the_clean_one(form, tmp_path, clean):
    assert as_json(read("table", write(tmp_path / "t.csv", SAVED[form]))) == clean


def in_format(suffix, folder):
    path = folder / f"plain{suffix}"
    if suffix == ".xlsx":
        write_workbook(path, Notes=[["Read me"]], Data=[["Sales report"], [], HEADER, *ROWS])
    elif suffix == ".parquet":
        pl.DataFrame(ROWS, HEADER, orient="row").write_parquet(path)
    elif suffix == ".jsonl":
        write(path, lines(*(json.dumps(dict(zip(HEADER, row, strict=True)), default=str) for row in ROWS)))
    else:
        write(path, CLEAN.replace(",", "\t" if suffix == ".tsv" else ","))
    return path.read_bytes()


FORMATS = [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"]
COMPRESSORS = {"": bytes, ".gz": gzip.compress, ".zst": lambda data: pa.compress(data, "zstd", asbytes=True)}


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_reads_alike_plain_or_compressed(suffix, compression, tmp_path, clean):
    path = write(tmp_path / f"t{suffix.upper()}{compression}", COMPRESSORS[compression](in_format(suffix, tmp_path)))
    assert as_json(read("table", path)) == clean


@pytest.mark.parametrize("suffix", [*FORMATS, ".csv.gz"])
def test_an_empty_file_is_called_empty(suffix, tmp_path):
    assert refusal("table", write(tmp_path / f"t{suffix}", "")).endswith(f"t{suffix}: the file is empty.")


@pytest.mark.parametrize("suffix", [*FORMATS, ".csv.gz", ".csv.zst"])
def test_a_truncated_file_is_called_cut_short(suffix, tmp_path):
    plain, _, compression = suffix[1:].partition(".")
    data = COMPRESSORS[compression and f".{compression}"](in_format(f".{plain}", tmp_path))
    assert "cut short" in refusal("table", write(tmp_path / f"t{suffix}", data[:-12]))


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (".xlsx", ".csv", "is an Excel workbook"),
        (".parquet", ".csv", "is a Parquet file"),
        (".csv", ".parquet", "not Parquet"),
        (".csv", ".xlsx", "not a workbook"),
        (".csv", ".jsonl", "line 1 is cut short, or is not one JSON object"),
        (".csv", ".csv.gz", "not gzip"),
    ],
)
def test_a_file_in_another_format_than_its_name_says_is_refused(content, name, cause, tmp_path):
    assert cause in refusal("table", write(tmp_path / f"t{name}", in_format(content, tmp_path)))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", random.Random(0).randbytes(2000), "not a text file"),
        ("t.csv", "date,sales\n", "no rows of data"),
        ("t.csv", 'date,text,v\n2024-01-01,"open,1\n2024-01-02,b,2\n', "line 2: a quote is not closed"),
        ("t.csv", "value\n12,5\n13,25\n14,75\n", "row 2 has 2 cells, but the header has 1"),
        ("t.csv", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("t.jsonl", '[{"v": 1}]', "JSON array"),
        ("t.jsonl", '{"v": 1, "text": "\\ud800"}', "line 1"),
    ],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(name, content, cause, tmp_path):
    assert cause in refusal("table", write(tmp_path / name, content))


def test_another_encoding_or_separator_is_an_option(tmp_path):
    path = write(tmp_path / "t.csv", "день  спрос\n1  5\n2  6\n".encode("cp1251"))
    (record,) = read("table", path, encoding="cp1251", separator=" ", time="день")
    assert (names(record), values(record)) == (["спрос"], [5, 6])
    assert "`encoding`" in refusal("table", path, encoding="utf-8")
    assert "one character" in refusal("table", path, separator='"')


def test_a_workbook_with_two_tables_asks_which(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", North=[["v"], [1], [2]], South=[["v"], [3], [4]])
    assert "North, South all hold data" in refusal("table", path)
    assert values(read("table", path, sheet="South")[0]) == [3, 4]
    assert "Did you mean 'South'?" in refusal("table", path, sheet="Suoth")


def test_an_error_in_a_workbook_names_the_row_that_the_spreadsheet_shows(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", S=[[], [], [None, "v"], [None, 1], [None, "many"], [None, 3]])
    assert "row 5, column 'v'" in refusal("table", path)


def test_text_in_a_workbook_follows_its_decimal_comma_and_numbers_stay_as_they_are(tmp_path):
    typed = write_workbook(tmp_path / "a.xlsx", S=[["a", "b"], ["10.514", "1.053,11"], ["2.793", "7,5"]])
    assert values(read("table", typed)[0]) == [10514, 2793]
    numbers = write_workbook(tmp_path / "b.xlsx", S=[["a", "b"], [10.514, "1.053,11"], [2.793, "7,5"]])
    assert values(read("table", numbers)[0]) == [10.514, 2.793]


@pytest.mark.parametrize("mark", ["", "NaN", "NA", "n/a", "null", "#DIV/0!", "-", "?", "X", ":"])
def test_a_mark_for_a_missing_value_is_a_gap(mark, table):
    assert values(table("date,v", (day(0), 7), (day(1), mark), (day(2), 9))[0]) == [7, None, 9]


def test_other_marks_for_missing_values_are_an_option(table, refused):
    rows = ["date,v", (day(0), 7), (day(1), "off"), (day(2), "-999.0"), (day(3), 9)]
    assert "row 3, column 'v': 'off' is not a number" in refused(*rows)
    assert values(table(*rows, missing=["off", -999])[0]) == [7, None, None, 9]


def test_an_infinite_value_is_a_counted_gap_and_a_huge_one_is_kept(table):
    (record,) = table("v", "1e20", "inf", "-Infinity", "0.1")
    assert (values(record), record.channels[0].infinite) == ([1e20, None, None, 0.1], 2)


@pytest.mark.parametrize(("separator", "cell"), [(",", '"1,234"'), (";", "1.234")])
def test_a_number_with_two_readings_asks_for_the_decimal_mark(separator, cell, table, refused):
    rows = [f"date{separator}v", f"{day(0)}{separator}{cell}", f"{day(1)}{separator}5"]
    assert "row 2, column 'v'" in refused(*rows) and "`decimal: ','`" in refused(*rows)
    assert {values(table(*rows, decimal=mark)[0])[0] for mark in ".,"} == {1234, 1.234}


def test_units_come_from_the_cells_a_row_below_the_header_or_the_recipe(table, refused):
    rows = ["date,a,b,c", ",[kWh],,-", (day(0), 1, "$2.50", 3), (day(1), 4, "$5", 6)]
    assert [channel.unit for channel in table(*rows)[0].channels] == ["kWh", "$", None]
    assert [channel.unit for channel in table(*rows, units={"c": "m"})[0].channels] == ["kWh", "$", "m"]
    assert "'2 g' is not in kg" in refused("date,v", (day(0), "1 kg"), (day(1), "2 g"))


@pytest.mark.parametrize("cells", [("€900 K", "$1.2 M"), ("$1.2 million", "$900"), ("1.2 M", "900")])
def test_numbers_of_different_magnitudes_are_not_read_as_one_unit(cells, refused):
    assert f"{cells[1]!r} is not in" in refused("date,v", *zip(map(day, range(2)), cells, strict=True))
    assert f"{cells[1]!r} is not in" in refused("id,t0,t1,t2,t3", ("a", *[cells[0]] * 3, cells[1]))


def test_a_magnitude_is_part_of_the_unit_and_zero_needs_none(table):
    (record,) = table("date,v", (day(0), "$1.2 M"), (day(1), 0), (day(2), "$3 M"))
    assert (values(record), record.channels[0].unit) == ([1.2, 0, 3], "$ M")


def test_without_a_time_column_an_empty_cell_keeps_its_place(table, tmp_path):
    assert values(table("v", "1", '""', "3", "", "")[0]) == [1, None, 3]
    pl.DataFrame({"v": [1, None, None, 4]}).write_parquet(tmp_path / "t.parquet")
    assert values(read("table", tmp_path / "t.parquet")[0]) == [1, None, None, 4]


def test_rows_that_are_no_data_are_counted(dropped, tmp_path):
    path = write(tmp_path / "t.csv", SAVED["joined files"] + "Total,1,2\n\nSource: shop system\n")
    assert dropped(path) == {"repeated headers": 1, "rows of totals": 1, "notes below the table": 1}


def test_columns_of_one_name_are_numbered(table):
    assert names(table("date,v,v", (day(0), 1, 2), (day(1), 3, 4))[0]) == ["v (1)", "v (2)"]


def test_a_name_is_never_a_pattern(table):
    assert names(table("date,*,^a$", (day(0), 1, 2), (day(1), 3, 4))[0]) == ["(*)", "(^a$)"]


def test_a_file_without_a_header_keeps_its_first_row(table):
    (record,) = table((day(0), 5.5), (day(1), 6.5), (day(2), 7.5))
    assert (names(record), values(record), record.start.day) == (["column 2"], [5.5, 6.5, 7.5], 1)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("MAX_FILE_BYTES", "MiB unpacked"),
        ("MAX_COLUMNS", "2 columns"),
        ("MAX_LINE_CHARACTERS", "characters on one line"),
    ],
)
def test_a_file_past_a_limit_is_refused(limit, cause, monkeypatch, refused):
    monkeypatch.setattr(limits, limit, 2)
    assert cause in refused(HEADER, *ROWS)


def test_a_small_file_that_unpacks_past_the_limit_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1 << 20)
    assert "1 MiB unpacked" in refusal("table", write(tmp_path / "t.csv.gz", gzip.compress(b"1\n" * (1 << 20))))


@pytest.mark.parametrize("seed", range(4))
def test_any_damage_to_a_table_gives_records_or_a_user_error(seed, tmp_path):
    dice = random.Random(seed)
    tables = [
        CLEAN,
        lines("store,time,v,text", *[(s, f"2024-03-01 0{h}:00+01:00", h, "a") for s in "ab" for h in range(3)]),
        lines("id,label,t0,t1,t2,t3", *[(i, "ab"[i % 2], 1, 2, i, 4) for i in range(4)]),
        lines("year,month,split,v", *[(2020, m, "train", f'"[1, {m}]"') for m in range(1, 5)]),
    ]
    junk = ["", "", ",", ";", '"', "\n", "\0", "0", "99999999999999999999", "-", "e", "*", "^a$", "nan", "٣", ":", "."]
    outcomes = set()
    for trial in range(30):
        text = tables[seed]
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(text))
            text = text[:at] + dice.choice(junk) + text[at + dice.choice([0, 1, 1, 4]) :]
        try:
            outcomes.add(bool(json.dumps(as_json(read("table", write(tmp_path / f"{trial}.csv", text))))))
        except UserError:
            outcomes.add(False)
    assert outcomes == {True, False}
