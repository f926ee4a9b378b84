"""Chooses what a description says, and puts it into sentences and paragraphs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Literal

from tsllm.analysis import Scope, Undefined
from tsllm.pipelines.tasks.describing import degenerate, values
from tsllm.pipelines.tasks.describing.course import course
from tsllm.pipelines.tasks.describing.cycles import cycles
from tsllm.pipelines.tasks.describing.events import events
from tsllm.pipelines.tasks.describing.relations import relations
from tsllm.pipelines.tasks.describing.voice import Mark, Statement, Subject, Voice, capitalise
from tsllm.pipelines.tasks.dice import Dice

Detail = Literal["line", "brief", "full", "list"]

_PARAGRAPH_OF = {"course": 0, "cycles": 1, "events": 2, "values": 2, "gaps": 2}
_SHAPE_FIELDS = ("claim", "grade", "period")  # those that give no level and no date
_MOST_IN_BRIEF = 2  # channels. Each of a larger set gets a caption


def describe(
    scope: Scope,
    dice: Dice,
    detail: Detail = "brief",
    indexes: Sequence[int] | None = None,
    *,
    dates: bool = True,
    held_out: bool = False,
) -> str:
    """A description of the scope's series, or of those at `indexes`, with the marks of `cite` in it.

    With `dates=False` it gives positions and durations in steps. `held_out` adds the phrases that training never sees.
    """
    return Description(scope, Voice(dice, dates=dates, held_out=held_out), indexes).write(detail)


def statements(subject: Subject) -> list[Statement]:
    """All that can be said of one series, in the order in which it would be said."""
    if not subject.signal.varies:
        return [degenerate.unvarying(subject), *(values.gaps(subject) if len(subject.signal.seen) else [])]
    repeats: list[Statement] = []
    # Gaps can leave a figure without a value, and then its topic is passed over.
    with suppress(Undefined):
        repeats = cycles(subject)
    periods = [one.period for one in repeats if one.period and one.weight > 4]
    subject.period = max((one for one in periods if 4 * one <= subject.signal.n), default=min(periods, default=0))
    if sparse := degenerate.sparse(subject):
        return [sparse, *repeats, *values.gaps(subject)]
    happenings: list[Statement] = []
    with suppress(Undefined):
        happenings = events(subject)
    said = [course(subject, happenings), *repeats, *happenings]
    return [*said, *values.extremes(subject, said), *values.bulk(subject), *values.gaps(subject)]


class Description:
    """Writes the description of some series. Afterwards, `marks` holds what a plot should draw on each."""

    def __init__(self, scope: Scope, voice: Voice, indexes: Sequence[int] | None = None) -> None:
        self.scope, self._voice = scope, voice
        self.subjects = [Subject(scope, index, voice) for index in indexes or range(len(scope.signals))]
        self.marks: dict[Subject, list[Mark]] = {subject: [] for subject in self.subjects}
        self._alone = len(self.subjects) == 1
        self._said = {subject: statements(subject) for subject in self.subjects}

    def write(self, detail: Detail, most_in_full: int = 3) -> str:
        """Where there are more series than `most_in_full`, a full description gives each the brief account."""
        count = len(self.subjects)
        related = [] if self._alone else relations(self.subjects)
        if detail == "line" or (detail == "brief" and count > _MOST_IN_BRIEF):
            captions = [self._captioned(subject) for subject in self.subjects]
            kept = sorted(related, key=lambda one: -one.weight)[: 0 if detail == "line" else 2]
            return " ".join([*captions, *(self._related(one) for one in kept)])
        brief = detail == "brief" or count > most_in_full or (detail == "list" and count > 1)
        blocks = [self._account(subject, brief, detail == "list" and self._alone) for subject in self.subjects]
        relation = " ".join(self._related(one) for one in (related[:1] if detail == "brief" else related))
        if detail == "brief":
            return " ".join([text for block in blocks for _, text in block] + [relation]).strip()
        if detail == "list":
            return self._as_list(blocks, relation)
        if self._alone:
            paragraphs = [re.sub("^It ", "The series ", text) for text in self._paragraphs(blocks[0])]
        else:
            paragraphs = [" ".join(text for _, text in block) for block in blocks] + [relation]
        return "\n\n".join(filter(None, paragraphs))

    def _chosen(self, subject: Subject, brief: bool, listed: bool) -> list[Statement]:
        said = self._said[subject]
        if brief:
            heaviest = sorted(said, key=lambda one: -one.weight)[: 3 if self._alone else 2]
            said = [one for one in said if one in heaviest and one.weight >= 3.5]
        else:
            thin = sum(one.weight >= 3 for one in said) < 3
            said = [one for one in said if one.weight >= 3 or (self._alone and (thin or self._voice.dice.below(2)))]
        if len(said) > 1 and said[1].period and said[1].weight >= 7:
            said.sort(key=lambda one: one.topic != "cycles")  # what dominates the picture comes first
        if not (brief or listed) and self._alone and said[0].topic == "course" and not self._voice.dice.below(4):
            said.insert(0, values.coverage(subject))
        return said

    def _account(self, subject: Subject, brief: bool, listed: bool) -> list[tuple[str, str]]:
        """The topic and the text of each statement."""
        title = subject.title(self._alone)
        later = "the series" if self._alone else title
        written: list[tuple[str, str]] = []
        was_about_series = False
        for statement in self._chosen(subject, brief, listed):
            statement = self._without_repetition(statement)
            self.marks[subject] += statement.marks
            texts: list[str] = []
            for key, fields in (brief and statement.short) or statement.sentences:
                # The first sentence must name the series. The others may leave it out, which `later` tells them.
                opening = not written and not texts
                names = {"series": title, "name": title} if opening else {"series": later, "later": ""}
                text = self._sentence(key, fields | names, opening)
                start = capitalise(names["series"]) + " "
                is_about_series = text.startswith(start)
                if is_about_series and was_about_series and not (listed and not texts):
                    text = "It " + text.removeprefix(start)
                was_about_series = is_about_series or text.startswith("It ")
                texts.append(text)
            written.append((statement.topic, " ".join(texts)))
        return written

    def _without_repetition(self, statement: Statement) -> Statement:
        """An outage freezes every channel at once, and its times need saying only once."""
        key, fields = statement.sentences[0]
        if key == "frozen" and any(statement.marks[0] in marks for marks in self.marks.values()):
            return replace(statement, sentences=[("frozen_too", fields)])
        return statement

    def _sentence(self, key: str, fields: dict[str, object], opening: bool) -> str:
        text = self._voice.write(key, fields)
        name = str(fields["series"])
        if opening and not self._alone and name not in text:
            text = self._voice.write("in_series", {"series": name, "sentence": text})
        return capitalise(text)

    def caption(self, subject: Subject, *, figures: bool = True) -> tuple[str, list[str]]:
        """A noun phrase, and the conditions that it states. Without `figures`, it gives shapes alone."""
        said = [one for one in self._said[subject] if one.caption and (figures or one.claim)]
        heaviest = sorted(said, key=lambda one: -one.weight)[: 3 if self._alone else 2]
        written = {one: self._phrase(one, figures) for one in heaviest if one.weight > 5 or one is heaviest[0]}
        if len(written) == 3 and any(" and " in phrase for phrase in written.values()):
            del written[heaviest[2]]  # a list within a list is hard to read
        said = [one for one in said if one in written]
        if any(one.period and one.weight >= 7 for one in said):
            said.sort(key=lambda one: one.topic != "cycles")
        self.marks[subject] += [mark for one in said for mark in one.marks]
        phrases = [written[one] for one in said]
        names = dict(zip(("first", "second", "third"), phrases, strict=False))
        text = self._voice.write(f"caption_of_{len(phrases)}", names) if phrases else ""
        return text, [one.claim for one in said if one.claim]

    def _phrase(self, statement: Statement, figures: bool) -> str:
        key, fields = (None if figures else statement.shape) or statement.caption or ("", {})
        shapes = {name: field for name, field in fields.items() if name in _SHAPE_FIELDS}
        return self._voice.write(key, fields if figures else shapes)

    def _captioned(self, subject: Subject) -> str:
        fields = {"caption": self.caption(subject)[0], "series": subject.title(self._alone)}
        return self._voice.sentence("line" if self._alone else "named_line", fields)

    def _related(self, statement: Statement) -> str:
        return " ".join(self._voice.sentence(key, fields) for key, fields in statement.sentences)

    def _paragraphs(self, block: list[tuple[str, str]]) -> list[str]:
        """A paragraph for each group of topics, except that a very short one joins the one before."""
        paragraphs: list[str] = []
        for _, members in groupby(block, key=lambda member: _PARAGRAPH_OF[member[0]]):
            text = " ".join(text for _, text in members)
            if paragraphs and min(text.count(". "), paragraphs[-1].count(". ")) == 0:
                paragraphs[-1] += f" {text}"
            else:
                paragraphs.append(text)
        return paragraphs

    def _as_list(self, blocks: list[list[tuple[str, str]]], relation: str) -> str:
        if not self._alone:
            return "\n".join(
                f"- {text}" for text in [*(" ".join(t for _, t in block) for block in blocks), relation] if text
            )
        lines = []
        for topic, members in groupby(blocks[0], key=lambda member: member[0]):
            lines.append(f"- {self._voice.write(f'heading_{topic}')}: {' '.join(text for _, text in members)}")
        return "\n".join(lines)
