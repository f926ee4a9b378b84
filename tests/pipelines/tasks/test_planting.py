import numpy as np
import pytest

from tsllm.pipelines.tasks.planting import Support, plant_echo, plant_shift, plant_spike, plant_trend, support_of

SALES = np.array([3.0, 0, 7, np.nan, 4, 9])


@pytest.mark.parametrize(
    ("values", "unit", "support"),
    [
        (SALES, None, Support(0, np.inf, True)),
        (-SALES / 2, None, Support(-np.inf, 0, False)),
        (SALES - 1, "%", Support(-np.inf, np.inf, True)),
        (SALES / 2, "%", Support(0, 100, False)),
        (SALES * 50, "%", Support(0, np.inf, True)),
        (SALES * np.nan, None, Support()),
    ],
)
def test_the_support_follows_from_the_values_and_the_unit(values, unit, support):
    assert support_of(values, unit) == support


def test_a_change_has_its_full_size_or_is_refused():
    np.testing.assert_array_equal(plant_spike(SALES, 2, -6.8), [3, 0, 0, np.nan, 4, 9])
    np.testing.assert_array_equal(plant_shift(SALES, 2, -4), [3, 0, 3, np.nan, 0, 5])
    np.testing.assert_array_equal(plant_shift(SALES, 1, 2, stop=3), [3, 2, 9, np.nan, 4, 9])
    assert plant_spike(SALES, 2, -8) is None
    assert plant_shift(SALES, 1, -1) is None
    assert plant_spike(SALES * 1e307, 5, 1e308) is None


def test_a_falling_trend_in_counts_starts_higher():
    np.testing.assert_array_equal(plant_trend(SALES, -10), [13, 8, 13, np.nan, 6, 9])
    np.testing.assert_array_equal(plant_trend(SALES, 6, start=2), [3, 0, 7, np.nan, 8, 15])
    assert plant_trend(SALES, -30, start=2) is None


def test_an_echo_repeats_its_leader_later_and_keeps_counts_whole():
    leader = np.array([0.0, -4, 0, 2.2, 0, 0])
    np.testing.assert_array_equal(plant_echo(np.zeros(6), leader, 2, 1), [4, 4, 4, 0, 4, 6])
