"""A MAP4TS model that `tsllm train` wrote."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.queries import Continuation, Estimate, Rolling, response_series
from tsllm.model.files import find_model
from tsllm.model.forecasters import Problem
from tsllm.model.map4ts.pretrained import Map4ts
from tsllm.schemas.checkpoint import WEIGHTS_NAME
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import locate, sha256_of


class Map4tsCheckpoint(Predictor):
    """It writes its own prompts, so of a query's it reads only the names."""

    takes = (Continuation,)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = Map4ts.from_pretrained(name)
        self.identity, self.history = sha256_of(locate(find_model(name) / WEIGHTS_NAME)), self._model.history

    def predict(self, queries: Sequence[Continuation]) -> list[list[Estimate] | None]:
        """A series with no value in the model's window gets no answer."""
        asked = [_problems(query) for query in queries]
        solvable = [one for own in asked for one in own if not np.isnan(self._model.steps_read(one)).all()]
        solved = dict(zip(solvable, self._model.forecast(solvable), strict=True))
        return [[Estimate(solved[one]) for one in own] if all(one in solved for one in own) else None for own in asked]


def _problems(query: Continuation) -> list[Problem]:
    problems = []
    for history, index in zip(query.histories, response_series(query.prompt), strict=True):
        target = query.prompt.series[index]
        if isinstance(query, Rolling):
            # The paper's longest local window, of 720 steps, reaches beyond its context of 336.
            record, context = replace(query.training, channels=[]), len(history)
        else:
            freq = Frequency.parse(target.freq) if target.freq else None
            record = Record(target.record or "", query.prompt.dataset or "series", [], freq=freq)
            context = query.context or len(history)
        channel = Channel(target.name, history, target.unit)
        problems.append(Problem(channel, len(target.values), query.season, context, record=record))
    return problems
