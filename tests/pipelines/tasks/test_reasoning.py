"""Questions on named channels, faults, calendars and several steps."""

import re
from collections import Counter
from datetime import datetime

import numpy as np
import pytest
import reasoning_truth
import scipy.signal

from tsllm.analysis import Scope, Undefined, check_example
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.grounded import Scene
from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES, select
from tsllm.pipelines.tasks.grounded.periods import whole_periods
from tsllm.pipelines.tasks.grounded.scene import DateStyle
from tsllm.schemas.example import Series
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record

import grounded_marking
from grounded_support import asked_about, generated
from support import examples, part, text_of

TOPICS = ["channels", "faults", "calendar", "multistep"]
STEPS = np.arange(240)
NOISE = np.random.default_rng(0).normal(size=(4, 240))


def all_mistakes(found):
    wrong = [entry for example in found for entry, check in check_example(example) if not check.verdict]
    return wrong + [
        why for one in found for oracle in (reasoning_truth, grounded_marking) for why in oracle.mistakes(one)
    ]


def hourly(channels):
    named = [Channel(name, values) for name, values in channels.items()]
    return Record("r", "meters", named, "train", start=datetime(2021, 5, 3), freq=Frequency.parse("h"))


def wandering(count):
    return 50 + scipy.signal.lfilter([1], [1, -0.7], np.random.default_rng(1).normal(size=(count, 3000)))


def system(*rows):
    return [Series(name, values) for name, values in zip("abcd", rows, strict=False)]


def dated(values, start, freq, unit=None):
    return Scene([Series("sales", values, unit=unit, start=start, freq=freq)], Dice(""), DateStyle(0, True, False))


def test_an_independent_recomputation_agrees_with_every_answer():
    found = generated(300, families=TOPICS, length=[128, 512])
    asked = {turn["family"] for example in found for turn in (example.meta, *example.meta["follow_ups"])}

    assert set(reasoning_truth.TRUTHS) == {family.name for family in select(TOPICS)}
    assert len(asked) >= len(reasoning_truth.TRUTHS) - 3
    assert max(len(example.series) for example in found) > 20
    assert all_mistakes(found) == []


def test_the_recomputation_notices_a_wrong_answer():
    for example in generated(60, seed=1, families=TOPICS, turns=1, length=[128, 256]):
        value = example.meta["value"]
        example.meta["value"] = "other" if isinstance(value, str) else value + 3 * example.meta["tolerance"] + 3
        assert reasoning_truth.mistakes(example), example.meta


@pytest.mark.slow
def test_answers_on_real_series_agree_with_the_recomputation(build, samples):
    sources = {"ett": {"kind": "table", "path": samples / "ett"}, "smd": {"kind": "smd", "path": samples / "smd"}}
    task = {"kind": "grounded_qa", "families": TOPICS}
    found = examples(build(*(part(name, source, task, examples=300) for name, source in sources.items())))

    assert len(found) >= 540
    assert all_mistakes(found) == []


@pytest.mark.parametrize("family", ["odd_one_out", "leading_channel", "fault_origin"])
def test_on_real_data_every_channel_is_the_answer_about_as_often(family):
    """As they are, `c` would always be the odd one out, and `a` the leader."""
    first, second = wandering(2)
    record = hourly({"a": first, "b": np.roll(first, 1) + second / 9, "c": 40 * second})
    found = asked_about([record], 60, families=family, forms="choice", turns=1, length=160)
    shares = Counter(example.meta["value"] for example in found)

    assert len(found) >= 55 and min(shares[name] for name in "abc") >= 10
    assert all(series.derived for example in found for series in example.series)
    assert all_mistakes(found) == []


def test_numbered_columns_are_called_channels():
    record = hourly(dict(zip(["0", "1", "2", "3"], wandering(4), strict=True)))
    found = asked_about([record], 20, families=["odd_one_out", "moves_with", "fault_path"], forms="open", length=160)

    assert len(found) == 20
    assert all(re.match(r"channels? \d", example.meta["answer"]) for example in found)
    assert all_mistakes(found) == []


