"""Per-minute limits on requests and tokens."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_MINUTE = 61.0  # with a second for the requests' way to the server
_RECHECK = 0.05  # seconds; any reply may free tokens


@dataclass
class Usage:
    """One request. `tokens` is the most that it may use, until its reply says how many it did."""

    time: float
    tokens: int


class RateLimiter:
    """Spaces requests evenly, since providers also enforce a minute's limit over its seconds."""

    def __init__(self, requests: float | None, tokens: float | None, clock: Callable[[], float] = time.monotonic):
        self._spacing = _MINUTE / requests if requests else 0.0
        self.tokens = tokens
        self._clock = clock
        self._next = self._resume = clock()
        self._last_minute: deque[Usage] = deque()

    def delay(self, tokens: int) -> float:
        """The seconds to wait before asking again. At zero or less, the request may go."""
        now, recent = self._clock(), self._last_minute
        while recent and recent[0].time + _MINUTE <= now:
            recent.popleft()
        delay = max(self._next, self._resume) - now
        if self.tokens and recent and sum(usage.tokens for usage in recent) + tokens > self.tokens:
            return max(delay, _RECHECK)
        return delay

    def record(self, tokens: int) -> Usage:
        """Counts a request that is sent now."""
        usage = Usage(self._clock(), tokens)
        # Counted from when it was due, so that late wake-ups do not add up.
        self._next = max(self._next, usage.time - min(self._spacing, _RECHECK)) + self._spacing
        if self.tokens:
            self._last_minute.append(usage)
        return usage

    def pause(self, seconds: float) -> None:
        """Holds back every request, not only the one that was told to wait."""
        self._resume = max(self._resume, self._clock() + seconds)
