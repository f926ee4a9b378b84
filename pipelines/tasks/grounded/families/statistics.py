"""Statistics of the whole series or of a stretch. A stretch includes both of its ends, and gaps are skipped."""

from typing import Any

from tsllm.analysis import format_number
from tsllm.analysis.formatting import has_true_zero
from tsllm.analysis.functions.statistics import quantile
from tsllm.pipelines.tasks.grounded import Deferred, Finding, Scene, Several, Topic, planting
from tsllm.pipelines.tasks.grounded.families.extremes import QUARTERS
from tsllm.pipelines.tasks.grounded.figures import Number

TOPIC = Topic("statistics")
_STRETCH: dict[str, Any] = {"gaps": True, "given": ("first", "last")}
_MOST_LISTED = 6


def _stretch(s: Scene) -> tuple[int, int, dict[str, Any]]:
    """The stretch of the question before, if this one refers back to it, and otherwise a new one."""
    if "first" in s.earlier:
        first, last = int(s.earlier["first"].value), int(s.earlier["last"].value)
    else:
        count = s.dice.log_between(max(4, s.n // 64), max(s.n // 2, 4))
        first = s.dice.below(s.n - count + 1)
        last = first + count - 1
    return first, last, {"first": s.step(first), "last": s.step(last)}


def _is_covered(s: Scene, first: int, last: int) -> bool:
    """At least half of the stretch's values are there, including its two ends."""
    part = s.x.slice(first, last + 1)
    return not part.missing or (2 * part.missing <= part.n and s.holds(f"at(x, {first}) + at(x, {last}) < 1e300"))


def _average(s: Scene, first: int, last: int, given: dict[str, Any]) -> Finding:
    part = f"span(x, {first}, {last})" if given else "x"
    answer, count = s.level(f"mean({part})"), s.number(f"count({part})")

    def listed() -> list[Number]:
        """The few values, if their sum as they are printed leads to the answer."""
        if last - first >= _MOST_LISTED or count.value != last - first + 1:
            return []
        terms = [s.level(f"at(x, {step})") for step in range(first, last + 1)]
        total = sum(float(term.bare) for term in terms)
        return terms if format_number(total / len(terms), s.x.range) == answer.bare else []

    evidence = {
        "listed": Deferred(lambda: Several(terms) if (terms := listed()) else None),
        "added": Deferred(lambda: sum(terms[1:], terms[0]) if (terms := listed()) else None),
        "total": s.level(f"sum({part})"),
        "count": count,
    }
    is_constant = not (s.x.slice(first, last + 1) if given else s.x).range
    return Finding(answer, evidence, given, tolerance=0.02 * s.x.range, obvious=is_constant)


@TOPIC.family(gaps=True)
def mean(s: Scene) -> Finding:
    return _average(s, 0, s.n - 1, {})


@TOPIC.family(gaps=True)
def median(s: Scene) -> Finding:
    return Finding(s.level("median(x)"), tolerance=0.02 * s.x.range)


@TOPIC.family(gaps=True, least=24)
def standard_deviation(s: Scene) -> Finding | None:
    evidence = {
        "level": s.level("mean(x)"),
        "variance": Number(s, "var(x)", abs),
    }
    return Finding(s.size("std(x)"), evidence, tolerance=0.1 * s.x.std) if s.x.varies else None


@TOPIC.family(gaps=True, given=("step",), most=512)
def value_at(s: Scene) -> Finding:
    step = s.dice.below(s.n)
    return Finding(s.level(f"at(x, {step})"), {}, {"step": s.step(step)}, tolerance=0.02 * s.x.range)


@TOPIC.family(**_STRETCH)
def range_mean(s: Scene) -> Finding | None:
    first, last, given = _stretch(s)
    return _average(s, first, last, given) if _is_covered(s, first, last) else None


def _stretch_extreme(s: Scene, extreme: str) -> Finding | None:
    first, last, given = _stretch(s)
    if not _is_covered(s, first, last):
        return None
    part = f"span(x, {first}, {last})"
    evidence = {"at": s.time(f"arg{extreme}({part})").only_if(f"sum({part} == {extreme}({part})) == 1")}
    return Finding(s.level(f"{extreme}({part})"), evidence, given, tolerance=0.02 * s.x.range)


@TOPIC.family(**_STRETCH)
def range_maximum(s: Scene) -> Finding | None:
    return _stretch_extreme(s, "max")


@TOPIC.family(**_STRETCH)
def range_minimum(s: Scene) -> Finding | None:
    return _stretch_extreme(s, "min")


@TOPIC.family(most=512, **_STRETCH)
def range_change(s: Scene) -> Finding | None:
    first, last, given = _stretch(s)
    before, after = s.level(f"at(x, {first})"), s.level(f"at(x, {last})")
    change, evidence = after - before, {"before": before, "after": after}
    return Finding(change, evidence, given, tolerance=0.03 * s.x.range) if change.value else None


@TOPIC.family(most=512, **_STRETCH)
def percent_change(s: Scene) -> Finding | None:
    first, last, given = _stretch(s)
    before, after = s.level(f"at(x, {first})"), s.level(f"at(x, {last})")
    change = after - before
    if not has_true_zero(s.x) or before.value <= 0.2 * s.x.range or abs(change.value) < 0.005 * before.value:
        return None
    answer = s.percent(f"100 * ({change.expression}) / {before.as_printed}")
    tolerance = 3 * s.x.range / before.value + 0.05 * abs(answer.value)
    return Finding(answer, {"before": before, "after": after, "change": change}, given, tolerance)


@TOPIC.family(gaps=True, given=("threshold",), least=16)
def share_above(s: Scene) -> Finding | None:
    if not s.x.varies:
        return None
    threshold = format_number(quantile(s.x, s.dice.between(5, 95) / 100), 10 * s.x.range)
    # With many values on the line, the share would hang on their last digits.
    if not s.holds(f"share(abs(x - {threshold}) <= 0.01 * range(x)) <= 0.1"):
        return None
    evidence = {"count": s.number("count(x)"), "above": s.number(f"sum(x > {threshold})")}
    given = {"threshold": s.level(threshold).as_stated()}
    return Finding(s.percent(f"100 * share(x > {threshold})"), evidence, given, tolerance=5)


@TOPIC.family("first", "second", subject="shift", plant=planting.reversed_in_time, least=16)
def higher_half(s: Scene) -> Finding | None:
    if s.n % 2 and s.n < 64:  # it would matter to which half the middle value belongs
        return None
    early, late = "mean(part(x, 1, 2))", "mean(part(x, 2, 2))"
    conditions = {
        "first": f"{early} - {late} >= 0.5 * std(x)",
        "second": f"{late} - {early} >= 0.5 * std(x)",
        "close": f"near({early}, {late}, 0.06 * std(x))",
    }
    return s.verdict(
        conditions, early=s.level(early), late=s.level(late), middle=s.step(s.n // 2), std=s.size("std(x)")
    )


@TOPIC.family(*QUARTERS, subject="hills", plant=planting.elsewhere, dates=False, least=16)
def highest_quarter(s: Scene) -> Finding | None:
    means = [f"mean(part(x, {part}, 4))" for part in (1, 2, 3, 4)]
    best = max(range(4), key=lambda index: s.value(means[index]))
    others = ", ".join(means[:best] + means[best + 1 :])
    return s.verdict({QUARTERS[best]: f"{means[best]} - max({others}) >= 0.35 * std(x)"}, means=s.quarters("mean"))
