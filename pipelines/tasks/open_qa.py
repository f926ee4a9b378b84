"""Open questions about a window, answered by a teacher that also knows what was measured on it."""

import math
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from tsllm.analysis import Scope
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.open_questions import RELATION, STYLES, TOPICS
from tsllm.pipelines.tasks.teacher_material import LARGEST, basic_facts
from tsllm.pipelines.tasks.teacher_task import Assignment, TeacherTask, Weights, case_fields, weighted_choice
from tsllm.pipelines.tasks.windows import TOO_SHORT, in_groups, targets
from tsllm.pipelines.teachers import Evidence
from tsllm.pipelines.teachers.ecg import is_ecg
from tsllm.schemas.example import Example
from tsllm.schemas.options import Range, among, at_least
from tsllm.schemas.record import Channel, Record, Span
from tsllm.templates.fields import RECORD_FIELDS

_MOST_MISSING = 0.1
_LEAST_MOVING = 0.25  # the share of steps at which the value changes


class OpenQa(TeacherTask):
    """Asks open questions that a teacher answers."""

    length: Annotated[Range, at_least(8, 16_384)] = Field((32, 256), description="The range of steps in a window.")
    channels: Annotated[Range, at_least(1, 12)] = Field((1, 3), description="The range of channels in an example.")
    types: Annotated[Weights, among(TOPICS)] = Field(
        default_factory=lambda: {n: t.weight for n, t in TOPICS.items()},
        description="The kinds of question, with weights.",
    )
    styles: Annotated[Weights, among(STYLES)] = Field(
        default_factory=lambda: {n: s.weight for n, s in STYLES.items()},
        description="The styles of answer, with weights.",
    )

    @model_validator(mode="after")
    def _has_something_to_ask(self) -> Self:
        if self._least_channels > self.channels[1]:
            raise ValueError(f"the type {RELATION!r} needs two channels. Raise `channels`.")
        return self

    @property
    def _least_channels(self) -> int:
        return 2 if set(self.types) == {RELATION} else 1

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"open_qa": (*RECORD_FIELDS, "start", "end", "attributes", "question")}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """Lists the starts at which the shortest window is worth a question."""
        if is_ecg(record):  # free prose could state a diagnosis in words that no check finds
            raise Drop("an ECG, whose diagnoses cannot be checked in an open answer")
        shortest, usual = self.length[0], math.isqrt(self.length[0] * self.length[1])
        starts = range(span.start, span.stop - shortest + 1)
        if not starts:
            raise Drop(TOO_SHORT)
        if len(targets(record)) < self._least_channels:
            raise Drop("only one channel")
        groups = []
        for channels in in_groups(targets(record), self.channels[1]):
            varying = np.sum([_windows_vary(channel, starts, shortest) for channel in channels], axis=0)
            least = max(min(self.channels[0], len(channels)), self._least_channels)
            if len(positions := np.flatnonzero(varying >= least) + span.start):
                count = -(-len(positions) // self.length[1])
                groups.append(Candidates(positions, count, usual * len(channels), channels))
        if not groups:
            raise Drop("nearly constant, or too many missing values")
        return groups

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        shortest = self.length[0]
        ready = [channel for channel in group.channels if _window_varies(channel, position, shortest)]
        least = max(min(self.channels[0], len(ready)), self._least_channels)
        channels = dice.subset(ready, dice.between(least, len(ready)))
        length = dice.log_between(shortest, min(self.length[1], span.stop - position))
        while length > shortest and not all(_window_varies(channel, position, length) for channel in channels):
            length = max(length // 2, shortest)
        series = [record.window(channel, position, position + length) for channel in channels]

        fitting = {name: weight for name, weight in self.types.items() if name != RELATION or len(series) > 1}
        topic, style = weighted_choice(fitting, dice, "type"), weighted_choice(self.styles, dice, "style")
        question = f"{dice.choice(TOPICS[topic].wordings)} {dice.choice(STYLES[style].wordings)}".strip()
        fields = case_fields(record, series) | {"question": question}

        scope = Scope.for_record(record, series, fields={"channels": len(series)} | record.attributes)
        facts = {one.name: basic_facts(scope, f"x{number}") for number, one in enumerate(series, 1)}
        meta: dict[str, Any] = {"type": topic, "style": style, "facts": facts}

        def write(answer: str) -> Example:
            # Its own dice, so that the student's wordings have no say in what the teacher is asked.
            return kit.example("open_qa", fields, Dice(dice.name), inputs=series, answer=[answer], **meta)

        evidence = Evidence(scope, TOPICS[topic].marks)
        assignment = Assignment("open_qa_teacher", fields, series, evidence, STYLES[style].words)
        return self.draft(assignment, write, dice, kit)


def _window_varies(channel: Channel, start: int, length: int) -> bool:
    return bool(_is_usable([np.count_nonzero(flags) for flags in _step_flags(channel, start, length)], length))


def _windows_vary(channel: Channel, starts: range, length: int) -> NDArray[np.bool_]:
    def in_each_window(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
        totals = np.concatenate([[0], np.cumsum(flags)])
        return np.asarray(totals[-len(starts) :] - totals[: len(starts)])

    flags_by_kind = _step_flags(channel, starts.start, len(starts) + length - 1)
    return np.asarray(_is_usable([in_each_window(flags) for flags in flags_by_kind], length))


def _step_flags(channel: Channel, start: int, length: int) -> list[NDArray[np.bool_]]:
    """The steps that have a value, those whose value is too large to measure, and those at which it changes."""
    values = np.full(length, np.nan)
    own = channel.values[start : start + length]
    values[: len(own)] = own
    present = ~np.isnan(values)
    return [present, np.abs(values) > LARGEST, present[1:] & present[:-1] & (values[1:] != values[:-1])]


def _is_usable(counts: list[Any], length: int) -> Any:
    """Few gaps, and neither stuck nor mostly zeros."""
    present, huge, moves = counts
    return (present >= (1 - _MOST_MISSING) * length) & (huge == 0) & (moves >= _LEAST_MOVING * length)
