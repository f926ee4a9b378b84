"""One teacher, ready to be asked: the cache, the limits, the cap and the one layer of retries."""

import logging
import random
import re
import threading
from functools import lru_cache
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

import tenacity
from upath import UPath

from tsllm.pipelines.teachers.cache import ReplyCache
from tsllm.pipelines.teachers.endpoints import open_endpoint
from tsllm.pipelines.teachers.exchange import Endpoint, Reply, Request
from tsllm.pipelines.teachers.failures import MAYBE_BILLED, PASSING, Cause, Failure
from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.pacing import Pace
from tsllm.pipelines.teachers.spending import NANO, Amount, Budget
from tsllm.schemas.errors import UserError

log = logging.getLogger("tsllm")

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 60.0
_LONGEST_RETRY_AFTER = 600.0
_ANSWERED_PER_LOSS = 10
_PROBE = Request("Answer in one word.", "Say yes.")
_SETTINGS = {"max_tokens": "max_completion_tokens", "top_k": "top_?k", "seed": "seed", "temperature": "temperature"}
_REMEDIES: dict[Cause, str] = {
    "quota": "Its quota is spent. Add credit or wait",
    "address": "Check its `model` and `base_url`",
    "refused": "Check its `model`, `show`, `max_tokens` and `extra`",
    "rate": "Wait, or lower its `requests_per_minute` or `concurrency`",
    "server": "Check the server or wait",
    "malformed": "Check its `kind` and `base_url`",
    "timeout": "Raise its `timeout` or lower its `concurrency`",
    "connection": "Check that the server is running at its `base_url`",
}


class Halt:
    """The first error of a build. After it, no request is sent; those in flight are still received and kept."""

    def __init__(self) -> None:
        self.error: BaseException | None = None
        self._event = threading.Event()

    def set(self, error: BaseException) -> None:
        self.error = self.error or error
        self._event.set()

    def check(self) -> None:
        if self.error is not None:
            raise self.error

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.check()


@lru_cache(maxsize=64)
def _pace(teacher: str, url: str, requests: float | None, tokens: float | None, workers: int) -> Pace:
    """One for the process, so that a minute does not start afresh with each unit of work."""
    return Pace(requests and requests / workers, tokens and tokens / workers)


