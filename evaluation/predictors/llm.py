"""A text-only LLM behind the teacher interface. It gets each series as a list of numbers."""

import json
import re
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from upath import UPath

from tsllm.evaluation.answers import conclusion, numbers
from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.queries import Estimate, Prediction, Question, SeriesQuery
from tsllm.pipelines.tasks.teacher_material import as_numbers
from tsllm.pipelines.teachers import Reply, Request, UserCachePool, parse_teachers
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Floats, Message
from tsllm.schemas.options import parse_yaml
from tsllm.schemas.storage import locate, read_text

_DEFAULTS = {"name": "llm", "temperature": 0, "top_k": None, "max_tokens": 8192}
_SYSTEM = "You analyse time series. Each is written as a list of numbers, oldest first, with NaN for a missing value."
_FOR_WORDS = 'End your reply with "Answer:" and then only the answer. Put semicolons between several answers.'


class Llm(Predictor):
    """Answers a benchmark's queries with a text-only LLM, which is shown each series as a list of numbers."""

    takes = (Question, SeriesQuery)

    def __init__(self, name: str, replies: UPath) -> None:
        """`name` is `KIND:MODEL`, or a YAML file with the keys of one of a recipe's teachers."""
        super().__init__(name)
        given = _DEFAULTS | _settings(name)
        allowed = given.pop("send_credentialed", False) is True
        (teacher,) = parse_teachers([given]).values()
        if teacher.show != "numbers":
            raise UserError(f"{name}: a benchmark shows its series as numbers. Remove `show`.")
        if teacher.identifies_weights:
            self.identity = json.dumps(teacher.model_dump(mode="json"), sort_keys=True)
        self.is_third_party = not (teacher.is_local or allowed)
        self._teacher, self._pool = teacher, UserCachePool(replies)

    @classmethod
    def load_as_forecaster(cls, name: str) -> NoReturn:
        """Refuses, because a backtest or the mode `auto` would buy many replies for each series."""
        raise UserError(f"{name} is an LLM, which only `tsllm eval` can use.")

    def predict(self, queries: Sequence[Question | SeriesQuery]) -> list[Prediction]:
        replies = [self._pool.ask(self._teacher, _request(query)) for query in queries]
        return [_prediction(query, reply.result()) for query, reply in zip(queries, replies, strict=True)]

    def close(self) -> None:
        """Waits for the replies that are on their way, since they are paid for."""
        self._pool.close()


def _request(query: Question | SeriesQuery) -> Request:
    asked = query.prompt.messages if isinstance(query, Question) else query.prompt.messages[:-1]
    shots = [f"Example {n}:\n{_written(shot, shot.messages)}" for n, shot in enumerate(query.shots, 1)]
    form = _FOR_WORDS if isinstance(query, Question) else _for_series(query.wanted)
    return Request(_SYSTEM, "\n\n".join([*shots, _written(query.prompt, asked), form]))


def _prediction(query: Question | SeriesQuery, reply: Reply) -> Prediction:
    if reply.ending != "complete":
        return None
    return reply.text if isinstance(query, Question) else _series_in(reply.text, query.wanted)


def _settings(name: str) -> dict[str, Any]:
    if not name.endswith((".yaml", ".yml")):
        kind, _, model = name.partition(":")
        return {"kind": kind, "model": model}
    given = parse_yaml(read_text(locate(name)), name)
    if not isinstance(given, dict):
        raise UserError(f"{name}: expected a teacher's keys, such as `kind: openai` and `model: ...`.")
    given = {str(key): value for key, value in given.items()}
    return given | ({"cache": str(locate(given["cache"], locate(name).parent))} if given.get("cache") else {})


def _written(example: Example, messages: Sequence[Message]) -> str:
    turns = []
    for role, parts in messages:
        text = "".join(part if isinstance(part, str) else _listed(example.series[part].values) for part in parts)
        turns.append(f"Answer: {text}" if role == "assistant" else text)
    return "\n".join(turns)


def _listed(values: Floats) -> str:
    return f"[{as_numbers(values, 0 if np.isnan(values).all() else None)}]"


def _for_series(wanted: Sequence[int]) -> str:
    lists = "one list" if len(wanted) == 1 else f"{len(wanted)} lists, in the order of the series,"
    sizes = " and ".join(map(str, wanted if len(set(wanted)) > 1 else wanted[:1]))
    return f'End your reply with "Answer:" and then {lists} of exactly {sizes} numbers, in square brackets.'


def _series_in(reply: str, wanted: Sequence[int]) -> list[Estimate] | None:
    """The last lists of the reply. Values past the last step are ignored."""
    said = conclusion(reply)
    lists = (re.findall(r"\[([^\[\]]*)\]", said) or [said])[-len(wanted) :]
    found = [np.array(numbers(text)[:steps]) for text, steps in zip(lists, wanted, strict=False)]
    return [Estimate(values) for values in found] if all((np.abs(v) < 1e100).all() for v in found) else None
