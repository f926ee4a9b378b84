"""Presents series to a teacher, as numbers or a plot, together with measurements of them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import combinations
from typing import Any, Literal

import numpy as np

from tsllm.analysis import ExpressionError, Scope, Signal, Step, format_number
from tsllm.pipelines.tasks.numerals import to_numerals, with_decimals
from tsllm.pipelines.teachers.plots import Plot
from tsllm.schemas.example import Floats, Series

Scaling = Literal["none", "standard", "minmax"]

SCALINGS = {"none": None, "standard": "to mean 0 and standard deviation 1", "minmax": "to the range 0 to 1"}
LARGEST = 1e100  # beyond this, the squares in a measurement could overflow

_MOST_PAIRS = 6
_MOST_EVENTS = 3
_DAY = 86_400
_LEVELS = ("mean", "median", "min", "max", "first", "last")


def scaled(values: Floats, scaling: Scaling) -> Floats:
    """Standardises the values or scales them to the range 0 to 1, as `scaling` says."""
    if scaling == "none" or np.isnan(values).all():
        return values
    if scaling == "standard":
        return np.asarray((values - np.nanmean(values)) / (np.nanstd(values) or 1))
    return np.asarray((values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values) or 1))


def as_numbers(values: Floats, decimals: int | None) -> str:
    """Writes the values with commas between them, and `NaN` for a gap."""
    return ", ".join(_numerals(values, decimals))


def _numerals(values: Floats, decimals: int | None) -> list[str]:
    present = ~np.isnan(values)
    seen = values[present]
    numerals = to_numerals(seen)[0] if decimals is None and len(seen) else with_decimals(seen, decimals or 0)
    if len(seen) == len(values):
        return numerals
    remaining = iter(numerals)
    return [next(remaining) if is_there else "NaN" for is_there in present.tolist()]


def as_rows(signal: Signal, scaling: Scaling, decimals: int | None) -> list[str]:
    """Writes the values in short rows that begin with their step and date, because models miscount long lists."""
    numerals, width = _numerals(scaled(signal.values, scaling), decimals), _row_width(signal)
    return [
        f"{_position(signal.step(start))}: {' '.join(numerals[start : start + width])}"
        for start in range(0, signal.n, width)
    ]


def _row_width(signal: Signal) -> int:
    """A row is a week, a year or a part of a day where it can be, so that its columns line up."""
    seconds = signal.clock.seconds
    if seconds == _DAY:
        return 7
    return 12 if signal.clock.dated else 10


def _position(step: Step) -> str:
    return f"step {int(step)}" + (f" ({_time(step.time, step.clock.seconds)})" if step.time else "")


def _time(time: datetime, seconds: float | None) -> str:
    text = time.replace(tzinfo=None).isoformat(" ").removesuffix(":00")
    if seconds is None or seconds >= _DAY:
        text = text.removesuffix(" 00:00")
    return f"{time:%a} {text}" if seconds is None or seconds <= 7 * _DAY else text


def as_plot(series: Sequence[Series], scaling: Scaling) -> Plot:
    """Returns a plot of the series, each under its title."""
    return Plot([one.title for one in series], [scaled(one.values, scaling) for one in series])


def is_measurable(signal: Signal) -> bool:
    """Tells whether the signal has at least two values, and none so large that a measurement could overflow."""
    return len(signal.seen) >= 2 and max(-signal.low, signal.high) <= LARGEST


def measurements(scope: Scope, x: str) -> list[str]:
    """Lists measurements of the series named `x`, written as expressions that a teacher can cite."""
    signal = scope.signal(x)
    if not is_measurable(signal):
        return []
    levels = [f"{name}({x})" for name in _LEVELS] + [f"quantile({x}, 0.25)", f"quantile({x}, 0.75)"]
    sizes = [f"std({x})", f"slope({x})", f"autocorr({x})", f"std(diff({x}))"]
    if signal.n >= 16:
        levels += [f"mean(part({x}, {part}, 4))" for part in (1, 2, 3, 4)]
        sizes += [f"std(part({x}, {part}, 2))" for part in (1, 2)]
    counts = [f"length({x})", f"argmin({x})", f"argmax({x})"]
    if signal.missing:
        counts.append(f"missing({x})")
    lines = [*_equations(scope, counts), *_equations(scope, levels, signal.range), *_equations(scope, sizes)]
    return [*lines, *_shapes(scope, x)]


def _shapes(scope: Scope, x: str) -> Iterator[str]:
    """Whatever is not clear is left out."""
    for name, ways in (("trend", ("up", "down", "flat")), ("spread", ("up", "down", "flat"))):
        yield from (claim for way in ways if _value(scope, claim := f'{name}({x}, "{way}")'))
    for name in ("cycle", "spike", "shift"):
        verdict = _value(scope, f"{name}({x})")
        if verdict is False:
            yield f"not {name}({x})"
        elif verdict and name == "cycle":
            yield from _equations(scope, [f"period({x})", f"amplitude({x})"])
        elif verdict:
            count = min(_value(scope, f"{name}_count({x})") or 0, _MOST_EVENTS)
            events = [f"{name}_{what}({x}, {k + 1})" for k in range(count) for what in ("at", "size")]
            yield from _equations(scope, [f"{name}_count({x})", *events])


def correlations(scope: Scope, names: Sequence[str]) -> list[str]:
    """Lists the strongest correlations between the named series. A constant series has none."""
    pairs = (f"corr({a}, {b})" for a, b in combinations(names, 2))
    found = {pair: value for pair in pairs if (value := _value(scope, pair)) is not None}
    return [f"{pair} = {found[pair]:.3f}" for pair in sorted(found, key=lambda pair: -abs(found[pair]))[:_MOST_PAIRS]]


def basic_facts(scope: Scope, x: str) -> dict[str, Any]:
    """Returns basic statistics for `meta`, rounded to twelve digits so that all processors agree."""
    steps = {"length": "length", "missing": "missing", "min_at": "argmin", "max_at": "argmax"}
    facts: dict[str, Any] = {key: int(scope.evaluate(f"{name}({x})")) for key, name in steps.items()}
    return facts | {name: float(f"{scope.evaluate(f'{name}({x})'):.12g}") for name in (*_LEVELS, "std")}


def _equations(scope: Scope, expressions: Sequence[str], spread: float | None = None) -> Iterator[str]:
    for expression in expressions:
        value = _value(scope, expression)
        if isinstance(value, Step):
            yield f"{expression} = {_position(value)}"
        elif value is not None:
            yield f"{expression} = {format_number(value, spread and spread / 10, commas=False)}"


def _value(scope: Scope, expression: str) -> Any:
    try:
        return scope.evaluate(expression)
    except ExpressionError:
        return None