def test_channels_that_share_a_name_are_not_asked_about():
    rows = [NOISE[0] + NOISE[1] / 9, NOISE[0], NOISE[2]]
    twins = [Series(name, values) for name, values in zip(["load", "flow", "Load"], rows, strict=True)]

    assert FAMILIES["odd_one_out"].find(Scene(system(*rows), Dice(""))).answer.value == "c"
    assert FAMILIES["odd_one_out"].find(Scene(twins, Dice(""))) is None


def test_a_fault_is_traced_through_shifts_excursions_and_spikes():
    changes = [6.0 * (STEPS >= 120), 0, -5.0 * ((STEPS >= 60) & (STEPS < 90)), 9.0 * (STEPS == 170)]
    scope = Scope(system(*(noise + change for noise, change in zip(NOISE, changes, strict=True))))

    assert scope.evaluate("disturbed_order()") == "c, then a, then d"
    assert [scope.evaluate(f"onset({name})") for name in "cad"] == [60, 120, 170]
    assert scope.evaluate("length(disturbance(c))") == 30
    assert scope.evaluate("disturbed(b)") is False


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(STEPS / 20, id="trend"),
        pytest.param(1.8 * (STEPS >= 120), id="faint shift"),
        pytest.param(6.0 * (STEPS >= 10), id="no normal start"),
        pytest.param(8.0 * np.isin(STEPS, [60, 180]), id="two spikes"),
        pytest.param(3 * NOISE[1] * ((STEPS >= 90) & (STEPS < 120)), id="burst"),
    ],
)
def test_a_doubtful_channel_leaves_the_fault_without_an_order(change):
    scope = Scope(system(NOISE[0] + change, NOISE[2] + 6 * (STEPS >= 150), NOISE[3]))

    assert scope.evaluate("disturbed(a)") is None
    with pytest.raises(Undefined):
        scope.evaluate("disturbed_order(1)")


def test_a_system_without_a_fault_gets_an_honest_reply():
    found = generated(40, families="fault_origin", forms="open", turns=1, length=128)
    calm = [example for example in found if example.meta.get("generator", {}).get("fault", "") is None]

    assert calm and {example.meta["value"] for example in calm} == {"false_premise"}
    assert not [one for one in calm if one.series[0].name in text_of(one, "assistant")]


def test_only_whole_periods_are_asked_about():
    months = whole_periods(dated(NOISE[0, :23], "2024-01-08T00:00:00", "W-MON"), 4)
    days = whole_periods(dated(NOISE[0, :90], "2024-02-27T06:00:00", "h"), 2)

    assert [(one.text, one.last - one.first + 1) for one in months] == [
        *(("February 2024", 4), ("March 2024", 4), ("April 2024", 5), ("May 2024", 4))
    ]
    assert [one.text for one in days] == ["28 February 2024", "29 February 2024", "1 March 2024"]


@pytest.mark.parametrize(
    ("unit", "level", "asked"), [("kg", 5, True), ("°C", 5, False), ("%", 5, False), ("kg", 1, False)]
)
def test_percentages_are_asked_only_where_zero_means_none(unit, level, asked):
    scene = dated(level + NOISE[0], "2024-01-01T00:00:00", "D", unit)

    assert bool(FAMILIES["peak_over_mean"].find(scene)) == asked


def test_a_follow_up_keeps_the_periods_of_the_question_before():
    found = generated(40, families=["higher_period", "period_change"], turns=2, length=200)
    linked = [
        (one.meta, turn) for one in found for turn in one.meta["follow_ups"] if turn.get("follows") == "higher_period"
    ]

    assert linked
    for first, later in linked:
        assert sorted(first["given"][key] for key in ("first", "second")) == [
            later["given"][key] for key in ("first", "second")
        ]


def test_a_noisy_trend_is_never_a_clear_disturbance():
    trends = (np.arange(177) / 35 + np.random.default_rng(seed).normal(size=177) for seed in range(300))
    assert not any(Scope([Series("x", values)]).evaluate("disturbed(x)") for values in trends)
