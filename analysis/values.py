"""The kinds of value that expressions work with, beside numbers and text."""

import math
from collections.abc import Callable, Hashable
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.clock import Clock, Ints, date_interval
from tsllm.analysis.errors import Undefined
from tsllm.schemas.example import Floats

P = ParamSpec("P")
T = TypeVar("T")

Verdict = bool | None  # None is "unclear"
Position = int | str  # a step or a date

_UNDATED = Clock()
_LARGEST = 1e290  # beyond this, a sum of values could overflow


class Step(int):
    """A position in a series, counted from 0. It keeps the series' clock, so that it can be written as a date."""

    clock: Clock

    def __new__(cls, step: int, clock: Clock = _UNDATED) -> Self:
        self = super().__new__(cls, step)
        self.clock = clock
        return self

    @property
    def time(self) -> datetime | None:
        return self.clock.time(self)


class Duration(float):
    """A number of steps. It keeps the series' clock, so that it can be written in hours or days."""

    clock: Clock

    def __new__(cls, steps: float, clock: Clock = _UNDATED) -> Self:
        self = super().__new__(cls, steps)
        self.clock = clock
        return self


class Range(NamedTuple):
    """An interval that holds at least `share` of `values`."""

    low: float
    high: float
    values: Floats
    share: float


class Signal:
    """A series, or a selection from one, with the measurements that have been made on it.

    A selection keeps the step numbers of the series that it came from: `steps` is the first of a consecutive run, or
    all of them in order. An *index* counts within `values`. Statistics skip missing values.
    """

    def __init__(
        self,
        values: Floats,
        clock: Clock = _UNDATED,
        steps: int | Ints = 0,
        name: str = "x",
        unit: str | None = None,
    ) -> None:
        self.values, self.n, self.clock, self.name, self.unit = values, len(values), clock, name, unit
        self._steps = steps
        self.memo: dict[Hashable, Any] = {}

    @property
    def consecutive(self) -> bool:
        return isinstance(self._steps, int)

    @cached_property
    def steps(self) -> Ints:
        return np.arange(self._steps, self._steps + self.n) if isinstance(self._steps, int) else self._steps

    def step(self, index: int) -> Step:
        return Step(self._steps + index if isinstance(self._steps, int) else self._steps.item(index), self.clock)

    def indices(self, position: Position) -> range:
        """The indices that a step or a date covers. If there are none, the range is empty and marks the place."""
        if isinstance(position, str):
            first, stop = self.clock.times(self.steps).searchsorted(np.array(date_interval(position))).tolist()
            return range(first, stop)
        if position < 0:
            index = self.n + position
        elif isinstance(self._steps, int):
            index = position - self._steps
        else:
            return range(*self._steps.searchsorted([position, position + 1]).tolist())
        return range(min(max(index, 0), self.n), min(max(index + 1, 0), self.n))

    def index(self, position: Position) -> int:
        if found := self.indices(position):
            return found[0]
        raise Undefined(
            f"the series has no step {position}" if isinstance(position, int) else f"{position} has no step"
        )

    def with_values(self, values: Floats) -> "Signal":
        return Signal(values, self.clock, self._steps, self.name, self.unit)

    def slice(self, start: int, stop: int) -> "Signal":
        """Returns the values from index `start` up to, but not including, `stop`."""
        key = ("slice", start, stop)
        if key not in self.memo:
            steps = self._steps + start if isinstance(self._steps, int) else self._steps[start:stop]
            self.memo[key] = Signal(self.values[start:stop], self.clock, steps, self.name, self.unit)
        found: Signal = self.memo[key]
        return found

    def select(self, mask: NDArray[np.bool_]) -> "Signal":
        return Signal(self.values[mask], self.clock, self.steps[mask], self.name, self.unit)

    def aligned(self, other: "Signal") -> tuple["Signal", "Signal"]:
        """Both signals at the steps that they share."""
        if self.consecutive and other.consecutive and (self._steps, self.n) == (other._steps, other.n):
            return self, other
        return self.select(np.isin(self.steps, other.steps)), other.select(np.isin(other.steps, self.steps))

    @cached_property
    def seen(self) -> Floats:
        """The values that are not missing."""
        values = self.values
        complete = not self.n or not math.isnan(values[values.argmin()])  # argmin stops at the first NaN
        return values if complete else values[~np.isnan(values)]

    @property
    def missing(self) -> int:
        return self.n - len(self.seen)

    def observed(self) -> Floats:
        """As `seen`, for measurements that need at least one value."""
        if not len(self.seen):
            raise Undefined("the selection has no values")
        return self.seen

    @cached_property
    def low(self) -> float:
        return float(self.observed().item(self.seen.argmin()))

    @cached_property
    def high(self) -> float:
        return float(self.observed().item(self.seen.argmax()))

    @property
    def range(self) -> float:
        return self.high - self.low

    @cached_property
    def varies(self) -> bool:
        """Whether it has a shape. Differences in the last few bits come from arithmetic, and do not count."""
        if not len(self.seen):
            return False
        largest = max(-self.low, self.high)
        return largest <= _LARGEST and self.range > 1e-11 * largest + 1e-290

    @cached_property
    def _moments(self) -> tuple[float, float]:
        if not self.range:
            return self.low, 0.0
        if max(-self.low, self.high) > _LARGEST:
            raise Undefined("the values are too large to measure")
        scaled = (self.seen - self.low) / self.range  # so that squares neither overflow nor vanish
        centre = float(scaled.sum()) / len(scaled)
        scaled -= centre
        return self.low + centre * self.range, math.sqrt(scaled.dot(scaled) / len(scaled)) * self.range

    @property
    def mean(self) -> float:
        return self._moments[0]

    @property
    def std(self) -> float:
        return self._moments[1]

    @cached_property
    def z(self) -> Floats:
        """Standardised, with gaps bridged by straight lines. Shapes are measured on this, so units do not matter."""
        if not self.varies:
            return np.zeros(self.n)
        z = (self.seen - self.mean) / self.std
        return np.interp(np.arange(self.n), np.flatnonzero(~np.isnan(self.values)), z) if self.missing else z

    def level(self, z: float) -> float:
        """A value of `z` in the series' own unit."""
        return self.mean + self.std * float(z)

    def has_shape(self, least: int) -> bool:
        """Whether it varies, and has at least `least` values and few enough gaps to judge a shape."""
        return len(self.seen) >= max(least, 0.7 * self.n) and self.varies


def memoised(measure: Callable[Concatenate[Signal, P], T]) -> Callable[Concatenate[Signal, P], T]:
    """Keeps each result on the signal, so that it lives exactly as long as the values do."""

    @wraps(measure)
    def remembered(signal: Signal, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (measure, args, *kwargs.items())
        if key not in signal.memo:
            signal.memo[key] = measure(signal, *args, **kwargs)
        result: T = signal.memo[key]
        return result

    return remembered
