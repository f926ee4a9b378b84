"""A build from end to end: check the recipe, plan, write what is missing, and switch to the new corpus."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from upath import UPath

from tsllm.pipelines.folder import Folder
from tsllm.pipelines.planning import PartPlan, Planner
from tsllm.pipelines.recipe import Part, load_recipe
from tsllm.pipelines.runner import Job, Runner, check_beam_options
from tsllm.pipelines.stages import Stages
from tsllm.pipelines.studies import teach
from tsllm.pipelines.survey import no_examples
from tsllm.pipelines.tokens import fetch_tokenizer
from tsllm.pipelines.writing import write_unit
from tsllm.schemas import manifest
from tsllm.schemas.errors import UserError, file_errors, located
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import PathLike, locate
from tsllm.sources import Chunk, FileSource

log = logging.getLogger("tsllm")


def build(
    recipe: PathLike | Mapping[str, Any],
    out: PathLike,
    *,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    progress: bool = True,
) -> Manifest:
    """Build the corpus in `out`, or bring it up to date. If this fails, the corpus that was there stays whole."""
    if workers is not None and workers < 1:
        raise UserError(f"workers should be at least 1, not {workers}.")
    loaded, corpus = load_recipe(recipe), locate(out)
    check_beam_options(beam_options, loaded, corpus, workers)
    inputs = [_inputs(part, corpus) for part in loaded.readers]
    tokenizer = fetch_tokenizer(loaded.tokenizer)

    with file_errors(f"write to {corpus}"), Folder.claim(corpus, units_run_once=not beam_options) as folder:
        workspace = folder.workspace
        with closing(Runner(loaded.readers, workspace, workers, beam_options, progress)) as runner:
            stages = Stages(workspace, runner)
            planner = Planner(loaded, stages, tokenizer)
            plans = planner.plan(inputs)
            jobs = [Job(write_unit, plan.part.name, key, work) for plan in plans for key, work in plan.units.items()]
            finished = folder.finished([job.key for job in jobs])
            missing = [job for job in jobs if job.key not in finished]
            # Whatever can fail for free does so before anything is paid for.
            paid = {part.name for part in loaded.parts if part.task.needs_teacher}
            taught = {plan.part.name: plan for plan in plans if plan.taught}
            runner.run("Writing", "units", [job for job in missing if job.part not in paid | taught.keys()])
            for plan in taught.values():
                teach(plan.part, workspace, [plan.studies[dataset] for dataset in plan.taught])
            runner.run("Wording", "units", [job for job in missing if job.part in taught])
            runner.run("Asking", "units", [job for job in missing if job.part in paid])
        folder.collect_receipts([job.key for job in missing])
        result = Manifest(
            tsllm_version=_version(),
            tokenizer_sha256=planner.tokenizer,
            recipe=loaded.public,
            parts=[_describe(plan, folder) for plan in plans],
        )
        folder.commit(result)
        stages.prune()

    log.info("Units of work: %d written, %d already there.", len(missing), len(finished))
    for part in result.parts:
        if part.requested and part.counts.examples < part.requested:
            made = f"{part.counts.examples:,} of the {part.requested:,} examples"
            log.warning("Part %r has only %s that were asked for: %s.", part.name, made, _shortfall(part))
        if "train" not in part.splits:
            log.warning("Part %r has no training example: all its data is in other splits.", part.name)
    return result


def _shortfall(part: manifest.Part) -> str:
    dropped = sum((Counter(unit.dropped) for unit in part.units), Counter[str]())
    if 2 * dropped.total() < (part.requested or 0) - part.counts.examples:
        return "its source gives no more, and examples are never repeated"
    return f"it dropped {dropped.total():,}, most often as {dropped.most_common(1)[0][0]!r}"


def _inputs(part: Part, corpus: UPath) -> list[Chunk]:
    with located(f"Part {part.name!r}"):
        if isinstance(part.source, FileSource) and f"{corpus}/".startswith(f"{part.source.location}/"):
            raise UserError(f"the output folder lies inside its source, {part.source.path}. Give another `--out`.")
        return part.source.inputs()


def _describe(plan: PartPlan, folder: Folder) -> manifest.Part:
    part, about = plan.part, plan.part.source.provenance()
    units = [folder.unit(key) for key in plan.units]
    dropped = Counter(plan.dropped)
    for unit in units:
        dropped.update(unit.dropped)
    if not any(unit.shards for unit in units):
        raise no_examples(part, dropped)
    studies = {name: folder.workspace.get("studies", key) for name, key in (plan.studies | plan.taught).items()}
    works = [
        (name, manifest.TeacherWork(**work)) for one in studies.values() for name, work in one["teachers"].items()
    ]
    return manifest.Part(
        name=part.name,
        source=part.source_kind,
        task=part.task_kind,
        licence=about.licence,
        citation=about.citation,
        terms=about.terms,
        domain=about.domain,
        notices=part.source.notices(),
        requested=plan.wanted,
        removed=plan.removed,
        records=plan.records,
        trained_until=plan.trained_until,
        dropped=dict(sorted(dropped.items())),
        studies={dataset: one["conclusion"] for dataset, one in studies.items()},
        study_teachers=manifest.TeacherWork.by_name(works),
        units=units,
    )


def _version() -> str:
    try:
        return version("tsllm")
    except PackageNotFoundError:
        return "unknown"  # a checkout on PYTHONPATH
