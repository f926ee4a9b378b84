"""The shapes that recur in a dataset: windows sampled from its series, clustered, and put into words."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tsllm.analysis import Scope, Signal, format_duration, uncited
from tsllm.analysis.arrays import part_means
from tsllm.analysis.functions.cycles import clear_cycles
from tsllm.analysis.functions.shifts import shift_count
from tsllm.analysis.functions.spikes import spike_count
from tsllm.analysis.functions.trend import find_trend
from tsllm.pipelines.tasks.describing import describe
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.windows import observed_in_windows
from tsllm.schemas.example import Floats, Series
from tsllm.schemas.record import Channel
from tsllm.templates.aspects import listed, standardised

SAMPLED = 2048  # windows of each length
NEIGHBOURS = 5
_GOLDEN = (math.sqrt(5) - 1) / 2
_STARTS, _ROUNDS = 4, 30  # of k-means
_LEAST_APART = 0.25  # of a window. Any nearer, and its neighbours would be itself, a step or two later


class Cluster(NamedTuple):
    """A group of similar windows, found by k-means."""

    centre: Floats
    members: list[Floats]  # the window nearest the centre, and then its neighbours


class _Drawn(NamedTuple):
    rank: float
    series: str
    start: int
    values: Floats


class WindowSample:
    """Keeps the windows of lowest rank. Ranks spread evenly over each series, and follow from its name alone."""

    def __init__(self, length: int, seed: int) -> None:
        self._length, self._seed = length, seed
        self._drawn: list[_Drawn] = []
        self._highest = 1.0

    def offer(self, series: str, channel: Channel) -> None:
        """Considers each window of the channel that has no gap. `series` is the channel's unique name."""
        if not (possible := range(len(channel.values) - self._length + 1)):
            return
        starts = np.flatnonzero(observed_in_windows(channel, possible, self._length) == self._length)
        ranks = (Dice(f"{self._seed} {series}").below(1 << 53) / (1 << 53) + starts * _GOLDEN) % 1
        low = np.flatnonzero(ranks <= self._highest)
        for index in low[np.argsort(ranks[low])[:SAMPLED]]:
            start = int(starts[index])
            self._drawn.append(_Drawn(ranks[index], series, start, channel.values[start:][: self._length].copy()))
        if len(self._drawn) >= 2 * SAMPLED:
            self._highest = self._lowest()[-1].rank

    def _lowest(self) -> list[_Drawn]:
        self._drawn = sorted(self._drawn, key=lambda drawn: drawn[:3])[:SAMPLED]
        return self._drawn

    def windows(self) -> Floats:
        """Returns the sampled windows, standardised, with shape (windows, steps)."""
        return np.array([standardised(drawn.values) for drawn in self._lowest()])

    def clusters(self, count: int) -> list[Cluster]:
        """Clusters the windows by k-means. There are fewer than `count` if they have fewer shapes."""
        if not len(windows := self.windows()):
            return []
        runs = (_k_means(windows, count, Dice(f"{self._seed} k-means {start}")) for start in range(_STARTS))
        centres = min(runs, key=lambda centres: round(float(_distances(windows, centres).min(axis=1).mean()), 6))
        distances = _distances(windows, centres)
        clusters = []
        for number in np.unique(distances.argmin(axis=1)):
            own = np.flatnonzero(distances.argmin(axis=1) == number)
            typical = own[distances[own, number].argmin()]
            nearest = own[_distances(windows[own], windows[[typical]])[:, 0].argsort(kind="stable")]
            clusters.append(Cluster(centres[number], [windows[index] for index in self._apart([typical, *nearest])]))
        return clusters

    def _apart(self, indices: Sequence[int]) -> list[int]:
        taken: list[int] = []
        for index in indices:
            new = self._drawn[index]
            twins = (old for old in map(self._drawn.__getitem__, taken) if old.series == new.series)
            if all(abs(old.start - new.start) >= _LEAST_APART * self._length for old in twins):
                taken.append(index)
            if len(taken) > NEIGHBOURS:
                break
        return taken


def _distances(windows: Floats, centres: Floats) -> Floats:
    """Squared, and rounded so that no tie hangs on a processor's last bits."""
    return np.column_stack([np.square(windows - centre).mean(axis=1) for centre in centres]).round(9)


def _k_means(windows: Floats, count: int, dice: Dice) -> Floats:
    from scipy.cluster.vq import kmeans2

    # The start of k-means++, drawn with dice because a library's generator may change.
    picks = [dice.below(len(windows))]
    while len(picks) < count and (reach := _distances(windows, windows[picks]).min(axis=1).cumsum())[-1]:
        picks.append(int(reach.searchsorted(reach[-1] * dice.below(1 << 32) / (1 << 32), "right")))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about an empty cluster, which the caller drops
        return np.asarray(kmeans2(windows, windows[picks], _ROUNDS, minit="matrix")[0])


def typical_in_words(window: Floats, patches: int) -> str:
    """Describes a cluster's typical window, with the mean of each of its patches."""
    if not window.any():
        return "It is constant."
    said = [uncited(describe(Scope([Series("series", window)]), Dice("typical window"), "brief"))]
    if 1 < patches < len(window):
        said.append(f"Its {patches} patches average {listed(part_means(window, patches), 0.1)}.")
    return " ".join(said)


def shared_in_words(neighbours: Sequence[Floats]) -> str:
    """Describes what the neighbours of a typical window have in common."""
    if not neighbours:
        return "No other stretch is like it."
    return f"Of the {len(neighbours)} most like it, {traits(neighbours)}."


def traits(windows: Sequence[Floats]) -> str:
    """Says in words how many of the windows rise, trend, repeat or jump."""
    signals = [Signal(window) for window in windows]
    said = [f"{sum(window[-1] > window[0] for window in windows)} ended higher than at the start"]
    for way, word in (("up", "upward"), ("down", "downward")):
        if count := sum(find_trend(signal).direction == way for signal in signals):
            said.append(f"{count} trended {word}")
    periods = Counter(round(cycle.period) for signal in signals for cycle in clear_cycles(signal)[:1])
    for period, count in periods.most_common(1):
        said.append(f"{count} repeated about every {format_duration(period)}")
    if count := sum(bool(spike_count(signal) or shift_count(signal)) for signal in signals):
        said.append(f"{count} had a spike or a jump")
    return f"{', '.join(said[:-1])} and {said[-1]}" if len(said) > 1 else said[0]
