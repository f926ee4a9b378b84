import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tsllm.evaluation.predictors import Predictor, load_predictor
from tsllm.evaluation.queries import Continuation
from tsllm.model import forecast
from tsllm.model.forecasters import Estimate, Problem, load_forecaster
from tsllm.model.forecasters.base import season_of
from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel

from forecasting_support import REGRESSIONS, Level, error_of, shop

NAMES = ["seasonal_naive", "auto_ets", "auto_arima", pytest.param("timesfm", marks=pytest.mark.slow)]


@pytest.fixture(scope="module", params=NAMES)
def model(request):
    if request.param.startswith("auto_"):
        pytest.importorskip("statsforecast")
    model = load_forecaster(request.param)
    model.workers = 1  # or the fits of earlier tests would start a pool, which has a test of its own
    return model


def cycle(steps, season=4, level=50.0):
    return level + 10 * np.sin(np.arange(steps) * 2 * np.pi / season) + np.random.default_rng(0).normal(0, 0.3, steps)


@pytest.mark.parametrize(("steps", "season", "level"), [(160, 4, 50), (240, 48, 1e9)])
def test_a_cycle_goes_on_across_gaps_and_at_any_level(model, steps, season, level):
    values = cycle(steps + 12, season, level)
    values[[0, 1, 40]] = np.nan
    (estimate,) = model.predict([Problem(Channel("x", values[:steps]), 12, season)])
    assert np.abs(estimate.values - values[steps:]).mean() < 1.5
    assert np.array_equal(estimate.values, estimate.quantiles[:, 4])
    assert (np.diff(estimate.quantiles) >= 0).all() and (np.ptp(estimate.quantiles, axis=1) > 0.1).all()


@pytest.mark.parametrize("values", [[4.0], [4, 5, 4], [4.0] * 40])
def test_a_short_or_flat_history_is_forecast_and_backcast(model, values):
    ((estimate, fitted),) = model.backcast([Problem(Channel("x", values), 1, 7)])
    assert estimate.values == pytest.approx([4], abs=1) and len(fitted) == len(values)


def test_a_backcast_holds_forecasts_from_earlier_origins_and_no_further_ahead_than_the_horizon(model):
    problem = Problem(Channel("x", cycle(170) + np.arange(170) / 2), 5, 4, context=150)
    ((estimate, fitted),) = model.backcast([problem])
    assert np.allclose(estimate.quantiles, model.predict([problem])[0].quantiles)
    assert len(fitted) == 150 and np.isfinite(fitted).sum() >= 70 and np.isnan(fitted[:8]).all()
    tolerance = 0.5 if model.name.startswith("auto_") else 1e-3  # these are not fitted again
    for back in (5, 10):
        assert fitted[-back:][:5] == pytest.approx(model.predict([problem.earlier(back, 5)])[0].values, abs=tolerance)


@pytest.mark.parametrize("mode", ["auto", *REGRESSIONS])
def test_covariates_help_and_neither_the_future_nor_another_series_matters(model, mode):
    record, changed = shop(steps=110), shop(steps=110)
    changed.channels[0].values[96:] = 1e6
    (plain,), (result,) = (forecast([record], model, 8, origins=[96], mode=m, season=1) for m in ("none", mode))
    again, _ = forecast([changed, shop(1, lift=900)], model, 8, origins=[96, 96], mode=mode, season=1)
    assert np.allclose(result.quantiles, again.quantiles, rtol=1e-5)
    if model.name != "seasonal_naive" or mode != "forecast_first":  # which keeps the last step's effects
        assert error_of(result) < 0.5 * error_of(plain)


@pytest.mark.slow
def test_statistical_models_give_the_same_forecasts_on_worker_processes(monkeypatch):
    pytest.importorskip("statsforecast")
    records, model = [shop(seed, steps=60) for seed in range(3)], load_forecaster("auto_ets")
    alone = forecast(records, model, 4, origins=[50] * 3, mode="forecast_first")
    monkeypatch.setattr("tsllm.model.forecasters.statistical._SECONDS_ALONE", -1)
    model.workers = 2
    spread = forecast(records, model, 4, origins=[50] * 3, mode="forecast_first")
    assert spread.to_polars().equals(alone.to_polars())
    model._executor.shutdown()


def test_ridge_continues_a_cycle_and_repeats_the_last_of_too_few_values():
    values = cycle(212, 7) + np.arange(212) / 10
    (result,) = forecast(values[:200], "ridge", 12, season=7)
    assert np.abs(result.values - values[200:]).mean() < 1 and result.quantiles is None
    assert forecast([3.0, 5.0], "ridge", 3)[0].values.tolist() == [5, 5, 5]


class Mean(Predictor):
    takes = (Continuation,)

    def predict(self, queries):
        return [[Estimate(np.full(query.wanted[0], query.histories[0].mean()))] for query in queries]


def test_one_registry_serves_forecasts_and_benchmarks(monkeypatch):
    monkeypatch.setitem(sys.modules, "own_models", SimpleNamespace(Mean=Mean, Level=Level))
    for name in ("own_models:Mean", "own_models:Level"):
        assert forecast([2.0, 4.0], name, 1)[0].values == [3]
        assert load_predictor(name, None).takes == (Continuation,)
    for name, message in [("majority", "makes no forecasts"), ("openai:gpt", "only `tsllm eval`")]:
        with pytest.raises(UserError, match=message):
            load_forecaster(name)
    for load in (load_forecaster, lambda name: load_predictor(name, None)):
        with pytest.raises(UserError, match="Did you mean 'ridge'"):
            load("rigde")


def test_a_checkpoint_reads_covariates_in_its_prompt_or_through_a_regression(trained):
    from tsllm.model import TsLLM

    model, record = load_forecaster(trained), shop(steps=110)
    results = {m: forecast([record], model, 8, origins=[96], mode=m)[0] for m in ("none", "prompt", "auto")}
    bare = replace(record, channels=record.channels[:1])
    prompted, plain = TsLLM.from_pretrained(trained).forecast([record, bare], 8, origins=[96, 96])
    assert np.allclose(results["prompt"].quantiles, prompted.quantiles, atol=1e-3)
    assert np.allclose(results["none"].quantiles, plain.quantiles, atol=1e-3)
    assert results["auto"].mode in REGRESSIONS and error_of(results["auto"]) < 0.5 * error_of(results["none"])


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("timesfm", "timesfm", "timesfm"), ("auto_ets", "statsforecast", "stats")]
)
def test_a_missing_extra_is_named(name, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=rf"pip install 'tsllm\[{extra}\]'"):
        load_forecaster(name)


@pytest.mark.slow
def test_other_weights_than_timesfms_are_refused(tmp_path):
    (tmp_path / "model.safetensors").write_text("something else")
    with pytest.raises(UserError, match="does not hold the weights of TimesFM"):
        load_forecaster(f"timesfm:{tmp_path}")


def test_the_season_follows_the_calendar():
    steps = ["15min", "h", "5h", "D", "B", "W", "M", "Y"]
    assert [season_of(Frequency.parse(step)) for step in steps] == [96, 24, 1, 7, 5, 52, 12, 1]
