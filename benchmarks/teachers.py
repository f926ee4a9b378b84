"""Requests a second to a loopback teacher, as a share of what its delay and the concurrency allow.

`client` sends ready prompts. `build` runs a whole build, whose one asking process also measures each window, writes
its prompt and checks the reply.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/helpers"))
from teacher_support import KINDS, FakeTeacher, write_series

# In a process of its own, so that it does not share an interpreter with the server.
CLIENT = """
import json, sys
from tsllm.pipelines.teachers import Request, Teacher, TeacherPool
from tsllm.schemas.storage import locate
teacher = Teacher(**json.loads(sys.argv[1]))
with TeacherPool(locate(sys.argv[2])) as pool:
    pool.probe(teacher)
    requests = [Request("Rules. " * 1200, f"{number}, " * 500) for number in range(int(sys.argv[3]))]
    for reply in [pool.ask(teacher, request) for request in requests]:
        reply.result()
"""


def command(mode, folder, teacher, requests):
    out = folder / f"{mode}-{teacher['kind']}"
    if mode == "client":
        return [sys.executable, "-c", CLIENT, json.dumps(teacher), out, str(requests)]
    part = {"name": "qa", "source": {"kind": "table", "path": "load.csv"}, "task": "open_qa", "examples": requests}
    (folder / "recipe.yaml").write_text(json.dumps({"parts": [part], "teachers": [teacher]}))
    return [sys.executable, "-m", "tsllm.cli", "build", folder / "recipe.yaml", "--out", out]


def run(mode, folder, kind, requests, concurrency, delay):
    server = FakeTeacher(delay=delay)
    teacher = server.teacher(
        kind, concurrency=concurrency, api_key_env="BENCHMARK_KEY", cap={"requests": 2 * requests}
    )
    environment = os.environ | {"BENCHMARK_KEY": "dummy"}
    subprocess.run(command(mode, folder, teacher, requests), env=environment, capture_output=True, check=True)
    server.close()
    if len(server.calls) != requests or server.most_busy > concurrency:
        raise SystemExit(f"{len(server.calls):,} requests, {server.most_busy} at once")
    rate, ideal = requests / (server.calls[-1].time + delay - server.calls[0].time), concurrency / delay
    print(f"{mode}, {kind}: {rate:.0f} requests a second, {rate / ideal:.0%} of the ideal {ideal:.0f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modes", nargs="+", choices=["client", "build"], default=["client", "build"])
    parser.add_argument("--requests", type=int, default=3200)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--delay", type=float, default=0.2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_series(Path(name, "load.csv"), rows=4 * options.requests)
        for mode in options.modes:
            for kind in KINDS:
                run(mode, Path(name), kind, options.requests, options.concurrency, options.delay)


if __name__ == "__main__":
    main()
