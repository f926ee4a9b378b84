"""GIFT-Eval: the official windows, each variate forecast alone."""

import csv
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from tsllm.evaluation.benchmarks.base import Benchmark, Case, Marks, Posed, Totals, kit_with, ratio
from tsllm.evaluation.forecast_errors import RATIOS, error_sums, gluonts_season, seasonal_error, stand_in
from tsllm.evaluation.queries import Continuation, Prediction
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


class GiftEval(Benchmark):
    baselines = ("seasonal_naive", "naive")
    headline = ("mase", "crps", "relative_mase", "relative_crps", "relative_mape")

    split: Literal["validation", "test"] = "test"
    validation_windows: int = Field(1, ge=1)
    shots: int = Field(0, ge=0, le=64)
    context: int = Field(1024, ge=1)
    template: str | None = None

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
        reference = error_sums(truth, seasonal_naive(history, len(truth), season), divisor)
        return {
            **error_sums(truth, estimate, divisor),
            **{f"naive_{RATIOS[name][0]}": reference.get(RATIOS[name][0], 0) for name in _RELATIVE},
            "asked": 1,
            "unparsable": int(estimates is None),
        }

    def metrics(self, strata: Sequence[Totals]) -> dict[str, Floats]:
        """Geometric means over the configurations, as on the leaderboard."""
        sums = RATIOS | {f"relative_{name}": (RATIOS[name][0], f"naive_{RATIOS[name][0]}") for name in _RELATIVE}
        each = {name: np.array([s[above] / s[below] for s in strata]) for name, (above, below) in sums.items()}
        each["rmse"] = np.sqrt(each["mse"])
        each["nrmse"] = each["rmse"] * [s["points"] / s["size"] for s in strata]
        means = {name: _geometric_mean(values) for name, values in each.items()}
        return means | {"unparsable": ratio(strata, "unparsable", "asked")}

    def files(self, model: str, by: Mapping[str, Mapping[str, float]]) -> dict[str, str]:
        if self.split != "test":
            return {}
        rows: list[list[Any]] = [
            ["dataset", "model", *(f"eval_metrics/{column}" for column in _LEADERBOARD), "domain", "num_variates"]
        ]
        for one in (one for own in self._configurations.values() for one in own):
            domain = next((domain for domain, names in _DOMAINS.items() if one.key.startswith(names)), "")
            figures = [by[one.key].get(metric, math.nan) for metric in _LEADERBOARD.values()]
            rows.append([one.key, model, *figures, domain, one.variates])
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        return {"all_results.csv": text.getvalue()}


def _geometric_mean(values: Floats) -> Floats:
    """Over the rows that have a value. Under a limit, a configuration can be left with nothing to divide by."""
    defined = np.isfinite(values)
    return np.asarray(np.exp(np.log(np.where(defined, values, 1)).sum(axis=0) / defined.sum(axis=0)))


def _name(dataset: str, freq: Frequency) -> str:
    steps = dataset.split("/")
    code = f"{freq.multiple if freq.multiple > 1 else ''}{_OLD_UNITS.get(freq.unit, freq.unit)}"
    name = steps[-2] if steps[-1] == code and steps[:-1] else steps[-1]
    return f"{name.lower().removesuffix('_with_missing').replace('saugeenday', 'saugeen')}/{code}"
