"""Records in columns, so that a build can check and count millions of short series without a loop over them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import SPLITS, Floats
from tsllm.schemas.record import Record

BATCH_POINTS = 1 << 17  # the working arrays then stay in the processor's cache
BY_TIME = -1  # in place of a split's number, and so below all of them
_BATCH_RECORDS = 4096

Integers = NDArray[np.int64]


class Batch:
    """Consecutive records of a chunk. Each channel of each record is one series, and the series lie end to end.

    This class derives the columns from the records. A source that stores columns overrides them, and makes a
    record only when it is asked for one.
    """

    is_bare = False  # each record is one target series, cut by its length alone, with no label, text or entity

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, row: int) -> Record:
        return self._records[row]

    def __iter__(self) -> Iterator[Record]:
        return map(self.__getitem__, range(len(self)))

    @cached_property
    def ids(self) -> list[str]:
        return [record.id for record in self]

    @cached_property
    def splits(self) -> Integers:
        """For each record, the number of its split or `BY_TIME`."""
        return np.array([SPLITS.index(record.split) if record.split else BY_TIME for record in self], np.int64)

    @cached_property
    def cuts(self) -> Integers:
        """For each record, the steps at which validation and test begin; zeros if it is not split by time."""
        return np.array([record.cuts or (0, 0) for record in self], np.int64)

    @cached_property
    def widths(self) -> Integers:
        """The number of series in each record."""
        return np.array([len(record.channels) for record in self], np.int64)

    @cached_property
    def names(self) -> list[str]:
        return [channel.name for record in self for channel in record.channels]

    @cached_property
    def lengths(self) -> Integers:
        return np.array([len(channel.values) for record in self for channel in record.channels], np.int64)

    @cached_property
    def targets(self) -> NDArray[np.bool_]:
        return np.array([channel.role == "target" for record in self for channel in record.channels], np.bool_)

    @cached_property
    def values(self) -> Floats:
        return np.concatenate([np.empty(0), *(channel.values for record in self for channel in record.channels)])

    @cached_property
    def rows(self) -> Integers:
        """For each series, its record's row."""
        return np.repeat(np.arange(len(self)), self.widths)

    @cached_property
    def channels(self) -> Integers:
        """For each series, its number within its record."""
        return np.arange(len(self.rows)) - (np.cumsum(self.widths) - self.widths)[self.rows]

    @cached_property
    def starts(self) -> Integers:
        """Where each series begins in `values`."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def gaps(self) -> Integers:
        """The number of missing values in each series."""
        missing = np.flatnonzero(np.isnan(self.values))
        return np.asarray(missing.searchsorted(self.starts + self.lengths) - missing.searchsorted(self.starts))

    def series(self, number: int) -> Floats:
        return self.values[self.starts[number] :][: self.lengths[number]]


def numbered(batches: Iterable[Batch]) -> Iterator[tuple[int, Batch]]:
    """Pairs each batch with the number of its first record."""
    first = 0
    for batch in batches:
        yield first, batch
        first += len(batch)


def in_batches(records: Iterable[Record]) -> Iterator[Batch]:
    """Groups records into batches of about `BATCH_POINTS` values."""
    gathered: list[Record] = []
    points = 0
    for record in records:
        gathered.append(record)
        points += sum(len(channel.values) for channel in record.channels)
        if points >= BATCH_POINTS or len(gathered) >= _BATCH_RECORDS:
            yield Batch(gathered)
            gathered, points = [], 0
    if gathered:
        yield Batch(gathered)
