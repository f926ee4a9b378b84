"""The figures over a corpus's replies in words, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, precision_score

from tsllm.evaluation import compare
from tsllm.evaluation.benchmarks.replies import REPLY_METRICS, reply_marks
from tsllm.evaluation.metrics import Row
from tsllm.evaluation.rewards import score
from tsllm.evaluation.scores import scores_of

from event_support import write_metrics
from support import part


def figures(replies, metas, steps=0):
    marks = [reply_marks(score(reply, meta), meta, steps) for reply, meta in zip(replies, metas, strict=True)]
    return scores_of(REPLY_METRICS, [Row(own, groups=["part"]) for own in marks], with_intervals=True)


def test_classes_are_scored_each_alone_and_together():
    classes = np.array(["infarct", "block", "hypertrophy"])
    truth, given = np.random.default_rng(0).random((2, 40, 3)) < [0.7, 0.4, 0.2]
    metas = [{"options": list(classes), "labels": list(classes[row])} for row in truth]
    scores = figures(["; ".join(classes[row]) or "none" for row in given], metas)
    for average in ("micro", "macro"):
        assert scores.metrics[f"{average}_f1"] == pytest.approx(f1_score(truth, given, average=average))
    for name, metric in (("f1", f1_score), ("precision", precision_score)):
        assert [scores.by[f"part/class/{one}"][name] for one in classes] == pytest.approx(
            metric(truth, given, average=None)
        )


def test_anomalous_ranges_are_scored_by_their_steps_and_silence_never_pays():
    metas = [{"ranges": [[10, 19]]}, {"ranges": []}, {"ranges": [[0, 4]]}]
    scores = figures(["Anomaly detected at steps 15-24.", "No anomalies detected.", None], metas, steps=30)
    assert (scores.metrics["precision"], scores.metrics["recall"]) == (5 / (10 + 25), 5 / 15)


def test_numbers_are_scored_by_their_error():
    scores = figures(["110", "9000", "I cannot say"], [{"answer": 100, "tolerance": 1}] * 3)
    assert scores.metrics["relative_error"] == pytest.approx((0.1 + 1 + 1) / 3)
    assert (scores.metrics["mae"], scores.counts["mae"], scores.metrics["accuracy"]) == (4455, 2, 0)


def test_a_corpus_gives_each_kind_of_answer_its_figures(build, tmp_path):
    source = {"kind": "synthetic", "length": 128, "split": [0.5, 0, 0.5]}
    corpus = build(
        part("faults", source, {"kind": "anomaly", "forms": "ranges"}, examples=30),
        part("ahead", source, "forecasting", examples=10),
        part(
            "events",
            write_metrics(tmp_path, [(200, 25, 0), (1400, 20, 0)], days=1),
            {"kind": "event_qa", "windows": 20},
        ),
    )
    majority, naive = compare("corpus", corpus, ["majority", "seasonal_naive"])
    assert majority.by["faults"]["unparsable"] == 0 and 0 <= majority.by["faults"]["f1"] < 0.5
    assert 0 < majority.by["events/form/what"]["accuracy"] < 1
    assert naive.by.keys() == {"ahead"} and 0 < naive.by["ahead"]["coverage"] <= 1
