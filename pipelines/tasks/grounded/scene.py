"""The series that a question is about, and the means to measure them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tsllm.analysis import Scope, Step, Undefined, cite
from tsllm.analysis.formatting import difference_unit, unit_suffix
from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.grounded.figures import DateStyle, Figure, Length, Moment, Number, Several
from tsllm.schemas.example import Series

_FIRST_SERIES = re.compile(r"\bx\b")


@dataclass(slots=True)
class Finding:
    """What a family's rule measured: the answer, and the fields that its phrases may use."""

    answer: str | Figure  # the name of a verdict, or a figure
    evidence: dict[str, Any] = field(default_factory=dict)  # for the reply only
    given: dict[str, Any] = field(default_factory=dict)  # for the question too
    tolerance: float = 0  # how far off a number may be and still count as right
    condition: str = ""  # the expression that backs a verdict
    rivals: Sequence[Figure] = ()  # wrong answers, which the text alone must not tell from the right one
    obvious: bool = False  # it is simply read off, so no explanation is asked for


class Scene:
    """The series of one example. In an expression they are `x` (or `x1`), `x2` and so on.

    The methods named after a kind of figure evaluate nothing, so a rule may offer more figures than a reply uses.
    """

    def __init__(
        self,
        series: Sequence[Series],
        dice: Dice,
        dates: DateStyle | None = None,
        elsewhere: "Callable[[], Scene | None] | None" = None,
    ) -> None:
        self.series, self.dice, self.dates = series, dice, dates
        self.scope = Scope(series)
        self.signals = self.scope.signals
        self.x = self.signals[0]
        self.n = self.x.n
        self.elsewhere = elsewhere  # draws another window of the same channels and length
        self.facts: Mapping[str, Any] = {}  # the generator's, if the series were made for the question
        self.earlier: Mapping[str, Any] = {}  # what the question before gave, if this one refers back to it
        self.planted: str | None = None
        self.lifted = False  # an edit raised the level, in order to keep the values above zero
        self.index: int | None = None  # among the example's series, if this scene has only one of several

    def only(self, index: int) -> "Scene":
        """One of the series, as `x`. Its citations still count within the whole example."""
        scene = Scene([self.series[index]], self.dice, self.dates)
        scene.index = index
        return scene

    def cite(self, text: str, expression: str) -> str:
        return cite(text, _FIRST_SERIES.sub(f"x{self.index + 1}", expression) if self.index else expression)

    def value(self, expression: str) -> Any:
        """Raises `Undefined` if there is none. A rule may let that pass, and then asks nothing."""
        return self.scope.evaluate(expression)

    def holds(self, condition: str) -> bool:
        """Whether a condition is clearly true."""
        try:
            return self.scope.evaluate(condition) is True
        except Undefined:
            return False

    def verdict(
        self, conditions: Mapping[str, str], given: dict[str, Any] | None = None, **evidence: Any
    ) -> Finding | None:
        """The first verdict whose condition clearly holds, if any does."""
        for name, condition in conditions.items():
            if self.holds(condition):
                return Finding(name, evidence, given or {}, condition=condition)
        return None

    def level(self, expression: str, of: int = 0) -> Number:
        """A value in the unit of series `of`, to three digits of its range."""
        signal = self.signals[of]
        return Number(self, expression, lambda _: signal.range, unit_suffix(signal.unit))

    def size(self, expression: str, of: int = 0) -> Number:
        """A distance or a rate, such as the noise or a slope. It is like `level`, but keeps two digits if small."""
        signal = self.signals[of]
        unit = difference_unit(unit_suffix(signal.unit))
        return Number(self, expression, lambda value: min(signal.range, 10 * abs(value)), unit)

    def number(self, expression: str, decimals: int = 0) -> Number:
        """A count, a ratio or a correlation. One that would round up to a perfect 1.00 gets another decimal."""
        return Number(
            self, expression, lambda value: 10.0 ** (2 - decimals - (decimals == 2 and 0.995 <= abs(value) < 1))
        )

    def percent(self, expression: str) -> Number:
        """The expression is in percent. Below 10% it gets a decimal."""
        return Number(self, expression, lambda value: 10 if abs(value) < 10 else 100, "%")

    def time(self, expression: str) -> Moment:
        return Moment(self, expression)

    def step(self, step: int) -> Moment:
        """A step that is already known, such as one that the question states."""
        return Moment(self, f"time(x, {step})", Step(step, self.x.clock))

    def duration(self, expression: str) -> Length:
        return Length(self, expression)

    def name(self, expression: str) -> Figure:
        """A word, such as a channel's name or a weekday."""
        return Figure(self, expression)

    def quarters(self, statistic: str) -> Several:
        """A statistic of each of the four equal parts, as a list."""
        figure = self.size if statistic == "std" else self.level
        return Several([figure(f"{statistic}(part(x, {part}, 4))") for part in (1, 2, 3, 4)])
