"""Context is Key: each forecast is made twice, with its text and without."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from tsllm.evaluation.benchmarks.base import COVERAGE, UNPARSABLE, Benchmark, Case, Marks, Posed, covered, kit_with
from tsllm.evaluation.forecast_errors import crps, error_sums, seasonal_error, stand_in
from tsllm.evaluation.metrics import Metric
from tsllm.evaluation.queries import Continuation, Prediction
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.forecasting import Forecast
from tsllm.schemas.example import Floats, blanked
from tsllm.schemas.record import Record
from tsllm.templates.fields import forecast_fields, readable_time

_CAP = 5.0
_PENALTY = 10
_VARIANTS = ("", "_without_text")
_CONTEXTS = {"c_i": "intemporal", "c_h": "historical", "c_cov": "covariates", "c_f": "future", "c_causal": "causal"}


class ContextIsKey(Benchmark):
    """Forecasts each case of Context is Key twice, with its text and without.

    For RCRPS, a model's nine quantiles serve as sample paths, and a missing forecast gets the cap of 5. sMAPE and MASE
    are plain means over the cases, as fractions, and sMAPE runs from 0 to 2.
    """

    baselines = ("naive", "seasonal_naive")
    metrics: ClassVar = {
        name + variant: Metric(name + variant, below)
        for name, below in (("rcrps", "weight"), ("smape", "rows"), ("mase", "scaled_rows"))
        for variant in _VARIANTS
    } | {"coverage": COVERAGE, **UNPARSABLE}
    headline = ("rcrps", "rcrps_without_text", "smape", "smape_without_text", "mase", "mase_without_text", "coverage")

    template: str = Field("metadata", description="The wording; this one gives dates.")

    def cases(self) -> Iterator[Case]:
        for record in self.source.records():
            groups = [f"context/{_CONTEXTS.get(kind, kind)}" for kind in record.facts["context_sources"]]
            yield Case(record.id, partial(self._pose, record), groups, unit=record.facts["task"])

    def _pose(self, record: Record) -> Posed:
        origin, (channel,) = record.facts["origin"], record.channels
        history, target = record.window(channel, 0, origin), replace(record.window(channel, origin), scale_from=0)
        fields = forecast_fields(record, [history], len(target.values), [], [])
        texts = [{"date": None, "text": text} for _, text in record.texts]
        variants = {
            "contextual_forecasting": fields | {"origin": readable_time(target.start), "texts": texts},
            "forecasting": fields | {"description": None},
        }
        queries = []
        for prompt, said in variants.items():
            forecast = Forecast(0, origin, [history], [target], said)
            example = blanked(forecast.example(prompt, Dice(record.id), kit_with(prompt, self.template)))
            queries.append(Continuation(example, (), [history.values], record.facts["season"], normal_intervals=False))
        return Posed(queries, [target.values, record.facts])

    def mark(self, posed: Posed, predictions: Sequence[Prediction]) -> Marks:
        query, (truth, facts) = posed.queries[0], posed.truth
        assert isinstance(query, Continuation)
        history = query.histories[0]
        divisor = seasonal_error(history, query.season)
        marks = {"weight": facts["weight"], "rows": 1, "asked": len(predictions)}
        if divisor:
            marks["scaled_rows"] = 1
        for variant, estimates in zip(_VARIANTS, predictions, strict=True):
            estimate = estimates[0] if isinstance(estimates, list) else stand_in(truth, history, query.season)
            (sums,) = error_sums(truth, [estimate], divisor)
            score = _CAP if estimates is None else min(rcrps(estimate.paths, truth, facts), _CAP)
            marks[f"rcrps{variant}"] = facts["weight"] * score
            marks[f"smape{variant}"] = sums.get("symmetric", 0) / len(truth)
            marks[f"mase{variant}"] = sums.get("scaled", 0) / len(truth)
            marks |= {} if variant else covered(truth, estimate)
        return marks | {"unparsable": sum(estimates is None for estimates in predictions)}


def rcrps(paths: Floats, truth: Floats, facts: Mapping[str, Any]) -> float:
    """CRPS with half of the weight on the region of interest, plus a penalty for paths that break a bound."""
    errors = crps(paths, truth)
    inside = np.isin(np.arange(len(truth)), facts["region_of_interest"])
    error = np.mean([errors[region].mean() for region in (inside, ~inside) if region.any()])
    broken = np.zeros(paths.shape[1])
    if facts["minimum"] is not None:
        broken += np.maximum(facts["minimum"] - paths, 0).mean(axis=0)
    if facts["maximum"] is not None:
        broken += np.maximum(paths - facts["maximum"], 0).mean(axis=0)
    if facts["maxima"]:
        broken += np.mean([np.maximum(paths[step] - most, 0) for step, most in facts["maxima"]], axis=0)
    return float(facts["scaling"] * (error + crps(_PENALTY * broken[None], np.zeros(1))[0]))
