"""Prompts for inference, from the templates and fields that the corpus was built with."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from string import ascii_uppercase

import numpy as np

from tsllm.model.problems import LONGEST_HORIZON, require_future, require_values
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.manifest import Prompting
from tsllm.schemas.record import Channel, Record
from tsllm.templates.fields import Fields, classification_fields, forecast_fields, question_fields
from tsllm.templates.wordings import Wording, builtin_wording


def text_prompt(text: str) -> Example:
    """Builds a prompt of text alone."""
    return Example([Message("user", [text])], [])


def question_prompt(
    record: Record,
    question: str,
    options: Sequence[str] = (),
    wording: str | Wording | None = None,
    last: int | None = None,
) -> Example:
    """Builds a question or a multiple choice about a record.

    `wording` is the name of a built-in wording (the first by default), or a `Wording` from your own template. `last`
    shows only that many of the latest steps.
    """
    series = shown_series(record, last)
    return _prompt("qa", wording, question_fields(record, series, choice_question(question, options)), series)


def shown_series(record: Record, last: int | None = None) -> list[Series]:
    """Returns every channel of the record, whole or cut to its `last` steps."""
    start = max(record.length - last, 0) if last else 0
    series = [record.window(channel, start) for channel in record.channels]
    if all(np.isnan(one.values).all() for one in series):
        raise UserError(f"{record.id} has no value in its last {record.length - start:,} steps to ask about.")
    return series


def choice_question(question: str, options: Sequence[str], wording: Wording | None = None) -> str:
    """Returns the question followed by its lettered options, if it has any."""
    if not options:
        return question
    listed = [{"letter": letter, "text": text} for letter, text in _lettered(options)]
    fields = {"question": question, "options": listed, "explain": False}
    return str((wording or builtin_wording("grounded/choice")).render(fields, 0)[0])


def option_labels(options: Sequence[str]) -> list[str]:
    """Turns a `question_prompt`'s options into labels for `choose`."""
    return [f"{text} ({letter})" for letter, text in _lettered(options)]


def _lettered(options: Sequence[str]) -> Iterator[tuple[str, str]]:
    return zip(chain(ascii_uppercase, map(str, count(len(ascii_uppercase) + 1))), options, strict=False)


def classification_prompt(
    record: Record, shots: Sequence[Record] = (), wording: str | Wording | None = None
) -> Example:
    """Builds a prompt that offers `record.classes`, after labelled records as `shots`.

    `wording` is as in `question_prompt`.
    """
    series = [record.window(channel) for channel in record.channels]
    shown = [([shot.window(channel) for channel in shot.channels], "; ".join(shot.labels)) for shot in shots]
    inputs = series + [one for channels, _ in shown for one in channels]
    return _prompt("classification", wording, classification_fields(record, series, shown), inputs)


def forecast_prompt(
    record: Record, target: Channel, horizon: int, context: int = 1024, wording: str | Wording | None = None
) -> Example:
    """Builds a prompt for `fill` from one channel and its covariates.

    The prompt shows the last `context` steps, and the forecast starts where `target` ends. A future covariate has to
    reach `horizon` steps further. `wording` is as in `question_prompt`.
    """
    if not 1 <= horizon <= LONGEST_HORIZON or context < 1:
        raise UserError(f"the horizon is from 1 to {LONGEST_HORIZON:,} steps, and the context at least 1.")
    origin = len(target.values)
    start = max(origin - context, 0)
    history = record.window(target, start, origin)
    require_values(record, target, context)
    past, future = [], []
    for channel in record.channels:
        if channel.role == "past_covariate":
            past.append(record.window(channel, start, origin))
        elif channel.role == "future_covariate":
            require_future(record, channel, target, horizon)
            future.append(record.window(channel, start, origin + horizon))
    fields = forecast_fields(record, [history], horizon, past, future)
    prompt = _prompt("forecasting", wording, fields, [history, *past, *future])
    return expecting(prompt, Series(target.name, np.zeros(horizon), offset=origin, scale_from=0))


def trained_wording(prompting: Prompting, prompt: str) -> Wording | None:
    """The wording that a model keeps from its recipe, if it has one. Like any user's, it runs in the sandbox."""
    source = prompting.templates.get(prompt)
    return None if source is None else Wording(f"{prompt}.jinja of the model's recipe", "trained", source)


def expecting(prompt: Example, series: Series) -> Example:
    """Adds a response of one series to the prompt. `fill` reads only its length and `scale_from`."""
    response = Message("assistant", [len(prompt.series)])
    return replace(prompt, messages=[*prompt.messages, response], series=[*prompt.series, series])


def _prompt(task: str, wording: str | Wording | None, fields: Fields, series: list[Series]) -> Example:
    if not isinstance(wording, Wording):
        wording = builtin_wording(task, wording)
    return Example([Message("user", wording.render(fields, len(series)))], series, task)
