"""What every check yields."""

from typing import Literal, NamedTuple

Kind = Literal["number", "position", "direction", "pattern", "channel", "diagnosis", "label", "attribute"]


class Claim(NamedTuple):
    kind: Kind
    holds: bool
    words: str  # where the answer makes it
