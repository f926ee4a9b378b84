"""A TsLLM model as a forecaster."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.model.prompts import forecast_prompt
from tsllm.schemas.checkpoint import History
from tsllm.schemas.example import Example


@runtime_checkable
class WritesSeries(Protocol):
    """What a forecast needs of `TsLLM`, which cannot be imported without PyTorch."""

    history: History

    def fill(self, examples: Sequence[Example], *, batch_size: int) -> Sequence[Sequence[Any]]: ...


class Prompted(Forecaster):
    """Puts each series and its covariates in a prompt, and has the model write the steps that follow."""

    reads_covariates = True
    most_origins = 16  # each costs a prompt
    series_at_once = 256

    def __init__(self, name: str, model: WritesSeries, batch_size: int = 32) -> None:
        super().__init__(name)
        self.model, self.history, self._batch_size = model, model.history, batch_size

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        prompts = [forecast_prompt(one.record, one.history, one.horizon, one.context) for one in problems]
        written = self.model.fill(prompts, batch_size=self._batch_size)
        return [Estimate(series.values, series.quantiles) for (series,) in written]
