"""`train`: start, resume or fine-tune a run, stage by stage."""

import gc
import logging
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import torch
from upath import UPath

from tsllm.model.backbone import Backbone, add_lora, load_backbone, new_backbone
from tsllm.model.files import weights_of
from tsllm.model.map4ts.config import Map4tsConfig
from tsllm.model.map4ts.pretrained import Map4ts, guides_of, settled
from tsllm.model.pretrained import TsLLM
from tsllm.model.training.checkpoints import RunFolder, RunState
from tsllm.model.training.loader import require_known_names
from tsllm.model.training.preset import Preset, load_preset
from tsllm.model.training.probe import require_sound_backbone
from tsllm.model.training.ranks import join_ranks
from tsllm.model.training.stage import StageRun
from tsllm.model.training.stream import Stream, find_pools
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import STAGES, History, StageName, TrainedCorpus, TrainedStage
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import PathLike, locate

log = logging.getLogger(__name__)
_VOCABULARY_EXAMPLES = 20_000
_VOCABULARY_SIZE = 4096
_LESS_MEMORY = "Run it again with a smaller micro_tokens, activation_checkpointing, or parallel: fsdp on more GPUs."
_ELSEWHERE = "Train into a new folder; --from starts there from this model."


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
    settings, location = load_preset(preset, changes), locate(corpus)
    manifest = Manifest.read(location)
    if not any(shard.split == "train" for shard in manifest.shards):
        raise UserError(f"{corpus} has no training split.")
    for key in changes or ():
        if start_from and key.split(".")[0] in ("backbone", "model", "map4ts") and not key.startswith("model.lora"):
            raise UserError(f"{key} cannot be set with --from: the architecture is that of {start_from}.")
    wanted = _wanted(settings, stages or (["finetune"] if start_from else []))
    for name in wanted:
        require_known_names(settings, name, manifest)
    fixed = settings.model_dump(
        mode="json", include={"seed", "backbone", "model", "losses", "map4ts", "validation_tokens"}
    )
    fixed["--from"] = start_from and str(locate(start_from) if locate(start_from).exists() else start_from)
    with join_ranks() as ranks, torch.random.fork_rng(devices=[]):
        folder = RunFolder(out, ranks)
        with folder.claim():
            if ranks.leads and folder.learnt():
                folder.tidy()
            elif ranks.leads:
                _require_codec(settings, wanted, [], start_from)
                model = _first_model(settings, location, manifest, start_from)
                folder.write(
                    model, RunState(settings=fixed, inherited=len(model.history.stages)), weights_of(model), {}
                )
                del model
            ranks.wait()
            state, history = _read(folder)
            if (difference := _difference(state.settings, fixed)) is not None:
                raise UserError(f"{out} was started with {difference}. {_ELSEWHERE}")
            begun = history.stages[state.inherited :]
            _require_codec(settings, wanted, begun, start_from)
            remaining = _remaining(wanted, begun, settings, manifest, str(out))
            if not remaining and ranks.leads:
                log.info(f"{out} has already finished {', '.join(wanted)}.")
            for name in remaining:
                checkpoint = folder.latest()
                assert checkpoint is not None
                if name != remaining[0]:
                    gc.collect()  # hooks tie the last stage's model into cycles, and this one needs its memory
                try:
                    StageRun(name, settings, location, checkpoint, folder, ranks).run(progress)
                except torch.OutOfMemoryError as error:
                    raise UserError(f"{name} ran out of GPU memory. {_LESS_MEMORY}") from error
    if not folder.learnt():
        raise UserError(f"{corpus} has no example for {', '.join(wanted)}. Choose another stage with --stage.")
    return _read(folder)[1]


def _read(folder: RunFolder) -> tuple[RunState, History]:
    if (checkpoint := folder.latest()) is None:
        raise UserError(f"{folder.path} has no checkpoint. Every machine of a run has to see the same folder.")
    return folder.state(checkpoint), History.read(locate(checkpoint))


def _wanted(preset: Preset, names: Sequence[str]) -> list[StageName]:
    offered = [name for name in STAGES if preset.stages.get(name)]
    if not offered:
        raise UserError("the preset has no stage.")
    for name in names:
        if name not in offered:
            raise UserError(f"the preset has no stage {name!r}. {suggest(name, offered)}")
    return [name for name in offered if name in names or not names]


