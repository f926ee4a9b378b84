import json
import logging
import re
from contextlib import closing

import numpy as np
import pytest

from tsllm.evaluation import evaluate
from tsllm.pipelines.teachers import Teacher
from tsllm.schemas.errors import UserError

from scoring_support import write_exam, write_gift
from support import SHORT_SERIES, part
from teacher_support import FakeTeacher, Said


def shown(call):
    return json.loads(re.findall(r"\[.*?\]", call.prompt)[-1])


def test_an_llm_reads_numbers_and_no_reply_is_paid_for_twice(tmp_path):
    def script(call, number):
        values = shown(call)
        return Said("I cannot say." if values[-1] > values[0] else "It falls.\nAnswer: B")

    exam, model = write_exam(tmp_path / "qa_dataset.json", 8), tmp_path / "llm.yaml"
    with closing(FakeTeacher(script)) as server:
        model.write_text(json.dumps(server.teacher(server_id="weights-1")))
        for _ in range(2):
            assert evaluate("time_series_exam", exam, model).metrics == {"accuracy": 0.75, "unparsable": 0.25}
    assert [call.body["temperature"] for call in server.calls] == [0] * 8


def test_other_weights_under_an_old_name_get_their_own_score(tmp_path, caplog):
    exam, model = write_exam(tmp_path / "qa_dataset.json", 8), tmp_path / "llm.yaml"
    caplog.set_level(logging.INFO, "tsllm")
    with closing(FakeTeacher(lambda call, number: Said("Answer: A" if number < 8 else "Answer: B"))) as server:
        model.write_text(json.dumps(server.teacher()))
        assert [evaluate("time_series_exam", exam, model).metrics["accuracy"] for _ in range(2)] == [0.25, 0.75]
        first_replies = re.search("`cache: (.*)`", caplog.text)[1]
        model.write_text(json.dumps(server.teacher(cache=first_replies)))
        assert evaluate("time_series_exam", exam, model).metrics["accuracy"] == 0.25
    assert len(server.calls) == 16


def test_only_a_vendors_model_name_identifies_weights(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    assert Teacher(name="t", kind="openai", model="m").identifies_weights
    assert Teacher(name="t", kind="gemini", model="m", vertex={"project": "p"}).identifies_weights
    assert not Teacher(name="t", kind="openai", model="m", base_url="https://gpu.example/v1").identifies_weights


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
    corpus = build(part("p", SHORT_SERIES | {"terms": "restricted"}, {"kind": "forecasting"}, examples=30))
    monkeypatch.setattr("tsllm.pipelines.teachers.options.Teacher.is_local", False)
    with closing(FakeTeacher()) as server, pytest.raises(UserError, match="may not be passed on"):
        (tmp_path / "llm.yaml").write_text(json.dumps(server.teacher()))
        evaluate("corpus", corpus, tmp_path / "llm.yaml")
    assert not server.calls
