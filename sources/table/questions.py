"""Errors that an option settles. Each remedy is tried on the file before the user is told of it."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from tsllm.schemas.errors import UserError
from tsllm.sources.table.options import TableOptions, as_yaml

Attempt = Callable[[TableOptions], object]
_LISTS = ("skip_rows", "ignore", "missing")  # a remedy adds to these, and replaces any other option
_MOST_OFFERED = 4
_MOST_ATTEMPTS = 8  # for one remedy, with the questions that follow it


class Remedy(NamedTuple):
    """Options that settle a question, and when they are the right ones, as in "if it marks a gap"."""

    options: dict[str, Any]
    condition: str = ""

    def __str__(self) -> str:
        settings = " with ".join(f"`{key}: {as_yaml(value)}`" for key, value in self.options.items())
        return f"{settings} {self.condition}".strip()


NO_TIME = Remedy({"time": []}, "to keep the rows in their order, without times")
AS_ROWS = Remedy({"layout": "rows"}, "if each row is a series")
AS_COLUMNS = Remedy({"layout": "columns"}, "if each column is a series")


class Question(UserError):
    """A file that the reader cannot read with confidence until the user chooses one of the remedies."""

    def __init__(self, problem: str, remedies: Iterable[Remedy] = ()) -> None:
        self.problem, self.remedies = problem, list(remedies)
        choices = ", or ".join(map(str, self.remedies[:_MOST_OFFERED]))
        super().__init__(f"{problem} Set {choices}." if choices else problem)


@contextmanager
def tested_remedies(attempt: Attempt, options: TableOptions) -> Iterator[None]:
    """A question keeps the remedies under which `attempt` reads the table, completed with the given options.

    If the table has a further fault that no option mends, it keeps those that get as far as that fault.
    """
    try:
        yield
    except Question as question:
        trials = [_try(remedy, question, attempt, options, [_MOST_ATTEMPTS]) for remedy in question.remedies]
        best = max((progress for progress, _ in trials), default=0)
        kept = {as_yaml(r.options): r for progress, r in reversed(trials) if progress == best > 0}
        raise Question(question.problem, reversed(kept.values())) from question


def _try(
    remedy: Remedy, question: Question, attempt: Attempt, options: TableOptions, budget: list[int]
) -> tuple[int, Remedy]:
    """2 if the remedy leads to records, 1 if it leads to another fault, and 0 if it is of no use."""
    remedy = remedy._replace(options={key: _added(options, key, value) for key, value in remedy.options.items()})
    budget[0] -= 1
    try:
        changed = TableOptions.parse({k: getattr(options, k) for k in TableOptions.model_fields} | remedy.options, "")
        if budget[0] < 0 or all(getattr(changed, key) == getattr(options, key) for key in remedy.options):
            return 0, remedy
        attempt(changed)
    except Question as following:
        is_same = _topic(following) == _topic(question)
        for further in following.remedies:
            is_more = further.options.keys() == remedy.options.keys() <= set(_LISTS)
            if is_more or not is_same:
                progress, further = _try(further, following, attempt, changed, budget)
                if progress == 2:  # more of the same is no new decision, so the user hears of it at once
                    return 2, remedy._replace(options=further.options) if is_more and is_same else remedy
        return int(not is_same), remedy
    except UserError:
        return 1, remedy
    return 2, remedy


def _topic(question: Question) -> str:
    """What is asked, without the row and the cell."""
    return re.sub(r"'[^']*'|\d+", "", question.problem)


def _added(options: TableOptions, key: str, value: Any) -> Any:
    if key not in _LISTS or not (given := getattr(options, key)):
        return value
    if isinstance(given, Mapping) or isinstance(value, Mapping):
        old, new = (marks if isinstance(marks, Mapping) else {"*": marks} for marks in (given, value))
        return {column: _union(old.get(column, ()), new.get(column, ())) for column in {**old, **new}}
    return _union(given, value)


def _union(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))
