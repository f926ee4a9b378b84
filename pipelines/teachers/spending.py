"""The cap. Spending is written down before it happens, so that neither a crash nor a second worker gets round it."""

import asyncio
import math
import random
import re
import time
import uuid
from collections.abc import Iterable
from typing import NamedTuple

from upath import UPath

from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.storage import list_files

NANO = 10**9
_ENTRY = re.compile(r"v1_(-?\d+)_(-?\d+)_(-?\d+)_\w+")
_SLICES = 100  # a killed process forfeits what it has claimed, so it claims this share of the cap at most
_MOST_REQUESTS = 1024  # in a slice


class Amount(NamedTuple):
    """The requests, tokens and money that count against a cap."""

    requests: int = 0
    tokens: int = 0
    cost: int = 0  # in billionths, so that sums are exact

    @classmethod
    def of_request(cls, teacher: Teacher, prompt_tokens: int, completion_tokens: int) -> "Amount":
        cost = teacher.price.of(prompt_tokens, completion_tokens) if teacher.price else 0
        return cls(1, prompt_tokens + completion_tokens, math.ceil(cost * NANO))

    def plus(self, other: Iterable[int], times: int = 1) -> "Amount":
        return Amount(*(own + times * added for own, added in zip(self, other, strict=True)))

    def short_of(self, wanted: "Amount") -> "Amount":
        return Amount(*(max(part, 0) for part in wanted.plus(self, -1)))


class Ledger:
    """Empty files whose names hold amounts, so that one listing gives the total, in a bucket too."""

    def __init__(self, folder: UPath) -> None:
        self._folder = folder

    def add(self, amount: Amount) -> UPath:
        entry = self._folder / "_".join(["v1", *map(str, amount), uuid.uuid4().hex])
        with file_errors(f"write to {self._folder}"):
            self._folder.mkdir(parents=True, exist_ok=True)
            entry.write_bytes(b"")
        return entry

    def total(self) -> Amount:
        self._folder.fs.invalidate_cache()
        total = Amount()
        for name in list_files(self._folder):
            if entry := _ENTRY.fullmatch(name):
                total = total.plus(map(int, entry.groups()))
            elif re.match(r"v\d+_", name):
                raise UserError(f"{self._folder / name} was written by a newer tsllm. Upgrade tsllm.")
        return total


class Budget:
    """Claims slices of the cap in the ledger, and hands them to requests at their greatest possible size."""

    def __init__(self, teacher: Teacher, cache: UPath, workers: int) -> None:
        self._name, self._workers = teacher.name, workers
        self._ledger = Ledger(cache / "spending" / teacher.name)
        cap = teacher.cap
        limits = (cap.requests, cap.tokens, None if cap.cost is None else round(cap.cost * NANO))
        self._limits = {index: limit for index, limit in enumerate(limits) if limit is not None}
        self.used = Amount()  # in this run
        self._free = Amount()
        self._in_flight = 0
        self._claiming = asyncio.Lock()
        self._settled = asyncio.Event()

    async def reserve(self, most: Amount) -> None:
        """At the cap, this waits while the requests in flight may leave enough over."""
        async with self._claiming:
            while any(self._free.short_of(most)):
                self._settled.clear()
                claim = await asyncio.to_thread(self._claim, most, self._free)
                if isinstance(claim, Amount):
                    self._free = self._free.plus(claim)
                elif self._in_flight or self._settled.is_set():
                    await self._settled.wait()
                else:
                    raise self._reached(claim)
            self._free = self._free.plus(most, -1)
            self._in_flight += 1

    def settle(self, reserved: Amount, used: Amount) -> None:
        self._free = self._free.plus(reserved).plus(used, -1)
        self.used = self.used.plus(used)
        self._in_flight -= 1
        self._settled.set()

    def close(self) -> None:
        """Gives back what was claimed and not used."""
        if any(self._free):
            self._ledger.add(Amount().plus(self._free, -1))
            self._free = Amount()

    def _claim(self, most: Amount, free: Amount) -> Amount | int:
        """Returns the slice that it claimed, or the index of the limit that is in the way."""
        while True:
            total = self._ledger.total()
            if (exceeded := self._exceeded(total, free.short_of(most))) is not None:
                return exceeded
            count = _MOST_REQUESTS
            for index, limit in self._limits.items():
                if most[index]:
                    share = min(limit // _SLICES, (limit - total[index]) // (4 * self._workers))
                    count = min(count, max(share // most[index], 1))
            claim = free.short_of(Amount().plus(most, count))
            entry = self._ledger.add(claim)
            # Of two workers that claim at once, at least the later one sees both claims here.
            if self._exceeded(self._ledger.total().plus(claim, -1), claim) is None:
                return claim
            entry.unlink()
            time.sleep(random.SystemRandom().random() / 5)

    def _exceeded(self, total: Amount, claim: Amount) -> int | None:
        return next((i for i, limit in self._limits.items() if claim[i] and total[i] + claim[i] > limit), None)

    def _reached(self, index: int) -> UserError:
        what, limit = Amount._fields[index], self._limits[index]
        amount = f"a cost of {limit / NANO:,g}" if what == "cost" else f"{limit:,} {what}"
        return UserError(
            f"Teacher {self._name!r} has reached its cap of {amount}, counting earlier runs. Its replies are kept: "
            f"give it a higher `cap: {{{what}: ...}}` and run the same command again."
        )
