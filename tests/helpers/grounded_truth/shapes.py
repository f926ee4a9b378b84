"""Trend, cycles, noise and drift."""

import math
import statistics

import numpy as np
from scipy import ndimage, signal, stats
from statsmodels.tsa.stattools import acf

from grounded_truth.basics import pieces, signed, slope, two_digits, unit


def trend_direction(x):
    r = stats.pearsonr(np.arange(len(x)), unit(x)).statistic
    weak = ("weak_up" if r > 0 else "weak_down",) if 0.1 < abs(r) < 0.45 else ()
    return (signed(r, 0.23, "up", "down", "none"), *weak)


def trend_shape(x):
    early, _, late = (stats.theilslopes(piece[:: len(x) // 400 + 1]).slope for piece in pieces(_smooth(x), 3))
    curve = np.polynomial.Polynomial.fit(np.arange(len(x)), unit(x), 4)(np.arange(len(x)))
    ends = curve[[0, -1]]
    if early * late < 0 and max(curve.max() - ends.max(), ends.min() - curve.min()) > 0.12 * np.ptp(curve):
        return "reverses"
    return "faster" if abs(late) > 1.75 * abs(early) else "slower" if abs(early) > 1.75 * abs(late) else "straight"


def _smooth(x):
    return signal.savgol_filter(unit(x), len(x) // 16 * 2 + 1, 1)


def trend_slope(x):
    return two_digits(slope(x))


def _corner(x):
    steps, fits = np.arange(len(x)), []
    for corner in np.unique(np.linspace(0.1 * len(x), 0.9 * len(x), 60).astype(int)):
        design = np.column_stack([np.ones(len(x)), np.minimum(steps - corner, 0), np.maximum(steps - corner, 0)])
        weights, error, *_ = np.linalg.lstsq(design, unit(x))
        fits.append((error[0], corner, weights[1]))
    return min(fits)[1:]


def turn_direction(x):
    return "peak" if _corner(x)[1] > 0 else "valley"


def turning_point(x):
    return _corner(x)[0], len(x) / 25 + 2


def _seasonal_fit(x, period):
    """The error, and the average cycle, of a regression on time and on the phase."""
    phases, time = np.arange(len(x)) % period, np.arange(len(x)) / len(x)
    (z, z_means), (time, time_means) = (_less_group_means(one, phases) for one in (unit(x), time))
    weight = time @ z / (time @ time)
    return np.sum((z - weight * time) ** 2), z_means - weight * time_means


def _less_group_means(values, groups):
    means = ndimage.mean(values, groups, np.unique(groups))
    return values - means[groups], means


def _echoes(x):
    """The autocorrelation of the detrended series, and the lags at which it comes back up."""
    rest = signal.detrend(unit(x))
    echoes = acf(rest.clip(*np.quantile(rest, [0.005, 0.995])), nlags=len(x) // 3 + 1, adjusted=True)
    return echoes, signal.find_peaks(echoes, height=0.3, prominence=0.12)[0]


def _period(x):
    echoes, peaks = _echoes(x)
    if not len(peaks):
        return math.nan
    first = peaks[np.argmax(echoes[peaks] >= 0.8 * echoes[peaks].max())]
    near = range(max(first - first // 8, 2), first + first // 8 + 1)
    return min(near, key=lambda lag: _seasonal_fit(x, lag)[0] / (len(x) - lag))


def has_cycle(x):
    echoes, peaks = _echoes(x)
    best = max((echoes[lag] * (1 - lag / len(x)) for lag in peaks), default=0)
    return ("yes" if best > 0.33 else "no", *(["weak"] if best < 0.6 else []))


def period(x):
    steps = _period(x)
    return steps, max(steps / 25, 0.5)


def cycle_count(x):
    steps = _period(x)
    return len(x) / steps, 0.051 + len(x) / (steps - max(steps / 25, 0.5)) - len(x) / steps


def amplitude(x):
    half = np.ptp(_seasonal_fit(x, _period(x))[1]) / 2 * statistics.pstdev(x.tolist())
    return half, 0.1 * half


def wave_shape(x):
    cycle = _seasonal_fit(x, _period(x))[1]
    angles = 2 * np.pi * (np.arange(len(cycle)) + np.arange(0.25, len(cycle), 0.5)[:, None]) / len(cycle)
    waves = {"sine": np.sin, "square": signal.square, "sawtooth": signal.sawtooth}
    return max(waves, key=lambda name: np.abs(stats.zscore(waves[name](angles), axis=1) @ cycle).max())


def amplitude_change(x):
    steps, level = _period(x), signal.detrend(unit(x))
    return signed(math.log(level[-steps:].std() / level[:steps].std()), 0.33, "up", "down", "none")


def noise_level(x):
    return two_digits(signal.detrend(unit(x)).std() * statistics.pstdev(x.tolist()))


def noise_distribution(x):
    excess = stats.kurtosis(signal.detrend(unit(x)))
    return "uniform" if excess < -0.72 else "gaussian" if excess < 2 else "heavy_tailed"


def _memory(x):
    return stats.linregress(unit(x)[:-1], unit(x)[1:]).slope


def noise_process(x):
    return "white" if _memory(x) < 0.3 else "red" if _memory(x) < 0.82 else "walk"


def autocorrelation_sign(x):
    return signed(_memory(x), 0.25, "up", "down", "none")


def autocorrelation_value(x, lag):
    return acf(unit(x), nlags=int(lag))[-1], 0.0051


def _drift(x):
    """Whether the quarters' means explain much of the variance, and the spread of each."""
    parts = np.array_split(unit(x), 4)
    return np.var([part.mean() for part in parts]) > 0.19, np.array([part.std() for part in parts]) + 1e-9


def is_stationary(x):
    level, spreads = _drift(x)
    return "no" if level or spreads.max() > 1.9 * spreads.min() else "yes"


def what_drifts(x):
    level, spreads = _drift(x)
    if level:
        return "level"
    return "spread" if spreads.max() > 1.9 * spreads.min() else "neither"


def spread_change(x):
    spreads = _drift(x)[1]
    return signed(math.log(spreads[-1] / spreads[0]), 0.54, "up", "down", "none")


def spread_change_position(x):
    z = unit(x)
    misfits = {
        at: at * math.log(z[:at].var() + 1e-12) + (len(z) - at) * math.log(z[at:].var() + 1e-12)
        for at in range(len(z) // 10, len(z) - len(z) // 10, max(len(z) // 150, 1))
    }
    return min(misfits, key=misfits.get), len(z) // 20
