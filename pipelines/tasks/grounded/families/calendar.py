"""Questions that select by date, weekday or hour, and then aggregate, compare, count or rank."""

from typing import Any

import numpy as np

from tsllm.analysis import Signal, Undefined, format_number
from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS
from tsllm.analysis.formatting import has_true_zero
from tsllm.pipelines.tasks.grounded import Finding, Scene, Several, Topic, planting
from tsllm.pipelines.tasks.grounded.families.multistep import percent_change
from tsllm.pipelines.tasks.grounded.periods import CODES, Period, TimeOfDay, whole_periods

TOPIC = Topic("calendar")
_STATISTICS = {"mean": ("mean", "average"), "max": ("maximum", "peak"), "min": ("minimum",)}
_MOST_LISTED = 7
_MARGIN = 0.04  # of the series' range, by which two figures must differ to be told apart
_RUN = ("unit", "statistic", "periods")


def _statistic(s: Scene) -> tuple[str, str]:
    """The function and a word for it."""
    name = s.dice.choice(("mean", "mean", "max", "min"))
    return name, s.dice.choice(_STATISTICS[name])


def _working(s: Scene, statistic: str, values: str) -> dict[str, Any]:
    """The total behind a mean, or the time of an extreme: as `reached` if it is unique, and otherwise as `tied`."""
    if statistic == "mean":
        return {"total": s.level(f"sum({values})")}
    at, ties = f"arg{statistic}({values})", f"sum({values} == {statistic}({values}))"
    return {"reached": s.time(at).only_if(f"{ties} == 1"), "tied": s.number(ties).only_if(f"{ties} > 1")}


def _run_of_periods(s: Scene) -> tuple[list[Period], str, Signal, dict[str, Any]]:
    """A few periods in a row, an expression for a statistic of each, its values, and what the question states."""
    periods = whole_periods(s, 3)
    count = s.dice.between(min(4, len(periods)), min(len(periods), _MOST_LISTED))
    periods = periods[s.dice.between(0, len(periods) - count) :][:count]
    (statistic, word), first, last = _statistic(s), periods[0], periods[-1]
    each = f'each(span(x, {first.first}, {last.last}), "{CODES[first.unit]}", {statistic})'
    ends = f"from {first.text} to {last.text}"
    if first.unit == "week":
        ends = first.text.removeprefix("the week ")
    given = {"unit": first.unit, "statistic": word, "first": first, "count": count}
    return periods, each, s.value(each), given | {"periods": f"the {count} {first.unit}s {ends}"}


def _listed(s: Scene, each: str, periods: list[Period]) -> Several:
    return Several([s.level(f"at({each}, {period.first})") for period in periods])


@TOPIC.family(dates=True, given=("statistic", "period"), least=16)
def period_statistic(s: Scene) -> Finding | None:
    period, (statistic, word) = s.dice.choice(whole_periods(s, 2)), _statistic(s)
    evidence = {
        "count": s.number(f"count({period.values})"),
        "start": s.step(period.first),
        "end": s.step(period.last),
        **_working(s, statistic, period.values),
    }
    answer = s.level(f"{statistic}({period.values})")
    given = {"statistic": word, "period": period, "unit": period.unit}
    return Finding(answer, evidence, given, tolerance=0.03 * s.x.range)


@TOPIC.family(answer="time", dates=True, given=(*_RUN, "rank"), only_forms=("open", "short"), least=16)
def ranked_period(s: Scene) -> Finding | None:
    """A trend favours the first and the last period, so it is never asked among options."""
    periods, each, values, given = _run_of_periods(s)
    ranks = {"highest": f"argmax({each})", "lowest": f"argmin({each})"}
    ranks["second-highest"] = f"when({each} == nth_highest({each}, 2))"
    rank = s.dice.choice(("highest", "highest", "lowest", "lowest", "second-highest"))
    index = values.index(s.value(ranks[rank]))
    if np.sort(np.abs(values.values - values.values[index]))[1] < _MARGIN * s.x.range:
        return None
    own = periods[index]
    evidence = {"each": _listed(s, each, periods), "own": s.level(f"at({each}, {own.first})")}
    return Finding(Period(s, own.unit, own.first, own.last, ranks[rank]), evidence, given | {"rank": rank})


