import re

import numpy as np
import pytest

from tsllm.analysis import check_example
from tsllm.pipelines.tasks.generation import Generation

from labelled_support import made, record_of, source_values, waves
from support import text_of

STEPS = np.arange(240)
NOISE = np.random.default_rng(0).uniform(-0.1, 0.1, 240)
ORACLES = {
    "mean": np.mean,
    "std": np.std,
    "min": np.min,
    "max": np.max,
    "min_at": np.argmin,
    "max_at": np.argmax,
    "first": lambda values: values[0],
    "last": lambda values: values[-1],
}


def descriptions(values, count=60):
    return [example for _, example in made(Generation(length=len(values)), record_of(values), count)]


@pytest.mark.parametrize(("level", "scale"), [(0, 1), (1e6, 3), (0, 1e-7), (-5e20, 1e19)])
def test_each_stated_number_is_true_of_the_answer_and_stands_in_the_prompt(level, scale):
    record = record_of(level + scale * waves(600, 1)[:, 0])
    for _, example in made(Generation(), record, 50):
        (series,), facts = example.series, example.meta["facts"]
        assert (text_of(example, "assistant"), series.scale_from) == ("<0>", None)
        assert np.array_equal(series.values, source_values(record, series))
        assert [(entry, result) for entry, result in check_example(example) if not result.verdict] == []
        assert "mean" in facts or "min" in facts
        said = [float(n) for n in re.findall(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", text_of(example, "user"))]
        assert len(series.values) in said
        if "quarters" in facts:
            edges = np.arange(1, 4) * len(series.values) // 4
            for quarter in np.split(series.values, edges):
                assert min(abs(number - quarter.mean()) for number in said) <= scale / 100
        for name in facts.keys() & ORACLES.keys():
            truth = ORACLES[name](series.values)
            assert facts[name] == pytest.approx(truth, rel=1e-9, abs=scale * 1e-9)
            assert min(abs(number - truth) for number in said) <= (0 if name.endswith("_at") else scale / 100)


@pytest.mark.parametrize(
    ("values", "fact", "listed", "claim"),
    [
        (STEPS / 50 + NOISE, {"trend": "up"}, "upward|trend: up", 'trend(x, "up")'),
        (-STEPS / 50 + NOISE, {"trend": "down"}, "downward|trend: down", 'trend(x, "down")'),
        (np.sin(STEPS * np.pi / 12) + NOISE, {"period": 24}, "24 steps|period: 24\n", "cycle(x, 24)"),
        (3.0 * (STEPS >= 100) + NOISE, {}, r"(shift up|shift: \+).*step 100", "shift(x, "),
        (-4.0 * (STEPS == 77) + NOISE, {}, r"(spike down|spike: -).*step 77", 'spike(x, "down")'),
        (np.zeros(240), {"constant": 0}, "every value at 0|constant: 0", "range(x) == 0"),
    ],
)
def test_every_wording_states_a_clear_shape(values, fact, listed, claim):
    found = descriptions(values)
    assert len({example.meta["template"] for example in found}) == len(Generation().wordings("generation")) >= 8
    for example in found:
        assert fact.items() <= example.meta["facts"].items()
        cited = any(claim in entry["expression"] for entry in example.meta["citations"])
        assert cited or re.search(listed, text_of(example, "user"))


def test_noise_is_given_no_shape():
    for example in descriptions(NOISE, 10):
        assert example.meta["facts"].keys().isdisjoint(["period", "turn", "level_shifts", "spikes", "whole_numbers"])
        assert example.meta["facts"].get("trend") in (None, "none")
