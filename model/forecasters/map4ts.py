"""A MAP4TS model that `tsllm train` wrote."""

from collections.abc import Sequence

from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.model.map4ts.pretrained import Map4ts


class Map4tsCheckpoint(Forecaster):
    """It gives no quantiles."""

    most_origins = 16  # each costs its prompts

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = Map4ts.from_pretrained(name)
        self.history = self._model.history

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [Estimate(values) for values in self._model.forecast(problems)]
