import csv
import logging
import re
import shutil
from datetime import datetime

import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.sources import base
from tsllm.sources.news.source import NewsStocks

from support import examples, manifest_of, part, text_of
from texts_support import (
    COMPANIES,
    weekdays,
    write_articles,
    write_csv,
    write_headlines,
    write_news_stocks,
    write_prices,
)

DAYS = weekdays("2019-06-03", 160)


def read(folder, **options):
    return {
        record.id.removeprefix("news_stocks/"): record for record in sources.read("news_stocks", folder, **options)
    }


def known_on(record):
    """The trading day by whose close each text is known."""
    return {text: record.time_at(step)[:10] for step, text in record.texts}


def dropped_in(folder):
    return NewsStocks(path=str(folder)).chunks()[0].dropped


def printed(folder, **options):
    return [record.to_json() for record in sources.read("news_stocks", folder, **options)]


@pytest.fixture
def market(tmp_path):
    write_prices(tmp_path / "in", "ACME", DAYS)
    return tmp_path / "in"


def test_a_headline_is_known_at_the_first_close_after_it(market):
    days = {
        "2019-06-04 15:59:00-04:00": "2019-06-04",
        "2019-06-04 16:00:00-04:00": "2019-06-05",
        "2019-06-04 15:59:00": "2019-06-04",
        "2019-06-04 19:59:00 UTC": "2019-06-04",
        "2019-06-04 13:30:00-07:00": "2019-06-05",
        "2019-12-03T20:30:00Z": "2019-12-03",  # in winter New York is an hour further behind
        "2019-06-07 18:00:00-04:00": "2019-06-10",
        "2019-06-08 09:00:00-04:00": "2019-06-10",
        # Midnight is no time of day, whatever zone it is written in.
        "2019-06-04 00:00:00": "2019-06-05",
        "2019-06-04 00:00:00-04:00": "2019-06-05",
        "2019-06-04 00:00:00 UTC": "2019-06-05",
        "2019-06-04": "2019-06-05",
        # The exchange closes at one on these days.
        "2019-07-03 12:59:00-04:00": "2019-07-03",
        "2019-07-03 14:00:00-04:00": "2019-07-04",
        "2019-11-29 14:00:00-05:00": "2019-12-02",
        "2019-12-24 14:00:00-05:00": "2019-12-25",
    }
    write_headlines(market, [[f"at {time}", time, "ACME"] for time in days])
    assert known_on(read(market)["ACME"]) == {f"at {time}": day for time, day in days.items()}


def test_the_raw_and_the_processed_file_give_a_headline_once_and_with_its_time(market):
    write_headlines(market, [["Up", "2019-06-04 09:15:00-04:00", "ACME"], ["Up", "2019-06-11 09:15:00-04:00", "ACME"]])
    raw = [["", "headline", "url", "publisher", "date", "stock"], [0, "Up ", "u", "p", "2019-06-04 00:00:00", "ACME"]]
    write_csv(market / "benzinga" / "raw_analyst_ratings.csv", raw)
    record = read(market)["ACME"]
    assert record.text_dates == ("2019-06-04 09:15", "2019-06-11 09:15")
    assert record.dropped == {"news that repeats": 1}


@pytest.mark.parametrize("chunk_bytes", [64, base.CHUNK_BYTES])
def test_broken_rows_are_mended_and_what_cannot_be_used_is_counted(market, monkeypatch, chunk_bytes):
    monkeypatch.setattr(base, "CHUNK_BYTES", chunk_bytes)
    lines = [
        ",title,date,stock",
        "0,Broken in two\n,2019-06-04 09:00:00-04:00,ACME",
        '1,"Quoted, over\n\nthree ""lines""",2019-06-05 09:00:00-04:00,ACME',
        "2,No date,,ACME",
        "3,Too early,2001-06-05 09:00:00-04:00,ACME",
        "4,Of another,2019-06-05 09:00:00-04:00,ZZZ",
        "5,Cut sho",
    ]
    (market / "headlines.csv").write_text("\n".join(lines))
    record = read(market)["ACME"]
    assert list(known_on(record)) == ["Broken in two", 'Quoted, over three "lines"']
    assert record.dropped == {"news outside its prices' time": 1}
    assert dropped_in(market) == {
        "news with an empty cell": 1,
        "news of tickers without prices": 1,
        "news rows with too few cells": 1,
    }


