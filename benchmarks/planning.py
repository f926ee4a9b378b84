"""Time and memory for planning a very large build, up to the point where its units would be handed to a runner.

    python benchmarks/planning.py [--units 100000] [--chunks 10000]

Each chunk holds one short generated record, so that the time is the planner's own and not that of reading data.
"""

import argparse
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import measure

from tsllm import pipelines
from tsllm.pipelines.runner import Runner
from tsllm.schemas.record import Channel, Record
from tsllm.sources import Chunk, Source

SHARD_EXAMPLES = 10
CHUNKS_IN_A_FILE = 50


class Sparse(Source):
    size: int

    def inputs(self):
        starts = range(0, self.size, CHUNKS_IN_A_FILE)
        return [Chunk("sparse", start=start, stop=min(start + CHUNKS_IN_A_FILE, self.size)) for start in starts]

    def scan(self, whole):
        return [Chunk("sparse", start=start, stop=start + 1) for start in range(whole.start, whole.stop)]

    def read(self, chunk):
        values = np.random.default_rng(chunk.start).normal(size=2000)
        yield Record(f"sparse/{chunk.start}", "sparse", [Channel("value", values)], split="train")


def plan(out, units, chunks):
    run = Runner.run

    def stop_before_writing(self, title, shelf, jobs):
        if shelf != "units":
            return run(self, title, shelf, jobs)
        size = sum(len(pickle.dumps(job)) for job in jobs)
        Path(f"{out}.txt").write_text(f"{len(jobs):,} units, {size / 1e6:.0f} MB of job descriptions")
        return sys.exit()

    Runner.run = stop_before_writing
    part = {
        "name": "large",
        "source": {"kind": "planning:Sparse", "size": chunks},
        "task": {"kind": "forecasting", "context": 64, "horizon": 8},
        "examples": units * SHARD_EXAMPLES,
    }
    pipelines.build({"shard_examples": SHARD_EXAMPLES, "parts": [part]}, out, progress=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=100_000)
    parser.add_argument("--chunks", type=int, default=10_000)
    parser.add_argument("--only-plan", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.only_plan:
        plan(given.only_plan, given.units, given.chunks)
    with tempfile.TemporaryDirectory() as folder:
        for state in ("from nothing", "from the cache"):
            taken = measure([sys.executable, *sys.argv, "--only-plan", f"{folder}/corpus"])
            planned = Path(f"{folder}/corpus.txt").read_text()
            print(f"{given.chunks:,} chunks {state}: {planned}; {taken.seconds:.1f} s, {taken.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
