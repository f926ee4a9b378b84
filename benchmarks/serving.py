"""Holds `tsllm serve` under concurrent clients, and compares every answer with the one that it gives alone.

python benchmarks/serving.py [MODEL] [--clients 32] [--seconds 60]
"""

import argparse
import asyncio
import itertools
import os
import re
import subprocess
import sys
import time
from collections import Counter
from datetime import date, timedelta

import numpy as np
import openai
import psutil

QUESTIONS = ["Is there a trend?", "Is it seasonal?", "Are there any spikes?", "Is there a level shift?"]
WRITTEN_SERIES = re.compile(r"\[((?:[-+.e0-9]+, )+[-+.e0-9]+)\]")
TOLERANCE = 1e-3  # of a series' standard deviation: float32 rounds a little differently in each batch


def make_requests(count):
    """Questions, streamed questions and forecasts in turn, and one in sixteen that has to be refused."""
    random = np.random.default_rng(0)
    for number in range(count):
        steps = np.arange(random.integers(64, 400))
        cycle = np.sin(steps * 2 * np.pi / 7) * random.uniform(0, 8)
        values = (50 + steps * random.normal(0, 0.05) + cycle + random.normal(size=len(steps))).round(2).tolist()
        kind = "refused" if number % 16 == 15 else ("chat", "stream", "forecast")[number % 3]
        yield kind, values, QUESTIONS[number % len(QUESTIONS)]


async def send(client, name, kind, values, question):
    if kind in ("forecast", "refused"):
        days = [str(date(2024, 1, 1) + timedelta(step)) for step in range(len(values))]
        # This one passes the server's first checks, and fails only inside its batch.
        body = {"data": {"day": days, "y": [*values[1:], 1e200] if kind == "refused" else values}, "horizon": 14}
        try:
            rows = (await client.post("/forecast", body=body, cast_to=object))["forecasts"]
        except openai.BadRequestError as error:
            if kind != "refused":
                raise
            return error.message
        return np.array([row["forecast"] for row in rows]) / np.std(values)
    content = [{"type": "series", "series": {"values": values}}, {"type": "text", "text": question}]
    request = {"model": name, "messages": [{"role": "user", "content": content}], "max_tokens": 32}
    if kind == "chat":
        return (await client.chat.completions.create(**request)).choices[0].message.content
    chunks = await client.chat.completions.create(**request, stream=True)
    return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])


def is_same(answer, expected):
    """Words have to be equal. A series, also one that is written in a reply, may differ by rounding."""
    if not isinstance(expected, str):
        return np.abs(answer - expected).max() < TOLERANCE
    if WRITTEN_SERIES.sub("[]", answer) != WRITTEN_SERIES.sub("[]", expected):
        return False
    own, other = (",".join(WRITTEN_SERIES.findall(text)).split(",") for text in (answer, expected))
    return own == other or (len(own) == len(other) and np.allclose(np.float64(own), np.float64(other), rtol=1e-5))


async def run(url, server, clients, seconds):
    counts, waits = Counter(), []
    async with openai.AsyncOpenAI(base_url=url, api_key="benchmark", max_retries=0) as client:
        name, requests = (await client.models.list()).data[0].id, list(make_requests(clients + clients // 2))
        for request in requests[:3]:  # the first of each kind imports what it needs
            await send(client, name, *request)
        before = sum(server.cpu_times()[:2])
        alone = [await send(client, name, *request) for request in requests]
        between, end = sum(server.cpu_times()[:2]), time.monotonic() + seconds
        turns = itertools.cycle(zip(requests, alone, strict=True))

        async def keep_asking():
            while (began := time.monotonic()) < end:
                request, expected = next(turns)
                try:
                    counts["different"] += not is_same(await send(client, name, *request), expected)
                except openai.OpenAIError as error:
                    counts["errors"] += 1
                    print(error, file=sys.stderr)
                waits.append(time.monotonic() - began)

        await asyncio.gather(*(keep_asking() for _ in range(clients)))
    single, batched = (between - before) / len(alone), (sum(server.cpu_times()[:2]) - between) / len(waits)
    print(f"{clients} clients for {seconds:g} s: {len(waits):,} requests, ", end="")
    print(f"{counts['errors']} errors, {counts['different']} different from the answer alone.")
    print(f"Processor time of a request: {single * 1e3:.0f} ms alone, {batched * 1e3:.0f} ms in batches.")
    print(f"Wait: median {np.median(waits):.2f} s, longest {max(waits):.2f} s.")
    return counts.total()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="nano")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    command = [sys.executable, "-m", "tsllm.cli", "serve", arguments.model, "--port", "0"]
    environment = os.environ | {"TSLLM_API_KEY": "benchmark"}
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            for line in process.stderr:
                if line.startswith("Serving "):
                    sys.exit(asyncio.run(run(line.split()[-1], process, arguments.clients, arguments.seconds)) > 0)
                print(line, end="", file=sys.stderr)
            sys.exit("The server did not start.")
        finally:
            process.terminate()
