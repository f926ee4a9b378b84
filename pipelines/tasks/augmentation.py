"""Augmentations of a record: averaging to a lower frequency, and negation."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import MICROSECONDS, Frequency
from tsllm.schemas.record import Channel, Record


def coarser(freq: Frequency, factor: int) -> Frequency:
    """Returns the frequency whose step is `factor` times as long."""
    if freq.unit in MICROSECONDS:
        return Frequency.of_step(freq.multiple * MICROSECONDS[freq.unit] * factor)
    return Frequency(freq.multiple * factor, freq.unit)


def means_of_blocks(values: Floats, factor: int) -> Floats:
    """Averages blocks of `factor` steps. An empty block stays a gap, and a short last block is left out."""
    blocks = values[: len(values) // factor * factor].reshape(-1, factor)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.nansum(blocks, axis=1) / (~np.isnan(blocks)).sum(axis=1))


def downsampled(factor: int) -> str:
    """Returns the `derived` note for a series of block means."""
    return f"downsampled by means of {factor} steps"


def block_means(record: Record, start: int, stop: int, factor: int) -> Record:
    """Returns steps `start` to `stop` of an evenly spaced record, averaged in blocks of `factor` steps."""
    how, time = downsampled(factor), record.time_at(start)
    channels = [
        _changed(one, one.name, means_of_blocks(one.values[start:stop], factor), how) for one in record.channels
    ]
    freq = record.freq and coarser(record.freq, factor)
    return replace(record, channels=channels, start=datetime.fromisoformat(time) if time else None, freq=freq)


def flipped(channel: Channel, stop: int) -> Channel:
    """Negates a channel up to `stop`, and renames it so that no prompt speaks of negative sales."""
    return _changed(channel, f"minus {channel.name}", 0.0 - channel.values[:stop], "sign flipped")


def _changed(channel: Channel, name: str, values: Floats, how: str) -> Channel:
    return replace(channel, name=name, values=values, derived=f"{channel.derived}; {how}" if channel.derived else how)
