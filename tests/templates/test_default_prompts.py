"""Trained checkpoints and published scores depend on the default wordings, so their text is fixed."""

from datetime import datetime

import numpy as np
import pytest

from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.templates.fields import classification_fields, duration, forecast_fields, question_fields
from tsllm.templates.wordings import builtin_wording

RECORD = Record("a", "shop", [Channel("sales", np.ones(9), "kg")], start=datetime(2020, 1, 1), freq=Frequency(1, "D"))
RECORD.description, RECORD.classes = "A shop.", ("x", "y")
SERIES = [RECORD.window(RECORD.channels[0])]
FIELDS = (
    forecast_fields(RECORD, SERIES, 5, [], [])
    | question_fields(RECORD, SERIES, "Why?")
    | classification_fields(RECORD, SERIES, [])
    | {"texts": [{"date": "2020-01-02", "text": "Rain."}]}
)
METADATA = "Dataset: shop\nAbout: A shop.\nFrequency: D\nObserved: 2020-01-01 to 2020-01-09\n"
NORMAL = "Generate the normal behaviour expected of this series, without any anomalies."
CONTEXT = "A shop.\nContext:\n- 2020-01-02: Rain.\n"


@pytest.mark.parametrize(
    ("prompt", "wording", "text"),
    [
        ("forecasting", None, "A shop.\nsales (kg): 0\nForecast the next 5 steps, one every day."),
        ("forecasting", "metadata", f"{METADATA}Target sales (kg): 0\nHorizon: 5\nPredict the target."),
        ("contextual_forecasting", None, f"{CONTEXT}sales (kg): 0\nForecast the next 5 values, one every day."),
        ("qa", None, "A shop.\nsales (kg): 0\nWhy?"),
        ("classification", None, "Classify this series from shop. A shop.\nOptions: x; y\n\nsales (kg): 0\nClass:"),
        ("anomaly_normal", None, f"{NORMAL} A shop.\nsales (kg): 0"),
    ],
)
def test_a_default_prompt_is_that_of_the_first_release(prompt, wording, text):
    assert "".join(map(str, builtin_wording(prompt, wording).render(FIELDS, 1))) == text


@pytest.mark.parametrize(
    ("steps", "freq", "words"),
    [(1, None, "1 step"), (48, "h", "2 days"), (1, "M", "1 month"), (13, "15min", "3 hours and 15 minutes")],
)
def test_a_duration_is_exact(steps, freq, words):
    assert duration(steps, freq and Frequency.parse(freq)) == words
