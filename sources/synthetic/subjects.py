"""What generated series are made of.

`mixed` draws every component freely. Each other subject shows one property, against a background that does
not hide it, and draws each variant of that property equally often, whatever the length. Sizes are graded: a shift or
a trend may be only three standard deviations of the noise, and a spike six.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.synthetic import signals
from tsllm.sources.synthetic.signals import LEAD_IN, Block, Numbers, Rows, Steps

MIXED = "mixed"
_WAVES = {"sine": 5, "square": 1, "triangle": 1, "sawtooth": 1}
_SLOPES = {"linear": 3, "quadratic": 1, "exponential": 1, "saturating": 1, "logistic": 1}


def mixed(block: Block, usual_periods: Sequence[Sequence[int]], pairs: float) -> None:
    """Draws every component freely.

    Up to three waves, each of which completes at least three cycles. Half take a period of the calendar.
    """
    kinds = block.choose({"gaussian": 4, "uniform": 1, "heavy_tailed": 1, "ar": 3, "ma": 1})
    factors = np.where(block.chance(0.6), block.between(2, 5), block.between(0.2, 0.5))
    shift = block.chance(0.12), block.position(), factors
    weights = block.between(0.4, 0.95) * block.signs(0.8)
    signals.noise(block, block.chance(0.95), kinds, block.amount(0.03, 1), weights, shift)
    kinds = block.choose(_SLOPES | {"turning": 1})
    signals.trend(block, block.chance(0.65), kinds, block.amount(0.5, 8) * block.signs(), block.position())

    rows, taken = block.all, list[Steps]()
    for rank, probability in enumerate((0.7, 0.35, 0.3)):
        usual = np.array([periods[rank] if rank < len(periods) else 0 for periods in usual_periods])
        free = block.whole(4, block.lengths // 3)
        periods = np.where(block.chance(0.5) & (usual > 0) & (3 * usual <= block.lengths), usual, free)
        rows = rows & block.chance(probability) & np.all([periods != other for other in taken], axis=0)
        taken.append(periods)
        signals.season(block, rows, block.choose(_WAVES), periods, block.amount(0.5 / (rank + 1), 3 / (rank + 1)))

    signals.random_walk(block, block.chance(0.2), block.amount(0.03, 0.4))
    signals.level_shift(block, block.chance(0.15), block.position(), block.amount(1.5, 8) * block.signs())
    rows, taken = block.all, []
    for probability in (0.15, 0.4, 0.4):
        at = block.position(0, 1)
        rows = rows & block.chance(probability) & np.all([at != other for other in taken], axis=0)
        taken.append(at)
        signals.spike(block, rows, at, block.amount(5, 15) * block.signs())

    counts = block.chance(0.08)
    signals.intermittent_counts(block, counts, block.between(0.05, 0.6), block.between(1.2, 30))
    lags = block.rng.integers(1, np.minimum(block.lengths // 8, LEAD_IN // 2) + 1) * block.chance(0.5)
    gains = np.where(block.chance(0.8), block.between(0.3, 3) * block.signs(0.7), 0)
    signals.follower(block, block.chance(pairs) & ~counts, lags, gains, block.between(0.05, 1))


def _white(block: Block, stds: Floats, shift: tuple[Rows, Steps, Floats] | None = None) -> None:
    signals.noise(block, block.all, block.choose({"gaussian": 3, "uniform": 1}), stds, shift=shift)


def _red(block: Block, low: float, high: float) -> None:
    signals.noise(block, block.all, block.choose({"ar": 1}), block.amount(0.5, 2), block.between(low, high))


def _tilt(block: Block, share: float, low: float, high: float) -> None:
    signals.trend(block, block.chance(share), block.choose({"linear": 1}), block.amount(low, high) * block.signs())


def _ripple(block: Block, share: float, low: float, high: float) -> None:
    """A wave too quick to pass for a trend or a change of level."""
    periods = block.whole(4, block.lengths / 20)
    signals.season(block, block.chance(share), block.choose(_WAVES), periods, block.amount(low, high))


def _drawn(block: Block, low: Numbers, high: Numbers, log: bool = False) -> Steps:
    """The subject's main quantity. A question's wrong options are spaced around the same range as its `prior`."""
    low, high = np.rint(low), np.rint(np.maximum(low, high))
    block.note("prior", block.all, low=low, high=high, log=block.all & log)
    return block.whole(low, high) if log else np.rint(block.rng.uniform(low, high)).astype(np.int64)


def _step(block: Block, low: float, high: float) -> Steps:
    return _drawn(block, low * (block.lengths - 1), high * (block.lengths - 1))


def trend(block: Block, share: float = 2 / 3) -> None:
    """Gives a share of the series a clear trend."""
    signals.trend(block, block.chance(share), block.choose(_SLOPES), block.amount(3.5, 10) * block.signs())
    _ripple(block, 0.5, 0.2, 0.9)
    _white(block, block.amount(0.25, 1.5))


def curve(block: Block) -> None:
    """Gives each series a linear, accelerating, saturating or turning trend."""
    kinds = block.choose({"linear": 2, "quadratic": 1, "exponential": 1, "saturating": 2, "turning": 2})
    signals.trend(block, block.all, kinds, block.amount(7, 14) * block.signs(), block.position(0.3, 0.7))
    _ripple(block, 0.3, 0.1, 0.4)
    _white(block, block.amount(0.08, 0.45))


def line(block: Block) -> None:
    """Gives each series a steep straight trend."""
    _tilt(block, 1, 7, 14)
    _ripple(block, 0.3, 0.1, 0.5)
    _white(block, block.amount(0.08, 0.5))


def turn(block: Block) -> None:
    """Gives each series a trend that reverses once."""
    at = _step(block, 0.22, 0.78)
    change = block.amount(6, 12, block.scales * at / np.maximum(at, block.lengths - at)) * block.signs()
    signals.trend(block, block.all, block.choose({"turning": 1}), change, at)
    _ripple(block, 0.3, 0.1, 0.3)
    _white(block, block.amount(0.05, 0.35))


def cycle(block: Block) -> None:
    """Gives each series a clear sine, square or sawtooth wave."""
    periods = _drawn(block, np.full(block.size, 8), block.lengths // 5, log=True)
    signals.season(block, block.all, block.choose({"sine": 1, "square": 1, "sawtooth": 1}), periods, block.scales)
    _tilt(block, 0.3, 0.5, 3)
    _white(block, block.amount(0.02, 0.11))


def cycle_or_not(block: Block) -> None:
    """Gives about half of the series a wave."""
    rows = block.chance(0.465)  # "no cycle" is less often a clear answer than "a cycle"
    signals.season(block, rows, block.choose(_WAVES), block.whole(6, block.lengths // 6), block.scales)
    _tilt(block, 0.4, 0.5, 4)
    stds = np.where(rows, block.amount(0.08, 0.55), block.amount(0.2, 0.8))
    signals.noise(
        block, block.all, block.choose({"gaussian": 2, "uniform": 1, "ar": 1}), stds, block.between(0.2, 0.4)
    )


def swell(block: Block) -> None:
    """Gives each series a wave whose amplitude grows, shrinks or stays."""
    growth = block.between(3, 6) ** block.choose({-1: 1, 0: 1, 1: 1})
    amplitudes = signals.significant(block.scales / np.minimum(growth, 1))
    periods = block.whole(8, block.lengths // 8)
    signals.season(block, block.all, block.choose(_WAVES), periods, amplitudes, signals.significant(growth))
    _white(block, block.amount(0.01, 0.06))


def noise(block: Block) -> None:
    """Makes Gaussian, uniform or heavy-tailed noise."""
    signals.noise(block, block.all, block.choose({"gaussian": 1, "uniform": 1, "heavy_tailed": 1}), block.scales)
    _tilt(block, 0.25, 1, 5)


def memory(block: Block) -> None:
    """Makes white noise, or noise with a positive or negative autocorrelation."""
    weights = block.between(0.6, 0.95) * block.signs()
    signals.noise(block, block.all, block.choose({"gaussian": 2, "uniform": 1, "ar": 6}), block.scales, weights)


def process(block: Block) -> None:
    """Makes white noise, a stationary AR(1) process or a random walk."""
    walks = block.chance(1 / 3)
    kinds = block.choose({"gaussian": 2, "uniform": 1, "ar": 3})
    signals.noise(block, ~walks, kinds, block.scales, block.between(0.55, 0.68))
    signals.random_walk(block, walks, block.scales)


def drift(block: Block, changes: dict[str, float]) -> None:
    """Makes noise that is stationary or has a trend, a level shift or a change of spread, weighted by `changes`."""
    kinds = block.choose(changes)
    _white(block, block.scales, (kinds == "spread", block.position(0.28, 0.72), _factors(block)))
    signals.trend(block, kinds == "trend", block.choose(_SLOPES), block.amount(4, 12) * block.signs())
    signals.level_shift(block, kinds == "shift", block.position(0.25, 0.75), block.amount(3, 6) * block.signs())


def _factors(block: Block) -> Floats:
    return np.where(block.chance(0.5), block.between(2.9, 6), block.between(1 / 6, 1 / 2.9))


def spread(block: Block, always: bool) -> None:
    """Makes noise whose spread changes once, in every series or in two thirds of them."""
    rows, at = (block.all, _step(block, 0.25, 0.75)) if always else (block.chance(2 / 3), block.position(0.25, 0.75))
    _white(block, block.scales, (rows, at, _factors(block)))


def hills(block: Block) -> None:
    """Gives each series a hill and a hollow, in different quarters."""
    first = block.rng.integers(0, 4, block.size)
    for quarters, sign in ((first, 1), ((first + block.rng.integers(1, 4, block.size)) % 4, -1)):
        at = ((quarters + block.rng.uniform(0.28, 0.72, block.size)) * block.lengths / 4).astype(np.int64)
        signals.hill(block, at, block.amount(0.02, 0.05, block.lengths), block.amount(4, 8) * sign)
    _ripple(block, 0.3, 0.1, 0.3)
    _white(block, block.amount(0.04, 0.3))


def shifts(block: Block, counts: dict[int, float]) -> None:
    """Gives each series a number of level shifts that is drawn with the weights of `counts`."""
    wanted = block.choose(counts)
    for number in range(max(counts)):
        if len(counts) == 1:
            at = _step(block, 0.15, 0.85)
        else:  # each lies near its own share of the length, which keeps them apart
            near = (number + 1 + block.rng.uniform(-1, 1, block.size) * np.where(wanted > 1, 0.2, 0.7)) / (wanted + 1)
            at = (near * block.lengths).astype(np.int64)
        signals.level_shift(block, wanted > number, at, block.amount(3.5, 6) * block.signs())
    _ripple(block, 0.3, 0.1, 0.35)
    _white(block, block.amount(0.45, 1.25))


def _calm(block: Block) -> Floats:
    """A background for anomalies. Returns a size that stands out from both its steps and its range."""
    waves, periods = block.chance(0.6), block.whole(16, block.lengths // 6)
    stds = np.where(waves, block.amount(0.03, 0.15), block.amount(0.2, 0.4))
    signals.season(block, waves, block.choose({"sine": 3, "triangle": 1}), periods, block.scales)
    _tilt(block, 0.3, 0.5, 1.5)
    _white(block, stds)
    steps = np.hypot(1.6 * stds, waves * block.scales * 6 / periods)
    return np.asarray(np.maximum(4.2 * steps, 0.9 * block.scales * waves))


def anomaly(block: Block, share: float) -> None:
    """Gives each series one anomaly, which lies within one quarter."""
    size, rows = _calm(block), block.chance(share)
    kinds = block.choose({"spike": 2, "burst": 1, "frozen": 1})
    lengths = np.where(kinds == "spike", 1, np.maximum(block.position(0.11, 0.16), 1))
    slack = (0.19 * block.lengths - lengths) * block.rng.random(block.size)
    at = ((block.rng.integers(0, 4, block.size) / 4 + 0.03) * block.lengths + slack).astype(np.int64)
    signals.spike(block, rows & (kinds == "spike"), at, block.amount(1.1, 2.5, size) * block.signs())
    signals.burst(block, rows & (kinds == "burst"), at, lengths, block.amount(2, 3.2, size))
    signals.freeze(block, rows & (kinds == "frozen"), at, lengths)


def spike(block: Block) -> None:
    """Gives each series one spike."""
    signals.spike(block, block.all, _step(block, 0.05, 0.95), block.amount(0.9, 2.5, _calm(block)) * block.signs())


def _places(block: Block) -> list[Steps]:
    """Four steps, in random order, that lie apart and have a tenth of the series free after them."""
    slots = block.rng.random((6, block.size)).argsort(axis=0)[:4]
    return list(((slots + block.rng.uniform(0.1, 0.35, slots.shape)) * block.lengths / 6).astype(np.int64))


def spikes(block: Block) -> None:
    """Gives each series one to four spikes."""
    size, wanted = _calm(block), block.rng.integers(1, 5, block.size)
    for number, at in enumerate(_places(block)):
        signals.spike(block, wanted > number, at, block.amount(1.3, 2.5, size) * block.signs())


def gaps(block: Block, share: float) -> None:
    """Gives each series gaps, of which the first is the longest."""
    _varied(block)
    wanted, longest = block.rng.integers(1, 5, block.size) * block.chance(share), block.position(0.04, 0.1) + 1
    for number, at in enumerate(_places(block)):
        lengths = np.maximum(longest * block.rng.uniform(0.3, 0.7, block.size), 1).astype(np.int64)
        signals.gap(block, wanted > number, at, lengths if number else longest)


def _varied(block: Block) -> Block:
    signals.trend(block, block.chance(0.4), block.choose(_SLOPES), block.amount(1, 4) * block.signs())
    periods = block.whole(6, block.lengths // 3)
    signals.season(block, block.chance(0.6), block.choose(_WAVES), periods, block.amount(0.5, 2))
    signals.random_walk(block, block.chance(0.5), block.amount(0.05, 0.3))
    _white(block, block.amount(0.05, 0.3))
    return block


def _beside(block: Block, low: float = 0.3, high: float = 3) -> Block:
    """An empty block of the same lengths, on a scale of its own."""
    return Block(block.rng, block.lengths, block.amount(low, high))


def correlated(block: Block) -> None:
    """Makes pairs whose correlation is strongly positive, strongly negative or near zero."""
    strong = block.rng.uniform(0.65, 0.98, block.size) * block.signs()
    wanted = np.where(block.chance(2 / 3), strong, block.rng.uniform(-0.09, 0.09, block.size))
    signals.blend(_varied(block), _varied(_beside(block)), wanted.round(2).tolist())


def copies(block: Block) -> None:
    """Makes pairs that are near copies, or hardly correlated."""
    near, far = block.rng.uniform(0.98, 1, block.size), block.rng.uniform(-0.25, 0.25, block.size)
    signals.blend(_varied(block), _varied(_beside(block)), np.where(block.chance(0.5), near, far).round(3).tolist())


def lagged(block: Block, always: bool) -> None:
    """Makes pairs in which the second series follows the first, always or usually with a lag."""
    _red(block, 0.88, 0.96)
    longest = np.minimum(block.lengths // 8, LEAD_IN)
    lags = _drawn(block, np.maximum(longest // 4, 1), longest)
    lags = lags if always else lags * block.chance(2 / 3)
    signals.follower(block, block.all, lags, block.between(0.3, 3), block.between(0.05, 0.3))


def driven(block: Block) -> None:
    """The second series repeats the first a few steps later, under much noise, or has nothing to do with it."""
    _red(block, 0.3, 0.85)
    rows, other = block.chance(2 / 3), _beside(block)
    gains = block.between(0.3, 3) * block.signs(0.7)
    signals.follower(block, rows, block.rng.integers(1, 4, block.size), gains, block.between(0.25, 0.6))
    _red(other, 0.3, 0.8)
    signals.companion(block, ~rows, other)


def two_trends(block: Block) -> None:
    """Makes pairs with a trend each."""
    other = _beside(block)
    for one in (block, other):
        trend(one, share=1)
    signals.companion(block, block.all, other)


def two_cycles(block: Block) -> None:
    """Makes pairs whose periods are equal, or differ by a factor of at least 1.5."""
    other, short = _beside(block), block.whole(6, block.lengths // 15)
    ratios = np.where(block.chance(2 / 3), block.between(1.7, 2.8), 1)
    for one, periods in ((block, short), (other, np.rint(short * ratios).astype(np.int64))):
        signals.season(one, one.all, one.choose(_WAVES), periods, one.scales)
        _white(one, one.amount(0.02, 0.2))
    signals.companion(block, block.all, other)


def two_noises(block: Block) -> None:
    """Makes pairs of slow waves of one size, in which the second series has far more noise."""
    other = _beside(block, 1, 1)
    for one, low, high in ((block, 0.02, 0.07), (other, 0.3, 0.8)):
        periods = one.whole(one.lengths / 5, one.lengths / 3)
        signals.season(one, one.all, one.choose({"sine": 3, "triangle": 1}), periods, one.scales)
        _white(one, one.amount(low, high))
    signals.companion(block, block.all, other)


def two_spreads(block: Block) -> None:
    """Makes pairs in which the second series varies far more."""
    other = _beside(block, 3, 10)
    for one in (block, other):
        signals.season(one, one.all, one.choose(_WAVES), one.whole(6, one.lengths // 3), one.scales)
        _white(one, one.amount(0.05, 0.6))
    signals.companion(block, block.all, other)


PLAIN: dict[str, Callable[[Block], None]] = {
    "trend_or_not": trend,
    "curve": curve,
    "line": line,
    "turn": turn,
    "cycle": cycle,
    "cycle_or_not": cycle_or_not,
    "swell": swell,
    "noise": noise,
    "memory": memory,
    "process": process,
    "stationary_or_not": partial(drift, changes={"none": 3, "trend": 1, "shift": 1, "spread": 1}),
    "drift": partial(drift, changes={"none": 2, "trend": 1, "shift": 1, "spread": 2}),
    "hills": hills,
    "shift": partial(shifts, counts={1: 1}),
    "shift_or_not": partial(shifts, counts={0: 1, 1: 2}),
    "shifts": partial(shifts, counts={0: 1, 1: 1, 2: 1, 3: 1}),
    "spread": partial(spread, always=True),
    "spread_or_not": partial(spread, always=False),
    "anomaly": partial(anomaly, share=1),
    "anomaly_or_not": partial(anomaly, share=0.5),
    "spike": spike,
    "spikes": spikes,
    "gaps": partial(gaps, share=1),
    "gaps_or_not": partial(gaps, share=0.5),
    "correlated": correlated,
    "copies": copies,
    "lagged": partial(lagged, always=True),
    "lagged_or_not": partial(lagged, always=False),
    "driven": driven,
    "two_trends": two_trends,
    "two_cycles": two_cycles,
    "two_noises": two_noises,
    "two_spreads": two_spreads,
}
