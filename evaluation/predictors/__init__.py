"""What MODEL can name: a baseline, a forecaster, a text-only LLM, a checkpoint, or a class of the user's own."""

from contextlib import suppress

from upath import UPath

from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.predictors.forecasting import Forecasting
from tsllm.model.extras import BUILT_IN_MODELS, require_extra
from tsllm.model.forecasters import FORECASTERS, Forecaster, kind_of
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.plugins import find_kind
from tsllm.schemas.storage import locate

__all__ = ["PREDICTORS", "Predictor", "load_predictor"]

PREDICTORS = {
    **dict.fromkeys(FORECASTERS, "tsllm.evaluation.predictors.forecasting:Forecasting"),
    "naive": "tsllm.evaluation.predictors.baselines:Naive",
    "ridge": "tsllm.evaluation.predictors.ridge:Ridge",
    "majority": "tsllm.evaluation.predictors.baselines:Majority",
    "nearest_neighbour": "tsllm.evaluation.predictors.baselines:NearestNeighbour",
}


def load_predictor(model: str, replies: UPath) -> Predictor:
    """`replies` is where an LLM's replies are kept."""
    if model.startswith(("openai:", "gemini:")) or model.endswith((".yaml", ".yml")):
        from tsllm.evaluation.predictors.llm import Llm

        return Llm(model, replies)
    if kind := model if model in PREDICTORS else kind_of(model):
        with suppress(UserError):  # a class of the user's own may be of either sort
            find_kind(kind, {}, Forecaster)  # type: ignore[type-abstract]
            kind = f"{Forecasting.__module__}:Forecasting"
        return find_kind(kind, PREDICTORS, Predictor)(model)  # type: ignore[type-abstract]
    if "/" not in model and model not in BUILT_IN_MODELS and not locate(model).exists():
        hint = suggest(model, [*BUILT_IN_MODELS, *PREDICTORS])
        raise UserError(f"{model!r} is neither a model's folder nor a baseline. {hint}")
    require_extra("train")
    from tsllm.evaluation.predictors.checkpoint import Checkpoint
    from tsllm.model.loading import is_map4ts

    return Forecasting(model) if is_map4ts(model) else Checkpoint(model)
