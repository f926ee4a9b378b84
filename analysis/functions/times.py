"""Times, durations and missing values."""

from datetime import datetime

import numpy as np

from tsllm.analysis.arrays import runs
from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS
from tsllm.analysis.errors import Undefined
from tsllm.analysis.registry import function
from tsllm.analysis.values import Duration, Position, Signal, Step, memoised


@function("time")
def time(x: Signal, position: Position) -> Step:
    """A step of the series. It backs that step's number, date, weekday or time of day."""
    return x.step(x.index(position))


@function("time")
def length(x: Signal) -> Duration:
    """The number of steps, with missing ones. Like any duration, it backs "48 steps" as well as "two days"."""
    return Duration(x.n, x.clock)


@function("time")
def duration(x: Signal, steps: float) -> Duration:
    """A number of this series' steps as a duration."""
    return Duration(steps, x.clock)


def _time_of(step: Step) -> datetime:
    if not (found := step.time):
        raise Undefined("the series has no dates")
    return found


@function("time")
def hour(step: Step) -> float:
    """The time of day of a step, such as 17.5 for 17:30."""
    return _time_of(step).hour + _time_of(step).minute / 60


@function("time")
def weekday(step: Step) -> str:
    """The name of a step's weekday."""
    return WEEKDAYS[_time_of(step).weekday()]


@function("time")
def month(step: Step) -> str:
    """The name of a step's month."""
    return MONTH_NAMES[_time_of(step).month - 1]


@function("time")
def year(step: Step) -> int:
    """The year of a step."""
    return _time_of(step).year


@memoised
def find_gaps(x: Signal) -> list[tuple[int, int]]:
    """The first index and the length of each run of missing values, longest first."""
    return sorted(runs(np.isnan(x.values)), key=lambda gap: -gap[1]) if x.missing else []


def _longest(x: Signal) -> tuple[int, int]:
    if not x.missing:
        raise Undefined("no value is missing")
    return find_gaps(x)[0]


@function("gaps")
def missing(x: Signal) -> int:
    """The number of missing values."""
    return x.missing


@function("gaps")
def gap_count(x: Signal) -> int:
    """The number of runs of missing values."""
    return len(find_gaps(x))


@function("gaps")
def longest_gap(x: Signal) -> Duration:
    """The length of the longest such run."""
    return Duration(_longest(x)[1] if x.missing else 0, x.clock)


@function("gaps")
def gap_start(x: Signal) -> Step:
    """The first missing step of the longest gap."""
    return x.step(_longest(x)[0])


@function("gaps")
def gap_end(x: Signal) -> Step:
    """The last missing step of the longest gap."""
    return x.step(sum(_longest(x)) - 1)
