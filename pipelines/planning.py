"""Fixes everything that crosses files and parts, so that writing needs no shuffle."""

import hashlib
import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tsllm.pipelines import survey
from tsllm.pipelines.comparing import remove_copies
from tsllm.pipelines.fingerprints import fingerprint, source_fingerprint, task_fingerprint
from tsllm.pipelines.leakage.exclusions import Exclusions, let_test_win
from tsllm.pipelines.leakage.lineage import by_origin, public_origin
from tsllm.pipelines.quotas import find_threshold
from tsllm.pipelines.readings import Reading
from tsllm.pipelines.recipe import Part, Recipe
from tsllm.pipelines.runner import Job
from tsllm.pipelines.sampling import PILOT_EXAMPLES, Pilot, run_pilot
from tsllm.pipelines.shots import Pools, merge_pools
from tsllm.pipelines.stages import Stages
from tsllm.pipelines.studies import likely_requests, run_study, taught_key
from tsllm.pipelines.survey import HeldOut, no_examples
from tsllm.pipelines.units import Share, Work, cut_into_units
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Removal
from tsllm.sources import Chunk

_TAUGHT_EXAMPLES = 2000  # in a unit: a teacher is slow, and a unit shows no progress until it ends


@dataclass
class PartPlan:
    part: Part
    counts: list[Job]
    records: int = 0
    possible: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    removed: list[Removal] = field(default_factory=list)
    trained_until: dict[str, float] = field(default_factory=dict)
    usual: list[Share] = field(default_factory=list)
    shots: dict[str, str] = field(default_factory=dict)  # each dataset's key in the workspace
    studies: dict[str, str] = field(default_factory=dict)  # likewise
    taught: dict[str, str] = field(default_factory=dict)  # the same studies, once a teacher has answered
    inquiries: Counter[str] = field(default_factory=Counter)  # what those answers are likely to take
    pilot: Pilot | None = None
    units: dict[str, Work] = field(default_factory=dict)  # by fingerprint

    @property
    def wanted(self) -> int | None:
        """The number of examples that the recipe asks for, if it does."""
        if self.part.tokens and self.pilot and self.pilot.tokens:
            return math.ceil(self.part.tokens * self.pilot.tried / self.pilot.tokens)
        return self.part.examples


