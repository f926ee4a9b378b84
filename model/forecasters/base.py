"""What every forecaster provides."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from tsllm.model.forecasts import Estimate
from tsllm.model.problems import Problem as Problem
from tsllm.model.registry import Model
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency

BACKCAST_STEPS = 256  # enough to tell whether a regression helps
_FEWEST_ORIGINS = 4
_SHORTEST_HISTORY = 8
_SEASONS = {"s": 3600, "min": 1440, "h": 24, "D": 7, "B": 5, "W": 52, "SM": 24, "M": 12, "Q": 4}


def season_of(freq: Frequency | None) -> int:
    """The steps in the nearest larger cycle of the calendar; 1 where they do not divide it."""
    steps, rest = divmod(_SEASONS.get(freq.unit, 1), freq.multiple) if freq else (1, 0)
    return 1 if rest else steps


class Backcast(NamedTuple):
    """A forecast, with the forecasts of its history that were made from earlier origins."""

    estimate: Estimate
    fitted: Floats  # beside `Problem.values`: what was forecast for each from an earlier origin, or NaN


class Forecaster(Model):
    """The base of all forecasters. A subclass writes `predict`, and then works with both regression modes.

    Each result of `predict` may depend only on its own problem. A subclass may also set `identity`, `is_pretrained`
    and `reads_covariates`, and override `backcast`.
    """

    reads_covariates: ClassVar[bool] = False  # those of `Problem.record`, without a regression
    has_own_context: ClassVar[bool] = False  # so `long_horizon` gives it the whole history
    most_origins: ClassVar[int] = 64  # of one backcast
    series_at_once: ClassVar[int] = 32  # in one call of `predict`, between two updates of the progress bar

    @abstractmethod
    def predict(self, problems: Sequence[Problem]) -> list[Estimate]:
        """Returns an estimate for each problem, in order."""

    def steps_read(self, problem: Problem) -> Floats:
        """Returns the part of the history that the model reads, which must hold at least one value."""
        return problem.values

    def backcast(self, problems: Sequence[Problem]) -> list[Backcast]:
        """The forecasts, and those that would have been made of the history, no further ahead than the horizon."""
        results = []
        for problem, estimate in zip(problems, self.predict(problems), strict=True):
            earlier = self.earlier_problems(problem)
            medians = [one.values for one in self.predict(earlier)] if earlier else []
            results.append(Backcast(estimate, stitched(problem, medians)))
        return results

    def earlier_problems(self, problem: Problem) -> list[Problem]:
        """Back-to-back windows that end at the origin, oldest first."""
        known = np.flatnonzero(~np.isnan(problem.values))
        first = max(_SHORTEST_HISTORY, len(known) // 4, min(2 * problem.season, len(known) // 2))
        room = len(problem.values) - int(known[first]) if first < len(known) else 0
        horizon = max(min(problem.horizon, room // 2), 1)
        count = min(max(-(-BACKCAST_STEPS // horizon), _FEWEST_ORIGINS), self.most_origins, room // horizon)
        return [problem.earlier(back * horizon, horizon) for back in range(count, 0, -1)]


def stitched(problem: Problem, medians: Sequence[Floats]) -> Floats:
    """`Backcast.fitted`, from the forecasts of `earlier_problems`."""
    return np.concatenate([np.full(len(problem.values) - sum(map(len, medians)), np.nan), *medians])
