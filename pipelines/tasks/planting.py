"""Plants spikes, shifts, trends and other changes of a known size in a series, within the values that it can take.

Each function returns a changed copy, or None where the change does not fit: a downward spike of 50 cannot be planted
in sales of 20. Nothing is clipped, so a planted effect always has its stated size. Missing values stay missing.
"""

import math
from typing import NamedTuple

import numpy as np

from tsllm.schemas.example import Floats

_PERCENT = ("%", "percent")


class Support(NamedTuple):
    """The values that a series can take: those from `low` to `high`, and only whole numbers if `whole`."""

    low: float = -math.inf
    high: float = math.inf
    whole: bool = False

    def rounded(self, size: float) -> float:
        """The nearest size by which the series can change. For counts that is a whole number other than zero."""
        return math.copysign(max(round(abs(size)), 1), size) if self.whole and size else size

    def nearest(self, values: Floats) -> Floats:
        """The nearest values that the series can take."""
        return np.asarray(np.clip(np.rint(values) if self.whole else values, self.low, self.high) + 0.0)  # no -0.0

    def holds(self, values: Floats) -> bool:
        return not ((values < self.low) | (values > self.high) | np.isinf(values)).any()


def support_of(values: Floats, unit: str | None = None) -> Support:
    """Infers the values that a series can take.

    It keeps its sign if it never changes it, whole numbers stay whole, and a percentage stays within 100.
    """
    seen = values[~np.isnan(values)]
    if not len(seen):
        return Support()
    least, most, whole = seen.min(), seen.max(), bool((seen == np.rint(seen)).all())
    if least >= 0:
        return Support(0.0, 100.0 if unit in _PERCENT and most <= 100 else math.inf, whole)
    return Support(-math.inf, 0.0 if most <= 0 else math.inf, whole)


def plant(values: Floats, change: Floats, start: int = 0, support: Support | None = None) -> Floats | None:
    """Adds `change` to the steps from `start` on. For counts, each step's change is rounded to a whole number."""
    support = support or support_of(values)
    planted = values.copy()
    stretch = planted[start : start + len(change)]
    with np.errstate(over="ignore"):
        stretch += np.rint(change) if support.whole else change
    return planted if support.holds(stretch) else None


def plant_shift(
    values: Floats, start: int, size: float, stop: int | None = None, support: Support | None = None
) -> Floats | None:
    """Moves the level by `size` from `start` up to `stop`, or to the end."""
    return plant(values, np.full(len(values[start:stop]), size), start, support)


def plant_spike(values: Floats, at: int, size: float, support: Support | None = None) -> Floats | None:
    """Moves the value at step `at` by `size`."""
    return plant_shift(values, at, size, at + 1, support)


def plant_trend(values: Floats, change: float, start: int = 0, support: Support | None = None) -> Floats | None:
    """Adds a straight line that changes by `change` between `start` and the last step.

    Where a fall would take the whole series below its floor, it is planted as a start that lies higher, and a rise
    against a ceiling as a start that lies lower.
    """
    line = np.linspace(0, change, len(values) - start)
    planted = plant(values, line, start, support)
    if planted is None and start == 0:
        return plant(values, line - change, start, support)
    return planted


def plant_echo(values: Floats, leader: Floats, lag: int, gain: float, support: Support | None = None) -> Floats | None:
    """Adds `gain` times the movements of `leader`, `lag` steps later. The level moves if a bound requires it."""
    echo = gain * np.concatenate([np.full(lag, leader[0]), leader[: len(values) - lag]])
    for level in (np.nanmean(echo), np.nanmin(echo), np.nanmax(echo)):
        if (planted := plant(values, np.nan_to_num(echo - level), 0, support)) is not None:
            return planted
    return None
