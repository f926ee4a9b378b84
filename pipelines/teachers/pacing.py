"""Per-minute limits on requests and tokens."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_MINUTE = 61.0  # with a second for the requests' way to the server


@dataclass
class Turn:
    time: float
    tokens: int  # the most that it may use, until its reply says how many it did


class Pace:
    """Requests are spaced evenly, since providers also enforce a minute's limit over its seconds."""

    def __init__(self, requests: float | None, tokens: float | None, clock: Callable[[], float] = time.monotonic):
        self._spacing = _MINUTE / requests if requests else 0.0
        self.tokens = tokens
        self._clock = clock
        self._next = self._resume = clock()
        self._turns: deque[Turn] = deque()
        self._queue = threading.Lock()

    def wait(self, tokens: int, sleep: Callable[[float], None]) -> Turn:
        with self._queue:
            while (delay := self._delay(tokens)) > 0:
                sleep(delay)
            turn = Turn(self._clock(), tokens)
            # Counted from when it was due, so that late wake-ups do not add up.
            self._next = max(self._next, turn.time - min(self._spacing, 0.05)) + self._spacing
            if self.tokens:
                self._turns.append(turn)
            return turn

    def pause(self, seconds: float) -> None:
        """Holds back every request, not only the one that was told to wait."""
        self._resume = max(self._resume, self._clock() + seconds)

    def _delay(self, tokens: int) -> float:
        now, turns = self._clock(), self._turns
        while turns and turns[0].time + _MINUTE <= now:
            turns.popleft()
        delay = max(self._next, self._resume) - now
        if self.tokens and turns and sum(turn.tokens for turn in turns) + tokens > self.tokens:
            return max(delay, 0.05)  # any reply may make room
        return delay
