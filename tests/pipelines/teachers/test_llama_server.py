"""A real server. TSLLM_LLAMA_SERVER names llama.cpp's `llama-server`, and TSLLM_GGUF a chat model."""

import os
import socket
import subprocess
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tsllm import pipelines

from support import part
from teacher_support import write_series

pytestmark = pytest.mark.slow


def is_ready(port):
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
    except OSError:
        return False


@pytest.fixture
def llama():
    program, model = os.environ.get("TSLLM_LLAMA_SERVER"), os.environ.get("TSLLM_GGUF")
    if not program or not model:
        pytest.skip("TSLLM_LLAMA_SERVER and TSLLM_GGUF do not name a server and a model")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Without half-precision instructions in the build, a float32 cache is several times as fast.
    options = f"--host 127.0.0.1 --port {port} -c 8192 -np 1 -t 1 -fa off -ctk f32 -ctv f32".split()
    with subprocess.Popen([program, "-m", model, *options], stderr=subprocess.DEVNULL) as server:
        try:
            while not is_ready(port):
                assert server.poll() is None, "llama-server did not start"
                time.sleep(0.1)
            yield {"name": "llama", "kind": "openai", "model": "test", "base_url": f"http://127.0.0.1:{port}/v1"}
        finally:
            server.kill()


def test_a_real_server_answers_within_its_limit_and_is_not_asked_twice(llama, tmp_path):
    source = {"kind": "table", "path": write_series(tmp_path / "load.csv")}
    parts = [part("qa", source, {"kind": "open_qa", "length": 16, "attempts": 1})]

    def ask(**options):
        recipe = {"parts": parts, "teachers": [llama | {"max_tokens": 24} | options]}
        shown = pipelines.preview(recipe, examples=2, ask=True, out=tmp_path / "corpus")
        return [one.rejected[0]["reply"] if one.rejected else one.example.messages[-1].parts[0] for one in shown]

    replies = ask()
    assert all(0 < len(reply.split()) <= 24 for reply in replies)
    assert ask(cap={"requests": 0}) == replies
