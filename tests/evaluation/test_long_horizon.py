import csv

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tsllm import sources
from tsllm.evaluation import evaluate
from tsllm.evaluation.benchmarks import benchmark_class
from tsllm.schemas.errors import UserError
from tsllm.templates.aspects import ASPECTS

from support import examples, part, text_of, walks

LENGTHS = {"context": 12, "horizon": 4}


def write(path, **columns):
    rows = (",".join(map(str, row)) for row in zip(range(9999), *columns.values(), strict=False))
    path.write_text("\n".join([",".join(["time", *columns]), *rows]))
    return path


def score(data, model="ridge", **options):
    return evaluate("long_horizon", data, model, progress=False, **options)


def test_the_scores_are_those_of_a_plain_computation(tmp_path):
    values, other = walks(2, 203).values()
    result = score(write(tmp_path / "a.csv", other=other, OT=1e6 + 40 * values), **LENGTHS)
    z = values / values[:142].std()
    training, test = (w - w[:, [11]] for w in (sliding_window_view(own, 16) for own in (z[:142], z[163 - 12 :])))
    stacked = np.vstack([training, np.sqrt(10) * np.eye(12, 16)])
    errors = test[:, :12] @ np.linalg.lstsq(stacked[:, :12], stacked[:, 12:])[0] - test[:, 12:]
    assert result.samples == len(test) == 37
    assert [result.metrics["mse"], result.metrics["mae"]] == pytest.approx([np.mean(errors**2), np.abs(errors).mean()])
    assert result.baselines["naive"].metrics["mse"] == pytest.approx(np.mean(test[:, 12:] ** 2))


def test_a_published_file_is_scored_with_its_marks_of_missing_values(tmp_path):
    (values,) = walks(1, 203).values()
    values[50] = -9999
    assert score(write(tmp_path / "weather.csv", OT=values), **LENGTHS).samples == 37


@pytest.mark.parametrize(("steps", "has_interval"), [(150, False), (300, True)])
def test_overlapping_windows_give_an_interval_only_from_ten_blocks_on(tmp_path, steps, has_interval):
    result = score(write(tmp_path / "a.csv", OT=walks(1, steps)["s0_0"]), **LENGTHS)
    assert ("mse" in result.intervals) == has_interval


def test_a_corpus_gives_no_interval_for_the_windows_of_one_series_but_keeps_the_others(tmp_path, build):
    table = {"kind": "table", "path": write(tmp_path / "a.csv", OT=walks(1, 400)["s0_0"])}
    task = {"kind": "forecasting", "stride": 1, **LENGTHS}
    columns = {f"{kind}_{n}": own for s, kind in enumerate("YX", 1) for n, own in enumerate(walks(12, 99, s).values())}
    wide = {"kind": "table", "path": write(tmp_path / "b.csv", **columns), "values": "Y_*", "covariates": "X_*"}
    corpus = build(part("one", table, task), part("many", wide, task))
    intervals = evaluate("corpus", corpus, "naive", progress=False).intervals_by
    assert "nmae" in intervals["many"] and "one" not in intervals


def test_channels_are_scored_alone_and_those_without_a_scale_are_counted(tmp_path):
    a, b = walks(2, 200).values()
    table = write(tmp_path / "a.csv", a=a, b=1000 * b, flat=np.ones(200))
    whole, each = score(table, **LENGTHS), [score(table, values=name, **LENGTHS).metrics["mse"] for name in "ab"]
    assert whole.metrics["mse"] == pytest.approx(np.mean(each))
    assert whole.dropped == {"series (constant in training, so without a scale)": 1}
    with pytest.raises(UserError, match=r"no test window: .*too short.*context=N"):
        score(table)


def test_a_query_holds_nothing_after_its_origin_and_the_prompts_of_a_build(tmp_path, build):
    (values,) = walks(1, 200).values()
    table = write(tmp_path / "a.csv", OT=values)
    source = {"kind": "table", "path": table, "split": [0.7, 0.1, 0.2]}
    rows = examples(build(part("a", source, {"kind": "aspect_forecasting", **LENGTHS})), split="test")
    benchmark = benchmark_class("long_horizon").of("long_horizon", str(table), LENGTHS | {"aspects": ASPECTS})
    for case, row in zip(benchmark.cases(), sorted(rows, key=lambda row: row.series[1].offset), strict=True):
        (query,) = case.pose().queries
        assert (len(query.histories[0]), query.training.length) == (row.series[1].offset, 140)
        assert not query.prompt.series[1].values.any()
        assert text_of(query.prompt, "user").startswith("".join(row.messages[0].parts[:4]))


@pytest.mark.parametrize(("split", "found"), [([0.7, 0.1, 0.2], False), ([0.9, 0.05, 0.05], True)])
def test_only_training_on_the_test_steps_is_an_overlap(tmp_path, build, split, found):
    table = write(tmp_path / "ETTh1.csv", OT=walks(1, 2000)["s0_0"])
    task = {"kind": "aspect_forecasting", "aspects": [], "context": 200, "horizon": 50, "stride": 50}
    corpus = build(part("a", {"kind": "table", "path": table, "split": split}, task))
    assert bool(benchmark_class("long_horizon").of("long_horizon", str(table), {}).search(corpus).matches) == found


@pytest.mark.parametrize(
    ("data", "windows", "mse"),
    [
        ("ett/ETT-small/ETTh1.csv", 3389, 0.0901),
        ("time_mmd/numerical/Health_US/Health_US.csv", 230, 1.6574),
        ("time_mmd/numerical/Agriculture/Agriculture.csv", 59, 0.9779),
        ("time_mmd/numerical/Climate/Climate.csv", 207, 1.7491),
    ],
)
def test_ridge_on_the_real_files(samples, data, windows, mse):
    result = score(samples / data)
    assert (result.samples, result.metrics["mse"]) == (windows, pytest.approx(mse, abs=5e-5))


def test_climate_is_far_easier_backwards_as_its_file_has_it(samples, tmp_path):
    with (samples / "time_mmd/numerical/Climate/Climate.csv").open() as file:
        table = write(tmp_path / "backwards.csv", OT=[row["OT"] for row in csv.DictReader(file)])
    assert score(table, context=96, horizon=48).metrics["mse"] == pytest.approx(0.5349, abs=5e-5)


def test_on_agriculture_ridge_lacks_only_an_intercept(samples):
    (record,) = sources.read("time_mmd", samples / "time_mmd", include="Agriculture")
    z = record.channels[0].values / record.channels[0].values[:372].std()
    training, test = (w - w[:, [95]] for w in (sliding_window_view(own, 144) for own in (z[:372], z[426 - 96 :])))
    training, test = training - training.mean(axis=0), test - training.mean(axis=0)
    stacked = np.vstack([training, np.sqrt(10) * np.eye(96, 144)])
    errors = test[:, :96] @ np.linalg.lstsq(stacked[:, :96], stacked[:, 96:])[0] - test[:, 96:]
    assert np.mean(errors**2) == pytest.approx(0.6995, abs=5e-5)
