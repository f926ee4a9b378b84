"""Grounded examples without a build, for tests that need many."""

from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.tasks import Dice, Drop, Kit


def generated(count, seed=0, source="synthetic", **options):
    """The examples that `count` generated series give."""
    part = {"name": "q", "source": source, "task": {"kind": "grounded_qa", **options}, "examples": count}
    (part,) = load_recipe({"seed": seed, "parts": [part]}).parts
    kit, found = Kit(part.wordings, part.max_tokens), []
    for record in part.source.records():
        (span,) = record.spans()
        (group,) = part.task.candidates(record, span)
        try:
            found.append(part.task.make(record, span, group, 0, Dice(record.id), kit))
        except Drop:
            continue
    return found
