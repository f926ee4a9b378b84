"""Windows without gaps, for tasks whose answer depends on every value."""

import math
from collections.abc import Sequence

import numpy as np

from tsllm.pipelines.tasks.base import Candidates, Drop, Positions
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import (
    TOO_SHORT,
    in_groups,
    is_complete,
    observed_in_windows,
    steps_before_gap,
    targets,
    usable,
)
from tsllm.schemas.record import Channel, Record, Span


def gap_free_starts(record: Record, span: Span, length: tuple[int, int], most_channels: int) -> list[Candidates]:
    """Lists the starts at which the shortest window fits the span and has no gap in some channel of a group."""
    least, typical = length[0], math.isqrt(length[0] * length[1])
    starts = range(span.start, span.stop - least + 1)
    if not starts:
        raise Drop(TOO_SHORT)
    groups = []
    for channels in in_groups(targets(record), most_channels):
        positions: Positions = starts
        if not any(is_complete(channel, span.stop) for channel in channels):
            whole = np.any([observed_in_windows(channel, starts, least) == least for channel in channels], axis=0)
            positions = np.flatnonzero(whole) + span.start
        groups.append(Candidates(positions, -(-len(positions) // typical), typical * len(channels), channels))
    return usable(groups)


def draw_window(
    channels: Sequence[Channel], span: Span, start: int, length: tuple[int, int], dice: Dice
) -> tuple[list[Channel], int]:
    """Draws a window's length, and returns the channels without a gap in it and the window's end."""
    reaches = [steps_before_gap(channel, start, min(length[1], span.stop - start)) for channel in channels]
    steps = dice.log_between(length[0], max(reaches))
    return [channel for channel, reach in zip(channels, reaches, strict=True) if reach >= steps], start + steps
