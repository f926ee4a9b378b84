"""The random choices behind one example."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Draws from a hash of `key`. That is cheaper than seeding a generator, and no library's version changes it."""

    __slots__ = ("_digest", "_pool", "name")

    def __init__(self, key: str) -> None:
        self._digest = blake2b(key.encode()).digest()
        self.name = self._digest[:12].hex()
        self._pool = int.from_bytes(self._digest[12:])

    def below(self, stop: int) -> int:
        if self._pool < stop << 48:
            self._digest = blake2b(self._digest).digest()
            self._pool = int.from_bytes(self._digest)
        self._pool, value = divmod(self._pool, stop)
        return value

    def between(self, least: int, most: int) -> int:
        return least + self.below(most - least + 1)

    def log_between(self, least: int, most: int) -> int:
        """Each doubling is as likely as the next, which suits lengths."""
        if least == most:
            return least
        return min(int(least * ((most + 1) / least) ** (self.below(1 << 24) / (1 << 24))), most)

    def choice(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def sample(self, items: Sequence[T], count: int) -> list[T]:
        """In random order."""
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in range(min(count, len(rest)))]

    def subset(self, items: Sequence[T], count: int) -> Sequence[T]:
        """In their own order."""
        if count >= len(items):
            return items
        return [items[index] for index in sorted(self.sample(range(len(items)), count))]
