"""What the other modules share."""

import numpy as np
from scipy import stats

QUARTERS = ("first", "second", "third", "fourth")


def seen(x):
    return [value for value in x.tolist() if value == value]


def reading(x, value, terms=1):
    """Written to three digits of the range. A worked sum carries the rounding of each of its terms."""
    return value, terms * np.ptp(seen(x)) / 199 + abs(value) * (1e-11 if np.ptp(seen(x)) else 0.005)


def two_digits(value):
    return value, 0.051 * abs(value)


def unit(x):
    x = (x - x.min()) / np.ptp(x)
    return (x - x.mean()) / x.std()


def pieces(x, count):
    return [x[len(x) * i // count : len(x) * (i + 1) // count] for i in range(count)]


def quarter(x, step):
    return QUARTERS[sum(step >= len(x) * i // 4 for i in (1, 2, 3))]


def signed(value, least, up, down, none):
    return up if value > least else down if value < -least else none


def slope(x):
    return stats.linregress(np.arange(len(x)), x - x[0]).slope
