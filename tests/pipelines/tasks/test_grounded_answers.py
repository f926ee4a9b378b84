"""Grounded answers are right, and nothing but the series gives them away."""

import ast
import re
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

from tsllm.analysis import check_example
from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES
from tsllm.schemas.example import Message
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record

import grounded_marking
import grounded_truth
from grounded_marking import mistakes
from grounded_support import asked_about, generated
from support import examples, part, text_of

CHECKED = [name for name in FAMILIES if hasattr(grounded_truth, name)]
CHOICE_FAMILIES = [name for name in CHECKED if "choice" in FAMILIES[name].forms]
CHECKED_TOPICS = sorted({FAMILIES[name].topic.name for name in CHECKED})
HOURS = np.arange(6000)


def all_mistakes(found):
    uncited = [(entry, check) for example in found for entry, check in check_example(example) if not check.verdict]
    return [mistake for example in found for mistake in mistakes(example)] + uncited


def hourly(**channels):
    named = [Channel(name, values) for name, values in channels.items()]
    return Record(
        "r",
        "meters",
        named,
        "train",
        start=datetime(2021, 5, 3),
        freq=Frequency.parse("h"),
        description="Meter readings.",
    )


def red_noise(seed, memory):
    return scipy.signal.lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=len(HOURS)))


@pytest.mark.parametrize("count", [300, pytest.param(5000, marks=pytest.mark.slow)])
def test_an_independent_recomputation_agrees_with_every_answer(build, count):
    found = examples(build(part("q", "synthetic", "grounded_qa", examples=count), seed=count))

    assert len(found) == count == len({example.series[0].record for example in found})
    assert len({example.meta["family"] for example in found}) >= (60 if count < 1000 else len(CHECKED))
    assert all_mistakes(found) == []


def test_the_recomputation_imports_nothing_from_the_product():
    for file in (*Path(grounded_truth.__file__).parent.glob("*.py"), Path(grounded_marking.__file__)):
        nodes = list(ast.walk(ast.parse(file.read_text())))
        imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        assert imported and not [name for name in imported if name.startswith(("tsllm", "support"))]


@pytest.mark.parametrize("form", ["choice", "true_false", "numeric", "short"])
def test_the_recomputation_and_the_citations_notice_every_wrong_reply(form):
    for example in generated(60, families=CHECKED_TOPICS, forms=form, turns=1, explain=0):
        meta = example.meta
        if "options" in meta:
            wrong = meta["options"][meta["options"].index(meta["answer"]) - 1]
        else:
            wrong = repr(meta["value"] + 2 * meta["tolerance"] + 1)
        example.messages[1] = Message("assistant", [f"{wrong} (A)" if form == "choice" else wrong])
        assert mistakes(example), meta


def test_the_recomputation_notices_an_answer_that_suits_another_series():
    found = generated(150, families=["trend_direction", "level_shift", "maximum", "period", "leader"], turns=1)
    for example in found:
        for series in example.series:
            series.values = -7.3 - 2 * series.values[::-1] if len(example.series) == 2 else -7.3 - 2 * series.values
    changed = [one for one in found if one.meta["answer_class"] in ("up", "down", "first", "second", "number")]

    assert len(changed) > 60
    assert all(mistakes(example) for example in changed)


@pytest.mark.parametrize("count", [40, pytest.param(600, marks=pytest.mark.slow)])
def test_answers_on_real_series_agree_with_the_recomputation(build, samples, count):
    monash = {"kind": "monash", "path": samples / "monash", "include": ["m4_hourly", "nn5*", "tourism_m*", "bitcoin*"]}
    sources = {"monash": monash, "ett": {"kind": "table", "path": samples / "ett"}, "classic": "classic"}
    found = examples(build(*(part(name, source, "grounded_qa", examples=count) for name, source in sources.items())))

    assert len(found) >= 2.9 * count
    assert all_mistakes(found) == []


def cues(example):
    """All that a reader who skips the series could go by."""
    meta, length = example.meta, len(example.series[0].values)
    numeric = "tolerance" in meta
    return {
        "length": length // 100,
        "frequency": example.series[0].freq[:2],
        "names": tuple(series.name for series in example.series)[:1],
        "wording": (meta["wording"], meta["explained"]),
        "first option": None if numeric else meta["options"][0],
    }


