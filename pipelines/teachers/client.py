"""The asynchronous client of one teacher: its cache, limits, cap and retries."""

import asyncio
import logging
import random
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from upath import UPath

from tsllm.pipelines.teachers.cache import ReplyCache, truncated_key
from tsllm.pipelines.teachers.exchange import UNANSWERED, Ending, Endpoint, Reply, Request
from tsllm.pipelines.teachers.failures import MAYBE_BILLED, TRANSIENT, Cause, Failure, TeacherError
from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.rate_limiter import RateLimiter, Usage
from tsllm.pipelines.teachers.spending import NANO, Amount, Budget
from tsllm.schemas.errors import UserError

log = logging.getLogger("tsllm")

T = TypeVar("T")

PROBE = Request("Answer in one word.", "Say yes.", subject="probe")

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 60.0
_LONGEST_RETRY_AFTER = 600.0
_PROBE_RETRIES = 2
_ANSWERED_PER_LOSS = 10
_SETTINGS = {"max_tokens": "max_completion_tokens", "top_k": "top_?k", "seed": "seed", "temperature": "temperature"}
# A request may cause these by itself, while the server handles others.
_OWN_FAULTS: dict[Cause, Ending] = {"server": "server error", "malformed": "server error", "empty": "empty"}
_REMEDIES: dict[Cause, str] = {
    "quota": "Its quota is spent. Add credit or wait",
    "address": "Check its `model` and `base_url`",
    "refused": "Check its `model`, `show`, `max_tokens` and `extra`",
    "too long": "Lower its `max_tokens`, or give the server a longer context",
    "blocked": "Check the server's content filter",
    "rate": "Wait, or lower its `requests_per_minute` or `concurrency`",
    "server": "Check the server or wait",
    "empty": "Check the server or wait",
    "malformed": "Check its `kind` and `base_url`",
    "timeout": "Raise its `timeout` or lower its `concurrency`",
    "connection": "Check that the server is running at its `base_url`",
}


