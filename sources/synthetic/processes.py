"""Random processes for a block of series. Each returns an array shaped (series, steps), of about unit variance."""

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.settings import EPOCH, YEAR, Setting, days_of, period_of
from tsllm.sources.synthetic.signals import Block

_PHASES = 2016  # points of a cycle's profile: a multiple of 4, 7, 12, 24, 96 and 288
_HARMONICS = 12


class Clocks:
    """The calendar of each series of a block."""

    def __init__(self, block: Block, settings: list[Setting]) -> None:
        self.step = np.array([days_of(one.freq) for one in settings])  # in days
        starts = np.array([(one.start - EPOCH).total_seconds() / 86_400 for one in settings])
        self.days = starts[:, None] + 1e-6 + self.step[:, None] * block.steps  # since the epoch
        self.weekly = np.array([one.domain.weekly for one in settings]) & (self.step <= 1)
        self.period = np.array([period_of(one.freq, one.domain) for one in settings])


def log_uniform(block: Block, low: float, high: float) -> Floats:
    """Draws a log-uniform number for each series, with shape (series, 1)."""
    return np.asarray(low * (high / low) ** block.rng.random((block.size, 1)))


def sometimes(block: Block, chance: float) -> NDArray[np.bool_]:
    """Draws a flag for each series, with shape (series, 1)."""
    return block.rng.random((block.size, 1)) < chance


def white(block: Block) -> Floats:
    """Draws Gaussian white noise."""
    return block.rng.standard_normal((block.size, len(block.steps)))


