"""Few-shot prompts: answered questions of the same family and form, about other windows of the record."""

import re
from collections.abc import Sequence
from itertools import product

from tsllm.pipelines.tasks.grounded.asking import Question, about_family
from tsllm.pipelines.tasks.grounded.sampling import WindowSampler
from tsllm.schemas.example import Example, with_shots

_SERIES = re.compile(r"\bx(\d*)\b")
_TRIES = 4  # for each shot


def draw_shots(question: Question, sampler: WindowSampler, count: int) -> list[Question]:
    """Up to `count`. None overlaps the question's own window, or it could show the answer."""
    if question.family.most_series:  # its expressions range over all the series of an example
        return []
    shots: list[Question] = []
    for _ in range(_TRIES * count):
        shot = about_family(question.family, question.form, sampler)
        if shot and not _overlap(shot, question):
            shots.append(shot)
        if len(shots) == count:
            break
    return shots


def _overlap(first: Question, second: Question) -> bool:
    pairs = product(first.scene.series, second.scene.series)
    return any(a.offset < b.offset + len(b.values) and b.offset < a.offset + len(a.values) for a, b in pairs)


def after_shots(example: Example, shots: Sequence[Example]) -> Example:
    """The example with the shots as its first turns. Citations and `meta` then count within the whole."""
    citations, messages, series = [], 0, 0
    for one in (*shots, example):
        for entry in one.meta.get("citations", ()):
            at = [entry["at"][0] + messages, *entry["at"][1:]]
            citations.append(entry | {"at": at, "expression": _renumbered(entry["expression"], series)})
        messages, series = messages + len(one.messages), series + len(one.series)
    whole = with_shots(example, shots)
    for turn in (whole.meta, *whole.meta["follow_ups"]):
        turn["series"] = [index + series - len(example.series) for index in turn["series"]]
    whole.meta |= {"shots": len(shots), "citations": citations}
    return whole


def _renumbered(expression: str, before: int) -> str:
    return _SERIES.sub(lambda match: f"x{int(match[1] or 1) + before}", expression)
