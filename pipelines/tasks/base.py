"""The base class of all tasks, and what a build passes to them."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tsllm.pipelines.tasks.dice import Dice
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.manifest import Prompting
from tsllm.schemas.options import Options
from tsllm.schemas.record import Channel, Record, Span
from tsllm.schemas.shards import Rows
from tsllm.sources import About, Source
from tsllm.templates.fields import Fields
from tsllm.templates.wordings import Wording, builtin_wordings

Positions = range | NDArray[np.int64]
Method = TypeVar("Method", bound=Callable[..., Any])


class Drop(Exception):
    """A span or an example cannot be used. The message is the reason, under which the manifest counts it."""


@dataclass(slots=True)
class Candidates:
    """A group of examples that a span could give, one for each position. The build samples them evenly."""

    positions: Positions  # a forecast's origin, a window's start, a question's number
    usual: int  # how many to make when the recipe gives no `examples`
    points: int  # about how many values one holds, which sizes the shards
    channels: Sequence[Channel] = ()


class Block(NamedTuple):
    """Some chosen candidates of one group, with the position, the dice and the example's id of each."""

    record: Record
    span: Span
    group: Candidates
    positions: list[int]
    dice: list[Dice]
    ids: list[str]


@dataclass
class Kit:
    """What the build gives to `Task.make`: the prompts' wordings, the token limit, and the records for shots."""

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
        """Makes an example from a random wording of `prompt`, and an answer that no template can see or change.

        `answer` holds text, and numbers that index the `inputs` followed by the `outputs`. Other keywords go into
        `meta`.
        """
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
    """Turns records into examples. A subclass's pydantic fields are its options in a recipe.

    A build calls `candidates` for each split of each record, samples among the candidates, and calls `make` for each
    one that it chose. A new task needs only these two methods and `prompts`. All randomness must come from the `Dice`
    that `make` receives, so that rows do not depend on workers, order or retries.
    """

    studies: ClassVar[bool] = False  # whether the build calls `study`

    templates: str | None = Field(None, description="A Jinja file or folder with your own wordings.")

    @classmethod
    def defaults(cls, max_tokens: int) -> dict[str, Any]:
        """Returns option values that follow from the rest of the recipe. Those that the user sets win."""
        return {}

    def source_defaults(self, reader: type[Source]) -> dict[str, Any]:
        """Returns values for the source's options that suit this task. Those that the user sets win."""
        return {}

    @abstractmethod
    def prompts(self) -> Mapping[str, Collection[str]]:
        """Maps the name of each prompt that this task writes to the fields that its template may use."""

    def wordings(self, prompt: str) -> Sequence[Wording]:
        """Returns the prompt's wordings for a recipe that gives no `templates`."""
        return builtin_wordings(prompt)

    def prompting(self, wordings: Mapping[str, Sequence[Wording]]) -> Prompting:
        """Returns what a trained model has to remember, to be prompted as it was in training."""
        firsts = {prompt: own[0] for prompt, own in wordings.items() if own}
        return Prompting(templates={prompt: first.source for prompt, first in firsts.items() if not first.builtin})

    @abstractmethod
    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """Lists the examples that one split of a record could give, or raises `Drop`.

        It is called once to count and once to write, so it must be quick and use no randomness.
        """

    def one_example_each(self, source: Source) -> int | None:
        """Returns an example's usual number of points if every record has exactly one candidate, at position 0.

        The build can then count a generated source without generating it.
        """
        return None

    @abstractmethod
    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        """Makes the example at one of the group's positions, or raises `Drop`. It may use no value past the span."""

    def make_rows(self, block: Block, kit: Kit) -> Rows | None:
        """Returns the same examples as `make` would, if there is a quicker way to make many at once.

        It returns None, without using the dice, to have `make` called for each.
        """
        return None

    def rehearse(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        """Makes an example of the usual size without calling a teacher, for estimates.

        A task with a teacher overrides this, and sets `meta["estimate"]` to the `requests`, `teacher_tokens` and
        `cost` of one example.
        """
        return self.make(record, span, group, position, dice, kit)

    def with_teachers(self, teachers: Sequence[Mapping[str, Any]], source: About) -> Self:
        """Returns a copy that holds the recipe's teachers, if the task uses any."""
        return self

    @property
    def needs_teacher(self) -> bool:
        """Whether `make` returns drafts that a teacher must complete."""
        return False

    def remote_problem(self) -> str | None:
        """Says why the task cannot run on remote workers, or returns None if it can."""
        return None

    def plugins(self) -> list[str]:
        """Lists the top-level modules of plug-ins that the options name. An edit to one causes a rebuild."""
        return []

    def sample_key(self, record: Record) -> str:
        """Returns the key that, with the seed and the part's name, decides a record's sample and random draws."""
        return record.id

    def shot_group(self, record: Record) -> str | None:
        """Names the record's group for few-shot prompts. `Kit.shots` gets a few training records of each group."""
        return None

    def study(self, dataset: str, records: Iterable[Record], kit: Kit, seed: int) -> str:
        """Summarises a dataset's training split once, for use in all its examples. The result is any text."""
        return ""

    def inquiries(self, study: str) -> Mapping[str, Example]:
        """Returns named drafts about the study for a teacher to complete."""
        return {}

    def conclude(self, study: str, replies: Mapping[str, str]) -> str:
        """Merges the teacher's accepted replies into the study. The result goes to `Kit.study` and the manifest."""
        return study
