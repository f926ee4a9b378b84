"""The settings that fix a MAP4TS model's shape. They are saved with its weights."""

from typing import Literal

from pydantic import Field

from tsllm.model.config import LoraConfig
from tsllm.schemas.options import Options
from tsllm.templates.aspects import Aspects

AlignmentName = Literal["attention", "conv_joint", "conv_prompts_attention", "conv_joint_attention"]


class Map4tsConfig(Options):
    """The settings that a preset gives under `map4ts`.

    The prompt encoders are those of the paper's Table 13: `shared` is the backbone itself, `frozen` is the backbone as
    it was before training, and `separate` is that with LoRA layers of its own. All three hold the pretrained weights
    once, and a frozen one caches 65,536 prompts. The `conv_` alignments are the convolutions with max pooling of Table
    5.
    """

    aspects: Aspects | None = Field(None, description="The prompts to read; by default the corpus's.")
    context: int | None = Field(None, ge=2, le=65_536, description="Input steps; by default the corpus's longest.")
    horizon: int | None = Field(None, ge=1, le=65_536, description="Output steps; by default the corpus's longest.")

    encoder: Literal["shared", "frozen", "separate"] = Field(
        "shared", description="Which language model reads the prompts."
    )
    alignment: AlignmentName = Field("attention", description="How prompts join the window.")
    heads: int = Field(4, ge=1, description="Heads of the cross-attention.")
    lora: LoraConfig = Field(
        LoraConfig(rank=8, alpha=32, dropout=0.1), description="As above, with rank 8 and dropout 0.1."
    )
