import runpy

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.proportion import proportion_confint
from typer.testing import CliRunner

from tsllm.cli.main import app
from tsllm.evaluation import evaluate
from tsllm.evaluation.metrics import Metric, Row, measure
from tsllm.schemas.errors import UserError

from scoring_support import write_archive, write_exam, write_gift
from support import ROOT, part, walks

SIMULATION = runpy.run_path(str(ROOT / "benchmarks" / "intervals.py"))
QUICK = ("accuracy, 19 strata of 2", "error, 5 windows", "geometric mean, 9 strata of 2")


@pytest.mark.parametrize(
    "design", [pytest.param(name, marks=[] if name in QUICK else pytest.mark.slow) for name in SIMULATION["DESIGNS"]]
)
def test_a_95_percent_interval_covers_the_truth_about_that_often(design):
    assert 0.92 <= SIMULATION["coverage"](SIMULATION["DESIGNS"][design], 1000) <= 0.98


def test_strata_of_one_and_two_cases_give_about_the_binomial_interval():
    rows = [Row({"right": number < 5, "asked": 1}, str(min(number, 36))) for number in range(38)]
    (figure,) = measure({"accuracy": Metric("right", "asked", "share")}, rows).values()
    assert figure.interval == pytest.approx(proportion_confint(5, 38, method="wilson"), abs=0.01)


def test_a_perfect_score_on_a_few_questions_is_not_certain(tmp_path):
    result = evaluate("time_series_exam", write_exam(tmp_path / "exam.json", 12), "scoring_support:Reader")
    assert result.intervals["accuracy"] == pytest.approx(proportion_confint(12, 12, method="wilson"))


def test_datasets_of_one_and_two_cases_give_a_wide_interval(tmp_path):
    for number in range(12):
        cases = [(1 + (number < 4), [0, 0])] * (1 + (number == 0))
        write_archive(tmp_path, f"Set{number}", [(1, [0, 0]), (2, [9, 9])], cases)
    low, high = evaluate("ucr", tmp_path, "nearest_neighbour").intervals["accuracy"]
    assert low < 0.45 and high > 0.8


def test_a_configuration_without_error_neither_zeroes_the_mean_nor_counts_against_the_model(tmp_path):
    def mase(folder, step):
        write_gift(tmp_path / folder / "rising", [np.arange(60)], "D")
        write_gift(tmp_path / folder / "level", [np.r_[np.arange(30), np.full(30, 29 + step)]], "D")
        result = evaluate("gift_eval", tmp_path / folder, "naive")
        assert result.by["level/D/short"]["mase"] == pytest.approx(step)
        assert all(value > 0 for name, value in result.metrics.items() if name != "unparsable")
        return result.metrics["mase"]

    assert mase("exact", 0) == mase("nearly", 1e-9) == pytest.approx((15.5 * 0.01) ** 0.5)
    assert mase("off", 1) == pytest.approx(15.5**0.5)


def test_each_metric_states_the_cases_behind_it(tmp_path):
    data = write_gift(tmp_path / "shop", [np.arange(60), np.r_[np.full(48, 4), np.full(12, 90)]], "M")
    result = evaluate("gift_eval", data, "naive")
    assert (result.samples, result.counts["mae"], result.counts["mase"]) == (2, 2, 1)
    assert result.counts_by["shop/M/short"] == result.counts
    printed = CliRunner().invoke(app, ["eval", "gift_eval", "--data", str(data), "--model", "naive"]).stdout
    assert printed.splitlines()[2].split()[:2] == ["all", "1"] and "Left out of mase: 1 of 2 cases" in printed


def test_a_case_that_no_metric_can_use_is_not_among_the_samples(build, tmp_path):
    pl.DataFrame(walks(1, 100) | {"flat": np.ones(100)}).write_csv(tmp_path / "a.csv")
    source = {"kind": "table", "path": tmp_path / "a.csv", "values": ["s0_0", "flat"]}
    corpus = build(part("p", source, {"kind": "forecasting", "context": 16, "horizon": 5, "stride": 5, "channels": 1}))
    result = evaluate("corpus", corpus, "naive")
    assert result.samples == result.by["p"]["samples"] == result.counts["nmae"] == 2
    assert result.dropped == {"examples with a constant input or without a true value": 2}


def test_values_past_the_limit_are_refused(tmp_path):
    data = write_gift(tmp_path / "shop", [np.resize([1.7e308, -1.7e308], 60)], "M")
    with pytest.raises(UserError, match=r"limit is 1e\+100"):
        evaluate("gift_eval", data, "naive")
    write_archive(tmp_path / "ucr", "Set", [(1, [0, 1e308]), (2, [1, 2])], [(1, [0, 1])])
    with pytest.raises(UserError, match=r"limit is 1e\+100"):
        evaluate("ucr", tmp_path / "ucr", "nearest_neighbour")
