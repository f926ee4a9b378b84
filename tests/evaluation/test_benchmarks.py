import numpy as np
import pytest

from tsllm.evaluation import evaluate
from tsllm.evaluation.benchmarks.anomalies import point_adjusted
from tsllm.evaluation.benchmarks.context_is_key import rcrps
from tsllm.schemas.errors import UserError

from scoring_support import (
    MUTE,
    READER,
    Reader,
    context_row,
    words_of,
    write_archive,
    write_gift,
    write_lines,
    write_smd,
)
from support import part


def test_gift_eval_scores_each_variate_on_every_term(tmp_path):
    values = np.random.default_rng(0).normal(10, size=(1, 2, 2000))
    result = evaluate("gift_eval", write_gift(tmp_path / "ett1" / "H", values), "naive")
    samples = {key: figures["samples"] for key, figures in result.by.items()}
    by_term = {"short": 2 * 5, "medium": 2, "long": 2}
    assert samples == {"multivariate": 14, **by_term, **{f"ett1/H/{term}": n for term, n in by_term.items()}}
    each = [result.by[f"ett1/H/{term}"]["relative_mase"] for term in by_term]
    assert result.metrics["relative_mase"] == pytest.approx(np.prod(each) ** (1 / 3))


@pytest.mark.parametrize(("split", "origins"), [("test", [340, 370]), ("validation", [310])])
def test_no_prompt_or_shot_shows_a_value_from_the_origin_on(tmp_path, split, origins):
    evaluate("gift_eval", write_gift(tmp_path / "shop", [np.arange(400)], "D"), READER, split=split, shots=2)
    assert [len(query.histories[0]) for query in Reader.seen] == origins
    for query, origin in zip(Reader.seen, origins, strict=True):
        shown = [one.values.max() for example in (*query.shots, query.prompt) for one in example.series]
        assert (len(query.shots), max(shown)) == (2, origin - 1)


def test_a_missing_forecast_never_beats_a_trivial_one(tmp_path):
    sparse = np.random.default_rng(0).poisson(0.3, size=(20, 60))
    result = evaluate("gift_eval", write_gift(tmp_path / "parts", sparse, "M"), MUTE)
    assert result.metrics["unparsable"] == 1
    assert all(result.metrics["mase"] >= other.metrics["mase"] for other in result.baselines.values())


def test_a_history_without_values_does_not_spoil_a_configuration(tmp_path):
    series = [np.arange(60), [np.nan] * 48 + [1] * 12]
    result = evaluate("gift_eval", write_gift(tmp_path / "parts", series, "M"), "seasonal_naive")
    assert (result.metrics["mase"], result.metrics["mae"]) == pytest.approx((1, 6.5))


def test_context_is_key_is_scored_with_and_without_its_text(tmp_path):
    rows = [context_row([3, 4, 5], [0, 0]), context_row([3, 4, 900], [0, 0], seed=2, weight="2/3")]
    path = write_lines(tmp_path / "all_tasks.json", rows)
    result = evaluate("context_is_key", path, READER)
    assert result.metrics["rcrps"] == 0
    assert result.metrics["rcrps_without_text"] == pytest.approx(0.5 / 3 + 5 * 2 / 3)  # the second is capped
    assert ["shop" in words_of(query.prompt) for query in Reader.seen] == [True, False] * 2
    assert evaluate("context_is_key", path, MUTE).metrics["rcrps"] == 5


def test_rcrps_weighs_the_region_of_interest_and_punishes_broken_bounds():
    facts = {"scaling": 0.5, "region_of_interest": [0], "minimum": None, "maximum": 3, "maxima": [(2, 1)]}
    paths = np.array([[4.0, 4.0], [0, 0], [0, 2]])
    error = (4 + (0 + 0.5) / 2) / 2
    low, high = 10 / 3, 10 / 3 + 10
    assert rcrps(paths, np.zeros(3), facts) == pytest.approx(0.5 * (error + (low + high) / 2 - (high - low) / 4))


