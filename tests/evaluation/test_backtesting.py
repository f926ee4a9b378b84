import csv
import io

import numpy as np
import pytest

from tsllm import sources
from tsllm.evaluation import backtest, evaluate, plot_backtest
from tsllm.model import forecast
from tsllm.schemas.errors import UserError

from forecasting_support import Level, daily, known, shop
from scoring_support import write_gift


def test_the_metrics_equal_those_worked_out_by_hand():
    """The last value is 1 and 2 below the truth, and each value is 7 above that of a week before."""
    result = backtest([daily(np.arange(40.0))], "naive", 2, windows=3, step=5)
    (score,) = result.scores
    assert [len(one.history.values) for one in score.forecasts] == [28, 33, 38]
    expected = {"mae": 1.5, "rmse": 2.5**0.5, "mase": 1.5 / 7, "coverage": 0.5}
    assert {name: score.metrics[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("pool", [False, True])
def test_each_window_is_what_forecast_gives_from_a_table_that_ends_there(pool):
    records = [shop(seed) for seed in range(3)]
    plain, auto = backtest(records, Level(), 10, windows=2, pool=pool).scores
    for record in records:
        record.channels[0].values[310:] = np.nan
    assert np.array_equal(
        [one.quantiles for one in auto.forecasts[::2]],
        [one.quantiles for one in forecast(records, Level(), 10, pool=pool)],
    )
    assert (plain.mode, auto.mode) == ("none", "auto")
    assert auto.change == pytest.approx(auto.metrics["mae"] / plain.metrics["mae"] - 1)
    assert auto.change_interval[0] < auto.change < auto.change_interval[1] < -0.5


def test_overlapping_windows_of_a_few_series_give_no_interval():
    apart, overlapping = (backtest([shop()], Level(), 10, step=step).scores[1] for step in (10, 1))
    assert apart.change_interval and overlapping.change and not overlapping.change_interval


def test_modes_share_the_forecasts_that_they_have_in_common():
    alone, together = Level(), Level()
    backtest([shop()], alone, 10, modes=["auto"])
    backtest([shop()], together, 10, modes=["none", "auto", "forecast_first"])
    assert len(together.asked) == len(alone.asked)


def test_windows_without_a_history_or_a_truth_are_counted():
    gap = np.r_[np.ones(10), np.full(5, np.nan), np.ones(5)]
    records = [daily(gap), daily(np.arange(8.0), name="short"), daily(np.full(9, np.nan), name="empty")]
    result = backtest(records, ["naive", "seasonal_naive"], 5, windows=3)
    assert (result.series, result.to_json()["windows"], result.skipped) == (2, 3, 6)
    with pytest.raises(UserError, match="Shorten the horizon"):
        backtest(records, "naive", 20)


@pytest.mark.parametrize("horizon", [1, 5])
def test_the_forecasts_are_written_beside_the_truth_and_plotted(horizon, tmp_path):
    result, text = backtest([shop(steps=60)], [Level(), "naive"], horizon, windows=2), io.StringIO()
    result.write_csv(text)
    rows = [row for row in csv.DictReader(io.StringIO(text.getvalue())) if row["model"] + row["mode"] == "levelauto"]
    error = np.mean([abs(float(row["observed"]) - float(row["forecast"])) for row in rows])
    assert error == pytest.approx(result.scores[1].metrics["mae"], abs=1e-2)
    assert [row["origin"] for row in rows[::horizon]] == [row["time"] for row in rows[::horizon]]
    plot_backtest(result, tmp_path / "plot.svg")
    assert "level, auto" in (tmp_path / "plot.svg").read_text("utf-8")


def test_a_forecaster_of_ones_own_is_scored_on_its_context(tmp_path):
    write_gift(
        tmp_path / "m4_hourly", [np.r_[np.arange(190.0), np.full(58, 7)], np.r_[np.full(200, np.nan), [0] * 48]]
    )
    whole, recent = (evaluate("gift_eval", tmp_path, "forecasting_support:Level", context=n) for n in (1024, 10))
    assert whole.metrics["mae"] > 50 and recent.metrics.get("mae", 0) == 0


def test_a_series_without_a_scale_is_counted_out_of_mase():
    flat, jitter = np.r_[np.full(14, 4.0), 90, 90], np.r_[np.resize([0.3, 0.1 + 0.2], 14), 90, 90]
    live = daily(np.arange(16.0), name="live")
    for values in (flat, jitter):
        result = backtest([daily(values), live], "naive", 2, windows=1).to_json()
        assert result["notes"][0].startswith("1 of 2 series is left out of mase")
        (score,) = result["scores"]
        assert (score["counts"]["mae"], score["counts"]["mase"], score["metrics"]["mase"]) == (2, 1, 1.5 / 7)


@pytest.mark.parametrize("run", [forecast, backtest])
def test_values_past_the_limit_are_refused_by_name_and_those_at_it_are_used(run):
    record = shop(steps=60)
    record.channels[0].values[50:] = np.nan
    for channel in record.channels:
        channel.values *= 1e100 / np.nanmax(channel.values)
    with np.errstate(over="raise", invalid="raise"):
        assert run([record], "seasonal_naive", 5)
    for huge in (daily(np.resize([1.7e308, -1.7e308], 30)), daily(np.ones(30), known("price", np.full(35, 1e101)))):
        with pytest.raises(UserError, match=r"shop/a: '(units|price)' has a value of size .* limit is 1e\+100"):
            run([huge], "seasonal_naive", 5)


def test_a_series_without_any_value_is_skipped_and_named(caplog):
    records = [daily(np.arange(9.0)), daily(np.full(9, np.nan), name="empty")]
    assert [one.record.id for one in forecast(records, "naive", 1)] == ["shop/a"]
    assert "Skipped 1 series without any value: 'units' of empty" in caplog.text
    with pytest.raises(UserError, match="no value to forecast from"):
        forecast(records[1:], "naive", 1)


def test_what_a_users_model_was_trained_on_is_not_known(tmp_path):
    write_gift(tmp_path / "m4_yearly", [np.arange(40.0)], "A")
    assert evaluate("gift_eval", tmp_path, "forecasting_support:Level").overlap.found is None
    assert evaluate("gift_eval", tmp_path, "naive").overlap.found is False


def test_a_statistical_model_is_scored_and_has_no_corpus(tmp_path):
    pytest.importorskip("statsforecast")
    write_gift(tmp_path / "m4_yearly", [np.arange(40) + np.random.default_rng(0).normal(0, 0.1, 40)], "A")
    result = evaluate("gift_eval", tmp_path, "auto_ets")
    assert result.metrics["relative_mase"] < 0.2 and result.overlap.found is False


@pytest.mark.slow
def test_timesfm_reproduces_its_published_mase_on_m4_hourly(samples):
    result = evaluate("gift_eval", samples / "gift_eval_repackaged", "timesfm", include="m4_hourly")
    assert result.metrics["mase"] == pytest.approx(0.7336, rel=1e-3) and result.overlap.found is None


@pytest.mark.slow
def test_the_default_clearly_helps_timesfm_on_orange_juice(samples):
    columns = {"values": "logmove", "covariates": ["price*", "deal", "feat"]}
    records = sources.read("table", samples / "retail/orange_juice_repackaged/yx.csv", **columns)
    assert backtest(records, "timesfm", 8, windows=1).scores[1].change < -0.15


@pytest.mark.slow
def test_the_default_does_not_hurt_timesfm_on_pasta(samples):
    records = list(sources.read("table", samples / "retail/pasta", covariates="PROMO_*"))[::4]
    assert backtest(records, "timesfm", 28, windows=1, calendar="weekday").scores[1].change < 0.02
