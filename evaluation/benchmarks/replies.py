"""From the score of one reply in words to the marks that add up over a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsllm.evaluation.benchmarks.base import ACCURACY, DETECTION, UNPARSABLE, Marks, detected, judged
from tsllm.evaluation.metrics import CLASSES, Metric
from tsllm.evaluation.rewards import Score

REPLY_METRICS = {
    "accuracy": ACCURACY,
    **UNPARSABLE,
    "chance": Metric("chance", "questions"),
    "relative_error": Metric("relative_error", "numbers", "score"),
    "mae": Metric("absolute_error", "stated_numbers"),
    **DETECTION,  # of the steps of anomalies, and of each class
    "micro_f1": Metric("label_hits", "label_mean", "score"),
    "macro_f1": replace(DETECTION["f1"], average="classes"),
    "reward": Metric("reward", "rewarded", "score"),
}


def reply_marks(score: Score, meta: Mapping[str, Any], steps: int) -> Marks:
    """Marks one reply. A reply that cannot be read never scores above one that can.

    `steps` is the length of the prompt's series.
    """
    kind, reward, given, truth = score
    if kind in ("ranges", "events", "statistics"):
        marks = {"reward": reward, "rewarded": 1, "asked": 1, "unparsable": int(given is None)}
    else:
        marks = judged(given, reward == 1)
    if kind == "option":
        return marks | {"chance": 1 / len(meta["options"])}
    if kind == "number":
        marks |= {"numbers": 1, "relative_error": _relative_error(given, truth, meta["tolerance"])}
        return marks | ({} if given is None else {"stated_numbers": 1, "absolute_error": abs(given - truth)})
    if kind == "statistics":
        errors = [_relative_error((given or {}).get(name), value, truth["std"]) for name, value in truth.items()]
        return marks | {"numbers": len(errors), "relative_error": sum(errors)}
    if kind == "labels":
        named = given or frozenset()
        classes = {name: detected(name in named & truth, name in named, name in truth) for name in named | truth}
        return marks | detected(len(named & truth), len(named), len(truth), "label_") | {CLASSES: classes}
    if kind == "ranges":
        present = _steps_in(truth, steps)
        flagged = ~present if given is None else _steps_in(given, steps)
        return marks | detected(int((flagged & present).sum()), int(flagged.sum()), int(present.sum()))
    return marks


def _relative_error(given: float | None, truth: float, least_size: float) -> float:
    """Capped at 1, so that one wild number cannot rule the mean."""
    if given is None:
        return 1.0
    error, size = abs(given - truth), max(abs(truth), least_size)
    return error / size if error < size else float(error > 0)


def _steps_in(ranges: Sequence[tuple[int, int]], steps: int) -> NDArray[np.bool_]:
    inside = np.zeros(steps, np.bool_)
    for first, last in ranges:
        inside[first : last + 1] = True
    return inside
