"""Scores the models of an ablation, and keeps each result beside its model."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from upath import UPath

from tsllm.evaluation.ablation.plan import digest_of
from tsllm.evaluation.ablation.settings import ScoreSettings
from tsllm.evaluation.benchmarks import BENCHMARKS, benchmark_class
from tsllm.evaluation.running import evaluate
from tsllm.evaluation.scores import Overlap
from tsllm.pipelines.engine.fingerprints import package_fingerprint
from tsllm.schemas.checkpoint import TrainedCorpus
from tsllm.schemas.errors import UserError, file_errors, listing, located, suggest
from tsllm.schemas.manifest import MANIFEST_NAME, Manifest
from tsllm.schemas.shards import read_shard
from tsllm.schemas.storage import list_files, locate

CODEC = "codec"  # a benchmark of ablations only
_CODEC_EXAMPLES = 2000
_RESULT_NAME = "result.json"


class Stored(BaseModel):
    """The fields of a `result.json` that an ablation reads."""

    metrics: dict[str, float]
    overlap: Overlap | None = None


class Scorer:
    """Scores models for one entry of the file's `scores`. Creating it checks the options, metrics and data."""

    def __init__(self, settings: ScoreSettings, corpora: Mapping[str, UPath]) -> None:
        self.settings = settings
        self._data = corpora[settings.corpus] if settings.corpus else locate(str(settings.data))
        with located(f"score {settings.name!r}"):
            self._options = checked_options(settings)
            if settings.benchmark != CODEC:
                benchmark = benchmark_class(settings.benchmark).of(settings.benchmark, str(self._data), self._options)
                if next(benchmark.cases(), None) is None:
                    raise UserError(f"{self._data} holds no case.")
        decisive = settings.model_dump(include={"benchmark", "limit", "blind"})
        self._key = digest_of(decisive, self._options, _identity(self._data), package_fingerprint("evaluation"))

    def score(self, model: Path, progress: bool) -> Stored:
        """The model is scored only if it has no result for these settings, this data and this code."""
        settings = self.settings
        folder = model / "scores" / f"{settings.benchmark.replace(':', '-')}-{self._key}"
        with located(f"score {settings.name!r}"):
            if (stored := _read(folder / _RESULT_NAME)) is None:
                stored = self._measure(model, folder, progress)
            if lacking := [name for name in settings.metrics if name not in stored.metrics]:
                raise UserError(f"its cases give no {lacking[0]!r}, only: {listing(stored.metrics, 12)}.")
        return stored

    def _measure(self, model: Path, folder: Path, progress: bool) -> Stored:
        settings = self.settings
        if settings.benchmark != CODEC:
            options: dict[str, Any] = self._options | {"limit": settings.limit, "blind": settings.blind}
            result = evaluate(settings.benchmark, self._data, model, out=folder, progress=progress, **options)
            return Stored(metrics=result.metrics, overlap=result.overlap)
        error = reconstruction_error(model / "stages" / CODEC, self._data, settings.limit or _CODEC_EXAMPLES)
        stored = Stored(metrics={"mse": error})
        with file_errors(f"write to {folder}"):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / _RESULT_NAME).write_text(stored.model_dump_json(), encoding="utf-8")
        return stored


def checked_options(settings: ScoreSettings) -> dict[str, Any]:
    """The benchmark's options. An ablation chooses between designs, so the split is validation unless it is given."""
    name, options = settings.benchmark, settings.options
    if name == CODEC:
        if options or settings.blind or not settings.corpus or settings.metrics != ("mse",):
            raise UserError("`codec` takes a `corpus`, has the one metric `mse`, and has no options.")
        return {}
    if name not in BENCHMARKS and ":" not in name:
        raise UserError(f"there is no benchmark {name!r}. {suggest(name, [*BENCHMARKS, CODEC])}")
    kind = benchmark_class(name)
    if unknown := [metric for metric in settings.metrics if metric not in kind.metrics]:
        raise UserError(f"{name} has no metric {unknown[0]!r}. {suggest(unknown[0], kind.metrics)}")
    if settings.blind and not kind.asks_questions:
        raise UserError(f"`blind` swaps series between questions, and {name} asks none.")
    options = ({"split": "validation"} if "split" in kind.model_fields else {}) | options
    kind.of(name, "", options)
    return options


def reconstruction_error(model: Path, corpus: UPath, examples: int) -> float:
    """The codec's mean squared error for each step, on scaled validation series that all parts give equally."""
    import torch

    from tsllm.model import TsLLM
    from tsllm.model.patches import Placed, to_patches

    parts = [[shard for shard in part.shards if shard.split == "validation"] for part in Manifest.read(corpus).parts]
    firsts = [shards[0] for shards in parts if shards]
    rows = (row for shard in firsts for row in islice(read_shard(corpus / shard.path), -(-examples // len(firsts))))
    placed = [Placed(one.values, len(one.values), None) for row in rows for one in row.series]
    if not placed:
        raise UserError(f"{corpus} has no series in its validation split.")
    loaded = TsLLM.from_pretrained(model, device="cpu")
    patches = torch.from_numpy(to_patches(placed, loaded.config.codec.patch).values)
    with torch.no_grad():
        return float((loaded.codec.decode(loaded.codec.encode(patches)) - patches).square().nanmean())


def _identity(data: UPath) -> object:
    """Changes when the data does. A corpus has its checksums; other files go by their size and time."""
    if (data / MANIFEST_NAME).exists():
        with suppress(UserError):  # a dataset may have a file of that name too
            return TrainedCorpus.of(Manifest.read(data)).sha256
    with file_errors(f"read {data}"):
        stats = {name: (data / name).stat() for name in list_files(data)} if data.is_dir() else {"": data.stat()}
    return {name: (stat.st_size, stat.st_mtime) for name, stat in stats.items()}


def _read(path: Path) -> Stored | None:
    """None if there is no result, or only one that a crash cut short."""
    with file_errors(f"read {path}"), suppress(FileNotFoundError, ValidationError):
        return Stored.model_validate_json(path.read_bytes())
    return None
