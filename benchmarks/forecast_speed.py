"""Processor time of `forecast` and `backtest` beside statsforecast, and of `nano` beside `timesfm`.

python benchmarks/forecast_speed.py [commands] [frames] [cores] [nano]

With no argument it runs all four, which takes about five minutes, nearly all of it in the peers.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SERIES, DAYS, HORIZON, WINDOWS = 20_000, 100, 7, 4
LEVELS = [20, 40, 60, 80]  # their ends and the mean are tsllm's nine quantiles


def sales(series):
    import numpy as np
    import pandas as pd

    random = np.random.default_rng(0)
    week = np.sin(np.arange(DAYS) * 2 * np.pi / 7) * random.uniform(1, 10, (series, 1))
    values = (random.uniform(30, 200, (series, 1)) + week + random.normal(0, 3, (series, DAYS))).round(2)
    names, days = [f"item_{number}" for number in range(series)], pd.date_range("2024-01-01", periods=DAYS)
    return pd.DataFrame({"unique_id": np.repeat(names, DAYS), "ds": np.tile(days, series), "y": values.ravel()})


def peer(job, frame, levels=LEVELS):
    """A forecast with nine quantiles, or a backtest of it with MAE, RMSE, MASE, CRPS and coverage."""
    from functools import partial

    from statsforecast import StatsForecast
    from statsforecast.models import SeasonalNaive

    model = StatsForecast([SeasonalNaive(7)], freq="D")
    if job == "forecast":
        return model.forecast(df=frame, h=HORIZON, level=levels)
    from utilsforecast import evaluation, losses

    windows = model.cross_validation(df=frame, h=HORIZON, n_windows=WINDOWS, step_size=HORIZON, level=levels)
    history = frame[frame.ds <= windows.cutoff.min()]
    metrics = [losses.mae, losses.rmse, partial(losses.mase, seasonality=7), losses.scaled_crps, losses.coverage]
    return evaluation.evaluate(windows.drop(columns="cutoff"), metrics, train_df=history, level=levels, agg_fn="mean")


def ours(job, frame):
    from tsllm.evaluation import backtest
    from tsllm.model import forecast

    if job == "forecast":
        return forecast(frame, "seasonal_naive", HORIZON).to_pandas()
    return backtest(frame, "seasonal_naive", HORIZON, windows=WINDOWS).scores


def seconds(function, *arguments, **options):
    """Of this process and the children that end meanwhile."""
    before = sum(os.times()[:4])
    function(*arguments, **options)
    return sum(os.times()[:4]) - before


def report(work, own, other, name="statsforecast"):
    print(f"{work}: {own:.2f} s, {name} {other:.2f} s, {other / own:.1f}x", flush=True)


def commands():
    """From a CSV file to CSV, with start-up."""
    with tempfile.TemporaryDirectory() as folder:
        import polars as pl

        file, quiet = Path(folder, "sales.csv"), {"check": True, "capture_output": True}
        pl.from_pandas(sales(SERIES)).cast({"ds": pl.Date}).write_csv(file)
        for job in ("forecast", "backtest"):
            own = [sys.executable, "-m", "tsllm.cli", job, file, "--model", "seasonal_naive", f"--horizon={HORIZON}"]
            other = [sys.executable, __file__, "peer", job, file]
            report(f"tsllm {job}", seconds(subprocess.run, own, **quiet), seconds(subprocess.run, other, **quiet))


def frames():
    """From a pandas DataFrame, with everything imported."""
    frame = sales(SERIES)
    for job in ("forecast", "backtest"):
        ours(job, frame[:DAYS]), peer(job, frame[:DAYS])
        report(f"{job} of a DataFrame", seconds(ours, job, frame), seconds(peer, job, frame))
    own, other = seconds(ours, "forecast", frame), seconds(peer, "forecast", frame, levels=None)
    report("forecast of a DataFrame", own, other, "statsforecast without quantiles")


def cores(series=600):
    """Wall time, so it needs an idle machine."""
    from tsllm.model import forecast
    from tsllm.model.forecasters import load_forecaster

    frame, model, walls = sales(series), load_forecaster("auto_ets"), {}
    for workers in (model.workers, 1):
        model.workers, began = workers, time.perf_counter()
        forecast(frame, model, HORIZON)
        walls[workers] = time.perf_counter() - began
    report(f"auto_ets of {series} series on {max(walls)} cores, in wall time", walls[max(walls)], walls[1], "on one")


def nano(series=1000):
    """With both models loaded."""
    from tsllm.model import forecast
    from tsllm.model.forecasters import load_forecaster

    frame, taken = sales(series), []
    for model in map(load_forecaster, ("nano", "timesfm")):
        forecast(frame[:DAYS], model, HORIZON)
        taken.append(seconds(forecast, frame, model, HORIZON))
    report(f"nano on {series:,} series", *taken, "timesfm")


if __name__ == "__main__":
    if sys.argv[1:2] == ["peer"]:
        import pandas as pd

        peer(sys.argv[2], pd.read_csv(sys.argv[3], parse_dates=["ds"])).to_csv(sys.stdout, index=False)
    else:
        parts = {part.__name__: part for part in (commands, frames, cores, nano)}
        for name in sys.argv[1:] or parts:
            parts[name]()
