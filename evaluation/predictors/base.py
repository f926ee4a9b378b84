"""What everything that can be scored provides."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from tsllm.evaluation.queries import Continuation, Estimate, Prediction
from tsllm.model.forecasters import Forecaster, Problem
from tsllm.model.prompts import forecast_prompt
from tsllm.model.registry import Model
from tsllm.schemas.errors import UserError


class Predictor(Model):
    """Answers a benchmark's queries. One that takes `Continuation` also works in `forecast` and `backtest`."""

    takes: ClassVar[tuple[type, ...]]  # the kinds of query that it can answer
    is_third_party = False  # it sends the queries to another machine

    @abstractmethod
    def predict(self, queries: Sequence[Any]) -> Sequence[Prediction]:
        """Returns a prediction for each query, in order. All the queries of a call are of one kind."""

    def close(self) -> None:
        return None

    @classmethod
    def load_as_forecaster(cls, name: str) -> Forecaster:
        if not issubclass(Continuation, cls.takes):
            raise UserError(f"{name} answers questions in `tsllm eval`, and makes no forecasts.")
        return _Continuing(cls(name))


class _Continuing(Forecaster):
    def __init__(self, predictor: Predictor) -> None:
        super().__init__(predictor.name)
        self._predictor, self.identity, self.history = predictor, predictor.identity, predictor.history

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        queries = [
            Continuation(
                forecast_prompt(one.record, one.history, one.horizon, one.context), (), [one.values], one.season
            )
            for one in problems
        ]
        estimates = []
        for problem, prediction in zip(problems, self._predictor.predict(queries), strict=True):
            if not isinstance(prediction, list):
                raise UserError(f"{self.name} gave no forecast of {problem.history.name!r} in {problem.record.id}.")
            estimates.append(prediction[0])
        return estimates
