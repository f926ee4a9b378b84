from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from tsllm.model import forecast
from tsllm.model.forecasters.features import Features
from tsllm.model.forecasters.regression import Regression
from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Channel

from forecasting_support import REGRESSIONS, Level, daily, error_of, known, shop

ALL = ["auto", *REGRESSIONS]


def ahead(records, horizon=14, origin=300, model=None, **options):
    return forecast(records, model or Level(), horizon, origins=[origin] * len(records), **options)


@pytest.mark.parametrize("horizon", [1, 14])
@pytest.mark.parametrize("mode", ALL)
def test_price_and_promotion_are_added_with_the_right_sign_and_move_every_quantile(mode, horizon):
    records = [shop(seed) for seed in range(8)]
    results, plain = ahead(records, horizon, mode=mode), ahead(records, horizon, mode="none")
    assert np.mean(list(map(error_of, results))) < 0.3 * np.mean(list(map(error_of, plain)))
    for result in results:
        assert result.mode in REGRESSIONS and result.values.shape == (horizon,)
        assert np.allclose(result.quantiles, result.values[:, None] + np.arange(-4, 5))


def test_regressing_first_without_a_penalty_recovers_exact_effects():
    (result,) = ahead([shop(noise=0)], mode="regress_first", ridge=0)
    assert error_of(result) < 1e-9 and result.ridge == 0


def test_forecasting_first_is_least_squares_on_observed_minus_fitted():
    record, model = shop(), Level()
    (result,), (plain,) = ahead([record], mode="forecast_first", ridge=0, model=model), ahead([record], mode="none")
    errors = plain.history.values - model.backcast(model.asked[:1])[0].fitted
    x, rows = np.column_stack([c.values for c in record.channels[1:]]), np.flatnonzero(~np.isnan(errors))
    slopes = np.linalg.lstsq(np.column_stack([np.ones(len(rows)), x[rows]]), errors[rows])[0][1:]
    assert np.allclose(result.values, plain.values + (x[300:314] - x[rows].mean(axis=0)) @ slopes)


def test_a_pooled_fit_equals_ridge_on_the_columns_written_out():
    random = np.random.default_rng(0)
    dynamic, static = list(random.normal(size=(4, 50, 2))), np.array([[-1.5], [-0.5], [0.5], [1.5]])
    targets = [y / y.std() for y in random.normal(size=(4, 50))]  # of equal noise, and so of equal weight
    effects = Regression(Features(dynamic, static), targets, [1] * 4, around_level=False).effects(3)
    blocks = [np.kron([1, *s], np.c_[np.ones(50), x - x.mean(axis=0)]) for s, x in zip(static, dynamic, strict=True)]
    x, y = np.vstack(blocks)[:, 1:], np.concatenate(targets)
    assert np.allclose(np.concatenate(effects), x @ np.linalg.solve(x.T @ x + 3 * np.eye(5), x.T @ (y - y.mean())))


def test_a_drifting_level_is_not_credited_to_a_covariate_that_drifts_with_it():
    steps = np.arange(320)
    promotion = np.random.default_rng(0).random(320) < steps / 320
    (result,) = ahead([daily(100 + steps / 2 + 5 * promotion, known("p", promotion))], mode="regress_first", ridge=0)
    assert np.ptp(result.values) == pytest.approx(5, abs=0.5)


@pytest.mark.parametrize("horizon", [1, 14])
def test_the_default_is_no_worse_than_none_where_covariates_are_noise_and_least_squares_is(horizon):
    random = np.random.default_rng(0)
    records = [
        daily(100 + random.normal(size=114), *(known(f"x{n}", random.normal(size=114)) for n in range(20)))
        for _ in range(60)
    ]
    plain, default, least_squares = (
        np.mean(list(map(error_of, ahead(records, horizon, 100, **options))))
        for options in [{"mode": "none"}, {}, {"mode": "regress_first", "ridge": 0}]
    )
    assert default < 1.02 * plain < least_squares


def test_the_default_gives_what_its_choice_gives_when_asked_for():
    (chosen,) = ahead([shop()])
    (asked,) = ahead([shop()], mode=chosen.mode, ridge=chosen.ridge)
    assert np.array_equal(chosen.quantiles, asked.quantiles)


