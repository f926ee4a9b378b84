"""One row in the ChatTS convention, to and from a conversation.

`input` holds `<ts><ts/>` for each list of raw values in `timeseries`, and `output` is text. `system` and `history`
are those of its trainer, LLaMA-Factory. `tsllm` is ours: JSON text with what the convention has no place for.
"""

import hashlib
import io
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import orjson
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, Json, StrictFloat, ValidationError
from pydantic_core import from_json, to_json

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.example import Example, Floats, Message, Series, Split
from tsllm.schemas.record import Channel, Record
from tsllm.sources.stored import stored_record

PLACEHOLDER = "<ts><ts/>"
INDEX_NAME = "dataset_info.json"
COLUMNS = {"prompt": "input", "response": "output", "timeseries": "timeseries"}
COLUMNS |= {"system": "system", "history": "history"}

_ROLES = re.compile(r"(system )?(user assistant )+")


class Unfit(Exception):
    """Raised if the ChatTS convention cannot hold an example. The message is the reason under which it is counted."""


class _Answer(BaseModel):
    """A series that the assistant wrote, which stands in its turn's text as a list of numbers."""

    turn: int
    start: int
    stop: int
    scale_from: int | None


class _Origin(BaseModel):
    start: str | None = None
    freq: str | None = None
    record: str | None = None
    offset: int = Field(0, ge=0, lt=2**62)
    derived: str | None = None


_ORIGIN_FIELDS = tuple(_Origin.model_fields)


class _Extra(BaseModel):
    dataset: str | None = None
    task: str = "text"
    meta: dict[str, Any] = {}
    entities: tuple[str, ...] = ()
    names: list[tuple[str, str | None]] = []  # and units, of `timeseries` and then of `answers`
    origins: list[_Origin] = []  # of the same series
    layout: list[list[tuple[str, int]]] = []  # each message's parts in the corpus: a text's length, a series' number
    scales: list[int | None] = []  # `scale_from`, by those numbers
    answers: list[_Answer] = []


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    # ChatTS's evaluation sets say `question` and `answer`.
    input: str = Field(validation_alias=AliasChoices("input", "question"))
    output: str = Field(validation_alias=AliasChoices("output", "answer"))
    timeseries: list[list[StrictFloat | None]] | None = None
    system: str | None = None
    history: list[tuple[str, str]] | None = None
    tsllm: Json[_Extra] | None = None


def to_line(example: Example, keep_gaps: bool) -> bytes:
    """Writes an example as one line of JSON, or raises `Unfit` if the convention cannot hold it."""
    roles = "".join(f"{message.role} " for message in example.messages)
    if not _ROLES.fullmatch(roles):
        raise Unfit("examples that are not questions with answers")
    if not keep_gaps and any(np.isnan(series.values).any() for series in example.series):
        raise Unfit("examples with missing values (see --keep-gaps)")
    shown: list[int] = []
    written: list[int] = []
    answers, texts = [], []
    for turn, (role, parts) in enumerate(example.messages):
        text, marks = "", len(shown)
        for part in parts:
            if isinstance(part, str):
                text += part
            elif role == "assistant":
                series = example.series[part]
                numbers = _json(np.ascontiguousarray(series.values)).decode().replace(",", ", ")
                source = shown.index(series.scale_from) if series.scale_from in shown else None
                answers.append({"turn": turn, "start": len(text), "stop": len(text + numbers), "scale_from": source})
                written.append(part)
                text += numbers
            else:
                shown.append(part)
                text += PLACEHOLDER
        if text.count("<ts>") + text.count("<ts/>") != 2 * (len(shown) - marks):
            raise Unfit("examples whose own text holds <ts> or <ts/>")
        texts.append(text)
    system = texts.pop(0) if len(texts) % 2 else ""
    ordered = [example.series[index] for index in (*shown, *written)]
    extra = {
        "dataset": example.dataset,
        "task": example.task,
        "meta": example.meta,
        "entities": list(example.entities),
        "names": [(one.name, one.unit) for one in ordered],
        "origins": [{name: getattr(one, name) for name in _ORIGIN_FIELDS} for one in ordered],
        "layout": [[_describe(part) for part in parts] for _, parts in example.messages],
        "scales": [one.scale_from for one in example.series],
        "answers": answers,
    }
    row = {
        "id": example.id,
        "input": texts[-2],
        "output": texts[-1],
        "timeseries": [np.ascontiguousarray(example.series[index].values) for index in shown],
        "system": system,
        "history": list(zip(texts[:-2:2], texts[1:-2:2], strict=True)),
        "tsllm": to_json(extra, inf_nan_mode="null").decode(),
    }
    return _json(row) + b"\n"


def _describe(part: str | int) -> tuple[str, int]:
    return ("text", len(part)) if isinstance(part, str) else ("series", part)


