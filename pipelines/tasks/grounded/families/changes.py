"""Abrupt and lasting changes of level or of spread."""

from itertools import pairwise
from typing import Any

import numpy as np

from tsllm.analysis.functions.shifts import find_shifts
from tsllm.pipelines.tasks.grounded import Deferred, Finding, Prior, Scene, Several, Topic, planting
from tsllm.pipelines.tasks.grounded.steadiness import has_no_step
from tsllm.templates.phrases import in_words

TOPIC = Topic("changes")
_PLANTED: dict[str, Any] = {"backgrounds": (planting.levelled, planting.shuffled)}
_BEFORE, _AFTER = "span(x, 0, shift_at(x) - 1)", "span(x, shift_at(x), -1)"


def _shift_prior(n: int) -> Prior:
    return Prior(0.15 * n, 0.85 * n)


def _spread_prior(n: int) -> Prior:
    return Prior(0.25 * n, 0.75 * n)


def with_shifts(s: Scene, wanted: str) -> Scene | None:
    """`wanted` is a direction or a count."""
    if wanted in ("none", "0"):
        return s
    count = int(wanted) if wanted.isdigit() else 1
    steps = [round((number + planting.uniform(s.dice, 0.8, 1.2)) * s.n / (count + 1)) for number in range(count)]
    change = np.zeros(s.n)
    for step in steps if count > 1 else [planting.drawn(s.dice, _shift_prior(s.n))]:
        change[step:] += planting.sign_of(s.dice, wanted) * planting.log_uniform(s.dice, 2.5, 9)
    return planting.added(s, change, "planted level shift")


def with_spread_change(s: Scene, wanted: str) -> Scene | None:
    if wanted == "none":
        return s
    shape = s.x.z.copy()
    factor = planting.log_uniform(s.dice, 2.5, 7) ** planting.sign_of(s.dice, wanted)
    shape[planting.drawn(s.dice, _spread_prior(s.n)) :] *= factor
    return planting.reshaped(s, [shape], "planted change of spread")


def _cuts(s: Scene) -> list[int] | None:
    """The steps of the shifts, if all are clear and the mean of each stretch is the level on both sides of it."""
    shifts = sorted(find_shifts(s.x))
    parts = [s.x.slice(*ends) for ends in pairwise([0, *(one.index for one in shifts), s.n])]
    for shift, (before, after) in zip(shifts, pairwise(parts), strict=True):
        agrees = 0.8 <= (after.mean - before.mean) / shift.size <= 1.25
        if not (shift.clear and agrees and abs(shift.size) >= 1.8 * max(before.std, after.std)):
            return None
    return [one.index for one in shifts]


def _has_one_shift(s: Scene) -> bool:
    """The values as they are drawn, cycles and all, must be cut best at the same step."""
    if not (cuts := _cuts(s)) or len(cuts) != 1:
        return False
    before = np.arange(1, s.n)
    best = 1 + int((s.x.z.cumsum()[:-1] ** 2 / (before * (s.n - before))).argmax())
    return abs(best - cuts[0]) <= s.n // 100


def unbroken(s: Scene, verdict: str) -> Finding | None:
    """That verdict, if the series plainly has no level shift."""
    condition = "shift_count(x) == 0 and unbroken(x)"
    return s.verdict({verdict: condition}, means=s.quarters("mean")) if has_no_step(s.x) else None


def _shift_figures(s: Scene) -> dict[str, Any]:
    before, after = s.level(f"mean({_BEFORE})"), s.level(f"mean({_AFTER})")
    return {
        "at": s.time("shift_at(x)"),
        "before": before,
        "after": after,
        "size": Deferred(lambda: after - before if after.value > before.value else before - after),
        "noise": s.size(f"max(std({_BEFORE}), std({_AFTER}))"),
    }


@TOPIC.family("none", "up", "down", subject="shift_or_not", plant=with_shifts, least=96, **_PLANTED)
def level_shift(s: Scene) -> Finding | None:
    if not _has_one_shift(s):
        return unbroken(s, "none")
    return s.verdict({"up": 'shift(x, "up")', "down": 'shift(x, "down")'}, **_shift_figures(s))


