"""`train`: start, resume or fine-tune a run, stage by stage."""

import gc
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from tsllm.model.training.checkpoints import RunFolder, RunState
from tsllm.model.training.corpus import Corpus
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
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import MANIFEST_NAME
from tsllm.schemas.storage import PathLike, locate

log = logging.getLogger(__name__)
_LESS_MEMORY = "Try activation_checkpointing=true, a smaller micro_tokens, or parallel=fsdp on more GPUs."


def train(
    preset: PathLike | Mapping[str, Any],
    corpus: PathLike,
    out: PathLike,
    *,
    start_from: PathLike | None = None,
    stages: Sequence[str] = (),
    changes: Mapping[str, Any] | None = None,
    progress: bool = True,
) -> History:
    """Train the preset's stages that `out` has not finished, and return what the model there was trained on.

    `start_from` is a trained model to go on from: its architecture holds, and by default only `finetune` runs.
    `stages` picks some by name. `changes` overrides the preset's dotted keys.
    """
    settings = load_preset(preset, changes)
    for key in changes or ():
        if start_from and key.split(".")[0] in ("backbone", "model", "map4ts") and not key.startswith("model.lora"):
            raise UserError(f"{key} cannot be set with --from: the architecture is that of {start_from}.")
    fixed = fixed_settings(settings, start_from)
    with join_ranks() as ranks, torch.random.fork_rng(devices=[]):
        folder = RunFolder(out, ranks)
        begun = folder.trained_stages()
        fine_tunes = bool(start_from or (begun and folder.read().state.settings[ORIGIN_KEY]))
        wanted = select_stages(settings, stages or (["finetune"] if fine_tunes else []))
        data, is_snapshot = _choose_corpus(corpus, folder, [stage for stage in begun if stage.name in wanted])
        if not any(shard.split == "train" for shard in data.manifest.shards):
            raise UserError(f"{corpus} has no training split.")
        for name in wanted:
            require_known_names(settings, name, data.manifest)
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
                if ranks.is_main and not is_snapshot:
                    folder.snapshot.take(data)
                ranks.barrier()
                _run_stages(remaining, settings, folder.snapshot.open() or data, folder, progress)
                if ranks.is_main:
                    folder.snapshot.remove()
            elif ranks.is_main:
                log.info(f"{out} has already finished {', '.join(wanted)}.")
    if not folder.trained_stages():
        raise UserError(f"{corpus} has no example for {', '.join(wanted)}. Choose another stage with --stage.")
    return folder.read().history


def _choose_corpus(given: PathLike, folder: RunFolder, begun: Sequence[TrainedStage]) -> tuple[Corpus, bool]:
    """The given corpus, or the run's snapshot of it if it was built again or deleted after `begun` started on it.

    The second result says whether it is the snapshot.
    """
    location, snapshot = locate(given), folder.snapshot.open()
    if snapshot is None:
        return Corpus.open(location), False
    if location == snapshot.folder:
        return snapshot, True
    is_resumed = folder.snapshot.was_taken_of(location) and any(s.corpus.sha256 == snapshot.sha256 for s in begun)
    current = Corpus.open(location) if not is_resumed or (location / MANIFEST_NAME).exists() else None
    if current is not None and (not is_resumed or current.sha256 == snapshot.sha256):
        return current, False
    if folder.ranks.is_main:
        log.warning(f"{given} has changed since this run began. The run goes on with the shards that it began with.")
    return snapshot, True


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
