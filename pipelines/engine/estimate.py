"""A dry run: what a build would read and write, and what it would cost."""

import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any, Unpack

from tsllm.pipelines.engine import teaching
from tsllm.pipelines.engine.context import Context
from tsllm.pipelines.engine.jobs import Jobs, context_of, list_inputs
from tsllm.pipelines.engine.planning import PartPlan
from tsllm.pipelines.engine.quotas import quotas_of
from tsllm.pipelines.recipe import Part, Recipe, RecipeLike, RecipeOptions, open_recipe
from tsllm.pipelines.recipes.availability import missing_input
from tsllm.pipelines.teachers import Purchase
from tsllm.pipelines.transforms.tokens import fetch_tokenizer
from tsllm.schemas.storage import PathLike, locate

_COUNTED_CHUNKS = 32  # of a source; the rest is taken to be like them
_FIGURES = ("examples", "tokens", "bytes", "requests", "teacher_tokens", "cost")


def estimate(
    recipe: RecipeLike,
    *,
    out: PathLike | None = None,
    workers: int | None = None,
    progress: bool = True,
    **options: Unpack[RecipeOptions],
) -> dict[str, Any]:
    """Estimates a build's size and cost, as `--dry-run` does.

    In the result, `missing` says why a part or a hold-out cannot be read, and `parts` and `total` have figures for the
    others. A `cost` is None where a teacher has no price. Disk use is overestimated, because overlapping windows
    compress better than a sample of them.

    Every input is scanned on this machine, and about 32 chunks of each are counted and scaled up. No teacher is
    called. With `out`, a recipe with teachers is planned in full, and the replies that this corpus has already paid
    for are counted as `cached`.
    """
    with open_recipe(recipe, **options) as loaded:
        missing = {part.name: why for part in loaded.readers if (why := missing_input(part.source_kind, part.source))}
        parts = [part for part in loaded.parts if part.name not in missing]
        holdout = [held for held in loaded.holdout if held.name not in missing]
        present = replace(loaded, parts=parts, holdout=holdout)
        teachers = teaching.teachers_of(present)
        purchase = Purchase(teachers, locate(out)) if out and teachers else None
        figures = _figures(present, purchase, workers, progress) if parts else {}
    total: dict[str, Any] = dict.fromkeys(_FIGURES, 0)
    for name in {name for own in figures.values() for name in own} - {"datasets"}:
        values = [own.get(name, 0) for own in figures.values()]
        total[name] = None if None in values else round(sum(values), 4)
    if purchase:  # the answers of a renamed part are replaced too, and belong to none of these parts
        total |= purchase.figures()
    return {"missing": missing, "parts": figures, "total": total}


def _figures(
    recipe: Recipe, purchase: Purchase | None, workers: int | None, progress: bool
) -> dict[str, dict[str, Any]]:
    tokenizer = fetch_tokenizer(recipe.tokenizer)
    with tempfile.TemporaryDirectory() as folder:
        context = context_of(recipe, locate(folder), tokenizer)
        context = replace(context, is_estimate=True, most_chunks=None if purchase else _COUNTED_CHUNKS)
        with closing(Jobs(recipe, context, workers, (), progress)) as jobs:
            plan = jobs.plan(list_inputs(context), tokenizer)
            figures = {part.name: _scaled(context, part, plan.parts[part.name]) for part in recipe.parts}
            if purchase:
                asked = [
                    key for part in recipe.parts if part.task.needs_teacher for key in plan.parts[part.name].units
                ]
                jobs.write("quote", plan, {"Quote": asked})
                teaching.add_quotes(context, plan, purchase)
                for name in (name for name, own in figures.items() if own["requests"]):
                    figures[name] |= purchase.figures(name)
    return figures


def _scaled(context: Context, part: Part, plan: PartPlan) -> dict[str, Any]:
    """The trial's figures, for as many examples as the part would try."""
    quotas = quotas_of(part, plan.possible, plan.usual, plan.requested)
    tried = {name: plan.usual[name] if quota is None else quota for name, quota in quotas.items()}
    trial, scale = Counter(plan.trial), sum(tried.values()) / max(plan.trial.get("tried", 0), 1)
    figures: dict[str, Any] = {name: trial[name] * scale for name in _FIGURES}
    for draft in teaching.study_drafts(context, plan.kits):
        for name, figure in draft.estimate().items():
            figures[name] += figure
    is_priced = all(teacher.price for teacher in getattr(part.task, "ensemble", {}).values())
    kept = trial["examples"] / max(trial["tried"], 1)
    return {name: round(figure) for name, figure in figures.items()} | {
        "cost": round(figures["cost"], 4) if is_priced or not figures["requests"] else None,
        "datasets": {name: round(count * kept) for name, count in tried.items()},
    }
