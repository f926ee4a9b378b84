"""What a forecaster is given, and how it is cut from a record."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Record

LONGEST_HORIZON = 1 << 20
_VALUES_AT_ONCE = 1 << 17


@dataclass(slots=True, eq=False)
class Problem:
    """One series to continue. Of all that follows the origin, it holds only what is known ahead."""

    history: Channel  # from the record's first step up to the origin
    horizon: int
    season: int = 1
    context: int = 1024
    non_negative: bool = False
    record: Record = field(default_factory=lambda: Record("series", "series", []))  # its channels are covariates
    training: Channel | None = None  # a benchmark's training split, to which a model is fitted in place of `values`

    @property
    def origin(self) -> int:
        return len(self.history.values)

    @property
    def values(self) -> Floats:
        """The last `context` steps. NaN is a gap, and not all of them are."""
        return self.history.values[-self.context :]

    def earlier(self, steps: int, horizon: int) -> Self:
        """Returns the problem as it stood `steps` before the origin."""

        def known(channel: Channel) -> Channel:
            is_cut = channel.role != "future_covariate"
            return replace(channel, values=channel.values[: self.origin - steps]) if is_cut else channel

        texts = tuple(text for text in self.record.texts if text[0] < self.origin - steps)
        record = replace(self.record, channels=list(map(known, self.record.channels)), texts=texts, segments=())
        return replace(self, history=known(self.history), horizon=horizon, context=self.context - steps, record=record)


def stacked(arrays: Sequence[Floats], keys: Sequence[Hashable]) -> Iterator[tuple[list[int], Floats]]:
    """Arrays of one length and key as the rows of a matrix, with their positions, for work on many at once."""
    groups = defaultdict(list)
    for position, group in enumerate(zip(map(len, arrays), keys, strict=True)):
        groups[group].append(position)
    for (length, _), positions in groups.items():
        size = max(_VALUES_AT_ONCE // max(length, 1), 1)
        for first in range(0, len(positions), size):
            some = positions[first : first + size]
            yield some, np.array([arrays[position] for position in some])


def any_in_each(arrays: Sequence[Floats], test: Callable[[Floats], NDArray[np.bool_]]) -> list[bool]:
    """For each array, whether any value passes `test`. With short series, a NumPy call for each would be slow."""
    found = np.zeros(len(arrays), np.bool_)
    for positions, rows in stacked(arrays, [None] * len(arrays)):
        found[positions] = test(rows).any(axis=1)
    return list(found.tolist())


def targets_of(record: Record) -> list[Channel]:
    """Returns the record's channels that are to be forecast."""
    return [channel for channel in record.channels if channel.role == "target"]


def has_values(channel: Channel, start: int = 0, stop: int | None = None) -> bool:
    values = channel.values[start:stop]
    return len(values) > 0 and not (math.isnan(values[-1]) and np.isnan(values).all())


def origin_of(targets: Sequence[Channel]) -> int:
    """The step after the last at which any target has a value, or 0. Later rows only give future covariates."""
    return max(map(_observed_steps, targets), default=0)


def _observed_steps(target: Channel) -> int:
    if has_values(target, -1):
        return len(target.values)
    return int(np.flatnonzero(~np.isnan(target.values)).max(initial=-1)) + 1


def history_of(target: Channel, origin: int) -> Channel:
    """The target up to the origin. One that ends earlier has gaps until then."""
    if origin == len(target.values):
        return target
    values = padded(target.values[:origin], origin)
    return Channel(target.name, values, target.unit, target.role, target.derived, target.categories)


def padded(values: Floats, length: int) -> Floats:
    return values if len(values) == length else np.pad(values, (0, length - len(values)), constant_values=np.nan)


def require_values(record: Record, history: Channel, context: int) -> None:
    if not has_values(history, -context):
        raise UserError(
            f"{record.id}: {history.name!r} has no value in its last {min(len(history.values), context)} steps. "
            "Leave it out, or raise the context."
        )


def require_future(record: Record, covariate: Channel, history: Channel, horizon: int) -> None:
    ahead = covariate.values[len(history.values) + horizon - 1 :]
    if not len(ahead) or (np.isnan(ahead).all() and not _marks_events(covariate, history)):
        raise UserError(
            f"{record.id}: the covariate {covariate.name!r} does not reach {horizon} step{'s' * (horizon > 1)} ahead. "
            "Add rows that give it and leave the target empty, or shorten the horizon."
        )


def _marks_events(covariate: Channel, history: Channel) -> bool:
    """Such as holidays' names, or a 1 for each promotion. There an empty cell says that nothing happens."""
    past = covariate.values[: len(history.values)][~np.isnan(history.values)]
    marked = np.flatnonzero(~np.isnan(past))
    if not len(marked) or not (covariate.categories or np.ptp(past[marked]) == 0):
        return False
    return bool(2 * len(marked) <= len(past) - marked[0] and np.isnan(past[: marked[-1]]).any())
