"""Where a local build runs the units that ask teachers."""

import gc
import logging
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress

from tsllm.pipelines.recipe import Part
from tsllm.pipelines.runner import Cores, Job
from tsllm.pipelines.teachers.pool import TeacherPool, shared_pool
from tsllm.pipelines.workspace import Workspace

log = logging.getLogger("tsllm")

_UNITS_AT_ONCE = 8  # so that small units, and the last replies of large ones, leave no teacher idle


class Threads(Cores):
    """These units mostly wait. In one process they share exact limits, and a failure kills no paid request."""

    def __init__(self) -> None:
        super().__init__(1)
        self._threads = ThreadPoolExecutor(_UNITS_AT_ONCE, "unit")
        self._running: list[Future[None]] = []
        self._stack = ExitStack()
        self._pools: list[TeacherPool] = []

    def start(self, jobs: int) -> None:
        gc.freeze()  # or each full collection walks all of Beam, and holds up every request meanwhile

    def submit(self, job: Job, part: Part, workspace: Workspace) -> None:
        if not self._pools:
            self._pools.append(self._stack.enter_context(shared_pool(workspace.corpus)))
        self._running.append(self._threads.submit(job.run, part, workspace))

    def finish(self) -> None:
        running, self._running = self._running, []
        try:
            while running:  # in short waits, since Ctrl-C may reach another thread and leave this one asleep
                done, pending = wait(running, 0.2, FIRST_EXCEPTION)
                for future in done:
                    future.result()
                running = list(pending)
        except KeyboardInterrupt as error:
            self._pools[0].stop(error)
            log.info("Waiting for the replies that are already paid for.")
            self.failure = error
        except Exception as error:
            self.failure = self.failure or error

    def stop(self) -> None:
        for pool in self._pools:
            pool.close()
        self._threads.shutdown(cancel_futures=True)
        gc.unfreeze()
        with suppress(Exception):
            self._stack.close()