def _json(content: Any) -> bytes:
    """orjson writes arrays without making Python floats of them, and a missing value as null."""
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def to_record(content: Any, record_id: str, dataset: str, split: Split | Callable[[str], Split] = "train") -> Record:
    """Converts a row to a record.

    A row that tsllm exported comes back as the example that it was. `split` may be a function of an entity.

    Another row's entities stand for its series, so that all questions on one series can be kept in one split.
    """
    try:
        row = _Row.model_validate(content)
    except ValidationError as error:
        raise UserError(_explain(error)) from error
    extra = row.tsllm or _Extra()
    turns = [("system", row.system)] if row.system else []
    for question, answer in [*(row.history or []), (row.input, row.output)]:
        turns += [("user", question), ("assistant", answer)]
    values = [np.array(series, dtype=np.float64) for series in row.timeseries or []]
    marks = sum(text.count(PLACEHOLDER) for _, text in turns)
    if marks != len(values):
        raise UserError(f"its text has {marks} {PLACEHOLDER}, but `timeseries` has {len(values)} series.")
    if not all(map(len, values)):
        raise UserError("a series in `timeseries` is empty.")

    answers = defaultdict(list)
    for written in extra.answers:
        answers[written.turn].append(written)
    messages, scales, inputs = [], {}, iter(range(marks))
    for turn, (role, text) in enumerate(turns):
        parts: list[str | int] = []
        position = 0
        for written in answers[turn]:
            if written.scale_from is not None and 0 <= written.scale_from < marks:
                scales[len(values)] = written.scale_from
            parts += [text[position : written.start], len(values)]
            values.append(_numbers(text[written.start : written.stop]))
            position = written.stop
        first, *rest = text[position:].split(PLACEHOLDER)
        parts += [first, *(part for piece in rest for part in (next(inputs), piece))]
        messages.append(Message(role, [part for part in parts if part != ""]))

    # Unrelated rows share constant series.
    varying = [series.tobytes() for series in values if (series != series[0]).any()] or [row.input.encode()]
    entities = tuple(dict.fromkeys(f"chatts:{hashlib.sha256(data).hexdigest()[:16]}" for data in varying))
    entities, is_whole = extra.entities or entities, all(parts for _, parts in messages)
    own_split = split(entities[0]) if callable(split) else split
    if row.tsllm and is_whole:
        series = _series(values, extra, scales)
        example = Example(messages, series, extra.task, "", extra.dataset or dataset, entities, extra.meta)
        return stored_record(record_id, _restored(example, extra.layout, extra.scales), own_split)
    channels = [Channel(f"series {number}", one) for number, one in enumerate(values, 1)]
    said = tuple(messages) if is_whole else ()  # a task counts it as dropped
    return Record(record_id, dataset, channels, own_split, entities=entities, messages=said)


def _series(values: list[Floats], extra: _Extra, scales: dict[int, int]) -> list[Series]:
    """The series of an exported row, with their names and origins if the row still fits them."""
    count = len(values)
    names = extra.names if len(extra.names) == count else [(f"series {n + 1}", None) for n in range(count)]
    origins = extra.origins if len(extra.origins) == count else [_Origin()] * count
    series = [
        Series(name, own, unit=unit, **dict(origin))
        for own, (name, unit), origin in zip(values, names, origins, strict=True)
    ]
    for index, source in scales.items():
        series[index].scale_from = source
    return series


def _restored(example: Example, layout: list[list[tuple[str, int]]], scales: list[int | None]) -> Example:
    """Cuts the texts and numbers the series as the corpus did, since `meta` cites both. An edited row is left."""
    wanted = [size for parts in layout for kind, size in parts if kind == "series"]
    found = [part for _, parts in example.messages for part in parts if isinstance(part, int)]
    texts = ["".join(part for part in parts if isinstance(part, str)) for _, parts in example.messages]
    lengths = [sum(size for kind, size in parts if kind == "text") for parts in layout]
    if lengths != list(map(len, texts)) or len(wanted) != len(found) or set(wanted) != set(range(len(scales))):
        return example
    if not set(scales) <= {None, *wanted}:
        return example
    messages = []
    for (role, _), text, parts in zip(example.messages, texts, layout, strict=True):
        rest = io.StringIO(text, newline="")
        messages.append(Message(role, [rest.read(size) if kind == "text" else size for kind, size in parts]))
    places = dict(zip(wanted, found, strict=True))
    series = [replace(example.series[places[number]], scale_from=scale) for number, scale in enumerate(scales)]
    return replace(example, messages=messages, series=series)


def _numbers(text: str) -> np.typing.NDArray[np.float64]:
    try:
        values = np.array(from_json(text), dtype=np.float64)
        if values.ndim == 1 and len(values):
            return values
    except (ValueError, TypeError):
        pass
    raise UserError("its answer was edited, and no longer fits its key `tsllm`. Remove that key.")


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"]:
        return "it is not a JSON object with `input`, `output` and `timeseries`."
    key = first["loc"][0]
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return f"it has no `{key}`. A ChatTS row has `input`, `output` and `timeseries`."
    if key == "timeseries" and isinstance(first["input"], list):
        return "its series are nested, as ChatTS's `sp` encoding leaves them. Use raw values (encoding `no`)."
    if key == "timeseries":
        return f"`timeseries` should hold a list of numbers for each series, not {excerpt(first['input'])}."
    return f"`{key}`: {first['msg'].replace('Input should', 'should', 1)}, not {excerpt(first['input'])}."
