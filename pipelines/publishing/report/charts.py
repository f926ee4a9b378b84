"""The figures behind the report's charts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray
from upath import UPath

from tsllm.pipelines.publishing.report.gallery import spread
from tsllm.schemas.manifest import Counts, Part
from tsllm.schemas.shards import as_numpy

_SHARDS_MEASURED = 48  # of each part
_BINS_PER_DOUBLING = 4


def mixture(groups: Iterable[tuple[str, Counts]]) -> dict[str, Counts]:
    """Totals by name, with the most tokens first."""
    by_name = defaultdict(list)
    for name, counts in groups:
        by_name[name].append(counts)
    totals = {name: Counts.sum(counts) for name, counts in by_name.items()}
    return dict(sorted(totals.items(), key=lambda item: -item[1].total_tokens))


@dataclass(frozen=True)
class Lengths:
    """Tokens in an example, on a logarithmic axis from 2**`first` to 2**`last`."""

    first: int
    last: int
    bins: list[float]  # shares of all examples
    quantiles: dict[str, list[int]]  # for each part: least, 5%, median, 95%, most
    sampled: bool

    def position(self, tokens: int) -> float:
        return (math.log2(max(tokens, 1)) - self.first) / (self.last - self.first)

    @property
    def ticks(self) -> list[int]:
        return [2**power for power in range(self.first, self.last + 1, 1 + (self.last - self.first) // 8)]


def measure_lengths(corpus: UPath, part: Part) -> NDArray[np.int64]:
    """How many examples have each length. Only two small columns of some shards are read."""
    lengths = []
    for shard in spread(part.shards, _SHARDS_MEASURED):
        with (corpus / shard.path).open("rb") as file:
            table = pq.ParquetFile(file, pre_buffer=False).read(["text_tokens", "series_tokens"], use_threads=False)
        lengths += [as_numpy(batch["text_tokens"]) + as_numpy(batch["series_tokens"]) for batch in table.to_batches()]
    return np.bincount(np.maximum(np.concatenate(lengths), 1))


def summarise_lengths(parts: Sequence[Part], tallies: Sequence[NDArray[np.int64]]) -> Lengths:
    """Combines each part's counts of lengths into one histogram, and gives the parts' quantiles."""
    first = min(int(np.flatnonzero(tally)[0]) for tally in tallies).bit_length() - 1
    last = max(max(len(tally) - 2 for tally in tallies).bit_length(), first + 1)
    bins = np.zeros((last - first) * _BINS_PER_DOUBLING)
    quantiles = {}
    for part, tally in zip(parts, tallies, strict=True):
        lengths = np.flatnonzero(tally)
        weights = tally[lengths] * (part.counts.examples / tally.sum())
        bins += np.histogram(np.log2(lengths), len(bins), (first, last), weights=weights)[0]
        levels = np.quantile(lengths, [0, 0.05, 0.5, 0.95, 1], weights=weights, method="inverted_cdf")
        quantiles[part.name] = levels.astype(int).tolist()
    sampled = any(len(part.shards) > _SHARDS_MEASURED for part in parts)
    return Lengths(first, last, (bins / bins.sum()).tolist(), quantiles, sampled)
