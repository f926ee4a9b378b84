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
    """A split that a name states, with the rest of that name."""

    split: Split
    before: str  # the name up to the split's word
    after: tuple[str, ...]  # the words that follow, without numbers and fillers such as `set`

    @property
    def is_last(self) -> bool:
        return not self.after


def split_in(name: str) -> NamedSplit | None:
    """Finds the split in a name such as `sales_val`, `EcgTrain`, `testset` or `train2`. The last such word counts."""
    words = [(found.start(), word) for found in _WORD.finditer(name) if (word := _FILLER.sub("", found[0].lower()))]
    for start, word in reversed(words):
        if word in SPLIT_WORDS:
            after = tuple(later for place, later in words if place > start)
            return NamedSplit(SPLIT_WORDS[word], name[:start].rstrip("-_. "), after)
    return None


def split_of_folder(name: str) -> Split | None:
    """Finds the split of a folder such as `test` or `Training set`, but not `stress_test`, which may be a class."""
    found = split_in(name)
    return found.split if found and found.is_last and not found.before else None


def has_both_sides(splits: Iterable[Split | None]) -> bool:
    """Tells whether training data is named beside another split, which shows that the words mean splits."""
    named = set(splits) - {None}
    return "train" in named and len(named) > 1
