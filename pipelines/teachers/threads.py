"""Where a local build runs the units that ask teachers."""

import gc
import logging
import sys
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait

from tsllm.pipelines.recipe import Part
from tsllm.pipelines.runner import Cores, Job
from tsllm.pipelines.teachers.desk import Desk, shared_desk
from tsllm.pipelines.workspace import Workspace

log = logging.getLogger("tsllm")

_UNITS_AT_ONCE = 8  # so that small units, and the last replies of large ones, leave no teacher idle
_REPORT_SECONDS = 60
_SWITCH_SECONDS = 0.0005  # a reply holds its slot while it waits for the interpreter, behind threads that draft


class Threads(Cores):
    """These units mostly wait. In one process they share exact limits, and a failure kills no paid request."""

    def __init__(self) -> None:
        super().__init__(1)
        self._desk = Desk(alone=True)
        self._threads = ThreadPoolExecutor(_UNITS_AT_ONCE, "unit", shared_desk.set, (self._desk,))
        self._usual_switch = sys.getswitchinterval()
        self._running: list[Future[None]] = []

    def start(self, jobs: int) -> None:
        gc.freeze()  # or each full collection walks all of Beam, and holds up every request meanwhile
        sys.setswitchinterval(_SWITCH_SECONDS)

    def submit(self, job: Job, part: Part, workspace: Workspace) -> None:
        self._running.append(self._threads.submit(self._run, job, part, workspace))

    def _run(self, job: Job, part: Part, workspace: Workspace) -> None:
        self._desk.halt.check()
        try:
            job.run(part, workspace)
        except Exception as error:
            self._desk.halt.set(error)
            raise

    def finish(self) -> None:
        running, self._running = self._running, []
        try:
            while wait(running, _REPORT_SECONDS, FIRST_EXCEPTION).not_done and self._desk.halt.error is None:
                self._report()
        except KeyboardInterrupt as error:
            log.info("Waiting for the replies that are already paid for.")
            self._desk.halt.set(error)
        self.failure = self._desk.halt.error

    def stop(self) -> None:
        self._desk.halt.set(self.failure or KeyboardInterrupt())
        try:
            self._threads.shutdown(cancel_futures=True)
        finally:
            gc.unfreeze()
            sys.setswitchinterval(self._usual_switch)
            self._desk.close()
        self._report()

    def _report(self) -> None:
        for line in self._desk.summary():
            log.info("%s", line)
