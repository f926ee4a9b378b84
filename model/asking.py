"""A question about a record, its answer, and the prompt in which a model was trained to take such a question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tsllm.analysis import Scope
from tsllm.analysis.formatting import format_time
from tsllm.model.event_prompts import event_prompt, names_time
from tsllm.model.forecasts import item_of
from tsllm.model.inputs import at_trained_rate
from tsllm.model.prompts import choice_question, classification_prompt, question_prompt, shown_series, trained_wording
from tsllm.schemas.checkpoint import History, TrainedPart
from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.manifest import Prompting
from tsllm.schemas.record import Record
from tsllm.templates.events import local_time
from tsllm.templates.fields import REPORT_INSTRUCTIONS, Fields, readable_time, window_fields
from tsllm.templates.wordings import Wording, builtin_wording

QUESTION_TASKS = ("grounded_qa", "open_qa", "qa", "event_qa")
REQUEST_TASKS = ("report", "description", "anomaly")  # their prompts need no question
TASKS = (*QUESTION_TASKS, *REQUEST_TASKS, "classification")
_ISO_STYLE = 2


class Turn(NamedTuple):
    """An earlier question of a conversation, and the answer that it got."""

    question: str
    answer: str


@dataclass(frozen=True, eq=False)
class Question:
    """What `TsLLM.answer` takes. The fields are the arguments of `TsLLM.ask`, for one record."""

    record: Record
    text: str = ""
    choices: Sequence[str] = ()
    earlier: Sequence[Turn] = ()
    task: str | None = None
    last: int | None = None
    wording: Wording | None = None
    max_tokens: int = 256
    temperature: float = 0.0
    seed: int = 0
    on_text: Callable[[str], None] | None = None  # gets the reply so far, after each token

    def __post_init__(self) -> None:
        if self.task is not None and self.task not in TASKS:
            raise UserError(f"there is no prompt for the task {self.task!r}. {suggest(self.task, TASKS)}")
        if self.last is not None and self.last < 1:
            raise UserError(f"`last` is a number of steps from 1 on, not {self.last}.")
        if isinstance(self.choices, str):
            raise UserError("give `choices` as a list of answers.")


@dataclass(eq=False)
class Answer:
    """What a model said about one record. `str` gives all of it."""

    parts: list[tuple[str, str]]  # what each is about, which is empty for the whole record, and its text
    heading: str = ""  # of a model that takes only some questions: the one that it answered, or its refusal
    finished: bool = True  # False if it was cut off
    shown: str = ""  # which steps the model saw, where the question chose them
    tokens: tuple[int, int] = field(default=(0, 0), repr=False)  # of the prompt and of the reply

    def __str__(self) -> str:
        return joined([""], [self])


def joined(items: Sequence[str], answers: Sequence[Answer]) -> str:
    """Joins the answers into one text, in which each names its item."""
    lines = list(dict.fromkeys(answer.heading for answer in answers if answer.heading))
    for item, answer in zip(items, answers, strict=True):
        for name, text in answer.parts:
            subject = f"{item} {name}".strip()
            lines.append(f"{subject}: {text}" if subject else text)
    return "\n".join(lines)


def items_of(records: Sequence[Record]) -> list[str]:
    """Returns the records' names for `joined`. A lone record needs no name."""
    return list(map(item_of, records)) if len(records) > 1 else [""] * len(records)


def prompt_of(question: Question, history: History) -> Example:
    """The conversation up to the question. `meta["shown"]` says what is shown, where that is not the data as given."""
    task, parts = _task_of(question, history)
    record = at_trained_rate(question.record, {rate for part in parts for rate in part.ecg_rates})
    prompt = _conversation(replace(question, record=record), task, history.prompting_of(task))
    if record is not question.record:
        prompt.meta.setdefault("shown", f"the ECG {record.channels[0].derived}, as in training")
    return prompt


