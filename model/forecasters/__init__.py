"""Models that continue series: the built-in ones, and the base of your own."""

from tsllm.model.forecasters.base import Backcast, Forecaster, Problem
from tsllm.model.forecasters.prompted import Prompted, WritesSeries
from tsllm.model.forecasts import Estimate
from tsllm.model.registry import model_class
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import PathLike

__all__ = ["Backcast", "Estimate", "Forecaster", "ForecasterLike", "Problem", "load_forecaster"]

ForecasterLike = PathLike | Forecaster | WritesSeries
"""A model's name or folder, a `Forecaster`, or a loaded `TsLLM`."""


def load_forecaster(model: ForecasterLike) -> Forecaster:
    """Loads a model once, for use in many calls of `forecast` and `backtest`."""
    if isinstance(model, Forecaster):
        return model
    if isinstance(model, WritesSeries):
        return Prompted("TsLLM", model)
    loaded = model_class(str(model)).load_as_forecaster(str(model))
    if not isinstance(loaded, Forecaster):
        raise UserError(f"{model} is neither a Forecaster nor a Predictor.")
    return loaded
