"""Scores a run on every benchmark that has a sample. See docs/experiment.md."""

import argparse
import json
from pathlib import Path

from tsllm.cli.tables import print_table
from tsllm.evaluation import evaluate

F1 = ["f1", "adjusted_f1"]
# Each benchmark's sample, and the metrics to print.
SAMPLES = {
    "gift_eval": ("gift_eval_repackaged", ["relative_mase", "relative_crps", "relative_mape"]),
    "context_is_key": ("context_is_key", ["rcrps", "rcrps_without_text", "smape", "mase"]),
    "time_series_exam": ("timeseriesexam", ["accuracy"]),
    "ecg_qa": ("ecg-qa", ["accuracy"]),
    "ucr": ("ucr/UCRArchive_2018", ["accuracy"]),
    "uea": ("uea", ["accuracy"]),
    "msl": ("msl-smap/telemanom", F1),
    "smap": ("msl-smap/telemanom", F1),
    "smd": ("smd", F1),
    "psm": ("psm", F1),
}
FEW_WINDOWS = {"length": 128, "calibration": 128, "limit": 4}
# About six minutes of one core for a backbone of 135M weights.
BRIEF = {
    "gift_eval": {"limit": 180},
    "context_is_key": {"limit": 20},
    "time_series_exam": {"limit": 120},
    "ecg_qa": {"limit": 20},
    "ucr": {"limit": 120},
    "uea": {"limit": 60},
    "smd": FEW_WINDOWS,
    "psm": FEW_WINDOWS,
}


def public_scorings(samples, brief=False):
    """For each: the benchmark, its data, its options, and the metrics to print."""
    found = {
        name: (name, samples / path, dict(BRIEF.get(name, {}) if brief else {}), metrics)
        for name, (path, metrics) in SAMPLES.items()
    }
    found["ecg_qa"][2]["signals"] = str(samples / "ptb-xl/1.0.1")
    return found


def score(scorings, run, split):
    """Every scoring is noted in `scored.jsonl`, so that it can be said how often the test data was seen."""
    rows = []
    for name, (benchmark, data, options, metrics) in scorings.items():
        out = run / "scores" / split / name.replace(",", "").replace(" ", "-")
        result = evaluate(benchmark, data, run, out=out, plots=True, **options)
        with (run.parent / "scored.jsonl").open("a", encoding="utf-8") as file:
            print(json.dumps({"run": run.name, "split": split, "name": name, **result.metrics}), file=file)
        for metric in metrics:
            interval = " to ".join(f"{bound:.3f}" for bound in result.intervals.get(metric, ()))
            others = [f"{n} {s.metrics[metric]:.3f}" for n, s in result.baselines.items() if metric in s.metrics]
            figure = f"{result.metrics[metric]:.3f}" if metric in result.metrics else ""
            rows.append([name, metric, result.samples, figure, interval, ", ".join(others)])
    print_table([split, "metric", "samples", run.name, "95% interval", "baselines"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--brief", action="store_true", help="only some cases of each benchmark")
    given = parser.parse_args()
    score(public_scorings(given.samples.resolve(), given.brief), given.run.resolve(), "test")


if __name__ == "__main__":
    main()
