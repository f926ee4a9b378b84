"""The steps that see the counts of all chunks: they share out quotas, cut units of work, and store the plan."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from tsllm.pipelines.engine.comparing import remember_comparison
from tsllm.pipelines.engine.context import Context, PlannedChunk, of_type
from tsllm.pipelines.engine.kits import KitKeys, by_dataset
from tsllm.pipelines.engine.quotas import (
    PriorityCounts,
    Quotas,
    Taken,
    apportion,
    quotas_of,
    request_tallies,
    take,
    total_of,
)
from tsllm.pipelines.engine.removals import listed_removals
from tsllm.pipelines.engine.scanning import Used
from tsllm.pipelines.engine.shortfalls import no_examples
from tsllm.pipelines.engine.units import WorkGroup, work_groups
from tsllm.pipelines.engine.writing import Trial
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.transforms.calls import COUNTER, Output
from tsllm.schemas.manifest import Removal

TRIAL_EXAMPLES = 1024


class PartPlan(BaseModel):
    """What the launcher needs to know of a part."""

    requested: int | None
    records: int
    dropped: dict[str, int]
    removed: list[Removal]
    trained_until: dict[str, float]
    inferred: dict[str, dict[str, Any]]
    possible: dict[str, int]  # by dataset; in an estimate, scaled up to all chunks
    usual: dict[str, int]
    trial: dict[str, float]
    kits: list[KitKeys]
    units: dict[str, str] = {}  # the dataset of each, by its key


class Plan(BaseModel):
    """The result of the first job. Its size goes with the number of units, and not with that of series."""

    parts: dict[str, PartPlan]
    groups: str  # the key of the work groups, which only workers read
    cached: list[str]  # all that the plan uses


class _PartCounts:
    """One part's view of a step's values."""

    def __init__(self, part: Part, values: Sequence[Any]) -> None:
        self.part, self.datasets = part, by_dataset(of_type(values, PlannedChunk), part.name)
        self.chunks = [chunk for own in self.datasets.values() for chunk in own]
        self.possible = {name: total_of(part, own, "possible") for name, own in self.datasets.items()}
        self.usual = {name: total_of(part, own, "usual") for name, own in self.datasets.items()}
        self._tallies = {one.chunk: one for one in of_type(values, PriorityCounts) if one.part == part.name}
        trials = [one.figures for one in of_type(values, Trial) if one.part == part.name]
        self.trial = {name: math.fsum(one[name] for one in trials) for name in set().union(*trials)}
        if not sum(self.possible.values()):
            raise no_examples(part, self.dropped())

    def dropped(self) -> Counter[str]:
        dropped: Counter[str] = Counter()
        for chunk in self.chunks:
            dropped.update(chunk.removed)
            dropped.update(chunk.stats[self.part.name].dropped)
        return dropped

    @property
    def wanted(self) -> int | None:
        """The number of examples that the recipe asks for, if it does."""
        if self.part.tokens and self.trial.get("tokens"):
            return math.ceil(self.part.tokens * self.trial["tried"] / self.trial["tokens"])
        return TRIAL_EXAMPLES if self.part.tokens else self.part.examples

    def quotas(self, is_trial: bool) -> Quotas:
        if not is_trial:
            return quotas_of(self.part, self.possible, self.usual, self.wanted)
        if self.part.examples or self.part.tokens:
            return quotas_of(self.part, self.possible, self.usual, TRIAL_EXAMPLES)
        return dict(apportion(TRIAL_EXAMPLES, self.usual, self.possible))

    def taken(self, is_trial: bool) -> dict[str, Taken]:
        quotas = self.quotas(is_trial).items()
        return {name: take(self.part, self.datasets[name], quota, self._tallies) for name, quota in quotas}


def needs_trial(context: Context, part: Part) -> bool:
    """Returns whether the size of a part's examples has to be measured by making some."""
    return bool(context.is_estimate or part.tokens)


