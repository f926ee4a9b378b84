"""A trained model of either architecture."""

import torch

from tsllm.model.files import find_model, read_config
from tsllm.model.map4ts.pretrained import Map4ts
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.model.pretrained import TsLLM
from tsllm.schemas.storage import PathLike


def is_map4ts(model: PathLike) -> bool:
    return isinstance(read_config(find_model(model), str(model)).model, Map4tsConfig)


def load_model(model: PathLike, *, device: str | None = None, dtype: torch.dtype | None = None) -> TsLLM | Map4ts:
    return (Map4ts if is_map4ts(model) else TsLLM).from_pretrained(model, device=device, dtype=dtype)
