"""WFDB records in format 16, in which PTB-XL and MIMIC-IV-ECG store their signals.

A build of ECG-QA opens a record about a million times, which is too often for the `wfdb` package's reader.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from upath import UPath

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources.file_sets import naming

LEADS = ("I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6")
_LEAD_NAMED = {lead.upper(): lead for lead in LEADS}
_MISSING = -32768
_RECORD = re.compile(r"\S+ +([1-9][0-9]*) +([1-9][0-9]*)(?:\.0*)? +([0-9]+)(?: .*)?")
_SIGNAL = re.compile(
    r"\S+ +16 +(?P<gain>[1-9][0-9]*\.?[0-9]*)(?:\((?P<baseline>-?[0-9]+)\))?(?:/(?P<unit>\S+))? +[0-9]+ +"
    r"(?P<zero>-?[0-9]+) +-?[0-9]+ +(?P<checksum>-?[0-9]+) +[0-9]+ +(?P<lead>.+)"
)
_AGAIN = "Download it again."


class Waveform(NamedTuple):
    """The twelve leads of one ECG, and their frequency."""

    leads: list[Channel]  # in the order of LEADS, whatever the file's
    freq: Frequency


def lead_name(name: str) -> str:
    """The usual spelling of a standard lead, such as `aVR` for `AVR` or `Lead avr`. Other names stay as they are."""
    return _LEAD_NAMED.get(name.upper().removeprefix("ECG ").removeprefix("LEAD "), name)


def block_means(values: Floats, size: int) -> Floats:
    """The means of each row's whole blocks of `size` samples."""
    stop = values.shape[1] - values.shape[1] % size
    return sum((values[:, first:stop:size] for first in range(size)), np.zeros(1)) / size


def at_rate(record: Record, own_rate: float, rate: int) -> Record:
    """A recording brought down to `rate` samples a second: by whole blocks where that is possible, like PTB-XL."""
    from scipy.signal import resample_poly

    ratio, channels = Fraction(rate / own_rate).limit_denominator(10_000), []
    for channel in record.channels:
        if ratio.numerator == 1:
            values = block_means(channel.values[None], ratio.denominator)[0]
        else:
            values = resample_poly(channel.values, ratio.numerator, ratio.denominator, padtype="edge")
        channels.append(replace(channel, values=values, derived=f"downsampled from {own_rate:g} to {rate} Hz"))
    description = record.description and re.sub(r"\bat [\d.]+ Hz", f"at {rate} Hz", record.description)
    return replace(record, channels=channels, freq=Frequency.of_step(round(1e6 / rate)), description=description)


def read_files(folder: UPath, names: Sequence[str]) -> list[bytes | None]:
    """Reads small files at once, which is much faster in a bucket. A missing file gives None."""
    root, whole = folder.path, [None] * len(names)
    found = folder.fs.cat_ranges([f"{root}/{name}" for name in names], whole, whole, on_error="return")
    for name, content in zip(names, found, strict=True):
        if isinstance(content, Exception) and not isinstance(content, FileNotFoundError):
            with naming(folder / name):
                raise content
    return [None if isinstance(content, Exception) else content for content in found]


def read_waveforms(folder: UPath, records: Sequence[str], rate: int) -> list[Waveform]:
    """Reads ECGs, given their paths without an extension, and averages faster signals down to `rate`."""
    files = read_files(folder, [f"{record}.{extension}" for record in records for extension in ("hea", "dat")])
    waveforms = []
    for record, header, data in zip(records, files[::2], files[1::2], strict=True):
        try:
            waveforms.append(_decode(header, data, rate))
        except UserError as error:
            raise UserError(f"{folder / record}: {error}") from error
    return waveforms


def _decode(header: bytes | None, data: bytes | None, rate: int) -> Waveform:
    if header is None or data is None:
        raise UserError(f"its {'.hea' if header is None else '.dat'} file is missing. {_AGAIN}")
    own_rate, length, signals = _parse_header(header)
    if len(data) != 2 * length * len(signals):
        raise UserError(f"the .dat file has {len(data):,} bytes, not {2 * length * len(signals):,}. {_AGAIN}")
    digital = np.ascontiguousarray(np.frombuffer(data, "<i2").reshape(length, len(signals)).T)
    for signal, total in zip(signals, digital.sum(axis=1, dtype=np.int64).tolist(), strict=True):
        if (total - int(signal["checksum"])) % 65536:
            raise UserError(f"lead {signal['lead']} does not match its checksum. {_AGAIN}")

    values = digital.astype(np.float64)
    values[digital == _MISSING] = np.nan
    factor, rest = divmod(own_rate, rate)
    if rest:
        raise UserError(f"it has {own_rate} samples a second, which is no multiple of the `rate`, {rate}.")
    derived = None
    if factor > 1:
        values = block_means(values, factor)
        derived = f"downsampled from {own_rate} to {rate} Hz by means"
    values -= np.array([[int(signal["baseline"] or signal["zero"])] for signal in signals])
    values /= np.array([[float(signal["gain"])] for signal in signals])

    leads = {}
    for signal, row in zip(signals, values, strict=True):
        name = lead_name(signal["lead"])
        leads[name] = Channel(name, row, signal["unit"] or "mV", derived=derived)
    if len(signals) != len(LEADS) or leads.keys() != set(LEADS):
        raise UserError(f"it has the leads {', '.join(leads)}, not the standard twelve.")
    return Waveform([leads[name] for name in LEADS], Frequency.of_step(1_000_000 // rate))


def _parse_header(header: bytes) -> tuple[int, int, list[re.Match[str]]]:
    lines = [line.strip() for line in header.decode("utf-8-sig", errors="replace").splitlines()]
    first, *others = [line for line in lines if line and not line.startswith("#")] or [""]
    record = _RECORD.fullmatch(first)
    if not record or int(record[1]) != len(others):
        raise UserError(f"the .hea file is cut short, or is not a WFDB header. {_AGAIN}")
    signals = []
    for line in others:
        if not (signal := _SIGNAL.fullmatch(line)):
            raise UserError(f"{excerpt(line)} in the .hea file does not describe a signal in format 16. {_AGAIN}")
        signals.append(signal)
    return int(record[2]), int(record[3]), signals
