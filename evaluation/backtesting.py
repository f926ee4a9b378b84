"""`backtest`: several forecasters from the same rolling origins, each with and without covariates."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from pydantic import Field

from tsllm.evaluation.forecast_errors import RATIOS, error_sums, seasonal_error
from tsllm.evaluation.scores import DRAWS, can_resample, interval_of, resampled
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

_METRICS = {name: RATIOS[name] for name in ("mae", "mse", "mase", "crps")} | {"coverage": ("inside", "bounded")}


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

    def to_json(self) -> dict[str, Any]:
        keys = ("model", "mode", "metrics", "change", "change_interval", "chosen")
        scores = [{key: getattr(score, key) for key in keys} for score in self.scores]
        windows = len(self.scores[0].forecasts)
        return {"series": self.series, "windows": windows, "skipped": self.skipped, "scores": scores}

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
        _require_unseen(forecaster, cases)
    scores = []
    for forecaster in forecasters:
        own = [mode for mode in dict.fromkeys(settings.modes) if mode != "prompt" or forecaster.reads_covariates]
        scores += _scores(forecaster.name, problems.forecasts(forecaster, own or settings.modes, progress), settings)
    targets = sum(channel.role == "target" for record in records for channel in record.channels)
    return Backtest(scores, problems.series, targets * windows - len(cases))


def _require_unseen(forecaster: Forecaster, cases: Sequence[Case]) -> None:
    """A checkpoint is not fitted anew at each origin, so it may know a window by heart."""
    stages = forecaster.history.stages if forecaster.history else ()
    trained_on = {dataset for stage in stages for dataset in stage.corpus.datasets}
    ends = dict(sorted(end for stage in stages for part in stage.corpus.parts for end in part.trained_until.items()))
    for record, history in cases:
        origin = len(history.values)
        if record.cuts and record.dataset in ends:  # the table may have grown, or been split otherwise
            is_seen = record.moment_at(origin) <= ends[record.dataset]
        else:
            is_seen = origin < record.training_steps
        if is_seen and record.dataset in trained_on:
            raise UserError(
                f"{forecaster.name} was trained on {record.dataset!r}, and the windows reach into its training split. "
                "Lower --windows or --horizon, or give later data. If its recipe split by entity, give only the test "
                "series, with the same -o split_by=entity; if this is another table, rename it with -o name=..."
            )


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
    scores = [Score(model, mode, forecasts[mode], _metrics(own)) for mode, own in sums.items()]
    for score in scores:
        if score.mode != "none" and any(one["absolute"] for one in sums.get("none", ())):
            errors = np.array([[one["absolute"] for one in sums[mode]] for mode in (score.mode, "none")]).T
            series = [(forecast.record.id, forecast.history.name) for forecast in score.forecasts]
            own, plain = resampled(errors, series, DRAWS, np.random.default_rng(0)).T
            changes = own[plain > 0] / plain[plain > 0] - 1
            score.change = float(changes[0])
            overlap = (settings.step or settings.horizon) < settings.horizon
            if len(series) >= 4 and can_resample(series, overlap=overlap):
                score.change_interval = interval_of(changes)
    return scores


def _sums(forecast: Forecast, settings: Settings) -> dict[str, float]:
    truth, quantiles = truth_of(forecast), forecast.quantiles
    divisor = seasonal_error(forecast.history.values, settings.season_of(forecast.record))
    sums = error_sums(truth, Estimate(forecast.values, quantiles), divisor)
    if quantiles is not None:
        inside = (quantiles[:, 0] <= truth) & (truth <= quantiles[:, -1])
        sums |= {"inside": float(inside.sum()), "bounded": sums["points"]}
    return sums


def _metrics(sums: Sequence[dict[str, float]]) -> dict[str, float]:
    def total(name: str) -> float:
        return sum(one.get(name, 0) for one in sums)

    metrics = {name: total(above) / total(below) for name, (above, below) in _METRICS.items() if total(below)}
    return {"mae": metrics.pop("mae"), "rmse": metrics.pop("mse") ** 0.5, **metrics}
