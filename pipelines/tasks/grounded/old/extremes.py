"""The highest and the lowest values, and where they lie. All skip gaps."""

import numpy as np

from tsllm.pipelines.tasks.grounded.old.family import Finding, Topic, amount, in_quarters
from tsllm.pipelines.tasks.grounded.window import QUARTERS, Window, part, quarter_in_words, quarter_of
from tsllm.schemas.example import Floats

TOPIC = Topic("extremes")
_WORDS = {1: "highest", -1: "lowest"}


def _heights(w: Window, sign: int) -> Floats:
    """Upside down for the minimum, with gaps at the very bottom."""
    return np.where(np.isnan(w.values), -np.inf, sign * w.values) if w.missing else sign * w.values


def extreme_at(w: Window, sign: int) -> int:
    return int(_heights(w, sign).argmax())


def _extreme(w: Window, sign: int) -> Finding:
    at = extreme_at(w, sign)
    value = float(w.values[at])
    why = f"The series first reaches its {_WORDS[sign]} point at step {at}."
    why = why if w.range else "All of the values are equal."
    return amount(w.number(value), 0.02 * w.range, why, {"value": value, "at": at})


def _near(w: Window, sign: int, share: float) -> tuple[int, int, int]:
    """The extreme's step, and the first and the last step that come within this share of the range of it."""
    heights = _heights(w, sign)
    at = int(heights.argmax())
    close = (heights >= heights[at] - share * w.range).nonzero()[0]
    return at, int(close[0]), int(close[-1])


def _position(w: Window, sign: int) -> Finding | None:
    tolerance = max(w.n // 20, 1)
    for share, reach in ((0.1, 2 * tolerance), (0.03, tolerance)):
        at, first, last = _near(w, sign, share)
        if not w.varies or max(at - first, last - at) > reach:
            return None
    value = float(w.values[at])
    why = f"The {_WORDS[sign]} value is {w.number(value)}, and no other part of the series comes close to it."
    return amount(at, tolerance, why, {"value": value, "at": at})


def _quarter(w: Window, sign: int) -> Finding | None:
    at, first, last = _near(w, sign, 0.1)
    index = quarter_of(w.n, at)
    steps = part(w.n, index)
    if not w.varies or first < steps.start or last >= steps.stop:
        return None
    value = float(w.values[at])
    why = f"The {_WORDS[sign]} value, {w.number(value)}, is at step {at}. {quarter_in_words(w.n, index)}"
    return Finding(QUARTERS[index], why, {"value": value, "at": at})


@TOPIC.number("The highest value is {answer}.", shape=False)
def maximum(w: Window) -> Finding:
    return _extreme(w, 1)


@TOPIC.number("The lowest value is {answer}.", shape=False)
def minimum(w: Window) -> Finding:
    return _extreme(w, -1)


@TOPIC.number("The values span a range of {answer}.", shape=False)
def value_range(w: Window) -> Finding:
    why = f"The range is the highest value, {w.number(w.high)}, minus the lowest, {w.number(w.low)}."
    return amount(w.number(w.range), 0.04 * w.range, why, {"max": w.high, "min": w.low})


@TOPIC.number("The series is highest at step {answer}.", subject="hills", shape=False)
def maximum_position(w: Window) -> Finding | None:
    return _position(w, 1)


@TOPIC.number("The series is lowest at step {answer}.", subject="hills", shape=False)
def minimum_position(w: Window) -> Finding | None:
    return _position(w, -1)


@TOPIC.verdict(in_quarters("The highest value lies in the {} of the series."), subject="hills", shape=False)
def maximum_quarter(w: Window) -> Finding | None:
    return _quarter(w, 1)


@TOPIC.verdict(in_quarters("The lowest value lies in the {} of the series."), subject="hills", shape=False)
def minimum_quarter(w: Window) -> Finding | None:
    return _quarter(w, -1)


@TOPIC.verdict(
    {
        "maximum": ("The maximum", "The maximum comes before the minimum."),
        "minimum": ("The minimum", "The minimum comes before the maximum."),
    },
    subject="hills",
    shape=False,
)
def first_extreme(w: Window) -> Finding | None:
    high, low = _near(w, 1, 0.1), _near(w, -1, 0.1)
    if not w.varies or (high[2] >= low[1] and low[2] >= high[1]):
        return None
    why = (
        f"The maximum, {w.number(w.high)}, is at step {high[0]}, and the minimum, {w.number(w.low)}, "
        f"is at step {low[0]}."
    )
    facts = {"max": w.high, "max_at": high[0], "min": w.low, "min_at": low[0]}
    return Finding("maximum" if high[0] < low[0] else "minimum", why, facts)


@TOPIC.number("The largest change between neighbouring steps has a size of {answer}.")
def largest_jump(w: Window) -> Finding:
    sizes = np.abs(w.values[1:] - w.values[:-1])
    at = int(sizes.argmax())
    jump, (before, after) = float(sizes[at]), w.values[at : at + 2].tolist()
    why = f"From step {at} to step {at + 1} the value goes from {w.number(before)} to {w.number(after)}."
    why += " No other step moves it further."
    facts = {"at": at, "before": before, "after": after}
    return amount(w.number(jump), max(0.1 * jump, w.range / 1000), why, facts)
