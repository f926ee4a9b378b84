"""TimeSeriesExam: choice questions about generated series. All of it is test data."""

from collections.abc import Iterator
from string import ascii_uppercase

import numpy as np
from pydantic import BaseModel, Field

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.record import Channel, Question, Record
from tsllm.sources.base import About, Chunk
from tsllm.sources.exams import Exam

_DATASET = "time_series_exam"
_MISSPELT = {"Anolmaly Detection": "Anomaly Detection"}


class _Row(BaseModel):
    id: int
    tid: int
    question: str
    options: list[str | int | float] = Field(min_length=2, max_length=len(ascii_uppercase))
    answer: str | int | float
    category: str
    subcategory: str
    difficulty: str
    question_hint: str | None = None
    ts: list[float] | None = None
    ts1: list[float] | None = None
    ts2: list[float] | None = None


class TimeSeriesExam(Exam):
    """Reads TimeSeriesExam's questions, which are all test data."""

    about = About(
        "TimeSeriesExam: choice questions on generated series, for testing only (JSON)",
        "MIT",
        "Cai et al. (2024), TimeSeriesExam: A Time Series Understanding Exam",
        "https://github.com/moment-timeseries-foundation-model/TimeSeriesExam",
        terms="open",
        domain="Synthetic",
    )

    hints: bool = Field(False, description="Show each question's own hint, as the exam's `--add_question_hint` does.")

    def inputs(self) -> list[Chunk]:
        """Each round refines the one before it, so only the last is read."""
        return [Chunk(_DATASET, self.files(lambda name: name.endswith("qa_dataset.json"), "qa_dataset.json")[-1])]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        for number, row in self.rows(chunk, _Row):
            series = {"Series": row.ts} if row.ts else {"Series 1": row.ts1, "Series 2": row.ts2}
            if not all(series.values()):
                raise UserError(f"row {number} has neither `ts` nor both `ts1` and `ts2`.")
            if row.answer not in row.options:
                raise UserError(f"row {number}: the answer {excerpt(row.answer)} is not among the options.")
            if self.hints and row.question_hint is None:
                raise UserError(f"row {number} has no `question_hint`, so `hints` cannot be used.")
            yield Record(
                f"{_DATASET}/{row.id}",
                _DATASET,
                [Channel(name, np.array(values)) for name, values in series.items()],
                split="test",
                questions=(_question(row, self.hints),),
            )


def _question(row: _Row, with_hint: bool) -> Question:
    """The options keep the file's order, and the hint follows them."""
    options, right = [str(option) for option in row.options], row.options.index(row.answer)
    listed = [f"{letter}. {option}" for letter, option in zip(ascii_uppercase, options, strict=False)]
    facts = {
        "options": options,
        "letter": ascii_uppercase[right],
        "category": _MISSPELT.get(row.category, row.category),
        "subcategory": row.subcategory,
        "difficulty": row.difficulty,
        "template_id": row.tid,
    }
    hint = [f"Hint: {row.question_hint}"] if with_hint and row.question_hint else []
    text = "\n".join([row.question, *listed, *hint, "Reply with the right option and its letter."])
    return Question(text, f"{options[right]} ({ascii_uppercase[right]})", facts=facts)
