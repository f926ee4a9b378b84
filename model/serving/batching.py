"""Gathers concurrent requests into batches for a model that works on one batch at a time."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

BATCH_SIZE = 32
MOST_WAITING = 256


class Overloaded(Exception):
    """Raised if too many requests are waiting."""


class Batcher(Generic[Job, Result]):
    """Runs jobs in batches. A lone job starts at once, and those that arrive meanwhile make up the next batch."""

    def __init__(self, run: Callable[[Sequence[Job]], Sequence[Result]], thread: Executor) -> None:
        """`run` gives a result for each job, and is called on `thread`."""
        self._run, self._thread = run, thread
        self._waiting: deque[tuple[Job, asyncio.Future[Result]]] = deque()
        self._working: asyncio.Task[None] | None = None

    def submit(self, job: Job) -> asyncio.Future[Result]:
        """Called on the event loop. A job whose future is cancelled before its turn is not run."""
        if len(self._waiting) >= MOST_WAITING:
            raise Overloaded
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return future

    async def _work(self) -> None:
        while self._waiting:
            taken = [self._waiting.popleft() for _ in range(min(len(self._waiting), BATCH_SIZE))]
            if not (batch := [(job, future) for job, future in taken if not future.cancelled()]):
                continue
            jobs = [job for job, _ in batch]
            outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, self._outcomes, jobs)
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                if future.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    future.set_exception(outcome)
                else:
                    future.set_result(outcome)

    def _outcomes(self, jobs: Sequence[Job]) -> list[Result | Exception]:
        """A batch that fails is halved until each error is left with the job that causes it."""
        try:
            return list(self._run(jobs))
        except Exception as error:
            if len(jobs) == 1:
                return [error]
        half = len(jobs) // 2
        return self._outcomes(jobs[:half]) + self._outcomes(jobs[half:])
