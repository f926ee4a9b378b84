import gc
import os
from pathlib import Path

import objsize
import pytest

from support import write_tokenizer

gc.set_threshold(200_000)  # as the command does
# Beam weighs each side input with this, which would first list every loaded module. Beam leaves modules out anyway.
objsize.default_settings.exclude_modules_globals = False
os.fsync = os.fstat  # no test cuts the power, and a build would wait for the disk dozens of times


def pytest_collection_finish():
    gc.freeze()


def pytest_runtest_teardown():
    """Training collects garbage at every stage, which takes half a second if it has to walk all of torch and Beam."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def samples():
    """The folder of real samples."""
    folder = os.environ.get("TSLLM_SAMPLES")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TSLLM_SAMPLES does not name the folder of real samples")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tokenizer(tmp_path_factory):
    """The path of a small tokenizer.json, so that no test needs the Hub."""
    return str(write_tokenizer(tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"))


@pytest.fixture
def untimed_steps(monkeypatch):
    """Beam times each step with a sleeping thread, and then waits for it to wake. Counters need only the tracker."""
    from apache_beam.runners.worker.statesampler import StateSampler, set_current_tracker

    monkeypatch.setattr(StateSampler, "start", set_current_tracker)
    monkeypatch.setattr(StateSampler, "stop_if_still_running", lambda _: set_current_tracker(None))


@pytest.fixture
def build(tmp_path, tokenizer, untimed_steps):
    """Builds parts in this process, and returns the corpus's folder."""
    from tsllm import pipelines

    def run(*parts, out="corpus", **recipe):
        recipe = {"tokenizer": tokenizer, "parts": list(parts), **recipe}
        pipelines.build(recipe, tmp_path / out, workers=1, progress=False)
        return tmp_path / out

    return run
