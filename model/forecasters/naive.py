"""The forecasts that every model has to beat."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from tsllm.model.config import QUANTILES
from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.model.problems import stacked
from tsllm.schemas.example import Floats

_NORMAL = np.array([NormalDist().inv_cdf(level) for level in QUANTILES])


class SeasonalNaive(Forecaster):
    """Repeats the last season of the history, with normal intervals that widen with each season ahead."""

    is_pretrained = False
    series_at_once = 1024

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return _repeated(problems, [problem.season for problem in problems])


class Naive(SeasonalNaive):
    """Repeats the last value of the history, with normal intervals that widen with each step ahead."""

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return _repeated(problems, [1] * len(problems))


def _repeated(problems: Sequence[Problem], seasons: Sequence[int]) -> list[Estimate]:
    keys = [(one.horizon, season) for one, season in zip(problems, seasons, strict=True)]
    estimates: dict[int, Estimate] = {}
    for positions, rows in stacked([one.values for one in problems], keys):
        for row in np.flatnonzero(np.isnan(rows).any(axis=1)):
            rows[row] = filled(rows[row])
        estimates.update(zip(positions, map(Estimate, *_repeat_season(rows, *keys[positions[0]])), strict=True))
    return [estimates[position] for position in range(len(problems))]


def filled(values: Floats) -> Floats:
    """Each gap takes the last value before it, or else the first after it. With no value at all, zeros."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) in (0, len(values)):
        return np.nan_to_num(values)
    return np.asarray(values[known[np.maximum(known.searchsorted(np.arange(len(values)), "right") - 1, 0)]])


def seasonal_naive(history: Floats, horizon: int, season: int) -> Estimate:
    """The last season again, with normal intervals that widen each season."""
    medians, quantiles = _repeat_season(filled(history)[None], horizon, season)
    return Estimate(medians[0], quantiles[0])


def _repeat_season(rows: Floats, horizon: int, season: int) -> tuple[Floats, Floats]:
    """From histories (series, steps) without gaps, the medians (series, horizon) and their quantiles."""
    rows = rows if rows.size else np.zeros((len(rows), 1))
    season = season if season < rows.shape[1] else 1
    steps, changes = np.arange(horizon), rows[:, season:] - rows[:, :-season]
    medians = rows[:, -season:][:, steps % season]
    variances = np.square(changes).sum(axis=1, keepdims=True) / max(changes.shape[1], 1)
    return medians, medians[..., None] + np.sqrt(variances * (steps // season + 1))[..., None] * _NORMAL
