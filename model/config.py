"""The settings that fix a model's shape. They are saved with its weights."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tsllm.schemas.options import Names, Options

QUANTILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
MEDIAN = QUANTILES.index(0.5)


class CodecConfig(Options):
    """The autoencoder that turns a patch of `patch` steps into `latent` numbers."""

    patch: int = Field(32, ge=2, le=1024, description="Steps in one token.")
    depth: int = Field(16, ge=0, le=256, description="Residual blocks in the encoder, and in the decoder.")
    width: int = Field(128, ge=1, le=8192, description="Their width.")
    latent: int = Field(12, ge=1, le=1024, description="Numbers that encode a patch.")
    objective: Literal["vae", "autoencoder", "vq"] = Field("vae", description="The kind of autoencoder.")
    beta: float = Field(1.5, ge=0, description="The final weight of the KL term.")
    codes: int = Field(1024, ge=2, le=65536, description="The codebook's size, for `vq`.")


class LoraConfig(Options):
    """Low-rank layers that are trained in place of the backbone's own weights."""

    rank: int = Field(16, ge=1, le=1024, description="The rank of each update.")
    alpha: float = Field(32, gt=0, description="Updates are scaled by `alpha / rank`.")
    dropout: float = Field(0, ge=0, lt=1, description="Dropout on their inputs.")
    modules: Names = Field((), description="The layers to adapt; by default all linear ones.")


class CyclesConfig(Options):
    """The forecast head that can copy a cycle."""

    width: int = Field(128, ge=1, le=8192, description="The head's hidden width.")
    negation: bool = Field(True, description="Averages with the forecast of the negated history.")
    counts: bool = Field(False, description="Rounds forecasts of whole-number series.")


class WordVectorsConfig(Options):
    """Fixed word vectors from a pretrained model, for a backbone that is trained from scratch."""

    source: str = Field("HuggingFaceTB/SmolLM2-135M-Instruct", description="The model that supplies them.")
    width: int = Field(96, ge=1, le=8192, description="Principal components to keep.")
    own_rows: int = Field(2048, ge=1, description="Common tokens that also get a trained embedding.")
    dropout: float = Field(0.15, ge=0, lt=1, description="How often training omits that embedding.")


class ModelConfig(Options):
    """The layers that TsLLM adds to its backbone."""

    codec: CodecConfig = Field(CodecConfig(), description="The autoencoder of patches.")
    adapter: Literal["attention", "mlp", "linear"] = Field("attention", description="Maps latents to embeddings.")
    prototypes: int = Field(1024, ge=1, le=65536, description="Keys and values of the `attention` adapter.")
    raw_patch: bool = Field(True, description="Also embeds each patch's own values.")
    quantiles: bool = Field(True, description="Adds a head for nine quantiles.")
    cycles: CyclesConfig | None = Field(None, description="Replaces that with the cycle head.")
    summary: bool = Field(False, description="Adds computed features of each input series.")
    word_vectors: WordVectorsConfig | None = Field(None, description="Fixed embeddings, for a new backbone.")
    lora: LoraConfig | None = Field(None, description="Trains low-rank updates instead of the backbone.")

    @model_validator(mode="after")
    def _cycles_give_quantiles(self) -> Self:
        if self.cycles and not self.quantiles:
            raise ValueError("`cycles` is a quantile head. Set `cycles: null`, or `quantiles: true`.")
        return self
