"""Properties of two series. A comparison's value says which series has more: `first`, `second` or `none`."""

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.textbook.sketch import Properties, Sketch

_SIDES = ("first", "second", "none")
PROPERTIES = Properties()
having = PROPERTIES.having


def _sizes(s: Sketch, value: str, low: float, high: float) -> Floats:
    """A factor for each series, as a column."""
    ratio = s.between(low, high)
    return np.array([[ratio if value == side else 1.0] for side in _SIDES[:2]])


def _noises(s: Sketch) -> Floats:
    return np.stack([s.white(), s.white()])


def _waves(s: Sketch, most: float) -> Floats:
    """Two waves, which have the same period in half of the pairs."""
    cycles, shape = s.cycles(3, most), s.pick("sine", "sine", None)
    return np.stack([s.wave(cycles, shape), s.wave(s.pick(cycles, s.cycles(3, most)), shape)])


def _delayed(s: Sketch, values: Floats, lag: int) -> Floats:
    """The values, and the same `lag` steps later."""
    return np.stack([values[lag : lag + s.n], values[: s.n]])


@having(*_SIDES)
def more_noise(s: Sketch, value: str) -> Floats:
    signal = s.pick(_waves(s, s.n / 20), _waves(s, s.n / 20), 3 * s.sign() * s.trend(), np.zeros(s.n))
    return signal + s.between(0.03, 0.2) * _sizes(s, value, 2.5, 8) * _noises(s)


@having(*_SIDES)
def more_variance(s: Sketch, value: str) -> Floats:
    values = _noises(s) if s.maybe(0.7) else np.stack([s.shaped(), s.shaped()]) + 0.1 * _noises(s)
    return _sizes(s, value, 1.8, 6) * values + s.maybe(0.3) * s.rng.normal(0, 4, (2, 1))


@having(*_SIDES)
def more_amplitude(s: Sketch, value: str) -> Floats:
    return _sizes(s, value, 1.6, 5) * _waves(s, 20) + s.between(0.01, 0.2) * _noises(s)


@having(*_SIDES)
def more_level(s: Sketch, value: str) -> Floats:
    around = s.pick(_noises(s), _waves(s, 20) + 0.2 * _noises(s))
    return around + _sizes(s, value, 2.5, 12)


@having(*_SIDES, least=96)
def more_frequency(s: Sketch, value: str) -> Floats:
    counts, shape = s.cycles(2.5, s.n / 28) * _sizes(s, value, 1.6, 3.5)[:, 0], s.pick("sine", None)
    return np.stack([s.wave(count, shape) * s.between(0.6, 1.6) + s.noise(0.2) for count in counts])


@having(*_SIDES)
def more_slope(s: Sketch, value: str) -> Floats:
    return _sizes(s, value, 1.8, 5) * s.time + s.between(0.01, 0.15) * _noises(s) + s.ripple(0.2, 0.2)


@having(*_SIDES[:2], least=128)
def more_memory(s: Sketch, value: str) -> Floats:
    values = np.stack([s.autoregressive(s.rng.uniform(0.8, 0.97)), s.autoregressive(s.rng.uniform(0, 0.35))])
    return values if value == "first" else values[::-1]


@having(*_SIDES, least=96)
def lead(s: Sketch, value: str) -> Floats:
    lag, longer = round(s.between(3, min(s.n / 8, 40))), Sketch(s.rng, s.n + 40)
    base = longer.autoregressive(s.rng.uniform(0.6, 0.95)) + longer.ripple(1.5)
    values = _delayed(s, base, 0 if value == "none" else lag) + s.between(0.01, 0.25) * _noises(s)
    return values[::-1] if value == "second" else values


@having(*_SIDES, least=128)
def influence(s: Sketch, value: str) -> Floats:
    weight = s.rng.uniform(0, 0.9)
    driver, own = Sketch(s.rng, s.n + 10).autoregressive(weight), s.autoregressive(weight * s.rng.random())
    first, echo = _delayed(s, driver, round(s.between(1, 10)))
    second = own if value == "none" else s.pick(1, 1, 1, -1) * echo + s.between(0.1, 0.8) * own
    values = np.stack([first, second * s.between(0.5, 2)])
    return values[::-1] if value == "second" or (value == "none" and s.maybe(0.5)) else values


def _unrelated(s: Sketch, values: Floats) -> Floats:
    """Another shape, of which nothing is correlated with `values`. Those have the mean 0 and the variance 1."""
    other = min((s.shaped() for _ in range(3)), key=lambda other: abs(other @ values))
    other = other - values * (other @ values) / s.n
    return np.asarray(other / other.std())


@having("up", "down", "none")
def correlation(s: Sketch, value: str) -> Floats:
    if s.maybe(0.3):
        first, unrelated = _noises(s)
    else:
        unrelated = _unrelated(s, first := s.shaped())
    second = {"up": first, "down": -first, "none": unrelated}[value]
    return np.stack([first + s.noise(0.4), (second + s.noise(0.4)) * s.between(0.4, 2.5)])


@having("some", "none")
def likeness(s: Sketch, value: str) -> Floats:
    first = s.shaped()
    second = (first if value == "some" else _unrelated(s, first)) * s.pick(1, s.between(0.3, 3))
    return np.stack([first + s.noise(0.3), second + s.noise(0.2) + s.pick(0, s.rng.normal(0, 3))])


@having("scaled", "offset", "delayed", "flipped", "none", least=96)
def copy_kind(s: Sketch, value: str) -> Floats:
    first = s.shaped()
    match value:
        case "scaled":
            values = np.stack([first, first * s.between(1.8, 5) ** s.sign()])
        case "offset":
            values = np.stack([first, first + s.sign() * s.between(1.5, 8)])
        case "delayed":
            return lead(s, s.pick("first", "first", "second"))
        case _:
            values = np.stack([first, -first if value == "flipped" else _unrelated(s, first)])
    return values + s.between(0.005, 0.15) * _noises(s)


@having("some", "none", least=128)
def same_distribution(s: Sketch, value: str) -> Floats:
    values = _noises(s)
    if value == "none":
        unlike = values[0] * s.between(2, 5), values[0] + s.sign() * s.between(1.5, 6), s.walk()
        values[0] = s.pick(*unlike, s.autoregressive(s.rng.uniform(0.8, 0.95)))
    return values[:: s.sign()]
