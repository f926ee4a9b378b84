"""A record with what the table says of it beside its values: name, label, texts, questions and split."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np

from tsllm.schemas.example import SPLITS
from tsllm.schemas.record import ANOMALY, Question, Record, anomalous_segments
from tsllm.sources.split_names import SPLIT_WORDS
from tsllm.sources.table.sheet import Rows, Sheet
from tsllm.sources.table.spec import TableSpec
from tsllm.sources.table.times import Ticks

FLAG_WORDS = {
    **dict.fromkeys(("0", "0.0", "false", "no", "normal", "ok"), False),
    **dict.fromkeys(("1", "1.0", "true", "yes", "anomaly", "anomalous", "abnormal", "attack", "fault"), True),
}
_TELL_APART = (
    "Set `id` to the columns that tell cases apart, `layout: rows` if each row is a case, "
    "or name the column with `anomalies` or `ignore`."
)
_NO_SPLITS = "If the column holds no splits, list it under `ignore`."


@dataclass(slots=True)
class Case:
    """A record before it has a split, unless the table gave it one."""

    record: Record
    entity: str | None  # what a split by entity keeps together, if the table says
    ticks: Ticks | None  # the time of each step
    content: str | None = None  # a digest of the values, where a row is a case


class CaseMaker:
    """Names the series of a parsed sheet, each of which is given by one of its rows, and fills in their details."""

    def __init__(self, sheet: Sheet, spec: TableSpec, first_rows: Rows) -> None:
        self.sheet, self.spec = sheet, spec
        cells = {column: sheet.frame[column].gather(first_rows).to_list() for column in spec.ids}
        escaped = {c: [text and text.replace("%", "%25").replace("/", "%2F") for text in cells[c]] for c in cells}
        count = len(first_rows)
        self.names = _joined("/", list(escaped.values()), count)
        self.entities = _joined("/", [escaped[column] for column in spec.case_ids], count)
        # An id such as `faulty_07` states the answer.
        items = [] if spec.has_cases else [[text and f"{c} {text}" for text in cells[c]] for c in cells]
        self.items = _joined(", ", items, count)
        details = spec.details
        self._cells = {name: sheet.texts(name) if name not in spec.static else sheet.frame[name] for name in details}
        self.has_details = bool(details)

    def unit(self, column: str) -> str | None:
        given = self.spec.units_by_column.get(column if column in self.spec.used else self.spec.values[0])
        return given or self.sheet.units.get(column)

    def add_details(self, case: Case, rows: Rows, steps: Rows) -> None:
        """Adds what the table says about a record beside its values.

        `rows` are the record's rows in time order, and `steps` their places in it.
        """
        spec, record = self.spec, case.record
        remedy = "Name a column that changes over time under `covariates`."
        record.static = {c: value for c in spec.static if (value := self._constant(c, rows, remedy)) is not None}
        if label := self._constant(spec.label, rows):
            record.labels = (label,)
        if spec.anomalies and not spec.by_rows:
            self._take_anomalies(record, spec.anomalies, rows, steps)
        if spec.text:
            texts = zip(steps.tolist(), self._in_rows(spec.text, rows), strict=True)
            record.texts = tuple(dict.fromkeys((step, text) for step, text in texts if text))
        if spec.question and spec.answer:
            record.questions = self._questions(spec.question, spec.answer, rows)
        if spec.split_column:
            self._take_split(record, spec.split_column, rows, steps)
        case.entity = self._constant(spec.entity, rows) or case.entity

    def _in_rows(self, column: str, rows: Rows) -> list[Any]:
        cells = self._cells[column]
        return [cells[int(rows[0])]] if len(rows) == 1 else cells.gather(rows).to_list()

    def _constant(self, column: str | None, rows: Rows, remedy: str = _TELL_APART) -> Any:
        """The one value that a series has in `column`. It may stand in any of its rows."""
        if column is None:
            return None
        cells = self._in_rows(column, rows)
        found = [
            cell for cell in dict.fromkeys(cells) if isinstance(cell, str) or (cell is not None and isfinite(cell))
        ]
        if len(found) > 1:
            problem = f"differs from {found[0]!r} in the same series. {remedy}"
            raise self.sheet.fault(column, rows[cells.index(found[1])], problem)
        return found[0] if found else None

    def _take_anomalies(self, record: Record, column: str, rows: Rows, steps: Rows) -> None:
        """An empty cell is a normal step, since people often mark only the others."""
        flags = [FLAG_WORDS.get((word or "no").lower()) for word in self._in_rows(column, rows)]
        if None in flags:
            raise self.sheet.fault(column, rows[flags.index(None)], "is neither 0 nor 1.")
        anomalous = np.zeros(record.length, dtype=bool)
        anomalous[steps[np.array(flags, dtype=bool)]] = True
        record.segments, record.segment_label = anomalous_segments(anomalous), ANOMALY

    def _questions(self, questions: str, answers: str, rows: Rows) -> tuple[Question, ...]:
        given: dict[str, str] = {}
        for row, question, answer in zip(
            rows, self._in_rows(questions, rows), self._in_rows(answers, rows), strict=True
        ):
            if question and answer and given.setdefault(question, answer) != answer:
                problem = "answers a question on this series a second time. Set `id` to tell the cases apart."
                raise self.sheet.fault(answers, row, problem)
        return tuple(Question(question, answer) for question, answer in given.items())

    def _take_split(self, record: Record, column: str, rows: Rows, steps: Rows) -> None:
        splits = [SPLIT_WORDS.get((word or "").lower()) for word in self._in_rows(column, rows)]
        if None in splits:
            raise self.sheet.fault(column, rows[splits.index(None)], f"is not train, validation or test. {_NO_SPLITS}")
        ranks = np.array([SPLITS.index(split) for split in splits])
        if (backward := np.diff(ranks) < 0).any():
            problem = f"comes after a later split of the same series, but splits must follow in time. {_NO_SPLITS}"
            raise self.sheet.fault(column, rows[backward.argmax() + 1], problem)
        if ranks[0] == ranks[-1]:
            record.split = SPLITS[ranks[0]]
        else:
            validation, test = np.append(steps, record.length)[np.searchsorted(ranks, [1, 2])].tolist()
            record.cuts = (validation, test)


def _joined(separator: str, columns: list[list[str | None]], count: int) -> list[str]:
    """Each series' cells, without the empty ones."""
    if len(columns) == 1:
        return [text or "" for text in columns[0]]
    return [separator.join(filter(None, cells)) for cells in zip(*columns, strict=True)] if columns else [""] * count
