"""The forecasts that every model has to beat."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from tsllm.model.config import QUANTILES
from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.schemas.example import Floats

_NORMAL = np.array([NormalDist().inv_cdf(level) for level in QUANTILES])


class SeasonalNaive(Forecaster):
    is_pretrained = False

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [seasonal_naive(one.values, one.horizon, one.season) for one in problems]


class Naive(Forecaster):
    is_pretrained = False

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [seasonal_naive(one.values, one.horizon, 1) for one in problems]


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