def _parts(context: Context, values: Sequence[Any], is_trial: bool) -> list[_PartCounts]:
    return [_PartCounts(part, values) for part in context.parts.values() if not is_trial or needs_trial(context, part)]


def assign_trial_quotas(context: Context, values: list[Any]) -> Iterator[Output]:
    """Shares the trial examples of each part among its datasets."""
    return assign_quotas(context, values, is_trial=True)


def assign_quotas(context: Context, values: list[Any], is_trial: bool = False) -> Iterator[Output]:
    """Shares each part's size among its datasets, and asks the chunks for their priorities near the threshold."""
    for counts in _parts(context, values, is_trial):
        yield from request_tallies(counts.part, counts.datasets, counts.quotas(is_trial))


def _groups(
    context: Context, values: Sequence[Any], parts: Sequence[_PartCounts], is_trial: bool
) -> Iterator[WorkGroup]:
    taken = {counts.part.name: counts.taken(is_trial) for counts in parts}
    kits = {(keys.part, keys.dataset): keys for keys in of_type(values, KitKeys)}
    chunks = sorted(of_type(values, PlannedChunk), key=lambda chunk: chunk.number)
    for _, own in groupby(chunks, lambda chunk: chunk.input):
        yield from work_groups(context, list(own), taken, kits)


def plan_trials(context: Context, values: list[Any]) -> Iterator[Output]:
    """Emits the work groups that make trial examples."""
    for number, group in enumerate(_groups(context, values, _parts(context, values, True), True)):
        yield "groups", number, group


def store_plan(context: Context, values: list[Any]) -> Iterator[Output]:
    """Cuts the sampled examples into work units, and stores the plan in the workspace."""
    chunks, kits = of_type(values, PlannedChunk), sorted(of_type(values, KitKeys))
    parts, removed = _parts(context, values, False), listed_removals(context, chunks)
    plans = {counts.part.name: _part_plan(counts, kits, removed[counts.chunks[0].input]) for counts in parts}
    groups = [] if context.most_chunks else list(_groups(context, values, parts, False))
    for unit in (unit for group in groups for unit in group.units):
        plans[unit.part].units[unit.key] = unit.kit.dataset
    stored = context.store([group.to_json() for group in groups])
    cached = [
        stored,
        remember_comparison(context, chunks),
        *(key for used in of_type(values, Used) for key in used.keys),
    ]
    cached += [key for keys in kits for key in (keys.shots, keys.study, keys.is_taught and keys.taught) if key]
    for chunk in chunks:
        own = (key for stats in chunk.stats.values() for key in (stats.key, stats.shots))
        cached += filter(None, [chunk.signature, chunk.removals, *own])
    plan = Plan(parts=plans, groups=stored, cached=sorted(set(cached)))
    context.workspace.put(context.requested()["plan"], json.dumps(plan.model_dump()).encode(), "plans")
    for name, part in plans.items():
        yield from ((COUNTER, count, f"{name}: dropped: {reason}") for reason, count in part.dropped.items())


def _part_plan(counts: _PartCounts, kits: Sequence[KitKeys], removed: list[Removal]) -> PartPlan:
    part, moments = counts.part, defaultdict(list)
    inferred: dict[str, dict[str, Any]] = {}
    for chunk in counts.chunks:
        if (until := chunk.stats[part.name].trained_until) is not None:
            moments[chunk.chunk.dataset].append(until)
        if found := part.source.inferred(chunk.chunk):
            inferred.setdefault(chunk.chunk.file or chunk.chunk.dataset, found)
    weights = {name: own[0].weight for name, own in counts.datasets.items()}
    return PartPlan(
        requested=counts.wanted,
        records=total_of(part, counts.chunks, "records"),
        dropped=counts.dropped(),
        removed=removed,
        trained_until={dataset: max(own) for dataset, own in moments.items()},
        inferred=inferred,
        possible={name: round(count * weights[name]) for name, count in counts.possible.items()},
        usual={name: round(count * weights[name]) for name, count in counts.usual.items()},
        trial=counts.trial,
        kits=[keys for keys in kits if keys.part == part.name],
    )