class Planner:
    def __init__(self, recipe: Recipe, stages: Stages, tokenizer: bytes) -> None:
        self._recipe, self._stages = recipe, stages
        self.tokenizer = stages.store("tokenizers", hashlib.sha256(tokenizer).hexdigest(), tokenizer)

    def plan(self, inputs: Sequence[list[Chunk]]) -> list[PartPlan]:
        """`inputs` has the files of each of the recipe's `readers`."""
        plans = self.count(self._stages.scan(self._recipe.readers, inputs))
        self.run_pilots([plan for plan in plans if plan.part.tokens])
        for plan in plans:
            plan.units = self._units(plan, plan.wanted, plan.studies | plan.taught)
        return plans

    def count(self, readings: Sequence[list[Reading]]) -> list[PartPlan]:
        """What each part could give, once all that must stay out is gone."""
        parts = self._recipe.parts
        _require_one_split_rule(parts, readings[: len(parts)])
        held = self._mark(readings[len(parts) :])
        plans = [PartPlan(part, _count_jobs(part, own, held)) for part, own in zip(parts, readings, strict=False)]
        self._stages.run("Counting", "counts", [plan.counts for plan in plans])
        self._exclude(plans)
        for plan in plans:
            self._add_up(plan)
            if not plan.possible:
                raise no_examples(plan.part, plan.dropped)
        self._study([plan for plan in plans if plan.part.task.studies])
        return plans

    def _study(self, plans: Sequence[PartPlan]) -> None:
        jobs = [_study_jobs(plan) for plan in plans]
        self._stages.run("Studying", "studies", [list(own.values()) for own in jobs])
        for plan, own in zip(plans, jobs, strict=True):
            plan.studies = {dataset: job.key for dataset, job in own.items()}
            for dataset, result in zip(own, self._stages.results("studies", list(own.values())), strict=True):
                if asked := likely_requests(plan.part, result["study"]):
                    plan.taught[dataset] = self._stages.keep("studies", taught_key(plan.studies[dataset]))
                    plan.inquiries.update(asked)

    def _mark(self, readings: Sequence[list[Reading]]) -> tuple[str | None, dict[str, str]]:
        """The key of the list of the held-out data's marks, and its datasets by their origin."""
        jobs = [
            Job(survey.mark_held_out, part.name, fingerprint(source, reading.content), reading)
            for part, own in zip(self._recipe.holdout, readings, strict=True)
            for source in [source_fingerprint(part)]
            for reading in own
        ]
        self._stages.run("Indexing", "marks", [jobs])
        origins = by_origin(job.subject.chunk.dataset for job in jobs)
        keys = [job.key for job in jobs]
        return self._stages.store("marks", fingerprint(keys), json.dumps(keys).encode()) if keys else None, origins

    def _exclude(self, plans: Sequence[PartPlan]) -> None:
        """Chunks that lose something are counted again."""
        exclusions = [
            Exclusions(
                plan.part.name,
                (result["ledger"] for result in self._stages.results("counts", plan.counts)),
                partial(self._ledger, plan.counts),
            )
            for plan in plans
        ]
        let_test_win(exclusions)
        for plan, own in zip(plans, exclusions, strict=True):
            if not plan.part.keep_duplicates:
                own.remove_duplicates()
        readings = [[job.subject[0] for job in plan.counts] for plan in plans]
        remove_copies([plan.part for plan in plans], readings, exclusions, self._stages)
        for plan, own, whole in zip(plans, exclusions, readings, strict=True):
            plan.dropped, plan.removed = own.report()
            plan.counts = list(plan.counts)  # the first counts still give the names
            counter = _counter(plan.part)
            for chunk, reading in enumerate(own.apply(whole)):
                if reading is not whole[chunk]:
                    key = fingerprint(counter, reading.content)
                    plan.counts[chunk] = Job(survey.count, plan.part.name, key, (reading, None))
        self._stages.run("Removing", "counts", [plan.counts for plan in plans])

    def _ledger(self, counts: Sequence[Job], chunk: int) -> Any:
        return next(self._stages.results("counts", [counts[chunk]]))["ledger"]

    def _add_up(self, plan: PartPlan) -> None:
        pools: dict[str, Pools] = defaultdict(dict)
        for job, result in zip(plan.counts, self._stages.results("counts", plan.counts), strict=True):
            reading = job.subject[0]
            dataset = reading.chunk.dataset
            plan.records += result["records"]
            plan.possible += result["possible"]
            plan.dropped.update(result["dropped"])
            plan.usual.append(Share(reading, result["usual"], result["points"] / max(result["possible"], 1)))
            if (until := result["trained_until"]) is not None:
                plan.trained_until[dataset] = max(until, plan.trained_until.get(dataset, until))
            if result["shots"]:
                pools[dataset] = merge_pools([pools[dataset], result["shots"]])
        for dataset, pool in pools.items():
            plan.shots[dataset] = self._stages.store("shots", fingerprint(pool), json.dumps(pool).encode())

    def run_pilots(self, plans: Sequence[PartPlan]) -> None:
        jobs = [
            [Job(run_pilot, plan.part.name, key, work) for key, work in units.items()]
            for plan in plans
            for units in [self._units(plan, PILOT_EXAMPLES, plan.studies)]
        ]
        self._stages.run("Sampling", "pilots", jobs)
        for plan, own in zip(plans, jobs, strict=True):
            plan.pilot = Pilot.sum(Pilot(*result) for result in self._stages.results("pilots", own))

    def _units(self, plan: PartPlan, examples: int | None, studies: Mapping[str, str]) -> dict[str, Work]:
        part, shares, threshold = plan.part, plan.usual, None
        if examples:
            threshold, taken = find_threshold(
                examples, plan.possible, lambda: (r["groups"] for r in self._stages.results("counts", plan.counts))
            )
            shares = [share._replace(examples=counts) for share, counts in zip(shares, taken, strict=True)]
        shared = fingerprint(_counter(part), _wordings(part), self.tokenizer, threshold is None)
        size = min(self._recipe.shard_examples, _TAUGHT_EXAMPLES if part.task.needs_teacher else 2**62)
        units = {}
        for pieces in cut_into_units(shares, size):
            dataset = pieces[0].reading.chunk.dataset
            work = Work(pieces, threshold, self.tokenizer, plan.shots.get(dataset), studies.get(dataset))
            # The counts fix which examples are taken, so a threshold that moves for another file rebuilds nothing.
            content = [(piece.reading.content, piece.examples, piece.index, piece.slices) for piece in pieces]
            units[fingerprint(shared, work.shots, work.study, content)] = work
        return units


def _counter(part: Part) -> str:
    return fingerprint(part.name, source_fingerprint(part), task_fingerprint(part))


def _wordings(part: Part) -> dict[str, list[tuple[str, str]]]:
    return {name: [(wording.name, wording.source) for wording in own] for name, own in part.wordings.items()}


def _study_jobs(plan: PartPlan) -> dict[str, Job]:
    """By dataset. They read only what the exclusions have left."""
    readings = defaultdict(list)
    for share in plan.usual:
        readings[share.reading.chunk.dataset].append(share.reading)
    shared = fingerprint(_counter(plan.part), _wordings(plan.part))
    return {
        dataset: Job(run_study, plan.part.name, fingerprint(shared, [reading.content for reading in own]), own)
        for dataset, own in readings.items()
    }


def _count_jobs(part: Part, readings: list[Reading], held: tuple[str | None, Mapping[str, str]]) -> list[Job]:
    counter, (marks, origins) = _counter(part), held
    jobs = []
    for reading in readings:
        origin = origins and origins.get(public_origin(part.source_kind, reading.chunk.dataset) or "")
        against = HeldOut(marks, origin or None)
        jobs.append(Job(survey.count, part.name, fingerprint(counter, reading.content, against), (reading, against)))
    return jobs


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
