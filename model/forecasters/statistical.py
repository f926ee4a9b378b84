"""statsforecast's AutoETS and AutoARIMA."""

import logging
import time
import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

import loky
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
_SECONDS_ALONE = 2.0  # about what it takes to start the workers
_IDLE_SECONDS = 30

_Job = tuple[Problem, Sequence[Problem]]
"""A problem, and its earlier versions to backcast."""


class _Statistical(Forecaster):
    """Fits a model to each series: at first in this process, and on `workers` processes once that proves slow."""

    is_pretrained = False
    series_at_once = 256

    def __init__(self, name: str) -> None:
        super().__init__(name)
        require_extra("stats")
        self.identity, self.workers = f"{name} {version('statsforecast')}", loky.cpu_count()
        self._seconds, self._warned = 0.0, False
        import_module("statsforecast.models")  # now, so that its seconds do not count as fitting

    @staticmethod
    @abstractmethod
    def make_model(season: int, steps: int) -> Any: ...

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [result.estimate for result in self._solve_all([(problem, []) for problem in problems])]

    def backcast(self, problems: Sequence[Problem]) -> list[Backcast]:
        """Fitted once. The earlier origins share its parameters, and only its state starts afresh."""
        return self._solve_all([(problem, self.earlier_problems(problem)) for problem in problems])

    def _solve_all(self, jobs: Sequence[_Job]) -> list[Backcast]:
        solve = partial(_solve, self.make_model)
        results: list[tuple[Backcast, int]] = []
        for job in jobs:
            if self._seconds > _SECONDS_ALONE and self.workers > 1 and len(jobs) > 1:
                results += self._executor.map(solve, jobs[len(results) :])
                break
            began = time.perf_counter()
            results.append(solve(job))
            self._seconds += time.perf_counter() - began
        if not self._warned and (steps := next((steps for _, steps in results if steps), 0)):
            log.info(f"{self.name} finds no model for {steps} values; seasonal_naive stands in for such series.")
            self._warned = True
        return [result for result, _ in results]

    @cached_property
    def _executor(self) -> Executor:
        """Its processes end when they have been idle for a while."""
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        executor: Executor = loky.ProcessPoolExecutor(self.workers, timeout=_IDLE_SECONDS, env=one_thread)
        return executor


class AutoEts(_Statistical):
    """Exponential smoothing, with its error, trend and season chosen by AICc.

    Like `AutoArima`, it needs more than two seasons of history to use one, or three if the season exceeds 24 steps, in
    which case STL removes it first. Gaps repeat the last value. If no model is found, seasonal naive stands in, with a
    notice.
    """

    @staticmethod
    def make_model(season: int, steps: int) -> Any:
        from statsforecast.models import AutoETS

        return AutoETS(season, model="ZZZ" if season > 1 else "ZZN")


class AutoArima(_Statistical):
    """ARIMA, with its orders chosen by a stepwise search."""

    @staticmethod
    def make_model(season: int, steps: int) -> Any:
        """As in R's `auto.arima`, the search ranks long series by conditional sums of squares."""
        from statsforecast.models import AutoARIMA

        return AutoARIMA(season_length=season, approximation=steps > 150 or season > 12)


def _solve(make_model: Callable[[int, int], Any], job: _Job) -> tuple[Backcast, int]:
    """The result, and the number of values if no model was found for them."""
    from statsforecast.models import MSTL

    problem, earlier = job
    values = _without_gaps(problem)
    cycles = 3 if problem.season > _LONGEST_SEASON else 2  # STL takes the noise of two cycles for their shape
    season = problem.season if len(values) > cycles * problem.season else 1
    if season > _LONGEST_SEASON:
        model = MSTL(season, trend_forecaster=make_model(1, len(values)))
    else:
        model = make_model(season, len(values))
    with warnings.catch_warnings(action="ignore"):  # about candidate models that the search goes on to reject
        estimate = _fit(model, values, problem.horizon) if np.ptp(values) else None
        if estimate is not None:
            return Backcast(estimate, stitched(problem, [_forward(model, one) for one in earlier])), 0
    medians = [seasonal_naive(one.values, one.horizon, season).values for one in earlier]
    stand_in = Backcast(seasonal_naive(values, problem.horizon, season), stitched(problem, medians))
    return stand_in, len(values) if np.ptp(values) else 0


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
