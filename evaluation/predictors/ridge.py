"""The linear baseline of long-horizon forecasting."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsllm.evaluation.predictors.base import Predictor
from tsllm.evaluation.queries import Estimate, Rolling
from tsllm.model.forecasters.naive import filled
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record
from tsllm.templates.aspects import standardised

_PENALTY = 10.0  # on values in standard deviations of the training split
_WINDOWS_AT_ONCE = 8192


class Ridge(Predictor):
    """From a window to what follows, both less the window's last value. Fitted on each series' training split."""

    takes = (Rolling,)
    is_pretrained = False

    def predict(self, queries: Sequence[Rolling]) -> list[list[Estimate]]:
        estimates = []
        for query in queries:
            window = filled(query.prompt.series[0].values)
            weights = _fit(query.training, len(window), query.wanted[0])
            estimates.append([Estimate(window[-1] + (window - window[-1]) @ weights)])
        return estimates


@lru_cache(maxsize=4)
def _fit(training: Record, context: int, horizon: int) -> Floats:
    """Windows with a gap are left out. With none left, it repeats the last value."""
    values, products = standardised(training.channels[0].values), np.zeros((context, context + horizon))
    for first in range(0, len(values) - context - horizon + 1, _WINDOWS_AT_ONCE):
        windows = sliding_window_view(values[first:], context + horizon)[:_WINDOWS_AT_ONCE]
        windows = windows[~np.isnan(windows).any(axis=1)]
        windows = windows - windows[:, [context - 1]]
        products += windows[:, :context].T @ windows
    return np.asarray(np.linalg.solve(products[:, :context] + _PENALTY * np.eye(context), products[:, context:]))
