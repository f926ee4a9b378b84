"""TsLLM, a language model that reads and writes time series; its training; and the forecasters beside it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tsllm.model.config import QUANTILES
from tsllm.model.extras import require_extra
from tsllm.model.forecasts import Forecast, Forecasts
from tsllm.schemas.example import with_shots

if TYPE_CHECKING:
    from tsllm.model.dataset import Collator, CorpusDataset, batch_loss
    from tsllm.model.forecasting import forecast
    from tsllm.model.map4ts.pretrained import Map4ts
    from tsllm.model.pretrained import TsLLM
    from tsllm.model.prompts import (
        classification_prompt,
        forecast_prompt,
        option_labels,
        question_prompt,
        text_prompt,
    )
    from tsllm.model.training.run import train
    from tsllm.model.writers import Generated, Reply

__all__ = [
    "QUANTILES",
    "Collator",
    "CorpusDataset",
    "Forecast",
    "Forecasts",
    "Generated",
    "Map4ts",
    "Reply",
    "TsLLM",
    "batch_loss",
    "classification_prompt",
    "forecast",
    "forecast_prompt",
    "option_labels",
    "question_prompt",
    "text_prompt",
    "train",
    "with_shots",
]

# Imported on first use, since most forecasters need no PyTorch.
_LAZY = {
    "forecast": "forecasting",
    "TsLLM": "pretrained",
    "Map4ts": "map4ts.pretrained",
    "train": "training.run",
    **dict.fromkeys(("Collator", "CorpusDataset", "batch_loss"), "dataset"),
    **dict.fromkeys(("Generated", "Reply"), "writers"),
    **dict.fromkeys(
        ("classification_prompt", "forecast_prompt", "option_labels", "question_prompt", "text_prompt"),
        "prompts",
    ),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name != "forecast":
            require_extra("train")
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
