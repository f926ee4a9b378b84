"""TsLLM: a language model that reads and writes time series, and its training."""

from importlib.util import find_spec

from tsllm.schemas.errors import UserError

if not all(map(find_spec, ("torch", "transformers", "accelerate", "peft", "tensorboard"))):
    raise UserError("models need the `train` extra. Install it with: pip install 'tsllm[train]'")

from tsllm.model.config import QUANTILES
from tsllm.model.forecasts import Forecast
from tsllm.model.pretrained import TsLLM
from tsllm.model.prompts import classification_prompt, forecast_prompt, question_prompt, text_prompt, with_shots
from tsllm.model.training.run import train
from tsllm.model.writers import Generated, Reply

__all__ = [
    "QUANTILES",
    "Forecast",
    "Generated",
    "Reply",
    "TsLLM",
    "classification_prompt",
    "forecast_prompt",
    "question_prompt",
    "text_prompt",
    "train",
    "with_shots",
]
