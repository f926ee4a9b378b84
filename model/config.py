"""The settings that fix a model's shape. They are saved with its weights."""

from typing import Literal, Self

from pydantic import Field, model_validator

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


class CyclesConfig(Options):
    """The forecast head that can copy a cycle."""

    width: int = Field(128, ge=1, le=8192)
    negation: bool = True  # average with the forecast of the negated history
    counts: bool = False  # round the forecast of a history of whole numbers


class WordVectorsConfig(Options):
    """Fixed word vectors from a pretrained model, for a backbone that is trained from scratch."""

    source: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    width: int = Field(96, ge=1, le=8192)
    own_rows: int = Field(2048, ge=1)  # so many of the corpus's commonest tokens also get a trained embedding
    dropout: float = Field(0.15, ge=0, lt=1)  # of those embeddings


class ModelConfig(Options):
    """The layers that TsLLM adds to its backbone."""

    codec: CodecConfig = CodecConfig()
    adapter: Literal["attention", "mlp", "linear"] = "attention"
    prototypes: int = Field(1024, ge=1, le=65536)
    raw_patch: bool = True
    quantiles: bool = True
    cycles: CyclesConfig | None = None  # takes the place of the plain quantile head
    summary: bool = False
    word_vectors: WordVectorsConfig | None = None
    lora: LoraConfig | None = None

    @model_validator(mode="after")
    def _cycles_give_quantiles(self) -> Self:
        if self.cycles and not self.quantiles:
            raise ValueError("`cycles` is a quantile head. Set `cycles: null`, or `quantiles: true`.")
        return self
