"""The questions that a small model answers well, so that it can decline the others.

A model of a few million weights replies fluently to any question, and is often wrong outside the wordings that it was
trained on. One that comes with a list of questions is asked only those, and each answer says which it was asked.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from tsllm.model.pretrained import TsLLM
from tsllm.model.prompts import option_labels, question_prompt
from tsllm.schemas.options import Options, parse_yaml
from tsllm.schemas.record import Channel, Record

REPERTOIRE_NAME = "questions.yaml"
_MOST_MISSING = 0.1  # the share of a series that may be interpolated
_UNSURE = "I cannot tell."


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

    def answer(self, model: TsLLM, known: KnownQuestion, record: Record, last: int | None) -> list[tuple[str, str]]:
        """For each channel of the record, or for its two channels together: their names, and the answer."""
        start = max(record.length - last, 0) if last else 0
        targets = [channel for channel in record.channels if channel.role == "target"]
        channels = [replace(channel, values=channel.values[start:]) for channel in targets]
        if known.series == 1:
            return [(channel.name, self._answer(model, known, [channel])) for channel in channels]
        if len(channels) != known.series:
            return [("", f"That takes two series, and there are {len(channels)}. Choose with -o 'values=[A,B]'.")]
        numbered = [Channel(f"Series {number}", channel.values) for number, channel in enumerate(channels, 1)]
        answer = self._answer(model, known, numbered)
        return [("", re.sub(r"Series ([12])", lambda found: channels[int(found[1]) - 1].name, answer))]

    def _answer(self, model: TsLLM, known: KnownQuestion, channels: Sequence[Channel]) -> str:
        for channel in channels:
            if not known.least <= (steps := len(channel.values)) <= self.longest:
                hint = " Use --last N." if steps > self.longest else ""
                return f"That takes {known.least} to {self.longest:,} steps, and there are {steps:,}.{hint}"
            missing = np.isnan(channel.values).mean()
            if missing == 1 or (missing > _MOST_MISSING and not known.gaps):
                return f"{_UNSURE} {missing:.0%} of the values are missing."
        shown = Record("series", "series", [one if known.gaps else _interpolated(one) for one in channels])

        # An answer counts only if the model gives it wherever it stands among the options.
        orders = [known.options[first:] + known.options[:first] for first in range(len(known.options))]
        labels = [option_labels(order) for order in orders]
        chosen = model.choose([question_prompt(shown, known.text, order) for order in orders], labels)
        answers = {order[own.index(label)] for order, own, label in zip(orders, labels, chosen, strict=True)}
        return f"{answers.pop()}." if len(answers) == 1 else _UNSURE


def _interpolated(channel: Channel) -> Channel:
    seen = np.flatnonzero(~np.isnan(channel.values))
    return replace(channel, values=np.interp(np.arange(len(channel.values)), seen, channel.values[seen]))
