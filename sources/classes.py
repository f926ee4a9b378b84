"""The list of classes, which every file of a dataset shares."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from tsllm.sources.base import Chunk


def settle_classes(chunks: list[Chunk]) -> list[Chunk]:
    """Replaces each chunk's `classes` fact by those of its whole dataset."""
    seen: dict[str, set[str]] = defaultdict(set)
    for chunk in chunks:
        seen[chunk.dataset].update(chunk.facts["classes"])
    ordered = {dataset: sorted(labels, key=natural_order) for dataset, labels in seen.items()}
    return [replace(chunk, facts=chunk.facts | {"classes": ordered[chunk.dataset]}) for chunk in chunks]


def label_key(label: str) -> str:
    """Returns a key that is equal for `Walk`, `WALK` and `walk.`. Short labels keep their case, as heartbeats N and n
    need.
    """
    plain = " ".join(unicodedata.normalize("NFKC", label).split()).rstrip(".")
    return plain.casefold() if len(plain) > 2 else label


def merge_spellings(counts: Mapping[str, int]) -> list[str]:
    """Returns the distinct classes among typed labels, each in its commonest spelling."""
    commonest: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        commonest.setdefault(label_key(label), label)
    return sorted(commonest.values(), key=natural_order)


def natural_order(text: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(24), text), text