@pytest.mark.parametrize("pool", [False, True])
@pytest.mark.parametrize("mode", ALL)
def test_values_after_the_origin_move_no_forecast(mode, pool):
    def results(changed):
        records = [shop(seed) for seed in range(3)]
        for record in records * changed:
            record.channels[0].values[300:] = -1e6
            record.channels[2].values[314:] = 1e6
        return np.array([one.quantiles for one in ahead(records, mode=mode, pool=pool, calendar="weekday")])

    assert np.array_equal(results(False), results(True))


def test_a_forecaster_is_never_shown_what_follows_an_origin():
    class Reading(Level):
        reads_covariates = True

    record, model = shop(), Reading()
    record.channels += [Channel("visits", np.arange(330), role="past_covariate"), Channel("other", np.ones(330))]
    record.texts = ((5, "early"), (300, "late"))
    ahead([record], model=model)
    assert any(problem.record.channels for problem in model.asked)
    for problem in model.asked:
        assert problem.origin <= 300 and problem.record.texts == ((5, "early"),)
        assert all(c.role == "future_covariate" or len(c.values) == problem.origin for c in problem.record.channels)


@pytest.mark.parametrize("mode", ALL)
def test_another_series_moves_a_forecast_only_when_pooled(mode):
    def first(others, **options):
        return ahead([shop(), *others], mode=mode, **options)[0].quantiles

    assert np.array_equal(first([]), first([shop(1), shop(2, lift=500)]))
    assert not np.allclose(first([shop(1)], pool=True), first([shop(1, lift=30)], pool=True))


@pytest.mark.parametrize("mode", ALL)
def test_a_series_that_goes_on_past_the_origin_is_not_pooled_with_it(mode):
    later = shop(1, lift=60, start=datetime(2024, 2, 1))
    assert np.array_equal(*(ahead([shop(), *others], mode=mode, pool=True)[0].values for others in ([], [later])))


@pytest.mark.parametrize("mode", ALL)
@pytest.mark.parametrize("kinds", [("soda", "salt"), (3.5, 1.0)])
def test_a_static_covariate_lends_a_new_item_the_effect_of_its_kind(kinds, mode):
    """It has a short history without a promotion, which lifts one kind by 40 and the other by nothing."""
    others = [shop(seed, lift=40 * (seed % 2 == 0), slope=0, kind=kinds[seed % 2]) for seed in range(8)]
    promotion = known("promotion", np.arange(54) >= 47)
    new = [
        daily(np.full(40, 100.0), promotion, known("price", np.full(54, 2)), start=datetime(2024, 9, 17), kind=kind)
        for kind in kinds
    ]
    soda, salt, *_ = forecast([*new, *others], Level(), 14, origins=[40, 40, *[300] * 8], mode=mode)
    assert np.ptp(soda.values) == pytest.approx(36, abs=5) and np.ptp(salt.values) < 5


def test_pooling_matches_covariates_that_each_item_has_under_its_own_name():
    records = [shop(seed) for seed in range(3)]
    named = [replace(r, channels=[r.channels[0], r.channels[2], replace(r.channels[1], name=r.id)]) for r in records]
    assert np.allclose(*([one.values for one in ahead(own, pool=True)] for own in (records, named)))
    with pytest.raises(UserError, match="need the same covariates"):
        ahead([records[0], replace(records[1], channels=records[1].channels[:2])], pool=True)


@pytest.mark.parametrize("mode", ALL)
def test_categories_have_their_own_effects_and_an_unseen_one_has_the_mean(mode):
    codes = np.r_[np.random.default_rng(0).integers(0, 3, 300), 0, 1, 2, 3]
    units = 100 + np.array([0, 30, 0, 0])[codes]
    (result,) = ahead([daily(units, known("display", codes, ["aisle", "door", "shelf", "new"]))], 4, mode=mode)
    assert result.values == pytest.approx([100, 130, 100, units[:300].mean()], abs=2.5)


