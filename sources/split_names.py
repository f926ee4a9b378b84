"""The split that the name of a file or a folder states."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tsllm.schemas.example import Split

SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_FILLER = re.compile(r"^of$|(data)?(set)?$")


class NamedSplit(NamedTuple):
    split: Split
    before: str  # the name up to the split's word
    after: tuple[str, ...]  # the words that follow, without numbers and fillers such as `set`

    @property
    def is_last(self) -> bool:
        return not self.after


def split_in(name: str) -> NamedSplit | None:
    """As in `sales_val`, `EcgTrain`, `testset` or `train2`. Of several such words the last counts."""
    words = [(found.start(), word) for found in _WORD.finditer(name) if (word := _FILLER.sub("", found[0].lower()))]
    for start, word in reversed(words):
        if word in SPLIT_WORDS:
            after = tuple(later for place, later in words if place > start)
            return NamedSplit(SPLIT_WORDS[word], name[:start].rstrip("-_. "), after)
    return None


def split_of_folder(name: str) -> Split | None:
    """`test` or `Training set`. A folder such as `stress_test` is more likely a class or a dataset."""
    found = split_in(name)
    return found.split if found and found.is_last and not found.before else None


def has_both_sides(splits: Iterable[Split | None]) -> bool:
    """Training data beside later data shows that the words mean splits."""
    named = set(splits) - {None}
    return "train" in named and len(named) > 1
