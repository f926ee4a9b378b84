"""`backtest` scores a checkpoint only on steps that it was not trained on."""

import hashlib
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tsllm import sources
from tsllm.evaluation import backtest
from tsllm.model import train, trained_steps
from tsllm.model.trained_steps import read_records, record_corpus
from tsllm.schemas.checkpoint import History, TrainedCorpus, TrainedStage
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

from forecasting_support import Level, daily
from model_support import PRESET
from support import ROOT, part, walks

DAYS = np.datetime64("2020-01-01") + np.arange(400)
SALES = pl.DataFrame({"date": DAYS, "units": 100 + walks(1, 400)["s0_0"]})
REFUSED = "reach into its training split"


def trained_on(*corpora, datasets=("sales",), recorded=True):
    """A forecaster with the history that `train` would give it. Format version 1 recorded no steps."""
    model = Level()
    model.history = History()
    for corpus in map(locate, corpora):
        manifest = Manifest.read(corpus)
        trained = TrainedCorpus.of(manifest).model_copy(update={"datasets": list(datasets)})
        model.history.stages.append(TrainedStage(name="finetune", settings={}, corpus=trained))
        if recorded:
            model.history.trained_steps = record_corpus(model.history.trained_steps, corpus, manifest)
    return model


@pytest.fixture
def read(tmp_path):
    def run(table, name="sales (1).csv", **options):
        table.write_csv(tmp_path / name)
        return list(sources.read("table", tmp_path / name, **options))

    return run


@pytest.fixture
def corpus_of(build, tmp_path):
    def run(table, task="raw", out="corpus", **source):
        table.write_csv(tmp_path / "sales.csv")
        return build(part("a", {"kind": "table", "path": tmp_path / "sales.csv", **source}, task), out=out)

    return run


def assert_unseen_steps(records, model, count):
    assert backtest(records, model, count, windows=1).scores
    with pytest.raises(UserError, match=REFUSED):
        backtest(records, model, count + 1, windows=1)


def test_a_copy_is_recognised_to_the_step_however_it_was_saved(corpus_of, read):
    model, units = trained_on(corpus_of(SALES)), pl.col("units")
    copies = [
        SALES,
        SALES.drop("date"),
        SALES.with_columns(pl.col("date") + pl.duration(days=1000)),
        SALES.with_columns(units * 1.8 + 32),
        SALES.with_columns((units * 0.9173).round(2)),
        SALES.select("date", -units.alias("Sold"), other=walks(1, 400, seed=1)["s1_0"]),
        SALES.with_columns(SALES["units"].clone().scatter([0, 200, 319], 0.0)),
        SALES[250:],
        SALES.drop("date").with_row_index().filter(pl.col("index") != 100).drop("index"),
    ]
    for copy in copies:
        assert_unseen_steps(read(copy), model, 80)
    with pytest.raises(UserError, match=r"'units' in sales \(1\).* up to 2020-11-15.* begins at 2020-11-06"):
        backtest(read(SALES), model, 90, windows=1)
    with pytest.raises(UserError, match="to its end"):
        backtest(read(SALES[:100]), model, 1, windows=1)


def test_a_trained_model_refuses_a_renamed_copy_of_its_table(corpus_of, read, tmp_path):

    task = {"kind": "forecasting", "context": 32, "horizon": 8, "stride": 8}
    train(PRESET, corpus_of(SALES, task), tmp_path / "run", stages=["codec", "finetune"], progress=False)
    assert_unseen_steps(read(SALES), str(tmp_path / "run"), 80)


def test_other_values_are_scored_only_under_another_name(corpus_of, read):
    corpus = corpus_of(SALES)
    noisy = SALES.with_columns(units=pl.col("units") + walks(1, 400, seed=1)["s1_0"])
    with pytest.raises(UserError, match="if this is another table, rename it"):
        backtest(read(noisy, "sales.csv"), trained_on(corpus), 200, windows=1)
    assert backtest(read(noisy, "other.csv"), trained_on(corpus), 200, windows=1).scores
    assert backtest(read(SALES), trained_on(corpus, datasets=["another"]), 200, windows=1).scores