@pytest.mark.parametrize(
    "saved",
    [{"encoding": "utf-8-sig"}, {"encoding": "utf-16", "delimiter": "\t"}, {"encoding": "cp1252", "delimiter": ";"}],
)
def test_headlines_read_the_same_however_they_were_saved(market, saved):
    rows = [["Société Générale raises Acme, again", f"{day} 10:00:00-04:00", "ACME"] for day in DAYS[:9]]
    write_headlines(market, rows)
    clean = printed(market)
    write_headlines(market, rows, lineterminator="\r\n", **saved)
    assert printed(market) == clean


def test_a_bad_date_is_reported_with_its_file_and_row(market, monkeypatch):
    monkeypatch.setattr(base, "CHUNK_BYTES", 640)
    write_headlines(market, [["Up", day, "ACME"] for day in [*DAYS[:30], "2019-13-45", *DAYS[30:40]]])
    with pytest.raises(UserError, match=r"analyst_ratings_processed\.csv: row 32, column 'date': '2019-13-45'"):
        read(market)


def test_prices_read_the_same_in_each_export(tmp_path):
    closes = [10.5, 11.25, 12.0, 11.0, 10.0, 9.5, 9.75, 13.0]
    days = [day for day in weekdays("2019-06-28", 9) if str(day) != "2019-07-04"]
    pairs = list(zip(days, closes, strict=True))
    exports = {
        "prices/ACME.csv": [["Date", "Close"], *pairs],
        "acme.csv": [["Volume", "Adj Close", "Close", "Date"], *([1, 2, close, day] for day, close in pairs[::-1])],
        "stocks/ACME.csv": [["Date", "Close"], *([f"{day} 00:00:00-04:00", close] for day, close in pairs)],
        "yfinance/ACME.csv": [["Price", "Close", "Open"], ["Ticker", "ACME", "ACME"], ["Date", "", ""]]
        + [[day, close, 1] for day, close in pairs],
        "sp500_stocks.csv": [["Date", "Symbol", "Close"], *([day, "ACME", close] for day, close in pairs)],
    }
    for number, (name, rows) in enumerate(exports.items()):
        write_csv(tmp_path / str(number) / name, rows)
        record = read(tmp_path / str(number))["ACME"]
        assert record.channels[0].values.tolist() == closes, name  # the holiday is no gap
        assert [record.time_at(step)[:10] for step in range(8)] == list(map(str, days)), name


def test_a_long_table_of_prices_reads_as_a_file_for_each_ticker(tmp_path, monkeypatch):
    write_news_stocks(tmp_path, 60)
    apart = printed(tmp_path)
    rows = []
    for file in (tmp_path / "prices").iterdir():
        rows += [[*row, file.stem] for row in csv.reader(file.read_text().splitlines()[1:])]
        file.unlink()
    write_csv(tmp_path / "sp500_stocks.csv", [["Date", "Open", "Close", "Volume", "Symbol"], *sorted(rows)])
    assert printed(tmp_path) == apart
    monkeypatch.setattr(base, "CHUNK_BYTES", 1000)
    assert printed(tmp_path) == apart


def test_tickers_without_prices_are_counted_and_named(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tsllm"), "propagate", True)
    closes = {"ACME": 5, "GONE": "", "LOST": "NaN"}
    rows = [[day, ticker, close] for ticker, close in closes.items() for day in DAYS]
    write_csv(tmp_path / "sp500_stocks.csv", [["Date", "Symbol", "Close"], *rows])
    assert list(read(tmp_path)) == ["ACME"]
    assert re.search(r"2 of 3 tickers .* have no price, and are left out: GONE, LOST", caplog.text)
    source = NewsStocks(path=str(tmp_path))
    [chunk] = source.chunks()
    assert chunk.dropped["tickers without prices"] == 2
    assert source.inferred(chunk) == {"tickers without prices": ["GONE", "LOST"]}


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("prices/X.csv", [["Date", "Open"], ["2020-01-02", 1]], r"X\.csv: there is no column 'Close'"),
        ("prices/X.csv", [["Date", "Close"], *([day, 1] for day in DAYS[::5])], r"X\.csv: the prices are not daily"),
        ("old/acme.csv", [["Date", "Close"], *([day, 1] for day in DAYS)], "are both 'ACME'"),
        ("headlines.csv", [["title", "date"], ["Up", "2020-01-02"]], r"headlines\.csv: there is no column 'stock'"),
        ("bloomberg/2019-06-04/story", [["-- Title"]], r"lacks sp500_companies\.csv"),
    ],
)
def test_a_file_that_does_not_fit_is_named(market, name, rows, message):
    write_csv(market / name, rows)
    with pytest.raises(UserError, match=message):
        read(market)


