"""The shape of a series' one cycle, and the kind of its one anomaly."""

from typing import Literal, NamedTuple

import numpy as np

from tsllm.analysis.arrays import (
    correlation,
    detrend,
    extent,
    mean,
    moving_average,
    part_means,
    peak,
    ranked,
    rms,
    runs,
)
from tsllm.analysis.errors import Undefined
from tsllm.analysis.functions.cycles import cycle, find_cycles, profile
from tsllm.analysis.functions.noise import band, echo
from tsllm.analysis.functions.shifts import shift
from tsllm.analysis.functions.spikes import despiked, find_spikes, noise, spike
from tsllm.analysis.periodicity import adjusted, calendar_periods, detrended, harmonics
from tsllm.analysis.registry import function
from tsllm.analysis.values import Duration, Signal, Step, Verdict, memoised
from tsllm.schemas.example import Floats

AnomalyKind = Literal["spike", "dip", "burst", "frozen"]


class _Anomaly(NamedTuple):
    kind: str
    first: int
    last: int


@memoised
def _match(x: Signal, steps: float) -> float:
    """The correlation of the detrended series with itself, so many steps later."""
    rest, lag = detrended(x), max(round(steps), 1)
    return correlation(rest[lag:], rest[:-lag])


@function("shapes")
def plain_cycle(x: Signal) -> bool:
    """Whether the largest cycle is significant, fits four times, and is large enough to see beside the rest."""
    if not (found := find_cycles(x)) or not found[0].clear or found[0].strength < 0.3:
        return False
    main = found[0]
    if not 4 <= main.period <= x.n / 4 or rms(main.wave if main.steady else detrended(x)) < 0.3:
        return False
    own = _match(x, main.period)
    return own >= max(0.45, 0.3 + min(_match(x, main.period * share) for share in (1 / 2, 1 / 4)))


@function("shapes")
@memoised
def main_period(x: Signal) -> Duration:
    """The period of a series that has one plain cycle. It has no value where a second period could be defended."""
    if not plain_cycle(x):
        raise Undefined("the series has no plain cycle")
    main, *others = find_cycles(x)
    if not (main.steady or main.calendar or main.period >= 10):
        raise Undefined("the cycle is too short and too uneven to have one length")
    if any(other.clear and rms(other.wave) > 0.35 * rms(main.wave) for other in others):
        raise Undefined("the series has several cycles")
    # Beyond chance, a multiple of the period must not match better: twice 12 hours may be the real cycle.
    own, slack = _match(x, main.period), band(x.n, 2.5, 0.03)
    for steps in (times * main.period for times in (2, 3) if 2 * times * main.period <= x.n):
        if _match(x, steps) > own + min(slack * (1 - own * own) + 0.01, 0.1):
            raise Undefined("the series matches itself better after several cycles")
    for steps in (main.period / times for times in (2, 3, 4) if main.period >= 2.5 * times):
        if _match(x, steps) > max(0.55 * own, _match(x, steps / 2) + 0.08):
            raise Undefined("the series nearly repeats within each cycle")
    return Duration(main.period, x.clock)


@function("shapes")
def aperiodic(x: Signal) -> bool:
    """Whether nothing at all suggests a cycle: no frequency, no echo, and no day, week or year of the calendar."""
    if rms(detrended(x)) < 0.02 or peak(detrend(x.z)[1]) > 4.5 * rms(detrended(x)):
        return False  # a far value would drown a cycle in the sums
    if echo(x) > min(band(x.n, 3.6, 0.15), 0.32) or cycle(x) is not False:
        return False
    if max(_match(x, 8), _match(x, 16)) > band(x.n, 3, 0.15):  # slow swings may be a cycle that is too long to show
        return False
    return all(harmonics(detrended(x), steps).p() > 0.15 for steps in calendar_periods(x))


