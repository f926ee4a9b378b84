"""What every check yields."""

from typing import Literal, NamedTuple

ClaimKind = Literal["number", "position", "direction", "pattern", "channel", "diagnosis", "label", "attribute"]


class Claim(NamedTuple):
    kind: ClaimKind
    holds: bool
    words: str  # where the answer makes it
