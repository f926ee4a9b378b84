"""Level shifts, anomalies and gaps."""

import itertools
import math
import statistics

import numpy as np
from scipy import ndimage, signal, stats

from grounded_truth.basics import quarter, seen, unit
from grounded_truth.shapes import _echoes, _period, _seasonal_fit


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


def is_outlier(x, step):
    score = abs(stats.zscore(unit(x))[step])
    return "yes" if score > 3 else "weak" if score > 2 else "no"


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
