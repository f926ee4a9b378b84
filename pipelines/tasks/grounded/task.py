"""Questions about a series, with answers that are measured on it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from tsllm.analysis import format_time, record_citations
from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Positions, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.asking import Asker, Question
from tsllm.pipelines.tasks.grounded.catalogue import DEFAULT_TOPICS, select
from tsllm.pipelines.tasks.grounded.conversation import follow_up
from tsllm.pipelines.tasks.grounded.family import FORMS, Form, shared_phrases
from tsllm.pipelines.tasks.grounded.planting import elsewhere, swapped
from tsllm.pipelines.tasks.grounded.sampling import WindowSampler, as_shown, date_style
from tsllm.pipelines.tasks.grounded.scene import Scene
from tsllm.pipelines.tasks.grounded.shots import after_shots, draw_shots
from tsllm.pipelines.tasks.grounded.turns import FORM_FIELDS, Turn, TurnWriter, Voice, asks, write_short
from tsllm.pipelines.tasks.windows import TOO_SHORT, is_complete, observed_in_windows, targets, usable
from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.example import Example, Message
from tsllm.schemas.manifest import Prompting
from tsllm.schemas.options import Names, Range, at_least
from tsllm.schemas.record import Record, Span
from tsllm.sources import Source
from tsllm.sources.synthetic.source import Synthetic
from tsllm.sources.synthetic.subjects import MIXED
from tsllm.templates.fields import RECORD_FIELDS, question_fields, record_fields
from tsllm.templates.phrases import Composer
from tsllm.templates.wordings import Wording, builtin_wording, builtin_wordings

_FRAME = "grounded_qa"
_PRINTS_START = re.compile(r"\{\{-?\s*start\b")
_REAL_LENGTH = (8, 4096)
_GENERATED_LENGTH = (128, 2048)  # every family fits in 128 steps. Shorter windows are cut from `mixed` series
_SHORT_FORM_LENGTH = (128, 512)
_TYPICAL_LENGTH = 256


@lru_cache(maxsize=256)
def _asker(names: tuple[str, ...], forms: tuple[Form, ...]) -> Asker:
    return Asker(select(names), forms)


class GroundedQa(Task):
    """Asks questions whose answers are measured on the series, so that it needs no LLM."""

    families: Names = Field(DEFAULT_TOPICS, description="Families, whole topics, or a plug-in's topic as module:NAME.")
    forms: tuple[Form, ...] = Field(
        ("choice", "true_false", "numeric", "open"), description="The forms of question. There is also `short`."
    )
    explain: float = Field(0.5, ge=0, le=1, description="The share of questions that ask for an explanation.")
    turns: Annotated[Range, at_least(1, 8)] = Field(
        (1, 3), description="Questions in a conversation. Later ones need `numeric` or `open`."
    )
    length: Annotated[Range, at_least(8, 65536)] | None = Field(
        None, description="Steps shown. By default 8 to 4,096 of a real series, and 128 to 2,048 of a generated one."
    )
    shots: Annotated[Range, at_least(0, 16)] = Field(
        (0, 0), description="Answered questions of the same family, about other windows, that come first."
    )
    bare: float = Field(0, ge=0, le=1, description="The share of prompts with only the series and the question.")
    use_wordings: Names = Field((), description="The wordings to use. By default, all.")
    held_out_wordings: Names = Field(("reserved",), description="Wordings for validation and test only.")

    @field_validator("families")
    @classmethod
    def _known_families(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            select(names or [""])
        except UserError as error:
            raise ValueError(str(error)) from error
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
        for family in select(self.families):
            if family.name in self.families and family not in self._questions.families:
                raise ValueError(f"forms: the family {family.name!r} is asked only as {listing(family.forms)}.")
            if family.name in self.families and self.length and self.length[1] < family.least:
                raise ValueError(f"length: the family {family.name!r} needs {family.least} steps or more.")
        if not self._questions.families:
            raise ValueError(f"forms: no family of {listing(self.families)} is asked as {listing(self.forms)}.")
        if self.turns[0] > 1 and ("short" in self.forms or not self._has_free_form):
            raise ValueError("turns: later turns need the form `numeric` or `open`, and `short` has only one turn.")
        if self.templates is None:  # a user's own are not loaded yet
            self._require_known(map(self.wordings, self.prompts()))
        return self

    @property
    def _questions(self) -> Asker:
        return _asker(self.families, self.forms)

    @property
    def _has_free_form(self) -> bool:
        return "numeric" in self.forms or "open" in self.forms

    def plugins(self) -> list[str]:
        return sorted({name.partition(":")[0].partition(".")[0] for name in self.families if ":" in name})

    def source_defaults(self, reader: type[Source]) -> dict[str, Any]:
        """`synthetic` makes as many series for each family as for the next."""
        if not issubclass(reader, Synthetic):
            return {}
        subjects = {subject: len(families) for subject, families in self._questions.by_subject.items()}
        usual = _SHORT_FORM_LENGTH if self.forms == ("short",) else _GENERATED_LENGTH
        return {"subjects": subjects, "length": self.length or usual}

    def prompts(self) -> Mapping[str, Collection[str]]:
        forms: dict[str, Collection[str]] = {form: FORM_FIELDS[form] for form in self.forms if form in FORM_FIELDS}
        families = {family.name: family.given for family in self._questions.families}
        return {_FRAME: (*RECORD_FIELDS, "question", "opening", "start", "end"), **forms, **families}

    def wordings(self, prompt: str) -> Sequence[Wording]:
        """A family has no Jinja template but a user's, since its own questions are composed from phrases."""
        return builtin_wordings(f"grounded/{prompt}") if prompt == _FRAME or prompt in FORM_FIELDS else ()

    def prompting(self, wordings: Mapping[str, Sequence[Wording]]) -> Prompting:
        """Of the two prompts that `ask` writes, the first wording that training has."""
        templates = {}
        for prompt in wordings.keys() & {_FRAME, "choice"}:
            wanted = [one for one in wordings[prompt] if one.name in self.use_wordings] or wordings[prompt]
            first = next((one for one in wanted if one.name not in self.held_out_wordings), None)
            if first and first != self.wordings(prompt)[0]:
                templates[prompt] = first.source
        return Prompting(templates=dict(sorted(templates.items())))

    def _made_for_us(self, record: Record) -> bool:
        """A generated series that suits one of the families gives one example."""
        fits = self.length is None or self.length[0] <= record.length <= self.length[1]
        return record.dataset == "synthetic" and record.facts.get("subject") in self._questions.by_subject and fits

    def one_example_each(self, source: Source) -> int | None:
        if type(source) is not Synthetic or not source.subjects.keys() <= self._questions.by_subject.keys():
            return None
        least, most = self.length or source.length
        return source.usual_points if least <= source.length[0] and source.length[1] <= most else None

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        """Starts from which the shortest window has at least half of its values."""
        channels = targets(record)
        if self._made_for_us(record):
            return [Candidates(range(1), 1, len(channels[0].values) * len(channels), channels)]
        families = self._questions.families
        if all(family.most_series and family.series > len(channels) for family in families):
            raise Drop("fewer series than the questions need")
        least, most = self.length or _REAL_LENGTH
        least = min(max(least, min(family.least for family in families)), most)
        typical, groups = max(least, min(most // 2, _TYPICAL_LENGTH)), []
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

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        is_bare = self.bare > 0 and dice.below(1 << 20) < self.bare * (1 << 20)
        dated = self._may_use_dates(kit) and not is_bare
        if not (first := self._first_question(record, span, group, position, dice, dated)):
            raise Drop("no question with a clear answer")
        voice = None
        if first.form != "short":
            if self.templates:
                self._require_known(kit.wordings.values())
            barred = [name for name in self.held_out_wordings if span.split == "train"]
            voice = Voice(kit.wordings, self.use_wordings, barred, dice)
        example = self._example(record, first, voice, is_bare, self.turns)
        if not self.shots[1]:
            return example
        sampler = WindowSampler(record, span, group.channels[0], None, self.length or _REAL_LENGTH, dice, dated)
        shots = draw_shots(first, sampler, dice.between(*self.shots))
        return after_shots(example, [self._example(record, shot, voice, is_bare, (1, 1)) for shot in shots])

    def _example(self, record: Record, first: Question, voice: Voice | None, is_bare: bool, turns: Range) -> Example:
        """The short form needs no voice."""
        example = self._conversation(record, first, voice, is_bare, turns) if voice else _short_example(record, first)
        if voice and first.scene.facts:
            example.meta["generator"] = first.scene.facts
        if first.scene.planted:
            example.meta["planted"] = first.scene.planted
        return record_citations(example)

    def _may_use_dates(self, kit: Kit) -> bool:
        """A user's frame may not give the dates, and a user's questions get their positions as step numbers."""
        if not self.templates:
            return True
        own_questions = any(kit.wordings[family.name] for family in self._questions.families)
        return not own_questions and all(_PRINTS_START.search(wording.source) for wording in kit.wordings[_FRAME])

    def _first_question(
        self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, dated: bool
    ) -> Question | None:
        asker = self._questions
        groups = list(asker.by_topic.values())
        if self._made_for_us(record):
            if (subject := record.facts["subject"]) != MIXED:
                family = dice.choice(asker.by_subject[subject])
                form = asker.form(family, dice)
                series = [record.window(channel) for channel in group.channels]
                dates = date_style(record, series[0], family, form, dice) if dated else None
                scene = Scene(as_shown(series, family), dice, dates)
                scene.facts = record.facts
                if question := asker.about_generated(family, form, scene):
                    return question
            groups = [asker.by_subject.get(MIXED) or asker.by_subject[subject]]
        lengths = self.length or _REAL_LENGTH
        sampler = WindowSampler(record, span, group.channels[0], position, lengths, dice, dated)
        return asker.about_windows(groups, sampler, dice)

    def _conversation(self, record: Record, first: Question, voice: Voice, is_bare: bool, count: Range) -> Example:
        dice, asked, turns = first.scene.dice, [first], list[Turn]()
        voice.uses_name = not _is_anonymous(record, first)
        wanted = count[0]
        while wanted < count[1] and self._has_free_form and not dice.below(3):
            wanted += 1
        while True:
            explain = dice.below(1 << 20) < self.explain * (1 << 20)
            turns.append(TurnWriter(asked[-1], voice, explain, bool(first.family.most_series)).write(bool(turns)))
            required = len(turns) < count[0]
            if len(turns) == wanted or not (
                question := follow_up(self._questions, asked, turns, required, self.explain)
            ):
                break
            asked.append(question)
        if len(turns) < count[0]:
            raise Drop("too few questions with a clear answer")

        frame = builtin_wording("qa") if is_bare else voice.template(_FRAME)
        fields = _frame_fields(record, first) | {"opening": voice.say("opening")}
        if is_bare:
            fields = question_fields(record, first.scene.series, "") | fields
        prompt = frame.render(fields | {"question": turns[0].question}, len(first.scene.series))
        messages = [Message("user", prompt), Message("assistant", [turns[0].answer])]
        for turn in turns[1:]:
            messages += [Message("user", [turn.question]), Message("assistant", [turn.answer])]
        meta = {
            "template": "bare" if is_bare else frame.name,
            **turns[0].meta,
            "follow_ups": [turn.meta for turn in turns[1:]],
        }
        return Example(messages, list(first.scene.series), _FRAME, meta=meta)

    def _require_known(self, templates: Iterable[Sequence[Wording]]) -> None:
        """A misspelt name would let a held-out wording into training."""
        names = {"reserved", *(wording.name for own in templates for wording in own)}
        if unknown := {*self.use_wordings, *self.held_out_wordings} - names:
            names.update(*(asks(family) for family in self._questions.families if "ask" in family.phrases))
            if name := min(unknown - names, default=None):
                raise UserError(f"no template has a wording named {name!r}. {suggest(name, sorted(names))}")


def _is_anonymous(record: Record, first: Question) -> bool:
    """An edited window must not pass for history. Its unedited version is anonymous too, or the name would tell."""
    edits = first.family.verdicts and first.family.plant not in (None, elsewhere, swapped)
    return record.dataset != "synthetic" and bool(first.scene.planted or edits)


def _frame_fields(record: Record, first: Question) -> dict[str, Any]:
    scene = first.scene
    fields = record_fields(record, scene.series)
    fields |= {"start": None, "end": None}
    if _is_anonymous(record, first):
        # Several channels need their names, since those are the answers.
        fields["description"] = "The values may have been altered." if first.family.most_series else None
        if len(scene.series) == 1:
            unit = scene.series[0].unit
            fields["channels"][0] |= {"name": "Series", "title": f"Series ({unit})" if unit else "Series"}
    if scene.dates:
        for name, index in (("start", 0), ("end", scene.n - 1)):
            fields[name] = format_time(scene.x.step(index), scene.dates.style, weekday=name == "start")
    if len(scene.series) > 1 and not first.family.most_series:
        for number, channel in enumerate(fields["channels"], 1):
            channel["name"] = channel["title"] = f"Series {number}"
    return fields


def _short_example(record: Record, question: Question) -> Example:
    """Only a family that needs them gets the channels' names or the dates."""
    scene = question.scene
    turn = write_short(question, Composer(shared_phrases(), scene.dice.below))
    parts: list[str | int] = []
    for index, series in enumerate(scene.series):
        if len(scene.series) > 1:
            name = series.name if question.family.most_series else f"Series {index + 1}"
            parts.append(f"\n{name}: " if index else f"{name}: ")
        parts.append(index)
    dates = ""
    if scene.dates and record.freq:
        dates = f"Every {record.freq.words} from {format_time(scene.x.step(0), scene.dates.style, weekday=True)}. "
    messages = [Message("user", [*parts, f"\n{dates}{turn.question}"]), Message("assistant", [turn.answer])]
    return Example(messages, list(scene.series), _FRAME, meta={"template": "short", **turn.meta, "follow_ups": []})
