import re

import numpy as np
import pytest

from support import examples, part, text_of, walks, write_tsf


@pytest.fixture
def made(tmp_path, build):
    def run(series, out="corpus"):
        source = write_tsf(tmp_path / out / "walks.tsf", series)
        return examples(build(part("p", source, "announced_forecasting", examples=120), out=f"{out}/built"))

    return run


def test_the_future_is_the_source_with_the_event_that_the_text_states(made):
    series = {name: values + 50 for name, values in walks(4).items()}
    kinds = set()
    for example in made(series):
        target, said = example.series[1], text_of(example, "user").splitlines()[-1]
        expected = series[target.name][target.offset :][: len(target.values)].copy()
        step = re.search(r"step (\d+)|(\d+) steps", said)
        first = int(step[1] or step[2]) - 1 if step else 0
        number = float(re.search(r"[\d.]*\d", said.replace(step[0], "") if step else said)[0])
        if re.search("below|ceiling|more than|maximum", said):
            kind, expected = "upper", np.minimum(expected, number)
        elif re.search("above|floor|less than|minimum", said):
            kind, expected = "lower", np.maximum(expected, number)
        else:
            kind = "percent" if "%" in said else "units"
            change = number * (1 if re.search(r"higher|rise|\bup\b|increase", said) else -1)
            expected[first:] += expected[first:] * change / 100 if "%" in said else change
        np.testing.assert_allclose(target.values, expected)
        assert target.derived.startswith("announced")
        kinds.add(kind)
    assert kinds == {"upper", "lower", "percent", "units"}


def test_an_announcement_does_not_depend_on_the_future(made):
    series = walks(1)
    changed = {"s0_0": series["s0_0"] + 100 * (np.arange(300) >= 150)}
    others = {example.id: example for example in made(changed, "other")}
    pairs = [(a, others[a.id]) for a in made(series) if a.id in others and a.series[1].offset <= 150]
    assert any(not np.array_equal(a.series[1].values, b.series[1].values) for a, b in pairs)
    assert all(a.messages == b.messages for a, b in pairs)


def test_counts_stay_whole_and_never_negative(made):
    counts = np.random.default_rng(0).poisson([[0.7], [4], [30]], (3, 300))
    for example in made({f"s{row}": values for row, values in enumerate(counts)}):
        target = example.series[-1].values
        assert target.min() >= 0 and np.array_equal(target, target.round())


def test_a_bound_is_never_the_whole_target(made):
    bounded = [example for example in made(walks(4)) if example.meta["event"] == "bound"]
    assert len(bounded) > 15
    assert all((one.series[-1].values == float(one.meta["given"]["bound"])).mean() <= 0.75 for one in bounded)


def test_a_rise_in_percent_raises_a_future_that_is_negative(made):
    values = np.where(np.arange(300) < 120, 50, -50) + walks(1)["s0_0"] / 10
    in_percent = [one for one in made({"s": values}) if "%" in one.meta["announcement"]]
    assert any(one.series[1].values.min() < 0 for one in in_percent)
    for example in in_percent:
        target, given = example.series[1], example.meta["given"]
        moves = (target.values - values[target.offset :][: len(target.values)])[given["step"] - 1 :]
        assert np.all((moves > 0) == given["rises"])
