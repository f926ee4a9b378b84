"""A second opinion on every family of grounded questions, which imports nothing from tsllm.

Each function gets the series and the numbers that the question states. It answers with SciPy, statsmodels or brute
force, and has no margin: where the product calls an answer clear, any sound method must find it. A verdict is given by
its name, or as a tuple where a hedge is right too. A number comes with the error that its digits or its method allow.
"""

import itertools
import math
import statistics

import numpy as np
from scipy import ndimage, signal, stats
from statsmodels.tsa.stattools import acf, grangercausalitytests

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


def _shifts(x):
    """The best of all segmentations, by dynamic programming. A cut must be a jump that the noise cannot hide."""
    stride = len(x) // 600 + 1  # the table below grows with the square of the length
    z, n = unit(x), len(x)
    edges = np.append(np.arange(0, n, stride), n)
    sums, squares = (np.concatenate([[0], np.cumsum(values)])[edges] for values in (z, z * z))
    lengths = edges - edges[:, None]
    errors = squares - squares[:, None] - (sums - sums[:, None]) ** 2 / np.maximum(lengths, 1)
    errors[lengths < max(n // 25, 3)] = np.inf
    best, backs, scores = errors[0], [], [math.log(errors[0, -1])]
    for cuts in range(1, 5):
        totals = best[:, None] + errors
        best = totals.min(axis=0)
        backs.append(totals.argmin(axis=0))
        scores.append(math.log(best[-1] + 1e-6) + cuts * math.log(1.15 + 10 / n))
    found = [len(edges) - 1]
    for back in reversed(backs[: np.argmin(scores)]):
        found.insert(0, int(back[found[0]]))
    return edges[found[:-1]].tolist()


def _largest_shift(x):
    z = unit(x)
    return min(range(3, len(z) - 2), key=lambda at: at * z[:at].var() + (len(z) - at) * z[at:].var())


def _is_jump(x, at):
    """A trend or a slow wander is cut into steps too, but its moves are not sudden."""
    z, near, wide = unit(x), max(len(x) // 50, 4), max(len(x) // 6, 12)
    small, large = (z[at : at + reach].mean() - z[max(at - reach, 0) : at].mean() for reach in (near, wide))
    return small / large > 0.45


def _has_no_jump(x):
    """Steps fit no better than a smooth curve does."""
    if len(_echoes(x)[1]) and 4 * (steps := _period(x)) <= len(x):
        x = unit(x) - _seasonal_fit(x, steps)[1][np.arange(len(x)) % steps]
    z, cuts = unit(x), _shifts(x)
    stepped = sum(len(part) * part.var() for part in np.split(z, cuts))
    smooth = z - np.polynomial.Polynomial.fit(np.arange(len(z)), z, 1 + 3 * len(cuts))(np.arange(len(z)))
    return not any(_is_jump(x, at) for at in cuts) or stepped >= 0.97 * (smooth @ smooth)


def _jump(x):
    at = _largest_shift(x)
    return statistics.fmean(x[at:]) - statistics.fmean(x[:at])


def level_shift(x):
    direction = ("up" if _jump(x) > 0 else "down",) if _shifts(x) else ()
    return (*direction, "none") if _has_no_jump(x) else direction


def level_shift_position(x):
    return _largest_shift(x), max(len(x) // 50, 2)


def level_shift_size(x):
    return _jump(x), np.ptp(x) / 99 + 0.06 * abs(_jump(x))


def level_shift_count(x):
    return (str(len(_shifts(x))), *(["0"] if _has_no_jump(x) else []))


def _excess(x):
    """How far each value lies from the running median of three, in robust standard deviations of the steps."""
    z = unit(x)
    excess = z - signal.medfilt(np.pad(z, 1, "edge"), 3)[1:-1]
    return excess / (np.quantile(np.abs(np.diff(z)), 0.8) / 1.81 + 1e-9)


def _anomaly(x):
    """The kind of the likeliest anomaly, and its step."""
    lengths = [len(list(run)) for _, run in itertools.groupby(x.tolist())]
    if max(lengths) >= 8:
        return "frozen", sum(lengths[: np.argmax(lengths)]) + max(lengths) // 2
    moves = np.abs(np.diff(x))
    if len(wild := np.flatnonzero(moves > 3.9 * np.percentile(moves, 75))) >= 5:
        return "burst", int(np.median(wild))
    worst = int(np.abs(excess := _excess(x)).argmax())
    return ("spike" if excess[worst] > 0 else "dip"), worst


def has_anomaly(x):
    if _anomaly(x)[0] in ("frozen", "burst"):
        return "yes"
    if np.ptp(np.diff(unit(x))) < 1e-9:
        return "no"
    farthest = np.abs(_excess(x)).max()
    return tuple(name for name, (low, high) in _FARTHEST.items() if low <= farthest <= high)


_FARTHEST = {"no": (0, 5.3), "weak": (0, 8), "yes": (2.3, math.inf)}


def anomaly_kind(x):
    return _anomaly(x)[0]


def anomaly_quarter(x):
    return quarter(x, _anomaly(x)[1])


def spike_position(x):
    return int(np.abs(_excess(x)).argmax()), 0


def spike_size(x):
    at, _ = spike_position(x)
    around = np.delete(x[max(at - 2, 0) : at + 3], min(at, 2))
    return x[at] - around.mean(), np.ptp(around) + 0.25 * abs(x[at] - around.mean())


def spike_count(x):
    """Any count after which the sorted sizes fall steeply."""
    sizes = np.abs(_excess(x))
    sizes = np.sort([*sizes[signal.find_peaks(sizes, distance=2)[0]], 0, 0, 0, 0])[::-1]
    return tuple(str(count) for count in range(1, 5) if sizes[count - 1] >= max(1.4 * sizes[count], 1.5))


def _gaps(x):
    return ndimage.find_objects(ndimage.label(np.isnan(x))[0])


def has_gaps(x):
    return "yes" if _gaps(x) else "no"


def gap_count(x):
    return str(len(_gaps(x)))


def missing_count(x):
    return len(x) - len(seen(x)), 0


def longest_gap(x):
    return max(gap.stop - gap.start for (gap,) in _gaps(x)), 0


def first_gap_position(x):
    return _gaps(x)[0][0].start, 0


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


def _premise(is_false):
    return "false_premise" if is_false else "true"


def absent_spike(x):
    return _premise("no" in has_anomaly(x))


def absent_shift(x):
    return _premise(_has_no_jump(x))


def absent_cycle(x):
    return _premise("no" in has_cycle(x))


def absent_gap(x):
    return _premise(not _gaps(x))


def wrong_direction(x, claimed):
    return _premise(trend_direction(x)[0] == {"upward": "down", "downward": "up"}[claimed])


def outside_window(x, step):
    return "not_in_data" if step >= len(x) else "in the data"


def unknown_cause(x, extreme, at):
    return "not_in_data" if x[at] == (x.max() if extreme == "peak" else x.min()) else "no such extreme"


def absent_channel(x, other):
    return "not_in_data"
