"""GIFT-Eval: the official windows, each variate forecast alone."""

import csv
import io
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from tsllm.evaluation.benchmarks.base import (
    COVERAGE,
    UNPARSABLE,
    UNSCORED,
    Benchmark,
    Case,
    Marks,
    Posed,
    covered,
    kit_with,
)
from tsllm.evaluation.forecast_errors import RATIOS, error_sums, gluonts_season, seasonal_error, stand_in
from tsllm.evaluation.metrics import LEAST, Metric
from tsllm.evaluation.queries import Continuation, Estimate, Prediction
from tsllm.evaluation.scores import Result
from tsllm.model.forecasters.naive import seasonal_naive
from tsllm.pipelines.tasks import Dice, Kit
from tsllm.pipelines.tasks.forecasting import Forecast
from tsllm.pipelines.tasks.windows import targets
from tsllm.schemas.example import Example, Floats, blanked
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources.gift_eval import official_windows
from tsllm.templates.fields import forecast_fields

_OLD_UNITS = {"Y": "A", "h": "H", "min": "T", "s": "S"}
_DOMAINS = {
    "Econ/Fin": ("m4_",),
    "Energy": ("electricity", "ett", "solar"),
    "Healthcare": ("hospital", "covid_deaths", "us_births"),
    "Nature": ("saugeen", "temperature_rain", "kdd_cup_2018", "jena_weather"),
    "Sales": ("car_parts", "restaurant", "hierarchical_sales"),
    "Transport": ("loop_seattle", "sz_taxi", "m_dense"),
    "Web/CloudOps": ("bitbrains", "bizitobs"),
}
_RELATIVE = ("mase", "crps", "mape")
_LEAST_MASE = 0.01  # in a geometric mean, no configuration counts as better than a forecast with this MASE
_LEADERBOARD = {
    "MSE[mean]": "mse",
    "MSE[0.5]": "mse",
    "MAE[0.5]": "mae",
    "MASE[0.5]": "mase",
    "MAPE[0.5]": "mape",
    "sMAPE[0.5]": "smape",
    "MSIS": "msis",
    "RMSE[mean]": "rmse",
    "NRMSE[mean]": "nrmse",
    "ND[0.5]": "nd",
    "mean_weighted_sum_quantile_loss": "crps",
}


class _Configuration(NamedTuple):
    key: str  # as the leaderboard writes it
    term: str
    horizon: int
    windows: int
    variates: int


class _Nrmse(Metric):
    """The root of the mean squared error, over the mean size of the true values."""

    @property
    def marks(self) -> tuple[str, ...]:
        return self.above, self.below, "points"

    def of(self, *sums: Floats) -> Floats:
        squared, size, points = sums
        return np.asarray(np.sqrt(squared * points) / size)


