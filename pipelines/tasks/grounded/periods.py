"""The whole days, weeks, months, quarters and years of a dated scene, as figures."""

from itertools import pairwise

import numpy as np

from tsllm.analysis import Step, Undefined, format_date
from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS
from tsllm.pipelines.tasks.grounded.figures import Moment
from tsllm.pipelines.tasks.grounded.scene import Scene

CODES = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_FEWEST_STEPS = 3  # in a period
_MOST_PERIODS = 40  # in a window. With more, one of them is too thin a slice to see


class Period(Moment):
    """A calendar period, whose value is its first step. `{p:at}` puts "on" or "in" before it."""

    def __init__(self, scene: Scene, unit: str, first: int, last: int, expression: str = "") -> None:
        known = None if expression else Step(first, scene.x.clock)
        super().__init__(scene, expression or f"time(x, {first})", known)
        self.unit, self.first, self.last = unit, first, last

    @property
    def values(self) -> str:
        """An expression for the values within it."""
        return f"span(x, {self.first}, {self.last})"

    @property
    def text(self) -> str:
        time, dates = self.value.time, self.scene.dates
        if self.unit in ("day", "week") and dates:
            weekday = dates.weekday and self.unit == "day"
            date = format_date(self.value, dates.style, year=dates.year, weekday=weekday)
            return date if self.unit == "day" else f"the week starting {date}"
        if self.unit == "month":
            return f"{MONTH_NAMES[time.month - 1]} {time.year}"
        return f"Q{(time.month + 2) // 3} {time.year}" if self.unit == "quarter" else str(time.year)

    def _written(self, style: str) -> str:
        written = self._cite(self.text)
        return f"{'on' if self.unit == 'day' else 'in'} {written}" if style == "at" else written


class TimeOfDay(Moment):
    """A step, of which only the hour and the minute are written."""

    kind = "name"

    @property
    def bare(self) -> str:
        return f"{self.value.time:%H:%M}"

    @property
    def text(self) -> str:
        return self.bare


def whole_periods(s: Scene, fewest: int) -> list[Period]:
    """All those of one unit, which is drawn from the units that fit at least `fewest` times into the window."""
    clock = s.x.clock
    sizes = {unit: size for unit in CODES if (size := clock.steps_in(unit)) and size >= _FEWEST_STEPS}
    units = [unit for unit, size in sizes.items() if fewest <= s.n / size <= _MOST_PERIODS]
    for unit in s.dice.sample(units, len(units)):
        # A period is whole if the steps just outside it belong to other periods.
        edges = np.flatnonzero(np.diff(clock.periods(np.arange(-1, s.n + 1), CODES[unit]))).tolist()
        found = [Period(s, unit, start, stop - 1) for start, stop in pairwise(edges)]
        if len(found) >= fewest and (unit != "week" or all(map(_starts_on_monday, found))):
            return found
    raise Undefined("the window has too few whole periods")


def _starts_on_monday(week: Period) -> bool:
    return bool(WEEKDAYS[week.value.time.weekday()] == "Monday")
