"""95% intervals for ratios of sums over a stratified sample of cases.

The variance comes from the stratified jackknife, which leaves out one unit at a time: a case, or all the cases of one
series or patient. Unlike the percentile bootstrap, it stays unbiased in strata of two, and it has degrees of freedom
for Student's t. `benchmarks/intervals.py` measures the coverage.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri, stdtrit

from tsllm.schemas.example import Floats

Interval = tuple[float, float]
Numbers = NDArray[np.intp]
Statistic = Callable[[Floats], Floats]
"""From sums of marks, along the last axis."""

_UPPER = 0.975
_FEWEST_DEGREES = 3  # degrees of freedom; with fewer, the units are taken as given and their cases as the sample
_FEWEST_UNITS = 10  # to trust units that share steps, or that all agree exactly
_BINOMIAL_DEGREES = 4  # the weight of the binomial variance beside the jackknife's
_FEWEST_FOR_A_MEDIAN = 10  # cases in each stratum
_DRAWS = 2000


class Sample(NamedTuple):
    """The marks of the scored cases, with a row for each.

    Strata and units are numbered from 0, and a unit may reach into several strata.
    """

    marks: Floats  # (cases, marks)
    strata: Numbers
    units: Numbers
    overlaps: NDArray[np.bool_]  # the case may share steps with others of its unit

    def totals(self) -> Floats:
        """Returns the sum of each mark in each stratum, with shape (strata, marks)."""
        return _sums(self.marks, self.strata)

    def weighted(self, of_strata: Floats) -> "Sample":
        return self._replace(marks=self.marks * of_strata[self.strata, None])

    def only(self, kept: NDArray[np.bool_]) -> "Sample":
        return Sample(self.marks[kept], _numbered(self.strata[kept]), self.units[kept], self.overlaps[kept])


class _Cells(NamedTuple):
    """What the jackknife leaves out in turn: the cases of one unit in one stratum."""

    marks: Floats
    strata: Numbers
    units: Numbers

    @property
    def sizes(self) -> Numbers:
        """The number of cells in each cell's stratum."""
        return np.bincount(self.strata)[self.strata]

    def strata_without_each(self) -> Floats:
        """The sums of each cell's stratum without it, scaled back up to the stratum's size."""
        rest = np.maximum(_sums(self.marks, self.strata)[self.strata] - self.marks, 0)
        return np.asarray(rest * (self.sizes / (self.sizes - 1))[:, None])


class _Spread(NamedTuple):
    variance: float
    degrees: float  # of freedom
    skewness: float  # of the estimate
    units: int


def of_share(sample: Sample, ratio: Statistic) -> Interval | None:
    """Wilson's interval, for as many independent cases as would give the sample's variance."""
    share, weights = float(ratio(sample.marks.sum(axis=0))), sample.marks[:, 1]
    if (cells := _cells(sample)) is None:
        return None
    spread = _pooled_spread(cells, ratio)
    if spread is None or not 0 < share < 1:
        return _wilson(share, _effective_count(_sums(cells.marks, cells.units)[:, 1]), ndtri(_UPPER))
    # In strata of two, all cases can agree by chance. The binomial variance keeps that from passing for certainty.
    binomial = share * (1 - share) / _effective_count(weights)
    variance = np.average([spread.variance, binomial], weights=[spread.degrees, _BINOMIAL_DEGREES])
    quantile = ndtri(_UPPER) if spread.units == len(weights) else stdtrit(spread.units - 1, _UPPER)
    return _wilson(share, share * (1 - share) / variance, quantile)


def of_score(sample: Sample, ratio: Statistic) -> Interval | None:
    """Student's interval for the logit. Where one unit has all the hits or all the misses, Wilson's for the units."""
    score = float(ratio(sample.marks.sum(axis=0)))
    if (cells := _cells(sample)) is None:
        return None
    if (spread := _pooled_spread(cells, lambda sums: logit(ratio(sums)))) is None:
        return _wilson(score, _effective_count(_sums(cells.marks, cells.units)[:, 1]), ndtri(_UPPER))
    return _student(float(logit(score)), spread, expit)


def of_error(sample: Sample, ratio: Statistic) -> Interval | None:
    """Student's interval for the logarithm, since errors are skewed."""
    cells = _cells(sample)
    if cells is None or (spread := _pooled_spread(cells, lambda sums: np.log(ratio(sums)))) is None:
        return None
    return _student(float(np.log(ratio(sample.marks.sum(axis=0)))), spread, np.exp)


def of_geometric_mean(sample: Sample, ratio: Statistic) -> Interval | None:
    """The interval of the geometric mean of the strata's ratios.

    The logarithm of a small stratum's mean is too low, and the interval allows for that.

    Strata differ in scale, so those with only one case cannot be compared with each other. They borrow the variance of
    the rest, if the rest are the majority.
    """
    if (cells := _cells(sample)) is None:
        return None
    logs = np.log(ratio(sample.totals()))
    changes = np.log(ratio(cells.strata_without_each())) - logs[cells.strata]
    is_varied = np.isfinite(np.bincount(cells.strata, changes)) & (np.bincount(cells.strata) > 1)
    if 2 * is_varied.sum() < len(logs):
        return None
    kept = is_varied[cells.strata]
    cells, changes = _Cells(cells.marks[kept], _numbered(cells.strata[kept]), cells.units[kept]), changes[kept]
    spread, sizes = _spread(cells, changes / len(logs), np.ones(is_varied.sum())), cells.sizes
    bias = np.sum(changes * (sizes - 1) / sizes) / len(logs)
    of_one_unit = np.sum(changes**2 * (sizes - 1)) / is_varied.sum()
    borrowing = 1 - is_varied.mean()
    spread = spread._replace(variance=spread.variance + borrowing * of_one_unit / len(logs))
    interval = _student(logs.mean() - bias + borrowing * of_one_unit / 2, spread, np.exp)
    value = float(np.exp(logs.mean()))
    return interval and (min(interval[0], value), max(interval[1], value))


