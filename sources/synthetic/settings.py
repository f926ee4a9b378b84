"""Gives generated series a domain, metrics, a frequency and a start, and puts them on their metrics' scales.

A setting is drawn before its series and from the length alone, so a name, a unit or a date says nothing of a shape.
"""

import math
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency
from tsllm.schemas.record import Channel
from tsllm.sources.synthetic.domains import DOMAINS, Domain, Kind, Metric
from tsllm.sources.synthetic.signals import Facts, Steps

YEAR = 365.25  # days
EPOCH = datetime(1900, 1, 1)  # a Monday, and the first day of a year
MEASURED: tuple[Kind, ...] = ("amount", "price", "share", "gauge")  # rounding to a count could hide a small effect
# The facts that are in a series' own units, at any depth.
SIZES = frozenset({"scale", "change", "amplitude", "std", "step_std", "size", "height", "noise_std"})

_LAST_DAY = (datetime(2025, 1, 1) - EPOCH).days
_LONGEST_YEARS = 70


class Setting(NamedTuple):
    """What a generated series is said to measure, how often, and from when."""

    domain: Domain
    metrics: tuple[Metric, Metric]  # of the first channel, and of a second one
    freq: Frequency
    start: datetime


class Scale(NamedTuple):
    """A linear map from generated values to the units of a metric."""

    factor: float
    offset: float


class Generated(NamedTuple):
    """One generated record, before it gets an id and a split."""

    setting: Setting
    channels: list[Channel]
    facts: Facts


@lru_cache(maxsize=64)
def days_of(freq: Frequency) -> float:
    """The average length of a step."""
    if freq.unit in MONTHS:
        return freq.multiple * MONTHS[freq.unit] * YEAR / 12
    return 7 / 5 if freq.unit == "B" else freq.multiple * MICROSECONDS[freq.unit] / MICROSECONDS["D"]


def period_of(freq: Frequency, domain: Domain) -> int:
    """The steps in the shortest calendar cycle. Yearly data has none, and gets one of a few years."""
    step = days_of(freq)
    if step < 1:
        cycle = 1.0
    elif step == 1 and domain.weekly:
        cycle = 7.0
    else:
        cycle = YEAR if step < YEAR else 7 * YEAR
    return round(cycle / step)


@lru_cache(maxsize=256)
def _choices(
    doublings: int, kinds: tuple[Kind, ...], cyclic: bool
) -> list[tuple[Domain, list[Frequency], list[Metric]]]:
    """The domains that can have a series of up to `2 ** doublings` steps, with the frequencies that allow it."""
    choices = []
    for domain in DOMAINS:
        freqs = [f for f in map(Frequency.parse, domain.freqs) if days_of(f) * 2**doublings <= _LONGEST_YEARS * YEAR]
        if cyclic:
            freqs = [f for f in freqs if 2 * period_of(f, domain) <= 2**doublings]
        if freqs:
            choices.append((domain, freqs, [metric for metric in domain.metrics if metric.kind in kinds]))
    return choices


def draw_settings(
    rng: np.random.Generator, lengths: Steps, kinds: tuple[Kind, ...], cyclic: float = 0
) -> list[Setting]:
    """Draws a domain, metrics, a frequency and a start for each series.

    The first metric is of one of `kinds`. The second is another metric of the domain, and is never a count.

    `cyclic` is the share of series whose frequency is chosen so that about two calendar cycles or more fit into them.
    """
    settings = []
    for length, draws in zip(lengths.tolist(), rng.random((len(lengths), 6)).tolist(), strict=True):
        choices = _choices((length - 1).bit_length(), kinds, draws[5] < cyclic)
        domain, freqs, metrics = choices[int(draws[0] * len(choices))]
        freq, first = freqs[int(draws[1] * len(freqs))], metrics[int(draws[2] * len(metrics))]
        others = [metric for metric in domain.metrics if metric is not first and metric.kind != "count"]
        second = others[int(draws[3] * len(others))]
        settings.append(Setting(domain, (first, second), freq, _start(freq, length, draws[4])))
    return settings


def _start(freq: Frequency, length: int, draw: float) -> datetime:
    """The series ends in the fifteen years before 2025, and starts where such a record would: on a round time."""
    step = days_of(freq)
    hours = int((_LAST_DAY - 3 - step * length - draw * 15 * YEAR) * 24)
    start = EPOCH + timedelta(hours=hours if step < 1 / 48 else hours - hours % 24)
    if freq.unit in MONTHS:
        return start.replace(month=start.month - (start.month - 1) % MONTHS[freq.unit], day=1)
    return start - timedelta(start.weekday()) if freq.unit in ("B", "W") else start


def level_of(metric: Metric, draw: float) -> float:
    """A usual level of the metric, for a `draw` from 0 to 1."""
    if metric.kind == "gauge":
        return metric.low + (metric.high - metric.low) * draw
    return float(metric.low * (metric.high / metric.low) ** draw)


def bounds_of(metric: Metric) -> tuple[float, float]:
    """Returns the least and the greatest value that the metric can take."""
    if metric.kind == "gauge" and metric.low <= 0:
        return -math.inf, math.inf
    return 0.0, 100.0 if metric.kind == "share" else math.inf


def placed(values: Floats, metric: Metric, draws: list[float], spread: float | None = None) -> tuple[Channel, Scale]:
    """Shifts and rescales a series to a usual mean and standard deviation of the metric, whatever its shape.

    `draws` are two numbers from 0 to 1. `spread` fixes the standard deviation.
    """
    seen, mean = values, float(values.sum()) / len(values)
    if math.isnan(mean):
        seen = values[~np.isnan(values)]
        mean = float(seen.mean())
    centred = seen - mean
    std = math.sqrt(centred @ centred / len(seen)) or 1.0
    level, (low, high) = level_of(metric, draws[0]), bounds_of(metric)
    room = min(level - low, high - level)
    factor = (spread or usual_spread(metric, level, draws[1])) / std
    if factor * std * math.sqrt(len(seen)) > room:  # no value can lie further from the mean than that
        factor = min(factor, 0.98 * room / (float(np.abs(centred).max()) or 1.0))
    scale = Scale(factor, level - factor * mean)
    # Four digits below the spread, as an instrument would give. It also hides how a CPU rounds a sine.
    decimals = 4 - math.floor(math.log10(factor * std))
    return Channel(metric.name, (values * factor + scale.offset).round(decimals), metric.unit), scale


def usual_spread(metric: Metric, level: float, draw: float) -> float:
    """Returns a standard deviation so small that a large outlier stays within the metric's bounds."""
    if metric.kind == "gauge":
        return float(metric.spread * 0.3 * 3**draw)
    return float(min(level, bounds_of(metric)[1] - level) * 0.025 * 5**draw)


def rescale(facts: Any, factor: float) -> None:
    """Multiplies the sizes among `facts`, in place."""
    for key, value in facts.items():
        if type(value) is dict:
            rescale(value, factor)
        elif type(value) is list:
            for entry in value:
                rescale(entry, factor)
        elif key in SIZES:
            facts[key] = float(f"{value * factor:.7g}")