def targets(example):
    meta = example.meta
    rank = sorted(sorted(meta["options"]), key=len).index(meta["answer"])
    return {"answer": meta["value"], "letter": meta["letter"], "rank": rank}


def guessing_scores(found):
    """Of always giving the commonest target, and of learning it for each cue on one half to guess on the other."""
    truths, seen = [targets(example) for example in found], [cues(example) for example in found]
    scores, half = {}, len(found) // 2
    for target in truths[0]:
        column = [truth[target] for truth in truths]
        scores[target] = Counter(column).most_common(1)[0][1] / len(found)
        for cue in seen[0]:
            rows, hits = [(one[cue], value) for one, value in zip(seen, column, strict=True)], 0
            for learnt, tested in ((rows[:half], rows[half:]), (rows[half:], rows[:half])):
                counts = defaultdict(Counter)
                for key, value in learnt:
                    counts[key][value] += 1
                hits += sum(key in counts and counts[key].most_common(1)[0][0] == value for key, value in tested)
            scores[f"{target} by {cue}"] = hits / len(found)
    return scores


@pytest.mark.slow
@pytest.mark.parametrize("family", CHOICE_FAMILIES)
def test_guessing_without_the_series_scores_no_better_than_chance(family):
    count, points = 800, 7
    found = generated(count * 9 // 8, families=family, forms="choice", turns=1, length=[128, 512])[:count]
    chance = np.mean([1 / len(example.meta["options"]) for example in found])
    excess = {name: 100 * (score - chance) for name, score in guessing_scores(found).items()}

    assert len(found) == count
    assert max(excess.values()) <= points, excess


def test_answers_are_balanced_on_real_series_that_all_rise_and_edits_keep_counts_whole():
    record = hourly(visits=np.rint(HOURS / 20 + 10 + 3 * red_noise(0, 0)).clip(0))
    found = asked_about([record], 240, families="trend_direction", forms="choice", turns=1, length=200)
    shares = Counter(example.meta["value"] for example in found)

    assert len(found) == 240 and min(shares[name] for name in ("up", "down", "none")) > 60
    for example in found:
        (shown,) = example.series
        assert bool(shown.derived) == ("planted" in example.meta) >= (example.meta["value"] != "up")
        assert not re.search("visits|Meter readings", text_of(example, "user") + text_of(example, "assistant"))
        assert shown.values.min() >= 0 and np.array_equal(shown.values, shown.values.round())
    assert not all(example.series[0].derived for example in found)
    assert all_mistakes(found) == []


def test_a_faint_daily_cycle_is_never_called_no_cycle():
    """Its strength comes and goes, so that some windows of the channel show it plainly and others barely."""
    daily = np.sin(2 * np.pi * HOURS / 24) * np.where(HOURS // 750 % 2, 12, 0.7)
    found = asked_about([hourly(load=daily + red_noise(1, 0.6))], 150, families="has_cycle", turns=1, length=336)
    denied = [example.series[0].values for example in found if example.meta["value"] == "no"]

    def p_value(values):
        white = values[1:] - np.corrcoef(values[1:], values[:-1])[0, 1] * values[:-1]
        power = np.abs(np.fft.rfft(white, len(values))) ** 2
        return np.exp(-power[len(values) // 24] / power[1:].mean())

    assert len(denied) > 40
    assert np.mean([p_value(values) < 0.05 for values in denied]) <= 0.1


def test_twelve_hours_is_not_the_period_where_lag_24_correlates_more():
    """Load with a morning and an evening peak, which are nearly equal on some days and not on others."""
    uneven = np.where(HOURS // 750 % 2, 1.2, 0.2)
    load = np.sin(2 * np.pi * HOURS / 12) + uneven * np.sin(2 * np.pi * HOURS / 24) + red_noise(2, 0) / 10
    found = asked_about([hourly(load=load)], 120, families="period", turns=1, length=240)
    unedited = [example for example in found if not example.series[0].derived]

    assert len(unedited) > 20
    assert {example.meta["value"] for example in unedited} == {24}


@pytest.mark.parametrize("source", ["generated", "real"])
def test_the_raw_scale_does_not_tell_which_series_is_noisier(source):
    options = {"families": "noisier", "forms": "choice", "turns": 1, "length": 128}
    wave = np.sin(HOURS / 9)
    record = hourly(calm=wave + red_noise(3, 0) / 30, rough=5 * wave + 3 * red_noise(4, 0))
    found = generated(200, **options) if source == "generated" else asked_about([record], 200, **options)

    for scale in (np.std, np.ptp):
        larger = ["first" if scale(one.series[0].values) > scale(one.series[1].values) else "second" for one in found]
        assert 0.38 < np.mean([guess == one.meta["value"] for guess, one in zip(larger, found, strict=True)]) < 0.62


def test_honest_answers_and_dates_come_up_on_real_series():
    record = hourly(load=50 + red_noise(5, 0.3), other=20 + red_noise(6, 0.3))
    found = asked_about([record], 150, families=["limits", "maximum_position", "higher_half"], forms="open")
    replies = " ".join(text_of(example, "assistant") for example in found)

    assert {"false_premise", "not_in_data", "time"} <= {example.meta["answer_class"] for example in found}
    assert re.search(r"\d\d:00 on .*May", replies) and not re.search(r"step (\d+) to step \1\b", replies)
    assert all_mistakes(found) == []


def test_later_turns_refer_back_take_any_form_and_ask_for_nothing_that_was_said():
    found = generated(200, families=CHECKED_TOPICS, turns=3)
    later = [(example, turn, meta) for example in found for turn, meta in enumerate(example.meta["follow_ups"], 1)]

    assert len(found) == 200
    assert {meta["form"] for *_, meta in later} == {"choice", "true_false", "numeric", "open"}
    assert {"why", "maximum"} & {meta.get("follows") for *_, meta in later}
    assert np.mean(["follows" in meta for *_, meta in later]) > 0.2
    for example, turn, meta in later:
        if meta["form"] == "numeric":
            earlier = " ".join(message.parts[0] for message in example.messages[1 : 2 * turn])
            assert meta["answer"] not in re.findall(grounded_marking.NUMBER, earlier)


def test_later_turns_ask_no_lopsided_verdict_and_presume_nothing_untrue():
    later = [turn for example in generated(250, turns=3) for turn in example.meta["follow_ups"]]
    unlinked = [turn for turn in later if "follows" not in turn and turn["form"] != "true_false"]
    verdicts = [turn for turn in unlinked if turn["answer_kind"] == "verdict"]

    assert verdicts and all(FAMILIES[turn["family"]].balanced for turn in verdicts)
    assert not [turn for turn in later if turn["value"] == "false_premise" and turn.get("follows") != "why"]


def test_outliers_are_graded_down_to_three_standard_deviations_and_hedged_below():
    found = asked_about([hourly(load=50 + red_noise(7, 0))], 200, families="is_outlier", turns=1)
    scores = defaultdict(list)
    for example in found:
        values = example.series[0].values
        scores[example.meta["value"]].append(abs(values[example.meta["given"]["step"]] - values.mean()) / values.std())

    assert 3 < min(scores["yes"]) < 3.3 and 2 < min(scores["weak"]) <= max(scores["weak"]) < 3
    assert abs(len(scores["yes"]) - len(scores["no"])) < 40 and all_mistakes(found) == []


def test_shots_are_answered_questions_of_the_same_family_about_other_windows():
    record = hourly(load=50 + red_noise(8, 0.8), other=red_noise(9, 0.8))
    families = ["trend_direction", "range_mean", "correlation_sign"]
    found = asked_about([record], 30, families=families, shots=2, length=64, forms=["open", "short"])

    assert {example.meta["shots"] for example in found} == {2} and all_mistakes(found) == []
    for example in found:
        own = [example.series[index] for index in example.meta["series"]]
        assert len(example.series) == 3 * len(own) and example.series[-len(own) :] == own
        assert all(abs(shot.offset - own[0].offset) >= 64 for shot in example.series[: -len(own)])
        assert {entry["at"][0] for entry in example.meta["citations"]} >= {1, 3, 5}


def test_edited_channels_keep_their_names_but_not_their_dates():
    record = hourly(**{name: 50 + red_noise(seed, 0.5) for seed, name in enumerate(["north", "south", "east"])})
    found = asked_about([record], 20, families=["odd_one_out", "fault_onset"], turns=1)

    assert found and all("north" in text_of(example, "user") for example in found)
    assert not any(re.search(r"20\d\d|\d:00", text_of(example, "user")) for example in found)


def test_a_count_of_no_shifts_is_backed_by_its_citation():
    found = generated(24, families="level_shift_count", forms="short")
    assert "0" in {example.meta["answer"] for example in found} and all_mistakes(found) == []
