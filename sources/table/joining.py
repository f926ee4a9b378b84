"""Finds the files of a folder that continue one table, such as an export for each month."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tsllm.sources.table.dates import MONTH_NAME
from tsllm.sources.table.files import split_name
from tsllm.sources.table.times import DAY

_MONTH = rf"(?<![a-zA-Z]){MONTH_NAME}(?![a-zA-Z])"


class Stretch(NamedTuple):
    """The span of time that one file of a folder covers."""

    file: str
    kind: str  # the same for files with the same columns and split
    first: int
    last: int
    step: int  # the longest between two of its times


def files_to_join(files: list[Stretch], always: bool) -> dict[str, list[str]]:
    """For the name of each joined table, its files in time order.

    Two sensors or patients may also follow each other in time. So the names must differ only in the dates that the
    files hold, or else only in numbers, and then each file must begin exactly where the one before ends.
    """
    files = sorted(files, key=lambda file: (file.first, file.file))
    if always:
        groups = _grouped(files, lambda file: "")
        return {
            split_name(group[0].file)[0] if len(groups) > 1 else "": [f.file for f in group] for _, group in groups
        }
    joined: dict[str, list[str]] = {}
    for name_of, follows in ((_without_own_dates, _is_later), (_without_numbers, _is_next)):
        taken = {file for group in joined.values() for file in group}
        for name, group in _grouped([file for file in files if file.file not in taken], name_of):
            if all(follows(*pair) for pair in pairwise(group)):
                joined[name if name not in joined else split_name(group[0].file)[0]] = [file.file for file in group]
    return joined


def _grouped(files: Iterable[Stretch], name_of: Callable[[Stretch], str]) -> list[tuple[str, list[Stretch]]]:
    groups = defaultdict(list)
    for file in files:
        groups[name_of(file), file.kind].append(file)
    return [(name, group) for (name, _), group in groups.items() if len(group) > 1]


def _is_later(earlier: Stretch, later: Stretch) -> bool:
    """Exports may overlap by a few rows."""
    return 2 * later.first > earlier.first + earlier.last and later.last > earlier.last


def _is_next(earlier: Stretch, later: Stretch) -> bool:
    step = max(earlier.step, later.step)  # months differ in length, and a long outage says nothing
    return 0 <= later.first - earlier.last <= (step + 3 * DAY if step > 27 * DAY else min(step, 7 * DAY))


def _without_own_dates(file: Stretch) -> str:
    years = {str(np.datetime64(tick, "us"))[:4] for tick in (file.first, file.last, file.last + file.step)}
    part = r"(?:[-_./ ]?(?:[QWM]?[0-9]{1,2}|" + _MONTH + "))"
    before = r"(?:(?<![0-9a-zA-Z])(?:[0-3][0-9]|Q[1-4])[-_. ]?){0,2}"
    date = rf"{before}(?<![0-9])(?:{'|'.join(sorted(years))}){part}{{0,5}}(?![0-9])"
    return _tidy(re.sub(f"{date}|{_MONTH}", "", split_name(file.file)[0]))


def _without_numbers(file: Stretch) -> str:
    return _tidy(re.sub(r"\(?[0-9]+\)?", "", split_name(file.file)[0]))


def _tidy(name: str) -> str:
    return re.sub(r"([-_. /])[-_. ]+", r"\1", name).strip("-_. /")
