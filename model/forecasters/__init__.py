"""What MODEL can name wherever a forecast is asked for."""

import re

from tsllm.model.extras import BUILT_IN_MODELS, require_extra
from tsllm.model.forecasters.base import Backcast, Forecaster, Problem
from tsllm.model.forecasts import Estimate
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.plugins import find_kind
from tsllm.schemas.storage import PathLike, locate

__all__ = ["FORECASTERS", "Backcast", "Estimate", "Forecaster", "Problem", "load_forecaster"]

FORECASTERS = {
    "timesfm": "tsllm.model.forecasters.timesfm:TimesFm",
    "auto_ets": "tsllm.model.forecasters.statistical:AutoEts",
    "auto_arima": "tsllm.model.forecasters.statistical:AutoArima",
    "seasonal_naive": "tsllm.model.forecasters.naive:SeasonalNaive",
    "naive": "tsllm.model.forecasters.naive:Naive",
}


def kind_of(model: str) -> str | None:
    """The key of FORECASTERS or the `package.module:Name` that `model` gives. None for a checkpoint."""
    if model.startswith("timesfm:"):
        return "timesfm"
    return model if model in FORECASTERS or re.fullmatch(r"[\w.]{2,}:\w+", model) else None


def load_forecaster(model: PathLike | Forecaster) -> Forecaster:
    if isinstance(model, Forecaster):
        return model
    name = str(model)
    if kind := kind_of(name):
        return find_kind(kind, FORECASTERS, Forecaster)(name)  # type: ignore[type-abstract]
    if "/" not in name and name not in BUILT_IN_MODELS and not locate(name).exists():
        hint = suggest(name, [*BUILT_IN_MODELS, *FORECASTERS])
        raise UserError(f"{name!r} is neither a model's folder nor a forecaster. {hint}")
    require_extra("train")
    from tsllm.model.forecasters.checkpoint import Checkpoint
    from tsllm.model.forecasters.map4ts import Map4tsCheckpoint
    from tsllm.model.loading import is_map4ts

    return Map4tsCheckpoint(name) if is_map4ts(name) else Checkpoint(name)
