"""The two sources that hold only test data."""

import json

import numpy as np
import pytest

from tsllm.schemas.errors import UserError
from tsllm.sources import read

from scoring_support import context_row, write_exam, write_lines
from support import examples, part, walks, write_tsf


def test_an_exam_question_lists_its_options_in_the_order_of_the_file(tmp_path):
    record = list(read("time_series_exam", write_exam(tmp_path / "qa_dataset.json")))[-1]
    (question,) = record.questions
    assert question.text.splitlines()[:3] == ["Which way does it go?", "A. Up", "B. Down"]
    assert (question.answer, question.facts["category"], record.split) == ("Down (B)", "Anomaly Detection", "test")


def test_only_the_last_round_of_the_exam_is_read(tmp_path):
    for number in (2, 3):
        (tmp_path / f"round_{number}_folder").mkdir()
        write_exam(tmp_path / f"round_{number}_folder/qa_dataset.json", number)
    assert len(list(read("time_series_exam", tmp_path))) == 3


def test_a_context_row_keeps_its_texts_dates_and_bounds(tmp_path):
    monthly = {"past_time": '{"0":{"2018-12":1,"2019-01":2}}', "future_time": '{"0":{"2019-02":3}}'}
    row = context_row([], [], constraint_min=0, constraint_max=float("inf"), **monthly)
    (record,) = read("context_is_key", write_lines(tmp_path / "all_tasks.json", [row]))
    assert (record.channels[0].values.tolist(), record.time_at(2)) == ([1, 2, 3], "2019-02-01T00:00:00")
    assert (record.description, record.texts) == ("Sales of a shop.", ((1, "The shop closes."),))
    assert [record.facts[key] for key in ("origin", "minimum", "maximum", "weight")] == [2, 0, None, 1 / 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (json.dumps(context_row([1], [2]))[:-9], "cut short"),
        ('[{"name": "x"}]', "row 1, seed: Field required"),
        (json.dumps(context_row([1], [2], weight="a third")), "row 1, weight"),
        (json.dumps(context_row([1], [2], region_of_interest=[1])), "row 1: it names a step outside"),
        (json.dumps(context_row([1], [])), "row 1: past_time or future_time has no value"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, text, message):
    (tmp_path / "all_tasks.json").write_text(text)
    with pytest.raises(UserError, match=f"all_tasks.json: .*{message}"):
        list(read("context_is_key", tmp_path))


def test_both_keep_their_series_out_of_a_build(tmp_path, build):
    series = walks(3, 100)
    exam = write_exam(tmp_path / "qa_dataset.json")
    series["s0_0"][:64] = 2 * np.array(json.loads(exam.read_text())[0]["ts"])
    row = context_row(series["s0_1"][:60].tolist(), series["s0_1"][60:].tolist())
    held = {"time_series_exam": exam, "context_is_key": write_lines(tmp_path / "all_tasks.json", [row])}
    holdout = [{"kind": kind, "path": str(path)} for kind, path in held.items()]
    corpus = build(part("p", write_tsf(tmp_path / "own.tsf", series), {"kind": "raw"}), holdout=holdout)
    assert {example.series[0].record for example in examples(corpus)} == {"own/s0_2"}
