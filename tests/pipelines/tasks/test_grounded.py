import json
import re
from pathlib import Path

import numpy as np
import pytest

from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES
from tsllm.pipelines.tasks.grounded.facts import describe, window_facts
from tsllm.pipelines.tasks.grounded.task import GroundedQa
from tsllm.pipelines.tasks.grounded.window import Window, reading, size
from tsllm.schemas.errors import UserError

from grounded_marking import mistakes
from grounded_support import generated
from support import examples, manifest_of, part, text_of, walks, write_tsf

STEPS = np.arange(240)
NOISE = np.random.default_rng(0).normal(size=240)


def task(**options):
    return {"kind": "grounded_qa", **options}


def turns_of(found):
    return [turn for example in found for turn in (example.meta, *example.meta["follow_ups"])]


def test_questions_come_in_every_form_style_wording_and_length():
    found = generated(400)

    assert {(turn["form"], turn["explained"]) for turn in turns_of(found)} == {
        (form, explained) for form in ("choice", "true_false", "numeric", "open") for explained in (True, False)
    }
    assert {len(example.messages) for example in found} == {2, 4, 6}
    assert {example.meta["wording"] for example in found} == {"plain", "brief", "formal", "casual", "exercise"}


def test_every_template_has_five_different_wordings():
    maker = GroundedQa()
    for prompt in maker.prompts():
        texts = {re.sub(r"\{#.*?#\}", "", wording.source, flags=re.DOTALL) for wording in maker.wordings(prompt)}
        assert len(texts) == 5, prompt


def test_the_docs_list_every_family_with_its_forms_and_shortest_length():
    page = (Path(__file__).parents[3] / "docs" / "grounded-questions.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| ([VNC]) \| (\d+) \|", page, re.MULTILINE)

    kinds = {name: "V" if f.verdicts else "C" if f.options else "N" for name, f in FAMILIES.items()}
    assert sorted(rows) == sorted((name, kinds[name], str(family.least)) for name, family in FAMILIES.items())


def test_meta_holds_what_a_scorer_needs():
    for example in generated(100, forms="choice", explain=0):
        meta = example.meta
        assert meta["options"]["ABCD".index(meta["letter"])] == meta["answer"]
        assert text_of(example, "assistant") == f"{meta['answer']} ({meta['letter']})"
        assert all(option in text_of(example, "user") for option in meta["options"])
        assert meta["facts"] and meta["generator"]["subject"] == FAMILIES[meta["family"]].subject


def test_chosen_families_and_forms_still_give_an_example_for_nearly_every_series():
    found = generated(300, families=["trend", "has_anomaly", "leader"], forms=["choice", "true_false"])

    assert len(found) >= 290
    assert {example.meta["form"] for example in found} == {"choice", "true_false"}
    assert {example.meta["family"] for example in found} == {
        *("trend_direction", "trend_shape", "turn_direction", "turning_point", "has_anomaly", "leader")
    }


def test_length_sets_the_length_of_generated_series():
    found = generated(200, length=16)

    assert len(found) == 200
    assert {len(example.series[0].values) for example in found} == {16}
    assert not [mistake for example in found for mistake in mistakes(example)]


def test_held_out_wordings_stay_out_of_training_only(build):
    options = task(use_wordings=["plain", "casual"], held_out_wordings="casual")
    corpus = build(part("q", "synthetic", options, examples=300))

    def names(split):
        found = examples(corpus, split=split)
        return {turn["wording"] for turn in turns_of(found)} | {example.meta["template"] for example in found}

    assert names("train") == {"plain"}
    assert names("test") == {"plain", "casual"}


def test_a_users_template_replaces_one_familys_question_and_not_its_answer(tmp_path):
    (tmp_path / "period.jinja").write_text("{# wording: mine #}\nWie lang ist ein Zyklus?\n")
    options = {"families": "period", "forms": "numeric", "explain": 0}
    own, builtin = generated(20, templates=str(tmp_path), **options), generated(20, **options)

    assert all("Wie lang ist ein Zyklus?" in text_of(example, "user") for example in own)
    assert {example.meta["wording"] for example in own} == {"mine"}
    assert [text_of(example, "assistant") for example in own] == [text_of(example, "assistant") for example in builtin]
    with pytest.raises(UserError, match="no template has a wording named 'mein'"):
        generated(5, templates=str(tmp_path), held_out_wordings="mein", **options)
    with pytest.raises(UserError, match=r"no wording of period\.jinja is left"):
        generated(20, templates=str(tmp_path), held_out_wordings="mine", **options)


