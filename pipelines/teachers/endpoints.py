"""Opens a teacher's SDK, here or in processes of its own."""

import os
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from multiprocessing.managers import BaseManager
from operator import methodcaller

import loky

from tsllm.pipelines.processes import follow_driver
from tsllm.pipelines.teachers.exchange import Endpoint, Reply, Request
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError

_REQUESTS_PER_PROCESS = 32  # at once


def open_endpoint(teacher: Teacher, key: str | None, concurrency: int = 1) -> Endpoint:
    """An SDK spends milliseconds of Python on each request, so one process cannot keep very many going."""
    if processes := min(concurrency // _REQUESTS_PER_PROCESS, loky.cpu_count()):
        return _Senders(teacher, key, processes)
    if teacher.kind == "openai":
        from tsllm.pipelines.teachers.openai_endpoint import OpenAiEndpoint

        return OpenAiEndpoint(teacher, key)
    from tsllm.pipelines.teachers.gemini_endpoint import GeminiEndpoint

    return GeminiEndpoint(teacher, key)


class _Sender(BaseManager):
    """A process with a thread for each of ours, reached over a private socket and never over the network."""


_Sender.register("open", open_endpoint, exposed=("send", "close"))


class _Senders:
    """They only send. The cache, the cap and the limits stay with the caller."""

    def __init__(self, teacher: Teacher, key: str | None, count: int) -> None:
        context = loky.backend.get_context("loky")
        self._senders = [_Sender(authkey=secrets.token_bytes(32), ctx=context) for _ in range(count)]
        for sender in self._senders:
            sender.start(follow_driver, (os.getpid(),))
        try:
            with ThreadPoolExecutor(count) as threads:
                endpoints = list(threads.map(methodcaller("open", teacher, key), self._senders))
        except BaseException:
            self.close()
            raise
        self._turns, self._own = cycle(endpoints), threading.local()

    def send(self, request: Request, settings: dict[str, float]) -> Reply:
        if not hasattr(self._own, "endpoint"):
            self._own.endpoint = next(self._turns)
        endpoint: Endpoint = self._own.endpoint
        try:
            return endpoint.send(request, settings)
        except (EOFError, OSError) as error:
            raise UserError("A process that sends requests was killed. Run the same command again.") from error

    def close(self) -> None:
        for sender in self._senders:
            sender.shutdown()