@TOPIC.family(dates=True, given=(*_RUN, "side", "limit"), least=16)
def periods_beyond(s: Scene) -> Finding | None:
    periods, each, values, given = _run_of_periods(s)
    sign, side = s.dice.choice(((">", "above"), ("<", "below")))
    for _ in range(4):
        drawn = planting.uniform(s.dice, values.low - 0.05 * s.x.range, values.high + 0.05 * s.x.range)
        limit = format_number(drawn, 10 * s.x.range)
        if np.abs(values.values - float(limit)).min() >= _MARGIN * s.x.range / 2 and s.x.low < float(limit) < s.x.high:
            met = [one for one, hit in zip(periods, s.value(f"{each} {sign} {limit}").values, strict=True) if hit]
            evidence = {
                "each": _listed(s, each, periods),
                "met": Several(met) if 0 < len(met) <= 3 and len(met) < len(periods) else None,
            }
            given |= {"side": side, "limit": s.level(limit).as_stated()}
            return Finding(s.number(f"sum({each} {sign} {limit})"), evidence, given)
    return None


def _two_periods(s: Scene, in_order: bool) -> tuple[Any, Any, dict[str, Any]]:
    """The means of two periods, and what the question states. A follow-up keeps those of the question before."""
    periods = [s.earlier["first"], s.earlier["second"]] if s.earlier else s.dice.sample(whole_periods(s, 2), 2)
    first, second = sorted(periods, key=lambda period: period.first) if in_order else periods
    given = {"first": first, "second": second, "unit": first.unit}
    return s.level(f"mean({first.values})"), s.level(f"mean({second.values})"), given


@TOPIC.family(
    "first", "second", plant=planting.elsewhere, balanced=True, dates=True, given=("first", "second"), least=16
)
def higher_period(s: Scene) -> Finding | None:
    first, second, given = _two_periods(s, in_order=False)
    gap = f"({first.expression} - {second.expression}) / range(x)"
    conditions = {"first": f"{gap} >= 0.06", "second": f"{gap} <= -0.06", "close": f"abs({gap}) <= 0.005"}
    return s.verdict(conditions, given, mean_1=first, mean_2=second)


@TOPIC.family(dates=True, given=("first", "second"), least=16)
def period_change(s: Scene) -> Finding | None:
    first, second, given = _two_periods(s, in_order=True)
    change = second - first
    if abs(change.value) < _MARGIN * s.x.range:
        return None
    evidence = {"mean_1": first, "mean_2": second}
    return Finding(change, evidence, given, tolerance=0.03 * s.x.range)


@TOPIC.family(dates=True, given=("first", "second"), least=16)
def period_percent_change(s: Scene) -> Finding | None:
    if not has_true_zero(s.x):
        return None
    first, second, given = _two_periods(s, in_order=True)
    percent, tolerance = percent_change(s, first, second)
    evidence = {"mean_1": first, "mean_2": second, "change": second - first}
    return Finding(percent, evidence, given, tolerance=tolerance)


def _require_cycles(s: Scene, cycle: str, fewest: int, steps: tuple[float, float]) -> None:
    """The window must span so many days, weeks or years, each with a number of steps in this range."""
    size = s.x.clock.steps_in(cycle)
    if not (size and s.x.clock.seconds and steps[0] <= size <= steps[1] and s.n >= fewest * size):
        raise Undefined(f"the window has too few {cycle}s")


def _extreme_phase(s: Scene, unit: str, margin: float) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """An expression for a step in the highest or lowest weekday, month or time of day, with evidence and given."""
    profile = f'by(x, "{unit}", mean)'
    extreme, other, word = s.dice.choice((("max", "min", "highest"), ("min", "max", "lowest")))
    best, next_best = (s.level(f"nth_{word}({profile}, {rank})") for rank in (1, 2))
    spread = s.value(f"range({profile})")
    if spread < 0.15 * s.x.range or abs(best.value - next_best.value) < margin * s.x.range:
        raise Undefined("no phase stands out")
    evidence = {"best": best, "next_best": next_best, "opposite": s.level(f"{other}({profile})")}
    evidence_steps = {"next_at": f"when({profile} == {next_best.expression})", "opposite_at": f"arg{other}({profile})"}
    for name, step in evidence_steps.items():
        evidence[name] = TimeOfDay(s, step) if unit == "hour" else s.name(f"{unit}({step})")  # type: ignore[assignment]
    return f"arg{extreme}({profile})", evidence, {"rank": word}


