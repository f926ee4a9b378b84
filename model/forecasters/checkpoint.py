"""A model that `tsllm train` wrote."""

import logging
from collections.abc import Sequence

from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.model.pretrained import TsLLM
from tsllm.model.prompts import forecast_prompt

log = logging.getLogger("tsllm")


def load_finetuned(name: str) -> TsLLM:
    model = TsLLM.from_pretrained(name)
    if not any(stage.name == "finetune" and stage.finished and stage.steps for stage in model.history.stages):
        log.warning(f"{name} has not finished the stage `finetune`, which teaches it to answer.")
    return model


class Checkpoint(Forecaster):
    reads_covariates = True
    most_origins = 16  # each costs a prompt

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = load_finetuned(name)
        self.history = self._model.history

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        prompts = [forecast_prompt(one.record, one.history, one.horizon, one.context) for one in problems]
        return [Estimate(series.values, series.quantiles) for (series,) in self._model.fill(prompts)]
