"""A random table, written in a random layout, reads back as it was, or raises a question that its options settle."""

import csv
import io
import json
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from tsllm.cli.read import parse_options
from tsllm.schemas.errors import UserError
from tsllm.sources import Chunk
from tsllm.sources.table import limits
from tsllm.sources.table.options import as_yaml
from tsllm.sources.table.source import Table

from readers_support import as_json, read, write

CLOCKS = ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y%m%d%H%M", "%Y%m%d:%H%M"]
SPELLINGS = {
    "minutes": [*CLOCKS, "%y-%m-%d %H:%M:%S", "%a %b %d %H:%M:%S %Y"],
    "hours": [*CLOCKS, "%Y%m%d%H"],
    "days": ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y%m%d", "%d-%b-%y", "%Y-%j"],
    "weeks": ["%Y-%m-%d", "%d/%m/%Y", "%G-W%V"],
    "months": ["%Y-%m", "%b %Y", "%YM%m", "%Y%m", "%b-%y", "%m/%d/%Y", "%d/%m/%Y"],
    "years": ["%Y", "%Y-%m-%d"],
}
PARTS = {
    "minutes": [["date", "clock"], ["year", "month", "day", "hour", "minute"], ["year", "day_of_year", "clock"]],
    "hours": [["date", "hour"], ["year", "month", "day", "hour"], ["year", "day_of_year", "hour"]],
    "days": [["year", "month", "day"], ["year", "day_of_year"]],
    "months": [["year", "month"]],
}
PART_COLUMNS = {
    "date": ("Date", "%Y-%m-%d"),
    "clock": ("Time", "%H:%M"),
    "year": ("Year", "%Y"),
    "month": ("Month", "%-m"),
    "day": ("Day", "%-d"),
    "day_of_year": ("DOY", "%-j"),
    "hour": ("Hour", "%-H"),
    "minute": ("Minute", "%-M"),
}
PREAMBLES = [
    [],
    [["Monthly report"], []],
    [[f"# remark {i}, see above"] for i in range(70)],
    [["Station", "Hill top"], ["Latitude", "45.5"], ["Exported", "2024-05-01"], []],
    [["Source: the office"]],
]
NOTES = [
    [],
    [[], ["Source: the office"]],
    [[], ["Notes"], ["a", "provisional", "revised"]],
    [["All rights reserved."]],
]


@dataclass
class Written:
    rows: list
    truth: dict  # for each series, its start and its channels' values
    answers: dict = field(default_factory=dict)  # the options that a user could give if asked


