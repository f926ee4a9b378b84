"""The steps and the launcher's work that involve teachers."""

import json
from collections.abc import Iterator
from itertools import chain

from tsllm.pipelines.engine.context import Context
from tsllm.pipelines.engine.kits import KitKeys
from tsllm.pipelines.engine.planning import Plan
from tsllm.pipelines.engine.units import WorkGroup
from tsllm.pipelines.engine.writing import chosen_by_unit, counters, writer_for
from tsllm.pipelines.recipe import Recipe
from tsllm.pipelines.tasks import Drop
from tsllm.pipelines.teachers import Draft, Purchase, Teacher, shared_pool, was_unanswered
from tsllm.pipelines.transforms.calls import Output
from tsllm.schemas.example import Example, Split
from tsllm.schemas.manifest import TeacherWork

ASK = "Ask"  # the step whose calls mostly wait


def teachers_of(recipe: Recipe) -> list[Teacher]:
    """Lists the teachers that the recipe's parts use."""
    by_name: dict[str, Teacher] = {}
    for part in recipe.parts:
        for teacher in getattr(part.task, "ensemble", {}).values():
            by_name[teacher.name] = teacher
    return list(by_name.values())


def quotes_key(unit: str) -> str:
    """Returns the cache key of the estimated costs of a unit's requests."""
    return f"{unit}-quotes"


def _prompts_key(unit: str) -> str:
    return f"{unit}-prompts"


def _made(context: Context, group: WorkGroup) -> Iterator[tuple[Split, Example | Drop]]:
    return chain.from_iterable(maker.examples(chosen) for _, maker, chosen, _ in chosen_by_unit(context, group))


def quote(context: Context, groups: list[WorkGroup]) -> Iterator[Output]:
    """Writes a unit's prompts, and notes what they would cost. It calls no teacher."""
    (group,) = groups
    unit, quotes, prompts = group.units[0].key, [], {}
    for _, draft in _made(context, group):
        if isinstance(draft, Draft):
            quotes.append(draft.quote())
            prompts[draft.id] = draft.request.prompt
    context.workspace.put(_prompts_key(unit), json.dumps(prompts).encode())
    context.workspace.put(quotes_key(unit), json.dumps(quotes).encode())
    yield from ()


def ask(context: Context, groups: list[WorkGroup]) -> Iterator[Output]:
    """Writes a unit whose drafts a teacher completes."""
    (group,) = groups
    (unit,), works = group.units, list[tuple[str, TeacherWork]]()
    prompts = json.loads(context.workspace.find(_prompts_key(unit.key)) or b"{}")  # a finished build removes them
    with shared_pool(context.workspace.corpus, context.teacher_workers) as pool, writer_for(context, unit) as writer:

        def drafts() -> Iterator[tuple[Split, Draft]]:
            for split, draft in _made(context, group):
                if isinstance(draft, Draft):
                    draft.prompt = prompts.pop(draft.id, None)
                    yield split, draft
                else:
                    writer.add([(split, draft)])

        for split, outcome in pool.complete(drafts()):
            works += outcome.works()
            writer.add([(split, Drop(outcome.reason) if outcome.example is None else outcome.example)])
        receipt = writer.commit(unit.part, unit.kit.dataset, unit.key, TeacherWork.by_name(works))
    yield from counters(unit.part, receipt)


def _inquiries(context: Context, keys: KitKeys) -> tuple[str, dict[str, Example]]:
    study = context.workspace.get_json(str(keys.study))["study"]
    return study, dict(context.parts[keys.part].task.inquiries(study))


def study_drafts(context: Context, kits: list[KitKeys]) -> list[Draft]:
    """Lists the requests that the studies of these datasets have for a teacher."""
    drafts = (draft for keys in kits if keys.is_taught for draft in _inquiries(context, keys)[1].values())
    return [draft for draft in drafts if isinstance(draft, Draft)]


def add_quotes(context: Context, plan: Plan, purchase: Purchase) -> None:
    """Tells the purchase of every draft of the plan, finished or not."""
    for name, part in plan.parts.items():
        if drafts := study_drafts(context, part.kits):
            purchase.add(name, [draft.quote() for draft in drafts])
        for unit in part.units if context.parts[name].task.needs_teacher else ():
            purchase.add(name, context.workspace.get_json(quotes_key(unit)))


def is_complete(context: Context, keys: KitKeys) -> bool:
    """Whether a study has all the answers that it needs."""
    if not keys.is_taught:
        return True
    data = context.workspace.find(keys.taught)
    return data is not None and not any(
        was_unanswered(TeacherWork(**work)) for work in json.loads(data)["teachers"].values()
    )


def complete_study(context: Context, keys: KitKeys) -> None:
    """Has the part's teachers answer a study's inquiries, here on the launcher and once for all units."""
    (study, inquiries), replies = _inquiries(context, keys), {}
    works: list[tuple[str, TeacherWork]] = []
    with shared_pool(context.workspace.corpus) as pool:
        for subject, outcome in pool.complete(inquiries.items()):
            works += outcome.works()
            if outcome.example is not None:
                replies[subject] = str(outcome.example.messages[-1].parts[0])
    teachers = {name: work.model_dump() for name, work in TeacherWork.by_name(works).items()}
    result = {"conclusion": context.parts[keys.part].task.conclude(study, replies), "teachers": teachers}
    context.workspace.put(keys.taught, json.dumps(result).encode())
