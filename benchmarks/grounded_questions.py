"""Grounded questions a second, each on a generated series of its own: a whole build, on two cores."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
from measure import measure


def build(folder, task, examples):
    part = {"name": task, "source": "synthetic", "task": task, "examples": examples}
    recipe, out = folder / f"{task}.yaml", folder / task
    recipe.write_text(json.dumps({"parts": [part]}))
    result = measure([sys.executable, "-m", "tsllm.cli", "build", recipe, "--out", out, "--workers", 2])
    series = [pq.read_table(file, columns=["entities"])["entities"] for file in out.glob(f"{task}/*/*.parquet")]
    names = [name for column in series for name in pc.list_flatten(column).to_pylist()]
    return len(names), len(set(names)), result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=200_000)
    examples = parser.parse_args().examples
    print(f"{'':12}{'examples':>10}{'series':>10}{'seconds':>9}{'examples/s':>12}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        # Forecasting from the same source shows what the build costs with next to nothing to measure.
        for task in ("grounded_qa", "forecasting"):
            rows, series, (seconds, peak) = build(Path(scratch), task, examples)
            print(f"{task:12}{rows:10,}{series:10,}{seconds:9.1f}{rows / seconds:12,.0f}{peak:9.0f}")


if __name__ == "__main__":
    main()
