"""Summaries of a series' values. All of them skip missing values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tsllm.analysis.arrays import autocorrelation, runs
from tsllm.analysis.errors import ExpressionError, Undefined
from tsllm.analysis.registry import function
from tsllm.analysis.values import Duration, Position, Range, Signal, Step, memoised
from tsllm.schemas.example import Floats


def _pooled(x: Signal | float, more: tuple[Signal | float, ...]) -> Signal:
    if isinstance(x, Signal) and not more:
        return x
    return Signal(np.concatenate([one.values if isinstance(one, Signal) else [float(one)] for one in (x, *more)]))


@memoised
def ordered(x: Signal) -> Floats:
    """Returns the values that are not missing, from the lowest to the highest."""
    return np.sort(x.observed())


@function("statistics")
def count(x: Signal) -> int:
    """The number of values."""
    return len(x.seen)


@function("statistics", "sum")
def total(x: Signal | float, *more: Signal | float) -> float:
    """The total. For a condition, such as `x > 5`, the number of steps that meet it."""
    result = float(_pooled(x, more).observed().sum())
    return int(result) if result.is_integer() and abs(result) < 1e15 else result


@function("statistics")
def mean(x: Signal | float, *more: Signal | float) -> float:
    """The arithmetic mean."""
    return _pooled(x, more).mean


@function("statistics", "min")
def minimum(x: Signal | float, *more: Signal | float) -> float:
    """The lowest value."""
    return _pooled(x, more).low


@function("statistics", "max")
def maximum(x: Signal | float, *more: Signal | float) -> float:
    """The highest value."""
    return _pooled(x, more).high


@function("statistics")
def median(x: Signal) -> float:
    """The middle value."""
    return quantile(x, 0.5)


@function("statistics")
def std(x: Signal) -> float:
    """The population standard deviation."""
    return x.std


@function("statistics")
def var(x: Signal) -> float:
    """The population variance."""
    return x.std * x.std


@function("statistics", "range")
def value_range(x: Signal) -> float:
    """The maximum minus the minimum."""
    return x.range


@function("statistics")
def quantile(x: Signal, q: float) -> float:
    """The quantile at `q`, from 0 to 1, with linear interpolation."""
    if not 0 <= q <= 1:
        raise ExpressionError("quantile() takes a level from 0 to 1")
    values = ordered(x)
    below, part = divmod(q * (len(values) - 1), 1)
    low = float(values[int(below)])
    return low + part * (float(values[int(below) + 1]) - low) if part else low


@function("statistics")
def iqr(x: Signal) -> float:
    """The interquartile range."""
    return quantile(x, 0.75) - quantile(x, 0.25)


@function("statistics")
def first(x: Signal) -> float:
    """The first value."""
    return float(x.observed()[0])


@function("statistics")
def last(x: Signal) -> float:
    """The last value."""
    return float(x.observed()[-1])


@function("statistics")
def change(x: Signal) -> float:
    """The last value minus the first."""
    return last(x) - first(x)


@function("statistics")
def pct_change(x: Signal) -> float:
    """The change as a percentage of the first value, which must be positive."""
    if first(x) <= 0:
        raise Undefined("a percentage change needs a positive first value")
    return 100 * change(x) / first(x)


@function("statistics")
def argmax(x: Signal) -> Step:
    """The first step with the highest value."""
    return x.step(int((x.values == x.high).argmax()))


@function("statistics")
def argmin(x: Signal) -> Step:
    """The first step with the lowest value."""
    return x.step(int((x.values == x.low).argmax()))


@function("statistics")
def nth_highest(x: Signal, k: int) -> float:
    """The `k`-th highest value, from 1."""
    return nth_lowest(x, count(x) + 1 - k)


@function("statistics")
def nth_lowest(x: Signal, k: int) -> float:
    """The `k`-th lowest value, from 1."""
    if not 1 <= k <= count(x):
        raise Undefined(f"the series has {count(x)} values")
    return float(ordered(x)[k - 1])


@function("statistics")
def rank(x: Signal, position: Position) -> int:
    """The rank of the value at a step, where 1 is the highest."""
    value = x.slice(index := x.index(position), index + 1).high
    return int(np.count_nonzero(x.seen > value)) + 1


@function("statistics")
def share(condition: Signal) -> float:
    """The fraction of steps, from 0 to 1, that meet a condition such as `x > 5`."""
    return np.count_nonzero(condition.observed()) / count(condition)


def _met(condition: Signal) -> list[tuple[int, int]]:
    return runs(np.abs(condition.values) > 0)


def _first_or_last(condition: Signal, which: int) -> tuple[int, int]:
    if not (found := _met(condition)):
        raise Undefined("no step meets the condition")
    return found[which]


@function("statistics")
def run(condition: Signal) -> Duration:
    """The length of the longest unbroken stretch that meets a condition."""
    return Duration(max((length for _, length in _met(condition)), default=0), condition.clock)


@function("statistics")
def run_start(condition: Signal) -> Step:
    """The first step of that stretch."""
    start, _ = max(_met(condition) or [_first_or_last(condition, 0)], key=lambda found: found[1])
    return condition.step(start)


@function("statistics")
def run_count(condition: Signal) -> int:
    """The number of separate stretches that meet a condition."""
    return len(_met(condition))


@function("statistics")
def when(condition: Signal) -> Step:
    """The first step that meets a condition."""
    return condition.step(_first_or_last(condition, 0)[0])


@function("statistics")
def last_when(condition: Signal) -> Step:
    """The last step that meets a condition."""
    return condition.step(sum(_first_or_last(condition, -1)) - 1)


@function("statistics")
def crossings(x: Signal, level: float) -> int:
    """How often the series passes from one side of a level to the other."""
    above = x.observed()[x.seen != level] > level
    return int(np.count_nonzero(above[1:] != above[:-1]))


@function("statistics")
def autocorr(x: Signal, lag: int = 1) -> float:
    """The autocorrelation at a lag, which is 1 unless given."""
    if not x.varies or not 0 < lag < x.n:
        raise Undefined("an autocorrelation needs a series that varies, and a lag from 1 up to its length")
    return autocorrelation(np.where(np.isnan(x.values), 0, x.z) if x.missing else x.z, lag)


@function("statistics")
def within(x: Signal) -> Range:
    """Backs a range, such as "3 to 5", whose ends are the lowest and the highest value, rounded."""
    return Range(x.low, x.high, x.seen, 1.0)


@function("statistics")
def mostly(x: Signal) -> Range:
    """Backs a range that holds at least two thirds of the values."""
    return Range(quantile(x, 0.1), quantile(x, 0.9), x.seen, 2 / 3)


def _apply(operation: Callable[[Any], Any], x: Signal | float) -> Signal | float:
    if isinstance(x, Signal):
        values = operation(x.values)
        return x.with_values(np.where(np.isfinite(values), values, np.nan))
    return float(operation(float(x)))


@function("statistics", "abs")
def absolute(x: Signal | float) -> Signal | float:
    """The absolute value of a number, or of each value."""
    if isinstance(x, Duration):
        return Duration(abs(x), x.clock)
    return _apply(np.abs, x) if isinstance(x, Signal) else abs(x)


@function("statistics", "round")
def rounded(x: Signal | float, decimals: int = 0) -> Signal | float:
    """Rounded to a number of decimals. A negative number rounds to tens, hundreds and so on."""
    if abs(decimals) > 300:
        raise ExpressionError("round() takes at most 300 decimals")
    return _apply(lambda values: np.round(values, decimals), x) if isinstance(x, Signal) else round(x, decimals)


@function("statistics")
def sqrt(x: Signal | float) -> Signal | float:
    """The square root."""
    return _apply(np.sqrt, x)


@function("statistics")
def log(x: Signal | float) -> Signal | float:
    """The natural logarithm."""
    return _apply(np.log, x)


def is_whole(x: Signal) -> bool:
    """Whether every value is a whole number, as in counts."""
    return math.isfinite(x.range) and bool(np.array_equal(x.seen, x.seen.round()))
