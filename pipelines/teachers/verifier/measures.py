"""Measurements of plain arrays."""

import numpy as np

from tsllm.schemas.example import Floats


def centred_steps(length: int) -> Floats:
    return np.arange(length, dtype=np.float64) - (length - 1) / 2


def quantile(values: Floats, share: float = 0.5) -> float:
    """As numpy's, which takes ten times as long on so few values."""
    return float(np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values)))


def slope_of(values: Floats) -> float:
    steps = centred_steps(len(values))
    return float(steps @ (values - values.mean()) / (steps @ steps)) if len(values) > 1 else 0.0


def autocorrelation_of(values: Floats) -> Floats:
    products = np.fft.irfft(np.abs(np.fft.rfft(values - values.mean(), 2 * len(values))) ** 2)[: len(values)]
    return np.asarray(products / (products[0] or 1))


def correlation_of(first: Floats, second: Floats) -> float:
    """Over the steps at which both have a value. 0 where there are too few, or one is constant."""
    length = min(len(first), len(second))
    pairs = np.array([first[:length], second[:length]])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    return float(np.corrcoef(pairs)[0, 1]) if pairs.shape[1] > 2 and np.ptp(pairs, axis=1).all() else 0.0
