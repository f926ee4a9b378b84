"""Small invented file sets in the layouts of the text and text-paired datasets."""

import csv
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

COMPANIES = [
    ["Symbol", "Longname", "Sector", "Industry", "Marketcap", "Country", "Longbusinesssummary"],
    ["ACME", "Acme Inc.", "Industrials", "Anvils", 987654321987, "United States", "Acme took up rockets in 2031."],
    ["BLT-B", "The Blue Tin Company", "Materials", "Cans", 123456789123, "Canada", "Blue Tin makes cans."],
]


def write_csv(path, rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding=options.pop("encoding", "utf-8")) as file:
        csv.writer(file, **{"lineterminator": "\n"} | options).writerows(rows)
    return path


def write_parquet(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path


def walk(count, seed):
    return np.round(100 + np.random.default_rng(seed).normal(size=count).cumsum(), 3).tolist()


def weekdays(first, count):
    return np.busday_offset(first, np.arange(count), roll="forward").tolist()


def write_prices(folder, ticker, days):
    closes = walk(len(days), list(ticker.encode()))
    rows = [[day, close - 1, close, 1000] for day, close in zip(days, closes, strict=True)]
    return write_csv(folder / "prices" / f"{ticker}.csv", [["Date", "Open", "Close", "Volume"], *rows])


def write_headlines(folder, rows, name="analyst_ratings_processed.csv", **options):
    """`rows` are a headline, a time and a ticker."""
    numbered = [[index, *row] for index, row in enumerate(rows)]
    return write_csv(folder / "benzinga" / name, [["", "title", "date", "stock"], *numbered], **options)


def article_text(title, time, body):
    contacts = "To contact the reporter for this story:\nthe desk at\n desk@example.com"
    return f"-- {title}\n-- Staff\n-- {time}\n-- http://example.com/news\n\n   \n   {body}  \n {contacts}  \n"


def write_articles(folder, articles, layout):
    """`articles` are a title, a time in UTC and a body. `layout` is `files`, `csv` or `parquet`."""
    if layout == "files":
        for index, (title, time, body) in enumerate(articles):
            file = folder / "bloomberg" / time[:10] / f"story-{index}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(article_text(title, time, body), "utf-8")
        return
    titles, times, bodies = zip(*articles, strict=True)
    columns = {
        "Headline": titles,
        "Journalists": [["Staff"]] * len(titles),
        "Date": [datetime.fromisoformat(time) for time in times],
        "Link": ["http://example.com/news"] * len(titles),
        "Article": [article_text("", "", body).split("\n\n", 1)[1] for body in bodies],
    }
    if layout == "csv":
        write_csv(folder / "bloomberg.csv", [list(columns), *zip(*columns.values(), strict=True)])
    else:
        write_parquet(folder / "bloomberg_financial_data.parquet.gzip", columns, compression="gzip")


def write_news_stocks(folder, days=600):
    days = weekdays("2012-01-02", days)
    write_prices(folder, "ACME", days)
    write_prices(folder, "BLT-B", days[40:])
    write_csv(folder / "sp500_companies.csv", COMPANIES)
    rows = [
        [f"{ticker} makes news on {day}", f"{day} 10:30:00-05:00", ticker]
        for ticker in ("ACME", "BLT.B")
        for day in days[::-9]
    ]
    write_headlines(folder, rows)
    return {"path": str(folder)}


def write_domain(folder, domain, numbers, reports=(), searches=()):
    """`numbers` has a header. A report or a search is a first day, a last day and a fact."""
    write_csv(folder / "numerical" / domain / f"{domain}.csv", numbers)
    for kind, texts in {"report": reports, "search": searches}.items():
        rows = [[index, *text, "It will rise.;NA"] for index, text in enumerate(texts)]
        header = ["", "start_date", "end_date", "fact", "preds"]
        write_csv(folder / "textual" / domain / f"{domain}_{kind}.csv", [header, *rows])


def weeks(count, first=date(2015, 1, 5)):
    return [(first + timedelta(7 * n), first + timedelta(7 * n + 6)) for n in range(count)]


def write_time_mmd(folder):
    for seed, domain in enumerate(["Climate", "Energy"]):
        periods = weeks(120)
        numbers = [[value, *period] for value, period in zip(walk(120, seed), periods, strict=True)]
        reports = [[*period, f"{domain} report number {n}."] for n, period in enumerate(periods)]
        write_domain(folder, domain, [["OT", "start_date", "end_date"], *numbers[::-1]], reports[::2], reports[1::2])
    return {"path": str(folder)}


def write_ttc(folder, medical=True):
    days = [date(2014, 1, 1) + timedelta(n) for n in range(100)]
    rows = zip(days, walk(100, 1), walk(100, 2), (f"Outlook of {day}.\n\nRain later." for day in days), strict=True)
    write_csv(folder / "data" / "climate_2014_2023_final.csv", [["date", "temp", "humidity", "text"], *rows])
    for patient in (7, 12) if medical else ():
        rows = zip(days, walk(100, patient), walk(100, 3 * patient), (f"Note of {day}." for day in days), strict=True)
        header = ["date", "SaO2", "Heart_Rate", "text"]
        write_csv(folder / "data" / "medical" / f"patient_{patient}.csv", [header, *rows])
    return {"path": str(folder)}


def write_station(path, times, seed=0):
    values = zip(*(walk(len(times), [seed, column]) for column in range(5)), strict=True)
    rows = [[time, 8.5, 47.4, *row, "[1 1 1 1 1]"] for time, row in zip(times, values, strict=True)]
    header = ["DATE", "LONGITUDE", "LATITUDE", "TMP", "DEW", "WND_ANGLE", "WND_RATE", "SLP", "MASK"]
    return write_csv(path, [header, *rows])


def write_weather5k(folder):
    for seed, (station, first) in enumerate({"01001099999": 2021, "A0002453848": 2022}.items()):
        times = [datetime(first, 12, 28) + timedelta(hours=n) for n in range(200)]
        write_station(folder / "global_weather_stations" / f"{station}.csv", times, seed)
    (folder / "meta_info.json").write_text("{}")
    return {"path": str(folder)}


def write_fineweb_edu(folder, documents=None):
    documents = documents or [f"Lesson {n}. " + "Water flows downhill. " * (n % 7 + 1) for n in range(60)]
    columns = {
        "text": documents,
        "id": [f"<urn:uuid:{n}>" for n in range(len(documents))],
        "score": [3.5] * len(documents),
    }
    write_parquet(folder / "sample" / "10BT" / "000_00000.parquet", columns, row_group_size=25)
    return {"path": str(folder)}


def conversation(*turns, system=None):
    said = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
    return [{"role": "system", "content": system}] * bool(system) + said


def write_smoltalk(folder, config="all"):
    for split, numbers in {"train": range(20), "test": range(20, 25)}.items():
        chats = [conversation(f"What follows {n}?", f"{n + 1}.", system="Be brief." * (n % 2)) for n in numbers]
        write_parquet(
            folder / "data" / config / f"{split}-00000-of-00001.parquet", {"messages": chats}, row_group_size=8
        )
    return {"path": str(folder)}


WRITERS = {
    "news_stocks": write_news_stocks,
    "time_mmd": write_time_mmd,
    "ttc": write_ttc,
    "weather5k": write_weather5k,
    "fineweb_edu": write_fineweb_edu,
    "smoltalk": write_smoltalk,
}
