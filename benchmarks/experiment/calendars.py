"""Generated series that follow the calendar, as demand does. `synthetic` has only four shapes of wave."""

from datetime import datetime

import numpy as np

from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources import About, Chunk, Source
from tsllm.sources.splits import SplitRule

# Each frequency's periods, and the least and the greatest length of a series.
_CALENDARS = {"h": ((24, 168), 200, 1200), "D": ((7, 365), 100, 1200), "W": ((52,), 80, 600), "M": ((12,), 40, 300)}
_CHUNK = 2000


class Calendars(Source):
    about = About("Generated series with calendar cycles", "Generated", terms="open", domain="Synthetic")

    count: int = 1000

    def inputs(self):
        starts = range(0, self.count, _CHUNK)
        return [Chunk("calendars", start=i, stop=min(i + _CHUNK, self.count), size=8 << 20) for i in starts]

    def split_rule(self, chunk):
        return SplitRule("series", self.split)

    def read(self, chunk):
        for number in range(chunk.start, chunk.stop):
            rng, name = np.random.default_rng(number), f"calendars/{number}"
            freq = str(rng.choice(list(_CALENDARS)))
            periods, least, most = _CALENDARS[freq]
            values = _observed(rng, _course(rng, periods, rng.integers(least, most)))
            label = rng.choice(["value", f"T{rng.integers(1, 3000)}", f"item_{rng.integers(100)}"])
            yield Record(
                name,
                "calendars",
                [Channel(str(label), values)],
                split=self.split.of_entity(name),
                start=datetime(2000, 1, 1),
                freq=Frequency.parse(freq),
            )


def _between(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _course(rng, periods, length):
    """The log of the expected value: a wandering level, a slope that changes, and a random profile for each period."""
    steps = np.arange(length)
    level = rng.normal(size=length).cumsum() * _between(rng, 0.02, 0.5) / length**0.5
    slopes = np.interp(steps, np.linspace(0, length, 4), rng.normal(0.3, 1, 4))
    course = level + slopes.cumsum() * _between(rng, 0.02, 1.5) / length
    for rank, period in enumerate(periods):
        if rng.random() < 0.85 - 0.3 * rank:
            harmonics = np.arange(1, period // 2 + 1)
            sizes = rng.normal(size=(len(harmonics), 2)) @ [1, 1j] / harmonics ** rng.uniform(0.5, 2.5)
            profile = np.fft.irfft([0, *sizes], period)
            course += (profile / profile.std())[steps % period] * _between(rng, 0.04, 0.6) / (1 + 2 * rank)
    return course - course.mean()


def _observed(rng, course):
    """A measurement, a count that may often be zero, or the running total of something that comes in waves."""
    kind = rng.choice(["measurement", "count", "total"], p=[0.62, 0.28, 0.1])
    if kind == "measurement":
        noise = rng.standard_t(6, len(course)) * course.std() * _between(rng, 0.03, 0.8)
        return (_between(rng, 1, 1e5) * np.exp(course + noise)).round(3)
    shape = _between(rng, 0.7, 50)
    rates = np.exp(course) * rng.gamma(shape, 1 / shape, len(course)) * _between(rng, 0.1, 100)
    if kind == "count":
        return rng.poisson(rates)
    waves = np.interp(np.arange(len(course)), np.linspace(0, len(course), 7), rng.normal(0, 2, 7))
    return rng.poisson(rates * np.exp(waves)).cumsum()