@pytest.mark.parametrize("mode", ALL)
@pytest.mark.parametrize("ridge", [None, 0])
def test_a_covariate_that_is_constant_in_the_history_changes_nothing(mode, ridge):
    record, constant = shop(), known("tax", np.r_[np.full(300, 0.1), np.full(30, 9.0)])
    (alone,), (plain,) = (ahead([daily(record.channels[0].values, constant)], mode=m) for m in (mode, "none"))
    assert alone.mode == "none" and np.array_equal(alone.quantiles, plain.quantiles)
    beside = replace(record, channels=[*record.channels, constant])
    assert np.allclose(*(ahead([one], mode=mode, ridge=ridge)[0].values for one in (record, beside)))


@pytest.mark.parametrize("categories", [(), ["fair"]])
def test_empty_cells_mean_no_event_where_only_events_are_marked(categories):
    events = np.arange(314) % 11 == 0
    marks = known("event", np.where(events, 0 if categories else 1, np.nan), categories)
    assert error_of(ahead([daily(100 + 50.0 * events, marks)])[0]) < 0.1


@pytest.mark.parametrize("future", [[], [2.0] * 13, [np.nan] * 14, [2.0] * 5 + [np.nan] * 9])
@pytest.mark.parametrize("blank_at_first", [0, 250])
def test_a_covariate_without_future_values_is_named(future, blank_at_first):
    units, promotion, price = shop().channels
    price = known("price", np.r_[[np.nan] * blank_at_first, price.values[blank_at_first:300], future])
    with pytest.raises(UserError, match="shop/a: the covariate 'price' does not reach 14 steps ahead"):
        ahead([daily(units.values, promotion, price)])
    assert ahead([daily(units.values, promotion, price)], mode="none")


@pytest.mark.parametrize("mode", ALL)
def test_days_without_a_row_are_no_obstacle(mode):
    record = shop()
    for channel in record.channels:
        channel.values[[0, 1, 150, 299, 305]] = np.nan
    (result,) = ahead([record], mode=mode)
    assert np.isfinite(result.quantiles).all()
    assert np.nanmean(np.abs(result.values - record.channels[0].values[300:314])) < 3


@pytest.mark.parametrize("pool", [False, True])
@pytest.mark.parametrize("mode", ALL)
@pytest.mark.parametrize("units", [[5], [5, 7, 6], [0] * 60, [3] * 60, [1e12 + n % 3 for n in range(60)]])
@pytest.mark.filterwarnings("error")
def test_short_flat_and_huge_histories_give_forecasts_near_their_values(units, mode, pool):
    record = daily(np.array(units), known("promotion", np.arange(70) % 4 == 0))
    for result in forecast([record] * 2, Level(), 3, mode=mode, pool=pool, calendar="weekday"):
        assert (np.abs(result.values - np.mean(units)) < 2.5).all()


def test_calendar_features_follow_the_dates_and_need_them():
    units = 100 + 30.0 * (np.arange(314) % 7 == 5)
    assert error_of(ahead([daily(units)], calendar=["weekday", "quarter"])[0]) < 0.1
    with pytest.raises(UserError, match="need dates at a regular step"):
        ahead([daily(units, start=None)], calendar="weekday")


def test_a_series_that_was_never_negative_stays_so_unless_allowed():
    price = np.r_[np.random.default_rng(0).uniform(1, 2, 300), 9]
    record = daily(np.r_[20 - 10 * price[:300], np.nan], known("price", price))
    assert (ahead([record], 1)[0].quantiles == 0).all()
    assert ahead([record], 1, allow_negative=True)[0].values == pytest.approx(-70, abs=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "regres_first"}, "Did you mean 'regress_first'"),
        ({"mode": "prompt"}, "level reads no prompt"),
        ({"calendar": ["weekdays"]}, "Did you mean 'weekday'"),
        ({"ridge": -1}, "ridge: should be greater than or equal to 0"),
        ({"horizon": 0}, "horizon: should be greater"),
        ({"origin": -3}, "origin"),
        ({"model": "timesfn"}, "Did you mean 'timesfm'"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(UserError, match=message):
        ahead([shop()], **options)
