"""Why an expression has no value."""

from tsllm.schemas.errors import UserError


class ExpressionError(UserError):
    """Raised if an expression is malformed, or names something that does not exist."""


class Undefined(ExpressionError):
    """Raised if a well-formed expression has no value for these series, such as the period of noise."""