@pytest.mark.parametrize("layout", ["files", "csv", "parquet"])
def test_articles_go_to_the_companies_that_their_first_lines_name(market, layout):
    write_prices(market, "BLT-B", DAYS)
    write_csv(market / "sp500_companies.csv", COMPANIES)
    stories = [
        ("Anvils Up", "2019-06-04T19:59:00Z", "Acme Inc.\u2019s profit\nrose 42\npercent."),
        ("Merger", "2019-06-04T20:01:00Z", "Blue Tin Co. and Acme\nCorp. are in talks."),
        ("Peak", "2019-06-05T12:00:00Z", "Acme of the year: tin is blue, says PinAcme Inc."),
        ("Far Down", "2019-06-06T12:00:00Z", "Nothing happened. " * 80 + "Acme Inc. declined to comment."),
    ]
    write_articles(market, stories, layout)
    records = read(market)
    merger = {"Merger\nBlue Tin Co. and Acme Corp. are in talks.": "2019-06-05"}
    assert known_on(records["ACME"]) == {"Anvils Up\nAcme Inc.\u2019s profit rose 42 percent.": "2019-06-04"} | merger
    assert known_on(records["BLT-B"]) == merger
    assert dropped_in(market) == {"articles that name no company": 2}


def test_bloombergs_articles_may_not_be_passed_on(market):
    assert NewsStocks(path=str(market), terms="open").provenance().terms == "open"
    write_articles(market, [("Title", "2019-06-04T19:59:00Z", "Body")], "parquet")
    assert NewsStocks(path=str(market), terms="open").provenance().terms == "restricted"


def test_a_late_business_summary_is_a_choice_that_the_manifest_records(tmp_path, build):
    source = {"kind": "news_stocks", **write_news_stocks(tmp_path / "in")}
    assert read(tmp_path / "in")["ACME"].description == (
        "Company: Acme Inc. Sector: Industrials. Industry: Anvils. Country: United States."
    )
    corpus = build(part("news", source | {"business_summaries": True}, "contextual_forecasting"))
    assert any("rockets in 2031" in text_of(example, "user") for example in examples(corpus))
    assert "late snapshot" in manifest_of(corpus)["parts"][0]["notices"][0]


def test_all_tickers_are_cut_on_the_same_days_within_the_time_of_the_news(tmp_path):
    days = weekdays("2015-01-05", 1000)
    write_prices(tmp_path, "OLD", days)
    write_prices(tmp_path, "NEW", days[300:])
    write_headlines(tmp_path, [["Up", f"{days[n]} 10:00", t] for t in ("OLD", "NEW") for n in (300, 799)])
    old, new = read(tmp_path)["OLD"], read(tmp_path)["NEW"]
    assert old.cuts == pytest.approx((700, 750), abs=2)
    assert [new.time_at(cut) for cut in new.cuts] == [old.time_at(cut) for cut in old.cuts]
    assert read(tmp_path, split=[1, 0, 0])["OLD"].cuts == (1000, 1000)
    assert read(tmp_path, cutoffs=[days[100], days[400]])["NEW"].cuts == (0, 100)


def test_two_parts_may_not_cut_one_market_differently(tmp_path, build):
    source = {"kind": "news_stocks", **write_news_stocks(tmp_path / "in")}
    with pytest.raises(UserError, match="would train on the other's test data"):
        build(part("a", source, "forecasting"), part("b", source | {"split": [0.5, 0.2, 0.3]}, "forecasting"))


def test_batches_of_tickers_and_the_order_of_rows_change_nothing(tmp_path, monkeypatch):
    write_news_stocks(tmp_path, 120)
    whole = printed(tmp_path)
    monkeypatch.setattr(base, "CHUNK_BYTES", 1000)
    assert printed(tmp_path) == whole
    file = tmp_path / "benzinga" / "analyst_ratings_processed.csv"
    header, *rows = csv.reader(file.read_text().splitlines())
    write_csv(file, [header, *sorted(rows, key=lambda row: row[2])])
    assert printed(tmp_path) == whole


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("benzinga/analyst_ratings_processed.csv", "makes news", "makes waves"),
        ("sp500_companies.csv", "Acme Inc.", "Zenith Corp."),
        ("bloomberg/2012-03-06/story-0", "thrives", "suffers"),
    ],
)
def test_a_change_to_any_file_rebuilds_the_shards(tmp_path, build, name, old, new):
    news = part("news", {"kind": "news_stocks", **write_news_stocks(tmp_path / "in", 200)}, "contextual_forecasting")
    stories = [
        ("A", "2012-03-06T12:00:00Z", "Acme Inc. thrives."),
        ("B", "2012-03-06T13:00:00Z", "Zenith Corp. thrives too."),
    ]
    write_articles(tmp_path / "in", stories, "files")

    def prompts():
        return "".join(text_of(example, "user") for example in examples(build(news)))

    assert new not in prompts()
    file = tmp_path / "in" / name
    file.write_text(file.read_text().replace(old, new))
    assert (new + " thrives too" * ("companies" in name)) in prompts()  # a new name matches other articles