_PHASE: dict[str, Any] = {"answer": "name", "dates": True, "given": ("rank",), "only_forms": ("open", "short")}


@TOPIC.family(least=14, **_PHASE)
def extreme_weekday(s: Scene) -> Finding | None:
    _require_cycles(s, "week", 2, (7, 7 * 96))
    step, evidence, given = _extreme_phase(s, "weekday", 0.025)
    means = [s.level(f"mean(days(x, {day}))") for day in range(len(WEEKDAYS))]
    return Finding(s.name(f"weekday({step})"), evidence | {"each": Several(means)}, given)


@TOPIC.family(least=24, **_PHASE)
def extreme_month(s: Scene) -> Finding | None:
    _require_cycles(s, "year", 2, (len(MONTH_NAMES), 366))
    step, evidence, given = _extreme_phase(s, "month", 0.025)
    return Finding(s.name(f"month({step})"), evidence, given)


@TOPIC.family(least=72, **_PHASE)
def extreme_hour(s: Scene) -> Finding | None:
    _require_cycles(s, "day", 3, (24, 24))
    step, evidence, given = _extreme_phase(s, "hour", 0.015)
    return Finding(TimeOfDay(s, step), evidence, given)


@TOPIC.family(dates=True, least=14)
def weekend_gap(s: Scene) -> Finding | None:
    _require_cycles(s, "week", 1, (7, 7 * 288))
    weekdays, weekends = s.level("mean(days(x, 0, 4))"), s.level("mean(days(x, 5, 6))")
    gap = weekends - weekdays
    if abs(gap.value) < _MARGIN * s.x.range:
        return None
    evidence = {"weekdays": weekdays, "weekends": weekends}
    evidence |= {"count_1": s.number("count(days(x, 0, 4))"), "count_2": s.number("count(days(x, 5, 6))")}
    return Finding(gap, evidence, tolerance=0.03 * s.x.range)


@TOPIC.family(dates=True, given=("statistic", "opens", "closes", "days"), least=48)
def hours_statistic(s: Scene) -> Finding | None:
    _require_cycles(s, "day", 2, (24, 1440))
    first, hours, (statistic, word) = s.dice.below(24), s.dice.between(3, 9), _statistic(s)
    last, chosen, days = (first + hours - 1) % 24, "x", "across all days"
    if first < last and s.n >= 7 * (s.x.clock.steps_in("day") or s.n) and s.dice.below(2):
        chosen, days = s.dice.choice((("days(x, 0, 4)", "on weekdays"), ("days(x, 5, 6)", "at weekends")))
    values = f"hours({chosen}, {first}, {last})"
    evidence = {"count": s.number(f"count({values})"), **_working(s, statistic, values)}
    given = {"statistic": word, "opens": f"{first:02}:00", "closes": f"{last:02}:59", "days": days}
    return Finding(s.level(f"{statistic}({values})"), evidence, given, tolerance=0.03 * s.x.range)


@TOPIC.family("not_in_data", dates=True, given=("rank",), least=16)
def too_coarse(s: Scene) -> Finding | None:
    """The hour of the day, asked of a series that has one value a day or a week."""
    if s.x.clock.resolution != "day":
        return None
    return s.verdict({"not_in_data": "count(x) > 0"}, {"rank": s.dice.choice(("highest", "lowest"))})


@TOPIC.family("not_in_data", dates=True, given=("statistic", "period"), least=16)
def outside_period(s: Scene) -> Finding | None:
    last = whole_periods(s, 2)[-1]
    size = last.last - last.first + 1
    step = s.n + size + size // 2 + s.dice.below(s.n // 2)
    if last.unit == "week":
        step = last.first + size * (2 + (step - s.n) // size)
    if step >= 2 * s.n:  # dates are known to exist only that far
        return None
    given = {"statistic": _statistic(s)[1], "period": Period(s, last.unit, step, step).as_stated(), "unit": last.unit}
    return s.verdict({"not_in_data": f"length(x) <= {step}"}, given, start=s.step(0), end=s.step(s.n - 1))
