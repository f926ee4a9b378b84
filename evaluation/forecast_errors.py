"""The errors of one forecast, as sums that add up over a benchmark."""

import numpy as np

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
_ROUNDING = 4 * np.finfo(np.float64).eps
_OUTSIDE = 0.05  # the share that the interval of MSIS leaves out


def gluonts_season(freq: Frequency | None) -> int:
    """As in GIFT-Eval: daily and weekly data have no season."""
    return 1 if freq and freq.unit in ("D", "W") else season_of(freq)


def seasonal_error(history: Floats, season: int) -> float:
    """The divisor of MASE; 0 where there is none, or where the changes are only those of rounding."""
    season = season if season < len(history) else 1
    changes = np.abs(history[season:] - history[:-season])
    changes = changes[~np.isnan(changes)]
    if not len(changes) or changes.max() <= _ROUNDING * np.nanmax(np.abs(history)):
        return 0.0
    return float(changes.mean())


def stand_in(truth: Floats, history: Floats, season: int) -> Estimate:
    """What a missing forecast is scored as: the worst of three trivial ones, so that failing never pays."""
    trivial = [np.zeros(len(truth)), *(seasonal_naive(history, len(truth), lag).values for lag in (1, season))]
    return Estimate(max(trivial, key=lambda values: float(np.nansum(np.abs(values - truth)))))


def error_sums(truth: Floats, estimate: Estimate, divisor: float) -> dict[str, float]:
    """Steps with no true value are left out, and so is each term that would divide by zero."""
    known = ~np.isnan(truth)
    truth, median, paths = truth[known], estimate.values[known], estimate.paths[known]
    error, size, misses = np.abs(truth - median), np.abs(truth), truth[:, None] - paths
    both = size + np.abs(median)
    sums = {
        "points": len(truth),
        "absolute": error.sum(),
        "squared": error @ error,
        "size": size.sum(),
        "pinball": 2 * np.maximum(LEVELS * misses, (LEVELS - 1) * misses).sum() / len(LEVELS),
    }
    if size.any():
        sums |= {"percentage": (error[size > 0] / size[size > 0]).sum(), "percentage_points": np.count_nonzero(size)}
    if both.any():
        sums |= {"symmetric": 2 * (error[both > 0] / both[both > 0]).sum(), "symmetric_points": np.count_nonzero(both)}
    if divisor:
        interval = _interval_score(truth, paths) / divisor
        sums |= {"scaled": error.sum() / divisor, "interval": interval, "scaled_points": len(truth)}
    return {name: float(value) for name, value in sums.items()}


def _interval_score(truth: Floats, paths: Floats) -> float:
    """The 95% interval lies beyond the nine quantiles, so their tails are taken to be exponential."""
    reach = np.log(LEVELS[1] / (_OUTSIDE / 2)) / np.log(LEVELS[1] / LEVELS[0])
    low = paths[:, 1] + reach * (paths[:, 0] - paths[:, 1])
    high = paths[:, -2] + reach * (paths[:, -1] - paths[:, -2])
    outside = np.maximum(low - truth, 0) + np.maximum(truth - high, 0)
    return float((high - low + 2 / _OUTSIDE * outside).sum())


def crps(paths: Floats, truth: Floats) -> Floats:
    """For each step, of the distribution in which each path (a column) is equally likely."""
    apart = np.abs(paths[:, :, None] - paths[:, None, :]).mean(axis=(1, 2))
    return np.asarray(np.abs(paths - truth[:, None]).mean(axis=1) - apart / 2)
