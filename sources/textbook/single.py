"""Properties of one series. Each function makes a series that clearly has the value that it is given.

`none` is the value for the absence of something. The rest of a series is drawn freely, as far as it hides nothing.
"""

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.textbook.sketch import WAVES, Properties, Sketch

_SIGNS = {"up": 1, "down": -1, "none": 0}
_PLACES = {"start": (0.08, 0.25), "middle": (0.42, 0.58), "end": (0.75, 0.92)}
_ANOMALIES = ("spike", "dip", "shift", "frozen", "burst", "tempo")
PROPERTIES = Properties()
having = PROPERTIES.having


@having(*_SIGNS, least=16, paired=True)
def direction(s: Sketch, value: str) -> Floats:
    around = s.ripple(0.4, 0.5) + s.noise(0.25 if s.n >= 64 else 0.1)
    return _SIGNS[value] * s.trend() + around


@having("linear", "exponential", "logarithmic", "logistic", "decay", "parabola", "none", least=32, paired=True)
def trend_kind(s: Sketch, value: str) -> Floats:
    around = s.ripple(0.18) + s.noise(0.07)
    match value:
        case "linear":
            return s.pick(1, 1, -1) * s.time + around
        case "decay":
            return s.trend("exponential")[::-1] + around
        case "parabola":
            return s.sign() * 4 * (s.time - s.rng.uniform(0.4, 0.6)) ** 2 + around
    return s.trend(value) * (value != "none") + around


@having("faster", "slower", "none", least=24)
def pace(s: Sketch, value: str) -> Floats:
    bent = s.pick(s.trend("exponential"), s.time ** s.between(2, 3), s.through([0, s.between(0.08, 0.2), 1]))
    curve = {"faster": bent, "slower": 1 - bent[::-1], "none": s.time}[value]
    return s.pick(1, 1, -1) * curve + s.ripple(0.1) + s.noise(0.05)


@having("up_down", "down_up", "none_up", "none_down", "up_none", "down_none", "up_up", "down_down", least=12)
def course(s: Sketch, value: str) -> Floats:
    moves = [_SIGNS[phase] * s.between(0.7, 1.4) for phase in value.split("_")]
    return s.through(np.cumsum([0, *moves]).tolist()) + s.ripple(0.15, 0.2) + s.noise(0.1)


@having("1", "2", "3", "4")
def segments(s: Sketch, value: str) -> Floats:
    moves = s.sign() * (-1) ** np.arange(int(value)) * s.rng.uniform(0.6, 1.4, int(value))
    return s.through(np.cumsum([0, *moves]).tolist()) + s.noise(0.08)


@having("higher", "lower", "none", least=16)
def ending(s: Sketch, value: str) -> Floats:
    change = {"higher": 1, "lower": -1, "none": 0}[value]
    return change * s.pick(s.trend(), s.after(0.4, 0.6)) + s.ripple(0.3) + s.noise(0.15)


def _hill(s: Sketch, value: str) -> Floats:
    return s.bump(s.rng.uniform(*_PLACES[value]), s.between(0.05, 0.2)) + s.ripple(0.1, 0.2) + s.noise(0.1)


def _climb(s: Sketch, value: str) -> Floats:
    return np.tanh((s.time - s.rng.uniform(*_PLACES[value])) * s.between(8, 40)) + s.noise(0.15)


@having(*_PLACES, least=12)
def peak_place(s: Sketch, value: str) -> Floats:
    return _hill(s, value)


@having(*_PLACES, least=12)
def trough_place(s: Sketch, value: str) -> Floats:
    return -_hill(s, value)


@having(*_PLACES, least=12)
def rise_place(s: Sketch, value: str) -> Floats:
    return _climb(s, value)


@having(*_PLACES, least=12)
def fall_place(s: Sketch, value: str) -> Floats:
    return -_climb(s, value)


@having("some", "none", paired=True)
def cycle(s: Sketch, value: str) -> Floats:
    if value == "some":
        return s.wave() + s.noise(0.5) + s.tilt(8, 0.45)
    return s.walk() if s.maybe(0.2) else s.noise(0.8) + s.tilt(8, 0.55)


