"""The `news_stocks` source: a record for each ticker, with its closing prices and its news."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import field_validator
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk
from tsllm.sources.dated_tables import (
    DatedTables,
    Days,
    date_of,
    day_number,
    find_column,
    is_table,
    refuse_twins,
    require_column,
    stem_of,
)
from tsllm.sources.file_sets import FileSetSource, digest, naming, stamp
from tsllm.sources.news.articles import folder_batches, table_batches
from tsllm.sources.news.companies import Companies
from tsllm.sources.news.feeds import NEWS_SCHEMA, Batches, Block, Coverage, blocks_of, coverage_of, ticker_of
from tsllm.sources.news.headlines import headline_batches
from tsllm.sources.news.plan import Period, cutoff_days, in_batches
from tsllm.sources.news.timing import on_trading_days

Role = Literal["prices", "companies", "headlines", "articles", "article folder"]

_DATASET = "news_stocks"
_NEWS: tuple[Role, ...] = ("headlines", "articles", "article folder")
_NOT_ARTICLES = re.compile(r"(readme|licen[cs]e)(\.\w+)?|.*\.(zip|gz|tgz|tar|7z|json|py)", re.IGNORECASE)
_ARTICLE_DISCOUNT = 4  # every batch of tickers reads all articles, so batches of them are larger


class NewsStocks(FileSetSource, DatedTables):
    about = About(
        "Daily stock prices with Benzinga's headlines, Bloomberg's articles and company descriptions",
        "The terms of each provider apply: of the prices (such as Yahoo), Benzinga and Bloomberg",
        "Ding et al. (2014), Using Structured Events to Predict Stock Price Movement, for the Bloomberg articles",
        "https://www.kaggle.com/datasets/miguelaenlle/massive-stock-news-analysis-db-for-nlpbacktests",
        domain="Finance",
    )

    cutoffs: tuple[date, date] | None = None  # where validation and test begin
    business_summaries: bool = False

    @field_validator("cutoffs")
    @classmethod
    def _in_order(cls, cutoffs: tuple[date, date] | None) -> tuple[date, date] | None:
        if cutoffs and cutoffs[0] > cutoffs[1]:
            raise ValueError("give the first day of validation, and then that of test.")
        return cutoffs

    def provenance(self) -> About:
        about = super().provenance()
        try:
            names = self.files(lambda name: _role(name) in ("articles", "article folder"), "articles")
        except UserError:
            return about
        return replace(about, terms="restricted") if any(names) else about  # withdrawn over copyright

    def notices(self) -> list[str]:
        late = "Prompts hold business summaries from a late snapshot, which can tell of events after the origin."
        return [late] if self.business_summaries else []

    def inputs(self) -> list[Chunk]:
        roles: dict[Role | None, list[str]] = defaultdict(list)
        for name in self.files(lambda name: _role(name) is not None, "prices/<TICKER>.csv file"):
            roles[_role(name) if name else "prices"].append(name)
        if not roles["prices"]:
            raise UserError(f"{self.path} holds no prices. Add a file for each ticker, such as prices/AAPL.csv.")
        refuse_twins([("the table of companies", self.file(name)) for name in roles["companies"]])
        folders = {str(PurePosixPath(name).parent): name for name in roles["article folder"]}
        articles = [("articles", name) for name in roles["articles"]] + [
            ("article folder", n) for n in folders.values()
        ]
        if articles and not roles["companies"]:
            raise UserError(f"{self.path} lacks sp500_companies.csv, whose names lead from an article to its tickers.")
        chunks = [
            Chunk(_DATASET, n, facts={"role": r}) for r in ("prices", "companies", "headlines") for n in roles[r]
        ]
        for role, name in articles:
            watched = stamp([self.file(roles["companies"][0]), *self._files_of(name, role)])
            chunks.append(
                Chunk(_DATASET, name, facts={"role": role, "companies": roles["companies"][0], "stamp": watched})
            )
        return chunks

    def scan(self, whole: Chunk) -> list[Chunk]:
        name, role = whole.file or "", whole.facts["role"]
        dropped: Counter[str] = Counter()
        found: dict[str, Any] = {}
        if role == "prices":
            found = {
                ticker: [int(days[0]), int(days[-1])] for ticker, (_, days) in self._prices(name, dropped).items()
            }
        elif role == "companies":
            self._companies(name)
        else:
            companies = self._companies(whole.facts.get("companies"))
            found = coverage_of(self._news(name, role, None, companies, dropped))
        facts = {"role": role, "digest": digest(self._files_of(name, role)), "tickers": found}
        return [replace(whole, size=self.file(name).stat().st_size, facts=facts, dropped=dict(+dropped))]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """Each chunk holds the digest of every file that its tickers draw on, so that a change rebuilds its shards."""
        priced = [(ticker, c) for c in chunks if c.facts["role"] == "prices" for ticker in c.facts["tickers"]]
        refuse_twins([(ticker, self.file_of(chunk)) for ticker, chunk in priced])
        prices = dict(priced)
        feeds = [chunk for chunk in chunks if chunk.facts["role"] in _NEWS]
        sizes = {ticker: chunk.size // len(chunk.facts["tickers"]) for ticker, chunk in priced}
        dropped = sum((Counter(chunk.dropped) for chunk in chunks), Counter[str]())
        news: dict[str, list[Coverage]] = defaultdict(list)
        for feed in feeds:
            for ticker, found in feed.facts["tickers"].items():
                news[ticker].append(coverage := Coverage(*found))
                if ticker in prices:
                    sizes[ticker] += coverage.size // (1 if feed.facts["role"] == "headlines" else _ARTICLE_DISCOUNT)
                else:
                    dropped["news of tickers without prices"] += coverage.items
        periods: dict[str, Period] = {ticker: chunk.facts["tickers"][ticker] for ticker, chunk in priced}
        given = self.cutoffs and [day_number(day.isoformat()) for day in self.cutoffs]
        shared = {
            "cutoffs": [date_of(day) for day in given or cutoff_days(periods, news, self.split)],
            "companies": next(([c.file, c.facts["digest"]] for c in chunks if c.facts["role"] == "companies"), [None]),
        }
        settled: list[Chunk] = []
        for batch in in_batches(sizes):
            own = {
                "prices": {ticker: [prices[ticker].file, prices[ticker].facts["digest"]] for ticker in batch},
                "news": [entry for feed in feeds if (entry := _share_of(feed, batch))],
            }
            size, counted = sum(sizes[ticker] for ticker in batch), {} if settled else dict(dropped)
            settled.append(Chunk(_DATASET, prices[batch[0]].file, size=size, facts=shared | own, dropped=counted))
        return settled

    def split_rule(self, chunk: Chunk) -> str:
        return "by time, at {} and {}".format(*chunk.facts["cutoffs"])

    def read(self, chunk: Chunk) -> Iterator[Record]:
        facts = chunk.facts
        companies = self._companies(facts["companies"][0])
        frames = [pl.DataFrame(schema=NEWS_SCHEMA)]
        for name, role, _, blocks in facts["news"]:
            for block in blocks:
                for _, batch in self._news(name, role, Block(*block), companies, Counter()):
                    # A filtered frame would keep all of its block's text alive.
                    frames.append(pl.DataFrame(batch.filter(pl.col("ticker").is_in(list(facts["prices"]))).to_arrow()))
        news = pl.concat(frames)
        parsed: dict[str, tuple[Record, Days]] = {}
        for ticker, (name, _) in sorted(facts["prices"].items()):
            if ticker not in parsed:
                parsed = self._prices(name, Counter())
            record, days = parsed[ticker]
            dropped: dict[str, int] = {}
            placed = on_trading_days(news.filter(ticker=ticker), days, dropped)
            validation, test = np.searchsorted(days, [day_number(day) for day in facts["cutoffs"]]).tolist()
            record.channels[0].name = "closing price"
            yield replace(
                record,
                id=f"{_DATASET}/{ticker}",
                dataset=_DATASET,
                cuts=(validation, test),
                entities=(f"{_DATASET}:{ticker}",),
                item=f"the stock {ticker}",
                description=companies and companies.describe(ticker, self.business_summaries),
                texts=tuple(placed.select("step", "text").iter_rows()),
                text_dates=tuple(placed["date"]),
                dropped={reason: count for reason, count in dropped.items() if count},
            )

    def _files_of(self, name: str, role: str) -> list[UPath]:
        """A folder of articles is one input, which goes by the name of one of its files."""
        if role != "article folder":
            return [self.file(name)]
        folder = PurePosixPath(name).parent
        files = sorted(self.file(name).parent.iterdir(), key=lambda file: file.name)
        return [f for f in files if not f.name.startswith(".") and _role(str(folder / f.name)) == role and f.is_file()]

    def _companies(self, name: str | None) -> Companies | None:
        if name is None:
            return None
        with naming(self.file(name)):
            return Companies.of(self.sheet_of(self.file(name)))

    def _news(
        self, name: str, role: str, block: Block | None, companies: Companies | None, dropped: Counter[str]
    ) -> Batches:
        file, options = self.file(name), self.table_options()
        if companies and role == "article folder":
            yield from folder_batches(self._files_of(name, role), companies.mentions, options, dropped)
            return
        with naming(file):
            if companies and role == "articles":
                yield from table_batches(file, block, companies.mentions, options, dropped)
            else:
                yield from headline_batches(file, block, options, dropped)

    def _prices(self, name: str, dropped: Counter[str]) -> dict[str, tuple[Record, Days]]:
        """A file is named after its ticker, or has a column of tickers."""
        file = self.file(name)
        with naming(file):
            sheet = self.sheet_of(file)
            names = sheet.frame.columns
            # Where both are there, Close is the one that later dividends have not changed.
            close, time = require_column(names, "Close", "Adj Close"), require_column(names, "Date", "Price")
            if time == "Price":  # yfinance writes a header of three rows
                sheet.keep(~sheet.texts(time).is_in(["Ticker", "Date"]).fill_null(False).to_numpy())
            symbol = find_column(names, "Symbol", "Ticker")
            tickers = ticker_of(pl.col(symbol) if symbol else pl.lit(stem_of(file.name)))
            sheet.frame = sheet.frame.select(time, close).hstack(sheet.frame.with_columns(ticker=tickers)[["ticker"]])
            series = self.series_in(sheet, time, values=close, id="ticker")
            if any(len(days) > 1 and np.diff(days).min() != 1 for _, days in series if len(days) != 2):
                raise UserError("the prices are not daily. Export them with one row for each trading day.")
        dropped.update(sheet.dropped)
        return {record.id: (record, days) for record, days in series}


def _role(name: str) -> Role | None:
    lower = name.lower()
    if "bloomberg" in lower:
        if is_table(name) or lower.endswith(".parquet.gzip"):
            return "articles"
        return None if _NOT_ARTICLES.fullmatch(PurePosixPath(name).name) else "article folder"
    if not is_table(name) or stem_of(lower) == "sp500_index":
        return None
    if "companies" in stem_of(lower):
        return "companies"
    return "headlines" if re.search("benzinga|analyst_ratings|headlines", lower) else "prices"


def _share_of(feed: Chunk, tickers: Sequence[str]) -> list[Any] | None:
    found = feed.facts["tickers"]
    blocks = blocks_of(Coverage(*found[ticker]) for ticker in tickers if ticker in found)
    return [feed.file, feed.facts["role"], feed.facts["digest"], blocks] if blocks else None
