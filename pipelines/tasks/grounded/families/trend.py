"""Where a series is heading."""

from typing import Any

import numpy as np

from tsllm.pipelines.tasks.grounded import Deferred, Finding, Prior, Scene, Topic, planting

TOPIC = Topic("trend")
_BACKGROUNDS = (planting.levelled,)
_WEAK = 'unclear(trend(x, "{0}")) and 0.5 <= {1}slope(x) * length(x) / std(residuals(x)) <= 0.9'
_WEAK += " and autocorr(x) <= 0.7 and {1}slope(part(x, 1, 2)) > 0 and {1}slope(part(x, 2, 2)) > 0"
_LEGS = ("span(x, 0, turning_point(x))", "span(x, turning_point(x), -1)")
_STEEP = "abs(slope({0})) * length({0}) >= 2.4 * std({0})"  # the correlation with time is about 0.7 or more
_PLAIN_LEGS = " and ".join(map(_STEEP.format, _LEGS))
_TURNS = f'(turn(x, "peak") or turn(x, "valley")) and {_PLAIN_LEGS}'


def _turn_prior(n: int) -> Prior:
    return Prior(0.22 * n, 0.78 * n)


def with_trend(s: Scene, wanted: str) -> Scene | None:
    if wanted == "none":
        return s
    rise = planting.sign_of(s.dice, wanted) * planting.log_uniform(s.dice, 2, 12)
    return planting.added(s, np.linspace(0, rise, s.n), "planted trend")


def _with_turn(s: Scene, wanted: str) -> Scene | None:
    at = planting.drawn(s.dice, _turn_prior(s.n))
    sign = {"peak": 1, "valley": -1}.get(wanted) or s.dice.choice((1, -1))
    start, end = (-sign * planting.log_uniform(s.dice, 4, 14) for _ in range(2))
    return planting.added(s, np.interp(np.arange(s.n), [0, at, s.n - 1], [start, 0, end]), "planted turning point")


def _with_curve(s: Scene, wanted: str) -> Scene | None:
    if wanted == "reverses":
        return _with_turn(s, wanted)
    time, bend = np.linspace(0, 1, s.n), planting.uniform(s.dice, 2, 3)
    path = {"faster": time**bend, "slower": 1 - (1 - time) ** bend}.get(wanted, time)
    return planting.added(s, path * s.dice.choice((1, -1)) * planting.log_uniform(s.dice, 7, 20), "planted trend")


def line_figures(s: Scene) -> dict[str, Any]:
    """The ends of the best line. They are left unsaid where they lie outside the values, as for a steep curve."""
    inside = "min(x) <= min(fitted(x, 0), fitted(x, -1)) and max(fitted(x, 0), fitted(x, -1)) <= max(x)"
    return {"start": s.level("fitted(x, 0)").only_if(inside), "end": s.level("fitted(x, -1)").only_if(inside)}


@TOPIC.family("none", "up", "down", subject="trend_or_not", plant=with_trend, backgrounds=_BACKGROUNDS, least=32)
def trend_direction(s: Scene) -> Finding | None:
    conditions = {
        "up": 'trend(x, "up") and slope(x) * length(x) >= std(x)',
        "down": 'trend(x, "down") and -slope(x) * length(x) >= std(x)',
        "none": 'trend(x, "flat") and abs(slope(x)) * length(x) <= 0.6 * std(x)',
        "weak_up": _WEAK.format("up", ""),
        "weak_down": _WEAK.format("down", "-"),
    }
    relative = "min(x) > 0 and min(fitted(x, 0), fitted(x, -1)) > 0.2 * max(x) and fitted(x, 0) >= min(x)"
    return s.verdict(
        conditions,
        means=s.quarters("mean"),
        early=s.level("mean(part(x, 1, 4))"),
        late=s.level("mean(part(x, 4, 4))"),
        move=s.size("abs(fitted(x, -1) - fitted(x, 0))"),
        percent=s.percent("100 * abs(fitted(x, -1) / fitted(x, 0) - 1)").only_if(relative),
        scatter=s.size("std(residuals(x))"),
        level=s.level("mean(x)"),
        std=s.size("std(x)"),
        **line_figures(s),
    )


@TOPIC.family(
    "straight", "faster", "slower", "reverses", subject="curve", plant=_with_curve, backgrounds=_BACKGROUNDS, least=48
)
def trend_shape(s: Scene) -> Finding | None:
    if not s.holds(f"{_STEEP.format('x')} or {_TURNS}"):
        return None
    early, late = "slope(part(x, 1, 3))", "slope(part(x, 3, 3))"
    conditions = {  # the slopes that the explanation cites must bear the verdict out
        "straight": f'curve(x, "straight") and 0.8 <= {late} / {early} <= 1.25',
        "faster": f'curve(x, "faster") and -0.08 <= {early} / {late} <= 0.45',
        "slower": f'curve(x, "slower") and -0.08 <= {late} / {early} <= 0.45',
        "reverses": f"{_TURNS} and {early} * {late} < 0",
    }
    ways = Deferred(lambda: "from rising to falling" if s.value(early) > 0 else "from falling to rising")
    return s.verdict(conditions, early=s.size(early), late=s.size(late), ways=ways, turn=s.time("turning_point(x)"))


@TOPIC.family(subject="line", plant=_with_curve, backgrounds=_BACKGROUNDS, least=24)
def trend_slope(s: Scene) -> Finding | None:
    if not s.holds(f'curve(x, "straight") and {_STEEP.format("x")}'):
        return None
    slope, start, end = s.size("slope(x)"), s.level("fitted(x, 0)"), s.level("fitted(x, -1)")
    evidence = {"start": start, "end": end, "change": end - start, "steps": s.n - 1}
    return Finding(slope, evidence, tolerance=0.1 * abs(slope.value))


def _turn_figures(s: Scene) -> dict[str, Any]:
    reach = max(s.n // 32, 1)
    near = f"span(x, turning_point(x) - {reach}, turning_point(x) + {reach})"
    return {
        "turn": s.time("turning_point(x)"),
        "start": s.level(f"mean(head(x, {2 * reach + 1}))"),
        "corner": s.level(f"mean({near})"),
        "end": s.level(f"mean(tail(x, {2 * reach + 1}))"),
        "before": s.size(f"slope({_LEGS[0]})"),
        "after": s.size(f"slope({_LEGS[1]})"),
    }


@TOPIC.family("peak", "valley", subject="turn", plant=_with_turn, backgrounds=_BACKGROUNDS, least=32)
def turn_direction(s: Scene) -> Finding | None:
    return s.verdict({kind: f'turn(x, "{kind}") and {_PLAIN_LEGS}' for kind in ("peak", "valley")}, **_turn_figures(s))


@TOPIC.family(answer="time", subject="turn", plant=_with_turn, backgrounds=_BACKGROUNDS, prior=_turn_prior, least=32)
def turning_point(s: Scene) -> Finding | None:
    if not s.holds(_TURNS):
        return None
    return Finding(s.time("turning_point(x)"), _turn_figures(s), tolerance=max(s.n // 25, 2))
