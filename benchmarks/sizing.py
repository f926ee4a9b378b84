"""Core-hours, units and storage for the paper's corpus, from the rates of three small builds.

They give the cost of an example, of a text token and of a series token, which Table 9's totals then multiply.
Times are CPU seconds of one process, so waiting for a bucket or a teacher is not in them. The series are noisy
float32 and their windows do not overlap, which is the worst case for storage.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from pathlib import Path

os.environ |= {"TOKENIZERS_PARALLELISM": "false", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

import numpy as np
from build_forecasting import LENGTH, PER_SERIES, write_input

from tsllm import pipelines
from tsllm.pipelines.runner import Runner
from tsllm.schemas.example import POINTS_PER_TOKEN

SOURCE_POINTS = 230e9  # GIFT-Eval's pretraining set, which planning reads
PAPER = 94_062_682, 15_521_996_808, 11_340_414_501  # examples, text tokens, series tokens
# A task, and how many examples to make of each series.
WORKLOADS = {
    "short forecasts": ({"kind": "forecasting", "context": 32, "horizon": 8}, 25),
    "numbers as text": ({"kind": "foundations", "tasks": ["to_text", "from_text"], "text_length": 160}, 2),
    "long forecasts": ({"kind": "forecasting", "context": 3072, "horizon": 512}, 1),
}


def timed_build(recipe, out):
    """The manifest, and the CPU seconds of each stage."""
    seconds, run = Counter(), Runner.run

    def timed(self, title, shelf, jobs):
        began = time.process_time()
        run(self, title, shelf, jobs)
        seconds[title] += time.process_time() - began

    Runner.run = timed
    try:
        return pipelines.build(recipe, out, workers=1, progress=False), seconds
    finally:
        Runner.run = run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=2000)
    series = parser.parse_args().series
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = {"kind": "gift_pretrain", "path": str(write_input(folder / "in", series * PER_SERIES))}
        held = {"kind": "gift_pretrain", "path": str(write_input(folder / "held", 20 * PER_SERIES, seed=1))}
        timed_build({"parts": [{"name": "warm", "source": held, "task": "forecasting", "examples": 9}]}, folder / "0")
        amounts, costs = [], []
        for name, (task, each) in WORKLOADS.items():
            part = {"name": "part", "source": source, "task": task, "examples": each * series}
            manifest, seconds = timed_build({"parts": [part], "holdout": [held]}, folder / name)
            made, size = manifest.counts, sum(shard.bytes for shard in manifest.shards)
            amounts.append([made.examples, made.text_tokens, made.series_tokens])
            costs.append([seconds["Writing"], size])
            print(
                f"{name}: {made.text_tokens / made.examples:,.0f} + {made.series_tokens / made.examples:,.0f} tokens, "
                f"{made.examples / seconds['Writing']:,.0f} examples/s, {size / made.examples:,.0f} bytes each"
            )
        both = [{"name": n, "source": s, "task": "raw", "examples": 9} for n, s in {"a": source, "b": held}.items()]
        _, compared = timed_build({"parts": both}, folder / "two datasets")
    hours, size = np.array(PAPER) @ np.linalg.solve(amounts, costs) / [3600, 1e12]
    speed = series * LENGTH / (seconds["Scanning"] + seconds["Counting"])
    # A unit holds 20,000 examples, or that many times 600 points.
    units = max(PAPER[0], PAPER[2] * POINTS_PER_TOKEN / 600) / 20_000
    print(f"writing: {hours:.0f} core-hours, {size:.2f} TB, {units:,.0f} units")
    print(f"planning: {speed / 1e6:.1f}M points/s, {SOURCE_POINTS / speed / 3600:.1f} core-hours for each part")
    for stage in ("Marking", "Matching"):
        print(f"{stage}: {SOURCE_POINTS / (series * LENGTH) * compared[stage] / 3600:.1f} core-hours for one pass")


if __name__ == "__main__":
    main()
