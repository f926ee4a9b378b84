"""What `open_qa` and `report` show to the teacher and to the student."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from teacher_records import heartbeats, subjects

from tsllm import sources
from tsllm.analysis import check_example
from tsllm.analysis.registry import functions
from tsllm.pipelines.tasks import Dice, Drop, Kit
from tsllm.pipelines.tasks.open_qa import OpenQa
from tsllm.pipelines.tasks.report import Report
from tsllm.pipelines.tasks.teacher_task import weighted_choice
from tsllm.pipelines.teachers.checks import check_reply
from tsllm.pipelines.teachers.diagnoses import Finding
from tsllm.pipelines.teachers.ecg import findings_of, heart_rates, mean_rate
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources import About

from support import examples, part, text_of


def drafts(task, record, count=1, max_tokens=4096, split=0, **teacher):
    task = task.with_teachers([{"name": "a", "kind": "openai", "model": "m", **teacher}], About("", ""))
    kit = Kit({name: task.wordings(name) for name in task.prompts()}, max_tokens)
    span = record.spans()[split]
    group = task.candidates(record, span)[0]
    dice = [Dice(str(number)) for number in range(count)]
    return [task.make(record, span, group, int(own.choice(group.positions)), own, kit) for own in dice]


def shown_values(draft):
    return " ".join(re.findall(r"^step \d+.*: (.*)$", draft.request.prompt, re.MULTILINE)).split()


def answered(draft, reply):
    verdict = check_reply(reply, draft.evidence)
    assert verdict.fault is None, verdict
    return draft.with_words(verdict.text)


def test_the_teacher_sees_values_and_facts_and_the_student_neither():
    for draft in drafts(OpenQa(), subjects()["load"], 20):
        values, student = draft.series[0].values, text_of(draft, "user")
        facts = draft.meta["facts"]["demand"]
        assert (facts["max"], facts["min_at"]) == (values.max(), values.argmin())
        assert facts["mean"] == pytest.approx(values.mean())
        shown = shown_values(draft)
        assert np.array(shown, float) == pytest.approx(values, abs=0.5)
        assert f"argmax(x) = step {values.argmax()} " in draft.request.prompt
        assert draft.request.prompt.partition("Question: ")[2] in student
        assert "<0>" in student and shown[0] not in student and "mean(x)" not in student


@pytest.mark.parametrize("name", ["MLII", "first ECG V1", "ECG1"])
def test_any_ecg_gets_checked_reports_and_no_open_questions(name):
    lead = replace(heartbeats(72)[1], name=name)
    record = Record("a", "a", [lead], split="train", freq=Frequency.parse("10ms"), labels=("atrial flutter",))
    with pytest.raises(Drop, match="diagnoses cannot be checked"):
        drafts(OpenQa(), record)
    (draft,) = drafts(Report(), record)
    assert check_reply("There is an old infarct.", draft.evidence).fault == "wrong diagnosis"
    assert drafts(OpenQa(), replace(record, freq=Frequency.parse("h")))  # a voltage, but no heart's


def test_values_are_shown_at_the_precision_and_scale_that_the_recipe_asks():
    (draft,) = drafts(OpenQa(length=120, precision=1, normalise="minmax"), subjects()["sales"])
    shown = shown_values(draft)
    assert (shown[0], shown[20], shown[83], shown[118]) == ("0.6", "NaN", "1.0", "0.0")
    assert "max(x) = 468" in draft.request.prompt
    assert "argmax(x) = step 83 (Sat 2023-03-25)" in draft.request.prompt
    assert draft.series[0].values[83] == 468


def test_a_teacher_that_sees_gets_a_plot_instead_of_numbers():
    (draft,) = drafts(OpenQa(channels=2), subjects()["climate"], show="plot")
    assert "\nstep 0" not in draft.request.prompt
    assert draft.request.plot.titles == ["temperature (°C)", "humidity (%)"]


def test_weights_decide_types_and_styles_and_one_channel_has_no_relation():
    made = drafts(
        OpenQa(types={"trend": 3, "pattern": 1, "relation": 9}, styles="brief", length=8), subjects()["load"], 200
    )
    counts = Counter(draft.meta["type"] for draft in made)
    assert counts.keys() == {"trend", "pattern"} and 130 <= counts["trend"] <= 170
    assert {draft.meta["style"] for draft in made} == {"brief"}


def test_a_new_teacher_takes_examples_only_for_itself():
    dice = [Dice(str(number)) for number in range(300)]
    before, after = (
        [weighted_choice(w, own, "") for own in dice] for w in ({"a": 1, "b": 1}, {"c": 1, "b": 1, "a": 1})
    )
    assert all(new in (old, "c") for old, new in zip(before, after, strict=True))
    assert 75 <= after.count("c") <= 125


def test_dull_and_broken_stretches_are_not_asked_about():
    noise = np.random.default_rng(0).normal(size=64)
    values = np.concatenate([np.zeros(200), noise, np.full(100, np.nan), np.full(100, 1e200) * np.resize([1, 2], 100)])
    for draft in drafts(OpenQa(), Record("r", "d", [Channel("x", values)], split="train"), 50):
        window = draft.series[0].values
        assert np.isnan(window).mean() <= 0.1 and np.nanmax(window) < 10
        assert np.mean(np.diff(window) != 0) >= 0.25
    with pytest.raises(Drop, match="nearly constant"):
        drafts(OpenQa(), Record("r", "d", [Channel("x", np.zeros(99))], split="train"))


def test_an_example_with_no_room_for_an_answer_is_dropped_before_it_is_paid_for():
    with pytest.raises(Drop, match="max_tokens"):
        drafts(Report(), subjects()["normal"], max_tokens=300)


def test_what_a_teacher_is_told_is_never_rejected():
    for record in (subjects()[name] for name in ("load", "sales", "climate")):
        for draft in drafts(OpenQa(channels=1), record, 8):
            told = draft.request.prompt.partition("Measurements: ")[2].splitlines()[0].split("; ")
            claims = [(value or "so", expression) for expression, _, value in (one.partition(" = ") for one in told)]
            example = answered(draft, "".join(f"{{{value}|{expression}}}. " for value, expression in claims))
            assert [result.verdict for _, result in check_example(example)] == [True] * len(told)


def test_a_prompt_that_was_written_before_gives_the_same_request():
    first, second = (drafts(OpenQa(), subjects()["climate"])[0] for _ in range(2))
    second.prompt = first.request.prompt
    assert second.request == first.request and second.quote().key == first.request.key(first.teacher, 1)


def test_all_prompts_open_alike_and_name_only_functions_that_exist():
    made = [drafts(OpenQa(), subjects()[name])[0] for name in ("load", "sales", "climate")]
    (rules,) = {draft.request.system.partition("You are a careful")[0] for draft in made}
    assert len(named := set(re.findall(r"(\w+)\(", rules))) > 40 and named <= functions().keys()


@pytest.mark.parametrize("name", ["normal", "infarct"])
def test_the_wordings_that_an_ecg_teacher_is_told_are_accepted(name):
    (draft,) = drafts(Report(), subjects()[name])
    sentences = [
        f'There is {{{one.names[0]}|finding("{one.statement}")}}'
        + (f', meaning {{{one.meaning}|finding("{one.statement}")}}.' if one.meaning else ".")
        for one in draft.evidence.findings
    ]
    assert all(one.meaning in draft.request.prompt for one in draft.evidence.findings if one.meaning)
    assert check_reply(" ".join(sentences), draft.evidence).problems == ()


def test_only_questions_that_invite_a_forecast_allow_one():
    for topic, fault in (("continuation", None), ("statistics", "unverifiable figure")):
        (draft,) = drafts(OpenQa(types=topic), subjects()["load"])
        assert check_reply("It will reach {6,000|forecast}.", draft.evidence).fault == fault
        assert ("{words|forecast}" in draft.request.system) == (fault is None)


def test_the_cache_key_follows_the_data_and_the_question_and_not_the_files_name():
    def key(record, **options):
        return drafts(OpenQa(length=100, **options), record)[0].quote().key

    load = subjects()["load"]
    renamed = replace(load, id="other", dataset="other")
    longer = replace(load, channels=[replace(load.channels[0], values=np.append(load.channels[0].values, 1))])
    revised = replace(load, channels=[replace(load.channels[0], values=load.channels[0].values + 1)])
    assert key(renamed) == key(load, least_claims=3, attempts=5) == key(load)
    assert len({key(load), key(revised), key(load, guidance="Be kind."), key(load, precision=0)}) == 4
    sample_key = OpenQa().sample_key
    assert sample_key(load) == sample_key(renamed) == sample_key(longer) != sample_key(revised)


def test_a_report_as_context_cannot_cite_the_horizon():
    record = replace(subjects()["load"], split=None, cuts=(150, 160), texts=((60, "A cold spell."),))
    (draft,) = drafts(Report(use="context"), record)
    history, target = draft.series
    assert check_reply(f"It will reach {{{target.values.max()}|max(x2)}}.", draft.evidence).fault
    example = answered(draft, f"It reached {{{history.values.max()}|max(x)}}.")
    ((entry, result),) = check_example(example)
    assert (entry["at"][0], result.verdict) == (0, True)


@pytest.mark.parametrize("use", ["target", "context"])
@pytest.mark.parametrize(
    ("name", "words"), [("infarct", "Findings: inferior myocardial infarction; left"), ("wrist", "Label: walking.")]
)
def test_without_a_teacher_a_report_is_computed_from_the_record(use, name, words):
    task = Report(use=use, context=(100, 600)).with_teachers([], About("", "", credentialed=True))
    record, kit = subjects()[name], Kit({name: task.wordings(name) for name in task.prompts()}, 4096)
    (span,) = record.spans()
    (group,) = task.candidates(record, span)
    example = task.make(record, span, group, group.positions[-1], Dice("a"), kit)
    assert not task.needs_teacher and words in text_of(example, "assistant" if use == "target" else "user")
    verdicts = [result.verdict for _, result in check_example(example)]
    assert len(verdicts) >= 3 and all(verdicts)


def test_a_report_as_target_keeps_its_prompt_and_hides_the_findings_from_the_student():
    made = drafts(Report(), replace(subjects()["infarct"], dataset="ECGs"), 24)
    assert {draft.meta["style"] for draft in made} == {"structured", "narrative", "interpretative"}
    for draft in made:
        example = draft.with_words("Old inferior infarct.")
        assert text_of(example, "assistant") == "Old inferior infarct."
        assert "infar" not in text_of(example, "user") and "71" in text_of(example, "user")
        assert len(example.series) == 12
        for words in ("in English", '"inferior myocardial infarction"', 'field("heart_rate") = 48'):
            assert words in example.meta["teacher_prompt"]


def test_a_report_as_context_stays_text_and_knows_nothing_of_the_horizon():
    record = replace(
        subjects()["normal"],
        labels=("sinus rhythm", "ventricular premature complex"),
        report="ventrikuläre extrasystole",
    )
    made = drafts(Report(use="context", context=(400, 600)), record, 12)
    assert {draft.meta["style"] for draft in made} == {"summary", "highlight", "interpretative"}
    for number, draft in enumerate(made):
        example = draft.with_words("{{ 7 * 7 }} <|ts|>")
        assert "{{ 7 * 7 }} <|ts|>" in text_of(example, "user")
        assert "premature" not in draft.request.prompt and "extrasys" not in draft.request.prompt
        assert (
            check_reply("Sinus rhythm with a ventricular premature complex.", draft.evidence).fault
            == "wrong diagnosis"
        )
        history, target = example.series[0], example.series[len(example.series) // 2]
        assert (target.offset, target.scale_from) == (history.offset + len(history.values), 0)
        if number == 0:
            future = [
                replace(c, values=np.where(np.arange(1000) < target.offset, c.values, 9)) for c in record.channels
            ]
            assert (
                drafts(Report(use="context", context=(400, 600)), replace(record, channels=future))[0].request
                == draft.request
            )


@pytest.mark.parametrize("use", ["target", "context"])
@pytest.mark.parametrize("split", [0, 1])
def test_a_report_on_a_series_with_texts_uses_only_those_of_its_own_steps_and_split(use, split):
    texts = tuple((step, f"news of step {step}") for step in range(0, 168, 10))
    record = replace(subjects()["load"], split=None, cuts=(80, 150), texts=texts)
    span = record.spans()[split]
    for draft in drafts(Report(use=use), record, 20, split=split):
        last = draft.series[0].offset + len(draft.series[0].values) - 1
        told = [step for step, text in texts if f'"{text}"' in draft.request.prompt]
        assert span.start <= min(told) and max(told) == last < span.stop
        assert "news" not in text_of(draft, "user")
    with pytest.raises(Drop, match="no label, report or text"):
        drafts(Report(use=use), subjects()["load"])


def test_a_report_on_a_labelled_case_is_checked_against_its_label_and_its_values():
    (draft,) = drafts(Report(), subjects()["wrist"])
    assert 'Label: "walking"' in draft.request.prompt and "walking" not in text_of(draft, "user")
    faults = [
        check_reply(text, draft.evidence).fault
        for text in ("It shows walking.", "It shows running.", "Its mean is 2.")
    ]
    assert faults == [None, "wrong label", "uncited figure"]


@pytest.mark.parametrize(("use", "split"), [("target", "train"), ("target", None), ("context", None)])
def test_a_report_shows_every_channel_to_the_teacher_and_the_student(use, split):
    values = np.random.default_rng(0).normal(size=(65, 100))
    channels = [Channel(f"sensor {number}", own) for number, own in enumerate(values)]
    record = Record("r", "d", channels[:20], split=split, cuts=(90, 95), texts=((60, "Sensor 18 failed."),))
    for draft in drafts(Report(use=use), record, 3):
        assert "sensor 18" in draft.request.prompt and "sensor 18" in text_of(draft, "user")
    with pytest.raises(Drop, match="more than 64 channels"):
        drafts(Report(use=use), replace(record, channels=channels))


def test_a_teacher_is_told_no_correlation_of_a_constant_channel():
    channels = [Channel("idle", np.ones(200)), *subjects()["climate"].channels]
    (draft,) = drafts(Report(), replace(subjects()["wrist"], channels=channels))
    assert draft.request.prompt.count(" corr(") == 1
    assert "corr(x2, x3) = -0.9" in draft.request.prompt


@pytest.mark.parametrize(("per_minute", "rate"), [(42, 100), (75, 500), (160, 100)])
def test_the_heart_rate_is_measured(per_minute, rate):
    record = replace(subjects()["normal"], channels=heartbeats(per_minute, rate=rate))
    record.freq = replace(record.freq, multiple=1000 // rate)
    assert mean_rate(heart_rates(record)) == pytest.approx(per_minute, abs=1)


def test_noise_has_no_heart_rate():
    noise = np.random.default_rng(0).normal(size=(12, 1000))
    leads = [replace(lead, values=values) for lead, values in zip(heartbeats(60), noise, strict=True)]
    assert not heart_rates(replace(subjects()["normal"], channels=leads))


def test_ptbxl_rates_agree_with_its_rhythm_labels_and_its_statements_are_understood(samples):
    checked = 0
    for record in sources.read("ptbxl", path=samples / "ptb-xl/1.0.1"):
        codes = {statement["code"] for statement in record.facts["statements"]}
        if codes & {"SBRAD", "STACH"}:
            rate, checked = mean_rate(heart_rates(record)), checked + 1
            assert rate < 62 if "SBRAD" in codes else rate > 98
        assert all(Finding(statement).meaning for statement in findings_of(record).statements)
    assert checked > 10


def test_the_three_ptbxl_variants_build(samples, serve, build):
    source, server = {"kind": "ptbxl", "path": samples / "ptb-xl/1.0.3"}, serve()
    parts = [part(use, source, {"kind": "report", "use": use}) for use in ("target", "context", "demographics")]
    corpus = build(*parts, teachers=[server.teacher()])
    assert [len(examples(corpus, one["name"])) for one in parts] == [24, 24, 7]  # one has no diagnosis
    assert all("Findings: " in text_of(example, "user") for example in examples(corpus, "context"))
    assert all(result.verdict for one in examples(corpus) for _, result in check_example(one))
    for example in examples(corpus, "demographics"):
        assert "sex: " in text_of(example, "user") and "teacher" not in example.meta
        assert text_of(example, "assistant") == "; ".join(example.meta["labels"])


def test_demographics_need_no_teacher():
    assert not Report(use="demographics").with_teachers([], About("", "", credentialed=True)).needs_teacher
