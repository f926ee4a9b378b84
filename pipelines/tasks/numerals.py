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
    largest = float(np.abs(values).max())
    spread = float(values.max() / 2 - values.min() / 2) or largest or 1.0
    if largest >= 1e15 or 0 < largest < 1e-4:
        digits = _digits(largest, spread, _VALUE_DIGITS + 1)
        return [f"{value:.{digits - 1}e}" for value in values.tolist()], f"{digits} significant digits"
    most = max(_VALUE_DIGITS - _magnitude(spread), 0)
    # Counts stay whole and prices keep two decimals.
    decimals = next((n for n in range(most) if np.array_equal(values.round(n), values.round(most))), most)
    words = {0: "whole numbers", 1: "1 decimal place"}.get(decimals, f"{decimals} decimal places")
    return [f"{value:z.{decimals}f}" for value in values.tolist()], words