@TOPIC.family("0", "1", "2", "3", subject="shifts", plant=with_shifts, least=96, **_PLANTED)
def level_shift_count(s: Scene) -> Finding | None:
    if (cuts := _cuts(s)) is None or len(cuts) > 3:
        return None
    if not cuts:
        return unbroken(s, "0")
    parts = [f"span(x, {start}, {stop - 1})" for start, stop in pairwise([0, *cuts, s.n])]
    start, *levels = (s.level(f"mean({part})") for part in parts)
    ats = [s.step(cut) for cut in cuts]
    evidence = {
        "at": ats[0],
        "ats": Several(ats),
        "start": start,
        "levels": Deferred(lambda: in_words([f"{level} from {at}" for level, at in zip(levels, ats, strict=True)])),
        "noise": s.size(f"mean({', '.join(f'std({part})' for part in parts)})"),
    }
    return Finding(str(len(cuts)), evidence, condition=f"shift_count(x) == {len(cuts)}")


@TOPIC.family(answer="time", subject="shift", plant=with_shifts, prior=_shift_prior, least=32, **_PLANTED)
def level_shift_position(s: Scene) -> Finding | None:
    if not _has_one_shift(s):
        return None
    return Finding(s.time("shift_at(x)"), _shift_figures(s), tolerance=max(s.n // 50, 2))


@TOPIC.family(subject="shift", plant=with_shifts, least=32, **_PLANTED)
def level_shift_size(s: Scene) -> Finding | None:
    # A value that is caught halfway would pull the means, but not the medians.
    agree = f"near((median({_AFTER}) - median({_BEFORE})) / (mean({_AFTER}) - mean({_BEFORE})), 1, 0.06)"
    if not _has_one_shift(s) or not s.holds(agree):
        return None
    evidence = _shift_figures(s)
    answer = evidence["after"] - evidence["before"]
    return Finding(answer, evidence, tolerance=0.15 * abs(answer.value))


_FIRST, _LAST = "std(part(x, 1, 4))", "std(part(x, 4, 4))"
_STDS = ", ".join(f"std(part(x, {part}, 4))" for part in (1, 2, 3, 4))
_SPREADS = {  # the standard deviations that the explanation cites must bear the verdict out
    "up": f'spread(x, "up") and {_LAST} >= 1.9 * {_FIRST} and iqr(part(x, 4, 4)) >= 1.6 * iqr(part(x, 1, 4))',
    "down": f'spread(x, "down") and {_FIRST} >= 1.9 * {_LAST} and iqr(part(x, 1, 4)) >= 1.6 * iqr(part(x, 4, 4))',
    "none": f'spread(x, "flat") and max({_STDS}) <= 1.55 * min({_STDS})',
}


@TOPIC.family("none", "up", "down", subject="spread_or_not", least=96, plant=with_spread_change, **_PLANTED)
def spread_change(s: Scene) -> Finding | None:
    if s.value("autocorr(x)") > 0.9:  # slow swings are as much level as spread
        return None
    return s.verdict(
        _SPREADS,
        stds=s.quarters("std"),
        ratio=s.number(f"max({_FIRST}, {_LAST}) / min({_FIRST}, {_LAST})", 1),
        at=Deferred(lambda: s.time("spread_change_at(x)") if _spread_step(s) else None),
    )


def _spread_step(s: Scene) -> int | None:
    """A gradual change has no one step, so each side must keep its own spread right up to it."""
    at, reach = int(s.value("spread_change_at(x)")), max(s.n // 20, 7)
    if not reach < at < s.n - reach or s.value("autocorr(x)") > 0.5:  # slow swings blur the step
        return None
    near, sides = [s.x.slice(at - reach, at), s.x.slice(at, at + reach)], [s.x.slice(0, at), s.x.slice(at, s.n)]
    keeps = all(side.std and 0.5 <= one.std / side.std <= 1.6 for one, side in zip(near, sides, strict=True))
    narrow, wide = sorted(one.std for one in sides)
    return at if keeps and wide >= 2.2 * narrow else None


@TOPIC.family(answer="time", subject="spread", prior=_spread_prior, least=128, plant=with_spread_change, **_PLANTED)
def spread_change_position(s: Scene) -> Finding | None:
    if not s.holds('spread(x, "up") or spread(x, "down")') or not _spread_step(s):
        return None
    before, after = s.size("std(span(x, 0, spread_change_at(x) - 1))"), s.size("std(span(x, spread_change_at(x), -1))")
    return Finding(s.time("spread_change_at(x)"), {"before": before, "after": after}, tolerance=s.n // 20)
