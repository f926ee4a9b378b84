"""What is true of one channel. Each measurement is made when a claim first needs it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.teachers.verifier.measures import autocorrelation_of, centred_steps, quantile, slope_of
from tsllm.schemas.example import Floats, Series

Steps = NDArray[np.bool_]
Direction = Literal["up", "down", "none"]


class Track:
    """One channel. `facts` are what the teacher was told of it, so repeating them is never wrong."""

    def __init__(self, series: Series, facts: Mapping[str, Any] | None = None) -> None:
        self.name, self.unit, self.values = series.name, series.unit, series.values
        self.facts = facts or {}
        self.present = ~np.isnan(self.values)
        self.seen = self.values[self.present]
        self.length = len(self.values)
        self.low, self.high = float(self.seen.min()), float(self.seen.max())
        self.range, self.mean, self.std = self.high - self.low, float(self.seen.mean()), float(self.seen.std())
        self.is_in_percent = self.unit in ("%", "percent")

    def within(self, steps: Steps | None) -> Floats:
        """Without the gaps. None stands for all steps."""
        return self.seen if steps is None else self.values[steps[: self.length] & self.present]

    def over(self, steps: Steps) -> Floats:
        """With the gaps filled."""
        return self.filled[steps[: self.length]]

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
        return np.asarray(self.filled - self.filled.mean() - self.slope * centred_steps(self.length))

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

    @cached_property
    def period(self) -> float | None:
        """Only one that nobody could miss."""
        if told := self.facts.get("period"):
            return float(told)
        lag, strength = self._repetition
        return lag if strength >= 0.4 and 3 * lag <= self.length else None

    @property
    def may_repeat(self) -> bool:
        return self.period is not None or self._repetition[1] >= 0.2 or self.length < 24

    def has_cycle(self, shortest: float, longest: float) -> bool:
        """The spectrum rules out multiples of a true period, and the autocorrelation its harmonics."""
        if self.period and shortest - 0.5 <= self.period <= longest + 0.5:
            return True
        if self.period and 0.5 < shortest / self.period < 1.5 and self._repetition[1] >= 0.4:
            # Too near the true one for a spectrum to tell them apart. Cycles of uneven length get some slack.
            return self._repetition[1] < 0.75 and 0.92 * shortest <= self.period <= 1.08 * longest
        lags = self.autocorrelation[max(round(shortest), 1) : round(longest) + 1]
        if not len(lags):
            return False
        if self.period and self.period > longest and lags.max() < 0:
            return False
        for values in (self.detrended, self.calm, np.diff(self.detrended, prepend=self.detrended[0])):
            power = np.abs(np.fft.rfft(values, 8 * self.length)) ** 2
            first, last = int(8 * self.length / longest), int(8 * self.length / shortest) + 1
            peak = power[min(first, len(power) - 1) : last + 1].max()
            share = 8 * peak / power.sum()
            around = quantile(power[max(first - 48, first // 2) : last + 48])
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
        return [*usual, *told, self.range] if self.range < 2.5 * usual[1] else [*usual, *told]

    @cached_property
    def drift(self) -> float:
        """The change from start to end along a fitted line, in standard deviations. A straight line has 3.5."""
        values, period = self.filled, round(self.period or 1)
        level = np.convolve(values, np.ones(period) / period, "valid")
        return float(slope_of(level) * self.length / (values.std() or 1))

    @cached_property
    def rise(self) -> float:
        """The same between the levels at its two ends."""
        return float((self.edge(True).mean() - self.edge(False).mean()) / (self.std or 1))

    @cached_property
    def trends(self) -> set[Direction]:
        """All that a reasonable reader might call the overall trend."""
        # Noise alone tilts a short series.
        noise = 3.5 / np.sqrt(self.length)
        possible: dict[Direction, bool] = {
            "up": self.drift > max(noise, 0.25) or (self.rise > 1 and self.drift > -1.5),
            "down": self.drift < -max(noise, 0.25) or (self.rise < -1 and self.drift < 1.5),
            "none": abs(self.drift) < max(1.5, 3 * noise) or self.range < 0.02 * abs(self.low),
        }
        return {name for name, holds in possible.items() if holds or self.facts.get("trend") == name}

    def crests(self, sign: int) -> Steps:
        """The steps that stand above (or, for -1, below) all others around them, or nearly so."""
        return self._crests[sign < 0]

    def has_crest(self, steps: Steps, sign: int) -> bool:
        return bool((steps & self.crests(sign)).any())

    @cached_property
    def _crests(self) -> tuple[Steps, Steps]:
        reach = max(round(self.period / 2) if self.period else self.length // 8, 1)
        around = np.lib.stride_tricks.sliding_window_view(np.pad(self.filled, reach, "edge"), 2 * reach + 1)
        slack = 0.02 * self.range
        return self.values >= around.max(axis=1) - slack, self.values <= around.min(axis=1) + slack

    @cached_property
    def local(self) -> Floats:
        """The median of each value and its neighbours."""
        last, around = self.length - 1, np.arange(self.length)[:, None] + np.arange(-4, 5)
        mirrored = last - np.abs(last - np.abs(around))
        return np.asarray(np.sort(self.filled.take(mirrored, mode="clip"))[:, 4])

    @cached_property
    def oddness(self) -> Floats:
        """How far each value is from the median of its neighbours, in units of the usual distance."""
        distance = np.abs(self.filled - self.local)
        return np.asarray(distance / (quantile(distance, 0.9) / 1.64 or self.range / 10 or 1))

    @cached_property
    def has_outlier(self) -> bool:
        """Only one that nobody could miss."""
        at = self.oddness.argmax()
        is_far = abs(self.filled[at] - self.local[at]) > 3 * self.std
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

    def told(self, events: str, key: str) -> list[Any]:
        """From the facts, such as the `at` of each of the `spikes`."""
        return [event[key] for event in self.facts.get(events, ())]

    @cached_property
    def split(self) -> int:
        """The step that best divides it into two levels."""
        counts = np.arange(1, self.length)
        explained = np.cumsum(self.filled - self.filled.mean())[:-1] ** 2 / (counts * counts[::-1])
        return int(explained.argmax()) + 1 if len(counts) else 0

    @cached_property
    def breaks(self) -> list[int]:
        """The steps at which its level shifts so abruptly that nobody could miss it."""
        if (told := self.told("level_shifts", "at")) or not 4 <= self.split <= self.length - 4:
            return told
        before, after = self.filled[: self.split], self.filled[self.split :]
        left = len(before) * before.var() + len(after) * after.var()
        is_abrupt = (after[:3].mean() - before[-3:].mean()) / (after.mean() - before.mean()) > 0.8
        return (
            [self.split] if is_abrupt and left < 0.8 * self.length * self.detrended.var() and not self.period else []
        )

    @cached_property
    def plateaus(self) -> list[float]:
        return [float(part.mean()) for part in np.split(self.filled, self.breaks or [self.split]) if len(part)]

    @cached_property
    def noise(self) -> float:
        """The standard deviation of what neither the neighbours nor the previous cycle explain."""
        lag = round(self.period or 1)
        rests = (np.diff(self.filled, 2) / 6**0.5, (self.calm[lag:] - self.calm[:-lag]) / 2**0.5)
        return min((1.25 * float(np.abs(rest).mean()) for rest in rests if len(rest)), default=0.0)

    @property
    def is_smooth(self) -> bool:
        return self.noise < 0.3 * self.std

    @cached_property
    def ordinary(self) -> Floats:
        """The values without the outliers."""
        return self.within(self.oddness < 0.6 * self.oddness.max()) if self.has_outlier else self.seen

    @cached_property
    def measures(self) -> Floats:
        """The sizes that an answer may quote without saying what they are."""
        seen, jumps = self.seen, np.diff(self.filled, append=self.filled[-1])
        parts = np.split(self.filled, self.breaks or [self.length // 2])
        spreads = [self.range, self.std, seen.std(ddof=1), self.noise, self.std / (self.mean or 1)]
        spreads += [self.facts.get("amplitude", 0), *(part.std() for part in parts if len(part))]
        changes = [self.slope, seen[-1] - seen[0], jumps.min(), jumps.max(), *np.diff(self.plateaus)]
        steps = [self.length, len(seen), self.length - len(seen), self.period or 0]
        steps += [int(np.nanargmin(self.values)), int(np.nanargmax(self.values))]
        steps += [*self.breaks, *(self.length - at for at in self.breaks)]
        return np.abs([*spreads, *changes, *self.told("spikes", "size"), *steps])

    @cached_property
    def landmarks(self) -> Floats:
        """The levels that an answer may quote without saying what or where they are."""
        seen, half, rise = self.seen, len(self.seen) // 2, self.slope * self.length / 2
        levels = [self.low, self.high, self.ordinary.min(), self.ordinary.max(), seen[0], seen[-1], *self.plateaus]
        levels += [part.mean() for part in (seen, seen[:half], seen[half:], self.edge(False), self.edge(True))]
        levels += [seen.mean() - rise, seen.mean() + rise, *(quantile(seen, share) for share in (0.25, 0.5, 0.75))]
        return np.array([*levels, *self.turns])

    @cached_property
    def turns(self) -> list[float]:
        """The usual crest and trough of its cycle."""
        return [quantile(self.values[self.crests(sign)]) for sign in (1, -1) if self.period]


def _best_lag(correlation: Floats) -> tuple[int, float]:
    """The lag at which a series is most like itself after having been unlike, and how much so."""
    half = correlation[: len(correlation) // 2 + 1]
    score = np.minimum(half, half - np.minimum.accumulate(half))
    return int(score.argmax()), float(score.max())
