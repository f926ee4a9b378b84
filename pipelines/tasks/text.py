"""Documents and conversations, as the source brings them."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from pydantic import Field, field_validator

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.passages import piece_edges
from tsllm.pipelines.tasks.stored import Stored
from tsllm.schemas.example import Example, Message
from tsllm.schemas.record import Record, Span
from tsllm.sources.stored import StoredRecord

_CHARACTERS_PER_TOKEN = 3  # English has about four, so few pieces come out over max_tokens
_CHARACTERS_PER_POINT = 4  # a character takes about as long to write as a quarter of a value

_edges = lru_cache(maxsize=1)(piece_edges)  # a document's pieces are made one after another


class Text(Task):
    """Passes documents and conversations on."""

    characters: int = Field(
        4096 * _CHARACTERS_PER_TOKEN,
        ge=1,
        description="The longest piece of a document. The default follows `max_tokens`.",
    )

    @classmethod
    def defaults(cls, max_tokens: int) -> dict[str, Any]:
        return {"characters": max_tokens * _CHARACTERS_PER_TOKEN}

    @field_validator("templates")
    @classmethod
    def _has_no_prompt(cls, templates: str | None) -> None:
        if templates is not None:
            raise ValueError("this task writes its source's text as it is, so it takes no template.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """A document gives all its pieces. A conversation makes sense only whole, so it is never cut."""
        if not record.messages:
            raise Drop("no document or conversation")
        if record.split is None:
            raise Drop("split by time, so it cannot be shown whole")
        if isinstance(record, StoredRecord):
            return Stored().candidates(record, span)
        document = _document(record)
        count = len(_edges(document, self.characters)) - 1 if document else 1
        characters = sum(len(part) for _, parts in record.messages for part in parts if isinstance(part, str))
        points = sum(len(channel.values) for channel in record.channels) + characters // _CHARACTERS_PER_POINT
        return [Candidates(range(count), count, points // count)]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        if isinstance(record, StoredRecord):  # a row that `tsllm export` wrote
            return Stored().make(record, span, group, position, dice, kit)
        if document := _document(record):
            edges = _edges(document, self.characters)
            piece = Message(record.messages[0].role, [document[edges[position] : edges[position + 1]]])
            return Example(
                [piece], [], "text", meta={"record": record.id, "piece": position, "pieces": len(edges) - 1}
            )
        series = [record.window(channel) for channel in record.channels]
        return Example(list(record.messages), series, "text", meta={"record": record.id})


def _document(record: Record) -> str | None:
    """The text of a record that is one message of text."""
    match record.messages:
        case [(_, [str(text)])]:
            return text
    return None
