"""`ablate`: build the corpora, train and score every variant on every seed, and compare them."""

import gc
import logging
import os
import subprocess
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from upath import UPath

from tsllm import model, pipelines
from tsllm.evaluation.ablation.plan import Plan, Training, Variant, digest_of, load_plan
from tsllm.evaluation.ablation.plot import plot_ablation
from tsllm.evaluation.ablation.results import Ablation, Run, compare
from tsllm.evaluation.ablation.scoring import CODEC, Scorer, checked_options
from tsllm.pipelines.engine.fingerprints import package_fingerprint
from tsllm.pipelines.recipe import Recipe
from tsllm.pipelines.recipes.availability import missing_input
from tsllm.schemas.checkpoint import HISTORY_NAME, History, TrainedCorpus
from tsllm.schemas.errors import UserError, file_errors, located
from tsllm.schemas.manifest import MANIFEST_NAME, Manifest
from tsllm.schemas.storage import PathLike, is_local, locate

log = logging.getLogger("tsllm")

# These suit a run to a machine, and may change when it is resumed.
_MACHINE_KEYS = {
    *("micro_tokens", "precision", "parallel", "activation_checkpointing", "fast_kernels"),
    *("loader_workers", "save_minutes", "validations"),
}


def ablate(
    ablation: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    seeds: int | None = None,
    only: Collection[str] = (),
    scale: float = 1.0,
    limit: int | None = None,
    changes: Mapping[str, Any] | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    gpus: int = 1,
    progress: bool = True,
) -> Ablation:
    """Runs or resumes an ablation in the folder `out`, given a file, a built-in name or a mapping.

    `seeds` replaces the file's number of seeds, and `only` names the variants to keep. `scale` multiplies the token
    budgets and the sizes of the corpora that are built, and `limit` is the most cases of each score. `changes`
    overrides the preset's dotted keys before each variant does, and `data` stands for the folder `data/`. `workers`
    is for the builds. With several `gpus`, each run is trained on all of them.
    """
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise UserError("an ablation starts its own processes. Run it without torchrun, and give --gpus.")
    if not is_local(location := locate(out)):
        raise UserError(f"{out}: an ablation is written to a local folder, which may be a mounted bucket.")
    plan = load_plan(ablation, seeds=seeds, only=only, scale=scale, limit=limit, changes=changes, data=data)
    check_inputs(plan)
    folder = Path(location.path)
    _require_same_code(folder / "runs")
    corpora = {name: _built(name, corpus, folder, workers, progress) for name, corpus in plan.corpora.items()}
    runner = _Runner(plan, corpora, folder, gpus, progress)
    runs: list[Run] = []
    for seed in plan.seeds:  # seed by seed, so that an interrupted ablation has whole comparisons
        for variant in plan.variants:
            log.info(f"Run {len(runs) + 1} of {len(plan.seeds) * len(plan.variants)}: {variant.name}, seed {seed}.")
            with located(f"variant {variant.name!r}, seed {seed}"):
                runs.append(runner.run(variant, seed))

    table, picture = folder / "ablation.json", folder / "ablation.png"
    result = Ablation(comparisons=compare(runs), runs=runs, files=[str(table), str(picture)])
    with file_errors(f"write {table}"):
        table.write_text(result.model_dump_json(indent=1), encoding="utf-8")
    plot_ablation(result.comparisons, picture)
    return result


def check_inputs(plan: Plan) -> None:
    """Checks the scores' settings, and names all data that is missing."""
    missing = []
    for score in plan.scores:
        with located(f"score {score.name!r}"):
            checked_options(score)
        if score.data and not locate(score.data).exists():
            missing.append(f"score {score.name!r}: {score.data} does not exist.")
    for name, corpus in plan.corpora.items():
        if isinstance(corpus, Recipe):
            reasons = (missing_input(part.source_kind, part.source) for part in corpus.readers)
            missing += [f"corpus {name!r}: {reason}" for reason in dict.fromkeys(reasons) if reason]
        elif not (corpus / MANIFEST_NAME).exists():
            missing.append(f"corpus {name!r}: {corpus} holds no corpus.")
    for variant in plan.variants:
        backbone = variant.training.preset.backbone
        if isinstance(backbone, str) and Path(backbone).is_absolute() and not Path(backbone).exists():
            missing.append(f"variant {variant.name!r}: the backbone {backbone} does not exist.")
    if missing:
        raise UserError("\n  ".join(["inputs are missing.", *missing]))


def _require_same_code(runs: Path) -> None:
    """Refuses to compare runs that other code trained. Training them again unasked could cost days."""
    stamp, code = runs / "code.sha256", package_fingerprint("model")
    with file_errors(f"write {stamp}"):
        if any(runs.glob("*/seed-*")) and stamp.exists() and stamp.read_text("utf-8") != code:
            raise UserError(
                f"the code of tsllm.model has changed since the runs in {runs} were trained. Use another --out, or "
                f"delete {stamp} if the change does not affect training."
            )
        runs.mkdir(parents=True, exist_ok=True)
        stamp.write_text(code, "utf-8")


