"""The `news_stocks` source: a record for each ticker, with its closing prices and its news."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field, field_validator
from upath import UPath

from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk, refuse_duplicates
from tsllm.sources.dated_tables import DatedTables, date_of, day_number
from tsllm.sources.file_sets import FileSetSource, digest, naming, stamp
from tsllm.sources.news.articles import folder_batches, table_batches
from tsllm.sources.news.companies import Companies
from tsllm.sources.news.feeds import NEWS_SCHEMA, Batches, Block, Coverage, blocks_of, coverage_of
from tsllm.sources.news.headlines import headline_batches
from tsllm.sources.news.plan import Period, cutoff_days, in_batches
from tsllm.sources.news.prices import closes_in
from tsllm.sources.news.timing import on_trading_days
from tsllm.sources.splits import SplitRule
from tsllm.sources.table.files import is_table, stem_of

log = logging.getLogger("tsllm")

Role = Literal["prices", "companies", "headlines", "articles", "article folder"]

_DATASET = "news_stocks"
_ARTICLES = ("articles", "article folder")
_NEWS = ("headlines", *_ARTICLES)
_NOT_ARTICLES = re.compile(r"(readme|licen[cs]e)(\.\w+)?|.*\.(zip|gz|tgz|tar|7z|json|py)", re.IGNORECASE)
_ARTICLE_DISCOUNT = 4  # every batch of tickers reads all articles, so batches of them are larger


class NewsStocks(FileSetSource, DatedTables):
    """Reads stock prices with their news.

    A record is one ticker's closing prices on its trading days. News files are streamed, whatever their size and
    order. The dates and closes of one price file must fit in memory.
    """

    about = About(
        "Daily stock prices with Benzinga's headlines, Bloomberg's articles and company descriptions",
        "The terms of each provider apply: of the prices (such as Yahoo), Benzinga and Bloomberg",
        "Ding et al. (2014), Using Structured Events to Predict Stock Price Movement, for the Bloomberg articles",
        "https://www.kaggle.com/datasets/miguelaenlle/massive-stock-news-analysis-db-for-nlpbacktests",
        domain="Finance",
    )

    cutoffs: tuple[date, date] | None = Field(
        None, description="The first days of validation and test, such as `[2018-01-01, 2019-01-01]`."
    )
    business_summaries: bool = Field(False, description="Shows companies' summaries, which can reveal later events.")

    @field_validator("cutoffs")
    @classmethod
    def _in_order(cls, cutoffs: tuple[date, date] | None) -> tuple[date, date] | None:
        if cutoffs and cutoffs[0] > cutoffs[1]:
            raise ValueError("give the first day of validation, and then that of test.")
        return cutoffs

    def provenance(self) -> About:
        about = super().provenance()
        try:
            names = self.files(lambda name: _role(name) is not None, "table")
            has_articles = any(_role(name) in _ARTICLES for name in names)
        except UserError:  # files that cannot be listed now may be articles
            has_articles = True
        return replace(about, terms="restricted") if has_articles else about  # withdrawn over copyright

    def notices(self) -> list[str]:
        late = "Prompts hold business summaries from a late snapshot, which can tell of events after the origin."
        return [late] if self.business_summaries else []

    def inputs(self) -> list[Chunk]:
        roles: dict[str | None, list[str]] = defaultdict(list)
        for name in self.files(lambda name: _role(name) is not None, "prices/<TICKER>.csv file"):
            roles[_role(name) if name else "prices"].append(name)
        if not roles["prices"]:
            raise UserError(f"{self.path} holds no prices. Add a file for each ticker, such as prices/AAPL.csv.")
        refuse_duplicates([("the table of companies", self.file(name)) for name in roles["companies"]])
        roles["article folder"] = list({PurePosixPath(name).parent: name for name in roles["article folder"]}.values())
        inputs = []
        for role in ("prices", "companies", *_NEWS):
            for name in roles[role]:
                facts = {"role": role}
                if role in _ARTICLES:
                    facts |= self._article_facts(name, role, roles["companies"])
                inputs.append(Chunk(_DATASET, name, facts=facts))
        return inputs

    def _article_facts(self, name: str, role: str, companies: list[str]) -> dict[str, str]:
        """The scan of articles must run again when the companies' names change."""
        if not companies:
            raise UserError(f"{self.path} lacks sp500_companies.csv, whose names lead from an article to its tickers.")
        return {"companies": companies[0], "stamp": stamp([self.file(companies[0]), *self._files_of(name, role)])}

    def scan(self, whole: Chunk) -> list[Chunk]:
        name, role = whole.file or "", whole.facts["role"]
        dropped: Counter[str] = Counter()
        found: dict[str, Any] = {}
        unpriced: list[str] = []
        if role == "prices":
            for ticker, prices in closes_in(self.file(name), self, dropped):
                if prices is None:
                    unpriced.append(ticker)
                else:
                    found[ticker] = [int(prices[1][0]), int(prices[1][-1])]
        elif role == "companies":
            self._companies(name)
        else:
            companies = self._companies(whole.facts.get("companies"))
            found = coverage_of(self._news(name, role, None, companies, dropped))
        facts = {"role": role, "digest": digest(self._files_of(name, role)), "tickers": found, "unpriced": unpriced}
        return [replace(whole, facts=facts, dropped=dict(+dropped))]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """Each chunk holds the digest of every file that its tickers draw on, so that a change rebuilds its shards."""
        priced = [(ticker, c) for c in chunks if c.facts["role"] == "prices" for ticker in c.facts["tickers"]]
        refuse_duplicates([(ticker, self.file_of(chunk)) for ticker, chunk in priced])
        prices = dict(priced)
        feeds = [chunk for chunk in chunks if chunk.facts["role"] in _NEWS]
        periods: dict[str, Period] = {ticker: chunk.facts["tickers"][ticker] for ticker, chunk in priced}
        sizes = {ticker: 8 * (last - first + 1) for ticker, (first, last) in periods.items()}
        dropped = sum((Counter(chunk.dropped) for chunk in chunks), Counter[str]())
        if not prices:
            raise UserError(f"{self.path} holds no prices: every close is empty. Export them again.")
        if unpriced := sorted({ticker for chunk in chunks for ticker in chunk.facts["unpriced"]} - prices.keys()):
            dropped["tickers without prices"] = len(unpriced)
            share = f"{len(unpriced):,} of {len(unpriced) + len(prices):,} tickers"
            log.warning("%s in %s have no price, and are left out: %s.", share, self.path, listing(unpriced, 12))
        news: dict[str, list[Coverage]] = defaultdict(list)
        for feed in feeds:
            for ticker, found in feed.facts["tickers"].items():
                news[ticker].append(coverage := Coverage(*found))
                if ticker in prices:
                    sizes[ticker] += coverage.size // (1 if feed.facts["role"] == "headlines" else _ARTICLE_DISCOUNT)
                else:
                    dropped["news of tickers without prices"] += coverage.items
        given = self.cutoffs and [day_number(day.isoformat()) for day in self.cutoffs]
        shared = {
            "cutoffs": [date_of(day) for day in given or cutoff_days(periods, news, self.split)],
            "companies": next(([c.file, c.facts["digest"]] for c in chunks if c.facts["role"] == "companies"), [None]),
        }
        settled: list[Chunk] = []
        for batch in in_batches(sizes):
            own: dict[str, Any] = {
                "prices": {ticker: [prices[ticker].file, prices[ticker].facts["digest"]] for ticker in batch},
                "news": [entry for feed in feeds if (entry := _share_of(feed, batch))],
            }
            if unpriced and not settled:
                own["unpriced"] = unpriced
            size, counted = sum(sizes[ticker] for ticker in batch), {} if settled else dict(dropped)
            settled.append(Chunk(_DATASET, prices[batch[0]].file, size=size, facts=shared | own, dropped=counted))
        return settled

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return SplitRule("time", "at {} and {}".format(*chunk.facts["cutoffs"]))

    def inferred(self, chunk: Chunk) -> dict[str, Any]:
        return {"tickers without prices": chunk.facts["unpriced"]} if chunk.facts.get("unpriced") else {}

    def read(self, chunk: Chunk) -> Iterator[Record]:
        facts = chunk.facts
        companies = self._companies(facts["companies"][0])
        news = self._news_of(chunk, companies)
        files = dict.fromkeys(name for _, (name, _) in sorted(facts["prices"].items()))
        closes = (found for name in files for found in closes_in(self.file(name), self, Counter(), facts["prices"]))
        for ticker, (record, days) in ((ticker, prices) for ticker, prices in closes if prices):
            dropped: dict[str, int] = {}
            placed = on_trading_days(news.filter(ticker=ticker), days, dropped)
            validation, test = np.searchsorted(days, [day_number(day) for day in facts["cutoffs"]]).tolist()
            yield replace(
                record,
                id=f"{_DATASET}/{ticker}",
                dataset=_DATASET,
                cuts=(validation, test),
                entities=(f"{_DATASET}:{ticker}",),
                item=f"the stock {ticker}",
                description=companies.describe(ticker, self.business_summaries) if companies else None,
                texts=tuple(placed.select("step", "text").iter_rows()),
                text_dates=tuple(placed["date"]),
                dropped={reason: count for reason, count in dropped.items() if count},
            )

    def _news_of(self, chunk: Chunk, companies: Companies | None) -> pl.DataFrame:
        wanted = pl.col("ticker").is_in(list(chunk.facts["prices"]))
        frames = [pl.DataFrame(schema=NEWS_SCHEMA)]
        for name, role, _, blocks in chunk.facts["news"]:
            for block in blocks:
                for _, batch in self._news(name, role, Block(*block), companies, Counter()):
                    # A copy, because a filtered frame would keep all of its block's text alive.
                    frames.append(pl.DataFrame(batch.filter(wanted).to_arrow()))
        return pl.concat(frames)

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
