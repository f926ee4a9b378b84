"""Parts of a series, and series derived from it. They keep its steps and dates."""

from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.arrays import moving_average
from tsllm.analysis.errors import ExpressionError, Undefined
from tsllm.analysis.registry import Statistic, function
from tsllm.analysis.scope import Scope
from tsllm.analysis.values import Position, Signal, memoised
from tsllm.schemas.example import Floats

Phase = Literal["hour", "weekday", "month"]
MAX_GROUPS = 5_000


@function("selection")
def channel(scope: Scope, name: str) -> Signal:
    """The series with this name, for names that have spaces or signs."""
    return scope.channel(name)


@function("selection")
def at(x: Signal, position: Position) -> float:
    """The value at a step or a date. Steps count from 0, and -1 is the last."""
    value = float(x.values[x.index(position)])
    if value != value:
        raise Undefined(f"the value at {position} is missing")
    return value


@function("selection")
def span(x: Signal, first: Position, last: Position) -> Signal:
    """The values from one step or date to another, including both."""
    start, stop = x.indices(first).start, x.indices(last).stop
    if start >= stop:
        raise Undefined(f"the series has no steps from {first} to {last}")
    return x.slice(start, stop)


def _checked(x: Signal, n: int) -> int:
    if not 1 <= n <= x.n:
        raise Undefined(f"a number of steps must be from 1 to the series' length, {x.n}")
    return n


@function("selection")
def head(x: Signal, n: int) -> Signal:
    """The first `n` steps."""
    return x.slice(0, _checked(x, n))


@function("selection")
def tail(x: Signal, n: int) -> Signal:
    """The last `n` steps."""
    return x.slice(x.n - _checked(x, n), x.n)


@function("selection")
def part(x: Signal, i: int, parts: int) -> Signal:
    """The `i`-th of equal parts, from 1: `part(x, 2, 2)` is the second half."""
    if not 1 <= i <= _checked(x, parts):
        raise ExpressionError(f"parts are numbered from 1 to {parts}")
    return x.slice((i - 1) * x.n // parts, i * x.n // parts)


@function("selection")
def where(x: Signal, condition: Signal) -> Signal:
    """The values at the steps that meet a condition, such as `x2 > 5`."""
    x, condition = x.aligned(condition)
    return x.select(np.abs(condition.values) > 0)


@memoised
def phases(x: Signal, unit: Phase) -> Floats:
    """Returns the hour, weekday or month of each step."""
    return x.clock.phases(x.steps, unit)


def in_phase(values: Floats, unit: Phase, first: float, last: float | None) -> NDArray[np.bool_]:
    """A range may wrap around, and a whole hour at its end stands for all of that hour."""
    last = first if last is None else last
    low, high = {"hour": (0, 24), "weekday": (0, 6), "month": (1, 12)}[unit]
    if not (low <= first <= high and low <= last <= high):
        raise ExpressionError(f"{unit}s are numbered from {low} to {high}")
    since, until = values >= first - 1e-6, (values < last + 1 if last == int(last) else values <= last + 1e-6)
    return since & until if first <= last else since | until


@function("selection")
def days(x: Signal, first: int, last: int | None = None) -> Signal:
    """The values on a weekday or a range of weekdays, where Monday is 0: `days(x, 5, 6)` is the weekends."""
    return x.select(in_phase(phases(x, "weekday"), "weekday", first, last))


@function("selection")
def hours(x: Signal, first: float, last: float | None = None) -> Signal:
    """The values in an hour of the day or a range of hours: `hours(x, 22, 5)` runs from 22:00 to 05:59."""
    return x.select(in_phase(phases(x, "hour"), "hour", first, last))


@function("selection")
def months(x: Signal, first: int, last: int | None = None) -> Signal:
    """The values in a month or a range of months, where January is 1."""
    return x.select(in_phase(phases(x, "month"), "month", first, last))


def _summarised(x: Signal, groups: list[Signal], statistic: Statistic) -> Signal:
    values = [statistic(group) if len(group.seen) else np.nan for group in groups]
    steps = np.array([group.step(0) for group in groups], dtype=np.int64)
    return Signal(np.array(values, dtype=np.float64), x.clock, steps, x.name, x.unit)


def _limited(count: int) -> None:
    if count > MAX_GROUPS:
        raise Undefined(f"a series can be split into at most {MAX_GROUPS:,} groups")


@function("selection")
def each(x: Signal, steps: int | Literal["h", "D", "W", "M", "Q", "Y"], statistic: Statistic) -> Signal:
    """A statistic of each block of steps or each calendar period, placed at its first step: `each(x, "D", max)`."""
    x.observed()
    if isinstance(steps, int):
        starts = list(range(0, x.n, _checked(x, steps)))
    else:
        starts = [0, *(np.flatnonzero(np.diff(x.clock.periods(x.steps, steps))) + 1).tolist()]
    _limited(len(starts))
    return _summarised(x, [x.slice(start, stop) for start, stop in pairwise([*starts, x.n])], statistic)


@function("selection")
def by(x: Signal, unit: Phase, statistic: Statistic) -> Signal:
    """A statistic for each time of day, weekday or month: `argmax(by(x, "weekday", mean))` backs "Tuesday"."""
    own = phases(x, unit)
    starts = np.sort(np.unique(own, return_index=True)[1])
    _limited(len(starts))
    return _summarised(x, [x.select(own == own[start]) for start in starts], statistic)


@function("selection")
@memoised
def diff(x: Signal, lag: int = 1) -> Signal:
    """Each value minus the one before it, or `lag` steps before it, placed at the later step."""
    later = x.slice(_checked(x, lag), x.n)
    return later.with_values(later.values - x.values[:-lag])


@function("selection")
def cumsum(x: Signal) -> Signal:
    """The running total."""
    return x.with_values(np.nancumsum(x.values))


@function("selection")
def smooth(x: Signal, n: int) -> Signal:
    """The moving average of `n` steps, placed at the middle one."""
    present = ~np.isnan(x.values)
    totals = moving_average(np.where(present, x.values - x.low, 0), _checked(x, n))
    shares = moving_average(present.astype(np.float64), n)
    means = np.divide(totals, shares, out=np.full(len(totals), np.nan), where=shares > 0) + x.low
    return x.slice(n // 2, n // 2 + len(means)).with_values(means)
