import csv

import pytest

from tsllm.evaluation import evaluate


def rows_of(path):
    with open(path, newline="") as file:
        return {row["dataset"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize("baseline", ["seasonal_naive", "naive"])
def test_baselines_reproduce_every_column_of_the_gift_eval_leaderboard(samples, tmp_path, baseline):
    result = evaluate("gift_eval", samples / "gift_eval_repackaged", baseline, out=tmp_path)
    ours = rows_of(tmp_path / "all_results.csv")
    published = rows_of(samples / f"gift_eval_results/results/{baseline}/all_results.csv")
    assert len(ours) == 9
    for key, row in ours.items():
        assert list(row) == list(published[key])
        for column in row.keys() - {"dataset", "model", "domain"}:
            assert float(row[column]) == pytest.approx(float(published[key][column]), rel=1e-4), (key, column)
        assert row["domain"] == published[key]["domain"]
        assert result.by[key]["mase"] == float(row["eval_metrics/MASE[0.5]"])
        assert result.by[key]["crps"] == float(row["eval_metrics/mean_weighted_sum_quantile_loss"])


def test_naive_reproduces_the_rcrps_of_context_is_key(samples):
    result = evaluate("context_is_key", samples / "context_is_key", "naive")
    assert (result.samples, round(result.metrics["rcrps"], 6)) == (355, 0.331689)


def test_nearest_neighbour_reproduces_the_accuracy_on_ecg200(samples):
    result = evaluate("ucr", samples / "ucr/UCRArchive_2018/ECG200", "nearest_neighbour")
    assert (result.samples, result.metrics["accuracy"]) == (100, 0.88)


def test_majority_always_answers_a_in_the_exam(samples):
    result = evaluate("time_series_exam", samples / "timeseriesexam", "majority")
    assert result.metrics["accuracy"] == 321 / 763
    assert [result.by[key]["samples"] for key in ("easy", "hard", "Anomaly Detection")] == [245, 479, 129]
