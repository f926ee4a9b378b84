"""What an answer is checked against. Each measurement is made when a claim first needs it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats, Series
from tsllm.schemas.record import Record

Steps = NDArray[np.bool_]
Direction = Literal["up", "down", "none"]

NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"


class Track:
    """One channel. `facts` are what the teacher was told of it, so repeating them is never wrong."""

    def __init__(self, series: Series, facts: Mapping[str, Any] | None = None) -> None:
        self.name, self.unit, self.values = series.name, series.unit, series.values
        self.facts = facts or {}
        self.present = ~np.isnan(self.values)
        self.seen = self.values[self.present]
        self.length = len(self.values)
        self.low, self.high = float(self.seen.min()), float(self.seen.max())
        self.range = self.high - self.low
        self.is_in_percent = self.unit in ("%", "percent")

    def within(self, steps: Steps | None) -> Floats:
        return self.seen if steps is None else self.values[steps[: self.length] & self.present]

    def edge(self, end: bool) -> Floats:
        """The values that set the level at the start or the end."""
        count = max(3, len(self.seen) // 10, min(round(self.period or 0), len(self.seen) // 4))
        return self.seen[-count:] if end else self.seen[:count]

    @cached_property
    def filled(self) -> Floats:
        steps = np.arange(self.length)
        return np.asarray(np.interp(steps, steps[self.present], self.seen))

    @cached_property
    def slope(self) -> float:
        return slope_of(self.filled)

    @cached_property
    def detrended(self) -> Floats:
        return np.asarray(self.filled - self.filled.mean() - self.slope * _centred(self.length))

    @cached_property
    def calm(self) -> Floats:
        """Detrended, and without the few outliers that would hide a cycle."""
        ordered, cut = np.sort(self.detrended), self.length // 50
        return np.asarray(np.clip(self.detrended, ordered[cut], ordered[-1 - cut]))

    @cached_property
    def autocorrelation(self) -> Floats:
        """With or without the outliers, whichever repeats better, since they may be the pattern."""
        both = autocorrelation_of(self.detrended), autocorrelation_of(self.calm)
        return max(both, key=lambda correlation: _best_lag(correlation)[1])

    @cached_property
    def _repetition(self) -> tuple[int, float]:
        return _best_lag(self.autocorrelation)

    @property
    def period(self) -> float | None:
        """Only one that nobody could miss."""
        lag, strength = self._repetition
        return self.facts.get("period") or (lag if strength >= 0.4 and 3 * lag <= self.length else None)

    @property
    def may_repeat(self) -> bool:
        return self.period is not None or self._repetition[1] >= 0.2 or self.length < 24

    def has_cycle(self, shortest: float, longest: float) -> bool:
        """The spectrum rules out multiples of a true period, and the autocorrelation its harmonics."""
        if self.period and shortest - 0.5 <= self.period <= longest + 0.5:
            return True
        lags = self.autocorrelation[max(round(shortest), 1) : round(longest) + 1]
        if self.period and self.period > longest and lags.max() < 0:
            return False
        for values in (self.detrended, self.calm, np.diff(self.detrended, prepend=self.detrended[0])):
            power = np.abs(np.fft.rfft(values, 8 * self.length)) ** 2
            first, last = int(8 * self.length / longest), int(8 * self.length / shortest) + 1
            peak = power[min(first, len(power) - 1) : last + 1].max()
            share = 8 * peak / power.sum()
            around = np.median(power[max(first - 48, first // 2) : last + 48])
            if (share >= 0.15 and lags.max() > 0) or (share >= 0.01 and peak >= 10 * around):
                return True
        return False

    @cached_property
    def swings(self) -> list[float]:
        """The ways to measure how far it goes from a trough to a crest."""
        told, period = [2.0 * self.facts["amplitude"]] if "amplitude" in self.facts else [], round(self.period or 0)
        if not period or 2 * period > self.length:
            return [self.range, float(np.ptp(self.detrended)), 2.83 * float(self.detrended.std()), *told]
        cycles = self.detrended[: self.length // period * period].reshape(-1, period)
        usual = [float(np.ptp(np.median(cycles, axis=0))), float(np.median(np.ptp(cycles, axis=1)))]
        return [*usual, *told, *[self.range] * (self.range < 2.5 * usual[1])]

    @cached_property
    def drift(self) -> float:
        """The change from start to end along a fitted line, in standard deviations. A straight line has 3.5."""
        values, period = self.filled, round(self.period or 1)
        level = np.convolve(values, np.ones(period) / period, "valid")
        return float(slope_of(level) * self.length / (values.std() or 1))

    def trends(self) -> set[Direction]:
        """All that a reasonable reader might call the overall trend."""
        rise = (self.edge(True).mean() - self.edge(False).mean()) / (self.seen.std() or 1)
        # Noise alone tilts a short series.
        noise = 3.5 / np.sqrt(self.length)
        possible: dict[Direction, bool] = {
            "up": self.drift > max(noise, 0.25) or (rise > 1 and self.drift > -1.5),
            "down": self.drift < -max(noise, 0.25) or (rise < -1 and self.drift < 1.5),
            "none": abs(self.drift) < max(1.5, 3 * noise) or self.range < 0.02 * abs(self.low),
        }
        return {name for name, holds in possible.items() if holds or self.facts.get("trend") == name}

    def crests(self, sign: int) -> Steps:
        """The steps that stand above (or, for -1, below) all others around them, or nearly so."""
        reach = max(round(self.period / 2) if self.period else self.length // 8, 1)
        signed = sign * self.filled
        around = np.lib.stride_tricks.sliding_window_view(np.pad(signed, reach, "edge"), 2 * reach + 1)
        return np.asarray(self.present & (signed >= around.max(axis=1) - 0.02 * self.range))

    @cached_property
    def oddness(self) -> Floats:
        """How far each value is from the median of its neighbours, in units of the usual distance."""
        around = np.lib.stride_tricks.sliding_window_view(np.pad(self.filled, 4, "reflect"), 9)
        distance = np.abs(self.filled - np.median(around, axis=1))
        return np.asarray(distance / (np.quantile(distance, 0.9) / 1.64 or self.range / 10 or 1))

    @property
    def has_outlier(self) -> bool:
        """Only one that nobody could miss."""
        at = self.oddness.argmax()
        is_far = abs(self.filled[at] - np.median(self.filled[max(at - 4, 0) : at + 5])) > 3 * self.seen.std()
        is_rare = np.sum(self.oddness >= 0.6 * self.oddness[at]) <= 3
        return bool(self.facts.get("spikes") or (self.oddness[at] >= 8 and is_far and is_rare))

    @cached_property
    def shifts(self) -> Floats:
        """How much the level after each step differs from the level before it."""
        width, totals = round(self.period or max(self.length // 10, 2)), np.concatenate([[0], np.cumsum(self.filled)])
        steps = np.arange(1, self.length)
        first, last = np.maximum(steps - width, 0), np.minimum(steps + width, self.length)
        change = (totals[last] - totals[steps]) / (last - steps) - (totals[steps] - totals[first]) / (steps - first)
        is_inside = (steps >= width) & (steps <= self.length - width) if self.period else True
        return np.concatenate([[0], change * is_inside])


def _best_lag(correlation: Floats) -> tuple[int, float]:
    """The lag at which a series is most like itself after having been unlike, and how much so."""
    half = correlation[: len(correlation) // 2 + 1]
    score = np.minimum(half, half - np.minimum.accumulate(half))
    return int(score.argmax()), float(score.max())


def _centred(length: int) -> Floats:
    return np.arange(length, dtype=np.float64) - (length - 1) / 2


def slope_of(values: Floats) -> float:
    steps = _centred(len(values))
    return float(steps @ (values - values.mean()) / (steps @ steps)) if len(values) > 1 else 0.0


def autocorrelation_of(values: Floats) -> Floats:
    products = np.fft.irfft(np.abs(np.fft.rfft(values - values.mean(), 2 * len(values))) ** 2)[: len(values)]
    return np.asarray(products / (products[0] or 1))


def correlation_of(first: Floats, second: Floats) -> float:
    """Over the steps at which both have a value. 0 where there are too few, or one is constant."""
    length = min(len(first), len(second))
    pairs = np.array([first[:length], second[:length]])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    return float(np.corrcoef(pairs)[0, 1]) if pairs.shape[1] > 2 and np.ptp(pairs, axis=1).all() else 0.0


@dataclass
class Evidence:
    record: Record
    tracks: Sequence[Track] = ()  # empty where the answer is not about the values' shape, as in an ECG's report
    offset: int = 0  # the record's step at which the tracks begin
    given: str = ""  # the metadata and the question; a number that they state may be repeated
    labelled: bool = False  # the teacher was told the record's labels
    heart_rates: Sequence[float] = ()  # from beat to beat

    @property
    def length(self) -> int:
        return max((track.length for track in self.tracks), default=0)

    @cached_property
    def given_numbers(self) -> set[float]:
        return {float(number.replace(",", "")) for number in re.findall(NUMBER, self.given)}

    @cached_property
    def years(self) -> range:
        ends = [self.record.time_at(self.offset + step) for step in (0, self.length - 1)] if self.length else [None]
        return range(int(str(ends[0])[:4]), int(str(ends[1])[:4]) + 1) if all(ends) else range(0)

    @cached_property
    def dates(self) -> NDArray[np.int64]:
        """Rows of years, months, days, hours and weekdays, in local time. Only for a series that has `years`."""
        times = [datetime.fromisoformat(str(self.record.time_at(self.offset + step))) for step in range(self.length)]
        return np.array([[time.year, time.month, time.day, time.hour, time.weekday()] for time in times]).T
