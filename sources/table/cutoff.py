"""One pair of cut-off times for all the series and files of a table.

Series of one table move together, so training on one during another's test period would leak.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tsllm.sources.splits import Shares
from tsllm.sources.table.times import Ticks

_KNOTS = 64
_MOST_KNOTS = 8192


def summarise_times(ticks: Ticks, shares: Shares, counts: Ticks | None = None) -> dict[str, Any]:
    """How many rows come before each of a few times. It is exact at these rows' own cut-offs.

    With `counts`, each time stands for that many rows.
    """
    order = np.argsort(ticks := ticks if len(ticks) else np.zeros(1, np.int64), kind="stable")
    ticks = np.append(ticks[order], ticks[order[-1]] + 1)  # a share of 0 puts the cut-off after the last row
    before = np.arange(len(ticks)) if counts is None else np.append(0, np.cumsum(counts[order]))
    ranks = np.append(shares.cuts(int(before[-1])), np.arange(_KNOTS) * before[-1] // (_KNOTS - 1))
    chosen = ticks[before.searchsorted(ranks, "right") - 1]
    knots = sorted(set(chosen.tolist()))
    return {
        "knots": knots,
        "before": before[ticks.searchsorted(knots)].tolist(),
        "wanted": before[ticks.searchsorted(chosen[:2])].tolist(),
    }


def common_cutoffs(summaries: Sequence[dict[str, Any]]) -> list[int]:
    """Where validation and test begin."""
    knots = np.unique(np.concatenate([summary["knots"] for summary in summaries]))
    knots = np.append(knots[: -1 : max(len(knots) // _MOST_KNOTS, 1)], knots[-1])
    before = np.zeros(len(knots))
    for summary in summaries:
        # Counted from the first knot, since a float cannot hold every microsecond of a far date.
        before += np.interp(knots - knots[0], summary["knots"] - knots[0], summary["before"])
    wanted = np.sum([summary["wanted"] for summary in summaries], axis=0)
    return [int(knot) for knot in knots[np.minimum(np.searchsorted(before, wanted), len(knots) - 1)]]


def describe(cutoffs: Sequence[int], clock: str) -> str:
    spelt: Sequence[object] = cutoffs
    if clock != "steps":
        spelt = [
            str(np.datetime64(tick, "us")).removesuffix(".000000") if clock == "dates" else tick / 1e6
            for tick in cutoffs
        ]
    return f"with validation from {spelt[0]} and test from {spelt[1]}"
