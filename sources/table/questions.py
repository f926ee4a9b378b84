"""Errors that an option settles. remedies.py tries each remedy on the file before the user is told of it."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from tsllm.schemas.errors import UserError
from tsllm.sources.table.options import as_yaml


class Remedy(NamedTuple):
    """Options that settle a question, and when they are the right ones, as in "if it marks a gap"."""

    options: dict[str, Any]
    condition: str = ""


NO_TIME = Remedy({"time": []}, "to take the rows as steps (`start` and `freq` can then date them)")
AS_ROWS = Remedy({"layout": "rows"}, "if each row is a series")
AS_COLUMNS = Remedy({"layout": "columns"}, "if each column is a series")
SEE_INSPECT = "\n`tsllm inspect` shows the rows, and more options."
SKIP_BAD_ROWS = Remedy({"bad_rows": "skip"}, "to leave out such rows")


class Question(UserError):
    """Raised if a file cannot be read with confidence until the user chooses one of the remedies."""

    def __init__(self, problem: str, remedies: Iterable[Remedy] = (), row: int = 0) -> None:
        self.problem, self.remedies = problem, list(remedies)
        self.row = row  # a remedy must work at least this far
        self.bad_rows: Sequence[int] = ()  # what `bad_rows: skip` leaves out
        self.hint = ""
        super().__init__(problem)

    def __str__(self) -> str:
        choices = []
        for condition, alike in groupby(self.remedies, lambda remedy: remedy.condition):
            choices += [" with ".join(f"`{k}: {as_yaml(v)}`" for k, v in remedy.options.items()) for remedy in alike]
            choices[-1] = f"{choices[-1]} {condition}".strip()
        return self.problem + f" Set {', or '.join(choices)}." * bool(choices) + self.hint


class NoData(UserError):
    """Raised for a file without rows of data. A folder skips such files."""


class NoNumbers(NoData, Question):
    """Raised for a table of several columns, none of which could be a series."""
