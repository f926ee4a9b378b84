"""A chunk as a build reads it: unchanged since it was planned, and without what must stay out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tsllm.pipelines.leakage.copies import Member
from tsllm.pipelines.leakage.ledger import WHOLE
from tsllm.pipelines.leakage.stretches import without
from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Record
from tsllm.sources import Chunk, Source


@dataclass(frozen=True)
class Reading:
    """A chunk, and the state of its file when it was planned."""

    chunk: Chunk
    stamp: str | None  # size and times, which are cheap to check
    digest: str | None = None  # content, which is the same on every machine
    excluded: tuple[tuple[int, int], ...] = ()  # a record's number in the chunk, and a channel's or WHOLE
    stretches: tuple[tuple[int, int, int], ...] = ()  # a record's number, and steps that it may not train on

    @property
    def content(self) -> tuple[Any, ...]:
        """All that decides which records come."""
        return vars(self.chunk), self.digest, self.excluded, self.stretches

    def records(self, source: Source) -> Iterator[Record]:
        stretches = defaultdict(list)
        for number, start, stop in self.stretches:
            stretches[number].append((start, stop))
        for number, record, places in self._left(source):
            if places is not None:
                record = replace(record, channels=[record.channels[place] for place in places])
            if number in stretches:
                yield from without(record, stretches[number])
            else:
                yield record

    def members(self, source: Source) -> Iterator[Member]:
        for number, record, places in self._left(source):
            yield from (Member(number, record, place) for place in places or range(len(record.channels)))

    def _left(self, source: Source) -> Iterator[tuple[int, Record, list[int] | None]]:
        """Each record that is not excluded, its number, and the channels that it keeps unless it keeps all."""
        self.require_unchanged(source)
        excluded = set(self.excluded)
        touched = {number for number, _ in excluded}
        for number, record in enumerate(source.records_of(self.chunk)):
            if number not in touched:
                yield number, record, None
            elif (number, WHOLE) not in excluded:
                places = [place for place in range(len(record.channels)) if (number, place) not in excluded]
                if any(record.channels[place].role == "target" for place in places):
                    yield number, record, places

    def require_unchanged(self, source: Source) -> None:
        if stamp_of(source, self.chunk) != self.stamp:
            raise UserError(f"{source.file_of(self.chunk)} changed during the build. Run the build again.")


def stamp_of(source: Source, chunk: Chunk) -> str | None:
    file = source.file_of(chunk)
    if file is None:
        return None
    with source.reading(chunk):
        file.fs.invalidate_cache(file.path)  # a cached listing describes a file otherwise, and can be stale
        return str(file.fs.ukey(file.path))
