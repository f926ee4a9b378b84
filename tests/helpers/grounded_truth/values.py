"""Extremes and statistics."""

import itertools
import statistics

import numpy as np

from grounded_truth.basics import QUARTERS, pieces, quarter, reading, seen, signed, two_digits, unit


def maximum(x):
    return reading(x, max(seen(x)))


def minimum(x):
    return reading(x, min(seen(x)))


def value_range(x):
    return reading(x, max(seen(x)) - min(seen(x)), 2)


def maximum_position(x):
    return np.nanargmax(x), 0


def minimum_position(x):
    return np.nanargmin(x), 0


def maximum_quarter(x):
    return quarter(x, np.nanargmax(x))


def minimum_quarter(x):
    return quarter(x, np.nanargmin(x))


def first_extreme(x):
    return "maximum" if np.nanargmax(x) < np.nanargmin(x) else "minimum"


def largest_jump(x):
    return reading(x, max(abs(after - before) for before, after in itertools.pairwise(x.tolist())), 2)


def mean(x):
    return reading(x, statistics.fmean(seen(x)))


def median(x):
    return reading(x, statistics.median(seen(x)))


def standard_deviation(x):
    return two_digits(statistics.pstdev(seen(x)))


def _steps(x, *ends):
    return x[int(min(ends)) : int(max(ends)) + 1]


def range_mean(x, *ends):
    return reading(x, statistics.fmean(seen(_steps(x, *ends))))


def range_maximum(x, *ends):
    return reading(x, max(seen(_steps(x, *ends))))


def range_minimum(x, *ends):
    return reading(x, min(seen(_steps(x, *ends))))


def range_change(x, *ends):
    return reading(x, x[int(max(ends))] - x[int(min(ends))], 2)


def percent_change(x, first, last):
    value = 100 * (x[last] / x[first] - 1)
    return value, 0.5 + 100 * reading(x, 0)[1] / x[first] * (2.1 + abs(value) / 100)


def value_at(x, step):
    return reading(x, x[int(step)])


def share_above(x, threshold):
    return 100 * statistics.fmean(value > threshold for value in seen(x)), 0.51


def higher_half(x):
    first, second = np.array_split(unit(x), 2)
    return signed(first.mean() - second.mean(), 0.25, "first", "second", "close")


def highest_quarter(x):
    return QUARTERS[np.argmax([piece.mean() for piece in pieces(unit(x), 4)])]
