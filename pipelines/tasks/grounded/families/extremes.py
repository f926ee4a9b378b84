"""The highest and the lowest values, and where they lie. All but `largest_jump` skip gaps."""

from typing import Any

import numpy as np

from tsllm.pipelines.tasks.grounded import Finding, Scene, Topic, planting
from tsllm.pipelines.tasks.grounded.figures import Moment

TOPIC = Topic("extremes")
QUARTERS = ("first", "second", "third", "fourth")
_BY_WINDOW: dict[str, Any] = {"subject": "hills", "plant": planting.elsewhere, "gaps": True, "least": 16}


def quarter_figures(s: Scene, step: int) -> tuple[int, dict[str, Any]]:
    """The index of a step's quarter, and that quarter's first and last step."""
    index = (4 * step + 3) // s.n
    return index, {"quarter_start": s.step(index * s.n // 4), "quarter_end": s.step((index + 1) * s.n // 4 - 1)}


def _rivals(s: Scene, extreme: str, share: float) -> tuple[int, int]:
    """The first and the last step that come within this share of the range of the extreme."""
    close = np.flatnonzero(np.abs(s.x.values - (s.x.high if extreme == "max" else s.x.low)) <= share * s.x.range)
    return int(close[0]), int(close[-1])


def _only_time(s: Scene, extreme: str) -> Moment:
    """The time of an extreme, which is absent if several steps share it."""
    return s.time(f"arg{extreme}(x)").only_if(f"sum(x == {extreme}(x)) == 1")


def _extreme(s: Scene, extreme: str) -> Finding:
    return Finding(s.level(f"{extreme}(x)"), {"at": _only_time(s, extreme)}, tolerance=0.02 * s.x.range)


def _position(s: Scene, extreme: str) -> Finding | None:
    answer, reach = s.time(f"arg{extreme}(x)"), max(s.n // 20, 1)
    first, last = _rivals(s, extreme, 0.05)
    if not s.x.varies or max(int(answer.value) - first, last - int(answer.value)) > reach:
        return None
    is_unique = s.holds(f"sum(x == {extreme}(x)) == 1")
    return Finding(answer, {"value": s.level(f"{extreme}(x)")}, tolerance=reach) if is_unique else None


def _quarter(s: Scene, extreme: str) -> Finding | None:
    at = s.time(f"arg{extreme}(x)")
    index, bounds = quarter_figures(s, at.value)
    first, last = _rivals(s, extreme, 0.08)
    if not s.x.varies or first < bounds["quarter_start"].value or last > bounds["quarter_end"].value:
        return None
    condition = f"{extreme}(part(x, {index + 1}, 4)) == {extreme}(x)"
    return Finding(QUARTERS[index], {"at": at, "value": s.level(f"{extreme}(x)"), **bounds}, condition=condition)


@TOPIC.family(gaps=True)
def maximum(s: Scene) -> Finding:
    return _extreme(s, "max")


@TOPIC.family(gaps=True)
def minimum(s: Scene) -> Finding:
    return _extreme(s, "min")


@TOPIC.family(gaps=True)
def value_range(s: Scene) -> Finding:
    high, low = s.level("max(x)"), s.level("min(x)")
    evidence = {"high": high, "low": low, "high_at": _only_time(s, "max"), "low_at": _only_time(s, "min")}
    return Finding(high - low, evidence, tolerance=0.04 * s.x.range, obvious=not s.x.range)


@TOPIC.family(answer="time", subject="hills", gaps=True)
def maximum_position(s: Scene) -> Finding | None:
    return _position(s, "max")


@TOPIC.family(answer="time", subject="hills", gaps=True)
def minimum_position(s: Scene) -> Finding | None:
    return _position(s, "min")


@TOPIC.family(*QUARTERS, dates=False, **_BY_WINDOW)
def maximum_quarter(s: Scene) -> Finding | None:
    return _quarter(s, "max")


@TOPIC.family(*QUARTERS, dates=False, **_BY_WINDOW)
def minimum_quarter(s: Scene) -> Finding | None:
    return _quarter(s, "min")


@TOPIC.family("maximum", "minimum", subject="hills", plant=planting.reversed_in_time, gaps=True, least=16)
def first_extreme(s: Scene) -> Finding | None:
    high, low = _rivals(s, "max", 0.08), _rivals(s, "min", 0.08)
    if not s.x.varies or (high[1] >= low[0] and low[1] >= high[0]):
        return None
    return s.verdict(
        {"maximum": "argmax(x) < argmin(x)", "minimum": "argmin(x) < argmax(x)"},
        high=s.level("max(x)"),
        low=s.level("min(x)"),
        high_at=s.time("argmax(x)"),
        low_at=s.time("argmin(x)"),
    )


@TOPIC.family()
def largest_jump(s: Scene) -> Finding:
    at = "argmax(abs(diff(x)))"
    before, after = s.level(f"at(x, {at} - 1)"), s.level(f"at(x, {at})")
    answer = after - before if after.value > before.value else before - after
    moves = np.abs(np.diff(s.x.values))
    is_tied = np.count_nonzero(moves >= moves.max() * (1 - 1e-6)) > 1
    evidence = {
        "tied_at" if is_tied else "at": s.time(at),
        "before": before,
        "after": after,
        "way": "rise" if after.value > before.value else "fall",
        "usual": s.size("mean(abs(diff(x)))"),
    }
    return Finding(answer, evidence, tolerance=max(0.1 * answer.value, s.x.range / 100))
