"""One pair of cut-off times for all the series and files of a table.

Series of one table move together, so training on one during another's test period would leak.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tsllm.sources.splits import Shares
from tsllm.sources.table.times import Times

_KNOTS = 64


def summarise_times(times: Times, shares: Shares) -> dict[str, Any]:
    """How many rows come before each of a few times. It is exact at the file's own cut-offs."""
    ticks = np.sort(times.ticks[times.known])
    ticks = np.append(ticks, ticks[-1] + 1)  # a share of 0 puts the cut-off after the last row
    own = ticks[list(shares.cuts(len(ticks) - 1))]
    knots = np.union1d(ticks[np.linspace(0, len(ticks) - 1, _KNOTS).astype(int)], own)
    return {
        "dated": times.dated,
        "knots": knots.tolist(),
        "before": np.searchsorted(ticks, knots).tolist(),
        "wanted": np.searchsorted(ticks, own).tolist(),
    }


def common_cutoffs(summaries: Sequence[dict[str, Any]]) -> dict[bool, list[int]]:
    """Where validation and test begin, for the files with dates and for those with counters."""
    cutoffs = {}
    for dated in {summary["dated"] for summary in summaries}:
        files = [summary for summary in summaries if summary["dated"] == dated]
        knots = np.unique(np.concatenate([file["knots"] for file in files]))
        knots = np.append(knots[: -1 : max(len(knots) // 8192, 1)], knots[-1])
        before = np.zeros(len(knots))
        for file in files:
            before += np.interp(knots, file["knots"], file["before"])
        wanted = np.sum([file["wanted"] for file in files], axis=0)
        cutoffs[dated] = knots[np.searchsorted(before, wanted)].tolist()
    return cutoffs
