"""`backtest`: several forecasters from the same rolling origins, each with and without covariates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from tsllm.evaluation.forecast_errors import RATIOS, batch_error_sums, seasonal_errors
from tsllm.evaluation.metrics import Metric, Row, measure
from tsllm.evaluation.unseen import require_unseen
from tsllm.model.forecast_table import ForecastTable
from tsllm.model.forecasters import ForecasterLike, Problem, load_forecaster
from tsllm.model.forecasters.modes import Settings, has_covariates
from tsllm.model.forecasting import Case, Problems
from tsllm.model.forecasts import Estimate, Forecast, table_of
from tsllm.model.inputs import records_and_settings
from tsllm.model.problems import has_values, history_of, origin_of, padded, stacked, targets_of
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

_METRICS = {
    "mae": Metric(*RATIOS["mae"]),
    "rmse": Metric(*RATIOS["mse"], report=np.sqrt),
    "mase": Metric(*RATIOS["mase"]),
    "crps": Metric(*RATIOS["crps"]),
    "coverage": Metric("inside", "bounded", "score"),
}
_CHANGE = Metric("absolute", "plain", report=lambda ratio: ratio - 1)


class _Rolling(Settings):
    windows: int = Field(ge=1, le=100_000)
    step: int | None = Field(ge=1)


@dataclass(eq=False)
class Score:
    """The errors and forecasts of one model in one mode."""

    model: str
    mode: str
    forecasts: list[Forecast] = field(repr=False)  # series by series, oldest window first
    metrics: dict[str, float]  # mae, rmse, mase, crps and coverage, where they apply
    change: float | None = None  # of the MAE, as a share of the same model's without covariates
    change_interval: tuple[float, float] | None = None  # 95%
    counts: dict[str, int] = field(default_factory=dict)  # the windows behind each metric

    @property
    def label(self) -> str:
        return self.model if self.mode == "none" else f"{self.model}, {self.mode}"

    @property
    def chosen(self) -> dict[str, int]:
        """How many forecasts came from each mode."""
        return dict(Counter(forecast.mode for forecast in self.forecasts).most_common())


@dataclass(eq=False)
class Backtest:
    """What `backtest` returns, with `scores` for each model and mode."""

    scores: list[Score]
    series: int
    skipped: int  # windows without a history or without a true value
    without_mase: list[Forecast] = field(repr=False)  # windows whose history gives MASE no divisor

    @property
    def notes(self) -> list[str]:
        """What the scores leave out."""
        notes = []
        if self.skipped:
            notes.append(f"Not scored: {self.skipped:,} windows without a history or without a true value.")
        if series := len(set(map(_series_of, self.without_mase))):
            notes.append(
                f"{series:,} of {self.series:,} series {'is' if series == 1 else 'are'} left out of mase, in "
                f"{len(self.without_mase):,} of {len(self.scores[0].forecasts):,} windows: the history is constant, "
                "or repeats its season exactly."
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        """Returns the scores as a dictionary."""
        keys = ("model", "mode", "metrics", "counts", "change", "change_interval", "chosen")
        scores = [{key: getattr(score, key) for key in keys} for score in self.scores]
        windows = len(self.scores[0].forecasts)
        return {
            "series": self.series,
            "windows": windows,
            "skipped": self.skipped,
            "notes": self.notes,
            "scores": scores,
        }

    def to_polars(self) -> "pl.DataFrame":
        """Returns every forecast beside the observed value.

        The columns are those of a forecast, and `observed`, `origin` (the time of step 1), `model`, `mode`, and
        `chosen` (the mode that was used).
        """
        return self._table().to_polars()

    def to_pandas(self) -> "pd.DataFrame":
        """Returns the same table for pandas."""
        return self.to_polars().to_pandas()

    def write_csv(self, file: IO[str]) -> None:
        """Writes that table as CSV."""
        self._table().write_csv(file)

    def _table(self) -> ForecastTable:
        forecasts = [forecast for score in self.scores for forecast in score.forecasts]
        columns = {
            "model": [score.model for score in self.scores for _ in score.forecasts],
            "mode": [score.mode for score in self.scores for _ in score.forecasts],
            "chosen": [forecast.mode for forecast in forecasts],
        }
        return table_of(forecasts, list(map(truth_of, forecasts)), columns)


def backtest(
    data: Any,
    models: ForecasterLike | Sequence[ForecasterLike],
    horizon: int,
    *,
    windows: int = 4,
    step: int | None = None,
    modes: Sequence[str] = (),
    progress: bool = True,
    **options: Any,
) -> Backtest:
    """Compares forecasters on the end of each series.

    It forecasts the last `windows` stretches of `horizon` steps, whose origins are `step` apart.

    By default they lie back to back, and the modes are `none` and, if there are covariates, `auto`.
    `data` and `options` are as in `tsllm.model.forecast`.
    """
    records, given = records_and_settings(data, options, Settings.model_fields.keys() - {"horizon", "modes"})
    modes = modes or ["none", *["auto"] * has_covariates(records, given.get("calendar", ()))]
    given |= {"horizon": horizon, "windows": windows, "step": step, "modes": modes}
    settings = _Rolling.parse(given, "backtest")
    cases, truths = [], []
    for record in records:
        for case, truth in _windows(record, settings):
            cases.append(case)
            truths.append(truth)
    if not cases:
        raise UserError(f"no series has values both in its last {horizon} steps and before them. Shorten the horizon.")
    problems = Problems(cases, settings)
    names = [models] if isinstance(models, str) or not isinstance(models, Sequence) else dict.fromkeys(models)
    if not (forecasters := list(map(load_forecaster, names))):  # all first, so that a misspelt name costs no time
        raise UserError("name at least one model.")
    for forecaster in forecasters:
        require_unseen(forecaster, cases)
    divisors, scores = _divisors(problems.problems), []
    for forecaster in forecasters:
        own = [mode for mode in dict.fromkeys(settings.modes) if mode != "prompt" or forecaster.reads_covariates]
        forecasts = problems.forecasts(forecaster, own or settings.modes, progress)
        sums = {mode: _sums(forecasts[mode], truths, divisors) for mode in forecasts}
        scores += [_score(forecaster.name, mode, forecasts[mode], sums, settings) for mode in forecasts]
    targets = sum(channel.role == "target" for record in records for channel in record.channels)
    without_mase = [scores[0].forecasts[number] for number in np.flatnonzero(divisors == 0)]
    return Backtest(scores, problems.series, targets * windows - len(cases), without_mase)


def truth_of(forecast: Forecast) -> Floats:
    """What was observed at the steps of a forecast."""
    target = next(channel for channel in forecast.record.channels if channel.name == forecast.history.name)
    origin, horizon = len(forecast.history.values), len(forecast.values)
    return padded(target.values[origin : origin + horizon], horizon)


def _windows(record: Record, settings: _Rolling) -> Iterator[tuple[Case, Floats]]:
    """Those that have a history and a true value, with the latter: series by series, oldest first."""
    targets, horizon = targets_of(record), settings.horizon
    origins = range(origin_of(targets) - horizon, 0, -(settings.step or horizon))[: settings.windows]
    for target in targets:
        for origin in reversed(origins):
            history = history_of(target, origin)
            if has_values(history, -settings.context) and has_values(target, origin, origin + horizon):
                yield (record, history), padded(target.values[origin : origin + horizon], horizon)


def _divisors(problems: Sequence[Problem]) -> Floats:
    divisors, seasons = np.empty(len(problems)), [problem.season for problem in problems]
    for positions, histories in stacked([problem.history.values for problem in problems], seasons):
        divisors[positions] = seasonal_errors(histories, seasons[positions[0]])
    return divisors


def _sums(forecasts: Sequence[Forecast], truths: Sequence[Floats], divisors: Floats) -> dict[str, Floats]:
    """Each of the sums behind the metrics, for every window. A count of points is NaN where it does not apply."""
    sums: dict[str, Floats] = defaultdict(lambda: np.full(len(forecasts), np.nan))
    for positions, observed in stacked(truths, [one.quantiles is None for one in forecasts]):
        some = [forecasts[position] for position in positions]
        medians = np.array([one.values for one in some])
        has_quantiles = some[0].quantiles is not None
        paths = np.array([one.quantiles for one in some]) if has_quantiles else Estimate(medians).paths
        found = batch_error_sums(observed, medians, paths, divisors[positions])
        if has_quantiles:
            inside = (paths[..., 0] <= observed) & (observed <= paths[..., -1])
            found |= {"inside": inside.sum(axis=1, dtype=np.float64), "bounded": found["points"]}
        for name, values in found.items():
            sums[name][positions] = values
    return sums


def _score(
    model: str, mode: str, forecasts: list[Forecast], sums: dict[str, dict[str, Floats]], settings: _Rolling
) -> Score:
    """`sums` are those of each of the model's modes."""
    score = Score(model, mode, forecasts, {})
    for name, metric in _METRICS.items():
        above, below = sums[mode][metric.above], sums[mode][metric.below]
        applies = ~np.isnan(below)
        if (total := below[applies].sum()) and np.isfinite(value := metric.report(above[applies].sum() / total)):
            score.metrics[name], score.counts[name] = float(value), int(applies.sum())
    if mode != "none" and "none" in sums:
        overlaps = (settings.step or settings.horizon) < settings.horizon
        rows = [
            Row({"absolute": own, "plain": plain}, unit=_series_of(forecast), overlaps=overlaps)
            for forecast, own, plain in zip(forecasts, sums[mode]["absolute"], sums["none"]["absolute"], strict=True)
        ]
        if change := measure({"change": _CHANGE}, rows).get("change"):
            score.change, score.change_interval = change.value, change.interval
    return score


def _series_of(forecast: Forecast) -> tuple[str, str]:
    return forecast.record.id, forecast.history.name