def shocks(block: Block) -> Floats:
    """Uncorrelated noise whose size changes from one few steps to the next, so that its tails are heavy."""
    noise, volatility = white(block), block.rng.uniform(0.1, 0.9, (block.size, 1))
    noise += block.rng.normal(0.02, 0.1, (block.size, 1)) * (noise * noise - 1)  # skews it
    return np.asarray(noise * np.exp(volatility * slow(block, len(block.steps) // 5) - 0.6 * volatility**2))


def smoothed(block: Block, values: Floats, chance: float) -> Floats:
    """Some series are averaged over neighbouring steps, in place, as a slow sensor or a sum of many parts is."""
    weights = block.rng.uniform(0.3, 1, (block.size, 1)) * sometimes(block, chance)
    for _ in range(2):
        values[:, 1:] += weights * values[:, :-1]
    return np.asarray(values / (1 + weights) ** 1.7)


def decayed(values: Floats, weights: Floats, lag: int = 1) -> Floats:
    """The recursion `x[t] += weight * x[t - lag]`, in place. Each pass doubles how far back it has been summed."""
    while lag < values.shape[1] and np.abs(weights).max() > 1e-4:
        values[:, lag:] += weights * values[:, :-lag]
        weights, lag = weights * weights, 2 * lag
    return values


def autoregressive(noise: Floats, weights: Floats, lag: int = 1) -> Floats:
    """A stationary AR(1) process at `lag`, with the variance of `noise`, which it overwrites."""
    noise[:, lag:] *= np.sqrt(1 - weights**2)
    return decayed(noise, weights, lag)


def progress(block: Block) -> Floats:
    """Returns a ramp from 0 at each series' first step to 1 at its end."""
    return np.asarray(np.clip(block.steps / block.lengths[:, None], -0.5, 1))


def slow(block: Block, knots: int) -> Floats:
    """Straight lines between `knots` random values, which are spread over the block's width."""
    heights = block.rng.standard_normal((block.size, knots + 1))
    place = np.linspace(0, knots - 1, len(block.steps))
    left = place.astype(np.int64)
    return np.asarray(heights[:, left] + np.diff(heights)[:, left] * (place - left))


def walk(block: Block, steps: Floats) -> Floats:
    """A random walk that moves by about 1 over a series' length."""
    total = steps.cumsum(axis=1)
    return np.asarray((total - total[:, -block.lengths.max(), None]) / np.sqrt(block.lengths[:, None]))


def profile(block: Block, cycles: Floats, peak: Floats) -> Floats:
    """A random shape that repeats whenever `cycles` grows by 1. Its main wave is highest at the phase `peak`."""
    orders = np.arange(1, _HARMONICS + 1)
    sizes = block.rng.standard_normal((block.size, _HARMONICS, 2)) @ np.array([1, 1j])
    sizes /= orders ** block.rng.uniform(0.6, 2.6, (block.size, 1))
    sizes[:, :1] = np.abs(sizes[:, :1]) * np.exp(-2j * np.pi * peak)
    sizes *= _PHASES / np.sqrt(2 * (np.abs(sizes) ** 2).sum(axis=1, keepdims=True))
    table = np.fft.irfft(np.pad(sizes, ((0, 0), (1, 0))), _PHASES)
    return _looked_up(table, cycles * _PHASES)


def _looked_up(table: Floats, places: Floats) -> Floats:
    """Each series' entries of its own row of `table`, which repeats."""
    rows, width = table.shape
    return np.asarray(table.ravel()[places.astype(np.int64) % width + np.arange(rows)[:, None] * width])


def calendar_cycles(block: Block, clocks: Clocks) -> Floats:
    """A daily shape that peaks by day, weekends that differ, and a yearly shape, where the frequency can show them."""
    step = clocks.step[:, None]
    within_day = step < 1
    peaks = np.where(within_day, block.rng.normal(0.6, 0.08, step.shape), block.rng.random(step.shape))
    cycles = profile(block, clocks.days / np.where(within_day, 1, YEAR), peaks) * (step < YEAR)
    weekdays = block.rng.standard_normal((block.size, 7)) * np.where(within_day, 0.1, log_uniform(block, 0.1, 1))
    weekdays[:, 5:] += block.rng.normal(-0.8, 0.9, (block.size, 1))
    week = _looked_up(weekdays * clocks.weekly[:, None], clocks.days)
    # Within a day, a weekend mostly changes the daytime peak. By the day, the week is the main cycle.
    by_day = (step == 1) & clocks.weekly[:, None]
    return np.asarray(np.where(by_day, 0.5 * cycles + 1.5 * week, cycles + week * (0.3 + 0.2 * cycles)))


def calendar(block: Block, clocks: Clocks) -> Floats:
    """Calendar cycles and holidays, on a wandering level with a changing slope, with correlated noise."""
    cycles = calendar_cycles(block, clocks) * (1 + log_uniform(block, 0.03, 0.3) * slow(block, 12))
    memory = np.where(clocks.step[:, None] < 1, 1 - log_uniform(block, 0.02, 0.6), 1 - log_uniform(block, 0.3, 1))
    noise = autoregressive(smoothed(block, shocks(block), 0.35), memory) * log_uniform(block, 0.12, 0.6)
    slopes = (slow(block, 4) + 0.5).cumsum(axis=1) / block.lengths[:, None]
    level = walk(block, white(block)) * log_uniform(block, 0.1, 2) + slopes * log_uniform(block, 0.3, 9)
    holidays = (block.rng.random((block.size, 365)) < 0.025) * block.rng.normal(-1.2, 1.2, (block.size, 365))
    cycles += _looked_up(holidays * sometimes(block, 0.6), clocks.days)
    level *= np.where(clocks.step[:, None] > 7, 2, 1)  # over years, growth outweighs the seasons
    return np.asarray(0.7 * (cycles + noise + level - level[:, -(block.lengths.max() // 2), None]))


def sarima(block: Block, clocks: Clocks) -> Floats:
    """A seasonal ARIMA process, drawn by its poles so that it is stable, under a slowly changing envelope."""
    values = shocks(block) * np.exp(log_uniform(block, 0.05, 0.5) * slow(block, 24))
    values[:, 1:] += block.rng.uniform(-0.5, 0.6, (block.size, 1)) * sometimes(block, 0.6) * values[:, :-1]
    values = autoregressive(values, block.rng.uniform(-0.2, 0.85, (block.size, 1)) * sometimes(block, 0.5))
    seasonal = block.chance(0.6) & (2 * clocks.period <= block.lengths)
    poles = 1 - log_uniform(block, 0.005, 0.6)
    for period in np.unique(clocks.period[seasonal]).tolist():
        rows = seasonal & (clocks.period == period)
        values[rows] = autoregressive(values[rows], poles[rows], period)
    drift = block.rng.normal(1.5, 2.5, (block.size, 1)) * sometimes(block, 0.7) * (progress(block) - 0.5)
    integrated = sometimes(block, 0.45) & ~seasonal[:, None] | sometimes(block, 0.1)
    values = np.where(integrated, walk(block, values), autoregressive(values, 1 - log_uniform(block, 0.03, 0.9)))
    return np.asarray(0.7 * (values * np.exp(log_uniform(block, 0.03, 0.4) * slow(block, 4)) + drift))


def gaussian_process(block: Block, clocks: Clocks) -> Floats:
    """A sum of a smooth, a rough, a locally periodic and a linear kernel.

    The stationary part is drawn by FFT: on a circle of twice the length, its covariance matrix is circulant.
    """
    width, lengths = len(block.steps), block.lengths[:, None]
    half = 1 << (width - 1).bit_length()
    half = half * 3 // 4 if half * 3 // 4 >= width else half
    lags = np.arange(half + 1.0)
    period = clocks.period[:, None]
    period = np.where(
        (3 * period <= lengths) & sometimes(block, 0.8), period, 4 + lengths * log_uniform(block, 0.01, 0.3)
    )
    smooth = 1 / (1 + (lags / (1 + lengths * log_uniform(block, 0.01, 0.4))) ** 2)  # rational quadratic
    rough = np.exp(-np.minimum(lags / (0.5 + lengths * log_uniform(block, 0.002, 0.3)), 30))  # Matérn 1/2
    periodic = np.exp((np.cos(2 * np.pi * lags / period) - 1) * log_uniform(block, 0.3, 8))
    periodic /= 1 + (lags / (period * log_uniform(block, 2, 60))) ** 2
    weights = [
        log_uniform(block, low, 1) * sometimes(block, odds) for low, odds in ((0.05, 0.6), (0.02, 1), (0.3, 0.55))
    ]
    kernel = (weights[0] * smooth + weights[1] * rough + weights[2] * periodic) / sum(weights)
    power = np.maximum(np.fft.irfft(kernel)[:, : half + 1], 1e-12)
    noise = block.rng.standard_normal((block.size, half + 1, 2)).view(np.complex128)[..., 0]
    values = np.fft.irfft(np.sqrt(power / 2) * noise, norm="forward")[:, :width]
    line = block.rng.normal(1, 3, (block.size, 1)) * sometimes(block, 0.5) * (progress(block) - 0.5)
    return np.asarray(
        0.8
        * (
            smoothed(block, values, 0.35)
            + line
            + shocks(block) * log_uniform(block, 0.01, 0.5) * sometimes(block, 0.7)
        )
    )


def pulses(block: Block, clocks: Clocks) -> Floats:
    """A quiet baseline with bursts that die away, jobs that recur, or a machine that switches between states."""
    lengths, draws = block.lengths[:, None], block.rng.random((block.size, len(block.steps)))
    rate = np.maximum(log_uniform(block, 0.003, 0.15), 2 / lengths)
    period = clocks.period[:, None]
    period = np.where(3 * period <= lengths, period, (3 + lengths * log_uniform(block, 0.01, 0.2)).astype(np.int64))
    phase = (block.steps.astype(np.int64) + block.rng.integers(0, period)) % period
    recurring = phase < np.maximum(period * log_uniform(block, 0.02, 0.5) * sometimes(block, 0.5), 1)
    kind = block.rng.random((block.size, 1))
    starts = np.where(kind < 0.3, recurring & (draws < 0.97), draws < rate)
    heights = np.exp(white(block) * np.where(kind < 0.3, 0.15, 0.8))
    bursts = decayed(starts * heights, block.rng.uniform(0, 0.9, kind.shape) * sometimes(block, 0.6) * (kind >= 0.2))
    latest = np.maximum.accumulate(np.where(draws < rate / 2 + 1 / lengths, np.arange(draws.shape[1]), 0), axis=1)
    states = np.log(np.take_along_axis(heights, latest, axis=1))
    bursts *= np.where(sometimes(block, 0.25), -1, 1)
    baseline = autoregressive(shocks(block), 1 - log_uniform(block, 0.02, 1)) * log_uniform(block, 0.1, 0.9)
    baseline += walk(block, baseline) * log_uniform(block, 0.2, 2)
    return np.asarray(np.where(kind > 0.85, states, 1.5 * np.clip(bursts, -6, 6)) + baseline * sometimes(block, 0.93))