def test_a_template_cannot_reach_the_answer(tmp_path):
    (tmp_path / "period.jinja").write_text("Is it {{ answer }}?")
    with pytest.raises(UserError, match="unknown field 'answer'"):
        generated(1, templates=str(tmp_path))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"families": "perod"}, "unknown family or topic 'perod'.*period"),
        ({"families": []}, "unknown family"),
        ({"forms": "multiple_choice"}, "unknown form 'multiple_choice'"),
        ({"families": "mean", "forms": "choice"}, "'mean' is asked only as numeric, open"),
        ({"families": "stationarity", "forms": "numeric"}, "no family of stationarity is asked as numeric"),
        ({"forms": "choice", "turns": 2}, "later turns ask for a number"),
        ({"families": "granger_cause", "length": 32}, "'granger_cause' needs 96 steps"),
        ({"held_out_wordings": "casul"}, "no template has a wording named 'casul'.*casual"),
    ],
)
def test_options_that_cannot_work_are_refused_with_the_recipe(options, message):
    with pytest.raises(UserError, match=message):
        load_recipe({"parts": [part("q", "synthetic", task(**options))]})


def test_a_real_window_is_the_sources_own_and_stays_within_its_split(build, tmp_path):
    series = walks(6, 1000)
    corpus = build(part("q", write_tsf(tmp_path / "walks.tsf", series), "grounded_qa", examples=200))

    for split, (start, stop) in {"train": (0, 800), "validation": (800, 900), "test": (900, 1000)}.items():
        found = examples(corpus, split=split)
        assert found
        for (shown,) in (example.series for example in found):
            end = shown.offset + len(shown.values)
            assert start <= shown.offset and end <= stop
            assert np.array_equal(shown.values, series[shown.record.rpartition("/")[2]][shown.offset : end])


@pytest.mark.filterwarnings("error::RuntimeWarning:tsllm")
@pytest.mark.parametrize(
    "values",
    [
        pytest.param(np.full(240, 0.1), id="constant"),
        pytest.param(np.zeros(240), id="zeros"),
        pytest.param(STEPS * 1.0, id="exact line"),
        pytest.param((STEPS >= 100) * 1.0, id="exact step"),
        pytest.param((STEPS % 2) * 1.0, id="alternating"),
        pytest.param(1e20 * (3 + np.sin(STEPS / 2) + NOISE / 9), id="1e20"),
        pytest.param(1e-20 * NOISE, id="1e-20"),
        pytest.param(1e9 + NOISE / 10, id="high level"),
        pytest.param(np.where(NOISE > 0.5, np.nan, STEPS), id="gaps"),
        pytest.param(np.where(STEPS % 120 < 90, np.nan, NOISE), id="mostly missing"),
        pytest.param(np.where(STEPS % 50, NOISE, np.inf), id="infinite"),
    ],
)
def test_awkward_series_get_right_answers(build, tmp_path, values):
    source = write_tsf(tmp_path / "odd.tsf", {"odd": values}) | {"split": [1, 0, 0]}
    found = examples(build(part("q", source, "grounded_qa", examples=30, keep_duplicates=True)))

    assert len(found) == 30
    assert not [mistake for example in found for mistake in mistakes(example)]
    assert not re.search(r"\b(nan|inf)\b", " ".join(text_of(example, "assistant") for example in found))
    json.dumps(window_facts(np.where(np.isinf(values), np.nan, values)), allow_nan=False)


def test_other_windows_are_tried_before_an_example_is_dropped_and_the_answers_stay_even(build, tmp_path):
    noise = np.random.default_rng(0).normal(size=(4, 3000))
    source = write_tsf(tmp_path / "noise.tsf", dict(zip("abcd", noise, strict=True)))
    found = examples(build(part("q", source, task(families="higher_half", forms="choice", length=16), examples=200)))

    assert len(found) >= 180
    assert 0.4 <= np.mean([example.meta["value"] == "first" for example in found]) <= 0.6
    assert not [mistake for example in found for mistake in mistakes(example)]


def test_a_period_between_two_whole_numbers_is_not_asked_as_a_choice_between_them(build, tmp_path):
    values = np.sin(2 * np.pi * np.arange(3000) / 23.5) + np.random.default_rng(0).normal(size=3000) / 20
    source = write_tsf(tmp_path / "wave.tsf", {"wave": values})
    with pytest.raises(UserError, match="no question with a clear answer"):
        build(part("q", source, task(families="period", forms="choice", length=200), examples=40))


