"""Four exercises that tie a series to numbers in text."""

import json
from collections.abc import Collection, Mapping
from typing import Annotated

import numpy as np
from pydantic import Field

from tsllm.pipelines.tasks.base import Candidates, Kit, Task, by_shape
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.gap_free import gap_free_starts
from tsllm.pipelines.tasks.numerals import statistics, to_numerals
from tsllm.pipelines.tasks.windows import steps_before_gap
from tsllm.schemas.example import Example, Series
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import RECORD_FIELDS, record_fields

_PROMPTS = {
    "to_text": (*RECORD_FIELDS, "precision"),
    "from_text": ("dataset", "description", "freq", "every", "length", "name", "numbers"),
    "mean_std": RECORD_FIELDS,
    "statistics": RECORD_FIELDS,
}


class Foundations(Task):
    """Converts between a series, its numbers and its statistics."""

    tasks: Annotated[Names, among(_PROMPTS)] = Field(tuple(_PROMPTS), description="The exercises to use.")
    length: Annotated[Range, at_least(2)] = Field((8, 512), description="The range of steps for statistics.")
    text_length: Annotated[Range, at_least(2)] = Field(
        (8, 64), description="The range of steps for `to_text` and `from_text`."
    )

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {task: _PROMPTS[task] for task in self.tasks}

    def _lengths(self, task: str) -> tuple[int, int]:
        return self.text_length if task.endswith("_text") else self.length

    @by_shape
    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """Starts from which the shortest window of every task is free of gaps."""
        least = max(self._lengths(task)[0] for task in self.tasks)
        most = max(self._lengths(task)[1] for task in self.tasks)
        return gap_free_starts(record, span, (least, most), 1)

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        task, channel = dice.choice(self.tasks), group.channels[0]
        least, most = self._lengths(task)
        most = min(most, span.stop - position, len(channel.values) - position)
        if task.endswith("_text"):
            most = steps_before_gap(channel, position, most)
        series = record.window(channel, position, position + dice.log_between(least, most))
        if task.endswith("_text"):
            return _transcription(task, record, series, dice, kit)
        facts = statistics(series.values)
        if task == "mean_std":
            facts = {key: facts[key] for key in ("mean", "std")}
            answer = f"The mean is {facts['mean']} and the standard deviation is {facts['std']}."
        else:
            answer = json.dumps(facts)
        return kit.example(task, record_fields(record, [series]), dice, inputs=[series], answer=[answer], facts=facts)


def _transcription(task: str, record: Record, series: Series, dice: Dice, kit: Kit) -> Example:
    numerals, precision = to_numerals(series.values)
    text, fields = ", ".join(numerals), record_fields(record, [series])
    if task == "to_text":
        fields["precision"] = precision
        return kit.example(task, fields, dice, inputs=[series], answer=[text], precision=precision)
    # The answer is exactly what the text says, not the source's finer values.
    values = np.array(numerals, dtype=np.float64)
    if not np.array_equal(values, series.values):
        series = series.changed(values, f"rounded to {precision}")
    fields |= {"name": series.name, "numbers": text}
    return kit.example(task, fields, dice, inputs=[], answer=[0], outputs=[series], precision=precision)
