"""The plain facts of a series: its extremes, the bulk of its values, its dates and its gaps."""

from typing import Any

import numpy as np

from tsllm.analysis.arrays import runs
from tsllm.analysis.functions.statistics import argmax, argmin
from tsllm.pipelines.tasks.describing.voice import Mark, Statement, Subject


def extreme_fields(s: Subject, name: str) -> dict[str, Any]:
    """The value of the "high" or the "low", and its time unless several steps share it."""
    function, value = ("max", s.signal.high) if name == "high" else ("min", s.signal.low)
    is_unique = np.count_nonzero(s.signal.seen == value) == 1
    when = {f"{name}_time": s.when(f"arg{function}({s.x})")} if is_unique else {f"{name}_tied": ""}
    return {name: s.value(f"{function}({s.x})"), **when}


def extremes(s: Subject, said: list[Statement]) -> list[Statement]:
    """Those that the weightier statements have not quoted."""
    signal = s.signal
    sentences = [fields for one in said if one.weight > 4 for _, fields in one.sentences]
    quoted = {getattr(field, "printed", None) for fields in sentences for field in fields.values()}
    quoted |= {level for one in said for mark in one.marks if mark.kind == "point" for level in mark.levels}
    fields: dict[str, Any] = {}
    marks = []
    for name, label, step, value in (("high", "max", argmax, signal.high), ("low", "min", argmin, signal.low)):
        own = extreme_fields(s, name)
        if not quoted & {value, own[name].printed}:
            fields |= own
            marks.append(Mark("point", label, (step(signal),), (value,)))
    key = "extremes" if len(marks) == 2 else "highest" if "high" in fields else "lowest"
    return [Statement("values", 4.0, [(key, fields)], marks=marks)] if marks else []


def bulk(s: Subject) -> list[Statement]:
    x, signal, found = s.x, s.signal, []
    if len(signal.seen) >= 12 and s.holds(f"iqr({x}) > 0.05 * range({x})"):
        fields = {name: s.level(f"quantile({x}, {q})") for name, q in (("q1", 0.25), ("q3", 0.75))}
        fields |= {"mean": s.level(f"mean({x})"), "std": s.size(f"std({x})")}
        found.append(Statement("values", 1.5, [("bulk", fields)]))
    if signal.n >= 48 and signal.low < 0 < signal.high and s.holds(f"0.02 < share({x} < 0) < 0.3"):
        below = {"share": s.percent(f"100 * share({x} < 0)"), "claim": s.claim(f"min({x}) < 0")}
        found.append(Statement("values", 1.2, [("negative", below)]))
    return found


def coverage(s: Subject) -> Statement:
    x, last = s.x, s.signal.n - 1
    fields: dict[str, Any] = {"count": s.count(f"length({x})")}
    if s.voice.dates and s.signal.clock.resolution and s.signal.step(last).time:
        fields |= {"first": s.when(s.step(0), year=True), "last": s.when(s.step(last), year=True)}
    return Statement("course", 1.0, [("extent" if "first" in fields else "undated_extent", fields)])


def gaps(s: Subject) -> list[Statement]:
    x, signal = s.x, s.signal
    if not signal.missing:
        return []
    claim = f"missing({x}) > 0"
    longest = int(s.scope.evaluate(f"longest_gap({x})"))
    fields: dict[str, Any] = {
        "claim": s.claim(claim),
        "count": s.count(f"missing({x})"),
        "gaps": s.count(f"gap_count({x})"),
        "share": s.percent(f"100 * missing({x}) / length({x})"),
        "first": s.when(f"gap_start({x})"),
        "last": s.when(f"gap_end({x})"),
        "length": s.duration(f"longest_gap({x})"),
    }
    found = runs(np.isnan(signal.values))
    if sum(length == longest for _, length in found) == 1:
        fields["longest"] = "longer" if len(found) == 2 else "longest"
    key = (
        "one_missing" if signal.missing == 1 else "one_gap" if len(found) == 1 else "gaps" if longest > 1 else "holes"
    )
    marks = [Mark("span", "missing", (start, start + length - 1)) for start, length in found[:200]]
    weight = 3.5 + min(30 * signal.missing / signal.n, 4)
    return [Statement("gaps", weight, [(key, fields)], ("caption_gaps", fields) if weight > 5 else None, claim, marks)]
