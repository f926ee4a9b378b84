"""A test file that repeats the end of the training file in other units."""

import numpy as np
import pytest

from tsllm.sources.table.copies import first_copy, opening_of

from readers_support import day, lines, read, write

STEPS = np.arange(1000)
NOISE = np.random.default_rng(0).normal(size=(3, 1000))
CELSIUS = 10 + 8 * np.sin(STEPS / 58) + NOISE[0]


def training_steps(tmp_path, train, test, start, dated=True):
    for name, column, values, first in (("train", "temp_c", train, 0), ("test", "temp_f", test, start)):
        rows = [[day(first + i)] * dated + [f"{value:.1f}"] for i, value in enumerate(values)]
        write(tmp_path / f"{name}.csv", lines(["date"] * dated + [column], *rows))
    lengths = {record.split: record.length for record in read("table", tmp_path)}
    assert lengths["test"] == len(test)
    return lengths["train"]


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("start", [800, 970])
def test_training_ends_where_a_converted_and_rounded_copy_begins(start, dated, tmp_path):
    test = np.append(CELSIUS[start:], 10 + NOISE[1, :50]) * 1.8 + 32
    assert training_steps(tmp_path, CELSIUS, test, start, dated) == start


@pytest.mark.parametrize("noise", [0, 0.5])
def test_another_series_with_the_same_season_ends_nothing(noise, tmp_path):
    week = 100 + 30 * NOISE[2, STEPS % 7]
    assert training_steps(tmp_path, week + noise * NOISE[0], (week + noise * NOISE[1])[500:], 500) == 1000


def test_a_spike_or_a_straight_line_is_no_copy():
    assert first_copy(99.0 * (STEPS == 500) + NOISE[0], [opening_of(99.0 * (STEPS == 9) + NOISE[1])]) is None
    assert opening_of(1.0 * (STEPS == 9)) is opening_of(np.zeros(99)) is opening_of(STEPS / 7) is None
    assert first_copy(STEPS / 3, [opening_of(CELSIUS)]) is None


def test_a_copy_is_found_among_gaps_and_far_into_a_series():
    values = np.random.default_rng(1).normal(size=40_000).cumsum()
    opening = opening_of(np.where(np.arange(60) % 20 == 5, np.nan, values[33_000:33_060] * 1e300))
    values[33_010] = np.nan
    assert first_copy(values, [opening_of(CELSIUS), opening]) == 33_000
