"""Requests a second to a teacher that takes 200 ms, as a share of what its concurrency allows."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/helpers"))
from teacher_support import KINDS, FakeTeacher, write_series


def run(folder, kind, examples, concurrency, delay):
    server = FakeTeacher(delay=delay)
    teacher = server.teacher(
        kind, concurrency=concurrency, api_key_env="BENCHMARK_KEY", cap={"requests": 2 * examples}
    )
    part = {"name": "qa", "source": {"kind": "table", "path": "load.csv"}, "task": "open_qa", "examples": examples}
    (folder / "recipe.yaml").write_text(json.dumps({"parts": [part], "teachers": [teacher]}))
    command = [sys.executable, "-m", "tsllm.cli", "build", folder / "recipe.yaml", "--out", folder / kind]
    began = time.perf_counter()  # watching its memory from here would slow the server down
    subprocess.run(command, env=os.environ | {"BENCHMARK_KEY": "dummy"}, capture_output=True, check=True)
    whole = time.perf_counter() - began
    server.close()
    if len(server.calls) != examples or server.most_busy > concurrency:
        raise SystemExit(f"{len(server.calls):,} requests, {server.most_busy} at once")
    seconds = server.calls[-1].time + delay - server.calls[0].time
    ideal = concurrency / delay
    print(
        f"{kind}: {examples / seconds:.0f} requests a second, {examples / seconds / ideal:.0%} of the ideal "
        f"{ideal:.0f}; {seconds:.1f} s from the first request to the last reply, {whole:.1f} s in all"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=6400)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--delay", type=float, default=0.2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_series(Path(name, "load.csv"), rows=4 * options.examples)
        for kind in KINDS:
            run(Path(name), kind, options.examples, options.concurrency, options.delay)


if __name__ == "__main__":
    main()
