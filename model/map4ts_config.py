"""The settings that fix a MAP4TS model's shape. They are saved with its weights."""

from typing import Literal

from pydantic import Field

from tsllm.model.config import LoraConfig
from tsllm.schemas.options import Options
from tsllm.templates.aspects import Aspects

AlignmentName = Literal["attention", "conv_joint", "conv_prompts_attention", "conv_joint_attention"]


class Map4tsConfig(Options):
    """What a preset gives under `map4ts`."""

    # These three are the corpus's, unless given.
    aspects: Aspects | None = None
    context: int | None = Field(None, ge=2, le=65_536)
    horizon: int | None = Field(None, ge=1, le=65_536)

    encoder: Literal["shared", "frozen", "separate"] = "shared"
    alignment: AlignmentName = "attention"
    heads: int = Field(4, ge=1)
    lora: LoraConfig = LoraConfig(rank=8, alpha=32, dropout=0.1)
