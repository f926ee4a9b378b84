"""The source `textbook`."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import About, Chunk, GeneratedSource
from tsllm.sources.textbook import pairs, single
from tsllm.sources.textbook.sketch import Sketch

PROPERTIES = single.PROPERTIES | pairs.PROPERTIES
_CHUNK = 4096
_PAIRED_SHARE = 0.35
_NAMES = ("Series", "Series", "Series", "value", "y", "signal", "reading", "sales", "temperature", "load")


class Textbook(GeneratedSource):
    """Generates sums and products of a trend, waves, noise and events, without dates or units.

    `Record.facts` names a series' `property` and lists its `values`: one, or one for each of two series.
    """

    about = About(
        "Simple generated series, each with one textbook property",
        "Generated; no third party's terms apply",
        terms="open",
        domain="Synthetic",
    )

    count: int = Field(1000, ge=1, description="How many series. Series number k is the same whatever the count.")
    longest: int = Field(1024, ge=200, le=65536, description="The most steps. The fewest depend on the property.")
    seed: int = Field(0, ge=0, description="Another seed gives other series.")

    def inputs(self) -> list[Chunk]:
        starts, size = range(0, self.count, _CHUNK), 8 * _CHUNK * self.longest
        return [Chunk("textbook", start=i, stop=min(i + _CHUNK, self.count), size=size) for i in starts]

    def origin(self, chunk: Chunk) -> str:
        return f"the textbook series of seed {self.seed}"

    def read(self, chunk: Chunk) -> Iterator[Record]:
        return map(self._record, range(chunk.start, chunk.stop))

    def _record(self, number: int) -> Record:
        rng = np.random.default_rng([self.seed, self.longest, number])
        name = _TURNS[number % len(_TURNS)]
        make, offered, least, paired = PROPERTIES[name]
        sketch = Sketch(rng, round(least * (self.longest / least) ** rng.random()))
        values = [sketch.pick(*offered)]
        if paired and sketch.maybe(_PAIRED_SHARE):
            others = [value for value in offered if value != values[0]]
            values.append(sketch.pick(values[0], sketch.pick(*others)))
        series = np.vstack([make(sketch, value) for value in values])
        offset = sketch.pick(0, 0, rng.normal(0, 3), sketch.between(2, 50)) * np.nanstd(series)
        series = (series + offset) * sketch.pick(sketch.between(0.5, 10), sketch.between(0.05, 1000))
        names = [sketch.pick(*_NAMES)] if len(series) == 1 else ["Series 1", "Series 2"]
        key = f"textbook/{self.seed}-{self.longest}/{number}"
        channels = [Channel(*named) for named in zip(names, series, strict=True)]
        facts = {"property": name, "values": values}
        return Record(key, "textbook", channels, split=self.split.of_entity(key), facts=facts)


# A property comes up more often if it has many values, or is also shown in pairs.
_TURNS = [name for name, one in PROPERTIES.items() for _ in range(min(len(one.values), 4) + 2 * one.paired)]
