"""A few examples of each part, without a build."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

from upath import UPath

from tsllm.pipelines.recipe import Part, load_recipe
from tsllm.pipelines.sampling import first_orders
from tsllm.pipelines.tasks import Drop
from tsllm.pipelines.teachers.desk import Desk
from tsllm.pipelines.teachers.drafts import Draft, Outcome
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError, located, suggest
from tsllm.schemas.example import Example, Split
from tsllm.schemas.storage import PathLike, locate

_MOST_EXAMPLES = 100
_SPARE_ORDERS = 8  # for each example, since a task may drop some


@dataclass
class Preview:
    part: str
    split: Split
    example: Example | None  # None where a teacher's replies were all rejected
    teacher: str | None = None
    teacher_prompt: str | None = None
    estimate: dict[str, float] | None = None  # the requests, teacher_tokens and cost of one reply
    rejected: list[dict[str, str]] = field(default_factory=list)  # each with its reason, sentence and reply


def preview(
    recipe: PathLike | Mapping[str, Any],
    *,
    examples: int = 3,
    parts: Sequence[str] = (),
    ask: bool = False,
    out: PathLike | None = None,
) -> list[Preview]:
    """Examples from the first records of each part. Teachers are called only with `ask`, and only for these.

    With `out`, their replies are kept for the build of that corpus.
    """
    if not 1 <= examples <= _MOST_EXAMPLES:
        raise UserError(f"A preview shows 1 to {_MOST_EXAMPLES} examples of a part, not {examples}.")
    by_name = {part.name: part for part in load_recipe(recipe).parts}
    if unknown := [name for name in parts if name not in by_name]:
        raise UserError(f"The recipe has no part {unknown[0]!r}. {suggest(unknown[0], by_name)}")
    # Every part is read before any is paid for.
    previews = [one for name in dict.fromkeys(parts or by_name) for one in _unpaid(by_name[name], examples)]
    if ask:
        with ExitStack() as stack:
            corpus = locate(out or stack.enter_context(tempfile.TemporaryDirectory()))
            _answer(previews, Workspace(corpus).root)
    return previews


def _unpaid(part: Part, count: int) -> Iterator[Preview]:
    count, reasons = min(count, part.examples or count), list[str]()
    with located(f"Part {part.name!r}"):
        for wanted in (count, count * _SPARE_ORDERS):
            kit, orders = first_orders(part, wanted)
            made = [(order.span.split, order.make(part, kit)) for order in orders]
            reasons = [str(one) for _, one in made if isinstance(one, Drop)]
            if not reasons:
                break
        if len(reasons) == len(made):
            raise UserError(
                f"its first {len(made)} examples were all dropped ({reasons[0]}). Change the task's options."
            )
    for split, example in [(split, one) for split, one in made if not isinstance(one, Drop)][:count]:
        if isinstance(example, Draft):
            prompt = f"{example.request.system}\n\n{example.request.prompt}" + "\n[and a plot]" * bool(
                example.request.plot
            )
            yield Preview(part.name, split, example, example.teacher.name, prompt, example.estimate())
        else:
            yield Preview(part.name, split, example)


def _answer(previews: Sequence[Preview], workspace: UPath) -> None:
    drafts = [(one, one.example) for one in previews if isinstance(one.example, Draft)]
    with closing(Desk(alone=True)) as desk:
        for one, outcome in desk.complete(drafts, workspace):
            one.example, one.rejected = outcome.example, _rejections(outcome)


def _rejections(outcome: Outcome) -> list[dict[str, str]]:
    return [{"reason": v.fault, "sentence": v.words, "reply": reply.text} for reply, v in outcome.tries if v.fault]
