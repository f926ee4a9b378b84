"""A teacher's report on a record: as the answer, or as the context of a forecast."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit
from tsllm.pipelines.tasks.classification import Classification
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.forecasting import Forecasting
from tsllm.pipelines.tasks.showing import LARGEST, measure
from tsllm.pipelines.tasks.teacher_task import TeacherTask, case_fields
from tsllm.pipelines.tasks.windows import TOO_MANY_GAPS, observed, targets, whole_case
from tsllm.pipelines.teachers.drafts import Draft
from tsllm.pipelines.teachers.ecg import heart_rates, is_ecg, mean_rate
from tsllm.pipelines.teachers.verifier import Evidence
from tsllm.pipelines.teachers.verifier.cases.diagnoses import tells_of_events
from tsllm.schemas.errors import suggest
from tsllm.schemas.example import Example, Series
from tsllm.schemas.options import Names, Range, at_least
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import FORECAST_FIELDS, RECORD_FIELDS, Fields

_MOST_CHANNELS = 64  # a label or a note may be about any channel, so all are shown or none
_MOST_NUMBERS = 1024  # of more, a teacher gets only the measured facts
_MOST_NOTES, _NOTE_LENGTH = 5, 1000
_LEAST_VALUES = 4
_TOO_WIDE = f"more than {_MOST_CHANNELS} channels"
_NO_WORDS = "no label, report or text"


class Style(NamedTuple):
    words: int
    instruction: str


_INTERPRETATIVE = Style(200, "Write an interpretative report that gives the findings and then says what they mean.")
STYLES = {
    "target": {
        "structured": Style(120, "Write a structured report in short labelled lines, of only what the signal shows."),
        "narrative": Style(150, "Write a narrative report that tells the findings in flowing prose."),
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
    use: Literal["target", "context", "demographics"] = "target"
    styles: Names = ()
    context: Annotated[Range, at_least(_LEAST_VALUES * 2)] = (32, 1024)
    horizon: Annotated[Range, at_least(1)] = (8, 128)

    @model_validator(mode="after")
    def _styles_suit_the_use(self) -> Self:
        if unknown := [name for name in self.styles if name not in STYLES[self.use]]:
            advice = suggest(unknown[0], STYLES[self.use]) if STYLES[self.use] else "Remove `styles`."
            raise ValueError(f"styles: `use: {self.use}` has no style {unknown[0]!r}. {advice}")
        return self

    @property
    def needs_teacher(self) -> bool:
        return self.use != "demographics"

    @property
    def _styles(self) -> list[str]:
        return list(dict.fromkeys(self.styles or STYLES[self.use]))

    def _forecasting(self, least_channels: int) -> Forecasting:
        channels = (least_channels, _MOST_CHANNELS)
        return Forecasting(context=self.context, horizon=self.horizon, channels=channels, covariates=0)

    def prompts(self) -> Mapping[str, Collection[str]]:
        if self.use == "demographics":
            return Classification().prompts()
        if self.use == "context":
            return {"report_context": (*FORECAST_FIELDS, "attributes", "report")}
        return {"report": (*RECORD_FIELDS, "start", "end", "attributes", "instruction")}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if self.use == "demographics":
            return Classification(shots=(0, 0)).candidates(record, span)
        is_described = record.split is not None and bool(
            _known_in_advance(record).labels if self.use == "context" else record.labels or record.report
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
        fields = case_fields(record, series) | {"instruction": STYLES["target"][style].instruction}

        def write(report: str, meta: dict[str, Any]) -> Example:
            return kit.example("report", fields, Dice(dice.name), inputs=series, answer=[report], **meta)

        return self._commission(record, span, series, style, write, dice, kit)

    def _as_context(self, record: Record, span: Span, group: Candidates, origin: int, dice: Dice, kit: Kit) -> Example:
        # An ECG's findings hold for the heart, whichever leads are shown.
        forecast = self._forecasting(1 if is_ecg(record) else _MOST_CHANNELS).draw(record, span, group, origin, dice)
        style = dice.choice(self._styles)

        def write(report: str, meta: dict[str, Any]) -> Example:
            fields = forecast.fields | {"attributes": record.attributes, "report": report}
            example = replace(forecast, fields=fields).example("report_context", Dice(dice.name), kit, **meta)
            example.task = "contextual_forecasting"
            return example

        return self._commission(_known_in_advance(record), span, forecast.inputs, style, write, dice, kit)

    def _commission(
        self,
        record: Record,
        span: Span,
        series: Sequence[Series],
        style: str,
        write: Callable[[str, dict[str, Any]], Example],
        dice: Dice,
        kit: Kit,
    ) -> Draft:
        """The teacher learns nothing from after the last step of `series`."""
        teacher, (words, instruction), ecg = self.choose_teacher(dice), STYLES[self.use][style], is_ecg(record)
        start, stop = series[0].offset, series[0].offset + max(len(one.values) for one in series)
        sound = [
            one for one in series if observed(one.values) >= _LEAST_VALUES and np.nanmax(np.abs(one.values)) <= LARGEST
        ]
        if not sound:
            raise Drop(TOO_MANY_GAPS)
        measured = [] if ecg else sound
        tracks, rates = measure(measured), heart_rates(record, start, stop) if ecg else ()
        notes = _notes(record, 0 if record.split else max(start, span.start), stop)
        numbers = teacher.show == "numbers" and sum(len(one.values) for one in measured) <= _MOST_NUMBERS
        fields = case_fields(record, series) | self.shown(record, measured, tracks, numbers) | _findings(record)
        fields |= {"instruction": instruction, "ecg": ecg, "notes": notes}
        fields["rate"] = round(mean_rate(rates)) if rates else None
        request = self.request("report_teacher", fields, teacher, sound, words)
        meta = {"style": style, "labels": record.labels, "teacher_prompt": f"{request.system}\n\n{request.prompt}"}
        given = " ".join([record.description or "", *record.attributes.values(), *record.labels, *notes])
        if not ecg:
            given += f" {record.report or ''}"
        evidence = Evidence(record, tracks, start, given, labelled=True, heart_rates=rates)
        return self.draft(lambda report: write(report, meta), teacher, request, evidence, words, kit)


def _findings(record: Record) -> Fields:
    statements = record.facts.get("statements", ()) if is_ecg(record) else ()
    findings = [
        one["description"] + (" (uncertain)" if (one["likelihood"] or 100) <= 50 else "") for one in statements
    ]
    axis = record.facts.get("heart_axis") if is_ecg(record) else None
    return {"findings": findings or record.labels, "axis": axis, "original": record.report}


def _notes(record: Record, start: int, stop: int) -> list[str]:
    """The latest texts that became known at these steps. One at `stop` itself may tell that step's value."""
    known = sorted((text for text in record.texts if start <= text[0] < stop), key=lambda text: text[0])
    return [" ".join(text.split())[:_NOTE_LENGTH] for _, text in known[-_MOST_NOTES:]]


def _known_in_advance(record: Record) -> Record:
    """Without what may describe a forecast's horizon. An ECG's findings last, but a premature beat does not."""
    if not is_ecg(record):
        return replace(record, report=None, labels=record.labels if record.split else ())
    statements = [one for one in record.facts.get("statements", ()) if not tells_of_events(one["description"])]
    facts = {"statements": statements, "heart_axis": record.facts.get("heart_axis", "")}
    return replace(
        record,
        facts=facts,
        labels=tuple(label for label in record.labels if not tells_of_events(label)),
        report=None if tells_of_events(record.report or "") else record.report,
    )
