import re
from datetime import datetime

import numpy as np
import pytest

from tsllm.pipelines.tasks.anomaly import Anomaly
from tsllm.pipelines.tasks.injection import KINDS, has_own_outlier
from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import ANOMALY, Segment

from labelled_support import made, record_of, source_values, waves, write_rows
from support import examples, part, text_of


def steps_in(answer):
    assert not re.search(r"\b(\d+)-\1\b", answer)
    ranges = re.findall(r"steps? (\d+)(?:-(\d+))?", answer)
    return [step for first, last in ranges for step in range(int(first), int(last or first) + 1)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_names_exactly_the_steps_that_were_altered(kind):
    record = record_of(*waves(900, 3).T)
    found = [example for _, example in made(Anomaly(forms="ranges", kinds=kind, clean=0), record, 40)]
    assert len(found) > 25
    for example in found:
        changes = {one.name: one.values != source_values(record, one) for one in example.series}
        altered, named = (
            np.flatnonzero(np.any(list(changes.values()), axis=0)),
            steps_in(text_of(example, "assistant")),
        )
        assert set(altered) <= set(named)
        assert {end for ends in example.meta["ranges"] for end in ends} <= set(altered)
        assert [bool(one.derived) for one in example.series] == [changed.any() for changed in changes.values()]
        assert {one["kind"] for one in example.meta["injected"]} == {kind}


@pytest.mark.parametrize("values", [waves(600, 1)[:, 0], np.zeros(600), np.full(600, -4e12), np.arange(600) * 1e-9])
def test_a_spike_is_the_largest_step_of_its_window_at_any_scale(values):
    record = record_of(values, facts={"normal": True})
    found = list(made(Anomaly(forms="ranges", kinds="spike", clean=0), record, 20))
    assert len(found) == 20
    for _, example in found:
        (shown,), ((first, _), *_) = example.series, example.meta["ranges"]
        largest = np.abs(np.diff(source_values(record, shown))).max()
        assert abs(shown.values[first] - shown.values[first - 1]) > largest


def test_some_windows_are_left_clean():
    record = record_of(waves(900, 1)[:, 0])
    found = [example for _, example in made(Anomaly(forms="ranges"), record, 100)]
    clean = [example for example in found if not steps_in(text_of(example, "assistant"))]
    assert 15 <= len(clean) <= 35
    assert all(np.array_equal(e.series[0].values, source_values(record, e.series[0])) for e in clean)


def test_the_normal_form_answers_with_the_source_on_the_scale_of_its_input():
    record = record_of(*waves(600, 2).T, cuts=(400, 500))
    for split, example in made(Anomaly(forms="normal", clean=0), record, 15):
        count = len(example.series) // 2
        assert any(one.derived == "injected anomalies" for one in example.series[:count])
        for index, target in enumerate(example.series[count:]):
            assert (target.scale_from, target.derived, target.name) == (index, None, example.series[index].name)
            assert np.array_equal(target.values, source_values(record, target))
            assert target.offset + len(target.values) <= {"train": 400, "validation": 500, "test": 600}[split]


@pytest.mark.parametrize(("stop", "value"), [(301, 25), (312, 0.5)])
def test_an_unlabelled_series_is_not_called_normal_where_it_has_an_outlier(stop, value):
    values = waves(600, 1)[:, 0]
    values[300:stop] = value
    found = [example.series[0] for _, example in made(Anomaly(), record_of(values), 100)]
    assert found
    assert not any(one.offset <= 300 and stop <= one.offset + len(one.values) for one in found)
    assert not has_own_outlier(np.where(np.arange(512) % 80 == 5, 9.0, 0) + waves(512, 1)[:, 0] / 10)


def labelled_record(*segments):
    own = tuple(Segment(start, stop, ANOMALY) for start, stop in segments)
    return record_of(*waves(1000, 70).T, split="test", segments=own, segment_label=ANOMALY)


def test_test_windows_hold_the_real_labels_and_every_channel_and_cover_each_step_once():
    record = labelled_record((0, 3), (330, 340), (999, 1000))
    found = [example for _, example in made(Anomaly(forms="ranges", length=400), record)]
    assert [(e.series[0].offset, len(e.series[0].values), len(e.series)) for e in found] == [
        (0, 334, 70),
        (334, 334, 70),
        (668, 332, 70),
    ]
    assert "steps 0-2 and steps 330-333" in text_of(found[0], "assistant")
    named = [e.series[0].offset + step for e in found for step in steps_in(text_of(e, "assistant"))]
    assert named == [0, 1, 2, *range(330, 340), 999]
    assert not any(one.derived for example in found for one in example.series)


def test_a_host_whose_flags_are_all_zero_is_labelled_normal(tmp_path, build):
    rows = [
        (host, step, value, int(host == "a" and 50 <= step < 55))
        for host, values in zip("ab", waves(1000, 2).T, strict=True)
        for step, value in enumerate(values)
    ]
    write_rows(tmp_path / "hosts.csv", [("host", "step", "load", "anomaly"), *rows])
    source = {"kind": "table", "path": tmp_path / "hosts.csv", "id": "host"}
    found = examples(build(part("p", source, {"kind": "anomaly", "length": [32, 100]})))
    assert len(found) == 20 and all(example.meta.get("labelled") for example in found)
    assert [example.meta["ranges"] for example in found if example.meta["ranges"]] == [[[50, 54]]]


def test_labelled_data_gets_the_share_of_injections_that_is_asked_for_and_only_in_training():
    segments = (Segment(10, 20, ANOMALY),)
    record = record_of(waves(20000, 1)[:, 0], cuts=(16000, 18000), segments=segments, segment_label=ANOMALY)
    found = list(made(Anomaly(length=80, inject=0.3), record))
    assert 45 <= sum("injected" in example.meta for _, example in found) <= 75
    assert all("labelled" in e.meta for split, e in found if split != "train" or e.series[0].offset == 0)


@pytest.mark.parametrize("kind", KINDS)
def test_injections_keep_the_sign_of_a_series_its_whole_numbers_and_the_range_of_a_percentage(kind):
    wave = waves(900, 1)[:, 0]
    record = record_of((10 * wave + 13).round(), -1.3 - wave, 5 * wave + 90)
    record.channels[2].unit = "%"
    shown = [one for _, e in made(Anomaly(forms="ranges", kinds=kind, clean=0), record, 90) for one in e.series]
    counts, debts, shares = (np.concatenate([s.values for s in shown if s.name == c.name]) for c in record.channels)
    assert {one.name for one in shown if one.derived} == {"c0", "c1", "c2"}
    assert counts.min() >= 0 and np.array_equal(counts, counts.round())
    assert debts.max() <= 0 <= shares.min() and shares.max() <= 100


def test_a_real_anomaly_is_a_gap_in_the_normal_series_since_nobody_knows_its_values():
    (_, example), *others = made(Anomaly(forms="normal", length=500), labelled_record((10, 20), (500, 1000)))
    assert not others
    assert np.flatnonzero(np.isnan(example.series[70].values)).tolist() == list(range(10, 20))
    assert example.series[70].derived == "masked where anomalous"


def test_every_wording_is_used_and_none_gives_the_answer_away():
    task, prompts = Anomaly(length=64), {}
    for _, example in made(task, record_of(waves(600, 1)[:, 0], description="Sea level."), 300):
        prompts.setdefault((example.meta["form"], example.meta["template"]), set()).add(text_of(example, "user"))
    assert len(prompts) == sum(len(task.wordings(prompt)) for prompt in task.prompts()) >= 16
    assert all(len(texts) == 1 for texts in prompts.values())


def test_an_answer_gives_the_date_of_an_anomaly_only_if_the_prompt_has_one():
    dated = {"start": datetime(2021, 5, 1), "freq": Frequency(1, "D"), "item": "faulty_07"}
    record = record_of(np.arange(64), segments=(Segment(12, 13, ANOMALY),), segment_label=ANOMALY, **dated)
    found = [(text_of(e, "user"), text_of(e, "assistant")) for _, e in made(Anomaly(forms="ranges"), record, 60)]
    assert {("2021-05-01" in asked, "step 12 (13 May 2021)" in said) for asked, said in found} == {(0, 0), (1, 1)}
    assert not any("faulty" in asked for asked, _ in found)


@pytest.mark.filterwarnings("error")
def test_values_near_the_largest_float_give_no_warning_and_no_infinity():
    found = list(made(Anomaly(), record_of(1.5e308 * waves(600, 1)[:, 0].clip(-1, 1)), 40))
    assert found and all(np.isfinite(one.values).all() for _, example in found for one in example.series)


def test_a_misspelt_kind_is_refused():
    with pytest.raises(UserError, match="Did you mean 'level_shift'"):
        Anomaly.parse({"kinds": "levelshift"}, "task")


def test_a_benchmark_trains_on_injections_and_is_tested_on_its_own_labels(samples, build):
    corpus = build(part("msl", {"kind": "msl", "path": samples / "msl-smap"}, "anomaly"))
    assert {example.task for example in examples(corpus)} == {"anomaly"}
    assert {one.record for example in examples(corpus, split="train") for one in example.series} == {"MSL/T-9/train"}
    tested = examples(corpus, split="test")
    steps = sorted(e.series[0].offset + s for e in tested for a, b in e.meta["ranges"] for s in range(a, b + 1))
    assert steps == [*range(780, 811), *range(890, 971)]
