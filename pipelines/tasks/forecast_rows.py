"""Writes many forecasts of one lone series as a shard's rows, without an object or a Jinja call for each."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from tsllm.schemas.example import Series
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Record
from tsllm.schemas.shards import Rows
from tsllm.templates.fields import forecast_fields, readable_time
from tsllm.templates.wordings import builtin_wording

_TASK = "forecasting"
_ANSWER = ("assistant", (1,))


class _Prompt(NamedTuple):
    """A built-in wording as format strings for the text before and after the series."""

    before: str
    after: str
    is_dated: bool


@lru_cache(maxsize=64)
def _prompts(freq: Frequency | None, has_description: bool, has_item: bool) -> Callable[[str, int, bool], _Prompt]:
    """Renders a wording once, with a placeholder for each field that it only prints or tests for presence."""
    record = Record("", "{0}", [], freq=freq)
    record.description, record.item = "{1}" if has_description else None, "{2}" if has_item else None
    history = Series("{3}", np.empty(0), freq="{4}" if freq else None)

    @cache
    def prompt(wording: str, horizon: int, has_times: bool) -> _Prompt:
        fields = forecast_fields(record, [history], horizon, [], []) | {"length": "{5}"}
        if has_times:
            fields |= {"start": "{6}", "end": "{7}"}
        before, _, *after = map(str, builtin_wording(_TASK, wording).render(fields, 1))
        return _Prompt(before, "".join(after), "{7}" in "".join([before, *after]))

    return prompt


def forecast_rows(record: Record, ids: Sequence[str], forecasts: Sequence[tuple[int, int, int, str]]) -> Rows:
    """Each forecast is an origin, the history's first step, a horizon and the name of a built-in wording."""
    (channel,), rows = record.channels, Rows()
    whole = record.window(channel)
    time_at: Callable[[int], str | None] = record.time_at
    if record.start and record.freq and record.times is None:
        time_at = record.freq.iso_times(record.start)
    name, freq, unit, derived = whole.name, whole.freq, whole.unit, whole.derived
    prompt_of = _prompts(record.freq, bool(record.description), bool(record.item))
    about = (record.dataset, record.description, record.item, whole.title, freq)

    for example, (origin, start, horizon, wording) in zip(ids, forecasts, strict=True):
        context, first, last = origin - start, time_at(start), None
        prompt = prompt_of(wording, horizon, True)
        if prompt.is_dated and not (last := first and time_at(origin - 1)):
            prompt = prompt_of(wording, horizon, False)
        fields = (*about, context, last and readable_time(first), last and readable_time(last))
        before, after = prompt.before.format(*fields).lstrip(), prompt.after.format(*fields)

        meta = f'{{"template":"{wording}","context":{context},"horizon":{horizon}}}'
        rows.examples.append((example, record.dataset, _TASK, record.entities, 2, 2, 0, 0, 0, meta))
        rows.messages += ("user", (before, 0, after) if after else (before, 0)), _ANSWER
        rows.series.append((name, context, first, freq, unit, record.id, start, derived, None))
        rows.series.append((name, horizon, time_at(origin), freq, unit, record.id, origin, derived, 0))

    windows = [channel.values[start : origin + horizon] for origin, start, horizon, _ in forecasts]
    rows.values = [np.concatenate(windows)]
    rows.points = len(rows.values[0])
    return rows
