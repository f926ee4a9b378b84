from collections import Counter

import numpy as np
import pytest
from scipy import stats

from tsllm.schemas.errors import UserError
from tsllm.sources.synthetic.source import Synthetic
from tsllm.sources.synthetic.subjects import PLAIN


@pytest.fixture(scope="module")
def mixed():
    return list(Synthetic(count=2500, subjects="components", length=(128, 1024)).records())


@pytest.fixture(scope="module")
def records(mixed):
    return mixed + list(Synthetic(count=1500, subjects=list(PLAIN), length=(128, 1024)).records())


def pair_of(record):
    """The channel that the facts describe, and the other one."""
    first, *rest = (channel.values for channel in record.channels)
    return (*rest, first) if rest and record.facts["pair"]["base"] == record.channels[1].name else (first, *rest)


def without_noise(facts, n):
    """The series as its facts describe it."""
    t = np.arange(n)
    x, values = t / (n - 1), np.full(n, float(facts["level"]))
    if trend := facts.get("trend"):
        shapes = {
            "linear": lambda: x,
            "quadratic": lambda: x**2,
            "exponential": lambda: (np.e ** (3 * x) - 1) / (np.e**3 - 1),
            "saturating": lambda: (1 - np.e ** (-3 * x)) / (1 - np.e**-3),
            "logistic": lambda: np.tanh(6 * x - 3) / np.tanh(3) / 2 + 0.5,
            "turning": lambda: np.where(t < trend["at"], t / trend["at"], 2 - t / trend["at"]),
        }
        values += trend["change"] * shapes[trend["kind"]]()
    for wave in facts.get("seasons", ()):
        period = wave["period"]
        step = (t + wave["shift"]) % period
        shapes = {
            "sine": np.sin(2 * np.pi * step / period),
            "square": np.where(2 * step < period, 1, -1),
            "triangle": np.interp(step, [0, period / 2, period], [-1, 1, -1]),
            "sawtooth": np.linspace(-1, 1, period)[step],
        }
        values += wave["amplitude"] * np.linspace(1, wave.get("growth", 1), n) * shapes[wave["shape"]]
    for shift in facts.get("level_shifts", ()):
        values[shift["at"] :] += shift["size"]
    for spike in facts.get("spikes", ()):
        values[spike["at"]] += spike["size"]
    for hill in facts.get("hills", ()):
        values += hill["height"] * np.exp(-(((t - hill["at"]) / hill["width"]) ** 2) / 2)
    return values


def left_over(records):
    """Facts, and what they leave unexplained, of every series that is drawn as a sum."""
    for record in records:
        facts = record.facts
        if not facts.keys() & {"intermittent", "burst", "frozen", "gaps"}:
            yield facts, pair_of(record)[0] - without_noise(facts, record.length)
        if other := facts.get("pair", {}).get("other"):
            other = other | {"level": facts["pair"]["level"], "scale": facts["scale"]}
            yield other, pair_of(record)[1] - without_noise(other, record.length)


def unit_noise(records):
    for facts, left in left_over(records):
        if "noise" in facts and "random_walk" not in facts:
            if shift := facts.get("variance_shift"):
                left[shift["at"] :] /= shift["factor"]
            yield facts["noise"], left / facts["noise"]["std"]


def test_a_series_without_noise_is_exactly_what_its_facts_say(records):
    clean = [(facts, left) for facts, left in left_over(records) if not facts.keys() & {"noise", "random_walk"}]

    assert len(clean) > 50
    assert all(np.abs(left).max() <= 2e-3 * facts["scale"] for facts, left in clean)


def test_all_that_the_facts_leave_is_noise_of_the_stated_size_and_memory(records):
    for noise, left in unit_noise(records):
        weight, error = noise["coefficient"], 1 / np.sqrt(len(left))
        if noise["kind"] == "ar":
            left = (left[1:] - weight * left[:-1]) / np.sqrt(1 - weight**2)
        memory = weight / (1 + weight**2) if noise["kind"] == "ma" else 0
        heavy = noise["kind"] == "heavy_tailed"
        assert abs(left.mean()) < 7 * error
        assert np.sqrt(np.mean(left**2)) == pytest.approx(1, abs=(9 if heavy else 4.5) * error)
        assert left[1:] @ left[:-1] / (left @ left) == pytest.approx(memory, abs=(7 if heavy else 5) * error)


def test_noise_has_the_stated_distribution(records):
    pooled = {kind: [] for kind in ("gaussian", "uniform", "heavy_tailed", "ar", "ma")}
    for noise, left in unit_noise(records):
        pooled[noise["kind"]].append(left)
    kurtosis = {kind: stats.kurtosis(np.concatenate(parts), fisher=False) for kind, parts in pooled.items()}

    assert kurtosis == pytest.approx({"gaussian": 3, "uniform": 1.8, "heavy_tailed": 19.3, "ar": 3, "ma": 3}, rel=0.05)


