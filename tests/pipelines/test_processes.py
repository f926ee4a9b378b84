"""Builds in processes of their own."""

import json
import os
import signal
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from tsllm import pipelines
from tsllm.pipelines.engine.local import LocalRunner

from support import TSLLM, part, rows_of, run_tsllm, shard_times, walks, write_tsf

pytestmark = pytest.mark.slow


@pytest.fixture
def recipe(tmp_path, tokenizer):
    source = write_tsf(tmp_path / "a.tsf", walks(60, 1000))
    parts = [part("a", source, {"kind": "forecasting", "context": [16, 64]}, examples=20_000)]
    parts.append(part("b", "synthetic", "foundations", examples=300))
    (tmp_path / "recipe.yaml").write_text(json.dumps({"tokenizer": tokenizer, "shard_examples": 400, "parts": parts}))
    return tmp_path / "recipe.yaml"


def start_and_wait_for_shards(recipe, corpus):
    process = psutil.Popen([*TSLLM, "build", recipe, "--out", corpus, "--workers", "2"], stderr=subprocess.DEVNULL)
    while len(shard_times(corpus)) < 9:
        assert process.poll() is None
        time.sleep(0.01)
    return process


def test_a_worker_that_holds_a_large_index_is_not_restarted(tmp_path):
    def hold(megabytes):
        vars(time).setdefault("held", []).append(b"x" * (megabytes << 20))
        time.sleep(0.6)
        return os.getpid()

    with closing(LocalRunner(2, (), None)) as runner:
        assert len(set(runner._pool.map(hold, [0] * 2 + [170] * 8))) <= 2


def test_one_worker_and_two_write_the_same_bytes(recipe, tmp_path):
    manifests = [pipelines.build(recipe, tmp_path / f"c{n}", workers=n, progress=False) for n in (1, 2)]
    assert manifests[0] == manifests[1]
    assert manifests[0].counts.examples == 20_300


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_build_resumes_without_redoing_finished_shards(recipe, tmp_path, blow):
    corpus = tmp_path / "corpus"
    process = start_and_wait_for_shards(recipe, corpus)
    workers = process.children(recursive=True)
    assert not [c for one in [process, *workers] for c in one.net_connections() if c.status == psutil.CONN_LISTEN]
    process.send_signal(blow)
    process.wait()
    _, alive = psutil.wait_procs(workers, timeout=20)
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []
    finished = shard_times(corpus)
    assert not (corpus / "manifest.json").exists()

    assert run_tsllm("build", recipe, "--out", corpus).returncode == 0
    assert finished.items() < shard_times(corpus).items()
    assert pipelines.verify(corpus) == []
    pipelines.build(recipe, tmp_path / "unbroken", workers=1, progress=False)
    assert rows_of(corpus) == rows_of(tmp_path / "unbroken")


def test_a_second_build_of_one_folder_is_turned_away(recipe, tmp_path):
    process = start_and_wait_for_shards(recipe, tmp_path / "corpus")
    try:
        process.suspend()
        assert "Another build is writing" in run_tsllm("build", recipe, "--out", tmp_path / "corpus").stderr
    finally:
        process.kill()
        process.wait()
