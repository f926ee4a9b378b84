"""Cuts a part into units of work, each of which becomes at most one shard for each split."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tsllm.pipelines.readings import Reading
from tsllm.schemas.example import Split

_POINTS_PER_EXAMPLE = 600  # a unit of longer examples holds fewer of them
_FEW_CHUNKS = 32  # up to here each has its own shards, so that a changed file rebuilds no other
_MOST_CHUNKS = 1024
_MOST_BYTES = 1 << 30


class Share(NamedTuple):
    """What a part takes from one chunk."""

    reading: Reading
    examples: Mapping[Split, int]
    points: float  # in one example


@dataclass(frozen=True, slots=True)
class Piece:
    """Slice `index` of the `slices` into which a chunk's examples are cut, in each split."""

    reading: Reading
    examples: Mapping[Split, int]
    index: int = 0
    slices: int = 1

    def numbers(self, split: Split) -> range:
        count = self.examples[split]
        return range(count * self.index // self.slices, count * (self.index + 1) // self.slices)


@dataclass(frozen=True, slots=True)
class Work:
    pieces: Sequence[Piece]  # of one dataset
    threshold: float | None  # see `quotas`; None takes each group's usual number
    tokenizer: str
    shots: str | None
    study: str | None = None

    @property
    def dataset(self) -> str:
        return self.pieces[0].reading.chunk.dataset


def cut_into_units(shares: Sequence[Share], shard_examples: int) -> Iterator[list[Piece]]:
    """A large chunk is sliced, and many small ones are gathered."""
    unit: list[Piece] = []
    filled, size = 0.0, 0
    for piece, fill in _pieces(shares, shard_examples):
        chunk = piece.reading.chunk
        fits = filled + fill <= 1 and len(unit) < _MOST_CHUNKS and size + chunk.size <= _MOST_BYTES
        if unit and not (fits and len(shares) > _FEW_CHUNKS and chunk.dataset == unit[0].reading.chunk.dataset):
            yield unit
            unit, filled, size = [], 0.0, 0
        unit.append(piece)
        filled, size = filled + fill, size + chunk.size
    if unit:
        yield unit


def _pieces(shares: Sequence[Share], shard_examples: int) -> Iterator[tuple[Piece, float]]:
    """Each with the fraction of a unit that it fills."""
    for reading, examples, points in shares:
        units = sum(examples.values()) * max(points / _POINTS_PER_EXAMPLE, 1) / shard_examples
        slices = min(math.ceil(units), max(examples.values()))
        for index in range(slices):
            yield Piece(reading, examples, index, slices), units / slices
