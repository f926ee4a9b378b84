"""statsforecast's AutoETS and AutoARIMA."""

import logging
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from tsllm.model.extras import require_extra
from tsllm.model.forecasters.base import Backcast, Forecaster, Problem, stitched
from tsllm.model.forecasters.naive import filled, seasonal_naive
from tsllm.model.forecasts import Estimate
from tsllm.schemas.example import Floats

log = logging.getLogger("tsllm")

_INTERVALS = [20, 40, 60, 80]  # in percent; with the mean, their ends are QUANTILES
_COLUMNS = [*(f"lo-{level}" for level in _INTERVALS[::-1]), "mean", *(f"hi-{level}" for level in _INTERVALS)]
_LONGEST_SEASON = 24  # a longer one is taken out by STL, since neither model fits it in reasonable time


class _Statistical(Forecaster):
    is_pretrained = False

    def __init__(self, name: str) -> None:
        super().__init__(name)
        require_extra("stats")
        from statsforecast import models

        self._models, self._warned = models, False
        self.identity = f"{name} {version('statsforecast')}"

    @abstractmethod
    def _model(self, season: int, steps: int) -> Any: ...

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [self._solve(problem, []).estimate for problem in problems]

    def backcast(self, problems: Sequence[Problem]) -> list[Backcast]:
        """Fitted once. The earlier origins share its parameters, and only its state starts afresh."""
        return [self._solve(problem, self.earlier_problems(problem)) for problem in problems]

    def _solve(self, problem: Problem, earlier: Sequence[Problem]) -> Backcast:
        values = _without_gaps(problem)
        cycles = 3 if problem.season > _LONGEST_SEASON else 2  # STL takes the noise of two cycles for their shape
        season = problem.season if len(values) > cycles * problem.season else 1
        if season > _LONGEST_SEASON:
            model = self._models.MSTL(season, trend_forecaster=self._model(1, len(values)))
        else:
            model = self._model(season, len(values))
        with warnings.catch_warnings(action="ignore"):  # about candidate models that the search goes on to reject
            estimate = _fit(model, values, problem.horizon) if np.ptp(values) else None
            if estimate is not None:
                return Backcast(estimate, stitched(problem, [_forward(model, one) for one in earlier]))
        if np.ptp(values) and not self._warned:
            log.info(f"{self.name} finds no model for {len(values)} values; seasonal_naive stands in for such series.")
            self._warned = True
        medians = [seasonal_naive(one.values, one.horizon, season).values for one in earlier]
        return Backcast(seasonal_naive(values, problem.horizon, season), stitched(problem, medians))


class AutoEts(_Statistical):
    def _model(self, season: int, steps: int) -> Any:
        return self._models.AutoETS(season, model="ZZZ" if season > 1 else "ZZN")


class AutoArima(_Statistical):
    def _model(self, season: int, steps: int) -> Any:
        """As in R's `auto.arima`, the search ranks long series by conditional sums of squares."""
        return self._models.AutoARIMA(season_length=season, approximation=steps > 150 or season > 12)


def _without_gaps(problem: Problem) -> Floats:
    return filled(problem.values[np.isnan(problem.values).argmin() :])


def _fit(model: Any, values: Floats, horizon: int) -> Estimate | None:
    try:
        found = model.fit(values).predict(horizon, level=_INTERVALS)
    except Exception:  # statsforecast raises plain Exceptions
        return None
    quantiles = np.sort(np.column_stack([found[column] for column in _COLUMNS]), axis=1)
    return Estimate(quantiles[:, len(_INTERVALS)], quantiles) if np.isfinite(quantiles).all() else None


def _forward(model: Any, problem: Problem) -> Floats:
    try:
        return np.asarray(model.forward(_without_gaps(problem), problem.horizon)["mean"])
    except Exception:  # too few values for this model
        return np.full(problem.horizon, np.nan)
