import re

import numpy as np
import pytest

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
    ("values", "fact", "words"),
    [
        (STEPS / 50 + NOISE, {"trend": "up"}, "climbs|upward|trend: up"),
        (-STEPS / 50 + NOISE, {"trend": "down"}, "declines|downward|trend: down"),
        (np.sin(STEPS * np.pi / 12) + NOISE, {"period": 24}, "24 steps|period: 24\n"),
        (3.0 * (STEPS >= 100) + NOISE, {}, r"(jumps|shift up|shift: \+).*step 100|step 100 the level jumps"),
        (-4.0 * (STEPS == 77) + NOISE, {}, r"77 has a dip|(spike down|spike: -).*step 77"),
        (np.zeros(240), {"constant": 0}, "at 0 throughout|every value at 0|constant: 0"),
    ],
)
def test_every_wording_states_a_clear_shape(values, fact, words):
    found = descriptions(values)
    assert len({example.meta["template"] for example in found}) == len(Generation().wordings("generation")) >= 8
    for example in found:
        assert fact.items() <= example.meta["facts"].items()
        assert re.search(words, text_of(example, "user"))


def test_noise_is_given_no_shape():
    for example in descriptions(NOISE, 10):
        assert example.meta["facts"].keys().isdisjoint(["period", "turn", "level_shifts", "spikes", "whole_numbers"])
        assert example.meta["facts"].get("trend") in (None, "none")
