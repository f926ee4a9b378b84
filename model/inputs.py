"""The one place where a model's calls read a user's data.

The readers are imported on first use, so training, which reads only shards, never loads them.
"""

from collections.abc import Collection, Mapping
from typing import Any

from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.frequency import ecg_rate
from tsllm.schemas.record import Record


def records_of(data: Any, source: str | None = None, **options: Any) -> list[Record]:
    """Reads `data` into records, as `tsllm.sources.load` does."""
    from tsllm import sources

    return sources.load(data, source, **options)


def at_trained_rate(record: Record, rates: Collection[int]) -> Record:
    """An ECG at the fastest of a model's `rates` that it can be brought down to. Other records stay as they are.

    A model counts time in steps, so at another rate it would misjudge every interval, and the heart rate.
    """
    freq = record.freq.code(None) if record.freq and record.times is None else None
    own = next(filter(None, (ecg_rate(channel.unit, freq) for channel in record.channels)), None)
    if own is None or not rates or own in rates:
        return record
    if own < min(rates):
        raise UserError(
            f"{record.id} has {own} samples a second, and this model was trained on ECGs of {min(rates)}. Give a "
            "faster recording, or train with a lower `rate` in the recipe's source."
        )
    from tsllm.sources.ecg.waveforms import at_rate

    return at_rate(record, own, max(rate for rate in rates if rate < own))


def records_and_settings(
    data: Any, options: Mapping[str, Any], settings: Collection[str]
) -> tuple[list[Record], dict[str, Any]]:
    """Reads `data` with the options of a table, and returns the others, which have to be among `settings`."""
    from tsllm import sources

    reading = {key: value for key, value in options.items() if key not in settings}
    if reading:
        known = sources.source_class("table").model_fields.keys() - {"path"}
        if unknown := sorted(reading.keys() - known):
            raise UserError(f"unknown key {unknown[0]!r}. {suggest(unknown[0], [*sorted(settings), *sorted(known)])}")
    return records_of(data, **reading), {key: value for key, value in options.items() if key in settings}
