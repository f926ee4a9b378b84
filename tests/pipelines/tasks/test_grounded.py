import json
import re
from pathlib import Path

import numpy as np
import pytest

from tsllm.analysis import check_example, uncited
from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.grounded import Scene
from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES
from tsllm.pipelines.tasks.grounded.facts import describe, window_facts
from tsllm.pipelines.tasks.grounded.family import shared_phrases
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Series
from tsllm.templates.phrases import shared_names

from grounded_marking import mistakes
from grounded_support import generated
from support import blocks, examples, manifest_of, part, text_of, walks, write_tsf

WORDINGS = {"plain", "brief", "formal", "casual", "exercise", "reserved"}
STEPS = np.arange(240)
NOISE = np.random.default_rng(0).normal(size=240)


def task(**options):
    return {"kind": "grounded_qa", **options}


def scene_of(values):
    return Scene([Series("x", values)], Dice(""))


def turns_of(found):
    return [turn for example in found for turn in (example.meta, *example.meta["follow_ups"])]


def test_questions_come_in_every_form_style_wording_and_length():
    found = generated(400)

    assert {(turn["form"], turn["explained"]) for turn in turns_of(found)} == {
        (form, explained) for form in ("choice", "true_false", "numeric", "open") for explained in (True, False)
    }
    assert {len(example.messages) for example in found} == {2, 4, 6}
    assert {example.meta["wording"] for example in found} == WORDINGS


def phrases_in(entry):
    if isinstance(entry, str):
        return [entry]
    return [phrase for part in (entry.values() if isinstance(entry, dict) else entry) for phrase in phrases_in(part)]


def test_every_family_has_every_wording_and_its_phrases_are_well_formed():
    for family in FAMILIES.values():
        phrases = family.phrases
        assert "like" in phrases or set(phrases["ask"]) == WORDINGS, family.name
        assert {key.partition(".")[0] for key in phrases.get("after", ())} <= set(FAMILIES), family.name
        assert {name for one in phrases_in(phrases) for name in shared_names(one)} <= set(shared_phrases())
        if "choice" in family.forms and family.verdicts:
            assert len({len(phrases["answers"][name]["option"]) for name in family.verdicts}) == 1, family.name


def test_the_docs_list_every_family():
    pages = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[3] / "docs").rglob("*.md"))

    assert [name for name in FAMILIES if f"`{name}`" not in pages] == []


def test_the_plugin_of_the_docs_asks_its_question_and_cites_its_answer(tmp_path, monkeypatch):
    (tmp_path / "service.py").write_text(blocks("docs/how-to/question-families.md", "python")[0])
    (tmp_path / "service.yaml").write_text(blocks("docs/how-to/question-families.md", "yaml")[0])
    monkeypatch.syspath_prepend(tmp_path)
    found = generated(20, families="service:TOPIC", forms="numeric", turns=1)

    assert len(found) >= 15
    for example in found:
        assert example.meta["family"] == "headroom"
        assert {check.verdict for _, check in check_example(example)} == {True}
        assert example.meta["value"] >= 0
    assert load_recipe({"parts": [part("q", "synthetic", task(families="service:TOPIC"))]}).parts[
        0
    ].task.plugins() == ["service"]


def test_a_bare_conversation_shows_no_dates_and_no_length():
    for example in generated(20, families="maximum_position", bare=1, turns=1):
        assert example.meta["template"] == "bare"
        assert not re.search(r"\d{3}", text_of(example, "user"))


def test_requests_off_the_topic_are_declined_only_where_a_recipe_asks_for_that():
    found = generated(30, families="off_topic")

    assert len(found) == 30 and all("I can only describe" in text_of(example, "assistant") for example in found)
    assert "off_topic" not in load_recipe({"parts": [part("q", "synthetic", task())]}).parts[0].task.families


def test_the_short_form_has_a_few_words_in_and_a_word_or_number_out():
    found = generated(300, forms="short", families=["trend", "extremes", "dependence", "gaps"])

    assert len(found) >= 295
    for example in found:
        assert len(example.messages) == 2
        assert len(text_of(example, "user").split()) <= 12
        assert text_of(example, "assistant") == example.meta["answer"]
        assert len(example.meta["answer"].split()) == 1
        assert ("tolerance" in example.meta) != (example.meta["answer"] in example.meta.get("options", ()))
    assert not [mistake for example in found for mistake in mistakes(example)]


