"""Rows of one series that have the same time."""

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.table.sheet import Rows
from tsllm.sources.table.times import Ticks

_ROWS_PER_SLIP = 100


def merge(values: Floats, starts: Rows, rule: str) -> Floats:
    """One value for each run of rows that begins at one of `starts`. Missing values do not count."""
    observed = ~np.isnan(values)
    counts = np.add.reduceat(observed, starts, axis=1, dtype=np.int64)
    if rule in ("sum", "mean"):
        with np.errstate(over="ignore", invalid="ignore"):  # a sum past 1e308 is infinite, and so a counted gap
            merged = np.add.reduceat(np.where(observed, values, 0), starts, axis=1)
        merged = merged / np.maximum(counts, 1) if rule == "mean" else merged
    else:
        rows = np.arange(values.shape[1])
        pick, never = (np.minimum, rows[-1]) if rule == "first" else (np.maximum, 0)
        merged = np.take_along_axis(values, pick.reduceat(np.where(observed, rows, never), starts, axis=1), axis=1)
    return np.where(counts, merged, np.nan)


def clock_slips(ticks: Ticks, step: int) -> bool:
    """The rows follow each other evenly, and only their clock is off: a skip makes up for each rare repeat.

    Local times do this around daylight saving, and dates worked out from week numbers around week 53.
    """
    if not step or _ROWS_PER_SLIP * (np.diff(ticks) == 0).sum() > len(ticks):
        return False
    drift = ticks - ticks[0] - step * np.arange(len(ticks))
    return bool(drift[-1] == 0 and np.ptp(drift) == step)
