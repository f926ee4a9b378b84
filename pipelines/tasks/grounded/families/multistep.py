"""Questions that take several steps: find a point or select some values, and then measure, compare or test them."""

from itertools import permutations
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tsllm.analysis import Undefined, format_number
from tsllm.analysis.arrays import part_means, runs
from tsllm.analysis.formatting import has_true_zero
from tsllm.pipelines.tasks.grounded import Finding, Scene, Topic, planting
from tsllm.pipelines.tasks.grounded.figures import Number

TOPIC = Topic("multistep")
_SIDES = ((">", 1, "above"), ("<", -1, "below"))
_BLOCKS = 6


def percent_change(s: Scene, base: Number, new: Number) -> tuple[Number, float]:
    """Worked from the two numbers as they are printed, with its tolerance."""
    if base.value < 0.2 * s.x.range or abs(new.value - base.value) < max(0.05 * s.x.range, 0.01 * base.value):
        raise Undefined("the base or the change is too small")
    percent = s.percent(f"100 * {(new - base).as_printed} / {base.as_printed}")
    return percent, max(3 * s.x.range / base.value * max(new.value / base.value, 1), 0.5 * (abs(percent.value) >= 9))


def _round_level(s: Scene, value: float) -> str:
    """A threshold as a person would choose it, with two digits of the range."""
    return format_number(value, 10 * s.x.range)


def _clear_extreme(s: Scene, name: str) -> int:
    """The step of the "max" or "min", unless a value elsewhere comes close to it."""
    step = int(s.value(f"arg{name}(x)"))
    close = np.flatnonzero(np.abs(s.x.values - s.x.values[step]) <= 0.03 * s.x.range)
    if np.abs(close - step).max() > _slack(s):
        raise Undefined("the extreme has a rival")
    return step


def _slack(s: Scene) -> int:
    """The steps by which a time or a duration may be off."""
    return s.n // 64


def _has_one_longest(spells: list[tuple[int, int]]) -> bool:
    lengths = [length for _, length in spells]
    return lengths.count(max(lengths, default=0)) == 1


