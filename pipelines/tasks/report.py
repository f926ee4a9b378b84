"""A report on a record: as the answer, or as the context of a forecast. A teacher writes it, or else code does."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from tsllm.analysis import record_citations
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit
from tsllm.pipelines.tasks.classification import Classification
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.forecasting import Forecasting
from tsllm.pipelines.tasks.report_cases import Case, known_in_advance
from tsllm.pipelines.tasks.teacher_material import is_measurable
from tsllm.pipelines.tasks.teacher_task import Assignment, TeacherTask, case_fields
from tsllm.pipelines.tasks.windows import TOO_MANY_GAPS, targets, whole_case
from tsllm.pipelines.teachers.ecg import is_ecg
from tsllm.schemas.errors import suggest
from tsllm.schemas.example import Example
from tsllm.schemas.manifest import Prompting
from tsllm.schemas.options import Names, Range, at_least
from tsllm.schemas.record import Record, Span
from tsllm.sources import About
from tsllm.templates.fields import FORECAST_FIELDS, RECORD_FIELDS, REPORT_INSTRUCTIONS
from tsllm.templates.wordings import Wording

_MOST_CHANNELS = 64  # a label or a note may be about any channel, so all are shown or none
_MOST_NUMBERS = 1024  # of more, a teacher gets only the measurements
_LEAST_VALUES = 8
_TOO_WIDE = f"more than {_MOST_CHANNELS} channels"
_NO_WORDS = "no label, report or text"
_COMPUTED = "computed"


class Style(NamedTuple):
    """A style of report: its greatest number of words, and the instruction that asks for it."""

    words: int
    instruction: str


_INTERPRETATIVE = Style(200, REPORT_INSTRUCTIONS["interpretative"])
STYLES = {
    "target": {
        "structured": Style(120, REPORT_INSTRUCTIONS["structured"]),
        "narrative": Style(150, REPORT_INSTRUCTIONS["narrative"]),
        "interpretative": _INTERPRETATIVE,
    },
    "context": {
        "summary": Style(60, "Write a short summary."),
        "highlight": Style(60, "Write a short report that highlights the most important findings."),
        "interpretative": _INTERPRETATIVE,
    },
    "demographics": {},
}


class Report(TeacherTask):
    """Writes reports on labelled cases, or on windows that end at a text."""

    use: Literal["target", "context", "demographics"] = Field(
        "target",
        description="The report is the `target`, or a forecast's `context`. `demographics` asks for labels instead.",
    )
    styles: Names = Field((), description="The teacher's styles. The default is all that suit `use`.")
    use_teacher: bool = Field(True, description="Whether the recipe's teachers write the text.")
    context: Annotated[Range, at_least(_LEAST_VALUES)] = Field(
        (32, 1024), description="The range of steps that a report covers."
    )
    horizon: Annotated[Range, at_least(1)] = Field((8, 128), description="The range of steps to forecast.")

    @model_validator(mode="after")
    def _styles_suit_the_use(self) -> Self:
        if unknown := [name for name in self.styles if name not in STYLES[self.use]]:
            advice = suggest(unknown[0], STYLES[self.use]) if STYLES[self.use] else "Remove `styles`."
            raise ValueError(f"styles: `use: {self.use}` has no style {unknown[0]!r}. {advice}")
        return self

    @property
    def needs_teacher(self) -> bool:
        return bool(self.ensemble)

    def with_teachers(self, teachers: Sequence[Mapping[str, Any]], source: About) -> Self:
        """In a recipe with no teacher the reports are computed, unless an option asks for a teacher's work."""
        is_wanted = teachers or self.teachers or self.judge or self.styles or self.guidance
        if self.use != "demographics" and self.use_teacher and is_wanted:
            return self._with_ensemble(teachers, source)
        return self

    @property
    def _styles(self) -> list[str]:
        return list(dict.fromkeys(self.styles or STYLES[self.use])) if self.needs_teacher else [_COMPUTED]

    def _forecasting(self, least_channels: int) -> Forecasting:
        channels = (least_channels, _MOST_CHANNELS)
        return Forecasting(context=self.context, horizon=self.horizon, channels=channels, covariates=0)

    def prompts(self) -> Mapping[str, Collection[str]]:
        if self.use == "demographics":
            return Classification().prompts()
        if self.use == "context":
            return {"report_context": (*FORECAST_FIELDS, "attributes", "report")}
        return {"report": (*RECORD_FIELDS, "start", "end", "attributes", "instruction")}

    def prompting(self, wordings: Mapping[str, Sequence[Wording]]) -> Prompting:
        instruction = REPORT_INSTRUCTIONS[self._styles[0]] if self.use == "target" else None
        return super().prompting(wordings).model_copy(update={"instruction": instruction})

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if self.use == "demographics":
            return Classification(shots=(0, 0)).candidates(record, span)
        is_described = record.split is not None and bool(
            known_in_advance(record).labels if self.use == "context" else record.labels or record.report
        )
        is_described |= is_ecg(record) and bool(record.report or record.facts.get("statements"))
        # A text is known with the value of its step, so a window that it may describe ends just after that step.
        stops = np.unique([step + 1 for step, _ in record.texts if span.start <= step < span.stop]).astype(np.int64)
        count = len(self._styles)
        if len(targets(record)) > _MOST_CHANNELS:
            raise Drop(_TOO_WIDE)
        if self.use == "context" and (is_described or len(stops)):
            groups = self._forecasting(1).candidates(record, span)
            if is_described:
                return [replace(group, usual=min(count, len(group.positions))) for group in groups]
            found = [(group, stops[np.isin(stops, group.positions)]) for group in groups]
            groups = [replace(group, positions=at, usual=len(at)) for group, at in found if len(at)]
        elif record.split is not None and (is_described or len(stops)):
            groups = [Candidates(range(count), count, whole_case(record))]
        else:
            stops = stops[stops >= span.start + self.context[0]]
            channels = targets(record)
            groups = [Candidates(stops, len(stops), self.context[0] * len(channels), channels)] if len(stops) else []
        if not groups:
            raise Drop(_NO_WORDS)
        return groups

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        if self.use == "demographics":
            return Classification(shots=(0, 0)).make(record, span, group, position, dice, kit)
        if self.use == "context":
            return self._as_context(record, span, group, position, dice, kit)
        if record.split is not None:
            style, series = self._styles[position], [record.window(channel) for channel in record.channels]
        else:
            length = dice.log_between(self.context[0], min(self.context[1], position - span.start))
            style = dice.choice(self._styles)
            series = [record.window(channel, position - length, position) for channel in group.channels]
        instruction = REPORT_INSTRUCTIONS[style]
        fields = case_fields(record, series) | {"instruction": instruction}

        def write(report: str, meta: dict[str, Any]) -> Example:
            return kit.example("report", fields, Dice(dice.name), inputs=series, answer=[report], **meta)

        return self._report(Case(record, span, series), style, write, dice, kit)

    def _as_context(self, record: Record, span: Span, group: Candidates, origin: int, dice: Dice, kit: Kit) -> Example:
        # An ECG's findings hold for the heart, whichever leads are shown.
        forecast = self._forecasting(1 if is_ecg(record) else _MOST_CHANNELS).draw(record, span, group, origin, dice)
        style = dice.choice(self._styles)

        def write(report: str, meta: dict[str, Any]) -> Example:
            fields = forecast.fields | {"attributes": record.attributes, "report": report}
            example = replace(forecast, fields=fields).example("report_context", Dice(dice.name), kit, **meta)
            example.task = "contextual_forecasting"
            return example

        case = Case(known_in_advance(record), span, forecast.inputs, forecast.outputs)
        return self._report(case, style, write, dice, kit)

    def _report(
        self, case: Case, style: str, write: Callable[[str, dict[str, Any]], Example], dice: Dice, kit: Kit
    ) -> Example:
        """The finished example, or a draft of it for a teacher."""
        if not any(map(is_measurable, case.scope.signals)):
            raise Drop(TOO_MANY_GAPS)
        meta = {"style": style, "labels": case.record.labels}
        if not self.needs_teacher:
            return record_citations(write(case.computed_report(dice), meta | case.scope.meta()))
        words, instruction = STYLES[self.use][style]
        fields = case_fields(case.record, case.series) | case.fields() | {"instruction": instruction}
        evidence = case.evidence(interprets=style == "interpretative", complete=self.use == "target")
        assignment = Assignment("report_teacher", fields, case.series, evidence, words, _MOST_NUMBERS)
        draft = self.draft(assignment, lambda report: write(report, meta), dice, kit)
        draft.keeps_prompt = True
        return draft
