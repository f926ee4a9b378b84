"""The linear baseline of long-horizon forecasting."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsllm.model.forecasters.base import Forecaster, Problem
from tsllm.model.forecasters.naive import filled
from tsllm.model.forecasts import Estimate
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel
from tsllm.templates.aspects import standardised

_PENALTY = 10.0  # on values in standard deviations of those that are fitted
_WINDOWS_AT_ONCE = 8192
_FEWEST_LAGS, _MOST_LAGS = 8, 1024


class Ridge(Forecaster):
    """A ridge regression from a window to the steps that follow, both less the window's last value.

    It is fitted to each series' context, or to its training split in a benchmark that has one. It gives no quantiles.
    """

    is_pretrained = False

    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        estimates = []
        for problem in problems:
            values = filled(problem.values)
            if problem.training is None:
                wanted = max(2 * problem.season, 2 * problem.horizon, _FEWEST_LAGS)
                window = values[-max(min(wanted, len(values) // 3, _MOST_LAGS), 1) :]
                weights = _fit(values, len(window), problem.horizon)
            else:
                window, weights = values, _fit_once(problem.training, len(values), problem.horizon)
            change = np.zeros(problem.horizon) if weights is None else (window - window[-1]) @ weights
            estimates.append(Estimate(window[-1] + change))
        return estimates


@lru_cache(maxsize=4)
def _fit_once(training: Channel, lags: int, horizon: int) -> Floats | None:
    return _fit(training.values, lags, horizon)


def _fit(values: Floats, lags: int, horizon: int) -> Floats | None:
    """The weights (lags, horizon), from the windows without a gap. None if the values are too few for one window."""
    if len(values) < lags + horizon:
        return None
    values, products = standardised(values), np.zeros((lags, lags + horizon))
    for first in range(0, len(values) - lags - horizon + 1, _WINDOWS_AT_ONCE):
        windows = sliding_window_view(values[first:], lags + horizon)[:_WINDOWS_AT_ONCE]
        windows = windows[~np.isnan(windows).any(axis=1)]
        windows = windows - windows[:, [lags - 1]]
        products += windows[:, :lags].T @ windows
    return np.asarray(np.linalg.solve(products[:, :lags] + _PENALTY * np.eye(lags), products[:, lags:]))
