"""Statistics of the whole series or of a range of steps. A range includes both of its ends, and gaps are skipped."""

import math

import numpy as np

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.family import Finding, Topic, amount, in_quarters
from tsllm.pipelines.tasks.grounded.window import QUARTERS, Window, part_means, size
from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.signals import Facts
from tsllm.templates.fields import numeral

TOPIC = Topic("statistics")
_RANGE = {"shape": False, "draws": True, "given": ("first", "last")}


def _value(w: Window, value: float, why: str, facts: Facts, **given: int) -> Finding:
    return amount(w.number(value), 0.02 * w.range, why, facts, **given)


def _steps(w: Window, dice: Dice) -> tuple[int, int]:
    count = dice.log_between(4, w.n // 2)
    first = dice.below(w.n - count + 1)
    return first, first + count - 1


def _seen(w: Window, first: int, last: int) -> Floats | None:
    """The values of a range, if at least half are there."""
    values = w.values[first : last + 1]
    seen = values[~np.isnan(values)] if w.missing else values
    return seen if 2 * len(seen) >= len(values) else None


def _sum_in_words(w: Window, seen: Floats) -> tuple[float, str, Facts]:
    total, count = math.fsum(seen.tolist()), len(seen)
    why = f"The {count} values add up to {w.number(total)}, and that is divided by {count}."
    return total / count, why, {"sum": total, "count": count}


@TOPIC.number("The mean is {answer}.", shape=False)
def mean(w: Window) -> Finding:
    return _value(w, *_sum_in_words(w, w.seen))


@TOPIC.number("The median is {answer}.", shape=False)
def median(w: Window) -> Finding:
    count = len(w.seen)
    lower, upper = np.sort(w.seen)[[(count - 1) // 2, count // 2]].tolist()
    why = f"With the {count} values in order, "
    if count % 2:
        why += f"the median is the middle one, which has {count // 2} on either side."
    else:
        why += f"the middle two are {w.number(lower)} and {w.number(upper)}, and the median is their mean."
    return _value(w, (lower + upper) / 2, why, {"count": count, "lower": lower, "upper": upper})


@TOPIC.number("The standard deviation is about {answer}.", shape=False, least=24)
def standard_deviation(w: Window) -> Finding | None:
    if w.range and not w.varies:
        return None
    why = f"The mean is {w.number(w.mean)}. Average the squared distances from it, and take the square root."
    return amount(size(w.std), 0.1 * w.std, why, {"mean": w.mean, "std": w.std})


@TOPIC.number("The mean from step {first} to step {last} is {answer}.", **_RANGE)
def range_mean(w: Window, dice: Dice) -> Finding | None:
    first, last = _steps(w, dice)
    seen = _seen(w, first, last)
    return None if seen is None else _value(w, *_sum_in_words(w, seen), first=first, last=last)


def _range_extreme(w: Window, dice: Dice, sign: int) -> Finding | None:
    first, last = _steps(w, dice)
    if (seen := _seen(w, first, last)) is None:
        return None
    value = float(seen.max() if sign > 0 else seen.min())
    at = first + int((w.values[first : last + 1] == value).argmax())
    why = f"None of the {len(seen)} values in that range is {'above' if sign > 0 else 'below'} the one at step {at}."
    return _value(w, value, why, {"value": value, "at": at}, first=first, last=last)


@TOPIC.number("The highest value from step {first} to step {last} is {answer}.", **_RANGE)
def range_maximum(w: Window, dice: Dice) -> Finding | None:
    return _range_extreme(w, dice, 1)


@TOPIC.number("The lowest value from step {first} to step {last} is {answer}.", **_RANGE)
def range_minimum(w: Window, dice: Dice) -> Finding | None:
    return _range_extreme(w, dice, -1)


@TOPIC.number("From step {first} to step {last}, the value changes by {answer}.", **_RANGE)
def range_change(w: Window, dice: Dice) -> Finding | None:
    first, last = _steps(w, dice)
    before, after = float(w.values[first]), float(w.values[last])
    if math.isnan(after - before):
        return None
    why = f"The value is {w.number(before)} at step {first} and {w.number(after)} at step {last}."
    return _value(w, after - before, why, {"before": before, "after": after}, first=first, last=last)


@TOPIC.number("The value at step {step} is {answer}.", shape=False, draws=True, given=("step",))
def value_at(w: Window, dice: Dice) -> Finding | None:
    step = dice.below(w.n)
    if math.isnan(value := float(w.values[step])):
        return None
    why = f"Steps count from 0, so this is entry number {step + 1} of {w.n}."
    return _value(w, value, why, {"value": value}, step=step)


@TOPIC.number("About {answer}% of the values are above {threshold}.", shape=False, draws=True, given=("threshold",))
def share_above(w: Window, dice: Dice) -> Finding | None:
    if not w.varies:
        return None
    threshold = numeral(w.low + w.range * dice.between(15, 85) / 100, w.range / 20)
    distances, count = w.seen - float(threshold), len(w.seen)
    # With many values on the line, the share would hang on their last digits.
    if np.count_nonzero(np.abs(distances) <= 0.01 * w.range) > 0.08 * count:
        return None
    above = int(np.count_nonzero(distances > 0))
    why = f"Of the {count} values, {above} {'is' if above == 1 else 'are'} greater than {threshold}."
    share = f"{100 * above / count:.1f}".removesuffix(".0")
    return amount(share, 5, why, {"above": above, "count": count}, threshold=threshold)


@TOPIC.verdict(
    {
        "first": ("The first half", "The first half has the higher mean."),
        "second": ("The second half", "The second half has the higher mean."),
    },
    subject="shift",
    made=lambda facts: "second" if facts["level_shifts"][0]["size"] > 0 else "first",
)
def higher_half(w: Window) -> Finding | None:
    first, second = part_means(w.z, 2).tolist()
    if abs(second - first) < 0.6:
        return None
    means = [w.level(first), w.level(second)]
    why = f"The mean is {w.rough(means[0])} before step {w.n // 2}, and {w.rough(means[1])} from then on."
    return Finding("first" if first > second else "second", why, {"half_means": means})


@TOPIC.verdict(in_quarters("The {} has the highest mean."), subject="hills")
def highest_quarter(w: Window) -> Finding | None:
    parts = part_means(w.z, 4).tolist()
    *_, runner_up, best = sorted(parts)
    if best - runner_up < 0.35:
        return None
    means = [w.level(z) for z in parts]
    why = f"The four quarters have means of {w.numbers(means)}."
    return Finding(QUARTERS[parts.index(best)], why, {"quarter_means": means})
