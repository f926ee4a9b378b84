"""A build from end to end: check the recipe, plan, write what is missing, and switch to the new corpus."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Unpack

from upath import UPath

from tsllm.pipelines.engine import teaching
from tsllm.pipelines.engine.context import Context
from tsllm.pipelines.engine.jobs import Jobs, context_of, list_inputs, names_runner
from tsllm.pipelines.engine.planning import PartPlan, Plan
from tsllm.pipelines.engine.shortfalls import is_short, no_examples, shortfall
from tsllm.pipelines.recipe import Part, Recipe, RecipeLike, RecipeOptions, open_recipe
from tsllm.pipelines.remote.logs import beam_logs
from tsllm.pipelines.teachers import Purchase, was_unanswered
from tsllm.pipelines.transforms.folder import Folder
from tsllm.pipelines.transforms.tokens import fetch_tokenizer
from tsllm.schemas import manifest
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.manifest import DatasetShare, Manifest, TeacherWork, installed_version
from tsllm.schemas.storage import PathLike, locate

log = logging.getLogger("tsllm")


def build(
    recipe: RecipeLike,
    out: PathLike,
    *,
    workers: int | None = None,
    beam_options: Sequence[str] = (),
    progress: bool = True,
    replace_answers: bool = False,
    **options: Unpack[RecipeOptions],
) -> Manifest:
    """Builds, resumes or updates the corpus in `out`.

    If this fails, the corpus that was there stays whole. `replace_answers` allows a build that buys new answers in
    place of some that are already paid for. The other `options` choose a slice of the recipe, as in `load_recipe`.
    """
    if workers is not None and workers < 1:
        raise UserError(f"workers should be at least 1, not {workers}.")
    with open_recipe(recipe, **options) as loaded:
        result = _build(loaded, locate(out), workers, beam_options, progress, replace_answers)
    for part in result.parts:
        if is_short(part):
            made = f"{part.counts.examples:,} of the {part.requested:,} examples"
            log.warning("Part %r has only %s that were asked for: %s.", part.name, made, shortfall(part))
        if "train" not in part.splits:
            log.warning("Part %r has no training example: all its data is in other splits.", part.name)
    return result


def _build(
    loaded: Recipe,
    corpus: UPath,
    workers: int | None,
    beam_options: Sequence[str],
    progress: bool,
    replace_answers: bool,
) -> Manifest:
    _check_beam_options(beam_options, loaded, corpus, workers)
    tokenizer = fetch_tokenizer(loaded.tokenizer)
    context = context_of(loaded, corpus, tokenizer)
    files = list_inputs(context)

    with file_errors(f"write to {corpus}"), Folder.claim(corpus, units_run_once=not beam_options) as folder:
        _require_no_part_lost(folder, loaded)
        context = replace(context, workspace=folder.workspace)
        purchase = Purchase(teaching.teachers_of(loaded), corpus, remote=names_runner(beam_options))
        purchase.probe_new()
        with closing(Jobs(loaded, context, workers, beam_options, progress)) as jobs:
            plan = jobs.plan(files, tokenizer)
            missing = _write(jobs, plan, folder, purchase, replace_answers)
        parts = [_describe(context, part, plan.parts[part.name], folder) for part in loaded.parts]
        result = Manifest(
            tsllm_version=installed_version(), tokenizer_sha256=context.tokenizer, recipe=loaded.public, parts=parts
        )
        folder.commit(result)
        folder.tidy(result)
        units = [unit for part in plan.parts.values() for unit in part.units]
        folder.workspace.keep_only("cache", [*plan.cached, *map(teaching.quotes_key, units)])
        folder.workspace.keep_only("plans", [jobs.plan_key])

    log.info("Units of work: %d written, %d already there.", missing, len(units) - missing)
    return result


def _check_beam_options(options: Sequence[str], recipe: Recipe, corpus: UPath, workers: int | None) -> None:
    """Finds what would fail on the runner, before anything is written or submitted."""
    if not options:
        return
    with beam_logs():
        from tsllm.pipelines.remote.options import check_setting, read_setting

        setting = read_setting(options)
        if setting.values["dry_run"]:
            raise UserError("With Beam's --dry_run nothing is built. Call `rehearse_job` for that.")
        check_setting(setting, recipe, corpus, workers)


def _require_no_part_lost(folder: Folder, recipe: Recipe) -> None:
    for part in folder.previous.parts if folder.previous else ():
        holds = f"{folder.workspace.corpus} holds the part {part.name!r}"
        if part.from_pipeline:
            raise UserError(f"{holds}, which your own pipeline wrote and a build would delete. Use another --out.")
        if reason := recipe.skipped.get(part.name):
            raise UserError(
                f"{holds}, which this build leaves out and would delete: {reason} "
                "Use another --out, or build that part too."
            )


def _write(jobs: Jobs, plan: Plan, folder: Folder, purchase: Purchase, replace_answers: bool) -> int:
    """Writes the units that are not finished, and returns their number. What can fail for free does so first."""
    context, cached = jobs.context, jobs.context.workspace.keys("cache")
    finished = folder.finished([key for part in plan.parts.values() for key in part.units])
    finished -= {key for key in finished if any(map(was_unanswered, folder.unit(key).teachers.values()))}
    studies = [keys for part in plan.parts.values() for keys in part.kits if not teaching.is_complete(context, keys)]
    free: list[str] = []  # need no teacher
    quoted: list[str] = []  # need their teacher's prompts written and priced
    after_study: list[str] = []  # wait for a study that a teacher completes
    asked: list[str] = []  # need a teacher's replies
    for name, part in plan.parts.items():
        awaiting_study = {keys.dataset for keys in studies if keys.part == name}
        missing = [key for key, dataset in part.units.items() if key not in finished or dataset in awaiting_study]
        if context.parts[name].task.needs_teacher:
            quoted += [key for key in part.units if teaching.quotes_key(key) not in cached]
            asked += missing
        elif awaiting_study:
            after_study += missing
        else:
            free += missing
    jobs.write("write", plan, {"Write": free, "Quote": quoted})
    teaching.add_quotes(context, plan, purchase)
    purchase.approve(replace=replace_answers)
    for keys in studies:
        teaching.complete_study(context, keys)
    jobs.write("ask", plan, {"Write": after_study, teaching.ASK: asked})
    folder.collect_receipts([*free, *after_study, *asked])
    return len(free) + len(after_study) + len(asked)


def _describe(context: Context, part: Part, plan: PartPlan, folder: Folder) -> manifest.Part:
    about, units = part.source.provenance(), [folder.unit(key) for key in plan.units]
    of_units, examples = Counter[str](), Counter[str]()
    for unit, dataset in zip(units, plan.units.values(), strict=True):
        of_units.update(unit.dropped)
        examples[dataset] += sum(shard.counts.examples for shard in unit.shards)
    dropped = of_units + Counter(plan.dropped)
    if not examples.total():
        raise no_examples(part, dropped, of_units)
    studies = {
        keys.dataset: context.workspace.get_json(keys.taught if keys.is_taught else keys.study)
        for keys in plan.kits
        if keys.study
    }
    works = [(name, TeacherWork(**work)) for one in studies.values() for name, work in one["teachers"].items()]
    prompting = part.task.prompting(part.wordings)
    tasks = sorted({task for unit in units for shard in unit.shards for task in shard.tasks})
    return manifest.Part(
        name=part.name,
        source=part.source_kind,
        task=part.task_kind,
        licence=about.licence,
        citation=about.citation,
        terms=about.terms,
        domain=about.domain,
        notices=part.source.notices(),
        requested=plan.requested,
        removed=plan.removed,
        records=plan.records,
        trained_until=plan.trained_until,
        datasets={
            name: DatasetShare(possible=count, examples=examples[name]) for name, count in plan.possible.items()
        },
        inferred=plan.inferred,
        dropped=dict(sorted(dropped.items())),
        studies={dataset: one["conclusion"] for dataset, one in studies.items()},
        study_teachers=TeacherWork.by_name(works),
        prompting={} if prompting == manifest.Prompting() else dict.fromkeys(tasks, prompting),
        units=units,
    ).model_copy(update=part.source.inherited())
