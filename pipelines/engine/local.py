"""Runs a graph on this machine: Beam's in-memory runner, whose steps hand their calls to a pool of processes.

Beam's own multi-process mode starts slowly, and listens on every network interface without authentication.
"""

import gc
import os
import pickle
import signal
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
import loky
from rich.progress import Progress

from tsllm.pipelines.engine.context import Context
from tsllm.pipelines.engine.teaching import ASK
from tsllm.pipelines.remote.shipping import ONE_THREAD
from tsllm.pipelines.teachers import shared_pool
from tsllm.pipelines.transforms.calls import Call, Message
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import is_local

_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # loky would take a hold-out's index for a leak
_UNITS_AT_ONCE = 8  # so that small units, and the last replies of large ones, leave no teacher idle
_SHOWN = {"Scan", "Index hold-out", "Sign", "Match and count", "Study", "Try examples", "Write", "Quote", ASK}

# A DoFn is pickled even in memory, and a pool cannot be.
_running: dict[str, "LocalRunner"] = {}


@dataclass(frozen=True)
class _InPool:
    runner: str
    gathers: bool = True

    def run(self, title: str, calls: Sequence[Call]) -> list[Message]:
        return _running[self.runner].call(title, calls)


class LocalRunner:
    """Runs the jobs of one build. `workers` processes start at once, and load while this one imports Beam."""

    def __init__(self, workers: int | None, options: Sequence[str], progress: Progress) -> None:
        self._workers, self._options, self._progress = workers or loky.cpu_count(), options, progress
        self._pool: loky.ProcessPoolExecutor | None = None
        self._failure: BaseException | None = None
        if self._workers > 1:
            environment = ONE_THREAD | _NO_RESTARTS
            self._pool = loky.ProcessPoolExecutor(
                self._workers, initializer=_prepare, initargs=(os.getpid(),), env=environment
            )
            for _ in range(self._workers):
                self._pool.submit(_preload)

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)

    def run(self, job: str, graph: Callable[[Any, Any], None], context: Context) -> Any:
        """Returns Beam's result."""
        from tsllm.pipelines.engine.graphs import local_pipeline

        name, scratch = uuid.uuid4().hex, context.workspace.root / "scratch"
        if is_local(scratch):
            scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=scratch.path if is_local(scratch) else None) as folder:
            self._context, self._shipped = replace(context, spill=folder), Path(folder, "context")
            if self._pool is not None:
                self._shipped.write_bytes(cloudpickle.dumps(self._context))
            pipeline = local_pipeline(self._options)
            graph(pipeline, _InPool(name))
            _running[name] = self
            try:
                (result := pipeline.run()).wait_until_finish()
            finally:
                del _running[name]
        if isinstance(self._failure, loky.BrokenProcessPool):
            raise UserError(
                "A worker was killed, perhaps for lack of memory. Run the build again, with fewer `--workers`."
            ) from self._failure
        if self._failure is not None:
            raise self._failure
        return result

    def call(self, title: str, calls: Sequence[Call]) -> list[Message]:
        """A failure is kept for `run`, since Beam would bury it under its own traceback. Later steps do nothing."""
        if self._failure is not None:
            return []
        row = self._progress.add_task(title, total=len(calls), visible=title in _SHOWN)
        messages = []
        try:
            for own in self._results(title, calls):
                messages += own
                self._progress.advance(row)
        except (Exception, KeyboardInterrupt) as error:
            self._failure = error
            self.close()
            return []
        return messages

    def _results(self, title: str, calls: Sequence[Call]) -> Iterator[list[Message]]:
        if title == ASK:
            yield from self._on_threads(calls)
        elif self._pool is None:
            yield from (_run(self._context, call) for call in calls)
        else:
            yield from _completed(self._pool, _run_shipped, self._shipped, calls, 4 * self._workers)

    def _on_threads(self, calls: Sequence[Call]) -> Iterator[list[Message]]:
        """These calls mostly wait. In one process they share exact limits, and a failure kills no paid request."""
        submit = self._pool and partial(self._pool.submit, _call_with_plugins, self._shipped)
        with (
            ThreadPoolExecutor(_UNITS_AT_ONCE, "unit") as threads,
            shared_pool(self._context.workspace.corpus, submit=submit),
        ):
            yield from _completed(threads, _run, self._context, calls, _UNITS_AT_ONCE)


def _completed(
    pool: Executor, function: Callable[..., list[Message]], first: object, calls: Sequence[Call], at_once: int
) -> Iterator[list[Message]]:
    """Each call's messages, as it ends."""
    waiting, running = list(reversed(calls)), set[Future[list[Message]]]()
    while waiting or running:
        while waiting and len(running) < at_once:
            running.add(pool.submit(function, first, waiting.pop()))
        done, running = wait(running, 0.2, FIRST_COMPLETED)  # Ctrl-C may not wake a wait that has no limit
        yield from (future.result() for future in done)


def _run(context: Context, call: Call) -> list[Message]:
    with file_errors(f"write to {context.workspace.corpus}"):
        return list(call.run(context))


def _run_shipped(context: Path, call: Call) -> list[Message]:
    return _run(_load(context), call)


def _call_with_plugins(context: Path, function: Callable[..., Any], *arguments: Any) -> Any:
    _load(context)  # this imports the recipe's own modules, which may define functions for citations
    return function(*arguments)


@lru_cache(maxsize=1)
def _load(file: Path) -> Any:
    return pickle.loads(file.read_bytes())


def _preload() -> None:
    """Imports what the first calls would wait for. Arrow imports pandas when it first converts a list."""
    for module in ("tsllm.pipelines.engine.comparing", "pyarrow.compute", "pandas"):
        import_module(module)


def _prepare(launcher: int) -> None:
    """A worker leaves Ctrl-C to the launcher, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(0.1)
        os._exit(1)

    gc.set_threshold(200_000)  # a batch is many small objects without cycles, which need no collecting
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
