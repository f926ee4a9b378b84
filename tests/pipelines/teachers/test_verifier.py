from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tsllm.pipelines.tasks.showing import measure
from tsllm.pipelines.teachers.verifier import Evidence, tidy, verify
from tsllm.pipelines.teachers.verifier.reading.cutting import clauses_of
from tsllm.schemas.record import Channel, Record

from verifier_support import cases, evidence_on, mistakes, subjects

ANSWERS = sorted(Path(__file__).parent.glob("answers_*.yaml"))


def test_planted_errors_are_rejected_and_correct_answers_kept():
    """As in the manual. Held-out mistakes are counted and not shown, so that nobody tunes on them."""
    results = {file.stem: mistakes(file) for file in ANSWERS}
    counts = {name: (len(rejected), len(missed)) for name, (rejected, missed, _, _) in results.items()}
    most = {"answers_blind": (2, 13), "answers_held_out": (2, 9), "answers_tuning": (4, 93)}
    for name, (most_rejected, most_missed) in most.items():
        assert counts[name][0] <= most_rejected and counts[name][1] <= most_missed


@pytest.mark.parametrize(
    ("report", "fault"),
    [
        ("kein frischer myokardinfarkt", "wrong diagnosis"),
        ("ingen infarkt", "wrong diagnosis"),
        ("kein block. infarkt nicht auszuschliessen", None),
    ],
)
def test_a_finding_that_a_german_or_swedish_report_denies_is_no_ground_for_a_claim(report, fault):
    evidence = evidence_on("normal")
    evidence = replace(evidence, record=replace(evidence.record, report=report))
    assert verify("An infarction is seen.", evidence).fault == fault


@pytest.mark.parametrize(
    ("subject", "text", "fault"),
    [
        ("nile", "The mean is 1,200.", "wrong number"),
        ("nile", "The maximum is at step 60.", "wrong position"),
        ("sales", "Sales trend upward.", "wrong direction"),
        ("load", "It repeats every 48 hours.", "wrong pattern"),
        ("load", "Demand peaks at 4 am.", "wrong position"),
        ("climate", "Channel 5 is flat.", "wrong channel"),
        ("normal", "There is atrial flutter.", "wrong diagnosis"),
        ("normal", "He has a sinus rhythm.", "wrong attribute"),
        ("normal", "Sinusrhythmus.", "not in English"),
        ("nile", "Given the measured facts, it is noisy.", "speaks of the teacher's notes"),
        ("nile", "It goes up and down and " * 6 + "ends.", "garbled"),
        ("nile", "The river gave us 1,290 to drink.", "wrong number"),
        ("strain", "A lorry drove on at step 30.", "wrong position"),
        ("climate", "Wind speed climbs too.", "wrong channel"),
        ("normal", "The QT interval is drawn out.", "wrong diagnosis"),
        ("nile", "That is outside what I can do.", "refusal"),
        ("nile", "The river ran high in its early decades and low in later", "truncated"),
        ("nile", "From 1,120 to 740 is a loss of 380, or 34%.", None),
        ("nile", "<think>The mean is", "empty"),
        ("nile", "<think>The mean is 3.</think> The mean is 919.", None),
        ("nile", "The two halves are mirror images, and the big picture is simple.", None),
    ],
)
def test_each_fault_has_its_reason(subject, text, fault):
    assert verify(tidy(text), evidence_on(subject)).fault == fault


@pytest.mark.parametrize("thoughts", ["<think>Hm.</think>", "Hm.\n</think>\n", "<think>Hm.</think><think>So.</think>"])
def test_a_reasoning_models_thoughts_stay_out_of_the_answer(thoughts):
    assert tidy(f"{thoughts}\nIt is noisy.") == "It is noisy."


@pytest.mark.parametrize("whole", ["series", "dataset", "recording"])
def test_a_time_is_marked_with_all_of_its_words(whole):
    (clause,) = clauses_of(f"It is high in the first half of the {whole}.", evidence_on("nile"))
    assert clause.text == "it is high in @0."


def test_only_claims_that_were_checked_are_counted():
    nile = evidence_on("nile")
    assert verify("A river. Next year may bring 5,000.", nile).claims == 0
    assert verify("The mean is 919, and the maximum of 1370 came in 1879.", nile).claims == 3


def test_no_text_and_no_series_makes_it_fail():
    rng = np.random.default_rng(0)
    texts = [case.text for file in ANSWERS for case in cases(file)]
    words = " ".join(texts).split(" ") + ["0", "1e999", "9" * 400, "@3", "#7", "&1", "step 999999999", "0 days"] * 40
    odd = [[1.0] * 4, [0.0, np.nan, 0, 0, np.nan, 1], [1e99, -1e99, 0, 5], rng.normal(size=9) * 1e-200]
    records = [
        Record("r", "d", [Channel("x", values), Channel("(", values[::-1][:4])], split="train") for values in odd
    ]
    evidence = [Evidence(record, measure([record.window(c) for c in record.channels])) for record in records]
    evidence += map(evidence_on, subjects())
    for _ in range(600):
        text = texts[rng.integers(len(texts))].split(" ")
        for place in rng.integers(len(text), size=rng.integers(4)):
            text[place] = words[rng.integers(len(words))]
        assert verify(" ".join(text), evidence[rng.integers(len(evidence))]).claims >= 0
