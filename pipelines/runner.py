"""Runs jobs on Beam, and shows how far they are."""

import logging
import os
import sys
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
from upath import UPath

from tsllm.pipelines.processes import follow_driver
from tsllm.pipelines.recipe import Part, Recipe
from tsllm.pipelines.workspace import Shelf, Workspace
from tsllm.schemas.errors import UserError, file_errors

# Each worker has one core, so the libraries' own thread pools would only compete.
ONE_THREAD = {
    "TOKENIZERS_PARALLELISM": "false",
    "POLARS_MAX_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # loky would take a hold-out's index for a leak
_HEAD_START = 256  # jobs that the workers get on with while Beam is imported


@dataclass(frozen=True)
class Job:
    """A piece of work for a worker. It is small, and leaves its result in the workspace under `key`."""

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

    @property
    def is_parallel(self) -> bool:
        return self._pool is not None

    def start(self, jobs: int) -> None:
        """One job needs no second process."""
        if self._pool is None and min(self._workers, jobs) > 1:
            self._pool = loky.ProcessPoolExecutor(
                self._workers, initializer=_prepare_worker, initargs=(os.getpid(),), env=ONE_THREAD | _NO_RESTARTS
            )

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
    follow_driver(driver)
    import tsllm.pipelines.writing  # noqa: F401


@contextmanager
def quiet_beam() -> Iterator[None]:
    """Beam sets up the root logger, and warns there of extras that a build does not use."""
    root, sink = logging.getLogger(), logging.NullHandler()

    def matters(record: logging.LogRecord) -> bool:
        return not str(record.msg).startswith("apitools not found")

    root.addHandler(sink)
    root.addFilter(matters)
    try:
        yield
    finally:
        root.removeHandler(sink)
        root.removeFilter(matters)


def names_runner(options: Sequence[str]) -> bool:
    return any(option.partition("=")[0] == "--runner" for option in options)


def check_beam_options(options: Sequence[str], recipe: Recipe, corpus: UPath, workers: int | None) -> None:
    """Find what would fail on the runner, before anything is written or submitted."""
    if not options:
        return
    with quiet_beam():
        from tsllm.pipelines.remote.options import check_setting, read_setting

        setting = read_setting(options)
        if setting.values["dry_run"]:
            raise UserError("With Beam's --dry_run nothing is built. Call `rehearse_job` for that.")
        check_setting(setting, recipe, corpus, workers)


class Runner:
    def __init__(
        self, parts: Sequence[Part], workspace: Workspace, workers: int | None, options: Sequence[str], progress: bool
    ) -> None:
        self._parts = {part.name: part for part in parts}
        self._workspace, self._options, self._progress = workspace, options, progress
        self._cores = Cores(workers or loky.cpu_count())

    def run(self, title: str, shelf: Shelf, jobs: Sequence[Job]) -> None:
        """Returns when each job's result is on `shelf`."""
        if not jobs:
            return
        with self._showing(title, shelf, {job.key for job in jobs}), quiet_beam():
            if names_runner(self._options):
                self._submit(title, shelf, jobs)
            elif shelf == "units" and all(self._parts[job.part].task.needs_teacher for job in jobs):
                from tsllm.pipelines.teachers.threads import Threads

                threads = Threads()
                try:
                    self._run_here(title, jobs, threads)
                finally:
                    threads.stop()
            else:
                self._run_here(title, jobs, self._cores)

    def _submit(self, title: str, shelf: Shelf, jobs: Sequence[Job]) -> None:
        from tsllm.pipelines.remote.submission import Submitter

        Submitter(self._options, self._parts, self._workspace).run(title, jobs)
        if lacking := {job.key for job in jobs} - self._workspace.keys(shelf):
            raise UserError(
                f"The job ended, but {len(lacking):,} of its {len(jobs):,} results are not in "
                f"{self._workspace.corpus}. Check that the workers see that location, and build again."
            )

    def _run_here(self, title: str, jobs: Sequence[Job], cores: Cores) -> None:
        def submit(job: Job) -> None:
            cores.submit(job, self._parts[job.part], self._workspace)

        cores.start(len(jobs))
        early = _HEAD_START if cores.is_parallel and "apache_beam" not in sys.modules else 0
        for job in jobs[:early]:
            submit(job)
        from tsllm.pipelines.beam_graph import run_locally

        rest = jobs[early:]
        run_locally(title, len(rest), lambda number: submit(rest[number]), cores.finish, self._options)
        cores.finish()  # a stage without elements may have no bundle
        if isinstance(cores.failure, loky.BrokenProcessPool):
            raise UserError(
                "A worker was killed, perhaps for lack of memory. Run the build again, with fewer `--workers`."
            ) from cores.failure
        if cores.failure is not None:
            raise cores.failure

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
