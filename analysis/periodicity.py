"""Finds cycles, and tests each against the series' own background noise.

A cycle of period p puts its power at the frequencies k/p and nowhere else. The test compares the periodogram at those
frequencies with its neighbours, so noise of any colour, such as a random walk, does not pass for a cycle.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from tsllm.analysis.arrays import (
    autocorrelation,
    correlation,
    detrend,
    fft_size,
    mean,
    moving_average,
    rms,
    running_totals,
)
from tsllm.analysis.values import Signal, memoised
from tsllm.schemas.example import Floats

CLEAR_P, WEAK_P = 1e-3, 0.01
_LEAST_STRENGTH = 0.1  # a weaker cycle may be significant, but nobody sees it
_MOST_HARMONICS = 48
_NEIGHBOURS = 10  # frequencies on either side, from which the background is estimated
_CALENDAR = ("hour", "day", "week", "year")


class Cycle(NamedTuple):
    """A repeating pattern in a series, with its period and its significance."""

    period: float  # in steps
    p: float  # the chance that noise looks as periodic, allowing for the search
    strength: float  # its share of the variance at time scales up to its period
    wave: Floats  # its contribution to each step of the signal's `z`. Zero for a cycle that keeps no fixed phase
    calendar: str | None = None  # "day", "week" and so on, if that is its period
    steady: bool = True  # false if its length varies, as a heartbeat's does

    @property
    def clear(self) -> bool:
        return self.p <= CLEAR_P and self.strength >= _LEAST_STRENGTH


class Harmonics(NamedTuple):
    """A series' power at the frequencies 1/period, 2/period and so on, beside that of its background noise."""

    period: float
    ratios: Floats  # power over background
    samples: Floats  # how many frequencies each background rests on
    amplitudes: NDArray[np.complex128]
    origin: int  # the index at which the phase is zero

    def p(self, without_multiples_of: int = 0) -> float:
        """The smallest p-value of the first harmonic, the first four and all of them, corrected for that choice."""
        ratios, samples = self.ratios, self.samples
        if without_multiples_of:
            own = np.arange(1, len(ratios) + 1) % without_multiples_of > 0
            ratios, samples = ratios[own], samples[own]
        counts = {1, min(4, len(ratios)), len(ratios)}
        ratio_sums, sample_sums = ratios.cumsum().tolist(), samples.cumsum().tolist()
        # A mean of ratios has heavier tails than one pooled ratio, so the backgrounds count for less than their sum.
        chances = [
            fdtrc(2.0 * count, 2 * sample_sums[count - 1] / math.sqrt(count), ratio_sums[count - 1] / count)
            for count in counts
        ]
        return min(float(min(chances)) * len(counts), 1.0)

    def wave(self, n: int) -> Floats:
        """Harmonics that barely rise above the background are shrunk, so that the wave takes up little noise."""
        kept = self.amplitudes * np.maximum(1 - (1.5 / np.maximum(self.ratios, 1e-9)) ** 2, 0)
        whole = self.period == int(self.period)
        size = int(self.period) if whole else 16 * len(kept) + 16
        spectrum = np.zeros(size // 2 + 1, dtype=np.complex128)
        spectrum[1 : len(kept) + 1] = kept * size
        profile, since = np.fft.irfft(spectrum, size), np.arange(-self.origin, n - self.origin)
        if whole:
            return profile[since % size]
        return np.asarray(
            np.interp(since / self.period % 1 * size, np.arange(size + 1), np.append(profile, profile[0]))
        )


def harmonics(centred: Floats, period: float) -> Harmonics:
    """Measures a period's harmonics in the last whole cycles, where each falls exactly on a Fourier frequency."""
    n = len(centred)
    repeats = int(n / period + 1e-9)
    length = round(repeats * period)
    # Prewhitening with an AR(1) filter flattens the spectrum, so that strong low frequencies do not leak.
    memory = max(autocorrelation(centred, 1), 0.0)
    white = np.empty(n)
    white[1:] = centred[1:] - memory * centred[:-1]
    white[0] = white[round(period)]
    spectrum = np.fft.rfft(white[n - length :])
    power = spectrum.real**2 + spectrum.imag**2
    bins, starts, stops, counts = _layout(repeats, len(power))
    others = power.copy()
    others[::repeats] = 0
    totals = running_totals(others)
    near, wide = (totals[stops] - totals[starts]) / counts
    if 2 * bins[-1] == length:
        power[-1] /= 2  # the highest frequency has one degree of freedom, not two
    background = np.maximum(near, wide) + 1e-9 * length
    amplitudes = spectrum[bins] / (1 - memory * np.exp(-2j * np.pi / length * bins)) / length
    return Harmonics(period, power[bins] / background, counts[1], amplitudes, n - length)


@lru_cache(maxsize=4096)
def _layout(repeats: int, size: int) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], Floats]:
    """The harmonics' bins, and for a narrow and a wide window around each: start, stop and number of other bins."""
    bins = np.arange(repeats, size, repeats)[:_MOST_HARMONICS]
    wide = np.maximum(bins // 8, _NEIGHBOURS)
    reach = np.array([np.minimum(bins - 1, wide), wide])  # the narrow one is symmetric, for spectra that fall steeply
    starts, stops = np.maximum(bins - reach, 1), np.minimum(bins + reach + 1, size)
    counts = stops - starts - ((stops - 1) // repeats - (starts - 1) // repeats)
    return bins, starts, stops, np.maximum(counts, 1).astype(np.float64)


def calendar_periods(x: Signal) -> dict[float, str]:
    """The length in steps of an hour, day, week and year, where the series covers two and can resolve one."""
    lengths = ((x.clock.steps_in(unit), unit) for unit in _CALENDAR) if x.consecutive else ()
    return {round(steps, 6): unit for steps, unit in lengths if steps and 3 <= steps <= x.n / 2}


@memoised
def detrended(x: Signal) -> Floats:
    """Without its line, and with lone far values pulled in, since one of those would hide any cycle."""
    rest = detrend(x.z)[1]
    tail = max(x.n // 100, 1)
    ordered = np.sort(rest)  # NumPy sorts faster than it partitions at two places
    low, high = ordered.item(tail), ordered.item(x.n - 1 - tail)
    margin = 0.2 * (high - low)
    if ordered.item(-1) - ordered.item(0) <= 1.4 * (high - low):
        return rest
    return detrend(np.minimum(np.maximum(rest, low - margin), high + margin))[1]


@memoised
def find_cycles(x: Signal) -> list[Cycle]:
    """Every cycle with a p-value up to `WEAK_P`: the clear ones first, and those by their size."""
    if not x.has_shape(12) or rms(rest := detrended(x)) < 1e-6:
        return []
    calendar, spectrum = calendar_periods(x), _Spectrum(rest)
    echo = spectrum.echo
    found: list[Cycle] = []
    searched = spectrum.candidates()
    # A strong cycle raises the background of its neighbours, so the filter holds only where there is none.
    promising = [period for period in calendar if searched or spectrum.has_harmonics(period)]
    rest = _extract(rest, [[period] for period in promising], searched, calendar, found)
    if any(cycle.clear for cycle in found) and rms(rest) > 0.15 * rms(detrended(x)):
        _extract(rest, [], _Spectrum(rest).candidates(), calendar, found)
    found = _merged(found)
    if echo and not any(cycle.clear for cycle in found) and (rough := _rough_cycle(x.n, *echo, calendar)):
        found = [rough, *(cycle for cycle in found if abs(cycle.period - rough.period) > 0.15 * rough.period)]
    return sorted(found, key=lambda cycle: (not cycle.clear, -rms(cycle.wave)))


class _Spectrum:
    """A finely sampled periodogram and the autocorrelation, which suggest the periods to test."""

    def __init__(self, centred: Floats) -> None:
        self.n = n = len(centred)
        self.size = fft_size(4 * n)
        transform = np.fft.rfft(centred, self.size)
        power = transform.real**2 + transform.imag**2
        lags = np.fft.irfft(power[::2], self.size // 2)[: n // 2 + 1]
        self.acf = lags / (lags[0] or 1)
        memory = max(float(self.acf[1]), 0.0)
        self.raw, self.white = power, power * (1 + memory * memory - 2 * memory * _cosines(self.size))
        self.echo = self._echo()

    def _echo(self) -> tuple[int, float] | None:
        """The first lag at which the series is about as like itself as it ever gets again, and how like."""
        acf = self.acf[: self.n // 3 + 2]
        rise = acf - np.minimum.accumulate(acf)
        best = float(rise.max())
        if best < 0.2:
            return None
        first = int((rise >= 0.75 * best).argmax())
        lag = first + int(acf[first : int(1.35 * first) + 2].argmax())
        if not 2 <= lag < len(acf) - 1 or acf[lag] < max(acf[lag + 1], 0.15):
            return None
        return lag, min(float(acf[lag]) * self.n / (self.n - lag), float(rise[lag]), 1.0)

    def candidates(self) -> list[float]:
        lowest = int(2.85 * self.size / self.n)  # about three cycles
        tops = {lowest + int(power[lowest:].argmax()) for power in (self.raw, self.white)}
        periods = [self._period_at(top) for top in sorted(tops) if top > lowest and self._stands_out(top)]
        if self.echo and self.echo[1] > 3.2 / math.sqrt(self.n) and self.echo[0] not in periods:
            centre = self.size / self.echo[0]
            periods.append(self._refined(centre, max(centre / self.echo[0] * 0.6, 1.5)))
        return periods

    def _stands_out(self, top: int) -> bool:
        """A quick filter, more lenient than the test."""
        width = self.size // self.n + 1
        below, above = self.white[max(top - 10 * width, 1) : top - width], self.white[top + width : top + 10 * width]
        return bool(self.white[top] * (len(below) + len(above)) > 7.5 * (below.sum() + above.sum()))

    def has_harmonics(self, period: float) -> bool:
        """The same kind of filter, for a period from the calendar."""
        at = np.rint(np.arange(1, min(int(period / 2), _MOST_HARMONICS) + 1) * (self.size / period)).astype(np.int64)
        reach, last = _NEIGHBOURS * self.size // self.n, len(self.white) - 1
        at, totals = np.minimum(at, last), self.white.cumsum()
        starts, stops = np.maximum(at - reach, 0), np.minimum(at + reach, last)
        ratios = self.white[at] * (stops - starts) / (totals[stops] - totals[starts] + 1e-12)
        return any(mean(ratios[:count]) > 1 + 1.5 / math.sqrt(count) for count in (1, 4, len(ratios)))

    def _period_at(self, top: int) -> float:
        before, at, after = self.raw[min(top, len(self.raw) - 2) - 1 :][:3].tolist()
        offset = (after - before) / (2 * (2 * at - before - after)) if at > max(before, after) else 0.0
        period = self.size / (top + offset)
        return float(round(period)) if _drift(period, round(period), self.n) < 0.03 else self._refined(top, 2)

    def _refined(self, centre: float, reach: float) -> float:
        """The nearby frequency whose harmonics hold the most power, as a period. Whole steps win a close call."""
        grid = centre + reach * _GRID
        multiples = np.arange(1, max(min(int(self.size / 2 / centre), 6), 1) + 1)
        positions = np.minimum(np.outer(multiples, grid), len(self.raw) - 1)
        # A parabola through three samples of the periodogram, since straight lines would always peak on a sample.
        nearest = np.minimum(np.rint(positions).astype(np.int64), len(self.raw) - 2)
        before, at, after, away = self.raw[nearest - 1], self.raw[nearest], self.raw[nearest + 1], positions - nearest
        totals = (at + away * (after - before) / 2 + away * away * (after + before - 2 * at) / 2).sum(axis=0)
        period = min(max(self.size / float(grid[totals.argmax()]), 2.0), self.n / 3)
        return float(round(period)) if _drift(period, round(period), self.n) < 0.1 else period


_GRID = np.linspace(-1, 1, 81)


@lru_cache(maxsize=64)
def _cosines(size: int) -> Floats:
    return np.asarray(np.cos(np.arange(size // 2 + 1) * (2 * np.pi / size)))


def _drift(period: float, other: float, n: int) -> float:
    """By how many cycles two periods run apart over the series."""
    return n * abs(1 / period - 1 / other)


def _extract(
    rest: Floats, groups: list[list[float]], searched: list[float], calendar: dict[float, str], found: list[Cycle]
) -> Floats:
    """Tests periods from short to long, each on what the earlier ones leave. Adds to `found`, and returns the rest.

    A group holds periods too close to tell apart, of which the best is taken.
    """
    n, first_round = len(rest), not found
    for period in searched:
        if any(_is_harmonic(period, old.period, n) for old in found):
            continue  # what a cycle of varying size leaves behind
        rivals = next((group for group in groups if _drift(period, group[0], n) < 0.75), None)
        if rivals is None:
            groups.append([period])
        elif all(_drift(period, rival, n) > (0.15 if rival in calendar else 0.05) for rival in rivals):
            rivals.append(period)
    for group in sorted(groups):
        tests = [harmonics(rest, period) for period in group]
        # The calendar's own period gives way only to one that fits far better.
        test = max(tests, key=lambda one: float(one.ratios[:6].sum()) * (3 if one.period in calendar else 1))
        p = test.p() * (1 if test.period in calendar else n / 2)
        if p > WEAK_P:
            continue
        test = _calendar_multiple(rest, _shortest(rest, test), calendar)
        wave = test.wave(n)
        if first_round or rms(wave) >= 0.15 * max(rms(old.wave) for old in found):
            rest = rest - wave
            strength = _strength(wave, rest, test.period)
            if n < 3 * test.period and strength < 0.6:  # two repeats could be two unrelated events
                p = max(p, 2 * CLEAR_P)
            found.append(Cycle(test.period, p, strength, wave, calendar.get(test.period)))
    return rest


def _is_harmonic(period: float, of: float, n: int) -> bool:
    return _drift(period, of / max(round(of / period), 1), n) < 2.5 and period < 1.5 * of


def _shortest(rest: Floats, test: Harmonics) -> Harmonics:
    """Any multiple of a period passes the test. It counts only if its own harmonics do: else 24 is really 12."""
    if test.ratios[0] > 8 and abs(test.amplitudes[0]) > 0.15 * np.abs(test.amplitudes).max():
        return test
    power = np.abs(test.amplitudes) ** 2
    for divisor in (2, 3, 5, 7):
        if divisor > len(power) or test.period < 2 * divisor:
            break
        shared = float(power[divisor - 1 :: divisor].sum() / power.sum())
        if shared > 0.98 or (shared > 0.6 and test.p(divisor) > WEAK_P):
            return _shortest(rest, harmonics(rest, round(test.period / divisor, 6)))
    return test


def _calendar_multiple(rest: Floats, test: Harmonics, calendar: dict[float, str]) -> Harmonics:
    """Two or three days are too few for the test to tell 24 from 12. Then the lag that correlates more decides."""
    for period in calendar if test.period not in calendar else ():
        times = round(period / test.period)
        if 2 <= times <= 4 and _drift(period / times, test.period, len(rest)) < 0.5:
            own, longer = (correlation(rest[lag:], rest[:-lag]) for lag in (round(test.period), round(period)))
            if longer > own + max(0.05, 1.5 * (1 - own * own) / math.sqrt(len(rest))):
                return harmonics(rest, period)
    return test


def _strength(wave: Floats, rest: Floats, period: float) -> float:
    width = min(max(round(period), 8), len(rest) // 2)
    slow = moving_average(rest, width)
    fast = rest[width // 2 : width // 2 + len(slow)] - slow
    return rms(wave) ** 2 / (rms(wave) ** 2 + rms(fast) ** 2 + 1e-18)


def _merged(found: list[Cycle]) -> list[Cycle]:
    """A period that divides another is part of that one's shape, unless it is on the calendar or much shorter."""
    kept: list[Cycle] = []
    for cycle in sorted(found, key=lambda one: -one.period):
        for index, longer in enumerate(kept):
            times, n = round(longer.period / cycle.period), len(cycle.wave)
            if _drift(cycle.period, longer.period / times, n) > 0.5 or longer.p > CLEAR_P:
                continue
            if times == 1 or (not cycle.calendar and (times <= 4 or rms(cycle.wave) < 0.6 * rms(longer.wave))):
                strength = max(cycle.strength, longer.strength)
                kept[index] = longer._replace(
                    p=min(cycle.p, longer.p), strength=strength, wave=longer.wave + cycle.wave
                )
                break
        else:
            kept.append(cycle)
    return kept


def _rough_cycle(n: int, lag: int, likeness: float, calendar: dict[float, str]) -> Cycle | None:
    """A cycle that drifts in phase makes a broad peak, which fails the test, but the series still echoes itself."""
    if likeness < max(0.3, 3.5 / math.sqrt(n)):
        return None
    period = next((steps for steps in calendar if abs(steps - lag) <= 0.05 * steps), float(lag))
    clear = likeness >= (0.55 if n >= 8 * lag else 0.75) and n >= max(4 * lag, 32)
    return Cycle(period, CLEAR_P if clear else WEAK_P, likeness, np.zeros(n), calendar.get(period), steady=False)


@memoised
def adjusted(x: Signal) -> Floats:
    """The signal's `z` without its cycles."""
    rest = x.z
    for cycle in find_cycles(x):
        if cycle.p <= CLEAR_P:
            rest = rest - cycle.wave
    return rest
