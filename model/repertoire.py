"""The questions that a small model answers well, so that it can decline the others.

A model of a few million weights replies fluently to any question, and is often wrong outside the wordings that it was
trained on. One that comes with a list of questions is asked only those, and each answer says which it was asked.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np

from tsllm.model.asking import Answer, Question
from tsllm.model.prompts import option_labels, question_prompt
from tsllm.schemas.example import Example
from tsllm.schemas.options import Options, parse_yaml
from tsllm.schemas.record import Channel, Record

REPERTOIRE_NAME = "questions.yaml"
_MOST_MISSING = 0.1  # the share of a series that may be interpolated
_UNSURE = "I cannot tell."


class Chooser(Protocol):
    """The one method of `TsLLM` that matching a question needs."""

    def choose(self, prompts: Sequence[Example], labels: Sequence[Sequence[str]]) -> list[str]: ...


class KnownQuestion(Options):
    """A choice question in the corpus's words."""

    cue: str  # a regular expression for the ways in which users ask it
    text: str
    options: tuple[str, ...]
    series: int = 1
    least: int = 32  # steps
    gaps: bool = False  # whether it is about missing values; for any other question they are interpolated


class Repertoire(Options):
    """The content of a model's `questions.yaml`."""

    longest: int  # steps
    declined: str  # a regular expression for questions that are declined whatever their cues
    questions: tuple[KnownQuestion, ...]

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (path := folder / REPERTOIRE_NAME).is_file():
            return None
        return cls.parse(parse_yaml(path.read_text(encoding="utf-8"), str(path)), str(path))

    def match(self, question: str) -> KnownQuestion | None:
        if re.search(self.declined, question, re.IGNORECASE):
            return None
        return next((known for known in self.questions if re.search(known.cue, question, re.IGNORECASE)), None)

    def refusal(self) -> str:
        listed = "".join(f"\n  {known.text}" for known in self.questions)
        return f"That is outside what I know. For figures and dates, use `tsllm describe`. I can answer:{listed}"

    def answers(self, model: Chooser, questions: Sequence[Question]) -> list[Answer | None]:
        """For each question its answer or refusal, or None where the model is to be asked in the user's words."""
        answers: list[Answer | None] = []
        waiting: list[_Trial] = []
        for question in questions:
            if (known := self.match(question.text)) is None:
                answers.append(Answer([], self.refusal()))
            elif question.choices:
                answers.append(None)
            else:
                answers.append(answer := Answer([], known.text))
                for name, channels in _subjects(known, question):
                    answer.parts.append((name, obstacle := self._obstacle(known, channels)))
                    if not obstacle:
                        waiting.append(_Trial(known, channels, answer, len(answer.parts) - 1))
        _run(model, waiting)
        return answers

    def _obstacle(self, known: KnownQuestion, channels: Sequence[Channel]) -> str:
        """Why the question cannot be answered for these series, or nothing."""
        if len(channels) != known.series:
            return f"That takes two series, and there are {len(channels)}. Choose with -o 'values=[A,B]'."
        for channel in channels:
            if not known.least <= (steps := len(channel.values)) <= self.longest:
                hint = " Use --last N." if steps > self.longest else ""
                return f"That takes {known.least} to {self.longest:,} steps, and there are {steps:,}.{hint}"
            missing = np.isnan(channel.values).mean()
            if missing == 1 or (missing > _MOST_MISSING and not known.gaps):
                return f"{_UNSURE} {missing:.0%} of the values are missing."
        return ""


class _Trial(NamedTuple):
    """A known question about one channel, or two together, and the part of an answer that it fills."""

    known: KnownQuestion
    channels: list[Channel]
    answer: Answer
    part: int


def _subjects(known: KnownQuestion, question: Question) -> list[tuple[str, list[Channel]]]:
    """Each channel of the record by its name, or all of them together."""
    record = question.record
    start = max(record.length - question.last, 0) if question.last else 0
    channels = [replace(one, values=one.values[start:]) for one in record.channels if one.role == "target"]
    return [(one.name, [one]) for one in channels] if known.series == 1 else [("", channels)]


def _run(model: Chooser, trials: Sequence[_Trial]) -> None:
    """An answer counts only if the model gives it wherever it stands among the options."""
    prompts, orders = [], []
    for known, channels, _, _ in trials:
        if known.series > 1:
            channels = [Channel(f"Series {number}", one.values) for number, one in enumerate(channels, 1)]
        shown = Record("series", "series", [one if known.gaps else _interpolated(one) for one in channels])
        for first in range(len(known.options)):
            orders.append(known.options[first:] + known.options[:first])
            prompts.append(question_prompt(shown, known.text, orders[-1]))
    labels = list(map(option_labels, orders))
    chosen = zip(orders, labels, model.choose(prompts, labels), strict=True)
    for known, channels, answer, part in trials:
        given = {order[own.index(label)] for order, own, label in islice(chosen, len(known.options))}
        text = f"{given.pop()}." if len(given) == 1 else _UNSURE
        answer.parts[part] = (answer.parts[part][0], _with_names(text, channels) if known.series > 1 else text)


def _with_names(text: str, channels: Sequence[Channel]) -> str:
    return re.sub(r"Series ([12])", lambda found: channels[int(found[1]) - 1].name, text)


def _interpolated(channel: Channel) -> Channel:
    seen = np.flatnonzero(~np.isnan(channel.values))
    return replace(channel, values=np.interp(np.arange(len(channel.values)), seen, channel.values[seen]))
