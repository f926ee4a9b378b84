"""Systems of several named channels: a fault that spreads, a leader with followers, or channels that move together.

Roles are assigned at random after the channels are named, so a channel's name, scale and place reveal nothing.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.domains import Domain, Metric
from tsllm.sources.synthetic.processes import autoregressive
from tsllm.sources.synthetic.settings import MEASURED, Generated, draw_settings, placed
from tsllm.sources.synthetic.signals import Facts, Steps

Rng = np.random.Generator
System = tuple[Floats, Facts]  # values shaped (channels, steps), in the order of the names


def _log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _noise(rng: Rng, count: int, steps: int, least: float, most: float) -> Floats:
    """Independent AR(1) series of unit variance, with coefficients from `least` to `most`."""
    return autoregressive(rng.standard_normal((count, steps)), rng.uniform(least, most, (count, 1)))


def _drivers(rng: Rng, count: int, steps: int) -> Floats:
    """Series with memory, and for some a cycle, that are uncorrelated with each other and have unit variance."""
    memory = max(1 - 12 / steps, 0.3)
    drivers = _noise(rng, count, steps, memory / 2, min(memory, 0.95))
    periods, phases = rng.uniform(4, max(steps / 4, 5), (count, 1)), rng.uniform(0, 2 * np.pi, (count, 1))
    drivers += (rng.random((count, 1)) < 0.4) * 1.5 * np.sin(2 * np.pi * np.arange(steps) / periods + phases)
    drivers -= drivers.mean(axis=1, keepdims=True)
    return np.asarray(np.linalg.qr(drivers.T)[0].T * math.sqrt(steps))


def _blurred(rng: Rng, signals: Floats) -> Floats:
    """Adds noise of each channel's own, from faint to half as large as the signal."""
    sizes = _log_uniform(rng, 0.15, 0.5) * rng.uniform(0.7, 1.2, (len(signals), 1))
    return np.asarray(signals + sizes * rng.standard_normal(signals.shape))


