"""Chat completions in OpenAI's format, with series as content parts."""

import asyncio
import json
import logging
import time
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, field_validator

from tsllm.model.asking import Answer, Question, Turn
from tsllm.model.forecasts import require_moderate
from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.options import Options
from tsllm.schemas.record import Channel, Record

log = logging.getLogger("tsllm")

MOST_CHARACTERS = 100_000  # of all text in a request
MOST_SERIES = 64
MOST_TOKENS = 4096  # of a reply
_Name = Annotated[str, Field(max_length=200)]


class SeriesContent(Options):
    """A series in a request: its values, oldest first, with null for a gap. `start` and `freq` give times."""

    values: list[Annotated[float, Field(allow_inf_nan=True)] | None] = Field(min_length=1)
    name: _Name | None = None
    unit: _Name | None = None
    start: datetime | None = None
    freq: _Name | None = None


class SeriesPart(BaseModel):
    """A part of a message that holds a series."""

    type: Literal["series"]
    series: SeriesContent


class TextPart(BaseModel):
    """A part of a message that holds text."""

    type: Literal["text"]
    text: str = Field(max_length=MOST_CHARACTERS)


class ChatMessage(BaseModel):
    """One message of a conversation, in OpenAI's format."""

    role: Literal["system", "developer", "user", "assistant"]
    content: list[Annotated[TextPart | SeriesPart, Field(discriminator="type")]]

    @field_validator("content", mode="before")
    @classmethod
    def _text_alone(cls, content: Any) -> Any:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content if isinstance(part, TextPart)).strip()

    @property
    def series(self) -> list[SeriesContent]:
        return [part.series for part in self.content if isinstance(part, SeriesPart)]


class StreamOptions(BaseModel):
    """OpenAI's `stream_options`."""

    include_usage: bool = False


