"""What a model has to beat."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.predictors.forecasting import Forecasting
from tsllm.evaluation.queries import (
    Continuation,
    Estimate,
    Prediction,
    Question,
    Restoration,
    Training,
)
from tsllm.model.forecasters.naive import filled
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats, response_series


class Naive(Forecasting):
    """Predicts and reconstructs each value as the one before it."""

    takes = (Continuation, Restoration)

    def predict(self, queries: Sequence[Any]) -> Sequence[Prediction]:
        return list(map(_lagged, queries)) if isinstance(queries[0], Restoration) else super().predict(queries)


def _lagged(query: Restoration) -> list[Estimate]:
    series = query.prompt.series
    shown = (filled(series[series[index].scale_from or 0].values) for index in response_series(query.prompt))
    return [Estimate(np.concatenate([values[:1], values[:-1]])) for values in shown]


class Majority(Predictor):
    """Gives the commonest training answer that is on offer, or else the first option."""

    takes = (Question,)
    is_pretrained = False

    def predict(self, queries: Sequence[Question]) -> list[str | None]:
        replies = []
        for query in queries:
            counts = query.training().answers
            replies.append(max(query.options or counts, key=counts.__getitem__, default=None))
        return replies


class NearestNeighbour(Predictor):
    """Gives the label of the nearest training case, by Euclidean distance over all channels."""

    takes = (Question,)
    is_pretrained = False

    def predict(self, queries: Sequence[Question]) -> list[str]:
        labels = []
        for query in queries:
            training = query.training()
            if not training.cases:
                raise UserError(f"{self.name} needs labelled training cases, as ucr and uea have. Try majority.")
            length, known, norms = _table(training)
            case = _flat([one.values for one in query.prompt.series[: query.own]], length)
            labels.append(training.cases[int((norms - 2 * known @ case).argmin())][1])
        return labels


@lru_cache(maxsize=1)
def _table(training: Training) -> tuple[int, Floats, Floats]:
    length = max(len(values) for channels, _ in training.cases for values in channels)
    known = np.array([_flat(channels, length) for channels, _ in training.cases])
    return length, known, np.square(known).sum(axis=1)


def _flat(channels: Sequence[Floats], length: int) -> Floats:
    """Each channel stretched to `length` steps, with its gaps bridged by straight lines."""
    stretched = []
    for values in channels:
        known, steps = np.flatnonzero(~np.isnan(values)), np.linspace(0, len(values) - 1, length)
        stretched.append(np.interp(steps, known, values[known]) if len(known) else np.zeros(length))
    return np.concatenate(stretched)
