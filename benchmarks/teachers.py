"""Requests a second to a loopback teacher, as a share of what its delay and the concurrency allow.

`client` sends ready prompts. `build` runs a whole build, whose replies each have a dozen citations to check, as real
ones do. The rate leaves out the first and last tenth of the requests, and the whole command's time stands beside it.
"""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/helpers"))
from teacher_support import KINDS, PROBE, Call, Said, response_to, write_series

CLIENT = """
import json, sys
from tsllm.pipelines.teachers import Request, Teacher, TeacherPool
from tsllm.schemas.storage import locate
teacher = Teacher(**json.loads(sys.argv[1]))
with TeacherPool(locate(sys.argv[2])) as pool:
    pool.probe(teacher)
    requests = [Request("Rules. " * 500, f"{n} " * 300, subject=str(n)) for n in range(int(sys.argv[3]))]
    for reply in [pool.ask(teacher, request) for request in requests]:
        reply.result()
"""
FIGURES = re.compile(r"; ((?:mean|min|max|first|last|std|autocorr|period)\(x\)) = ([^;]+)")
STEPS = re.compile(r"; (argm..\(x\)) = (step \d+)")
CONDITIONS = re.compile(r'; (trend\(x, "\w+"\)|not (?:cycle|spike|shift)\(x\))')


def answer(prompt):
    """Cites the prompt's measurements, in about as many words as a model does."""
    cited = FIGURES.findall(prompt) + STEPS.findall(prompt) + [(one, "holds") for one in CONDITIONS.findall(prompt)]
    sentences = (
        f"Its {expression.partition('(')[0]} is {{{words}|{expression}}} over these hours."
        for expression, words in cited
    )
    return " ".join(["This window of the load shows how it moves through the day and the night.", *sentences])


class Server:
    """Answers each request after `delay`, on bare sockets so that it leaves the processor to the client."""

    def __init__(self, delay, requests):
        self.delay, self.measured = delay, (requests // 10, requests - requests // 10)
        self.calls = self.busy = self.most_busy = 0
        self.client, self.marks = None, []

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                call = Call(time.monotonic(), head.split()[1].decode(), {}, json.loads(body))
                self.count(call)
                data = json.dumps(response_to(call, Said(answer(call.prompt)))).encode()
                await asyncio.sleep(call.time + self.delay - time.monotonic())
                self.busy -= 1
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
                    % (len(data), data)
                )
        writer.close()

    def count(self, call):
        self.busy += 1
        self.most_busy = max(self.most_busy, self.busy)
        self.calls += call.prompt != PROBE
        if self.calls in self.measured:
            workers = sum(sum(worker.cpu_times()[:2]) for worker in self.client.children())
            self.marks.append((call.time, sum(self.client.cpu_times()[:2]), workers, time.process_time()))


def command(mode, folder, teacher, requests):
    out = folder / f"{mode}-{teacher['kind']}"
    if mode == "client":
        return ["-c", CLIENT, json.dumps(teacher), out, str(requests)]
    part = {"name": "qa", "source": {"kind": "table", "path": "load.csv"}, "task": "open_qa", "examples": requests}
    (folder / "recipe.yaml").write_text(json.dumps({"parts": [part], "teachers": [teacher]}))
    return ["-m", "tsllm.cli", "build", folder / "recipe.yaml", "--out", out]


async def run(mode, folder, kind, requests, concurrency, delay):
    server, began = Server(delay, requests), time.monotonic()
    async with await asyncio.start_server(server.serve, "127.0.0.1", 0, backlog=1024) as listener:
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}" + "/v1" * (kind == "openai")
        teacher = {"name": "fake", "kind": kind, "model": "m", "base_url": url, "api_key_env": "BENCHMARK_KEY"}
        teacher |= {"concurrency": concurrency, "cap": {"requests": 10 * requests}}
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            *command(mode, folder, teacher, requests),
            env=os.environ | {"BENCHMARK_KEY": "dummy"},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        server.client = psutil.Process(process.pid)
        output, _ = await process.communicate()
    if process.returncode or server.calls != requests or server.most_busy > concurrency:
        raise SystemExit(f"{output.decode()}\n{server.calls:,} requests, {server.most_busy} at once")
    count, ideal = server.measured[1] - server.measured[0], concurrency / delay
    seconds, asking, workers, serving = ((last - first) / count for first, last in zip(*server.marks, strict=True))
    print(
        f"{mode}, {kind}: {1 / seconds:.0f} requests a second, {1 / seconds / ideal:.0%} of the ideal {ideal:.0f}; "
        f"{time.monotonic() - began:.1f} s in all. Processor time for a request: {1000 * asking:.2f} ms to ask, "
        f"{1000 * workers:.2f} ms in workers, {1000 * serving:.2f} ms in the server",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modes", nargs="+", choices=["client", "build"], default=["client", "build"])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--requests", type=int, default=2560)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--delay", type=float, default=0.2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_series(Path(name, "load.csv"), rows=4 * options.requests)
        for mode in options.modes:
            for kind in options.kinds:
                asyncio.run(run(mode, Path(name), kind, options.requests, options.concurrency, options.delay))


if __name__ == "__main__":
    main()
