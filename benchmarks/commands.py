"""The commands that have no script of their own, on a small and a large input, each beside a peer or a floor.

The figures are the processor time of a fresh process and its children, with start-up.
"""

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from measure import processor_seconds

from tsllm import pipelines

SIZES = {"small": (500, 2, 0.02), "large": (50_000, 12, 2)}  # the table's rows and columns, and the scale of `demo`
# Each command, the input that it reads, and its peer in command_peers.py.
JOBS = {
    "help": ("--help", "table", "start_python"),
    "sources": ("sources", "table", "start_python"),
    "recipe": ("recipe paper", "table", "start_python"),
    "inspect": ("inspect {table}", "table", "pandas_describe"),
    "read": ("read table {table}", "table", "pandas_to_json"),
    "describe": ("describe {table}", "table", "statsmodels_stl"),
    "preview": ("preview {table_recipe}", "table", "pandas_describe"),
    "build --dry-run": ("build {table_recipe} --dry-run", "table", "pandas_describe"),
    "backbone": ("backbone nano --out {out}", "table", "load_transformers"),
    "ask": ("ask nano {table} 'Is there a trend?' --last 480", "table", "load_transformers"),
    "stats": ("stats {corpus}", "corpus", "duckdb_counts"),
    "verify": ("verify {corpus}", "corpus", "read_shards"),
    "verify --answers": ("verify {corpus} --answers", "corpus", "read_shards"),
    "verify --holdout": ("verify {corpus} --holdout table:{table}", "corpus", "read_shards"),
    "report": ("report {corpus}", "corpus", "load_matplotlib"),
    "export chatts": ("export {corpus} --out {out} --plain", "corpus", "datasets_to_json"),
    "export messages": ("export {corpus} --out {out} --format messages", "corpus", "datasets_messages"),
    "export prompts": ("export {corpus} --out {out} --format prompts", "corpus", "datasets_messages"),
    "filter a corpus": ("build {filter_recipe} --out {out}", "corpus", "duckdb_filter"),
    "eval": ("eval corpus --data {corpus} --model seasonal_naive --out {out}", "corpus", "read_shards"),
    "read_shard": ("read_shard {corpus}", "corpus", "datasets_rows"),
    "reward": ("reward {corpus}", "corpus", "read_shards"),
}
CALLS = ("read_shard", "reward")  # Python calls that no command runs. Their programs are in command_calls.py


def write_inputs(folder, rows, columns, scale):
    rng, hours = np.random.default_rng(0), np.arange(rows)
    times = np.datetime64("2019-01-01T00", "ms") + hours.astype("timedelta64[h]")
    values = 50 + 9 * np.sin(hours * np.pi / 12) + rng.normal(size=(columns, rows)).cumsum(axis=1) / 9
    paths = {name: folder / name for name in ("corpus", "table_recipe", "filter_recipe")} | {"table": folder / "a.csv"}
    table = {"time": times} | {f"sensor_{number}": own.round(3) for number, own in enumerate(values)}
    pl.DataFrame(table).write_csv(paths["table"])
    parts = {
        "table_recipe": {"source": {"kind": "table", "path": "a.csv"}, "task": "forecasting"},
        "filter_recipe": {"source": {"kind": "corpus", "path": "corpus", "filter": "series_tokens > 8"}},
    }
    for name, part in parts.items():
        paths[name].write_text(json.dumps({"parts": [{"name": "a", **part}]}))
    pipelines.build("demo", paths["corpus"], scale=scale, progress=False)
    return paths


def program_of(name, paths, out):
    program = [Path(__file__).with_name("command_calls.py")] if name in CALLS else ["-m", "tsllm.cli"]
    return [sys.executable, *program, *(word.format(**paths, out=out) for word in shlex.split(JOBS[name][0]))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    given, peers = parser.parse_args(), Path(__file__).with_name("command_peers.py")
    print(f"{'':18}{'input':7}{'seconds':>8}  {'against':19}{'seconds':>8}{'its time / ours':>17}")
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            paths = write_inputs(Path(scratch), *SIZES[size])
            for number, name in enumerate(given.only):
                _, reads, peer = JOBS[name]
                ours = processor_seconds(program_of(name, paths, f"{scratch}/ours{number}"))
                theirs = processor_seconds([sys.executable, peers, peer, paths[reads], f"{scratch}/theirs{number}"])
                print(f"{name:18}{size:7}{ours:8.2f}  {peer:19}{theirs:8.2f}{theirs / ours:17.2f}", flush=True)


if __name__ == "__main__":
    main()
