"""`ask` shows a model the prompts that its corpus had."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from tsllm import sources
from tsllm.cli.main import app
from tsllm.model import TsLLM
from tsllm.model.asking import Question, Turn, prompt_of
from tsllm.schemas.checkpoint import History, TrainedCorpus, TrainedPart, TrainedStage
from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import locate
from tsllm.templates.wordings import builtin_wording

from model_support import random_model, wave
from support import examples, part, text_of

FRAME = pd.DataFrame({"cpu (%)": wave(3000)}, pd.date_range("2024-03-01", periods=3000, freq="min"))
(RECORD,) = sources.load(FRAME)


def trained_on(*stages, **fields):
    """A history with a stage for each string of tasks."""
    about = {"source": "table", "licence": "", "citation": "", "terms": "open"} | fields
    corpora = [[TrainedPart(name=task, task=task, **about) for task in tasks.split()] for tasks in stages]
    return History(
        stages=[
            TrainedStage(name="finetune", settings={}, corpus=TrainedCorpus(sha256="", holdout=[], parts=parts))
            for parts in corpora
        ]
    )


def history_of(corpus):
    trained = TrainedCorpus.of(Manifest.read(locate(corpus)))
    return History(stages=[TrainedStage(name="finetune", settings={}, corpus=trained)])


@pytest.mark.parametrize(
    ("stages", "text", "task"),
    [
        (["grounded_qa event_qa report"], "Is it rising?", "grounded_qa"),
        (["grounded_qa event_qa report"], "what happened at 19:13?", "event_qa"),
        (["grounded_qa event_qa report"], "", "report"),
        (["grounded_qa", "event_qa"], "Anything wrong?", "event_qa"),
        (["open_qa description", "forecasting"], "Is it rising?", "open_qa"),
        (["description"], "", "description"),
        (["anomaly"], "", "anomaly"),
        (["forecasting"], "Is it rising?", "qa"),
    ],
)
def test_the_prompt_is_that_of_a_trained_task_with_its_times_and_units(stages, text, task):
    prompt = prompt_of(Question(RECORD, text), trained_on(*stages))
    said = text_of(prompt, "user")
    assert prompt.task == task and "cpu (%): <0>" in said and text in said
    assert "2024-03-0" in said or task == "anomaly"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({}, "give a question"),
        ({"task": "qa"}, "needs a question"),
        ({"task": "reports"}, "Did you mean 'report'"),
        ({"task": "classification"}, "needs the classes"),
        ({"task": "classification", "text": "Which?", "choices": ["a"]}, "takes no question"),
        ({"text": "Up?", "choices": "yes"}, "list of answers"),
    ],
)
def test_a_question_that_has_no_prompt_is_refused(fields, message):
    with pytest.raises(UserError, match=message):
        prompt_of(Question(RECORD, **fields), trained_on("grounded_qa"))


def test_a_report_is_asked_for_as_in_the_corpus(build, tmp_path):
    rows = [{"case": case, "label": "calm", "x": x} for case in range(12) for x in wave(40, seed=case).round(2)]
    pd.DataFrame(rows).to_csv(tmp_path / "cases.csv", index=False)
    source = {"kind": "table", "path": str(tmp_path / "cases.csv"), "id": "case", "label": "label"}
    corpus = build(part("reports", source, "report"))
    prompt = prompt_of(Question(next(sources.read(**source))), history_of(corpus))
    assert text_of(prompt, "user") in {text_of(example, "user") for example in examples(corpus)}


def test_a_model_keeps_its_recipes_prompts_also_through_a_merge(build, tmp_path, caplog):
    FRAME[:1500].to_csv(tmp_path / "data.csv")
    (tmp_path / "log.csv").write_text("start,end,description\n2024-03-01 03:00,2024-03-01 03:20,Backup\n")
    (tmp_path / "own.jinja").write_text("Ours: {{ channels[0].signal }} {{ length }}")
    source, own = {"kind": "table", "path": tmp_path / "data.csv"}, str(tmp_path / "own.jinja")
    questions = {"kind": "grounded_qa", "families": "maximum", "forms": "numeric", "use_wordings": "formal"}
    events = {"kind": "event_qa", "length": [20, 80], "templates": own}
    corpus = build(
        part("next", source, {"kind": "forecasting", "templates": own}, examples=4),
        part("asked", source, questions, examples=4),
        part("events", source | {"events": str(tmp_path / "log.csv")}, events, examples=4),
    )
    history = history_of(build({"name": "all", "source": {"kind": "corpus", "path": str(corpus)}}, out="merged"))
    history = History.model_validate_json(history.model_dump_json())
    assert text_of(prompt_of(Question(RECORD, "What happened at 19:13?"), history), "user") == "Ours: <0> 40"
    formal = replace(Question(RECORD, "Highest?"), wording=builtin_wording("grounded/grounded_qa", "formal"))
    assert prompt_of(Question(RECORD, "Highest?"), history).messages == prompt_of(formal, history).messages

    model, prompts = random_model(), []
    model.history, fill = history, model.fill
    model.fill = lambda given, **options: prompts.extend(given) or fill(given, **options)
    model.forecast(FRAME[:64], 4)
    assert text_of(prompts[0], "user") == "Ours: <0> 64"
    model.forecast(FRAME[:64].assign(load=wave(64, seed=1)), 4, values="cpu (%)", past_covariates="load")
    assert "Covariate load" in text_of(prompts[1], "user") and "does not fit the data" in caplog.text


def test_an_ecg_is_brought_down_to_the_trained_rate_and_a_slower_one_is_refused():
    def shown(step, rates):
        channels, freq = [Channel("II", np.arange(1000), "mV")], Frequency.parse(step)
        record = Record("ecg", "ecg", channels, freq=freq, description="An ECG at 500 Hz.")
        return prompt_of(Question(record), trained_on("report", ecg_rates=rates))

    prompt = shown("2ms", [100, 1000])
    assert prompt.series[0].values[:2].tolist() == [2, 7] and "at 100 Hz" in text_of(prompt, "user")
    assert "from 500 to 100 Hz" in prompt.meta["shown"]
    assert [len(shown(step, [100, 500]).series[0].values) for step in ("2ms", "4ms", "min")] == [1000, 400, 1000]
    with pytest.raises(UserError, match="100 samples a second, and this model was trained on ECGs of 500"):
        shown("10ms", [500])


def test_a_follow_up_on_events_keeps_the_time_or_the_day_before_it():
    def asked(text):
        question = Question(RECORD, text, earlier=[Turn("What happened at 19:13 on 1 March?", "A restart.")])
        prompt = prompt_of(question, trained_on("event_qa", prompting={"event_qa": {"steps": 40}}))
        return prompt.meta["asked"], prompt.meta["shown"]

    assert asked("In which metric?") == ("2024-03-01T19:13:00", "2024-03-01 18:53 to 2024-03-01 19:32")
    assert asked("And at 20:00?")[0] == "2024-03-01T20:00:00"


def test_a_batch_gives_each_question_its_own_answer_and_streams_it():
    model, streamed = random_model(), []
    questions = [
        Question(RECORD, "Rising?", last=40, max_tokens=5, on_text=streamed.append),
        Question(RECORD, "Falling?", last=300, max_tokens=9, temperature=1, seed=4),
        Question(RECORD, "Which?", ["up", "down"], last=90),
    ]
    together = list(map(str, model.answer(questions)))
    assert len(streamed) > 1 and all(together[0].startswith(text) for text in streamed)
    alone = [str(model.answer([question])[0]) for question in questions]
    series = re.compile(r"\[.*\]")  # whose last digits depend on the batch
    assert [series.sub("", text) for text in together] == [series.sub("", text) for text in alone]


def test_a_long_conversation_loses_its_oldest_follow_ups():
    model, earlier = random_model(), [(f"Question {number}?", "rising " * 20) for number in range(30)]
    (answer,) = model.answer(
        [Question(RECORD, "Now?", earlier=[Turn(*turn) for turn in earlier], last=32, max_tokens=2)]
    )
    assert model.context - 100 < answer.tokens[0] <= model.context - 2


def test_chat_shows_the_model_its_earlier_answers(tmp_path):
    (model := random_model()).save_pretrained(tmp_path / "run")
    FRAME[:64].to_csv(tmp_path / "data.csv")
    command = ["chat", str(tmp_path / "run"), str(tmp_path / "data.csv"), "--max-tokens", "6"]
    done = CliRunner().invoke(
        app, command, input="Rising?\n\nWhy?\n/new\nWhy?\n/quit\nMore?\n", catch_exceptions=False
    )
    first = model.ask(FRAME[:64], "Rising?", max_tokens=6)
    later = [model.ask(FRAME[:64], "Why?", earlier=turns, max_tokens=6) for turns in ([("Rising?", first)], [])]
    assert done.stdout == "".join(f"{answer}\n" for answer in [first, *later]) and later[0] != later[1]


def test_nano_declines_in_python_in_chat_and_after_saving(tmp_path):
    nano, rising = TsLLM.from_pretrained("nano"), np.arange(300) / 10 + np.random.default_rng(0).normal(size=300)
    assert nano.ask(rising, "Is it going up?").endswith("value: Upward.")
    nano.save_pretrained(tmp_path / "copy")
    assert TsLLM.from_pretrained(tmp_path / "copy").repertoire == nano.repertoire
    for options in ({}, {"task": "report"}, {"earlier": [("Is it going up?", "Upward.")]}):
        assert "outside what I know" in nano.ask(rising, "Write a haiku.", **options)
    FRAME[:64].to_csv(tmp_path / "data.csv")
    done = CliRunner().invoke(app, ["chat", "nano", str(tmp_path / "data.csv")], input="Write a haiku.\n")
    assert "outside what I know" in done.stdout
