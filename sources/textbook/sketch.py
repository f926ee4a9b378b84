"""The parts that textbook series are put together from, and the registry of their properties."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from tsllm.schemas.example import Floats

T = TypeVar("T")
WAVES = ("sine", "square", "sawtooth", "triangle")
_SHORTEST_PERIOD = 8


class Sketch:
    """Draws parts of `n` steps. A trend spans 1, a wave has the amplitude 1, and noise the standard deviation 1."""

    def __init__(self, rng: np.random.Generator, n: int) -> None:
        self.rng, self.n = rng, n
        self.time = np.linspace(0, 1, n)

    def pick(self, *items: T) -> T:
        return items[self.rng.integers(len(items))]

    def between(self, low: float, high: float) -> float:
        """Draws a log-uniform number."""
        return float(low * (high / low) ** self.rng.random())

    def sign(self) -> int:
        return self.pick(-1, 1)

    def maybe(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def after(self, low: float = 0.3, high: float = 0.7) -> Floats:
        """Returns a step function that goes from 0 to 1 at a time between `low` and `high`."""
        return (self.time >= self.rng.uniform(low, high)).astype(np.float64)

    def transition(self) -> Floats:
        """Returns a curve from 0 to 1, which rises at once or gradually."""
        return self.after() if self.maybe(0.4) else self.time

    def through(self, levels: Sequence[float]) -> Floats:
        """Straight lines through the levels, at roughly even times."""
        times = np.arange(len(levels), dtype=np.float64)
        times[1:-1] += self.rng.uniform(-0.25, 0.25, len(levels) - 2)
        return np.interp(self.time, times / times[-1], levels)

    def trend(self, kind: str | None = None) -> Floats:
        """Returns a trend that rises from 0 to 1."""
        match kind or self.pick("linear", "linear", "linear", "exponential", "logarithmic"):
            case "exponential":
                curve = np.exp(self.between(2.2, 7) * self.time)
            case "logarithmic":
                curve = np.log1p(self.between(15, 500) * self.time)
            case "logistic":
                curve = np.tanh(self.between(5, 10) * (self.time - self.rng.uniform(0.4, 0.6)))
            case _:
                curve = self.time
        return np.asarray((curve - curve[0]) / (curve[-1] - curve[0]))

    def cycles(self, least: float = 3, most: float = 30) -> float:
        return self.between(least, max(min(most, self.n / _SHORTEST_PERIOD), least))

    def wave(self, cycles: float | Floats | None = None, shape: str | None = None) -> Floats:
        """Returns a wave. `cycles` is their number in the whole series. An array gives that pace at each step."""
        pace = np.broadcast_to(self.cycles() if cycles is None else cycles, self.n)
        phase = (np.cumsum(pace) / self.n + self.pick(0.0, self.rng.random())) % 1
        match shape or self.pick("sine", "sine", "sine", "sine", *WAVES):
            case "square":
                return np.where(phase < 0.5, 1.0, -1.0)
            case "sawtooth":
                return np.asarray((2 * phase - 1) * self.pick(1, 1, 1, -1))
            case "triangle":
                return np.asarray(1 - np.abs(4 * phase - 2))
        return np.asarray(np.sin(2 * np.pi * phase))

    def white(self) -> Floats:
        return self.rng.standard_normal(self.n)

    def autoregressive(self, weight: float) -> Floats:
        values = self.white().tolist()
        for step in range(1, self.n):
            values[step] = weight * values[step - 1] + (1 - weight**2) ** 0.5 * values[step]
        return np.array(values)

    def walk(self) -> Floats:
        """A random walk that is seen to wander: its range is many times its usual step."""
        walk = max((self.white().cumsum() for _ in range(3)), key=np.std)
        return np.asarray(walk / walk.std())

    def noise(self, most: float) -> Floats:
        """White noise of any size up to `most`, and often of very little."""
        return self.white() * most * self.pick(self.between(0.02, 1), self.rng.uniform(0.2, 1))

    def tilt(self, most: float, share: float = 0.35) -> Floats:
        """A trend in the background of this share of the series."""
        return self.trend() * self.sign() * most * self.rng.uniform(0.2, 1) * self.maybe(share)

    def ripple(self, most: float, share: float = 0.35) -> Floats:
        """A wave in the background, too quick to pass for a trend."""
        return self.wave(self.cycles(5)) * most * self.rng.uniform(0.2, 1) * (self.n >= 48 and self.maybe(share))

    def bump(self, centre: float, width: float) -> Floats:
        return np.exp(-0.5 * np.minimum(((self.time - centre) / width) ** 2, 100))

    def spike(self, centre: float) -> Floats:
        return np.asarray(np.arange(self.n) == round(centre * (self.n - 1)), np.float64)

    def calm(self) -> Floats:
        """A background of about the size 1, against which an anomaly stands out."""
        if self.maybe(0.55):
            return self.wave(self.cycles(4, self.n / 16)) + self.noise(0.15) + self.tilt(2)
        return 0.3 * self.white() + self.tilt(2)

    def shaped(self) -> Floats:
        """Any series with a shape to recognise, with the mean 0 and the standard deviation 1."""
        values = self.wave(self.cycles(2, 12)) + self.tilt(4) if self.maybe(0.6) else self.walk()
        return np.asarray((values - values.mean()) / values.std())


Maker = Callable[[Sketch, str], Floats]


class Property(NamedTuple):
    """A property that a series can have, such as its kind of trend.

    `make` generates a series that has one of the `values`, or two series as the rows of an array.
    """

    make: Maker
    values: tuple[str, ...]
    least: int  # steps
    paired: bool  # whether two such series are also shown together


class Properties(dict[str, Property]):
    """A registry of properties by name."""

    def having(self, *values: str, least: int = 64, paired: bool = False) -> Callable[[Maker], Maker]:
        """Decorates a maker, whose name becomes the property's."""

        def register(make: Maker) -> Maker:
            self[make.__name__] = Property(make, values, least, paired)
            return make

        return register