@having(*WAVES, paired=True)
def wave_shape(s: Sketch, value: str) -> Floats:
    return s.wave(s.cycles(2.5, s.n / 14), value) + s.noise(0.06 if value == "triangle" else 0.2) + s.tilt(4)


@having(*_SIGNS)
def amplitude(s: Sketch, value: str) -> Floats:
    size = s.between(2, 6) ** (_SIGNS[value] * (s.transition() - 0.5))
    return size * s.wave(s.cycles(4)) + s.noise(0.15) + s.tilt(4, 0.25)


@having(*_SIGNS, least=96)
def period(s: Sketch, value: str) -> Floats:
    rate = s.cycles(5, s.n / 14) * s.between(1.8, 4) ** (-_SIGNS[value] * (s.transition() - 0.5))
    return s.wave(rate) + s.noise(0.2) + s.tilt(3, 0.2)


@having("2", "3", "4", "5", "6", "8", "10", "20", least=100)
def cycle_count(s: Sketch, value: str) -> Floats:
    return s.wave(int(value)) + s.noise(0.25) + s.tilt(1, 0.15)


@having("1", "2", least=128)
def seasons(s: Sketch, value: str) -> Floats:
    slow = s.cycles(2, s.n / 40)
    if value == "1":
        return s.wave(s.cycles(2)) + s.noise(0.25) + s.tilt(3, 0.2)
    return s.wave(slow) + s.wave(slow * s.between(3, 7)) * s.between(0.35, 1.2) + s.noise(0.15) + s.tilt(3, 0.2)


@having("additive", "multiplicative")
def composition(s: Sketch, value: str) -> Floats:
    level, wave = 1 + s.between(2, 10) * s.trend()[:: s.pick(1, 1, 1, -1)], s.wave(s.cycles(5))
    swing = s.between(0.15, 0.6) * (level.mean() if value == "additive" else level)
    base = 0 if value == "multiplicative" and s.maybe(0.25) else level
    return base + swing * wave + s.noise(0.1)


@having("trend", "cycle", "both", "none")
def components(s: Sketch, value: str) -> Floats:
    trend = s.trend() * s.sign() * s.between(2.5, 8) * (value in ("trend", "both"))
    return trend + s.wave(s.cycles(4)) * (value in ("cycle", "both")) + s.noise(0.45)


@having("trend", "cycle", "noise")
def dominant(s: Sketch, value: str) -> Floats:
    parts = {"trend": 3.5 * s.sign() * s.trend(), "cycle": 1.4 * s.wave(s.cycles(4)), "noise": s.white()}
    weighted = [part * (1 if name == value else s.between(0.04, 0.35)) for name, part in parts.items()]
    return np.asarray(np.sum(weighted, axis=0))


@having("trend", "cycle", "noise", "walk", "step", "spikes")
def pattern(s: Sketch, value: str) -> Floats:
    match value:
        case "trend":
            return s.sign() * s.trend() + s.noise(0.12)
        case "cycle":
            return s.wave() + s.noise(0.3)
        case "step":
            return s.sign() * s.after(0.2, 0.8) + s.noise(0.2)
        case "spikes":
            return spike_count(s, "3")
    return s.walk() if value == "walk" else s.white()


@having("some", "none")
def noisiness(s: Sketch, value: str) -> Floats:
    signal = s.wave(s.cycles(2, s.n / 20)) + s.tilt(3) if s.maybe(0.7) else 3.5 * s.sign() * s.trend()
    return signal + s.white() * (s.between(0.45, 1.5) if value == "some" else s.between(0.003, 0.08))


@having("white", "red", "walk", least=128, paired=True)
def process(s: Sketch, value: str) -> Floats:
    return s.walk() if value == "walk" else s.autoregressive(s.rng.uniform(0.5, 0.85) * (value == "red"))


@having("some", "none", paired=True)
def structure(s: Sketch, value: str) -> Floats:
    if value == "none":
        return s.white()
    signal = s.pick(s.wave(), 3.5 * s.sign() * s.trend(), s.walk(), s.autoregressive(s.rng.uniform(0.7, 0.9)))
    return signal + s.noise(0.5)


