"""Whether the level and the spread stay as they are."""

import math
from typing import NamedTuple

import numpy as np

from tsllm.pipelines.tasks.grounded.old.cycles import has_no_cycle
from tsllm.pipelines.tasks.grounded.old.family import Finding, Topic
from tsllm.pipelines.tasks.grounded.window import (
    Window,
    autocorrelation,
    in_words,
    is_noisy,
    part,
    part_means,
    peak,
    size,
)
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("stationarity")


class Quarters(NamedTuple):
    means: list[float]
    stds: list[float]
    level_moves: bool | None  # None where it is not clear
    spread_moves: bool | None

    def in_words(self, w: Window) -> tuple[str, Facts]:
        stds = in_words([size(std) for std in self.stds])
        why = f"The four quarters have means of {w.numbers(self.means)}, and standard deviations of {stds}."
        return why, {"quarter_means": self.means, "quarter_stds": self.stds}


def compare_quarters(w: Window) -> Quarters:
    means = part_means(w.z, 4)
    stds = np.sqrt(np.maximum(part_means(w.z**2, 4) - means**2, 0)).tolist()
    # A trend or a shift widens its quarter, but hardly changes the size of a typical step.
    steps = part_means(np.abs(w.z[1:] - w.z[:-1]), 4).tolist()
    apart, widest = float(np.ptp(means)), max(stds)
    deviations = w.z[part(w.n, stds.index(widest))] - means[stds.index(widest)]
    error = 1 / math.sqrt(w.n / 4) if is_noisy(deviations) else 0
    quick = np.count_nonzero(deviations[1:] * deviations[:-1] < 0) >= 6  # slow swings are as much level as spread

    level = None
    if apart >= 1.5 * math.sqrt(sum(std * std for std in stds) / 4):
        level = True
    elif quick and apart <= min(max(0.4, 4.2 * error), 0.8) * widest:
        level = False

    spread = None
    if level or widest <= (1 + min(max(0.3, 3.7 * error), 0.7)) * min(stds):
        spread = False if max(steps) <= (1 + min(w.band(10, 0.5), 0.9)) * min(steps) else None
    elif quick and widest >= 2.5 * min(stds) and max(steps) >= 2 * min(steps):
        wide = np.count_nonzero(np.abs(deviations) > widest / 2)
        spread = True if wide >= 0.45 * len(deviations) else None  # or it is one spike
    return Quarters([w.level(z) for z in means.tolist()], [std * w.std for std in stds], level, spread)


def _made_drift(facts: Facts) -> str:
    return (
        "spread" if "variance_shift" in facts else "level" if facts.keys() & {"trend", "level_shifts"} else "neither"
    )


@TOPIC.verdict(
    {
        "yes": ("Stationary", "The series looks stationary."),
        "no": ("Not stationary", "The series does not look stationary."),
    },
    subject="stationary_or_not",
    made=lambda facts: "yes" if _made_drift(facts) == "neither" else "no",
    least=112,
)
def is_stationary(w: Window) -> Finding | None:
    quarters = compare_quarters(w)
    why, facts = quarters.in_words(w)
    if quarters.level_moves or quarters.spread_moves:
        return Finding("no", f"{why} So the {'level' if quarters.level_moves else 'spread'} changes with time.", facts)
    steady = quarters.level_moves is False and quarters.spread_moves is False
    # People disagree on whether a steady cycle is stationary, so none is called so.
    if steady and autocorrelation(w.z, 1) <= 0.3 and peak(w.z) <= 5 and has_no_cycle(w):
        return Finding("yes", f"{why} Neither changes much, and there is no cycle.", facts)
    return None


@TOPIC.verdict(
    {
        "level": ("Only the level", "The level changes over time, while the spread around it stays the same."),
        "spread": ("Only the spread", "The spread changes over time, while the level stays the same."),
        "neither": ("Neither of them", "Both the level and the spread stay the same over time."),
    },
    subject="drift",
    made=_made_drift,
    least=96,
)
def what_drifts(w: Window) -> Finding | None:
    quarters = compare_quarters(w)
    verdicts: dict[tuple[bool | None, bool | None], str]
    verdicts = {(True, False): "level", (False, True): "spread", (False, False): "neither"}
    verdict = verdicts.get((quarters.level_moves, quarters.spread_moves))
    if verdict is None or (verdict == "neither" and peak(w.z) > 5):
        return None
    if verdict != "level":
        return Finding(verdict, *quarters.in_words(w))
    steps = (part_means(np.abs(np.diff(w.z)), 4) * w.std).tolist()
    why = (
        f"The four quarters have means of {w.numbers(quarters.means)}. Within them, neighbouring values differ by "
        f"{in_words([size(step) for step in steps])} on average."
    )
    return Finding(verdict, why, {"quarter_means": quarters.means, "quarter_steps": steps})
