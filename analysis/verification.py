"""Recomputes the citations of a finished corpus from its shards alone."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module

from upath import UPath

from tsllm.analysis.citations import UNCHECKED, check_example
from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.shards import read_batches, read_shard
from tsllm.schemas.storage import PathLike, locate

MOST_PROBLEMS = 20  # that are listed for a part. All are counted
_WORTH_PROCESSES = 20_000  # examples


@dataclass
class AnswerReport:
    """The results of checking one part's citations. `problems` describes the first few that disagree."""

    examples: int = 0
    cited_examples: int = 0
    agree: int = 0
    unclear: int = 0  # conditions that the data leaves undecided
    unchecked: int = 0  # marked `forecast`, `advice` or `world`
    disagree: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def citations(self) -> int:
        return self.agree + self.unclear + self.unchecked + self.disagree

    def add(self, other: "AnswerReport") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)
        del self.problems[MOST_PROBLEMS:]


def verify_answers(corpus: PathLike, *, plugins: Sequence[str] = ()) -> dict[str, AnswerReport]:
    """A report for each part. `plugins` are modules that register functions; a corpus cannot name any to import."""
    root = locate(corpus)
    manifest = Manifest.read(root)
    _load(plugins)
    shards = [(part.name, shard) for part in manifest.parts for shard in part.shards]
    arguments = [root / shard.path for _, shard in shards], [shard.sha256 for _, shard in shards]
    if len(shards) > 1 and manifest.counts.examples >= _WORTH_PROCESSES:
        from loky import ProcessPoolExecutor

        with ProcessPoolExecutor(initializer=_start_worker, initargs=(plugins,), env={"OMP_NUM_THREADS": "1"}) as pool:
            results = list(pool.map(_verify_shard, *arguments))
    else:
        results = list(map(_verify_shard, *arguments))
    reports = {part.name: AnswerReport() for part in manifest.parts}
    for (name, _), result in zip(shards, results, strict=True):
        reports[name].add(result)
    return reports


def _start_worker(plugins: Sequence[str]) -> None:
    gc.set_threshold(200_000)  # as the command line does, since rows and measurements seldom form cycles
    _load(plugins)


def _load(plugins: Sequence[str]) -> None:
    for module in plugins:
        try:
            import_module(module)
        except (ImportError, ValueError, TypeError) as error:
            raise UserError(f"Cannot import the plug-in {excerpt(module)}: {error}. Is it on PYTHONPATH?") from error


def _verify_shard(path: UPath, sha256: str) -> AnswerReport:
    examples = 0
    for batch in read_batches(path, sha256=sha256, columns=["meta"]):
        if any("citations" in meta for meta in batch["meta"].to_pylist()):
            return _check_examples(path, sha256)
        examples += len(batch)
    return AnswerReport(examples)  # without reading the series, which are most of a shard


def _check_examples(path: UPath, sha256: str) -> AnswerReport:
    report = AnswerReport()
    for example in read_shard(path, sha256=sha256):
        checks = check_example(example)
        report.examples += 1
        report.cited_examples += bool(checks)
        for entry, result in checks:
            if result.verdict:
                report.agree += 1
            elif result.verdict is None and str(entry["expression"]).strip() in UNCHECKED:
                report.unchecked += 1
            elif result.verdict is None:
                report.unclear += 1
            else:
                report.disagree += 1
                if len(report.problems) < MOST_PROBLEMS:
                    report.problems.append(f"{example.id}: {_quoted(entry)}, but {result.reason}.")
    return report


def _quoted(entry: object) -> str:
    if isinstance(entry, dict):
        return f"{excerpt(entry.get('text'))} cites {str(entry.get('expression'))[:200]!r}"
    return f"{excerpt(entry)} should be a citation"