def random_times(dice, step, count):
    start = datetime(dice.randint(1985, 2022), dice.randint(1, 12), dice.randint(1, 28))
    if step == "years":
        return [datetime(start.year - 30 + i, 1, 1) for i in range(count)]
    if step == "months":
        return [datetime(start.year + (start.month + i) // 12, (start.month + i) % 12 + 1, 1) for i in range(count)]
    start -= timedelta(start.weekday() * (step == "weeks"))
    start += timedelta(hours=dice.randint(1, 23) * (step in ("minutes", "hours")))
    return [start + timedelta(**{step: i * (15 if step == "minutes" else 1)}) for i in range(count)]


def random_table(dice, decimal):
    step = dice.choice(list(SPELLINGS))
    times = random_times(dice, step, dice.randint(30, 50))
    layout = dice.choice(["wide", "wide", "long", *["rows"] * (step != "minutes"), *["calendar"] * (step == "months")])
    ids = [None] if layout in ("wide", "calendar") else ["north", "south", "west"]
    names = (
        ["value"]
        if layout in ("rows", "calendar")
        else dice.sample(["load", "Price (EUR)", "débit"], dice.randint(1, 3))
    )
    values = np.random.default_rng(dice.getrandbits(32)).normal(50, 10, (len(ids), len(names), len(times))).round(2)
    absent = dice.sample(range(1, len(times) - 1), dice.randint(0, 2))
    values[:, :, absent] = np.nan
    holes = dice.sample(range(1, len(times) - 1), dice.choice([0, 3]))
    values[:, 0, holes] = np.nan
    mark = dice.choice(["", "NA", "-", "-999", "-9999", "-200", "M"])
    written = Written(
        [], {own: (times[0], dict(zip(names, table, strict=True))) for own, table in zip(ids, values, strict=True)}
    )
    written.answers = {"missing": [mark], "decimal": decimal}

    def cell(value):
        return mark if np.isnan(value) else f"{value:.2f}".replace(".", decimal)

    steps = [i for i in range(len(times)) if i not in absent][:: dice.choice([1, 1, -1])]
    spelling = dice.choice(SPELLINGS[step][: 1 if layout == "rows" else None])
    written.answers |= {"time_format": spelling, "day_first": spelling.startswith("%d")}
    if layout == "rows":
        header = ["Region", *(f"{times[i]:{spelling}}" for i in steps)]
        written.rows = [header, *([own, *map(cell, table[0, steps])] for own, table in zip(ids, values, strict=True))]
    elif layout == "calendar":
        by_month = {(time.year, time.month): cell(value) for time, value in zip(times, values[0, 0], strict=True)}
        years = range(times[0].year, times[-1].year + 1)
        written.rows = [["Year", *(f"{datetime(2000, month, 1):%b}" for month in range(1, 13))]]
        written.rows += [[str(year), *(by_month.get((year, month), mark) for month in range(1, 13))] for year in years]
    else:
        parts = dice.choice([None, *PARTS.get(step, [])])
        columns = [PART_COLUMNS[part] for part in parts] if parts else [(dice.choice(["Date", "period"]), spelling)]
        header = [*(name for name, _ in columns), *["region"] * (layout == "long"), *names]
        body = [
            [*(f"{times[i]:{form}}" for _, form in columns), *filter(None, [own]), *map(cell, table[:, i])]
            for own, table in zip(ids, values, strict=True)
            for i in steps
        ]
        if dice.random() < 0.2:
            dice.shuffle(body)
        if dice.random() < 0.3:
            header, body = ["Logger no", "RECORD", *header], [["4711", str(n), *row] for n, row in enumerate(body)]
        units = [[""] * (len(header) - len(names)) + ["kWh"] * len(names)] * (dice.random() < 0.3)
        written.rows = [header, *units, *body]
    return written


def save(dice, written, path, separator):
    rows = [*dice.choice(PREAMBLES), *written.rows, *dice.choice(NOTES)]
    if dice.random() < 0.3:  # as a spreadsheet saves it
        width = max(map(len, rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
    text = io.StringIO()
    quoting = dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=dice.choice(["\n", "\r\n"])).writerows(rows)
    return write(path, text.getvalue().encode(dice.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])))


def read_with_answers(path, answers):
    """Gives an option only after a message has named it."""
    options = {}
    while True:
        try:
            return read("table", path, **options), options
        except UserError as error:
            named = [key for key in answers if f"`{key}: " in str(error) and key not in options]
            assert named, error
            options[named[0]] = answers[named[0]]


def check_round_trip(seed, folder):
    dice = random.Random(seed)
    separator, decimal = dice.choice([",.", ",.", ";,", "\t.", "\t,", "|."])
    written = random_table(dice, decimal)
    path = save(dice, written, folder / "t.csv", separator)
    records, options = read_with_answers(path, written.answers)
    assert [record.id.partition("/")[2] or None for record in records] == list(written.truth)
    for record, (start, channels) in zip(records, written.truth.values(), strict=True):
        assert (record.start, [channel.name for channel in record.channels]) == (start, list(channels))
        np.testing.assert_array_equal([channel.values for channel in record.channels], list(channels.values()))

    source = Table.parse({"path": str(path)} | options, "source")
    (chunk,) = (Chunk(**json.loads(json.dumps(vars(chunk)))) for chunk in source.chunks())  # as a worker gets it
    assert as_json(source.records_of(chunk)) == as_json(records)
    inferred = source.inferred(chunk)
    typed = [f"{key}={value if isinstance(value, str) else as_yaml(value)}" for key, value in inferred.items()]
    assert as_json(read("table", path, **parse_options(typed))) == as_json(records)


@pytest.mark.parametrize("first", range(0, 100, 50))
def test_a_table_reads_back_and_so_it_does_with_its_inferred_options(first, tmp_path):
    for seed in range(first, first + 50):
        check_round_trip(seed, tmp_path / str(seed))


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl"])
@pytest.mark.parametrize("order", ["store", "date"])
def test_the_chunks_of_a_large_table_give_the_same_records_in_any_order(order, suffix, monkeypatch, tmp_path):
    days = np.datetime64("2024-01-01") + np.arange(20)
    sales = np.random.default_rng(0).normal(50, 10, 800).round(2)
    frame = pl.DataFrame({"store": [f"s{i // 20:02}" for i in range(800)], "date": np.tile(days, 40), "sales": sales})
    frame, path = frame.sort(order, maintain_order=True), tmp_path / f"t{suffix}"
    savers = {".csv": frame.write_csv, ".jsonl": frame.write_ndjson}
    savers.get(suffix, lambda path: frame.write_parquet(path, row_group_size=70))(path)
    whole = as_json(read("table", path))
    for name, size in {"BLOCK_BYTES": 2500, "BLOCK_CELLS": 250, "PIECE_CELLS": 500}.items():
        monkeypatch.setattr(limits, name, size)
    source = Table(path=str(path))
    chunks = source.chunks()
    assert (len(chunks) > 3) == (order == "store")
    records = as_json(record for chunk in reversed(chunks) for record in source.records_of(chunk))
    assert sorted(records, key=lambda record: record["id"]) == whole
    assert sorted(as_json(source.records()), key=lambda record: record["id"]) == whole
