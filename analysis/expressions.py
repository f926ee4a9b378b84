"""Parses expressions against a whitelist. Python's parser reads the syntax, and nothing is ever compiled or run."""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tsllm.analysis.errors import ExpressionError, Undefined
from tsllm.analysis.inputs import Inputs
from tsllm.analysis.operators import ARITHMETIC, COMPARISONS, calculate, combine, compare, negate
from tsllm.analysis.registry import Function, Statistic, functions
from tsllm.analysis.values import Signal
from tsllm.schemas.errors import excerpt, suggest

MAX_LENGTH = 2_000
MAX_DEPTH = 32
MAX_CALLS = 100

_Node = Callable[[Inputs], Any]


@dataclass(frozen=True, slots=True)
class Expression:
    """A parsed expression, which can be evaluated on any scope."""

    text: str
    reads_data: bool  # false for arithmetic on constants, which backs no claim
    constants: tuple[float | str, ...]
    _root: _Node

    def evaluate(self, scope: Inputs) -> Any:
        try:
            with np.errstate(all="ignore"):
                return self._root(scope)
        except OverflowError:
            raise Undefined("a number is too large") from None
        except ZeroDivisionError:
            raise Undefined("it divides by zero") from None


# The common expressions are few. A larger cache would fill with those of one example, and slow garbage collection.
@lru_cache(maxsize=2048)
def parse(text: str) -> Expression:
    """Parses an expression, or raises `ExpressionError`."""
    if len(text) > MAX_LENGTH:
        raise ExpressionError(f"an expression may have at most {MAX_LENGTH:,} characters")
    try:
        with warnings.catch_warnings(action="error"):  # Python only warns about `1if` and unknown escapes
            tree = ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ExpressionError(f"{excerpt(text)} is not a well-formed expression") from None
    builder = _Builder()
    root = builder.build(tree.body, 1)
    return Expression(text, builder.reads_data, tuple(builder.constants), root)


class _Builder:
    """Turns a syntax tree into nested closures, and refuses every kind of node that it does not list."""

    def __init__(self) -> None:
        self.reads_data = False
        self.constants: list[float | str] = []
        self._calls = 0

    def build(self, node: ast.expr, depth: int) -> _Node:
        if depth > MAX_DEPTH:
            raise ExpressionError(f"an expression may nest at most {MAX_DEPTH} levels deep")
        depth += 1
        match node:
            case ast.Name(id=name):
                self.reads_data = True
                return lambda scope: scope.signal(name)
            case ast.Constant(value=value):
                return self._constant(value)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(_function(name), arguments, depth)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return self._constant(-number)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                inner, factor = self.build(operand, depth), -1 if isinstance(sign, ast.USub) else 1
                return lambda scope: calculate(operator.mul, inner(scope), factor)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                inner = self.build(operand, depth)
                return lambda scope: negate(inner(scope))
            case ast.BinOp(op=kind) if type(kind) in ARITHMETIC:
                apply, left, right = (
                    ARITHMETIC[type(kind)],
                    self.build(node.left, depth),
                    self.build(node.right, depth),
                )
                return lambda scope: calculate(apply, left(scope), right(scope))
            case ast.BoolOp(op=connective, values=values):
                return _connect([self.build(value, depth) for value in values], isinstance(connective, ast.Or))
            case ast.Compare(ops=kinds) if all(type(kind) in COMPARISONS for kind in kinds):
                return _chain(kinds, [self.build(side, depth) for side in (node.left, *node.comparators)])
        raise ExpressionError(
            "an expression may hold only names, numbers, quoted text, calls without keywords, "
            "+ - * / // % **, comparisons, `and`, `or` and `not`"
        )

    def _constant(self, value: Any) -> _Node:
        if type(value) in (int, float):
            if abs(value) > 1e308:
                raise ExpressionError("a number is too large")
            value = float(value) if abs(value) >= 1e15 else value
            self.constants.append(value)
        elif isinstance(value, str):
            self.constants.append(value)
        elif value is not None and not isinstance(value, bool):
            raise ExpressionError("a constant must be a number or quoted text")
        return lambda scope: value

    def _call(self, entry: Function, arguments: list[ast.expr], depth: int) -> _Node:
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise ExpressionError(f"an expression may make at most {MAX_CALLS} calls")
        self.reads_data |= entry.takes_scope
        pairs = [
            (parameter.convert, _statistic(node) if Statistic in parameter.kinds else self.build(node, depth))
            for parameter, node in zip(entry.parameters_for(len(arguments)), arguments, strict=True)
        ]
        name, call, takes_scope = entry.name, entry.call, entry.takes_scope

        def evaluate(scope: Inputs) -> Any:
            values = [convert(argument(scope), name) for convert, argument in pairs]
            result = call(scope, *values) if takes_scope else call(*values)
            if isinstance(result, np.generic):
                result = result.item()
            if isinstance(result, float) and not math.isfinite(result):
                raise Undefined(f"{name}() has no finite value here")
            return result

        return evaluate


def _function(name: str) -> Function:
    if name not in functions():
        raise ExpressionError(f"there is no function {excerpt(name)}. {suggest(name, functions()).removesuffix('.')}")
    return functions()[name]


def _statistic(node: ast.expr) -> _Node:
    """A function that is passed by name. It must take a series alone and give a number."""
    entry = _function(node.id) if isinstance(node, ast.Name) else None
    if not entry or entry.takes_scope or Signal not in entry.parameters_for(1)[0].kinds:
        raise ExpressionError("give the name of a statistic, such as mean or max, without brackets")

    def measure(signal: Signal) -> float:
        result = entry.call(signal)
        if not isinstance(result, int | float):
            raise ExpressionError(f"{entry.name}() does not give a number")
        return result

    return lambda scope: measure


def _connect(operands: list[_Node], decisive: bool) -> _Node:
    def evaluate(scope: Inputs) -> Any:
        values = []
        for operand in operands:
            values.append(operand(scope))
            if values[-1] is decisive:  # so that `cycle(x) and period(x) > 7` is false where there is no period
                break
        return combine(values, decisive)

    return evaluate


def _chain(kinds: list[ast.cmpop], sides: list[_Node]) -> _Node:
    applies = [COMPARISONS[type(kind)] for kind in kinds]

    def evaluate(scope: Inputs) -> Any:
        values = [side(scope) for side in sides]
        results = list(map(compare, applies, values, values[1:]))
        return results[0] if len(results) == 1 else combine(results, False)

    return evaluate
