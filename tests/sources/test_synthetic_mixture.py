"""The forecasting mixture, the settings of generated series, and generated systems."""

from collections import Counter, defaultdict

import numpy as np
import pytest

from tsllm.sources.synthetic import processes
from tsllm.sources.synthetic.domains import DOMAINS
from tsllm.sources.synthetic.mixture import GENERATORS
from tsllm.sources.synthetic.settings import bounds_of
from tsllm.sources.synthetic.source import Synthetic


def generated(count, **options):
    return list(Synthetic(count=count, **options).records())


@pytest.fixture(scope="module")
def mixture():
    return generated(2000)


def test_the_mixture_has_equal_shares_of_its_generators_at_all_lengths(mixture):
    shares, lengths = Counter(record.facts["generator"] for record in mixture), [r.length for r in mixture]
    assert shares == pytest.approx(dict.fromkeys(GENERATORS, 400), abs=65)
    assert min(lengths) == 8 and 4000 < max(lengths) <= 4096
    assert sum(len(record.channels) == 2 for record in mixture) == pytest.approx(300, abs=55)
    assert all(channel.complete for record in mixture for channel in record.channels)


def test_values_frequencies_and_dates_suit_the_metric(mixture):
    domains = {domain.name: domain for domain in DOMAINS}
    records = mixture + generated(600, subjects=["spike", "shift", "two_spreads", "system"], length=(64, 256))
    for record in records:
        domain = domains[record.facts["domain"]]
        assert record.description == domain.description
        assert "1935" < record.time_at(0) < record.time_at(record.length - 1) < "2026"
        assert len({channel.name for channel in record.channels}) == len(record.channels)
        for channel in record.channels:
            metric = next(one for one in domain.metrics if channel.name.removesuffix(" to date").endswith(one.name))
            low, high = bounds_of(metric)
            assert channel.unit == metric.unit and low <= channel.values.min() <= channel.values.max() <= high
            assert metric.kind != "count" or np.array_equal(channel.values, channel.values.round())
    peaks = np.array([np.abs(record.channels[0].values).max() for record in mixture])
    assert np.mean((peaks > 1e6) | (peaks < 0.01)) < 0.04
    assert {record.facts["domain"] for record in mixture} == set(domains)


def test_calendar_series_are_busier_by_day_and_on_weekdays():
    hourly = [r for r in generated(1500, subjects="calendar", length=336) if r.freq.words == "hour"]
    weekly = {domain.name for domain in DOMAINS if domain.weekly}
    by_day, on_weekdays = [], []
    for record in (record for record in hourly if record.facts["domain"] in weekly):
        hours, values = record.start.weekday() * 24 + np.arange(336), record.channels[0].values
        by_day.append(values[abs(hours % 24 - 14) < 4].mean() > values[hours % 24 < 6].mean())
        on_weekdays.append(values[hours % 168 < 120].mean() > values[hours % 168 >= 120].mean())
    assert len(by_day) > 100 and np.mean(by_day) > 0.8 and np.mean(on_weekdays) > 0.6


@pytest.mark.parametrize("lag", [1, 12])
def test_the_doubling_recursion_is_the_plain_one(lag):
    noise, weights = np.random.default_rng(0).normal(size=(2, 300)), np.array([[0.99], [-0.6]])
    expected = noise.copy()
    for step in range(lag, 300):
        expected[:, step] += weights[:, 0] * expected[:, step - lag]
    np.testing.assert_allclose(processes.decayed(noise, weights, lag), expected, atol=1e-3)


def test_the_spread_of_a_series_does_not_tell_whether_it_has_a_trend():
    spreads = defaultdict(list)
    for record in generated(3000, subjects="trend_or_not", length=64):
        values = record.channels[0].values
        spreads["trend" in record.facts].append(values.std() / abs(values.mean()))
    assert np.median(spreads[True]) == pytest.approx(np.median(spreads[False]), rel=0.1)


def systems(subject):
    for record in generated(120, subjects=subject, length=(128, 400)):
        assert 3 <= len(record.channels) <= 30
        yield record.facts, {channel.name: channel.values for channel in record.channels}


def correlation(first, second):
    return np.corrcoef(first, second)[0, 1]


def test_a_fault_reaches_the_stated_channels_in_the_stated_order():
    places = []
    for facts, channels in systems("system_fault"):
        if fault := facts["fault"]:
            steps = [one["at"] for one in fault["affected"]]
            assert steps == sorted(set(steps)) and fault["affected"][0]["channel"] == fault["root"]
            places.append(list(channels).index(fault["root"]) / (len(channels) - 1))
            for one in fault["affected"]:
                values = channels[one["channel"]]
                during = np.arange(one["at"], one["at"] + one["length"])
                usual = np.delete(values, during)
                assert 0.4 < (values[during].mean() - usual.mean()) / usual.std() / one["sigma"] < 1.8
    assert 80 < len(places) < 110 and np.mean(places) == pytest.approx(0.5, abs=0.12)


def test_followers_repeat_the_leader_after_their_lags():
    for facts, channels in systems("system_leader"):
        leader = channels[facts["leader"]]
        for one in facts["followers"]:
            later = one["sign"] * channels[one["channel"]]
            assert (
                np.argmax([correlation(leader[: len(leader) - lag], later[lag:]) for lag in range(49)]) == one["lag"]
            )


def test_the_odd_one_out_is_the_least_correlated_with_the_rest():
    for facts, channels in systems("system_odd_one"):
        assert list(channels)[np.corrcoef(list(channels.values())).sum(axis=1).argmin()] == facts["odd_one"]


def test_only_the_channels_of_a_group_are_correlated():
    for facts, channels in systems("system_groups"):
        group_of = {name: index for index, group in enumerate(facts["groups"]) for name in group}
        together = [[group_of.get(a, a) == group_of.get(b, b) for b in channels] for a in channels]
        assert np.array_equal(np.abs(np.corrcoef(list(channels.values()))) > 0.5, together)
