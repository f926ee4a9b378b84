"""Daily closes, in a file that is named after its ticker or has a column of tickers."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Record
from tsllm.sources.dated_tables import DatedTables, Days
from tsllm.sources.file_sets import naming
from tsllm.sources.news.feeds import ticker_of
from tsllm.sources.published_tables import find_column, require_column
from tsllm.sources.table.files import read_blocks, stem_of
from tsllm.sources.table.sheet import Sheet

_EMPTY = ["", "nan", "null", "na", "n/a"]


def closes_in(
    file: UPath, tables: DatedTables, dropped: Counter[str], wanted: Collection[str] | None = None
) -> Iterator[tuple[str, tuple[Record, Days] | None]]:
    """Each ticker with its prices and their days, or with None if all its closes are empty.

    A ticker is read alone, so that its trading days do not depend on which others share its file.
    """
    with naming(file):
        frames = []
        for sheet in read_blocks(file, tables.table_options()):
            frame = _three_columns(sheet, stem_of(file.name))
            frames.append(frame if wanted is None else frame.filter(pl.col("ticker").is_in(list(wanted))))
            dropped.update(sheet.dropped)
        time, close, *_ = frames[0].columns
        for (ticker,), rows in sorted(pl.concat(frames).partition_by("ticker", as_dict=True).items()):
            if rows[close].cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("").is_in(_EMPTY).all():
                yield ticker, None
                continue
            own = Sheet(rows.select(time, close), rows["row"].to_numpy(), separator=sheet.separator)
            [(record, days)] = tables.series_in(own, time, values=close)
            if len(days) > 2 and np.diff(days).min() != 1:
                raise UserError("the prices are not daily. Export them with one row for each trading day.")
            dropped.update(own.dropped)
            record.channels[0].name = "closing price"
            yield ticker, (record, days)


def _three_columns(sheet: Sheet, stem: str) -> pl.DataFrame:
    """The date, the close and the ticker, with each row's number."""
    names = sheet.frame.columns
    # Where both are there, Close is the one that later dividends have not changed.
    close, time = require_column(names, "Close", "Adj Close"), require_column(names, "Date", "Price")
    if time == "Price":  # yfinance writes a header of three rows
        sheet.keep(~sheet.texts(time).is_in(["Ticker", "Date"]).fill_null(False).to_numpy())
    symbol = find_column(names, "Symbol", "Ticker")
    if symbol and sheet.frame[symbol].has_nulls():
        raise sheet.fault(symbol, sheet.frame[symbol].is_null().arg_true()[0], "names no ticker. Fill it in.")
    ticker = ticker_of(pl.col(symbol) if symbol else pl.lit(stem))
    return sheet.frame.select(time, close, ticker=ticker, row=pl.Series(sheet.rows))