def test_meta_holds_what_a_scorer_needs():
    for example in generated(100, forms="choice", explain=0):
        meta = example.meta
        assert meta["options"]["ABCD".index(meta["letter"])] == meta["answer"]
        assert text_of(example, "assistant") == f"{meta['answer']} ({meta['letter']})"
        assert all(option in text_of(example, "user") for option in meta["options"])
        assert meta["topic"] == FAMILIES[meta["family"]].topic.name
        assert meta["answer_class"] in (meta["value"], "number", "time", "duration", "name")


def test_chosen_families_and_forms_still_give_an_example_for_nearly_every_series():
    found = generated(300, families=["trend", "has_anomaly", "leader"], forms=["choice", "true_false"], turns=1)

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
        asked = {turn["wording"] for turn in turns_of(found)} - {"follow_up"}
        return asked | {example.meta["template"] for example in found}

    assert names("train") == {"plain"}
    assert names("test") == {"plain", "casual"}


def test_the_reserved_wording_stays_out_of_training_by_default(build):
    corpus = build(part("q", "synthetic", task(families="extremes", turns=1), examples=400))

    assert {example.meta["wording"] for example in examples(corpus, split="train")} == WORDINGS - {"reserved"}
    assert "reserved" in {example.meta["wording"] for example in examples(corpus, split="[tv][ea]*")}


def test_a_users_template_replaces_one_familys_question_and_not_its_answer(tmp_path):
    (tmp_path / "period.jinja").write_text("{# wording: mine #}\nWie lang ist ein Zyklus?\n")
    options = {"families": "period", "forms": "numeric", "explain": 0, "turns": 1}
    own, builtin = generated(20, templates=str(tmp_path), **options), generated(20, **options)

    assert len(own) == 20 and all("Wie lang ist ein Zyklus?" in text_of(example, "user") for example in own)
    assert {example.meta["wording"] for example in own} == {"mine"}
    assert [text_of(example, "assistant") for example in own] == [text_of(example, "assistant") for example in builtin]
    assert not any(re.search(r"\bevery \d* ?\w+, .* to ", text_of(example, "user")) for example in own)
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
        ({"families": "nowhere:TOPIC"}, "cannot load the topic 'nowhere:TOPIC'"),
        ({"families": []}, "unknown family"),
        ({"forms": "multiple_choice"}, "unknown form 'multiple_choice'"),
        ({"families": "mean", "forms": "choice"}, "'mean' is asked only as numeric, open, short"),
        ({"families": "stationarity", "forms": "numeric"}, "no family of stationarity is asked as numeric"),
        ({"forms": "choice", "turns": 2}, "later turns need the form"),
        ({"families": "granger_cause", "length": 32}, "'granger_cause' needs 96 steps"),
        ({"held_out_wordings": "casul"}, "no template has a wording named 'casul'.*casual"),
    ],
)
def test_options_that_cannot_work_are_refused_with_the_recipe(options, message):
    with pytest.raises(UserError, match=message):
        load_recipe({"parts": [part("q", "synthetic", task(**options))]})


def test_a_real_window_stays_within_its_split_and_is_the_sources_own_unless_marked(build, tmp_path):
    series = walks(6, 1000)
    corpus = build(part("q", write_tsf(tmp_path / "walks.tsf", series), "grounded_qa", examples=200))

    for split, (start, stop) in {"train": (0, 800), "validation": (800, 900), "test": (900, 1000)}.items():
        found = examples(corpus, split=split)
        assert found
        for shown in (series for example in found for series in example.series):
            end = shown.offset + len(shown.values)
            assert start <= shown.offset and end <= stop
            own = series[shown.record.rpartition("/")[2]][shown.offset : end]
            assert np.array_equal(shown.values, own) or shown.derived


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
    assert not [entry for example in found for entry, check in check_example(example) if not check.verdict]


