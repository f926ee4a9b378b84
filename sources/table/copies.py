"""Finds where a series turns into the start of another, which may have other units and be rounded.

The changes from step to step are correlated, since that is blind to scale and shift.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsllm.schemas.example import Floats

OPENING_STEPS = 48
MOST_OPENINGS = 64  # each is compared with every position of every earlier series
_LEAST_CHANGES = 23
_LEAST_WEIGHTY = 5  # the effective number of changes that decide a correlation
_LEAST_CORRELATION = 0.95
_LEAST_LEAD = 4  # of the best position over the second, in 1 - correlation
_POSITIONS_AT_ONCE = 1 << 14

Opening = list[float | None]


def opening_of(values: Floats) -> Opening | None:
    """The first changes, standardised, or None if they are too few. Spikes are left out, as any would fit them."""
    changes = _changes(values[:OPENING_STEPS])
    while True:
        if np.count_nonzero(~np.isnan(changes)) < _LEAST_CHANGES or np.nanstd(changes) < 1e-12:
            return None
        scores = (changes - np.nanmean(changes)) / np.nanstd(changes)
        if np.nansum(scores**2) ** 2 >= _LEAST_WEIGHTY * np.nansum(scores**4):
            break
        changes[np.nanargmax(np.abs(scores))] = np.nan
    known: Opening = [None if np.isnan(score) else round(score, 4) for score in scores.tolist()]
    return known + [None] * (OPENING_STEPS - 1 - len(known))


def first_copy(values: Floats, openings: Sequence[Opening]) -> int | None:
    """The first step at which one of the openings begins. A seasonal pattern fits in many places, and is no copy."""
    changes = _changes(values)
    if len(changes) < _LEAST_CHANGES:
        return None
    wanted, columns = np.array(openings, dtype=np.float64).T, np.arange(len(openings))
    windows = sliding_window_view(np.append(changes, [np.nan] * (OPENING_STEPS - 1 - _LEAST_CHANGES)), len(wanted))
    misfits, places = np.ones((2, len(openings))), np.zeros(len(openings), dtype=np.int64)  # the best two so far
    for start in range(0, len(windows), _POSITIONS_AT_ONCE):
        own = 1 - _correlations(windows[start : start + _POSITIONS_AT_ONCE], wanted)
        best = own.argmin(axis=0)
        places = np.where(own[best, columns] < misfits[0], start + best, places)
        misfits = np.partition(np.concatenate([misfits, own]), 1, axis=0)[:2]
    is_copy = (misfits[0] < 1 - _LEAST_CORRELATION) & (misfits[1] > _LEAST_LEAD * misfits[0] + 1e-4)
    return int(places[is_copy].min()) if is_copy.any() else None


def _changes(values: Floats) -> Floats:
    """Scaled down, so that their squares cannot overflow."""
    values = np.where(np.isfinite(values), values, np.nan)
    return np.diff(values / (np.fmax.reduce(np.abs(values), initial=0) or 1))


def _correlations(windows: Floats, wanted: Floats) -> Floats:
    """Of each row of `windows` with each column of `wanted`, over the changes that both have."""
    has_x, has_y = (~np.isnan(windows)).astype(np.float64), (~np.isnan(wanted)).astype(np.float64)
    x, y = np.nan_to_num(windows), np.nan_to_num(wanted)
    count, sum_x, sum_y = has_x @ has_y, x @ has_y, has_x @ y
    spread_x, spread_y = count * (x**2 @ has_y) - sum_x**2, count * (has_x @ y**2) - sum_y**2
    is_known = (count >= _LEAST_CHANGES) & (spread_x > 1e-9 * sum_x**2) & (spread_y > count**2 / 4)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(is_known, (count * (x @ y) - sum_x * sum_y) / np.sqrt(spread_x * spread_y), 0)
