"""What goes to a teacher and what comes back, whichever SDK carries it."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Literal, Protocol

from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.plots import Plot

_FRAME_TOKENS = 64  # the chat template around the messages
_PLOT_TOKENS = 1600


@dataclass(frozen=True)
class Request:
    system: str
    prompt: str
    plot: Plot | None = None

    def key(self, teacher: Teacher, attempt: int) -> str:
        """Names the reply in the cache. Any change to this makes users pay for their replies again."""
        content = {
            "kind": teacher.kind,
            "place": teacher.place,
            "model": teacher.model,
            "temperature": teacher.temperature,
            "top_k": teacher.top_k,
            "max_tokens": teacher.max_tokens,
            "extra": teacher.extra,
            "system": self.system,
            "prompt": self.prompt,
            "plot": self.plot and self.plot.digest,
            "attempt": attempt,
        }
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    @property
    def most_tokens(self) -> int:
        """No tokenizer makes more than one token of a byte."""
        return len(self.system.encode()) + len(self.prompt.encode()) + self._other_tokens

    @property
    def likely_tokens(self) -> int:
        """Most tokenizers spend a token on each digit and mark, and one on about four letters."""
        text = self.system + self.prompt
        prose = sum(map(len, re.findall(r" ?[^\W\d]+", text)))
        return len(text) - prose + prose // 4 + self._other_tokens

    @property
    def _other_tokens(self) -> int:
        return _FRAME_TOKENS + (_PLOT_TOKENS if self.plot else 0)


Ending = Literal["complete", "truncated", "blocked", "prompt too long", "server error"]


@dataclass(frozen=True)
class Reply:
    text: str
    ending: Ending
    prompt_tokens: int | None = None  # None where the server does not say
    completion_tokens: int | None = None
    cost: float | None = None

    def __post_init__(self) -> None:
        counts = (self.prompt_tokens or 0, self.completion_tokens or 0)
        if not isinstance(self.text, str) or not all(isinstance(count, int) and count >= 0 for count in counts):
            raise ValueError("a reply holds text and counts of tokens")


class Endpoint(Protocol):
    """An SDK's client, with its own retries off."""

    def send(self, request: Request, settings: dict[str, float]) -> Reply:
        """One HTTP request. `settings` holds the optional ones that the endpoint has not refused. Raises Failure."""

    def close(self) -> None: ...
