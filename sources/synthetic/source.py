"""Generated series, each with the true properties that made it."""

import math
import zlib
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from tsllm.schemas.errors import suggest
from tsllm.schemas.example import SPLITS
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk, GeneratedSource
from tsllm.sources.batches import BATCH_POINTS, Batch, Integers
from tsllm.sources.splits import Shares
from tsllm.sources.synthetic import components, mixture, systems
from tsllm.sources.synthetic.settings import Generated
from tsllm.sources.synthetic.signals import Steps
from tsllm.sources.synthetic.subjects import MIXED, PLAIN

_CHUNK_POINTS = 1 << 22
_MOST_IN_CHUNK = 4096
_BLOCK = 80  # few enough that the arrays stay in the processor's cache
_MIXTURES = {MIXED: mixture.GENERATORS, "system": tuple(systems.SYSTEMS)}  # equal shares of other subjects
_SUBJECTS = (*_MIXTURES, *mixture.GENERATORS, *systems.SYSTEMS, components.COMPONENTS, *PLAIN)


class Synthetic(GeneratedSource):
    """Generates series with known properties."""

    about = About(
        "Generated series with known properties",
        "Generated; no third party's terms apply",
        terms="open",
        domain="Synthetic",
    )

    count: int = Field(1000, ge=1, description="How many series. A part's `examples` replaces the default.")
    length: Annotated[Range, at_least(8, 65536)] = Field(
        (8, 4096), description="The range of their lengths, from 8 to 65,536."
    )
    channels: Annotated[Range, at_least(3, 64)] = Field((3, 30), description="The range of channels in a system.")
    pairs: float = Field(
        0.15, ge=0, le=1, description="The share of `mixed` and `components` series with a second channel."
    )
    subjects: dict[str, PositiveFloat] = Field(
        {MIXED: 1.0}, min_length=1, description="What the series show: a name, a list, or names with weights."
    )
    seed: int = Field(0, ge=0, description="In a recipe, the default is the recipe's seed.")

    @field_validator("subjects", mode="before")
    @classmethod
    def _known_subjects(cls, given: Any) -> Any:
        """A name, a list of names, or names with weights."""
        given = [given] if isinstance(given, str) else given
        if not isinstance(given, list | tuple | dict):
            return given
        for name in map(str, given):
            if name not in _SUBJECTS:
                raise ValueError(f"unknown subject {name!r}. {suggest(name, _SUBJECTS)}")
        return {name: given[name] if isinstance(given, dict) else 1 for name in sorted(given)}

    @property
    def _shares(self) -> dict[tuple[str, str], float]:
        """The share of each pair of a subject and one of its generators."""
        total = sum(self.subjects.values())
        shares: dict[tuple[str, str], float] = {}
        for subject, weight in self.subjects.items():
            generators = _MIXTURES.get(subject, (subject,))
            shares |= {(subject, generator): weight / total / len(generators) for generator in generators}
        return shares

    @property
    def _mean_points(self) -> float:
        in_systems = sum(share for (_, generator), share in self._shares.items() if generator in systems.SYSTEMS)
        return _log_uniform_mean(*self.length) * (1 + in_systems * _log_uniform_mean(*self.channels))

    @property
    def usual_points(self) -> int:
        """About how many values a record holds."""
        return round(self._mean_points)

    @property
    def _chunk_size(self) -> int:
        return max(min(int(_CHUNK_POINTS / self._mean_points), _MOST_IN_CHUNK), 1)

    @property
    def _variant(self) -> int:
        """Other options give other series, which therefore get other ids."""
        return zlib.crc32(repr((self.length, self.channels, self.pairs, self.subjects)).encode())

    def inputs(self) -> list[Chunk]:
        size = self._chunk_size
        starts = range(0, self.count, size)
        return [Chunk("synthetic", start=i, stop=min(i + size, self.count), size=8 * _CHUNK_POINTS) for i in starts]

    def origin(self, chunk: Chunk) -> str:
        return f"the synthetic series of seed {self.seed}"

    def _ids(self, chunk: Chunk) -> list[str]:
        prefix = f"synthetic/{self.seed}-{self._variant:08x}"
        return [f"{prefix}/{number}" for number in range(chunk.start, chunk.stop)]

    def batches_of(self, chunk: Chunk) -> Iterator[Batch]:
        """Nothing is generated until a batch is asked for more than its ids and splits."""
        if type(self).read is not Synthetic.read:
            yield from super().batches_of(chunk)
            return
        ids, size = self._ids(chunk), max(BATCH_POINTS // self.usual_points, 1)
        generate = cache(lambda: list(self.records_of(chunk)))
        for first in range(0, len(ids), size):
            yield _LazyBatch(ids[first : first + size], first, self.split, generate)

    def read(self, chunk: Chunk) -> Iterator[Record]:
        """The draws are always those of a full chunk, so series n does not depend on `count`."""
        size, wanted, key = self._chunk_size, chunk.stop - chunk.start, [self.seed, self._variant, chunk.start]
        rng, (least, most), shares = np.random.default_rng(key), self.length, self._shares
        lengths = np.minimum(least * ((most + 1) / least) ** rng.random(size), most).astype(np.int64)
        drawn = rng.choice(len(shares), size, p=list(shares.values()))

        made: dict[int, tuple[str, Generated]] = {}
        for index, (subject, generator) in enumerate(shares):
            own = np.flatnonzero(drawn == index)
            own = own[lengths[own].argsort(kind="stable")]  # a block is as wide as its longest series
            for number, block in enumerate(np.array_split(own, len(own) // _BLOCK + 1)):
                if (rows := block.tolist()) and min(rows) < wanted:
                    rng = np.random.Generator(np.random.SFC64([*key, index + 1, number]))  # the quickest of NumPy's
                    series = self._generate(generator, rng, lengths[rows])
                    made.update((row, (subject, one)) for row, one in zip(rows, series, strict=True))

        for row, name in enumerate(self._ids(chunk)):
            subject, (setting, channels, facts) = made.pop(row)
            yield Record(
                name,
                "synthetic",
                channels,
                split=self.split.of_entity(name),
                start=setting.start,
                freq=setting.freq,
                description=setting.domain.description,
                facts={"subject": subject, "domain": setting.domain.name, **facts},
            )

    def _generate(self, generator: str, rng: np.random.Generator, lengths: Steps) -> Iterator[Generated]:
        if generator in mixture.GENERATORS:
            return mixture.generate(generator, rng, lengths, self.pairs)
        if generator in systems.SYSTEMS:
            return systems.generate(generator, rng, lengths, self.channels)
        return components.generate(generator, rng, lengths, self.pairs)


class _LazyBatch(Batch):
    def __init__(self, ids: list[str], first: int, shares: Shares, generate: Callable[[], list[Record]]) -> None:
        self.ids, self._first, self._shares, self._generate = ids, first, shares, generate

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Record:
        return self._generate()[self._first + row]

    @cached_property
    def splits(self) -> Integers:
        return np.array([SPLITS.index(self._shares.of_entity(name)) for name in self.ids], np.int64)


def _log_uniform_mean(least: int, most: int) -> float:
    return (most + 1 - least) / math.log((most + 1) / least)