@pytest.mark.parametrize(
    "values",
    [
        walks(1, 20)["s0_0"],
        1000 * 1.01 ** np.arange(100) + np.arange(100) ** 2,
        np.resize(walks(1, 14)["s0_0"], 200),
        np.random.default_rng(0).poisson(0.7, 300),
    ],
    ids=["short", "smooth", "periodic", "intermittent"],
)
def test_awkward_series_are_recognised_too(corpus_of, read, values):
    table = pl.DataFrame({"units": values})
    assert_unseen_steps(read(table), trained_on(corpus_of(table)), len(values) // 5)


@pytest.mark.parametrize("noise", [0.003, 0.01, 0.03, 0.1])
def test_a_series_with_the_same_clean_cycle_is_no_copy(corpus_of, read, noise):
    cycles = np.sin(np.arange(400) * 2 * np.pi / 7) + np.random.default_rng(0).normal(0, noise, (2, 10, 400))
    trained, other = (pl.DataFrame({f"y{number}": values for number, values in enumerate(own)}) for own in cycles)
    model = trained_on(corpus_of(trained))
    assert backtest(read(other), model, 200, windows=1).scores
    assert_unseen_steps(read(trained), model, 80)


def test_windows_too_short_to_recognise_alone_are_joined(corpus_of, read):
    task = {"kind": "forecasting", "context": 6, "horizon": 2, "stride": 2}
    assert_unseen_steps(read(SALES), trained_on(corpus_of(SALES, task)), 80)


def test_a_fine_tuned_model_remembers_every_corpus(corpus_of, read):
    later = SALES.with_columns(units=walks(1, 400, seed=1)["s1_0"])
    model = trained_on(corpus_of(SALES), corpus_of(later, out="later", split=[0.5, 0, 0.5]))
    assert_unseen_steps(read(SALES), model, 80)
    assert_unseen_steps(read(later), model, 200)


def test_the_name_decides_for_a_series_that_its_content_cannot_tell(corpus_of, read):
    ramp = SALES.with_columns(units=np.arange(400))
    assert_unseen_steps(read(ramp, "sales.csv"), trained_on(corpus_of(ramp)), 80)


@pytest.mark.parametrize("times", [DAYS[:200], np.arange(1000, 1200), None])
@pytest.mark.parametrize(
    ("recipe", "unseen"),
    [
        ({}, 120),
        ({"split": [1, 0, 0]}, 100),
        ({"split": [0.5, 0, 0.5]}, 150),
        ({"split_by": "entity", "split": [1, 0, 0]}, 100),
    ],
)
def test_both_versions_know_where_training_ended_although_the_table_has_grown(corpus_of, read, times, recipe, unseen):
    table = pl.DataFrame(({} if times is None else {"time": times}) | walks(6, 200))
    corpus = corpus_of(table[:100], **recipe)
    assert_unseen_steps(read(table, "sales.csv"), trained_on(corpus, recorded=False), unseen)
    assert_unseen_steps(read(table), trained_on(corpus), unseen)


def test_without_dates_of_training_the_records_own_split_decides(caplog):
    model, record = Level(), replace(daily(np.arange(100.0)), cuts=(80, 90))
    corpus = TrainedCorpus(sha256="", holdout=[], parts=[], datasets=["shop"])
    model.history = History(stages=[TrainedStage(name="finetune", settings={}, corpus=corpus)])
    assert_unseen_steps([record], model, 20)
    assert backtest([replace(record, dataset="other")], model, 21, windows=1).scores
    assert backtest([replace(record, cuts=None, split="test")], model, 5).scores
    with pytest.raises(UserError, match=REFUSED):
        backtest([replace(record, cuts=None, split="train")], model, 5)
    assert "no complete record of its training data" in caplog.text


def test_the_record_shows_neither_level_nor_scale_and_keeps_its_format(corpus_of):
    table = pl.DataFrame({"rough": np.arange(200) ** 3 % 101, "smooth": np.arange(200) ** 3})
    digests = set()
    for number, copy in enumerate([table, table * 64 + 1000]):
        (record,) = read_records(trained_on(corpus_of(copy, out=f"c{number}")).history.trained_steps).values()
        assert len(record.coarse) and len(record.fine)
        digests.add(hashlib.sha256(b"".join(array.tobytes() for array in vars(record).values())).hexdigest()[:16])
    assert digests == {"077785c0456d5c25"}, (
        "checkpoints store these keys: a change needs a new version, and a way to read the old"
    )


def test_the_record_is_bounded_and_still_knows_where_each_series_ends(corpus_of, read, monkeypatch, caplog):
    monkeypatch.setattr(trained_steps, "MOST_ANCHORS", 40)
    monkeypatch.setattr(trained_steps, "MOST_SERIES", 10)
    table = pl.DataFrame(walks(12, 2000))
    model = trained_on(corpus_of(table))
    assert len(model.history.trained_steps) < 2500
    with pytest.raises(UserError, match="The same holds for 9 more series"):
        backtest(read(table), model, 401, windows=1)
    assert backtest(read(table), model, 400, windows=1).scores and "no complete record" in caplog.text


def test_a_stored_checkpoint_of_version_1_still_refuses_its_table_by_name():
    stored = ROOT / "tests/stored/v1"
    assert_unseen_steps(list(sources.read("table", stored / "load.csv")), str(stored / "model"), 120)


def test_a_damaged_record_is_refused():
    with pytest.raises(UserError, match="is damaged"):
        read_records(b"\x08" + bytes(99))