@TOPIC.family(answer="duration", given=("side", "limit"), least=24)
def longest_spell(s: Scene) -> Finding | None:
    sign, factor, side = s.dice.choice(_SIDES)
    limit = _round_level(s, s.x.level(factor * planting.uniform(s.dice, 0, 1)))
    beyond, margin = factor * (s.x.values - float(limit)), 0.01 * s.x.range
    strict, loose = (max((length for _, length in runs(beyond > edge)), default=0) for edge in (margin, -margin))
    spells = runs(beyond > 0)
    start, length = max(spells, key=lambda spell: spell[1], default=(0, 0))
    if strict < max(3, s.n // 40) or loose - strict > _slack(s) or start == 0 or start + length == s.n:
        return None
    if not _has_one_longest(spells):
        return None
    met = f"x {sign} {limit}"
    evidence = {
        "spells": s.number(f"run_count({met})") if len(spells) > 1 else None,
        "once": "" if len(spells) == 1 else None,
        "start": s.time(f"run_start({met})"),
        "end": s.time(f"run_start({met}) + run({met})"),
        "back": "below" if factor > 0 else "above",
    }
    given = {"side": side, "limit": s.level(limit).as_stated()}
    return Finding(s.duration(f"run({met})"), evidence, given, tolerance=_slack(s))


@TOPIC.family(
    "yes", "no", plant=planting.elsewhere, balanced=True, given=("side", "limit", "wait"), least=48, most=1024
)
def alert_fires(s: Scene) -> Finding | None:
    """The limit is drawn a little to either side of the one at which the alert would just fire."""
    (sign, factor, side), wait = s.dice.choice(_SIDES), s.dice.log_between(max(3, s.n // 50), s.n // 8)
    critical = factor * float(sliding_window_view(factor * s.x.values, wait).min(axis=1).max())
    offset = planting.uniform(s.dice, 0.05, 0.15) * s.x.range
    limits = [_round_level(s, critical + way * offset) for way in (1, -1)]
    if not all(s.x.low + 0.02 * s.x.range < float(limit) < s.x.high - 0.02 * s.x.range for limit in limits):
        return None
    limit = s.dice.choice(limits)
    if abs(float(limit) - critical) < 0.02 * s.x.range:
        return None
    met = f"x {sign} {limit}"
    given = {"side": side, "limit": s.level(limit).as_stated(), "wait": wait}
    conditions = {"yes": f"run({met}) >= {wait}", "no": f"run({met}) < {wait}"}
    longest = s.number(f"run({met})")
    noun = "reading" if longest.value == 1 else "readings"
    start = s.time(f"run_start({met})") if _has_one_longest(runs(factor * (s.x.values - float(limit)) > 0)) else None
    return s.verdict(conditions, given, longest=longest, readings=noun, start=start)


@TOPIC.family(answer="duration", least=16)
def between_extremes(s: Scene) -> Finding | None:
    steps = {name: _clear_extreme(s, name) for name in ("max", "min")}
    early, late = sorted(steps, key=steps.__getitem__)
    if steps[late] - steps[early] < max(3, 4 * _slack(s)):
        return None
    words = {"max": "maximum", "min": "minimum"}
    evidence: dict[str, Any] = {"early": words[early], "late": words[late]}
    for key, name in (("1", early), ("2", late)):
        evidence |= {f"value_{key}": s.level(f"{name}(x)"), f"at_{key}": s.time(f"arg{name}(x)")}
    return Finding(s.duration(f"arg{late}(x) - arg{early}(x)"), evidence, tolerance=2 * _slack(s))


@TOPIC.family(least=16)
def fall_after_peak(s: Scene) -> Finding | None:
    if _clear_extreme(s, "max") > 0.85 * s.n:
        return None
    after = "span(x, argmax(x), -1)"
    peak, low = s.level("max(x)"), s.level(f"min({after})")
    evidence = {"peak": peak, "low": low, "at_1": s.time("argmax(x)"), "at_2": s.time(f"argmin({after})")}
    return Finding(peak - low, evidence, tolerance=0.03 * s.x.range)


@TOPIC.family(answer="duration", given=("limit",), least=24)
def recovery_time(s: Scene) -> Finding | None:
    trough = _clear_extreme(s, "min")
    after = s.x.values[trough:]
    limit = _round_level(s, s.x.low + planting.uniform(s.dice, 0.3, 0.9) * (after.max() - s.x.low))
    margin = 0.015 * s.x.range
    early, late = (int((after > float(limit) + edge).argmax()) for edge in (-margin, margin))
    was_above = trough and s.x.values[:trough].max() > float(limit)
    if not was_above or early < max(3, 3 * _slack(s)) or not 0 <= late - early <= _slack(s):
        return None
    back = f"when(span(x, argmin(x), -1) > {limit})"
    evidence = {"low": s.level("min(x)"), "at_1": s.time("argmin(x)"), "at_2": s.time(back)}
    given = {"limit": s.level(limit).as_stated()}
    return Finding(s.duration(f"{back} - argmin(x)"), evidence, given, tolerance=2 * _slack(s))


@TOPIC.family(given=("side", "limit"), least=24)
def mean_excess(s: Scene) -> Finding | None:
    sign, factor, side = s.dice.choice(_SIDES)
    stated = _round_level(s, s.x.level(factor * planting.uniform(s.dice, 0, 1.2)))
    met = f"x {sign} {stated}"
    if not 4 <= s.value(f"sum({met})") <= 0.7 * s.n or s.value(f"sum(x == {stated})"):
        return None
    limit, level = s.level(stated).as_stated(), s.level(f"mean(where(x, {met}))")
    larger, smaller = (level, limit) if factor > 0 else (limit, level)
    evidence = {"count": s.number(f"sum({met})"), "level": level, "larger": larger, "smaller": smaller}
    excess = larger - smaller
    if excess.value < 0.06 * s.x.range:
        return None
    return Finding(excess, evidence, {"side": side, "limit": limit}, tolerance=0.02 * s.x.range)


@TOPIC.family(least=16)
def peak_over_mean(s: Scene) -> Finding | None:
    if not has_true_zero(s.x):
        return None
    level, peak = s.level("mean(x)"), s.level("max(x)")
    percent, tolerance = percent_change(s, level, peak)
    evidence = {"level": level, "peak": peak, "at": s.time("argmax(x)"), "excess": peak - level}
    return Finding(percent, evidence, tolerance=tolerance)


@TOPIC.family(given=("count",), least=24)
def start_to_end_percent(s: Scene) -> Finding | None:
    if not has_true_zero(s.x):
        return None
    count = s.dice.choice([size for size in (3, 5, 7, 10, 12, 20, 24, 30, 50, 100, 200, 500) if 3 * size <= s.n][-4:])
    first, last = s.level(f"mean(head(x, {count}))"), s.level(f"mean(tail(x, {count}))")
    percent, tolerance = percent_change(s, first, last)
    evidence = {"mean_1": first, "mean_2": last, "change": last - first}
    return Finding(percent, evidence, {"count": count}, tolerance=tolerance)


@TOPIC.family(
    *("yes", "no"),
    plant=planting.elsewhere,
    balanced=True,
    given=("start_1", "end_1", "start_2", "end_2", "margin"),
    least=36,
)
def beats_by_margin(s: Scene) -> Finding | None:
    """The margin is drawn first, and then one of two pairs of stretches, of which one meets it and one does not."""
    means = part_means(s.x.values, _BLOCKS)
    stated = _round_level(s, planting.uniform(s.dice, 0.3, 0.7) * float(np.ptp(means)))
    margin, clear = float(stated), 0.04 * s.x.range
    gaps = {pair: means[pair[0]] - means[pair[1]] for pair in permutations(range(_BLOCKS), 2)}
    meeting = [pair for pair, gap in gaps.items() if gap >= margin + clear]
    failing = [pair for pair, gap in gaps.items() if clear / 2 <= gap <= margin - clear]
    if not (meeting and failing):
        return None
    given: dict[str, Any] = {}
    levels = []
    for key, block in enumerate(s.dice.choice(s.dice.choice((meeting, failing))), 1):
        first, last = block * s.n // _BLOCKS, (block + 1) * s.n // _BLOCKS - 1
        given |= {f"start_{key}": s.step(first), f"end_{key}": s.step(last)}
        levels.append(s.level(f"mean(span(x, {first}, {last}))"))
    gap = f"{levels[0].expression} - {levels[1].expression}"
    conditions = {"yes": f"{gap} > {stated}", "no": f"{gap} < {stated}"}
    given["margin"] = s.size(stated).as_stated()
    return s.verdict(conditions, given, mean_1=levels[0], mean_2=levels[1], gap=levels[0] - levels[1])
