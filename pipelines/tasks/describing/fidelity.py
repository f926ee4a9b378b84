"""Whether a description does its series justice.

Each statement may be true while the whole misleads, because it leaves out what a reader sees first. So the series is
drawn again from the statements alone, and compared with the real one.
"""

import math
from collections.abc import Sequence

import numpy as np

from tsllm.analysis import Signal
from tsllm.analysis.arrays import autocorrelation, extent, mean, moving_average, peak, rms
from tsllm.analysis.periodicity import find_cycles
from tsllm.pipelines.tasks.describing.voice import Statement
from tsllm.schemas.example import Floats

_EXACT = ("constant", "sparse", "two_values", "one_blip", "one_episode", "late_episode")


def is_faithful(signal: Signal, said: Sequence[Statement]) -> bool:
    """False if the statements leave out a move of the level, a far value or a cycle that a reader would see."""
    if said[0].sentences[0][0] in _EXACT:
        return True
    if not signal.has_shape(8):
        return False
    rest, size = _unsaid(signal, said), extent(signal.z)
    periods = [one.period for one in said if one.period]
    width = min(round(min(periods)), signal.n // 2) if periods else max(min(signal.n // 8, signal.n // 24 + 8), 3)
    # Averages of a few noisy values differ by chance, and nobody expects to be told of that.
    chance = 0.05 if not periods and autocorrelation(rest, 1) < 0.25 else 0.0
    moves = peak(moving_average(rest, width)) > (0.18 + chance) * size
    # A cycle that keeps no phase cannot be drawn, so its own peaks remain.
    drawn = not periods or any(one.steady and one.period in periods for one in find_cycles(signal))
    far = drawn and peak(rest) > max(0.35 * size, max(3.3, math.sqrt(2 * math.log(signal.n)) + 0.6) * rms(rest))
    return not (moves or far or (not periods and _repeats(rest - mean(rest))))


def _repeats(rest: Floats) -> bool:
    """Whether its autocorrelation falls and then comes back."""
    likeness = np.array([autocorrelation(rest, lag) for lag in range(1, min(max(len(rest) // 3, 3), 60))])
    return rms(rest) > 0.3 and bool(np.minimum(likeness, likeness - np.minimum.accumulate(likeness)).max() > 0.4)


def _unsaid(signal: Signal, said: Sequence[Statement]) -> Floats:
    """The standardised series without the stated course, cycles, spikes and frozen stretches."""
    rest = signal.z.copy()
    periods = [one.period for one in said]
    for cycle in find_cycles(signal):
        if cycle.period in periods:
            rest -= cycle.wave
    marks = [mark for one in said if one.topic in ("course", "events") for mark in one.marks]
    for line in [mark for mark in marks if mark.kind == "line"][:1]:
        rest -= (np.interp(np.arange(signal.n), line.steps, line.levels) - signal.mean) / signal.std
    for mark in marks:
        if mark.kind == "point":
            rest[max(mark.steps[0] - 1, 0) : mark.steps[0] + 2] = 0
        elif mark.label == "no change":
            rest[mark.steps[0] : mark.steps[1] + 1] = 0
    return rest