class ChatRequest(BaseModel):
    """The body of a chat request. Keys of OpenAI's that are not listed, such as `top_p`, are ignored.

    `choices`, `task` and `last` are as in `TsLLM.ask`.
    """

    model: _Name | None = None
    messages: list[ChatMessage] = Field(min_length=1, max_length=256)
    max_tokens: int | None = Field(None, ge=1, le=MOST_TOKENS)
    max_completion_tokens: int | None = Field(None, ge=1, le=MOST_TOKENS)
    temperature: float | None = Field(None, ge=0, le=2)
    seed: int | None = Field(None, ge=0)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    choices: list[_Name] = Field(default_factory=list, max_length=64)
    task: _Name | None = None
    last: int | None = Field(None, ge=1)
    # To ignore these would give a reply that the client takes for something else.
    n: Literal[1] | None = None
    stop: Any = None
    tools: Any = None
    response_format: dict[str, Any] | None = None

    def question(self, on_text: Callable[[str], None] | None = None) -> Question:
        """The conversation starts at the last message that has series. System messages describe the data."""
        if self.stop or self.tools or (self.response_format or {}).get("type", "text") != "text":
            raise UserError("`stop`, `tools` and `response_format` are not supported.")
        if sum(len(message.text) for message in self.messages) > MOST_CHARACTERS:
            raise UserError(f"the messages have more than {MOST_CHARACTERS:,} characters, which is the limit.")
        turns = [message for message in self.messages if message.role in ("user", "assistant")]
        notes = [message.text for message in self.messages if message.role in ("system", "developer")]
        starts = [number for number, message in enumerate(turns) if message.series and message.role == "user"]
        if not starts:
            raise UserError(
                'no user message has a series. Add a part {"type": "series", "series": {"values": [...]}}.'
            )
        turns = turns[starts[-1] :]
        if [message.role for message in turns] != ["user", "assistant"] * (len(turns) // 2) + ["user"]:
            raise UserError("messages of the user and the assistant have to alternate, and end with the user's.")
        texts = [message.text for message in turns]
        return Question(
            _record(turns[0].series, "\n".join(notes)),
            texts[-1],
            self.choices,
            list(map(Turn, texts[::2], texts[1::2])),
            task=self.task,
            last=self.last,
            max_tokens=self.max_completion_tokens or self.max_tokens or Question.max_tokens,
            temperature=self.temperature or 0.0,
            seed=self.seed or 0,
            on_text=on_text,
        )


def _record(series: Sequence[SeriesContent], description: str) -> Record:
    if len(series) > MOST_SERIES:
        raise UserError(f"a message has {len(series):,} series, and the limit is {MOST_SERIES}.")
    first, channels = series[0], []
    for number, one in enumerate(series):
        name = one.name or (f"value {number}" if len(series) > 1 else "value")
        is_on_time = one.start in (None, first.start) and one.freq in (None, first.freq)
        if not is_on_time or len(one.values) != len(first.values):
            raise UserError(f"the series {name!r} has another start, freq or length than the first in its message.")
        channels.append(Channel(name, np.array(one.values, np.float64), one.unit))
        require_moderate(channels[-1].values, f"the series {name!r}")
    if len({channel.name for channel in channels}) < len(channels):
        raise UserError("two series of a message have the same name.")
    freq = Frequency.parse(first.freq) if first.freq else None
    if first.start and not (freq and freq.advance(first.start, len(first.values))):
        raise UserError(
            "a series with a `start` needs a `freq`, such as h or D, and has to end before the year 10000."
        )
    return Record("data", "data", channels, start=first.start, freq=freq, description=description or None)


def completion(model: str, answer: Answer) -> dict[str, Any]:
    """The body of a response that is not streamed."""
    choice = {"index": 0, "message": {"role": "assistant", "content": str(answer)}, "finish_reason": _ending(answer)}
    return _head(model, "chat.completion") | {"choices": [choice]} | _summary(answer)


class ReplyStream:
    """Carries a reply from the model's thread to the event loop, on which it is made."""

    def __init__(self) -> None:
        self._loop, self._changed, self._text = asyncio.get_running_loop(), asyncio.Event(), ""

    def on_text(self, text: str) -> None:
        self._text = text
        self._loop.call_soon_threadsafe(self._changed.set)

    async def begun(self, answer: asyncio.Future[Answer]) -> None:
        """Waits for the first token, so that a refused request still gets its status code."""
        answer.add_done_callback(lambda _: self._changed.set())
        await self._changed.wait()
        if answer.done():
            answer.result()

    async def events(self, model: str, answer: asyncio.Future[Answer], with_usage: bool) -> AsyncIterator[str]:
        """Server-sent events. A batch that is run again writes its text again, so only what is new is sent."""
        head, sent = _head(model, "chat.completion.chunk"), 0

        def chunk(delta: dict[str, str], ending: str | None = None) -> str:
            return _event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]})

        yield chunk({"role": "assistant", "content": ""})
        while not answer.done():
            await self._changed.wait()
            self._changed.clear()
            if new := self._text[sent:]:
                sent += len(new)
                yield chunk({"content": new})
        if error := answer.exception():
            log.error("A streamed reply failed.", exc_info=error)
            yield _event({"error": {"message": "The model failed.", "type": "server_error"}})
            return
        if rest := str(answer.result())[sent:]:
            yield chunk({"content": rest})
        yield chunk({}, _ending(answer.result()))
        if with_usage:
            yield _event(head | {"choices": []} | _summary(answer.result()))
        yield "data: [DONE]\n\n"


def _event(content: dict[str, Any]) -> str:
    return f"data: {json.dumps(content)}\n\n"


def _head(model: str, kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": int(time.time()), "model": model}


def _ending(answer: Answer) -> str:
    return "stop" if answer.finished else "length"


def _summary(answer: Answer) -> dict[str, Any]:
    prompt, reply = answer.tokens
    usage = {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply}
    return {"usage": usage} | ({"shown": answer.shown} if answer.shown else {})
