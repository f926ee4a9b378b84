"""TsLLM, a language model that reads and writes time series; its training; and the forecasters beside it."""

from typing import TYPE_CHECKING

from tsllm.model.config import QUANTILES
from tsllm.model.extras import require_extra
from tsllm.model.forecasts import Forecast, Forecasts
from tsllm.schemas.example import with_shots
from tsllm.schemas.lazy import lazy_attributes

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


def _require_dependencies(name: str) -> None:
    if name != "forecast":
        require_extra("train")


# Imported on first use, since most forecasters need no PyTorch.
__getattr__ = lazy_attributes(
    __name__,
    _require_dependencies,
    Collator="dataset",
    CorpusDataset="dataset",
    Generated="writers",
    Map4ts="map4ts.pretrained",
    Reply="writers",
    TsLLM="pretrained",
    batch_loss="dataset",
    classification_prompt="prompts",
    forecast="forecasting",
    forecast_prompt="prompts",
    option_labels="prompts",
    question_prompt="prompts",
    text_prompt="prompts",
    train="training.run",
)
