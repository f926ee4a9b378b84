"""What `tsllm train` is told: the model to make, and a budget and a mixture for each stage."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from importlib import resources
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from tsllm.model.config import ModelConfig
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.schemas.checkpoint import STAGES, StageName
from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.options import Count, Options, parse_yaml
from tsllm.schemas.storage import PathLike, locate, read_text

PRESETS = ("tiny", "nano", "nano-quiz", "small", "paper", "map4ts", "map4ts-cpu")
OptimiserName = Literal["adamw", "muon"]
Weight = Annotated[float, Field(ge=0)]


class Stage(Options):
    """The budget, optimiser and data mixture of one stage."""

    tokens: Count = Field(description="The budget: patches for `codec`, windows for MAP4TS.")
    epochs: float | None = Field(None, gt=0, description="Caps the budget, in passes over the data.")
    batch_tokens: Count = Field(description="Tokens in a step, over all GPUs.")
    learning_rate: float = Field(gt=0, description="The peak rate.")
    optimiser: OptimiserName = Field("adamw", description="`muon` applies to the backbone's layers.")
    warmup: float = Field(0.03, ge=0, lt=1, description="The share of the budget for warm-up.")
    weight_decay: float = Field(0.01, ge=0, description="Applies to matrices only.")
    mixture: dict[str, Weight] = Field(default_factory=dict, description="Weights by part, task or `*`.")
    conversations: Weight = Field(1.0, description="A further weight on tasks with responses.")
    max_tokens: Count | None = Field(None, description="Skips longer examples.")
    responses_only: bool = Field(False, description="Gives `pretrain` the loss of `finetune`.")


class Stages(Options):
    """The four stages of training, in the order in which they run. Each may be left out."""

    codec: Stage | None = Field(None, description="The first stage.")
    align: Stage | None = Field(None, description="The second, with the same keys.")
    pretrain: Stage | None = Field(None, description="The third.")
    finetune: Stage | None = Field(None, description="The last.")

    @model_validator(mode="after")
    def _responses_only_in_pretrain(self) -> Self:
        for name in ("codec", "align"):
            if (stage := self.get(name)) and stage.responses_only:
                raise ValueError(f"`responses_only` is for `pretrain`, not for `{name}`.")
        return self

    def get(self, name: StageName) -> Stage | None:
        stage: Stage | None = getattr(self, name)
        return stage


class LossWeights(Options):
    """The factors of the loss terms, each of which is a mean over the whole step."""

    text: Weight = Field(1.0, description="The next token's cross-entropy.")
    shape: Weight = Field(1.0, description="The next patch's squared error.")
    scale: Weight = Field(0.1, description="The error of its scale.")
    quantiles: Weight = Field(4.0, description="The pinball loss.")


class Preset(Options):
    """All settings of a training run. `load_preset` makes one from a name, a file or a mapping."""

    seed: int = Field(0, ge=0, description="Seeds the weights and the data's order.")
    backbone: str | dict[str, Any] = Field(
        description="A Hub name, a folder, or a new model's `config.json` settings."
    )
    model: ModelConfig = Field(ModelConfig(), description="The layers that TsLLM adds.")
    losses: LossWeights = Field(LossWeights(), description="The weight of each loss.")
    map4ts: Map4tsConfig | None = Field(None, description="Trains MAP4TS instead of TsLLM.")
    stages: Stages = Field(description="The stages to run.")
    validation_tokens: Count = Field(16384, description="Tokens to validate on, from each part.")

    # These may change when a run is resumed.
    micro_tokens: Count | Literal["auto"] = Field(
        "auto", description="Tokens in a forward pass: what fits the GPU, or 4,096."
    )
    precision: Literal["auto", "bf16", "fp32"] = Field(
        "auto", description="`auto` is `bf16` where the hardware has it, or else `fp32`."
    )
    parallel: Literal["ddp", "fsdp"] = Field(
        "ddp", description="`ddp` copies the model to each GPU, and `fsdp` shards it."
    )
    activation_checkpointing: bool | Literal["auto"] = Field(
        "auto", description="Recomputes activations, by default when memory is short."
    )
    fast_kernels: bool = Field(True, description="Uses compiled kernels on a GPU.")
    loader_workers: int = Field(1, ge=1, le=64, description="Data processes for each GPU.")
    save_minutes: float = Field(10, ge=0, description="Minutes between checkpoints.")
    validations: int = Field(4, ge=1, description="Validations in each stage.")

    def stage(self, name: StageName) -> Stage:
        """A stage that the preset is known to have."""
        stage = self.stages.get(name)
        assert stage is not None
        return stage

    @model_validator(mode="after")
    def _one_architecture(self) -> Self:
        if self.model.word_vectors and isinstance(self.backbone, str):
            raise ValueError("`model.word_vectors` is for a backbone from scratch. A pretrained one has its own.")
        if self.map4ts is None:
            return self
        if foreign := sorted({"model", "losses"} & self.model_fields_set):
            raise ValueError(f"`{foreign[0]}` is for TsLLM. MAP4TS's settings go under `map4ts`.")
        if self.stages.codec or self.stages.align or self.stages.pretrain:
            raise ValueError("MAP4TS has only the stage `finetune`.")
        if self.parallel == "fsdp":
            raise ValueError("MAP4TS trains only with `parallel: ddp`.")
        return self

    @field_validator("backbone")
    @classmethod
    def _known_settings(cls, backbone: str | dict[str, Any]) -> str | dict[str, Any]:
        """transformers accepts any key, so a misspelt size would give the family's default of billions of weights."""
        from transformers import CONFIG_MAPPING

        if isinstance(backbone, str):
            return backbone
        if (kind := str(backbone.get("model_type"))) not in CONFIG_MAPPING:
            raise ValueError(f"unknown model_type {kind!r}. {suggest(kind, CONFIG_MAPPING.keys())}")
        known = [*CONFIG_MAPPING[kind]().to_dict(), *CONFIG_MAPPING[kind].attribute_map]
        if unknown := [key for key in backbone if key not in known]:
            raise ValueError(f"unknown key {unknown[0]!r}. {suggest(unknown[0], known)}")
        return backbone


