"""Forecasting examples of 512 + 32 points from Arrow files: tsllm beside `datasets`, on two cores."""

import argparse
import json
import shutil
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from forecasting_peers import CONTEXT, HORIZON
from measure import measure

LENGTH, PER_SERIES, SERIES_PER_FILE = 8760, 250, 250


def write_input(folder, examples, seed=0):
    """Hourly series of one year, in the layout of GiftEvalPretrain. There are 250 examples to a series."""
    rng, hours = np.random.default_rng(seed), np.arange(LENGTH)
    (folder / "load").mkdir(parents=True)
    total, names = examples // PER_SERIES, []
    per_file = min(SERIES_PER_FILE, total // 2)
    for first in range(0, total, per_file):
        count = min(per_file, total - first)
        waves = np.sin(2 * np.pi * (hours / 24 + rng.random((count, 1)))) * rng.uniform(1, 20, (count, 1))
        values = 100 + waves + rng.normal(size=(count, LENGTH)).cumsum(axis=1) + rng.normal(size=(count, LENGTH))
        table = pa.table(
            {
                "item_id": [f"meter_{first + row}" for row in range(count)],
                "start": pa.array([datetime(2010 + row % 10, 1, 1) for row in range(count)], pa.timestamp("s")),
                "freq": ["H"] * count,
                "target": pa.array(list(values.astype(np.float32)), pa.list_(pa.float32())),
            }
        )
        names.append(f"data-{len(names):05}.arrow")
        with pa.ipc.new_stream(folder / "load" / names[-1], table.schema) as stream:
            stream.write_table(table, max_chunksize=50)
    (folder / "load" / "state.json").write_text(json.dumps({"_data_files": [{"filename": name} for name in names]}))
    return folder


def measure_rows(command, out, examples):
    result = measure(command)
    written = sum(pq.read_metadata(file).num_rows for file in out.rglob("*.parquet"))
    if written != examples:
        raise SystemExit(f"{command} wrote {written:,} rows, not {examples:,}")
    shutil.rmtree(out)
    return result


def with_tsllm(folder, examples, **recipe):
    task = {"kind": "forecasting", "context": CONTEXT, "horizon": HORIZON}
    part = {"name": "load", "source": {"kind": "gift_pretrain", "path": str(folder)}, "task": task}
    file, out = folder.parent / "recipe.yaml", folder.parent / "out"
    file.write_text(json.dumps({"parts": [part | {"examples": examples}], **recipe}))
    command = [sys.executable, "-m", "tsllm.cli", "build", file, "--out", out, "--workers", 2]
    return measure_rows(command, out, examples)


def with_peer(method, folder, examples):
    script, out = Path(__file__).with_name("forecasting_peers.py"), folder.parent / "out"
    return measure_rows([sys.executable, script, method, folder, out, PER_SERIES], out, examples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=500_000, help="a multiple of 5,000")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is shown")
    given = parser.parse_args()
    examples = given.examples
    with tempfile.TemporaryDirectory() as scratch:
        tenth = with_tsllm(write_input(Path(scratch, "tenth"), examples // 10), examples // 10)
        folder = write_input(Path(scratch, "whole"), examples)
        runs = {method: [] for method in ("tsllm", "floor", "lean", "datasets")}
        for _ in range(given.rounds):  # in turns, because a shared host's speed drifts
            for method, own in runs.items():
                own.append(with_tsllm(folder, examples) if method == "tsllm" else with_peer(method, folder, examples))
    results = {method: sorted(own)[len(own) // 2] for method, own in runs.items()}
    print(f"{'':10}{'seconds':>9}{'examples/s':>12}{'x datasets':>12}{'peak MB':>9}")
    baseline = results["datasets"].seconds
    for name, (seconds, peak, _) in results.items():
        print(f"{name:10}{seconds:9.1f}{examples / seconds:12,.0f}{baseline / seconds:12.1f}{peak:9.0f}")
    print("Seconds in each round:", {name: [round(run.seconds, 1) for run in own] for name, own in runs.items()})
    growth = results["tsllm"].peak_mb / tenth.peak_mb - 1
    print(f"tsllm's peak at a tenth of the input is {tenth.peak_mb:.0f} MB, so it grows by {growth:.0%}.")


if __name__ == "__main__":
    main()
