"""What every task provides."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.tasks.dice import Dice
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.options import Options
from tsllm.schemas.record import Channel, Record, Span
from tsllm.sources import About, Source
from tsllm.templates.fields import Fields
from tsllm.templates.wordings import Wording, builtin_wordings

Positions = range | NDArray[np.int64]
Method = TypeVar("Method", bound=Callable[..., Any])


class Drop(Exception):
    """A span or an example cannot be used. The message is the reason, under which the manifest counts it."""


@dataclass(slots=True)
class Candidates:
    """Examples that a span could give, one for each position. The build picks among them evenly."""

    positions: Positions  # a forecast's origin, a window's start, a question's number
    usual: int  # how many to make when the recipe gives no `examples`
    points: int  # about how many values one holds, which sizes the shards
    channels: Sequence[Channel] = ()


@dataclass
class Kit:
    """What a task gets from the build."""

    wordings: Mapping[str, Sequence[Wording]]
    max_tokens: int
    shots: Mapping[str, Sequence[Record]] = field(default_factory=dict)  # training records, by `shot_group`
    study: str = ""  # what `Task.conclude` gave for the dataset

    def example(
        self,
        prompt: str,
        fields: Fields,
        dice: Dice,
        *,
        inputs: Sequence[Series],
        answer: Sequence[str | int] = (),
        outputs: Sequence[Series] = (),
        **meta: Any,
    ) -> Example:
        """A question in one of the prompt's wordings, and its answer, which no template can see or change."""
        wording = dice.choice(self.wordings[prompt])
        messages = [Message("user", wording.render(fields, len(inputs)))]
        if answer:
            messages.append(Message("assistant", answer))
        return Example(messages, [*inputs, *outputs], prompt, meta={"template": wording.name, **meta})


def by_shape(candidates: Method) -> Method:
    """Marks a `Task.candidates` that, for a lone series without gaps, depends only on its length and its cuts.

    A build then counts millions of such series with one call for each distinct shape. An override is not marked.
    """
    candidates.by_shape = True  # type: ignore[attr-defined]
    return candidates


class Task(Options):
    studies: ClassVar[bool] = False  # whether the build calls `study`

    templates: str | None = None

    @classmethod
    def defaults(cls, max_tokens: int) -> dict[str, Any]:
        """Options that follow from the rest of a recipe, unless the user sets them."""
        return {}

    def source_defaults(self, reader: type[Source]) -> dict[str, Any]:
        """Options of the source that suit this task, unless the user sets them."""
        return {}

    @abstractmethod
    def prompts(self) -> Mapping[str, Collection[str]]:
        """The name of each prompt that this task writes, with the fields that its template may use."""

    def wordings(self, prompt: str) -> Sequence[Wording]:
        """The wordings to use where the recipe gives no `templates`."""
        return builtin_wordings(prompt)

    @abstractmethod
    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """Called once to count and once to write, so it is quick and uses no randomness. May raise Drop."""

    def one_example_each(self, source: Source) -> int | None:
        """An example's usual number of points, if each record of `source` surely has one candidate, at position 0.

        The build can then count a generated source without generating it.
        """
        return None

    @abstractmethod
    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        """Uses no value past the span's end. May raise Drop."""

    def rehearse(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        """An example of the usual size, at no cost, for estimates. A task that calls a teacher overrides this.

        It then also sets `meta["estimate"]` to the `requests`, `teacher_tokens` and `cost` of one example.
        """
        return self.make(record, span, group, position, dice, kit)

    def with_teachers(self, teachers: Sequence[Mapping[str, Any]], source: About) -> Self:
        """A copy that has what it needs from the recipe's `teachers`."""
        return self

    @property
    def needs_teacher(self) -> bool:
        """If so, `make` returns drafts, which the build has a teacher complete."""
        return False

    def remote_problem(self) -> str | None:
        """Why this task cannot run on workers that share neither this machine's environment nor its loopback."""
        return None

    def plugins(self) -> list[str]:
        """The top-level modules of further plug-ins that the options name. They count as the task's code."""
        return []

    def sample_key(self, record: Record) -> str:
        """What the sample and the dice of a record's examples depend on, beside the seed and the part's name."""
        return record.id

    def shot_group(self, record: Record) -> str | None:
        """For few-shot prompts: the build keeps a few training records of each group in `Kit.shots`."""
        return None

    def study(self, dataset: str, records: Iterable[Record], kit: Kit, seed: int) -> str:
        """What the task learns of a dataset, once for all its examples. The records hold only their training split."""
        return ""

    def inquiries(self, study: str) -> Mapping[str, Example]:
        """Drafts about the study for a teacher to complete, by name."""
        return {}

    def conclude(self, study: str, replies: Mapping[str, str]) -> str:
        """For `Kit.study` and the manifest. `replies` has those that a teacher gave and the checks accepted."""
        return study
