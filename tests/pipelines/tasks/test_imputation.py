import numpy as np
import pytest

from tsllm.pipelines.tasks.imputation import Imputation

from labelled_support import made, record_of, source_values, waves
from support import text_of


@pytest.mark.parametrize("options", [{}, {"length": 4, "percent": 90}, {"length": [4, 9], "percent": [1, 90]}])
def test_the_answer_restores_exactly_what_was_hidden(options):
    record = record_of(*waves(700, 3).T, cuts=(500, 600))
    for split, example in made(Imputation(**options), record, 40):
        count = len(example.series) // 2
        for index, (masked, target) in enumerate(zip(example.series[:count], example.series[count:], strict=True)):
            hidden = np.isnan(masked.values)
            assert hidden.sum() == example.meta["missing"] > 0
            assert not hidden[0] and not hidden[-1]
            assert np.array_equal(target.values, source_values(record, target))
            assert np.array_equal(masked.values[~hidden], target.values[~hidden])
            assert (masked.derived, target.derived, target.scale_from) == ("masked", None, index)
            assert target.offset + len(target.values) <= {"train": 500, "validation": 600, "test": 700}[split]


def test_blocks_are_few_and_hide_the_share_that_was_asked_for():
    for _, example in made(Imputation(patterns="blocks", length=200, percent=30), record_of(waves(400, 1)[:, 0]), 30):
        hidden = np.isnan(example.series[0].values)
        assert hidden.sum() == 60
        assert 1 <= np.count_nonzero(np.diff(hidden)) // 2 <= 3


def test_a_gap_of_the_source_is_never_in_an_answer():
    first, second = waves(400, 2).T
    first[::50], second[100:300] = np.nan, np.nan
    found = [example for _, example in made(Imputation(), record_of(first, second), 60)]
    assert len(found) == 60
    assert not any(np.isnan(one.values).any() for e in found for one in e.series if one.scale_from is not None)


def test_every_wording_renders_and_states_the_true_count():
    task = Imputation(length=40, percent=25)
    prompts = {e.meta["template"]: text_of(e, "user") for _, e in made(task, record_of(waves(99, 1)[:, 0]), 80)}
    assert len(prompts) == len(task.wordings("imputation")) >= 8
    assert "Of these 40 readings, 10 are missing." in prompts["count"]
