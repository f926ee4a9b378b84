import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from tsllm.cli.main import app
from tsllm.evaluation import evaluate, running
from tsllm.evaluation.queries import Estimate
from tsllm.schemas.errors import UserError

from scoring_support import MUTE, READER, Reader, words_of, write_archive, write_exam, write_gift


@pytest.fixture
def exam(tmp_path):
    return write_exam(tmp_path / "qa_dataset.json", 200)


def test_an_interval_is_as_wide_as_the_binomial_one(exam):
    result = evaluate("time_series_exam", exam, "majority")
    reach = 1.96 * (0.25 * 0.75 / 200) ** 0.5
    assert result.intervals["accuracy"] == pytest.approx((0.25 - reach, 0.25 + reach), abs=0.012)


def test_the_windows_of_one_series_are_resampled_together(tmp_path):
    """Twenty windows that repeat each other say no more than one."""
    cycles = np.random.default_rng(0).normal(size=(12, 30)) ** 3 + 50
    widths = []
    for name, repeats in (("short", 10), ("long", 200)):
        result = evaluate("gift_eval", write_gift(tmp_path / name, np.tile(cycles, repeats), "D"), "naive")
        widths.append(np.ptp(result.intervals["mae"]))
    assert widths[1] == pytest.approx(widths[0])


def test_an_unparsable_answer_is_wrong_and_counted(exam):
    assert evaluate("time_series_exam", exam, MUTE).metrics == {"accuracy": 0, "unparsable": 1}


@pytest.mark.parametrize("spoil", [lambda v: v[1:], lambda v: np.r_[np.nan, v[1:]], lambda v: np.r_[np.inf, v[1:]]])
def test_a_spoilt_forecast_is_scored_as_a_missing_one_and_hides_no_dataset(tmp_path, monkeypatch, spoil):
    write_gift(tmp_path / "gift" / "shop", [np.arange(1.0, 61)], "M")
    monkeypatch.setattr(Reader, "_one", lambda self, query: [Estimate(spoil(np.ones(query.wanted[0])))])
    spoilt, missing = (evaluate("gift_eval", tmp_path / "gift", model).metrics for model in (READER, MUTE))
    assert spoilt == missing and spoilt["unparsable"] == 1 and spoilt["relative_mase"] > 1


def test_a_blind_reader_falls_to_chance_although_neighbours_share_their_answer(exam):
    assert evaluate("time_series_exam", exam, READER).metrics["accuracy"] == 1
    own = [query.prompt.series[0].values for query in Reader.seen]
    blind = evaluate("time_series_exam", exam, READER, blind=True)
    assert blind.metrics["accuracy"] == pytest.approx(0.25**2 + 0.75**2, abs=0.08)
    assert not any(np.array_equal(a, q.prompt.series[0].values) for a, q in zip(own, Reader.seen, strict=True))


def test_a_limit_reaches_every_dataset_and_every_class(tmp_path):
    cases = [(label, [label, row]) for label in (1, 2) for row in range(50)]
    write_archive(tmp_path, "Large", cases, cases)
    write_archive(tmp_path, "Small", cases, cases[:2])
    result = evaluate("ucr", tmp_path, "majority", limit=22)
    assert (result.samples, result.by["Small"]["samples"]) == (22, 2)
    assert 0.2 < result.by["Large"]["accuracy"] < 0.8


def test_an_interrupted_run_goes_on_and_scores_changed_cases_afresh(exam, cache, monkeypatch, tmp_path):
    whole = evaluate("time_series_exam", exam, READER, out=tmp_path)
    predictions = pl.read_parquet(tmp_path / "predictions.parquet")
    monkeypatch.setattr(running, "BATCH", 50)

    def interrupt():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Reader, "patience", 150)
            evaluate("time_series_exam", exam, READER)

    interrupt()
    batch, *_ = cache.glob("*.journal/*")
    batch.write_bytes(batch.read_bytes()[:-9])
    assert evaluate("time_series_exam", exam, READER, out=tmp_path) == whole
    assert len(Reader.seen) == 100
    assert pl.read_parquet(tmp_path / "predictions.parquet").equals(predictions)
    assert not batch.parent.exists()

    interrupt()
    exam.write_text(exam.read_text().replace('"answer": "Up"', '"answer": "Down"'))
    assert evaluate("time_series_exam", exam, READER).metrics["accuracy"] == 0.75


