import io
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tsllm.evaluation import backtest
from tsllm.model import forecast
from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Channel, Record

from forecasting_support import Level, daily, write_sales
from model_support import random_model

OPTIONS = {"values": "units", "covariates": ["price", "promo"], "id": "store", "name": "sales"}


def csv_of(result, dates):
    result.write_csv(text := io.StringIO())
    return pd.read_csv(io.StringIO(text.getvalue()), parse_dates=dates, dtype={"item": str})


@pytest.mark.parametrize(("run", "dates"), [(forecast, ["time"]), (backtest, ["time", "origin"])])
def test_a_frame_gives_the_table_that_its_file_does(run, dates, tmp_path):
    file = write_sales(tmp_path / "sales.csv", days=60)
    expected = csv_of(run(file, Level(), 7, **OPTIONS), dates)
    for frame in (pd.read_csv(file, parse_dates=["date"]), pl.read_csv(file, try_parse_dates=True)):
        result = run(frame, Level(), 7, **OPTIONS)
        pd.testing.assert_frame_equal(result.to_pandas(), expected, check_dtype=False, rtol=1e-4)
        assert result.to_polars().schema["time"] == pl.Datetime("us") and "mode" in expected


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-03-20", periods=14, tz="Europe/Berlin"),
        pd.date_range("2024-10-26 15:00", periods=14, freq="h", tz="Europe/Berlin"),
        pd.date_range("2023-01-31", periods=14, freq="ME"),
        pd.bdate_range("2024-01-01", periods=14),
        pd.RangeIndex(1, 15, name="week"),
    ],
)
def test_the_times_go_on_as_the_index_would(index):
    times = forecast(pd.Series(np.arange(10.0) % 3, index[:10]), "naive", 4).to_pandas()["time"]
    assert times.tolist() == index[10:].tolist()
    assert str(getattr(times.dtype, "tz", None)) == str(getattr(index, "tz", None))


def test_an_array_has_no_times_and_a_name_stays_as_it_is():
    table = forecast(pd.Series([1.0, 2.0], name="=cost"), "naive", 2).to_polars()
    assert table.select("series", "step", "time", "forecast").rows() == [("=cost", 1, None, 2), ("=cost", 2, None, 2)]
    windows = backtest(np.arange(20.0), ["naive", "ridge"], 2, windows=1).to_polars()
    assert windows.select("origin", "observed").rows() == [(18, 18), (18, 19)] * 2
    assert windows["q0.1"].is_null().to_list() == [False, False, True, True]


@pytest.mark.parametrize(
    ("values", "written"),
    [([1 / 3, 100 / 3], ["0.33333", "33.333"]), ([1e9 + 1 / 3, 1e9 + 1], ["1000000000.33333", "1000000001"])],
)
def test_the_csv_has_the_digits_that_show_a_forecasts_variation(values, written):
    result = forecast(values * 2, "seasonal_naive", 2, season=2)
    result.write_csv(text := io.StringIO())
    cells = [line.split(",")[4] for line in text.getvalue().splitlines()[1:]]
    assert all(
        cell.startswith(start) and len(cell) <= len(start) + 1 for cell, start in zip(cells, written, strict=True)
    )


def test_a_misspelt_or_misplaced_option_is_named():
    with pytest.raises(UserError, match="Did you mean 'covariates'"):
        forecast([1.0, 2.0], "naive", 1, covariate="price")
    with pytest.raises(UserError, match="already read"):
        forecast([daily([1.0, 2.0])], "naive", 1, values="units")


@pytest.mark.parametrize("run", [forecast, lambda data, model, *args, **keys: model.forecast(data, *args, **keys)])
def test_the_function_and_the_models_method_apply_the_same_checks(run):
    model, counts = random_model(), Channel("counts", np.arange(40) == 7)
    (result,) = run([Record("r", "d", [counts, Channel("empty", np.full(40, np.nan))])], model, 5)
    assert result.quantiles.min() == 0
    assert run(counts.values, model, 5, allow_negative=True)[0].quantiles.min() < 0
    with pytest.raises(UserError, match="the limit is 1e"):
        run([1.0, 1e200], model, 5)
    with pytest.raises(UserError, match="horizon"):
        run([1.0, 2.0], model, 0)


@pytest.mark.slow
def test_training_imports_no_reader():
    code = "import sys, tsllm.model.training.run; assert not {'tsllm.sources', 'polars'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
