"""A second opinion on every family of grounded questions, which imports nothing from tsllm.

Each function gets the series and the numbers that the question states. It answers with SciPy, statsmodels or brute
force, and has no margin: where the product calls an answer clear, any sound method must find it. A verdict is a
pattern that the words of the right answer match. A number comes with the error that its digits or its method allow.
"""

import itertools
import math
import statistics

import numpy as np
from scipy import ndimage, signal, stats
from statsmodels.tsa.stattools import acf, grangercausalitytests

QUARTERS = ("first quarter", "second quarter", "third quarter", "fourth quarter")
COUNTS = (r"no shift|never", r"\bone\b|once", r"\btwo\b|twice", r"\bthree\b", r"\bfour\b")


def seen(x):
    return [value for value in x.tolist() if value == value]


def reading(x, value):
    """Written to a thousandth of the range."""
    return value, np.ptp(seen(x)) / 1999 + abs(value) * (1e-12 if np.ptp(seen(x)) else 1e-8)


def three_digits(value):
    return value, 0.0051 * abs(value)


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


def trend_direction(x):
    return signed(stats.spearmanr(np.arange(len(x)), x).statistic, 0.4, "upward", "downward", "no clear trend")


def trend_shape(x):
    curve = np.polynomial.Polynomial.fit(np.arange(len(x)), unit(x), 4)(np.arange(len(x)))
    ends = curve[[0, -1]]
    if max(curve.max() - ends.max(), ends.min() - curve.min()) > 0.12 * np.ptp(curve):
        return "revers"
    early, _, late = (abs(slope(piece)) for piece in pieces(unit(x), 3))
    return "steep" if late > 1.7 * early else "flatten" if early > 1.7 * late else "straight"


def trend_slope(x):
    return three_digits(slope(x))


def _corner(x):
    steps, fits = np.arange(len(x)), []
    for corner in np.unique(np.linspace(0.1 * len(x), 0.9 * len(x), 60).astype(int)):
        design = np.column_stack([np.ones(len(x)), np.minimum(steps - corner, 0), np.maximum(steps - corner, 0)])
        weights, error, *_ = np.linalg.lstsq(design, unit(x))
        fits.append((error[0], corner, weights[1]))
    return min(fits)[1:]


def turn_direction(x):
    return r"rise.*then.*fall" if _corner(x)[1] > 0 else r"fall.*then.*rise"


def turning_point(x):
    return _corner(x)[0], len(x) / 70 + 1


def _seasonal_fit(x, period):
    """The error, and the average cycle, of a regression on time and on the phase."""
    design = np.column_stack([np.arange(len(x)) / len(x), np.eye(period)[np.arange(len(x)) % period]])
    weights = np.linalg.solve(design.T @ design, design.T @ unit(x))
    return np.sum((unit(x) - design @ weights) ** 2), weights[1:]


