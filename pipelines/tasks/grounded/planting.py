"""Edits real windows so that they have a chosen answer. The family's rule then measures the edited values.

An edit that reshapes a window restores its mean and standard deviation, so that the scale says nothing about the
answer. Sizes are drawn log-uniformly from about three standard deviations of the noise, so some cases are subtle.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tsllm.analysis.arrays import detrend, moving_average, rms
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.family import Prior
from tsllm.pipelines.tasks.grounded.scene import Scene
from tsllm.pipelines.tasks.planting import plant_shift, plant_spike, support_of
from tsllm.schemas.example import Floats

_SLOW_WAVES = 8  # half-cycles over the window


def uniform(dice: Dice, low: float, high: float) -> float:
    return low + (high - low) * dice.below(1 << 16) / (1 << 16)


def log_uniform(dice: Dice, low: float, high: float) -> float:
    return float(low * (high / low) ** uniform(dice, 0, 1))


def drawn(dice: Dice, prior: Prior) -> int:
    return round((log_uniform if prior.log else uniform)(dice, prior.low, max(prior.high, prior.low)))


def sign_of(dice: Dice, wanted: str) -> int:
    """That of the verdicts "up" and "down", and either for any other."""
    return {"up": 1, "down": -1}.get(wanted) or dice.choice((1, -1))


def generator(dice: Dice) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(dice.below(1 << 60)))


def replaced(scene: Scene, arrays: Sequence[Floats | None], how: str) -> Scene:
    """The scene with other values for each series that has some here. Those series are marked `derived`."""
    series = [one if new is None else one.changed(new, how) for one, new in zip(scene.series, arrays, strict=True)]
    edited = Scene(series, scene.dice, scene.dates, scene.elsewhere)
    edited.lifted = scene.lifted
    edited.planted = f"{scene.planted}; {how}" if scene.planted else how
    return edited


def reshaped(scene: Scene, shapes: Sequence[Floats | None], how: str) -> Scene | None:
    """Each shape takes the level and the spread of its series, and keeps to the values that the series can have."""
    arrays: list[Floats | None] = []
    lifted = scene.lifted
    for signal, shape in zip(scene.signals, shapes, strict=True):
        if shape is None:
            arrays.append(None)
            continue
        centred = shape - shape.mean()
        support = support_of(signal.values, signal.unit)
        if rms(centred) < 1e-9 or (support.whole and signal.std < 2):  # rounding would wipe the shape out
            return None
        values = signal.mean + centred * (signal.std / rms(centred))
        if (lift := support.low - values.min()) > 0:
            values, lifted = values + lift, True
        # Five digits of the spread, as an instrument would give. It also hides how a processor rounds a sine.
        values = values.round(min(5 - math.floor(math.log10(signal.std)), 300))
        if not support.holds(np.rint(values) if support.whole else values.clip(support.low, None)):
            return None
        arrays.append(support.nearest(values))
    edited = replaced(scene, arrays, how)
    edited.lifted = lifted
    return edited


def at_common_level(chosen: Scene, versions: Sequence[Scene]) -> Scene:
    """Some shapes must be lifted to stay above zero. If only those were, the mean would give the answer away."""
    if not any(version.lifted for version in versions):
        return chosen
    arrays: list[Floats | None] = []
    for index, signal in enumerate(chosen.signals):
        lift = max(version.signals[index].mean for version in versions) - signal.mean
        arrays.append(
            plant_shift(signal.values, 0, lift, support=support_of(signal.values, signal.unit))
            if lift > 0.002 * signal.std
            else None
        )
    return replaced(chosen, arrays, "level raised") if any(one is not None for one in arrays) else chosen


def added(scene: Scene, change: Floats, how: str) -> Scene | None:
    """`change` is in standard deviations of the series."""
    return reshaped(scene, [scene.x.z + change], how)


@lru_cache(maxsize=16)
def _slow_basis(n: int) -> Floats:
    count = min(_SLOW_WAVES, n // 8)
    return np.asarray(np.cos(np.outer(np.arange(1, count + 1), np.arange(n) + 0.5) * (np.pi / n)) * math.sqrt(2 / n))


def fast_part(z: Floats) -> Floats:
    """Without the trend and the slow swings, in its own standard deviations. Cycles and noise stay."""
    rest, basis = detrend(z)[1], _slow_basis(len(z))
    rest = rest - basis @ rest @ basis
    return np.asarray(rest / (rms(rest) or 1))


def smoothed(z: Floats, width: int) -> Floats:
    return moving_average(np.pad(z, (width // 2, (width - 1) // 2), mode="edge"), width)


def white_part(z: Floats, dice: Dice) -> Floats:
    """The fast part in random order, and without far values."""
    noise = generator(dice).permutation(fast_part(z).clip(-2.8, 2.8))
    noise -= noise.mean()
    return np.asarray(noise / (rms(noise) or 1))


def as_it_is(scene: Scene) -> Scene:
    return scene


def levelled(scene: Scene) -> Scene | None:
    """A background with the window's own cycles and noise, around a constant level."""
    return reshaped(scene, [fast_part(signal.z) for signal in scene.signals], "slow movement removed")


