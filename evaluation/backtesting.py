"""`backtest`: several forecasters from the same rolling origins, each with and without covariates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np
from pydantic import Field

from tsllm.evaluation.forecast_errors import RATIOS, error_sums, seasonal_error
from tsllm.evaluation.metrics import Metric, Row, measure
from tsllm.evaluation.unseen import require_unseen
from tsllm.model.forecasters import Forecaster, load_forecaster
from tsllm.model.forecasters.modes import Settings
from tsllm.model.forecasting import Case, Problems, has_covariates
from tsllm.model.forecasts import Estimate, Forecast, histories_of, origin_of, write_csv
from tsllm.model.times import time_at
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record
from tsllm.schemas.storage import PathLike

Model = PathLike | Forecaster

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
    """One model in one mode."""

    model: str
    mode: str
    forecasts: list[Forecast]  # series by series, oldest window first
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
    scores: list[Score]
    series: int
    skipped: int  # windows without a history or without a true value
    without_mase: list[Forecast]  # windows whose history never changes across a season, so that MASE has no divisor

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

    def write_csv(self, file: IO[str]) -> None:
        """Every forecast, beside what happened."""
        rows = [(score, forecast) for score in self.scores for forecast in score.forecasts]
        origins = [(one.record, len(one.history.values)) for _, one in rows]
        write_csv(
            [forecast for _, forecast in rows],
            file,
            truths=[truth_of(forecast) for _, forecast in rows],
            origin=[(time_at(*origin) or str(origin[1])).removesuffix("T00:00:00") for origin in origins],
            model=[score.model for score, _ in rows],
            mode=[score.mode for score, _ in rows],
            chosen=[forecast.mode for _, forecast in rows],
        )


def backtest(
    records: Iterable[Record],
    models: Model | Sequence[Model],
    horizon: int,
    *,
    windows: int = 4,
    step: int | None = None,
    modes: Sequence[str] = (),
    progress: bool = True,
    **options: Any,
) -> Backtest:
    """Forecast each series' last `windows` stretches of `horizon` steps, whose origins are `step` apart.

    By default they lie back to back, and the modes are `none` and, if there are covariates, `auto`.
    `options` are those of `tsllm.model.forecast`.
    """
    records = list(records)
    modes = modes or ["none", *["auto"] * has_covariates(records, options.get("calendar", ()))]
    given = options | {"horizon": horizon, "windows": windows, "step": step, "modes": modes}
    settings = _Rolling.parse(given, "backtest")
    cases = [case for record in records for case in _cases(record, settings)]
    if not cases:
        raise UserError(f"no series has values both in its last {horizon} steps and before them. Shorten the horizon.")
    problems = Problems(cases, settings)
    names = [models] if isinstance(models, str) or not isinstance(models, Sequence) else dict.fromkeys(models)
    if not (forecasters := list(map(load_forecaster, names))):  # all first, so that a misspelt name costs no time
        raise UserError("name at least one model.")
    for forecaster in forecasters:
        require_unseen(forecaster, cases)
    scores = []
    for forecaster in forecasters:
        own = [mode for mode in dict.fromkeys(settings.modes) if mode != "prompt" or forecaster.reads_covariates]
        scores += _scores(forecaster.name, problems.forecasts(forecaster, own or settings.modes, progress), settings)
    targets = sum(channel.role == "target" for record in records for channel in record.channels)
    without_mase = [forecast for forecast in scores[0].forecasts if not _divisor(forecast, settings)]
    return Backtest(scores, problems.series, targets * windows - len(cases), without_mase)


def truth_of(forecast: Forecast) -> Floats:
    return _truth(forecast.record, forecast.history.name, len(forecast.history.values), len(forecast.values))


def _truth(record: Record, name: str, origin: int, horizon: int) -> Floats:
    values = next(channel for channel in record.channels if channel.name == name).values[origin : origin + horizon]
    return np.pad(values, (0, horizon - len(values)), constant_values=np.nan)


def _cases(record: Record, settings: _Rolling) -> Iterator[Case]:
    if all(np.isnan(channel.values).all() for channel in record.channels if channel.role == "target"):
        return
    origins = range(origin_of(record) - settings.horizon, 0, -(settings.step or settings.horizon))[: settings.windows]
    for histories in zip(*(histories_of(record, origin) for origin in reversed(origins)), strict=True):
        for history in histories:
            truth = _truth(record, history.name, len(history.values), settings.horizon)
            if not (np.isnan(history.values[-settings.context :]).all() or np.isnan(truth).all()):
                yield record, history


def _scores(model: str, forecasts: dict[str, list[Forecast]], settings: _Rolling) -> list[Score]:
    sums = {mode: [_sums(forecast, settings) for forecast in own] for mode, own in forecasts.items()}
    overlaps = (settings.step or settings.horizon) < settings.horizon
    scores = []
    for mode, own in forecasts.items():
        plain = (
            [{"plain": one["absolute"]} for one in sums["none"]]
            if mode != "none" and "none" in sums
            else [{}] * len(own)
        )
        rows = [
            Row(marks | other, unit=_series_of(forecast), overlaps=overlaps)
            for forecast, marks, other in zip(own, sums[mode], plain, strict=True)
        ]
        figures = measure(_METRICS, rows, with_intervals=False)
        score = Score(model, mode, own, {name: figure.value for name, figure in figures.items()})
        score.counts = {name: figure.samples for name, figure in figures.items()}
        if change := measure({"change": _CHANGE}, rows).get("change"):
            score.change, score.change_interval = change.value, change.interval
        scores.append(score)
    return scores


def _series_of(forecast: Forecast) -> tuple[str, str]:
    return forecast.record.id, forecast.history.name


def _divisor(forecast: Forecast, settings: Settings) -> float:
    return seasonal_error(forecast.history.values, settings.season_of(forecast.record))


def _sums(forecast: Forecast, settings: Settings) -> dict[str, float]:
    truth, quantiles = truth_of(forecast), forecast.quantiles
    sums = error_sums(truth, Estimate(forecast.values, quantiles), _divisor(forecast, settings))
    if quantiles is not None:
        inside = (quantiles[:, 0] <= truth) & (truth <= quantiles[:, -1])
        sums |= {"inside": float(inside.sum()), "bounded": sums["points"]}
    return sums
