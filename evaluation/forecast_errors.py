"""The errors of one forecast, as sums that add up over a benchmark, and the naive forecasts they are set against."""

from statistics import NormalDist

import numpy as np

from tsllm.evaluation.queries import LEVELS, Estimate
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency

_SEASONS = {"s": 3600, "min": 1440, "h": 24, "B": 5, "M": 12, "Q": 4}
_NORMAL = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
_OUTSIDE = 0.05  # the share that the interval of MSIS leaves out


def season_of(freq: Frequency | None) -> int:
    """As GluonTS has it, and so GIFT-Eval: daily and weekly data have no season."""
    steps, rest = divmod(_SEASONS.get(freq.unit, 1), freq.multiple) if freq else (1, 0)
    return 1 if rest else steps


def filled(values: Floats) -> Floats:
    """Each gap takes the last value before it, or else the first after it. With no value at all, zeros."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) in (0, len(values)):
        return np.nan_to_num(values)
    return np.asarray(values[known[np.maximum(known.searchsorted(np.arange(len(values)), "right") - 1, 0)]])


def seasonal_naive(history: Floats, horizon: int, season: int) -> Estimate:
    """The last season again, with normal intervals that widen each season."""
    values = filled(history) if len(history) else np.zeros(1)
    season = season if season < len(values) else 1
    steps, changes = np.arange(horizon), values[season:] - values[:-season]
    median = values[-season:][steps % season]
    spread = np.sqrt(changes @ changes / max(len(changes), 1) * (steps // season + 1))
    return Estimate(median, median[:, None] + spread[:, None] * _NORMAL)


def seasonal_error(history: Floats, season: int) -> float:
    """The divisor of MASE; 0 where there is none."""
    season = season if season < len(history) else 1
    changes = np.abs(history[season:] - history[:-season])
    changes = changes[~np.isnan(changes)]
    return float(changes.mean()) if len(changes) else 0.0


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
        "percentage": (error[size > 0] / size[size > 0]).sum(),
        "percentage_points": np.count_nonzero(size),
        "symmetric": 2 * (error[both > 0] / both[both > 0]).sum(),
        "symmetric_points": np.count_nonzero(both),
    }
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
