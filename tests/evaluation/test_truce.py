import json
import math
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from tsllm.evaluation import evaluate
from tsllm.evaluation.benchmarks import benchmark_class
from tsllm.evaluation.predictors.checkpoint import Checkpoint
from tsllm.evaluation.queries import Choice, Passage
from tsllm.model.prompts import option_labels
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Message
from tsllm.sources import read

from model_support import random_model
from scoring_support import write_truce
from support import examples, part, text_of


@pytest.fixture
def data(tmp_path):
    write_truce(tmp_path / "truce")
    return tmp_path / "truce"


def edit(file, change):
    rows = json.loads(file.read_text())
    change(rows)
    file.write_text(json.dumps(rows))


def test_unlisted_options_are_kept_for_scoring_and_left_out_of_the_question(data):
    listed, unlisted = (next(read("truce", data, listed=flag)).questions[0] for flag in (True, False))
    assert (unlisted.facts, unlisted.answer) == (listed.facts, listed.answer)
    assert not any(option in unlisted.text for option in unlisted.facts["options"])


def test_a_series_is_asked_for_its_own_caption_among_those_of_three_others(data):
    letters = defaultdict(list)
    for record in read("truce", data):
        peak = str(record.channels[0].values.argmax())
        for question in record.questions:
            options = question.facts["options"]
            (right,) = [option for option in options if option.endswith(peak)]
            assert question.answer == f"{right} ({question.facts['letter']})" and "\r" not in question.text
            letters[record.dataset, record.split, question.text].append(question.facts["letter"])
    assert len(letters) > 24 and all(sorted(own) == list("ABCD") for own in letters.values())


def test_every_caption_is_asked_or_counted_as_dropped(data):
    edit(data / "pilot16bval.json", lambda rows: rows["val/0.png"].update(annotations=["{}", "flat", "level"]))
    result = evaluate("truce", data, "majority", split="validation")
    assert result.dropped["captions without words"] == 1 and result.samples + sum(result.dropped.values()) == 48
    assert result.metrics["accuracy"] == result.metrics["likelihood"] == 0.25
    assert set(result.by) == {"stock", "synthetic"}


def test_a_series_that_a_later_split_repeats_is_not_trained_on(data, build):
    repeated = json.loads((data / "pilot13finalval.json").read_text())["val/3.png"]["series"]
    edit(data / "pilot13finaltrain.json", lambda rows: rows["train/3.png"].update(series=repeated))
    trained = examples(build(part("captions", {"kind": "truce", "path": data}, "qa")), split="train")
    assert len({example.series[0].record for example in trained}) == 15
    assert all(example.series[0].values.tolist() != repeated for example in trained)
    assert all(text_of(example, "assistant")[:-4] in text_of(example, "user") for example in trained)


def test_the_likelihood_of_an_option_is_that_of_its_reply_scored_alone(data, tmp_path):
    random_model().save_pretrained(tmp_path / "model")
    model, benchmark = Checkpoint(str(tmp_path / "model")), benchmark_class("truce").of("truce", str(data), {})
    questions = [case.pose().queries[0] for case in benchmark.cases()][:9]
    choices = model.predict(questions)
    for question, choice in [*zip(questions, choices, strict=True)][::4]:
        replies = [Message("assistant", [label]) for label in option_labels(question.options)]
        alone = [Passage(replace(question.prompt, messages=[*question.prompt.messages, one])) for one in replies]
        logs = -np.array([surprise.nats for surprise in model.predict(alone)])
        assert choice.log_probabilities == pytest.approx(logs - np.logaddexp.reduce(logs), abs=1e-3)
    for blind in (False, True):
        result = evaluate("truce", data, tmp_path / "model", limit=4, blind=blind, plots=not blind)
        assert 0 < result.metrics["likelihood"] < 1 and result.metrics["log_loss"] > 0


def test_the_marks_take_the_probability_of_the_right_option_whatever_the_reply(data):
    benchmark = benchmark_class("truce").of("truce", str(data), {})
    posed = next(benchmark.cases()).pose()
    options = posed.queries[0].options
    logs = [math.log(0.4 if option == posed.truth else 0.2) for option in options]
    marks = benchmark.mark(posed, [Choice(next(option for option in options if option != posed.truth), logs)])
    assert (marks["right"], marks["probability"], marks["nats"]) == pytest.approx((0, 0.4, -math.log(0.4)))


def test_a_missing_split_and_a_damaged_file_are_named(tmp_path):
    write_truce(tmp_path, ["val"])
    with pytest.raises(UserError, match="has no test file"):
        evaluate("truce", tmp_path, "majority")
    edit(tmp_path / "pilot16bval.json", lambda rows: rows["val/2.png"].pop("series"))
    with pytest.raises(UserError, match=r"pilot16bval\.json.*val/2\.png: series"):
        list(read("truce", tmp_path))


def test_the_real_files_give_balanced_questions(samples):
    records = [record for record in read("truce", samples / "truce") if record.split == "validation"]
    letters = Counter(question.facts["letter"] for record in records for question in record.questions)
    assert len(records) == 246 and letters == dict.fromkeys("ABCD", 183)