@memoised
def _cycles(x: Signal) -> Floats:
    """The whole cycles, one in each row, without the drift from one to the next."""
    steps = main_period(x)
    size = round(steps)
    if x.n * abs(1 / size - 1 / steps) > 0.15:
        raise Undefined("the period is no whole number of steps")
    level = x.z - mean(x.z[size:] - x.z[:-size]) / size * np.arange(x.n)
    return level[: x.n // size * size].reshape(-1, size)


@function("shapes")
def regular(x: Signal) -> bool:
    """Whether every cycle is close to the average one, so that the cycle has one amplitude and one shape."""
    cycles = _cycles(x)
    average = cycles.mean(axis=0)
    return rms((cycles - average).ravel()) <= min(0.5, 0.15 * len(cycles) ** 0.5) * rms(average - mean(average))


@function("shapes")
def average_swing(x: Signal) -> float:
    """The distance from trough to crest of the average cycle."""
    return extent(_cycles(x).mean(axis=0)) * x.std


@memoised
def _waveform(x: Signal) -> str | None:
    if main_period(x) < 7.9 or not regular(x):
        return None
    average = profile(x, round(main_period(x)))
    size = len(average)
    if 2 * abs(np.fft.rfft(average)[1]) ** 2 / size >= 0.99 * float(average @ average):
        return "sine"
    from_jump, steps = np.roll(average, -int(np.abs(average - np.roll(average, 1)).argmax())), np.arange(float(size))
    if correlation(from_jump, steps) ** 2 >= 0.95:
        return "sawtooth"
    halves = {size // 2, (size + 1) // 2}
    return (
        "square"
        if max(correlation(from_jump, (steps < half).astype(np.float64)) ** 2 for half in halves) >= 0.95
        else None
    )


@function("shapes")
def waveform(x: Signal, shape: Literal["sine", "square", "sawtooth"]) -> Verdict:
    """Whether the average cycle has this shape."""
    return found == shape if (found := _waveform(x)) else None


@function("shapes")
def swing(x: Signal, which: Literal["first", "last"]) -> float:
    """The distance from trough to crest in the first or the last whole cycle."""
    return extent(_cycles(x)[0 if which == "first" else -1]) * x.std


@memoised
def _swing_trend(x: Signal) -> str | None:
    spreads = _cycles(x).std(axis=1)
    if extent(_cycles(x).mean(axis=1)) > 0.6 * mean(spreads):  # a moving level would pass for a swing
        return None
    first, last = swing(x, "first"), swing(x, "last")
    steadily = correlation(spreads, np.arange(float(len(spreads))))
    if abs(steadily) >= 0.85 and max(first, last) >= 1.7 * min(first, last) and (last - first) * steadily > 0:
        return "up" if steadily > 0 else "down"
    return "flat" if spreads.max() <= 1.35 * spreads.min() and max(first, last) <= 1.22 * min(first, last) else None


@function("shapes")
def swings(x: Signal, direction: Literal["up", "down", "flat"]) -> Verdict:
    """Whether the cycles grow steadily, shrink steadily or keep their size."""
    return found == direction if (found := _swing_trend(x)) else None


@function("shapes")
def first_gap(x: Signal) -> Step:
    """The first step whose value is missing."""
    if not x.missing:
        raise Undefined("no value is missing")
    return x.step(int(np.isnan(x.values).argmax()))


@function("shapes")
def unbroken(x: Signal) -> bool:
    """Whether the level follows one line, with no shift and no move between stretches that could be taken for one."""
    if shift(x) is not False:
        return False
    rest, width = detrend(despiked(x))[1], max(x.n // 12, 4)
    levels = moving_average(rest, width)
    by_chance = 4.3 * rms(np.diff(rest)) / width**0.5
    return peak(levels[width:] - levels[:-width]) <= max(by_chance, 0.25)


@memoised
def _prominences(x: Signal) -> Floats:
    """How far each value lies beyond the nearer of its two neighbours, in the series as it is drawn."""
    rises, falls = np.diff(x.z)[:-1], -np.diff(x.z)[1:]
    return np.pad(np.minimum(np.abs(rises), np.abs(falls)) * (rises * falls > 0), 1)


@function("shapes")
@memoised
def plain_spikes(x: Signal) -> int:
    """The number of spikes, where all of them are clear and no other value sticks out nearly as far."""
    spikes = find_spikes(x)
    if not spikes or not all(one.clear for one in spikes) or noise(x) < 1e-3 * x.std:
        raise Undefined("the series has no clear spikes over a noisy background")
    sizes, steps = _prominences(x), [one.index for one in spikes]
    others = np.delete(sizes, [step + offset for step in steps for offset in (-1, 0, 1)])
    jump = peak(np.delete(np.diff(x.z), [step + offset for step in steps for offset in (-1, 0)]))
    smallest = min(abs(one.size) for one in spikes) / x.std
    if sizes[steps].min() < max(1.45 * others.max(), 0.8 * jump, 0.6 * smallest):
        raise Undefined("another value sticks out nearly as far as a spike")
    return len(spikes)


@memoised
def _anomaly(x: Signal) -> _Anomaly | None:
    """One event that accounts for every unusual step. Its kind is "none" if the series is plainly regular."""
    sizes = np.abs(np.diff(x.z))
    if not x.has_shape(32) or x.missing or not (usual := ranked(sizes, 0.75)):
        return None
    large = np.flatnonzero(sizes > 4 * usual).tolist()
    ties = runs(sizes == 0)
    start, length = max(ties, key=lambda run: run[1], default=(0, 0))
    if length >= 5:
        alone = sum(run[1] for run in ties) - length <= x.n / 25 and set(large) <= {start + length}
        frozen = alone and max(10, x.n / 25) <= length <= x.n / 5
        return _Anomaly("frozen", start, start + length) if frozen else None
    if len(large) >= 5:
        return _burst(x, large, usual)
    if spikes := find_spikes(x):
        at = spikes[0].index
        try:
            lone = plain_spikes(x) == 1 and set(large) <= {at - 1, at} and _is_even(x, at)
        except Undefined:
            return None
        return _Anomaly("spike" if spikes[0].size > 0 else "dip", at, at) if lone else None
    tallest = np.sort(_prominences(x))[-4:]
    calm = (
        not large and tallest[-1] <= 1.7 * tallest[0] and spike(x) is False and _is_even(x, None) and shift(x) is False
    )
    return _Anomaly("none", 0, 0) if calm else None


def _burst(x: Signal, large: list[int], usual: float) -> _Anomaly | None:
    first, last, reach = large[0] + 1, large[-1], x.n // 12
    if len(large) < 0.3 * (last - first) or not 8 <= last - first <= x.n / 5:
        return None
    flanks = x.z[max(first - reach, 0) : first], x.z[last + 1 : last + 1 + reach]
    if min(map(len, flanks)) < 3 or ranked(np.abs(np.concatenate([*map(np.diff, flanks)])), 0.5) > 1.3 * usual:
        return None
    # Noise keeps changing direction and goes to both sides, unlike one excursion or a row of spikes.
    moves, beyond = np.diff(x.z[first - 1 : last + 2]), x.z[first : last + 1] - mean(np.concatenate(flanks))
    turns = np.count_nonzero(moves[1:] * moves[:-1] < 0)
    both_sides = min(beyond.max(), -beyond.min()) >= 0.2 * peak(beyond)
    return _Anomaly("burst", first, last) if turns >= 0.35 * len(moves) and both_sides else None


def _is_even(x: Signal, apart_from: int | None) -> bool:
    """Beside its line and cycles, no stretch lies apart or is much rougher. A slow bump has no large step."""
    rest = detrend(adjusted(x) if apart_from is None else np.delete(adjusted(x), apart_from))[1]
    if peak(rest) <= 0.25:
        return True
    levels, sizes = part_means(rest, 16), part_means(np.abs(np.diff(rest)), 8)
    lies_apart = peak(levels - ranked(levels, 0.5)) > band(x.n, 15, 1.5) * rms(rest) or peak(rest) > 4.7 * rms(rest)
    return not lies_apart and bool(sizes.max() <= (1 + band(x.n, 24, 0.9)) * sizes.min())


@function("shapes")
def anomaly(x: Signal, kind: AnomalyKind | None = None) -> Verdict:
    """Whether the series has exactly one anomaly, or one of this kind. It is false only for a plainly regular one."""
    if not (found := _anomaly(x)):
        return None
    return found.kind == kind if kind else found.kind != "none"


def _the_anomaly(x: Signal) -> _Anomaly:
    if not (found := _anomaly(x)) or found.kind == "none":
        raise Undefined("the series does not have exactly one anomaly")
    return found


@function("shapes")
def anomaly_start(x: Signal) -> Step:
    """The first step of that anomaly."""
    return x.step(_the_anomaly(x).first)


@function("shapes")
def anomaly_end(x: Signal) -> Step:
    """Its last step."""
    return x.step(_the_anomaly(x).last)
