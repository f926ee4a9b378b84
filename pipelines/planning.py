"""Fixes everything that crosses files and parts, so that writing needs no shuffle. Each step is cached."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tsllm.pipelines import survey
from tsllm.pipelines.fingerprints import fingerprint, source_fingerprint, task_fingerprint
from tsllm.pipelines.quotas import find_threshold
from tsllm.pipelines.recipe import Part, Recipe
from tsllm.pipelines.runner import Job, Runner
from tsllm.pipelines.shots import Pools, merge_pools
from tsllm.pipelines.survey import Reading, stamp_of
from tsllm.pipelines.units import Piece, Share, Work, cut_into_units
from tsllm.pipelines.workspace import Shelf, Workspace
from tsllm.schemas.errors import UserError
from tsllm.sources import Chunk

_TAUGHT_EXAMPLES = 2000  # in a unit: a teacher is slow, and a unit shows no progress until it ends


@dataclass
class PartPlan:
    part: Part
    units: dict[str, Work] = field(default_factory=dict)  # by fingerprint
    records: int = 0
    dropped: Counter[str] = field(default_factory=Counter)


class Planner:
    def __init__(self, recipe: Recipe, workspace: Workspace, runner: Runner) -> None:
        self._recipe, self._workspace, self._runner = recipe, workspace, runner
        self.used: dict[Shelf, set[str]] = {"scans": set(), "counts": set(), "shots": set()}

    def plan(self, inputs: Sequence[list[Chunk]], tokenizer: str) -> list[PartPlan]:
        """`inputs` has the files of each part."""
        parts = self._recipe.parts
        scans = [self._scan_jobs(part, wholes) for part, wholes in zip(parts, inputs, strict=True)]
        self._run_missing("Scanning", "scans", scans)
        readings = [self._settle(part, jobs) for part, jobs in zip(parts, scans, strict=True)]
        _require_one_split_rule(parts, readings)
        counts = [self._count_jobs(part, own) for part, own in zip(parts, readings, strict=True)]
        self._run_missing("Counting", "counts", counts)
        return [self._plan_part(part, jobs, tokenizer) for part, jobs in zip(parts, counts, strict=True)]

    def _run_missing(self, title: str, shelf: Shelf, jobs: Sequence[list[Job]]) -> None:
        by_key = {job.key: job for own in jobs for job in own}
        self.used[shelf] |= by_key.keys()
        cached = self._workspace.keys(shelf)
        self._runner.run(title, shelf, [job for key, job in by_key.items() if key not in cached])

    def _scan_jobs(self, part: Part, wholes: list[Chunk]) -> list[Job]:
        source = source_fingerprint(part)
        readings = [Reading(whole, stamp_of(part.source, whole)) for whole in wholes]
        return [Job(survey.scan, part.name, fingerprint(source, reading), reading) for reading in readings]

    def _settle(self, part: Part, jobs: list[Job]) -> list[Reading]:
        chunks: list[Chunk] = []
        files: dict[str | None, Reading] = {}
        for job, scanned in zip(jobs, self._workspace.get_many("scans", [job.key for job in jobs]), strict=True):
            chunks += [Chunk(**chunk) for chunk in scanned["chunks"]]
            files[job.subject.chunk.file] = replace(job.subject, digest=scanned["digest"])
        return [replace(files[chunk.file], chunk=chunk) for chunk in part.source.settle(chunks)]

    def _count_jobs(self, part: Part, readings: list[Reading]) -> list[Job]:
        both = part.name, source_fingerprint(part), task_fingerprint(part)
        return [Job(survey.count, part.name, fingerprint(both, r.chunk, r.digest), r) for r in readings]

    def _plan_part(self, part: Part, jobs: list[Job], tokenizer: str) -> PartPlan:
        plan, shares, possible = PartPlan(part), [], 0
        keys = [job.key for job in jobs]
        pools: dict[str, Pools] = defaultdict(dict)
        for job, result in zip(jobs, self._workspace.get_many("counts", keys), strict=True):
            plan.records += result["records"]
            plan.dropped.update(result["dropped"])
            possible += result["possible"]
            shares.append(Share(job.subject, result["usual"], result["points"] / max(result["possible"], 1)))
            if result["shots"]:
                dataset = job.subject.chunk.dataset
                pools[dataset] = merge_pools([pools[dataset], result["shots"]])
        shots = {dataset: self._store_shots(pool) for dataset, pool in pools.items()}
        threshold = None
        if part.examples and possible:
            threshold, taken = find_threshold(
                part.examples,
                possible,
                lambda: (found["groups"] for found in self._workspace.get_many("counts", keys)),
            )
            shares = [share._replace(examples=examples) for share, examples in zip(shares, taken, strict=True)]

        wordings = {name: [(w.name, w.source) for w in own] for name, own in part.wordings.items()}
        shared = fingerprint(part.name, source_fingerprint(part), task_fingerprint(part), wordings, tokenizer)
        size = self._recipe.shard_examples
        for pieces in cut_into_units(shares, min(size, _TAUGHT_EXAMPLES) if part.task.needs_teacher else size):
            work = Work(pieces, threshold, tokenizer, shots.get(pieces[0].reading.chunk.dataset))
            plan.units[fingerprint(shared, work.shots, threshold is None, [_content(piece) for piece in pieces])] = (
                work
            )
        if not plan.units:
            raise no_examples(part, plan.records, plan.dropped)
        return plan

    def _store_shots(self, pools: Pools) -> str:
        key = fingerprint(pools)
        self._workspace.put("shots", key, pools)
        self.used["shots"].add(key)
        return key


def _content(piece: Piece) -> tuple[Any, ...]:
    """The counts fix which examples are taken, so a threshold that moves for another file's sake rebuilds nothing."""
    return vars(piece.reading.chunk), piece.reading.digest, piece.examples, piece.index, piece.slices


def _require_one_split_rule(parts: Sequence[Part], readings: Sequence[list[Reading]]) -> None:
    rules: dict[str, tuple[str, str]] = {}
    for part, own in zip(parts, readings, strict=True):
        for chunk in {(r.chunk.dataset, r.chunk.file): r.chunk for r in own}.values():
            origin, rule = part.source.origin(chunk), part.source.split_rule(chunk)
            other, its_rule = rules.setdefault(origin, (part.name, rule))
            if rule != its_rule:
                raise UserError(
                    f"Part {other!r} splits {origin} {its_rule}, but part {part.name!r} splits it {rule}, so one "
                    "would train on the other's test data. Give their sources the same path and options for the split."
                )


def no_examples(part: Part, records: int, dropped: Counter[str]) -> UserError:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in dropped.most_common(4))
    advice = "Raise `max_tokens`" if any("max_tokens" in reason for reason in dropped) else "Change the task's options"
    return UserError(
        f"Part {part.name!r} yields no {part.task_kind} example from its {records:,} records "
        f"({reasons or 'nothing was read'}). {advice}, or check what `tsllm read` makes of the source."
    )
