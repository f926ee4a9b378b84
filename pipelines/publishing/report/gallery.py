"""A few varied examples of a part, with each series drawn where it stands in the conversation."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from upath import UPath

from tsllm.pipelines.publishing.report.plots import Plot, plot
from tsllm.schemas.example import Example, Message, Split
from tsllm.schemas.manifest import Part, Shard
from tsllm.schemas.shards import read_shard

_CANDIDATES = 256  # from each shard that is opened
_MANY_SERIES = 6
_LONG_SERIES = 400


@dataclass(frozen=True)
class GalleryItem:
    """An example as the report shows it, with a plot in place of each series."""

    example: Example
    split: Split
    turns: list[tuple[str, list[str | Plot]]]
    meta: str

    @property
    def layout(self) -> str:
        """Its classes in the style sheet."""
        series = self.example.series
        if len(series) < _MANY_SERIES:
            return ""
        return "many dense" if max(len(one.values) for one in series) >= _LONG_SERIES else "many"


def spread(shards: Sequence[Shard], count: int) -> list[Shard]:
    """Picks at most `count` evenly spaced shards."""
    count = min(count, len(shards))
    return [shards[(2 * index + 1) * len(shards) // (2 * count)] for index in range(count)]


def gallery_items(corpus: UPath, part: Part, count: int) -> list[GalleryItem]:
    """Picks varied examples of a part, with at least one of each task.

    They come from the part's first split, so that test answers stay unseen.
    """
    split = next(iter(part.splits))
    shards = [shard for shard in part.shards if shard.split == split]
    opened = spread(shards, count)
    readers = (read_shard(corpus / shard.path, sha256=shard.sha256) for shard in opened)
    candidates = [example for reader in readers for example in islice(reader, _CANDIDATES)]
    tasks = {example.task for example in candidates}
    return [
        GalleryItem(
            example,
            split,
            [(message.role, _pieces(message, example)) for message in example.messages],
            json.dumps(example.meta, ensure_ascii=False, indent=1),
        )
        for example in _most_varied(candidates, max(count, len(tasks)))
    ]


def _most_varied(candidates: list[Example], count: int) -> list[Example]:
    """Each next one repeats the least of what is shown: first the task, then the dataset, the answer, the wording."""

    def traits(example: Example) -> tuple[str, ...]:
        return example.task, example.dataset, str(example.messages[-1].parts), str(example.meta.get("template"))

    left = sorted(candidates, key=lambda example: example.id)  # ids are hashes, so this is a fixed shuffle
    chosen: list[Example] = []
    shown: set[tuple[int, str]] = set()
    while left and len(chosen) < count:
        best = min(left, key=lambda example: [trait in shown for trait in enumerate(traits(example))])
        left.remove(best)
        chosen.append(best)
        shown.update(enumerate(traits(best)))
    return chosen


def _pieces(message: Message, example: Example) -> list[str | Plot]:
    """A plot has lines of its own, so the blanks around it would only add empty ones."""
    pieces = [p.strip() if isinstance(p, str) else plot(example.series[p], example.series) for p in message.parts]
    return [piece for piece in pieces if piece]
