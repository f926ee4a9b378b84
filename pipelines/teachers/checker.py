"""Checks replies in other processes, which leaves the asking one free to send."""

import asyncio
import io
import pickle
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tsllm.analysis import Signal
from tsllm.pipelines.teachers.checks import Evidence, Verdict, check_reply

Submit = Callable[..., Future[Any]]  # as an executor's `submit`

_BATCH_SECONDS = 0.04  # a call to another process costs about as much as one check


class Checker:
    """Sends the replies of a moment to a worker together. Without `submit`, it checks each one here."""

    def __init__(self, submit: Submit | None) -> None:
        self._submit = submit
        self._open: tuple[list[tuple[str, Evidence]], asyncio.Task[list[Verdict]]] | None = None

    async def check(self, reply: str, evidence: Evidence) -> Verdict:
        if self._submit is None:
            return check_reply(reply, evidence)
        if self._open is None:
            fresh: list[tuple[str, Evidence]] = []
            self._open = fresh, asyncio.create_task(self._send(fresh, self._submit))
        batch, verdicts = self._open
        place = len(batch)
        batch.append((reply, evidence))
        return (await verdicts)[place]

    async def _send(self, batch: list[tuple[str, Evidence]], submit: Submit) -> list[Verdict]:
        await asyncio.sleep(_BATCH_SECONDS)
        self._open = None
        verdicts: list[Verdict] = await asyncio.wrap_future(submit(_check_all, _pickled(batch)))
        return verdicts


def _pickled(batch: list[tuple[str, Evidence]]) -> bytes:
    """Each series travels without the measurements that it has memoised."""
    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.dispatch_table = {Signal: lambda one: (Signal, (one.values, one.clock, 0, one.name, one.unit))}
    pickler.dump(batch)
    return file.getvalue()


def _check_all(batch: bytes) -> list[Verdict]:
    return [check_reply(reply, evidence) for reply, evidence in pickle.loads(batch)]