def _period(x):
    echoes = acf(signal.detrend(unit(x)), nlags=len(x) // 2, adjusted=True)
    peaks = signal.find_peaks(echoes, height=0.5, prominence=0.3)[0]
    if not len(peaks) or peaks[0] > len(x) / 3:
        return None
    first = next(lag for lag in peaks if echoes[lag] >= 0.75 * echoes[peaks].max())
    near = range(first - first // 30, first + first // 30 + 1)
    return min(near, key=lambda lag: _seasonal_fit(x, lag)[0])


def has_cycle(x):
    return r"a re(peating|gular) cycle" if _period(x) else r"no re(peating|gular) cycle"


def period(x):
    steps = _period(x)
    return steps, steps // 25


def cycle_count(x):
    steps = _period(x)
    return len(x) / steps, 0.051 + len(x) / (steps - steps // 25) - len(x) / steps


def amplitude(x):
    half = np.ptp(_seasonal_fit(x, _period(x))[1]) / 2 * statistics.pstdev(x.tolist())
    return half, 0.04 * half


def wave_shape(x):
    cycle = _seasonal_fit(x, _period(x))[1]
    angles = 2 * np.pi * (np.arange(len(cycle)) + np.arange(0.25, len(cycle), 0.5)[:, None]) / len(cycle)
    waves = {"sine": np.sin, "square": signal.square, "sawtooth": signal.sawtooth}
    return max(waves, key=lambda name: np.abs(stats.zscore(waves[name](angles), axis=1) @ cycle).max())


def amplitude_change(x):
    steps, level = _period(x), signal.detrend(unit(x))
    return signed(math.log(level[-steps:].std() / level[:steps].std()), 0.35, "grow", "shrink", "keep their size")


def noise_level(x):
    return three_digits(signal.detrend(unit(x)).std() * statistics.pstdev(x.tolist()))


def noise_distribution(x):
    excess = stats.kurtosis(signal.detrend(unit(x)))
    return "uniform" if excess < -0.72 else "gaussian" if excess < 2 else "heavy-tailed"


def _memory(x):
    return stats.linregress(unit(x)[:-1], unit(x)[1:]).slope


def noise_process(x):
    return "white noise" if _memory(x) < 0.3 else "correlated noise" if _memory(x) < 0.82 else "random walk"


def autocorrelation_sign(x):
    return signed(_memory(x), 0.3, "positive", "negative", "zero|uncorrelated")


def autocorrelation_value(x, lag):
    return acf(unit(x), nlags=int(lag))[-1], 0.0051


def _drift(x):
    """Whether the quarters' means explain much of the variance, and the spread of each."""
    parts = np.array_split(unit(x), 4)
    return np.var([part.mean() for part in parts]) > 0.19, np.array([part.std() for part in parts]) + 1e-9


def is_stationary(x):
    level, spreads = _drift(x)
    return r"not (look )?stationary" if level or spreads.max() > 2 * spreads.min() else r"^stationary|looks stationary"


def what_drifts(x):
    level, spreads = _drift(x)
    if level:
        return "only the level|level changes"
    return "only the spread|spread changes" if spreads.max() > 2 * spreads.min() else "neither|both"


def spread_change(x):
    spreads = _drift(x)[1]
    return signed(math.log(spreads[-1] / spreads[0]), 0.7, "more volatile", "calmer", "the same")


def spread_change_position(x):
    z = unit(x)
    misfits = {
        at: at * math.log(z[:at].var() + 1e-12) + (len(z) - at) * math.log(z[at:].var() + 1e-12)
        for at in range(len(z) // 10, len(z) - len(z) // 10, max(len(z) // 150, 1))
    }
    return min(misfits, key=misfits.get), len(z) // 20


def maximum(x):
    return reading(x, max(seen(x)))


def minimum(x):
    return reading(x, min(seen(x)))


def value_range(x):
    return reading(x, max(seen(x)) - min(seen(x)))


def maximum_position(x):
    return np.nanargmax(x), 0


def minimum_position(x):
    return np.nanargmin(x), 0


def maximum_quarter(x):
    return quarter(x, np.nanargmax(x))


def minimum_quarter(x):
    return quarter(x, np.nanargmin(x))


def first_extreme(x):
    return "^the maximum" if np.nanargmax(x) < np.nanargmin(x) else "^the minimum"


def largest_jump(x):
    return reading(x, max(abs(after - before) for before, after in itertools.pairwise(x.tolist())))


def mean(x):
    return reading(x, statistics.fmean(seen(x)))


def median(x):
    return reading(x, statistics.median(seen(x)))


def standard_deviation(x):
    return three_digits(statistics.pstdev(seen(x)))


def _steps(x, *ends):
    return x[int(min(ends)) : int(max(ends)) + 1]


def range_mean(x, *ends):
    return reading(x, statistics.fmean(seen(_steps(x, *ends))))


def range_maximum(x, *ends):
    return reading(x, max(seen(_steps(x, *ends))))


def range_minimum(x, *ends):
    return reading(x, min(seen(_steps(x, *ends))))


def range_change(x, *ends):
    return reading(x, x[int(max(ends))] - x[int(min(ends))])


def value_at(x, step):
    return reading(x, x[int(step)])


def share_above(x, threshold):
    return 100 * statistics.fmean(value > threshold for value in seen(x)), 0.051


def higher_half(x):
    first, second = np.array_split(unit(x), 2)
    return "first half" if first.mean() > second.mean() else "second half"


def highest_quarter(x):
    return QUARTERS[np.argmax([piece.mean() for piece in pieces(unit(x), 4)])]


def _shifts(x):
    """The best of all segmentations, by dynamic programming. A cut must remove a fifth of the error."""
    z, n = unit(x), len(x)
    sums, squares = (np.concatenate([[0], np.cumsum(values)]) for values in (z, z * z))
    lengths = np.arange(n + 1) - np.arange(n + 1)[:, None]
    errors = squares - squares[:, None] - (sums - sums[:, None]) ** 2 / np.maximum(lengths, 1)
    errors[lengths < 2] = np.inf
    best, backs, scores = errors[0], [], [math.log(errors[0, n])]
    for cuts in range(1, 5):
        totals = best[:, None] + errors
        best = totals.min(axis=0)
        backs.append(totals.argmin(axis=0))
        scores.append(math.log(best[n] + 1e-6) + cuts * math.log(1.25))
    found = [n]
    for back in reversed(backs[: np.argmin(scores)]):
        found.insert(0, int(back[found[0]]))
    return found[:-1]


def _jump(x):
    (at,) = _shifts(x)
    return statistics.fmean(x[at:]) - statistics.fmean(x[:at])


def level_shift(x):
    return "no change|one level" if not _shifts(x) else "higher level" if _jump(x) > 0 else "lower level"


def level_shift_position(x):
    (at,) = _shifts(x)
    return at, 0


def level_shift_size(x):
    return _jump(x), np.ptp(x) / 199


def level_shift_count(x):
    return COUNTS[len(_shifts(x))]


def _outliers(x):
    """Steps far from their running median, and how far."""
    z = unit(x)
    excess = z - ndimage.median_filter(z, 5, mode="mirror")
    far = np.flatnonzero(np.abs(excess) > max(4.2 * np.percentile(np.abs(np.diff(z)), 75), 1e-9))
    return far, excess[far]


def _anomaly(x):
    lengths = [len(list(run)) for _, run in itertools.groupby(x.tolist())]
    if max(lengths) >= 8:
        return "frozen", sum(lengths[: np.argmax(lengths)]) + max(lengths) // 2
    far, excess = _outliers(x)
    if not len(far):
        return None, None
    # A spike lifts its neighbours' medians too little to count; a burst is wild on either side of its worst step.
    worst = far[np.argmax(np.abs(excess))]
    rest = np.abs(np.diff(np.interp(np.arange(len(x)), np.delete(np.arange(len(x)), worst), np.delete(x, worst))))
    if np.sum(rest > 4.2 * np.percentile(np.abs(np.diff(x)), 75)) >= 2:
        return "burst", int(np.median(far))
    return ("upward spike" if excess[np.argmax(np.abs(excess))] > 0 else "downward spike"), worst


def has_anomaly(x):
    return "an anomaly" if _anomaly(x)[0] else "no anomaly|free of"


def anomaly_kind(x):
    return _anomaly(x)[0]


def anomaly_quarter(x):
    return quarter(x, _anomaly(x)[1])


def spike_position(x):
    return _anomaly(x)[1], 0


def spike_count(x):
    return COUNTS[len(_outliers(x)[0])]


def _gaps(x):
    return ndimage.find_objects(ndimage.label(np.isnan(x))[0])


def has_gaps(x):
    return "^some" if _gaps(x) else "no value is missing|complete"


def gap_count(x):
    return COUNTS[len(_gaps(x))]


def missing_count(x):
    return len(x) - len(seen(x)), 0


def longest_gap(x):
    return max(gap.stop - gap.start for (gap,) in _gaps(x)), 0


def first_gap_position(x):
    return _gaps(x)[0][0].start, 0


def _pearson(a, b):
    return stats.pearsonr(unit(a), unit(b)).statistic


def same_shape(a, b):
    return "same shape" if np.mean((unit(a) - unit(b)) ** 2) < 0.5 else "different shapes"


def same_trend(a, b):
    return "same direction" if trend_direction(a) == trend_direction(b) else "opposite directions"


def _which(first):
    return r"^(for its size, )?series 1" if first else r"^(for its size, )?series 2"


def faster_cycle(a, b):
    ratio = _period(a) / _period(b)
    return "the same" if 0.9 < ratio < 1.1 else _which(ratio < 1)


def noisier(a, b):
    first, second = (np.median(np.abs(unit(x) - signal.savgol_filter(unit(x), 5, 2))) for x in (a, b))
    return _which(first > second)


def more_variable(a, b):
    return _which(statistics.pstdev(a.tolist()) > statistics.pstdev(b.tolist()))


def correlation_sign(a, b):
    return signed(_pearson(a, b), 0.35, "positively", "negatively", "uncorrelated")


def correlation_value(a, b):
    return _pearson(a, b), 0.0051


def _delay(a, b):
    first, second = (signal.detrend(np.diff(unit(x))) for x in (a, b))
    return signal.correlation_lags(len(second), len(first))[np.argmax(signal.correlate(second, first))]


def leader(a, b):
    return signed(_delay(a, b), 0, "series 1 leads", "series 2 leads", "in step")


def lag(a, b):
    return abs(_delay(a, b)), 0


def granger_cause(a, b):
    tests = (grangercausalitytests(np.column_stack([unit(y), unit(x)]), [3]) for x, y in ((a, b), (b, a)))
    helps = tuple(bool(test[3][0]["ssr_ftest"][1] < 0.05) for test in tests)
    return {(True, False): "^series 1", (False, True): "^series 2", (False, False): "^neither"}.get(helps, "both ways")
