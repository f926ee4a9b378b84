"""Arithmetic, comparisons and three-valued logic."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tsllm.analysis.errors import ExpressionError, Undefined
from tsllm.analysis.values import Duration, Signal, Step, Verdict

Operator = Callable[[Any, Any], Any]

ARITHMETIC: dict[type[ast.AST], Operator] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: np.float_power,  # in floats, so that no power takes long
}
COMPARISONS: dict[type[ast.AST], Operator] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def calculate(apply: Operator, left: Any, right: Any) -> Any:
    """Applies an arithmetic operator to numbers, steps or durations, or to series step by step."""
    if isinstance(left, Signal) or isinstance(right, Signal):
        return _elementwise(apply, left, right)
    result = apply(_number(left), _number(right))
    if not math.isfinite(result):
        raise Undefined("the result is not a finite number")
    if apply in (operator.add, operator.sub):
        return _in_time(apply, left, right, result)
    return result if isinstance(result, int) and abs(result) < 1e15 else float(result)


def _in_time(apply: Operator, left: Any, right: Any, result: float) -> float:
    """A step plus a number is a step, and the difference between two steps is a duration."""
    if isinstance(left, Step) and isinstance(right, Step):
        return Duration(result, left.clock) if apply is operator.sub else result
    if isinstance(left, Step) and result == int(result):
        return Step(int(result), left.clock)
    return Duration(result, left.clock) if isinstance(left, Duration) else result


def compare(apply: Operator, left: Any, right: Any) -> Verdict | Signal:
    """Applies a comparison. Names are compared without regard to case, and an unclear operand gives None."""
    if isinstance(left, Signal) or isinstance(right, Signal):
        return _elementwise(apply, left, right)
    if apply in (operator.eq, operator.ne) and isinstance(left, str) and isinstance(right, str):
        return bool(apply(left.casefold(), right.casefold()))
    if left is None or right is None:
        return None
    if math.isclose(_number(left), _number(right), rel_tol=1e-12):  # the last bits differ between processors
        left = right
    return bool(apply(left, right))


def negate(value: Any) -> Verdict | Signal:
    """Applies `not`, which leaves an unclear condition unclear."""
    if isinstance(value, Signal):
        return _elementwise(operator.eq, value, 0)
    return None if _verdict(value) is None else not value


def combine(values: Sequence[Any], decisive: bool) -> Verdict | Signal:
    """Applies `or` if `decisive` is true, and otherwise `and`. An unclear operand matters only if no other decides."""
    if all(isinstance(value, Signal) for value in values):
        result: Signal = values[0]
        for value in values[1:]:
            result = _elementwise(np.logical_or if decisive else np.logical_and, result, value)
        return result
    verdicts = [_verdict(value) for value in values]
    if decisive in verdicts:
        return decisive
    return None if None in verdicts else not decisive


def _verdict(value: Any) -> Verdict:
    if value is None or isinstance(value, bool):
        return value
    raise ExpressionError("`and`, `or` and `not` take conditions, such as max(x) > 5")


def _number(value: Any) -> float:
    if isinstance(value, int | float):
        return value
    raise ExpressionError("arithmetic and comparisons take numbers or series")


def _elementwise(apply: Operator, left: Any, right: Any) -> Signal:
    """A comparison gives ones and zeros. The result is missing where either side is, or where it is not finite."""
    if isinstance(left, Signal) and isinstance(right, Signal):
        left, right = left.aligned(right)
    sides = [side.values if isinstance(side, Signal) else float(_number(side)) for side in (left, right)]
    values = np.asarray(apply(*sides), dtype=np.float64)
    for side in (left, right):
        if isinstance(side, Signal) and side.missing:
            values[np.isnan(side.values)] = np.nan
    values[np.isinf(values)] = np.nan
    shaped: Signal = left if isinstance(left, Signal) else right
    return shaped.with_values(values)
