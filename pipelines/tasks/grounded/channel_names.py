"""Channels' names as figures, for the families that ask about several named series."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from tsllm.analysis import Signal, Undefined
from tsllm.pipelines.tasks.grounded.figures import Figure
from tsllm.pipelines.tasks.grounded.scene import Scene
from tsllm.templates.phrases import in_words

SYSTEM: dict[str, Any] = {"series": 3, "most_series": 30, "most": 768}  # the details of a family about channels
MOST_LISTED = 5  # names in one sentence
_RIVALS = 3
_NUMBERED = re.compile(r"\d+(?:(?P<list>, (?!then )| and )|, then |$)")


class Names(Figure):
    """One name or several. Wide tables often number their columns, and a bare number would not read as a name."""

    @property
    def text(self) -> str:
        if numbered := _NUMBERED.match(self.bare):
            return f"channels {self.bare}" if numbered["list"] else f"channel {self.bare}"
        return self.bare


def require_distinct_names(s: Scene) -> None:
    if len({one.name.strip().casefold() for one in s.series} - {""}) < len(s.series):
        raise Undefined("the series cannot be told apart by name")


def name_of(s: Scene, index: int) -> Figure:
    return Names(s, "", s.series[index].name).as_stated()


def in_turn(s: Scene, channels: Sequence[int], when: Callable[[int], str]) -> str:
    """Where and when something shows, as in "in a at 10:00 and in b at 10:30", with the first few by name."""
    items = [f"in {name_of(s, index)} {when(index)}" for index in channels[:MOST_LISTED]]
    return in_words(items + ["later still in others"] * (len(channels) > MOST_LISTED))


def other_names(s: Scene, answer: int) -> list[Figure]:
    """Wrong answers, which are drawn evenly from all the other channels."""
    others = [index for index in range(len(s.series)) if index != answer]
    return [name_of(s, index) for index in s.dice.sample(others, _RIVALS)]


def other_lists(
    s: Scene, answer: Figure, draw: Callable[[], list[int]], write: Callable[[Sequence[Signal]], str]
) -> list[Figure]:
    """Wrong answers that name several channels. `draw` gives one list, which may happen to be the right one."""
    drawn = dict.fromkeys(write([s.signals[index] for index in draw()]) for _ in range(2 * _RIVALS + 2))
    wrong = [text for text in drawn if text != answer.value]
    return [Names(s, "", text).as_stated() for text in wrong[:_RIVALS]]
