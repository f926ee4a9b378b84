"""The `contextual_forecasting` task: a forecast from a history and the texts that were known by its end."""

from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.forecasting import Forecast, Forecasting
from tsllm.pipelines.tasks.passages import first_piece
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, series_tokens
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import FORECAST_FIELDS, Fields, readable_time

_PROMPT = "contextual_forecasting"
_BUSINESS_DAYS = {"context": (32, 256), "horizon": (32, 32), "stride": 16}  # the paper's, for stocks
_OTHER_STEPS = {"context": (8, 256), "horizon": (2, 16), "stride": 4}

_SHORT_CHARACTERS = 400
_LONG_TEXT_PLACES = 4
# English has about four characters to a token. Market news is full of figures, which have one.
_CHARACTERS_PER_TOKEN = 2.5
_WORDING_TOKENS, _DATE_CHARACTERS = 160, 50
_LEAST_CHARACTERS = 100
_SHORTENED = " [...]"


class ContextualForecasting(Task):
    """Asks for a forecast from a history and its texts."""

    context: Annotated[Range, at_least(1)] | None = Field(
        None, description="By default `[8, 256]`, or `[32, 256]` for business days."
    )
    horizon: Annotated[Range, at_least(1)] | None = Field(
        None, description="By default `[2, 16]`, or 32 for business days."
    )
    stride: int | None = Field(None, ge=1, description="By default 4, or 16 for business days.")
    channels: Annotated[Range, at_least(1)] = Field(
        (1, 8), description="The range of channels that are forecast together."
    )
    covariates: int = Field(8, ge=0, description="The most covariates to show.")
    texts: int = Field(
        16, ge=1, description="The most texts. One with several lines or over 400 characters counts as four."
    )

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {_PROMPT: (*FORECAST_FIELDS, "origin", "texts")}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """The origins whose shortest history has a text. No text of an earlier split counts, so splits share none."""
        steps = np.array([step for step, _ in record.texts], dtype=np.int64)
        if (np.diff(steps) < 0).any():
            raise UserError(f"the texts of record {record.id!r} are not in time order. Its source must sort them.")
        steps = steps[(span.start <= steps) & (steps < span.stop)]
        if not len(steps):
            raise Drop("no text")
        forecasting = self._forecasting(record)
        groups = []
        for group in forecasting.candidates(record, span):
            origins = np.asarray(group.positions, dtype=np.int64)
            origins = origins[
                np.searchsorted(steps, origins - forecasting.context[0]) < np.searchsorted(steps, origins)
            ]
            if len(origins):
                groups.append(replace(group, positions=origins, usual=len(origins)))
        if not groups:
            raise Drop("no text before a forecast's origin")
        return groups

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        forecast = self._forecasting(record).draw(record, span, group, position, dice)
        chosen = self._latest(record, max(forecast.start, span.start), position)
        shown = _within(_room(forecast, kit.max_tokens), [record.texts[index][1] for index in chosen])
        texts = [_text_fields(record, index, text) for index, text in zip(chosen, shown, strict=False)][::-1]
        origin = record.time_at(position) if record.freq else None  # an irregular time is not known ahead
        forecast.fields.update(origin=readable_time(origin), texts=texts)
        return forecast.example(
            _PROMPT,
            dice,
            kit,
            text_offsets=[record.texts[index][0] for index in chosen[: len(shown)]][::-1],
            shortened=sum(text != record.texts[index][1] for index, text in zip(chosen, shown, strict=False)),
        )

    def _forecasting(self, record: Record) -> Forecasting:
        return _with_defaults(self, record.freq is not None and record.freq.unit == "B")

    def _latest(self, record: Record, start: int, origin: int) -> list[int]:
        """Indices of the newest texts of these steps, newest first."""
        first, stop = (bisect_left(record.texts, step, key=itemgetter(0)) for step in (start, origin))
        chosen: list[int] = []
        places = self.texts
        for index in range(stop - 1, first - 1, -1):
            text = record.texts[index][1]
            places -= _LONG_TEXT_PLACES if len(text) > _SHORT_CHARACTERS or "\n" in text else 1
            if places < 0 and chosen:
                break
            chosen.append(index)
        return chosen


@lru_cache(maxsize=64)
def _with_defaults(task: ContextualForecasting, business_days: bool) -> Forecasting:
    given: dict[str, Any] = task.model_dump(exclude={"templates", "texts"}, exclude_none=True)
    return Forecasting.model_validate((_BUSINESS_DAYS if business_days else _OTHER_STEPS) | given)


def _room(forecast: Forecast, max_tokens: int) -> int:
    """How many characters are left for the texts."""
    series = [*forecast.inputs, *forecast.outputs]
    tokens = max_tokens - _WORDING_TOKENS - sum(series_tokens(len(one.values)) for one in series)
    said = [forecast.fields["description"], *(one.name for one in series), *(one.unit for one in series)]
    return int(tokens * _CHARACTERS_PER_TOKEN) - sum(len(text) for text in said if text)


def _within(room: int, texts: list[str]) -> list[str]:
    """The longest are shortened alike, and say so. Where even that is not enough, the last are left out."""
    texts = texts[: max(room // (_LEAST_CHARACTERS + _DATE_CHARACTERS), 1)]
    room -= len(texts) * _DATE_CHARACTERS
    for count, length in enumerate(sorted(map(len, texts))):
        share = max(room // (len(texts) - count), _LEAST_CHARACTERS)
        if length > share:
            return [text if len(text) <= share else first_piece(text, share).rstrip() + _SHORTENED for text in texts]
        room -= length
    return texts


def _text_fields(record: Record, index: int, text: str) -> Fields:
    step = record.texts[index][0]
    return {
        "date": record.text_dates[index] if record.text_dates else readable_time(record.time_at(step)),
        "text": text,
    }
