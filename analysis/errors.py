"""Why an expression has no value."""

from tsllm.schemas.errors import UserError


class ExpressionError(UserError):
    """An expression is malformed, or it names something that does not exist."""


class Undefined(ExpressionError):
    """An expression is well formed, but these series give it no value: they have no cycle or no dates, say."""