@pytest.mark.parametrize(
    ("benchmark", "model", "options", "message"),
    [
        ("time_series_exm", "majority", {}, "Did you mean 'time_series_exam'"),
        ("time_series_exam", "majorty", {}, "Did you mean 'majority'"),
        ("time_series_exam", "naive", {}, "whose baselines are: majority"),
        ("time_series_exam", "nearest_neighbour", {}, "needs labelled training cases"),
        ("time_series_exam", "majority", {"shots": 2}, "has no option 'shots'"),
        ("time_series_exam", "majority", {"template": "plan"}, "Did you mean 'plain'"),
        ("time_series_exam", "majority", {"limit": 0}, "at least 1"),
        ("gift_eval", "naive", {"blind": True}, "asks none"),
        ("corpus", "naive", {}, "holds no finished corpus"),
    ],
)
def test_a_mistake_is_named(exam, benchmark, model, options, message):
    with pytest.raises(UserError, match=message):
        evaluate(benchmark, exam, model, **options)


def test_the_command_prints_one_object_or_a_table_with_baselines_and_plots(exam, tmp_path):
    command = ["eval", "time_series_exam", "--data", str(exam), "--model", READER, "--limit", "20"]
    printed = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)
    assert (printed["benchmark"], printed["model"], printed["samples"]) == ("time_series_exam", READER, 20)
    assert (printed["by"]["easy"]["accuracy"], printed["overlap"]["found"]) == (1, None)

    lines = CliRunner().invoke(app, [*command, "--out", str(tmp_path / "out")]).stdout.splitlines()
    assert lines[0].split() == ["accuracy", "samples", READER, "95%", "interval", "majority"]
    assert lines[2].split()[:3] == ["all", "20", "1.0000"]
    assert (tmp_path / "out/cases.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((tmp_path / "out/result.json").read_text())["metrics"] == printed["metrics"]


def test_every_prediction_is_written_and_the_figures_follow_from_the_file(tmp_path):
    data = write_gift(tmp_path / "shop", np.random.default_rng(0).normal(10, size=(30, 60)), "M")
    result = evaluate("gift_eval", data, "seasonal_naive", out=tmp_path / "out")
    rows = pl.read_parquet(tmp_path / "out/predictions.parquet")
    assert rows["case"].n_unique() == len(rows) == result.samples
    truth, forecast, low, high = (np.array(rows[name].to_list()) for name in ("truth", "forecast", "q0.1", "q0.9"))
    assert result.metrics["mae"] == pytest.approx(np.abs(truth - forecast).mean())
    assert result.metrics["coverage"] == pytest.approx(((low <= truth) & (truth <= high)).mean())
    assert "coverage" not in evaluate("gift_eval", data, READER).metrics
    config = json.loads((tmp_path / "out/config.json").read_text())
    assert (config["model"], config["model_type"], config["testdata_leakage"]) == (
        "seasonal_naive",
        "statistical",
        "No",
    )


def test_several_models_share_a_table_and_their_cases(exam, tmp_path):
    command = ["eval", "time_series_exam", "--data", str(exam), "--limit", "20", "--out", str(tmp_path / "out")]
    lines = CliRunner().invoke(app, [*command, "--model", f"{READER},majority", "--model", MUTE]).stdout.splitlines()
    assert [word for word in lines[0].split() if word not in ("95%", "interval")][2:] == [READER, "majority", MUTE]
    rows = pl.read_parquet(tmp_path / "out/*/predictions.parquet")
    assert (len(rows), rows["case"].n_unique()) == (60, 20)
    assert rows.filter(model=READER).select((pl.col("reply") == pl.col("answer")) & pl.col("right")).to_series().all()
    assert rows.filter(model=MUTE)["reply"].null_count() == 20


def test_the_hints_of_the_exam_are_shown_only_when_asked_for(exam):
    with pytest.raises(UserError, match="has no `question_hint`"):
        evaluate("time_series_exam", exam, READER, hints=True)
    exam.write_text(exam.read_text().replace('"tid"', '"question_hint": "Look at its ends.", "tid"'))
    for hints in (False, True):
        evaluate("time_series_exam", exam, READER, limit=1, hints=hints)
        assert ("B. Down\nHint: Look at its ends.\n" in words_of(Reader.seen[0].prompt)) == hints
