"""How a build scales: four parts on one source of two datasets, with a hold-out, read from a loopback bucket.

    python benchmarks/scaling.py [--series 300000 3000000] [--remote]

Each step gets its elements in shuffled order. A hundredth of the series are held out, and a tenth of the second
dataset are cropped copies from the first. For each size, the same points are also built from series 100 times as
long. With --remote the build goes to Beam's portable job server instead, to measure the launcher's memory.
Times are processor seconds of all processes, without the bucket's server, so a busy machine moves them little.
"""

import argparse
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import ExitStack
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import psutil
import pyarrow as pa
from measure import measure

SHORT = 60
FILE_POINTS = 9_000_000
BATCH_ROWS = 1000  # as `datasets` writes them
TASKS = ["forecasting", "imputation", "foundations", "raw"]
SERIES_FOR_AN_EXAMPLE = 60  # of each part; the paper's corpus takes about one example for every 2,500 points


def write_dataset(folder, series, length, seed, copies_of=None):
    """Random walks. With `copies_of`, the first tenth repeat that seed's series, without their last fifth."""
    folder.mkdir(parents=True)
    rows = FILE_POINTS // length
    for number, first in enumerate(range(0, series, rows)):
        count = min(rows, series - first)
        values, lengths = walks(seed, number, count, length), np.full(count, length)
        if copies_of is not None and (copied := min(series // 10 - first, count)) > 0:
            values[:copied], lengths[:copied] = 3 * walks(copies_of, number, count, length)[-copied:], length * 4 // 5
        target = pa.ListArray.from_arrays(np.append(0, lengths.cumsum()), values[np.arange(length) < lengths[:, None]])
        names = [f"s{row}" for row in range(first, first + count)]
        table = pa.table({"item_id": names, "start": ["2020-01-01"] * count, "freq": ["D"] * count, "target": target})
        with pa.ipc.new_stream(folder / f"data-{number:05}.arrow", table.schema) as writer:
            writer.write_table(table, BATCH_ROWS)


def walks(seed, file, count, length):
    return np.random.default_rng([seed, file]).standard_normal((count, length), np.float32).cumsum(axis=1)


class Bucket(BaseHTTPRequestHandler):
    """The part of S3 that reading takes, over a folder. It counts what it sends from `data/`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_HEAD(self):
        self.do_GET(send=False)

    def do_GET(self, send=True):
        address = urlsplit(self.path)
        key, query = unquote(address.path).removeprefix("/bucket").lstrip("/"), parse_qs(address.query)
        file, sent = self.server.root / key, self.server.sent
        sent["requests"] += 1
        if "list-type" in query:
            return self.reply(200, self.listing(query.get("prefix", [""])[0], "delimiter" in query))
        if not file.is_file():
            return self.reply(404 if key else 200, b"")
        size = file.stat().st_size
        first, last = map(int, re.findall(r"\d+", self.headers.get("Range", f"0-{size}")))
        with file.open("rb") as stream:
            stream.seek(first)
            data = stream.read(last + 1 - first) if send else b""
        sent["bytes"] += len(data) * key.startswith("data/")
        headers = {"ETag": f'"{size}"', "Last-Modified": formatdate(0, usegmt=True)}
        return self.reply(206 if "Range" in self.headers else 200, data, headers, None if send else size)

    def listing(self, prefix, shallow):
        files = [file.relative_to(self.server.root).as_posix() for file in sorted(self.server.root.rglob("*.arrow"))]
        entries = {}
        for key in (key for key in files if key.startswith(prefix)):
            folder, slash, _ = key.removeprefix(prefix).partition("/")
            size = (self.server.root / key).stat().st_size
            if shallow and slash:
                entries[folder] = f"<CommonPrefixes><Prefix>{prefix}{folder}/</Prefix></CommonPrefixes>"
            else:
                entries[key] = f'<Contents><Key>{key}</Key><Size>{size}</Size><ETag>"{size}"</ETag></Contents>'
        body = f"<IsTruncated>false</IsTruncated><KeyCount>{len(entries)}</KeyCount>{''.join(entries.values())}"
        return f"<ListBucketResult>{body}</ListBucketResult>".encode()

    def reply(self, status, body, headers=None, length=None):
        self.send_response(status)
        for name, value in ((headers or {}) | {"Content-Length": length or len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def build(folder, examples, beam_options):
    """Runs in a process of its own."""
    from tsllm import pipelines
    from tsllm.pipelines.engine.local import LocalRunner

    call, rng = LocalRunner.call, random.Random(0)
    LocalRunner.call = lambda self, title, calls: call(self, title, rng.sample(calls, len(calls)))
    source = {"kind": "gift_pretrain", "path": "s3://bucket/data"}
    tasks = {kind: {"kind": kind} | ({"length": 64} if kind == "raw" else {}) for kind in TASKS}
    tasks["forecasting"] |= {"context": [16, 48], "horizon": [4, 12]}
    tasks["imputation"] |= {"length": [16, 48]}
    tasks["foundations"] |= {"length": [8, 48], "text_length": [4, 16]}
    parts = [{"name": kind, "source": source, "task": task, "examples": examples} for kind, task in tasks.items()]
    recipe = {"parts": parts, "holdout": [{"kind": "gift_pretrain", "path": "s3://bucket/held"}]}
    with tempfile.TemporaryDirectory() as out:
        manifest = pipelines.build(recipe, out, beam_options=beam_options, progress=False)
    launcher = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    found = {"launcher": launcher, "examples": manifest.counts.examples, "dropped": manifest.parts[0].dropped}
    Path(folder, "result.json").write_text(json.dumps(found))


def portable_runner(stack, environment):
    """Beam's job server and worker pool, on loopback."""
    addresses = []
    for role in ("jobs", "pool"):
        command = [sys.executable, Path(__file__).parents[1] / "tests/helpers/beam_servers.py", role]
        server = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        stack.callback(lambda own=server: [one.kill() for one in [*own.children(recursive=True), own]])
        addresses.append(server.stdout.readline().strip())
    workers = ["--environment_type=EXTERNAL", f"--environment_config={addresses[1]}"]
    return ["--runner=PortableRunner", f"--job_endpoint={addresses[0]}", *workers]


def run(series, length, examples, remote):
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_dataset(root / "data/large", series * 9 // 10, length, seed=0)
        write_dataset(root / "data/small", series // 10, length, seed=1, copies_of=0)
        write_dataset(root / "held/test", series // 100, length, seed=0)
        size = sum(file.stat().st_size for file in root.glob("data/*/*"))
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Bucket))
        server.root, server.sent = root, Counter()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        options = portable_runner(stack, environment) if remote else []
        taken = measure(
            [sys.executable, __file__, "--build", json.dumps([str(root), examples, options])], env=environment
        )
        result = json.loads((root / "result.json").read_text())
    sent = server.sent
    figures = f"{taken.processor_seconds:8.1f}{taken.peak_mb:9.0f}" if not remote else f"{'':17}"
    traffic = f"{size / 1e6:9.0f}{sent['bytes'] / size:7.2f}{sent['requests']:10,}"
    print(f"{series:10,}{length:8,}{traffic}{figures}{result['launcher']:10.0f}{result['examples']:10,}")
    print(f"{'':10}dropped: {result['dropped']}", flush=True)
    return taken.processor_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, nargs="+", default=[300_000, 3_000_000])
    parser.add_argument("--remote", action="store_true")
    parser.add_argument("--build", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.build:
        return build(*json.loads(given.build))
    print("    series  length input MB  reads  requests   cpu s  peak MB  launcher  examples")
    for series in given.series:
        examples = series // SERIES_FOR_AN_EXAMPLE
        short = run(series, SHORT, examples, given.remote)
        if not given.remote:
            print(f"{'':10}short over long: {short / run(series // 100, SHORT * 100, examples, False):.2f}")
    return None


if __name__ == "__main__":
    main()
