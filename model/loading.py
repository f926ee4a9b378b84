"""A model that `tsllm train` wrote, of either architecture."""

import logging
from collections.abc import Sequence

import torch

from tsllm.model.files import find_model, read_config
from tsllm.model.forecasters import Estimate, Forecaster, Problem
from tsllm.model.forecasters.prompted import Prompted
from tsllm.model.map4ts.pretrained import Map4ts
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.model.pretrained import TsLLM
from tsllm.schemas.checkpoint import WEIGHTS_NAME
from tsllm.schemas.example import Floats
from tsllm.schemas.storage import PathLike, locate, sha256_of

log = logging.getLogger("tsllm")


def is_map4ts(model: PathLike) -> bool:
    """Tells whether a saved model is a MAP4TS model."""
    return isinstance(read_config(find_model(model), str(model)).model, Map4tsConfig)


def load_model(model: PathLike, *, device: str | None = None, dtype: torch.dtype | None = None) -> TsLLM | Map4ts:
    """Loads a saved model of either architecture."""
    return (Map4ts if is_map4ts(model) else TsLLM).from_pretrained(model, device=device, dtype=dtype)


def load_finetuned(name: str) -> TsLLM:
    model = TsLLM.from_pretrained(name)
    if not any(stage.name == "finetune" and stage.finished and stage.steps for stage in model.history.stages):
        log.warning(f"{name} has not finished the stage `finetune`, which teaches it to answer.")
    return model


def weights_checksum(name: str) -> str:
    return sha256_of(locate(find_model(name) / WEIGHTS_NAME))


class Checkpoint(Prompted):
    """A trained TsLLM as a forecaster, loaded from its folder or its name on the Hub."""

    def __init__(self, name: str) -> None:
        super().__init__(name, load_finetuned(name))

    @classmethod
    def load_as_forecaster(cls, name: str) -> Forecaster:
        return Map4tsCheckpoint(name) if is_map4ts(name) else cls(name)


class Map4tsCheckpoint(Forecaster):
    """A trained MAP4TS model. It gives no quantiles."""

    has_own_context = True  # the paper's longest local window, of 720 steps, reaches beyond its context of 336
    most_origins = 16  # each costs its prompts

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._model = Map4ts.from_pretrained(name)
        self.identity, self.history = weights_checksum(name), self._model.history

    def steps_read(self, problem: Problem) -> Floats:
        return self._model.steps_read(problem)

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        return [Estimate(values) for values in self._model.forecast(problems)]
