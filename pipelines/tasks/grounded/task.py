"""Questions about a series, with answers that are measured on it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Positions, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.asking import Asker, Question, Scene
from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES, TOPICS
from tsllm.pipelines.tasks.grounded.family import FORMS, Form
from tsllm.pipelines.tasks.grounded.turns import FORM_FIELDS, Turn, Voice, write_turn
from tsllm.pipelines.tasks.windows import TOO_SHORT, is_complete, observed_in_windows, targets, usable
from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.options import Names, Range, at_least
from tsllm.schemas.record import Channel, Record, Span
from tsllm.sources import Source
from tsllm.sources.synthetic.source import Synthetic
from tsllm.templates.fields import RECORD_FIELDS, Fields, record_fields
from tsllm.templates.wordings import Wording, builtin_wordings

_FRAME = "grounded_qa"
_REAL_LENGTH = (16, 1024)
_GENERATED_LENGTH = (128, 512)  # every family fits in 128 steps, and values are most of a shard's bytes
_WINDOWS = 8  # among which a choice question on real data looks for different answers
_TRIES = 8  # sets of such windows, before an example is dropped


@lru_cache(maxsize=256)
def _asker(names: tuple[str, ...], forms: tuple[Form, ...]) -> Asker:
    return Asker([family for family in FAMILIES.values() if family.name in names or family.topic in names], forms)


class GroundedQa(Task):
    families: Names = TOPICS
    forms: tuple[Form, ...] = FORMS
    explain: float = Field(0.5, ge=0, le=1)
    turns: Annotated[Range, at_least(1, 8)] = (1, 3)
    length: Annotated[Range, at_least(16, 65536)] | None = None
    use_wordings: Names = ()
    held_out_wordings: Names = ()

    @field_validator("families")
    @classmethod
    def _known_families(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names or [""]:
            if name not in FAMILIES and name not in TOPICS:
                raise ValueError(f"unknown family or topic {name!r}. {suggest(name, [*TOPICS, *FAMILIES])}")
        return names

    @field_validator("forms", mode="before")
    @classmethod
    def _known_forms(cls, given: Any) -> Any:
        forms = given if isinstance(given, list | tuple) else [given]
        for form in forms or [""]:
            if form not in FORMS:
                raise ValueError(f"unknown form {form!r}. {suggest(str(form), FORMS)}")
        return tuple(form for form in FORMS if form in forms)

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        for name in self.families:
            if name in FAMILIES and FAMILIES[name] not in self._questions.families:
                raise ValueError(f"forms: the family {name!r} is asked only as {listing(FAMILIES[name].forms)}.")
            if name in FAMILIES and self.length and self.length[1] < FAMILIES[name].least:
                raise ValueError(f"length: the family {name!r} needs {FAMILIES[name].least} steps or more.")
        if not self._questions.families:
            raise ValueError(f"forms: no family of {listing(self.families)} is asked as {listing(self.forms)}.")
        if self.turns[0] > 1 and not self._questions.numbers:
            raise ValueError("turns: later turns ask for a number, so allow such a family and `numeric` or `open`.")
        if self.templates is None:  # a user's own are not loaded yet
            self._require_known(map(self.wordings, self.prompts()))
        return self

    @property
    def _questions(self) -> Asker:
        return _asker(self.families, self.forms)

    def source_defaults(self, reader: type[Source]) -> dict[str, Any]:
        """`synthetic` makes as many series for each family as for the next."""
        if not issubclass(reader, Synthetic):
            return {}
        subjects = {subject: len(families) for subject, families in self._questions.by_subject.items()}
        return {"subjects": subjects, "length": self.length or _GENERATED_LENGTH}

    def prompts(self) -> Mapping[str, Collection[str]]:
        forms: dict[str, Collection[str]] = {form: FORM_FIELDS[form] for form in self.forms}
        families = {family.name: family.given for family in self._questions.families}
        return {_FRAME: (*RECORD_FIELDS, "question"), **forms, **families}

    def wordings(self, prompt: str) -> Sequence[Wording]:
        return builtin_wordings(f"grounded/families/{prompt}" if prompt in FAMILIES else f"grounded/{prompt}")

    def _made_for_us(self, record: Record) -> bool:
        """A generated series that suits one of the families is shown whole, in one example."""
        fits = self.length is None or self.length[0] <= record.length <= self.length[1]
        return _is_generated(record) and record.facts["subject"] in self._questions.by_subject and fits

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """Starts from which the shortest window has at least half of its values."""
        channels = targets(record)
        if self._made_for_us(record):
            return [Candidates(range(1), 1, len(channels[0].values) * len(channels), channels)]
        if len(channels) < min(family.series for family in self._questions.families):
            raise Drop("fewer series than the questions need")
        least, most = self._real_lengths()
        typical, groups = max(least, most // 4), []
        for channel in channels:
            starts = range(span.start, min(span.stop, len(channel.values)) - least + 1)
            positions: Positions = starts
            if starts and not is_complete(channel, starts.stop):
                positions = np.flatnonzero(2 * observed_in_windows(channel, starts, least) >= least) + span.start
            if starts:
                groups.append(Candidates(positions, -(-len(positions) // typical), typical, [channel]))
        if not groups:
            raise Drop(TOO_SHORT)
        return usable(groups)

    def _real_lengths(self) -> tuple[int, int]:
        least, most = self.length or _REAL_LENGTH
        return min(max(least, min(family.least for family in self._questions.families)), most), most

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        asker = self._questions
        if made := self._made_for_us(record):
            first = asker.about_generated(Scene(group.channels, 0, record.length), record.facts, dice)
        else:
            first = self._about_real(record, span, group, position, dice)
        if first is None:
            raise Drop("no question with a clear answer")
        scene = first.scene
        if first.family.series == 1 < len(scene.channels):
            first.scene, first.first = scene.picking(slice(first.first, first.first + 1)), 0
        series = [record.window(channel, scene.start, scene.stop) for channel in first.scene.channels]

        if self.templates:
            self._require_known(kit.wordings.values())
        voice = Voice(kit.wordings, self.use_wordings, self.held_out_wordings if span.split == "train" else (), dice)
        turns = self._conversation(first, voice, dice)
        frame = voice.wording(_FRAME)
        prompt = frame.render(_fields(record, series) | {"question": turns[0].question}, len(series))
        messages = [Message("user", prompt), Message("assistant", [turns[0].answer])]
        for turn in turns[1:]:
            messages += [Message("user", [turn.question]), Message("assistant", [turn.answer])]
        meta = {"template": frame.name, **turns[0].meta, "follow_ups": [turn.meta for turn in turns[1:]]}
        return Example(messages, series, _FRAME, meta=meta | ({"generator": record.facts} if made else {}))

    def _about_real(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice) -> Question | None:
        """Each try draws the window to show last, so giving up on one favours no answer."""
        for _ in range(_TRIES):
            if question := self._questions.about_real(
                self._scenes(record, span, group.channels[0], position, dice), dice
            ):
                return question
            position = int(group.positions[dice.below(len(group.positions))])
        return None

    def _scenes(self, record: Record, span: Span, channel: Channel, position: int, dice: Dice) -> list[Scene]:
        """The window at `position`, then others of its length. A second channel comes along for comparisons."""
        least, most = self._real_lengths()
        stop = min(span.stop, len(channel.values))
        most = min(most, stop - position)
        length = dice.log_between(max(least, most // 16), most)
        others = [other for other in targets(record) if other is not channel and len(other.values) >= stop]
        channels = [channel, *dice.sample(others, 1)]
        starts = [position, *(dice.between(span.start, stop - length) for _ in range(_WINDOWS - 1))]
        return [Scene(channels, start, start + length) for start in starts]

    def _conversation(self, first: Question, voice: Voice, dice: Dice) -> list[Turn]:
        questions, turns = [first], list[Turn]()
        wanted = self.turns[0]
        while wanted < self.turns[1] and not dice.below(3):
            wanted += 1
        while True:
            question = questions[-1]
            about = f"Series {question.first + 1}" if question.family.series < first.family.series else None
            turn = write_turn(question, voice, dice.below(1 << 20) < self.explain * (1 << 20), about, dice)
            turn.meta["series"] = list(range(question.first, question.first + question.family.series))
            turns.append(turn)
            if len(turns) == wanted:
                return turns
            said = " ".join(text for turn in turns for text in (turn.question, turn.answer))
            if not (following := self._questions.follow_up(questions, said, dice)):
                if len(turns) < self.turns[0]:
                    raise Drop("too few questions with a clear answer")
                return turns
            questions.append(following)

    def _require_known(self, wordings: Iterable[Sequence[Wording]]) -> None:
        """A misspelt name would let a held-out wording into training."""
        unknown, names = {*self.use_wordings, *self.held_out_wordings}, set[str]()
        for own in wordings:
            names.update(wording.name for wording in own)
            if unknown <= names:
                return
        name = min(unknown - names)
        raise UserError(f"no template has a wording named {name!r}. {suggest(name, sorted(names))}")


def _is_generated(record: Record) -> bool:
    return record.dataset == "synthetic" and "subject" in record.facts


def _fields(record: Record, series: Sequence[Series]) -> Fields:
    """Two series go by number, since their names could tell which one leads or varies more."""
    fields = record_fields(record, series)
    for number, channel in enumerate(fields["channels"], 1):
        if len(series) > 1 or _is_generated(record):
            channel["name"] = channel["title"] = f"Series {number}" if len(series) > 1 else "Series"
            channel["unit"] = None
    return fields