def test_series_that_give_no_question_are_counted(build, tmp_path):
    series = {"good": NOISE, "short": [1, 2, 3], "empty": [None] * 50, "huge": NOISE[::-1] * 1e307}
    corpus = build(part("q", write_tsf(tmp_path / "odd.tsf", series) | {"split": [1, 0, 0]}, "grounded_qa"))

    assert {example.series[0].record.rpartition("/")[2] for example in examples(corpus)} == {"good"}
    assert {reason.removesuffix(" (train)") for reason in manifest_of(corpus)["parts"][0]["dropped"]} == {
        *("too short", "too many missing values", "no question with a clear answer")
    }


def test_two_real_series_go_by_number_and_in_either_order(build, tmp_path):
    cause = np.random.default_rng(1).normal(size=900).cumsum()
    rows = "".join(f"{step},{cause[step + 9]:.4f},{cause[step]:.4f}\n" for step in range(800))
    (tmp_path / "pair.csv").write_text(f"step,upstream,downstream\n{rows}")
    source = {"kind": "table", "path": tmp_path / "pair.csv"}
    found = examples(build(part("q", source, task(families="leader", length=128), examples=40)))

    assert {example.meta["value"] for example in found} == {"first", "second"}
    for example in found:
        assert "stream" not in text_of(example, "user")
        assert example.series[example.meta["value"] == "second"].name == "upstream"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (STEPS / 10 + NOISE, {"trend": "up"}),
        (NOISE, {"trend": "none", "spread": "none", "period": None, "level_shifts": None, "spikes": None}),
        (5 * np.sin(STEPS * np.pi / 12) + NOISE / 9, {"period": 24, "amplitude": pytest.approx(5, abs=0.1)}),
        (np.abs(STEPS - 100) + NOISE, {"turn": {"at": 100, "kind": "valley"}, "trend": None}),
        (NOISE - 9 * (STEPS >= 70), {"level_shifts": [{"at": 70, "size": pytest.approx(-9, abs=0.3)}], "trend": None}),
        (NOISE + 30 * (STEPS == 50), {"spikes": [{"at": 50, "size": pytest.approx(30, abs=3)}], "max_at": 50}),
        (NOISE * np.where(STEPS < 120, 1, 5), {"spread": "up"}),
        (np.where(STEPS == 0, np.nan, STEPS), {"missing": 1, "first": 1, "min_at": 1, "mean": 120, "trend": None}),
        (STEPS / 200 + NOISE, {"trend": None}),
        (np.sin(STEPS * np.pi / 3) + np.sin(STEPS * np.pi / 24), {"period": None}),
        (np.full(5, np.nan), {"missing": 5, "mean": None}),
    ],
)
def test_window_facts_state_what_is_clear_and_nothing_else(values, expected):
    facts = window_facts(values)

    assert {name: facts.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("family", "values"),
    [
        ("has_cycle", np.sin(STEPS / 4) + NOISE / 2 + 9 * (STEPS < 40)),
        ("has_anomaly", NOISE + 6 * np.exp(-(((STEPS - 100) / 12) ** 2))),
        ("is_stationary", np.sin(STEPS) + NOISE / 9),
        ("spread_change", np.sin(STEPS / 20) * (STEPS > 120) + NOISE / 99),
        ("spread_change", NOISE + 40 * (STEPS == 200)),
        ("level_shift", STEPS + NOISE),
        ("trend_shape", NOISE + 40 * (STEPS > 200)),
        ("maximum_position", np.sin(STEPS / 5)),
        ("noise_distribution", NOISE + 40 * (STEPS == 200)),
    ],
)
def test_a_question_with_no_clear_answer_is_not_asked(family, values):
    assert FAMILIES[family].find((Window(values),), Dice("")) is None


def test_facts_are_described_in_sentences():
    assert describe(window_facts(np.full(3, 2.5))) == ["The series has 3 steps.", "Every value is 2.5."]
    assert describe(window_facts(10.0 * (STEPS >= 60)))[1:] == [
        "Its mean is 7.5 and its standard deviation is 4.33.",
        "Its lowest value is 0, at step 0, and its highest is 10, at step 60.",
        "It starts at 0 and ends at 10.",
        "Its level jumps by about 10 at step 60.",
    ]


def test_numbers_keep_the_digits_that_matter():
    assert reading(1234567, 2e6) == "1234567"
    assert reading(1e9 + 0.12345, 0.5) == "1000000000.1235"
    assert reading(-1e-7, 5) == "0"
    assert reading(1.23456e20, 1e20) == "1.235e+20"
    assert [size(value) for value in (1234567, 0.0012345, 1.5e-12, 0)] == ["1230000", "0.00123", "1.5e-12", "0"]