def fault(rng: Rng, names: list[str], steps: int) -> System:
    """A fault starts in one channel and reaches up to seven others later. A fifth of the systems have none.

    The fact `fault` is None, or has the `kind`, the `root` channel, and the `affected` channels in time order. Each of
    these has `channel`, `at`, `length` and `sigma`, its size in standard deviations of the noise.
    """
    values = _noise(rng, len(names), steps, 0, 0.3)
    if rng.random() < 0.2:
        return values, {"fault": None}
    count = int(rng.integers(1, min(len(names) - 1, 8) + 1) if rng.random() < 0.2 else 0)
    count = count or int(rng.integers(2, min(len(names), 8) + 1))
    longest_delay = max(int(0.4 * steps / count), 1)
    delays = rng.integers(max(longest_delay // 3, 1), longest_delay + 1, count)
    delays[0] = rng.integers(max(int(0.15 * steps), 1), int(0.4 * steps) + 1)
    kind = ("shift", "excursion", "spike")[rng.choice(3, p=(0.45, 0.4, 0.15))]
    lasts = {"shift": steps, "excursion": max(int(rng.uniform(0.08, 0.18) * steps), 2), "spike": 1}[kind]
    weakest = _log_uniform(rng, 6 if kind == "spike" else 3, 10)
    affected: list[Facts] = []
    for index, at in enumerate(delays.cumsum().tolist()):
        if at < steps - 1:
            sigma = round(weakest * rng.uniform(1, 1.6), 1) * (1 if rng.random() < 0.6 else -1)
            values[index, at : at + lasts] += sigma
            affected.append({"channel": names[index], "at": at, "length": min(lasts, steps - at), "sigma": sigma})
    return values, {"fault": {"kind": kind, "root": names[0], "affected": affected}}


def leader(rng: Rng, names: list[str], steps: int) -> System:
    """Followers repeat one channel's movements, each after a lag of its own. Any others are unrelated."""
    shortest, longest = min(max(steps // 48, 1), 16), min(max(steps // 10, 2), 48)
    count = int(rng.integers(2, min(len(names) - 1, longest - shortest + 1, 8) + 1))
    lags = [0, *sorted(rng.choice(np.arange(shortest, longest + 1), count, replace=False).tolist())]
    values = _noise(rng, len(names), steps + longest, 0.6, 0.9)
    driver, values = values[0].copy(), values[:, :steps]
    signs = [1, *np.where(rng.random(count) < 0.8, 1, -1).tolist()]
    for index, (lag, sign) in enumerate(zip(lags, signs, strict=True)):
        values[index] = sign * driver[longest - lag :][:steps]
    followers = [{"channel": names[i], "lag": lags[i], "sign": signs[i]} for i in range(1, count + 1)]
    return _blurred(rng, values), {"leader": names[0], "followers": followers}


def odd_one(rng: Rng, names: list[str], steps: int) -> System:
    """All channels move together but one, which is unrelated or moves against them."""
    common, own = _drivers(rng, 2, steps)
    opposite = bool(rng.random() < 0.3)
    values = np.array([-common if opposite else own] + [common] * (len(names) - 1))
    return _blurred(rng, values), {"odd_one": names[0], "relation": "opposite" if opposite else "unrelated"}


def groups(rng: Rng, names: list[str], steps: int) -> System:
    """Up to three groups of two or more channels move together, and up to two channels go their own way."""
    independent = int(rng.integers(len(names) < 4, min(len(names) - 2, 2) + 1))
    members = len(names) - independent
    count = int(rng.integers(1 if independent else 2, min(members // 2, 3) + 1))
    belongs = [*range(count), *range(count), *rng.integers(count, size=members - 2 * count).tolist()]
    values = _drivers(rng, count + independent, steps)[[*belongs, *range(count, count + independent)]]
    found = [sorted(names[i] for i, own in enumerate(belongs) if own == group) for group in range(count)]
    return _blurred(rng, values), {"groups": found}


def together(rng: Rng, names: list[str], steps: int) -> System:
    """All channels move together."""
    return _blurred(rng, _drivers(rng, 1, steps).repeat(len(names), axis=0)), {"groups": [sorted(names)]}


def pair(rng: Rng, names: list[str], steps: int) -> System:
    """Two channels move together, and each of the others follows them loosely at most."""
    values = _noise(rng, len(names), steps, 0.4, 0.8)
    weights = np.concatenate([[1.0, 1.0], rng.uniform(0, 0.6, len(names) - 2)])[:, None]
    values = weights * _drivers(rng, 1, steps) + np.sqrt(1 - weights**2) * values
    return _blurred(rng, values), {"groups": [sorted(names[:2])]}


def coupled(first: Floats, second: Floats, quarter: int) -> Floats:
    """Changes the second series to copy the first in one quarter, and to be uncorrelated with it in the rest."""
    steps, result = len(first), second.copy()
    for index in range(4):
        own = slice(index * steps // 4, (index + 1) * steps // 4)
        guide = first[own] - first[own].mean()
        shared = guide * (guide @ second[own]) / (guide @ guide or 1)
        result[own] = first[own] if index == quarter else second[own] - shared
    return result


def episode(rng: Rng, names: list[str], steps: int) -> System:
    """Two channels move together in one quarter of the steps. Otherwise all are unrelated."""
    memory = min(max(1 - 32 / steps, 0.3), 0.97)
    values, quarter = _noise(rng, len(names), steps, memory, memory), int(rng.integers(4))
    values[1] = coupled(values[0], values[1], quarter)
    start, stop = quarter * steps // 4, (quarter + 1) * steps // 4
    facts = {"episode": {"channels": sorted(names[:2]), "at": start, "length": stop - start}}
    return values + 0.12 * rng.standard_normal(values.shape), facts


SYSTEMS: dict[str, Callable[[Rng, list[str], int], System]] = {
    "system_fault": fault,
    "system_leader": leader,
    "system_odd_one": odd_one,
    "system_groups": groups,
    "system_together": together,
    "system_pair": pair,
    "system_episode": episode,
}


def _named(rng: Rng, domain: Domain, count: int) -> list[Metric]:
    """The metrics of one site, or a few metrics at each of several sites."""
    metrics = [metric for metric in domain.metrics if metric.kind in MEASURED]
    metrics = [metrics[index] for index in rng.permutation(len(metrics))]
    if count <= len(metrics) and rng.random() < 0.7:
        return metrics[:count]
    each, first = int(rng.integers(1, min(len(metrics), count // 2) + 1)), int(rng.integers(1, 20))
    return [
        metrics[index % each]._replace(name=f"{domain.site} {first + index // each} {metrics[index % each].name}")
        for index in range(count)
    ]


def generate(subject: str, rng: Rng, lengths: Steps, channels: tuple[int, int]) -> Iterator[Generated]:
    """Yields a system of this subject for each length. `channels` is the range of its number of channels."""
    for setting, steps in zip(draw_settings(rng, lengths, MEASURED), lengths.tolist(), strict=True):
        metrics = _named(rng, setting.domain, int(_log_uniform(rng, channels[0], channels[1] + 1)))
        roles = rng.permutation(len(metrics))
        values, facts = SYSTEMS[subject](rng, [metrics[index].name for index in roles], steps)
        draws = rng.random((len(metrics), 2)).tolist()
        made = [placed(*each)[0] for each in zip(values[roles.argsort()], metrics, draws, strict=True)]
        yield Generated(setting, made, {"generator": subject, **facts})