def load_preset(preset: PathLike | Mapping[str, Any], changes: Mapping[str, Any] | None = None) -> Preset:
    """Reads a preset from a built-in name, a YAML file or a mapping.

    `changes` has dotted keys, as in `stages.align.tokens`, or `stages.*.tokens` for every stage that it has.
    """
    where = "preset" if isinstance(preset, Mapping) else f"preset {preset}"
    content = dict(preset) if isinstance(preset, Mapping) else _read(preset, where)
    if (base := content.pop("base", None)) is not None:
        if base not in PRESETS:
            raise UserError(f"{where}: base: there is no built-in preset {base!r}. {suggest(str(base), PRESETS)}")
        content = _merge(_read(base, where), content)
    return Preset.parse(_with_changes(content, changes), where)


def stages_with_own_rate(preset: PathLike | Mapping[str, Any], changes: Mapping[str, Any] | None) -> list[StageName]:
    """The stages whose learning rate the user wrote, and did not take from a built-in preset."""
    if isinstance(preset, Mapping):
        written = dict(preset)
    else:
        written = {} if preset in PRESETS else _read(preset, f"preset {preset}")
    stages = _with_changes(written, changes, STAGES).get("stages") or {}
    return [name for name in STAGES if "learning_rate" in dict(stages.get(name) or {})]


def _with_changes(
    content: dict[str, Any], changes: Mapping[str, Any] | None, stages: Sequence[str] = ()
) -> dict[str, Any]:
    """A pattern in place of a stage's name stands for those of `stages`, or else of `content`, that it matches."""
    for key, value in (changes or {}).items():
        for steps in _expanded(key, stages or _stages_in(content)):
            change = value
            for step in reversed(steps):
                change = {step: change}
            content = _merge(content, change)
    return content


def _stages_in(content: Mapping[str, Any]) -> list[str]:
    stages = content.get("stages")
    return [name for name in STAGES if isinstance(stages, Mapping) and stages.get(name) is not None]


def _expanded(key: str, stages: Sequence[str]) -> list[list[str]]:
    """The steps of each key that `key` stands for. Elsewhere `*` is an ordinary name, as it is in a mixture."""
    steps = key.split(".")
    if steps[0] != "stages" or len(steps) < 2 or "*" not in steps[1]:
        return [steps]
    if not (matched := [name for name in stages if fnmatchcase(name, steps[1])]):
        raise UserError(f"--set {key:.200}: no stage matches. The preset has: {listing(stages)}.")
    return [["stages", name, *steps[2:]] for name in matched]


def _read(preset: PathLike, where: str) -> dict[str, Any]:
    if preset in PRESETS:
        file = resources.files("tsllm.model.training") / "presets" / f"{preset}.yaml"
        return dict(parse_yaml(file.read_text(encoding="utf-8"), where))
    if not (path := locate(preset)).is_file():
        raise UserError(f"{preset} is neither a file nor a built-in preset. {suggest(str(preset), PRESETS)}")
    content = parse_yaml(read_text(path), where)
    if not isinstance(content, dict):
        raise UserError(f"{where}: expected keys and values, such as `base: tiny`.")
    if isinstance(backbone := content.get("backbone"), str) and (folder := locate(backbone, path.parent)).is_dir():
        content["backbone"] = folder.path
    return content


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merge(merged[key], value) if nested else value
    return merged
