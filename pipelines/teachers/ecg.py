"""What can be said of an ECG without a cardiologist: that it is one, and how fast the heart beats."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsllm.schemas.frequency import MICROSECONDS, ecg_rate
from tsllm.schemas.record import Record

_STAGES = {"Stadium I": "acute", "Stadium III": "old"}  # PTB-XL's ages of an infarct
_SENTENCES = re.compile(r"[.;](?:\s|$)|\n")
_MOMENTARY = re.compile(
    r"premature|ectop|extrasystol|[bt]r?igemin|paroxysm|ventricular tachycardia|\b(?:pvc|pac|s?vt)s?\b", re.IGNORECASE
)
_NAMES_A_RATE = re.compile(r"(?:brady|tachy)cardi", re.IGNORECASE)
_LEAD = re.compile(r"\b(?:(?:ML)?I{1,3}|aV[RLF]|V[1-6])$|\bE[CK]G", re.IGNORECASE)
_LEAST_BEATS = 4
_CONTRAST = 2  # between a beat and the quiet around it
_REFRACTORY, _QRS = 0.25, 0.1  # seconds


def is_ecg(record: Record) -> bool:
    """Returns whether the record has the leads of a standard ECG, or other leads with an ECG's unit and rate."""
    if {"i", "ii", "v1"} <= {channel.name.lower() for channel in record.channels}:
        return True
    freq = record.freq.code(record.start) if record.freq else None
    return any(ecg_rate(channel.unit, freq) and _LEAD.search(channel.name) for channel in record.channels)


class Findings(NamedTuple):
    """What a record states, in words, and which of that it gives as uncertain."""

    statements: list[str]
    uncertain: list[str]


def findings_of(record: Record) -> Findings:
    """PTB-XL's exact statements where the record has them, since its labels may be broad classes.

    Its free-text reports are mostly German or Swedish and often contradict the statements, so a report counts
    only where there is nothing else.
    """
    coded = record.facts.get("statements", ())
    statements = [one["description"] for one in coded] or list(record.labels)
    if not statements and record.report:
        statements = [part.strip().replace('"', "'") for part in _SENTENCES.split(record.report) if part.strip()]
    if axis := record.facts.get("heart_axis"):
        statements.append(axis)
    stages = set(record.facts.get("infarction_stages", ()))
    if len(stages) == 1 and (age := _STAGES.get(stages.pop())):
        statements = [f"{age} {one}" if one.endswith("myocardial infarction") else one for one in statements]
    doubted = [number for number, one in enumerate(coded) if (one["likelihood"] or 100) <= 50]
    return Findings(statements, [statements[number] for number in doubted])


def is_momentary(statement: str) -> bool:
    """Whether it names something that happens at one moment of a recording, such as a premature beat."""
    return bool(_MOMENTARY.search(statement))


def rate_in_words(rate: int | None, statements: Sequence[str]) -> list[str]:
    """A finding for the measured rate, unless a statement judges it. Textbooks differ on rates from 50 to 59."""
    if rate is None or 50 <= rate < 60 or any(map(_NAMES_A_RATE.search, statements)):
        return []
    return ["slow heart rate" if rate < 50 else "fast heart rate" if rate > 100 else "normal heart rate"]


def heart_rates(record: Record, start: int = 0, stop: int | None = None) -> Sequence[float]:
    """Returns the rate from each beat to the next, per minute. It is empty unless every beat stands out clearly."""
    from scipy.signal import find_peaks

    freq = record.freq
    if freq is None or freq.unit not in ("ms", "us") or len({len(c.values) for c in record.channels}) > 1:
        return ()
    step = freq.multiple * MICROSECONDS[freq.unit] / 1e6
    leads, lag = np.nan_to_num([channel.values[start:stop] for channel in record.channels]), max(round(0.02 / step), 1)
    if step > 0.02 or leads.shape[1] * step < 2:
        return ()
    # A QRS complex is steep in all leads at once. Each lead has an equal vote, so that a noisy one cannot rule.
    slopes = np.abs(leads[:, lag:] - leads[:, :-lag])
    slopes /= np.maximum(np.quantile(slopes, 0.98, axis=1, keepdims=True), 1e-9)
    width = round(_QRS / step)
    steepness = np.convolve(np.median(slopes, axis=0), np.ones(width) / width, "same")
    peaks, _ = find_peaks(steepness, distance=round(_REFRACTORY / step))
    if len(peaks) < _LEAST_BEATS:
        return ()
    heights = steepness[peaks] / np.sort(steepness[peaks])[-_LEAST_BEATS + 1]
    inner = (peaks > width) & (peaks < len(steepness) - width)
    beats = peaks[heights >= 0.6]
    if len(beats) < _LEAST_BEATS or np.any(inner & (heights > 0.45) & (heights < 0.6)):
        return ()
    if np.median(steepness[beats]) < _CONTRAST * np.quantile(steepness, 0.25):
        return ()
    return tuple((60 / (np.diff(beats) * step)).tolist())


def mean_rate(rates: Sequence[float]) -> float:
    """Returns the overall heart rate, which is the harmonic mean of the rates between beats."""
    return len(rates) / sum(1 / rate for rate in rates)