def _require_codec(
    preset: Preset, wanted: Sequence[StageName], begun: Sequence[TrainedStage], start_from: PathLike | None
) -> None:
    if not (preset.map4ts or start_from or "codec" in wanted or begun):
        raise UserError("the codec is not trained yet. Run the stage `codec` first, or start --from a model.")


def _remaining(
    wanted: Sequence[StageName], begun: Sequence[TrainedStage], preset: Preset, manifest: Manifest, out: str
) -> list[StageName]:
    """A stage that has begun goes on only with its own settings and corpus."""
    for stage in begun:
        if stage.name in wanted and (now := preset.stages.get(stage.name)):
            if difference := _difference(stage.settings, now.model_dump(), f"stages.{stage.name}."):
                raise UserError(f"{out} was trained with {difference}. {_ELSEWHERE}")
            if stage.corpus.sha256 != TrainedCorpus.of(manifest).sha256:
                raise UserError(f"{out} ran {stage.name} on another corpus. {_ELSEWHERE}")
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


def _difference(then: Any, now: Any, key: str = "") -> str | None:
    if isinstance(then, dict) and isinstance(now, dict):
        differences = (_difference(then.get(name), now.get(name), f"{key}{name}.") for name in {**then, **now})
        return next(filter(None, differences), None)
    return None if then == now else f"{key[:-1]} = {then}, not {now}"


def _first_model(preset: Preset, corpus: UPath, manifest: Manifest, start_from: PathLike | None) -> TsLLM | Map4ts:
    torch.manual_seed(preset.seed)
    if preset.map4ts:
        return _first_map4ts(preset, preset.map4ts, corpus, manifest, start_from)
    if start_from:
        model = TsLLM.from_pretrained(start_from, device="cpu", dtype=torch.float32)
        if (lora := preset.model.lora) and lora != model.config.lora:
            if model.config.lora:
                raise UserError(f"{start_from} already has LoRA layers, with other settings. Leave out model.lora.")
            add_lora(model.backbone, lora)
            model.config = model.config.model_copy(update={"lora": lora})
        return model
    model = TsLLM(preset.model, *_first_backbone(preset, corpus, manifest))
    require_sound_backbone(model)
    return model


def _first_map4ts(
    preset: Preset, config: Map4tsConfig, corpus: UPath, manifest: Manifest, start_from: PathLike | None
) -> Map4ts:
    guides = guides_of(manifest)
    if start_from:
        model = Map4ts.from_pretrained(start_from, device="cpu", dtype=torch.float32)
        settled(model.config, guides)
        datasets = {guide.dataset for guide in guides}
        model.guides = guides + [guide for guide in model.guides if guide.dataset not in datasets]
        return model
    config = settled(config, guides)
    backbone, vocabulary, history = _first_backbone(preset, corpus, manifest)
    model = Map4ts(config, backbone, vocabulary, guides, history)
    model.calibrate()
    return model


def _first_backbone(preset: Preset, corpus: UPath, manifest: Manifest) -> tuple[Backbone, Vocabulary, History]:
    if isinstance(preset.backbone, str):
        history = History(backbone=None if locate(preset.backbone).is_dir() else preset.backbone)
        return *load_backbone(preset.backbone), history
    pools = find_pools(manifest.parts, "train", lambda part, task, counts: 1.0)
    examples = min(_VOCABULARY_EXAMPLES, sum(pool.total.examples for pool in pools))
    messages = (m for example in islice(Stream(corpus, pools, [preset.seed]), examples) for m in example.messages)
    texts = (text for role, parts in messages for text in (role, *parts) if isinstance(text, str))
    vocabulary = Vocabulary.learn(texts, preset.backbone.get("vocab_size", _VOCABULARY_SIZE))
    sizes = {"vocab_size": vocabulary.tokenizer.get_vocab_size(), "bos_token_id": None, "eos_token_id": vocabulary.end}
    return new_backbone(preset.backbone | sizes), vocabulary, History()
