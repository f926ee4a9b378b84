"""Core-hours, shards and storage for the paper's corpus, scaled from small builds of examples of the same shape.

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

from build_forecasting import LENGTH, PER_SERIES, write_input

from tsllm import pipelines
from tsllm.pipelines.runner import Runner

SOURCE_POINTS = 230e9  # GIFT-Eval's pretraining set, which planning reads
# The rows of Table 9 in three groups: examples, tokens, and a task whose examples resemble theirs.
GROUPS = {
    "GIFT-Pretrain": (74_805_850, 7_951_924_108, {"kind": "forecasting", "context": 2048, "horizon": 512}),
    "Synthetic": (11_273_306, 15_186_959_206, {"kind": "foundations", "text_length": 256, "length": 8192}),
    "the other 18": (7_983_526, 3_797_056_927, {"kind": "grounded_qa", "length": 2048}),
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
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = {"kind": "gift_pretrain", "path": str(write_input(folder / "in", series * PER_SERIES))}
        held = {"kind": "gift_pretrain", "path": str(write_input(folder / "held", 20 * PER_SERIES, seed=1))}
        timed_build({"parts": [{"name": "warm", "source": held, "task": "forecasting", "examples": 9}]}, folder / "0")
        print("group | tokens/example | tokens/s | bytes/token | core-hours | GB | shards")
        for number, (group, (examples, tokens, task)) in enumerate(GROUPS.items(), 1):
            part = {"name": "part", "source": source, "task": task, "examples": 2 * series}
            manifest, seconds = timed_build({"parts": [part], "holdout": [held]}, folder / str(number))
            made, size = manifest.counts, sum(shard.bytes for shard in manifest.shards)
            rate, each = made.total_tokens / seconds["Writing"], made.total_tokens / made.examples
            scale = tokens / made.total_tokens
            # A unit holds 20,000 examples, or fewer of more than 600 points, and gives a shard for each split.
            units = scale * max(made.examples, made.series_tokens * 32 / 600) / 20_000
            print(
                f"{group} | {each:,.0f} (paper {tokens / examples:,.0f}) | {rate:,.0f} | {size / made.total_tokens:.1f}"
                f" | {tokens / rate / 3600:.1f} | {scale * size / 1e9:,.0f} | {units:,.0f} units"
            )
            if number == 1:
                speed = series * LENGTH / (seconds["Scanning"] + seconds["Counting"])
        print(f"planning | {speed / 1e6:.1f}M points/s | {SOURCE_POINTS / speed / 3600:.1f} core-hours for each pass")


if __name__ == "__main__":
    main()