def test_a_random_walk_takes_steps_of_the_stated_size(records):
    walks = [(facts, left) for facts, left in left_over(records) if "random_walk" in facts and "noise" not in facts]

    assert len(walks) > 20
    for facts, left in walks:
        assert np.diff(left).std() == pytest.approx(facts["random_walk"]["step_std"], rel=3.5 / np.sqrt(len(left)))


def test_pairs_are_related_as_stated(records):
    kinds = Counter()
    for record in records:
        if (pair := record.facts.get("pair")) and "other" not in pair:
            (first, second), kinds[pair["kind"]] = pair_of(record), kinds[pair["kind"]] + 1
            if pair["kind"] == "blended":
                assert np.corrcoef(first, second)[0, 1] == pytest.approx(pair["correlation"], abs=1e-3)
                continue
            earlier = first[: len(first) - pair["lag"]] - record.facts["level"]
            left = (second[pair["lag"] :] - pair["level"] - pair["gain"] * earlier) / pair["noise_std"]
            assert np.sqrt(np.mean(left**2)) == pytest.approx(1, abs=3.5 / np.sqrt(len(left)))
            assert (pair["lag"] > 0) == (pair["kind"] == "lagged")
    assert kinds.keys() == {"lagged", "correlated", "independent", "blended"}


def test_counts_gaps_bursts_and_frozen_stretches_are_as_stated(records):
    checked = Counter()
    for record in records:
        facts, values = record.facts, pair_of(record)[0]
        checked.update(facts.keys())
        missing = {step for gap in facts.get("gaps", ()) for step in range(gap["at"], gap["at"] + gap["length"])}
        assert set(np.flatnonzero(np.isnan(values)).tolist()) == missing
        if counts := facts.get("intermittent"):
            sizes = values[values != 0]
            assert np.array_equal(values, np.abs(values).round())
            assert stats.binomtest(len(sizes), len(values), counts["probability"]).pvalue > 1e-5
            assert abs(sizes.mean() - counts["mean_size"]) <= 5 * np.sqrt(counts["mean_size"] / len(sizes))
        if frozen := facts.get("frozen"):
            assert np.ptp(values[frozen["at"] :][: frozen["length"]]) == 0
        if burst := facts.get("burst"):
            left = (values - without_noise(facts, len(values)))[burst["at"] :][: burst["length"]]
            assert left.std() == pytest.approx(burst["std"], rel=3.5 / np.sqrt(len(left)))
    assert min(checked[name] for name in ("gaps", "intermittent", "frozen", "burst")) >= 10


def test_components_are_drawn_freely(mixed):
    facts = [record.facts for record in mixed]
    components = {"trend", "seasons", "noise", "random_walk", "level_shifts", "variance_shift", "spikes", "pair"}

    assert {name for one in facts for name in one} == {
        "subject",
        "domain",
        "scale",
        "level",
        "intermittent",
        *components,
    }
    assert {len(one.get("seasons", ())) for one in facts} == {0, 1, 2, 3}
    assert all(channel.complete and 128 <= len(channel.values) <= 1024 for r in mixed for channel in r.channels)
    assert Counter(record.split for record in mixed)["train"] == pytest.approx(2000, abs=80)


def test_a_series_depends_on_its_number_and_the_seed_but_not_on_the_count(mixed):
    options = {"subjects": "components", "length": (128, 1024)}
    fewer, other = list(Synthetic(count=1001, **options).records()), next(Synthetic(count=1, seed=1).records())

    for index in (0, 500, 1000):
        assert fewer[index].to_json() == mixed[index].to_json()
    assert len({record.id for record in mixed}) == 2500
    assert other.id != mixed[0].id and other.facts != mixed[0].facts


def test_series_of_other_options_have_other_ids():
    variants = ({}, {"length": 64}, {"pairs": 1}, {"subjects": "cycle"})

    assert len({next(Synthetic(count=1, **options).records()).id for options in variants}) == len(variants)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("length", [8, (9, 40), 65536])
def test_every_subject_works_at_the_shortest_and_the_longest_length(length):
    count = 8 if length == 65536 else 1200
    found = list(Synthetic(count=count, length=length, subjects=["mixed", "system", "components", *PLAIN]).records())

    assert len(found) == count
    assert all(record.channels[0].complete or "gaps" in record.facts for record in found)


def test_subjects_take_weights_and_a_misspelt_one_is_refused():
    found = Counter(record.facts["subject"] for record in Synthetic(subjects={"cycle": 3, "noise": 1}).records())

    assert found["cycle"] == pytest.approx(750, abs=50) and found["cycle"] + found["noise"] == 1000
    with pytest.raises(UserError, match=r"unknown subject 'cycel'.*cycle"):
        Synthetic.parse({"subjects": "cycel"}, "source")
