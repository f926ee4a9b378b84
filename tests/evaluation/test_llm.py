import json
import re
from contextlib import closing

import numpy as np
import pytest

from tsllm.evaluation import evaluate
from tsllm.schemas.errors import UserError

from scoring_support import write_exam, write_gift
from support import part
from teacher_support import FakeTeacher, Said


def shown(call):
    return json.loads(re.findall(r"\[.*?\]", call.prompt)[-1])


def test_an_llm_reads_numbers_and_no_reply_is_paid_for_twice(tmp_path):
    def script(call, number):
        values = shown(call)
        return Said("I cannot say." if values[-1] > values[0] else "It falls.\nAnswer: B")

    exam, model = write_exam(tmp_path / "qa_dataset.json", 8), tmp_path / "llm.yaml"
    with closing(FakeTeacher(script)) as server:
        model.write_text(json.dumps(server.teacher()))
        for _ in range(2):
            assert evaluate("time_series_exam", exam, model).metrics == {"accuracy": 0.75, "unparsable": 0.25}
    assert [call.body["temperature"] for call in server.calls] == [0] * 8


def test_two_local_servers_with_one_model_name_get_their_own_scores(tmp_path):
    exam, scores = write_exam(tmp_path / "qa_dataset.json", 8), []
    first, second = (FakeTeacher(lambda call, number, said=f"Answer: {letter}": Said(said)) for letter in "AB")
    with closing(first), closing(second):
        for server in (first, second, first):
            (tmp_path / "llm.yaml").write_text(json.dumps(server.teacher()))
            scores.append(evaluate("time_series_exam", exam, tmp_path / "llm.yaml").metrics["accuracy"])
    assert scores == [0.25, 0.75, 0.25]
    assert len(first.calls) == len(second.calls) == 8


def test_a_forecast_with_too_few_numbers_is_unparsable(tmp_path, monkeypatch):
    def script(call, number):
        last = shown(call)[-1]
        return Said(f"Answer: {[last + step for step in range(1, 13 if last < 100 else 5)]}")

    data = write_gift(tmp_path / "shop", [np.arange(60), np.arange(100, 160)], "M")
    with closing(FakeTeacher(script)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.teacher()["base_url"])
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        result = evaluate("gift_eval", data, "openai:m", shots=1)
    assert result.metrics["unparsable"] == 0.5
    assert result.metrics["mae"] == pytest.approx(np.arange(148, 160).mean() / 2)
    assert all(call.prompt.startswith("Example 1:") for call in server.calls)


def test_restricted_data_goes_only_to_an_llm_on_this_machine(build, tmp_path, monkeypatch):
    corpus = build(part("p", {"kind": "synthetic", "terms": "restricted"}, {"kind": "forecasting"}, examples=30))
    monkeypatch.setattr("tsllm.pipelines.teachers.options.Teacher.is_local", False)
    with closing(FakeTeacher()) as server, pytest.raises(UserError, match="may not be passed on"):
        (tmp_path / "llm.yaml").write_text(json.dumps(server.teacher()))
        evaluate("corpus", corpus, tmp_path / "llm.yaml")
    assert not server.calls
