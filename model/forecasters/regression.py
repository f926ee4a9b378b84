"""Ridge regression of series on their covariates, cross-validated over stretches of time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.model.forecasters.features import Features
from tsllm.schemas.example import Floats

RIDGES = (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 10000.0)
_FOLDS = 5
_LEVEL_REACH = 16  # values on either side, whose mean is the level


class _Series(NamedTuple):
    columns: Floats  # (history + horizon, 1 + d): ones, and the centred features
    folds: NDArray[np.intp]  # of each step of the history
    rows: NDArray[np.intp]  # the steps that are fitted
    x: Floats
    y: Floats


class Regression:
    """A ridge regression on covariates, shared by its series. Static covariates scale effects and intercept.

    An effect averages zero over a series' history, so the level is left to the forecaster.

    Numeric covariates are scaled by two standard deviations. Unless it is given, the penalty is cross-validated from
    0.01 to 10,000.
    """

    def __init__(
        self, features: Features, targets: Sequence[Floats], sizes: Sequence[float], *, around_level: bool
    ) -> None:
        """`targets` end together, and are NaN where there is nothing to fit. Effects are in proportion to `sizes`.

        With `around_level` only the departures from a moving mean are fitted. Otherwise a drifting level would be
        credited to any covariate that happens to drift with it.
        """
        self._sizes = sizes
        self._static = np.column_stack([np.ones(len(targets)), features.static])
        ages = np.concatenate([len(target) - np.flatnonzero(~np.isnan(target)) for target in targets])
        edges = np.quantile(ages, np.arange(1, _FOLDS) / _FOLDS) if len(ages) else np.zeros(0)
        series = [
            _prepared(columns, target / (size or 1), edges, around_level)
            for columns, target, size in zip(features.dynamic, targets, sizes, strict=True)
        ]
        mean = 0 if around_level else sum(one.y.sum() for one in series) / max(len(ages), 1)
        self._series = [one._replace(y=one.y - mean) for one in series]
        self._weights = _weights(self._series, sizes)
        sums = [self._sums(fold) for fold in range(_FOLDS)]
        gram, moment = (np.sum(each, axis=0) for each in zip(*sums, strict=True))
        self._whole = _Solver(gram, moment)
        self._without = [_Solver(gram - own_gram, moment - own_moment) for own_gram, own_moment in sums]

    def effects(self, ridge: float) -> list[Floats]:
        """For each series, over its history and the horizon."""
        slopes = self._slopes(self._whole, ridge)
        return [size * one.columns @ own for one, own, size in zip(self._series, slopes, self._sizes, strict=True)]

    def held_out(self, ridge: float) -> list[Floats]:
        """Returns the effects over the history, each stretch's from a fit to the other stretches."""
        return [
            size * (one.columns[: len(one.folds)] * own[one.folds]).sum(axis=1)
            for one, own, size in zip(self._series, self._fold_slopes(ridge), self._sizes, strict=True)
        ]

    def best_ridge(self) -> float:
        """Chooses the penalty by the absolute error on held-out stretches, since forecasts are medians."""

        def error(ridge: float) -> float:
            return sum(
                float(weight**0.5 * np.abs(one.y - (one.x * own[one.folds[one.rows]]).sum(axis=1)).sum())
                for one, own, weight in zip(self._series, self._fold_slopes(ridge), self._weights, strict=True)
            )

        return min(RIDGES[::-1], key=error)

    def _sums(self, fold: int) -> tuple[Floats, Floats]:
        """X'X and X'y. X is the Kronecker product of static and dynamic columns, and is never written out."""
        width = self._static.shape[1] * self._series[0].x.shape[1]
        grams, moments = [], []
        for one, weight in zip(self._series, self._weights, strict=True):
            own = one.folds[one.rows] == fold
            grams.append(weight * one.x[own].T @ one.x[own])
            moments.append(weight * one.x[own].T @ one.y[own])
        gram = np.einsum("na,nb,nij->aibj", self._static, self._static, np.array(grams), optimize=True)
        gram, moment = gram.reshape(width, width), (self._static.T @ np.array(moments)).ravel()
        return gram[1:, 1:], moment[1:]  # without the intercept that all share

    def _slopes(self, solver: "_Solver", ridge: float) -> Floats:
        """(series, 1 + d)"""
        return np.asarray(self._static @ np.append(0, solver.solve(ridge)).reshape(self._static.shape[1], -1))

    def _fold_slopes(self, ridge: float) -> Floats:
        """(series, folds, 1 + d)"""
        return np.stack([self._slopes(solver, ridge) for solver in self._without], axis=1)


class _Solver:
    """One decomposition serves every ridge strength. Directions without data get no weight, even at 0."""

    def __init__(self, gram: Floats, moment: Floats) -> None:
        values, vectors = np.linalg.eigh(gram)
        kept = values > 1e-10 * values.max(initial=1)
        self._values, self._vectors, self._moment = values[kept], vectors[:, kept], moment @ vectors[:, kept]

    def solve(self, ridge: float) -> Floats:
        return np.asarray(self._vectors @ (self._moment / (self._values + ridge)))


def _prepared(features: Floats, target: Floats, edges: Floats, around_level: bool) -> _Series:
    rows = np.flatnonzero(~np.isnan(target))
    counts = (~np.isnan(features[rows])).sum(axis=0)
    means = np.where(counts, np.nansum(features[rows], axis=0) / np.maximum(counts, 1), np.nan)
    columns = np.column_stack([np.ones(len(features)), np.nan_to_num(features - means)])
    table = np.column_stack([columns[rows], target[rows]])
    if around_level and len(rows):
        table = _less_moving_mean(table)
    return _Series(columns, edges.searchsorted(np.arange(len(target), 0, -1)), rows, table[:, :-1], table[:, -1])


def _less_moving_mean(table: Floats) -> Floats:
    table = table - table.mean(axis=0)  # keeps the sums small
    sums, steps = np.cumsum(np.pad(table, ((1, 0), (0, 0))), axis=0), np.arange(len(table))
    first, stop = np.maximum(steps - _LEVEL_REACH, 0), np.minimum(steps + _LEVEL_REACH + 1, len(table))
    return np.asarray(table - (sums[stop] - sums[first]) / (stop - first)[:, None])


def _weights(series: Sequence[_Series], sizes: Sequence[float]) -> Floats:
    """Noisier series than the median count for less, and one that is all zeros for nothing."""
    noise = np.array([one.y.var() if len(one.y) else 0 for one in series])
    usual = np.median(noise[noise > 0]) if noise.any() else 1
    return np.asarray(np.where(np.array(sizes) > 0, usual / np.maximum(noise, usual), 0))
