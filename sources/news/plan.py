"""From what the scans found to the chunks that a build reads: the cut-off dates, and which tickers go together."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from tsllm.sources import base
from tsllm.sources.news.feeds import Coverage
from tsllm.sources.splits import Shares
from tsllm.sources.table.cutoff import common_cutoffs, summarise_times

Period = tuple[int, int]  # the first and the last day


def cutoff_days(prices: Mapping[str, Period], news: Mapping[str, Sequence[Coverage]], shares: Shares) -> list[int]:
    """Returns the days on which validation and test begin, by dividing the days that have prices and news."""
    periods = [
        (max(first, min(one.first_day for one in news[ticker])), min(last, max(one.last_day for one in news[ticker])))
        for ticker, (first, last) in prices.items()
        if news.get(ticker)
    ]
    periods = [period for period in periods if period[0] <= period[1]] or list(prices.values())
    cutoffs = common_cutoffs([summarise_times(np.arange(first, last + 1), shares) for first, last in periods])
    # A split without a share gets none of the days after the last news either.
    after_all = max(last for _, last in prices.values()) + 1
    return [day if day <= max(last for _, last in periods) else after_all for day in cutoffs]


def in_batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    """Groups tickers so that each group's news fits in memory, where one pass over the files gathers it."""
    batch: list[str] = []
    filled = 0
    for ticker, size in sorted(sizes.items()):
        if batch and filled + size > base.CHUNK_BYTES:
            yield batch
            batch, filled = [], 0
        batch.append(ticker)
        filled += size
    yield batch
