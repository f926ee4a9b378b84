import json
import math
import random

import numpy as np
import polars as pl
import pytest

from tsllm import pipelines
from tsllm.evaluation import reward, trl_reward
from tsllm.evaluation.queries import Question
from tsllm.pipelines.tasks.answer_keys import scoring_meta
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series

from support import examples, part, walks, write_tsf


def series_meta(shown, truth, task="forecasting", **meta):
    series = [Series("x", np.array(shown, float)), Series("x", np.array(truth, float), scale_from=0)]
    return scoring_meta(Example([Message("user", [0]), Message("assistant", [1])], series, task, meta=meta))


CHOICE = {"options": ["Up", "Down", "Flat"], "answer": "Down", "letter": "B"}
NUMBER = {"answer": "1204.5", "tolerance": 0.5}
LABELS = {"options": ["sinus rhythm", "infarction", "old infarction"], "labels": ["sinus rhythm", "old infarction"]}
RANGES = {"form": "ranges", "ranges": [[10, 19], [40, 40]]}
CLEAN = {"form": "ranges", "ranges": []}
EVENTS = {"events": {"onset indices": [100], "wakeup indices": [500]}, "factor": 12}
STATISTICS = {"template": "plain", "facts": {"mean": 10.0, "std": 2.0}}
WHEN = {"answer": "From 19:10 to 19:25.", "mentions": ["19:10", "19:25"]}
NEVER = {"answer": "It did not happen.", "mentions": []}
FORECAST = series_meta([1, 2, 3], [4, 5, 6], horizon=3)
GAP = series_meta([1, np.nan, 3, 4], [1, 9, 3, 4], "imputation")
ALL = [CHOICE, NUMBER, LABELS, RANGES, CLEAN, EVENTS, STATISTICS, WHEN, NEVER, FORECAST, GAP, {"answer": "yes"}]


@pytest.mark.parametrize(
    ("meta", "reply", "expected"),
    [
        (CHOICE, "It falls.\nAnswer: B", 1),
        (CHOICE, "Up", 0),
        (CHOICE, "Up (A), Down (B) or Flat (C)", 0),
        (NUMBER, "The mean of 30 steps.\nAnswer: 1,204.9 kW", 1),
        (NUMBER, "1205.1", 0),
        (NUMBER, "1203, 1204.5, 1206", 0),
        (LABELS, "Old infarction and sinus rhythm.", 1),
        (LABELS, "sinus rhythm", 0),
        (LABELS, "sinus rhythm; infarction; old infarction", 0),
        ({"answer": "Disk full; restart"}, "disk  full; restart.", 1),
        ({"answer": "yes"}, "yes; no", 0),
        (WHEN, "It began at 19:10 and ended at 19:25.", 1),
        (WHEN, "19:05, 19:10, 19:15, 19:25", 0),
        (NEVER, "Nothing like that is in the data.", 1),
        (NEVER, "Certainly.", 0),
        (RANGES, "A spike in fan 2 at steps 10-19 (from 2024-01-05 13:00) and a dip at step 40.", 1),
        (RANGES, "10 to 19, 40", 1),
        (RANGES, "steps 10-19, 10-19, 12", 10 / 11),
        (RANGES, "steps 0-109", 0.1),
        (RANGES, "No anomalies.", 0),
        (CLEAN, "The data looks normal.", 1),
        (CLEAN, "Step 4 is odd, and the rest looks normal.", 0),
        (EVENTS, '{"onset indices": [100], "wakeup indices": [505]}', 0.75),
        (EVENTS, json.dumps({"onset indices": list(range(999)), "wakeup indices": list(range(999))}), 0.002),
        (STATISTICS, "The mean is 10.05 and the standard deviation is 2.0.", 1),
        (STATISTICS, '{"mean": 10, "std": 3}', 0.5),
        (STATISTICS, "The mean is 9, 10 or 11, and the std is 1, 2 or 3.", 0),
        (FORECAST, "Given [1, 2, 3], I expect [4, 5, 6].", 1),
        (FORECAST, "4, 5, 6", 1),
        (FORECAST, "[3, 3, 3]", 1 / math.e),
        (FORECAST, "[4, 5, 6, 7, 8, 9]", 0.5),
        (FORECAST, "[4, 5, 1e999]", 0),
        (GAP, "[1, 2, 3, 4]", 1 / math.e),
        (GAP, "[1, NaN, 3, 4]", 0),
    ],
)
def test_a_reply_earns_what_it_gets_right_and_nothing_for_listing_everything(meta, reply, expected):
    assert reward(reply, meta) == reward(reply, json.dumps(meta)) == pytest.approx(expected)


@pytest.mark.parametrize("reply", ["", None, "I like trains."])
def test_a_reply_without_an_answer_earns_nothing(reply):
    assert [reward(reply, meta) for meta in ALL] == [0] * len(ALL)


def test_any_reply_earns_between_nothing_and_one():
    pieces = [*"[](),-. 14\n", "step ", "mean ", "std ", "NaN", "e", "onset indices", "wakeup indices", "9" * 400]
    dice = random.Random(0)
    replies = ["".join(dice.choices(pieces, k=dice.randint(1, 12))) for _ in range(300)]
    replies += [piece * 20_000 + "x" for piece in ("1 ", "step 1-", "[", "mean ")]  # too long for a slow pattern
    assert all(0 <= reward(reply, meta) <= 1 for reply in replies for meta in ALL)


@pytest.mark.parametrize("meta", [{"form": "open", "answer": "up"}, {"horizon": 3}, "not JSON", "[1]"])
def test_a_meta_without_a_checkable_answer_is_refused(meta):
    with pytest.raises(UserError, match="meta"):
        reward("up", meta)


def test_the_batch_form_takes_texts_and_conversations():
    completions = ["B", [{"role": "assistant", "content": "A"}], [{"content": [{"type": "text", "text": "Down"}]}]]
    assert trl_reward(completions=completions, meta=[json.dumps(CHOICE)] * 3, prompts=[""] * 3) == [1, 0, 1]


def test_the_question_after_the_shots_is_the_one_that_is_asked_and_scored(build, tmp_path):
    task = {"kind": "grounded_qa", "families": "maximum", "forms": "numeric", "shots": 2, "turns": 1, "length": 32}
    corpus = build(part("asked", write_tsf(tmp_path / "walks.tsf", walks(2, 900)), task, examples=12))
    found = examples(corpus)
    assert any(one.meta["shots"] == 2 for one in found)
    assert all(Question.of(one).prompt.messages == one.messages[:-1] for one in found)
    pipelines.export(corpus, tmp_path / "prompts", format="prompts")
    rows = pl.read_parquet(tmp_path / "prompts/asked/*/*.parquet").to_dicts()
    assert [reward(row["answer"], row["meta"]) for row in rows] == [1] * len(found)