class Client:
    """Safe to use from many threads. `workers` is the number of processes that share the teacher's limits."""

    def __init__(self, teacher: Teacher, folder: UPath, workers: int, halt: Halt) -> None:
        self.teacher, self._halt = teacher, halt
        self.concurrency = max(teacher.concurrency // workers, 1)
        self._cache, self._budget = ReplyCache(folder), Budget(teacher, folder, workers)
        limits = (teacher.requests_per_minute, teacher.tokens_per_minute)
        self._pace = _pace(teacher.name, teacher.base_url, *limits, workers)
        self._slots = threading.Semaphore(self.concurrency)
        self._lock = threading.Lock()
        self._asking: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._endpoint: Endpoint | None = None
        self._secret: str | None = None
        self._refused: set[str] = set()
        self._answered = self._lost = self._fetched = 0

    def ask(self, request: Request, attempt: int) -> Reply:
        self._halt.check()
        key = request.key(self.teacher, attempt)
        with self._lock:
            turn = self._asking.setdefault(key, threading.Lock())
        with turn:  # two examples with one request get one reply, as they would from the cache
            reply = self._cache.get(key) or self._fetch(request, key)
        self._answered += 1
        return reply

    def summary(self) -> str:
        used, name = self._budget.used, self.teacher.name
        cost = f", cost {used.cost / NANO:,.4f}" if self.teacher.price else ""
        replies = f"{self._fetched:,} new replies, {max(self._answered - self._fetched, 0):,} from the cache"
        return f"Teacher {name}: {replies}; {used.requests:,} requests, {used.tokens:,} tokens{cost} in this run."

    def close(self) -> None:
        if self._endpoint is not None:
            self._endpoint.close()
        self._budget.close()

    def _fetch(self, request: Request, key: str) -> Reply:
        """The slot is held until the reply is stored, so a crash loses at most `concurrency` replies."""
        with self._slots:
            try:
                reply = self._persist(request, int(key[:7], 16))
                if reply.ending != "prompt too long":  # that cost nothing, and a server's context can be raised
                    self._cache.put(key, self.teacher.model, reply)
            except Exception as error:
                self._halt.set(error)
                raise
        self._fetched += 1
        return reply

    def _persist(self, request: Request, seed: int) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_worth_retrying),
            stop=tenacity.stop_after_attempt(self.teacher.retries + 1),
            wait=self._wait,
            sleep=self._halt.sleep,
            reraise=True,
        )
        try:
            return retrying(self._negotiate, request, seed)
        except Failure as failure:
            if failure.cause == "blocked":
                return Reply("", "blocked", 0, 0)
            if failure.cause == "too long":
                return Reply("", "prompt too long", 0, 0)
            if failure.cause in ("server", "malformed") and self._fails_alone():
                return Reply("", "server error", 0, 0)
            raise self._explain(failure) from None

    def _wait(self, state: tenacity.RetryCallState) -> float:
        failure = state.outcome and state.outcome.exception()
        assert isinstance(failure, Failure)
        seconds = min(_FIRST_WAIT * 2.0 ** (state.attempt_number - 1), _LONGEST_WAIT) * random.uniform(0.5, 1)
        if failure.retry_after is not None:
            seconds = max(failure.retry_after, seconds / 4)
        if failure.retry_after is not None or failure.cause == "rate":
            self._pace.pause(failure.retry_after if failure.retry_after is not None else seconds)
        return seconds

    def _fails_alone(self) -> bool:
        """Whether the server fails on this request only, which must not hold up a build for ever."""
        if self._answered - self._lost < _ANSWERED_PER_LOSS * (self._lost + 1):
            return False
        try:
            self._negotiate(_PROBE, 0)
        except Failure:
            return False
        self._lost += 1
        return True

    def _negotiate(self, request: Request, seed: int) -> Reply:
        """Leaves out, from now on, each optional setting that the endpoint refuses."""
        teacher = self.teacher
        wanted = {"max_tokens": teacher.max_tokens, "top_k": teacher.top_k, "temperature": teacher.temperature}
        while True:
            offered = (wanted | {"seed": seed}).items()
            settings = {name: value for name, value in offered if value is not None and name not in self._refused}
            try:
                return self._send(request, settings)
            except Failure as failure:
                named = {name for name in settings if re.search(_SETTINGS[name], failure.detail, re.IGNORECASE)}
                # Some servers do not say what they object to.
                refused = named or settings.keys() & {"top_k", "seed"}
                if failure.cause != "refused" or not refused:
                    raise
                with self._lock:
                    for name in sorted(named - self._refused - {"max_tokens", "seed"}):
                        log.info("Teacher %r does not take %s, so it is left out.", teacher.name, name)
                    self._refused |= refused

    def _send(self, request: Request, settings: dict[str, float]) -> Reply:
        teacher, endpoint = self.teacher, self._connect()
        most = Amount.of_request(teacher, request.most_tokens, teacher.max_tokens)
        if self._pace.tokens and most.tokens > self._pace.tokens:
            raise UserError(
                f"Teacher {teacher.name!r}: one request may use {most.tokens:,} tokens, and a worker's share of "
                f"`tokens_per_minute` is {self._pace.tokens:,.0f}. Raise that, or lower the teacher's `max_tokens`."
            )
        if request.plot:
            request.plot.png  # noqa: B018 (drawn before its turn, so that the request leaves on time)
        self._halt.check()
        self._budget.reserve(most, self._halt.check)
        used = Amount()
        try:
            turn = self._pace.wait(most.tokens, self._halt.sleep)
            self._halt.check()
            used = most
            reply = endpoint.send(request, settings)
            read = request.most_tokens if reply.prompt_tokens is None else reply.prompt_tokens
            written = teacher.max_tokens if reply.completion_tokens is None else reply.completion_tokens
            used = Amount.of_request(teacher, read, written)
            turn.tokens = used.tokens
        except Failure as failure:
            if failure.cause not in MAYBE_BILLED:
                used, turn.tokens = Amount(requests=1), 0
            raise
        finally:
            self._budget.settle(most, used)
        cost = teacher.price.of(read, written) if teacher.price else None
        return Reply(self._hide_key(reply.text), reply.ending, read, written, cost)

    def _connect(self) -> Endpoint:
        """Not before the first request, so that a build from the cache needs no key."""
        with self._lock:
            if self._endpoint is None:
                self._secret = self.teacher.read_key()
                self._endpoint = open_endpoint(self.teacher, self._secret, self.concurrency)
            return self._endpoint

    def _hide_key(self, text: str) -> str:
        """Servers quote a key in their errors. One as short as `x` is a placeholder, and occurs in any text."""
        return text.replace(self._secret, "[key]") if self._secret and len(self._secret) >= 8 else text

    def _explain(self, failure: Failure) -> UserError:
        teacher = self.teacher
        if failure.cause != "key":
            remedy = _REMEDIES[failure.cause]
        elif source := teacher.api_key_env or teacher.api_key_secret or next(iter(teacher.key_variables), None):
            remedy = f"Check the key in {source}"
        else:
            remedy = "Name the variable that holds its key in `api_key_env`"
        detail = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", self._hide_key(failure.detail)).split())[:200]
        if _is_worth_retrying(failure):
            detail += f"; tried {teacher.retries + 1} times"
        elif failure.retry_after:
            detail += f"; it asks to wait {failure.retry_after:,.0f} s"
        return UserError(
            f"Teacher {teacher.name!r} at {urlsplit(teacher.base_url).netloc} failed ({detail}). "
            f"{remedy}, and run the same command again: its replies so far are kept."
        )


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, Failure) and error.cause in PASSING and (error.retry_after or 0) <= _LONGEST_RETRY_AFTER
