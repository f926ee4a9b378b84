"""The table of a run's predictions: a row for each case, with what was asked, the model's answer and the truth."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tsllm.evaluation.benchmarks.anomalies import Window
from tsllm.evaluation.benchmarks.base import Case, Marks, Posed
from tsllm.evaluation.queries import LEVELS, Choice, Prediction, Question, SeriesQuery
from tsllm.schemas.example import Floats

PredictionRow = dict[str, Any]

_VALUES = pa.list_(pa.float64())
SCHEMA = pa.schema(
    {
        "model": pa.string(),
        "case": pa.string(),
        "groups": pa.list_(pa.string()),
        "prompt": pa.string(),
        "reply": pa.string(),
        "answer": pa.string(),
        "right": pa.bool_(),
        "lengths": pa.list_(pa.int32()),  # of the series that lie end to end in each of the next columns
        "truth": _VALUES,
        "forecast": _VALUES,
        **{f"q{level:g}": _VALUES for level in LEVELS},
        "forecast_without_text": _VALUES,
        "marks": pa.string(),  # JSON
    }
)


def row_of(case: Case, posed: Posed, predictions: Sequence[Prediction], marks: Marks) -> PredictionRow:
    """Returns a case's row of `predictions.parquet`, without `model`.

    A column that does not apply, or that the model left unanswered, is absent.
    """
    query, first = posed.queries[0], predictions[0]
    asked = [parts for role, parts in query.prompt.messages if role == "user"][-1:]
    row: PredictionRow = {
        "case": case.id,
        "groups": list(case.groups),
        "prompt": "".join(part if isinstance(part, str) else "<series>" for parts in asked for part in parts),
        "right": bool(marks["right"]) if "right" in marks else None,
        "marks": json.dumps(marks),
    }
    if isinstance(query, Question):
        return row | {"reply": reply_of(first), "answer": true_answer(posed)}
    if isinstance(query, SeriesQuery):
        row |= {"lengths": query.wanted, "truth": np.concatenate(true_series(posed))}
        for name, estimates in zip(("forecast", "forecast_without_text"), predictions, strict=False):
            if isinstance(estimates, list):
                row[name] = np.concatenate([one.values for one in estimates])
        if isinstance(first, list) and all(one.quantiles is not None for one in first):
            quantiles = np.concatenate([one.paths for one in first]).T.copy()
            row |= {f"q{level:g}": values for level, values in zip(LEVELS, quantiles, strict=True)}
    return row


def reply_of(prediction: Prediction) -> str | None:
    return prediction.reply if isinstance(prediction, Choice) else prediction if isinstance(prediction, str) else None


def true_answer(posed: Posed) -> str:
    return str(posed.truth if isinstance(posed.truth, str) else posed.truth[0])


def true_series(posed: Posed) -> list[Floats]:
    """One for each series that is asked for. On the anomaly sets they are the observed ones."""
    query = posed.queries[0]
    assert isinstance(query, SeriesQuery)
    return list(posed.truth.values if isinstance(posed.truth, Window) else posed.truth[: len(query.wanted)])
