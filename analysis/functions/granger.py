"""Whether one series' past helps to predict another."""

import numpy as np

from tsllm.analysis.arrays import autocorrelation, peak
from tsllm.analysis.errors import Undefined
from tsllm.analysis.functions.noise import echo
from tsllm.analysis.registry import function
from tsllm.analysis.values import Signal, Verdict, memoised

_LAGS = 3
_CHANCE_F = 2.55  # p is above 0.05


@memoised
def _test(aid: Signal, target: Signal) -> tuple[float, float]:
    """The share of the squared error that `aid` removes, and the F statistic."""
    aid, target = aid.aligned(target)
    if not (aid.has_shape(32) and target.has_shape(32)):
        raise Undefined("the test needs two series of 32 values that vary")
    past = [one.z[_LAGS - lag : one.n - lag] for one in (target, aid) for lag in range(1, _LAGS + 1)]
    rows = np.array([*past, target.z[_LAGS:]])
    count = rows.shape[1]
    rows -= rows.sum(axis=1, keepdims=True) / count
    # In the Cholesky factor, the last row holds what each predictor explains beyond those before it.
    squares = np.linalg.cholesky(rows @ rows.T + 1e-8 * count * np.eye(len(rows))) ** 2
    if squares.diagonal().min() < 1e-4 * count:
        raise Undefined("a series is exactly predictable, so the test means nothing")
    gain, error = float(squares[-1, _LAGS:-1].sum()), float(squares[-1, -1])
    return gain / (gain + error), gain / _LAGS / (error / (count - 2 * _LAGS - 1))


@function("shapes")
def granger_gain(a: Signal, b: Signal) -> float:
    """The share, from 0 to 1, of the error in predicting `b` from its last 3 values that those of `a` remove."""
    return _test(a, b)[0]


@function("shapes")
def granger(a: Signal, b: Signal) -> Verdict:
    """Whether `a` Granger-causes `b`, with 3 lags. It is unclear for series that wander or cycle."""
    share, statistic = _test(a, b)
    if any(autocorrelation(one.z, 1) > 0.92 or peak(one.z) > 6 or echo(one) > 0.45 for one in (a, b)):
        return None
    return True if share >= 0.2 else False if statistic <= _CHANCE_F else None
