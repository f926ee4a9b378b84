"""The files of a trained model, and `training.json`, which says what it was trained on. None holds a path."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError
from upath import UPath

from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.manifest import Manifest, MixedManifest, Part, Prompting
from tsllm.schemas.options import Terms
from tsllm.schemas.storage import sha256_of

CONFIG_NAME = "config.json"
WEIGHTS_NAME = "model.safetensors"
TOKENIZER_NAME = "tokenizer.json"
HISTORY_NAME = "training.json"
MODEL_FILES = (WEIGHTS_NAME, TOKENIZER_NAME, HISTORY_NAME, CONFIG_NAME)
TRAINED_STEPS_NAME = "trained_steps.safetensors"  # optional

StageName = Literal["codec", "align", "pretrain", "finetune"]
STAGES: tuple[StageName, ...] = ("codec", "align", "pretrain", "finetune")

Losses = dict[str, dict[str, float]]
"""For each part of a corpus, the weighted `loss` and its terms."""


def require_checksums(folder: UPath, checksums: Mapping[str, str], remedy: str) -> None:
    """Refuses a folder in which one of the named files is missing, or has another SHA-256 than it was saved with."""
    for name, expected in checksums.items():
        path = folder / name
        with file_errors(f"read {path}"):
            if not path.is_file() or sha256_of(path) != expected:
                raise UserError(f"{path} is missing or damaged: it is not the file that was saved. {remedy}")


class TrainedPart(BaseModel):
    """What a model remembers about one part of a corpus that it was trained on."""

    name: str
    source: str
    task: str
    licence: str
    citation: str
    terms: Terms
    trained_until: dict[str, float] = {}
    # The rest lets `ask` build the prompts that the model knows.
    tasks: list[str] = []  # of the part's examples
    prompting: dict[str, Prompting] = {}  # by task
    ecg_rates: list[int] = []

    @classmethod
    def of(cls, part: Part) -> Self:
        return cls(**{name: getattr(part, name) for name in cls.model_fields})

    def prompting_of(self, task: str) -> Prompting:
        return self.prompting.get(task, Prompting())


class TrainedCorpus(BaseModel):
    """Identifies the corpus, or the mixture of corpora, that a training stage read."""

    sha256: str  # over the shards' own hashes, so a copy elsewhere is the same corpus
    holdout: list[str]  # the kinds of source that the build kept out
    parts: list[TrainedPart]
    datasets: list[str] = []  # those that gave the stage an example
    members: list["TrainedCorpus"] = []  # where the stage read several corpora; the fields above then cover all
    weights: list[float] = []  # of the members

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        if isinstance(manifest, MixedManifest):
            members = [TrainedCorpus.of(member) for member in manifest.members]
            parts = zip((part for member in members for part in member.parts), manifest.parts, strict=True)
            hashes = "".join(f"{one.sha256} {weight}\n" for one, weight in zip(members, manifest.weights, strict=True))
            return cls(
                sha256=hashlib.sha256(hashes.encode()).hexdigest(),
                holdout=[kind for kind in members[0].holdout if all(kind in member.holdout for member in members)],
                parts=[part.model_copy(update={"name": mixed.name}) for part, mixed in parts],
                members=members,
                weights=manifest.weights,
            )
        hashes = "".join(f"{shard.path} {shard.sha256}\n" for shard in manifest.shards)
        return cls(
            sha256=hashlib.sha256(hashes.encode()).hexdigest(),
            holdout=[source["kind"] for source in manifest.recipe.get("holdout") or ()],
            parts=[TrainedPart.of(part) for part in manifest.parts],
        )


class TrainedStage(BaseModel):
    """The settings, data, progress and validation losses of one training stage."""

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
    """What a model was trained on, stage by stage."""

    backbone: str | None = None  # its name on the Hub; None if it came from a folder or from scratch
    stages: list[TrainedStage] = []  # oldest first, those of the model that was fine-tuned included
    trained_steps: bytes = Field(b"", exclude=True, repr=False)  # the content of TRAINED_STEPS_NAME

    def trained_parts(self, tasks: Sequence[str]) -> tuple[str, list[TrainedPart]] | None:
        """Returns the first of `tasks` that the latest stage with any of them had, and its parts.

        Those with built-in wordings come first, since such prompts suit any data.
        """
        for stage in reversed(self.stages):
            for task in tasks:
                if parts := [part for part in stage.corpus.parts if task in (part.tasks or [part.task])]:
                    return task, sorted(parts, key=lambda part: bool(part.prompting_of(task).templates))
        return None

    def prompting_of(self, task: str) -> Prompting:
        """Returns the prompt settings with which the model was trained on this task."""
        found = self.trained_parts([task])
        return found[1][0].prompting_of(task) if found else Prompting()

    @classmethod
    def read(cls, model: UPath) -> Self:
        path = model / HISTORY_NAME
        try:
            with file_errors(f"read {path}"):
                history = cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise UserError(f"{path} is damaged. Copy or download the model again.") from error
        if (steps := model / TRAINED_STEPS_NAME).exists():
            with file_errors(f"read {steps}"):
                history.trained_steps = steps.read_bytes()
        return history
