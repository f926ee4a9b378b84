"""The files of a trained model, and `training.json`, which says what it was trained on. None holds a path."""

import hashlib
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError
from upath import UPath

from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.manifest import Manifest, Terms

CONFIG_NAME = "config.json"
WEIGHTS_NAME = "model.safetensors"
TOKENIZER_NAME = "tokenizer.json"
HISTORY_NAME = "training.json"
MODEL_FILES = (WEIGHTS_NAME, TOKENIZER_NAME, HISTORY_NAME, CONFIG_NAME)

StageName = Literal["codec", "align", "pretrain", "finetune"]
STAGES: tuple[StageName, ...] = ("codec", "align", "pretrain", "finetune")

Losses = dict[str, dict[str, float]]
"""For each part of a corpus, the weighted `loss` and its terms."""


class TrainedPart(BaseModel):
    name: str
    source: str
    task: str
    licence: str
    citation: str
    terms: Terms
    trained_until: dict[str, float] = {}


class TrainedCorpus(BaseModel):
    sha256: str  # over the shards' own hashes, so a copy elsewhere is the same corpus
    holdout: list[str]  # the kinds of source that the build kept out
    parts: list[TrainedPart]
    datasets: list[str] = []  # those that gave the stage an example

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        hashes = "".join(f"{shard.path} {shard.sha256}\n" for shard in manifest.shards)
        return cls(
            sha256=hashlib.sha256(hashes.encode()).hexdigest(),
            holdout=[source["kind"] for source in manifest.recipe.get("holdout") or ()],
            parts=[TrainedPart.model_validate(part, from_attributes=True) for part in manifest.parts],
        )


class TrainedStage(BaseModel):
    name: StageName
    settings: dict[str, Any]
    corpus: TrainedCorpus
    finished: bool = False
    tokens: int = 0
    steps: int = 0
    skipped: dict[str, int] = {}  # by reason
    validation_before: Losses = {}
    validation: Losses = {}


class History(BaseModel):
    backbone: str | None = None  # its name on the Hub; None if it came from a folder or from scratch
    stages: list[TrainedStage] = []  # oldest first, those of the model that was fine-tuned included

    @classmethod
    def read(cls, model: UPath) -> Self:
        path = model / HISTORY_NAME
        try:
            with file_errors(f"read {path}"):
                return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise UserError(f"{path} is damaged. Copy or download the model again.") from error
