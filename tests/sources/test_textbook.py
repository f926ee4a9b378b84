"""Textbook series have the properties that their facts state, by measures that share no code with the generators."""

import numpy as np
import pytest
from scipy import stats

from tsllm import sources
from tsllm.sources.textbook.sketch import Sketch
from tsllm.sources.textbook.source import PROPERTIES


def grade(figure, low, high, names):
    return names[int(figure > low) + int(figure > high)]


def lag_one(x):
    return np.corrcoef(x[1:], x[:-1])[0, 1]


def detrended(x, degree=3):
    return x - np.polynomial.Polynomial.fit(np.arange(len(x)), x, degree)(np.arange(len(x)))


def growth(x, measure):
    return np.log(measure(x[-len(x) // 4 :]) / measure(x[: len(x) // 4]))


def frequency(x):
    return np.abs(np.fft.rfft(detrended(x, 1), 8 * len(x))).argmax() / 8


def place(step, x):
    return ("start", "middle", "end")[3 * step // len(x)]


def larger(figures, ratio):
    return grade(np.log(figures[0] / figures[1]), -np.log(ratio), np.log(ratio), ("second", "none", "first"))


def delay(pair):
    first, second = np.diff(pair)
    return np.correlate(first, second, "full").argmax() - len(first) + 1


SIGNS = ("down", "none", "up")
MEASURES = {
    "direction": lambda x: grade(np.corrcoef(np.arange(len(x)), x)[0, 1], -0.4, 0.4, SIGNS),
    "level_shift": lambda x: grade(np.corrcoef(np.arange(len(x)), x)[0, 1], -0.35, 0.35, SIGNS),
    "peak_place": lambda x: place(np.convolve(x, np.ones(15), "same").argmax(), x),
    "trough_place": lambda x: place(np.convolve(x, np.ones(15), "same").argmin(), x),
    "variance": lambda x: grade(growth(np.diff(x), np.std), -0.4, 0.4, SIGNS),
    "amplitude": lambda x: grade(growth(detrended(x), np.std), -0.3, 0.3, SIGNS),
    "period": lambda x: grade(-growth(x, frequency), -0.3, 0.3, SIGNS),
    "cycle_count": lambda x: str(round(frequency(x))),
    "autocorrelation": lambda x: grade(lag_one(x), -0.3, 0.3, SIGNS),
    "process": lambda x: grade(lag_one(x), 0.25, 0.92, ("white", "red", "walk")),
    "outlier": lambda x: grade(stats.skew(np.diff(x, 2)), -0.5, 0.5, SIGNS[::-1]),
    "gaps": lambda x: "some" if np.isnan(x).any() else "none",
    "correlation": lambda pair: grade(np.corrcoef(pair)[0, 1], -0.4, 0.4, SIGNS),
    "likeness": lambda pair: "some" if np.corrcoef(pair)[0, 1] > 0.5 else "none",
    "more_variance": lambda pair: larger(pair.std(axis=1), 1.35),
    "more_amplitude": lambda pair: larger(pair.std(axis=1), 1.3),
    "more_level": lambda pair: grade(pair[0].mean() - pair[1].mean(), -0.7, 0.7, ("second", "none", "first")),
    "more_frequency": lambda pair: larger([frequency(x) for x in pair], 1.3),
    "more_memory": lambda pair: "first" if lag_one(pair[0]) > lag_one(pair[1]) else "second",
    "lead": lambda pair: grade(delay(pair), -0.5, 0.5, ("first", "none", "second")),
}


@pytest.mark.parametrize("name", MEASURES)
def test_a_plain_measure_finds_the_stated_value(name):
    rng, (make, values, _, _) = np.random.default_rng(0), PROPERTIES[name]
    agrees = [MEASURES[name](make(Sketch(rng, 400), value)) == value for value in values for _ in range(25)]
    assert np.mean(agrees) >= 0.9


@pytest.mark.parametrize("name", PROPERTIES)
def test_the_shortest_series_of_every_value_is_finite_and_varies(name):
    rng, (make, values, least, _) = np.random.default_rng(1), PROPERTIES[name]
    for value in values * 3:
        series = np.atleast_2d(make(Sketch(rng, least), value))
        assert series.shape[1] == least and (np.nanstd(series, axis=1) > 0).all()
        assert name == "gaps" or np.isfinite(series).all()


def test_a_series_depends_on_the_seed_and_not_on_the_count():
    few, many, other = (
        list(sources.read("textbook", **o)) for o in ({"count": 3}, {"count": 9}, {"count": 3, "seed": 1})
    )
    assert np.array_equal(few[2].channels[0].values, many[2].channels[0].values)
    assert not np.array_equal(few[2].channels[0].values, other[2].channels[0].values)
