"""Runs jobs on Beam, and shows how far they are."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import loky
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from tsllm.pipelines.recipe import Part
from tsllm.pipelines.workspace import Shelf, Workspace
from tsllm.schemas.errors import UserError, file_errors

# Each worker has one core, so the libraries' own thread pools would only compete.
_ONE_THREAD = {
    "TOKENIZERS_PARALLELISM": "false",
    "POLARS_MAX_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Job:
    """A Beam element. It is small, and leaves its result in the workspace under `key`."""

    action: Callable[[Part, Workspace, str, Any], None]
    part: str
    key: str
    subject: Any

    def run(self, part: Part, workspace: Workspace) -> None:
        with file_errors(f"write to {workspace.corpus}"):
            self.action(part, workspace, self.key, self.subject)


class Cores:
    """The processes behind a local build. Beam's own multi-process mode would open ports on every interface."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool: loky.ProcessPoolExecutor | None = None
        self._pending: list[Future[None]] = []
        self.failure: BaseException | None = None

    def start(self, jobs: int) -> None:
        """One job needs no second process."""
        if self._pool is None and min(self._workers, jobs) > 1:
            self._pool = loky.ProcessPoolExecutor(
                self._workers, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ONE_THREAD
            )
            self._pool.submit(int)  # the workers start while Beam loads

    def submit(self, job: Job, part: Part, workspace: Workspace) -> None:
        """A failure is kept for the caller, since Beam would bury it under its own traceback."""
        if self.failure is not None:
            return
        try:
            if self._pool is None:
                job.run(part, workspace)
            else:
                self._pending.append(self._pool.submit(job.run, part, workspace))
        except (Exception, KeyboardInterrupt) as error:
            self.failure = error

    def finish(self) -> None:
        pending, self._pending = self._pending, []
        try:
            for future in wait(pending, return_when=FIRST_EXCEPTION).done:
                future.result()
        except (Exception, KeyboardInterrupt) as error:
            self.failure = self.failure or error

    def stop(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)


def _prepare_worker(driver: int) -> None:
    """A worker leaves Ctrl-C to the driver, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    import tsllm.pipelines.writing  # noqa: F401


class Runner:
    def __init__(
        self, parts: Sequence[Part], workspace: Workspace, workers: int | None, options: Sequence[str], progress: bool
    ) -> None:
        self._parts = {part.name: part for part in parts}
        self._workspace, self._options, self._progress = workspace, options, progress
        self._cores = Cores(workers or loky.cpu_count())

    def run(self, title: str, shelf: Shelf, jobs: Sequence[Job]) -> None:
        if not jobs:
            return
        local = not any(option.startswith("--runner") for option in self._options)
        with self._showing(title, shelf, {job.key for job in jobs}):
            if local:
                self._cores.start(len(jobs))
            from tsllm.pipelines.beam_graph import run_on_beam  # importing Beam takes seconds

            run_on_beam(title, jobs, self._parts, self._workspace, self._options, self._cores if local else None)
        if isinstance(self._cores.failure, loky.BrokenProcessPool):
            raise UserError(
                "A worker was killed, perhaps for lack of memory. Run the build again, with fewer `--workers`."
            ) from self._cores.failure
        if self._cores.failure is not None:
            raise self._cores.failure

    def close(self) -> None:
        self._cores.stop()

    @contextmanager
    def _showing(self, title: str, shelf: Shelf, keys: set[str]) -> Iterator[None]:
        """Counts results in the workspace, which works the same on every runner."""
        if not self._progress:
            yield
            return
        columns = ("{task.description:<8}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        bar = Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), redirect_stdout=False)
        row, over = bar.add_task(title, total=len(keys)), threading.Event()

        def poll() -> None:
            pause, last = 0.25, False
            while not last:
                last, began = over.wait(pause), time.monotonic()
                bar.update(row, completed=len(keys & self._workspace.keys(shelf)))
                pause = max(0.25, 20 * (time.monotonic() - began))

        watcher = threading.Thread(target=poll, daemon=True)
        with bar:
            watcher.start()
            try:
                yield
            finally:
                over.set()
                watcher.join()
