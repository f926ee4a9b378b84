"""A record with what the table says of it beside its values: name, label, texts, questions and split."""

from dataclasses import dataclass

import numpy as np

from tsllm.schemas.example import SPLITS
from tsllm.schemas.record import ANOMALY, Channel, Question, Record, anomalous_segments
from tsllm.sources.split_names import SPLIT_WORDS
from tsllm.sources.table.columns import FLAG_WORDS, Columns
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.sheet import Rows, Sheet
from tsllm.sources.table.timeline import Timeline
from tsllm.sources.table.times import Ticks

_TELL_APART = (
    "Set `id` to the columns that tell cases apart, `layout: rows` if each row is a case, "
    "or name the column with `anomalies` or `ignore`."
)
_NO_SPLITS = "If the column holds no splits, list it under `ignore`."


@dataclass
class Case:
    """A record before it has a split, unless the table gave it one."""

    record: Record
    entity: str | None  # what a split by entity keeps together, if the table says
    ticks: Ticks | None  # the time of each step
    content: str | None = None  # a digest of the values, where a row is a case


class CaseMaker:
    def __init__(self, sheet: Sheet, columns: Columns, numbers: NumberReader) -> None:
        self.sheet, self.columns, self.numbers = sheet, columns, numbers
        for name in columns.ids:
            if sheet.frame[name].has_nulls():
                problem = "does not say which series the row belongs to. Fill it in, or set the option `id`."
                raise sheet.fault(name, sheet.frame[name].is_null().arg_true()[0], problem)
        keys = [*columns.ids, *columns.static, columns.entity, columns.label, columns.anomalies, columns.split]
        self._cells = {name: sheet.strings(name) for name in keys if name}
        self._cells |= {name: sheet.texts(name) for name in (columns.text, columns.question, columns.answer) if name}
        self._case_ids = columns.case_ids
        amounts = [name for name in columns.static if name not in (*columns.ids, *columns.categorical)]
        self._amounts = {name: numbers.read(name) for name in amounts if numbers.is_numeric(name)}

    def unit(self, *columns: str) -> str | None:
        """Of one channel, which has several columns where a row is a series."""
        written = self.numbers.unit(*columns)
        return self.columns.units.get(columns[0], written)

    def case(self, rows: Rows, steps: Rows, channels: list[Channel], timeline: Timeline) -> Case:
        """`rows` are the record's rows in time order, and `steps` their places in it."""
        columns = self.columns
        ids = {column: self._cells[column][int(rows[0])] for column in columns.ids}
        names = {column: text.replace("%", "%25").replace("/", "%2F") for column, text in ids.items()}
        record = Record("/".join(names.values()), "", channels)
        record.start, record.freq, record.times = timeline.start, timeline.freq, timeline.times
        if timeline.ticks is not None and timeline.start is None:
            record.counter = timeline.ticks / 1e6
        record.static = {name: value for name in columns.static if (value := self._static(name, rows)) is not None}
        if not columns.has_cases:  # an id such as `faulty_07` states the answer
            record.item = ", ".join(f"{column} {text}" for column, text in ids.items()) or None
        if label := self._constant(columns.label, rows):
            record.labels = (label,)
        if columns.anomalies and not columns.by_rows:
            self._take_anomalies(record, columns.anomalies, rows, steps)
        if columns.text:
            texts = zip(steps.tolist(), self._in_rows(columns.text, rows), strict=True)
            record.texts = tuple(dict.fromkeys((step, text) for step, text in texts if text))
        if columns.question and columns.answer:
            record.questions = self._questions(columns.question, columns.answer, rows)
        if columns.split:
            self._take_split(record, columns.split, rows, steps)
        entity = self._constant(columns.entity, rows) or "/".join(names[column] for column in self._case_ids)
        return Case(record, entity or None, timeline.ticks)

    def _in_rows(self, column: str, rows: Rows) -> list[str | None]:
        cells = self._cells[column]
        return [cells[int(rows[0])]] if len(rows) == 1 else cells.gather(rows).to_list()

    def _static(self, column: str, rows: Rows) -> float | str | None:
        """An id is a category, even if it is a number."""
        word = self._constant(column, rows, "Name a column that changes over time under `covariates`.")
        if word is None or column not in self._amounts:
            return word
        amount = float(np.fmax.reduce(self._amounts[column][rows]))
        return amount if np.isfinite(amount) else None

    def _constant(self, column: str | None, rows: Rows, remedy: str = _TELL_APART) -> str | None:
        """The one value that a series has in `column`. It may stand in any of its rows."""
        if column is None:
            return None
        cells = self._in_rows(column, rows)
        found = [cell for cell in dict.fromkeys(cells) if cell is not None]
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
        pairs = list(zip(self._in_rows(questions, rows), self._in_rows(answers, rows), strict=True))
        given: dict[str, str] = {}
        for row, (question, answer) in zip(rows, pairs, strict=True):
            if question and answer and given.setdefault(question, answer) != answer:
                problem = "answers a question on this series a second time. Set `id` to tell the cases apart."
                raise self.sheet.fault(answers, row, problem)
            if question and not answer:
                raise self.sheet.fault(answers, row, "leaves a question without its answer.")
            if answer and not question:
                raise self.sheet.fault(questions, row, "leaves an answer without its question.")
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