def shuffled(scene: Scene) -> Scene | None:
    """A background with the distribution of the window's own noise, and no order in time."""
    return reshaped(scene, [white_part(signal.z, scene.dice) for signal in scene.signals], "detrended and shuffled")


def elsewhere(scene: Scene, wanted: str) -> Scene | None:
    """Another window, unedited. It suits a rule that cannot miss, such as that for the quarter of the maximum."""
    return scene.elsewhere() if scene.elsewhere else None


def reversed_in_time(scene: Scene, wanted: str) -> Scene:
    return replaced(scene, [signal.values[::-1].copy() for signal in scene.signals], "reversed in time")


def swapped(scene: Scene, wanted: str) -> Scene:
    other = Scene(scene.series[::-1], scene.dice, scene.dates, scene.elsewhere)
    other.planted = scene.planted
    return other


def places(scene: Scene, count: int) -> list[int]:
    """Up to six steps that lie apart, and have a tenth of the series free after them."""
    return [int((slot + uniform(scene.dice, 0.1, 0.35)) * scene.n / 6) for slot in scene.dice.sample(range(6), count)]


def with_spikes(scene: Scene, steps: Sequence[int], wanted: str = "") -> Scene | None:
    """All other values stay as they are."""
    signal, dice = scene.x, scene.dice
    values: Floats | None = signal.values
    if not signal.has_shape(12):
        return None
    least = max(5 * scene.value("noise(x)"), 0.3 * signal.range)
    for step in steps:
        size = sign_of(dice, wanted) * least * log_uniform(dice, 1, 3.5)
        before = values
        if before is not None and (values := plant_spike(before, step, size)) is None and not wanted:
            values = plant_spike(before, step, -size)
    return None if values is None else replaced(scene, [values], "planted spike")


def wave(n: int, period: int, shape: str, dice: Dice) -> Floats:
    phase = (np.arange(n) + dice.below(period)) % period
    if shape == "square":
        return np.where(phase < period / 2, 1.0, -1.0)
    return phase * (2 / (period - 1)) - 1 if shape == "sawtooth" else np.sin(phase * (2 * np.pi / period))


def filtered(noise: Floats, memory: float) -> Floats:
    """An AR(1) process whose shocks are `noise`."""
    values, reach = noise.copy(), 1
    while reach < len(values) and abs(memory) > 1e-7:  # each pass doubles how far back the recursion is summed
        values[reach:] += memory * values[:-reach]
        memory, reach = memory * memory, 2 * reach
    return values


def blended(scene: Scene, correlation: float) -> Scene | None:
    """Mixes the first series into the second, so that they have exactly this correlation."""
    first, second = (signal.z for signal in scene.signals)
    rest = second - first * float(second @ first) / scene.n
    if rms(rest) < 0.05:
        return None
    mixed = correlation * first + math.sqrt(1 - correlation**2) * rest / rms(rest)
    return reshaped(scene, [None, mixed], "blended with the other series")
