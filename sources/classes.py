"""The list of classes, which every file of a dataset shares."""

import re
from collections import defaultdict
from dataclasses import replace

from tsllm.sources.base import Chunk


def settle_classes(chunks: list[Chunk]) -> list[Chunk]:
    """Replace each chunk's `classes` fact by those of its whole dataset."""
    seen: dict[str, set[str]] = defaultdict(set)
    for chunk in chunks:
        seen[chunk.dataset].update(chunk.facts["classes"])
    ordered = {dataset: sorted(labels, key=natural_order) for dataset, labels in seen.items()}
    return [replace(chunk, facts=chunk.facts | {"classes": ordered[chunk.dataset]}) for chunk in chunks]


def natural_order(text: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(24), text), text
