"""Cuts a part into units of work, each of which becomes at most one shard for each split."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tsllm.pipelines.survey import Reading
from tsllm.schemas.example import SPLITS, Split

_POINTS_PER_EXAMPLE = 600  # a unit of longer examples holds fewer of them
_FEW_CHUNKS = 32  # up to here each has its own shards, so that a changed file rebuilds no other
_MOST_CHUNKS = 1024
_MOST_BYTES = 1 << 30


class Quota(NamedTuple):
    """`wanted` examples, spread evenly over all the `possible` ones of a split. `before` lie in earlier chunks."""

    wanted: int
    possible: int
    before: int

    def among_first(self, count: int) -> int:
        """How many are taken from the chunk's first `count` possible examples."""
        return self._reached(self.before + count) - self._reached(self.before)

    def _reached(self, position: int) -> int:
        return (self.wanted * position + self.possible // 2) // self.possible if self.possible else 0


@dataclass(frozen=True)
class Counted:
    reading: Reading
    possible: Mapping[Split, int]
    usual: Mapping[Split, int]
    points: int  # of all possible examples together


@dataclass(frozen=True)
class Piece:
    """Some of a chunk's examples, which are numbered within each split."""

    reading: Reading
    numbers: Mapping[Split, tuple[int, int]]
    quotas: Mapping[Split, Quota] | None


@dataclass(frozen=True)
class Work:
    pieces: Sequence[Piece]  # of one dataset
    tokenizer: str
    shots: str | None

    @property
    def dataset(self) -> str:
        return self.pieces[0].reading.chunk.dataset


def share_out(examples: int, possible: Mapping[Split, int]) -> dict[Split, int]:
    """In proportion to what each split can give, and never more."""
    total = sum(possible.values())
    shares, before = {}, 0
    for split in SPLITS:
        shares[split] = Quota(min(examples, total), total, before).among_first(possible[split])
        before += possible[split]
    return shares


def cut_into_units(chunks: Sequence[Counted], examples: int | None, shard_examples: int) -> Iterator[list[Piece]]:
    """A large chunk is sliced, and many small ones are gathered."""
    unit: list[Piece] = []
    filled, size = 0.0, 0
    for piece, share in _pieces(chunks, examples, shard_examples):
        chunk = piece.reading.chunk
        fits = filled + share <= 1 and len(unit) < _MOST_CHUNKS and size + chunk.size <= _MOST_BYTES
        if unit and not (fits and len(chunks) > _FEW_CHUNKS and chunk.dataset == unit[0].reading.chunk.dataset):
            yield unit
            unit, filled, size = [], 0.0, 0
        unit.append(piece)
        filled, size = filled + share, size + chunk.size
    if unit:
        yield unit


def _pieces(chunks: Sequence[Counted], examples: int | None, shard_examples: int) -> Iterator[tuple[Piece, float]]:
    """Each with the share of a unit that it fills."""
    possible = {split: sum(chunk.possible[split] for chunk in chunks) for split in SPLITS}
    wanted = share_out(examples, possible) if examples else None
    before = dict.fromkeys(SPLITS, 0)
    for chunk in chunks:
        quotas, counts = None, chunk.usual
        if wanted:
            quotas = {split: Quota(wanted[split], possible[split], before[split]) for split in SPLITS}
            counts = {split: quotas[split].among_first(chunk.possible[split]) for split in SPLITS}
            before = {split: before[split] + chunk.possible[split] for split in SPLITS}
        if not any(counts.values()):
            continue
        weight = max(chunk.points / sum(chunk.possible.values()) / _POINTS_PER_EXAMPLE, 1)
        units = sum(counts.values()) * weight / shard_examples
        slices = min(-int(-units // 1), max(counts.values()))
        for index in range(slices):
            numbers = {split: (n * index // slices, n * (index + 1) // slices) for split, n in counts.items()}
            yield Piece(chunk.reading, numbers, quotas), units / slices
