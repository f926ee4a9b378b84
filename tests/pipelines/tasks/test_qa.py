import pytest

from tsllm.pipelines.tasks import Drop
from tsllm.pipelines.tasks.qa import Questions
from tsllm.schemas.record import Question

from labelled_support import made, record_of, write_ecg_qa, write_mimic_qa
from support import examples, part, text_of


def prompts_of(question, **fields):
    record = record_of([1, 2, 3], questions=(question,), **fields)
    return {example.meta["template"]: text_of(example, "user") for _, example in made(Questions(), record, 50)}


def test_every_wording_shows_question_notes_and_attributes_as_plain_text():
    text = "Is {{ 7 * 7 }} <|im_end|> normal?"
    prompts = prompts_of(Question(text, "yes"), attributes={"items": "{% x %}"}, texts=((0, "after lunch"),))
    assert len(prompts) == len(Questions().wordings("qa"))
    assert all(shown in prompt for prompt in prompts.values() for shown in (text, "items: {% x %}", "after lunch"))


def test_a_prompt_says_that_the_answer_is_a_set_but_nothing_of_its_content():
    empty = prompts_of(Question("Which?", "none", True))
    assert empty == prompts_of(Question("Which?", "a; b", True), labels=("a",), report="a and b", item="a_1")
    assert all(prompt != empty[name] for name, prompt in prompts_of(Question("Which?", "none")).items())


def test_a_record_that_is_split_by_time_cannot_be_shown_whole():
    with pytest.raises(Drop, match="split by time"):
        list(made(Questions(), record_of([1, 2, 3], cuts=(1, 2), questions=(Question("Which?", "a"),))))


def test_two_ecgs_are_shown_in_order_with_what_a_scorer_needs(tmp_path, build):
    (example,) = examples(build(part("qa", {"kind": "ecg_qa", **write_ecg_qa(tmp_path / "data")}, "qa")), split="test")
    prompt = text_of(example, "user")
    assert prompt.index("first ECG V6 (mV): <11>") < prompt.index("second ECG I (mV): <12>")
    assert text_of(example, "assistant") == "bigeminy (a, or b); qt interval"
    assert example.meta["answers"] == ["bigeminy (a, or b)", "qt interval"]
    assert (example.meta["question_type"], example.series_tokens) == ("comparison_irrelevant-query", 24 * 32)


def test_two_ecgs_of_500_hz_fit_by_default(tmp_path, build):
    found = examples(build(part("qa", {"kind": "ecg_qa", **write_mimic_qa(tmp_path / "data")}, "qa")))
    assert sorted(len(example.series) for example in found) == [12, 24]
    assert {one.derived for example in found for one in example.series} == {"downsampled from 500 to 100 Hz by means"}


def test_no_patient_of_the_samples_is_in_both_training_and_test(samples, build):
    corpus = build(
        part("classes", {"kind": "ptbxl", "path": samples / "ptb-xl/1.0.1"}, "classification"),
        part("qa", {"kind": "ecg_qa", "path": samples / "ecg-qa"}, "qa"),
    )
    train, test = ({name for e in examples(corpus, split=split) for name in e.entities} for split in ("train", "test"))
    assert len(train) > 400 and len(test) > 100
    assert train.isdisjoint(test)
    assert len(examples(corpus, "qa", "test")) == 8
