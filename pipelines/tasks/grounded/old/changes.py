"""Abrupt and lasting changes of level or of spread."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tsllm.pipelines.tasks.grounded.old.family import Finding, Topic, amount, direction
from tsllm.pipelines.tasks.grounded.old.stability import compare_quarters
from tsllm.pipelines.tasks.grounded.window import Window, in_words, is_noisy, mean, part_means, peak, rms, size
from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("changes")


class Levels(NamedTuple):
    at: list[int]  # the first step at each new level
    means: list[float]
    scatter: float

    def in_words(self, w: Window) -> tuple[str, Facts]:
        why = f"The values scatter around {w.rough(self.means[0])} from start to end, with no lasting move."
        if self.at:
            later = [f"{w.rough(level)} from step {at}" for at, level in zip(self.at, self.means[1:], strict=True)]
            why = (
                f"The level is about {in_words([f'{w.rough(self.means[0])} at first', *later])}. "
                f"The scatter around it has a standard deviation of only {size(self.scatter)}."
            )
        return why, {"shifts_at": self.at, "levels": self.means, "scatter": self.scatter}


def find_levels(w: Window) -> Levels | None:
    """Cuts where it helps most, up to three times. The series must be flat between the cuts, and jump at each."""
    left, edges = w.z.copy(), [0, w.n]
    offers = [_best_cut(left, 0, w.n)]
    while (best := max(offers))[0] > max(0.02, 13 / w.n) * float(left @ left) + 1e-9:
        if len(edges) > 4:
            return None
        offers.remove(best)
        _, at, start, stop = best
        edges.append(at)
        for first, last in ((start, at), (at, stop)):
            left[first:last] -= mean(left[first:last])
            offers.append(_best_cut(left, first, last))
    edges.sort()
    if min(np.diff(edges)) < max(w.n / 12, 4):
        return None
    means, scatter = [float(w.z[start] - left[start]) for start in edges[:-1]], rms(left)
    for at, (before, after) in zip(edges[1:-1], pairwise(means), strict=True):
        sudden = (mean(w.z[at : at + 3]) - mean(w.z[at - 3 : at])) / ((after - before) or 1)
        if abs(after - before) < max(4 * scatter, 0.4) or sudden < 0.55:
            return None
    if scatter < 1e-6:
        scatter = 0.0
    elif not _is_flat(w, left / scatter):
        return None
    return Levels(edges[1:-1], [w.level(z) for z in means], scatter * w.std)


def _is_flat(w: Window, left: Floats) -> bool:
    sixteenths, quarters = (w.band(14, 0.5), 0.8) if is_noisy(left) else (0.8, 0.45)
    if peak(left) > math.sqrt(2 * math.log(w.n)) + 0.9:  # beyond the farthest of so many Gaussian values
        return False
    return bool(peak(part_means(left, 16)) <= sixteenths and np.ptp(part_means(left, 4)) <= quarters)


def _best_cut(centred: Floats, start: int, stop: int) -> tuple[float, int, int, int]:
    """By how much it lowers the sum of squares, where it lies, and the stretch."""
    n, shortest = stop - start, max(len(centred) // 16, 2)
    if n < 2 * shortest:
        return 0.0, start, start, stop
    before = np.arange(shortest, n - shortest + 1)
    gains = centred[start : stop - shortest].cumsum()[shortest - 1 :] ** 2 / (before * (n - before))
    best = int(gains.argmax())
    return float(gains[best]) * n, start + shortest + best, start, stop


def find_spread_change(w: Window) -> str | None:
    quarters = compare_quarters(w)
    if quarters.level_moves is not False or quarters.spread_moves is None:
        return None
    if not quarters.spread_moves:
        return "none" if peak(w.z) <= 5 else None
    first, *middle, last = quarters.stds
    narrow, wide = sorted((first, last))
    one_way = wide >= 2.5 * narrow and all(narrow / 1.7 <= std <= wide * 1.7 for std in middle)
    return direction(last - first) if one_way else None


def _shift(facts: Facts) -> Facts:
    return dict(facts.get("level_shifts", [{"size": 0}])[0])


def _one_shift(w: Window) -> Levels | None:
    levels = find_levels(w)
    return levels if levels and len(levels.at) == 1 else None


@TOPIC.verdict(
    {
        "up": ("A jump to a higher level", "The series jumps to a higher level and stays there."),
        "down": ("A drop to a lower level", "The series drops to a lower level and stays there."),
        "none": ("No change of level", "The series keeps one level throughout."),
    },
    subject="shift_or_not",
    made=lambda facts: direction(_shift(facts)["size"]),
    least=96,
)
def level_shift(w: Window) -> Finding | None:
    levels = find_levels(w)
    if not levels or len(levels.at) > 1:
        return None
    return Finding(direction(levels.means[-1] - levels.means[0]), *levels.in_words(w))


@TOPIC.number(
    "The new level begins at about step {answer}.",
    subject="shift",
    made=lambda facts: _shift(facts)["at"],
    least=32,
    options=True,
)
def level_shift_position(w: Window) -> Finding | None:
    levels = _one_shift(w)
    return amount(levels.at[0], max(w.n // 50, 2), *levels.in_words(w)) if levels else None


@TOPIC.number(
    "The level changes by about {answer}.", subject="shift", made=lambda facts: _shift(facts)["size"], least=32
)
def level_shift_size(w: Window) -> Finding | None:
    if not (levels := _one_shift(w)):
        return None
    change = levels.means[1] - levels.means[0]
    return amount(w.rough(change), 0.15 * abs(change), *levels.in_words(w))


@TOPIC.verdict(
    {
        "0": ("No shift", "The level never shifts."),
        "1": ("One shift", "The level shifts exactly once."),
        "2": ("Two shifts", "The level shifts exactly twice."),
        "3": ("Three shifts", "The level shifts exactly three times."),
    },
    subject="shifts",
    made=lambda facts: str(len(facts.get("level_shifts", ()))),
    least=96,
)
def level_shift_count(w: Window) -> Finding | None:
    levels = find_levels(w)
    return Finding(str(len(levels.at)), *levels.in_words(w)) if levels else None


@TOPIC.verdict(
    {
        "up": ("It becomes more volatile", "The series becomes more volatile."),
        "down": ("It becomes calmer", "The series becomes calmer."),
        "none": ("Its volatility stays the same", "The volatility of the series stays about the same."),
    },
    subject="spread_or_not",
    made=lambda facts: direction(facts.get("variance_shift", {"factor": 1})["factor"] - 1),
    least=96,
)
def spread_change(w: Window) -> Finding | None:
    if (change := find_spread_change(w)) is None:
        return None
    stds = compare_quarters(w).stds
    why = f"The four quarters have standard deviations of {in_words([size(std) for std in stds])}."
    return Finding(change, why, {"quarter_stds": stds})


@TOPIC.number(
    "The volatility changes at about step {answer}.",
    subject="spread",
    made=lambda facts: facts["variance_shift"]["at"],
    least=128,
    options=True,
)
def spread_change_position(w: Window) -> Finding | None:
    if find_spread_change(w) in (None, "none"):
        return None
    margin, tolerance = w.n // 8, w.n // 20
    counts = np.arange(margin, w.n - margin + 1)
    sums = (w.z**2).cumsum()[counts - 1]
    before, after = sums / counts + 1e-12, np.maximum(w.n - sums, 0) / (w.n - counts) + 1e-12
    misfit = counts * np.log(before) + (w.n - counts) * np.log(after)  # of two Gaussians, as twice a log-likelihood
    best = int(misfit.argmin())
    at = margin + best
    likely = (misfit <= misfit[best] + 4).nonzero()[0]
    if max(best - likely[0], likely[-1] - best) > tolerance:
        return None
    # A gradual change has no one step.
    near = rms(w.z[at - margin : at]), rms(w.z[at : at + margin])
    if max(near) < 2.2 * min(near):
        return None
    first, second = (math.sqrt(variance[best]) * w.std for variance in (before, after))
    why = f"The standard deviation is about {size(first)} before step {at}, and about {size(second)} from then on."
    return amount(at, tolerance, why, {"at": at, "std_before": first, "std_after": second})
