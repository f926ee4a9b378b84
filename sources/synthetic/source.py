"""Generated series, each with the true properties that made it."""

import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from tsllm.schemas.errors import suggest
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import About, Chunk, Source
from tsllm.sources.splits import SplitRule
from tsllm.sources.synthetic import signals
from tsllm.sources.synthetic.signals import Block, Facts, Steps
from tsllm.sources.synthetic.subjects import MIXED, PLAIN, mixed

_CHUNK_POINTS = 1 << 22
_MOST_IN_CHUNK = 4096
_BLOCK = 80  # few enough that the arrays stay in the processor's cache
_PERIODS = {"min": (60,), "5min": (12, 288), "15min": (96,), "h": (24, 168), "D": (7, 365), "W": (52,), "M": (12,)}
_DAYS = datetime(1990, 1, 1).toordinal(), datetime(2024, 1, 1).toordinal()


class Synthetic(Source):
    about = About(
        "Generated series with known properties",
        "Generated; no third party's terms apply",
        terms="open",
        domain="Synthetic",
    )

    count: int = Field(1000, ge=1)
    length: Annotated[Range, at_least(16, 65536)] = (128, 1024)
    pairs: float = Field(0.15, ge=0, le=1)
    subjects: dict[str, PositiveFloat] = Field({MIXED: 1.0}, min_length=1)
    seed: int = Field(0, ge=0)

    @field_validator("subjects", mode="before")
    @classmethod
    def _known_subjects(cls, given: Any) -> Any:
        """A name, a list of names, or names with weights."""
        given = [given] if isinstance(given, str) else given
        if not isinstance(given, list | tuple | dict):
            return given
        for name in map(str, given):
            if name != MIXED and name not in PLAIN:
                raise ValueError(f"unknown subject {name!r}. {suggest(name, [MIXED, *PLAIN])}")
        return {name: given[name] if isinstance(given, dict) else 1 for name in sorted(given)}

    @classmethod
    def defaults(cls, seed: int, examples: int | None) -> dict[str, Any]:
        return {"seed": seed} | ({"count": examples} if examples else {})

    @property
    def _chunk_size(self) -> int:
        return min(_CHUNK_POINTS // self.length[1], _MOST_IN_CHUNK)

    @property
    def _variant(self) -> int:
        """Other options give other series, which therefore get other ids."""
        return zlib.crc32(repr((self.length, self.pairs, self.subjects)).encode())

    def inputs(self) -> list[Chunk]:
        size = self._chunk_size
        starts = range(0, self.count, size)
        return [Chunk("synthetic", start=i, stop=min(i + size, self.count), size=8 * _CHUNK_POINTS) for i in starts]

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return SplitRule("series", self.split)

    def origin(self, chunk: Chunk) -> str:
        return f"the synthetic series of seed {self.seed}"

    def read(self, chunk: Chunk) -> Iterator[Record]:
        """The draws are always those of a full chunk, so series n does not depend on `count`."""
        size, wanted, key = self._chunk_size, chunk.stop - chunk.start, [self.seed, self._variant, chunk.start]
        rng = np.random.default_rng(key)
        lengths = rng.integers(self.length[0], self.length[1] + 1, size)
        weights = np.array(list(self.subjects.values()))
        subjects = rng.choice(len(weights), size, p=weights / weights.sum())
        freqs = rng.choice(list(_PERIODS), size).tolist()
        days = rng.integers(*_DAYS, size).tolist()

        made: dict[int, tuple[list[Channel], Facts]] = {}
        for index, subject in enumerate(self.subjects):
            own = np.flatnonzero(subjects == index)
            own = own[lengths[own].argsort(kind="stable")]  # a block is as wide as its longest series
            for number, block in enumerate(np.array_split(own, len(own) // _BLOCK + 1)):
                if (rows := block.tolist()) and min(rows) < wanted:
                    rng = np.random.Generator(np.random.SFC64([*key, index + 1, number]))  # the quickest of NumPy's
                    series = self._series(subject, rng, lengths[rows], [freqs[row] for row in rows])
                    made.update(zip(rows, series, strict=True))

        prefix = f"synthetic/{self.seed}-{self._variant:08x}"
        for row in range(wanted):
            channels, facts = made.pop(row)
            name, start = f"{prefix}/{chunk.start + row}", datetime.fromordinal(days[row])
            yield Record(
                name,
                "synthetic",
                channels,
                split=self.split.of_entity(name),
                start=start.replace(day=1) if freqs[row] == "M" else start,
                freq=Frequency.parse(freqs[row]),
                facts=facts,
            )

    def _series(
        self, subject: str, rng: np.random.Generator, lengths: Steps, freqs: list[str]
    ) -> Iterator[tuple[list[Channel], Facts]]:
        block = Block(rng, lengths, signals.significant(10 ** rng.uniform(-6, 9, len(lengths))))
        levels = (block.amount(0.3, 300) * block.choose({1: 7, 0: 2, -1: 1})).tolist()
        other_levels = (block.amount(0.3, 300) * block.choose({1: 7, 0: 2, -1: 1})).tolist()
        swapped = block.chance(0.5).tolist()
        if subject == MIXED:
            mixed(block, [_PERIODS[freq] for freq in freqs], self.pairs)
        else:
            PLAIN[subject](block)
        # Five digits below the scale, as an instrument would give. It also hides how a CPU rounds a sine.
        decimals = (5 - np.floor(np.log10(block.scales))).astype(int).tolist()
        for row, scale in enumerate(block.scales.tolist()):
            values, facts = signals.shown(block, row), block.facts[row]
            if "intermittent" in facts:
                yield [Channel("count", values.copy())], {"subject": subject, **facts}
                continue
            facts = {"subject": subject, "scale": scale, "level": levels[row], **facts}
            values = (values + levels[row]).round(decimals[row])
            if row not in block.partners:
                yield [Channel("value", values)], facts
                continue
            # The facts describe the channel `base`, which is either, so that a name says nothing about a series.
            facts["pair"] |= {"base": "b" if swapped[row] else "a", "level": other_levels[row]}
            other = (block.partners[row] + other_levels[row]).round(decimals[row])
            a, b = (other, values) if swapped[row] else (values, other)
            yield [Channel("a", a), Channel("b", b)], facts
