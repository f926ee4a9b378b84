"""A time that an answer names, as the steps that it could mean."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.track import Steps
from tsllm.pipelines.teachers.verifier.words import HEDGE

NEAR = rf"(?P<near>{HEDGE}(?:the\s)?)?"

MomentKind = Literal[
    "point",  # a step, a date, or an hour of every day
    "list",  # of steps, until each has become a point
    "stretch",  # with ends that the words give
    "era",  # "the later years"
    "start",
    "end",
    "unknown",
]


@dataclass(frozen=True, eq=False)
class Moment:
    steps: Steps  # none, for a time outside the series
    kind: MomentKind
    exact: Steps  # without the allowance for vague wording and for counting from 1

    @classmethod
    def of(cls, exact: Steps, kind: MomentKind, reach: float = 0) -> Self:
        return cls(widened(exact, int(reach)) if reach >= 1 else exact, kind, exact)

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.exact))

    @property
    def is_definite(self) -> bool:
        """One step or one run of steps, within the series."""
        return self.kind != "unknown" and self.size > 0 and not self.recurs

    @property
    def is_vague(self) -> bool:
        """Early or late in the series, with no end that the words give."""
        return self.kind in ("era", "start", "end")

    @cached_property
    def recurs(self) -> bool:
        """As a month does in several years, or an hour on several days."""
        return bool(np.sum(self.exact[1:] & ~self.exact[:-1]) + self.exact[0] > 1)


def widened(steps: Steps, reach: int) -> Steps:
    reach = min(reach, len(steps))
    return np.asarray(np.convolve(steps, np.ones(2 * reach + 1))[reach : reach + len(steps)] > 0)


class Timeline:
    """The moments of one answer, in the order in which they were read. `@3` stands for `moments[3]`."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.length = evidence, evidence.length
        self.moments: list[Moment] = []
        self.previous = ""  # the sentence before this one, with its times marked
        self.noun = ""  # of the last count, for "the first ten days and the last ten"

    def between(self, first: float, last: float) -> Steps:
        steps = np.arange(self.length)
        return np.asarray((steps >= first) & (steps <= last))

    def unknown(self) -> Moment:
        """Some time that the steps cannot be matched with."""
        return Moment.of(self.between(0, self.length), "unknown")

    @property
    def nearby(self) -> float:
        """How many steps "around" and "shortly after" allow."""
        return max(2, 0.04 * self.length)

    def reach(self, found: re.Match[str], least: int) -> float:
        """For a wording that begins with `NEAR`."""
        return self.nearby if found["near"] else least


Reader = Callable[[Timeline, re.Match[str]], Moment | None]
"""None leaves the words as they are."""
