"""Grounded examples without a build, for tests that need many."""

from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.tasks import Dice, Drop, Kit


def _part(source, count, seed, options):
    part = {"name": "q", "source": source, "task": {"kind": "grounded_qa", **options}, "examples": count}
    (part,) = load_recipe({"seed": seed, "parts": [part]}).parts
    return part, Kit(part.wordings, part.max_tokens)


def generated(count, seed=0, source="synthetic", **options):
    """The examples that `count` generated series give."""
    part, kit = _part(source, count, seed, options)
    found = []
    for record in part.source.records():
        (span,) = record.spans()
        (group,) = part.task.candidates(record, span)
        try:
            found.append(part.task.make(record, span, group, 0, Dice(record.id), kit))
        except Drop:
            continue
    return found


def asked_about(records, count, seed=0, **options):
    """The examples that `count` tries on the first span of some records give."""
    part, kit = _part("synthetic", count, seed, options)
    groups = [(one, one.spans()[0], group) for one in records for group in part.task.candidates(one, one.spans()[0])]
    found = []
    for number in range(count):
        dice = Dice(f"{seed} {number}")
        record, span, group = dice.choice(groups)
        try:
            found.append(part.task.make(record, span, group, int(dice.choice(group.positions)), dice, kit))
        except Drop:
            continue
    return found
