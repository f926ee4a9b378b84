"""The `imputation` task: values of a window are hidden, and the answer is the whole window."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tsllm.pipelines.tasks.base import Candidates, Kit, Task, by_shape
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.forecasting import series_answer
from tsllm.pipelines.tasks.gap_free import draw_window, gap_free_starts
from tsllm.schemas.example import Example, Series
from tsllm.schemas.options import Names, Range, among, at_least
from tsllm.schemas.record import Record, Span
from tsllm.templates.fields import WINDOW_FIELDS, window_fields

_PATTERNS = ("scattered", "blocks")


class Imputation(Task):
    """Hides values and asks for the whole window."""

    length: Annotated[Range, at_least(4)] = Field((16, 512), description="The range of steps in a window.")
    channels: int = Field(8, ge=1, description="The most channels in an example.")
    percent: Annotated[Range, at_least(1, 90)] = Field((5, 50), description="The range of how much is hidden.")
    patterns: Annotated[Names, among(_PATTERNS)] = Field(_PATTERNS, description="Single steps, or up to three runs.")

    def prompts(self) -> Mapping[str, Collection[str]]:
        return {"imputation": (*WINDOW_FIELDS, "missing")}

    @by_shape
    def candidates(self, record: Record, span: Span) -> list[Candidates]:
        groups = gap_free_starts(record, span, self.length, self.channels)
        return [replace(group, points=2 * group.points) for group in groups]

    def make(self, record: Record, span: Span, group: Candidates, position: int, dice: Dice, kit: Kit) -> Example:
        channels, stop = draw_window(group.channels, span, position, self.length, dice)
        whole = [record.window(c, position, stop) for c in dice.subset(channels, dice.between(1, len(channels)))]
        length, pattern = stop - position, dice.choice(self.patterns)
        count = min(max(round(length * dice.between(*self.percent) / 100), 1), length - 2)
        together = dice.below(2) == 0  # the logger failed, rather than each sensor on its own
        hide = _scattered if pattern == "scattered" else _blocks

        masked: list[Series] = []
        hidden = hide(length, count, dice)
        for one in whole:
            values = one.values.copy()
            values[hidden if together or not masked else hide(length, count, dice)] = np.nan
            masked.append(one.changed(values, "masked"))
        outputs = [replace(one, scale_from=index) for index, one in enumerate(whole)]
        return kit.example(
            "imputation",
            window_fields(record, masked) | {"missing": count},
            dice,
            inputs=masked,
            answer=series_answer(outputs, len(masked)),
            outputs=outputs,
            pattern=pattern,
            missing=count,
        )


# Neither pattern hides the first or the last value, which would be a forecast.


def _scattered(length: int, count: int, dice: Dice) -> NDArray[np.int64]:
    return np.array(dice.sample(range(1, length - 1), count))


def _blocks(length: int, count: int, dice: Dice) -> NDArray[np.int64]:
    """Up to three, each put in after one of the values that stay."""
    blocks = min(dice.between(1, 3), count, length - count - 1)
    kept_before = sorted(dice.sample(range(1, length - count), blocks))
    sizes = np.diff([0, *sorted(dice.sample(range(1, count), blocks - 1)), count])
    return np.asarray(np.repeat(kept_before, sizes) + np.arange(count))