def _built(name: str, corpus: Recipe | UPath, folder: Path, workers: int | None, progress: bool) -> UPath:
    if not isinstance(corpus, Recipe):
        return corpus
    log.info(f"Building the corpus {name}.")
    out = locate(folder / "corpora" / name)
    with located(f"corpus {name!r}"):
        pipelines.build(corpus, out, workers=workers, progress=progress)
    return out


class _Runner:
    """Trains and scores one run at a time. Making one checks all that needs the built corpora."""

    def __init__(self, plan: Plan, corpora: Mapping[str, UPath], folder: Path, gpus: int, progress: bool) -> None:
        self._corpora, self._folder, self._gpus, self._progress = corpora, folder, gpus, progress
        self._manifests = {name: Manifest.read(corpus) for name, corpus in corpora.items()}
        self._scorers = [Scorer(score, corpora) for score in plan.scores]
        for variant in plan.variants:
            with located(f"variant {variant.name!r}"):
                self._check(variant, plan.variants[0])

    def _check(self, variant: Variant, baseline: Variant) -> None:
        from tsllm.model.training.loader import require_known_names

        for training in filter(None, (variant.training, variant.adaptation)):
            for name in training.stages:
                require_known_names(training.preset, name, self._manifests[training.corpus])
        corpus, first = variant.training.corpus, baseline.training.corpus
        if self._manifests[corpus].tokenizer_sha256 != self._manifests[first].tokenizer_sha256:
            raise UserError(
                f"the corpora {corpus!r} and {first!r} count their tokens with different tokenizers, so equal "
                "budgets would not be equal. Build them with the same `tokenizer`."
            )
        splits = (part.splits.get("train") for part in self._manifests[corpus].parts)
        if 0 < (offered := sum(split.total_tokens for split in splits if split)) < variant.training.tokens:
            log.warning(f"{variant.name} reads the corpus {corpus} {variant.training.tokens / offered:.1f} times.")

    def run(self, variant: Variant, seed: int) -> Run:
        folder = self._folder / "runs" / variant.name / f"seed-{seed}-{self._key(variant.training)}"
        trained = folder / "model"
        tokens = self._train(variant.training, seed, trained)
        adapted = None
        if variant.adaptation:
            adapted = folder / f"adapted-{self._key(variant.adaptation)}"
            self._train(variant.adaptation, seed, adapted, start_from=trained)
        metrics, overlaps = {}, []
        for scorer in self._scorers:
            score = scorer.settings
            scored = adapted if adapted and score.adapted and score.benchmark != CODEC else trained
            stored = scorer.score(scored, self._progress)
            metrics[score.name] = {name: stored.metrics[name] for name in score.metrics}
            if stored.overlap and stored.overlap.found:
                overlaps.append(score.name)
        return Run(
            variant=variant.name,
            seed=seed,
            model=str(trained),
            adapted=str(adapted) if adapted else None,
            tokens=tokens,
            metrics=metrics,
            overlaps=overlaps,
        )

    def _key(self, training: Training) -> str:
        """Defaults are left out, so that a key which a later release adds does not start the runs again."""
        settings = training.preset.model_dump(mode="json", exclude=_MACHINE_KEYS, exclude_defaults=True)
        return digest_of(settings, TrainedCorpus.of(self._manifests[training.corpus]).sha256)

    def _train(self, training: Training, seed: int, out: Path, start_from: Path | None = None) -> int:
        """Trains what is not finished, and returns the tokens that it took."""
        if not _is_finished(training, out):
            # Kept as a file, which says what the run was and lets `tsllm train` repeat it.
            preset, corpus = out.with_suffix(".yaml"), self._corpora[training.corpus]
            content = training.preset.model_copy(update={"seed": seed}).model_dump_json(indent=1, exclude_unset=True)
            with file_errors(f"write {preset}"):
                preset.parent.mkdir(parents=True, exist_ok=True)
                preset.write_text(content, encoding="utf-8")
            if self._gpus > 1:
                _train_in_processes(self._gpus, preset, corpus, out, start_from)
            else:
                model.train(preset, corpus, out, start_from=start_from, progress=self._progress)
                gc.collect()  # the next model needs this one's memory
        stages = History.read(locate(out)).stages[-len(training.stages) :]
        if skipped := [stage.name for stage in stages if not stage.steps]:
            raise UserError(f"{training.corpus} has no example for {skipped[0]}, so the tokens would not be equal.")
        return sum(stage.tokens for stage in stages if stage.name != "codec")


def _is_finished(training: Training, out: Path) -> bool:
    if not (out / HISTORY_NAME).exists():
        return False
    last = History.read(locate(out)).stages[-1]
    return last.finished and last.name == list(training.stages)[-1]


def _train_in_processes(count: int, preset: Path, corpus: UPath, out: Path, start_from: Path | None) -> None:
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", f"--nproc-per-node={count}"]
    train = ["-m", "tsllm.cli", "train", str(preset), f"--corpus={corpus}", f"--out={out}"]
    if start_from:
        train.append(f"--from={start_from}")
    # Standard output is kept for the ablation's own table.
    if subprocess.run([*torchrun, *train], stdout=subprocess.DEVNULL, check=False).returncode:
        raise UserError("training failed, for the reason above.")
