"""Calls to the Hub that outlast a rate limit or a dropped connection, and fail with a remedy."""

import logging
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import tenacity
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

from tsllm.schemas.errors import UserError

T = TypeVar("T")
log = logging.getLogger("tsllm")

ATTEMPTS = 6
_BACKOFF = tenacity.wait_exponential(max=60)
_LONGEST_WAIT = 3600
_SIGN_IN = "Sign in with `hf auth login`, or set HF_TOKEN, with write access to it."
_REMEDIES = {401: _SIGN_IN, 403: f"{_SIGN_IN} If you have, check the account's storage quota."}
# hf_xet, which moves the bytes, raises ConnectionError for every status, and gives the status only in its text.
_XET_STATUS = re.compile(r"HTTP status (?:client|server) error \((\d{3})")


def retry(call: Callable[[], T], repo: str) -> T:
    """Repeats a call after a transient failure, so it must be safe to repeat.

    The Hub's client retries uploads itself, but not commits or look-ups.
    """
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_is_transient),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=_wait,
        reraise=True,
    )
    try:
        return retrying(call)
    except OfflineModeIsEnabled as error:
        raise UserError("HF_HUB_OFFLINE is set, so the Hub cannot be reached. Unset it.") from error
    except Exception as error:
        status = _status(error)
        if _is_transient(error):
            reason = _reason(error)
            raise UserError(f"The Hub kept failing ({reason}). Publish again: what was sent is kept.") from error
        if status is None:
            raise
        said = " ".join(str(getattr(error, "server_message", None) or "").split())[:200]
        refusal = f"The Hub refused {repo}: HTTP {status} {said}".rstrip(". ")
        raise UserError(f"{refusal}. {_REMEDIES.get(status, '')}".rstrip()) from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _response(error: BaseException) -> Any:
    return next((found for cause in _causes(error) if (found := getattr(cause, "response", None)) is not None), None)


def _status(error: BaseException) -> int | None:
    if (response := _response(error)) is not None:
        return int(response.status_code)
    if type(error).__name__ == "XetAuthenticationError":  # by name, since hf_xet is optional
        return 401
    found = _XET_STATUS.search(str(error))
    return int(found[1]) if found else None


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, UserError | OfflineModeIsEnabled):
        return False
    if (status := _status(error)) is not None:
        # 412: the repository moved on, perhaps by our own commit whose answer was lost.
        return status in (408, 412, 429) or status >= 500
    # By name, since versions of the client are built on different HTTP libraries.
    kinds = {kind.__name__ for cause in _causes(error) for kind in type(cause).__mro__}
    return not kinds.isdisjoint({"TransportError", "ConnectionError", "TimeoutError"})


def _reason(error: BaseException) -> str:
    status = _status(error)
    return f"{error!s:.100}" if status is None else f"HTTP {status}"


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    seconds = _BACKOFF(state)
    if error and (response := _response(error)) is not None:
        limit = parse_ratelimit_headers(response.headers)
        if response.headers.get("retry-after", "").isdigit():
            seconds = int(response.headers["retry-after"])
        elif limit and not limit.remaining:
            seconds = limit.reset_in_seconds + 1
    seconds = min(seconds, _LONGEST_WAIT)
    if error and state.attempt_number < ATTEMPTS:
        log.warning("The Hub did not take a request (%s). Trying again in %d s.", _reason(error), seconds)
    return seconds
