"""Context is Key: forecasts that cannot be made well without their text. All of it is test data."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, Json

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import About, Chunk
from tsllm.sources.exams import Exam

_DATASET = "context_is_key"

_Columns = Json[dict[str, dict[str, float]]]


class _Row(BaseModel):
    name: str
    seed: int
    weight: Fraction = Field(gt=0)
    context_sources: list[str]
    background: str | None
    scenario: str | None
    constraints: str | None
    seasonal_period: int
    past_time: _Columns
    future_time: _Columns
    metric_scaling: float = Field(gt=0)
    region_of_interest: list[int]
    constraint_min: float | None
    constraint_max: float | None
    constraint_variable_max_index: list[int]
    constraint_variable_max_values: list[float]


class ContextIsKey(Exam):
    """Reads the forecasts of Context is Key, which are all test data."""

    about = About(
        "Context is Key: forecasts that need their text, for testing only (JSON Lines)",
        "Apache-2.0",
        "Williams et al. (2025), Context is Key: A Benchmark for Forecasting with Essential Textual Information",
        "https://github.com/ServiceNow/context-is-key-forecasting",
        terms="open",
    )

    def inputs(self) -> list[Chunk]:
        return [Chunk(_DATASET, self.files(lambda name: name.endswith("all_tasks.json"), "all_tasks.json")[0])]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        for number, row in self.rows(chunk, _Row):
            try:
                yield _record(row)
            except ValueError as error:
                raise UserError(f"row {number}: {error}.") from error


def _record(row: _Row) -> Record:
    """The history and the future as one channel. `facts["origin"]` is the first step to forecast."""
    # The target is the last column, whose name can hint at what the text says.
    past = next(reversed(row.past_time.values()), {})
    future = next(reversed(row.future_time.values()), {})
    if not past or not future:
        raise ValueError("past_time or future_time has no value")
    maxima = list(zip(row.constraint_variable_max_index, row.constraint_variable_max_values, strict=True))
    if not all(0 <= step < len(future) for step in (*row.region_of_interest, *row.constraint_variable_max_index)):
        raise ValueError(f"it names a step outside its {len(future)} future steps")
    times = np.array([time.removesuffix("Z") for time in (*past, *future)], dtype="datetime64[us]")
    freq = _frequency(times)
    return Record(
        f"{_DATASET}/{row.name}/{row.seed}",
        _DATASET,
        [Channel("value", np.array([*past.values(), *future.values()]))],
        split="test",
        start=times[0].item(),
        freq=freq,
        times=None if freq else times,
        description=(row.background or "").strip() or None,
        texts=tuple((len(past) - 1, text.strip()) for text in (row.scenario, row.constraints) if text),
        facts={
            "task": row.name,
            "origin": len(past),
            "weight": float(row.weight),
            "context_sources": row.context_sources,
            "season": max(row.seasonal_period, 1),
            "scaling": row.metric_scaling,
            "region_of_interest": row.region_of_interest,
            "minimum": _bound(row.constraint_min),
            "maximum": _bound(row.constraint_max),
            "maxima": maxima,
        },
    )


def _bound(value: float | None) -> float | None:
    """The Hub's edition writes an absent bound as an infinity."""
    return value if value is not None and math.isfinite(value) else None


def _frequency(times: NDArray[np.datetime64]) -> Frequency | None:
    months = times.astype("datetime64[M]")
    monthly = bool((months == times).all())
    steps = np.unique(np.diff(months if monthly else times).astype(np.int64))
    if len(steps) != 1 or steps[0] <= 0:
        return None
    step = int(steps[0])
    return Frequency.of_months(step) if monthly else Frequency.of_step(step)
