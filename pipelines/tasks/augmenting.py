"""Other views of a record: at a lower frequency, or upside down."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import MICROSECONDS, Frequency
from tsllm.schemas.record import Channel, Record


def coarser(freq: Frequency, factor: int) -> Frequency:
    if freq.unit in MICROSECONDS:
        return Frequency.of_step(freq.multiple * MICROSECONDS[freq.unit] * factor)
    return Frequency(freq.multiple * factor, freq.unit)


def means_of_blocks(values: Floats, factor: int) -> Floats:
    """The means of each `factor` steps. A block without a value stays a gap, and a last, short block is left out."""
    blocks = values[: len(values) // factor * factor].reshape(-1, factor)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.nansum(blocks, axis=1) / (~np.isnan(blocks)).sum(axis=1))


def downsampled(factor: int) -> str:
    """What `derived` says of such means."""
    return f"downsampled by means of {factor} steps"


def block_means(record: Record, start: int, stop: int, factor: int) -> Record:
    """The steps `start` to `stop` of a record with evenly spaced steps, with one step for each `factor` of them."""
    how, time = downsampled(factor), record.time_at(start)
    channels = [
        _changed(one, one.name, means_of_blocks(one.values[start:stop], factor), how) for one in record.channels
    ]
    freq = record.freq and coarser(record.freq, factor)
    return replace(record, channels=channels, start=datetime.fromisoformat(time) if time else None, freq=freq)


def flipped(channel: Channel, stop: int) -> Channel:
    """The name changes with the sign, so that no prompt speaks of negative sales."""
    return _changed(channel, f"minus {channel.name}", 0.0 - channel.values[:stop], "sign flipped")


def _changed(channel: Channel, name: str, values: Floats, how: str) -> Channel:
    return replace(channel, name=name, values=values, derived=f"{channel.derived}; {how}" if channel.derived else how)
