"""The errors of one forecast, as sums that add up over a benchmark."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tsllm.evaluation.queries import LEVELS, Estimate
from tsllm.model.forecasters.base import season_of
from tsllm.model.forecasters.naive import seasonal_naive
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency

# Each metric's sum in `error_sums`, and what it is divided by.
RATIOS = {
    "mase": ("scaled", "scaled_points"),
    "crps": ("pinball", "size"),
    "mape": ("percentage", "percentage_points"),
    "smape": ("symmetric", "symmetric_points"),
    "msis": ("interval", "scaled_points"),
    "mae": ("absolute", "points"),
    "mse": ("squared", "points"),
    "nd": ("absolute", "size"),
}
# The sums that not every forecast has, by their count of points.
_OPTIONAL = {
    "percentage_points": ["percentage"],
    "symmetric_points": ["symmetric"],
    "scaled_points": ["scaled", "interval"],
}
_ROUNDING = 4 * np.finfo(np.float64).eps
_OUTSIDE = 0.05  # the share that the interval of MSIS leaves out


def gluonts_season(freq: Frequency | None) -> int:
    """Returns the season that GIFT-Eval uses, in which daily and weekly data have none."""
    return 1 if freq and freq.unit in ("D", "W") else season_of(freq)


def seasonal_error(history: Floats, season: int) -> float:
    """The divisor of MASE; 0 where there is none, or where the changes are only those of rounding."""
    return float(seasonal_errors(history[None], season)[0])


def seasonal_errors(histories: Floats, season: int) -> Floats:
    """`seasonal_error` of each row of (series, steps)."""
    season = season if season < histories.shape[1] else 1
    changes = np.abs(histories[:, season:] - histories[:, :-season])
    known = ~np.isnan(changes)
    largest, size = (np.fmax.reduce(values, axis=1, initial=0) for values in (changes, np.abs(histories)))
    means = changes.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    return np.where(largest > _ROUNDING * size, means, 0.0)


def stand_in(truth: Floats, history: Floats, season: int) -> Estimate:
    """What a missing forecast is scored as: the worst of three trivial ones, so that failing never pays."""
    trivial = [np.zeros(len(truth)), *(seasonal_naive(history, len(truth), lag).values for lag in (1, season))]
    return Estimate(max(trivial, key=lambda values: float(np.nansum(np.abs(values - truth)))))


def error_sums(truth: Floats, estimates: Sequence[Estimate], divisor: float) -> list[dict[str, float]]:
    """Sums each forecast's errors, without steps that have no true value and terms that would divide by zero."""
    truths, divisors = np.tile(truth, (len(estimates), 1)), np.full(len(estimates), divisor)
    medians, paths = np.array([one.values for one in estimates]), np.array([one.paths for one in estimates])
    columns = batch_error_sums(truths, medians, paths, divisors)
    rows = [dict(zip(columns, row, strict=True)) for row in np.array(list(columns.values())).T.tolist()]
    for sums in rows:
        for count, names in _OPTIONAL.items():
            if math.isnan(sums[count]):
                for name in (count, *names):
                    del sums[name]
    return rows


def batch_error_sums(truths: Floats, medians: Floats, paths: Floats, divisors: Floats) -> dict[str, Floats]:
    """`error_sums` of each row of (forecasts, steps). Where a term is left out, its count of points is NaN."""
    known = ~np.isnan(truths)
    error, size, misses = np.abs(truths - medians), np.abs(truths), truths[..., None] - paths
    both, points = size + np.abs(medians), known.sum(axis=1, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        sums = {
            "points": points,
            "absolute": error.sum(axis=1, where=known),
            "squared": np.square(error).sum(axis=1, where=known),
            "size": size.sum(axis=1, where=known),
            "pinball": 2 * (misses * (LEVELS - (misses < 0))).mean(axis=2).sum(axis=1, where=known),
            "percentage": (error / size).sum(axis=1, where=size > 0),
            "percentage_points": _count(size > 0),
            "symmetric": 2 * (error / both).sum(axis=1, where=both > 0),
            "symmetric_points": _count(both > 0),
            "interval": _interval_scores(truths, paths).sum(axis=1, where=known) / divisors,
            "scaled_points": np.where(divisors > 0, points, np.nan),
        }
        return sums | {"scaled": sums["absolute"] / divisors}


def _count(steps: NDArray[np.bool_]) -> Floats:
    return np.where(steps.any(axis=1), steps.sum(axis=1), np.nan)


def _interval_scores(truths: Floats, paths: Floats) -> Floats:
    """The 95% interval lies beyond the nine quantiles, so their tails are taken to be exponential."""
    reach = np.log(LEVELS[1] / (_OUTSIDE / 2)) / np.log(LEVELS[1] / LEVELS[0])
    low = paths[..., 1] + reach * (paths[..., 0] - paths[..., 1])
    high = paths[..., -2] + reach * (paths[..., -1] - paths[..., -2])
    outside = np.maximum(low - truths, 0) + np.maximum(truths - high, 0)
    return np.asarray(high - low + 2 / _OUTSIDE * outside)


def crps(paths: Floats, truth: Floats) -> Floats:
    """Returns each step's CRPS, for the distribution in which each path (a column) is equally likely."""
    apart = np.abs(paths[:, :, None] - paths[:, None, :]).mean(axis=(1, 2))
    return np.asarray(np.abs(paths - truth[:, None]).mean(axis=1) - apart / 2)