def of_median(right: Floats, asked: Floats) -> Interval | None:
    """The interval of the median of the strata's shares, from draws of each share's Jeffreys posterior."""
    if asked.min() < _FEWEST_FOR_A_MEDIAN:
        return None
    draws = np.random.default_rng(0).beta(right + 0.5, asked - right + 0.5, (_DRAWS, len(asked)))
    low, high = np.quantile(np.median(draws, axis=1), [1 - _UPPER, _UPPER])
    value = np.median(right / asked)
    return float(min(low, value)), float(max(high, value))


def _cells(sample: Sample) -> _Cells | None:
    """None where few units hold cases that share steps: neither the units nor the cases then show the variance."""
    marks, strata, units, overlaps = sample
    cells = _numbered(strata * (units.max() + 1) + units)
    cases, own_units = np.bincount(strata), np.bincount(strata[np.unique(cells, return_index=True)[1]])
    if overlaps[((own_units < _FEWEST_UNITS) & (own_units < cases))[strata]].any():
        return None
    # A stratum that is all one series or one table has nothing but its cases to compare.
    by_case = ((own_units == 1) & (cases > 1))[strata]
    if len(np.unique(units)) <= _FEWEST_DEGREES:
        by_case[:] = True
    units = _numbered(np.where(by_case, units.max() + 1 + np.arange(len(units)), units))
    cells = _numbered(strata * (units.max() + 1) + units)
    firsts = np.unique(cells, return_index=True)[1]
    return _Cells(_sums(marks, cells), strata[firsts], units[firsts])


def _pooled_spread(cells: _Cells, statistic: Statistic) -> _Spread | None:
    """Strata of one unit are merged, with each other or else with the smallest. That can only widen an interval."""
    if len(cells.marks) < 2:
        return None
    sizes = cells.sizes
    merged = sizes == 1
    if merged.sum() == 1:
        merged |= cells.strata == cells.strata[np.where(merged, len(sizes), sizes).argmin()]
    cells = cells._replace(strata=_numbered(np.where(merged, -1, cells.strata)))
    strata = _sums(cells.marks, cells.strata)
    others = strata.sum(axis=0) - strata[cells.strata]
    changes = statistic(others + cells.strata_without_each()) - statistic(strata.sum(axis=0))
    return _spread(cells, changes, strata[:, 1]) if np.isfinite(changes).all() else None


def _spread(cells: _Cells, changes: Floats, weights: Floats) -> _Spread:
    """`changes` has what leaving out each cell does to the estimate, and `weights` each stratum's part in it."""
    sizes = np.bincount(cells.strata)
    effects = -changes * np.sqrt(1 - 1 / sizes)[cells.strata]
    of_strata, of_units = np.bincount(cells.strata, effects**2), np.bincount(cells.units, effects)
    variance, units = float(np.sum(of_units**2)), len(np.unique(cells.units))
    degrees = min(float(np.sum(sizes - 1)), units - 1.0)
    if variance < 1e-24:
        return _Spread(0.0, degrees, 0.0, units)
    # Satterthwaite's count is lower where a few small strata hold most of the variance, or would be expected to.
    expected = (weights / weights.sum()) ** 2 / sizes
    degrees = min(
        degrees,
        of_strata.sum() ** 2 / np.sum(of_strata**2 / (sizes + 1)) - 2,
        expected.sum() ** 2 / np.sum(expected**2 / (sizes - 1)),
    )
    return _Spread(variance, degrees, float(np.sum(of_units**3) / variance**1.5), units)


def _student(centre: float, spread: _Spread, back: Callable[[Floats], Floats]) -> Interval | None:
    """The side on which the sample has its outliers reaches further, by the first term of Cornish and Fisher."""
    if not spread.variance and spread.units < _FEWEST_UNITS:
        return None
    reach, lean = stdtrit(spread.degrees, _UPPER), spread.skewness * (2 * ndtri(_UPPER) ** 2 + 1) / 6
    low, high = back(centre + np.sqrt(spread.variance) * np.array([min(lean, 0) - reach, max(lean, 0) + reach]))
    return float(low), float(high)


def _wilson(share: float, count: float, quantile: float) -> Interval:
    pull = quantile**2 / count
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return float(np.clip((centre - reach) / (1 + pull), 0, share)), float(
        np.clip((centre + reach) / (1 + pull), share, 1)
    )


def _effective_count(weights: Floats) -> float:
    """Kish's: the number of equally weighted cases that would tell as much."""
    return float(weights.sum() ** 2 / np.sum(weights**2))


def _sums(marks: Floats, numbers: Numbers) -> Floats:
    return np.stack([np.bincount(numbers, column) for column in marks.T], axis=1)


def _numbered(labels: Numbers) -> Numbers:
    return np.asarray(np.unique(labels, return_inverse=True)[1])
