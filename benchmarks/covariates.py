"""Backtests on two retail datasets, with and without covariates. docs/reference/forecasting.md has the results.

python benchmarks/covariates.py hierarchical_sales_data.csv yx.csv [--only pasta] [--model timesfm] [--plots DIR]

Juice is Dominick's weekly log sales (`orangeJuice` in R's bayesm) of 11 brands in two stores, with prices, deals and
advertisements. Pasta is every fourth item of UCI dataset 611, with promotions and weekdays. The rule of `auto` was set
on earlier origins than these.
"""

import argparse
import time
from dataclasses import replace
from functools import cache

import numpy as np

from tsllm import sources
from tsllm.cli.backtest import print_scores
from tsllm.evaluation import backtest, plot_backtest
from tsllm.evaluation.backtesting import truth_of
from tsllm.model.forecasters import load_forecaster

EVERY_MODE = ["none", "auto", "regress_first", "forecast_first"]
COMPARED = ["timesfm", "auto_ets", "auto_arima", "seasonal_naive"]


def experiments(pasta_file, juice_file):
    """Name: records, models and options. Pasta's items 3, 7, 11, ... and earlier origins served to set the default."""
    items = list(sources.read("table", pasta_file, covariates="PROMO_*"))[::4]
    columns = {"values": "logmove", "covariates": ["price*", "deal", "feat"]}
    juices = list(sources.read("table", juice_file, **columns))
    brands = list(sources.read("table", juice_file, **columns, static="brand"))
    pasta, juice = {"horizon": 28, "calendar": "weekday"}, {"horizon": 8}
    return {
        "pasta": (items, COMPARED, pasta | {"modes": EVERY_MODE}),
        "pasta_least_squares": (items, ["timesfm"], pasta | {"modes": ["none", "regress_first"], "ridge": 0}),
        "pasta_pooled": (items, ["timesfm"], pasta | {"pool": True}),
        "pasta_unrelated": (list(map(unrelated, items)), ["timesfm"], {"horizon": 28}),
        "juice": (juices, COMPARED, juice | {"modes": EVERY_MODE}),
        "juice_by_brand": (brands, ["timesfm"], juice),
        "juice_next_week": (juices, ["timesfm"], {"horizon": 1}),
        "juice_unrelated": (list(map(unrelated, juices)), ["timesfm"], juice),
    }


def unrelated(record):
    """With its covariates running backwards, so that they look as they did and say nothing."""
    channels = []
    for channel in record.channels:
        values, known = channel.values.copy(), ~np.isnan(channel.values)
        values[known] = values[known][::-1]
        channels.append(channel if channel.role == "target" else replace(channel, values=values))
    return replace(record, channels=channels)


def by_window(score):
    errors = np.array([np.abs(truth_of(one) - one.values) for one in score.forecasts])
    origins = np.array([one.times[0] for one in score.forecasts])
    return np.array([np.nanmean(errors[origins == origin]) for origin in sorted(set(origins))])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pasta")
    parser.add_argument("juice")
    parser.add_argument("--only", nargs="+", help="names of experiments")
    parser.add_argument("--model", nargs="+", help="in place of each experiment's own")
    parser.add_argument("--plots", help="a folder")
    arguments, load = parser.parse_args(), cache(load_forecaster)
    for name, (records, models, options) in experiments(arguments.pasta, arguments.juice).items():
        if arguments.only and name not in arguments.only:
            continue
        forecasters = list(map(load, arguments.model or models))
        began = time.process_time()
        result = backtest(records, forecasters, **options)
        print(f"\n{name}: {time.process_time() - began:.0f} s of processor time")
        print_scores(result)
        plain = {score.model: by_window(score) for score in result.scores if score.mode == "none"}
        for score in result.scores:
            if score.mode != "none":
                changes = by_window(score) / plain[score.model] - 1
                print(f"{score.label}, by window:", *(f"{change:+.1%}" for change in changes), flush=True)
        if arguments.plots:
            plot_backtest(result, f"{arguments.plots}/{name}.png")


if __name__ == "__main__":
    main()
