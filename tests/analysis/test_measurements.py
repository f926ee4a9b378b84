"""How often each condition is true, false or unclear on series whose truth is known."""

import numpy as np
import pytest

from tsllm import sources
from tsllm.analysis import Scope
from tsllm.schemas.example import Series

N, DRAWS = 240, 60
T = np.arange(N)


def wave(period, amplitude=1.0):
    return amplitude * np.sin(2 * np.pi * T / period + 1)


def evaluate(expression, *columns, freq=None):
    start = "2021-03-01T00:00:00" if freq else None
    return Scope([Series("s", np.asarray(one, dtype=float), start, freq) for one in columns]).evaluate(expression)


def noises(kind="white"):
    white = np.random.default_rng(0).normal(size=(DRAWS, N))
    walks = white.cumsum(axis=1)
    return {"white": white, "walk": walks, "both": 0.3 * walks + white[::-1]}[kind]


@pytest.mark.parametrize(
    ("condition", "signal"),
    [
        ('not cycle(x) and trend(x, "flat")', 0 * T),
        ("not spike(x) and not shift(x)", 0 * T),
        ('spread(x, "flat")', 0 * T),
        ("cycle(x, 12) and not cycle(x, 17)", wave(12)),
        ("near(period(x), 17.3, 0.1) and near(amplitude(x), 5, 0.4)", wave(17.3, 5)),
        ("period(x) == 20", 10.0 * (T % 20 == 3)),
        ("period(x) == 16 and not shift(x)", T % 16),
        ("cycle(x, 7) and cycle(x, 45)", wave(7, 2) + wave(45, 3)),
        ('trend(x, "up") and not trend(x, "flat")', 2 * T / N),
        ('trend(x, "down") and cycle(x, 24)', wave(24, 3) - 4 * T / N),
        ('curve(x, "faster")', 2 * np.exp(3 * T / N)),
        ('turn(x, "valley", 100)', abs(T - 100) / 15),
        ('shift(x, 90, "up") and near(shift_size(x), 3, 0.8)', 3.0 * (T >= 90)),
        ('shift(x, 150, "down")', wave(12, 3) + T / 100 - 3.0 * (T >= 150)),
        ("shift_count(x) == 2", 4.0 * ((T >= 70) & (T < 160))),
        ('spike(x, "down") and spike_at(x) == 77', -7.0 * (T == 77)),
        ("spike_count(x) == 2", wave(24, 4) + 10.0 * np.isin(T, (50, 180))),
    ],
)
def test_what_was_put_into_noise_is_found(condition, signal):
    verdicts = [evaluate(condition, signal + noise) for noise in noises()]
    assert verdicts.count(True) >= 0.85 * DRAWS and verdicts.count(False) <= 0.07 * DRAWS


@pytest.mark.parametrize("kind", ["white", "walk", "both"])
@pytest.mark.parametrize("condition", ["cycle(x)", "spike(x)", "shift(x)", 'spread(x, "up")'])
def test_noise_of_any_colour_is_seldom_taken_for_a_pattern(kind, condition):
    assert [evaluate(condition, noise, freq="h") for noise in noises(kind)].count(True) <= 0.07 * DRAWS


def test_doubtful_cases_are_unclear_and_a_shift_is_no_trend():
    assert [evaluate('trend(x, "up")', 0.6 * T / N + noise) for noise in noises()].count(None) >= 0.3 * DRAWS
    assert [evaluate('trend(x, "up")', 3.0 * (T >= 120) + noise) for noise in noises()].count(True) <= 1


def test_a_change_of_spread_is_placed():
    condition = 'spread(x, "up") and near(spread_change_at(x), 140, 12)'
    assert [evaluate(condition, noise * (1 + 2 * (T >= 140))) for noise in noises()].count(True) >= 0.85 * DRAWS


@pytest.mark.parametrize(("daily", "expected"), [(0.0, 12), (0.7, 24), (3.0, 24)])
def test_twelve_or_twenty_four_follows_the_evidence(daily, expected):
    periods = [evaluate("period(x)", wave(12, 2) + wave(24, daily) + 0.5 * noise, freq="h") for noise in noises()]
    assert periods.count(expected) >= 0.9 * DRAWS


def test_a_lead_is_found_in_either_order_and_unrelated_walks_have_none():
    walks, white = noises("walk"), noises()[::-1]
    for walk, noise, other in zip(walks[:20], white, walks[20:], strict=False):
        leader, follower = walk[5:], walk[:-5] + 0.5 * noise[5:]
        assert evaluate("leads(x1, x2) and not leads(x2, x1) and lag(x2, x1) == -5", leader, follower)
        assert not evaluate("leads(x1, x2)", walk, other)


def test_shapes_depend_on_neither_unit_nor_a_few_gaps():
    values = wave(24, 3) + 4.0 * (T >= 150) + noises()[0]
    holed = np.where(np.isin(T, (10, 11, 60, 200)), np.nan, values)
    for variant in (values * 1e-200, values * 1e200, values + 1e9, holed):
        assert evaluate('cycle(x, 24) and shift(x, 150, "up")', variant)


def test_the_daily_cycles_of_etth1_are_never_denied(samples):
    (record,) = sources.read("table", path=str(samples / "ett/ETT-small/ETTh1.csv"))
    found = []
    for channel in record.channels:
        assert Scope([record.window(channel)]).evaluate("cycle(x, 24)"), channel.name
        for start in range(0, 17_000, 700):
            window = record.window(channel, start, start + 336)
            # The oracle: an analysis of variance of the hourly changes by time of day.
            changes = np.diff(window.values[:313]).reshape(13, 24)
            if 13 * changes.mean(axis=0).var(ddof=1) > 3 * changes.var(axis=0, ddof=1).mean():
                found.append(Scope([window]).evaluate("cycle(x)"))
    assert len(found) > 100 and False not in found and found.count(True) >= 0.9 * len(found)


def test_in_a_short_window_the_lag_that_correlates_more_decides():
    values = (wave(12, 2) + wave(24, 1.2))[:56]
    periods = [evaluate("period(x)", values + 0.4 * noise[:56], freq="h") for noise in noises()]
    assert periods.count(24) >= 0.9 * DRAWS