class Halt:
    """Holds a run's first error. After it no request is sent, but replies in flight are still received and kept."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self._event = asyncio.Event()

    def set(self, error: BaseException) -> None:
        self.error = self.error or error
        self._event.set()

    def check(self) -> None:
        if self.error is not None:
            raise self.error

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._event.wait(), seconds)
        self.check()


@lru_cache(maxsize=64)
def _rate_limiter(teacher: str, url: str, requests: float | None, tokens: float | None, workers: int) -> RateLimiter:
    """There is one for the process, so that a minute does not start afresh with each unit of work."""
    return RateLimiter(requests and requests / workers, tokens and tokens / workers)


def _open_endpoint(teacher: Teacher, key: str | None) -> Endpoint:
    """Each SDK takes a second to import, so only the one in use is."""
    if teacher.kind == "openai":
        from tsllm.pipelines.teachers.openai_endpoint import OpenAiEndpoint

        return OpenAiEndpoint(teacher, key)
    from tsllm.pipelines.teachers.gemini_endpoint import GeminiEndpoint

    return GeminiEndpoint(teacher, key)


class Client:
    """Asks one teacher, on one event loop. `workers` is the number of processes that share the teacher's limits."""

    def __init__(self, teacher: Teacher, folder: UPath, workers: int, halt: Halt) -> None:
        self.teacher, self._halt = teacher, halt
        self.concurrency = max(teacher.concurrency // workers, 1)
        self._cache, self._budget = ReplyCache(folder), Budget(teacher, folder, workers)
        limits = (teacher.requests_per_minute, teacher.tokens_per_minute)
        self._limiter = _rate_limiter(teacher.name, teacher.base_url, *limits, workers)
        self._next_to_send = asyncio.Lock()
        self._slots = asyncio.Semaphore(self.concurrency)
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._endpoint: Endpoint | None = None
        self._secret: str | None = None
        self._refused: set[str] = set()
        self._cached = self._fetched = self._lost = 0

    async def ask(self, request: Request, attempt: int) -> tuple[Reply, bool]:
        """Returns the reply, and whether it was bought just now."""
        self._halt.check()
        key = request.key(self.teacher, attempt)
        # Two examples with one request get one reply, as they would from the cache.
        async with self._asking.setdefault(key, asyncio.Lock()):
            if reply := await self._in_cache(lambda: self._look_up(request, attempt, key)):
                self._cached += 1
                return reply, False
            return await self._fetch(request, key), True

    async def probe(self) -> None:
        """Sends one tiny request, and raises if the key, the model or the address is wrong."""
        retries = min(self.teacher.retries, _PROBE_RETRIES)
        try:
            reply = await self._retry(PROBE, 0, retries)
        except Failure as failure:
            raise self._explain(failure, retries) from None
        await self._in_cache(lambda: self._cache.put(PROBE.key(self.teacher, 0), self.teacher.model, reply))

    def summary(self) -> str | None:
        if not self._fetched and not self._cached:
            return None
        used, name = self._budget.used, self.teacher.name
        cost = f"{used.cost / NANO:,.4f}" if self.teacher.price else "unknown"
        replies = f"{self._fetched:,} new replies, {self._cached:,} from the cache"
        return f"Teacher {name}: {replies}; {used.requests:,} requests, {used.tokens:,} tokens, cost {cost}."

    async def close(self) -> None:
        try:
            await asyncio.to_thread(self._budget.close)
        finally:
            if self._endpoint is not None:
                await self._endpoint.close()

    def _look_up(self, request: Request, attempt: int, key: str) -> Reply | None:
        if reply := self._cache.get(key) or self._cache.get(truncated_key(key, self.teacher)):
            return reply
        earlier = request.first_release_key(self.teacher, attempt)
        return self._cache.inherit(earlier, self.teacher) if earlier else None

    async def _in_cache(self, action: Callable[[], T]) -> T:
        """A disk answers sooner than a thread would start; a bucket must not hold up the loop."""
        return action() if self._cache.is_local else await asyncio.to_thread(action)

    async def _fetch(self, request: Request, key: str) -> Reply:
        """The slot is held until the reply is stored, so a crash loses at most `concurrency` replies."""
        async with self._slots:
            try:
                reply = await self._reply_or_excuse(request, seed=int(key[:7], 16))
                if reply.ending not in UNANSWERED:
                    name = truncated_key(key, self.teacher) if reply.ending == "truncated" else key
                    await self._in_cache(lambda: self._cache.put(name, self.teacher.model, reply))
            except Exception as error:
                self._halt.set(error)
                raise
        self._fetched += 1
        return reply

    async def _reply_or_excuse(self, request: Request, seed: int) -> Reply:
        """A failure that concerns this request alone becomes the reply's ending. Any other is raised."""
        try:
            return await self._retry(request, seed, self.teacher.retries)
        except Failure as failure:
            if failure.cause == "blocked":
                return Reply("", "blocked", 0, 0)
            if failure.cause == "too long":
                return Reply("", "prompt too long", 0, 0)
            if failure.cause in _OWN_FAULTS and await self._fails_alone():
                return Reply("", _OWN_FAULTS[failure.cause], 0, 0)
            raise self._explain(failure, self.teacher.retries) from None

    async def _retry(self, request: Request, seed: int, retries: int) -> Reply:
        for retried in range(retries):
            try:
                return await self._negotiate(request, seed)
            except Failure as failure:
                if not _is_worth_retrying(failure):
                    raise
                await self._halt.sleep(self._back_off(failure, retried))
        return await self._negotiate(request, seed)

    def _back_off(self, failure: Failure, retried: int) -> float:
        seconds = min(_FIRST_WAIT * 2.0**retried, _LONGEST_WAIT) * random.SystemRandom().uniform(0.5, 1)
        if failure.retry_after is not None:
            self._limiter.pause(failure.retry_after)
            return max(failure.retry_after, seconds / 4)
        if failure.cause == "rate":
            self._limiter.pause(seconds)
        return seconds

    async def _fails_alone(self) -> bool:
        """Whether the server fails on this request only, which must not hold up a build for ever."""
        if self._cached + self._fetched - self._lost < _ANSWERED_PER_LOSS * (self._lost + 1):
            return False
        try:
            await self._negotiate(PROBE, 0)
        except Failure:
            return False
        self._lost += 1
        return True

    async def _negotiate(self, request: Request, seed: int) -> Reply:
        """Leaves out, from now on, each optional setting that the endpoint refuses."""
        teacher = self.teacher
        wanted = {"max_tokens": teacher.max_tokens, "top_k": teacher.top_k, "temperature": teacher.temperature}
        while True:
            offered = (wanted | {"seed": seed}).items()
            settings = {name: value for name, value in offered if value is not None and name not in self._refused}
            try:
                return await self._send(request, settings)
            except Failure as failure:
                named = {name for name in settings if re.search(_SETTINGS[name], failure.detail, re.IGNORECASE)}
                # Some servers do not say what they object to.
                refused = named or settings.keys() & {"top_k", "seed"}
                if failure.cause != "refused" or not refused:
                    raise
                for name in sorted(named - self._refused - {"max_tokens", "seed"}):
                    log.info("Teacher %r does not take %s, so it is left out.", teacher.name, name)
                self._refused |= refused

    async def _send(self, request: Request, settings: dict[str, float]) -> Reply:
        self._halt.check()
        teacher, endpoint = self.teacher, self._connect()
        most = Amount.of_request(teacher, request.most_tokens, teacher.max_tokens)
        if request.plot:
            await asyncio.to_thread(request.plot.draw)
        await self._budget.reserve(most)
        used = Amount()
        try:
            usage = await self._wait_for_limits(most.tokens)
            used = most
            reply = await endpoint.send(request, settings)
            read = request.most_tokens if reply.prompt_tokens is None else reply.prompt_tokens
            written = teacher.max_tokens if reply.completion_tokens is None else reply.completion_tokens
            used = Amount.of_request(teacher, read, written)
            usage.tokens = used.tokens
        except Failure as failure:
            if failure.cause not in MAYBE_BILLED:
                used, usage.tokens = Amount(requests=1), 0
            raise
        finally:
            self._budget.settle(most, used)
        if reply.is_empty:
            raise Failure("empty", "an empty reply")
        cost = teacher.price.of(read, written) if teacher.price else None
        return Reply(self._hide_key(reply.text), reply.ending, read, written, cost)

    async def _wait_for_limits(self, tokens: int) -> Usage:
        limiter = self._limiter
        if limiter.tokens and tokens > limiter.tokens:
            raise UserError(
                f"Teacher {self.teacher.name!r}: one request may use {tokens:,} tokens, and a worker's share of "
                f"`tokens_per_minute` is {limiter.tokens:,.0f}. Raise that, or lower the teacher's `max_tokens`."
            )
        async with self._next_to_send:
            # One request a turn of the loop. Otherwise all are built before any is sent, and travel in a convoy.
            await asyncio.sleep(0)
            while (delay := limiter.delay(tokens)) > 0:
                await self._halt.sleep(delay)
            self._halt.check()
            return limiter.record(tokens)

    def _connect(self) -> Endpoint:
        """This waits for the first request, so that a build from the cache needs no key."""
        if self._endpoint is None:
            self._secret = self.teacher.read_key()
            self._endpoint = _open_endpoint(self.teacher, self._secret)
        return self._endpoint

    def _hide_key(self, text: str) -> str:
        """Servers quote a key in their errors. One as short as `x` is a placeholder, and occurs in any text."""
        return text.replace(self._secret, "[key]") if self._secret and len(self._secret) >= 8 else text

    def _explain(self, failure: Failure, retries: int) -> TeacherError:
        teacher = self.teacher
        detail = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", self._hide_key(failure.detail)).split())[:200]
        if _is_worth_retrying(failure):
            detail += f"; tried {retries + 1} times"
        elif failure.retry_after:
            detail += f"; it asks to wait {failure.retry_after:,.0f} s"
        remedy = _remedy_for_key(teacher) if failure.cause == "key" else _REMEDIES[failure.cause]
        message = (
            f"Teacher {teacher.name!r} at {urlsplit(teacher.base_url).netloc} failed ({detail}). "
            f"{remedy}, and run the same command again: its replies so far are kept."
        )
        return TeacherError(message, failure.cause)


def _remedy_for_key(teacher: Teacher) -> str:
    if teacher.vertex:
        return (
            "Sign in with `gcloud auth application-default login`, give the account the role "
            f"roles/aiplatform.user in {teacher.vertex.project}"
        )
    if source := teacher.api_key_env or teacher.api_key_secret or next(iter(teacher.key_variables), None):
        return f"Check the key in {source}"
    return "Name the variable that holds its key in `api_key_env`"


def _is_worth_retrying(failure: Failure) -> bool:
    return failure.cause in TRANSIENT and (failure.retry_after or 0) <= _LONGEST_RETRY_AFTER
