"""What is known of the record that a report describes, and the report that code alone can write from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tsllm.analysis import Scope, cite
from tsllm.pipelines.tasks.describing import describe
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.teachers import Evidence, ecg
from tsllm.pipelines.teachers.diagnoses import Finding
from tsllm.pipelines.teachers.ecg import is_momentary
from tsllm.schemas.example import Series
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import Fields

_MOST_NOTES, _NOTE_LENGTH = 5, 1000
_HEART_RATE = 'field("heart_rate")'
_SHORTEST_LABEL = 4  # a class called "a" or "up" is an ordinary word too


class Case:
    """The series of one report, and all that is known by their last step.

    `future` are the series that the example holds after them. They take their places in the scope, as they will
    in the shard, but with no values.
    """

    def __init__(self, record: Record, span: Span, series: Sequence[Series], future: Sequence[Series] = ()) -> None:
        self.record, self.series, self.is_ecg = record, series, ecg.is_ecg(record)
        start, stop = series[0].offset, series[0].offset + max(len(one.values) for one in series)
        self.notes = _notes(record, 0 if record.split else max(start, span.start), stop)
        known: dict[str, float | str] = {"channels": len(series)}
        self.rate: int | None = None
        if self.is_ecg:
            self.findings, known = ecg.findings_of(record), {"leads": len(record.channels)}
            if rates := ecg.heart_rates(record, start, stop):
                self.rate = known["heart_rate"] = round(ecg.mean_rate(rates))
        else:
            self.findings = ecg.Findings([label.replace('"', "'") for label in record.labels], [])
            self.notes = [record.report, *self.notes] if record.report else self.notes
        hidden = [replace(one, values=np.full(len(one.values), np.nan)) for one in future]
        fields, statements = known | record.attributes, self.findings.statements
        statements = [*statements, *ecg.rate_in_words(self.rate, statements)]
        self.scope = Scope.for_record(record, [*series, *hidden], fields=fields, findings=statements)

    def fields(self) -> Fields:
        """Returns the fields of the teacher's template."""
        statements, uncertain = self.findings
        notes = [] if self.is_ecg else self.notes  # an ECG report could not use their words
        return {"ecg": self.is_ecg, "findings": statements, "uncertain": uncertain, "notes": notes}

    def evidence(self, *, interprets: bool, complete: bool) -> Evidence:
        """A `complete` report of an ECG has all its findings. A summary may choose among them."""
        if self.is_ecg:
            statements, uncertain = self.findings
            findings = [Finding(one, one in uncertain, complete and one in statements) for one in self.scope.findings]
            return Evidence(self.scope, findings=findings)
        marks = ("world",) if interprets or self.notes else ()
        record = self.record
        told = [*record.labels, *self.notes, record.description or "", *(one.name for one in self.series)]
        usable = " ".join(told).casefold()
        others = [name for name in record.classes if len(name) >= _SHORTEST_LABEL and name.casefold() not in usable]
        return Evidence(self.scope, marks, other_labels=[name for name in others if any(map(str.isalpha, name))])

    def computed_report(self, dice: Dice) -> str:
        """Writes the record's own labels and notes, followed by measurements with their citation marks."""
        statements, uncertain = self.findings
        cited = [cite(one, f"finding({one!r})") + (" (uncertain)" if one in uncertain else "") for one in statements]
        lines = [f"{'Findings' if self.is_ecg else 'Label'}: {'; '.join(cited)}."] if cited else []
        lines += self.notes
        if not self.is_ecg:
            lines.append(describe(self.scope, dice, "brief", range(len(self.series))))
        elif self.rate is not None:
            lines.append(f"Heart rate: about {cite(self.rate, _HEART_RATE)} beats per minute.")
        return "\n".join(lines)


def _notes(record: Record, start: int, stop: int) -> list[str]:
    """The latest texts that became known at these steps. One at `stop` itself may tell that step's value."""
    known = sorted((text for text in record.texts if start <= text[0] < stop), key=lambda text: text[0])
    return [" ".join(text.split())[:_NOTE_LENGTH] for _, text in known[-_MOST_NOTES:]]


def known_in_advance(record: Record) -> Record:
    """Returns the record without anything that could describe a forecast's horizon.

    An ECG keeps its lasting findings, but loses momentary ones such as a premature beat.
    """
    if not ecg.is_ecg(record):
        return replace(record, report=None, labels=record.labels if record.split else ())
    coded = record.facts.get("statements", ())
    statements = [one for one in coded if not is_momentary(one["description"])]
    return replace(
        record,
        facts=record.facts | {"statements": statements},
        labels=tuple(label for label in record.labels if not is_momentary(label)),
        report=None if coded or record.labels or is_momentary(record.report or "") else record.report,
    )
