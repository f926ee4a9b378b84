"""What a command may change about a run that exists, and the learning rates of a run that starts from a model."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from tsllm.model.config import ModelConfig
from tsllm.model.files import read_config
from tsllm.model.training.preset import Preset, Stage
from tsllm.schemas.checkpoint import HISTORY_NAME, STAGES, History, StageName, TrainedStage
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.storage import PathLike, locate

ORIGIN_KEY = "--from"
_FIXED_KEYS = {"seed", "backbone", "model", "losses", "map4ts", "validation_tokens"}
_BACKBONE_STAGES = ("pretrain", "finetune")
_ELSEWHERE = "Train into a new folder; --from starts there from this model."


def fixed_settings(preset: Preset, start_from: PathLike | None) -> dict[str, Any]:
    """The settings that no stage of a run may change."""
    origin = start_from and str(locate(start_from) if locate(start_from).exists() else start_from)
    return preset.model_dump(mode="json", include=_FIXED_KEYS) | {ORIGIN_KEY: origin}


def require_same_settings(
    stored: dict[str, Any], given: dict[str, Any], inherited: Sequence[TrainedStage], out: PathLike
) -> None:
    """Refuses settings that differ from the run's. `inherited` are the stages of its first model."""
    if stored.get("model") is not None:  # with defaults for keys that came later
        stored = stored | {"model": ModelConfig.parse(stored["model"], str(out)).model_dump(mode="json")}
    if _is_same_origin(stored[ORIGIN_KEY], given[ORIGIN_KEY], inherited):
        given = given | {ORIGIN_KEY: stored[ORIGIN_KEY]}
    if difference := _difference(stored, given):
        raise UserError(f"{out} was started with {difference}. {_ELSEWHERE}")


def _is_same_origin(stored: str | None, given: str | None, inherited: Sequence[TrainedStage]) -> bool:
    """A run holds all that it took from its first model, so that model may since have been moved or deleted."""
    if stored is None or given is None:
        return given is None
    if (locate(given) / HISTORY_NAME).exists():
        return History.read(locate(given)).stages == list(inherited)
    return os.path.isabs(stored)  # otherwise both are names on the Hub


def select_stages(preset: Preset, names: Sequence[str]) -> list[StageName]:
    """The named stages in their order, or all that the preset has."""
    offered = [name for name in STAGES if preset.stages.get(name)]
    if not offered:
        raise UserError("the preset has no stage.")
    for name in names:
        if name not in offered:
            raise UserError(f"the preset has no stage {name!r}. {suggest(name, offered)}")
    return [name for name in offered if name in names or not names]


def remaining_stages(
    wanted: Sequence[StageName], begun: Sequence[TrainedStage], preset: Preset, corpus_sha256: str, out: PathLike
) -> list[StageName]:
    """A stage that has begun goes on only with its own settings and corpus."""
    for stage in begun:
        if stage.name in wanted:
            stored = Stage.parse(stage.settings, str(out)).model_dump()  # with defaults for keys that came later
            if difference := _difference(stored, preset.stage(stage.name).model_dump(), f"stages.{stage.name}."):
                raise UserError(f"{out} was trained with {difference}. {_ELSEWHERE}")
            if stage.corpus.sha256 != corpus_sha256:
                raise UserError(
                    f"{out} ran {stage.name} on another corpus. Give that corpus, built again if need be, or train "
                    "into a new folder; --from starts there from this model."
                )
    remaining = [name for name in wanted if not any(stage.name == name and stage.finished for stage in begun)]
    if begun and remaining:
        last = begun[-1]
        if STAGES.index(remaining[0]) < STAGES.index(last.name):
            raise UserError(
                f"{out} has reached {last.name}, which comes after {remaining[0]}. Name stages with --stage."
            )
        if not last.finished and remaining[0] != last.name:
            raise UserError(f"{out} is in the middle of {last.name}. Finish that stage first.")
    return remaining


def with_inherited_rates(
    preset: Preset, names: Collection[StageName], history: History, inherited: int, checkpoint: Path
) -> Preset:
    """The preset, with no stage of `names` at a higher learning rate than the first model was trained at.

    A built-in preset's rates suit its own backbone, and those of a small backbone would wreck a large one.
    `inherited` counts the stages of `history` that belong to the first model.
    """
    earlier = [stage for stage in history.stages[:inherited] if stage.steps]
    begun = {stage.name: stage for stage in history.stages[inherited:]}
    changed: dict[str, Stage] = {}
    for name in names:
        stage = preset.stage(name)
        alike = _BACKBONE_STAGES if name in _BACKBONE_STAGES else (name,)
        rates = [done.settings["learning_rate"] for done in earlier if done.name in alike]
        if name in begun:
            rate = begun[name].settings["learning_rate"]
        elif rates:
            rate = min(stage.learning_rate, rates[-1])
        elif name in _BACKBONE_STAGES and not _has_backbone_of(preset, history, checkpoint):
            raise UserError(
                "the --from model has another backbone than the preset, and no learning rate on record for it. "
                f"Give one, as in --set stages.{name}.learning_rate=1e-4."
            )
        else:
            continue
        changed[name] = stage.model_copy(update={"learning_rate": rate})
    return preset.model_copy(update={"stages": preset.stages.model_copy(update=changed)})


def _has_backbone_of(preset: Preset, history: History, checkpoint: Path) -> bool:
    if isinstance(preset.backbone, str):
        return preset.backbone == history.backbone
    saved = read_config(checkpoint, str(checkpoint)).backbone
    return all(saved.get(key) == value for key, value in preset.backbone.items() if key != "vocab_size")


def _difference(stored: Any, given: Any, key: str = "") -> str | None:
    """The first setting that differs, in words."""
    if isinstance(stored, dict) and isinstance(given, dict):
        for name in {**stored, **given}:
            if difference := _difference(stored.get(name), given.get(name), f"{key}{name}."):
                return difference
        return None
    return None if stored == given else f"{key[:-1]} = {stored}, not {given}"