@having("some", "none", least=128)
def reversion(s: Sketch, value: str) -> Floats:
    if value == "some":
        return s.autoregressive(s.rng.uniform(0, 0.85))
    return s.walk() if s.maybe(0.75) else s.sign() * s.trend() + s.noise(0.1)


@having(*_SIGNS, least=96)
def autocorrelation(s: Sketch, value: str) -> Floats:
    return s.autoregressive(_SIGNS[value] * s.rng.uniform(0.55, 0.97))


@having("ar", "ma", "none", least=200)
def arma(s: Sketch, value: str) -> Floats:
    if value == "ar":
        return s.autoregressive(s.pick(1, 1, 1, -1) * s.rng.uniform(0.6, 0.92))
    shocks = s.white()
    return shocks + np.roll(shocks, 1) * s.pick(1, 1, 1, -1) * s.rng.uniform(0.6, 1) * (value == "ma")


@having("gaussian", "uniform", "heavy", "skewed", least=200)
def distribution(s: Sketch, value: str) -> Floats:
    if value == "heavy":
        return s.white() * np.where(s.rng.random(s.n) < 0.06, 5, 1)
    if value == "uniform":
        return s.rng.random(s.n)
    return s.rng.standard_normal(s.n) if value == "gaussian" else s.rng.standard_exponential(s.n)


@having("additive", "multiplicative", least=128)
def noise_mixing(s: Sketch, value: str) -> Floats:
    level = 0.1 + s.pick(s.trend(), s.trend(), 0.5 + s.wave(s.cycles(2, 6), "sine") / 2)
    return level + s.between(0.08, 0.3) * s.white() * (level.mean() if value == "additive" else level)


@having(*_SIGNS, paired=True)
def variance(s: Sketch, value: str) -> Floats:
    size = s.between(3, 8) ** (_SIGNS[value] * (s.transition() - 0.5))
    return size * s.white() + s.tilt(8, 0.25) + s.ripple(2, 0.15)


@having("some", "none", least=200)
def clustering(s: Sketch, value: str) -> Floats:
    is_noisy = s.wave(s.cycles(2, 5) * np.exp(0.5 * s.walk()), "sine") > 0.5
    return s.white() * np.where(is_noisy & (value == "some"), s.between(3, 6), 1)


@having("trend", "variance", "cycle", "shift", "walk", "none", least=96)
def instability(s: Sketch, value: str) -> Floats:
    match value:
        case "trend":
            return s.sign() * s.trend() + s.noise(0.25)
        case "variance":
            return s.white() * s.between(3, 8) ** (s.sign() * s.transition())
        case "cycle":
            return s.wave() + s.noise(0.4)
        case "shift":
            return s.sign() * s.after() + s.noise(0.35)
    return s.walk() if value == "walk" else s.autoregressive(s.pick(0, s.rng.uniform(-0.3, 0.7)))


@having("some", "none", least=96, paired=True)
def stationarity(s: Sketch, value: str) -> Floats:
    if value == "some":
        return instability(s, "none")
    return instability(s, s.pick("trend", "trend", "variance", "shift", "walk", "walk")) + s.ripple(0.3, 0.2)


@having("some", "none")
def mean_change(s: Sketch, value: str) -> Floats:
    around = s.ripple(0.4) + s.noise(0.3) * s.pick(np.ones(s.n), np.ones(s.n), 0.3 + s.time)
    return np.asarray(around + s.sign() * s.pick(s.trend(), s.after()) * (value == "some"))


def _disturbed(s: Sketch, kind: str, centre: float) -> Floats:
    inside = np.abs(s.time - centre) < s.rng.uniform(0.05, 0.09)
    if kind == "tempo":
        return s.wave(s.cycles(5, s.n / 24) * np.where(inside, s.between(3, 5), 1)) + s.noise(0.1)
    values = s.calm()
    match kind:
        case "spike" | "dip":
            return values + s.spike(centre) * s.between(3, 10) * (1 if kind == "spike" else -1)
        case "shift":
            return values + (inside if s.maybe(0.3) else s.time > centre) * s.sign() * s.between(2.5, 6)
        case "frozen":
            return np.where(inside, s.pick(values[inside][0], values.mean()), values)
        case "burst":
            return np.asarray(values + inside * s.white() * s.between(1.3, 3))
    return values


