"""The random choices behind one example."""

from collections.abc import Sequence
from hashlib import blake2b
from math import exp, log
from typing import TypeVar

T = TypeVar("T")
_WIDEST = 12.0  # the logarithm of the widest range of lengths that is usual


class Dice:
    """A random number generator that draws from a hash of `key`.

    That is cheaper than seeding a library's generator, and no upgrade can change its results. `name` is a short hash
    of the key, which serves as an example's id.
    """

    __slots__ = ("_digest", "_pool", "name")

    def __init__(self, key: str) -> None:
        self._digest = blake2b(key.encode()).digest()
        self.name = self._digest[:12].hex()
        self._pool = int.from_bytes(self._digest[12:])

    def below(self, stop: int) -> int:
        """Draws a whole number from 0 to `stop - 1`."""
        if self._pool < stop << 48:
            self._digest = blake2b(self._digest).digest()
            self._pool = int.from_bytes(self._digest)
        self._pool, value = divmod(self._pool, stop)
        return value

    def between(self, least: int, most: int) -> int:
        """Draws a whole number from `least` to `most`, both included."""
        return least + self.below(most - least + 1)

    def log_between(self, least: int, most: int) -> int:
        """Draws a whole number so that each doubling is equally likely, which suits lengths.

        A small change of `most` seldom changes the result, so an example stays as it is when its series grows.
        """
        if least == most:
            return least
        # Each proposal is uniform below the last, so the first one under the limit is uniform under it.
        limit = log((most + 1) / least)
        state, proposal = self.below(1 << 48), max(_WIDEST, limit)
        while proposal >= limit > 0:
            state = (state * 0x5DEECE66D + 11) & 0xFFFFFFFFFFFF
            proposal *= state / (1 << 48)
        return min(int(least * exp(proposal)), most)

    def choice(self, items: Sequence[T]) -> T:
        """Draws one of the items."""
        return items[self.below(len(items))]

    def sample(self, items: Sequence[T], count: int) -> list[T]:
        """Draws up to `count` different items, in random order."""
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in range(min(count, len(rest)))]

    def subset(self, items: Sequence[T], count: int) -> Sequence[T]:
        """Draws up to `count` different items, and keeps their order."""
        if count >= len(items):
            return items
        return [items[index] for index in sorted(self.sample(range(len(items)), count))]
