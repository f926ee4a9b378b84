"""Any MODEL as something to score."""

from upath import UPath

from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.predictors.baselines import Naive
from tsllm.evaluation.predictors.forecasting import Forecasting
from tsllm.model.forecasters import load_forecaster
from tsllm.model.registry import is_checkpoint, is_llm, model_class

__all__ = ["Predictor", "load_predictor"]


def load_predictor(model: str, replies: UPath) -> Predictor:
    """Loads a model by name for scoring. `replies` is the folder that caches an LLM's replies."""
    if is_llm(model):
        from tsllm.evaluation.predictors.llm import Llm

        return Llm(model, replies)
    if issubclass(kind := model_class(model), Predictor):
        return kind(model)
    if is_checkpoint(model):
        from tsllm.evaluation.predictors.checkpoint import Checkpoint
        from tsllm.model.loading import is_map4ts

        if not is_map4ts(model):
            return Checkpoint(model)
    return (Naive if model == "naive" else Forecasting)(load_forecaster(model))
