"""Keeps each teacher as busy as its limits allow, with drafts from any number of units."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from upath import UPath

from tsllm.pipelines.teachers.client import Client, Halt
from tsllm.pipelines.teachers.drafts import Draft, Outcome, complete
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example
from tsllm.schemas.storage import locate

T = TypeVar("T")

REPLIES = "replies"  # in a corpus's workspace


class _Queue:
    """One teacher's drafts. Some threads check replies while the others wait for theirs."""

    def __init__(self, client: Client, halt: Halt) -> None:
        self.client, self._halt = client, halt
        threads = client.concurrency + client.concurrency // 4 + 1
        self._threads = ThreadPoolExecutor(threads, f"teacher-{client.teacher.name}")
        self._room = threading.Semaphore(2 * threads)

    def submit(self, draft: Draft) -> Future[Outcome]:
        self._room.acquire()
        return self._threads.submit(self._complete, draft)

    def _complete(self, draft: Draft) -> Outcome:
        try:
            return complete(draft, self.client)
        except Exception as error:
            self._halt.set(error)
            raise
        finally:
            self._room.release()

    def close(self) -> None:
        with closing(self.client):
            self._threads.shutdown()


class Desk:
    def __init__(self, *, alone: bool) -> None:
        """`alone`: no other process calls the teachers, so their limits need no dividing."""
        self.halt, self._alone = Halt(), alone
        self._queues: dict[str, _Queue] = {}
        self._lock = threading.Lock()

    def complete(self, drafts: Iterable[tuple[T, Example]], workspace: UPath) -> Iterator[tuple[T, Outcome]]:
        """In the order of the drafts, each with its tag."""
        waiting: deque[tuple[T, Future[Outcome]]] = deque()
        for tag, draft in drafts:
            assert isinstance(draft, Draft), "a task that needs a teacher makes drafts"
            self.halt.check()
            waiting.append((tag, self._queue(draft.teacher, workspace).submit(draft)))
            while waiting and waiting[0][1].done():
                tag, future = waiting.popleft()
                yield tag, future.result()
        for tag, future in waiting:
            yield tag, future.result()

    def summary(self) -> list[str]:
        with self._lock:
            return [queue.client.summary() for queue in self._queues.values()]

    def close(self) -> None:
        """Sends nothing more, but waits for the replies that are on their way, since they are paid for."""
        self.halt.set(UserError("The build was stopped. Run it again to go on."))
        with self._lock, ExitStack() as stack:
            for queue in self._queues.values():
                stack.callback(queue.close)

    def _queue(self, teacher: Teacher, workspace: UPath) -> _Queue:
        with self._lock:
            if teacher.name not in self._queues:
                folder = locate(teacher.cache) if teacher.cache else workspace / REPLIES
                client = Client(teacher, folder, 1 if self._alone else _workers(teacher), self.halt)
                self._queues[teacher.name] = _Queue(client, self.halt)
            return self._queues[teacher.name]


def _workers(teacher: Teacher) -> int:
    if teacher.max_workers is None and (teacher.requests_per_minute or teacher.tokens_per_minute):
        raise UserError(
            f"Teacher {teacher.name!r}: a runner's workers share no counter. Give it `max_workers`, the most "
            "processes that can run at once, so that each keeps to its share of the per-minute limits."
        )
    return teacher.max_workers or 1


shared_desk: ContextVar[Desk] = ContextVar("shared_desk")


@contextmanager
def desk_for_unit() -> Iterator[Desk]:
    """The one that the units of a local build share, or else, on a runner's worker, one for this unit."""
    if (desk := shared_desk.get(None)) is not None:
        yield desk
    else:
        with closing(Desk(alone=False)) as own:
            yield own
