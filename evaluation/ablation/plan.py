"""An ablation with its presets, recipes and paths resolved, so that a mistake shows before anything is trained."""

import hashlib
import json
from collections.abc import Collection, Mapping
from contextlib import chdir
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from upath import UPath

from tsllm.evaluation.ablation.settings import (
    AblationSettings,
    AdaptationSettings,
    CorpusSettings,
    ScoreSettings,
    VariantSettings,
    read_settings,
)
from tsllm.model.extras import require_extra
from tsllm.model.training.preset import Preset, Stage, load_preset
from tsllm.pipelines.recipe import Recipe, load_recipe
from tsllm.schemas.checkpoint import STAGES, StageName
from tsllm.schemas.errors import UserError, located, suggest
from tsllm.schemas.storage import PathLike, locate
from tsllm.sources import SOURCES, source_class


@dataclass(frozen=True)
class Training:
    """A preset and the name of the corpus that it is trained on."""

    preset: Preset
    corpus: str

    @property
    def stages(self) -> dict[StageName, Stage]:
        return {name: stage for name in STAGES if (stage := self.preset.stages.get(name))}

    @property
    def tokens(self) -> int:
        """Without the codec's budget, which counts patches."""
        return sum(stage.tokens for name, stage in self.stages.items() if name != "codec")


@dataclass(frozen=True)
class Variant:
    """One row of the table, before it is trained."""

    name: str
    training: Training
    adaptation: Training | None


@dataclass(frozen=True)
class Plan:
    """What an ablation is going to do. It holds only the corpora that are used, and every path is absolute."""

    corpora: dict[str, Recipe | UPath]
    variants: list[Variant]
    seeds: range
    scores: list[ScoreSettings]


def load_plan(
    ablation: PathLike | Mapping[str, Any],
    *,
    seeds: int | None = None,
    only: Collection[str] = (),
    scale: float = 1.0,
    limit: int | None = None,
    changes: Mapping[str, Any] | None = None,
    data: PathLike | None = None,
) -> Plan:
    """The options are those of `ablate`."""
    require_extra("train")
    if not 0 < scale <= 1000:
        raise UserError(f"--scale should be above 0 and at most 1,000, not {scale}.")
    if any(count is not None and count < 1 for count in (seeds, limit)):
        raise UserError("--seeds and --limit are at least 1.")
    settings, folder = read_settings(ablation)
    root = None if data is None else locate(data)
    chosen = _chosen(settings.variants, [only] if isinstance(only, str) else only)
    # Presets and recipes that are written inside the file take their paths from the working folder.
    with chdir(folder):
        variants = [_variant(variant, settings, changes or {}, scale, root) for variant in chosen]
        scores = [_score(score, root, limit) for score in settings.scores]
        used = {one.corpus for variant in variants for one in (variant.training, variant.adaptation) if one}
        used |= {score.corpus for score in scores if score.corpus}
        corpora = {name: _corpus(name, own, root, scale) for name, own in settings.corpora.items() if name in used}
    _require_fair(variants, settings.equal_tokens)
    return Plan(corpora, variants, range(seeds or settings.seeds), scores)


def digest_of(*things: object) -> str:
    """Names a run or a score after all that decides it, so that changed settings never find an old result."""
    return hashlib.sha256(json.dumps(things, sort_keys=True, default=str).encode()).hexdigest()[:10]


def _chosen(variants: list[VariantSettings], only: Collection[str]) -> list[VariantSettings]:
    names = [variant.name for variant in variants]
    if unknown := [name for name in only if name not in names]:
        raise UserError(f"--only: no variant is named {unknown[0]!r}. {suggest(unknown[0], names)}")
    return [variant for variant in variants if variant.name in only or not only]


def _variant(
    variant: VariantSettings, settings: AblationSettings, changes: Mapping[str, Any], scale: float, root: UPath | None
) -> Variant:
    with located(f"variant {variant.name!r}"):
        preset = load_preset(settings.preset, settings.set)
        for layer in (changes, variant.set):
            preset = load_preset(preset.model_dump(exclude_unset=True), layer)
        if preset.seed:
            raise UserError("the preset sets `seed`, which an ablation varies itself. Remove it, and give `seeds`.")
    if isinstance(backbone := preset.backbone, str) and (backbone.startswith("data/") or locate(backbone).is_dir()):
        preset = preset.model_copy(update={"backbone": _anchored(backbone, root).path})
    stages = {name: stage for name in STAGES if (stage := preset.stages.get(name))}
    training = Training(_with_stages(preset, stages, scale), variant.corpus or next(iter(settings.corpora)))
    return Variant(variant.name, training, _adaptation(preset, settings.adaptation, scale))


def _adaptation(preset: Preset, settings: AdaptationSettings | None, scale: float) -> Training | None:
    return Training(_with_stages(preset, {"finetune": settings.stage}, scale), settings.corpus) if settings else None


def _with_stages(preset: Preset, stages: Mapping[StageName, Stage], scale: float) -> Preset:
    """`epochs` is removed, since it would give a small corpus fewer tokens than a large one."""
    uncapped = {
        name: stage.model_dump() | {"tokens": max(round(stage.tokens * scale), 1), "epochs": None}
        for name, stage in stages.items()
    }
    return Preset.parse(preset.model_dump(exclude_unset=True) | {"stages": uncapped}, "preset")


def _require_fair(variants: list[Variant], equal_tokens: bool) -> None:
    baseline = variants[0]
    if not baseline.training.tokens:
        raise UserError("the preset has none of the stages align, pretrain and finetune, so no model is trained.")
    for number, variant in enumerate(variants):
        # Scaling rounds each stage's budget.
        if equal_tokens and abs(variant.training.tokens - baseline.training.tokens) > len(STAGES):
            raise UserError(
                f"variant {variant.name!r} has {variant.training.tokens:,} tokens, and {baseline.name!r} has "
                f"{baseline.training.tokens:,}. Give the stages after `codec` the same sum of `tokens` in both."
            )
        if twins := [other.name for other in variants[:number] if _content(other) == _content(variant)]:
            raise UserError(f"variant {variant.name!r} has the same corpus and settings as {twins[0]!r}.")


def _content(variant: Variant) -> tuple[str, dict[str, Any]]:
    return variant.training.corpus, variant.training.preset.model_dump()


def _corpus(name: str, settings: CorpusSettings, root: UPath | None, scale: float) -> Recipe | UPath:
    if settings.recipe is None:
        return _anchored(str(settings.path), root)
    with located(f"corpus {name!r}"):
        scale *= settings.scale
        return load_recipe(settings.recipe, only=settings.only, scale=scale, changes=settings.set, data=root)


def _score(score: ScoreSettings, root: UPath | None, limit: int | None) -> ScoreSettings:
    paths = source_class(score.benchmark).path_options if score.benchmark in SOURCES else ()
    options = {key: str(_anchored(str(own), root)) if key in paths else own for key, own in score.options.items()}
    data = score.data and str(_anchored(score.data, root))
    return score.model_copy(update={"data": data, "options": options, "limit": limit or score.limit})


def _anchored(path: str, root: UPath | None) -> UPath:
    """`root` stands for the folder `data/`, as it does in a recipe."""
    steps = PurePath(path).parts
    return root.joinpath(*steps[1:]) if root is not None and steps[:1] == ("data",) else locate(path)
