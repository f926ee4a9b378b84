"""One row in the ChatTS convention, to and from a conversation.

`input` holds `<ts><ts/>` for each list of raw values in `timeseries`, and `output` is text. `system` and `history`
are those of its trainer, LLaMA-Factory. `tsllm` is ours: JSON text with what the convention has no place for.
"""

import hashlib
import re
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, Json, StrictFloat, ValidationError
from pydantic_core import from_json, to_json

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.example import Example, Message
from tsllm.schemas.record import Channel, Record

PLACEHOLDER = "<ts><ts/>"
INDEX_NAME = "dataset_info.json"
COLUMNS = {"prompt": "input", "response": "output", "timeseries": "timeseries"}
COLUMNS |= {"system": "system", "history": "history"}

_ROLES = re.compile(r"(system )?(user assistant )+")


class Unfit(Exception):
    """The convention cannot hold an example. The message is the reason, under which it is counted."""


class _Answer(BaseModel):
    """A series that the assistant wrote, which stands in its turn's text as a list of numbers."""

    turn: int
    start: int
    stop: int
    scale_from: int | None


class _Extra(BaseModel):
    dataset: str | None = None
    entities: tuple[str, ...] = ()
    names: list[tuple[str, str | None]] = []  # and units, of `timeseries` and then of `answers`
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
                numbers = _json(series.values.tolist()).decode().replace(",", ", ")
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
    names = [(example.series[index].name, example.series[index].unit) for index in (*shown, *written)]
    extra = {"dataset": example.dataset, "task": example.task, "entities": list(example.entities)}
    row = {
        "id": example.id,
        "input": texts[-2],
        "output": texts[-1],
        "timeseries": [example.series[index].values.tolist() for index in shown],
        "system": system,
        "history": list(zip(texts[:-2:2], texts[1:-2:2], strict=True)),
        "tsllm": _json(extra | {"names": names, "answers": answers}).decode(),
    }
    return _json(row) + b"\n"


def _json(content: Any) -> bytes:
    return to_json(content, inf_nan_mode="null")


def to_record(content: Any, record_id: str, dataset: str) -> Record:
    """Its entities stand for its series, so that all questions on one series can be kept in one split."""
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
                scales[str(len(values))] = written.scale_from
            parts += [text[position : written.start], len(values)]
            values.append(_numbers(text[written.start : written.stop]))
            position = written.stop
        first, *rest = text[position:].split(PLACEHOLDER)
        parts += [first, *(part for piece in rest for part in (next(inputs), piece))]
        messages.append(Message(role, [part for part in parts if part != ""]))

    # Unrelated rows share constant series.
    varying = [series.tobytes() for series in values if (series != series[0]).any()] or [row.input.encode()]
    entities = tuple(dict.fromkeys(f"chatts:{hashlib.sha256(data).hexdigest()[:16]}" for data in varying))
    return Record(
        record_id,
        extra.dataset or dataset,
        _channels(values, extra.names),
        entities=extra.entities or entities,
        messages=tuple(messages) if all(parts for _, parts in messages) else (),  # a task counts it as dropped
        facts={"scale_from": scales} if scales else {},
    )


def _numbers(text: str) -> np.typing.NDArray[np.float64]:
    try:
        values = np.array(from_json(text), dtype=np.float64)
        if values.ndim == 1 and len(values):
            return values
    except (ValueError, TypeError):
        pass
    raise UserError("its answer was edited, and no longer fits its key `tsllm`. Remove that key.")


def _channels(values: list[Any], names: list[tuple[str, str | None]]) -> list[Channel]:
    if len(names) != len(values):
        names = [(f"series {number}", None) for number in range(1, len(values) + 1)]
    seen: Counter[str] = Counter()
    channels = []
    for (name, unit), series in zip(names, values, strict=True):
        seen[name] += 1
        channels.append(Channel(name if seen[name] == 1 else f"{name} #{seen[name]}", series, unit))
    return channels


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
