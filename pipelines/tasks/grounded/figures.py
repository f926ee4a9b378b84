"""The figures in a question or an answer. Each is an expression, which is evaluated when a phrase first needs it."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from tsllm.analysis import (
    Signal,
    Step,
    Undefined,
    decimals,
    format_number,
    format_time,
    time_preposition,
)
from tsllm.analysis.formatting import difference_unit, round_duration
from tsllm.templates.phrases import AbsentField, in_words


class DateStyle(NamedTuple):
    """How one conversation writes its dates. See `format_time`."""

    style: int
    year: bool
    weekday: bool


class Measurable(Protocol):
    """The attributes of a `Scene` that a figure needs."""

    dates: DateStyle | None
    x: Signal

    def value(self, expression: str) -> Any: ...
    def holds(self, condition: str) -> bool: ...
    def cite(self, text: str, expression: str) -> str: ...


class Figure:
    """A word that an expression gives, such as a channel's name, and the base of the other kinds of figure.

    In a phrase, a figure is written with its citation. It counts as absent if its expression has no value, or if the
    condition given to `only_if` does not hold.
    """

    kind: ClassVar[str] = "name"

    def __init__(self, scene: Measurable, expression: str, value: Any = None) -> None:
        self.scene, self.expression, self.known = scene, expression, value
        self._condition: str | None = None
        self._cited = True

    @property
    def value(self) -> Any:
        if self.known is None:
            self.known = self._evaluate()
        return self.known

    def _evaluate(self) -> Any:
        if (value := self.scene.value(self.expression)) is None:
            raise Undefined(f"{self.expression} is unclear")
        return value

    def only_if(self, condition: str) -> Self:
        self._condition = condition
        return self

    @property
    def is_sound(self) -> bool:
        """Whether it can stand alone as an answer."""
        return bool(self.bare)

    def as_stated(self) -> Self:
        """For a constant that the question states, such as a threshold, which needs no citation."""
        self._cited = False
        return self

    def _cite(self, text: str) -> str:
        return self.scene.cite(text, self.expression) if self._cited else text

    @property
    def bare(self) -> str:
        """As a reply of one word or number gives it."""
        return str(self.value)

    @property
    def text(self) -> str:
        """As a sentence gives it, without the unit."""
        return self.bare

    def _written(self, style: str) -> str:
        return self._cite(self.bare if style == "bare" else self.text)

    def __format__(self, style: str) -> str:
        try:
            if self._condition is None or self.scene.holds(self._condition):
                return self._written(style)
        except Undefined:
            pass
        raise AbsentField(self.expression)


class Number(Figure):
    """A measured number. It is written to three digits of `spread`, which is called with the value.

    `{n:term}` brackets a negative number and `{n:abs}` drops its sign. `{n:rises_falls}` is the first of those two
    words for a positive number, and the second for a negative one. `{n:about}` starts with "about" if it is rounded.

    Adding or subtracting two numbers works on their printed digits, so that a worked sum adds up as it is written.
    """

    kind = "number"

    def __init__(self, scene: Measurable, expression: str, spread: Callable[[float], float], unit: str = "") -> None:
        super().__init__(scene, expression)
        self._spread, self.unit = spread, unit
        self._digits = ""

    @property
    def bare(self) -> str:
        if not self._digits:
            self._digits = format_number(self.value, self._spread(self.value))
        return self._digits

    @property
    def as_printed(self) -> str:
        """An expression for the printed number."""
        exponent = Decimal(self.bare).normalize().as_tuple().exponent
        return f"round({self.expression}, {-int(exponent)})"

    def _written(self, style: str) -> str:
        bare = self.bare
        cited = self._cite(bare)
        if style == "term":
            return f"({cited})" if bare.startswith("-") else cited
        if style == "abs":
            return self.scene.cite(bare.removeprefix("-"), f"abs({self.expression})") + self.unit
        if style == "about":
            return "about " * (not math.isclose(float(bare), self.value)) + cited + self.unit
        if "_" in style:
            return style.split("_")[bool(self.value < 0)]
        return cited if style == "bare" else cited + self.unit

    def __add__(self, other: "Number") -> "Number":
        return _Worked(self, "+", other)

    def __sub__(self, other: "Number") -> "Number":
        return _Worked(self, "-", other)


class _Worked(Number):
    def __init__(self, left: Number, sign: str, right: Number) -> None:
        super().__init__(left.scene, "", abs, difference_unit(left.unit))
        self._left, self._sign, self._right = left, sign, right

    def _evaluate(self) -> float:
        left, right = Decimal(self._left.bare), Decimal(self._right.bare)
        exact = (left + right if self._sign == "+" else left - right).normalize()
        self.expression = f"{self._left.as_printed} {self._sign} {self._right.as_printed}"
        self._digits = f"{exact:zf}" if -10 < exact.adjusted() < 15 else f"{exact:g}"
        return float(exact)

    @property
    def is_sound(self) -> bool:
        """9.6 - 9.4 is 0.2, but for 9.623 and 9.354 the right answer is 0.3."""
        left, right = self._left.value, self._right.value
        exact = left + right if self._sign == "+" else left - right
        return bool(abs(self.value - exact) <= 0.5001 * 10.0 ** -decimals(self._left._spread(left)))

    @property
    def as_printed(self) -> str:
        return f"({self.expression})" if self.bare else ""

    @property
    def bare(self) -> str:
        return self._digits if self.value else "0"


class Moment(Figure):
    """A step, which a dated scene writes as a date. `{t:at}` puts "at", "on" or "in" before it."""

    kind = "time"

    @property
    def bare(self) -> str:
        return str(int(self.value))

    @property
    def text(self) -> str:
        if dates := self.scene.dates:
            return format_time(self.value, dates.style, year=dates.year, weekday=dates.weekday)
        return f"step {int(self.value)}"

    def _written(self, style: str) -> str:
        written = super()._written(style)
        if style != "at":
            return written
        step: Step = self.value
        return f"{time_preposition(step) if self.scene.dates else 'at'} {written}"


class Length(Figure):
    """A number of steps, which a dated scene writes in hours, days and so on. `{d:every}` gives "every week".

    In a sentence it starts with "about" if it is rounded, and `{d:about}` always does.
    """

    kind = "duration"

    @property
    def bare(self) -> str:
        return format_number(float(self.value), 10 if self.value < 10 else 100)

    def _words(self) -> tuple[str, bool]:
        if self.scene.dates:
            return round_duration(self.value, self.scene.x.clock)
        return "1 step" if self.bare == "1" else f"{self.bare} steps", float(self.bare) != self.value

    @property
    def text(self) -> str:
        return self._words()[0]

    def _written(self, style: str) -> str:
        text, is_rounded = self._words()
        if style == "every":
            return self._cite(f"every {text.removeprefix('1 ')}")
        if style == "bare":
            return self._cite(self.bare)
        return "about " * (is_rounded or style == "about") + self._cite(text)


class Several:
    """A list of figures in words: "3, 5 and 8 kW". The unit comes once, at the end."""

    def __init__(self, figures: Sequence[Figure]) -> None:
        self.figures = figures

    def __format__(self, style: str) -> str:
        *rest, last = self.figures
        plain = "bare" if isinstance(last, Number) else style
        return in_words([*(format(one, plain) for one in rest), format(last, style)])


class Deferred:
    """Text that is worked out only if a phrase uses it. `write` returns None where there is nothing to say."""

    def __init__(self, write: Callable[[], Any]) -> None:
        self._write = write

    def __format__(self, style: str) -> str:
        try:
            if (written := self._write()) is not None:
                return format(written, style)
        except Undefined:
            pass
        raise AbsentField
