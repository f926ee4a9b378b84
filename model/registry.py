"""What MODEL can name, in every command and call: one table of names, and one way to find the class behind a name."""

import re
from abc import ABC

from tsllm.model.extras import BUILT_IN_MODELS, require_extra
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.plugins import find_kind
from tsllm.schemas.storage import locate

# A class is imported only when it is named, like a plug-in.
MODELS = {
    "timesfm": "tsllm.model.forecasters.timesfm:TimesFm",
    "auto_ets": "tsllm.model.forecasters.statistical:AutoEts",
    "auto_arima": "tsllm.model.forecasters.statistical:AutoArima",
    "ridge": "tsllm.model.forecasters.ridge:Ridge",
    "seasonal_naive": "tsllm.model.forecasters.naive:SeasonalNaive",
    "naive": "tsllm.model.forecasters.naive:Naive",
    "majority": "tsllm.evaluation.predictors.baselines:Majority",
    "nearest_neighbour": "tsllm.evaluation.predictors.baselines:NearestNeighbour",
}
_LLM = "tsllm.evaluation.predictors.llm:Llm"
_CHECKPOINT = "tsllm.model.loading:Checkpoint"


class Model(ABC):  # noqa: B024 (each subclass has its own `predict`)
    """The base of `Forecaster`, which continues series, and of `Predictor`, which answers a benchmark's queries."""

    is_pretrained = True  # so it may have seen a benchmark's data

    def __init__(self, name: str) -> None:
        self.name = name
        self.identity: str | None = None  # changes when its answers would; lets `tsllm eval` resume
        self.history: History | None = None  # of a model that `tsllm train` wrote

    @classmethod
    def load_as_forecaster(cls, name: str) -> "Model":
        """A `Forecaster` for this name, or a UserError if this kind of model makes no forecasts."""
        return cls(name)


def is_llm(name: str) -> bool:
    return name.startswith(("openai:", "gemini:")) or name.endswith((".yaml", ".yml"))


def is_checkpoint(name: str) -> bool:
    return _class_path(name) == _CHECKPOINT


def model_class(name: str) -> type[Model]:
    """For a built-in name, an LLM, a `package.module:Name`, or a trained model's folder or name on the Hub."""
    if is_checkpoint(name):
        if "/" not in name and name not in BUILT_IN_MODELS and not locate(name).exists():
            hint = suggest(name, [*BUILT_IN_MODELS, *MODELS])
            raise UserError(f"{name!r} is neither a model's folder nor a built-in model. {hint}")
        require_extra("train")
    return find_kind(_class_path(name), {}, Model)


def _class_path(name: str) -> str:
    if is_llm(name):
        return _LLM
    if name in MODELS or name.startswith("timesfm:"):
        return MODELS[name.partition(":")[0]]
    return name if re.fullmatch(r"[\w.]{2,}:\w+", name) else _CHECKPOINT
