"""Measurements on series, and the small expression language in which every claim about them is stated."""

from tsllm.analysis.citations import (
    UNCHECKED,
    Check,
    Citation,
    check,
    check_example,
    cite,
    record_citations,
    split_citations,
    strip_marks,
    uncited,
    with_braces,
)
from tsllm.analysis.clock import Clock
from tsllm.analysis.errors import ExpressionError, Undefined
from tsllm.analysis.expressions import Expression, parse
from tsllm.analysis.figures import find_figures
from tsllm.analysis.formatting import (
    decimals,
    format_date,
    format_duration,
    format_number,
    format_percent,
    format_time,
    format_value,
    time_preposition,
)
from tsllm.analysis.registry import Statistic, function, reference
from tsllm.analysis.scope import Scope
from tsllm.analysis.values import Duration, Position, Range, Signal, Step, Verdict, memoised

__all__ = [
    "UNCHECKED",
    "Check",
    "Citation",
    "Clock",
    "Duration",
    "Expression",
    "ExpressionError",
    "Position",
    "Range",
    "Scope",
    "Signal",
    "Statistic",
    "Step",
    "Undefined",
    "Verdict",
    "check",
    "check_example",
    "cite",
    "decimals",
    "find_figures",
    "format_date",
    "format_duration",
    "format_number",
    "format_percent",
    "format_time",
    "format_value",
    "function",
    "memoised",
    "parse",
    "record_citations",
    "reference",
    "split_citations",
    "strip_marks",
    "time_preposition",
    "uncited",
    "with_braces",
]
