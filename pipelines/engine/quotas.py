"""How many examples each dataset of a part gives, and the threshold of priority that takes exactly that many."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.engine.context import Context, PlannedChunk
from tsllm.pipelines.engine.counting import load_sampler
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.tasks.sampling import ALL
from tsllm.pipelines.transforms.calls import Output
from tsllm.sources.base import datasets_named

_FEWEST = 8  # examples of a `fraction`, so that one drop does not leave a part empty

Datasets = Mapping[str, Sequence[PlannedChunk]]
Quotas = dict[str, int | None]  # by dataset; None is the usual number of each group of candidates


def is_sampled(part: Part) -> bool:
    """Returns whether a part takes another number of examples than its task's default."""
    return bool(part.examples or part.tokens or part.fraction != 1 or part.balance.caps or part.balance.weights)


def total_of(part: Part, chunks: Sequence[PlannedChunk], figure: str) -> int:
    """Adds up one field of a part's `ChunkStats` over the chunks."""
    return sum(getattr(chunk.stats[part.name], figure) for chunk in chunks)


def quotas_of(part: Part, possible: Mapping[str, int], usual: Mapping[str, int], wanted: int | None) -> Quotas:
    """Decides how many examples each dataset gives.

    A part with a size, `wanted`, shares it by its temperature. Otherwise the datasets keep their default proportions.
    """
    factors, caps = _by_name(part, "weights", possible), _by_name(part, "caps", possible)
    limits = {name: min([count, *caps[name]]) for name, count in possible.items()}
    if wanted:
        weights = {
            name: count ** (1 / part.balance.temperature) * math.prod(factors[name])
            for name, count in possible.items()
        }
        return dict(apportion(wanted, weights, limits))
    if part.fraction == 1 and not part.balance.weights:
        return {name: None if usual[name] <= limits[name] else limits[name] for name in possible}
    weights, total = {name: count * math.prod(factors[name]) for name, count in usual.items()}, sum(usual.values())
    shares = apportion(max(round(total * part.fraction), min(total, _FEWEST)), weights, possible)
    return {name: min(count, limits[name]) for name, count in shares.items()}


def _by_name(part: Part, option: str, datasets: Mapping[str, int]) -> dict[str, list[int]]:
    """The values of a `balance` option that apply to each dataset."""
    found = defaultdict(list)
    for pattern, value in getattr(part.balance, option).items():
        for name in datasets_named(pattern, datasets, f"Part {part.name!r}: balance.{option}"):
            found[name].append(value)
    return found


def apportion(total: int, weights: Mapping[str, float], limits: Mapping[str, int]) -> dict[str, int]:
    """Shares `total` by weight, within the limits. By Webster's method, so a larger total takes from no one."""
    names = sorted(weights)
    weight, limit = np.array([weights[name] for name in names], float), np.array([limits[name] for name in names])
    limit = np.where(weight > 0, limit, 0)

    def shares(factor: float) -> NDArray[np.int64]:
        return np.asarray(np.minimum(np.floor(weight * factor + 0.5), limit), np.int64)

    low, high = 0.0, float(((limit + 1) / np.where(weight > 0, weight, 1)).max())
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if shares(middle).sum() <= total else (low, middle)
    counts = shares(low)
    counts[np.flatnonzero(shares(high) > counts)[: total - counts.sum()]] += 1  # ties go by name
    return dict(zip(names, counts.tolist(), strict=True))


class PriorityCounts(NamedTuple):
    """The number of a chunk's priorities that are surely below a dataset's threshold, and those near it."""

    part: str
    chunk: int
    sure: int
    near: NDArray[np.int64]
    bounds: tuple[int, int]


def request_tallies(part: Part, datasets: Datasets, quotas: Quotas) -> Iterator[Output]:
    """Asks each chunk for its priorities near the dataset's threshold.

    The threshold lies within eight standard deviations of the quota's share of the candidates.
    """
    for name, quota in quotas.items():
        possible = total_of(part, datasets[name], "possible")
        if quota and quota < possible:
            margin = math.ceil(8 * math.sqrt(quota)) + 32
            bounds = (max(quota - margin, 0) * ALL // possible, min(quota + margin, possible) * ALL // possible)
            for chunk in datasets[name]:
                if chunk.stats[part.name].possible:
                    yield "requests", chunk.number, (part.name, chunk.number, chunk.stats[part.name].key, bounds)


def tally(context: Context, requests: list[tuple[str, int, str, tuple[int, int]]]) -> Iterator[Output]:
    """Answers `request_tallies` from a chunk's stored counts, without reading its data."""
    for part, chunk, key, (low, high) in requests:
        priorities = load_sampler(context, context.parts[part], key).below(high).priorities
        near = priorities[priorities >= low]
        yield "tallies", 0, PriorityCounts(part, chunk, len(priorities) - len(near), near, (low, high))


class Taken(NamedTuple):
    """The examples that a part takes from a dataset, as a threshold on priorities and a count for each chunk."""

    threshold: int | None  # None for the usual number of each group
    counts: dict[int, int]  # by the chunk's number


def take(
    part: Part, chunks: Sequence[PlannedChunk], quota: int | None, tallies: Mapping[int, PriorityCounts]
) -> Taken:
    """Finds the priority below which a dataset has exactly `quota` examples.

    `tallies` has the part's answers to `request_tallies`, by chunk.
    """
    if quota is None:
        return Taken(None, {chunk.number: chunk.stats[part.name].usual for chunk in chunks})
    if not quota:
        return Taken(0, {})
    if quota >= total_of(part, chunks, "possible"):
        return Taken(ALL, {chunk.number: chunk.stats[part.name].possible for chunk in chunks})
    own = [tallies[chunk.number] for chunk in chunks if chunk.number in tallies]
    near = np.sort(np.concatenate([*(one.near for one in own), [own[0].bounds[1]]]))
    threshold = int(near[min(max(quota - sum(one.sure for one in own), 0), len(near) - 1)])
    return Taken(threshold, {one.chunk: one.sure + int(np.count_nonzero(one.near < threshold)) for one in own})
