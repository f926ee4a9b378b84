"""A TsLLM model as a forecaster."""

import logging
from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.model.prompts import forecast_prompt, trained_wording
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example

log = logging.getLogger("tsllm")


@runtime_checkable
class WritesSeries(Protocol):
    """The methods of `TsLLM` that a forecast needs. `TsLLM` itself cannot be imported without PyTorch."""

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
        self._wording = trained_wording(model.history.prompting_of("forecasting"), "forecasting")
        self._has_warned = False

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        written = self.model.fill(list(map(self._prompt, problems)), batch_size=self._batch_size)
        return [Estimate(series.values, series.quantiles) for (series,) in written]

    def _prompt(self, problem: Problem) -> Example:
        """A recipe's own wording may have no place for this data's covariates, or need dates that it lacks."""
        arguments = problem.record, problem.history, problem.horizon, problem.context
        try:
            return forecast_prompt(*arguments, self._wording)
        except UserError as error:
            prompt = forecast_prompt(*arguments)
            if not self._has_warned:
                log.warning(f"Using the built-in prompt where the trained one does not fit the data: {error}")
            self._has_warned = True
            return prompt
