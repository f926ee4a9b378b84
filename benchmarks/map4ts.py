"""Trains MAP4TS with real GPT-2, with all four prompts and with none, and scores it.

These commands give the results in docs/reference/map4ts.md. DIR holds `ett/ETT-small/` and `time_mmd/`.

    python benchmarks/map4ts.py out --samples DIR --split test
    python benchmarks/map4ts.py out --samples DIR --split test --datasets Health Agriculture --name seed1 --set seed=1
    python benchmarks/map4ts.py out --samples DIR --split test --datasets Health Agriculture --name seed2 --set seed=2
    python benchmarks/map4ts.py out --samples DIR --split test --datasets ETTh1 --prompts constant
    python benchmarks/map4ts.py out --samples DIR --split test --datasets ETTh1 --transfer ETTh2
    TSLLM_SAMPLES=DIR pytest tests/evaluation/test_long_horizon.py  # the figures of ridge
"""

import argparse
import json
import os
import time
from pathlib import Path

from tsllm import pipelines
from tsllm.cli.tables import print_table
from tsllm.evaluation import evaluate
from tsllm.model import train
from tsllm.schemas.errors import UserError
from tsllm.schemas.options import parse_yaml

ETT = "Oil temperature of an electricity transformer in China, in degrees Celsius."
SOURCES = {
    "ETTh1": {"kind": "table", "path": "ett/ETT-small/ETTh1.csv", "values": "OT", "description": ETT},
    "ETTh2": {"kind": "table", "path": "ett/ETT-small/ETTh2.csv", "values": "OT", "description": ETT},
    "Health": {"kind": "time_mmd", "path": "time_mmd", "include": "Health_US", "keep_zeros": True},
    "Agriculture": {"kind": "time_mmd", "path": "time_mmd", "include": "Agriculture"},
    "Climate": {"kind": "time_mmd", "path": "time_mmd", "include": "Climate"},
}
# Chosen on the validation windows, without prompts. ETTh1 takes the preset's own.
STAGES = {
    "Health": {"epochs": 4, "learning_rate": 1e-4},
    "Agriculture": {"batch_tokens": 32, "learning_rate": 3e-4},
}
# The constant prompts are the same for every window, so they add the alignment's layers but no information.
PROMPTS = {"all": None, "none": [], "constant": ["global", "temporal"]}


def score(name, model, given):
    """With the source's options of the build, so that the global prompt is the one of training."""
    options = {key: value for key, value in SOURCES[name].items() if key not in ("kind", "path")}
    data = given.samples / SOURCES[name]["path"]
    return evaluate("long_horizon", data, model, split=given.split, progress=False, **options)


def build(name, given):
    source = SOURCES[name] | {"path": str(given.samples / SOURCES[name]["path"]), "split": [0.7, 0.1, 0.2]}
    parts = [{"name": name, "source": source, "task": "aspect_forecasting"}]
    corpus = given.out / name / "corpus"
    manifest = pipelines.build(
        {"tokenizer": "openai-community/gpt2", "parts": parts}, corpus, workers=1, progress=False
    )
    print(name, "windows:", " / ".join(f"{counts.examples:,}" for counts in manifest.parts[0].splits.values()))
    return corpus


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="gets the corpora and the runs; give it again to resume")
    parser.add_argument("--samples", type=Path, default=os.environ.get("TSLLM_SAMPLES"))
    parser.add_argument("--datasets", nargs="+", choices=SOURCES, default=["ETTh1", "Health", "Agriculture"])
    parser.add_argument("--prompts", nargs="+", choices=PROMPTS, default=["all", "none"])
    parser.add_argument("--transfer", nargs="+", choices=SOURCES, help="score these instead, zero-shot")
    parser.add_argument("--preset", default="map4ts-cpu")
    parser.add_argument("--name", default="default", help="of the runs; give each variant its own")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as in `tsllm train`")
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    given = parser.parse_args()
    if given.samples is None:
        parser.error("name the folder of samples, with --samples or in TSLLM_SAMPLES")
    changes = {key: parse_yaml(value, key) for key, _, value in (pair.partition("=") for pair in given.set)}

    rows = []
    for name in given.datasets:
        corpus = build(name, given)
        chosen = {"stages.finetune": STAGES.get(name, {})} if given.preset == "map4ts-cpu" else {}
        for prompts in given.prompts:
            run, began = given.out / name / f"{given.name}-{prompts}", time.process_time()
            own = chosen | changes | {"map4ts.aspects": PROMPTS[prompts]}
            train(given.preset, corpus, run, changes=own, progress=False)
            trained = time.process_time()
            for tested in given.transfer or [name]:
                scoring = time.process_time()
                result = score(tested, run, given)
                figures = [
                    f"{scores.metrics[metric]:.4f}"
                    for scores in (result, result.baselines["ridge"])
                    for metric in ("mse", "mae")
                ]
                seconds = [round(trained - began), round(time.process_time() - scoring)]
                rows.append([name, tested, prompts, result.samples, *figures, *seconds])
                with (given.out / "scored.jsonl").open("a", encoding="utf-8") as file:  # how often test data was seen
                    print(json.dumps([given.name, given.split, *rows[-1], result.intervals]), file=file)
    columns = ["MSE", "MAE", "ridge MSE", "ridge MAE", "CPU s to train", "to score"]
    print_table(["trained on", given.split, "prompts", "windows", *columns], rows)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        raise SystemExit(f"Error: {error}") from None
