"""Any forecaster of `tsllm forecast`, as something to score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.queries import Continuation, Estimate, Prediction, Rolling
from tsllm.model.forecasters import Forecaster, Problem
from tsllm.model.forecasters.naive import SeasonalNaive, seasonal_naive
from tsllm.schemas.example import Series, response_series
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record


class Forecasting(Predictor):
    """Answers a benchmark's forecasting queries with a `Forecaster`."""

    takes: ClassVar[tuple[type, ...]] = (Continuation,)

    def __init__(self, forecaster: Forecaster) -> None:
        super().__init__(forecaster.name)
        self._forecaster = forecaster
        self.identity, self.history = self._forecaster.identity, self._forecaster.history
        self.is_pretrained = self._forecaster.is_pretrained
        # A benchmark's published baselines read the whole history, and not all of them have intervals.
        self._is_baseline = isinstance(self._forecaster, SeasonalNaive)

    def predict(self, queries: Sequence[Continuation]) -> Sequence[Prediction]:
        """A series with no value in the steps that the forecaster reads gets its last value again."""
        asked = [list(self._problems(query)) for query in queries]
        solvable = [one for own in asked for one in own if not np.isnan(self._forecaster.steps_read(one)).all()]
        solved = dict(zip(solvable, self._forecaster.predict(solvable), strict=True))
        predictions = []
        for query, own in zip(queries, asked, strict=True):
            estimates = [solved.get(one) or seasonal_naive(one.history.values, one.horizon, 1) for one in own]
            is_point = self._is_baseline and not query.normal_intervals
            predictions.append([Estimate(one.values) for one in estimates] if is_point else estimates)
        return predictions

    def _problems(self, query: Continuation) -> Iterator[Problem]:
        """Of the prompt, a forecaster gets only the names."""
        is_whole = self._is_baseline or (isinstance(query, Rolling) and self._forecaster.has_own_context)
        for history, index in zip(query.histories, response_series(query.prompt), strict=True):
            target = query.prompt.series[index]
            yield Problem(
                Channel(target.name, history, target.unit),
                len(target.values),
                query.season,
                context=len(history) if is_whole or query.context is None else query.context,
                non_negative=not (history < 0).any(),
                record=_record(query, target),
                training=query.training.channels[0] if isinstance(query, Rolling) else None,
            )


def _record(query: Continuation, target: Series) -> Record:
    if isinstance(query, Rolling):
        return replace(query.training, channels=[])
    freq = Frequency.parse(target.freq) if target.freq else None
    return Record(target.record or "", query.prompt.dataset or "series", [], freq=freq)
