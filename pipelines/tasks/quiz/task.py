"""The tasks `quiz` and `distracted_forecasting`."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from string import ascii_uppercase
from typing import Annotated

from pydantic import Field

from tsllm.pipelines.tasks.base import Candidates, Drop, Kit, Task
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import chance
from tsllm.pipelines.tasks.forecasting import ForecastWindows
from tsllm.pipelines.tasks.quiz.claims import shared_phrases
from tsllm.pipelines.tasks.quiz.questions import QuestionWriter
from tsllm.pipelines.tasks.windows import whole_case
from tsllm.schemas.example import Example
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import FORECAST_FIELDS, QUESTION_FIELDS, question_fields, readable_time
from tsllm.templates.phrases import Composer, capitalised
from tsllm.templates.wordings import builtin_wording

_FIRST_WORDING = 0.8  # the share of the wording in which `ask` and `eval` put a question
_CONTEXTUAL = "contextual_forecasting"


class Quiz(Task):
    """Asks choice questions about the source `textbook`, with freely worded questions and options."""

    stray_words: float = Field(0, ge=0, le=1, description="The share of questions with an adverb at a random place.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"qa": QUESTION_FIELDS}

    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        if record.dataset != "textbook":
            raise Drop("not from the source `textbook`")
        return [Candidates(range(1), 1, whole_case(record))]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        name, values = record.facts["property"], record.facts["values"]
        writer = QuestionWriter(name, values, len(record.channels), dice)
        question, options = writer.write()
        if chance(dice, self.stray_words):
            words = question.split(" ")
            words.insert(dice.between(1, len(words) - 1), writer.say("<filler>"))
            question = " ".join(words)
        if len(options) < 4 and chance(dice, 0.08):
            options.append(writer.say("<unsure>"))
        options = _styled(options, writer, dice)
        answer, options = options[0], dice.sample(options, len(options))
        letter = ascii_uppercase[options.index(answer)]

        listed = [{"letter": label, "text": text} for label, text in zip(ascii_uppercase, options, strict=False)]
        choice = {"question": question, "options": listed, "explain": False}
        series = [record.window(channel) for channel in record.channels]
        fields = question_fields(record, series, str(builtin_wording("grounded/choice").render(choice, 0)[0]))
        if self.templates is None and chance(dice, _FIRST_WORDING):
            kit = replace(kit, wordings={"qa": kit.wordings["qa"][:1]})
        meta = {"family": name, "values": values, "options": options, "letter": letter}
        return kit.example("qa", fields, dice, inputs=series, answer=[f"{answer} ({letter})"], **meta)


def _styled(options: list[str], writer: QuestionWriter, dice: Dice) -> list[str]:
    options = [option + writer.say("<tail>") if chance(dice, 0.03) else option for option in options]
    if chance(dice, 0.06):
        return [option[0].lower() + option[1:] for option in options]
    stop = "." if chance(dice, 0.12) else ""
    return [capitalised(option) + stop for option in options]


class DistractedForecasting(ForecastWindows):
    """Asks for a forecast beside irrelevant prose, so that a model learns to ignore such text."""

    sentences: Annotated[Range, at_least(1, 64)] = Field((1, 8), description="How many sentences the prose has.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {_CONTEXTUAL: (*FORECAST_FIELDS, "origin", "texts")}

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        forecast, composer = self.draw(record, span, group, position, dice), Composer(shared_phrases(), dice.below)
        texts: list[list[str]] = []
        for _ in range(dice.log_between(*self.sentences)):
            if not texts or chance(dice, 0.4):
                texts.append([])
            texts[-1].append(composer.write("<Background>", {}))
        forecast.fields.update(
            origin=readable_time(record.time_at(position) if record.freq else None),
            texts=[{"date": None, "text": " ".join(sentences)} for sentences in texts],
        )
        return forecast.example(_CONTEXTUAL, dice, kit)
