"""Series that one or two values make up, so that they have no course to retell."""

from typing import Any

import numpy as np

from tsllm.analysis.segments import find_outline
from tsllm.pipelines.tasks.describing.voice import COURSE_WEIGHT, Statement, Subject


def unvarying(s: Subject) -> Statement:
    """For a series that has no values, only one, or values too large to measure."""
    signal, claim = s.signal, f"range({s.x}) == 0"
    if not len(signal.seen):
        return Statement("gaps", COURSE_WEIGHT, [("empty", {})], ("caption_empty", {}))
    fields = {"claim": s.claim(claim), "value": s.value(f"max({s.x})")}
    key = "constant" if not signal.range else "huge" if max(signal.high, -signal.low) > 1e290 else "nearly_constant"
    return Statement(
        "course", COURSE_WEIGHT, [(key, fields)], (f"caption_{key}", fields), None if signal.range else claim
    )


def sparse(s: Subject) -> Statement | None:
    """For a switch, or a series that rests at one value and leaves it now and then. None for any other."""
    x, signal = s.x, s.signal
    if len(signal.seen) < 8:
        return None
    resting = s.scope.evaluate(f"share({x} == median({x}))")
    away = f"abs({x} - median({x})) > 0"
    is_switch = bool(np.all((signal.seen == signal.low) | (signal.seen == signal.high)))
    if is_switch and resting < 0.8 and s.holds(f"crossings({x}, mean({x})) > 4"):
        claim = f"share({x} == min({x}) or {x} == max({x})) == 1"
        fields: dict[str, Any] = {"claim": s.claim(claim), "floor": s.value(f"min({x})"), "top": s.value(f"max({x})")}
        fields["share"] = s.percent(f"100 * share({x} == min({x}))")
        return Statement("course", COURSE_WEIGHT, [("two_values", fields)], ("caption_two_values", fields), claim)
    if resting < 0.6:
        return None
    episodes, outline = s.scope.evaluate(f"run_count({away})"), find_outline(signal, 0)
    if episodes < 3 and outline and outline.width == 1 and len(outline.moves) > 1:
        return None  # its few moves can be retold
    above, below = s.holds(f"max({x}) > median({x})"), s.holds(f"min({x}) < median({x})")
    claim, extreme = f"share({x} == median({x})) >= 0.5", "max" if above else "min"
    fields = {
        "claim": s.claim(claim, "" if above and below else "up" if above else "down"),
        "base": s.value(f"median({x})"),
        "share": s.percent(f"100 * share({x} == median({x}))"),
        "first": s.when(f"when({away})"),
        "last": s.when(f"last_when({away})"),
        **({"low": s.value(f"min({x})")} if below else {"only_up": ""}),
        **({"high": s.value(f"max({x})")} if above else {"only_down": ""}),
    }
    if s.holds(f"sum({x} == {extreme}({x})) == 1"):
        fields["time"] = s.when(f"arg{extreme}({x})")
    key = "sparse" if episodes > 1 else "one_blip" if s.holds(f"sum({away}) == 1") else "one_episode"
    sentences = [(key, fields)]
    if episodes > 1 and s.holds(f"last_when({away}) - when({away}) < length({x}) / 2"):
        sentences.append(("departures", fields))
    caption = (f"caption_{key}", fields)
    return Statement("course", COURSE_WEIGHT, sentences, caption, claim if episodes > 1 else None)