def test_other_windows_are_tried_before_an_example_is_dropped_and_the_answers_stay_even(build, tmp_path):
    noise = np.random.default_rng(0).normal(size=(4, 3000))
    source = write_tsf(tmp_path / "noise.tsf", dict(zip("abcd", noise, strict=True)))
    found = examples(build(part("q", source, task(families="higher_half", forms="choice", length=16), examples=200)))

    assert len(found) >= 180
    assert 0.4 <= np.mean([example.meta["value"] == "first" for example in found]) <= 0.6
    assert not [mistake for example in found for mistake in mistakes(example)]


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
    found = examples(build(part("q", source, task(families="leader", length=128, turns=1), examples=40)))

    assert {example.meta["value"] for example in found} == {"first", "second", "neither"}
    assert any("planted" not in example.meta for example in found)
    for example in found:
        assert "stream" not in text_of(example, "user")
        if "planted" not in example.meta:
            assert example.series[example.meta["value"] == "second"].name == "upstream"


@pytest.mark.parametrize(
    ("family", "values"),
    [
        ("has_anomaly", NOISE + 6 * np.exp(-(((STEPS - 100) / 12) ** 2))),
        ("is_stationary", np.sin(STEPS) + NOISE / 9),
        ("spread_change", np.sin(STEPS / 20) * (STEPS > 120) + NOISE / 99),
        ("spread_change", NOISE + 40 * (STEPS == 200)),
        ("trend_shape", NOISE + 40 * (STEPS > 200)),
        ("maximum_position", np.sin(STEPS / 5)),
        ("noise_distribution", NOISE + 40 * (STEPS == 200)),
    ],
)
def test_a_question_with_no_clear_answer_is_not_asked(family, values):
    finding = FAMILIES[family].find(scene_of(values))

    assert finding is None or finding.answer not in FAMILIES[family].verdicts


def test_noise_that_grows_has_no_one_level():
    assert FAMILIES["noise_level"].find(scene_of(NOISE))
    assert FAMILIES["noise_level"].find(scene_of(NOISE * (1 + STEPS / 60))) is None


@pytest.mark.parametrize(
    ("family", "field", "single", "tied"),
    [
        ("largest_jump", "at", STEPS // 200, STEPS // 100),
        ("longest_gap", "longest_start", np.where(STEPS == 50, np.nan, 1), np.where(STEPS % 99 == 50, np.nan, 1)),
    ],
)
def test_a_tie_is_not_given_one_place(family, field, single, tied):
    assert FAMILIES[family].find(scene_of(1.0 * single)).evidence.get(field)
    assert not FAMILIES[family].find(scene_of(1.0 * tied)).evidence.get(field)


def test_only_a_rounded_result_is_hedged():
    scene = scene_of(NOISE)
    written = [uncited(f"{scene.percent(one):about}") for one in ("100 * 2 / 1", "100 * 2 / 3")]

    assert written == ["200%", "about 67%"]


def test_numbers_keep_what_can_be_seen_and_worked_sums_add_up_as_printed():
    scene = scene_of(np.array([1234567.0, 3456789.0, 2345678.0]))
    high, low = scene.level("max(x)"), scene.level("min(x)")

    assert (high.bare, low.bare, (high - low).bare) == ("3460000", "1230000", "2230000")
    assert scene.value((high - low).as_printed) == 2230000
    assert scene_of(1e9 + np.array([0.12345, 0.6])).level("min(x)").bare == "1000000000.123"


@pytest.mark.parametrize(
    ("values", "expected", "sentence"),
    [
        (STEPS / 10 + NOISE, {"trend": "up"}, "It trends upward."),
        (NOISE, {"trend": "none", "period": None, "level_shifts": None, "spikes": None}, "It has no clear trend."),
        (5 * np.sin(STEPS * np.pi / 12) + NOISE / 9, {"period": 24}, "It repeats about every 24 steps."),
        (
            10.0 * (STEPS >= 60),
            {"level_shifts": [{"at": 60, "size": pytest.approx(10)}]},
            "It starts at 0 and ends at 10.",
        ),
        (
            NOISE + 30 * (STEPS == 50),
            {"spikes": [{"at": 50, "size": pytest.approx(30, abs=3)}]},
            "It has no clear trend.",
        ),
        (np.full(5, np.nan), {"missing": 5, "mean": None}, "It lacks 5 of its values."),
    ],
)
def test_window_facts_state_what_is_clear_and_nothing_else(values, expected, sentence):
    facts = json.loads(json.dumps(window_facts(values), allow_nan=False))

    assert {name: facts.get(name) for name in expected} == expected
    assert sentence in describe(facts)
