"""Two series."""

import math
import statistics

import numpy as np
from scipy import signal, stats
from statsmodels.tsa.stattools import grangercausalitytests

from grounded_truth.basics import signed, slope, unit
from grounded_truth.shapes import _period


def _pearson(a, b):
    return stats.pearsonr(unit(a), unit(b)).statistic


def same_shape(a, b):
    return "yes" if np.mean((unit(a) - unit(b)) ** 2) < 0.5 else "no"


def same_trend(a, b):
    return "same" if slope(unit(a)) * slope(unit(b)) > 0 else "opposite"


def _which(ratio, margin):
    return signed(math.log(ratio), margin, "first", "second", "close")


def faster_cycle(a, b):
    ratio = _period(a) / _period(b)
    return "neither" if 0.9 < ratio < 1.1 else _which(1 / ratio, 0)


def noisier(a, b):
    first, second = (np.median(np.abs(unit(x) - signal.savgol_filter(unit(x), 5, 2))) for x in (a, b))
    return _which((first + 1e-12) / (second + 1e-12), 0.4)


def more_variable(a, b):
    return _which(statistics.pstdev(a.tolist()) / statistics.pstdev(b.tolist()), 0.2)


def correlation_sign(a, b):
    return signed(r := _pearson(a, b), 0.5, "up", "down", signed(r, 0.16, "weak_up", "weak_down", "none"))


def correlation_value(a, b):
    return _pearson(a, b), 0.0051


def _delay(a, b):
    first, second = (signal.detrend(np.diff(unit(x))) for x in (a, b))
    return signal.correlation_lags(len(second), len(first))[np.argmax(signal.correlate(second, first))]


def leader(a, b):
    return signed(_delay(a, b), 0, "first", "second", "neither")


def lag(a, b):
    return abs(_delay(a, b)), 0


def granger_cause(a, b):
    tests = (grangercausalitytests(np.column_stack([unit(y), unit(x)]), [3]) for x, y in ((a, b), (b, a)))
    helps = tuple(bool(test[3][0]["ssr_ftest"][1] < 0.05) for test in tests)
    return {(True, False): "first", (False, True): "second", (False, False): "neither"}.get(helps, "both ways")
