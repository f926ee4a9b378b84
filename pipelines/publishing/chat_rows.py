"""Examples as the conversations that TRL and other trainers of text and vision models take."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pydantic_core import to_json

from tsllm.pipelines.tasks.answer_keys import answer_kind, numerals, scoring_meta
from tsllm.pipelines.teachers.plots import Plot
from tsllm.schemas.example import Example, Message, Series, answer_turn
from tsllm.sources.chatts_rows import Unfit

Row = dict[str, Any]

MAX_POINTS = 2048
OVER_MAX_POINTS = "examples over --max-points"

_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


@dataclass(frozen=True)
class ChatFormat:
    """Turns examples into rows. A row is a whole conversation, or with `prompts` one question and its answer."""

    prompts: bool
    plots: bool = False
    decimals: int | None = None
    max_points: int = MAX_POINTS

    @property
    def schema(self) -> pa.Schema:
        """With the note by which `datasets` knows that the images are images."""
        part = pa.struct([("type", pa.string()), ("text", pa.string())])
        turns = pa.list_(
            pa.struct([("role", pa.string()), ("content", pa.list_(part) if self.plots else pa.string())])
        )
        columns = {"prompt": turns, "answer": pa.string()} if self.prompts else {"messages": turns}
        columns |= dict.fromkeys(("id", "dataset", "task", "meta"), pa.string())
        if not self.plots:
            return pa.schema(columns)
        features = {"images": {"feature": {"_type": "Image"}, "_type": "List"}}
        note = {"huggingface": json.dumps({"info": {"features": features}})}
        return pa.schema(columns | {"images": pa.list_(_IMAGE)}, note)

    def row(self, example: Example, notes: Counter[str]) -> Row:
        """Raises Unfit for an example that the format cannot hold. `notes` counts those that it holds in part."""
        if (turn := answer_turn(example)) is None:
            raise Unfit("examples that are not questions with answers")
        meta = scoring_meta(example, self.decimals)
        if self.prompts and answer_kind(meta) is None:
            raise Unfit("examples whose answer code cannot check")
        messages = example.messages[: turn + 1] if self.prompts else example.messages
        written = [one for message in messages for one in self._as_numbers(example, message)]
        if sum(len(one.values) for one in written) > self.max_points:
            raise Unfit(OVER_MAX_POINTS)

        images: list[Series] = []
        turns = [{"role": message.role, "content": self._content(example, message, images)} for message in messages]
        row: Row = {"id": example.id, "dataset": example.dataset, "task": example.task}
        row["meta"] = to_json(meta).decode()
        if self.plots:
            # A title would give away the name of a channel that the prompt keeps anonymous.
            row["images"] = [{"bytes": Plot([""], [one.values]).png, "path": None} for one in images]
        if not self.prompts:
            return row | {"messages": turns}
        if len(messages) < len(example.messages):
            notes["conversations without their follow-up questions"] += 1
        return row | {"prompt": turns[:-1], "answer": self._text(example, messages[-1])}

    def _draws(self, message: Message) -> bool:
        """No model answers with a picture, so a series in an answer is always numbers."""
        return self.plots and message.role != "assistant"

    def _as_numbers(self, example: Example, message: Message) -> list[Series]:
        return [] if self._draws(message) else [example.series[p] for p in message.parts if isinstance(p, int)]

    def _text(self, example: Example, message: Message) -> str:
        series = example.series
        return "".join(p if isinstance(p, str) else numerals(series[p].values, self.decimals) for p in message.parts)

    def _content(self, example: Example, message: Message, images: list[Series]) -> str | list[Row]:
        """Appends the series that it shows as pictures to `images`."""
        if not self._draws(message):
            text = self._text(example, message)
            return [{"type": "text", "text": text}] if self.plots else text
        images += [example.series[part] for part in message.parts if isinstance(part, int)]
        return [{"type": "text", "text": p} if isinstance(p, str) else {"type": "image"} for p in message.parts]
