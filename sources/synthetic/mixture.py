"""Realistic series for forecasting, from five generators. Each gets the level and precision of a named metric."""

import math
from collections.abc import Iterator

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel
from tsllm.sources.synthetic import processes
from tsllm.sources.synthetic.domains import Metric
from tsllm.sources.synthetic.processes import Clocks
from tsllm.sources.synthetic.settings import MEASURED, Generated, bounds_of, draw_settings, level_of
from tsllm.sources.synthetic.signals import LEAD_IN, Block, Facts, Steps

COUNTS = "counts"
_PROCESSES = {
    "calendar": processes.calendar,
    "sarima": processes.sarima,
    "gaussian_process": processes.gaussian_process,
    COUNTS: processes.calendar,  # the log of their rate
    "pulses": processes.pulses,
}
GENERATORS = tuple(_PROCESSES)


def generate(generator: str, rng: np.random.Generator, lengths: Steps, pairs: float) -> Iterator[Generated]:
    """Yields a series for each length, of which the share `pairs` get a second channel.

    That channel mixes noise with the first, `lag` steps later and with a `weight`. The fact `pair` has both, and names
    the first channel as `base`.
    """
    settings = draw_settings(rng, lengths, ("count",) if generator == COUNTS else MEASURED, cyclic=0.8)
    block = Block(rng, lengths, np.ones(len(lengths)))
    course = _PROCESSES[generator](block, Clocks(block, settings))
    paired = block.chance(pairs).tolist()
    for row, (setting, length) in enumerate(zip(settings, lengths.tolist(), strict=True)):
        facts: Facts = {"generator": generator}
        own = course[row, LEAD_IN : LEAD_IN + length]
        observe = _counted if generator == COUNTS else _measured
        channels = [observe(own, setting.metrics[0], rng)]
        if paired[row]:
            lag = int(rng.integers(min(length // 8, LEAD_IN) + 1)) * int(rng.integers(2))
            correlation = round(float(rng.uniform(-0.7, 1)), 2)
            earlier = course[row, LEAD_IN - lag :][:length]
            rest = processes.autoregressive(rng.standard_normal((1, length)), rng.uniform(0.3, 0.98, (1, 1)))[0]
            other = correlation * earlier + math.sqrt(1 - correlation**2) * 0.6 * rest
            facts["pair"] = {"base": channels[0].name, "lag": lag, "weight": correlation}
            channels.insert(int(rng.integers(2)), _measured(other, setting.metrics[1], rng))
        yield Generated(setting, channels, facts)


def _measured(course: Floats, metric: Metric, rng: np.random.Generator) -> Channel:
    """An amount varies in proportion to its level or stops at zero, and a share levels off towards 0 and 100."""
    draws = rng.random(5).tolist()
    level = level_of(metric, draws[0])
    variation = 0.04 * 6 ** draws[1] if metric.kind == "price" else 0.1 * 9 ** draws[1]
    if metric.kind == "gauge":
        spread = metric.spread * 0.5 * 3 ** draws[1]
        values = level + spread * course
    elif metric.kind == "share":
        spread = variation * level * (1 - level / 100)
        values = 100 / (1 + (100 / level - 1) * np.exp(-variation * course))
    elif draws[2] < 0.75 or metric.kind == "price":
        spread, values = variation * level, level * np.exp(variation * np.minimum(course, 4 / variation))
    else:
        spread = 1.5 * variation * level
        values = level + spread * course
    # Most instruments resolve thousands of levels within the spread, and some only tens.
    decimals = math.ceil((0.3 + 1.5 * draws[4] if draws[3] < 0.22 else 2 + 2.5 * draws[4]) - math.log10(spread))
    return Channel(metric.name, np.maximum(values, bounds_of(metric)[0]).round(decimals) + 0.0, metric.unit)


def _counted(course: Floats, metric: Metric, rng: np.random.Generator) -> Channel:
    """Negative binomial counts, which are mostly zero where the rate is low, or their running total."""
    draws = rng.random(4).tolist()
    level = level_of(metric, draws[0])
    shape = (1 + level) ** 0.5 * 1000 ** draws[2]
    is_total = draws[3] < 0.08
    rates = level * np.exp(np.minimum((1.5 if is_total else 0.15 * 6 ** draws[1]) * course, 5))
    counts = rng.poisson(rates * rng.gamma(shape, 1 / shape, len(course))).astype(np.float64)
    return Channel(f"{metric.name} to date", counts.cumsum()) if is_total else Channel(metric.name, counts)
