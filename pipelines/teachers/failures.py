"""Why a request brought no reply, and what to do about it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal, get_args

from tsllm.schemas.errors import UserError

Transient = Literal["rate", "server", "malformed", "empty", "timeout", "connection"]
Cause = Literal["key", "quota", "address", "too long", "blocked", "refused"] | Transient
TRANSIENT: tuple[Cause, ...] = get_args(Transient)
MAYBE_BILLED: tuple[Cause, ...] = ("malformed", "timeout", "connection")

_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|invalid_api_key", re.IGNORECASE)
# Gemini says "exceeded your current quota" of a per-minute limit too, so only the details tell them apart.
_SPENT = re.compile(r"insufficient_quota|billing_hard_limit|PerDay|credit balance|credits are depleted", re.IGNORECASE)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|maximum model length|input token count", re.IGNORECASE)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt", re.IGNORECASE)


class TeacherError(UserError):
    """A failure that stops a build, worded for the user."""

    def __init__(self, message: str, cause: Cause = "server") -> None:
        super().__init__(message)
        self.cause = cause


class Failure(Exception):
    """One request that brought no reply."""

    def __init__(self, cause: Cause, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.cause, self.detail, self.retry_after = cause, detail, retry_after


def http_failure(status: int, message: object, body: str, headers: Mapping[str, str]) -> Failure:
    """Classifies an HTTP error, and reads how long the server asks us to wait."""
    return Failure(_cause(status, body), f"HTTP {status}: {message or body}", _retry_after(body, headers))


def transport_failure(error: BaseException) -> Failure:
    """Goes by the names of the error's classes, since each SDK has an HTTP library of its own."""
    names = {kind.__name__ for kind in type(error).__mro__}
    if names & {"TimeoutException", "TimeoutError"} and "ConnectTimeout" not in names:
        return Failure("timeout", "no reply in time")
    if names & {"TransportError", "ClientConnectionError", "ClientPayloadError", "OSError"}:
        return Failure("connection", f"no connection: {error}")
    return Failure("malformed", f"a reply that cannot be read: {type(error).__name__}")


def _cause(status: int, body: str) -> Cause:
    if status == 402 or (status < 500 and _SPENT.search(body)):
        return "quota"
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
        return "key"
    if status == 429:
        return "rate"
    if status in (408, 409) or status >= 500:
        return "server"
    if status < 400 or status in (404, 405):
        return "address"
    if status == 413 or _TOO_LONG.search(body):
        return "too long"
    return "blocked" if _FILTERED.search(body) else "refused"


def _retry_after(body: str, headers: Mapping[str, str]) -> float | None:
    """In seconds. Gemini gives it in the body."""
    header = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    with suppress(ValueError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    found = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", body)
    return float(found[1]) if found else None
