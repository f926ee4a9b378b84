"""`train`: start, resume or fine-tune a run, stage by stage."""

import gc
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from upath import UPath

from tsllm.model.training.checkpoints import RunFolder, RunState
from tsllm.model.training.corpus import Corpora, Corpus, Snapshot, require_no_leak, weighted
from tsllm.model.training.initial import initial_model
from tsllm.model.training.loader import require_known_names
from tsllm.model.training.preset import Preset, load_preset, stages_with_own_rate
from tsllm.model.training.ranks import join_ranks
from tsllm.model.training.settings import (
    ORIGIN_KEY,
    fixed_settings,
    remaining_stages,
    require_same_settings,
    select_stages,
    with_inherited_rates,
)
from tsllm.model.training.stage import StageRun
from tsllm.schemas.checkpoint import History, StageName, TrainedStage
from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.manifest import MANIFEST_NAME
from tsllm.schemas.storage import PathLike

log = logging.getLogger(__name__)
_LESS_MEMORY = "Try activation_checkpointing=true, a smaller micro_tokens, or parallel=fsdp on more GPUs."


def train(
    preset: PathLike | Mapping[str, Any],
    corpus: Corpora,
    out: PathLike,
    *,
    start_from: PathLike | None = None,
    stages: Sequence[str] = (),
    changes: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> History:
    """Trains, resumes or fine-tunes a model in `out`, as `tsllm train` does.

    It runs the preset's stages that `out` has not finished, and returns what the model there was trained on. PyTorch's
    random generators, current GPU and choice of attention kernels are as before when it returns.

    `corpus` may be a list of corpora, or a dictionary that gives each a weight: an example of weight 2 comes twice
    as often as one of weight 1. Corpora of which one trains on what another scores are refused.
    `start_from` is a trained model to go on from: its architecture holds, and by default only `finetune` runs.
    `stages` picks some by name. `changes` overrides the preset's dotted keys.
    """
    settings = load_preset(preset, changes)
    for key in changes or ():
        if start_from and key.split(".")[0] in ("backbone", "model", "map4ts") and not key.startswith("model.lora"):
            raise UserError(f"{key} cannot be set with --from: the architecture is that of {start_from}.")
    fixed, weights = fixed_settings(settings, start_from), weighted(corpus)
    corpus_names = listing(map(str, weights))
    with join_ranks() as ranks:
        folder = RunFolder(out, ranks)
        begun = folder.trained_stages()
        fine_tunes = bool(start_from or (begun and folder.read().state.settings[ORIGIN_KEY]))
        wanted = select_stages(settings, stages or (["finetune"] if fine_tunes else []))
        snapshots = folder.snapshot.each(len(weights))
        members = _choose_corpora(list(weights), snapshots, folder, [stage for stage in begun if stage.name in wanted])
        data = Corpus.mix(members, list(weights.values()))
        for name in wanted:
            require_known_names(settings, name, data.manifest)
        if not any(stage.corpus.sha256 == data.sha256 for stage in begun):
            require_no_leak([one for one, location in zip(members, weights, strict=True) if one.folder == location])
        ranks.barrier()  # every rank has seen the folder as it was
        with folder.claim():
            if not (settings.map4ts or fine_tunes or "codec" in wanted or begun):
                raise UserError("the codec is not trained yet. Run the stage `codec` first, or start --from a model.")
            if ranks.is_main and folder.trained_stages():
                folder.tidy()
            elif ranks.is_main:
                _start(folder, settings, data, start_from)
            ranks.barrier()
            checkpoint, state, history = folder.read()
            require_same_settings(state.settings, fixed, history.stages[: state.inherited], out)
            if fine_tunes:
                own_rates = stages_with_own_rate(preset, changes)
                names = [name for name in wanted if name not in own_rates]
                settings = with_inherited_rates(settings, names, history, state.inherited, checkpoint)
            remaining = remaining_stages(wanted, history.stages[state.inherited :], settings, data.sha256, out)
            if remaining:
                for member, snapshot in zip(members, snapshots, strict=True):
                    if ranks.is_main:
                        snapshot.take(member)
                ranks.barrier()
                pinned = [snapshot.open() or member for member, snapshot in zip(members, snapshots, strict=True)]
                _run_stages(remaining, settings, Corpus.mix(pinned, list(weights.values())), folder, progress)
                if ranks.is_main:
                    folder.snapshot.remove()
            elif ranks.is_main:
                log.info(f"{out} has already finished {', '.join(wanted)}.")
    if not folder.trained_stages():
        raise UserError(f"{corpus_names} has no example for {', '.join(wanted)}. Choose another stage with --stage.")
    return folder.read().history


def _choose_corpora(
    locations: Sequence[UPath], snapshots: Sequence[Snapshot], folder: RunFolder, begun: Sequence[TrainedStage]
) -> list[Corpus]:
    """Each given corpus, or the run's snapshot of it if it was built again or deleted after `begun` started on it."""
    started_on = {one.sha256 for stage in begun for one in stage.corpus.members or [stage.corpus]}
    chosen = []
    for location, snapshot in zip(locations, snapshots, strict=True):
        pinned = snapshot.open()
        if pinned is None or not (snapshot.was_taken_of(location) and pinned.sha256 in started_on):
            chosen.append(Corpus.open(location))
        elif (location / MANIFEST_NAME).exists() and (current := Corpus.open(location)).sha256 == pinned.sha256:
            chosen.append(current)
        else:
            chosen.append(pinned)
            if folder.ranks.is_main:
                log.warning(
                    f"{location} has changed since this run began. The run goes on with the shards that it began with."
                )
        if not any(shard.split == "train" for shard in chosen[-1].manifest.shards):
            raise UserError(f"{location} has no training split.")
    return chosen


def _start(folder: RunFolder, preset: Preset, corpus: Corpus, start_from: PathLike | None) -> None:
    model = initial_model(preset, corpus, start_from)
    folder.start(model, RunState(settings=fixed_settings(preset, start_from), inherited=len(model.history.stages)))


def _run_stages(names: Sequence[StageName], preset: Preset, corpus: Corpus, folder: RunFolder, progress: bool) -> None:
    for name in names:
        if name != names[0]:
            gc.collect()  # hooks tie the last stage's model into cycles, and this one needs its memory
        try:
            StageRun(name, preset, corpus, folder).run(progress)
        except torch.OutOfMemoryError as error:
            raise UserError(f"{name} ran out of GPU memory. {_LESS_MEMORY}") from error
