"""Finds the stretches of a record that have enough values to use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.tasks.base import Candidates, Drop
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Record

TOO_SHORT = "too short"
TOO_MANY_GAPS = "too many missing values"


def targets(record: Record) -> list[Channel]:
    """Returns the record's channels that are not covariates."""
    return [channel for channel in record.channels if channel.role == "target"]


def in_groups(channels: Sequence[Channel], size: int) -> list[Sequence[Channel]]:
    """Cuts the channels into consecutive groups of at most `size`."""
    return [channels[first : first + size] for first in range(0, len(channels), size)]


def is_complete(channel: Channel, stop: int) -> bool:
    """Tells whether the channel has no gaps and reaches step `stop`."""
    return channel.complete and len(channel.values) >= stop


def observed(values: Floats) -> int:
    """Counts the values that are not missing."""
    return len(values) - int(np.count_nonzero(np.isnan(values)))


def observed_in_windows(channel: Channel, starts: range, length: int) -> NDArray[np.int64]:
    """Counts the values in the window of `length` steps at each of the consecutive `starts`."""
    present = np.zeros(len(starts) + length, dtype=np.int64)
    values = channel.values[starts.start : starts.stop + length - 1]
    present[1 : len(values) + 1] = ~np.isnan(values)
    totals = np.cumsum(present)
    return totals[length:] - totals[: len(starts)]


def steps_before_gap(channel: Channel, start: int, most: int) -> int:
    """Counts the steps from `start` to the next gap or the channel's end, up to `most`."""
    if channel.complete and start + most <= len(channel.values):
        return most
    values = channel.values[start : start + most]
    gaps = np.flatnonzero(np.isnan(values))
    return int(gaps[0]) if len(gaps) else len(values)


def usable(groups: Sequence[Candidates]) -> list[Candidates]:
    """Returns the groups that have candidates, and raises `Drop` if there are none."""
    found = [group for group in groups if len(group.positions)]
    if not found:
        raise Drop(TOO_MANY_GAPS)
    return found


def whole_case(record: Record) -> int:
    """Counts the values of a record that a task shows whole, or raises `Drop` if it cannot be shown whole."""
    if record.split is None:
        raise Drop("split by time, so it cannot be shown whole")
    if not any(observed(channel.values) for channel in record.channels):
        raise Drop(TOO_MANY_GAPS)
    return sum(len(channel.values) for channel in record.channels)
