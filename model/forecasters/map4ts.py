"""A MAP4TS model that `tsllm train` wrote."""

from collections.abc import Sequence

from tsllm.model.files import find_model
from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.model.map4ts.pretrained import Map4ts
from tsllm.schemas.checkpoint import WEIGHTS_NAME
from tsllm.schemas.example import Floats
from tsllm.schemas.storage import locate, sha256_of


class Map4tsCheckpoint(Forecaster):
    """It gives no quantiles."""

    has_own_context = True  # the paper's longest local window, of 720 steps, reaches beyond its context of 336
    most_origins = 16  # each costs its prompts

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = Map4ts.from_pretrained(name)
        self.identity, self.history = sha256_of(locate(find_model(name) / WEIGHTS_NAME)), self._model.history

    def steps_read(self, problem: Problem) -> Floats:
        return self._model.steps_read(problem)

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [Estimate(values) for values in self._model.forecast(problems)]
