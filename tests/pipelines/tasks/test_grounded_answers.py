"""Grounded answers are right, and nothing but the series gives them away."""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES
from tsllm.schemas.example import Message

import grounded_marking
import grounded_truth
from grounded_marking import mistakes
from grounded_support import generated
from support import examples, part, write_tsf

CHOICE_FAMILIES = [name for name, family in FAMILIES.items() if "choice" in family.forms]


def all_mistakes(found):
    return [mistake for example in found for mistake in mistakes(example)]


@pytest.mark.parametrize("count", [600, pytest.param(10_000, marks=pytest.mark.slow)])
def test_an_independent_recomputation_agrees_with_every_answer(build, count):
    found = examples(build(part("q", "synthetic", "grounded_qa", examples=count), seed=count))

    assert len(found) == count == len({example.series[0].record for example in found})
    assert len(FAMILIES) >= 40
    assert {example.meta["family"] for example in found} == set(FAMILIES)
    assert all_mistakes(found) == []


def test_the_recomputation_imports_nothing_from_the_product():
    for module in (grounded_truth, grounded_marking):
        nodes = list(ast.walk(ast.parse(Path(module.__file__).read_text())))
        imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        assert imported and not [name for name in imported if name.startswith(("tsllm", "support"))]


@pytest.mark.parametrize("form", ["choice", "true_false", "numeric"])
def test_the_recomputation_notices_every_wrong_answer(form):
    for example in generated(120, forms=form, turns=1, explain=0):
        meta = example.meta
        if form == "choice":
            other = (meta["options"].index(meta["answer"]) + 1) % len(meta["options"])
            wrong = f"{meta['options'][other]} ({'ABCD'[other]})"
        elif form == "numeric":
            wrong = repr(meta["value"] + 2 * meta["tolerance"] + (1 if not meta["tolerance"] else 0))
        else:
            wrong = str(meta["answer"] == "False")
        example.messages[1] = Message("assistant", [wrong])
        assert mistakes(example), meta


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
        "names": tuple(series.name for series in example.series),
        "wording": (meta["wording"], meta["explained"]),
        "claim": 5 * meta["claim"] // length if numeric and "claim" in meta else meta.get("claim"),
        "first option": None if numeric else meta["options"][0],
    }


def targets(example):
    meta = example.meta
    found = {"answer": meta["answer"]}
    if meta["form"] == "choice":
        size = float if "tolerance" in meta else len
        found |= {"letter": meta["letter"], "rank": sorted(sorted(meta["options"]), key=size).index(meta["answer"])}
    return found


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


@pytest.mark.parametrize("family", CHOICE_FAMILIES)
@pytest.mark.parametrize(
    ("form", "count", "points"),
    [
        ("choice", 100, 20),
        pytest.param("choice", 2000, 5, marks=pytest.mark.slow),
        pytest.param("true_false", 2000, 5, marks=pytest.mark.slow),
    ],
)
def test_guessing_without_the_series_scores_no_better_than_chance(family, form, count, points):
    found = generated(count * 9 // 8, families=family, forms=form, turns=1)[:count]
    chance = np.mean([1 / len(example.meta["options"]) for example in found])
    excess = {name: 100 * (score - chance) for name, score in guessing_scores(found).items()}

    assert len(found) == count
    assert max(excess.values()) <= points, excess


def test_choices_are_balanced_on_real_series_that_nearly_all_rise(build, tmp_path):
    rng, steps = np.random.default_rng(0), np.arange(1500)
    rising = {f"s{row}": np.minimum(steps, 1100) * 0.05 + rng.normal(size=1500) for row in range(10)}
    source = write_tsf(tmp_path / "rising.tsf", rising) | {"split": [1, 0, 0]}
    task = {"kind": "grounded_qa", "families": "trend_direction", "forms": "choice", "length": 200}
    found = examples(build(part("q", source, task, examples=900)))

    assert len(found) > 400
    assert {tuple(sorted(example.meta["options"])) for example in found} == {("No clear trend", "Upward")}
    assert 0.43 < np.mean([example.meta["answer"] == "Upward" for example in found]) < 0.57
    assert all_mistakes(found) == []


def test_a_later_question_is_not_answered_earlier_in_its_conversation():
    found = generated(300, turns=3, explain=1)

    assert len(found) == 300
    for example in found:
        for turn, meta in enumerate(example.meta["follow_ups"], 1):
            earlier = " ".join(message.parts[0] for message in example.messages[1 : 2 * turn])
            assert meta["answer"] not in re.findall(grounded_marking.NUMBER, earlier)
