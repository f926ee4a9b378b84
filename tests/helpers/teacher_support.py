"""A loopback server that speaks the OpenAI and the Gemini protocol, and misbehaves on request."""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np

KINDS = ("openai", "gemini")
PROBE = "Say yes."


class Call(NamedTuple):
    time: float
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        if "contents" in self.body:
            return self.body["contents"][0]["parts"][0]["text"]
        content = self.body["messages"][1]["content"]
        return content if isinstance(content, str) else content[0]["text"]

    @property
    def correction(self):
        """What a request for a repair says of the rejected reply, or None in a first request."""
        if "contents" in self.body:
            return next((turn["parts"][0]["text"] for turn in self.body["contents"][2:]), None)
        return next((turn["content"] for turn in self.body["messages"][3:]), None)

    @property
    def identity(self):
        """The same for a call that is repeated, and different for another attempt, whose seed differs."""
        return json.dumps(self.body, sort_keys=True)


class Raw(NamedTuple):
    """A response as it goes over the wire. Without a status, the connection is cut."""

    status: int | None
    body: object = b""
    headers: tuple = ()
    delay: float = 0.0


class Said(NamedTuple):
    text: str | None
    ending: str = "complete"


def error(status, message, headers=(), **details):
    return Raw(status, {"error": {"code": status, "message": message, **details}}, headers)


def truthful(call):
    """Cites a measurement in the prompt, or else its findings."""
    if found := re.search(r"; (max\(x1?\)) = ([^;]+);.*? (first\(x1?\)) = ([^;]+);", call.prompt):
        return Said("It starts at {{{3}|{2}}} and reaches {{{1}|{0}}}.".format(*found.groups()))
    findings = [
        "possible " * ("uncertain" in remark) + f'{{{words}|finding("{words}")}}'
        for words, remark in re.findall(r'Finding: "(.*)"(.*)', call.prompt)
    ]
    return Said(f"Findings: {'; '.join(findings)}." if findings else "It is a recording.")


class FakeTeacher(ThreadingHTTPServer):
    """`script` maps a call and its number to a Said or a Raw; None gives a truthful answer.

    Probes are answered with `probe`, and kept apart from the calls.
    """

    request_queue_size = 256

    def __init__(self, script=None, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.delay, self.calls = script, delay, []
        self.probe, self.probes = Said("Yes."), []
        self.lock, self.busy, self.most_busy = threading.Lock(), 0, 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def teacher(self, kind="openai", **options):
        url = f"http://127.0.0.1:{self.server_port}" + "/v1" * (kind == "openai")
        return {"name": "fake", "kind": kind, "model": "m", "base_url": url, **options}

    def handle_error(self, request, client_address):
        pass  # a client that timed out or was killed

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        call = Call(time.monotonic(), self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        with server.lock:
            number = len(server.calls)
            (server.probes if call.prompt == PROBE else server.calls).append(call)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        reply = server.probe if call.prompt == PROBE else server.script and server.script(call, number)
        reply = reply or truthful(call)
        if isinstance(reply, Said):
            reply = Raw(200, response_to(call, reply))
        time.sleep(max(call.time + server.delay + reply.delay - time.monotonic(), 0))
        with server.lock:
            server.busy -= 1
        if reply.status is None:
            self.close_connection = True
            return
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        kind = "text/html" if data.startswith(b"<") else "application/json"
        for name, value in (("Content-Type", kind), ("Content-Length", len(data)), *reply.headers):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def response_to(call, said):
    return (_gemini if "generateContent" in call.path else _openai)(said)


def _openai(said):
    reason = {"complete": "stop", "truncated": "length", "blocked": "content_filter"}[said.ending]
    choice = {"index": 0, "message": {"role": "assistant", "content": said.text}, "finish_reason": reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 500, "completion_tokens": 20}}


def _gemini(said):
    usage = {"usageMetadata": {"promptTokenCount": 500, "candidatesTokenCount": 15, "thoughtsTokenCount": 5}}
    if said.ending == "blocked":
        return {"promptFeedback": {"blockReason": "SAFETY"}} | usage
    content = {"role": "model", "parts": [{"text": said.text}] if said.text else []}
    reason = "STOP" if said.ending == "complete" else "MAX_TOKENS"
    return {"candidates": [{"content": content, "finishReason": reason}]} | usage


def write_series(path, rows=600, seed=0):
    """A table with one hourly series that has a daily cycle."""
    steps = np.arange(rows)
    values = 100 + 20 * np.sin(steps * 2 * np.pi / 24) + np.random.default_rng(seed).normal(0, 2, rows)
    times = np.datetime64("2024-01-01T00:00") + steps * np.timedelta64(1, "h")
    path.parent.mkdir(exist_ok=True)
    path.write_text("time,load\n" + "".join(f"{t},{v:.2f}\n" for t, v in zip(times, values, strict=True)))
    return path
