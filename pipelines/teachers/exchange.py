"""What goes to a teacher and what comes back, whichever SDK carries it."""

import hashlib
import json
import math
import re
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args

from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.plots import Plot

_FRAME_TOKENS = 64  # the chat template around the messages
_PLOT_TOKENS = 1600
_PROSE = re.compile(r" ?[^\W\d]+")


def digest(content: Any) -> str:
    """Returns the SHA-256 of JSON content, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class Request:
    """A prompt for a teacher.

    `subject` is a digest of what the request is about: the data and the question. Where it is given, it stands
    for the prompt in the cache key, so that rewording the instructions or renaming a file buys no answer again.
    `follow_up` holds the teacher's earlier reply and our response to it.
    """

    system: str
    prompt: str
    plot: Plot | None = None
    subject: str | None = None
    follow_up: tuple[str, str] | None = None

    def key(self, teacher: Teacher, attempt: int) -> str:
        """The name of the reply in the cache. Any change to this makes users pay for their replies again."""
        content = {
            "kind": teacher.kind,
            "place": teacher.place,
            "model": teacher.model,
            "temperature": teacher.temperature,
            "top_k": teacher.top_k,
            "extra": teacher.extra,
            "attempt": attempt,
        }
        if self.subject is not None:
            return digest(content | {"subject": self.subject})
        plot = self.plot and self.plot.digest
        words = {"system": self.system, "prompt": self.prompt, "plot": plot, "max_tokens": teacher.max_tokens}
        return digest(content | words)

    def first_release_key(self, teacher: Teacher, attempt: int) -> str | None:
        """The first release named every server on this machine `local`, and no request of its had a subject."""
        if self.subject is not None or teacher.server_id or not teacher.is_local:
            return None
        return self.key(teacher.model_copy(update={"server_id": "local"}), attempt)

    @property
    def most_tokens(self) -> int:
        """An upper bound on the prompt's tokens: no tokenizer makes more than one token of a byte."""
        return len(self._text.encode()) + self._other_tokens

    @property
    def likely_tokens(self) -> int:
        """An estimate: most tokenizers spend a token on each digit and mark, and one on about four letters."""
        text = self._text
        prose = sum(map(len, _PROSE.findall(text)))
        return len(text) - prose + prose // 4 + self._other_tokens

    @property
    def _text(self) -> str:
        return "".join([self.system, self.prompt, *(self.follow_up or ())])

    @property
    def _other_tokens(self) -> int:
        return _FRAME_TOKENS + (_PLOT_TOKENS if self.plot else 0)


Ending = Literal["complete", "truncated", "blocked", "prompt too long", "server error", "empty"]

# These describe the server's state and not the teacher's answer, so they are never cached.
UNANSWERED: tuple[Ending, ...] = ("prompt too long", "server error", "empty")


@dataclass(frozen=True)
class Reply:
    """A teacher's reply. The counts of tokens are None where the server gives none."""

    text: str
    ending: Ending
    prompt_tokens: int | None = None
    completion_tokens: int | None = None  # with the model's thoughts
    cost: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or self.ending not in get_args(Ending):
            raise ValueError("a reply holds a text and an ending")
        for count in (self.prompt_tokens, self.completion_tokens):
            if count is not None and not (isinstance(count, int) and 0 <= count < 2**40):
                raise ValueError("a count of tokens is a whole number")
        if self.cost is not None and not 0 <= self.cost < math.inf:
            raise ValueError("a cost is a finite number")

    @property
    def is_empty(self) -> bool:
        return self.ending == "complete" and not self.text.strip()


def output_tokens(prompt: int | None, visible: int | None, total: int | None) -> int | None:
    """Thoughts are billed as output, but some servers count them only in the total."""
    if prompt is None or total is None:
        return visible
    return max(total - prompt, visible or 0)


class Endpoint(Protocol):
    """An SDK's asynchronous client, with its own retries off."""

    async def send(self, request: Request, settings: dict[str, float]) -> Reply:
        """Makes one HTTP request, with the optional `settings` that the endpoint has not refused. Raises Failure."""

    async def close(self) -> None: ...
