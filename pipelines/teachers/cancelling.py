"""Finds arithmetic in which the series cancels out, such as `31 + 0 * mean(x)`."""

import ast
import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.operators import ARITHMETIC

_TRIALS = 8


@lru_cache(maxsize=1 << 12)
def cancels_out(expression: str) -> bool:
    """Whether some calculation in a well-formed expression gives one result whatever its measurements are."""
    if not any(sign in expression for sign in "+-*/%"):
        return False
    for node in ast.walk(ast.parse(expression.strip(), mode="eval")):
        if isinstance(node, ast.BinOp) and _reads_data(node):
            with np.errstate(all="ignore"):
                results = _try(node)
            if np.isfinite(results).all() and np.allclose(results, results[0], rtol=1e-6, atol=0):
                return True
    return False


def _reads_data(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Name) for part in ast.walk(node))


def _try(node: ast.expr) -> NDArray[np.float64]:
    """The results with arbitrary numbers of many sizes for each series and call. Equal terms get equal numbers."""
    match node:
        case ast.Constant(value=int() | float() as number):
            return np.full(_TRIALS, float(number))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_try(operand)
        case ast.BinOp(left=left, op=kind, right=right):
            return np.asarray(ARITHMETIC[type(kind)](_try(left), _try(right)))
    random = np.random.default_rng(zlib.crc32(ast.dump(node).encode()))
    return np.asarray(random.normal(size=_TRIALS) * random.permutation(np.logspace(0, 4, _TRIALS)))