class GiftEval(Benchmark):
    """Forecasts the official windows of GIFT-Eval, one variate at a time.

    Shots are the latest windows of the same series. The result's `by` has each configuration, `univariate`,
    `multivariate`, `short`, `medium` and `long`. Errors are geometric means over configurations, in which none counts
    as better than a MASE of 0.01. Daily and weekly data have a season of 1. `mape` is a fraction, and leaves out true
    values of 0.
    """

    baselines = ("seasonal_naive", "naive")
    # Geometric means over the configurations, as on the leaderboard.
    metrics: ClassVar = {
        **{name: Metric(*sums, average="geometric") for name, sums in RATIOS.items()},
        **{
            f"relative_{name}": Metric(RATIOS[name][0], f"naive_{RATIOS[name][0]}", average="geometric")
            for name in _RELATIVE
        },
        "rmse": Metric("squared", "points", average="geometric", report=np.sqrt),
        "nrmse": _Nrmse("squared", "size", average="geometric"),
        "coverage": replace(COVERAGE, average="mean"),
        **UNPARSABLE,
    }
    headline = ("mase", "crps", "relative_mase", "relative_crps", "relative_mape", "coverage")

    split: Literal["validation", "test"] = Field("test", description="The split to score.")
    validation_windows: int = Field(1, ge=1, description="Validation windows before the test windows.")
    shots: int = Field(0, ge=0, le=64, description="Answered examples shown before each case.")
    context: int = Field(1024, ge=1, description="Past steps that the model sees.")
    template: str | None = Field(None, description="The name of the prompt's wording.")

    @cached_property
    def _kit(self) -> Kit:
        return kit_with("forecasting", self.template)

    @cached_property
    def _configurations(self) -> dict[str, list[_Configuration]]:
        """By dataset. The shortest series decides how many windows there are."""
        shapes: dict[str, tuple[int, Frequency, int]] = {}
        for chunk in self.chunks:
            for record in self.source.records_of(chunk):
                assert record.freq is not None  # the source refuses a dataset without one
                shape = (record.length, record.freq, len(targets(record)))
                shapes[chunk.dataset] = min(shapes.get(chunk.dataset, shape), shape, key=lambda shape: shape[0])
        return {
            dataset: [
                _Configuration(f"{_name(dataset, freq)}/{term}", term, *windows, variates)
                for term, windows in official_windows(dataset, freq, shortest).items()
            ]
            for dataset, (shortest, freq, variates) in shapes.items()
        }

    def cases(self) -> Iterator[Case]:
        for chunk in self.chunks:
            for record in self.source.records_of(chunk):
                for one in self._configurations[chunk.dataset]:
                    groups = (one.key, "multivariate" if one.variates > 1 else "univariate", one.term)
                    for channel in targets(record):
                        for origin in self._origins(record, one):
                            pose = partial(self._pose, record, channel, origin, one.horizon)
                            yield Case(
                                f"{record.id} {channel.name} {one.term} {origin}", pose, groups, one.key, record.id
                            )

    def _origins(self, record: Record, one: _Configuration) -> list[int]:
        stop, windows = record.length, one.windows
        if self.split == "validation":  # before the test windows of every term
            assert record.cuts is not None
            stop, windows = record.cuts[1], min(self.validation_windows, windows)
        return [origin for origin in range(stop - windows * one.horizon, stop, one.horizon) if origin > 0]

    def _pose(self, record: Record, channel: Channel, origin: int, horizon: int) -> Posed:
        """The shots are the same series' latest windows that end by the origin."""
        earlier = [at for at in range(origin - self.shots * horizon, origin, horizon) if at > 0]
        *shots, example = (self._example(record, channel, at, horizon) for at in (*earlier, origin))
        history, season = channel.values[:origin], gluonts_season(record.freq)
        query = Continuation(blanked(example), shots, [history], season, context=self.context)
        return Posed([query], [example.series[-1].values])

    def _example(self, record: Record, channel: Channel, origin: int, horizon: int) -> Example:
        start = max(origin - self.context, 0)
        history, target = record.window(channel, start, origin), record.window(channel, origin, origin + horizon)
        target.scale_from = 0
        forecast = Forecast(start, origin, [history], [target], forecast_fields(record, [history], horizon, [], []))
        return forecast.example("forecasting", Dice(record.id), self._kit)

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        (query,), (truth,), (estimates,) = posed.queries, posed.truth, predictions
        assert isinstance(query, Continuation)
        history, season = query.histories[0], query.season
        divisor = seasonal_error(history, season)
        estimate = estimates[0] if isinstance(estimates, list) else stand_in(truth, history, season)
        if np.isnan(truth).all():
            return {UNSCORED: "windows without a true value"}
        naive, best = seasonal_naive(history, len(truth), season), Estimate(truth + _LEAST_MASE * divisor)
        marks, reference, least = error_sums(truth, [estimate, naive, best], divisor)
        marks |= {LEAST + above: least.get(above, 0) for above, _ in RATIOS.values()}
        for above, below in (RATIOS[name] for name in _RELATIVE):
            if below in marks:
                marks |= {f"naive_{above}": reference[above], f"{LEAST}naive_{above}": least[above]}
        return marks | covered(truth, estimate) | {"asked": 1, "unparsable": int(estimates is None)}

    def files(self, result: Result, is_pretrained: bool) -> dict[str, str]:
        """The two files of a submission to the leaderboard. What only the submitter knows is left empty."""
        if self.split != "test":
            return {}
        model, by = Path(result.model).name, result.by
        config = {
            "model": model,
            "model_type": "pretrained" if is_pretrained else "statistical",
            "model_dtype": "float32",
            "model_link": "",
            "code_link": "",
            "org": "",
            "testdata_leakage": {True: "Yes", False: "No", None: ""}[result.overlap.found],
            "replication_code_available": "No",
        }
        rows: list[list[Any]] = [
            ["dataset", "model", *(f"eval_metrics/{column}" for column in _LEADERBOARD), "domain", "num_variates"]
        ]
        for one in (one for own in self._configurations.values() for one in own):
            domain = next((domain for domain, names in _DOMAINS.items() if one.key.startswith(names)), "")
            figures = [by.get(one.key, {}).get(metric, math.nan) for metric in _LEADERBOARD.values()]
            rows.append([one.key, model, *figures, domain, one.variates])
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        return {"all_results.csv": text.getvalue(), "config.json": json.dumps(config, indent=4) + "\n"}


def _name(dataset: str, freq: Frequency) -> str:
    steps = dataset.split("/")
    code = f"{freq.multiple if freq.multiple > 1 else ''}{_OLD_UNITS.get(freq.unit, freq.unit)}"
    name = steps[-2] if steps[-1] == code and steps[:-1] else steps[-1]
    return f"{name.lower().removesuffix('_with_missing').replace('saugeenday', 'saugeen')}/{code}"
