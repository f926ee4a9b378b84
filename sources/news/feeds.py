"""What headlines and articles share: they are read a block at a time, and indexed by ticker."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import polars as pl

from tsllm.sources.news.timing import known_from, market_times
from tsllm.sources.table.numbers import without_missing
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet

NEWS_SCHEMA = pl.Schema({"ticker": pl.String(), "text": pl.String(), "time": pl.Datetime(), "timed": pl.Boolean()})


class Block(NamedTuple):
    """A stretch of a file that can be read alone: bytes of a CSV file, or rows of a Parquet file."""

    start: int
    stop: int
    row: int  # how many rows come before it


Batches = Iterator[tuple[Block, pl.DataFrame]]  # in NEWS_SCHEMA


class Coverage(NamedTuple):
    """What one file holds of one ticker. Its size does not grow with the file."""

    items: int
    size: int
    first_day: int
    last_day: int
    start: int
    stop: int
    row: int


def ticker_of(symbol: pl.Expr) -> pl.Expr:
    """Normalises ticker symbols, so that `BRK.B` and `BRK-B` are one share."""
    return symbol.cast(pl.String).str.to_uppercase().str.replace_all(".", "-", literal=True)


def one_line(text: pl.Expr) -> pl.Expr:
    """Replaces each run of white space by one space."""
    return text.cast(pl.String).str.replace_all(r"\s+", " ").str.strip_chars()


def dated_rows(
    sheet: Sheet, date: str, needed: list[str], options: TableOptions, dropped: Counter[str]
) -> pl.DataFrame:
    """Returns the rows that have a date and the `needed` cells, with their `market_times`."""
    complete = sheet.frame.select(pl.all_horizontal(pl.col(needed).is_not_null())).to_series()
    complete &= without_missing(sheet.frame[date].cast(pl.String)).is_not_null()
    dropped["news with an empty cell"] += int((~complete).sum())
    sheet.keep(complete.to_numpy())
    kept = sheet.frame.select(needed)
    if kept.is_empty():
        return kept.with_columns(pl.lit(None, NEWS_SCHEMA[name]).alias(name) for name in ("time", "timed"))
    return kept.hstack(market_times(sheet, date, options))


def coverage_of(batches: Batches) -> dict[str, Coverage]:
    """Summarises, for each ticker, how much news a file holds, from which days, and where in the file."""
    found: dict[str, Coverage] = {}
    for block, news in batches:
        sizes = pl.col("text").str.len_bytes().cast(pl.Int64).sum()
        summary = news.group_by("ticker").agg(pl.len(), sizes, first=known_from().min(), last=known_from().max())
        for ticker, items, size, first, last in summary.iter_rows():
            old = found.get(ticker, Coverage(0, 0, first, last, *block))
            days = min(old.first_day, first), max(old.last_day, last)
            found[ticker] = Coverage(old.items + items, old.size + size, *days, old.start, block.stop, old.row)
    return dict(sorted(found.items()))


def blocks_of(coverages: Iterable[Coverage]) -> list[Any]:
    """Merges the stretches of a file that hold these tickers' news, so that only those need to be read."""
    merged: list[list[int]] = []
    for start, stop, row in sorted((one.start, one.stop, one.row) for one in coverages):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], stop)
        else:
            merged.append([start, stop, row])
    return merged