def test_each_dataset_of_an_archive_counts_the_same(tmp_path):
    train = [(1, [0, 0, 0]), (2, [9, 9, 9]), (2, [8, 8, 8])]
    write_archive(tmp_path, "Easy", train, [(1, [1, "NaN", 1])] * 8)
    write_archive(tmp_path, "Hard", train, [(1, [7, 7, "NaN"])] * 2)
    write_archive(tmp_path, "Even", train, [(2, [7, 7, 7])])
    result = evaluate("ucr", tmp_path, "nearest_neighbour")
    assert (result.metrics["accuracy"], result.metrics["median_accuracy"]) == (2 / 3, 1)
    assert result.baselines["majority"].metrics["accuracy"] == 1 / 3


def test_shots_are_training_cases(tmp_path):
    write_archive(tmp_path, "Set", [(1, [1, 1]), (2, [2, 2])], [(1, [7, 7]), (2, [8, 8])])
    evaluate("ucr", tmp_path, READER, shots=2)
    shown = [(query.own, sorted(one.values[0] for one in query.prompt.series)) for query in Reader.seen]
    assert shown == [(1, [1, 2, 7]), (1, [1, 2, 8])]
    with pytest.raises(UserError, match="Lower --shots"):
        evaluate("ucr", tmp_path, READER, shots=3)


def test_ecg_qa_takes_its_shots_from_other_patients_of_the_training_split(samples):
    result = evaluate("ecg_qa", samples / "ecg-qa", READER, signals=str(samples / "ptb-xl/1.0.1"), shots=2)
    assert result.by["comparison_irrelevant-query"]["samples"] == 8
    for query in Reader.seen:
        assert query.prompt.messages[-1].role == "user"
        assert [shot.series[0].record.count("train") for shot in query.shots] == [1, 1]


def test_one_flag_counts_for_its_own_anomaly_only():
    flagged, labels = np.array([[1, 0, 0, 0, 1, 0, 0], [1, 1, 0, 1, 0, 1, 1]], bool)
    assert point_adjusted(flagged, labels).tolist() == [1, 1, 0, 0, 1, 0, 0]


def test_the_threshold_ignores_the_test_labels_and_adjustment_crosses_windows(tmp_path):
    train, test = (np.tile([0.0, 1.0], 50)[:, None].repeat(38, axis=1) for _ in range(2))
    test[45:] += 10
    labels = np.zeros((2, 100))
    labels[0, 45:55] = labels[1, 70:80] = 1
    found, missed = (write_smd(tmp_path / f"{n}", train, test, labels[n]) for n in range(2))
    metrics = evaluate("smd", found, "naive", length=50, limit=2).metrics
    assert (metrics["precision"], metrics["recall"], metrics["adjusted_f1"]) == (1, 0.1, 1)
    assert evaluate("smd", missed, "naive", length=50).metrics["precision"] == 0
    assert evaluate("smd", found, MUTE).metrics["adjusted_f1"] == 0


def test_a_corpus_is_scored_by_part_and_family_on_what_a_baseline_can_do(build):
    questions = {"kind": "grounded_qa", "families": ["has_gaps", "wave_shape"], "forms": "choice", "turns": 1}
    source = {"kind": "synthetic", "length": 128, "split": [0.5, 0, 0.5]}
    announced = {"kind": "announced_forecasting"}
    corpus = build(part("asked", source, questions, examples=60), part("told", source, announced, examples=40))
    majority = evaluate("corpus", corpus, "majority")
    assert majority.by["asked/family/has_gaps"]["chance"] == 0.5
    assert (majority.metrics["unparsable"], "told" in majority.by) == (0, False)
    naive = evaluate("corpus", corpus, "naive")
    assert naive.by["told/event/bound"]["text_gain"] == 0

    evaluate("corpus", corpus, READER, parts="told", limit=1)
    with_text, without = (words_of(query.prompt) for query in Reader.seen)
    assert with_text.startswith(without + "\n")
    with pytest.raises(UserError, match="no example is in the validation split"):
        evaluate("corpus", corpus, "naive", split="validation")
