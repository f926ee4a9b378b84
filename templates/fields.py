"""What a template may say. Training and inference both build their prompts from these fields."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tsllm.schemas.example import Series
from tsllm.schemas.frequency import MICROSECONDS, Frequency
from tsllm.schemas.record import Record
from tsllm.templates.wordings import series_mark

Fields = dict[str, Any]

RECORD_FIELDS = ("dataset", "description", "freq", "every", "length", "channels")
WINDOW_FIELDS = (*RECORD_FIELDS, "item", "start", "end")
FORECAST_FIELDS = (*WINDOW_FIELDS, "horizon", "ahead", "past_covariates", "future_covariates")
CLASSIFICATION_FIELDS = (*RECORD_FIELDS, "attributes", "options", "multi_label", "shots")
QUESTION_FIELDS = (*RECORD_FIELDS, "start", "end", "attributes", "question", "set_answer", "notes")
REPORT_INSTRUCTIONS = {
    "structured": "Write a structured report in short labelled lines, of only what the signal shows.",
    "narrative": "Write a narrative report that tells the findings in flowing prose.",
    "interpretative": "Write an interpretative report that gives the findings and then says what they mean.",
    "computed": "Write a short report on this recording.",
}
_PLAIN_TIME = len("2020-01-31T14:00:00")


def channel_fields(series: Sequence[Series], first: int = 0) -> list[Fields]:
    """Returns the fields of series that have the indexes from `first` on. A template never sees their values."""
    return [
        {"name": one.name, "unit": one.unit, "title": one.title, "signal": series_mark(index)}
        for index, one in enumerate(series, first)
    ]


def record_fields(record: Record, series: Sequence[Series]) -> Fields:
    """Returns the fields that every prompt may use.

    None of them tells one record of a dataset from another, so they cannot reveal a label.
    """
    return {
        "dataset": record.dataset,
        "description": record.description,
        "freq": series[0].freq,
        "every": record.freq.words if record.freq else None,
        "length": len(series[0].values),
        "channels": channel_fields(series),
    }


def window_fields(record: Record, series: Sequence[Series]) -> Fields:
    """Returns `record_fields` with the item's name and the window's first and last times."""
    fields = record_fields(record, series)
    first = series[0]
    end = first.start and record.time_at(first.offset + len(first.values) - 1)
    fields["item"] = record.item
    fields["start"] = readable_time(first.start) if end else None
    fields["end"] = readable_time(end)
    return fields


def forecast_fields(
    record: Record, histories: Sequence[Series], horizon: int, past: Sequence[Series], future: Sequence[Series]
) -> Fields:
    """Returns the template fields of a forecast.

    The example's series are `histories`, `past` and `future`, in that order. `future` includes the horizon.
    """
    fields = window_fields(record, histories)
    fields["horizon"] = horizon
    fields["ahead"] = _ahead(horizon, record.freq)
    fields["past_covariates"] = channel_fields(past, len(histories)) if past else []
    fields["future_covariates"] = channel_fields(future, len(histories) + len(past)) if future else []
    return fields


def classification_fields(
    record: Record, series: Sequence[Series], shots: Sequence[tuple[Sequence[Series], str]]
) -> Fields:
    """Returns the template fields of a classification.

    The example's series are the case's own, then those of each labelled shot.
    """
    fields = record_fields(record, series)
    fields["attributes"] = record.attributes
    fields["options"] = record.classes
    fields["multi_label"] = record.multi_label
    fields["shots"] = []
    first = len(series)
    for shown, label in shots:
        fields["shots"].append({"channels": channel_fields(shown, first), "label": label})
        first += len(shown)
    return fields


def question_fields(record: Record, series: Sequence[Series], question: str, set_answer: bool = False) -> Fields:
    """Returns the fields of a prompt that asks `question` about the series."""
    fields = window_fields(record, series)
    del fields["item"]  # ids such as `faulty_07` state the answer
    fields["attributes"] = record.attributes
    fields["question"] = question
    fields["set_answer"] = set_answer
    fields["notes"] = [text for _, text in record.texts]
    return fields


@lru_cache(maxsize=4096)
def _ahead(horizon: int, freq: Frequency | None) -> str:
    """What follows "the next". It always tells the number of steps: `12 days`, `month`, `2 days (48 steps)`."""
    words = duration(horizon, freq)
    counts_steps = horizon == 1 or (words.split()[0] == str(horizon) and " and " not in words)
    return words.removeprefix("1 ") + ("" if counts_steps else f" ({horizon} steps)")


def duration(steps: int, freq: Frequency | None) -> str:
    """Spells out a duration exactly, as in `36 hours` or, without a frequency, `12 steps`."""
    if freq is None:
        return f"{steps} steps" if steps > 1 else "1 step"
    whole = Frequency(steps * freq.multiple, freq.unit)
    if freq.unit in MICROSECONDS:
        whole = Frequency.of_step(whole.multiple * MICROSECONDS[freq.unit])
    if whole.unit in ("s", "min") and whole.multiple > 120:
        larger, rest = Frequency(1, "min" if whole.unit == "s" else "h"), Frequency(1, whole.unit)
        return f"{duration(whole.multiple // 60, larger)} and {duration(whole.multiple % 60, rest)}"
    return whole.words if whole.multiple > 1 else f"1 {whole.words}"


def numeral(value: float, unit: float) -> str:
    """Formats a value rounded to the power of ten at or below `unit`, without trailing zeros."""
    if not value or not unit:
        return "0"
    place = math.floor(math.log10(unit) + 1e-9)
    if not 1e-9 <= max(abs(value), unit * 1000) < 1e15:
        digits = min(math.floor(math.log10(abs(value))) - place + 1, 15)
        return f"{value:.{digits}g}" if digits > 0 else "0"
    return f"{value:z.{-place}f}".rstrip("0").rstrip(".") if place < 0 else f"{round(value, -place):z.0f}"


def readable_time(time: str | None) -> str | None:
    """Shortens an ISO time to `2020-01-31` or `2020-01-31 14:00`, since trailing zeros only cost tokens."""
    if time and len(time) > _PLAIN_TIME and time[-6] in "+-":
        return f"{readable_time(time[:-6])} UTC{time[-6:].replace('+00:00', '')}"
    return time and time.removesuffix("T00:00:00").removesuffix(":00").replace("T", " ")
