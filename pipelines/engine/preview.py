"""A few examples of each part, without a build."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np

from tsllm.pipelines.engine.kits import studied
from tsllm.pipelines.engine.shortfalls import no_examples
from tsllm.pipelines.leakage.exclusions import Exclusions
from tsllm.pipelines.recipe import Part, RecipeLike, RecipeOptions, open_recipe
from tsllm.pipelines.tasks import Drop, Kit
from tsllm.pipelines.tasks.counting import CandidateCounter, sampler_of
from tsllm.pipelines.tasks.making import ExampleMaker, chosen_in, salt_of, training_parts
from tsllm.pipelines.tasks.sampling import ALL
from tsllm.pipelines.tasks.shots import merge_pools, unpack_pools
from tsllm.pipelines.teachers import Draft, TeacherPool, UserCachePool, replies_of
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.example import Example, Split
from tsllm.schemas.storage import PathLike, locate, user_cache
from tsllm.sources import Chunk
from tsllm.sources.batches import numbered

_MOST_EXAMPLES = 100
_SPARE = 8  # for each example, since a task may drop some


@dataclass
class Preview:
    """One example of a part, with what its teacher is asked and what was rejected."""

    part: str
    split: Split
    example: Example | None  # None where a teacher's replies were all rejected
    teacher: str | None = None
    teacher_prompt: str | None = None
    estimate: dict[str, Any] | None = None  # the requests, teacher_tokens and cost (None if unknown) of one answer
    rejected: list[dict[str, str]] = field(default_factory=list)  # each with its reason, sentence and reply


def preview(
    recipe: RecipeLike,
    *,
    examples: int = 3,
    parts: Sequence[str] = (),
    ask: bool = False,
    out: PathLike | None = None,
    **options: Unpack[RecipeOptions],
) -> list[Preview]:
    """Returns a few examples of each part, without building.

    They come from the first records, and are not checked against a hold-out. Teachers are called only with `ask`.
    Their replies are kept for the build of the corpus `out`, or else in the user's cache for the next preview.
    """
    if not 1 <= examples <= _MOST_EXAMPLES:
        raise UserError(f"A preview shows 1 to {_MOST_EXAMPLES} examples of a part, not {examples}.")
    with open_recipe(recipe, **options) as loaded:
        by_name = {part.name: part for part in loaded.parts}
        if unknown := [name for name in parts if name not in by_name]:
            raise UserError(f"The recipe has no part {unknown[0]!r}. {suggest(unknown[0], by_name)}")
        # Every part is read before any is paid for.
        previews = [one for name in dict.fromkeys(parts or by_name) for one in _unpaid(by_name[name], examples)]
        if ask:
            _answer(previews, out)
    return previews


def _first_examples(part: Part, count: int) -> list[tuple[Split, Example | Drop]]:
    """Those of lowest priority in the first chunk that has any. Nothing is checked against a hold-out."""
    chunks, dropped, nothing = part.source.chunks(), Counter[str](), Exclusions()
    for chunk in chunks:
        batches = list(numbered(part.source.batches_of(chunk)))
        counter = CandidateCounter.of(part.task, part.seed, part.max_tokens, batches)
        totals = counter.totals()
        dropped += Counter(totals["dropped"]) + Counter(chunk.dropped)
        if not totals["possible"]:
            continue
        shots = unpack_pools(merge_pools([counter.shots.to_json()]), chunk.dataset)
        kit = Kit(part.wordings, part.max_tokens, shots, _study(part, chunk.dataset, chunks))
        maker = ExampleMaker(part.name, part.seed, part.task, kit)
        sampler = sampler_of(salt_of(part.name, part.seed), counter.tables())
        sample = sampler.below(min((2 * _SPARE * count + 64) * ALL // totals["possible"], ALL))
        made: list[tuple[Split, Example | Drop]] = []
        for row in np.argsort(sample.priorities)[: _SPARE * count].tolist():
            made += maker.examples(chosen_in(batches, nothing, sample.take(slice(row, row + 1))))
            if sum(not isinstance(one, Drop) for _, one in made) == count:
                break
        return made
    raise no_examples(part, dropped)


def _study(part: Part, dataset: str, chunks: Sequence[Chunk]) -> str:
    if not part.task.studies:
        return ""
    own = [chunk for chunk in chunks if chunk.dataset == dataset]
    records = (record for chunk in studied(own) for record in part.source.records_of(chunk))
    study = part.task.study(dataset, training_parts(records), Kit(part.wordings, part.max_tokens), part.seed)
    return part.task.conclude(study, {})


def _unpaid(part: Part, count: int) -> Iterator[Preview]:
    made = _first_examples(part, min(count, part.examples or count))
    if not (kept := [(split, one) for split, one in made if not isinstance(one, Drop)]):
        dropped = f"its first {len(made)} examples were all dropped ({made[0][1]})"
        raise UserError(f"Part {part.name!r}: {dropped}. Change the task's options.")
    for split, example in kept:
        if isinstance(example, Draft):
            request, estimate = example.request, dict[str, Any](example.estimate())
            if not all(teacher.price for teacher in example.teachers):
                estimate["cost"] = None
            prompt = f"{request.system}\n\n{request.prompt}" + ("\n[and a plot]" if request.plot else "")
            yield Preview(part.name, split, example, example.teacher.name, prompt, estimate)
        else:
            yield Preview(part.name, split, example)


def _answer(previews: Sequence[Preview], out: PathLike | None) -> None:
    drafts = [(one, one.example) for one in previews if isinstance(one.example, Draft)]
    pool = TeacherPool(replies_of(locate(out))) if out else UserCachePool(user_cache("preview") / "replies")
    with pool:
        for one, outcome in pool.complete(drafts):
            one.example, one.rejected = outcome.example, outcome.rejections()
