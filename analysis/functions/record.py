"""What the record states beside its series, and helpers for conditions."""

from tsllm.analysis.errors import ExpressionError
from tsllm.analysis.registry import function
from tsllm.analysis.scope import Scope
from tsllm.analysis.values import Verdict
from tsllm.schemas.errors import excerpt, listing


@function("record")
def field(scope: Scope, name: str) -> float | str:
    """A stated attribute of the record, such as `field("age")`."""
    if name not in scope.fields:
        raise ExpressionError(
            f"there is no field {excerpt(name)}. The record has: {listing(scope.fields, 24) or 'none'}"
        )
    value = scope.fields[name]
    try:
        return float(value)
    except ValueError:
        return value


@function("record")
def finding(scope: Scope, statement: str) -> bool:
    """Whether this is one of the record's own statements, word for word."""
    words = statement.casefold().split()
    return any(words == known.casefold().split() for known in scope.findings)


@function("logic")
def unclear(condition: Verdict) -> bool:
    """Whether the data leaves a condition undecided."""
    return condition is None


@function("logic")
def near(a: float, b: float, tolerance: float) -> bool:
    """Whether two numbers or steps differ by no more than `tolerance`."""
    return abs(a - b) <= tolerance
