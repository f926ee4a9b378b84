"""Tries a question's remedies on the file, up to the row that raised it, and keeps those that work."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.sources.table.cells import kind_of
from tsllm.sources.table.files import concatenate, joined, read_blocks
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions, as_yaml
from tsllm.sources.table.pieces import whole_series
from tsllm.sources.table.questions import SEE_INSPECT, Question, Remedy
from tsllm.sources.table.reader import cases_in, infer_file
from tsllm.sources.table.repeats import RepeatedTime, telling_apart
from tsllm.sources.table.sheet import ROWS_PER_FILE, Sheet
from tsllm.sources.table.spec import TableSpec

_LISTS = ("skip_rows", "ignore", "missing")  # a remedy adds to these, and replaces any other option
_MOST_ATTEMPTS = 8  # for one remedy, with the questions that follow it
_MOST_BYTES = 64 << 20  # that further attempts may read
_USELESS, _OTHER_FAULT, _READS = range(3)


@contextmanager
def tested_remedies(files: Sequence[UPath], options: TableOptions) -> Iterator[None]:
    """`files` are one table. If it has a further fault that no option mends, remedies need only get that far."""
    try:
        yield
    except Question as question:
        trials = [_Trial(files).run(remedy, question, options) for remedy in _candidates(question, files)]
        best = max([_OTHER_FAULT, *(outcome for outcome, _ in trials)])
        kept = {as_yaml(remedy.options): remedy for outcome, remedy in trials if outcome == best}
        zones = sum("timezone" in remedy.options for remedy in kept.values())
        problem = question.problem + " Several zones fit, so choose yours." * (zones > 1)
        question.problem, question.remedies = problem, list(kept.values())
        question.hint = "" if files[0].protocol == "memory" else SEE_INSPECT
        raise


class _Trial:
    """Follows one remedy through the questions that come after it."""

    def __init__(self, files: Sequence[UPath]) -> None:
        self.files, self.size = files, sum(file.stat().st_size for file in files)
        self.attempts = min(2 + _MOST_BYTES // max(self.size, 1), _MOST_ATTEMPTS)

    def run(self, remedy: Remedy, question: Question, options: TableOptions) -> tuple[int, Remedy]:
        """How far the remedy leads, and the remedy with what the options already list."""
        remedy = remedy._replace(options={key: _added(options, key, value) for key, value in remedy.options.items()})
        self.attempts -= 1
        given = {key: getattr(options, key) for key in TableOptions.model_fields}
        try:
            changed = TableOptions.parse(given | remedy.options, "")
            if self.attempts < 0 or all(getattr(changed, key) == given[key] for key in remedy.options):
                return _USELESS, remedy
            if self._is_absurd(*self._read(changed, question.row), remedy):
                return _USELESS, remedy
        except Question as following:
            is_same = _topic(following) == _topic(question)
            following.row = max(following.row, question.row)
            for further in _candidates(following, self.files):
                is_more = further.options.keys() == remedy.options.keys() <= set(_LISTS)
                if is_more or not is_same:
                    outcome, further = self.run(further, following, changed)
                    if outcome == _READS:  # more of the same is no new decision, so the user hears of it at once
                        return _READS, remedy._replace(options=further.options) if is_more and is_same else remedy
            return _USELESS if is_same else _OTHER_FAULT, remedy
        except UserError:
            return _OTHER_FAULT, remedy
        return _READS, remedy

    @staticmethod
    def _is_absurd(spec: TableSpec, longest: int, remedy: Remedy) -> bool:
        """It leaves single steps, or takes a row of numbers for the names."""
        numbers = sum(kind_of(name) == "number" for name in spec.values) if spec.layout == "columns" else 0
        leaves_nothing = longest < 2 and remedy.options.keys() & {"skip_rows", "bad_rows", "header_row", "id"}
        return bool(leaves_nothing or ("header_row" in remedy.options and 2 * numbers > len(spec.values)))

    def _read(self, options: TableOptions, last_row: int) -> tuple[TableSpec, int]:
        """Returns the spec, and the length of the longest series."""
        spec, first = infer_file(self.files[0], options)
        blocks = joined(chain([first], (infer_file(file, options)[1] for file in self.files[1:])))
        cells = last_row * len(spec.used) if last_row < ROWS_PER_FILE else self.size
        sheets = whole_series(_up_to(blocks, last_row), spec, cells)
        return spec, max((case.record.length for s in sheets for case in cases_in(s, spec, Counter())), default=0)


def _up_to(blocks: Iterable[Sheet], last_row: int) -> Iterator[Sheet]:
    for block in blocks:
        yield block
        if block.rows.max(initial=0) >= last_row:
            return


def _candidates(question: Question, files: Sequence[UPath]) -> list[Remedy]:
    """What tells two rows apart may be a column that has no role, so their blocks are read again in full."""
    if not isinstance(question, RepeatedTime):
        return question.remedies
    spec, blocks = question.spec, joined(read_blocks(file, question.spec) for file in files)
    sample = concatenate(b for b in _up_to(blocks, max(question.pair)) if np.isin(question.pair, b.rows).any())
    *first, last = question.remedies
    return [*first, *telling_apart(sample, NumberReader(sample, spec.decimal, spec.missing), spec), last]


def _topic(question: Question) -> str:
    """What is asked, without the row and the cell."""
    return re.sub(r"'[^']*'|\d+", "", question.problem)


def _added(options: TableOptions, key: str, value: Any) -> Any:
    if key not in _LISTS or not (given := getattr(options, key)):
        return value
    if isinstance(given, Mapping) or isinstance(value, Mapping):
        old, new = (marks if isinstance(marks, Mapping) else {"*": marks} for marks in (given, value))
        return {column: list(dict.fromkeys([*old.get(column, ()), *new.get(column, ())])) for column in {**old, **new}}
    return list(dict.fromkeys([*given, *value]))
