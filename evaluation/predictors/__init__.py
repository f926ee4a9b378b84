"""What MODEL can name: a baseline, a text-only LLM, a checkpoint, or a class of the user's own."""

import re

from upath import UPath

from tsllm.evaluation.predictors.base import Predictor
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.plugins import find_kind
from tsllm.schemas.storage import locate

__all__ = ["PREDICTORS", "Predictor", "load_predictor"]

PREDICTORS = {
    "naive": "tsllm.evaluation.predictors.baselines:Naive",
    "seasonal_naive": "tsllm.evaluation.predictors.baselines:SeasonalNaive",
    "majority": "tsllm.evaluation.predictors.baselines:Majority",
    "nearest_neighbour": "tsllm.evaluation.predictors.baselines:NearestNeighbour",
}


def load_predictor(model: str, replies: UPath) -> Predictor:
    """`replies` is where an LLM's replies are kept."""
    if model.startswith(("openai:", "gemini:")) or model.endswith((".yaml", ".yml")):
        from tsllm.evaluation.predictors.llm import Llm

        return Llm(model, replies)
    if model in PREDICTORS or re.fullmatch(r"[\w.]{2,}:\w+", model):
        return find_kind(model, PREDICTORS, Predictor)(model)  # type: ignore[type-abstract]
    if "/" not in model and not locate(model).exists():
        raise UserError(f"{model!r} is neither a model's folder nor a baseline. {suggest(model, PREDICTORS)}")
    from tsllm.evaluation.predictors.checkpoint import Checkpoint

    return Checkpoint(model)
