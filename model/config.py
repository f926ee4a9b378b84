"""The settings that fix a model's shape. They are saved with its weights."""

from typing import Literal

from pydantic import Field

from tsllm.schemas.options import Names, Options

QUANTILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MEDIAN = QUANTILES.index(0.5)


class CodecConfig(Options):
    """The autoencoder that turns a patch of `patch` steps into `latent` numbers."""

    patch: int = Field(32, ge=2, le=1024)
    depth: int = Field(16, ge=0, le=256)
    width: int = Field(128, ge=1, le=8192)
    latent: int = Field(12, ge=1, le=1024)
    objective: Literal["vae", "autoencoder", "vq"] = "vae"
    beta: float = Field(1.5, ge=0)
    codes: int = Field(1024, ge=2, le=65536)


class LoraConfig(Options):
    """Low-rank layers that are trained in place of the backbone's own weights."""

    rank: int = Field(16, ge=1, le=1024)
    alpha: float = Field(32, gt=0)
    dropout: float = Field(0, ge=0, lt=1)
    modules: Names = ()  # every linear layer of the blocks, unless named


class ModelConfig(Options):
    """The layers that TsLLM adds to its backbone."""

    codec: CodecConfig = CodecConfig()
    adapter: Literal["attention", "mlp", "linear"] = "attention"
    prototypes: int = Field(1024, ge=1, le=65536)
    raw_patch: bool = True
    quantiles: bool = True
    lora: LoraConfig | None = None
