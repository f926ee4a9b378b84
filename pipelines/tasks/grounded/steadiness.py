"""What must hold before an answer says that nothing changes or that nothing is unusual.

A test that finds no change does not show that a reader would see none, so such answers also need a plain picture.
"""

import math

import numpy as np

from tsllm.analysis import Signal
from tsllm.analysis.arrays import detrend, extent, moving_average, peak, rms
from tsllm.analysis.periodicity import find_cycles


def _period(x: Signal) -> int:
    return next((round(one.period) for one in find_cycles(x) if not one.steady or rms(one.wave) > 0.3), 0)


def keeps_its_level(x: Signal) -> bool:
    """Whether its moving average, over whole cycles, moves no more than noise would make it."""
    period = _period(x) or 1
    width = period * max(x.n // 16 // period, 1)
    by_chance = 5 * rms(np.diff(x.z)) / math.sqrt(width)
    return extent(moving_average(x.z, width)) <= max(by_chance, 0.12 * extent(x.z))


def keeps_its_rhythm(x: Signal) -> bool:
    """Whether no cycle is much smaller than another. A missing peak is an anomaly too."""
    if (period := _period(x)) < 8:
        return True
    swings = np.ptp(x.z[: x.n // period * period].reshape(-1, period), axis=1)
    return bool(swings.min() >= 0.55 * swings.max())


def has_no_step(x: Signal) -> bool:
    """Whether no value lies far out, and the best step explains little or clearly less than a line does."""
    if peak(x.z) > 5:
        return False
    before = np.arange(1, x.n)
    by_step = float((x.z.cumsum()[:-1] ** 2 / (before * (x.n - before))).max())
    return by_step < max(0.08 + 5 / x.n, 0.98 - rms(detrend(x.z)[1]) ** 2)
