"""Builds a mixed corpus from the real samples, with the benchmarks held out, for the training benchmarks."""

import argparse
from pathlib import Path

from tsllm import pipelines

FORECASTS = {"kind": "forecasting", "context": [32, 1024]}
# Each part's source, path, task and number of examples.
PARTS = {
    "raw": ("gift_pretrain", "pretrain_repackaged", "raw", 2000),
    "hourly": ("gift_pretrain", "pretrain_repackaged", FORECASTS, 8000),
    "monash": ("monash", "monash", FORECASTS, 12000),
    "foundations": ("gift_pretrain", "pretrain_repackaged", "foundations", 2000),
    "questions": ("gift_pretrain", "pretrain_repackaged", "grounded_qa", 4000),
    "ucr": ("ucr", "ucr/UCRArchive_2018", "classification", 1000),
    "uea": ("uea", "uea", "classification", 300),
    "ecg-questions": ("ecg_qa", "ecg-qa", "qa", 200),
    "ecg-forecasts": ("ptbxl", "ptb-xl/1.0.1", FORECASTS, 1000),
    "anomalies": ("smd", "smd", {"kind": "anomaly", "channels": 4}, 300),
    "gaps": ("monash", "monash", "imputation", 1000),
    "descriptions": ("monash", "monash", "generation", 1000),
    "news": ("news_stocks", "news_stocks", "contextual_forecasting", 500),
}
HELD_OUT = {
    "gift_eval": "gift_eval_repackaged",
    "context_is_key": "context_is_key",
    "time_series_exam": "timeseriesexam",
}


def recipe(samples):
    parts = [
        {"name": name, "source": {"kind": kind, "path": str(samples / path)}, "task": task, "examples": examples}
        for name, (kind, path, task, examples) in PARTS.items()
    ]
    parts[list(PARTS).index("ecg-questions")]["source"]["signals"] = str(samples / "ptb-xl/1.0.1")
    return {
        "parts": parts,
        "holdout": [{"kind": kind, "path": str(samples / path)} for kind, path in HELD_OUT.items()],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("out")
    given = parser.parse_args()
    pipelines.build(recipe(given.samples.resolve()), given.out)


if __name__ == "__main__":
    main()
