"""Numbers for answers, with enough digits to show how a series varies, however high its level."""

import math

import numpy as np

from tsllm.schemas.example import Floats

_STATISTIC_DIGITS = 5
_VALUE_DIGITS = 3


def statistics(values: Floats) -> dict[str, float]:
    """Returns rounded summary statistics that skip gaps, with the population's standard deviation and linear
    quartiles.
    """
    ordered = np.sort(values[~np.isnan(values)])
    low, high = float(ordered[0]), float(ordered[-1])
    if low == high:  # rounding in a sum must not give a constant series a spread
        return {"mean": low, "std": 0.0, "min": low, "q1": low, "median": low, "q3": low, "max": low}
    # Dividing by a power of two is exact, and keeps squares from overflowing.
    unit = math.ldexp(1, math.frexp(max(-low, high))[1] - 1)
    scaled = ordered / unit
    mean = math.fsum(scaled.tolist()) / len(scaled)
    std = math.sqrt(float(np.mean((scaled - mean) ** 2))) * unit
    ranks = np.array([0.25, 0.5, 0.75]) * (len(scaled) - 1)
    q1, median, q3 = (np.interp(ranks, np.arange(len(scaled)), scaled) * unit).tolist()
    exact = {"mean": mean * unit, "std": std, "min": low, "q1": q1, "median": median, "q3": q3, "max": high}
    return {key: float(f"{value:.{_digits(value, std, _STATISTIC_DIGITS)}g}") for key, value in exact.items()}


def _digits(value: float, spread: float, least: int) -> int:
    """`least` significant digits, and one more for each power of ten by which the value exceeds the spread."""
    excess = _magnitude(value) - _magnitude(spread) if value and spread else 0
    return min(least + max(excess, 0), 17)


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def to_numerals(values: Floats) -> tuple[list[str], str]:
    """Formats values without gaps at one precision. Returns the texts, and that precision in words."""
    low, high = float(values.min()), float(values.max())
    largest = max(-low, high)
    spread = high / 2 - low / 2 or largest or 1.0
    if largest >= 1e15 or 0 < largest < 1e-4:
        digits = _digits(largest, spread, _VALUE_DIGITS + 1)
        return [f"{value:.{digits - 1}e}" for value in values.tolist()], f"{digits} significant digits"
    most = max(_VALUE_DIGITS - _magnitude(spread), 0)
    decimals = _fewest_decimals(values, most)
    words = {0: "whole numbers", 1: "1 decimal place"}.get(decimals, f"{decimals} decimal places")
    return with_decimals(values, decimals), words


def _fewest_decimals(values: Floats, most: int) -> int:
    """Returns the fewest places that show as much as `most` do, so counts stay whole and prices keep two."""
    rounded = values.round(most)
    for decimals in range(most):
        if (values.round(decimals) == rounded).all():
            return decimals
    return most


def with_decimals(values: Floats, decimals: int) -> list[str]:
    """Formats each value with this many decimal places, and zero without a sign."""
    # One `%` for all of them takes a third of the time that a format for each does.
    text = f"%.{decimals}f " * len(values) % tuple(values.tolist())
    zero = f"{0:.{decimals}f} "
    return text.replace(f"-{zero}", zero).split()
