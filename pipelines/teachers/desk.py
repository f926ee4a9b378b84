"""How the build's units reach the pool."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

from upath import UPath

from tsllm.pipelines.teachers.drafts import Draft, Outcome
from tsllm.pipelines.teachers.pool import shared_pool
from tsllm.schemas.example import Example

T = TypeVar("T")


class Desk:
    def __init__(self, *, alone: bool) -> None:
        self._alone = alone

    def complete(self, drafts: Iterable[tuple[T, Example]], workspace: UPath) -> Iterator[tuple[T, Outcome]]:
        drafts = iter(drafts)
        if first := next(drafts, None):
            assert isinstance(first[1], Draft)
            with shared_pool(workspace.parent, 1 if self._alone else first[1].teacher.max_workers or 1) as pool:
                yield from pool.complete(chain([first], drafts))

    def close(self) -> None:
        pass


@contextmanager
def desk_for_unit() -> Iterator[Desk]:
    yield Desk(alone=False)
