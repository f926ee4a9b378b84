"""Any forecaster of `tsllm forecast`, as something to score."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.queries import Continuation, Estimate, Prediction
from tsllm.model.forecasters import Problem, load_forecaster
from tsllm.model.forecasters.naive import Naive, SeasonalNaive, seasonal_naive
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel


class Forecasting(Predictor):
    takes: ClassVar[tuple[type, ...]] = (Continuation,)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._forecaster = load_forecaster(name)
        self.identity, self.is_pretrained = self._forecaster.identity, self._forecaster.is_pretrained
        # A benchmark's published baselines read the whole history, and not all of them have intervals.
        self._is_baseline = isinstance(self._forecaster, Naive | SeasonalNaive)

    def predict(self, queries: Sequence[Continuation]) -> Sequence[Prediction]:
        asked = [[self._problem(q, *pair) for pair in zip(q.histories, q.wanted, strict=True)] for q in queries]
        solvable = [problem for own in asked for problem in own if not np.isnan(problem.values).all()]
        solved = dict(zip(solvable, self._forecaster.predict(solvable), strict=True))
        predictions = []
        for query, own in zip(queries, asked, strict=True):
            estimates = [solved.get(one) or seasonal_naive(one.history.values, one.horizon, 1) for one in own]
            is_point = self._is_baseline and not query.normal_intervals
            predictions.append([Estimate(one.values) for one in estimates] if is_point else estimates)
        return predictions

    def _problem(self, query: Continuation, history: Floats, horizon: int) -> Problem:
        context = len(history) if self._is_baseline or query.context is None else query.context
        return Problem(Channel("value", history), horizon, query.season, context, not (history < 0).any())