@pytest.fixture(scope="module")
def folder(samples):
    return samples / "news_stocks"


@pytest.fixture(scope="module")
def published(folder):
    """When each headline appeared in New York, by the standard library alone."""
    text = (folder / "benzinga" / "analyst_ratings_processed.csv").read_text("utf-8").replace("\n,20", ",20")
    rows = list(csv.reader(text.splitlines(keepends=True)))[1:]
    assert len(rows) == 9991
    return [(stock, " ".join(title.split()), datetime.fromisoformat(time[:19])) for _, title, time, stock in rows]


def test_the_sample_has_the_known_counts(folder, published):
    records = read(folder)
    assert {ticker: record.length for ticker, record in records.items()} == {
        "A": 2516, "AAP": 2516, "AAPL": 2516, "ABBV": 2040, "ABC": 2516,
    }  # fmt: skip
    assert records["A"].channels[0].values[0] == 28.507654190063477
    assert "Agilent" in records["A"].description
    assert records["AAP"].description is records["ABC"].description is None  # absent, and under a later ticker
    for ticker, record in records.items():
        own = {(title, time.date()) for stock, title, time in published if stock == ticker}
        assert len(record.texts) + record.dropped.get("news outside its prices' time", 0) == len(own)
    assert "Goldman Sachs Updates on Car Parts" in known_on(records["AAP"])


def test_the_raw_files_midnight_hides_a_headline_that_came_after_the_close(folder, tmp_path):
    for name in ("prices/A.csv", "benzinga/raw_analyst_ratings.csv"):
        (tmp_path / name).parent.mkdir()
        shutil.copy(folder / name, tmp_path / name)
    assert known_on(read(tmp_path)["A"])["8 Stocks Moving In Thursday's After-Hours Session"] == "2020-05-22"


def test_no_prompt_of_the_sample_knows_the_future(folder, published, build):
    corpus = build(part("news", {"kind": "news_stocks", "path": folder}, "contextual_forecasting"))
    times = {(stock, title, str(time.date())): time for stock, title, time in sorted(published, reverse=True)}
    with (folder / "sp500_companies.csv").open(encoding="utf-8") as file:
        late = ("Currentprice", "Marketcap", "Ebitda", "Weight", "Longbusinesssummary")
        secrets = [row[key][:60] for row in csv.DictReader(file) for key in late if row["Symbol"][0] == "A"]
    days = {}
    for file in (folder / "prices").iterdir():
        days[file.stem] = [line[:10] for line in file.read_text().splitlines()[1:]]
    shown, target_days = {}, {}
    for split in ("train", "validation", "test"):
        for example in examples(corpus, split=split):
            history, target = example.series
            ticker, prompt = target.record.partition("/")[2], text_of(example, "user")
            close = datetime.fromisoformat(days[ticker][target.offset - 1]).replace(hour=16)
            headlines = re.findall(r"^- (\d{4}-\d\d-\d\d)(?: \d\d:\d\d)?: (.*)$", prompt, re.MULTILINE)
            assert 1 <= len(headlines) <= 16
            assert len(history.values) >= 32 == len(target.values)
            for day, title in headlines:
                time = times[ticker, title, day]
                assert (time if time.hour or time.minute else time.replace(hour=23)) < close
            assert not any(secret in prompt for secret in secrets)
            shown.setdefault(split, set()).update(headlines)
            target_days.setdefault(split, set()).update(days[ticker][target.offset : target.offset + 32])
    assert max(target_days["train"]) < min(target_days["validation"])
    assert max(target_days["validation"]) < min(target_days["test"])
    assert len(set.union(*shown.values())) == sum(map(len, shown.values())) > 1500
