from collections import Counter

import numpy as np
import pytest

from tsllm.pipelines.tasks.classification import Classification, are_opaque
from tsllm.schemas.errors import UserError

from labelled_support import ECGS, made, record_of, waves, write_monster, write_ptbxl, write_rows
from support import examples, manifest_of, part, text_of


def prompts_of(record):
    return {e.meta["template"]: text_of(e, "user") for _, e in made(Classification(shots=0), record, 60)}


def test_a_prompt_is_the_same_whatever_states_the_label():
    shared = {"classes": ("ill", "well"), "attributes": {"age": "56", "sex": "female"}}
    telling = {
        "item": "ill_07",
        "report": "ill",
        "texts": ((0, "ill"),),
        "facts": {"axis": "ill"},
        "entities": ("ill",),
    }
    prompts = prompts_of(record_of([1, 2, 3], labels=("ill",), **shared, **telling))
    assert prompts == prompts_of(record_of([1, 2, 3], labels=("well",), **shared))
    assert len(prompts) == len(Classification().wordings("classification"))
    assert all("age: 56, sex: female\n" in prompt for prompt in prompts.values())


def test_a_multi_label_prompt_says_so_without_saying_how_many():
    shared = {"classes": ("a", "b, c", "d"), "multi_label": True}
    several = record_of([1, 2], labels=("a", "b, c"), **shared)
    assert prompts_of(several) == prompts_of(record_of([1, 2], labels=("d",), **shared))
    single = prompts_of(record_of([1, 2], labels=("d",), classes=shared["classes"]))
    assert all(prompt != single[name] for name, prompt in prompts_of(several).items())
    assert text_of(next(made(Classification(shots=0), several))[1], "assistant") == "a; b, c"


def monster(tmp_path, cases=60, length=16):
    return {"kind": "monster", **write_monster(tmp_path / "data", waves(length, cases).T[:, None])}


def test_shots_are_other_training_cases_with_their_true_labels(tmp_path, build):
    corpus = build(part("toy", monster(tmp_path), {"kind": "classification", "shots": 3}))
    training = {example.series[0].record for example in examples(corpus, split="train")}
    assert len(training) == 48 and len(examples(corpus, split="test")) == 12
    for example in examples(corpus):
        case, *shots = (one.record for one in example.series)
        assert len(set(shots)) == 3 and set(shots) <= training - {case}
        assert text_of(example, "assistant") == str(int(case.split("/")[1]) % 3 * 5)
        assert {int(shot.split("/")[1]) % 3 for shot in shots} == {0, 1, 2}
        if example.meta["template"] == "terse":
            for index, shot in enumerate(shots, 1):
                assert f"<{index}>\n=> {int(shot.split('/')[1]) % 3 * 5}\n" in text_of(example, "user")


def test_one_shot_says_nothing_about_the_label(tmp_path, build):
    found = examples(build(part("toy", monster(tmp_path, 300), {"kind": "classification", "shots": 1})))
    same = Counter(len({int(one.record.split("/")[1]) % 3 for one in example.series}) == 1 for example in found)
    assert 75 <= same[True] <= 125


def test_shots_give_way_before_an_example_is_too_long(tmp_path, build):
    corpus = build(part("toy", monster(tmp_path, 30, 3200), "classification"), max_tokens=560)
    assert len(examples(corpus)) == 30
    for example in examples(corpus):
        assert len(example.meta["shots"]) == len(example.meta["options"]) == 2
        assert example.meta["labels"][0] in example.meta["options"]


@pytest.mark.parametrize(
    ("classes", "opaque"),
    [
        (("1", "2"), True),
        (("n", "s"), True),
        (("Class A", "class B"), True),
        (("rest", "gesture_1", "gesture_2"), True),
        (("up", "down"), False),
        (("walking", "running"), False),
        (("正常", "故障"), False),
    ],
)
def test_labels_are_opaque_where_only_a_number_or_a_code_tells_them_apart(classes, opaque):
    assert are_opaque(classes) == opaque


@pytest.mark.parametrize(("shots", "offered"), [(None, 12), ([0, 5], 5)])
def test_every_numeric_class_on_offer_has_a_shot(tmp_path, build, shots, offered):
    for split, count in (("TRAIN", 120), ("TEST", 12)):
        rows = [[number % 12, *values] for number, values in enumerate(waves(16, count, count).T)]
        write_rows(tmp_path / "data" / f"Toy_{split}.tsv", rows, delimiter="\t")
    corpus = build(part("toy", {"kind": "ucr", "path": tmp_path / "data"}, {"kind": "classification", "shots": shots}))
    found = examples(corpus, split="train")
    assert len(found) == 120
    for example in found:
        shown = [str(int(shot.split("/")[-1]) % 12) for shot in example.meta["shots"]]
        assert sorted(shown, key=int) == example.meta["options"] and len(shown) == offered
        assert text_of(example, "assistant") in shown
    assert all(len(example.meta["options"]) == 12 for example in examples(corpus, split="test"))


def test_ecgs_get_no_shots_unless_asked_and_never_their_own_patients(tmp_path, build):
    source = {"kind": "ptbxl", **write_ptbxl(tmp_path / "data")}
    corpus = build(
        part("plain", source, "classification"), part("shots", source, {"kind": "classification", "shots": 1})
    )
    assert [len(example.series) for example in examples(corpus, "plain")] == [12] * (len(ECGS) - 1)
    assert manifest_of(corpus)["parts"][0]["dropped"] == {"no label (train)": 1}
    shots = {example.series[0].record: example.meta["shots"] for example in examples(corpus, "shots")}
    assert shots["PTB-XL/1"] == shots["PTB-XL/1003"] == ["PTB-XL/2"]


def test_a_source_without_labels_is_refused(build):
    with pytest.raises(UserError, match="no label"):
        build(part("toy", {"kind": "synthetic"}, "classification", examples=5))


def test_real_ecgs_are_classified_from_signal_and_demographics_and_can_be_forecast(samples, build):
    source = {"kind": "ptbxl", "path": samples / "ptb-xl/1.0.3"}
    corpus = build(part("classes", source, "classification"), part("ahead", source, "forecasting", examples=40))
    found = {example.series[0].record: example for example in examples(corpus, "classes")}
    assert text_of(found["PTB-XL/103"], "assistant") == "myocardial infarction; conduction disturbance"
    assert "age: over 89, sex: female, weight: 57 kg" in text_of(found["PTB-XL/108"], "user")
    assert not any(word in text_of(e, "user") for e in examples(corpus) for word in ("sinus", "axis", "Stadium"))
    assert len(ahead := examples(corpus, "ahead")) == 40
    assert all(np.isfinite(one.values).all() and one.unit == "mV" for example in ahead for one in example.series)