def _conversation(question: Question, task: str, prompting: Prompting) -> Example:
    record, last = question.record, question.last
    wording = question.wording or trained_wording(prompting, "anomaly_ranges" if task == "anomaly" else task)
    if task in ("anomaly", "classification") and (question.text or question.earlier):
        raise UserError(f"the prompt of the task `{task}` takes no question. Leave it out.")
    if task == "classification":
        if not question.choices:
            raise UserError("the task `classification` needs the classes as choices.")
        channels = [replace(channel, values=channel.values[-(last or 0) :]) for channel in record.channels]
        case = replace(record, channels=channels, classes=tuple(question.choices))
        return classification_prompt(case, wording=wording)
    if task in QUESTION_TASKS and not question.text:
        raise UserError(f"the task `{task}` needs a question.")
    latest = choice_question(question.text, question.choices, trained_wording(prompting, "choice"))
    texts = [*(turn.question for turn in question.earlier), latest]
    if task == "event_qa":
        return _about_events(question, latest, last or prompting.steps, wording)
    if task == "qa":
        # Of the wordings that training draws from, the first has no dates.
        prompt = question_prompt(record, texts[0], (), wording or ("analyst" if record.start else None), last)
    else:
        series = shown_series(record, last)
        template, fields = _frame(task, texts[0] or prompting.instruction or "", record, series)
        parts = (wording or builtin_wording(template)).render(fields, len(series))
        prompt = Example([Message("user", parts)], series, task)
    for turn, following in zip(question.earlier, texts[1:], strict=True):
        prompt.messages += [Message("assistant", [turn.answer]), Message("user", [following])]
    return prompt


def _task_of(question: Question, history: History) -> tuple[str, list[TrainedPart]]:
    """The task that suits the question, among those of the latest stage that has one, and its parts."""
    texts = [*(turn.question for turn in question.earlier), question.text]
    if question.task:
        wanted: Sequence[str] = [question.task]
    elif not texts[0]:
        wanted = ["classification"] if question.choices else REQUEST_TASKS
    elif question.record.start and any(map(names_time, texts)):
        wanted = ["event_qa", *QUESTION_TASKS, "report", "description"]
    else:
        wanted = [*QUESTION_TASKS, "report", "description"]
    if found := history.trained_parts(wanted):
        return found
    if not (question.task or texts[0]):
        raise UserError(f"give a question. This model was trained on no task that needs none: {', '.join(wanted)}.")
    return question.task or "qa", []


def _frame(task: str, text: str, record: Record, series: Sequence[Series]) -> tuple[str, Fields]:
    """A task's template, whose first wording states the times, and the fields as the task fills them."""
    fields = window_fields(record, series) | {"attributes": record.attributes, "question": text}
    if task == "report":
        return "report", fields | {"instruction": text or REPORT_INSTRUCTIONS["structured"]}
    if task == "description":
        request = text or f"Describe {'these' if len(series) > 1 else 'this'} series briefly."
        return "description", fields | {"request": request, "form": "brief"}
    if task == "anomaly":
        return "anomaly_ranges", fields
    if task == "open_qa":
        return "open_qa", fields
    signal = Scope(series).signals[0]
    fields |= {"opening": "Here is the data", "start": None, "end": None}
    if record.times is None and signal.clock.resolution:  # uneven times do not follow from a start and a step
        for name, step in (("start", 0), ("end", len(series[0].values) - 1)):
            fields[name] = format_time(signal.step(step), _ISO_STYLE)
    return "grounded/grounded_qa", fields


def _about_events(question: Question, text: str, steps: int | None, wording: Wording | None) -> Example:
    """Training has one question to a window, so earlier ones only say which time a follow-up is about."""
    record, earlier = question.record, [turn.question for turn in question.earlier]
    prompt = event_prompt(record, text, last=steps, earlier=earlier, wording=wording)
    if record.start:
        first = prompt.series[0].offset
        ends = (local_time(record, step).isoformat() for step in (first, first + len(prompt.series[0].values) - 1))
        prompt.meta["shown"] = " to ".join(str(readable_time(end)) for end in ends)
    return prompt
