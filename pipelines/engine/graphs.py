"""The Beam graphs of a build, which are the same on every runner. No series is ever shuffled."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from tsllm.pipelines.engine import comparing, kits, planning, quotas, scanning, teaching, writing
from tsllm.pipelines.engine.context import Context
from tsllm.pipelines.transforms.step import Executor, Step

Steps = Callable[..., Sequence[Any]]

_WRITERS = {"Write": writing.write, "Quote": teaching.quote, teaching.ASK: teaching.ask}
_LOCAL = ["--direct_running_mode=in_memory", "--no_pipeline_type_check"]


class _CachedOptions(PipelineOptions):  # type: ignore[misc]
    """Beam asks for a view at every transform, and would build an argument parser for each."""

    view_as = lru_cache(maxsize=32)(PipelineOptions.view_as)
    get_all_options = lru_cache(maxsize=32)(PipelineOptions.get_all_options)

    def __deepcopy__(self, memo: object) -> "_CachedOptions":
        return self  # a pipeline copies its options, and a copy would have no views


_local_options = lru_cache(_CachedOptions)


def local_pipeline(options: Sequence[str]) -> beam.Pipeline:
    """Returns an empty pipeline for Beam's in-memory runner."""
    # Named, because Beam's default runner tries to download a program and differs between machines.
    return beam.Pipeline("FnApiRunner", _local_options((*_LOCAL, *options)))


def _steps(executor: Executor) -> Steps:
    def step(title: str, function: Callable[..., Any], inputs: Sequence[Any], outputs: str, **options: Any) -> Any:
        return tuple(inputs) | Step(title, function, executor, outputs.split(), **options)

    return step


def plan_graph(pipeline: beam.Pipeline, executor: Executor, context: Context) -> None:
    """Adds the steps that lead from the input files to a stored plan, without those that no part needs."""
    step, parts = _steps(executor), context.parts.values()
    files = step("List files", scanning.list_files, [pipeline | beam.Impulse()], "files", grouped=False)
    scans = step("Scan", scanning.scan, files, "scans")
    chunks, held, *known = step("Settle", scanning.settle, scans, "chunks held used")
    marks = []
    if any(own.is_held_out for own in context.inputs):
        *marks, used = step("Index hold-out", comparing.mark_held_out, [held], "marks used")
        known.append(used)
    counted = _compare_and_count(step, context, chunks, marks)

    own_kits: Sequence[Any] = []
    if any(map(kits.needs_kit, parts)):
        requests = step("List datasets", kits.request_kits, counted, "requests")
        own_kits = step("Study", kits.prepare_kit, requests, "kits")
    if any(planning.needs_trial(context, part) for part in parts):
        requests = step("Assign trials", planning.assign_trial_quotas, counted, "requests")
        tallies = step("Tally trials", quotas.tally, requests, "tallies")
        groups = step("Plan trials", planning.plan_trials, [*counted, *own_kits, *tallies], "groups")
        counted = [*counted, *step("Try examples", writing.try_examples, groups, "trials")]
    if any(map(quotas.is_sampled, parts)) and not context.most_chunks:
        requests = step("Assign quotas", planning.assign_quotas, counted, "requests")
        known += step("Tally", quotas.tally, requests, "tallies")
    step("Store plan", planning.store_plan, [*counted, *own_kits, *known], "")


def _compare_and_count(step: Steps, context: Context, chunks: Any, marks: Sequence[Any]) -> Sequence[Any]:
    signed, sizes = step("Sign", comparing.sign, [chunks], "signed sizes", sides=marks)
    total = step("Add sizes", comparing.add_sizes, [sizes], "total")
    keys, held = step("Scatter keys", comparing.scatter_keys, [signed], "keys removals", sides=total, grouped=False)
    removals, bloom = step("Join keys", comparing.join_keys, [keys], "removals filter", sides=total)
    chunks, hits = step(
        "Match and count", comparing.match, [signed, held, removals], "chunks hits", sides=[bloom, *total]
    )
    leaks = step("Join shingles", comparing.join_hits, [hits], "leaks")
    ends: Sequence[Any] = []
    if any(part.source.holds_examples for part in context.parts.values()):
        ends = step("End stored series", comparing.end_stored_series, [chunks, *leaks], "ends")
    return step("Remove copies", comparing.apply_leaks, [chunks, *leaks], "counted", sides=ends)


def write_graph(pipeline: beam.Pipeline, executor: Executor, titles: Collection[str]) -> None:
    """Adds the steps that write a stored plan's units. `titles` names the steps that have units to write."""
    step, start = _steps(executor), [pipeline | beam.Impulse()]
    for title, groups in zip(
        titles, step("Skip finished", writing.list_work, start, " ".join(titles), grouped=False), strict=True
    ):
        step(title, _WRITERS[title], [groups], "")
