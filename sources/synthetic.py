"""Generated series, each with the true properties that made it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tsllm.schemas.frequency import Frequency
from tsllm.schemas.options import Range, at_least
from tsllm.schemas.record import Channel, Record
from tsllm.sources import signals
from tsllm.sources.base import About, Chunk, Source
from tsllm.sources.signals import LEAD_IN, Block

# A block is always made whole, from its own seed, so series n does not depend on `count`.
_BLOCK = 128
_CHUNK_POINTS = 1 << 21
_PERIODS = {"min": (60,), "5min": (12, 288), "15min": (96,), "h": (24, 168), "D": (7, 365), "W": (52,), "M": (12,)}


class Synthetic(Source):
    about = About("Generated series with known properties", "Generated; no third party's terms apply")

    count: int = Field(1000, ge=1)
    length: Annotated[Range, at_least(16, 65536)] = (128, 1024)
    pairs: float = Field(0.15, ge=0, le=1)
    seed: int = Field(0, ge=0)

    @classmethod
    def defaults(cls, seed: int, examples: int | None) -> dict[str, Any]:
        return {"seed": seed} | ({"count": examples} if examples else {})

    def inputs(self) -> list[Chunk]:
        size = max(_CHUNK_POINTS // self.length[1] // _BLOCK, 1) * _BLOCK
        starts = range(0, self.count, size)
        return [Chunk("synthetic", start=i, stop=min(i + size, self.count), size=8 * _CHUNK_POINTS) for i in starts]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        for first in range(chunk.start, chunk.stop, _BLOCK):
            for _, record in zip(range(first, chunk.stop), self._block(first), strict=False):
                yield record

    def split_rule(self, chunk: Chunk) -> str:
        return f"by series, {self.split}"

    def origin(self, chunk: Chunk) -> str:
        return f"the synthetic series of seed {self.seed}"

    def _block(self, first: int) -> Iterator[Record]:
        rng = np.random.default_rng([self.seed, first, *self.length])
        lengths = rng.integers(self.length[0], self.length[1] + 1, _BLOCK)
        block = Block(rng, lengths, signals.significant(10 ** rng.uniform(-6, 9, _BLOCK), 3))
        freqs = rng.choice(list(_PERIODS), _BLOCK).tolist()
        days = rng.integers(datetime(1990, 1, 1).toordinal(), datetime(2024, 1, 1).toordinal(), _BLOCK).tolist()
        levels = block.amount(0.3, 300) * rng.choice([1, 0, -1], _BLOCK, p=[0.7, 0.2, 0.1])

        facts: dict[str, list[Any]] = {"scale": block.scales.tolist(), "level": levels.tolist()}
        noise, facts["noise"] = signals.noise(block)
        factors, facts["variance_shift"] = signals.variance_shift(block, noise.any(axis=1))
        trend, facts["trend"] = signals.trend(block)
        waves, facts["seasons"] = signals.seasons(block, [_PERIODS[freq] for freq in freqs])
        walk, facts["random_walk"] = signals.random_walk(block)
        shift, facts["level_shift"] = signals.level_shift(block)
        spikes, facts["spikes"] = signals.spikes(block)
        values = levels[:, None] + trend + waves + walk + shift + spikes + noise * factors
        counts, intermittent = signals.intermittent_counts(block)
        second, facts["pair"] = signals.partner(block, values, self.pairs)

        # Five digits below the scale, as an instrument would give. It also hides how a CPU rounds a sine.
        decimals = (5 - np.floor(np.log10(block.scales))).astype(int).tolist()
        for row, length in enumerate(lengths.tolist()):
            if intermittent[row]:
                known: dict[str, Any] = {"intermittent": intermittent[row]}
                channels = [Channel("count", counts[row, LEAD_IN : LEAD_IN + length])]
            else:
                known = {name: column[row] for name, column in facts.items() if column[row] not in (None, [])}
                arrays = {"a": values[row, LEAD_IN:], "b": second[row]}
                arrays = arrays if "pair" in known else {"value": arrays["a"]}
                channels = [Channel(name, array[:length].round(decimals[row])) for name, array in arrays.items()]
            start = datetime.fromordinal(days[row])
            name = f"synthetic/{self.seed}/{first + row}"
            yield Record(
                name,
                "synthetic",
                channels,
                split=self.split.of_entity(name),
                start=start.replace(day=1) if freqs[row] == "M" else start,
                freq=Frequency.parse(freqs[row]),
                facts=known,
            )
