"""The teachers of one process: an event loop that keeps each as busy as its limits allow."""

import asyncio
import logging
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Coroutine, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager
from typing import Any, Self, TypeVar

from upath import UPath

from tsllm.pipelines.teachers.checker import Checker, Submit
from tsllm.pipelines.teachers.checks import Verdict
from tsllm.pipelines.teachers.client import Client, Halt
from tsllm.pipelines.teachers.drafts import Draft, Outcome, complete
from tsllm.pipelines.teachers.exchange import Reply, Request
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example
from tsllm.schemas.storage import locate

log = logging.getLogger("tsllm")

T = TypeVar("T")

# Together these stop a teacher that gives no usable reply within 100 requests, at any concurrency.
_MOST_REJECTED_IN_A_ROW = 48
_DRAFTS_ON_TRIAL = 48

_STOPPED = "The run was stopped. Run it again to go on."
_STORAGE_THREADS = 64  # for a cache in a bucket
_REPORT_SECONDS = 60


def replies_of(corpus: UPath) -> UPath:
    """The cache of the teachers that name none."""
    return corpus / ".tsllm" / "replies"


class CircuitBreaker:
    """Stops a build in which a teacher's new replies for one task are all rejected."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self._streak: Counter[str] = Counter()
        self._on_trial = asyncio.Semaphore(_DRAFTS_ON_TRIAL)
        self._proven = False

    async def admit(self) -> None:
        """Until a new reply has been accepted, only a few drafts go ahead at once."""
        if not self._proven:
            await self._on_trial.acquire()
            if self._proven:
                self._on_trial.release()  # wakes the next one

    def leave(self) -> None:
        if not self._proven:
            self._on_trial.release()

    def note(self, verdict: Verdict) -> None:
        """Counts the verdict on a reply that was bought just now."""
        if verdict.fault is None:
            self._streak.clear()
            self.leave()
            self._proven = True
            return
        self._streak[verdict.fault] += 1
        if self._streak.total() >= _MOST_REJECTED_IN_A_ROW:
            raise self._tripped()

    def _tripped(self) -> UserError:
        ((fault, _),) = self._streak.most_common(1)
        remedies = {
            "truncated": f"Raise its `max_tokens` above {self._teacher.max_tokens:,}, since thoughts count too",
            "prompt too long": "Give the server a longer context, or lower `max_tokens` or the task's `length`",
        }
        remedy = remedies.get(fault, "Read its replies with `tsllm preview --ask`, and use a stronger teacher")
        return UserError(
            f"Teacher {self._teacher.name!r} was stopped after {_MOST_REJECTED_IN_A_ROW} rejected replies in a row, "
            f"most of them as {fault!r}. {remedy}."
        )


class TeacherPool:
    """Asks teachers on behalf of any number of threads.

    `replies` is the cache of the teachers that name none, and `workers` is the number of processes that share
    their limits. The first failure stops all requests, and is raised in every thread that waits for one.
    With `submit`, replies are checked in other processes.
    """

    def __init__(self, replies: UPath, workers: int = 1, submit: Submit | None = None) -> None:
        self._replies, self._workers, self._checker = replies, workers, Checker(submit)
        self._halt = Halt()
        self._clients: dict[str, Client] = {}
        self._breakers: dict[tuple[str, str], CircuitBreaker] = {}
        self._backlogs: dict[str, threading.Semaphore] = {}
        self._reported = time.monotonic()
        self._submitting, self._is_closed = threading.Lock(), False
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(_STORAGE_THREADS, "teacher-cache"))
        self._running: set[asyncio.Task[Any]] = set()
        self._thread = threading.Thread(target=self._loop.run_forever, name="teachers", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def failure(self) -> BaseException | None:
        return self._halt.error

    def ask(self, teacher: Teacher, request: Request, attempt: int = 0) -> Future[Reply]:
        """Asks for one reply, with no check on its words."""

        async def reply() -> Reply:
            return (await self._client(teacher).ask(request, attempt))[0]

        return self._submit(reply())

    def probe(self, teacher: Teacher) -> None:
        async def probe() -> None:
            await self._client(teacher).probe()

        self._submit(probe()).result()

    def complete(self, drafts: Iterable[tuple[T, Example]]) -> Iterator[tuple[T, Outcome]]:
        """Yields each draft's tag and outcome, in order. Drafts are read only a little ahead of the requests."""
        waiting: deque[tuple[T, Future[Outcome]]] = deque()
        for tag, draft in drafts:
            assert isinstance(draft, Draft), "a task that needs a teacher makes drafts"
            waiting.append((tag, self._submit_draft(draft)))
            while waiting and waiting[0][1].done():
                tag, future = waiting.popleft()
                yield tag, future.result()
        for tag, future in waiting:
            yield tag, future.result()

    def stop(self, error: BaseException) -> None:
        """Sends nothing more. Whoever waits for a reply gets `error`."""
        if not isinstance(error, Exception):  # a KeyboardInterrupt would end the event loop
            error = UserError(_STOPPED)
        with self._submitting:
            if not self._is_closed:
                self._halt.error = self._halt.error or error
                self._loop.call_soon_threadsafe(self._halt.set, error)

    def close(self) -> None:
        """Sends nothing more, but waits for the replies that are on their way, since they are paid for."""
        self.stop(UserError(_STOPPED))
        with self._submitting:
            if self._is_closed:
                return
            self._is_closed = True
        try:
            asyncio.run_coroutine_threadsafe(self._finish(), self._loop).result()
        finally:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
        self._report()

    def _submit_draft(self, draft: Draft) -> Future[Outcome]:
        teacher, _ = draft.teacher, draft.request  # written on the caller's thread, so that it holds up no reply
        if teacher.name not in self._backlogs:
            self._backlogs.setdefault(teacher.name, threading.Semaphore(2 * teacher.concurrency + 8))
        backlog = self._backlogs[teacher.name]
        backlog.acquire()
        try:
            future = self._submit(self._complete(draft))
        except BaseException:
            backlog.release()
            raise
        future.add_done_callback(lambda _: backlog.release())
        return future

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._submitting:
            if self._halt.error is not None:
                work.close()
                raise self._halt.error
            return asyncio.run_coroutine_threadsafe(self._watch(work), self._loop)

    async def _watch(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.current_task()
        assert task is not None
        self._running.add(task)
        try:
            return await work
        except Exception as error:
            self._halt.set(error)
            raise
        finally:
            self._running.discard(task)
            if time.monotonic() > self._reported + _REPORT_SECONDS:
                self._report()

    async def _complete(self, draft: Draft) -> Outcome:
        name = (draft.teacher.name, draft.task)
        if name not in self._breakers:
            self._breakers[name] = CircuitBreaker(draft.teacher)
        breaker = self._breakers[name]
        await breaker.admit()
        try:
            return await complete(draft, self._client, self._checker, breaker.note)
        except Exception as error:
            self._halt.set(error)  # before the next draft is let in
            raise
        finally:
            breaker.leave()

    def _client(self, teacher: Teacher) -> Client:
        if teacher.name not in self._clients:
            folder = locate(teacher.cache) if teacher.cache else self._default_cache(teacher)
            self._clients[teacher.name] = Client(teacher, folder, self._workers, self._halt)
        return self._clients[teacher.name]

    def _default_cache(self, teacher: Teacher) -> UPath:
        return self._replies

    async def _finish(self) -> None:
        if self._running:
            await asyncio.wait(self._running)
        async with AsyncExitStack() as stack:
            for client in self._clients.values():
                stack.push_async_callback(client.close)

    def _report(self) -> None:
        self._reported = time.monotonic()
        for client in self._clients.values():
            if summary := client.summary():
                log.info("%s", summary)


class UserCachePool(TeacherPool):
    """A pool whose replies belong to no corpus, and are kept in the user's cache.

    A server may have loaded other weights under the same name since the last run. So its replies are reused only if
    the teacher identifies its weights. Otherwise they go to a new folder, which a later run can name as its `cache`.
    """

    def _default_cache(self, teacher: Teacher) -> UPath:
        if teacher.identifies_weights:
            return self._replies
        folder = self._replies.with_name("runs") / uuid.uuid4().hex[:12]
        log.info("To reuse this run's replies from %r, give it `cache: %s`.", teacher.model, folder)
        return folder


_pools: dict[str, TeacherPool] = {}
_users: Counter[str] = Counter()
_sharing = threading.Lock()


@contextmanager
def shared_pool(corpus: UPath, workers: int = 1, submit: Submit | None = None) -> Iterator[TeacherPool]:
    """This process's pool for a corpus, so that all its units share one client and one set of limits.

    The first user opens it and the last closes it. An error in any user stops the pool, and the pool's first
    error is what each user raises.
    """
    name = str(corpus)
    with _sharing:
        if not _users[name]:
            _pools[name] = TeacherPool(replies_of(corpus), workers, submit)
        _users[name] += 1
        pool = _pools[name]
    try:
        yield pool
    except KeyboardInterrupt as error:
        pool.stop(error)
        log.info("Waiting for the replies that are already paid for.")
        raise
    except Exception as error:
        pool.stop(error)  # a runner may have wrapped the first error in its own
    finally:
        failure = pool.failure
        with _sharing:
            _users[name] -= 1
            last = None if _users[name] else _pools.pop(name)
        if last is not None:
            last.close()
    if failure is not None:
        raise failure