@having("some", "none", least=96, paired=True)
def anomaly(s: Sketch, value: str) -> Floats:
    return _disturbed(s, s.pick("spike", "spike", *_ANOMALIES) if value == "some" else "none", s.rng.uniform(0.1, 0.9))


@having(*_ANOMALIES, "none", least=128)
def anomaly_kind(s: Sketch, value: str) -> Floats:
    return _disturbed(s, value, s.rng.uniform(0.15, 0.85))


@having(*_PLACES, least=96)
def anomaly_place(s: Sketch, value: str) -> Floats:
    return _disturbed(s, s.pick("spike", "spike", *_ANOMALIES), s.rng.uniform(*_PLACES[value]))


@having(*_SIGNS)
def outlier(s: Sketch, value: str) -> Floats:
    places = s.rng.uniform(0.03, 0.97, s.pick(1, 1, 2, 4))
    return np.asarray(s.calm() + _SIGNS[value] * s.between(3, 10) * np.max([s.spike(at) for at in places], axis=0))


@having("none", "1", "2", "3", "4")
def spike_count(s: Sketch, value: str) -> Floats:
    places = (s.rng.permutation(8) + 0.5)[: 0 if value == "none" else int(value)] / 8
    size, signs = s.between(4, 9), s.pick((1,), (1,), (1, -1))
    return s.calm() + sum(s.spike(at) * size * s.pick(*signs) * s.between(0.85, 1.2) for at in places)


@having(*_SIGNS, least=32, paired=True)
def level_shift(s: Sketch, value: str) -> Floats:
    return _SIGNS[value] * s.after(0.15, 0.85) + s.ripple(0.3) + s.noise(0.3)


@having("none", "1", "2", "3", least=96)
def shift_count(s: Sketch, value: str) -> Floats:
    count = 0 if value == "none" else int(value)
    places = (np.arange(count) + 1 + s.rng.uniform(-0.25, 0.25, count)) / (count + 1)
    return s.noise(0.22) + sum((s.time > at) * s.sign() * s.between(0.9, 1.5) for at in places)


@having("mean", "variance", "frequency", "slope", "none", least=96)
def change_kind(s: Sketch, value: str) -> Floats:
    match value:
        case "mean":
            return level_shift(s, s.pick("up", "down"))
        case "variance":
            return s.white() * s.between(3, 6) ** (s.sign() * s.after())
        case "frequency":
            return s.wave(s.cycles(5, s.n / 16) * s.between(2, 3) ** (s.sign() * (s.after() - 0.5))) + s.noise(0.2)
        case "slope":
            return course(s, s.pick("up_down", "down_up", "none_up", "none_down", "up_none"))
    return s.calm()


@having("abrupt", "gradual", least=32)
def suddenness(s: Sketch, value: str) -> Floats:
    change = s.after(0.2, 0.8) if value == "abrupt" else s.pick(s.time, s.through([0, 0, 1, 1]))
    return s.sign() * change + s.noise(0.12)


@having("lasting", "passing", least=48)
def persistence(s: Sketch, value: str) -> Floats:
    start = s.rng.uniform(0.2, 0.6)
    since, length = s.time - start, s.rng.uniform(0.05, 0.25)
    fading = s.pick(since < length, np.exp(-3 * np.abs(since) / length)) if value == "passing" else 1
    return s.sign() * (since >= 0) * fading + s.noise(0.12)


@having("some", "none")
def clipping(s: Sketch, value: str) -> Floats:
    values = s.wave(shape="sine") + s.noise(0.2)
    return np.minimum(values, s.rng.uniform(0.2, 0.7)) if value == "some" else values


@having("some", "none", least=32)
def gaps(s: Sketch, value: str) -> Floats:
    missing = np.abs(s.time - s.rng.uniform(0.15, 0.85)) < s.between(0.02, 0.1)
    return np.where(missing & (value == "some"), np.nan, s.shaped() + s.noise(0.4))
